//! Drops a fill where every element is written before it is read.

mod frame;

use crate::loops::counted;
use crate::memory::indices;
use crate::rewrite::{Pass, Rewriter, rewrite};
use isobit_ir::range::{Poly, Ranges};
use isobit_ir::{Function, Inst, InstData, Op, Region, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::Cell;

/// An axis of constant size is looked at one index at a time, up to this many cases in all.
const MAX_CASES: i128 = 64;
/// A fill stays if this many steps do not show it needless.
const MAX_STEPS: u32 = 1024;
/// How far after a fill its array's first use is looked for. It keeps the pass linear.
const MAX_DISTANCE: usize = 4096;

pub fn drop_fills(function: &Function) -> Function {
    let ranges = Ranges::new(function);
    let mut needless = Needless::default();
    find_needless(function, &ranges, function.body, &mut needless);
    rewrite(function, needless)
}

#[derive(Default)]
struct Needless {
    fills: FxHashSet<Inst>,
    /// By nest: the fills of which a frame is left, to go just before it.
    frames: FxHashMap<Inst, Vec<(Inst, frame::Interior)>>,
}

impl Pass for Needless {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        for (fill, interior) in this.pass.frames.remove(&inst).unwrap_or_default() {
            frame::fill_frame(this, fill, &interior);
        }
        if !this.pass.fills.contains(&inst) {
            this.copy(inst);
        }
    }
}

fn find_needless(function: &Function, ranges: &Ranges, region: Region, needless: &mut Needless) {
    let insts = &function[region].insts;
    for (i, &inst) in insts.iter().enumerate() {
        let data = &function[inst];
        data.regions.iter().for_each(|&inner| find_needless(function, ranges, inner, needless));
        if data.op == Op::Fill {
            let cover =
                Cover { function, ranges, array: data.args[0], sizes: &data.args[2..], budget: MAX_STEPS.into() };
            let following = &insts[i + 1..insts.len().min(i + MAX_DISTANCE)];
            let whole = vec![None; cover.sizes.len()];
            if cover.is_covered(following, &whole, MAX_CASES) {
                needless.fills.insert(inst);
            } else if let Some(nest) = cover.first_use(following, &whole)
                && let Some(interior) = frame::interior(function, ranges, inst, nest)
            {
                needless.fills.insert(inst);
                needless.frames.entry(nest).or_default().push((inst, interior));
            }
        }
    }
}

struct Cover<'a> {
    function: &'a Function,
    ranges: &'a Ranges<'a>,
    array: Value,
    sizes: &'a [Value],
    budget: Cell<u32>,
}

/// Part of the array: one index on some axes, and all of the others.
type Slice = [Option<Poly>];

impl Cover<'_> {
    /// Whether `insts` write all of the slice before they use any of it in another way.
    fn is_covered(&self, insts: &[Inst], slice: &Slice, cases: i128) -> bool {
        let Some(left) = self.budget.get().checked_sub(1) else { return false };
        self.budget.set(left);
        let first = self.first_use(insts, slice);
        first.is_some_and(|first| self.covers(first, slice, cases) || self.is_covered_by_cases(insts, slice, cases))
    }

    fn first_use(&self, insts: &[Inst], slice: &Slice) -> Option<Inst> {
        insts.iter().copied().find(|&inst| self.function.inst_contains(inst, &|data| self.touches(data, slice)))
    }

    fn is_covered_by_cases(&self, insts: &[Inst], slice: &Slice, cases: i128) -> bool {
        let small = |axis: usize| self.function.integer(self.sizes[axis]).filter(|size| (1..=cases).contains(size));
        let Some((axis, size)) = free_axes(slice).find_map(|axis| Some((axis, small(axis)?))) else { return false };
        (0..size).all(|index| self.is_covered(insts, &fixed(slice, axis, Poly::constant(index)), cases / size))
    }

    fn covers(&self, inst: Inst, slice: &Slice, cases: i128) -> bool {
        let (function, data) = (self.function, &self.function[inst]);
        if data.op == Op::Store {
            return slice.iter().zip(&data.args[2..]).all(|(fixed, &index)| *fixed == Some(self.ranges.exact(index)));
        }
        if let Op::If { .. } = data.op {
            return data.regions.iter().all(|&arm| self.is_covered(&function[arm].insts, slice, cases));
        }
        let Some(each) = counted(function, inst).filter(|each| function.integer(each.start) == Some(0)) else {
            return false;
        };
        let variable = Poly::atom(each.variable);
        // If every access has the variable on one axis, each iteration has a slice to itself.
        let strays = |data: &InstData, axis: usize| {
            self.touches(data, slice) && indices(data).is_none_or(|at| self.ranges.exact(at[axis]) != variable)
        };
        let own_axis = free_axes(slice).find(|&axis| {
            self.ranges.is_below(self.sizes[axis], 0, each.end, inst)
                && !function.inst_contains(inst, &|data| strays(data, axis))
        });
        own_axis.is_some_and(|axis| self.is_covered(&function[each.body].insts, &fixed(slice, axis, variable), cases))
    }

    fn touches(&self, data: &InstData, slice: &Slice) -> bool {
        let is_elsewhere = |(fixed, &index): (&Option<Poly>, &Value)| {
            let constants = fixed.as_ref().and_then(Poly::as_constant).zip(self.function.integer(index));
            constants.is_some_and(|(a, b)| a != b)
        };
        let is_yielded = data.regions.iter().any(|&region| self.function[region].yields.contains(&self.array));
        is_yielded
            || (data.args.contains(&self.array)
                && indices(data).is_none_or(|at| !slice.iter().zip(at).any(is_elsewhere)))
    }
}

fn free_axes(slice: &Slice) -> impl Iterator<Item = usize> {
    (0..slice.len()).filter(|&axis| slice[axis].is_none())
}

fn fixed(slice: &Slice, axis: usize, index: Poly) -> Vec<Option<Poly>> {
    let mut narrower = slice.to_vec();
    narrower[axis] = Some(index);
    narrower
}
