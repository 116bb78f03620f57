//! Assignment to parts of arrays. The right side counts as read first.

use super::indexing::{Gather, Selection};
use super::lazy::indices;
use super::masks::Mask;
use super::{Array, Position};
use crate::diagnostic::Result;
use crate::lower::Lowerer;
use crate::lower::item::Item;
use crate::lower::models::Form;
use crate::lower::types::Dtype;
use crate::lower::views::View;
use crate::syntax::{BinaryOp, Expr};
use isobit_ir::{Op, Order, Scalar, Value};

/// What is assigned: one number for all elements, or an array.
enum Source {
    Number(Item),
    Array(Array),
}

impl Lowerer<'_> {
    pub fn assign_selection(&mut self, selection: &Selection, item: &Item) -> Result<()> {
        match selection {
            Selection::View(element) if element.axes.is_empty() => self.store_item(element, item),
            Selection::View(view) => self.assign_view(view, None, item),
            Selection::Masked(view, mask) => self.assign_view(view, Some(mask), item),
            Selection::Gathered(gather) => self.scatter(gather, item, None),
        }
    }

    /// `selection op= value`.
    pub fn update_selection(&mut self, selection: &Selection, op: BinaryOp, value: &Expr) -> Result<()> {
        let (old, at) = (self.selected_item(selection)?, self.b.at);
        let operand = self.operand(value)?;
        self.b.at = at;
        let dtype = self.dtype_of(&old)?;
        let new = self.operator(op, (old.clone(), Form::default()), operand)?;
        self.check_in_place(&new, dtype)?;
        if op == BinaryOp::MatMul {
            self.check_product_in_place(&new, &old)?;
        }
        self.assign_selection(selection, &new)
    }

    /// `out=`. Gives what the call gives.
    pub fn deliver(&mut self, result: Item, out: &Item) -> Result<Item> {
        if matches!(out, Item::None) {
            return Ok(result);
        }
        let view = self.writable(out)?;
        self.check_in_place(&result, view.dtype())?;
        self.assign_view(&view, None, &result)?;
        Ok(Item::Array(view))
    }

    fn check_in_place(&self, result: &Item, dtype: Dtype) -> Result<()> {
        let given = self.dtype_of(result)?;
        if given.is_same_kind_as(dtype) {
            return Ok(());
        }
        let message = format!("this gives {given}, which NumPy does not store in place in an array of {dtype}");
        Err(self.fail(message, "assign a new array, or convert with `.astype(…)` and assign to `a[:]`"))
    }

    /// NumPy does not broadcast the product of `@=`.
    fn check_product_in_place(&mut self, product: &Item, old: &Item) -> Result<()> {
        let given = if product.is_array() { self.array(product)?.sizes() } else { vec![] };
        let wanted = self.array(old)?.sizes();
        if given.len() != wanted.len() {
            return Err(self.fail("this product has another rank than the array it is stored in", "write `a = a @ b`"));
        }
        let holds = self.all_equal(given.iter().copied().zip(wanted.iter().copied()));
        self.check_shapes(holds, [&given, &wanted], |[a, b]| {
            format!("a product of shape {a} does not fit the shape {b}")
        });
        Ok(())
    }

    fn source(&mut self, item: &Item, shape: &[Value], mask: Option<&Mask>) -> Result<Source> {
        if matches!(item, Item::Number(_) | Item::Complex(_)) {
            return Ok(Source::Number(item.clone()));
        }
        let array = if mask.is_some() { self.array_or_selection(item)? } else { self.readable(item)? };
        if let Some(mask) = mask {
            self.check_same_mask(&array, mask, shape)?;
        }
        self.check_broadcast_into(&array.sizes(), shape);
        Ok(Source::Array(array))
    }

    fn read_source(&mut self, source: &Source, at: &[Position]) -> Result<Item> {
        match source {
            Source::Number(item) => Ok(item.clone()),
            Source::Array(array) => {
                let unit = Position { index: self.b.i64(0), size: self.b.i64(1) };
                let leading = vec![unit; array.rank().saturating_sub(at.len())];
                self.read(array, &[&leading, at].concat())
            }
        }
    }

    /// The source in memory of its own.
    fn set_aside(&mut self, source: Source, shape: &[Value]) -> Result<Source> {
        let Source::Array(array) = &source else { return Ok(source) };
        if array.rank() < shape.len() {
            return Ok(Source::Array(self.copied(array)?.into()));
        }
        let copy = self.temporary(array.dtype(), shape)?;
        self.fill_with(&copy, |lowerer, at| lowerer.read_source(&source, at))?;
        Ok(Source::Array(copy.into()))
    }

    pub fn assign_view(&mut self, view: &View, mask: Option<&Mask>, item: &Item) -> Result<()> {
        let shape = view.shape();
        let mut source = self.source(item, &shape, mask)?;
        if self.reads_elsewhere(view, |lowerer, at| lowerer.read_source(&source, at).map(drop))? {
            source = self.set_aside(source, &shape)?;
        }
        let Some(mut mask) = mask.cloned() else {
            return self.fill_with(view, |lowerer, at| lowerer.read_source(&source, at));
        };
        if self.reads_elsewhere(view, |lowerer, at| lowerer.read_mask(&mask, at).map(drop))? {
            mask.array = self.copied(&mask.array)?.into();
        }
        self.each(&shape, Order::Independent, |lowerer, at| {
            let holds = lowerer.read_mask(&mask, at)?;
            lowerer.b.open(&[]);
            let (item, element) = (lowerer.read_source(&source, at)?, lowerer.element_at(view, &indices(at)));
            lowerer.as_numpy(|lowerer| lowerer.store_item(&element, &item))?;
            let taken = lowerer.b.close(&[]);
            lowerer.b.open(&[]);
            let skipped = lowerer.b.close(&[]);
            lowerer.b.push(Op::If { rare: false }, &[holds], &[], &[taken, skipped]);
            Ok(())
        })
    }

    /// In a trial: the operands of its loads from the roots that are `wanted`.
    pub(super) fn loads(&self, wanted: impl Fn(Value) -> bool) -> Vec<Vec<Value>> {
        let mut loads = vec![];
        self.b.walk(self.b.current(), &mut |inst| {
            let data = &self.b[inst];
            loads.extend((data.op == Op::Load && wanted(data.args[0])).then(|| data.args.to_vec()));
        });
        loads
    }

    fn loads_from(&self, view: &View) -> Vec<Vec<Value>> {
        self.loads(|root| self.may_overlap(root, view.root))
    }

    pub fn reads_from(&mut self, array: &Array, view: &View) -> Result<bool> {
        self.trial(&array.sizes(), |lowerer, at| lowerer.read(array, at).map(|_| !lowerer.loads_from(view).is_empty()))
    }

    /// Whether the code for one element of the view may read another.
    fn reads_elsewhere(
        &mut self,
        view: &View,
        read: impl FnOnce(&mut Self, &[Position]) -> Result<()>,
    ) -> Result<bool> {
        self.trial(&view.shape(), |lowerer, at| {
            read(lowerer, at)?;
            let (loads, element) = (lowerer.loads_from(view), lowerer.element_at(view, &indices(at)));
            let own: Vec<Vec<Value>> = element.parts().iter().map(|part| lowerer.address(part)).collect();
            Ok(loads.iter().any(|load| {
                !own.iter().any(|own| {
                    load[0] == view.root && load[1..].iter().zip(own).all(|(&a, &b)| lowerer.are_equal(a, b))
                })
            }))
        })
    }

    /// Assigns in order, so the last of equal indices wins. With `combine`, as a ufunc's `at`.
    pub fn scatter(&mut self, gather: &Gather, item: &Item, combine: Option<&Item>) -> Result<()> {
        let mut source = self.source(item, &gather.shape, None)?;
        if let Source::Array(array) = &source
            && self.reads_from(array, &gather.view)?
        {
            source = self.set_aside(source, &gather.shape)?;
        }
        let gather = self.with_fixed_indices(gather)?;
        self.each(&gather.shape, Order::Sequential, |lowerer, at| {
            let (mut item, element) = (lowerer.read_source(&source, at)?, lowerer.gathered_element(&gather, at)?);
            if let Some(ufunc) = combine {
                let old = lowerer.load_item(&element);
                item = lowerer.apply_ufunc(ufunc, &[old, item])?;
            }
            lowerer.as_numpy(|lowerer| lowerer.store_item(&element, &item))
        })
    }

    /// `np.add.at(a, indices, b)`.
    pub fn ufunc_at(&mut self, ufunc: &Item, array: &Item, index: &Item, operand: &Item) -> Result<Item> {
        let (view, subscripts) = (self.writable(array)?, self.subscripts_in(index)?);
        // NumPy takes no number as weak here. With `u64`, an `i64` would make floats, which it could not store.
        let operand = &if view.element == Scalar::U64 { operand.clone() } else { self.typed(operand.clone()) };
        match self.select(&view, &subscripts)? {
            Selection::Gathered(gather) => self.scatter(&gather, operand, Some(ufunc))?,
            selection => {
                let old = self.selected_item(&selection)?;
                let new = self.apply_ufunc(ufunc, &[old, operand.clone()])?;
                self.assign_selection(&selection, &new)?;
            }
        }
        Ok(Item::None)
    }

    /// `np.copyto`, which changes no kind. A Python integer is of either signedness.
    pub fn copy_into(&mut self, array: &Item, item: &Item) -> Result<Item> {
        let dtype = self.writable(array)?.dtype();
        let item = &if matches!(item, Item::Tuple(_)) { self.array(item)?.into() } else { item.clone() };
        if !matches!(item, Item::Number(number) if number.ty().weak && number.ty().kind() == dtype.ty.kind()) {
            self.check_in_place(item, dtype)?;
        }
        self.fill(array, item)
    }

    pub fn fill(&mut self, array: &Item, item: &Item) -> Result<Item> {
        let view = self.writable(array)?;
        self.assign_view(&view, None, item).map(|()| Item::None)
    }

    pub fn fill_diagonal(&mut self, array: &Item, item: &Item) -> Result<Item> {
        let view = self.writable(array)?;
        let diagonal = self.diagonal_view(&view, &Item::None)?;
        self.assign_view(&diagonal, None, item).map(|()| Item::None)
    }
}
