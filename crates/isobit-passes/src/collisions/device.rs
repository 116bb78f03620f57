//! Colliding additions on a device.
//!
//! Wide integers add atomically. A grid that the host launches notes its other additions, in batches that are then
//! sorted and applied. One inside another grid or a reduction runs in order, on its thread.

use super::blocks::prefix_sums_by_row;
use super::nest::{self, Sorted, adds_atomically, adds_to, axis, contested};
use super::notes::{Notes, SKIPPED, Target};
use super::{add_in_place, chains, sort};
use crate::loops::{counted, in_order, is_parallel, pieces, saturating_product, trip_count};
use crate::rewrite::{Pass, Rewriter, rewrite};
use crate::shorthand::{allocate, each, each_piece, only_if, read, release, scaled, scratch, write};
use isobit_ir::range::Ranges;
use isobit_ir::{Build, Builder, Function, Inst, Loop, Op, Order, Prim, Scalar, Value, Values};
use std::rc::Rc;

/// Notes in one batch: enough to fill a large device. They take 128 MiB at most.
const BATCH_NOTES: i64 = 1 << 22;
/// The iterations whose additions are counted together are this many rows of this many.
const COUNTED_ROW: i64 = 1 << 10;
/// With this many independent rows, a thread for each is faster than a sort. Fewer are enough where each thread keeps
/// to its elements, as in the sums of columns.
const MANY_ROWS: i128 = 4096;
const MANY_COLUMNS: i128 = 256;

pub fn order_collisions(function: &Function) -> Function {
    rewrite(function, Device { ranges: Ranges::new(function), launched: None, atomic: vec![], noting: None })
}

struct Device<'f> {
    ranges: Ranges<'f>,
    /// The outermost grid or reduction around this point.
    launched: Option<Inst>,
    /// The old arrays that other threads may add to at this point.
    atomic: Vec<Value>,
    noting: Option<Noting>,
}

/// What becomes of the additions that are put off.
#[derive(Clone)]
struct Noting {
    /// The old arrays that they go to.
    arrays: Vec<Value>,
    /// A thread's own variable: the number of its next note.
    counter: Value,
    run: Run,
}

#[derive(Clone)]
enum Run {
    /// They are only counted.
    Count,
    Note(Notes),
    /// The iteration has had its other effects. Only the notes from 0 up to this number are wanted.
    Replay(Notes, Value),
}

impl Pass for Device<'_> {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        let data = &this.old[inst];
        let is_replay = matches!(this.pass.noting, Some(Noting { run: Run::Replay(..), .. }));
        match data.op {
            Op::Accumulate if let Some(noting) = this.pass.noting_of(data.args[0]) => this.note(inst, &noting),
            Op::Accumulate | Op::Write if is_replay && this.pass.is_global(data.args[0]) => {}
            Op::Accumulate => this.add_now(inst),
            _ if this.pass.launched.is_none()
                && let Some(grid) = Sorted::of(this.old, &this.pass.ranges, inst) =>
            {
                this.sort_or_spread(&grid);
            }
            _ => this.unsorted(inst),
        }
    }
}

impl Device<'_> {
    fn noting_of(&self, array: Value) -> Option<Noting> {
        self.noting.as_ref().filter(|noting| noting.arrays.contains(&array)).cloned()
    }

    fn is_global(&self, array: Value) -> bool {
        self.launched.is_none_or(|launched| !self.ranges.is_inside(array, launched))
    }
}

impl Rewriter<'_, Device<'_>> {
    fn add_now(&mut self, inst: Inst) {
        let (array, args) = (self.old[inst].args[0], self.args(inst));
        if !self.pass.atomic.contains(&array) {
            return add_in_place(self, args[0], args[1], args[2]);
        }
        let element = self.element(args[0]);
        let value = self.cast(args[1], element);
        self.effect(Op::AtomicAdd, &[args[0], args[2], value]);
    }

    /// Builds the inside of a loop whose iterations may run at once, and meet in the arrays `atomic`.
    fn launched(&mut self, inst: Inst, atomic: &[Value], build: impl FnOnce(&mut Self)) {
        let (launched, before) = (self.pass.launched, self.pass.atomic.len());
        self.pass.launched = launched.or(Some(inst));
        self.pass.atomic.extend(atomic);
        build(self);
        self.pass.launched = launched;
        self.pass.atomic.truncate(before);
    }

