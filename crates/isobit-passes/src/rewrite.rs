//! Copies a function into a new one, letting a pass say what each instruction becomes.

use isobit_ir::{Build, Builder, Def, Function, Inst, Location, Op, Region, Value, Values};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::ops::{Deref, DerefMut};

pub trait Pass: Sized {
    /// Builds the new form of `inst` and binds its results.
    fn inst(rewriter: &mut Rewriter<Self>, inst: Inst);

    /// Builds the new form of a region's instructions, and gives what it yields.
    fn body(rewriter: &mut Rewriter<Self>, region: Region) -> Values {
        rewriter.copy_body(region)
    }
}

/// The pass that changes nothing.
pub struct Verbatim;

impl Pass for Verbatim {
    fn inst(rewriter: &mut Rewriter<Self>, inst: Inst) {
        rewriter.copy(inst);
    }
}

/// Reads as the builder of the new function. Code may be copied many times: the latest binding of a value counts.
pub struct Rewriter<'f, P> {
    pub old: &'f Function,
    pub pass: P,
    builder: Builder,
    bindings: Vec<Option<Value>>,
}

pub fn rewrite<P: Pass>(old: &Function, pass: P) -> Function {
    let mut rewriter = Rewriter::new(old, pass);
    let results = rewriter.rewrite_function();
    rewriter.finish(&results)
}

/// Copies the body of `callee` to where `builder` stands, and gives its results.
pub fn inline(builder: &mut Builder, callee: &Function, args: &[Value]) -> Values {
    /// The copy belongs to the caller's line.
    struct AtCallSite(Location);
    impl Pass for AtCallSite {
        fn inst(rewriter: &mut Rewriter<Self>, inst: Inst) {
            rewriter.at = rewriter.pass.0;
            rewriter.copy(inst);
        }
    }
    let mut rewriter = Rewriter::new(callee, AtCallSite(builder.at));
    std::mem::swap(builder, &mut rewriter.builder);
    let results = rewriter.splice(callee.body, args);
    std::mem::swap(builder, &mut rewriter.builder);
    results
}

impl<'f, P: Pass> Rewriter<'f, P> {
    pub fn new(old: &'f Function, pass: P) -> Self {
        Rewriter { old, pass, builder: Builder::new(&old.name), bindings: vec![None; old.value_count()] }
    }

    pub fn finish(self, results: &[Value]) -> Function {
        self.builder.finish(results)
    }

    pub fn into_parts(self, results: &[Value]) -> (Function, P) {
        (self.builder.finish(results), self.pass)
    }

    /// Starts another function from the same old one, and gives back the builder of the one so far.
    pub fn replace_builder(&mut self, builder: Builder) -> Builder {
        std::mem::replace(&mut self.builder, builder)
    }

    pub fn rewrite_function(&mut self) -> Values {
        self.old.params().iter().for_each(|&param| self.copy_param(param));
        self.body(self.old.body)
    }

    pub fn copy_param(&mut self, old: Value) {
        let new = if self.old.sizes.contains(&old) { self.size_param() } else { self.builder.param(self.old.ty(old)) };
        self.bind(old, new);
    }

    pub fn bind(&mut self, old: Value, new: Value) {
        self.bindings[old.index()] = Some(new);
    }

    pub fn bind_all(&mut self, old: &[Value], new: &[Value]) {
        debug_assert_eq!(old.len(), new.len());
        old.iter().zip(new).for_each(|(&old, &new)| self.bind(old, new));
    }

    pub fn bind_results(&mut self, inst: Inst, new: &[Value]) {
        self.bind_all(&self.old[inst].results, new);
    }

    /// The new form of an old value.
    pub fn get(&mut self, old: Value) -> Value {
        match self.old.constant(old) {
            Some(bits) => self.builder.bits(self.old.ty(old), bits),
            None => self.bindings[old.index()].expect("a value is bound before it is used"),
        }
    }

    pub fn get_all(&mut self, old: &[Value]) -> Values {
        old.iter().map(|&value| self.get(value)).collect()
    }

