//! Brings the notes of each cell together on a device, in their order: a radix sort from the lowest digit up.
//!
//! Cells that lie within 2^b of each other differ in their lowest b bits, so only those are sorted, and the notes of
//! one cell need no pass at all. A pass counts the digits of each tile, sums the counts, and moves each tile's notes.

use super::blocks::{THREADS, each_block, each_thread, interleaved, prefix_sums, prefix_sums_by_row, sum};
use super::notes::Notes;
use crate::loops::{in_order, piece, pieces};
use crate::shorthand::{allocate, each, read, read_index, release, scaled, scratch, write};
use isobit_ir::{Axis, Build, Builder, Op, Plan, Prim, Reduce, Reduction, Scalar, Type, Value, Values};

const DIGIT_BITS: i64 = 6;
const DIGITS: i64 = 1 << DIGIT_BITS;
/// The neighbouring notes that one thread ranks.
const SHARE: i64 = 32;
/// The notes of one block. Ranking them takes 30 KiB of shared memory, and every device has 32.
const TILE: i64 = THREADS * SHARE;

/// Sorts the first `count` notes, at least one, and gives the place where they then start.
pub fn sort(b: &mut Builder, notes: &Notes, count: Value) -> Value {
    let (least, greatest) = cell_range(b, notes, count);
    // Skipped notes are sorted as the cell after the last.
    let greatest = b.with_int(Prim::Add, greatest, notes.may_skip.into());
    let (zero, width, digit_bits, tile) = (b.i64(0), b.i64(64), b.i64(DIGIT_BITS), b.i64(TILE));
    let (span, any) = (b.sub(greatest, least), b.le(least, greatest));
    let span = b.select(any, span, zero);
    let unused = b.apply(Prim::Clz, &[span]);
    let bits = b.sub(width, unused);
    let (passes, tiles, digits) = (pieces(b, bits, digit_bits), pieces(b, count, tile), b.i64(DIGITS));
    let counters = b.mul(tiles, digits);
    let (counts, totals) = (allocate(b, Scalar::I32, counters), allocate(b, Scalar::I32, digits));
    let start = b.for_loop(in_order(), (zero, passes), &[zero], |b, number, start| {
        let (from, to, shift) = (start[0], b.sub(notes.half, start[0]), b.mul(number, digit_bits));
        let pass = Pass { notes, count, from, to, greatest, shift, tiles, counts, totals };
        each_block(b, tiles, |b, tile| pass.count_digits(b, tile));
        prefix_sums_by_row(b, counts, counters, tiles, totals);
        each_block(b, tiles, |b, tile| pass.move_tile(b, tile));
        Values::from_slice(&[to])
    })[0];
    release(b, &[counts, totals]);
    start
}

/// The least and the greatest cell of the real notes. With none, the least is the greater.
fn cell_range(b: &mut Builder, notes: &Notes, count: Value) -> (Value, Value) {
    let number = b.open(&[Type::INDEX])[0];
    let (cell, lowest) = (notes.read_cell(b, number), b.i64(i64::MIN));
    let (is_real, inverted) = (notes.is_real(b, cell), b.not(cell));
    let terms = [inverted, cell].map(|term| b.select(is_real, term, lowest));
    let body = b.close(&terms);
    let info =
        Reduce { kind: Reduction::Max, axes: vec![Axis { name: "".into() }], chunk: None, plan: Plan::default() };
    let extremes = b.push(Op::Reduce(Box::new(info)), &[count], &[Type::INDEX; 2], &[body]);
    (b.not(extremes[0]), extremes[1])
}

struct Pass<'a> {
    notes: &'a Notes,
    count: Value,
    /// Where the notes start before the pass, and after it.
    from: Value,
    to: Value,
    greatest: Value,
    shift: Value,
    tiles: Value,
    /// A row for each digit: how many notes of each tile have it, and then how many of the earlier tiles'.
    counts: Value,
    /// How many notes have each digit.
    totals: Value,
}

/// Shared memory in which each thread goes through its own stretch. A word of padding after each stretch puts the
/// threads in different banks.
#[derive(Clone, Copy)]
struct Padded {
    buffer: Value,
    stretch: i64,
    padding: i64,
}

impl Padded {
    fn new(b: &mut Builder, element: Scalar, stretch: i64) -> Padded {
        let padding = 4 / element.bytes() as i64;
        Padded { buffer: scratch(b, element, THREADS * (stretch + padding)), stretch, padding }
    }

    fn place(self, b: &mut Builder, number: Value) -> Value {
        let stretches = b.with_int(Prim::Shr, number, self.stretch.ilog2().into());
        scaled(b, stretches, self.padding, number)
    }

    fn read(self, b: &mut Builder, number: Value) -> Value {
        let place = self.place(b, number);
        read_index(b, self.buffer, place)
    }