    fn unsorted(&mut self, inst: Inst) {
        let old = self.old;
        let Some(each) = counted(old, inst).filter(|each| each.info.order != Order::Sequential) else {
            return if is_parallel(&old[inst]) {
                self.launched(inst, &[], |this| this.copy(inst))
            } else {
                self.copy(inst)
            };
        };
        let (args, contested) = (self.args(inst), contested(old, &self.pass.ranges, inst, each));
        let is_atomic = |&array: &Value| self.pass.is_global(array) && adds_atomically(old, each.body, array);
        let notes = self.pass.noting.as_ref().is_some_and(|noting| adds_to(old, inst, &noting.arrays));
        if notes || !contested.iter().all(is_atomic) {
            // Without its name, the loop ignores the steps that a CPU would take.
            return self.copy_as(inst, Op::For(Box::new(in_order())), &args);
        }
        let op = Op::For(Box::new(Loop::new(&each.info.name, Order::Independent)));
        self.launched(inst, &contested, |this| this.copy_as(inst, op, &args));
    }

    /// The number of iterations of these axes together.
    fn iterations(&mut self, axes: &[Inst]) -> Value {
        let one = self.i64(1);
        axes.iter().fold(one, |product, &inst| {
            let args = self.args(inst);
            let count = trip_count(self, args[0], args[1]);
            saturating_product(self, product, count)
        })
    }

    fn sort_or_spread(&mut self, grid: &Sorted) {
        let many = if grid.axes.starts_with(&grid.apart) { MANY_ROWS } else { MANY_COLUMNS };
        let rows = self.iterations(&grid.apart);
        let are_few = self.with_int(Prim::Lt, rows, many);
        let are_many = self.not(are_few);
        self.branch(are_many, false, |this, are_many| {
            if are_many {
                let mut order = grid.axes.clone();
                order.sort_by_key(|inst| !grid.apart.contains(inst));
                this.launched(grid.axes[0], &[], |this| this.spread(grid, &order));
            } else {
                this.launched(grid.axes[0], &grid.atomic, |this| this.in_batches(grid));
            }
            Values::new()
        });
    }

    /// Gives a thread to each iteration of the axes that are apart. It runs the others in order.
    fn spread(&mut self, grid: &Sorted, order: &[Inst]) {
        let Some((&inst, inner)) = order.split_first() else { return self.grid_body(grid) };
        let (each, args) = (axis(self.old, inst), self.args(inst));
        let info = if grid.apart.contains(&inst) { each.info.clone() } else { in_order() };
        self.for_loop(info, (args[0], args[1]), &[], |this, variable, _| {
            this.bind(each.variable, variable);
            this.spread(grid, inner);
            Values::new()
        });
    }

    /// What stands between the axes, and inside them all.
    fn grid_body(&mut self, grid: &Sorted) {
        let old = self.old;
        let insts = grid.axes.iter().flat_map(|&inst| &old[axis(old, inst).body].insts);
        insts.filter(|inst| !grid.axes.contains(inst)).for_each(|&inst| self.rewrite_inst(inst));
    }

    fn in_batches(&mut self, grid: &Sorted) {
        let target = |&array: &Value| {
            let mut types = vec![];
            for ty in nest::additions(self.old, grid.body, array).iter().map(|data| self.old.element(data.args[1])) {
                types.extend(Some(ty).filter(|ty| !types.contains(ty)));
            }
            Target { buffer: self.get(array), types }
        };
        let targets: Rc<[Target]> = grid.arrays.iter().map(target).collect();
        let all = (self.i64(0), self.iterations(&grid.axes));
        match grid.reserved {
            Some((fewest, most)) => each_piece(self, all, BATCH_NOTES / most as i64, |this, first, count| {
                this.reserved_batch(grid, targets, (first, count), most as i64, fewest < most)
            }),
            None => each_piece(self, all, COUNTED_ROW * COUNTED_ROW, |this, first, count| {
                this.counted_batch(grid, targets, (first, count))
            }),
        }
    }

    /// Each iteration has `room` notes of its own.
    fn reserved_batch(&mut self, grid: &Sorted, targets: Rc<[Target]>, batch: (Value, Value), room: i64, skips: bool) {
        let (zero, length) = (self.i64(0), self.with_int(Prim::Mul, batch.1, room.into()));
        let notes = Notes::new(self, targets, skips, length);
        self.each_iteration(&grid.name, batch, |this, slot, position| {
            let start = scaled(this, slot, room, zero);
            let used = this.iteration(grid, position, start, Run::Note(notes.clone()));
            if skips {
                let (end, skipped) = (this.with_int(Prim::Add, start, room.into()), this.i64(SKIPPED));
                each(this, (used, end), |this, unused| write(this, notes.keys, unused, skipped));
            }
        });
        apply(self, &notes, length);
    }

