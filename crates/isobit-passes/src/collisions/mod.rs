//! Gives colliding additions their order.
//!
//! A grid whose `+=` may collide is cut in two. The first part keeps the grid's name and is independent: it does all
//! the work, but only notes each addition's place and value. The second applies the notes in order: one after another
//! on a CPU, and sorted into a chain for each cell on a device.

mod blocks;
mod chains;
mod copies;
mod cpu;
mod device;
mod nest;
mod notes;
mod sort;

pub use copies::copy_integer_targets;

use crate::rewrite::free_values;
use crate::{Machine, shorthand};
use isobit_ir::{Builder, Function, Op, Region, Value};
use rustc_hash::FxHashSet;

pub fn order_collisions(function: &Function, machine: Machine) -> Function {
    if machine.is_device { device::order_collisions(function) } else { cpu::order_collisions(function) }
}

/// The arrays that a region uses in another way than to add to them. Those have met the independence rule.
fn otherwise_used(function: &Function, body: Region) -> FxHashSet<Value> {
    let mut used = FxHashSet::default();
    function.walk(body, &mut |inst| {
        let arrays = function[inst].args.iter().filter(|&&arg| function.ty(arg).is_memory());
        used.extend(arrays.filter(|_| function[inst].op != Op::Accumulate));
    });
    used
}

/// The arrays from outside a region that it only adds to.
fn targets(function: &Function, body: Region) -> Vec<Value> {
    let (mut values, used) = (free_values(function, &[body]), otherwise_used(function, body));
    values.retain(|value| function.ty(*value).is_memory() && !used.contains(value));
    values
}

/// What an element becomes when a value, whose type may be wider, is added to it.
fn added(builder: &mut Builder, before: Value, value: Value) -> Value {
    let (element, wider) = (builder.element(before), builder.element(value));
    let before = builder.cast(before, wider);
    let sum = builder.add(before, value);
    builder.cast(sum, element)
}

fn add_in_place(builder: &mut Builder, buffer: Value, value: Value, offset: Value) {
    let before = shorthand::read(builder, buffer, offset);
    let sum = added(builder, before, value);
    let sum = builder.canonical(sum);
    shorthand::write(builder, buffer, offset, sum);
}
