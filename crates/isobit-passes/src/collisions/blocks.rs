//! Shorthands for code that a device's blocks run, and the prefix sum.

use crate::loops::{in_order, independent, piece, pieces};
use crate::shorthand::{each, only_if, read, scaled, scratch, write};
use isobit_ir::{Binding, Build, Builder, Dim, Plan, Prim, Value, Values};

/// The threads in a block.
pub const THREADS: i64 = 128;
/// How many threads' sums one thread adds up in a prefix sum.
const GROUP: i64 = 16;

fn bound(b: &mut Builder, binding: Binding, count: Value, body: impl FnOnce(&mut Builder, Value)) {
    let zero = b.i64(0);
    b.for_loop(independent(Plan { bind: Some(binding), ..Plan::default() }), (zero, count), &[], |b, number, _| {
        body(b, number);
        Values::new()
    });
}

pub fn each_block(b: &mut Builder, count: Value, body: impl FnOnce(&mut Builder, Value)) {
    bound(b, Binding::Block(Dim::X), count, body);
}

pub fn each_thread(b: &mut Builder, count: i64, body: impl FnOnce(&mut Builder, Value)) {
    let count = b.i64(count);
    bound(b, Binding::Thread(Dim::X), count, body);
}

/// Shares the numbers below `count`, which is at most `most`, among the threads. Neighbours take neighbouring ones.
pub fn interleaved(b: &mut Builder, count: Value, most: i64, mut body: impl FnMut(&mut Builder, Value)) {
    each_thread(b, THREADS, |b, thread| {
        let rounds = (b.i64(0), b.i64(most / THREADS));
        each(b, rounds, |b, round| {
            let number = scaled(b, round, THREADS, thread);
            let exists = b.lt(number, count);
            only_if(b, exists, |b| body(b, number));
        });
    });
}

/// Where an element of a sequence lies in its buffer.
pub type Place<'a> = &'a dyn Fn(&mut Builder, Value) -> Value;

/// Adds up a range of a sequence, in its type.
pub fn sum(b: &mut Builder, buffer: Value, range: (Value, Value), place: Place) -> Value {
    let element = b.element(buffer);
    let zero = b.int(element, 0);
    b.for_loop(in_order(), range, &[zero], |b, number, total| {
        let offset = place(b, number);
        let term = read(b, buffer, offset);
        Values::from_slice(&[b.add(total[0], term)])
    })[0]
}

/// A block replaces each element of a sequence by the sum of those before it. `finish` is one thread's, and takes the
/// sum of all.
pub fn prefix_sums(b: &mut Builder, buffer: Value, length: Value, place: Place, finish: impl Fn(&mut Builder, Value)) {
    let (element, zero, threads) = (b.element(buffer), b.i64(0), b.i64(THREADS));
    let (by_thread, by_group) = (scratch(b, element, THREADS), scratch(b, element, THREADS / GROUP));
    let share = pieces(b, length, threads);
    each_thread(b, THREADS, |b, thread| {
        let own = piece(b, (zero, length), thread, share);
        let total = sum(b, buffer, own, place);
        write(b, by_thread, thread, total);
    });
    each_thread(b, THREADS / GROUP, |b, group| {
        let members = (zero, b.i64(GROUP));
        let total = sum(b, by_thread, members, &|b, member| scaled(b, group, GROUP, member));
        write(b, by_group, group, total);
    });
    each_thread(b, THREADS, |b, thread| {
        let group = b.with_int(Prim::Shr, thread, GROUP.ilog2().into());
        let first = scaled(b, group, GROUP, zero);
        let groups = sum(b, by_group, (zero, group), &|_, number| number);
        let members = sum(b, by_thread, (first, thread), &|_, number| number);
        let (before, own) = (b.add(groups, members), piece(b, (zero, length), thread, share));
        let total = b.for_loop(in_order(), own, &[before], |b, number, before| {
            let offset = place(b, number);
            let term = read(b, buffer, offset);
            write(b, buffer, offset, before[0]);
            Values::from_slice(&[b.add(before[0], term)])
        })[0];
        let is_last = b.with_int(Prim::Eq, thread, (THREADS - 1).into());
        only_if(b, is_last, |b| finish(b, total));
    });
}

/// A launch that makes the prefix sums of each row of a buffer, and puts the rows' sums in `totals`.
pub fn prefix_sums_by_row(b: &mut Builder, buffer: Value, length: Value, row_length: Value, totals: Value) {
    let (zero, rows) = (b.i64(0), pieces(b, length, row_length));
    each_block(b, rows, |b, row| {
        let (from, to) = piece(b, (zero, length), row, row_length);
        let count = b.sub(to, from);
        prefix_sums(b, buffer, count, &|b, number| b.add(from, number), |b, total| write(b, totals, row, total));
    });
}
