"""What the default schedule restructures on a CPU gives NumPy's bits, at sizes on both sides of each threshold."""

import contract
import numpy as np
import pytest
from harness import assert_same_bits, python
from kernels import shapes

RNG = np.random.default_rng(11)
F32 = np.float32


@pytest.fixture(params=["cpu:avx2", "cpu:avx512"])
def on_cpu(request, require_target):
    return lambda kernel, threads=3: kernel.using(target=require_target(request.param), threads=threads)


def normal(*shape, dtype=F32):
    return RNG.standard_normal(shape).astype(dtype)


def tree_sums(terms):
    """Along the first axis."""
    if len(terms) > 256:
        half = 1 << (len(terms) - 1).bit_length() - 1
        return tree_sums(terms[:half]) + tree_sums(terms[half:])
    lanes = np.zeros((16, *terms.shape[1:]), terms.dtype)
    for number, term in enumerate(terms):
        lanes[number % 16] += term
    for width in (8, 4, 2, 1):
        lanes = lanes[:width] + lanes[width:]
    return lanes[0]


def expect(got, *want):
    for number, (result, wanted) in enumerate(zip(got, want, strict=True)):
        assert_same_bits(result, wanted, f"result {number}")


@pytest.mark.parametrize(
    ("kernel", "marks"),
    [
        ("products", ["threads", "alloc"]),
        ("integer_products", ["pair_products"]),
        ("down_columns", ["scratch[16384]", "scratch[1024]"]),
        ("members", ["shuffle"]),
        ("periodic", ["threads"]),
        ("staggered", ["threads"]),
        ("along_a_line", ["threads"]),
        ("histograms", ["threads"]),
        ("rows_of_scores", ["threads", "shuffle"]),
        ("streamed", ["stream["]),
    ],
)
def test_each_kernel_has_the_shape_that_it_is_to_test(kernel, marks):
    lowered = getattr(shapes, kernel).emit("cpu:avx512", format="ir")
    assert [mark for mark in marks if mark not in lowered] == []


@pytest.mark.parametrize("order", "CF")
def test_products_through_panels(on_cpu, order):
    for m, k, n in [(2, 2, 2), (7, 5, 67), (150, 37, 70), (13, 300, 200), (9, 1100, 130), (5, 0, 3), (0, 4, 9)]:
        a, b = normal(m, k), np.array(normal(k, n), order=order)
        terms = a.T[:, :, None] * b[:, None, :]
        in_order = np.cumsum(terms, axis=0)[-1] if k else np.zeros((m, n), F32)
        expect(on_cpu(shapes.products)(a, b), in_order, tree_sums(terms))
    assert_same_bits(tree_sums(terms := normal(700))[()], contract.tree_sum(terms))


def test_integer_products_in_pairs(on_cpu):
    for m, k, n in [(3, 2, 2), (14, 77, 83), (8, 1200, 65)]:
        a, b = RNG.integers(-128, 128, (m, k), np.int8), RNG.integers(0, 256, (n, k), np.uint8)
        c = RNG.integers(-(2**15), 2**15, (k, n), np.int16)
        a[0], c[:, 0] = -128, -(2**15)
        wide = a.astype(np.int32)
        expect(on_cpu(shapes.integer_products)(a, b, c), wide @ b.T, 7 + wide[:, 1:] @ c[1:])


