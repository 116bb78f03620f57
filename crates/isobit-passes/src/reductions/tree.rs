//! The contract's tree for float sums.
//!
//! A lane starts from +0, so no partial sum is -0, and adding one to +0 changes nothing.

use super::terms::Source;
use super::{Combine, Job, Lowering, Span};
use crate::cost;
use crate::loops::{in_order, is_loop, piece, pieces, power_of_two_from};
use crate::shorthand::scaled;
use isobit_ir::{Build, Builder, Function, Inst, Op, Prim, Reduction, Scalar, Value, Values};

pub const LEAF_TERMS: u64 = 256;
pub const LANES: u32 = 16;
/// The numbers of the lanes with their bits reversed, a hexadecimal digit each.
const REVERSED_LANES: u64 = 0xF7B3_D591_E6A2_C480;
/// One partial sum for each bit of a count, and one more so that the buffers of jammed rows fall in different cache sets.
const LEVELS: u32 = 65;
/// A reduction of constant length becomes straight code up to this many terms and instructions.
const UNROLLED_TERMS: i128 = 32;
const UNROLLED_SIZE: i128 = 512;
/// Inside a vectorized loop, as a window of a filter is, it may be this many times as long.
const UNROLLED_IN_LANES: i128 = 3;

/// Whether the instruction is a sum of floats.
pub fn is_tree(function: &Function, inst: Inst) -> bool {
    let terms: Vec<Scalar> = function[inst].results.iter().map(|&result| function.element(result)).collect();
    matches!(&function[inst].op, Op::Reduce(info) if Combine::of(info.kind, &terms) == Combine::Tree)
}

/// The number's lowest four bits, reversed.
fn reversed_lane(b: &mut Builder, number: Value) -> Value {
    let (digits, place) = (b.bits(Scalar::I64, REVERSED_LANES), b.with_int(Prim::Shl, number, 2));
    let digit = b.apply(Prim::Shr, &[digits, place]);
    b.with_int(Prim::And, digit, (LANES - 1).into())
}

