//! Computes a temporary array's elements where they are read, so that the array is never made.
//!
//! It takes only the arrays that array code makes, each filled by one nest of the compiler's own loops.

mod choice;
mod producer;
mod rows;
mod stretching;

use crate::rewrite::{Pass, Rewriter, rewrite};
use crate::tidy;
use isobit_ir::{Function, Inst, Op, Region, Value, Values};
use producer::Producer;
use rustc_hash::{FxHashMap, FxHashSet};

/// A producer may move into a nest that overwrites its inputs only once its own inputs have moved into it.
const MAX_ROUNDS: usize = 3;

/// `has_rows` says that a processor will run it, on arrays whose last axes are contiguous.
pub fn fuse(function: &Function, has_rows: bool) -> Function {
    let mut function = function.clone();
    for _ in 0..MAX_ROUNDS {
        let fused = choice::choose(&function);
        if fused.is_empty() {
            break;
        }
        let nests = fused.values().map(|producer| producer.nest).collect();
        function = tidy(&rewrite(&function, Fuse { fused: &fused, nests, computed: vec![] }));
    }
    let mut is_joined = false;
    while let Some(joined) = has_rows.then(|| rows::join_rows(&function)).flatten() {
        (function, is_joined) = (tidy(&joined), true);
    }
    if is_joined {
        function = tidy(&rows::shrink(&function));
    }
    stretching::split_off(&function).map_or(function, |split| tidy(&split))
}

struct Fuse<'a> {
    /// By array.
    fused: &'a FxHashMap<Value, Producer>,
    nests: FxHashSet<Inst>,
    /// For each open region, what producers have computed there, by the old array and the new indices. Without it, the
    /// two parts of a complex number would double the code with each statement.
    computed: Vec<FxHashMap<(Value, Values), Stored>>,
}

/// Each old value that a producer stores, and its new form.
type Stored = Vec<(Value, Value)>;

impl Pass for Fuse<'_> {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        let (old, data, fused) = (this.old, &this.old[inst], this.pass.fused);
        match data.op {
            Op::Alloc(_) if fused.contains_key(&data.results[0]) => {}
            Op::For(_) if this.pass.nests.contains(&inst) => {}
            Op::Load if let Some(producer) = fused.get(&data.args[0]) => {
                let indices = this.get_all(&data.args[1..]);
                let key = (data.args[0], producer.variables.iter().map(|&(axis, _)| indices[axis]).collect::<Values>());
                let known = this.pass.computed.iter().find_map(|region| region.get(&key)).cloned();
                let stored = known.unwrap_or_else(|| this.compute(producer, key));
                let element = producer.element(old, data).expect("each load was matched with a store");
                this.bind_results(inst, stored.iter().find(|it| it.0 == element).map(|it| it.1).as_slice());
            }
            _ => this.copy(inst),
        }
    }

    fn body(this: &mut Rewriter<Self>, region: Region) -> Values {
        this.pass.computed.push(FxHashMap::default());
        let yields = this.copy_body(region);
        this.pass.computed.pop();
        yields
    }
}

impl Rewriter<'_, Fuse<'_>> {
    fn compute(&mut self, producer: &Producer, key: (Value, Values)) -> Stored {
        producer.variables.iter().zip(&key.1).for_each(|(&(_, variable), &index)| self.bind(variable, index));
        producer.body.iter().for_each(|&inner| self.rewrite_inst(inner));
        let stored: Stored = producer.stored(self.old).map(|value| (value, self.get(value))).collect();
        self.pass.computed.last_mut().expect("a load is in a region").insert(key, stored.clone());
        stored
    }
}
