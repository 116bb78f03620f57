//! Slices out of a kernel the code that gives the sizes of its results, so that a caller can allocate them.

use crate::diagnostic::{Diagnostic, Result};
use crate::lower::Return;
use isobit_ir::{
    Builder, Def, Function, Inst, Loop, MAX_SIZE, Op, Order, Region, Scalar, Site, SiteId, Source, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub const INVALID_SIZE: &str = "an array's size must be from 0 to 2**48, but is {0}";

pub fn is_valid_size(b: &mut Builder, size: Value) -> Value {
    let (least, greatest) = (b.i64(0), b.i64(MAX_SIZE));
    let (above, below) = (b.le(least, size), b.le(size, greatest));
    b.and(above, below)
}

/// `sizes` are those of the function's results, joined over all its `returns`.
pub fn slice(
    function: &Function,
    sizes: &[Value],
    returns: &[Return],
    sites: &mut Vec<Site>,
    sources: &[Source],
) -> Result<Function> {
    let mut slicer = Slicer::new(function);
    let mut results = vec![];
    if !sizes.is_empty() {
        slicer.copy_early_checks();
    }
    for (place, &joined) in sizes.iter().enumerate() {
        // Where every `return` gives the same size, it does not matter which one is reached.
        let each: Vec<Option<Value>> =
            returns.iter().map(|statement| slicer.copy_pure(statement.sizes[place].0)).collect();
        results.push(each[0].filter(|_| each.iter().all(|size| *size == each[0])));
        if results[place].is_none() {
            slicer.need(joined).map_err(|load| {
                let message = "the shape of a returned array cannot depend on the contents of arrays";
                Diagnostic::at(sources, returns[0].at, message)
                    .with_note(Diagnostic::at(sources, function[load].at, "it depends on this"))
                    .with_help("return an array of the largest size, and with it the number of elements in use")
            })?;
        }
    }
    slicer.copy_needed(function.body);
    let results: Vec<Value> =
        results.iter().zip(sizes).map(|(pure, &joined)| pure.unwrap_or_else(|| slicer.copied(joined))).collect();
    let mut b = slicer.b;
    for (place, &size) in results.iter().enumerate() {
        b.at = returns[0].sizes[place].1;
        let holds = is_valid_size(&mut b, size);
        sites.push(Site { at: b.at, message: INVALID_SIZE.into(), values: vec![Scalar::I64] });
        b.effect(Op::Check(SiteId(sites.len() as u32 - 1)), &[holds, size]);
    }
    Ok(b.finish(&results))
}

struct Slicer<'f> {
    function: &'f Function,
    b: Builder,
    /// The instruction that each region belongs to.
    owners: FxHashMap<Region, Inst>,
    /// Whether each value comes from scalar parameters by primitives alone.
    is_pure: Vec<bool>,
    needed: FxHashSet<Value>,
    needed_insts: FxHashSet<Inst>,
    copies: FxHashMap<Value, Value>,
    /// The pure operations made so far, so that equal expressions get one value.
    made: FxHashMap<(Op, Vec<Value>, Type), Value>,
}

