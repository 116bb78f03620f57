//! Marks the loads of the arrays that a schedule stages, so that their names and axes outlast flattening.

use crate::rewrite::{Pass, Rewriter, rewrite};
use crate::{Schedule, ScheduleError};
use isobit_ir::range::{Poly, Ranges};
use isobit_ir::{Builder, Def, Function, Inst, Kernel, Name, Nesting, Op, ParamKind, SizeExpr, Value, Values};
use rustc_hash::FxHashMap;

/// The kernel's function, with an `Op::Element` after each such load.
pub fn mark_staged(kernel: &Kernel, schedule: &Schedule) -> Result<Function, ScheduleError> {
    let function = &kernel.function;
    let params = kernel.params.iter().zip(function.params()).filter(|&(_, &value)| function.ty(value).is_memory());
    let arrays: Vec<(&str, Value)> = params
        .map(|(param, &value)| (param.name.as_str(), value))
        .chain(kernel.local_arrays.iter().map(|(name, value)| (&**name, *value)))
        .collect();
    let mut staged = FxHashMap::default();
    for (wanted, step) in schedule.staged_arrays() {
        if !arrays.iter().any(|(name, _)| *name == &**wanted) {
            let names: Vec<&str> = arrays.iter().map(|(name, _)| *name).collect();
            let known =
                if names.is_empty() { "the kernel has none" } else { &format!("the arrays are {}", names.join(", ")) };
            return Err(ScheduleError { step, reason: format!("there is no array `{wanted}`; {known}") });
        }
        for &(_, array) in arrays.iter().filter(|(name, _)| *name == &**wanted) {
            if !keeps_shape(kernel, array) {
                let reason = format!("a loop or a branch may give `{wanted}` another shape, so it has no one copy");
                return Err(ScheduleError { step, reason });
            }
            staged.insert(array, wanted.clone());
        }
    }
    if staged.is_empty() {
        return Ok(function.clone());
    }
    Ok(rewrite(function, Mark { kernel, staged, origins: origins(function) }))
}

/// Whether all the arrays that loops and branches hand on in its place evidently have its shape.
fn keeps_shape(kernel: &Kernel, array: Value) -> bool {
    let (function, mut neighbours) = (&kernel.function, FxHashMap::<Value, Vec<Value>>::default());
    function.walk(function.body, &mut |inst| {
        let data = &function[inst];
        let inner = data.regions.iter().flat_map(|&region| [&function[region].params, &function[region].yields]);
        for values in inner.chain([&data.args]).filter(|_| !data.regions.is_empty()) {
            let pairs = values.iter().rev().zip(data.results.iter().rev());
            for (&value, &result) in pairs.filter(|(value, _)| function.ty(**value).is_memory()) {
                neighbours.entry(value).or_default().push(result);
                neighbours.entry(result).or_default().push(value);
            }
        }
    });
    let (mut family, mut seen) = (vec![], vec![array]);
    while let Some(member) = seen.pop() {
        family.push(member);
        seen.extend(neighbours.remove(&member).into_iter().flatten());
    }
    let ranges = Ranges::new(function);
    let shape = |member: Value| -> Option<Vec<Option<Poly>>> {
        let known = |size: &SizeExpr| match *size {
            SizeExpr::Constant(size) => Some(Poly::constant(size.into())),
            SizeExpr::Dim(dim) => Some(ranges.wrapped(function.params()[kernel.params.len() + dim]).clone()),
            _ => None,
        };
        match function.params().iter().position(|&param| param == member).map(|place| &kernel.params[place].kind) {
            Some(ParamKind::Array { shape, .. }) => Some(shape.iter().map(known).collect()),
            _ => {
                let made = function.producer(member).filter(|data| matches!(data.op, Op::Alloc(_)))?;
                Some(made.args.iter().map(|&size| Some(ranges.wrapped(size).clone())).collect())
            }
        }
    };
    let own = shape(array).filter(|sizes| sizes.iter().all(Option::is_some));
    family.into_iter().filter(|&member| member != array).filter_map(shape).all(|other| Some(other) == own)
}

