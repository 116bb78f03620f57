//! Adds integers in no more bits than their sum is used in, and multiplies small ones in pairs in a matrix product.
//!
//! Integer sums wrap, so they may be regrouped, and their low bits depend on the terms' low bits alone.

use crate::bounds::mark_checked;
use crate::loops::{counted, in_order, is_parallel, trip_count};
use crate::memory::takes_memory;
use crate::rewrite::{Pass, Rewriter, rewrite};
use crate::schedule::independent_chain;
use crate::{Machine, Schedule, simplify};
use isobit_ir::{Build, Function, Inst, Nesting, Op, Prim, Reduction, Region, Scalar, Type, Value, Values};
use rustc_hash::FxHashSet;

/// So many products of bytes add up to less than 2^31.
const MOST_BYTE_PRODUCTS: i64 = 1 << 15;

/// The loops that `schedule` names are not paired.
pub fn shorten_integer_sums(function: &Function, schedule: &Schedule, machine: Machine) -> Function {
    let is_integer_loop = |data: &isobit_ir::InstData| {
        matches!(data.op, Op::Reduce(_) | Op::For(_))
            && data.results.iter().any(|&sum| function.element(sum).is_integer())
    };
    if !machine.is_vector_cpu() || !function.contains(function.body, &is_integer_loop) {
        return function.clone();
    }
    let narrowed = simplify(&rewrite(
        function,
        Narrow { nesting: Nesting::new(function), needed_whole: needed_whole(function), short: None },
    ));
    // The single products that are left behind would keep a panel from holding the pairs.
    simplify(&rewrite(&narrowed, Pairs { schedule, grid_axes: 0 }))
}

/// The values that have another use than a conversion to an integer of up to 32 bits.
fn needed_whole(function: &Function) -> FxHashSet<Value> {
    let mut needed: FxHashSet<Value> = function.results().iter().copied().collect();
    function.walk(function.body, &mut |inst| {
        let data = &function[inst];
        let is_short = |to: Scalar| to.is_integer() && to.bits() <= 32;
        if data.op != Op::Prim(Prim::Cast) || !is_short(function.element(data.results[0])) {
            needed.extend(&data.args);
        }
        needed.extend(data.regions.iter().flat_map(|&region| &function[region].yields));
    });
    needed
}

fn is_sum(op: &Op) -> bool {
    matches!(op, Op::Reduce(info) if matches!(info.kind, Reduction::Sum | Reduction::Dot))
}

struct Narrow {
    nesting: Nesting,
    needed_whole: FxHashSet<Value>,
    /// Inside a nest that has two versions: the sums that a test has shown to fit 32 bits, or none in the other version.
    short: Option<Vec<Inst>>,
}

impl Narrow {
    /// The sums of products of bytes in a grid of several axes, whose counts are known before it.
    fn byte_sums(&self, function: &Function, nest: Inst) -> Vec<Inst> {
        let axes = independent_chain(function, nest);
        let Some(&innermost) = axes.last().filter(|_| axes.len() > 1) else { return vec![] };
        let is_byte = |factor: Value| source(function, factor).is_some_and(|from| function.element(from).bytes() == 1);
        let fits = |&inst: &Inst| {
            let data = &function[inst];
            let (true, &[count], &[sum]) = (is_sum(&data.op), &data.args[..], &data.results[..]) else { return false };
            let factors = match function[data.regions[0]].yields[..] {
                [term] => operands(function, source(function, term).unwrap_or(term), Prim::Mul),
                [a, b] => Some([a, b]),
                _ => None,
            };
            function.element(sum) == Scalar::I64
                && self.needed_whole.contains(&sum)
                && !self.nesting.is_inside(function, count, nest)
                && factors.is_some_and(|factors| {
                    matches!(function.element(factors[0]), Scalar::I32 | Scalar::I64)
                        && factors.into_iter().all(is_byte)
                })
        };
        function[function[innermost].regions[0]].insts.iter().copied().filter(fits).collect()
    }
}

/// The narrower integer that a value was converted from.
fn source(function: &Function, value: Value) -> Option<Value> {
    let (Prim::Cast, &[from]) = function.prim(value)? else { return None };
    (function.element(from).is_integer() && function.element(from).bits() < function.element(value).bits())
        .then_some(from)
}

fn operands(function: &Function, value: Value, wanted: Prim) -> Option<[Value; 2]> {
    function.prim(value).filter(|(prim, _)| *prim == wanted).map(|(_, args)| [args[0], args[1]])
}

impl Rewriter<'_, Narrow> {
    fn in_two_versions(&mut self, nest: Inst, sums: Vec<Inst>) {
        let (limit, mut is_long) = (self.i64(MOST_BYTE_PRODUCTS), self.bool(false));
        for &sum in &sums {
            let count = self.get(self.old[sum].args[0]);
            let is_over = self.lt(limit, count);
            is_long = self.or(is_long, is_over);
        }
        self.branch(is_long, true, |this, is_long| {
            this.pass.short = Some(if is_long { vec![] } else { sums.clone() });
            this.rewrite_inst(nest);
            Values::new()
        });
        self.pass.short = None;
    }
}

