//! A reduction down the columns of a large array. The threads share its leaves as well as its columns.

use super::terms::Source;
use super::tree::{LANES, LEAF_TERMS};
use super::{Job, Lowering, Span};
use crate::loops::{independent, piece, pieces, saturating_product, trip_count};
use crate::shorthand::{allocate, each, release, scaled};
use crate::sweeps::{BLOCK_COLUMNS, Sweep, is_large};
use isobit_ir::{Build, Inst, Op, Plan, Prim, Reduction, Value, Values};

/// A lane's rows lie far apart, and often in one set of the cache, so only this many are read side by side.
const TURNS_AT_ONCE: i64 = 4;

impl<'f> Lowering<'f> {
    pub(super) fn sweep_of(&self, inst: Inst) -> Option<Sweep<'f>> {
        let applies = self.pass.machine.is_vector_cpu() && self.pass.jammed_rows.is_none() && !self.pass.in_lanes;
        let sweep = applies.then(|| Sweep::of(self.old, inst, &self.pass.nesting, &self.pass.aliases))??;
        matches!(&self.old[sweep.chain].op, Op::Reduce(info) if info.kind != Reduction::ExactSum).then_some(sweep)
    }

    pub(super) fn sweep_or_copy(&mut self, inst: Inst, sweep: &Sweep) {
        let job = self.inside_lanes(true, |this| this.job(sweep.chain));
        let (range, one) = ((self.get(sweep.columns.start), self.get(sweep.columns.end)), self.i64(1));
        let rows = job.counts.iter().fold(one, |product, &count| self.mul(product, count));
        let columns = trip_count(self, range.0, range.1);
        let is_large = is_large(self, rows, columns);
        self.branch(is_large, false, |this, is_large| {
            this.inside_lanes(
                true,
                |this| if is_large { this.sweep(&job, sweep, rows, range) } else { this.copy(inst) },
            );
            Values::new()
        });
    }

    fn sweep(&mut self, job: &Job, sweep: &Sweep, rows: Value, range: Span) {
        let (zero, height, width) = (self.i64(0), self.i64(LEAF_TERMS as i64), self.i64(BLOCK_COLUMNS));
        let (plan, columns) = (sweep.columns.info.plan, self.sub(range.1, range.0));
        let (leaves, blocks) = (pieces(self, rows, height), pieces(self, columns, width));
        let (length, tasks) = (saturating_product(self, leaves, columns), self.mul(leaves, blocks));
        let partial: Values = job.state_types().into_iter().map(|element| allocate(self, element, length)).collect();
        self.for_loop(
            independent(Plan { parallel: plan.parallel, ..Plan::default() }),
            (zero, tasks),
            &[],
            |this, task, _| {
                let [leaf, block] = [Prim::Quotient, Prim::Remainder].map(|prim| this.apply(prim, &[task, blocks]));
                let (terms, own) = (piece(this, (zero, rows), leaf, height), piece(this, range, block, width));
                let lanes = this.lanes_of_leaf(job, sweep, terms, own);
                let (skipped, first) = (this.mul(leaf, columns), this.sub(own.0, range.0));
                let first = this.add(skipped, first);
                sweep.along(this, own, |this, place| {
                    let read = |lane: u32| {
                        let offset = this.with_int(Prim::Add, place, i128::from(lane) * i128::from(BLOCK_COLUMNS));
                        this.read_all(&lanes, offset)
                    };
                    let mut states: Vec<Values> = (0..LANES).map(read).collect();
                    while states.len() > 1 {
                        let upper = states.split_off(states.len() / 2);
                        states = states.iter().zip(&upper).map(|(a, b)| this.combine(job, a, b)).collect();
                    }
                    let offset = this.add(first, place);
                    this.write_all(&partial, offset, &states[0]);
                });
                Values::new()
            },
        );
        self.for_loop(independent(plan), range, &[], |this, column, _| {
            sweep.enter(this, column);
            let place = this.sub(column, range.0);
            let state = this.merge(job, leaves, |this, leaf| {
                let skipped = this.mul(leaf, columns);
                let offset = this.add(skipped, place);
                this.read_all(&partial, offset)
            });
            let results = this.results(job, &state);
            sweep.finish(this, &results);
            Values::new()
        });
        release(self, &partial);
    }

    /// Gives buffers with a row of states for each of the tree's lanes.
    fn lanes_of_leaf(&mut self, job: &Job, sweep: &Sweep, (from, to): Span, columns: Span) -> Values {
        let (zero, stride) = (self.i64(0), self.i64(LANES.into()));
        let states = self.state_buffers(job, LANES * BLOCK_COLUMNS as u32);
        let turns_at_once = self.i64(TURNS_AT_ONCE);
        each(self, (zero, stride), |this, lane| {
            let first = this.add(from, lane);
            let length = this.sub(to, first);
            let count = pieces(this, length, stride);
            let groups = pieces(this, count, turns_at_once);
            let groups = this.with_int(Prim::Max, groups, 1);
            each(this, (zero, groups), |this, group| {
                let (turns, is_first) = (piece(this, (zero, count), group, turns_at_once), this.eq(group, zero));
                sweep.along(this, columns, |this, place| {
                    let (identity, offset) = (this.identity(job), scaled(this, lane, BLOCK_COLUMNS, place));
                    let is_later = this.not(is_first);
                    let before = this.when(is_later, &identity, |this| this.read_all(&states, offset));
                    let state = this.accumulate(job, job.steps(), turns, &before, |this, turn| {
                        let number = scaled(this, turn, LANES.into(), first);
                        this.term(job, &Source::Body, number)
                    });
                    this.write_all(&states, offset, &state);
                });
            });
        });
        states
    }
}
