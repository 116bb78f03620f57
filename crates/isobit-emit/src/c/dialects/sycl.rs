//! SYCL 2020, with unified shared memory. It promises no rounded division or root, and no size of a sub-group.

use super::{c::type_name, cuda, host, once, rounded};
use crate::c::dialect::{Device, Dialect, Host};
use isobit_ir::{Binding, Prim, Scalar};

pub const SYCL: Device = Device {
    dialect: Dialect {
        type_name,
        long_suffix: "ll",
        routine_qualifiers: "static __attribute__((noinline))",
        table_qualifiers: "static constexpr",
        buffer_qualifier: "",
        helper_prefix: "isobit_",
        trusts_operator: |prim, _| prim != Prim::Div,
        trusts_conversion: |_, _| true,
        native: super::native::sycl,
    },
    prelude: |_| {
        let [single, double] = [Scalar::F32, Scalar::F64].map(|float| rounded(float, type_name));
        let queue = include_str!("host_queue.h");
        once(&[include_str!("sycl.h"), cuda::WIDE_HELPERS, &single, &double, queue, host::PRELUDE])
    },
    kernel_head: |symbol, _| format!("static void {symbol}(sycl::nd_item<3> item, char *shared, "),
    buffers_have_offsets: false,
    restrict: "__restrict__",
    shared: |element, name, _, offset| format!("{element} *{name} = ({element} *)(shared + {offset})"),
    position,
    keep_rolled: None,
    keep_in_order: None,
    before_trip_with_floats: "ISOBIT_IN_ORDER ",
    barrier: "sycl::group_barrier(item.get_group())",
    before_trip_with_barriers: "",
    vote: Some("sycl::any_of_group(item.get_group(), failed)"),
    has_warps: false,
    atomic_add: cuda::atomic_add,
    wide: cuda::WIDE,
    host: Some(Host {
        queue: "sycl::queue &",
        launch: |symbol, shared_bytes| format!("launch<{symbol}>({shared_bytes}, "),
        probes: true,
        hidden_by: None,
    }),
};

/// SYCL's last axis is the one along which neighbouring threads lie.
fn position(binding: Binding) -> [String; 2] {
    let (dim, queries) = match binding {
        Binding::Grid(dim) => (dim, ["global_id", "global_range"]),
        Binding::Block(dim) => (dim, ["group", "group_range"]),
        Binding::Thread(dim) => (dim, ["local_id", "local_range"]),
    };
    queries.map(|query| format!("(int64_t)item.get_{query}({})", 2 - dim as usize))
}
