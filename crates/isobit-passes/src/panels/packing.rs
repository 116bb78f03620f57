//! A panel's layout: filling it, and running the columns over it.

use super::shared::{SharedRead, bounds, variables};
use super::{Columns, Packed, Panels};
use crate::loops::{independent, pieces, saturating_product, trip_count};
use crate::reductions::{LEAF_TERMS, is_tree};
use crate::rewrite::Rewriter;
use crate::shorthand::{allocate, each, scaled};
use isobit_ir::{Build, Inst, Loop, Op, Plan, Type, Value, Values};
use rustc_hash::FxHashSet;

impl Rewriter<'_, Panels> {
    /// The count along each of a loop's variables, and where it starts.
    fn extents(&mut self, inst: Inst) -> Vec<(Value, Value)> {
        let (zero, limits) = (self.i64(0), self.get_all(bounds(self.old, inst)));
        match self.old[inst].op {
            Op::For(_) => vec![(trip_count(self, limits[0], limits[1]), limits[0])],
            _ => limits.iter().map(|&count| (count, zero)).collect(),
        }
    }

    /// Whether the loop takes its terms in the order of the sum's tree.
    fn goes_in_turn(&self, inst: Inst) -> bool {
        let counts = self.old[inst].args.iter().map(|&count| self.old.integer(count));
        is_tree(self.old, inst) && counts.product::<Option<i128>>().is_none_or(|count| count > LEAF_TERMS as i128 / 4)
    }

    pub(super) fn slots(&mut self, loops: &[Inst]) -> Value {
        let mut slots = self.i64(1);
        for &inst in loops {
            let mut own = self.i64(1);
            self.extents(inst).into_iter().for_each(|(count, _)| own = saturating_product(self, own, count));
            if self.goes_in_turn(inst) {
                let leaf = self.i64(LEAF_TERMS as i64);
                let leaves = pieces(self, own, leaf);
                own = saturating_product(self, leaves, leaf);
            }
            slots = saturating_product(self, slots, own);
        }
        slots
    }

    /// The slot of the loops' current iteration.
    pub(super) fn slot(&mut self, loops: &[Inst]) -> Value {
        let mut slot = self.i64(0);
        for &inst in loops {
            let mut own = self.i64(0);
            for ((count, start), &variable) in self.extents(inst).into_iter().zip(variables(self.old, inst)) {
                let (skipped, variable) = (self.mul(own, count), self.get(variable));
                let within = self.sub(variable, start);
                own = self.add(skipped, within);
            }
            let (own, count) = (
                if self.goes_in_turn(inst) { self.op(Op::Turn, &[own], Type::INDEX) } else { own },
                self.slots(&[inst]),
            );
            let skipped = self.mul(slot, count);
            slot = self.add(skipped, own);
        }
        slot
    }

    /// Runs `body` with each strip's number, first column and width.
    fn strips(&mut self, range: (Value, Value), lanes: u32, body: impl FnOnce(&mut Self, Value, Value, Value)) {
        let (zero, size, count) = (self.i64(0), self.i64(lanes.into()), trip_count(self, range.0, range.1));
        let strips = pieces(self, count, size);
        each(self, (zero, strips), |this, strip| {
            let first = scaled(this, strip, lanes.into(), range.0);
            let left = this.sub(range.1, first);
            let width = this.min(left, size);
            body(this, strip, first, width)
        });
    }

    fn strip_start(&mut self, read: &SharedRead, strip: Value, lanes: u32, lane: Value) -> Value {
        let slots = self.slots(&read.loops);
        let skipped = self.mul(strip, slots);
        scaled(self, skipped, lanes.into(), lane)
    }

    pub(super) fn pack(&mut self, columns: &Columns, shared: &SharedRead, range: (Value, Value), nest: Inst) -> Value {
        let (old, done) = (self.old, &mut FxHashSet::default());
        shared
            .loops
            .iter()
            .flat_map(|&inst| bounds(old, inst))
            .for_each(|&bound| _ = self.recomputed(bound, nest, done));
        let (size, count) = (self.i64(columns.lanes.into()), trip_count(self, range.0, range.1));
        let (strips, slots) = (pieces(self, count, size), self.slots(&shared.loops));
        let padded = self.mul(strips, size);
        let (length, element) = (saturating_product(self, padded, slots), old.element(old[shared.inst].results[0]));
        let panel = allocate(self, element, length);

        let mut axes = vec![];
        for &inst in &shared.loops {
            axes.extend(self.extents(inst).into_iter().zip(variables(old, inst).iter().copied()));
        }
        // Jammed slots make a square, which the vectorizer transposes in registers.
        let lanes = self.pass.machine.lanes(element.bytes().max(4)).min(columns.lanes);
        let last = Plan { unroll: (!shared.is_contiguous).then_some(lanes), ..Plan::default() };
        self.strips(range, columns.lanes, |this, strip, first, width| {
            this.over_slots(&axes, last, &mut |this| {
                let (zero, info) = (this.i64(0), independent(Plan { lanes: Some(lanes), ..Plan::default() }));
                this.for_loop(info, (zero, width), &[], |this, lane, _| {
                    let column = this.add(first, lane);
                    this.bind(this.parts(columns.inst).variable, column);
                    let value = this.recomputed(old[shared.inst].results[0], nest, &mut FxHashSet::default());
                    let slot = this.slot(&shared.loops);
                    let start = this.strip_start(shared, strip, columns.lanes, lane);
                    let place = scaled(this, slot, columns.lanes.into(), start);
                    this.effect(Op::Write, &[panel, place, value]);
                    Values::new()
                });
            })
        });
        panel
    }

    fn over_slots(&mut self, axes: &[((Value, Value), Value)], last: Plan, body: &mut dyn FnMut(&mut Self)) {
        let Some((&((count, start), variable), inner)) = axes.split_first() else { return body(self) };
        let (info, end) = (independent(if inner.is_empty() { last } else { Plan::default() }), self.add(start, count));
        self.for_loop(info, (start, end), &[], |this, value, _| {
            this.bind(variable, value);
            this.over_slots(inner, last, body);
            Values::new()
        });
    }

    pub(super) fn by_strips(&mut self, inst: Inst, packed: &Packed) {
        let (zero, each) = (self.i64(0), self.parts(inst));
        let lanes = each.info.plan.lanes.unwrap_or(1);
        let info = Loop { plan: Plan { parallel: false, unroll: None, ..each.info.plan }, ..each.info.clone() };
        self.strips(packed.range, lanes, |this, strip, first, width| {
            this.for_loop(info, (zero, width), &[], |this, lane, _| {
                for (shared, panel) in &packed.panels {
                    let start = this.strip_start(shared, strip, lanes, lane);
                    this.pass.reads.insert(shared.inst, (shared.clone(), *panel, start, lanes));
                }
                let column = this.add(first, lane);
                this.splice(each.body, &[column])
            });
        });
    }
}
