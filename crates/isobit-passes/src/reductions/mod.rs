//! Turns reductions into plain loops, in the way that their schedule asks for.
//!
//! Every way gives the same bits. The float sum follows the contract's tree in each of them, and everything else is
//! reduced by an operation that is associative and commutative.

mod device;
mod exact;
mod prefetch;
mod state;
mod sweep;
mod terms;
mod tree;

pub use tree::{LEAF_TERMS, is_tree};

use crate::Machine;
use crate::device::team_size;
use crate::divergence::fits_in_lanes;
use crate::loops::{in_order, independent, is_loop, piece, pieces, plan, power_of_two_from, threaded};
use crate::memory::Aliases;
use crate::rewrite::{Pass, Rewriter, rewrite};
use isobit_ir::{Build, Function, Inst, Loop, Nesting, Op, Plan, Prim, Reduction, Region, Scalar, Type, Value, Values};
use state::Combine;
use terms::{BLOCK_TERMS, Source};

/// Terms in one piece of work for a thread, unless each term holds a loop.
const CHUNK_TERMS: u64 = 16384;
/// The partial results lie on the stack, so larger reductions get larger chunks.
const MAX_CHUNKS: u32 = 1024;

pub fn lower_reductions(function: &Function, machine: Machine) -> Function {
    let (nesting, aliases) = (Nesting::new(function), Aliases::new(function));
    let (block_threads, turn) = (None, None);
    rewrite(function, Reductions { machine, nesting, aliases, jammed_rows: None, in_lanes: false, block_threads, turn })
}

struct Reductions {
    machine: Machine,
    nesting: Nesting,
    aliases: Aliases,
    /// The factor of the outermost loop around the current point that is to be unrolled.
    jammed_rows: Option<u32>,
    /// Whether a loop around the current point is vectorized.
    in_lanes: bool,
    /// The threads of a block, inside a launch on a device.
    block_threads: Option<u32>,
    /// The number of the current term of a sum inside a vectorized loop, and what `Op::Turn` gives for it.
    turn: Option<(Value, Value)>,
}

type Lowering<'f> = Rewriter<'f, Reductions>;
type Span = (Value, Value);

/// One reduction, with its operands in the new function.
struct Job {
    kind: Reduction,
    combine: Combine,
    body: Region,
    counts: Values,
    terms: Vec<Scalar>,
    plan: Plan,
    chunk: u64,
}

impl Pass for Reductions {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        let (old, data) = (this.old, &this.old[inst]);
        if let Op::Reduce(_) = data.op {
            let job = this.job(inst);
            let results = this.reduce(&job);
            return this.bind_results(inst, &results);
        }
        if data.op == Op::Turn {
            let number = this.get(data.args[0]);
            let place = this.place_in_turn(number);
            return this.bind_results(inst, &[place]);
        }
        let (plan, outer) = (plan(&data.op), (this.pass.block_threads, this.pass.jammed_rows));
        this.pass.block_threads = outer.0.or_else(|| plan.bind.map(|_| team_size(old, inst)));
        this.pass.jammed_rows = outer.1.or(plan.unroll);
        match this.sweep_of(inst) {
            Some(sweep) => this.sweep_or_copy(inst, &sweep),
            None => this.inside_lanes(plan.lanes.is_some(), |this| this.copy(inst)),
        }
        (this.pass.block_threads, this.pass.jammed_rows) = outer;
    }
}

