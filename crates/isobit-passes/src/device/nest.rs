//! Rebuilds a perfect nest for a device: first the loops that blocks or the grid share, then one loop that a block's
//! threads share, and inside those whatever a thread runs by itself.

use super::{THREADS, allocates, bound, is_threaded};
use crate::loops::{Counted, counted, pieces, trip_count};
use crate::rewrite::{Pass, Rewriter};
use crate::schedule::{MAX_LANES, Nest};
use isobit_ir::{Binding, Build, Dim, Function, Inst, Loop, Plan, Prim, Value, Values};

/// The widest of the bindings that a nest may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Grid,
    Block,
    Thread,
}

/// A loop whose iterations are shared out, `step` neighbours at a time.
#[derive(Clone, Copy)]
struct Axis<'f> {
    inst: Inst,
    each: Counted<'f>,
    step: u32,
}

pub struct Reshaping<'f> {
    nest: Nest<'f>,
    /// Each group becomes one loop, with its last axis the fastest.
    groups: Vec<(Binding, Vec<Axis<'f>>)>,
}

impl<'f> Reshaping<'f> {
    /// `chain` is a perfect nest of independent loops.
    pub fn new(function: &'f Function, chain: &[Inst], level: Level) -> Reshaping<'f> {
        let whole = Nest::of(function, chain).expect("a chain is a nest");
        let has_arrays = function.inst_contains(chain[0], &allocates);
        let each = |inst| counted(function, inst).expect("a chain holds counted loops");
        let asks_to_spread =
            |inst| each(inst).info.plan.parallel || matches!(each(inst).info.plan.bind, Some(Binding::Block(_)));
        let by_default = !chain.iter().any(|&inst| asks_to_spread(inst));
        // Where the whole grid shares the loops, its blocks have no threads left to share more.
        let ends_in_threads =
            level != Level::Grid && !has_arrays && chain.iter().any(|&inst| is_threaded(&function[inst]));

        // The bounds of a loop that is shared out may not depend on a variable that is known only further in.
        let (mut spread, mut threads, mut later) = (Vec::<Axis>::new(), Vec::<Axis>::new(), vec![]);
        for &inst in chain {
            let Counted { info, start, end, body, .. } = each(inst);
            let is_ready = [start, end].iter().all(|bound| !whole.dependent(&later).contains(bound));
            let side_by_side = !has_arrays && (ends_in_threads || !function.contains(body, &is_threaded));
            let step = info.plan.lanes.unwrap_or(1).saturating_mul(info.plan.unroll.unwrap_or(1)).min(MAX_LANES);
            let axis = Axis { inst, each: each(inst), step: if side_by_side { step } else { 1 } };
            let wants_threads = ends_in_threads && is_threaded(&function[inst]);
            let spreads = level != Level::Thread && (asks_to_spread(inst) || (by_default && inst == chain[0]));
            if is_ready && wants_threads {
                threads.push(axis);
            } else if is_ready && spreads {
                spread.push(axis);
                // A worker's arrays need all its iterations in one loop.
                if axis.step == 1 && !has_arrays && spread.len() > usize::from(chain.len() > Dim::ALL.len()) * 2 {
                    continue;
                }
            }
            later.push(inst);
        }

        let mut groups = spread_groups(spread, level, if has_arrays { 1 } else { Dim::ALL.len() });
        threads.sort_by_key(|axis| std::cmp::Reverse(dim_of(axis)));
        groups.extend((!threads.is_empty()).then_some((THREADS, threads)));
        let is_shared = |inst: &Inst| groups.iter().flat_map(|(_, axes)| axes).any(|axis| axis.inst == *inst);
        let last = chain.iter().rposition(is_shared).unwrap_or(0);
        Reshaping { nest: Nest::of(function, &chain[..=last]).expect("a chain is a nest"), groups }
    }

    pub fn has_threads(&self) -> bool {
        self.groups.last().is_some_and(|(binding, _)| *binding == THREADS)
    }

    /// Whether blocks or the grid share one of its loops.
    pub fn is_spread(&self) -> bool {
        self.groups.first().is_some_and(|(binding, _)| *binding != THREADS)
    }

    pub fn build<P: Pass>(&self, this: &mut Rewriter<P>) {
        self.shared(this, 0, self.nest.loops.clone(), vec![]);
    }

    /// `unknown` are the loops whose variables have no value yet, and `runs` the bounds left to those that have a step.
    fn shared<P: Pass>(&self, this: &mut Rewriter<P>, depth: usize, mut unknown: Vec<Inst>, mut runs: Vec<Run>) {
        let Some((binding, axes)) = self.groups.get(depth) else { return self.private(this, &unknown, &runs) };
        self.nest.prepare(this, &unknown);
        let extents: Vec<Extent> = axes.iter().map(|axis| Extent::of(this, axis, *binding == THREADS)).collect();
        let (zero, one) = (this.i64(0), this.i64(1));
        let total = extents.iter().fold(one, |total, extent| this.mul(total, extent.slots));
        let info = Loop { name: axes[axes.len() - 1].each.info.name.clone(), ..bound(*binding) };
        this.for_loop(info, (zero, total), &[], |this, mut position, _| {
            let mut within = this.bool(true);
            for (i, (axis, extent)) in axes.iter().zip(&extents).enumerate().rev() {
                let slot = if i == 0 { position } else { this.apply(Prim::Remainder, &[position, extent.slots]) };
                position = this.apply(Prim::Quotient, &[position, extent.slots]);
                let skipped = this.with_int(Prim::Mul, slot, axis.step.into());
                let first = this.add(extent.start, skipped);
                if extent.is_padded {
                    let has_work = this.lt(skipped, extent.count);
                    within = this.and(within, has_work);
                }
                if axis.step == 1 {
                    this.bind(axis.each.variable, first);
                    unknown.retain(|&inst| inst != axis.inst);
                } else {
                    let (step, left) = (this.i64(axis.step.into()), this.sub(extent.count, skipped));
                    let divides = this.integer(extent.count).is_some_and(|count| count % i128::from(axis.step) == 0);
                    runs.push(Run {
                        inst: axis.inst,
                        first,
                        length: if divides { step } else { this.min(step, left) },
                    });
                }
            }
            this.when(within, &[], |this| {
                self.shared(this, depth + 1, unknown.clone(), runs.clone());
                Values::new()
            })
        });
    }

    /// The loops that are left, in the order written, and then the body.
    fn private<P: Pass>(&self, this: &mut Rewriter<P>, unknown: &[Inst], runs: &[Run]) {
        let each = |inst| counted(this.old, inst).expect("a chain holds counted loops");
        let innermost = each(self.nest.loops[self.nest.loops.len() - 1]);
        let next = unknown.first().map(|&inst| (inst, each(inst)));
        self.nest.prepare(this, unknown);
        let Some((inst, each)) = next else { return drop(this.body(innermost.body)) };
        let (zero, run) = (this.i64(0), runs.iter().find(|run| run.inst == inst));
        let (first, range) = match run {
            Some(run) => (run.first, (zero, run.length)),
            None => (zero, (this.get(each.start), this.get(each.end))),
        };
        let side_by_side = !this.old.inst_contains(inst, &allocates)
            && (self.has_threads() || !this.old.contains(innermost.body, &is_threaded));
        let plan = if side_by_side { Plan { parallel: false, bind: None, ..each.info.plan } } else { Plan::default() };
        this.for_loop(Loop { name: "".into(), plan, ..each.info.clone() }, range, &[], |this, within, _| {
            let variable = this.add(first, within);
            this.bind(each.variable, variable);
            self.private(this, &unknown[1..], runs);
            Values::new()
        });
    }
}

/// The neighbouring iterations of a loop that one thread runs.
#[derive(Clone, Copy)]
struct Run {
    inst: Inst,
    first: Value,
    length: Value,
}

/// How many threads or blocks an axis takes.
struct Extent {
    start: Value,
    count: Value,
    slots: Value,
    /// Whether some slots may have no work.
    is_padded: bool,
}

impl Extent {
    /// A block has one shape for the whole launch, so the short tiles at an edge leave threads idle.
    fn of<P: Pass>(this: &mut Rewriter<P>, axis: &Axis, in_block: bool) -> Extent {
        let (start, end, step) = (this.get(axis.each.start), this.get(axis.each.end), this.i64(axis.step.into()));
        let count = trip_count(this, start, end);
        let full = axis.each.largest_count(this.old).filter(|&full| in_block && full <= 1 << 20);
        let full = full.map_or(count, |full| this.i64(full as i64));
        let slots = if axis.step == 1 { full } else { pieces(this, full, step) };
        Extent { start, count, slots, is_padded: full != count }
    }
}

fn dim_of(axis: &Axis) -> Option<Dim> {
    axis.each.info.plan.bind.map(|(Binding::Grid(dim) | Binding::Block(dim) | Binding::Thread(dim))| dim)
}

/// Gives each axis the dimension that it asks for, if that is free, and else the fastest that is. The outermost axes
/// share one if there are more than `most`.
fn spread_groups(mut axes: Vec<Axis>, level: Level, most: usize) -> Vec<(Binding, Vec<Axis>)> {
    let singles = axes.split_off((axes.len() + 1).saturating_sub(most));
    let groups =
        Some(axes).filter(|axes| !axes.is_empty()).into_iter().chain(singles.into_iter().map(|axis| vec![axis]));
    let mut groups: Vec<(Option<Dim>, Vec<Axis>)> = groups.map(|axes| (None, axes)).collect();
    let mut free = Dim::ALL[..most].to_vec();
    for as_asked in [true, false] {
        for (dim, axes) in groups.iter_mut().rev().filter(|(dim, _)| dim.is_none()) {
            let choice = free.iter().position(|&dim| !as_asked || dim_of(&axes[0]) == Some(dim));
            *dim = choice.map(|place| free.remove(place));
        }
    }
    let binding = if level == Level::Grid { Binding::Grid } else { Binding::Block };
    groups
        .into_iter()
        .map(|(dim, axes)| (binding(dim.expect("there are no more groups than dimensions")), axes))
        .collect()
}
