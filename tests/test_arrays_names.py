"""Names that are rebound, swapped and written through mean what they mean in NumPy, or the kernel is refused."""

import isobit as ib
import numpy as np
import pytest
from harness import assert_same_bits
from random_kernels.rebinding import try_programs


@pytest.mark.parametrize(("name", "seeds"), [("interp", range(400)), ("cpu", range(400, 420))])
def test_random_programs(require_target, name, seeds):
    counts = try_programs(require_target(name), seeds)
    assert counts["right"] > 0.7 * len(seeds), counts


TABLE = np.array([[1.0, 2.0], [3.0, 4.0]])


def written_in_the_next_iteration(m):
    row = np.zeros(2)
    for i in range(2):
        row[0] = i + 1
        row = m[i]


def source_written_in_the_next_iteration(m):
    made, backward, total = np.zeros(2), np.zeros(2), 0.0
    for i in range(2):
        made[1] += 5
        total += backward[0]
        made = m[0] + i
        backward = made[::-1]
    return total


def handed_on_and_written_in_the_next_iteration(m):
    a, b = np.zeros(2), np.zeros(2)
    for _ in range(2):
        for i in range(2):
            b = m[i]
        a[:] = 7
        a = b
    return a


def reshaped_copy_returned(m):
    flat = m.T.ravel()
    m[0, 0] = 3
    return flat


def reshaped_copy_in_a_loop(m):
    flat, total = m.T.ravel(), 0.0
    for _ in range(2):
        total += flat[0]
        m[0, 0] += 1
    return total


def reshaped_copy_from_a_branch(m):
    flat = np.zeros(4)
    if m[1, 1] > 0:
        flat = m.T.ravel()
    m[0, 0] = 9
    return flat[0]


def table_written_through_a_row(m):
    for row in TABLE:
        row[1] = m[0, 0]


def _type_for(flag):
    if flag:
        return np.float32
    return np.float16


def type_from_a_branch(m):
    return np.zeros(1, _type_for(m[0, 0] > 0))


def wider_out(m):
    np.cumsum(m[0].astype(np.float32), out=m[1])


def unknown_mode(m):
    return np.pad(m, 1, 5)


def mask_written_between_its_uses(m):
    chosen, other = m > 0, m * 2
    chosen[:], m[chosen] = ~chosen, other[chosen]


def _invert(mask):
    mask[:] = ~mask
    return 1.0


def mask_written_by_a_helper(m):
    chosen = m > 0
    m[chosen] += _invert(chosen)


def floats_copied_to_integers(m):
    np.copyto(np.zeros((2, 2), np.int32), m)


def product_of_lower_rank_in_place(m):
    m @= m[0]


REFUSED = {
    written_in_the_next_iteration: "is a view on some paths",
    source_written_in_the_next_iteration: "is a view on some paths",
    handed_on_and_written_in_the_next_iteration: "is a view on some paths",
    reshaped_copy_returned: "is read after `m` is written",
    reshaped_copy_in_a_loop: "is read after `m` is written",
    reshaped_copy_from_a_branch: "is a view on some paths",
    table_written_through_a_row: "a module-level array",
    type_from_a_branch: "only numbers and arrays can depend on the path",
    wider_out: "works in f32 here, but `out` is an array of f64",
    unknown_mode: "a mode is a string",
    mask_written_between_its_uses: "the mask is written between two of its uses",
    mask_written_by_a_helper: "the mask is written between two of its uses",
    floats_copied_to_integers: "does not store in place in an array of i32",
    product_of_lower_rank_in_place: "has another rank",
}


@pytest.mark.parametrize("function", REFUSED)
def test_what_would_differ_from_numpy_is_refused(function):
    with pytest.raises(ib.CompileError, match=REFUSED[function]):
        ib.kernel(function).using(target="interp")(np.ones((2, 2)))


def swapped_under_a_mask(m):
    chosen, other = m > 1, m * 10
    m[chosen], other[chosen], chosen[chosen] = other[chosen], m[chosen], m[chosen] > 2
    return m + other * chosen


def copied_and_filled(m):
    small, whole = np.zeros((2, 2), np.uint8), np.zeros((2, 2), np.int32)
    np.copyto(small, 3)
    whole.fill(2.5)
    np.copyto(m[0], [5, 6])
    np.copyto(m[1], small[1])
    m @= m.T
    return m + whole


@pytest.mark.parametrize("function", [swapped_under_a_mask, copied_and_filled])
def test_what_comes_close_is_not_refused(function):
    assert_same_bits(ib.kernel(function).using(target="interp")(TABLE.copy()), function(TABLE.copy()))


def _pick(u, v, count):
    if count > 1:
        u = v
    return u[0]


def _swap(u, v, count):
    for _ in range(count):
        u, v = v, u
    return u[0]


def _double(u, v, count):
    if count > 1:
        u = u * 2
    return u[1]


@pytest.mark.on_devices
@pytest.mark.parametrize("term", [_pick, _swap, _double])
def test_a_term_that_rebinds_its_arrays(target, term):
    def total(x, counts):
        u, v = x * 2, x * 3
        return ib.sum(term(u, v, counts[i]) for i in range(len(counts)))

    x, counts = np.arange(1.0, 4.0), np.arange(300) % 4
    want = sum(term(x * 2, x * 3, count) for count in counts)
    assert_same_bits(np.array(ib.kernel(total).using(target=target)(x, counts)), want)
