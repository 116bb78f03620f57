//! Gives each thread its own copy of the integer arrays in which a grid's additions collide, as a histogram's do.
//! Integer additions wrap, so the copies add up to what running in order gives.

use super::targets;
use crate::Machine;
use crate::loops::{Counted, counted, is_parallel, piece, pieces, saturating_product, threaded, trip_count};
use crate::rewrite::{Pass, Rewriter, rewrite};
use crate::schedule::{Schedule, names_of};
use isobit_ir::{
    Build, Function, Inst, InstData, Loop, MAX_RANK, Nesting, Op, Order, Prim, SiteId, Type, Value, Values,
};
use rustc_hash::FxHashMap;

/// A thread's share must be this many iterations, and this many for each element of its copies.
const LEAST_SHARE: i128 = 8192;
const ITERATIONS_PER_ELEMENT: i128 = 2;

/// It needs the `Index` instructions, which tell the arrays' sizes.
pub fn copy_integer_targets(function: &Function, schedule: &Schedule, machine: Machine) -> Function {
    if !machine.is_vector_cpu() || !function.contains(function.body, &|data| data.op == Op::Accumulate) {
        return function.clone();
    }
    rewrite(function, Copies { nesting: Nesting::new(function), schedule, in_grid: false })
}

struct Copies<'a> {
    nesting: Nesting,
    schedule: &'a Schedule,
    in_grid: bool,
}

impl Pass for Copies<'_> {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        let (old, in_grid) = (this.old, this.pass.in_grid);
        let grid = counted(old, inst).filter(|each| each.info.order == Order::Colliding);
        this.pass.in_grid |= grid.is_some() || is_parallel(&old[inst]);
        match grid.filter(|_| !in_grid).and_then(|each| Some((each, this.pass.shapes(old, inst, each)?))) {
            Some((each, shapes)) => this.shared_out(inst, each, &shapes),
            None => this.copy(inst),
        }
        this.pass.in_grid = in_grid;
    }
}

impl Copies<'_> {
    /// Each array that the grid adds to, with sizes that all its indices are checked against.
    fn shapes(&self, function: &Function, grid: Inst, each: Counted) -> Option<Vec<(Value, Values)>> {
        let (arrays, mut shapes, mut fits) = (targets(function, each.body), FxHashMap::default(), true);
        let size = |&index: &Value| match function.producer(index)? {
            InstData { op: Op::Index { .. }, args, .. } if !self.nesting.is_inside(function, args[1], grid) => {
                Some(args[1])
            }
            _ => None,
        };
        function.walk_inst(grid, &mut |inst| {
            let data = &function[inst];
            fits &= !names_of(&data.op).iter().any(|name| self.schedule.rebuilds(name));
            if data.op == Op::Accumulate && arrays.contains(&data.args[0]) {
                let sizes: Option<Values> = data.args[2..].iter().map(size).collect();
                let wraps = data.args[..2].iter().all(|&arg| function.element(arg).is_integer());
                fits &= wraps
                    && data.args.len() - 2 < MAX_RANK
                    && sizes.is_some()
                    && *shapes.entry(data.args[0]).or_insert(sizes.clone()) == sizes;
            }
        });
        arrays
            .iter()
            .map(|array| Some((*array, shapes.remove(array)??)))
            .collect::<Option<Vec<_>>>()
            .filter(|all| fits && !all.is_empty())
    }
}