impl<'f> Slicer<'f> {
    fn new(function: &'f Function) -> Slicer<'f> {
        let (mut b, mut copies) = (Builder::new(&function.name), FxHashMap::default());
        let mut is_pure = vec![false; function.value_count()];
        for &param in function.params().iter().filter(|&&param| !function.ty(param).is_memory()) {
            copies.insert(
                param,
                if function.sizes.contains(&param) { b.size_param() } else { b.param(function.ty(param)) },
            );
            is_pure[param.index()] = true;
        }
        let mut owners = FxHashMap::default();
        function.walk(function.body, &mut |inst| {
            let data = &function[inst];
            owners.extend(data.regions.iter().map(|&region| (region, inst)));
            if data.op.is_pure()
                && data.args.iter().all(|&arg| is_pure[arg.index()] || function.constant(arg).is_some())
            {
                is_pure[data.results[0].index()] = true;
            }
        });
        let (needed, needed_insts, made) = Default::default();
        Slicer { function, b, owners, is_pure, needed, needed_insts, copies, made }
    }

    fn copied(&mut self, value: Value) -> Value {
        self.function
            .constant(value)
            .map_or_else(|| self.copies[&value], |bits| self.b.bits(self.function.ty(value), bits))
    }

    fn is_pure(&self, value: Value) -> bool {
        self.is_pure[value.index()] || self.function.constant(value).is_some()
    }

    /// Computes a pure value at the top level, wherever the kernel computes it.
    fn copy_pure(&mut self, value: Value) -> Option<Value> {
        let function = self.function;
        let (mut pending, mut missing) =
            (vec![Some(value).filter(|&value| self.is_pure(value))?], FxHashSet::default());
        while let Some(value) = pending.pop() {
            if let Some(data) =
                function.producer(value).filter(|_| !self.copies.contains_key(&value) && missing.insert(value))
            {
                pending.extend(&data.args);
            }
        }
        let mut missing: Vec<Value> = missing.into_iter().collect();
        missing.sort_unstable();
        for (value, data) in missing.into_iter().filter_map(|value| Some((value, function.producer(value)?))) {
            let key = (data.op.clone(), data.args.iter().map(|&arg| self.copied(arg)).collect(), function.ty(value));
            let copy = *self.made.entry(key).or_insert_with_key(|(op, args, ty)| self.b.op(op.clone(), args, *ty));
            self.copies.insert(value, copy);
        }
        Some(self.copied(value))
    }

    /// An `assert` on the parameters should be what is reported, not the size that it was there to rule out.
    fn copy_early_checks(&mut self) {
        let function = self.function;
        for data in function[function.body].insts.iter().map(|&inst| &function[inst]) {
            if matches!(data.op, Op::Check(_)) && data.args.iter().all(|&arg| self.is_pure(arg)) {
                let args: Vec<Value> = data.args.iter().filter_map(|&arg| self.copy_pure(arg)).collect();
                self.b.at = data.at;
                self.b.effect(data.op.clone(), &args);
            }
        }
    }

    /// Marks all that the value depends on. Fails with the instruction that reads an array, if one does.
    fn need(&mut self, value: Value) -> std::result::Result<(), Inst> {
        let function = self.function;
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            if !self.needed.insert(value) || self.copy_pure(value).is_some() {
                continue;
            }
            let (inst, place, is_param) = match function.def(value) {
                Def::Result(inst, place) => (inst, place, false),
                Def::Param(region, place) => (self.owners[&region], place, true),
                Def::Constant(_) => continue,
            };
            let data = &function[inst];
            let region = |i: usize| &function[data.regions[i]];
            self.needed_insts.insert(inst);
            match &data.op {
                Op::If { .. } => pending.extend([data.args[0], region(0).yields[place], region(1).yields[place]]),
                Op::While => pending.extend([
                    region(0).yields[0],
                    data.args[place],
                    data.results[place],
                    region(0).params[place],
                    region(1).yields[place],
                ]),
                Op::For(_) if is_param && place == 0 => {}
                Op::For(_) => {
                    let carried = place - usize::from(is_param);
                    pending.extend(&data.args[..2]);
                    pending.extend([
                        data.args[2 + carried],
                        data.results[carried],
                        region(0).params[1 + carried],
                        region(0).yields[carried],
                    ]);
                }
                Op::Reduce(_) if is_param => {}
                // A sum of products yields two factors for each result, so it is kept whole.
                Op::Reduce(_) if region(0).yields.len() > data.results.len() => {
                    pending.extend(data.args.iter().chain(&data.results).chain(&region(0).yields));
                }
                Op::Reduce(_) => pending.extend(data.args.iter().chain([&region(0).yields[place]])),
                _ if data.args.iter().any(|&arg| function.ty(arg).is_memory()) => return Err(inst),
                _ => pending.extend(&data.args),
            }
        }
        Ok(())
    }

    fn copy_needed(&mut self, region: Region) {
        for &inst in &self.function[region].insts {
            if self.needed_insts.contains(&inst) {
                self.copy_inst(inst);
            }
        }
    }

    /// Copies an instruction with only the results that are needed.
    fn copy_inst(&mut self, inst: Inst) {
        let function = self.function;
        let data = &function[inst];
        let is_kept: Vec<bool> =
            data.results.iter().map(|result| data.regions.is_empty() || self.needed.contains(result)).collect();
        // Lists that end in one value for each result keep those for the kept results.
        let kept = |values: &[Value]| -> Vec<Value> {
            let (fixed, each) = values.split_at(values.len() - is_kept.len());
            fixed.iter().chain(each.iter().zip(&is_kept).filter(|pair| *pair.1).map(|pair| pair.0)).copied().collect()
        };
        let is_loop = matches!(data.op, Op::For(_) | Op::While);
        let mut regions = vec![];
        for (i, &region) in data.regions.iter().enumerate() {
            let params =
                if is_loop && i == 0 { kept(&function[region].params) } else { function[region].params.to_vec() };
            self.copies.extend(params.iter().copied().zip(self.b.open(&function.types(&params))));
            self.copy_needed(region);
            let yields = if data.op == Op::While && i == 0 {
                function[region].yields.to_vec()
            } else {
                kept(&function[region].yields)
            };
            let yields: Vec<Value> = yields.into_iter().map(|value| self.copied(value)).collect();
            regions.push(self.b.close(&yields));
        }
        let args = if is_loop { kept(&data.args) } else { data.args.to_vec() };
        let args: Vec<Value> = args.into_iter().map(|value| self.copied(value)).collect();
        let op = if let Op::For(_) = data.op {
            Op::For(Box::new(Loop::new("", Order::Sequential)))
        } else {
            data.op.clone()
        };
        let results = kept(&data.results);
        self.b.at = data.at;
        self.copies.extend(results.iter().copied().zip(self.b.push(op, &args, &function.types(&results), &regions)));
    }
}
