//! Chains that run down the columns of a large array, as in a sum over its outer axis.
//!
//! One vector of columns at a time would take a few bytes from every row. A sweep takes a few rows at a time instead,
//! and goes along them with the chains' states in memory. This pass does so for `range` loops, and the lowering of
//! reductions for those.

use crate::Machine;
use crate::divergence::{Shape, Shapes};
use crate::loops::{
    Counted, counted, in_order, independent, is_loop, piece, pieces, plan, saturating_product, trip_count,
};
use crate::memory::{Aliases, has_effect};
use crate::rewrite::{Pass, Rewriter, rewrite};
use crate::shorthand::{each, read, scratch};
use crate::{cost, schedule::names_of};
use isobit_ir::{Build, Builder, Function, Inst, InstData, Nesting, Op, Plan, Prim, Type, Value, Values};

/// The most columns that a thread goes along: at least a page of each row.
pub const BLOCK_COLUMNS: i64 = 1024;
/// So many rows are read side by side.
const ROWS: i64 = 8;
/// Fewer rows than this are few enough streams for the processor, and fewer elements stay in its cache.
const LEAST_ROWS: i128 = 64;
const LEAST_ELEMENTS: i128 = 1 << 17;
/// A chain whose step costs more than this does not wait for memory.
const MAX_COST: u32 = 24;

/// A vectorized loop over columns, with one chain in it.
pub struct Sweep<'f> {
    pub columns: Counted<'f>,
    /// It has no effect, and the chain changes nothing that it reads.
    pub before: &'f [Inst],
    pub chain: Inst,
    pub after: &'f [Inst],
}

impl<'f> Sweep<'f> {
    pub fn of(function: &'f Function, inst: Inst, nesting: &Nesting, aliases: &Aliases) -> Option<Sweep<'f>> {
        let columns =
            counted(function, inst).filter(|each| each.info.plan.lanes.is_some() && !each.info.name.is_empty())?;
        let body = &function[columns.body].insts;
        let (before, rest) = body.split_at(body.iter().position(|&inner| is_loop(&function[inner].op))?);
        let (chain, data, written) = (rest[0], &function[rest[0]], aliases.written_by(function, rest[0]));
        let bounds = if let Op::For(_) = data.op { &data.args[..2] } else { &data.args[..] };
        let can_repeat = |&inner: &Inst| match &function[inner] {
            InstData { op: Op::Read, args, .. } => !written.contains(&aliases.class(args[0])),
            data => data.op.is_pure(),
        };
        let is_plain = |data: &InstData| !is_loop(&data.op) && (data.op == Op::Write || !has_effect(function, data));
        if names_of(&data.op).is_empty()
            || bounds.iter().any(|&bound| nesting.is_inside(function, bound, inst))
            || data.results.iter().any(|&result| function.ty(result).is_memory())
            || !before.iter().all(can_repeat)
            || function.contains(data.regions[0], &|data| !is_plain(data))
            || cost::straight(function, data.regions[0]) > MAX_COST
        {
            return None;
        }
        let (along, step) = (Shapes::new(function, columns.body, columns.variable), data.regions[0]);
        let down = Shapes::new(function, step, function[step].params[0]);
        let goes_down = |data: &InstData| {
            data.op == Op::Read && along.of(data.args[1]) == Shape::Affine(1) && down.of(data.args[1]) == Shape::Varying
        };
        function.contains(step, &goes_down).then_some(Sweep { columns, before, chain, after: &rest[1..] })
    }

    /// Builds the start of a column's iteration.
    pub fn enter<P: Pass>(&self, this: &mut Rewriter<P>, column: Value) {
        this.bind(self.columns.variable, column);
        self.before.iter().for_each(|&inst| this.rewrite_inst(inst));
    }

    pub fn finish<P: Pass>(&self, this: &mut Rewriter<P>, results: &[Value]) {
        this.bind_results(self.chain, results);
        self.after.iter().for_each(|&inst| this.rewrite_inst(inst));
    }

    /// A vectorized loop over some columns. `body` takes the place among them.
    pub fn along<P: Pass>(
        &self,
        this: &mut Rewriter<P>,
        (from, to): (Value, Value),
        body: impl FnOnce(&mut Rewriter<P>, Value),
    ) {
        let (zero, count, lanes) = (this.i64(0), this.sub(to, from), self.columns.info.plan.lanes);
        this.for_loop(independent(Plan { lanes, ..Plan::default() }), (zero, count), &[], |this, place, _| {
            let column = this.add(from, place);
            self.enter(this, column);
            body(this, place);
            Values::new()
        });
    }
}

pub fn is_large(b: &mut Builder, rows: Value, columns: Value) -> Value {
    let (elements, least) =
        (saturating_product(b, rows, columns), [LEAST_ROWS, LEAST_ELEMENTS].map(|it| b.i64(it as i64)));
    let tests = (b.le(least[0], rows), b.le(least[1], elements));
    b.and(tests.0, tests.1)
}

/// Rows that are jammed share what they read, so it is in the cache.
fn is_jammed(op: &Op) -> bool {
    plan(op).unroll.is_some()
}

pub fn sweep_columns(function: &Function, machine: Machine) -> Function {
    if !machine.is_vector_cpu() {
        return function.clone();
    }
    rewrite(function, Sweeps { nesting: Nesting::new(function), aliases: Aliases::new(function), in_jam: false })
}

struct Sweeps {
    nesting: Nesting,
    aliases: Aliases,
    in_jam: bool,
}

impl Pass for Sweeps {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        let (old, in_jam) = (this.old, this.pass.in_jam);
        this.pass.in_jam |= is_jammed(&old[inst].op);
        let sweep = (!this.pass.in_jam).then(|| Sweep::of(old, inst, &this.pass.nesting, &this.pass.aliases)).flatten();
        match sweep.and_then(|sweep| Some((counted(old, sweep.chain)?, sweep))) {
            Some((chain, sweep)) => {
                let bounds = this.get_all(&[chain.start, chain.end, sweep.columns.start, sweep.columns.end]);
                let counts = [0, 2].map(|first| trip_count(this, bounds[first], bounds[first + 1]));
                let is_large = is_large(this, counts[0], counts[1]);
                this.branch(is_large, false, |this, is_large| {
                    if is_large {
                        this.in_order(&sweep, chain, &bounds, counts)
                    } else {
                        this.copy(inst)
                    }
                    Values::new()
                });
            }
            None => this.copy(inst),
        }
        this.pass.in_jam = in_jam;
    }
}

