//! A loop nest that does nothing but fill one array.

use crate::loops::counted;
use crate::memory::has_effect;
use isobit_ir::{Function, Inst, InstData, Op, Order, Value};

pub struct Producer {
    pub nest: Inst,
    /// Each loop's variable, after the axis that it indexes.
    pub variables: Vec<(usize, Value)>,
    /// All that the loops hold, but each other and the stores.
    pub body: Vec<Inst>,
    /// They differ only in constant indices, as for the parts of complex numbers.
    stores: Vec<Inst>,
}

impl Producer {
    /// `alloc` makes the array.
    pub fn of(function: &Function, nest: Inst, alloc: &InstData) -> Option<Producer> {
        let (mut loops, mut body, mut stores, mut next) = (vec![], vec![], vec![], Some(nest));
        while let Some(inst) = next.take() {
            let each = counted(function, inst)
                .filter(|each| each.info.name.is_empty() && each.info.order == Order::Independent)?;
            loops.push(each);
            for &inner in &function[each.body].insts {
                let data = &function[inner];
                match data.op {
                    Op::Store if data.args[0] == alloc.results[0] => stores.push(inner),
                    _ if !function.inst_contains(inner, &|data| has_effect(function, data)) => body.push(inner),
                    _ if function[each.body].insts.last() == Some(&inner) && stores.is_empty() => next = Some(inner),
                    _ => return None,
                }
            }
        }
        let indices = |store: Inst| &function[store].args[2..];
        let first = indices(*stores.first()?);
        let mut variables = vec![];
        for each in loops {
            let axis = first.iter().position(|&index| index == each.variable)?;
            (function.integer(each.start) == Some(0) && each.end == alloc.args[axis]).then_some(())?;
            variables.push((axis, each.variable));
        }
        let is_plain = |(axis, &index): (usize, &Value)| match variables.iter().find(|&&(own, _)| own == axis) {
            Some(&(_, variable)) => index == variable,
            None => function.constant(index).is_some(),
        };
        let are_plain = stores.iter().all(|&store| indices(store).iter().enumerate().all(is_plain));
        are_plain.then_some(Producer { nest, variables, body, stores })
    }

    pub fn stored(&self, function: &Function) -> impl Iterator<Item = Value> {
        self.stores.iter().map(|&store| function[store].args[1])
    }

    /// The value that is stored where this load reads.
    pub fn element(&self, function: &Function, load: &InstData) -> Option<Value> {
        let sizes = &function.producer(load.args[0])?.args;
        let matches = |store: &&InstData| {
            let mut axes = store.args[2..].iter().zip(&load.args[1..]).zip(sizes);
            axes.all(|((&stored, &loaded), &size)| {
                function.constant(stored).is_none() || stored == loaded || function.integer(size) == Some(1)
            })
        };
        self.stores.iter().rev().map(|&store| &function[store]).find(matches).map(|store| store.args[1])
    }
}
