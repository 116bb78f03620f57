//! IR-to-IR passes, one a file. None changes a bit, or whether a kernel stops.
//!
//! A pass reads one function and builds another. Routines come through [`isobit_ir::Library`].

mod borders;
mod bounds;
mod buffers;
mod collisions;
mod cost;
mod dead_code;
mod device;
mod divergence;
mod fills;
mod flatten;
mod fuse;
mod hoist;
mod independence;
mod integer_sums;
mod legalize;
mod library;
mod loops;
mod machine;
mod memory;
mod neighbours;
mod outline;
mod panels;
mod polynomial;
mod promote;
mod recurrences;
mod reductions;
mod reuse;
mod rewrite;
mod schedule;
mod scratch;
mod shorthand;
mod simplify;
mod speculate;
mod stage;
mod sweeps;
mod unread;
mod unroll;
mod vectorize;
mod waves;
mod windows;

pub use borders::peel_borders;
pub use bounds::remove_bounds_checks;
pub use buffers::assign_buffers;
pub use collisions::{copy_integer_targets, order_collisions};
pub use device::{outline_dispatches, place, place_barriers, store_heavy_terms};
pub use fills::drop_fills;
pub use flatten::flatten;
pub use fuse::fuse;
pub use hoist::{hoist, hoist_pure};
pub use independence::mark_independent;
pub use integer_sums::shorten_integer_sums;
pub use library::{inline_and_legalize, inline_array_routines, link_array_routines};
pub use machine::{Machine, Natives};
pub use neighbours::join_neighbours;
pub use outline::outline;
pub use panels::pack_panels;
pub use promote::promote_elements;
pub use recurrences::carry_recurrences;
pub use reductions::lower_reductions;
pub use reuse::reuse_buffers;
pub use schedule::{Schedule, ScheduleError, apply_schedule, loop_names, survey};
pub use scratch::share_scratch;
pub use simplify::simplify;
pub use speculate::speculate_loads;
pub use stage::mark_staged;
pub use sweeps::sweep_columns;
pub use unread::drop_unread_arrays;
pub use unroll::unroll;
pub use vectorize::vectorize;
pub use waves::tile_time;
pub use windows::count_windows_from_zero;

/// What follows most passes. Hoisting first lets loops side by side share what they compute.
pub fn tidy(function: &isobit_ir::Function) -> isobit_ir::Function {
    simplify(&hoist::hoist_pure(function))
}
