"""Array code, by kind. Each function whose name has no leading underscore is a case of test_arrays.py.

A parameter's name says what it gets: `a` and `b` are f64[5, 7], `x` and `y` f64[7], `s` f64[7, 7], `t` f32[3, 5, 7],
`column` f64[5, 1], `i` i32[7] of indices below 5, `u` u8[5, 7], `h` f16[7], `z` and `w` c128[5, 7], `c` c64[7], `odd`
an f64[300] of ties, zeros and NaNs, and `n` is 3.
"""

import numpy as np

WEIGHTS = np.array([[1, 2, 1], [2, 4, 2]]) / 16


def views(a, t, n):
    moved = np.moveaxis(t, 0, -1), t.swapaxes(0, 2), t.transpose(1, 0, 2), np.transpose(t), t.mT
    flipped = np.flip(a), np.flip(t, (0, 2)), np.fliplr(a), a[::-2, n:0:-1]
    return moved, flipped, a[None, ..., n], t[..., np.newaxis, 1:], np.expand_dims(a, (0, 2)), a[:, 2:3].squeeze(1)


def reshapes(a, t, x, n):
    split = t.reshape(n, 5, 7, 1), x[1:].reshape(2, -1), a[:, :6].reshape(5, 2, 3), x[::2].reshape(2, 2)
    joined = t.reshape(-1, 7), a.T.ravel(), (a + 1).reshape(7, 5), t.reshape(7, 15).T * 2, t[1].flatten()
    return (
        split,
        joined,
        a.ravel()[11],
        t.reshape(-1)[40:50],
        np.broadcast_to(x, (2, 7)),
        np.broadcast_to(x[:1], (2, n)),
    )


def writes_through_views(a, s, n):
    own = a.copy()
    flat = own.ravel()
    flat[::4] = 0
    own[1] = 2
    own.reshape(7, 5)[n] += flat[:5]
    own.T[2] = -1
    later = own.T.reshape(-1).copy()
    diagonal = np.diagonal(s, 1)
    own[0] = 5
    s *= 2
    np.fill_diagonal(a, 3)
    return own, flat, later, diagonal, np.diag(s, -2), np.diag(a[0], 1), np.trace(s)


def broadcasting(a, x, column, t, n):
    return a * column + x, column - x, t + column, x[: n - 2] * a, a[2:n] / x[None], column.T * column


def promotion(i, u, h, t, x):
    signed = i.astype(np.int8)
    sums = (
        i * t[0, 0],
        u + signed,
        u * h,
        i / 2,
        u * 0.5,
        h + 1,
        u.astype(np.uint64) + i,
        t * x[0],
        i.astype(np.int16) + h,
    )
    return (
        sums,
        np.sqrt(u),
        np.sqrt(i),
        (i > 1) + (i < 3),
        (i > 1) * 2,
        u // 3,
        -u,
        u << 2,
        i % -3,
        np.add(i[0], t[0, 0, 0]),
    )


def functions(a, b, i, u):
    logic = (
        np.logical_and(a > 0, b),
        np.logical_not(i),
        np.less(a, b) ^ ~(a == b),
        np.where(a > 0, a, 0),
        np.where(i, 1, 2.5),
    )
    bounded = (
        np.clip(a, -0.5, None),
        a.clip(max=b),
        np.clip(u, 2, 100),
        np.minimum(a, b),
        np.floor(a),
        abs(a),
        np.sign(a),
    )
    return logic, bounded, np.square(u), np.sign(i - 2), np.degrees(a), np.exp(a), np.frexp(a), 2**i, i**3, a**-2


def outputs(a, b, x):
    np.add(a, b, out=a)
    np.multiply(b[::-1], 2, b)
    np.sum(a, axis=0, out=x)
    kept = a * 2 + np.negative(a, out=a)
    np.copyto(b[0], x)
    b[1].fill(4)
    return kept, np.subtract.outer(x, a[:, 0]), np.outer(a, x), np.maximum.reduce(a)


def _cleared(v):
    v[:] = 0
    return 1


def overlapping_assignments(a, b, x, s, i):
    x[1:] = x[:-1]
    x[::-1] += x
    s += s.T
    s[0] = s[:, 0] = s[1] * 2
    a[:], b[:] = b + 1, a * 2
    a -= a[0]
    a[:, 1] = a[:, 2] * a[:, 1]
    i[:] = x * 0 + 2.7
    b[0] = b[None, 1]
    return a * 2 + _cleared(a), x - _cleared(x)


def masks(a, b, x, t):
    a[a > 0.5] = 0
    m = b < a
    a[m] = b[m] * 2 + np.sqrt(abs(a[m]))
    b[b > 0] += b[b > 0] ** 2
    a[:, x > 0] *= 2
    t[t[:, 0, 0] > 0] = 1
    x[x[::-1] > 0] = -1
    b[a[:, 0] < 0, :] -= a[a[:, 0] < 0, :]


