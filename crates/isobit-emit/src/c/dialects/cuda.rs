//! CUDA C++, for NVRTC or nvcc. Without `__CUDA_ARCH__` its helpers are plain C++.

use super::{host, once};
use crate::c::dialect::{Device, Dialect, Host, Wide};
use crate::c::launches::Launch;
use isobit_ir::{Binding, Scalar};

pub const CUDA: Device = Device {
    dialect: Dialect {
        type_name: super::c::type_name,
        long_suffix: "ll",
        routine_qualifiers: "static __device__ __noinline__",
        // Constant memory would serve a warp's different indices one by one.
        table_qualifiers: "static __device__ const",
        buffer_qualifier: "",
        helper_prefix: "isobit_",
        trusts_operator: |prim, float| prim.is_comparison() && float == Scalar::F64,
        trusts_conversion: |from, _| !from.is_float(),
        native: super::native::cuda,
    },
    prelude: |_| {
        let host = format!("#ifndef __CUDACC_RTC__\n{STREAM}\n{}#endif\n", host::PRELUDE);
        once(&[include_str!("cuda.h"), WARPS, WIDE_HELPERS, &host])
    },
    kernel_head,
    buffers_have_offsets: false,
    restrict: "__restrict__",
    shared,
    position,
    keep_rolled: Some("#pragma unroll 1"),
    keep_in_order: None,
    before_trip_with_floats: "",
    barrier: "__syncthreads()",
    before_trip_with_barriers: "",
    vote: Some("__syncthreads_or(failed)"),
    has_warps: true,
    atomic_add,
    wide: WIDE,
    host: Some(Host { queue: "cudaStream_t", launch, probes: false, hidden_by: Some("__CUDACC_RTC__") }),
};

/// In a reduction, asking for one resident block lets `ptxas` spend registers on loads in flight. Elsewhere that would
/// only cost occupancy.
fn kernel_head(symbol: &str, launch: &Launch) -> String {
    let blocks = if launch.has_folds { ", 1" } else { "" };
    format!("ISOBIT_KERNEL void __launch_bounds__({}{blocks}) {symbol}(", launch.most_threads)
}

// HIP spells the rest as CUDA does.

pub const WARPS: &str = include_str!("warps.h");
pub const WIDE_HELPERS: &str = include_str!("wide.h");
pub const STREAM: &str = include_str!("host_stream.h");

pub const WIDE: Wide = Wide {
    most_lanes: |element| 16 / element.bytes(),
    load: |element, count, at, name| format!("isobit_lanes<{element}, {count}> {name} = isobit_load<{count}>({at})"),
    lane: |name, lane| format!("{name}.lane[{lane}]"),
    store: |_, at, lanes| format!("isobit_store<{}>({at}, {{{{{}}}}})", lanes.len(), lanes.join(", ")),
};

pub fn shared(element: &str, name: &str, length: usize, _: usize) -> String {
    format!("alignas(16) __shared__ {element} {name}[{length}]")
}

pub fn position(binding: Binding) -> [String; 2] {
    let (Binding::Grid(dim) | Binding::Block(dim) | Binding::Thread(dim)) = binding;
    let [thread, block, threads, blocks] =
        ["threadIdx", "blockIdx", "blockDim", "gridDim"].map(|count| format!("(int64_t){count}.{}", dim.name()));
    match binding {
        Binding::Grid(_) => [format!("{block} * {threads} + {thread}"), format!("{blocks} * {threads}")],
        Binding::Block(_) => [block, blocks],
        Binding::Thread(_) => [thread, threads],
    }
}

pub fn atomic_add(integer: Scalar) -> String {
    format!("isobit_{}_atomic_add", integer.unsigned())
}

pub fn launch(symbol: &str, _: usize) -> String {
    format!("launch({symbol}, ")
}
