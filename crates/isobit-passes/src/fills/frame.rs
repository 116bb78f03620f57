//! Fills only the frame around the box that a nest then writes, as a stencil does its interior.

use crate::loops::counted;
use crate::rewrite::{Pass, Rewriter};
use crate::schedule::interchangeable;
use crate::shorthand::each;
use isobit_ir::range::{Poly, Ranges};
use isobit_ir::{Build, Function, Inst, InstData, Loop, Op, Order, Prim, Value, Values};

/// Up to so many elements at a row's end are stored one by one. A masked store that misses the cache waits much longer.
const NARROW_MARGIN: i128 = 4;

/// What the nest writes unless the kernel stops.
pub struct Interior {
    /// The first and the end index along each axis.
    bounds: Vec<(Poly, Poly)>,
    /// The elements before and after it along the last axis, if they are few.
    margins: Option<[i128; 2]>,
}

/// `nest` is the first to use the array after `fill`. The bounds are known where it stands.
pub fn interior(function: &Function, ranges: &Ranges, fill: Inst, nest: Inst) -> Option<Interior> {
    let (array, order) = (function[fill].args[0], interchangeable(function, nest));
    let mut uses = vec![];
    function.walk_inst(nest, &mut |inst| uses.extend(function[inst].args.contains(&array).then_some(inst)));
    let (&[store], body) = (&uses[..], function[*order.last()?].regions[0]) else { return None };
    let InstData { op: Op::Store, args, .. } = &function[store] else { return None };
    if !function[body].insts.contains(&store) || args.len() != 2 + order.len() {
        return None;
    }
    let bounds = |(&axis, &index): (&Inst, &Value)| {
        let each = counted(function, axis)?;
        let given = match function.producer(index) {
            Some(InstData { op: Op::Index { wraps: false, .. }, args, .. }) => args[0],
            _ => index,
        };
        let shift = ranges.exact(given).minus(&Poly::atom(each.variable))?;
        let ends = (ranges.exact(each.start).plus(&shift)?, ranges.exact(each.end).plus(&shift)?);
        let is_known = |end: &Poly| {
            end.atoms().all(|atom| !ranges.is_inside(atom, nest))
                && ranges.interval_of(end).is_some_and(|it| it.magnitude() < 1 << 62)
        };
        (is_known(&ends.0) && is_known(&ends.1)).then_some(ends)
    };
    let bounds: Vec<(Poly, Poly)> = order.iter().zip(&args[2..]).map(bounds).collect::<Option<_>>()?;
    let ((from, to), size) = (bounds.last()?, ranges.exact(*function[fill].args.last()?));
    let narrow = |margin: &Poly| margin.as_constant().filter(|count| (0..=NARROW_MARGIN).contains(count));
    let margins = narrow(from).zip(size.minus(to).as_ref().and_then(narrow)).map(Into::into);
    Some(Interior { bounds, margins })
}

pub fn fill_frame<P: Pass>(this: &mut Rewriter<P>, fill: Inst, interior: &Interior) {
    let (args, zero) = (this.args(fill), this.i64(0));
    let clamped = interior.bounds.iter().zip(&args[2..]).map(|((from, to), &size)| {
        let [from, to] = [from, to].map(|end| {
            let end = this.polynomial(end);
            this.min(end, size)
        });
        let from = this.max(from, zero);
        (from, this.max(from, to))
    });
    let (clamped, is_inside): (Vec<(Value, Value)>, _) = (clamped.collect(), this.bool(true));
    rows(this, &args, &clamped, interior.margins, &mut Values::new(), is_inside);
}

fn rows<P: Pass>(
    this: &mut Rewriter<P>,
    fill: &[Value],
    interior: &[(Value, Value)],
    margins: Option<[i128; 2]>,
    at: &mut Values,
    is_inside: Value,
) {
    let (zero, size, (from, to)) = (this.i64(0), fill[2 + at.len()], interior[at.len()]);
    let info = Loop::new("fill.auto", Order::Independent);
    if at.len() + 1 < interior.len() {
        this.for_loop(info, (zero, size), &[], |this, index, _| {
            let tests = [this.le(from, index), this.lt(index, to)];
            let is_inside = tests.into_iter().fold(is_inside, |all, test| this.and(all, test));
            at.push(index);
            rows(this, fill, interior, margins, at, is_inside);
            Values::new()
        });
        return;
    }
    let store = |this: &mut Rewriter<P>, index| this.effect(Op::Store, &[&fill[..2], &at[..], &[index]].concat());
    let store_all = |this: &mut Rewriter<P>, range| {
        this.for_loop(info.clone(), range, &[], |this, index, _| {
            store(this, index);
            Values::new()
        });
    };
    if let Some([before, after]) = margins {
        let least = this.i64((before + after) as i64);
        let has_room = this.le(least, size);
        let is_crossed = this.and(is_inside, has_room);
        this.branch(is_crossed, false, |this, is_crossed| {
            if is_crossed {
                for (origin, place) in (0..before).map(|it| (zero, it)).chain((-after..0).map(|it| (size, it))) {
                    let index = this.with_int(Prim::Add, origin, place);
                    store(this, index);
                }
            } else {
                store_all(this, (zero, size));
            }
            Values::new()
        });
        return;
    }
    let (two, from) = (this.i64(2), this.select(is_inside, from, to));
    each(this, (zero, two), |this, side| {
        let is_first = this.eq(side, zero);
        let range = (this.select(is_first, zero, to), this.select(is_first, from, size));
        store_all(this, range);
    });
}
