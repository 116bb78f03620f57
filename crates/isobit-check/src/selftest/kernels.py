"""The self-test's own kernels. Each takes its types from the call, and stores one row for each operation."""

import isobit as ib
from isobit import bf16, f16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64


@ib.kernel
def conversions(x):
    n = len(x)
    whole = ib.zeros((9, n), i64)
    brain, half, single, double = ib.zeros(n, bf16), ib.zeros(n, f16), ib.zeros(n, f32), ib.zeros(n, f64)
    for i in ib.grid(n):
        v = x[i]
        whole[0, i], whole[1, i], whole[2, i], whole[3, i] = i8(v), i16(v), i32(v), i64(v)
        whole[4, i], whole[5, i], whole[6, i], whole[7, i] = u8(v), u16(v), u32(v), u64(v)
        whole[8, i] = bool(v)
        brain[i], half[i], single[i], double[i] = bf16(v), f16(v), f32(v), f64(v)
    return whole, brain, half, single, double


@ib.func
def arithmetic(out, a, b):
    """What integers and floats share, in rows 0 to 9."""
    out[0], out[1], out[2], out[3], out[4] = a + b, a - b, a * b, a // b, a % b
    out[5], out[6], out[7], out[8] = -a, abs(a), min(a, b), max(a, b)
    out[9] = int(a < b) + 2 * int(a <= b) + 4 * int(a == b)


@ib.kernel
def integers(x, y):
    out = ib.zeros((19, len(x)), x.dtype)
    for i in ib.grid(len(x)):
        a, b = x[i], y[i]
        arithmetic(out[:, i], a, b)
        out[10, i], out[11, i], out[12, i] = a << (b & 127), a >> (b & 127), (a & b) | (a ^ ~b)
        out[13, i], out[14, i], out[15, i] = ib.clz(a), ib.ctz(a), ib.popcount(a)
        out[16, i], out[17, i], out[18, i] = ib.mulhi(a, b), a // 7, a % 7
    return out


@ib.kernel
def floats(x, y):
    out = ib.zeros((23, len(x)), x.dtype)
    for i in ib.grid(len(x)):
        a, b = x[i], y[i]
        arithmetic(out[:, i], a, b)
        out[10, i], out[11, i], out[12, i], out[13, i] = a / b, ib.sqrt(a), ib.fma(a, b, -a * b), a * b - a
        out[14, i], out[15, i], out[16, i], out[17, i] = ib.floor(a), ib.ceil(a), ib.trunc(a), ib.rint(a)
        out[18, i], out[19, i], out[20, i] = ib.minimum(a, b), ib.maximum(a, b), ib.fmin(a, b)
        out[21, i], out[22, i] = ib.copysign(a, b), ib.fmod(a, b)
    return out


@ib.kernel
def functions(x, y):
    out = ib.zeros((31, len(x)), x.dtype)
    for i in ib.grid(len(x)):
        a, b, to = x[i], y[i], out[:, i]
        to[0], to[1], to[2], to[3] = ib.exp(a), ib.exp2(a), ib.exp10(a), ib.expm1(a)
        to[4], to[5], to[6], to[7] = ib.log(a), ib.log2(a), ib.log10(a), ib.log1p(a)
        to[8], to[9], to[10], to[11], to[12] = ib.pow(a, b), ib.sqrt(a), ib.rsqrt(a), ib.cbrt(a), ib.hypot(a, b)
        to[13], to[14], to[15], to[16], to[17] = ib.sin(a), ib.cos(a), ib.tan(a), ib.sinpi(a), ib.cospi(a)
        to[18], to[19], to[20], to[21] = ib.asin(a / 8), ib.acos(a / 8), ib.atan(a), ib.atan2(a, b)
        to[22], to[23], to[24] = ib.sinh(a), ib.cosh(a), ib.tanh(a)
        to[25], to[26], to[27] = ib.asinh(a), ib.acosh(a), ib.atanh(a / 8)
        to[28], to[29], to[30] = ib.erf(a), ib.erfc(a), ib.div(a, b)
    return out


@ib.kernel
def float_intrinsics(x, y):
    out = ib.zeros((13, len(x)), x.dtype)
    for i in ib.grid(len(x)):
        a, b, to = x[i], y[i], out[:, i]
        to[0], to[1] = ib.add(a, b, rounding="zero"), ib.sub(a, b, rounding="up")
        to[2], to[3] = ib.mul(a, b, rounding="down"), ib.div(a, b, rounding="up")
        to[4], to[5] = ib.sqrt(a, rounding="down"), ib.fma(a, b, x[i - 1], rounding="zero")
        to[6], to[7] = ib.frexp(a)
        to[8], to[9], to[10], to[11] = ib.nextafter(a, b), ib.ldexp(a, i32(b)), ib.ftz(a), ib.saturate(a)
        to[12] = ib.rcp64h(f64(a))
    return out


@ib.kernel
def integer_intrinsics(x, y):
    out, words = ib.zeros((7, len(x)), x.dtype), ib.zeros((5, len(x)), u32)
    for i in ib.grid(len(x)):
        a, b, to = x[i], y[i], out[:, i]
        to[0], to[1], to[2], to[3] = ib.bit_reverse(a), ib.rotl(a, b), ib.add_sat(a, b), ib.sub_sat(a, b)
        to[4], to[5], to[6] = ib.hadd(a, b), ib.rhadd(a, b), ib.absdiff(a, b)
        c, d, word = i32(a), u32(b), words[:, i]
        word[0], word[1], word[2] = ib.dp4a(c, d, 1), ib.dp2a_lo(c, d, 2), ib.dp2a_hi(d, c, 3)
        word[3], word[4] = ib.byte_perm(c, d, d), ib.pack(ib.unpack(c, i8)[::-1])
    return out, words


@ib.kernel
def reductions(x):
    m, n = x.shape
    rows, columns, cells = ib.zeros((2, m), x.dtype), ib.zeros(n, x.dtype), ib.zeros(7, x.dtype)
    for i in ib.grid(m):
        rows[0, i], rows[1, i] = ib.sum(x[i]), ib.max(x[i])
    for j in ib.grid(n):
        columns[j] = ib.sum(x[:, j])
        cells[ib.argmin(x[:, j]) % 7] += x[0, j]
    return rows, columns, cells, ib.sum(x), ib.fsum(x), ib.min(x), ib.argmax(x)


@ib.func
def run_along(out, row):
    total, product, j = row[0], row[0], 0
    for k in range(len(row)):
        total += row[k]
    while j < len(row):
        product *= 1 + row[j] / 64
        j += 1
    out[0], out[1] = total, product
    for k in range(len(row)):
        out[2] -= row[k] * row[k]


@ib.kernel
def running(x):
    """Sums and products that a compiler must not reorder, in a few threads and in many."""
    few, many = ib.zeros((3, 3), x.dtype), ib.zeros((3, len(x)), x.dtype)
    for i in ib.grid(3):
        run_along(few[:, i], x[i])
    for i in ib.grid(len(x)):
        run_along(many[:, i], x[i])
    return few, many
