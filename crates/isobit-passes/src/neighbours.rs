//! Joins neighbouring grids of one shape, where each iteration of the second needs only its own of the first.
//! What both use is then read from memory once.

use crate::loops::{counted, is_loop};
use crate::memory::{Aliases, Class, indices, written};
use crate::rewrite::{Pass, Rewriter, rewrite};
use crate::schedule::{Nest, interchangeable, names_of};
use crate::{Schedule, cost};
use isobit_ir::range::{Poly, Ranges};
use isobit_ir::{Function, Inst, InstData, Op, Region, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

/// A costlier body does not wait for memory, and more arrays than this are too many streams for the processor.
const MAX_COST: u32 = 200;
const MAX_ARRAYS: usize = 10;

/// A grid that `schedule` names is not joined to the one before it. `None` if nothing changes.
pub fn join_neighbours(function: &Function, schedule: &Schedule) -> Option<Function> {
    let (ranges, aliases) = (Ranges::new(function), Aliases::new(function));
    let mut finder = Finder { function, ranges, aliases, schedule, runs: FxHashMap::default() };
    finder.search(function.body);
    let moved =
        finder.runs.values().flat_map(|run| run.before.iter().chain(run.grids[1..].iter().map(|grid| &grid[0])));
    let moved = moved.copied().collect();
    (!finder.runs.is_empty()).then(|| rewrite(function, Join { runs: finder.runs, moved, appended: None }))
}

/// Grids that become one.
#[derive(Default)]
struct Run {
    /// Each as its axes.
    grids: Vec<Vec<Inst>>,
    /// What stands between them, and goes before the first.
    before: Vec<Inst>,
    uses: FxHashMap<Class, Use>,
    cost: u32,
}

#[derive(Clone)]
struct Use {
    is_written: bool,
    /// The indices, by the first grid's variables, if they are the same in every access.
    place: Option<Vec<Poly>>,
}

struct Finder<'f> {
    function: &'f Function,
    ranges: Ranges<'f>,
    aliases: Aliases,
    schedule: &'f Schedule,
    /// By their first loop.
    runs: FxHashMap<Inst, Run>,
}

