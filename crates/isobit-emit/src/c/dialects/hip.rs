//! HIP, for AMD's GPUs. No macro shows whether the flags round division and roots, so the text does.

use super::{c::type_name, cuda, host, once, rounded};
use crate::c::dialect::{Device, Dialect, Host};
use isobit_ir::{Prim, Scalar};

pub const HIP: Device = Device {
    dialect: Dialect {
        type_name,
        long_suffix: "ll",
        routine_qualifiers: "static __device__ __attribute__((noinline))",
        table_qualifiers: "static __device__ const",
        buffer_qualifier: "",
        helper_prefix: "isobit_",
        trusts_operator: |prim, _| !matches!(prim, Prim::Mul | Prim::Div),
        trusts_conversion: |_, _| true,
        native: super::native::hip,
    },
    prelude: |_| {
        let [single, double] = [Scalar::F32, Scalar::F64].map(|float| rounded(float, type_name));
        once(&[include_str!("hip.h"), cuda::WARPS, cuda::WIDE_HELPERS, &single, &double, cuda::STREAM, host::PRELUDE])
    },
    kernel_head: |symbol, launch| format!("ISOBIT_KERNEL void __launch_bounds__({}) {symbol}(", launch.most_threads),
    buffers_have_offsets: false,
    restrict: "__restrict__",
    shared: cuda::shared,
    position: cuda::position,
    keep_rolled: Some("#pragma unroll 1"),
    keep_in_order: None,
    before_trip_with_floats: "",
    barrier: "__syncthreads()",
    before_trip_with_barriers: "",
    vote: Some("__syncthreads_or(failed)"),
    has_warps: true,
    atomic_add: cuda::atomic_add,
    wide: cuda::WIDE,
    host: Some(Host { queue: "hipStream_t", launch: cuda::launch, probes: true, hidden_by: None }),
};
