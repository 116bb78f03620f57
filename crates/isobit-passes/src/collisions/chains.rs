//! Applies sorted notes on a device: one chain of additions for each cell.
//!
//! The thread that has a cell's first note finds its last by one search, so no load in a chain waits for another. A
//! chain longer than a block is fed by all the block's threads, through shared memory.

use super::added;
use super::blocks::{THREADS, each_block, each_thread, interleaved};
use super::notes::{Notes, Target, value_of};
use crate::loops::{in_order, pieces};
use crate::shorthand::{each_piece, only_if, read, scaled, scratch, write};
use isobit_ir::{Build, Builder, Loop, Plan, Prim, Scalar, Value, Values};

/// The terms of a long chain that a block fetches at once.
const STREAM: i64 = 2048;
/// The loads that a chain keeps in flight.
const UNROLL: u32 = 8;

/// The notes are `count` from `start`.
pub fn apply(b: &mut Builder, notes: &Notes, start: Value, count: Value) {
    let (zero, one, threads, end) = (b.i64(0), b.i64(1), b.i64(THREADS), b.add(start, count));
    let blocks = pieces(b, count, threads);
    each_block(b, blocks, |b, block| {
        // The bounds of the long chain that starts among this block's notes. There is room for only one.
        let long = scratch(b, Scalar::I64, 2);
        each_thread(b, 2, |b, bound| write(b, long, bound, zero));
        each_thread(b, THREADS, |b, thread| {
            let number = scaled(b, block, THREADS, thread);
            let first = b.add(start, number);
            let leads = is_first_of_cell(b, notes, first, (start, end));
            only_if(b, leads, |b| {
                let past = end_of_cell(b, notes, first, end);
                let length = b.sub(past, first);
                let is_long = b.lt(threads, length);
                b.branch(is_long, false, |b, is_long| {
                    if is_long {
                        write(b, long, zero, first);
                        write(b, long, one, past);
                    } else {
                        chain(b, notes, (first, length), (notes.values, first));
                    }
                    Values::new()
                });
            });
        });
        let (element, range) = (b.element(notes.values), (read(b, long, zero), read(b, long, one)));
        let stream = scratch(b, element, STREAM);
        each_piece(b, range, STREAM, |b, first, length| {
            interleaved(b, length, STREAM, |b, number| {
                let place = b.add(first, number);
                let bits = read(b, notes.values, place);
                write(b, stream, number, bits);
            });
            each_thread(b, 1, |b, _| chain(b, notes, (first, length), (stream, zero)));
        });
    });
}

fn is_first_of_cell(b: &mut Builder, notes: &Notes, place: Value, (start, end): (Value, Value)) -> Value {
    let (exists, no) = (b.lt(place, end), b.bool(false));
    b.when(exists, &[no], |b| {
        let previous = b.with_int(Prim::Sub, place, 1);
        let previous = b.max(previous, start);
        let (cell, before) = (notes.read_cell(b, place), notes.read_cell(b, previous));
        let (is_start, differs) = (b.eq(place, start), b.ne(cell, before));
        let (leads, is_real) = (b.or(is_start, differs), notes.is_real(b, cell));
        Values::from_slice(&[b.and(leads, is_real)])
    })[0]
}

/// The place after the last note of the cell whose first is at `first`: by steps that double, and then halve.
fn end_of_cell(b: &mut Builder, notes: &Notes, first: Value, end: Value) -> Value {
    let (cell, one, last) = (notes.read_cell(b, first), b.i64(1), b.with_int(Prim::Sub, end, 1));
    let reaches = |b: &mut Builder, distance: Value| {
        let place = b.add(first, distance);
        let (exists, place) = (b.le(place, last), b.min(place, last));
        let there = notes.read_cell(b, place);
        let is_same = b.eq(there, cell);
        b.and(exists, is_same)
    };
    let doubled = |b: &mut Builder, step: &[Value]| Values::from_slice(&[b.add(step[0], step[0])]);
    let too_far = b.while_loop(&[one], |b, step| reaches(b, step[0]), doubled)[0];
    let initial = [1, 2].map(|halvings| b.with_int(Prim::Shr, too_far, halvings));
    let goes_on = |b: &mut Builder, state: &[Value]| b.le(one, state[1]);
    let distance = b.while_loop(&initial, goes_on, |b, state| {
        let further = b.add(state[0], state[1]);
        let is_reached = reaches(b, further);
        Values::from_slice(&[b.select(is_reached, further, state[0]), b.with_int(Prim::Shr, state[1], 1)])
    })[0];
    let length = b.add(distance, one);
    b.add(first, length)
}

/// Adds some notes of one cell to it. The bits of their values lie in `values` from `from`.
fn chain(b: &mut Builder, notes: &Notes, (first, length): (Value, Value), (values, from): (Value, Value)) {
    let (zero, cell) = (b.i64(0), notes.read_cell(b, first));
    let (which, offset) = notes.address(b, cell);
    let terms = Loop { plan: Plan { unroll: Some(UNROLL), ..Plan::default() }, ..in_order() };
    for (number, target) in notes.targets.iter().enumerate() {
        let is_its = b.with_int(Prim::Eq, which, number as i128);
        only_if(b, is_its, |b| {
            let before = read(b, target.buffer, offset);
            let after = b.for_loop(terms.clone(), (zero, length), &[before], |b, term, sum| {
                let (note, place) = (b.add(first, term), b.add(from, term));
                let (kind, bits) = (notes.kind(b, note), read(b, values, place));
                Values::from_slice(&[add_term(b, target, sum[0], kind, bits)])
            })[0];
            let after = b.canonical(after);
            write(b, target.buffer, offset, after);
        });
    }
}

/// An addition rounds in its value's type, which `kind` gives.
fn add_term(b: &mut Builder, target: &Target, sum: Value, kind: Value, bits: Value) -> Value {
    let mut chosen = None;
    for (number, &ty) in target.types.iter().enumerate() {
        let value = value_of(b, bits, ty);
        let (next, has_type) = (added(b, sum, value), b.with_int(Prim::Eq, kind, number as i128));
        chosen = Some(chosen.map_or(next, |other| b.select(has_type, next, other)));
    }
    chosen.unwrap_or(sum)
}
