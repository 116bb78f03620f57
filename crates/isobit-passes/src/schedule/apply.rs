//! Checks each step against the kernel, and applies it.

use super::names::{by_name, make_unique, names_of};
use super::{Cut, Level, MAX_LANES, Step, nest};
use crate::Machine;
use crate::divergence::Shapes;
use crate::loops::{counted, plan, plan_mut};
use crate::reductions::LEAF_TERMS;
use crate::stage::{stage, unmark};
use isobit_ir::{Binding, Function, Inst, Name, Op, Order, Plan, Reduction, Region};
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_OPERATIONS: u64 = 1_000_000;
/// A loop that is known to be no longer than this is one vector, unless `lanes=` says otherwise.
const ONE_VECTOR: i128 = 64;

pub struct Scheduler {
    pub function: Function,
    /// The loops that steps have named or made.
    pub touched: FxHashSet<Name>,
    machine: Machine,
    loops: FxHashMap<Name, Inst>,
    /// A reduction stays one instruction, so the parts of a split one are other names for it.
    aliases: FxHashMap<Name, Name>,
    optimised_away: FxHashSet<Name>,
}

type Outcome<T = ()> = Result<T, String>;

impl Scheduler {
    pub fn new(function: &Function, written: &[Name], machine: Machine) -> Scheduler {
        let mut function = function.clone();
        make_unique(&mut function);
        let loops = by_name(&function);
        let optimised_away = written.iter().filter(|&name| !loops.contains_key(name)).cloned().collect();
        Scheduler {
            function,
            touched: FxHashSet::default(),
            machine,
            loops,
            aliases: FxHashMap::default(),
            optimised_away,
        }
    }

    pub fn apply(&mut self, step: &Step) -> Outcome {
        let (targets, made) = match step {
            Step::Split { target, outer, inner, .. } => (vec![target], vec![outer, inner]),
            Step::Fuse { outer, inner, fused } => (vec![outer, inner], vec![fused]),
            Step::Stage(_, name) => (vec![name], vec![]),
            Step::Reorder(names) => (names.iter().collect(), vec![]),
            Step::Unroll(name, _) | Step::Vectorize(name, _) | Step::Parallel(name) | Step::Bind(name, ..) => {
                (vec![name], vec![])
            }
        };
        if targets.iter().any(|&name| self.optimised_away.contains(name)) {
            self.optimised_away.extend(made.into_iter().cloned());
            return Ok(());
        }
        let insts = targets.iter().map(|name| self.find(name)).collect::<Outcome<Vec<Inst>>>()?;
        self.check_names(&targets, &made)?;
        self.touched.extend(insts.iter().flat_map(|&inst| names_of(&self.function[inst].op)));
        self.touched.extend(made.iter().map(|&name| name.clone()));

        let is_reduction = |inst: &Inst| matches!(self.function[*inst].op, Op::Reduce(_));
        let restructured = match step {
            &Step::Bind(ref name, level, dim) if self.machine.is_device => {
                let binding = if level == Level::Block { Binding::Block(dim) } else { Binding::Thread(dim) };
                return self.independent_plan(name, insts[0]).map(|plan| plan.bind = Some(binding));
            }
            Step::Parallel(name) | Step::Bind(name, Level::Block, _) => {
                return self.independent_plan(name, insts[0]).map(|plan| plan.parallel = true);
            }
            Step::Bind(name, Level::Thread, _) => return self.independent_plan(name, insts[0]).map(drop),
            Step::Vectorize(name, lanes) => return self.vectorize(name, insts[0], *lanes),
            Step::Unroll(name, factor) => return self.unroll(name, insts[0], *factor),
            Step::Stage(array, name) => stage(&self.function, array, name, self.machine)?,
            _ if insts.iter().any(is_reduction) => return self.restructure_reduction(step, &insts, &made),
            Step::Split { outer, inner, cut, .. } => nest::split(&self.function, insts[0], outer, inner, *cut),
            Step::Fuse { fused, .. } => nest::fuse(&self.function, insts[0], insts[1], fused)?,
            Step::Reorder(_) => nest::reorder(&self.function, &insts)?,
        };
        self.loops = by_name(&restructured);
        self.function = restructured;
        Ok(())
    }

    pub fn finish_staging(&mut self) {
        self.function = unmark(&self.function);
        make_unique(&mut self.function);
        self.loops = by_name(&self.function);
    }

    fn find(&self, name: &Name) -> Outcome<Inst> {
        self.loops.get(self.aliases.get(name).unwrap_or(name)).copied().ok_or_else(|| {
            let mut names = super::loop_names(&self.function);
            let is_written = |name: &Name| !name.contains(".auto") && !name.contains(".checked");
            if names.iter().any(is_written) {
                names.retain(is_written);
            }
            match names.as_slice() {
                [] => format!("there is no loop `{name}`; the kernel has no `for` loop or reduction"),
                names => format!("there is no loop `{name}`; the loops are {}", names.join(", ")),
            }
        })
    }

