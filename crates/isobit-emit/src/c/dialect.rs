//! What the members of the C family spell differently. Nothing has a default, so a new one must answer every question.

use super::launches::{Launch, Needs};
use isobit_ir::{Binding, Native, Prim, Scalar};

/// How to spell what one thread does.
///
/// Its prelude defines these helpers, each as `{prefix}{type}_{name}`. Of `f32` and `f64`: `to_bits`, `from_bits`,
/// `sqrt`, `floor`, `ceil`, `trunc`, `rint`, `fma`, and what stands in for an operator or a cast. Of a `u32` or `u64`
/// that is not zero: `clz`, `ctz` and `popcount`. Of `i64` and `u64`: `mul_high`.
pub struct Dialect {
    /// The type of a value. `f16` and `bf16` are their bits.
    pub type_name: fn(Scalar) -> &'static str,
    /// What follows a signed 64-bit literal.
    pub long_suffix: &'static str,
    /// What stands before the type of a routine, of a table, and of a pointer's elements.
    pub routine_qualifiers: &'static str,
    pub table_qualifiers: &'static str,
    pub buffer_qualifier: &'static str,
    pub helper_prefix: &'static str,
    /// Whether the operator on this float keeps the contract. If not, a helper does, such as `f32_div`.
    pub trusts_operator: fn(Prim, Scalar) -> bool,
    /// The same of a cast from one type to another. The helper, such as `f32_to_i32`, takes any value.
    pub trusts_conversion: fn(Scalar, Scalar) -> bool,
    /// `(function, type, operands)`: what the vendor has for a function.
    pub native: fn(&Native, Scalar, &[String]) -> String,
}

/// How to spell what a device's threads do together. The prelude also defines `isobit_fail`, which claims the stop.
pub struct Device {
    pub dialect: Dialect,
    /// Turns contraction off, refuses flags that would change bits, and defines the helpers.
    pub prelude: fn(Needs) -> String,
    /// `(symbol, launch)`: a kernel's definition, up to its parameter `stop`.
    pub kernel_head: fn(&str, &Launch) -> String,
    /// Whether a kernel takes a buffer as a base and an offset.
    pub buffers_have_offsets: bool,
    pub restrict: &'static str,
    /// `(element, name, length, offset)`: declares a block's array. The offset counts the bytes of those before it.
    pub shared: fn(&str, &str, usize, usize) -> String,
    /// A thread's number among those that share a loop, and their count, both as `i64`.
    pub position: fn(Binding) -> [String; 2],
    /// The line that keeps a compiler from unrolling a loop. The passes have done so where it pays.
    pub keep_rolled: Option<&'static str>,
    /// What keeps a compiler from vectorizing a loop over floats, where it would reorder a running sum to do so: a line
    /// before the loop, or text before its condition.
    pub keep_in_order: Option<&'static str>,
    pub before_trip_with_floats: &'static str,
    pub barrier: &'static str,
    /// What stands before the condition of a loop that holds a barrier.
    pub before_trip_with_barriers: &'static str,
    /// Whether `failed` holds in any of the block's threads. Without it, they vote in shared memory.
    pub vote: Option<&'static str>,
    /// Whether the helper `exchange` of `u32` and `u64` swaps values among 32 threads, at an xor-distance.
    pub has_warps: bool,
    /// The function that takes an address and an addend.
    pub atomic_add: fn(Scalar) -> String,
    pub wide: Wide,
    /// How the host program is spelt, where it is part of the text.
    pub host: Option<Host>,
}

/// Accesses to several elements at once, at any element's address.
pub struct Wide {
    pub most_lanes: fn(Scalar) -> usize,
    /// `(element, count, address, name)`: declares the name, and loads it.
    pub load: fn(&str, usize, &str, &str) -> String,
    /// `(name, lane)`.
    pub lane: fn(&str, usize) -> String,
    /// `(element, address, lanes)`.
    pub store: fn(&str, &str, &[String]) -> String,
}

pub struct Host {
    /// The type that orders the device's work.
    pub queue: &'static str,
    /// `(symbol, bytes of shared memory)`: the call of `isobit_device`'s method, up to the counts of blocks.
    pub launch: fn(&str, usize) -> String,
    /// Whether flags that the text cannot see may flush subnormals, so that the host program must try the device.
    pub probes: bool,
    /// The macro of a compiler that takes device code only.
    pub hidden_by: Option<&'static str>,
}

impl Dialect {
    pub fn helper(&self, scalar: Scalar, name: &str) -> String {
        format!("{}{scalar}_{name}", self.helper_prefix)
    }
}