impl Finder<'_> {
    fn search(&mut self, region: Region) {
        let (function, mut run, mut between) = (self.function, Run::default(), vec![]);
        for &inst in &function[region].insts {
            function[inst].regions.iter().for_each(|&inner| self.search(inner));
            if self.can_pass(&function[inst], &run) {
                between.push(inst);
            } else if !run.grids.is_empty() && self.extend(&mut run, inst).is_some() {
                run.before.append(&mut between);
            } else {
                self.finish(std::mem::take(&mut run));
                between.clear();
                self.extend(&mut run, inst);
            }
        }
        self.finish(run);
    }

    fn finish(&mut self, run: Run) {
        if run.grids.len() > 1 {
            self.runs.insert(run.grids[0][0], run);
        }
    }

    /// Whether the instruction may go before the grids so far. Which of two failures is reported does not matter.
    fn can_pass(&self, data: &InstData, run: &Run) -> bool {
        match data.op {
            Op::Check(_) | Op::Index { .. } | Op::Alloc(_) => true,
            Op::Load => run.uses.get(&self.aliases.class(data.args[0])).is_none_or(|other| !other.is_written),
            Op::Fill => !run.uses.contains_key(&self.aliases.class(data.args[0])),
            _ => data.op.is_pure(),
        }
    }

    /// Adds the grid to the run, if it may join it.
    fn extend(&self, run: &mut Run, inst: Inst) -> Option<()> {
        let (function, axes) = (self.function, interchangeable(self.function, inst));
        let (body, first) = (function[*axes.last()?].regions[0], run.grids.first().unwrap_or(&axes));
        let mut names = axes.iter().flat_map(|&axis| names_of(&function[axis].op));
        let is_named =
            names.any(|name| self.schedule.rebuilds(&name) || (!run.grids.is_empty() && self.schedule.names(&name)));
        let bounds = |axes: &[Inst]| -> Vec<Poly> {
            axes.iter().flat_map(|&axis| &function[axis].args).map(|&bound| self.ranges.exact(bound)).collect()
        };
        let is_plain =
            !function.contains(body, &|data| is_loop(&data.op) || matches!(data.op, Op::Alloc(_) | Op::Element(_)));
        let total = run.cost + cost::straight(function, body);
        if is_named || !is_plain || total > MAX_COST || bounds(&axes) != bounds(first) {
            return None;
        }
        let (mut uses, own) = (run.uses.clone(), self.uses(&axes, first));
        let shares = own.keys().any(|class| uses.contains_key(class));
        for (class, new) in own {
            let known = uses.get(&class).cloned();
            let both = uses.entry(class).or_insert(new.clone());
            both.add(new);
            if known.is_some() && both.is_written && both.place.is_none() {
                return None;
            }
        }
        if !run.grids.is_empty() && (!shares || uses.len() > MAX_ARRAYS) {
            return None;
        }
        run.grids.push(axes);
        (run.uses, run.cost) = (uses, total);
        Some(())
    }

    fn uses(&self, axes: &[Inst], first: &[Inst]) -> FxHashMap<Class, Use> {
        let (function, mut uses) = (self.function, FxHashMap::<Class, Use>::default());
        function.walk_inst(axes[0], &mut |inst| {
            let data = &function[inst];
            let place =
                indices(data).and_then(|indices| indices.iter().map(|&index| self.index(index, axes, first)).collect());
            for &array in data.args.iter().filter(|&&arg| function.ty(arg).is_memory()) {
                let new = Use { is_written: written(function, data).next().is_some(), place: Option::clone(&place) };
                uses.entry(self.aliases.class(array)).or_insert(new.clone()).add(new);
            }
        });
        uses
    }

    fn index(&self, index: Value, axes: &[Inst], first: &[Inst]) -> Option<Poly> {
        let given = match self.function.producer(index) {
            Some(InstData { op: Op::Index { .. }, args, .. }) if self.ranges.interval(args[0]).low >= 0 => args[0],
            _ => index,
        };
        let variable = |axis: Inst| counted(self.function, axis).map(|each| each.variable);
        let index = self.ranges.exact(given);
        let is_known =
            |atom| !self.ranges.is_inside(atom, axes[0]) || axes.iter().any(|&axis| variable(axis) == Some(atom));
        let rename = |index: Poly, (&own, &first)| index.substituted(variable(own)?, &Poly::atom(variable(first)?));
        index.atoms().all(is_known).then(|| axes.iter().zip(first).try_fold(index.clone(), rename))?
    }
}

impl Use {
    fn add(&mut self, other: Use) {
        self.is_written |= other.is_written;
        self.place.take_if(|place| other.place.as_ref() != Some(place));
    }
}

struct Join {
    runs: FxHashMap<Inst, Run>,
    moved: FxHashSet<Inst>,
    /// The run whose first grid is being copied.
    appended: Option<Run>,
}

impl Pass for Join {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        if let Some(run) = this.pass.runs.remove(&inst) {
            run.before.iter().for_each(|&inst| this.copy(inst));
            this.pass.appended = Some(run);
        }
        if !this.pass.moved.contains(&inst) {
            this.copy(inst);
        }
    }

    fn body(this: &mut Rewriter<Self>, region: Region) -> Values {
        let (old, yields) = (this.old, this.copy_body(region));
        let body_of = |axes: &[Inst]| old[axes[axes.len() - 1]].regions[0];
        let Some(run) = this.pass.appended.take_if(|run| body_of(&run.grids[0]) == region) else { return yields };
        for axes in &run.grids[1..] {
            for (&own, &first) in axes.iter().zip(&run.grids[0]) {
                let variable = this.get_all(&old[old[first].regions[0]].params);
                this.bind_all(&old[old[own].regions[0]].params, &variable);
            }
            Nest::of(old, axes).expect("a grid's axes are a nest").prepare(this, &[]);
            this.body(body_of(axes));
        }
        yields
    }
}
