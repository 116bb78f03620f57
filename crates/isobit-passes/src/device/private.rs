//! Gives the arrays that a launch's iterations make their memory, since a device has no heap.
//!
//! A fixed number of workers, threads or blocks, take the iterations in turn. The host allocates each array for all of
//! them at once. Threads' elements are interleaved, so that their accesses coalesce.

use super::{allocates, is_bound};
use crate::loops::{Counted, counted, in_order, is_loop, pieces};
use crate::memory::{Aliases, Class};
use crate::rewrite::{Pass, Rewriter, rewrite};
use isobit_ir::{Binding, Build, Function, Inst, InstData, Nesting, Op, Prim, Scalar, Value, Values};
use rustc_hash::FxHashMap;

/// There are fewer workers if their arrays would take more than this.
const WORKERS_BYTES: i64 = 256 << 20;
/// Enough to fill any device.
const MOST_THREADS: i64 = 1 << 18;
const MOST_BLOCKS: i64 = 1 << 11;
/// No device has room for an array that is longer.
const LONGEST: i64 = 1 << 40;

/// Whether each array that the loop makes has a length that is known outside it, is dead when it is made again,
/// and shares no name with an array from outside, whose elements lie otherwise.
pub fn can_be_private(function: &Function, launch: Inst, nesting: &Nesting, aliases: &Aliases) -> bool {
    let may_be_carried = |data: &_| allocates(data) && aliases.class(data.results[0]) == Class::Carried;
    let is_outer = |&array: &Value| function.ty(array).is_memory() && !nesting.is_inside(function, array, launch);
    let hands_on_outer = |data: &InstData| {
        data.regions.iter().any(|&region| data.args.iter().chain(&function[region].yields).any(is_outer))
    };
    if function.inst_contains(launch, &may_be_carried) && function.inst_contains(launch, &hands_on_outer) {
        return false;
    }
    !function.inst_contains(launch, &|data| {
        if allocates(data) {
            return nesting.is_inside(function, data.args[0], launch);
        }
        is_loop(&data.op)
            && data.results.iter().any(|&result| function.ty(result).is_memory())
            && data.regions.iter().any(|&region| function.contains(region, &may_be_carried))
    })
}

/// A launch that makes arrays has one loop that is bound to the grid or to blocks, from zero.
pub fn give_workers_arrays(function: &Function) -> Function {
    rewrite(function, Private { nesting: Nesting::new(function), worker: None, memory: FxHashMap::default() })
}

struct Private {
    nesting: Nesting,
    worker: Option<Worker>,
    /// For each allocation, the workers' buffer, and whether the length is one that there may be room for.
    memory: FxHashMap<Inst, (Value, Value)>,
}

/// Element `i` of one of its arrays is at `first + i * stride`.
#[derive(Clone, Copy)]
struct Worker {
    launch: Inst,
    first: Value,
    stride: Value,
}

impl Pass for Private {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        let (old, data) = (this.old, &this.old[inst]);
        let Some(worker) = this.pass.worker else {
            return match counted(old, inst).filter(|_| is_bound(data) && old.inst_contains(inst, &allocates)) {
                Some(each) => this.by_workers(inst, each),
                None => this.copy(inst),
            };
        };
        let is_private = |buffer| {
            this.pass.nesting.is_inside(old, buffer, worker.launch)
                && !old.producer(buffer).is_some_and(|data| matches!(data.op, Op::Scratch(_) | Op::Shared(_)))
        };
        match data.op {
            Op::Retain | Op::Release => {}
            Op::Alloc(site) => {
                let ((buffer, fits), length) = (this.pass.memory[&inst], this.get(data.args[0]));
                this.effect(Op::Check(site), &[fits, length]);
                this.bind_results(inst, &[buffer]);
            }
            Op::Read | Op::Write | Op::AtomicAdd if is_private(data.args[0]) => {
                let mut args = this.args(inst);
                let skipped = this.mul(args[1], worker.stride);
                args[1] = this.add(worker.first, skipped);
                this.copy_as(inst, data.op.clone(), &args);
            }
            _ => this.copy(inst),
        }
    }
}

impl Rewriter<'_, Private> {
    fn by_workers(&mut self, launch: Inst, each: Counted) {
        let (old, mut allocations) = (self.old, vec![]);
        old.walk_inst(launch, &mut |inst| allocations.extend(allocates(&old[inst]).then_some(inst)));
        let (zero, one, count) = (self.i64(0), self.i64(1), self.get(each.end));

        // Arrays that are swapped must be laid out alike, so all have the room of the longest.
        let (mut longest, mut fitting) = (zero, vec![]);
        for &inst in &allocations {
            let length = self.get(old[inst].args[0]);
            let unsigned = self.bitcast(length, Scalar::U64);
            let fits = self.with_int(Prim::Le, unsigned, LONGEST.into());
            let length = self.select(fits, length, zero);
            longest = self.max(longest, length);
            fitting.push(fits);
        }
        let are_blocks = matches!(each.info.plan.bind, Some(Binding::Block(_)));
        let element_bytes: usize = allocations.iter().map(|&inst| old.element(old[inst].results[0]).bytes()).sum();
        let (room, divisor) = (self.i64(WORKERS_BYTES / element_bytes as i64), self.max(longest, one));
        let affordable = self.apply(Prim::Quotient, &[room, divisor]);
        let affordable = self.max(affordable, one);
        let most = self.with_int(Prim::Min, affordable, if are_blocks { MOST_BLOCKS } else { MOST_THREADS }.into());
        let workers = self.min(most, count);

        let length = self.mul(longest, workers);
        for (&inst, fits) in allocations.iter().zip(fitting) {
            self.at = old[inst].at;
            let buffer = self.op(old[inst].op.clone(), &[length], old.ty(old[inst].results[0]));
            self.pass.memory.insert(inst, (buffer, fits));
        }
        self.for_loop(each.info.clone(), (zero, workers), &[], |this, worker, _| {
            let (first, stride) = if are_blocks { (this.mul(worker, longest), one) } else { (worker, workers) };
            this.pass.worker = Some(Worker { launch, first, stride });
            let left = this.sub(count, worker);
            let turns = pieces(this, left, workers);
            this.for_loop(in_order(), (zero, turns), &[], |this, turn, _| {
                let skipped = this.mul(turn, workers);
                let variable = this.add(skipped, worker);
                this.splice(each.body, &[variable])
            });
            Values::new()
        });
        self.pass.worker = None;
        for inst in allocations {
            let (buffer, _) = self.pass.memory[&inst];
            self.effect(Op::Release, &[buffer]);
        }
    }
}