impl Rewriter<'_, Sweeps> {
    fn in_order(&mut self, sweep: &Sweep, chain: Counted, bounds: &[Value], [rows, columns]: [Value; 2]) {
        let Plan { parallel, lanes, .. } = sweep.columns.info.plan;
        let (zero, height, lanes) = (self.i64(0), self.i64(ROWS), i128::from(lanes.unwrap_or(1)));
        let threads = if parallel { self.op(Op::Threads, &[], Type::INDEX) } else { self.i64(1) };
        let share = pieces(self, columns, threads);
        let share = self.with_int(Prim::Add, share, lanes - 1);
        let width = self.with_int(Prim::And, share, -lanes);
        let width = self.with_int(Prim::Min, width, BLOCK_COLUMNS.into());
        let (blocks, groups) = (pieces(self, columns, width), pieces(self, rows, height));
        self.for_loop(independent(Plan { parallel, ..Plan::default() }), (zero, blocks), &[], |this, block, _| {
            let old = this.old;
            let states: Values =
                chain.carried.iter().map(|&it| scratch(this, old.element(it), BLOCK_COLUMNS)).collect();
            let load =
                |this: &mut Builder, place| -> Values { states.iter().map(|&it| read(this, it, place)).collect() };
            let store = |this: &mut Builder, place, values: Values| {
                states.iter().zip(values).for_each(|(&state, value)| this.effect(Op::Write, &[state, place, value]));
            };
            let range = piece(this, (bounds[2], bounds[3]), block, width);
            sweep.along(this, range, |this, place| {
                let initial = this.get_all(chain.initial);
                store(this, place, initial);
            });
            each(this, (zero, groups), |this, group| {
                let rows = piece(this, (bounds[0], bounds[1]), group, height);
                sweep.along(this, range, |this, place| {
                    let state = load(this, place);
                    let state = this.for_loop(in_order(), rows, &state, |this, row, state| {
                        this.splice(chain.body, &[&[row], state].concat())
                    });
                    store(this, place, state);
                });
            });
            sweep.along(this, range, |this, place| {
                let results = load(this, place);
                sweep.finish(this, &results);
            });
            Values::new()
        });
    }
}
