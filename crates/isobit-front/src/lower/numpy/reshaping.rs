//! `reshape` and `ravel`.
//!
//! Splitting an axis keeps a view's indices affine. Joining axes does not: such a view counts the elements of its
//! source in row-major order, and finds each by division.

use super::Array;
use crate::diagnostic::Result;
use crate::lower::Lowerer;
use crate::lower::item::Item;
use crate::lower::views::{ReadOnly, View, ViewAxis};
use isobit_ir::{MAX_SIZE, Prim, Value};
use std::rc::Rc;

impl Lowerer<'_> {
    pub fn reshape(&mut self, item: &Item, shape: &Item) -> Result<Item> {
        let array = self.array(item)?;
        let sizes = self.new_shape(&array.sizes(), shape)?;
        self.reshaped(array, &sizes)
    }

    pub fn ravel(&mut self, item: &Item) -> Result<Item> {
        let array = self.array(item)?;
        let length = self.product_of(array.sizes());
        match &array {
            Array::View(view) if !self.is_in_order(view) => self.reshaped_copy(&array, &[length]),
            _ => self.reshaped(array, &[length]),
        }
    }

    /// `np.ascontiguousarray`.
    pub fn contiguous(&mut self, item: &Item, dtype: &Item) -> Result<Item> {
        let copies = matches!(item, Item::Array(view) if !self.is_in_order(view));
        self.array_of(item, dtype, copies)
    }

    /// The elements in one axis, for reading at once.
    pub fn flat_operand(&mut self, item: &Item) -> Result<Item> {
        let array = self.array(item)?;
        if array.rank() == 1 { Ok(array.into()) } else { self.flatten(&array.into()) }
    }

    pub fn flatten(&mut self, item: &Item) -> Result<Item> {
        let array = self.readable(item)?;
        Ok(self.flat_copy(&array)?.into())
    }

    /// The sizes asked for, with a negative one worked out. The kernel stops unless they hold the old elements.
    fn new_shape(&mut self, old: &[Value], shape: &Item) -> Result<Vec<Value>> {
        let mut sizes = self.sizes_in(shape)?;
        let (asked, count, one) = (sizes.clone(), self.product_of(old.iter().copied()), self.b.i64(1));
        let open = sizes.iter().position(|&size| self.b.integer(size).is_some_and(|size| size < 0));
        let (mut holds, mut given) = (self.b.bool(true), one);
        for (_, &size) in sizes.iter().enumerate().filter(|&(place, _)| Some(place) != open) {
            self.check_size(size);
            // No product of two sizes that passes this has wrapped.
            let high = self.b.apply(Prim::MulHigh, &[given, size]);
            given = self.b.mul(given, size);
            let (is_short, is_valid) =
                (self.b.with_int(Prim::Eq, high, 0), crate::shapes::is_valid_size(&mut self.b, given));
            let fits = self.b.and(is_short, is_valid);
            holds = self.b.and(holds, fits);
        }
        if let Some(open) = open {
            let is_positive = self.b.with_int(Prim::Ne, given, 0);
            holds = self.b.and(holds, is_positive);
            sizes[open] = self.b.apply(Prim::FloorDiv, &[count, given]);
            given = self.b.mul(given, sizes[open]);
        }
        let (is_all, limit) = (self.all_equal([(given, count)]), self.b.i64(MAX_SIZE));
        let is_small = self.b.le(count, limit);
        let holds = [is_all, is_small].into_iter().fold(holds, |all, part| self.b.and(all, part));
        self.check_shapes(holds, [old, &asked], |[a, b]| format!("an array of shape {a} cannot be reshaped to {b}"));
        Ok(sizes)
    }

    fn reshaped(&mut self, array: Array, sizes: &[Value]) -> Result<Item> {
        let long = |lowerer: &Self, sizes: &[Value]| -> Vec<Value> {
            sizes.iter().copied().filter(|&size| lowerer.b.integer(size) != Some(1)).collect()
        };
        let (old, new) = (long(self, &array.sizes()), long(self, sizes));
        // Leading axes that keep their sizes stay as they are. If one is left over, it splits.
        let kept = old.iter().zip(&new).take_while(|&(&a, &b)| self.are_equal(a, b)).count();
        let splits = old.len() == 1 || (kept + 1 >= old.len() && kept > 0);
        let source = match &array {
            Array::View(view) if splits || self.is_in_order(view) => view.clone(),
            Array::Lazy(_) if splits => self.view(&array.into())?,
            _ => return self.reshaped_copy(&array, sizes),
        };
        let mut view = View { is_partial: source.is_partial, ..source.derived() };
        view.axes.retain(|axis| self.b.integer(axis.size) != Some(1));
        if !splits {
            view = self.flat_view(&source);
        }
        if !self.arrays.is_own(view.array) {
            view.read_only = view.read_only.or(Some(ReadOnly::Reshaped));
        }
        Ok(self.with_last_axis_split(view, sizes).into())
    }

    /// NumPy may copy here or not, so the copy is only for reading unless nothing else names the elements.
    fn reshaped_copy(&mut self, array: &Array, sizes: &[Value]) -> Result<Item> {
        let is_named = matches!(array, Array::View(view) if self.arrays.is_named(view.array));
        let flat = View { read_only: is_named.then_some(ReadOnly::Reshaped), ..self.flat_copy(array)? };
        let mut copy = self.with_last_axis_split(flat, sizes);
        if let (Array::View(source), true) = (array, is_named) {
            // Returning it or handing it on must count as a read.
            copy.whole = false;
            self.note_reshaped_copy(source, &copy);
        }
        Ok(copy.into())
    }

    /// All but the view's last axis are the first of `sizes` that are not 1.
    fn with_last_axis_split(&mut self, mut view: View, sizes: &[Value]) -> View {
        if sizes.len() == 1 && view.whole {
            return view;
        }
        let last = view.axes.pop().expect("an array has an axis");
        let (mut kept, mut axes, mut split) = (std::mem::take(&mut view.axes).into_iter(), vec![], vec![]);
        for (number, &size) in sizes.iter().enumerate() {
            let own = if self.b.integer(size) == Some(1) { None } else { kept.next() };
            split.extend((own.is_none() && self.b.integer(size) != Some(1)).then_some(number));
            axes.push(ViewAxis { size, number, ..own.unwrap_or(last) });
        }
        let mut step = last.step;
        for place in split.into_iter().rev() {
            axes[place].step = step;
            step = self.b.mul(step, sizes[place]);
        }
        View { axes, whole: false, ..view }
    }

    /// Whether NumPy would find the elements one after another, if a parameter's are.
    fn is_in_order(&mut self, view: &View) -> bool {
        let axes: Vec<ViewAxis> =
            view.axes.iter().copied().filter(|axis| self.b.integer(axis.size) != Some(1)).collect();
        let root_sizes = match &view.source {
            Some(source) => vec![self.product_of(source.sizes())],
            None => self.arrays.root_sizes(view.array),
        };
        let own_axes = || {
            (0..root_sizes.len())
                .filter(|&axis| view.source.is_some() || view.pair.is_none_or(|pair| pair.axis != axis))
        };
        let (mut root_axes, mut step) = (own_axes().rev(), self.b.i64(1));
        let mut root_axis = root_axes.next();
        for axis in axes.into_iter().rev() {
            // A root's size is not known once a loop has carried it, but a view that is whole covers it.
            while let Some(done) = root_axis.filter(|&done| done != axis.root_axis)
                && (view.whole || self.are_equal(step, root_sizes[done]))
            {
                (root_axis, step) = (root_axes.next(), self.b.i64(1));
            }
            if Some(axis.root_axis) != root_axis || !self.are_equal(axis.step, step) {
                return false;
            }
            step = self.b.mul(step, axis.size);
        }
        view.pair.is_none_or(|pair| pair.part.is_none())
    }

    /// The same elements in one axis.
    pub fn flat_view(&mut self, view: &View) -> View {
        let (size, zero, step) = (self.product_of(view.sizes()), self.b.i64(0), self.b.i64(1));
        let axes = vec![ViewAxis { size, root_axis: 0, step, number: 0 }];
        View { starts: vec![zero], axes, source: Some(Rc::new(view.clone())), is_partial: false, ..view.derived() }
    }

    pub fn flat_copy(&mut self, array: &Array) -> Result<View> {
        let (sizes, length) = (array.sizes(), self.product_of(array.sizes()));
        let flat = self.allocate(array.dtype(), &[length])?;
        let shaped = self.with_last_axis_split(flat.clone(), &sizes);
        self.fill_with(&shaped, |lowerer, at| lowerer.read(array, at))?;
        Ok(flat)
    }

    /// Where all of a view with joined axes is to be read, a flat copy of its source costs less than the divisions.
    pub fn without_divisions(&mut self, array: Array) -> Result<Array> {
        let Array::View(view) = &array else { return Ok(array) };
        let Some(source) = view.source.as_ref().filter(|_| !view.is_partial && self.parallel.is_empty()) else {
            return Ok(array);
        };
        let source = self.without_divisions(View { pair: view.pair, ..View::clone(source) }.into())?;
        let flat = self.flat_copy(&source)?;
        let (root_axis, mut starts) = (flat.axes[0].root_axis, flat.starts.clone());
        starts[root_axis] = view.starts[0];
        let axes = view.axes.iter().map(|&axis| ViewAxis { root_axis, ..axis }).collect();
        Ok(View { starts, axes, ..flat.derived() }.into())
    }
}
