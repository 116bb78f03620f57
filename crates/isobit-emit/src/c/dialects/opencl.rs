//! OpenCL C 1.2. The text needs `f64` and 64-bit atomics only where the kernel does.

use super::rounded;
use crate::c::dialect::{Device, Dialect, Wide};
use crate::c::launches::{Launch, Needs};
use isobit_ir::{Binding, Prim, Scalar};

pub const OPENCL: Device = Device {
    dialect: Dialect {
        type_name,
        long_suffix: "l",
        routine_qualifiers: "static __attribute__((noinline))",
        table_qualifiers: "__constant",
        buffer_qualifier: "__global ",
        helper_prefix: "isobit_",
        trusts_operator: |prim, _| prim != Prim::Div,
        trusts_conversion: |from, to| !(from.is_float() && to.is_signed()),
        native: super::native::opencl,
    },
    prelude,
    kernel_head,
    buffers_have_offsets: true,
    restrict: "restrict",
    shared: |element, name, length, _| format!("__local {element} {name}[{length}]"),
    position,
    keep_rolled: None,
    keep_in_order: Some("ISOBIT_IN_ORDER"),
    before_trip_with_floats: "",
    barrier: "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
    before_trip_with_barriers: "ISOBIT_EACH_TRIP ",
    vote: None,
    has_warps: false,
    atomic_add: |integer| if integer.bytes() == 8 { "atom_add" } else { "atomic_add" }.into(),
    wide: Wide {
        most_lanes: |_| 16,
        load: |element, count, at, name| format!("{element}{count} {name} = vload{count}(0, {at})"),
        lane: |name, lane| format!("{name}.s{lane:x}"),
        store: |element, at, lanes| format!("vstore{0}(({element}{0})({1}), 0, {at})", lanes.len(), lanes.join(", ")),
    },
    host: None,
};

fn prelude(needs: Needs) -> String {
    let rounded = format!("#ifndef ISOBIT_DEVICE_ROUNDS\n{}#endif\n", rounded(Scalar::F32, type_name));
    let parts = [
        (true, include_str!("opencl.h")),
        (needs.f64, include_str!("opencl_f64.h")),
        (needs.wide_atomics, include_str!("opencl_atomics.h")),
        (needs.f32_division_or_root, &rounded),
    ];
    parts.iter().filter(|(is_needed, _)| *is_needed).map(|(_, text)| *text).collect::<Vec<_>>().join("\n")
}

fn kernel_head(symbol: &str, launch: &Launch) -> String {
    match launch.block {
        Some(threads) => format!("__kernel __attribute__((reqd_work_group_size({threads}, 1, 1))) void {symbol}("),
        None => format!("__kernel void {symbol}("),
    }
}

fn position(binding: Binding) -> [String; 2] {
    let (dim, queries) = match binding {
        Binding::Grid(dim) => (dim, ["global_id", "global_size"]),
        Binding::Block(dim) => (dim, ["group_id", "num_groups"]),
        Binding::Thread(dim) => (dim, ["local_id", "local_size"]),
    };
    queries.map(|query| format!("(long)get_{query}({})", dim as usize))
}

fn type_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::I8 => "char",
        Scalar::I16 => "short",
        Scalar::I32 => "int",
        Scalar::I64 => "long",
        Scalar::U8 => "uchar",
        Scalar::U16 | Scalar::F16 | Scalar::BF16 => "ushort",
        Scalar::U32 => "uint",
        Scalar::U64 => "ulong",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        other => unreachable!("{other} has no name here"),
    }
}