impl Pass for Narrow {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        let (old, data) = (this.old, &this.old[inst]);
        if this.pass.short.is_none()
            && let sums @ [_, ..] = &this.pass.byte_sums(old, inst)[..]
        {
            return this.in_two_versions(inst, sums.to_vec());
        }
        let is_too_wide = |sum: &Value| {
            matches!(old.element(*sum), Scalar::I64 | Scalar::U64) && !this.pass.needed_whole.contains(sum)
        };
        let is_short = this.pass.short.as_ref().is_some_and(|short| short.contains(&inst));
        if !is_short && (!is_sum(&data.op) || !data.results.iter().all(is_too_wide)) {
            let (mut op, args) = (data.op.clone(), this.args(inst));
            if this.pass.short.as_ref().is_some_and(Vec::is_empty) {
                mark_checked(&mut op);
            }
            return this.copy_as(inst, op, &args);
        }
        let (counts, variables) = (this.args(inst), this.open(&vec![Type::INDEX; data.args.len()]));
        let terms = this.splice(data.regions[0], &variables);
        let terms: Values = terms.into_iter().map(|term| this.cast(term, Scalar::I32)).collect();
        let region = this.close(&terms);
        let sums = this.push(data.op.clone(), &counts, &vec![Scalar::I32.into(); data.results.len()], &[region]);
        let sums: Values =
            sums.into_iter().zip(&data.results).map(|(sum, &wide)| this.cast(sum, old.element(wide))).collect();
        this.bind_results(inst, &sums);
    }
}

struct Pairs<'a> {
    schedule: &'a Schedule,
    grid_axes: usize,
}

/// A loop that adds up products in `i32`, of factors that fit 16 signed bits.
struct Products {
    body: Region,
    factors: [Value; 2],
}

impl Pass for Pairs<'_> {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        let (old, data) = (this.old, &this.old[inst]);
        let names = crate::schedule::names_of(&data.op);
        let applies = this.pass.grid_axes >= 2 && names.len() == 1 && !this.pass.schedule.names(&names[0]);
        let Some(products) = applies.then(|| products(old, inst)).flatten() else {
            let is_axis = usize::from(is_parallel(data) && counted(old, inst).is_some());
            this.pass.grid_axes += is_axis;
            this.copy(inst);
            return this.pass.grid_axes -= is_axis;
        };
        let (zero, nothing, args) = (this.i64(0), this.int(Scalar::I32, 0), this.args(inst));
        let (start, end, initial) =
            if let &[start, end, initial] = &args[..] { (start, end, initial) } else { (zero, args[0], nothing) };
        let count = trip_count(this, start, end);
        let pairs = this.with_int(Prim::Shr, count, 1);
        let info = isobit_ir::Loop { name: names[0].clone(), ..in_order() };
        let sum = this.for_loop(info, (zero, pairs), &[initial], |this, pair, sum| {
            let first = crate::shorthand::scaled(this, pair, 2, start);
            let second = this.with_int(Prim::Add, first, 1);
            let (low, high) = (this.factors(&products, first), this.factors(&products, second));
            let [a, b] = [0, 1].map(|side| {
                let (low, high) =
                    (this.with_int(Prim::And, low[side], 0xffff), this.with_int(Prim::Shl, high[side], 16));
                this.or(low, high)
            });
            let both = this.op(Op::PairProducts, &[a, b], Scalar::I32);
            Values::from_slice(&[this.add(sum[0], both)])
        });
        let odd = this.with_int(Prim::And, count, 1);
        let is_odd = this.ne(odd, zero);
        let sum = this.when(is_odd, &sum, |this| {
            let last = this.with_int(Prim::Sub, end, 1);
            let factors = this.factors(&products, last);
            let product = this.mul(factors[0], factors[1]);
            Values::from_slice(&[this.add(sum[0], product)])
        });
        this.bind_results(inst, &sum);
    }
}

impl Rewriter<'_, Pairs<'_>> {
    fn factors(&mut self, products: &Products, variable: Value) -> Values {
        let params = [variable, self.int(Scalar::I32, 0)];
        self.splice(products.body, &params[..self.old[products.body].params.len()]);
        self.get_all(&products.factors)
    }
}

fn products(function: &Function, inst: Inst) -> Option<Products> {
    let (data, body) = (&function[inst], *function[inst].regions.first()?);
    let only_reads = !function.contains(body, &|data| !data.op.is_pure() && data.op != Op::Read);
    if !only_reads || function.types(&data.results) != [Scalar::I32.into()] || takes_memory(function, data) {
        return None;
    }
    let factors = match (&function[body].yields[..], counted(function, inst)) {
        (&[next], Some(each)) => {
            let added = operands(function, next, Prim::Add)?;
            operands(function, added[1 - added.iter().position(|arg| each.carried.contains(arg))?], Prim::Mul)?
        }
        (&[term], None) if is_sum(&data.op) => operands(function, term, Prim::Mul)?,
        (&[a, b], None) if is_sum(&data.op) => [a, b],
        _ => return None,
    };
    // An element that is read at the sum so far would not be the same in another grouping.
    let carried = &function[body].params[1..];
    let uses =
        function[body].insts.iter().filter(|&&inner| function[inner].args.iter().any(|arg| carried.contains(arg)));
    let is_small = |&factor: &Value| {
        source(function, factor).is_some_and(|from| function.element(from).range().1 <= i16::MAX.into())
    };
    (uses.count() <= 1 && factors.iter().all(is_small)).then_some(Products { body, factors })
}