    fn write(self, b: &mut Builder, number: Value, value: Value) {
        let place = self.place(b, number);
        write(b, self.buffer, place, value);
    }
}

impl Pass<'_> {
    fn digit(&self, b: &mut Builder, key: Value) -> Value {
        let cell = self.notes.cell(b, key);
        let cell = if self.notes.may_skip { b.min(cell, self.greatest) } else { cell };
        let shifted = b.apply(Prim::Shr, &[cell, self.shift]);
        b.with_int(Prim::And, shifted, (DIGITS - 1).into())
    }

    /// The place of a tile's first note, and how many it has.
    fn tile(&self, b: &mut Builder, tile: Value) -> (Value, Value) {
        let (zero, size) = (b.i64(0), b.i64(TILE));
        let (first, end) = piece(b, (zero, self.count), tile, size);
        (b.add(self.from, first), b.sub(end, first))
    }

    /// `body` takes the number of each note in the tile, and its digit.
    fn each_digit(&self, b: &mut Builder, tile: Value, mut body: impl FnMut(&mut Builder, Value, Value)) {
        let (first, length) = self.tile(b, tile);
        interleaved(b, length, TILE, |b, number| {
            let place = b.add(first, number);
            let key = read(b, self.notes.keys, place);
            let digit = self.digit(b, key);
            body(b, number, digit);
        });
    }

    fn counter(&self, b: &mut Builder, digit: Value, tile: Value) -> Value {
        let row = b.mul(digit, self.tiles);
        b.add(row, tile)
    }

    fn count_digits(&self, b: &mut Builder, tile: Value) {
        let (histogram, zero, one) = (scratch(b, Scalar::I32, DIGITS), b.i64(0), b.int(Scalar::I32, 1));
        each_thread(b, DIGITS, |b, digit| write(b, histogram, digit, zero));
        self.each_digit(b, tile, |b, _, digit| b.effect(Op::AtomicAdd, &[histogram, digit, one]));
        each_thread(b, DIGITS, |b, digit| {
            let (count, counter) = (read(b, histogram, digit), self.counter(b, digit, tile));
            write(b, self.counts, counter, count);
        });
    }

    /// Ranks a tile's notes by digit, and writes them in that order, so that neighbouring threads write side by side.
    fn move_tile(&self, b: &mut Builder, tile: Value) {
        let (zero, share, (first, length)) = (b.i64(0), b.i64(SHARE), self.tile(b, tile));
        // `ranks` has a row for each digit, with a counter for each thread.
        let (digits, ranks) = (Padded::new(b, Scalar::U8, SHARE), Padded::new(b, Scalar::U16, DIGITS));
        let (by_rank, shifts) = (scratch(b, Scalar::U16, TILE), scratch(b, Scalar::I32, DIGITS));
        // Each thread takes its notes in order, and `body` gets each one's number and its counter's value.
        let count_up = |b: &mut Builder, body: &dyn Fn(&mut Builder, Value, Value)| {
            each_thread(b, THREADS, |b, thread| {
                let own = piece(b, (zero, length), thread, share);
                each(b, own, |b, number| {
                    let digit = digits.read(b, number);
                    let counter = scaled(b, digit, THREADS, thread);
                    let before = ranks.read(b, counter);
                    let after = b.with_int(Prim::Add, before, 1);
                    ranks.write(b, counter, after);
                    body(b, number, before);
                });
            });
        };

        let counters = b.i64(DIGITS * THREADS);
        interleaved(b, counters, DIGITS * THREADS, |b, counter| ranks.write(b, counter, zero));
        self.each_digit(b, tile, |b, number, digit| digits.write(b, number, digit));
        count_up(b, &|_, _, _| {});
        prefix_sums(b, ranks.buffer, counters, &|b, counter| ranks.place(b, counter), |_, _| {});
        each_thread(b, DIGITS, |b, digit| {
            let (lower_digits, counter) = (sum(b, self.totals, (zero, digit), &|_, d| d), self.counter(b, digit, tile));
            let (earlier_tiles, row) = (read(b, self.counts, counter), scaled(b, digit, THREADS, zero));
            let (before, first_rank) = (b.add(lower_digits, earlier_tiles), ranks.read(b, row));
            let before = b.cast(before, Scalar::I64);
            let shift = b.sub(before, first_rank);
            write(b, shifts, digit, shift);
        });
        count_up(b, &|b, number, rank| write(b, by_rank, rank, number));
        interleaved(b, length, TILE, |b, rank| {
            let number = read_index(b, by_rank, rank);
            let source = b.add(first, number);
            let (key, value) = (read(b, self.notes.keys, source), read(b, self.notes.values, source));
            let digit = self.digit(b, key);
            let (shift, unshifted) = (read_index(b, shifts, digit), b.add(self.to, rank));
            let destination = b.add(unshifted, shift);
            write(b, self.notes.keys, destination, key);
            write(b, self.notes.values, destination, value);
        });
    }
}
