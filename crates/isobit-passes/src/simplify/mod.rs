//! Folds constants, shares common subexpressions and loads, decides what ranges decide, and turns cheap branches into
//! selections.

mod algebra;
mod known;
mod ranged;

use crate::loops::counted;
use crate::memory::{Aliases, is_read, takes_memory};
use crate::rewrite::{Pass, Rewriter, rewrite};
use crate::{cost, dead_code::remove_dead_code};
use isobit_ir::range::Ranges;
use isobit_ir::{Build, Function, Inst, Op, Plan, Prim, Region, Scalar, Type, Value, Values};
use known::{Key, Known};

/// Computing both arms of a branch is cheaper than deciding, up to this cost.
const SELECT_BUDGET: u32 = 32;

pub fn simplify(function: &Function) -> Function {
    let pass = Simplify { ranges: Ranges::new(function), aliases: Aliases::new(function), known: Known::default() };
    remove_dead_code(&rewrite(function, pass))
}

struct Simplify<'f> {
    ranges: Ranges<'f>,
    aliases: Aliases,
    known: Known,
}

type Simplifier<'a, 'f> = Rewriter<'a, Simplify<'f>>;

impl Pass for Simplify<'_> {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        let data = &this.old[inst];
        let args = this.args(inst);
        match &data.op {
            Op::Prim(prim) => {
                let element = this.old.element(data.results[0]);
                let result = this.by_ranges(inst, *prim, &args).unwrap_or_else(|| this.prim(*prim, &args, element));
                this.bind(data.results[0], result);
            }
            Op::Splat if let Some(bits) = this.constant(args[0]) => {
                let ty = this.old.ty(data.results[0]);
                let constant = this.bits(ty, bits);
                this.bind(data.results[0], constant);
            }
            Op::Any if this.constant(args[0]).is_some() => {
                let holds = this.constant(args[0]) == Some(1);
                let holds = this.bool(holds);
                this.bind(data.results[0], holds);
            }
            Op::Lookup(table) if let Some(index) = this.constant(args[0]) => {
                let ty = this.old.ty(data.results[0]);
                let entry = this.bits(ty, table.entries[index as usize % table.entries.len()]);
                this.bind(data.results[0], entry);
            }
            Op::Check(_) if this.constant(args[0]) == Some(1) => {}
            Op::Check(_) => this.once(inst, Key::Checked(args[0]), &args),
            Op::Index { wraps, .. } => this.once(inst, Key::Indexed(args[0], args[1], *wraps), &args),
            Op::If { rare } => this.conditional(inst, args[0], *rare),
            Op::For(_) | Op::While | Op::Reduce(_) | Op::Lanes(..) | Op::Fold(_) => this.repeated(inst, &args),
            op if is_read(op) => {
                let key = this.read_key(inst, &args, this.old.ty(data.results[0]));
                this.once(inst, key, &args);
            }
            op if op.is_pure() || this.is_pure_call(inst) => {
                let ty = data.results.first().map(|&result| this.old.ty(result));
                this.once(inst, Key::Pure(op.clone(), args.clone(), ty), &args);
            }
            _ => this.other(inst, &args),
        }
    }
}

impl Simplifier<'_, '_> {
    fn is_pure_call(&self, inst: Inst) -> bool {
        let data = &self.old[inst];
        matches!(data.op, Op::Call(_)) && !takes_memory(self.old, data)
    }

    /// Copies the instruction, unless one with this key has run.
    fn once(&mut self, inst: Inst, key: Key, args: &[Value]) {
        if let Some(results) = self.pass.known.get(&key) {
            return self.bind_results(inst, &results);
        }
        self.copy_as(inst, self.old[inst].op.clone(), args);
        let results = self.get_all(&self.old[inst].results);
        self.pass.known.insert(key, results);
    }

    /// A primitive on new values, simplified and shared.
    fn prim(&mut self, prim: Prim, args: &[Value], element: Scalar) -> Value {
        let mut args = Values::from_slice(args);
        if prim.is_commutative() {
            args.sort_by_key(|&arg| (self.constant(arg).is_some(), arg));
        }
        if let Some(simpler) = self.by_algebra(prim, &args, element) {
            return simpler;
        }
        let key = Key::Pure(Op::Prim(prim), args.clone(), Some(element.into()));
        self.pass.known.get(&key).map(|results| results[0]).unwrap_or_else(|| {
            let result = self.apply_as(prim, &args, element);
            self.pass.known.insert(key, Values::from_slice(&[result]));
            result
        })
    }

    /// As `prim`, for a result of the last operand's type.
    fn like(&mut self, prim: Prim, args: &[Value]) -> Value {
        self.prim(prim, args, self.element(args[args.len() - 1]))
    }

    fn read_key(&self, inst: Inst, address: &[Value], ty: Type) -> Key {
        let class = self.pass.aliases.class(self.old[inst].args[0]);
        Key::Read(address.into(), ty, self.pass.known.version(class))
    }

    fn forget_written(&mut self, inst: Inst) {
        for class in self.pass.aliases.written_by(self.old, inst) {
            self.pass.known.overwrite(class);
        }
    }

