"""A compiler for numerical kernels that gives the same bits on every target, schedule and thread count.

Put `@isobit.kernel` on a function, and call it with arrays.
"""

import os as _os
from math import e, inf, nan, pi, tau

from isobit import _isobit
from isobit._decorators import func, kernel
from isobit._exact import fsum_finish, fsum_parts
from isobit._functions import *
from isobit._helper import Func
from isobit._isobit import __version__
from isobit._kernel import Kernel
from isobit._language import (
    empty,
    empty_like,
    fp,
    full,
    full_like,
    grid,
    ones,
    ones_like,
    rare,
    strict,
    zeros,
    zeros_like,
)
from isobit._reports import Explanation, Report, Tuning
from isobit._types import bf16, bool, c64, c128, dims, f16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64
from isobit.errors import (
    ArgumentError,
    CompileError,
    Error,
    InternalError,
    KernelError,
    KernelWarning,
    ScheduleError,
    UnavailableError,
)

__all__ = [
    "ArgumentError", "CompileError", "Error", "Explanation", "Func", "InternalError", "Kernel", "KernelError",
    "KernelWarning", "Report", "ScheduleError", "Tuning", "UnavailableError", "__version__",
    "kernel", "func", "dims", "bool",
    "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "f64", "e", "inf", "nan", "pi", "tau",
    "grid", "fp", "strict", "rare", "zeros", "ones", "empty", "full", "zeros_like", "ones_like", "empty_like",
    "full_like", "fsum_parts", "fsum_finish", "c64", "c128", "random_bits", "uniform", "normal",
    "exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p", "pow", "sqrt", "rsqrt", "cbrt", "hypot", "sin",
    "cos", "tan", "sinpi", "cospi", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
    "erf", "erfc", "add", "sub", "mul", "div", "rcp", "fma", "fmod", "rcp64h", "abs", "fabs", "floor", "ceil", "trunc",
    "rint", "round", "minimum", "maximum", "fmin", "fmax", "clip", "cast", "bitcast", "copysign", "signbit", "isnan",
    "isinf", "isfinite", "nextafter", "ldexp", "frexp", "ftz", "saturate", "clz", "ctz", "popcount", "bit_reverse",
    "mulhi", "rotl", "add_sat", "sub_sat", "hadd", "rhadd", "absdiff", "byte_perm", "pack", "unpack", "dp4a", "dp2a_lo",
    "dp2a_hi", "sum", "fsum", "min", "max", "argmin", "argmax",
]  # fmt: skip

if hasattr(_os, "register_at_fork"):
    _os.register_at_fork(after_in_child=_isobit.after_fork)
