//! Arrays from numbers: filled ones, ranges, identities and literals.

use super::Array;
use crate::diagnostic::Result;
use crate::lower::item::{Item, Number};
use crate::lower::ranges::Range;
use crate::lower::types::{Dtype, Kind, Ty};
use crate::lower::{Lowerer, Mode};
use crate::syntax::{BinaryOp, Comparison};
use isobit_ir::{Op, Prim, Scalar, Value};

const F64: Dtype = Dtype::real(Ty::typed(Scalar::F64));
const I64: Dtype = Dtype::real(Ty::typed(Scalar::I64));

pub fn int(value: Value) -> Item {
    Item::computed(value, Ty::INT)
}

/// 0 or 1, in whatever type it meets.
pub fn bit(value: bool) -> Item {
    Number::Bool(value).into()
}

impl Lowerer<'_> {
    pub fn sizes_in(&mut self, shape: &Item) -> Result<Vec<Value>> {
        self.check_rank(shape.members().len())?;
        shape.members().iter().map(|size| self.as_index(size.clone(), "a size")).collect()
    }

    pub fn valid_shape(&mut self, shape: &Item) -> Result<Vec<Value>> {
        let sizes = self.sizes_in(shape)?;
        sizes.iter().for_each(|&size| self.check_size(size));
        Ok(sizes)
    }

    /// `np.full`, and so `np.zeros` and the others. `default` is the type where none is given.
    pub fn full(&mut self, shape: &Item, value: &Item, dtype: &Item, default: Option<Dtype>) -> Result<Item> {
        if self.frame().function.is_none() {
            let help = "make it in the kernel, pass it as an argument, or write a table with `np.array((…))`";
            return Err(self.fail("an array cannot be made at the module level", help));
        }
        let (sizes, natural) = (self.sizes_in(shape)?, default.map_or_else(|| self.dtype_of(value), Ok)?);
        let dtype = self.optional_dtype(dtype)?.unwrap_or(natural).typed();
        if dtype.is_complex || !matches!(value, Item::Number(_)) {
            let view = self.allocate(dtype, &sizes)?;
            return self.assign_view(&view, None, value).map(|()| view.into());
        }
        let value = self.stored_value(&self.as_number(value.clone())?, dtype.ty.scalar)?;
        let (view, root_sizes) = match self.mode {
            Mode::Kernel => (self.allocate(dtype, &sizes)?, sizes),
            Mode::Routine => self.scratch(dtype.ty.scalar, &sizes)?,
        };
        self.b.effect(Op::Fill, &[&[view.root, value], root_sizes.as_slice()].concat());
        Ok(view.into())
    }

    pub fn constant_array(&mut self, shape: &Item, value: bool, dtype: &Item) -> Result<Item> {
        self.full(shape, &bit(value), dtype, Some(F64))
    }

    pub fn full_like(&mut self, model: &Item, value: &Item, dtype: &Item, shape: &Item) -> Result<Item> {
        let model = self.array(model)?;
        let own = Item::tuple(model.sizes().into_iter().map(int).collect());
        self.full(if shape.is_none() { &own } else { shape }, value, dtype, Some(model.dtype()))
    }

    pub fn arange(&mut self, [start, stop, step]: [&Item; 3], dtype: &Item) -> Result<Item> {
        let [zero, one] = [0, 1].map(|number| Item::Number(Number::Int(number.into())));
        let (start, stop) = if stop.is_none() { (&zero, start) } else { (start, stop) };
        let bounds = [start, stop, if step.is_none() { &one } else { step }];
        let numbers = bounds.iter().map(|&bound| self.as_number(bound.clone())).collect::<Result<Vec<_>>>()?;
        let is_whole = numbers.iter().all(|number| number.ty().kind() != Kind::Float);
        let dtype = self.optional_dtype(dtype)?.map_or(if is_whole { I64 } else { F64 }, Dtype::typed);
        let length = if is_whole {
            let [start, stop, step] = [0, 1, 2].map(|place| self.convert(&numbers[place], Scalar::I64));
            self.check_step(step);
            self.length(&Range { start, stop, step })
        } else {
            let moves = self.truth(bounds[2])?;
            self.check(moves, "the step is zero".into(), &[]);
            let distance = self.plain_operator(BinaryOp::Sub, stop, start)?;
            let steps = self.plain_operator(BinaryOp::Div, &distance, bounds[2])?;
            let steps = self.values_as(&steps, F64)?[0];
            let (is_number, steps) = (self.b.eq(steps, steps), self.b.apply(Prim::Ceil, &[steps]));
            self.check(is_number, "the length of this range is not a number".into(), &[]);
            let steps = self.b.cast(steps, Scalar::I64);
            self.b.with_int(Prim::Max, steps, 0)
        };
        self.check_size(length);
        // As NumPy does, convert the first two elements, and go on by their difference.
        let wide = if is_whole { self.cast_item(start, I64)? } else { start.clone() };
        let step = if is_whole { self.cast_item(bounds[2], I64)? } else { bounds[2].clone() };
        let second = self.plain_operator(BinaryOp::Add, &wide, &step)?;
        let working = if dtype.ty.scalar.is_half() { Dtype::real(Ty::typed(Scalar::F32)) } else { dtype };
        let (first, second) = (self.cast_item(start, dtype)?, self.cast_item(&second, dtype)?);
        let (first, second) = (self.cast_item(&first, working)?, self.cast_item(&second, working)?);
        let delta = self.plain_operator(BinaryOp::Sub, &second, &first)?;
        let range = self.generated(dtype, &[length], move |lowerer, at| {
            let distance = lowerer.plain_operator(BinaryOp::Mul, &int(at[0]), &delta)?;
            let mut element = lowerer.plain_operator(BinaryOp::Add, &first, &distance)?;
            for (place, exact) in [&first, &second].into_iter().enumerate().filter(|_| dtype.ty.kind() == Kind::Float) {
                let is_it = lowerer.b.with_int(Prim::Eq, at[0], place as i128);
                element = lowerer.selected(is_it, exact, &element)?;
            }
            lowerer.cast_item(&element, dtype)
        });
        Ok(range?.into())
    }

    pub fn linspace(&mut self, [start, stop, count]: [&Item; 3], endpoint: &Item, dtype: &Item) -> Result<Item> {
        let types = [self.as_number(start.clone())?.ty(), self.as_number(stop.clone())?.ty(), Ty::FLOAT];
        let working = self.common_dtype(&types.map(Dtype::real))?.typed();
        let dtype = self.optional_dtype(dtype)?.map_or(working, Dtype::typed);
        let (start, stop) = (self.cast_item(start, working)?, self.cast_item(stop, working)?);
        let (count, ends) = (self.index_or(count, 50, "a size")?, self.known_flag(endpoint, "endpoint", true)?);
        self.check_size(count);
        let intervals = self.b.with_int(Prim::Sub, count, ends.into());
        let intervals = self.b.with_int(Prim::Max, intervals, 1);
        let delta = self.plain_operator(BinaryOp::Sub, &stop, &start)?;
        let step = self.plain_operator(BinaryOp::Div, &delta, &int(intervals))?;
        // Where the step underflows, NumPy divides the index instead.
        let underflows = self.compare_items(Comparison::Eq, &step, &bit(false))?;
        let underflows = self.value(&underflows);
        let (factor, divisor) =
            (self.selected(underflows, &delta, &step)?, self.selected(underflows, &int(intervals), &bit(true))?);
        let points = self.generated(dtype, &[count], move |lowerer, at| {
            let index = lowerer.cast_item(&int(at[0]), working)?;
            let part = lowerer.plain_operator(BinaryOp::Div, &index, &divisor)?;
            let distance = lowerer.plain_operator(BinaryOp::Mul, &part, &factor)?;
            let mut point = lowerer.plain_operator(BinaryOp::Add, &distance, &start)?;
            if ends {
                let is_last = lowerer.b.eq(at[0], intervals);
                point = lowerer.selected(is_last, &stop, &point)?;
            }
            if dtype.ty.kind() == Kind::Integer {
                let value = lowerer.values_as(&point, working)?;
                point = Item::computed(lowerer.b.apply(Prim::Floor, &value), working.ty);
            }
            lowerer.cast_item(&point, dtype)
        });
        Ok(points?.into())
    }

    pub fn eye(&mut self, [rows, columns, offset]: [&Item; 3], dtype: &Item) -> Result<Item> {
        let shape = Item::tuple(vec![rows.clone(), if columns.is_none() { rows } else { columns }.clone()]);
        let (sizes, offset) = (self.valid_shape(&shape)?, self.index_or(offset, 0, "an offset")?);
        let dtype = self.optional_dtype(dtype)?.map_or(F64, Dtype::typed);
        let matrix = self.generated(dtype, &sizes, move |lowerer, at| {
            let distance = lowerer.b.sub(at[1], at[0]);
            let is_on = Item::computed(lowerer.b.eq(distance, offset), Ty::BOOL);
            lowerer.cast_item(&is_on, dtype)
        });
        Ok(matrix?.into())
    }

    /// The indices of one axis, in an array whose other axes have size 1.
    pub fn coordinates(&mut self, size: Value, axis: usize, rank: usize) -> Result<Array> {
        let mut sizes = vec![self.b.i64(1); rank];
        sizes[axis] = size;
        self.generated(I64, &sizes, move |_, at| Ok(Item::computed(at[axis], I64.ty)))
    }

    /// `np.array`, or without `copies`, `np.asarray`.
    pub fn array_of(&mut self, item: &Item, dtype: &Item, copies: bool) -> Result<Item> {
        let dtype = self.optional_dtype(dtype)?.map(Dtype::typed);
        if let Item::Tuple(_) = item {
            return self.literal_array(item, dtype);
        }
        if let Item::Number(_) | Item::Complex(_) = item {
            return self.cast_item(item, dtype.unwrap_or(self.dtype_of(item)?.typed()));
        }
        let own = self.array(item)?.dtype();
        if !copies && dtype.is_none_or(|dtype| dtype == own) {
            return Ok(item.clone());
        }
        let array = self.readable(item)?;
        self.converted(&array.into(), dtype.unwrap_or(own).typed())
    }

    /// `np.array` promotes its entries from left to right.
    pub fn entries_dtype(&mut self, dtypes: &[Dtype]) -> Result<Dtype> {
        let none = self.common_dtype(&[])?;
        dtypes.iter().try_fold(none, |common, &next| self.common_dtype(&[common, next]))
    }

    /// An array of nested tuples or lists.
    pub fn literal_array(&mut self, item: &Item, dtype: Option<Dtype>) -> Result<Item> {
        if let Some(table) = self.literal_table(item, dtype)? {
            return Ok(table);
        }
        let mut dtypes = vec![];
        for leaf in item.leaves() {
            dtypes.push(self.dtype_of(leaf)?.typed());
        }
        let dtype = dtype.map_or_else(|| self.entries_dtype(&dtypes), Ok)?;
        let Some(shape) = crate::lower::tables::rectangular_shape(item) else {
            let message = "`np.array` takes a tuple or a list that is not empty, with rows of one length";
            return Err(self.fail(message, "for other arrays, write `np.zeros(…)` and assign the elements"));
        };
        if item.leaves().into_iter().any(|leaf| !matches!(leaf, Item::Number(_) | Item::Complex(_))) {
            return self.stack(item, &Item::None, Some(dtype));
        }
        let sizes: Vec<Value> = shape.iter().map(|&size| self.b.i64(size as i64)).collect();
        let view = self.allocate(dtype, &sizes)?;
        self.spend(item.weight())?;
        for (mut rest, leaf) in item.leaves().into_iter().enumerate() {
            let mut indices = sizes.clone();
            for (index, size) in indices.iter_mut().zip(&shape).rev() {
                (*index, rest) = (self.b.i64((rest % size) as i64), rest / size);
            }
            let element = self.element_at(&view, &indices);
            self.as_numpy(|lowerer| lowerer.store_item(&element, leaf))?;
        }
        Ok(view.into())
    }
}