impl Lowering<'_> {
    /// What `Op::Turn` gives. Where the sum is being taken in that order, it merely counts up.
    pub(super) fn place_in_turn(&mut self, number: Value) -> Value {
        if let Some((_, place)) = self.pass.turn.filter(|&(current, _)| current == number) {
            return place;
        }
        let (last, bits) = (i128::from(LANES - 1), LANES.ilog2().into());
        let (leaf, lane) = (self.with_int(Prim::And, number, -i128::from(LEAF_TERMS)), reversed_lane(self, number));
        let (lane, turn) = (self.with_int(Prim::Shl, lane, bits), self.with_int(Prim::Shr, number, bits));
        let (start, turn) = (self.add(leaf, lane), self.with_int(Prim::And, turn, last));
        self.add(start, turn)
    }

    pub(super) fn by_leaves(&mut self, job: &Job, span: Span, leaf: impl FnOnce(&mut Self, Span) -> Values) -> Values {
        self.merge_pieces(job, span, LEAF_TERMS, leaf)
    }

    /// The halving rule, as a binary counter: each item carries into the finished subtrees of its own size, and those
    /// that are left at the end add up from the smallest.
    pub(super) fn pairwise(
        &mut self,
        job: &Job,
        count: Value,
        item: impl FnOnce(&mut Self, Value) -> Values,
    ) -> Values {
        let (zero, finished) = (self.i64(0), self.state_buffers(job, LEVELS));
        self.for_loop(in_order(), (zero, count), &[], |this, number, _| {
            let (item, done) = (item(this, number), this.with_int(Prim::Add, number, 1));
            let level = this.apply(Prim::Ctz, &[done]);
            let sum =
                this.accumulate(job, in_order(), (zero, level), &item, |this, below| this.read_all(&finished, below));
            this.write_all(&finished, level, &sum);
            Values::new()
        });
        let mut initial = self.identity(job);
        initial.push(count);
        let members = job.terms.len();
        let add_smallest = |this: &mut Self, carried: &[Value]| {
            let (sum, levels) = (&carried[..members], carried[members]);
            let level = this.apply(Prim::Ctz, &[levels]);
            let subtree = this.read_all(&finished, level);
            let (mut next, lower) = (this.combine(job, sum, &subtree), this.with_int(Prim::Sub, levels, 1));
            next.push(this.and(levels, lower));
            next
        };
        self.while_loop(&initial, |this, carried| this.ne(carried[members], zero), add_smallest)[..members].into()
    }

    /// The form for a sum inside a vectorized loop. In bit-reversed order a leaf's lanes merge by the halving rule, as
    /// the leaves do, so one counter serves both. Lanes that no term reaches are left out.
    pub(super) fn across(&mut self, job: &Job, (from, to): Span) -> Values {
        let (one, length) = (self.i64(1), self.sub(to, from));
        let (leaf_terms, stride) = (self.i64(LEAF_TERMS as i64), self.i64(LANES.into()));
        let (leaves, reached) = (pieces(self, length, leaf_terms), self.min(length, stride));
        let reached = self.max(reached, one);
        let lanes = power_of_two_from(self, reached);
        let (count, lane_bits) = (self.mul(leaves, lanes), self.apply(Prim::Ctz, &[lanes]));
        let all_bits = self.i64(LANES.ilog2().into());
        let unused_bits = self.sub(all_bits, lane_bits);
        self.pairwise(job, count, |this, number| {
            let leaf = this.with_int(Prim::Shr, number, LANES.ilog2().into());
            let (start, end) = piece(this, (from, to), leaf, leaf_terms);
            let turn = this.apply(Prim::Shl, &[number, unused_bits]);
            let lane = reversed_lane(this, turn);
            let (first, first_place) = (this.add(start, lane), scaled(this, turn, LANES.into(), from));
            this.prefetch_next_tile(job, from, first_place);
            this.lane(job, (first, end), Some(first_place))
        })
    }

    /// A leaf, one lane at a time. This is the form for scalar code.
    pub(super) fn leaf_in_turn(&mut self, job: &Job, leaf: Span) -> Values {
        self.lanes_in_turn(job, leaf, 1)
    }

    /// Sums every `step`th term. The tree's last addition joins the even lanes to the odd ones, and so on down.
    fn lanes_in_turn(&mut self, job: &Job, (from, to): Span, step: u32) -> Values {
        if step == LANES {
            return self.lane(job, (from, to), None);
        }
        let (zero, identity, stride) = (self.i64(0), self.identity(job), self.i64(step.into()));
        let length = self.sub(to, from);
        let terms = pieces(self, length, stride);
        let count = self.with_int(Prim::Min, terms, 2);
        self.accumulate(job, in_order(), (zero, count), &identity, |this, number| {
            let first = scaled(this, number, step.into(), from);
            this.lanes_in_turn(job, (first, to), step * 2)
        })
    }

    /// Sums the lane that starts at `from`. `first_place` is what `Op::Turn` gives for that term.
    fn lane(&mut self, job: &Job, (from, to): Span, first_place: Option<Value>) -> Values {
        let (zero, identity, stride) = (self.i64(0), self.identity(job), self.i64(LANES.into()));
        let length = self.sub(to, from);
        let terms = pieces(self, length, stride);
        self.accumulate(job, job.steps(), (zero, terms), &identity, |this, number| {
            let at = scaled(this, number, LANES.into(), from);
            this.pass.turn = first_place.map(|first| (at, this.add(first, number)));
            this.term(job, &Source::Body, at)
        })
    }

    pub(super) fn is_worth_unrolling(&self, job: &Job, count: i128) -> bool {
        let scale = if self.pass.in_lanes && self.pass.jammed_rows.is_none() { UNROLLED_IN_LANES } else { 1 };
        let most = if job.plan.lanes.is_some() { i128::from(LANES) - 1 } else { scale * UNROLLED_TERMS };
        let holds_loop = self.old.contains(job.body, &|data| is_loop(&data.op));
        count <= most && !holds_loop && count * i128::from(cost::straight(self.old, job.body)) <= scale * UNROLLED_SIZE
    }

    /// One leaf as straight code. Only the sign of a zero needs the lanes' initial +0, so that is added once, last.
    pub(super) fn unrolled(&mut self, job: &Job, count: i64) -> Values {
        let identity = self.identity(job);
        match self.straight_lanes(job, 0, 1, count) {
            Some(sum) if job.combine == Combine::Tree => self.combine(job, &sum, &identity),
            state => state.unwrap_or(identity),
        }
    }

    /// Every `step`th term from `first`, one lane at a time, so that few sums are live at once.
    fn straight_lanes(&mut self, job: &Job, first: i64, step: i64, count: i64) -> Option<Values> {
        if first < count && step < LANES.into() {
            let even = self.straight_lanes(job, first, 2 * step, count)?;
            let odd = self.straight_lanes(job, first + step, 2 * step, count);
            return Some(odd.map_or(even.clone(), |odd| self.combine(job, &even, &odd)));
        }
        let mut sum = (first < count && job.kind == Reduction::Dot).then(|| self.identity(job));
        for number in (first..count).step_by(step as usize) {
            let at = self.i64(number);
            let term = self.term(job, &Source::Body, at);
            sum = Some(sum.map_or(term.clone(), |sum| self.combine(job, &sum, &term)));
        }
        sum
    }
}