/// For each array that a loop or a branch hands on, an earlier one of the same variable.
fn origins(function: &Function) -> FxHashMap<Value, Value> {
    let (nesting, mut origins) = (Nesting::new(function), FxHashMap::default());
    function.walk(function.body, &mut |inst| {
        let data = &function[inst];
        match data.op {
            Op::For(_) | Op::While => {
                for carried in [&data.results, &function[data.regions[0]].params] {
                    origins.extend(carried.iter().copied().rev().zip(data.args.iter().copied().rev()));
                }
            }
            Op::If { .. } => {
                for &arm in &data.regions {
                    let pairs = data.results.iter().copied().zip(function[arm].yields.iter().copied());
                    origins.extend(pairs.filter(|&(_, array)| !nesting.is_inside(function, array, inst)));
                }
            }
            _ => {}
        }
    });
    origins
}

struct Mark<'k> {
    kernel: &'k Kernel,
    /// By parameter or allocation.
    staged: FxHashMap<Value, Name>,
    origins: FxHashMap<Value, Value>,
}

impl Pass for Mark<'_> {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        let (old, data, kernel) = (this.old, &this.old[inst], this.pass.kernel);
        this.copy(inst);
        let array = data.args.first().copied().filter(|_| data.op == Op::Load);
        let origin = std::iter::successors(array, |array| this.pass.origins.get(array).copied()).last();
        let Some((&origin, name)) = origin.and_then(|origin| this.pass.staged.get_key_value(&origin)) else { return };
        let op = Op::Element(name.clone());
        let sizes: Values = match old.def(origin) {
            Def::Result(allocation, _) => this.args(allocation),
            Def::Param(_, place) if let ParamKind::Array { shape, .. } = &kernel.params[place].kind => {
                let dims = this.get_all(&old.params()[kernel.params.len()..]);
                shape.iter().map(|size| size_of(this, size, &dims)).collect()
            }
            _ => unreachable!("a named array is a parameter or an allocation"),
        };
        let args = [this.get_all(&data.results), this.args(inst), sizes].concat();
        this.copy_as(inst, op, &args);
    }
}

fn size_of(builder: &mut Builder, size: &SizeExpr, dims: &[Value]) -> Value {
    match size {
        SizeExpr::Constant(size) => builder.i64(*size),
        SizeExpr::Dim(dim) => dims[*dim],
        SizeExpr::Sum(a, b) | SizeExpr::Product(a, b) => {
            let (a, b) = (size_of(builder, a, dims), size_of(builder, b, dims));
            if matches!(size, SizeExpr::Sum(..)) { builder.add(a, b) } else { builder.mul(a, b) }
        }
    }
}

pub fn unmark(function: &Function) -> Function {
    struct Unmark;
    impl Pass for Unmark {
        fn inst(this: &mut Rewriter<Self>, inst: Inst) {
            let Op::Element(_) = this.old[inst].op else { return this.copy(inst) };
            let element = this.get(this.old[inst].args[0]);
            this.bind_results(inst, &[element]);
        }
    }
    rewrite(function, Unmark)
}

/// A marked read, after flattening.
#[derive(Clone, Copy)]
pub struct Access<'f> {
    pub mark: Inst,
    pub element: Value,
    pub buffer: Value,
    pub indices: &'f [Value],
    pub sizes: &'f [Value],
    pub strides: &'f [Value],
}

/// The reads in an instruction that are marked with this name. A mark may since have got its element in another way.
pub fn accesses<'f>(function: &'f Function, within: Inst, name: &str) -> Vec<Access<'f>> {
    let mut found = vec![];
    function.walk_inst(within, &mut |mark| {
        let data = &function[mark];
        if matches!(&data.op, Op::Element(marked) if **marked == *name)
            && function.producer(data.args[0]).is_some_and(|read| read.op == Op::Read && read.args[0] == data.args[1])
        {
            let [indices, sizes, strides] = [0, 1, 2].map(|part| {
                let rank = data.args.len() / 3;
                &data.args[2 + part * rank..][..rank]
            });
            found.push(Access { mark, element: data.args[0], buffer: data.args[1], indices, sizes, strides });
        }
    });
    found
}