    pub fn args(&mut self, inst: Inst) -> Values {
        self.get_all(&self.old[inst].args)
    }

    pub fn rewrite_inst(&mut self, inst: Inst) {
        self.builder.at = self.old[inst].at;
        P::inst(self, inst);
    }

    /// Rewrites a region's instructions into the current region.
    pub fn body(&mut self, region: Region) -> Values {
        let at = self.builder.at;
        let yields = P::body(self, region);
        self.builder.at = at;
        yields
    }

    pub fn copy_body(&mut self, region: Region) -> Values {
        self.old[region].insts.iter().for_each(|&inst| self.rewrite_inst(inst));
        self.get_all(&self.old[region].yields)
    }

    /// As `body`, with these values for the region's parameters.
    pub fn splice(&mut self, region: Region, params: &[Value]) -> Values {
        self.bind_all(&self.old[region].params, params);
        self.body(region)
    }

    /// Rewrites a region as a region.
    pub fn region(&mut self, region: Region) -> Region {
        let params = self.builder.open(&self.old.types(&self.old[region].params));
        let yields = self.splice(region, &params);
        self.builder.close(&yields)
    }

    pub fn copy(&mut self, inst: Inst) {
        let args = self.args(inst);
        self.copy_as(inst, self.old[inst].op.clone(), &args);
    }

    /// An old value, after copying once each instruction that it comes from and that `is_stale`.
    pub fn recompute(
        &mut self,
        value: Value,
        is_stale: &impl Fn(&P, Value) -> bool,
        done: &mut FxHashSet<Value>,
    ) -> Value {
        if let Def::Result(inst, _) = self.old.def(value)
            && is_stale(&self.pass, value)
            && done.insert(value)
        {
            self.old[inst].args.iter().for_each(|&arg| _ = self.recompute(arg, is_stale, done));
            self.copy(inst);
        }
        self.get(value)
    }

    /// Copies an instruction with another operation and operands. Its regions go through the pass.
    pub fn copy_as(&mut self, inst: Inst, op: Op, args: &[Value]) {
        let data = &self.old[inst];
        if let Op::Prim(prim) = op {
            let result = self.builder.apply_as(prim, args, self.old.element(data.results[0]));
            return self.bind(data.results[0], result);
        }
        let regions: SmallVec<[Region; 2]> = data.regions.iter().map(|&region| self.region(region)).collect();
        let results = self.builder.push(op, args, &self.old.types(&data.results), &regions);
        self.bind_results(inst, &results);
    }
}

impl<P> Deref for Rewriter<'_, P> {
    type Target = Builder;
    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl<P> DerefMut for Rewriter<'_, P> {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl<P> Build for Rewriter<'_, P> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

/// The values from outside that `regions` use, constants aside, in the order of first use.
pub fn free_values(function: &Function, regions: &[Region]) -> Vec<Value> {
    fn visit(function: &Function, region: Region, seen: &mut FxHashSet<Value>, free: &mut Vec<Value>) {
        let note = |values: &[Value], seen: &mut FxHashSet<Value>, free: &mut Vec<Value>| {
            free.extend(values.iter().filter(|&&value| function.constant(value).is_none() && seen.insert(value)));
        };
        seen.extend(&function[region].params);
        for &inst in &function[region].insts {
            note(&function[inst].args, seen, free);
            function[inst].regions.iter().for_each(|&inner| visit(function, inner, seen, free));
            seen.extend(&function[inst].results);
        }
        note(&function[region].yields, seen, free);
    }
    let (mut seen, mut free) = (FxHashSet::default(), vec![]);
    regions.iter().for_each(|&region| visit(function, region, &mut seen, &mut free));
    free
}

/// The values from outside that an instruction uses, as operands or in its regions.
pub fn inputs(function: &Function, inst: Inst) -> Vec<Value> {
    let mut inputs = free_values(function, &function[inst].regions);
    for &arg in &function[inst].args {
        if function.constant(arg).is_none() && !inputs.contains(&arg) {
            inputs.push(arg);
        }
    }
    inputs
}
