//! Reading and building counted loops.

use isobit_ir::{Builder, Function, Inst, InstData, Loop, Op, Order, Plan, Prim, Region, Value};

/// The parts of a `For`.
#[derive(Clone, Copy)]
pub struct Counted<'f> {
    pub info: &'f Loop,
    pub start: Value,
    pub end: Value,
    pub initial: &'f [Value],
    pub body: Region,
    pub variable: Value,
    pub carried: &'f [Value],
}

pub fn counted(function: &Function, inst: Inst) -> Option<Counted<'_>> {
    let data = &function[inst];
    let Op::For(info) = &data.op else { return None };
    let (body, params) = (data.regions[0], &function[data.regions[0]].params);
    let (start, end, initial) = (data.args[0], data.args[1], &data.args[2..]);
    Some(Counted { info, start, end, initial, body, variable: params[0], carried: &params[1..] })
}

impl Counted<'_> {
    pub fn constant_count(&self, function: &Function) -> Option<i128> {
        Some((function.integer(self.end)? - function.integer(self.start)?).max(0))
    }

    /// A bound on the count that is plain from the loop's operands, as after a split.
    pub fn largest_count(&self, function: &Function) -> Option<i128> {
        self.constant_count(function).or_else(|| match function.prim(self.end)? {
            (Prim::Min, arms) if function.integer(self.start) == Some(0) => {
                arms.iter().find_map(|&arm| function.integer(arm)).map(|count| count.max(0))
            }
            _ => None,
        })
    }
}

/// A loop of the compiler's own that runs in order.
pub fn in_order() -> Loop {
    Loop::new("", Order::Sequential)
}

/// A loop of the compiler's own whose iterations are independent.
pub fn independent(plan: Plan) -> Loop {
    Loop { plan, ..Loop::new("", Order::Independent) }
}

/// A loop of the compiler's own that threads share.
pub fn threaded() -> Loop {
    independent(Plan { parallel: true, ..Plan::default() })
}

pub fn is_loop(op: &Op) -> bool {
    matches!(op, Op::For(_) | Op::While | Op::Reduce(_))
}

/// A loop whose iterations may run in any order, or a reduction.
pub fn is_parallel(data: &InstData) -> bool {
    match &data.op {
        Op::For(info) => info.order == Order::Independent,
        op => matches!(op, Op::Reduce(_)),
    }
}

/// The number of iterations from `start` to `end`.
pub fn trip_count(builder: &mut Builder, start: Value, end: Value) -> Value {
    let last = builder.max(start, end);
    builder.sub(last, start)
}

/// A product that would wrap becomes a length that no machine has room for.
pub fn saturating_product(builder: &mut Builder, a: Value, b: Value) -> Value {
    let product = builder.mul(a, b);
    if builder.integer(a) == Some(1) {
        return product;
    }
    let high = builder.apply(Prim::MulHigh, &[a, b]);
    let (carries, negative) = (builder.with_int(Prim::Ne, high, 0), builder.with_int(Prim::Lt, product, 0));
    let (wraps, largest) = (builder.or(carries, negative), builder.i64(i64::MAX));
    builder.select(wraps, largest, product)
}

/// How many pieces of `size` cover `count`. The count is not negative, and the size is positive.
pub fn pieces(builder: &mut Builder, count: Value, size: Value) -> Value {
    let last = builder.with_int(Prim::Sub, count, 1);
    let last_piece = builder.apply(Prim::FloorDiv, &[last, size]);
    builder.with_int(Prim::Add, last_piece, 1)
}

/// The least power of two that is at least `count`, which is positive.
pub fn power_of_two_from(builder: &mut Builder, count: Value) -> Value {
    let below = builder.with_int(Prim::Sub, count, 1);
    let (one, width, unused) = (builder.i64(1), builder.i64(64), builder.apply(Prim::Clz, &[below]));
    let exponent = builder.sub(width, unused);
    builder.apply(Prim::Shl, &[one, exponent])
}

/// The bounds of piece `number` of `start..end`.
pub fn piece(builder: &mut Builder, (start, end): (Value, Value), number: Value, size: Value) -> (Value, Value) {
    let skipped = builder.mul(number, size);
    let from = builder.add(start, skipped);
    let left = builder.sub(end, from);
    let length = builder.min(size, left);
    (from, builder.add(from, length))
}

pub fn plan_mut(op: &mut Op) -> Option<&mut Plan> {
    match op {
        Op::For(info) => Some(&mut info.plan),
        Op::Reduce(info) => Some(&mut info.plan),
        _ => None,
    }
}

pub fn plan(op: &Op) -> Plan {
    match op {
        Op::For(info) => info.plan,
        Op::Reduce(info) => info.plan,
        _ => Plan::default(),
    }
}
