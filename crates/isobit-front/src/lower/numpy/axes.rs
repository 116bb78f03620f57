//! Arguments that name axes, and the views that move, add and drop axes.

use super::Position;
use super::indexing::Subscript;
use crate::diagnostic::Result;
use crate::lower::Lowerer;
use crate::lower::item::Item;
use crate::lower::views::{ReadOnly, View, ViewAxis};
use crate::syntax::BinaryOp;
use isobit_ir::{Prim, Scalar, Value};

impl Lowerer<'_> {
    pub fn insert_axis(&mut self, view: &mut View, place: usize) {
        view.axes.insert(place, ViewAxis { size: self.b.i64(1), root_axis: 0, step: self.b.i64(0), number: place });
    }

    fn rearranged(&mut self, item: &Item, change: impl FnOnce(&mut Self, &mut View) -> Result<()>) -> Result<Item> {
        let source = self.view(item)?;
        let mut view = View { is_partial: source.is_partial, ..source.derived() };
        change(self, &mut view)?;
        self.check_rank(view.axes.len().max(1))?;
        Ok(self.element_or_view(view))
    }

    pub fn transpose(&mut self, item: &Item, order: &Item) -> Result<Item> {
        self.rearranged(item, |lowerer, view| {
            let mut axes = lowerer.axes(order, view.axes.len())?;
            if order.is_none() {
                axes.reverse();
            } else if axes.len() != view.axes.len() {
                return Err(lowerer.fail("this does not name every axis of the array", "name each once"));
            }
            view.axes = axes.into_iter().map(|axis| view.axes[axis]).collect();
            Ok(())
        })
    }

    /// `np.swapaxes`, or else `np.moveaxis`.
    pub fn move_axis(&mut self, item: &Item, from: &Item, to: &Item, swaps: bool) -> Result<Item> {
        self.rearranged(item, |lowerer, view| {
            let (from, to) = (lowerer.axis(from, view.axes.len())?, lowerer.axis(to, view.axes.len())?);
            if swaps {
                view.axes.swap(from, to);
            } else {
                let moved = view.axes.remove(from);
                view.axes.insert(to, moved);
            }
            Ok(())
        })
    }

    pub fn flip(&mut self, item: &Item, axes: &Item) -> Result<Item> {
        self.rearranged(item, |lowerer, view| {
            let backward = [None, None, Some(lowerer.b.i64(-1))];
            lowerer.axes(axes, view.axes.len())?.into_iter().for_each(|axis| lowerer.slice(view, axis, backward));
            Ok(())
        })
    }

    pub fn expand_dims(&mut self, item: &Item, axes: &Item) -> Result<Item> {
        self.rearranged(item, |lowerer, view| {
            let mut axes = lowerer.axes(axes, view.axes.len() + axes.members().len())?;
            axes.sort_unstable();
            axes.into_iter().for_each(|axis| lowerer.insert_axis(view, axis.min(view.axes.len())));
            Ok(())
        })
    }

    pub fn squeeze(&mut self, item: &Item, axes: &Item) -> Result<Item> {
        if axes.is_none() {
            return Err(self.fail("without an axis, the rank of a squeezed array depends on its sizes", "give `axis=`"));
        }
        self.rearranged(item, |lowerer, view| {
            let mut axes = lowerer.axes(axes, view.axes.len())?;
            axes.sort_unstable();
            for axis in axes.into_iter().rev() {
                let size = view.axes.remove(axis).size;
                let is_one = lowerer.b.with_int(Prim::Eq, size, 1);
                lowerer.check(is_one, format!("axis {axis} has size {{0}}, and cannot be squeezed"), &[size]);
            }
            Ok(())
        })
    }

    pub fn broadcast_to(&mut self, item: &Item, shape: &Item) -> Result<Item> {
        let shape = self.valid_shape(shape)?;
        let item = if matches!(item, Item::Number(_) | Item::Complex(_)) {
            Item::tuple(vec![item.clone()])
        } else {
            item.clone()
        };
        self.rearranged(&item, |lowerer, view| {
            if view.axes.len() > shape.len() {
                return Err(lowerer.fail("this array has more axes than the shape", "give a size for each axis"));
            }
            lowerer.check_broadcast_into(&view.shape(), &shape);
            (view.axes.len()..shape.len()).for_each(|_| lowerer.insert_axis(view, 0));
            for (axis, &size) in view.axes.iter_mut().zip(&shape) {
                (axis.step, axis.size) = (lowerer.stretched(Position { index: axis.step, size }, axis.size), size);
            }
            view.read_only = Some(ReadOnly::Broadcast);
            Ok(())
        })
    }

    /// The part of a matrix whose main diagonal is the one at this offset, and that diagonal's length.
    pub fn around_diagonal(&mut self, view: &View, offset: &Item) -> Result<(View, Value)> {
        if view.axes.len() != 2 {
            return Err(self.fail("a diagonal is taken of an array with 2 axes", "index the other axes first"));
        }
        let (offset, zero) = (self.index_or(offset, 0, "an offset")?, self.b.i64(0));
        let (mut shifted, below) = (view.derived(), self.b.apply(Prim::Neg, &[offset]));
        for (axis, start) in [self.b.max(below, zero), self.b.max(offset, zero)].into_iter().enumerate() {
            self.slice(&mut shifted, axis, [Some(start), None, None]);
        }
        let size = self.b.min(shifted.axes[0].size, shifted.axes[1].size);
        Ok((shifted, size))
    }

    /// NumPy's is a view that follows later writes. So is this, through the flat order of the elements.
    pub fn diagonal_view(&mut self, view: &View, offset: &Item) -> Result<View> {
        let (square, size) = self.around_diagonal(view, offset)?;
        let step = self.b.with_int(Prim::Add, square.axes[1].size, 1);
        let flat = self.flat_view(&square);
        Ok(View { axes: vec![ViewAxis { size, root_axis: 0, step, number: 0 }], is_partial: true, ..flat })
    }

    pub fn diagonal(&mut self, item: &Item, offset: &Item) -> Result<Item> {
        let view = self.view(item)?;
        Ok(View { read_only: Some(ReadOnly::Diagonal), ..self.diagonal_view(&view, offset)? }.into())
    }

    /// `np.diff`.
    pub fn differences(&mut self, item: &Item, count: &Item, axis: &Item) -> Result<Item> {
        let count = self.known_integer(count, "the order of a difference")?;
        let (mut item, one, last) = (item.clone(), self.b.i64(1), self.b.i64(-1));
        if count < 0 {
            return Err(self.fail("the order of a difference is negative", "write 0 or more"));
        }
        for _ in 0..count {
            self.spend(1)?;
            let view = self.view(&item)?;
            let axis = self.axis(axis, view.axes.len())?;
            let later = self.along_axis(&view, axis, Subscript::Slice([Some(one), None, None]))?;
            let earlier = self.along_axis(&view, axis, Subscript::Slice([None, Some(last), None]))?;
            let op = if view.element == Scalar::Bool { BinaryOp::Xor } else { BinaryOp::Sub };
            item = self.plain_operator(op, &later, &earlier)?;
        }
        Ok(item)
    }
}
