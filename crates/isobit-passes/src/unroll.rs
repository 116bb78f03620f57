//! Unrolls loops. The copies of an independent loop's body are jammed: they go through its inner loops together.

use crate::Machine;
use crate::divergence::{Shape, Shapes, fits_side_by_side};
use crate::loops::{Counted, counted, in_order, plan, trip_count};
use crate::rewrite::{Pass, Rewriter, inputs, rewrite};
use crate::schedule::MAX_LANES;
use crate::shorthand::scaled;
use isobit_ir::{Build, Function, Inst, Loop, Op, Order, Plan, Prim, Region, Type, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn unroll(function: &Function, machine: Machine) -> Function {
    let mut function = function.clone();
    // Jamming keeps the inner loops whole, so one that is to be unrolled too waits for the next round.
    while function.contains(function.body, &|data| plan(&data.op).unroll.is_some()) {
        function = rewrite(&function, Unroll { machine });
    }
    function
}

struct Unroll {
    machine: Machine,
}

impl Pass for Unroll {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        let unrolled = counted(this.old, inst).and_then(|each| Some((each, each.info.plan.unroll?)));
        let Some((each, factor)) = unrolled else { return this.copy(inst) };
        let mut info = Loop { plan: Plan { unroll: None, ..each.info.plan }, ..each.info.clone() };
        let lanes = info.plan.lanes.filter(|_| this.pass.machine.has_vectors());
        if lanes.is_some() || factor == 1 || !fits_side_by_side(this.old, each.body, factor) {
            // Several vectors in one trip are one longer vector.
            info.plan.lanes = lanes.map(|lanes| (lanes << factor.ilog2()).min(MAX_LANES));
            let args = this.args(inst);
            return this.copy_as(inst, Op::For(Box::new(info)), &args);
        }
        let results = this.unrolled(each, info, factor);
        this.bind_results(inst, &results);
    }
}

impl Rewriter<'_, Unroll> {
    fn unrolled(&mut self, each: Counted, info: Loop, factor: u32) -> Values {
        let (start, end, initial) = (self.get(each.start), self.get(each.end), self.get_all(each.initial));
        if let Some(count) = each.constant_count(self.old).filter(|&count| count <= factor.into()) {
            return self.group(each, start, count as u32, &initial);
        }
        let (zero, count) = (self.i64(0), trip_count(self, start, end));
        let groups = self.with_int(Prim::Quotient, count, factor.into());
        let first_of = |this: &mut Self, group| {
            let skipped = this.with_int(Prim::Mul, group, factor.into());
            this.add(start, skipped)
        };
        let carried = self.for_loop(info.clone(), (zero, groups), &initial, |this, group, carried| {
            let first = first_of(this, group);
            this.group(each, first, factor, carried)
        });
        let rest = (first_of(self, groups), end);
        self.for_loop(Loop { name: in_order().name, ..info }, rest, &carried, |this, variable, carried| {
            this.splice(each.body, &[&[variable], carried].concat())
        })
    }

    fn group(&mut self, each: Counted, first: Value, count: u32, carried: &[Value]) -> Values {
        let variables: Values = (0..count).map(|step| self.with_int(Prim::Add, first, step.into())).collect();
        if each.info.order != Order::Independent || count < 2 {
            let step = |carried: Values, variable| self.splice(each.body, &[&[variable], &carried[..]].concat());
            return variables.into_iter().fold(carried.into(), step);
        }
        let shapes = Shapes::new(self.old, each.body, each.variable);
        let mut jam = Jam { shapes, count: count as usize, copies: FxHashMap::from_iter([(each.variable, variables)]) };
        jam.body(self, each.body)
    }
}

struct Jam {
    shapes: Shapes,
    count: usize,
    /// The new values, one for each iteration, of each old one that differs between them.
    copies: FxHashMap<Value, Values>,
}

impl Jam {
    fn body(&mut self, this: &mut Rewriter<Unroll>, region: Region) -> Values {
        let old = this.old;
        for &inst in &old[region].insts {
            let data = &old[inst];
            let differs = data.args.iter().chain(&data.results).any(|&value| !self.shapes.is_uniform(value));
            if !data.regions.is_empty() && !self.shapes.diverges(old, data) {
                self.together(this, inst);
            } else if differs || !data.regions.is_empty() || data.op == Op::AtomicAdd {
                self.apart(this, inst);
            } else {
                this.rewrite_inst(inst);
            }
        }
        Values::new()
    }

