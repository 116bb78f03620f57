//! Hands on, in a register, the element that one iteration of a `range` loop writes and the next one reads.

use crate::Schedule;
use crate::loops::{Counted, counted};
use crate::memory::{Accesses, Aliases, may_stop};
use crate::promote::uncanonical;
use crate::rewrite::{Pass, Rewriter, rewrite};
use isobit_ir::range::{Poly, Ranges};
use isobit_ir::{Build, Function, Inst, Op, Order, Value, Values};
use rustc_hash::FxHashMap;

/// A loop that carries a value cannot change places, so those that `schedule` rebuilds are left as they are.
pub fn carry_recurrences(function: &Function, schedule: &Schedule) -> Function {
    let (ranges, aliases) = (Ranges::new(function), Aliases::new(function));
    rewrite(function, Recurrences { ranges, aliases, schedule, carried: FxHashMap::default() })
}

struct Recurrences<'a> {
    ranges: Ranges<'a>,
    aliases: Aliases,
    schedule: &'a Schedule,
    /// By read.
    carried: FxHashMap<Inst, Value>,
}

struct Recurrence {
    read: Inst,
    /// The read's offset in the first iteration.
    first: Poly,
    /// What the iteration writes.
    next: Value,
}

impl Pass for Recurrences<'_> {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        let old = this.old;
        if let Some(value) = this.pass.carried.remove(&inst) {
            return this.bind_results(inst, &[value]);
        }
        let found = counted(old, inst).map(|each| (each, this.pass.recurrences(old, inst, each)));
        let Some((each, recurrences)) = found.filter(|(_, found)| !found.is_empty()) else { return this.copy(inst) };
        let (args, own) = (this.args(inst), each.initial.len());
        let runs = this.lt(args[0], args[1]);
        let results = this.when(runs, &args[2..], |this| {
            let mut initial = Values::from_slice(&args[2..]);
            for recurrence in &recurrences {
                let (buffer, offset) = (this.get(old[recurrence.read].args[0]), this.polynomial(&recurrence.first));
                initial.push(crate::shorthand::read(this, buffer, offset));
            }
            let results = this.for_loop(each.info.clone(), (args[0], args[1]), &initial, |this, variable, carried| {
                this.pass.carried.extend(recurrences.iter().map(|found| found.read).zip(carried[own..].to_vec()));
                let mut next = this.splice(each.body, &[&[variable], &carried[..own]].concat());
                next.extend(recurrences.iter().map(|found| this.get(found.next)));
                next
            });
            results[..own].into()
        });
        this.bind_results(inst, &results);
    }
}

impl Recurrences<'_> {
    fn recurrences(&self, function: &Function, inst: Inst, each: Counted) -> Vec<Recurrence> {
        let body = &function[each.body].insts;
        let writes = body.iter().any(|&inner| function[inner].op == Op::Write);
        if each.info.order != Order::Sequential || !writes || self.schedule.rebuilds(&each.info.name) {
            return vec![];
        }
        // A read after a check may be in range only because that has passed.
        let unchecked = &body[..body.iter().take_while(|&&inner| !function.inst_contains(inner, &may_stop)).count()];
        let recurrence = |accesses: Accesses| {
            let mut others = accesses.insts.iter().copied().filter(|&access| function[access].op != Op::Read);
            let write = others.next().filter(|write| others.next().is_none() && body.contains(write))?;
            let (Op::Write, &[buffer, offset, value]) = (&function[write].op, &function[write].args[..]) else {
                return None;
            };
            let (slope, rest) = self.ranges.wrapped(offset).linear_in(each.variable)?;
            if slope.atoms().chain(rest.atoms()).chain([buffer]).any(|part| self.ranges.is_inside(part, inst)) {
                return None;
            }
            let before = self.ranges.wrapped(offset).minus(&slope)?;
            let mut earlier = accesses.insts.iter().copied().take_while(|&access| access != write);
            let read = earlier.find(|read| {
                let address = &function[*read].args;
                unchecked.contains(read) && address[0] == buffer && self.ranges.wrapped(address[1]) == before
            })?;
            let first = before.substituted(each.variable, &self.ranges.wrapped(each.start))?;
            Some(Recurrence { read, first, next: uncanonical(function, value).unwrap_or(value) })
        };
        self.aliases.accesses_to_written(function, inst).into_iter().filter_map(recurrence).collect()
    }
}
