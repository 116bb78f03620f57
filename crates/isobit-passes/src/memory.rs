//! Which memory an instruction touches, and which arrays may be the same.

use isobit_ir::{Function, Inst, InstData, Op, Value};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// Arrays of different classes share no element that the kernel writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Class {
    /// A parameter or allocation that is only ever known by this value.
    Alone(Value),
    /// Those that loops and branches carry.
    Carried,
}

pub struct Aliases {
    carried: FxHashSet<Value>,
}

impl Aliases {
    pub fn new(function: &Function) -> Aliases {
        let mut carried = FxHashSet::default();
        function.walk(function.body, &mut |inst| {
            let data = &function[inst];
            for &region in &data.regions {
                let values = [&data.args, &data.results, &function[region].params, &function[region].yields];
                carried.extend(values.into_iter().flatten().filter(|&&value| function.ty(value).is_memory()));
            }
        });
        Aliases { carried }
    }

    pub fn class(&self, array: Value) -> Class {
        if self.carried.contains(&array) { Class::Carried } else { Class::Alone(array) }
    }

    /// The classes that `inst`, or anything inside it, may write.
    pub fn written_by(&self, function: &Function, inst: Inst) -> FxHashSet<Class> {
        let mut classes = FxHashSet::default();
        function.walk_inst(inst, &mut |inner| {
            classes.extend(written(function, &function[inner]).map(|array| self.class(array)));
        });
        classes
    }

    /// For each class that `inst` may write, every instruction in it that uses that class.
    pub fn accesses_to_written(&self, function: &Function, inst: Inst) -> Vec<Accesses> {
        let written = self.written_by(function, inst);
        let mut by_class = BTreeMap::<Class, Vec<Inst>>::new();
        function.walk_inst(inst, &mut |inner| {
            let arrays = function[inner].args.iter().filter(|&&arg| function.ty(arg).is_memory());
            for class in arrays.map(|&array| self.class(array)).filter(|class| written.contains(class)) {
                by_class.entry(class).or_default().push(inner);
            }
        });
        by_class.into_values().map(|insts| Accesses { insts }).collect()
    }
}

pub struct Accesses {
    /// At least one, in the order written.
    pub insts: Vec<Inst>,
}

impl Accesses {
    /// The buffer and the offset, if all are reads and writes of the same ones.
    pub fn only_address(&self, function: &Function) -> Option<(Value, Value)> {
        let address = |&inst: &Inst| {
            let data = &function[inst];
            matches!(data.op, Op::Read | Op::Write).then(|| (data.args[0], data.args[1]))
        };
        address(&self.insts[0]).filter(|&first| self.insts.iter().all(|inst| address(inst) == Some(first)))
    }
}

/// The arrays that the instruction itself may write.
pub fn written(function: &Function, data: &InstData) -> impl Iterator<Item = Value> {
    let writes = matches!(data.op, Op::Store | Op::Write | Op::Accumulate | Op::AtomicAdd | Op::Fill | Op::Release)
        || matches!(data.op, Op::Stream(_) | Op::Call(_) | Op::Launch(_) | Op::Dispatch(_));
    data.args.iter().copied().filter(move |&arg| writes && function.ty(arg).is_memory())
}

/// Those of an access to an array that is not yet flattened.
pub fn indices(data: &InstData) -> Option<&[Value]> {
    match data.op {
        Op::Load => Some(&data.args[1..]),
        Op::Store | Op::Accumulate => Some(&data.args[2..]),
        _ => None,
    }
}

pub fn takes_memory(function: &Function, data: &InstData) -> bool {
    data.args.iter().any(|&arg| function.ty(arg).is_memory())
}

pub fn is_read(op: &Op) -> bool {
    matches!(op, Op::Load | Op::Read)
}

pub fn may_stop(data: &InstData) -> bool {
    matches!(data.op, Op::Check(_) | Op::Index { .. } | Op::Alloc(_) | Op::Launch(_) | Op::Dispatch(_))
}

/// Whether the instruction itself must run even if nothing uses its results.
pub fn has_effect(function: &Function, data: &InstData) -> bool {
    may_stop(data)
        || matches!(data.op, Op::Retain | Op::Barrier | Op::Prefetch)
        || written(function, data).next().is_some()
}