    /// The iterations run once, counting their additions, and again for each batch of notes that they have a part in.
    fn counted_batch(&mut self, grid: &Sorted, targets: Rc<[Target]>, batch: (Value, Value)) {
        let (zero, one, row) = (self.i64(0), self.i64(1), self.i64(COUNTED_ROW));
        let [counts, within_row, before_row, total] =
            [batch.1, batch.1, row, one].map(|length| allocate(self, Scalar::I64, length));
        self.each_iteration(&grid.name, batch, |this, slot, position| {
            let count = this.iteration(grid, position, zero, Run::Count);
            [counts, within_row].into_iter().for_each(|buffer| write(this, buffer, slot, count));
        });
        let rows = pieces(self, batch.1, row);
        prefix_sums_by_row(self, within_row, batch.1, row, before_row);
        prefix_sums_by_row(self, before_row, rows, row, total);
        let all = (zero, read(self, total, zero));
        each_piece(self, all, BATCH_NOTES, |this, first_note, length| {
            let notes = Notes::new(this, targets, false, length);
            this.each_iteration("", batch, |this, slot, position| {
                let its_row = this.with_int(Prim::Shr, slot, COUNTED_ROW.ilog2().into());
                let [count, within, before] = [(counts, slot), (within_row, slot), (before_row, its_row)]
                    .map(|(buffer, offset)| read(this, buffer, offset));
                let start = this.add(before, within);
                let start = this.sub(start, first_note);
                let end = this.add(start, count);
                let (from, to) = (this.max(start, zero), this.min(end, length));
                let has_part = this.lt(from, to);
                only_if(this, has_part, |this| {
                    this.iteration(grid, position, start, Run::Replay(notes.clone(), length));
                });
            });
            apply(this, &notes, length);
        });
        release(self, &[counts, within_row, before_row, total]);
    }

    /// `body` takes an iteration's place in its batch, and in the whole grid.
    fn each_iteration(&mut self, name: &str, batch: (Value, Value), body: impl FnOnce(&mut Self, Value, Value)) {
        let zero = self.i64(0);
        self.for_loop(Loop::new(name, Order::Independent), (zero, batch.1), &[], |this, slot, _| {
            let position = this.add(batch.0, slot);
            body(this, slot, position);
            Values::new()
        });
    }

    /// Runs the iteration at a position in row-major order, and gives the number after that of its last note.
    fn iteration(&mut self, grid: &Sorted, mut position: Value, first_note: Value, run: Run) -> Value {
        let (old, zero, counter) = (self.old, self.i64(0), scratch(self, Scalar::I64, 1));
        for (level, &inst) in grid.axes.iter().enumerate().rev() {
            let (start, mut step) = (self.get(axis(old, inst).start), position);
            if level > 0 {
                let count = self.iterations(&[inst]);
                [position, step] = [Prim::Quotient, Prim::Remainder].map(|prim| self.apply(prim, &[position, count]));
            }
            let variable = self.add(start, step);
            self.bind(axis(old, inst).variable, variable);
        }
        write(self, counter, zero, first_note);
        self.pass.noting = Some(Noting { arrays: grid.arrays.clone(), counter, run });
        self.grid_body(grid);
        self.pass.noting = None;
        read(self, counter, zero)
    }

    fn note(&mut self, addition: Inst, noting: &Noting) {
        let (zero, args) = (self.i64(0), self.args(addition));
        let number = read(self, noting.counter, zero);
        let next = self.with_int(Prim::Add, number, 1);
        write(self, noting.counter, zero, next);
        let (notes, is_wanted) = match &noting.run {
            Run::Count => return,
            Run::Note(notes) => (notes, self.bool(true)),
            Run::Replay(notes, length) => {
                let (has_begun, goes_on) = (self.le(zero, number), self.lt(number, *length));
                (notes, self.and(has_begun, goes_on))
            }
        };
        only_if(self, is_wanted, |this| notes.write(this, number, args[0], args[1], args[2]));
    }
}

/// Applies a batch of notes, and frees them.
fn apply(builder: &mut Builder, notes: &Notes, count: Value) {
    let start = sort::sort(builder, notes, count);
    chains::apply(builder, notes, start, count);
    notes.release(builder);
}
