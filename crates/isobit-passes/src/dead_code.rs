//! Removes what has no effect and is not used: instructions, results and carried values.

use crate::memory::has_effect;
use crate::rewrite::{Pass, Rewriter, rewrite};
use isobit_ir::{Def, Function, Inst, Op, Region, Value, Values};
use smallvec::SmallVec;

pub fn remove_dead_code(function: &Function) -> Function {
    rewrite(function, Liveness::new(function))
}

pub struct Liveness {
    values: Vec<bool>,
    insts: Vec<bool>,
}

impl Liveness {
    pub fn new(function: &Function) -> Liveness {
        let mut marker = Marker {
            function,
            live: Liveness { values: vec![false; function.value_count()], insts: vec![false; function.inst_count()] },
            owner: vec![None; function.region_count()],
            parent: vec![None; function.inst_count()],
            pending: function.results().to_vec(),
        };
        let mut effects = vec![];
        function.walk(function.body, &mut |inst| {
            for &region in &function[inst].regions {
                marker.owner[region.index()] = Some(inst);
                function[region].insts.iter().for_each(|inner| marker.parent[inner.index()] = Some(inst));
            }
            effects.extend(has_effect(function, &function[inst]).then_some(inst));
        });
        effects.into_iter().for_each(|inst| marker.keep(inst));
        while let Some(value) = marker.pending.pop() {
            marker.mark(value);
        }
        marker.live
    }
}

struct Marker<'f> {
    function: &'f Function,
    live: Liveness,
    owner: Vec<Option<Inst>>,
    parent: Vec<Option<Inst>>,
    pending: Vec<Value>,
}

/// How many of a loop's operands, and of its first region's parameters, stand before the carried ones.
fn before_carried(op: &Op) -> Option<(usize, usize)> {
    match op {
        Op::For(_) => Some((2, 1)),
        Op::While => Some((0, 0)),
        _ => None,
    }
}

impl Marker<'_> {
    fn keep(&mut self, inst: Inst) {
        if std::mem::replace(&mut self.live.insts[inst.index()], true) {
            return;
        }
        let data = &self.function[inst];
        self.pending.extend(&data.args[..before_carried(&data.op).map_or(data.args.len(), |(args, _)| args)]);
        if matches!(data.op, Op::While | Op::Lanes(..) | Op::Reduce(_)) {
            self.pending.extend(&self.function[data.regions[0]].yields);
        }
        if let Op::Fold(_) = data.op {
            self.pending.extend(data.regions.iter().flat_map(|&region| &self.function[region].yields));
        }
        if let Some(parent) = self.parent[inst.index()] {
            self.keep(parent);
        }
    }

    fn mark(&mut self, value: Value) {
        if std::mem::replace(&mut self.live.values[value.index()], true) {
            return;
        }
        let function = self.function;
        match function.def(value) {
            Def::Constant(_) => {}
            Def::Result(inst, i) => {
                self.keep(inst);
                let data = &function[inst];
                if let Some((_, params)) = before_carried(&data.op) {
                    self.pending.push(function[data.regions[0]].params[params + i]);
                } else if matches!(data.op, Op::If { .. }) {
                    self.pending.extend(data.regions.iter().map(|&arm| function[arm].yields[i]));
                }
            }
            Def::Param(region, i) => {
                let Some(data) = self.owner[region.index()].map(|inst| &function[inst]) else { return };
                if let Some((args, params)) = before_carried(&data.op).filter(|&(_, params)| i >= params) {
                    let last = data.regions[data.regions.len() - 1];
                    self.pending.extend([data.args[args + i - params], function[last].yields[i - params]]);
                }
            }
        }
    }
}

impl Pass for Liveness {
    fn inst(rewriter: &mut Rewriter<Self>, inst: Inst) {
        if !rewriter.pass.insts[inst.index()] {
            return;
        }
        let old = rewriter.old;
        let data = &old[inst];
        let (fixed_args, fixed_params, deciding) = match before_carried(&data.op) {
            Some((args, params)) => (args, params, &old[data.regions[0]].params[params..]),
            None if matches!(data.op, Op::If { .. }) => (1, 0, &data.results[..]),
            None => return rewriter.copy(inst),
        };
        let live: SmallVec<[bool; 8]> = deciding.iter().map(|value| rewriter.pass.values[value.index()]).collect();
        let kept = |values: &[Value], fixed: usize| -> Values {
            values.iter().enumerate().filter(|&(i, _)| i < fixed || live[i - fixed]).map(|(_, &value)| value).collect()
        };
        let args = rewriter.get_all(&kept(&data.args, fixed_args));
        let regions = data.regions.iter().enumerate().map(|(i, &region)| {
            let params = kept(&old[region].params, fixed_params);
            let new_params = rewriter.open(&old.types(&params));
            rewriter.bind_all(&params, &new_params);
            old[region].insts.iter().for_each(|&inner| rewriter.rewrite_inst(inner));
            let yields = rewriter.get_all(&kept(&old[region].yields, usize::from(data.op == Op::While && i == 0)));
            rewriter.close(&yields)
        });
        let regions: SmallVec<[Region; 2]> = regions.collect();
        let results = kept(&data.results, 0);
        rewriter.at = data.at;
        let new_results = rewriter.push(data.op.clone(), &args, &old.types(&results), &regions);
        rewriter.bind_all(&results, &new_results);
    }
}