    fn check_names(&self, targets: &[&Name], made: &[&Name]) -> Outcome {
        for names in [targets, made] {
            if let Some((_, name)) = names.iter().enumerate().find(|(i, name)| names[..*i].contains(name)) {
                return Err(format!("`{name}` is given twice"));
            }
        }
        match made.iter().find(|name| !targets.contains(name) && self.find(name).is_ok()) {
            Some(name) => Err(format!("there is already a loop `{name}`; choose another name")),
            None => Ok(()),
        }
    }

    fn plan(&mut self, inst: Inst) -> &mut Plan {
        plan_mut(&mut self.function[inst].op).expect("only loops have names")
    }

    fn independent_plan(&mut self, name: &Name, inst: Inst) -> Outcome<&mut Plan> {
        if counted(&self.function, inst).is_some_and(|each| each.info.order != Order::Independent) {
            return Err(format!(
                "`{name}` runs in order, being a `range` loop or holding a `+=` that may collide, and another order \
                 could change the bits; if its iterations are independent, write it with `ib.grid`, and if it only \
                 adds up, with `ib.sum`"
            ));
        }
        Ok(self.plan(inst))
    }

    fn largest_count(&self, inst: Inst) -> Option<i128> {
        counted(&self.function, inst)?.largest_count(&self.function)
    }

    fn vectorize(&mut self, name: &Name, inst: Inst, lanes: Option<u64>) -> Outcome {
        let lanes = match (lanes, self.largest_count(inst)) {
            (Some(lanes), _) if lanes.is_power_of_two() && lanes <= MAX_LANES.into() => lanes as u32,
            (Some(_), _) => return Err(format!("`lanes` is a power of two up to {MAX_LANES}")),
            (None, Some(count @ 0..=ONE_VECTOR)) => (count as u32).next_power_of_two(),
            (None, _) => {
                let (function, body) = (&self.function, self.function[inst].regions[0]);
                let variable = *function[body].params.last().expect("a loop has a variable");
                Shapes::new(function, body, variable).natural_lanes(function, body, self.machine)
            }
        };
        self.independent_plan(name, inst).map(|plan| plan.lanes = Some(lanes))
    }

    fn unroll(&mut self, name: &Name, inst: Inst, factor: Option<u64>) -> Outcome {
        let Some(factor) = factor.or_else(|| self.largest_count(inst).map(|count| count as u64)) else {
            return Err(format!("the count of `{name}` is not a constant; give `factor=`, or split it first"));
        };
        self.plan(inst).unroll = Some(factor.clamp(1, MAX_OPERATIONS + 1) as u32);
        Ok(())
    }

    fn restructure_reduction(&mut self, step: &Step, insts: &[Inst], made: &[&Name]) -> Outcome {
        let inst = insts[0];
        if insts.iter().any(|&other| other != inst) {
            return Err("a reduction's terms are added by one fixed tree, so its loops cannot mix with others".into());
        }
        let data = &self.function[inst];
        let is_float = data.results.iter().any(|&result| self.function.element(result).is_float());
        let Op::Reduce(info) = &mut self.function[inst].op else { return Ok(()) };
        let is_tree = matches!(info.kind, Reduction::Sum | Reduction::Dot) && is_float;
        match *step {
            Step::Split { cut: Cut::Factor(size), .. }
                if !is_tree || (size.is_power_of_two() && size >= LEAF_TERMS) =>
            {
                info.chunk = info.chunk.max(Some(size));
            }
            Step::Split { .. } if is_tree => {
                return Err(format!(
                    "only `factor=` {LEAF_TERMS}, or a greater power of two, cuts a float sum along its tree; \
                     other pieces would change the bits"
                ));
            }
            Step::Reorder(_) if is_tree => {
                return Err("adding a float sum's terms in another order changes the bits".into());
            }
            _ => {}
        }
        let name = info.axes[0].name.clone();
        self.aliases.extend(made.iter().map(|&alias| (alias.clone(), name.clone())));
        Ok(())
    }

    /// What can only be seen with all the plans together.
    pub fn check_plans(&self) -> Outcome {
        if self.operations(self.function.body, None)? > MAX_OPERATIONS {
            return Err("the kernel would have over a million operations after unrolling".into());
        }
        Ok(())
    }

    /// The size after unrolling.
    fn operations(&self, region: Region, vectorized: Option<&Name>) -> Outcome<u64> {
        let mut total = 0u64;
        for &inst in &self.function[region].insts {
            let data = &self.function[inst];
            let (plan, names) = (plan(&data.op), names_of(&data.op));
            let own = names.first().filter(|_| plan.lanes.is_some());
            if let (Some(outer), Some(inner)) = (vectorized, own) {
                return Err(format!("`{inner}` lies inside `{outer}`, and only one of them can be vectorized"));
            }
            let inside: Outcome<u64> =
                data.regions.iter().map(|&inner| self.operations(inner, vectorized.or(own))).sum();
            total += (1 + inside? * u64::from(plan.unroll.unwrap_or(1))).min(MAX_OPERATIONS + 1);
        }
        Ok(total.min(MAX_OPERATIONS + 1))
    }
}