impl Rewriter<'_, Copies<'_>> {
    fn shared_out(&mut self, inst: Inst, each: Counted, shapes: &[(Value, Values)]) {
        let (start, end, mut share) = (self.get(each.start), self.get(each.end), self.i64(LEAST_SHARE as i64));
        for (_, sizes) in shapes {
            let mut needed = self.i64(ITERATIONS_PER_ELEMENT as i64);
            self.get_all(sizes).into_iter().for_each(|size| needed = saturating_product(self, needed, size));
            share = self.max(share, needed);
        }
        let (count, threads) = (trip_count(self, start, end), self.op(Op::Threads, &[], Type::INDEX));
        let iterations =
            self.inner_counts(inst).into_iter().fold(count, |all, inner| saturating_product(self, all, inner));
        let parts = self.apply(Prim::Quotient, &[iterations, share]);
        let parts = self.min(parts, threads);
        let is_alone = self.with_int(Prim::Le, parts, 1);
        self.branch(is_alone, false, |this, is_alone| {
            if is_alone {
                this.copy(inst)
            } else {
                this.in_parts(each, shapes, count, parts)
            }
            Values::new()
        });
    }

    /// The counts of the grid's other axes, where they are known before it.
    fn inner_counts(&mut self, grid: Inst) -> Vec<Value> {
        let (old, mut counts, mut outer) = (self.old, vec![], grid);
        while let Some(&inner) = old[old[outer].regions[0]].insts.last()
            && let Some(each) = counted(old, inner)
            && [each.start, each.end].iter().all(|&bound| !self.pass.nesting.is_inside(old, bound, grid))
        {
            let bounds = self.get_all(&[each.start, each.end]);
            counts.push(trip_count(self, bounds[0], bounds[1]));
            outer = inner;
        }
        counts
    }

    fn in_parts(&mut self, each: Counted, shapes: &[(Value, Values)], count: Value, parts: Value) {
        let (zero, range, share) =
            (self.i64(0), (self.get(each.start), self.get(each.end)), pieces(self, count, parts));
        let arrays: Vec<(Value, Values)> =
            shapes.iter().map(|(array, sizes)| (self.get(*array), self.get_all(sizes))).collect();
        let allocate = |this: &mut Self, array: Value, sizes: &[Value]| {
            let ty = Type::Array(this.element(array), sizes.len() as u8);
            this.op(Op::Alloc(SiteId::SCRATCH), sizes, ty)
        };
        let all: Values =
            arrays.iter().map(|(array, sizes)| allocate(self, *array, &[&[parts], &sizes[..]].concat())).collect();
        self.for_loop(threaded(), (zero, parts), &[], |this, part, _| {
            // A thread works in memory of its own, which shares no cache line with another's.
            let own: Values = arrays.iter().map(|(array, sizes)| allocate(this, *array, sizes)).collect();
            for ((&copy, (_, sizes)), (old, _)) in own.iter().zip(&arrays).zip(shapes) {
                let element = this.element(copy);
                let nothing = this.bits(element, 0);
                this.effect(Op::Fill, &[&[copy, nothing], &sizes[..]].concat());
                this.bind(*old, copy);
            }
            let (range, info) = (piece(this, range, part, share), Loop::new(&each.info.name, Order::Colliding));
            this.for_loop(info, range, &[], |this, variable, _| this.splice(each.body, &[variable]));
            for ((&copy, &all), (_, sizes)) in own.iter().zip(&all).zip(&arrays) {
                this.each_element("", sizes, &mut Values::new(), &mut |this, at| {
                    let value = this.load(copy, at);
                    this.effect(Op::Store, &[&[all, value, part], at].concat());
                });
            }
            Values::new()
        });
        for (((old, _), (array, sizes)), &all) in shapes.iter().zip(&arrays).zip(&all) {
            self.bind(*old, *array);
            crate::shorthand::each(self, (zero, parts), |this, part| {
                this.each_element("", sizes, &mut Values::new(), &mut |this, at| {
                    let (before, value) = (this.load(*array, at), this.load(all, &[&[part], at].concat()));
                    let sum = this.add(before, value);
                    this.effect(Op::Store, &[&[*array, sum], at].concat());
                });
            });
        }
    }

    fn load(&mut self, array: Value, indices: &[Value]) -> Value {
        let element = self.element(array);
        self.op(Op::Load, &[&[array], indices].concat(), element)
    }
}
