//! Drops the arrays that are only ever stored to, which joining leaves of those that hand a value from one grid on.

use crate::rewrite::{Pass, Rewriter, rewrite};
use isobit_ir::{Function, Inst, Op, Value};
use rustc_hash::FxHashSet;

pub fn drop_unread_arrays(function: &Function) -> Function {
    struct Unread(FxHashSet<Value>);
    impl Pass for Unread {
        fn inst(this: &mut Rewriter<Self>, inst: Inst) {
            let data = &this.old[inst];
            if !data.args.iter().chain(&data.results).any(|value| this.pass.0.contains(value)) {
                this.copy(inst);
            }
        }
    }
    let (mut made, mut used) = (FxHashSet::default(), FxHashSet::from_iter(function.results().iter().copied()));
    function.walk(function.body, &mut |inst| {
        let data = &function[inst];
        match data.op {
            Op::Alloc(_) => made.extend(data.results.iter().copied()),
            Op::Store | Op::Fill => {}
            _ => used.extend(data.args.iter().chain(data.regions.iter().flat_map(|&inner| &function[inner].yields))),
        }
    });
    rewrite(function, Unread(&made - &used))
}