    fn apart(&mut self, this: &mut Rewriter<Unroll>, inst: Inst) {
        let (inputs, results) = (inputs(this.old, inst), &this.old[inst].results);
        let mut made = vec![Values::new(); results.len()];
        for copy in 0..self.count {
            for input in inputs.iter().filter(|&&input| !self.shapes.is_uniform(input)) {
                this.bind(*input, self.copies[input][copy]);
            }
            this.rewrite_inst(inst);
            made.iter_mut().zip(results).for_each(|(copies, &result)| copies.push(this.get(result)));
        }
        self.copies.extend(results.iter().copied().zip(made));
    }

    /// One loop or branch for all the iterations, which carries each one's values.
    fn together(&mut self, this: &mut Rewriter<Unroll>, inst: Inst) {
        let (old, data) = (this.old, &this.old[inst]);
        let fixed = if matches!(data.op, Op::For(_) | Op::While) {
            data.args.len() - data.results.len()
        } else {
            data.args.len()
        };
        let mut args = this.get_all(&data.args[..fixed]);
        args.extend(self.spread(this, &data.args[fixed..], &data.results));
        let mut regions = vec![];
        for (i, &region) in data.regions.iter().enumerate() {
            let params = this.open(&self.types(old, &old[region].params));
            self.gather(this, &old[region].params, &params);
            self.body(this, region);
            self.prefetch_next_rows(this, inst);
            let yields = &old[region].yields;
            // A `Dot` yields two factors for each result.
            let results = data.results.repeat(2);
            let yields = self.spread(this, yields, if data.op == Op::While && i == 0 { yields } else { &results });
            regions.push(this.close(&yields));
        }
        let op = match &data.op {
            Op::Lanes(lanes, folds) => {
                let folds = folds.iter().zip(&data.results).flat_map(|(&fold, &result)| vec![fold; self.width(result)]);
                Op::Lanes(*lanes, folds.collect())
            }
            op => op.clone(),
        };
        let results = this.push(op, &args, &self.types(old, &data.results), &regions);
        self.gather(this, &data.results, &results);
    }

    /// Scalar chains along short rows are more streams, and shorter ones, than a processor's own prefetcher follows.
    /// Each step asks for its share of the next group's rows, which is right where they lie end to end.
    fn prefetch_next_rows(&self, this: &mut Rewriter<Unroll>, inst: Inst) {
        let (old, rows) = (this.old, self.count as i64);
        let Some(chain) = counted(old, inst).filter(|_| this.pass.machine.is_vector_cpu()) else { return };
        if chain.info.plan != Plan::default() || chain.carried.is_empty() {
            return;
        }
        let (along, mut asked) = (Shapes::new(old, chain.body, chain.variable), FxHashSet::default());
        for data in old[chain.body].insts.iter().map(|&inst| &old[inst]) {
            let (Op::Read | Op::Write, &[buffer, offset, ..]) = (&data.op, &data.args[..]) else { continue };
            let has_own_rows = self.shapes.is_uniform(buffer) && !self.shapes.is_uniform(offset);
            if has_own_rows && along.of(offset) == Shape::Affine(1) && asked.insert(buffer) {
                let offsets = &self.copies[&offset];
                let (buffer, step, start) = (this.get(buffer), this.get(chain.variable), this.get(chain.start));
                let (stride, taken) = (this.sub(offsets[1], offsets[0]), this.sub(step, start));
                let next = scaled(this, stride, rows, offsets[0]);
                let ahead = scaled(this, taken, rows - 1, next);
                this.effect(Op::Prefetch, &[buffer, ahead]);
            }
        }
    }

    fn width(&self, value: Value) -> usize {
        if self.shapes.is_uniform(value) { 1 } else { self.count }
    }

    fn types(&self, old: &Function, values: &[Value]) -> Vec<Type> {
        values.iter().flat_map(|&value| vec![old.ty(value); self.width(value)]).collect()
    }

    /// The new forms of `values`, each as many times as its destination has copies.
    fn spread(&self, this: &mut Rewriter<Unroll>, values: &[Value], destinations: &[Value]) -> Values {
        let mut new = Values::new();
        for (&value, &destination) in values.iter().zip(destinations) {
            if self.shapes.is_uniform(value) {
                new.extend(std::iter::repeat_n(this.get(value), self.width(destination)));
            } else {
                new.extend_from_slice(&self.copies[&value]);
            }
        }
        new
    }

    fn gather(&mut self, this: &mut Rewriter<Unroll>, values: &[Value], mut new: &[Value]) {
        for &value in values {
            let (copies, rest) = new.split_at(self.width(value));
            this.bind(value, copies[0]);
            self.copies.insert(value, copies.into());
            new = rest;
        }
    }
}