    /// What a store has put in memory is what the next load there gives.
    fn other(&mut self, inst: Inst, args: &[Value]) {
        self.copy_as(inst, self.old[inst].op.clone(), args);
        self.forget_written(inst);
        let (address, value) = match (&self.old[inst].op, args) {
            (Op::Store, [array, value, indices @ ..]) => ([&[*array], indices].concat(), *value),
            // The lanes of a scatter may overwrite each other.
            (Op::Write, &[buffer, offset, value]) if self.ty(offset).lanes() == 1 => (vec![buffer, offset], value),
            _ => return,
        };
        let key = self.read_key(inst, &address, self.ty(value));
        self.pass.known.insert(key, Values::from_slice(&[value]));
    }

    fn conditional(&mut self, inst: Inst, condition: Value, rare: bool) {
        let data = &self.old[inst];
        let mut budget = SELECT_BUDGET;
        let results = if let Some(bit) = self.constant(condition) {
            self.body(data.regions[usize::from(bit == 0)])
        } else if !rare && self.is_cheap_choice(inst, &mut budget) {
            let (taken, other) = (self.body(data.regions[0]), self.body(data.regions[1]));
            taken.into_iter().zip(other).map(|(a, b)| self.like(Prim::Select, &[condition, a, b])).collect()
        } else {
            let regions = [0, 1].map(|arm| self.scoped(|this| this.region(data.regions[arm])));
            let types = self.old.types(&data.results);
            let mut results = self.push(data.op.clone(), &[condition], &types, &regions);
            for (i, result) in results.iter_mut().enumerate() {
                let [a, b] = regions.map(|arm| self[arm].yields[i]);
                // An array's references are counted by who holds it, so its path stays as it is.
                if a == b && !types[i].is_memory() {
                    *result = a;
                }
            }
            results
        };
        self.bind_results(inst, &results);
    }

    fn is_cheap_choice(&self, inst: Inst, budget: &mut u32) -> bool {
        let data = &self.old[inst];
        let mut arms = data.regions.iter().flat_map(|&arm| &self.old[arm].insts);
        data.results.iter().all(|&result| !self.old.ty(result).is_memory())
            && arms.all(|&inner| {
                let data = &self.old[inner];
                let Some(left) = budget.checked_sub(cost::of(self.old, data)) else { return false };
                *budget = left;
                data.op.is_pure() || (data.op == Op::If { rare: false } && self.is_cheap_choice(inner, budget))
            })
    }

    fn scoped<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.pass.known.mark();
        let built = build(self);
        self.pass.known.rewind(mark);
        built
    }

    fn repeated(&mut self, inst: Inst, args: &[Value]) {
        let data = &self.old[inst];
        // A named loop stays for the schedule to find.
        if let Some(each) = counted(self.old, inst).filter(|each| each.info.name.is_empty()) {
            if self.pass.ranges.is_below(each.end, 0, each.start, inst) {
                return self.bind_results(inst, &args[2..]);
            }
            if self.pass.ranges.is_below(each.end, -1, each.start, inst) && each.info.plan == Plan::default() {
                let runs = self.prim(Prim::Lt, &args[..2], Scalar::Bool);
                let params = [&args[..1], &args[2..]].concat();
                let results = self.when(runs, &args[2..], |this| this.scoped(|this| this.splice(each.body, &params)));
                return self.bind_results(inst, &results);
            }
        }
        self.forget_written(inst);
        // One scope holds both regions of a `While`, since the second sees the first.
        let regions: Vec<Region> = match data.op {
            Op::While => self.scoped(|this| data.regions.iter().map(|&r| this.loop_region(inst, r)).collect()),
            _ => data.regions.iter().map(|&r| self.scoped(|this| this.loop_region(inst, r))).collect(),
        };
        let types = self.old.types(&data.results);
        let results = self.push(data.op.clone(), args, &types, &regions);
        self.bind_results(inst, &results);
        for (_, result, initial) in self.unchanged(inst) {
            self.bind(result, initial);
        }
    }

    fn loop_region(&mut self, inst: Inst, region: Region) -> Region {
        let old_params = &self.old[region].params;
        let types = self.old.types(old_params);
        let params = self.open(&types);
        self.bind_all(old_params, &params);
        for (param, _, initial) in self.unchanged(inst) {
            self.bind(param, initial);
        }
        let yields = self.body(region);
        self.close(&yields)
    }

    /// The old parameter and result, and the new initial value, of each scalar that a loop carries but never changes.
    fn unchanged(&mut self, inst: Inst) -> Vec<(Value, Value, Value)> {
        let (old, data) = (self.old, &self.old[inst]);
        if !matches!(data.op, Op::For(_) | Op::While) {
            return vec![];
        }
        let last = |values: &'_ [Value], i: usize| values[values.len() - data.results.len() + i];
        let mut found = vec![];
        for (i, &result) in data.results.iter().enumerate() {
            let (param, initial) = (last(&old[data.regions[0]].params, i), last(&data.args, i));
            let next = old[data.regions[data.regions.len() - 1]].yields[i];
            if (next == param || next == initial) && !old.ty(param).is_memory() {
                found.push((param, result, self.get(initial)));
            }
        }
        found
    }
}