def integer_indices(a, t, i, x, y):
    picked = (
        a[i],
        a[i, i],
        a[:, -i],
        t[1, :, i],
        t[:, i[:, None], i],
        a[[0, -1], 1:],
        a[np.arange(5), i[:5]],
        np.take(x, i),
    )
    y[i] = x
    x[i] += 1
    np.add.at(a[0], i, y)
    a[[0, 1]] = a[[1, 0]]
    i[i] = i[::-1]
    return picked, np.take_along_axis(a, np.argsort(a, axis=1), axis=1)


def ranges(n, t):
    whole = np.arange(n), np.arange(9, n, -2), np.arange(n, dtype=np.float32), np.arange(n, 0)
    fractional = (
        np.arange(0.1, n, 0.3),
        np.arange(0.1, 1, 0.07, dtype=t.dtype),
        np.linspace(0.1, n, 7),
        np.linspace(0, 1, 1),
    )
    spaced = np.linspace(-1, t[0, 0, 0], 9, endpoint=False), np.linspace(-5, 5, 4, dtype=int), np.linspace(0, 5e-324, 6)
    return whole, fractional, spaced, np.eye(n, 4, 1), np.identity(2, bool), np.full((2, n), 7), np.ones_like(t, "int8")


def literals(x, n):
    v = np.array([1.0, 2.0, 3.0])
    v[n - 2] = 0
    v += WEIGHTS[0]
    made = (
        np.array([[x[0], 1], [n, -x[1]]]),
        np.array([x, -x]),
        np.array(x),
        np.asarray([1, 2], x.dtype),
        x[:3] * [1, 2, 3],
    )
    return v, made, WEIGHTS[:, 1:].T, np.full(2, x.dtype.type(n)), np.finfo(x.dtype).eps, np.iinfo(np.int8).min


def joining(a, x, i, column, n):
    joined = np.concatenate((a, x[None])), np.concatenate([a, column], axis=-1), np.concatenate((a, i), None)
    stacked = np.stack((x, i), 1), np.hstack((x, 0, x)), np.vstack((x, a)), np.column_stack((a[:, 0], a))
    return joined, stacked, np.meshgrid(x, i[:n]), np.ogrid[0:n, 1:9:2], np.mgrid[0:2, 0:n][1], np.diff(a, 2, axis=0)


def moving_elements(a, x, n):
    rolled = np.roll(x, 2), np.roll(a, n), np.roll(a, (-n * 4, 1), (0, 1)), np.roll(x[:0], 1)
    padded = np.pad(a, ((1, 0), (2, n)), constant_values=7), np.pad(x, 9, "wrap"), np.pad(a, (1, 2), mode="edge")
    return rolled, padded, np.triu(a, 1), np.tril(a, -n), np.repeat(a, n, 1), x.repeat(2), np.tile(x, (2, n))


def reductions(a, t, u, h):
    sums = (
        t.sum(),
        t.sum(1),
        np.sum(t, axis=(0, 2), keepdims=True),
        u.sum(0),
        np.sum(u * u),
        h.sum(),
        t.sum(dtype=np.float64),
    )
    extremes = t.max(axis=-1), np.min(a, 0), t.argmax(), a.argmin(1, keepdims=True), np.max(a, keepdims=True)
    return sums, extremes, (a > 0).any(0), np.all(a > -1, axis=1), a[:0].all(), np.count_nonzero(u % 2), np.prod(u, 0)


def moments(a, t, u, h):
    return a.mean(), np.mean(t, axis=(0, 1)), u.mean(1), h.mean(), a.var(0), np.std(t, axis=-1, ddof=1, keepdims=True)


def products(a, b, x, t, u, h, i):
    shapes = a @ b.T, a @ x, a[:, 0] @ b, x @ x, t @ t.mT, t[:1] @ t.mT, a.T @ t, np.dot(t, x), a[:, :0] @ b.T[:0]
    return shapes, u @ u.T, h @ h, i.dot(x), (a > 0) @ (x > 0), (2 * a) @ (x + 1)


def in_order(a, u, odd, h, i):
    running = a.cumsum(), np.cumsum(a, 0), u.cumsum(1), np.cumsum(h), np.cumprod(a, 1), np.minimum.accumulate(a)
    orders = np.argsort(odd, kind="stable"), u.argsort(0, kind="stable"), np.argsort(i - 2, kind="stable")
    a.sort()
    return running, orders, np.sort(odd, kind="stable"), np.sort(u, None), np.sort(h), np.cumsum(odd[:1] * -0.0)


def complex_arrays(z, w, c, x):
    arithmetic = z + w, z * w, z / w, c * c[::-1], c / 3, x - c, 1j * x, -z, z**3, z == w, z / (w * 0)
    z.real[0] = w.imag[1]
    w[1:] -= w[:-1]
    return (
        arithmetic,
        z.conj(),
        abs(c),
        np.exp(z),
        z.sum(0),
        z.mean(),
        z.var(),
        z @ w.T,
        c @ x,
        np.cumsum(c),
        z.T.ravel(),
    )


def complex_numbers(z, c, n):
    total, point = 0, 0j
    for k in range(n):
        total += z[k, 0] * c[k]
        point = point * point + c[k]
    z[0, 0] = complex(n, 2) / (3 - 1j)
    z[0, 1] += 1
    return (
        total,
        point,
        point.imag,
        np.complex64(n),
        np.array([1, 2j]),
        np.zeros(2, complex),
        np.where(c.real > 0, c, 0),
    )