impl Lowering<'_> {
    fn job(&mut self, inst: Inst) -> Job {
        let (old, data) = (self.old, &self.old[inst]);
        let Op::Reduce(info) = &data.op else { unreachable!("only a reduction is a job") };
        let body = data.regions[0];
        let terms: Vec<Scalar> = old[body].yields[..data.results.len()].iter().map(|&term| old.element(term)).collect();
        let mut plan =
            if self.pass.in_lanes { Plan { unroll: info.plan.unroll, ..Plan::default() } } else { info.plan };
        let combine = Combine::of(info.kind, &terms);
        // Lanes are folded after 16-bit arithmetic has been legalized.
        let folds_halves = combine == Combine::Tree && terms.iter().any(|term| term.is_half());
        let usable = |&lanes: &u32| {
            self.pass.machine.has_vectors() && lanes > 1 && !folds_halves && fits_in_lanes(old, body, lanes.max(16))
        };
        plan.lanes = plan.lanes.filter(usable);
        let is_heavy = old.contains(body, &|data| is_loop(&data.op));
        let chunk = info.chunk.unwrap_or(if is_heavy || self.pass.machine.is_device { 1 } else { CHUNK_TERMS });
        Job { kind: info.kind, combine, body, counts: self.args(inst), terms, plan, chunk }
    }

    fn inside_lanes<T>(&mut self, vectorized: bool, build: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.pass.in_lanes;
        self.pass.in_lanes |= vectorized && self.pass.machine.has_vectors();
        let built = build(self);
        self.pass.in_lanes = before;
        built
    }

    fn reduce(&mut self, job: &Job) -> Values {
        let (zero, one) = (self.i64(0), self.i64(1));
        let total = job.counts.iter().fold(one, |product, &count| self.mul(product, count));
        let (by_device, threads) =
            (job.plan.parallel && self.pass.machine.is_device, job.plan.bind.and(self.pass.block_threads));
        if job.kind == Reduction::ExactSum {
            return match threads {
                Some(threads) => self.exact_by_block(job, total, threads),
                None if by_device => self.exact_by_device(job, total),
                None => self.exact_sum(job, total),
            };
        }
        let state = match self.integer(total) {
            _ if let Some(threads) = threads => self.by_block(job, (zero, total), threads),
            _ if by_device => self.by_device(job, total),
            Some(count) if self.is_worth_unrolling(job, count) => self.unrolled(job, count as i64),
            _ if job.plan.parallel => self.in_chunks(job, total),
            _ => self.run(job, (zero, total)),
        };
        self.results(job, &state)
    }

    /// The size and the number of chunks, of which there are at most `most`. The size is a power of two.
    fn chunks(&mut self, total: Value, least_size: u64, most: u32) -> (Value, Value) {
        let (most, least) = (self.i64(most.into()), self.i64(least_size.next_power_of_two() as i64));
        let share = pieces(self, total, most);
        let share = self.max(share, least);
        let size = power_of_two_from(self, share);
        (size, pieces(self, total, size))
    }

    fn in_chunks(&mut self, job: &Job, total: Value) -> Values {
        let least = if job.combine == Combine::Tree { job.chunk.max(LEAF_TERMS) } else { job.chunk };
        let (zero, (size, count)) = (self.i64(0), self.chunks(total, least, MAX_CHUNKS));
        let partial = self.state_buffers(job, MAX_CHUNKS);
        self.for_loop(threaded(), (zero, count), &[], |this, chunk, _| {
            let span = piece(this, (zero, total), chunk, size);
            let state = this.run(job, span);
            this.write_all(&partial, chunk, &state);
            Values::new()
        });
        self.merge(job, count, |this, chunk| this.read_all(&partial, chunk))
    }

    /// Reduces the terms of `span` on one thread.
    fn run(&mut self, job: &Job, span: Span) -> Values {
        match job.plan.lanes {
            None if job.combine == Combine::Tree && self.pass.in_lanes && !self.pass.machine.is_device => {
                self.across(job, span)
            }
            None if job.combine == Combine::Tree => {
                self.by_leaves(job, span, |this, leaf| this.leaf_in_turn(job, leaf))
            }
            None => {
                let identity = self.identity(job);
                self.accumulate(job, job.steps(), span, &identity, |this, at| this.term(job, &Source::Body, at))
            }
            Some(_) if job.counts.len() == 1 => self.along(job, &Source::Body, span),
            // Rows end anywhere among the lanes, so the terms are first laid end to end.
            Some(_) => {
                let buffers = self.buffers(&job.terms.repeat(job.factors()), BLOCK_TERMS);
                self.merge_pieces(job, span, BLOCK_TERMS.into(), |this, block| {
                    this.stage(job, &buffers, block);
                    this.along(job, &Source::Staged { buffers: &buffers, first: block.0 }, block)
                })
            }
        }
    }

    /// Reduces neighbouring terms in neighbouring lanes.
    fn along(&mut self, job: &Job, source: &Source, span: Span) -> Values {
        match job.combine {
            Combine::Tree => self.by_leaves(job, span, |this, leaf| this.in_lanes(job, source, leaf, tree::LANES)),
            _ => self.in_lanes(job, source, span, job.plan.lanes.unwrap_or(2)),
        }
    }

    fn in_lanes(&mut self, job: &Job, source: &Source, span: Span, lanes: u32) -> Values {
        if let Some(folds) = job.folds() {
            let lane = self.open(&[Type::INDEX])[0];
            let state = self.one_lane(job, source, span, lane, lanes);
            let (types, region) = (self.types(&state), self.close(&state));
            return self.push(Op::Lanes(lanes, folds), &[], &types, &[region]);
        }
        let (zero, count, states) = (self.i64(0), self.i64(lanes.into()), self.state_buffers(job, lanes));
        self.for_loop(
            independent(Plan { lanes: Some(lanes), ..Plan::default() }),
            (zero, count),
            &[],
            |this, lane, _| {
                let state = this.one_lane(job, source, span, lane, lanes);
                this.write_all(&states, lane, &state);
                Values::new()
            },
        );
        self.merge(job, count, |this, lane| this.read_all(&states, lane))
    }

    /// Reduces, in order, every `lanes`th term from the one numbered `lane`.
    fn one_lane(&mut self, job: &Job, source: &Source, (from, to): Span, lane: Value, lanes: u32) -> Values {
        self.inside_lanes(true, |this| {
            let (zero, count, identity) = (this.i64(0), this.sub(to, from), this.identity(job));
            let rows = this.with_int(Prim::Shr, count, lanes.ilog2().into());
            let term = |this: &mut Self, row| {
                let skipped = this.with_int(Prim::Mul, row, lanes.into());
                let first = this.add(from, skipped);
                let at = this.add(first, lane);
                this.term(job, source, at)
            };
            let state = this.accumulate(job, job.steps(), (zero, rows), &identity, term);
            let left = this.with_int(Prim::And, count, (lanes - 1).into());
            let [lane, left] = [lane, left].map(|number| this.cast(number, Scalar::I32));
            let has_one_more = this.lt(lane, left);
            this.when(has_one_more, &state, |this| {
                let last = term(this, rows);
                this.combine(job, &state, &last)
            })
        })
    }

    fn accumulate(
        &mut self,
        job: &Job,
        info: Loop,
        span: Span,
        initial: &[Value],
        item: impl FnOnce(&mut Self, Value) -> Values,
    ) -> Values {
        self.for_loop(info, span, initial, |this, number, state| {
            let item = item(this, number);
            this.combine(job, state, &item)
        })
    }

    /// Combines the states of `count` equal pieces, of which the last may be short.
    fn merge(&mut self, job: &Job, count: Value, item: impl FnOnce(&mut Self, Value) -> Values) -> Values {
        if job.combine == Combine::Tree {
            return self.pairwise(job, count, item);
        }
        let (zero, identity) = (self.i64(0), self.identity(job));
        self.accumulate(job, in_order(), (zero, count), &identity, item)
    }

    fn merge_pieces(
        &mut self,
        job: &Job,
        span: Span,
        size: u64,
        each: impl FnOnce(&mut Self, Span) -> Values,
    ) -> Values {
        let (length, size) = (self.sub(span.1, span.0), self.i64(size as i64));
        let count = pieces(self, length, size);
        if self.integer(count) == Some(1) {
            return each(self, span);
        }
        self.merge(job, count, |this, number| {
            let part = piece(this, span, number, size);
            each(this, part)
        })
    }
}

impl Job {
    /// How many values make up each member of a term.
    fn factors(&self) -> usize {
        if self.kind == Reduction::Dot { 2 } else { 1 }
    }

    /// The loop that takes one term after another.
    fn steps(&self) -> Loop {
        Loop { plan: Plan { unroll: self.plan.unroll, ..Plan::default() }, ..in_order() }
    }
}