def test_chains_down_columns(on_cpu):
    for m, n in [(3, 40), (63, 2100), (70, 2100), (1290, 131), (45000, 3)]:
        a = np.round(normal(m, n) * 50) / F32(7)
        a[m // 2, 1] = np.nan
        chained = a[0]
        for row in a[1:]:
            chained = chained * F32(0.5) + row
        expect(on_cpu(shapes.down_columns)(a), tree_sums(a) * a[0], chained, a.argmax(axis=0))


@pytest.mark.parametrize("pitch", [0, 2])
def test_neighbouring_members_move_together(on_cpu, pitch):
    a, three, four = normal(53, 75), normal(301, 3 + pitch)[:, :3], normal(301, 4 + pitch, dtype=float)[:, :4]
    out = (np.zeros((75, 53), F32), np.zeros((301, 3 + pitch), F32)[:, :3], np.zeros((301, 2 + pitch))[:, :2])
    want = a.T, three[:, [2, 0, 1]] / F32([3, 5, 7]), four[:, [1, 0]] / four[:, [2, 3]]
    expect(on_cpu(shapes.members)(a, three, four, out=out), *want)
    assert not out[1].base[:, 3:].any()


def test_recurrences(on_cpu):
    for m, n in [(11, 40), (5, 2), (3, 0)]:
        a, x = normal(m, n, dtype=float), np.zeros((m, n))
        for i in range(1, n):
            x[:, i] = x[:, i - 1] * 0.5 + a[:, i]
        for i in range(n - 2, -1, -1):
            x[:, i] -= 0.25 * x[:, i + 1]
        expect([on_cpu(shapes.recurrences)(a)], x)


@pytest.mark.parametrize("threads", [1, 3])
def test_several_steps_in_one_pass(on_cpu, threads):
    for m, n, steps in [(2, 2, 3), (9, 5, 0), (37, 11, 7), (300, 130, 23), (1500, 40, 70), (20, 9000, 5)]:
        u = start = normal(m, n, dtype=float)
        for step in range(steps):
            u = np.roll(u, 2, 0) * 0.5 + np.roll(u, -1, 0) * 0.25 + np.roll(u, 1, 1) * 0.25 + step
        expect([on_cpu(shapes.periodic, threads)(start, steps)], u)

        e, h, source = normal(m, n), normal(m, n), normal(steps)
        got = e.copy(), h.copy()
        on_cpu(shapes.staggered, threads)(*got, source)
        for strength in source:
            e[0] = strength
            e[1:] -= 0.5 * (h[1:] - h[:-1])
            h[:-1] -= 0.5 * (e[1:] - e[:-1])
            h[-1] = h[-2]
        expect(got, e, h)

        a, b = normal(m * n), normal(m * n + 1)
        got = a.copy(), b.copy()
        on_cpu(shapes.along_a_line, threads)(*got, steps)
        for _ in range(steps):
            b[1:-2] = (a[:-2] + a[2:]) * 0.5
            a[1:-1] = (b[:-3] + b[1:-2] + b[2:-1]) * 0.25
        expect(got, a, b)


def test_a_time_loop_still_stops_out_of_range(on_cpu):
    with pytest.raises(RuntimeError, match="out of range"):
        on_cpu(shapes.along_a_line)(normal(50000), normal(49999), 9)


def test_neighbouring_grids_and_frames(on_cpu):
    lowered = shapes.neighbours.emit("cpu:avx2", format="ir")
    assert "alloc" not in lowered
    assert "parallel(r)" in lowered
    for m, n in [(2, 2), (3, 3), (40, 150)]:
        x, y, framed = normal(m, n), normal(m, n), np.full((m, n), 9, F32)
        added = y + x * 3
        framed[1 : m - 2, 2 : n - 1] = x[1 : m - 2, : max(n - 3, 0)]
        expect([*on_cpu(shapes.neighbours)(x, y), y], np.roll(added, 1, 0) + x, framed, added)


def test_stores_at_every_alignment_and_past_the_caches(on_cpu):
    for count, skips in [(300, range(17)), (2_200_000, [0, 3])]:
        x = RNG.integers(1, 256, count, np.uint8)
        for skip in skips:
            wide, narrow, within = np.zeros(count + 40), np.zeros(count + 40, F32), slice(skip, skip + count)
            on_cpu(shapes.streamed)(x, wide[within], narrow[within])
            want = np.pad(x, (skip, 40 - skip))
            expect([wide, narrow], want.astype(float), want.astype(F32))


def test_square_roots_of_every_significand_and_exponent(on_cpu):
    """Each argument is tried in two neighbouring registers, of which one may take Newton's steps."""
    significands = np.arange(127 << 23, 129 << 23, dtype=np.uint32)
    others = np.arange(0, 2**32, 40009).astype(np.uint32)
    with_zeros = np.where(RNG.random(len(others)) < 0.3, np.uint32(0), others)
    for x in (significands.view(F32), others.view(F32), with_zeros.view(F32)):
        for shifted in (x, np.roll(x, 16)):
            expect([on_cpu(shapes.roots)(shifted)], np.sqrt(shifted))


def test_integer_histograms_in_copies(on_cpu):
    for shape in [(3, 5), (301, 257), (1, 50000)]:
        image = RNG.integers(0, 256, shape, np.uint8)
        counts, pairs, want = np.full(256, 5, np.int32), np.ones((4, 64), np.uint8), np.bincount(image.flat, None, 256)
        on_cpu(shapes.histograms)(image, counts, pairs)
        expect([counts, pairs], (5 + want).astype(np.int32), (1 - 3 * want.reshape(64, 4).T).astype(np.uint8))
    with pytest.raises(RuntimeError, match="out of range"):
        on_cpu(shapes.histograms)(image, counts[:255], pairs)


def test_sums_of_bytes_beyond_32_bits(on_cpu):
    assert "pair_products" in shapes.byte_products.emit("cpu:avx2", format="ir")
    for k in (2**15, 2**15 + 1, 2**16):
        a, b = np.full((2, k), 255, np.uint8), np.full((k, 3), 255, np.uint8)
        expect([on_cpu(shapes.byte_products)(a, b)], np.full((2, 3), 255 * 255 * k))


def test_a_window_as_straight_code(on_cpu):
    x, w = normal(11, 90), normal(7, 7)
    terms = np.array([x[a : a + 5, b : b + 84] * w[a, b] for a in range(7) for b in range(7)])
    expect([on_cpu(shapes.windows)(x, w)], tree_sums(terms))


def test_rows_that_share_a_transposed_panel(on_cpu):
    for m, n, k in [(2, 3, 2), (61, 83, 70)]:
        query, key = normal(m, k), normal(n, k)
        scores = tree_sums(query.T[:, None, :] * key.T[:, :, None])
        expect([on_cpu(shapes.rows_of_scores)(query, key)], tree_sums(scores))


def test_a_thin_and_deep_product_needs_no_panel(tmp_path):
    script = """
        import resource
        import numpy as np

        @ib.kernel
        def gram(a):
            return a.T @ a

        a = np.arange(3e6).reshape(-1, 3) % 4
        gram(a[:9])
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        got = gram(a)
        assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < a.nbytes / 1024
        print((got == np.einsum("ki,kj", a, a)).all())
    """
    assert python(script, tmp_path).stdout == "True\n"


def test_a_row_far_outside_a_stencil_makes_no_waves(isobit):
    source = isobit.source("""
        @ib.kernel
        def far(u: f32[m, n], row: u32, steps: int):
            v = ib.zeros((m, n), f32)
            for t in range(steps):
                for i, j in ib.grid(range(1, m - 1), n):
                    v[i, j] = u[i - 1, j] + u[i + 1, j]
                for j in ib.grid(n):
                    if row < m:
                        v[row, j] = 1
                for i, j in ib.grid(range(1, m - 1), n):
                    u[i, j] = v[i, j] * 0.5
    """)
    u = np.ones((16, 512), np.float32)
    isobit.expect(source, {"u": u, "row": 2**32 - 1, "steps": 5000}, [u], target="cpu")
