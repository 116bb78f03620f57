//! What depends on the order of elements: running sums and products, and sorting.

use super::Array;
use super::lazy::indices;
use super::making::bit;
use super::reducing::Over;
use crate::diagnostic::Result;
use crate::independence::AccessKind;
use crate::lower::Lowerer;
use crate::lower::item::{Item, Number};
use crate::lower::types::{Dtype, Kind, Ty};
use crate::syntax::BinaryOp;
use isobit_ir::{Loop, Op, Order, Prim, Scalar, Type, Value};

/// From the indices and what is carried, to what is carried on.
type Step<'a, L> = dyn FnMut(&mut L, &[Value], Item) -> Result<Item> + 'a;

/// How a running value takes in the next element.
#[derive(Clone, Copy, PartialEq)]
pub enum Running {
    Sum,
    Product,
    Extreme(Prim),
}

impl Lowerer<'_> {
    /// The type of a running value, and a start that a real first element replaces exactly.
    fn running_start(&mut self, running: Running, own: Dtype, given: &Item) -> Result<(Dtype, Item)> {
        let wide = if own.ty.scalar.is_unsigned() { Scalar::U64 } else { Scalar::I64 };
        let is_widened = own.ty.kind() != Kind::Float && !matches!(running, Running::Extreme(_));
        let dtype =
            self.optional_dtype(given)?.unwrap_or(if is_widened { Dtype::real(Ty::typed(wide)) } else { own }).typed();
        let (scalar, zero) = (dtype.ty.scalar, Number::Float(-0.0));
        let start = match running {
            Running::Sum if dtype.is_complex => Item::complex(zero.clone(), zero),
            Running::Sum => zero.into(),
            Running::Product => bit(true),
            Running::Extreme(Prim::Min) if scalar.is_float() => Number::Float(f64::INFINITY).into(),
            Running::Extreme(_) if scalar.is_float() => Number::Float(f64::NEG_INFINITY).into(),
            Running::Extreme(Prim::Min) => Number::Int(scalar.range().1.into()).into(),
            Running::Extreme(_) => Number::Int(scalar.range().0.into()).into(),
        };
        Ok((dtype, self.cast_item(&start, dtype)?))
    }

    fn take_in(&mut self, running: Running, so_far: &Item, element: &Item) -> Result<Item> {
        let element = self.cast_item(element, self.dtype_of(so_far)?)?;
        match running {
            Running::Sum => self.plain_operator(BinaryOp::Add, so_far, &element),
            Running::Product => self.plain_operator(BinaryOp::Mul, so_far, &element),
            Running::Extreme(prim) => {
                let operands = [self.as_number(so_far.clone())?, self.as_number(element)?];
                Ok(self.extreme(prim, &operands, false)?.into())
            }
        }
    }

    /// Loops over these counts in order, carrying one number.
    fn fold(&mut self, counts: &[Value], start: Item, trips: &mut Vec<Value>, step: &mut Step<Self>) -> Result<Item> {
        let Some(&count) = counts.get(trips.len()) else { return step(self, trips, start) };
        let dtype = self.dtype_of(&start)?;
        let (initial, zero) = (self.values_as(&start, dtype)?, self.b.i64(0));
        let types = self.b.types(&initial);
        let params = self.b.open(&[&[Type::INDEX], types.as_slice()].concat());
        trips.push(params[0]);
        let next = self.fold(counts, Item::of_values(&params[1..], dtype), trips, step)?;
        let yields = self.values_as(&next, dtype)?;
        let (region, info) = (self.b.close(&yields), Box::new(Loop::new("", Order::Sequential)));
        let results = self.b.push(Op::For(info), &[&[zero, count], initial.as_slice()].concat(), &types, &[region]);
        Ok(Item::of_values(&results, dtype))
    }

    /// `np.prod`, which multiplies in order.
    pub fn product_along(&mut self, over: Over, dtype: &Item) -> Result<Item> {
        let array = self.array(over.array)?;
        let (_, start) = self.running_start(Running::Product, array.dtype(), dtype)?;
        self.each_line(Over { array: &array.into(), ..over }, false, |lowerer, line| {
            lowerer.fold(&line.counts(), start.clone(), &mut vec![], &mut |lowerer, trips, so_far| {
                let element = lowerer.read_term(line, trips)?;
                lowerer.take_in(Running::Product, &so_far, &element)
            })
        })
    }

    /// `np.cumsum` and its like.
    pub fn running(&mut self, running: Running, item: &Item, axis: &Item, dtype: &Item) -> Result<Item> {
        let (array, axis) = self.one_axis_or_flat(item, axis)?;
        // In memory, since a loop in order would compute an expression one element at a time.
        let array = Array::View(self.view(&array.into())?);
        let (dtype, start) = self.running_start(running, array.dtype(), dtype)?;
        let (result, mut others) = (self.temporary(dtype, &array.sizes())?, array.sizes());
        let count = others.remove(axis);
        self.each(&others, Order::Independent, |lowerer, at| {
            let mut step = |lowerer: &mut Self, trips: &[Value], so_far: Item| {
                let mut indices = indices(at);
                indices.insert(axis, trips[0]);
                let element = lowerer.read_at(&array, &indices)?;
                let (next, place) =
                    (lowerer.take_in(running, &so_far, &element)?, lowerer.element_at(&result, &indices));
                lowerer.store_item(&place, &next).map(|()| next)
            };
            lowerer.fold(&[count], start, &mut vec![], &mut step).map(drop)
        })?;
        Ok(result.into())
    }

    /// An unsigned integer that orders as the number does, with NaN last and the zeros equal.
    fn sort_key(&mut self, number: &Number) -> Value {
        let (value, ty) = (self.value(number), number.ty().scalar);
        let sign = if ty.is_float() || ty.is_signed() { ty.sign_bit().into() } else { 0 };
        let key = if ty.is_float() {
            let zero = self.b.bits(ty, 0);
            let value = self.b.add(value, zero);
            let value = self.b.canonical(value);
            let bits = self.b.bitcast(value, ty.signed());
            let below = self.b.with_int(Prim::Shr, bits, i128::from(ty.bits()) - 1);
            let flipped = self.b.with_int(Prim::Or, below, sign);
            self.b.apply(Prim::Xor, &[bits, flipped])
        } else {
            self.b.with_int(Prim::Xor, value, sign)
        };
        let key = self.b.cast(key, ty.unsigned());
        self.b.cast(key, Scalar::U64)
    }

    /// `np.sort`, or `np.argsort` if it `gives_order`.
    pub fn sort(&mut self, item: &Item, axis: &Item, gives_order: bool) -> Result<Item> {
        let (array, axis) = self.one_axis_or_flat(item, axis)?;
        let array = Array::View(self.view(&array.into())?);
        let (sizes, dtype) = (array.sizes(), array.dtype());
        if dtype.is_complex {
            return Err(
                self.fail("complex numbers have no order", "sort by `np.argsort(z.real)` or `np.argsort(abs(z))`")
            );
        }
        let result = self.temporary(if gives_order { Dtype::real(Ty::typed(Scalar::I64)) } else { dtype }, &sizes)?;
        let mut others = sizes;
        let count = others.remove(axis);
        // The routine needs as much room again to work in.
        let room = self.b.add(count, count);
        self.each(&others, Order::Independent, |lowerer, line| {
            let along = |index: Value| [&indices(line)[..axis], &[index], &indices(line)[axis..]].concat();
            let keys = lowerer.allocate(Dtype::real(Ty::typed(Scalar::U64)), &[room])?;
            let order = lowerer.allocate(Dtype::real(Ty::typed(Scalar::I64)), &[room])?;
            lowerer.each(&[count], Order::Independent, |lowerer, at| {
                let element = lowerer.read_at(&array, &along(at[0].index))?;
                let key = lowerer.sort_key(&lowerer.as_number(element)?);
                [(&keys, key), (&order, at[0].index)].into_iter().try_for_each(|(private, value)| {
                    let place = lowerer.element_at(private, &[at[0].index]);
                    lowerer.write(&place, value, AccessKind::Write)
                })
            })?;
            lowerer.b.effect(Op::Call("sort_by_keys".into()), &[keys.root, order.root, room, room]);
            lowerer.each(&[count], Order::Independent, |lowerer, at| {
                let (place, target) =
                    (lowerer.element_at(&order, &[at[0].index]), lowerer.element_at(&result, &along(at[0].index)));
                let from = lowerer.load(&place);
                let origin = along(lowerer.value(&from));
                let element = if gives_order { from.into() } else { lowerer.read_at(&array, &origin)? };
                lowerer.store_item(&target, &element)
            })
        })?;
        Ok(result.into())
    }
}
