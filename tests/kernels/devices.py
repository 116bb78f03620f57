"""Kernels whose lowering for a device takes each of its paths."""

import isobit as ib
from isobit import bf16, f16, f32, f64, i32, i64

m, n, k = ib.dims("m n k")


@ib.kernel
def across_blocks(x: f32[n]):
    pair = ib.sum((f16(x[i]), i32(x[i] * 9)) for i in range(n))
    return ib.sum(x), pair[0], pair[1], ib.max(x), ib.argmin(ib.floor(x[i]) for i in range(n)), ib.fsum(x)


@ib.kernel
def along_rows(x: f32[m, n]):
    out = ib.zeros((m, 5), f64)
    for i in ib.grid(m):
        out[i, 0] = ib.sum(x[i])
        out[i, 1] = ib.sum((bf16(x[i, j]) for j in range(n)), dtype=bf16)
        out[i, 2] = ib.min(x[i])
        out[i, 3] = ib.argmax(ib.floor(x[i, j]) for j in range(n))
        out[i, 4] = ib.fsum(x[i])
    return out


@ib.kernel
def down_columns(x: f32[m, n]):
    out = ib.zeros((2, n), f32)
    for j in ib.grid(n):
        out[0, j], out[1, j] = ib.sum(x[:, j]), ib.fsum(x[:, j])
    return out


@ib.kernel
def running_sums(x: f32[m, n]):
    out = ib.zeros((2, m), f32)
    for i in ib.grid(m):
        for j in range(n):
            out[0, i] += x[i, j]
        total, left = f32(0), n
        while left > 0:
            left -= 1
            total += x[i, left]
        out[1, i] = total
    return out


@ib.kernel
def heavy_terms(x: f32[m, n]):
    return ib.sum(ib.max(x[i]) for i in range(m))


@ib.kernel
def threads_read_each_other(x: f32[m, n], steps: int):
    """Each phase reads what other threads of the block wrote in the last, and scalar code writes between them."""
    for i in ib.grid(m):
        now = ib.zeros(n, f32)
        later = ib.zeros(n, f32)
        small = ib.zeros(40, f32)
        for j in ib.grid(n):
            now[j] = x[i, n - 1 - j]
        for _ in range(steps):
            now[0] += now[n - 1]
            for j in ib.grid(40):
                small[j] = now[j % n] + j
            for j in ib.grid(n):
                later[j] = now[(j + 33) % n] * 0.5 + small[39 - j % 40]
            for j in ib.grid(n):
                now[n - 1 - j] = later[j]
            if ib.sum(now) > 0:
                x[i, 0] += ib.max(small)
        for j in ib.grid(range(1, n)):
            x[i, j] = now[n - j] + later[j]


@ib.kernel
def arrays_of_a_thread(x: f32[m, n], length: int):
    for i, j in ib.grid(m, n):
        history = ib.zeros(length, f32)
        counts = ib.zeros(2 * length, i64)
        for p in range(length):
            history[p] = history[max(p - 1, 0)] * 0.5 + x[i, j]
            counts[2 * p] = counts[p] + p
        x[i, j] = history[j % length] + f32(counts[-2])


@ib.func
def smoothed(start, length):
    now, later = ib.full(length, start, f32), ib.zeros(length, f32)
    for _ in range(3):
        for p in range(length):
            later[p] = now[p] * 0.5 + now[(p + 1) % length] + p
        now, later = later, now
    return now[0]


@ib.kernel
def arrays_of_a_term(x: f32[m, n], length: int):
    """The lengths in the second sum are not known before a launch, so its loop stays on the host."""
    return ib.sum(smoothed(x[0, j], length) for j in range(n)), ib.sum(smoothed(x[i, 0], i + 1) for i in range(m))


@ib.kernel
def scalar_code_between_launches(x: f32[m, n], steps: int):
    weights = ib.zeros(3, f32)
    best, place, found = f32(0), 0, False
    for step in range(steps):
        for j in range(1, n):
            x[0, j] += x[0, j - 1] * 0.25
            if x[0, j] > best:
                best, place, found = x[0, j], j, True
        weights[step % 3] = best
        for i, j in ib.grid(range(1, m), n):
            x[i, j] += weights[j % 3] * place
    return best, place, found


@ib.kernel
def many_axes(x: f32[m, n], length: int):
    out = ib.zeros((m, length, 2, length, n), f32)
    for i, p, c, q, j in ib.grid(m, length, 2, length, n):
        out[i, p, c, q, j] = x[i, j] * (p - q) + c
    for i in ib.grid(m):
        for j in ib.grid(min(i, n)):
            x[i, j] = out[i, 0, 1, length - 1, j]
    return out


@ib.kernel
def stops_in_a_block(x: f32[m, n], index: i64[n]):
    for i in ib.grid(m):
        total = ib.sum(x[i])
        total += ib.max(x[i, index[j]] for j in range(n))
        for j in ib.grid(n):
            assert index[j] != 5 or j == 5
            x[i, j] = total
