//! C11, for GCC or Clang.

use crate::c::dialect::Dialect;
use isobit_ir::{Prim, Scalar};

pub const PRELUDE: &str =
    concat!(include_str!("c_unfused.h"), include_str!("c.h"), include_str!("c_host.h"), include_str!("c_launch.h"));

/// For a header, which C and C++ may include.
pub const INLINE_PRELUDE: &str = concat!(
    "#ifndef ISOBIT_C_PRELUDE\n#define ISOBIT_C_PRELUDE\n\n",
    include_str!("c.h"),
    include_str!("c_inline.h"),
    "#endif\n"
);

pub const HOST_TABLE: &str = include_str!("c_host.h");

pub const INLINE: Dialect = Dialect {
    routine_qualifiers: "static __attribute__((noinline, unused))",
    trusts_operator: |prim, _| !matches!(prim, Prim::Mul | Prim::Div),
    ..C
};

pub const C: Dialect = Dialect {
    type_name,
    long_suffix: "ll",
    routine_qualifiers: "static __attribute__((noinline))",
    table_qualifiers: "static const",
    buffer_qualifier: "",
    helper_prefix: "isobit_",
    trusts_operator: |_, _| true,
    trusts_conversion: |_, _| true,
    native: |native, _, _| panic!("lowering left {native:?}"),
};

/// The names from `stdint.h`.
pub fn type_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::I8 => "int8_t",
        Scalar::I16 => "int16_t",
        Scalar::I32 => "int32_t",
        Scalar::I64 => "int64_t",
        Scalar::U8 => "uint8_t",
        Scalar::U16 | Scalar::F16 | Scalar::BF16 => "uint16_t",
        Scalar::U32 => "uint32_t",
        Scalar::U64 => "uint64_t",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        other => unreachable!("{other} has no name here"),
    }
}