def rebinding(a, x, y, n):
    for _ in range(n):
        x += 1
        x = x * 2
        y, x = x, y
    a = a.sum(axis=0).astype(np.float32)
    while len(a) > 1:
        a = a[1::2] + a[:-1:2]
    return a, x, y


def views_by_path(a, b, n):
    row = a[0]
    for k in range(1, n):
        a[k] += row
        row = a[k]
    state = b[0]
    for _ in range(n):
        state = state * state
    side = a[:, :2] if n > 2 else a[:, 2:]
    side[0] = 0
    either = b * 2 if b[0, 0] > 0 else b
    return row, state, either


def _halved(v, limit, scale=None):
    if scale is not None:
        v = v * scale
    while True:
        if abs(v).max() < limit:
            return v
        v = v / 2


def _both(v):
    return v + 1, v[::2]


def helpers(x, y):
    plus, alias = _both(y)
    alias[0] = 9
    if x[0] > 0:
        x = x + y
    return _halved(x, 0.1), _halved(y + plus, 1, scale=3)


def early_results(x, y, n):
    for _ in range(n * 9):
        following = (x + y) / 2
        if abs(following - x).max() < 1e-3:
            return following
        x = following
    return x


def loops(a, x, i):
    total = 0.0
    for k, (row, v) in enumerate(zip(a, reversed(x), strict=False), 1):
        row *= v + k
    for v in x * i:
        if v > 3:
            break
        total += v
    for axis, shift in [(0, 1), (1, -1)]:
        a = a + np.roll(a, shift, axis)
    return total, a


def numbers_reduce_as_arrays(a, i):
    return np.sum(np.sum(np.triu(a))), np.max(a[0, 0]), a.sum().sum(), np.mean(i[0]), np.any(i[1] > 2), np.sum(i[0])


def clip_promotes_once_and_never_wraps(t, u, n):
    return (
        np.clip(t, 0.1, np.float64(1)),
        np.clip(u, 0, 100 * n),
        u.clip(-n, 200),
        np.clip(u, 100 * n, 1000.0),
        np.clip(100 * n, u, u),
    )


def at_takes_no_number_as_weak(t, u, i, n):
    np.add.at(t[0, :, 0], i, 0.1)
    np.maximum.at(u[0], i, -n)


def types_of_three(u, h):
    a, b, c = u[0].astype(np.int16), u[1].astype(np.uint16), h.astype(np.float32)
    return np.concatenate((a, b, c)), np.array([a[0], b[0], c[0]])


def narrow_bounds_and_large_constants(u):
    return np.arange(np.uint8(100), 150, np.int8(20)), u[0, 0] + np.int64(int(1e20) // 10**10)


def power_is_the_operator(a):
    return np.power(a, 2), a.shape == [5, 7]


def views_through_unit_axes(x):
    own = np.zeros((2, 1, 2))
    flat, same = own.reshape(-1), np.ascontiguousarray(own)
    own[0, 0, 0], same[1, 0, 0], flat[3] = x[0], x[1], x[2]
    matrix = np.zeros((2, 3))
    diagonal = np.diag(matrix.reshape(3, 2))
    matrix[0, 0] = x[3]
    np.array(x, copy=None)[0] = 9
    return own, flat, diagonal


def a_reshaped_copy_before_a_write(s, n):
    for _ in range(n):
        s[...] = s.T.reshape(-1)[::-1].reshape(7, 7) + 1


def a_store_before_a_swap(x):
    u, v = x + 1, x * 2
    u[0], u, v = 5.0, v, u
    return u, v


def parameters_rebound_in_loops(x, y, n):
    for _ in range(n):
        x[0] += 1
        x, y = y, y
    for _ in range(n):
        y = np.ones(7)
    for _ in range(n):
        y = np.array([1.0, 2, 3, 4, 5, 6, 7])
    return x[0], y


def _row_for(flag):
    if flag:
        return np.array([1.0, 0.0])
    if flag is None:
        return np.zeros(2)
    return np.array([0.0, 1.0])


def tables_from_branches(x):
    return _row_for(x[0] > 0), _row_for(x[0] <= 0)[0]


def a_return_before_a_rebinding(x, y):
    for _ in range(9):
        if y[0] < 99:
            if x[0] > 0:
                return x
            x = x + y
    return x


def a_method_keeps_its_array(x, n):
    greatest, total = (x + 1).max, 0.0
    for _ in range(n):
        total += greatest()
        x += 1
    return total


def a_shape_from_a_product(n):
    return np.zeros(np.dot(np.arange(n), np.arange(n) + 1))


def a_reshaped_copy_beside_a_swap(s, n):
    u, v = s + 1, s * 2
    for _ in range(n):
        flat = u.T.ravel()
        for i in range(7):
            v[i, 0] = flat[i] + 1
        u, v = v, u
    return u


def narrower_outs(i, t):
    greatest = np.zeros((5, 7))
    np.maximum.reduce(t, axis=0, out=greatest)
    np.cumsum(i, out=i)
    return greatest
