//! Indexing and slicing. A view exists only here: the IR sees the root array, and indices into that.

use super::arrays::ArrayId;
use super::item::Item;
use super::library::{Builtin, Callee};
use super::numpy::Selection;
use super::ranges::Range;
use super::types::{Dtype, Ty};
use super::variables::Slot;
use super::{Lowerer, Mode};
use crate::diagnostic::Result;
use crate::syntax::{Expr, ExprKind, Span};
use isobit_ir::{Name, Op, Prim, Scalar, Type, Value};
use std::rc::Rc;

/// With no axes left, it is one element.
#[derive(Clone)]
pub struct View {
    pub root: Value,
    pub array: ArrayId,
    pub element: Scalar,
    /// The first element's index on each axis of the root.
    pub starts: Vec<Value>,
    pub axes: Vec<ViewAxis>,
    /// Whether it is the root itself, neither indexed nor sliced.
    pub whole: bool,
    /// The variable that the array was made for, if this is that variable's value. Only owners swap.
    pub owner: Option<Slot>,
    /// For messages: the variable, and which of its axes each of these is.
    pub name: Name,
    /// Where `reshape` has joined axes, `starts` and `axes` count this view's elements in row-major order.
    pub source: Option<Rc<View>>,
    /// Whether it may leave out some of the elements of its source.
    pub is_partial: bool,
    pub pair: Option<Pair>,
    pub read_only: Option<ReadOnly>,
}

/// The root's axis of size 2 that holds the parts of complex numbers.
#[derive(Clone, Copy, PartialEq)]
pub struct Pair {
    pub axis: usize,
    /// The only part that the view has, as in `z.real`.
    pub part: Option<i64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ReadOnly {
    Reshaped,
    Broadcast,
    Diagonal,
    /// Made at the module level.
    Constant,
}

#[derive(Clone, Copy)]
pub struct ViewAxis {
    pub size: Value,
    pub root_axis: usize,
    pub step: Value,
    /// Its place among the axes of the variable that the view is named after.
    pub number: usize,
}

impl View {
    pub fn sizes(&self) -> impl Iterator<Item = Value> {
        self.axes.iter().map(|axis| axis.size)
    }

    pub fn shape(&self) -> Vec<Value> {
        self.sizes().collect()
    }

    pub fn dtype(&self) -> Dtype {
        Dtype { ty: Ty::typed(self.element), is_complex: self.pair.is_some_and(|pair| pair.part.is_none()) }
    }

    /// The start of another view of the same elements.
    pub fn derived(&self) -> View {
        View { whole: false, owner: None, is_partial: true, ..self.clone() }
    }

    /// The views of its real and imaginary parts, or else itself.
    pub fn parts(&self) -> Vec<View> {
        match self.pair {
            Some(Pair { axis, part: None }) => {
                (0..2).map(|part| View { pair: Some(Pair { axis, part: Some(part) }), ..self.clone() }).collect()
            }
            _ => vec![self.clone()],
        }
    }
}

/// What stands between the brackets, one for each axis.
pub fn subscripts(index: &Expr) -> &[Expr] {
    if let ExprKind::Tuple(members) = &index.kind { members } else { std::slice::from_ref(index) }
}

impl Lowerer<'_> {
    pub(super) fn subscript(&mut self, base: &Expr, index: &Expr, span: Span) -> Result<Item> {
        let item = self.expression(base)?;
        self.locate(span);
        match item {
            Item::Tuple(tuple) => self.index_tuple(&tuple, index),
            Item::Table(view) => self.index_table(&view, index),
            Item::Array(_) | Item::Lazy(_) => {
                let (view, subscripts) = (self.view(&item)?, self.subscript_list(index)?);
                let selection = self.select(&view, &subscripts)?;
                self.selected_item(&selection)
            }
            Item::Type(_) | Item::ComplexType(_) => self.array_type(self.dtype(&item)?, subscripts(index)),
            Item::Builtin(Builtin { callee: Callee::TupleType, .. }) => self.tuple(subscripts(index), Self::annotation),
            Item::Builtin(Builtin { callee: Callee::Mesh { is_sparse }, .. }) => self.mesh_of_slices(index, is_sparse),
            other => {
                let message = format!("this indexes {}", other.describe());
                Err(self.fail(message, "only arrays and tuples have indices, one for each axis"))
            }
        }
    }

    /// What an assignment writes.
    pub(super) fn target(&mut self, base: &Expr, index: &Expr, span: Span) -> Result<Selection> {
        let item = self.expression(base)?;
        self.locate(span);
        let (view, subscripts) = (self.writable(&item)?, self.subscript_list(index)?);
        self.select(&view, &subscripts)
    }

    pub(super) fn writable(&mut self, item: &Item) -> Result<Rc<View>> {
        match item {
            Item::Array(view) => return Ok(view.clone()),
            Item::Table(table) if table.made.is_some() => return self.view(item),
            Item::Lazy(lazy) if lazy.mask.is_some() => return Err(self.shape_from_contents()),
            _ => {}
        }
        let what = if item.is_array() { "a constant or a copy".into() } else { item.describe() };
        let message = format!("this stores into {what}, but only an array can be changed");
        Err(self.fail(message, "make an array with `np.zeros` or `.copy()` and name it, or take one as a parameter"))
    }

    pub(super) fn element_or_view(&mut self, view: View) -> Item {
        if view.axes.is_empty() { self.load_item(&view) } else { view.into() }
    }

    /// `view[index]`, for an index that is in range.
    pub(super) fn row(&mut self, view: &View, index: Value) -> Item {
        let row = self.element_at(view, &[index]);
        self.element_or_view(row)
    }

    /// Without its first axes, at indices that are in range.
    pub(super) fn element_at(&mut self, view: &View, indices: &[Value]) -> View {
        let mut element = view.derived();
        indices.iter().for_each(|&index| self.take_axis(&mut element, 0, index));
        element
    }

    /// The element's indices in its root.
    pub fn address(&mut self, element: &View) -> Vec<Value> {
        let mut address = element.starts.clone();
        if let Some(source) = &element.source {
            let (mut indices, mut rest) = (source.shape(), address[0]);
            for size in indices[1..].iter_mut().rev() {
                (*size, rest) =
                    (self.b.apply(Prim::Remainder, &[rest, *size]), self.b.apply(Prim::Quotient, &[rest, *size]));
            }
            indices[0] = rest;
            let inner = self.element_at(source, &indices);
            address = self.address(&inner);
        }
        if let Some((axis, part)) = element.pair.and_then(|pair| Some((pair.axis, pair.part?))) {
            address[axis] = self.b.i64(part);
        }
        address
    }

    /// The checked index on one of the view's axes.
    pub(super) fn index_on(&mut self, view: &View, place: usize, index: Value) -> Value {
        let axis = view.axes[place];
        let index = self.checked_index(index, axis.size, &format!("axis {} of `{}`", axis.number, view.name));
        self.note_index(index, view.root);
        index
    }

    fn note_index(&mut self, index: Value, root: Value) {
        if let (Some(_), isobit_ir::Def::Result(inst, _)) = (self.outermost_grid(), self.b.def(index)) {
            self.grid_indices.push((inst, root));
        }
    }

    /// Removes an axis, at an index that is in range.
    pub(super) fn take_axis(&mut self, view: &mut View, place: usize, index: Value) {
        let axis = view.axes.remove(place);
        self.advance(view, axis, index);
    }

    fn advance(&mut self, view: &mut View, axis: ViewAxis, by: Value) {
        let distance = self.b.mul(axis.step, by);
        view.starts[axis.root_axis] = self.b.add(view.starts[axis.root_axis], distance);
    }

    /// The index in `0..size` that a Python index stands for. `what` is the axis, for the report.
    pub(super) fn checked_index(&mut self, index: Value, size: Value, what: &str) -> Value {
        let from_end = self.b.integer(index).filter(|&constant| constant < 0);
        let position = if from_end.is_some() { self.b.add(size, index) } else { index };
        let constants = self.b.integer(position).zip(self.b.integer(size));
        if self.mode == Mode::Routine || constants.is_some_and(|(position, size)| (0..size).contains(&position)) {
            return position;
        }
        let shown = from_end.map_or("{0}".into(), |constant| constant.to_string());
        let site =
            self.site(format!("index {shown} is out of range for {what}, which has size {{1}}"), &[position, size]);
        self.b.op(Op::Index { site, wraps: self.b.constant(index).is_none() }, &[position, size], Type::INDEX)
    }

    /// A stretch of one axis that is in range.
    pub(super) fn window(&mut self, view: &View, place: usize, start: Value, size: Value) -> View {
        let mut window = view.derived();
        self.advance(&mut window, view.axes[place], start);
        window.axes[place].size = size;
        window
    }

    pub(super) fn slice(&mut self, view: &mut View, place: usize, bounds: [Option<Value>; 3]) {
        let axis = view.axes[place];
        let (range, length) = self.slice_range(bounds, axis.size);
        self.advance(view, axis, range.start);
        view.axes[place] = ViewAxis { size: length, step: self.b.mul(axis.step, range.step), ..axis };
    }

    pub(super) fn slice_bounds(&mut self, parts: &[Option<Expr>; 3]) -> Result<[Option<Value>; 3]> {
        let mut values = [None; 3];
        for (value, part) in values.iter_mut().zip(parts) {
            *value = match part.as_ref().map(|part| self.expression(part)).transpose()? {
                None | Some(Item::None) => None,
                Some(item) => Some(self.as_index(item, "a slice's bound")?),
            };
        }
        values[2].into_iter().for_each(|step| self.check_step(step));
        Ok(values)
    }

    /// The indices that a slice picks from an axis, and how many they are.
    pub(super) fn slice_range(&mut self, values: [Option<Value>; 3], size: Value) -> (Range, Value) {
        let [start, stop, step] = values;
        let step = step.unwrap_or_else(|| self.b.i64(1));
        let (start, end) = match self.b.integer(step) {
            Some(constant) if constant > 0 => self.rising_bounds(start, stop, size),
            Some(_) => self.falling_bounds(start, stop, size),
            None => {
                let falls = self.b.with_int(Prim::Lt, step, 0);
                let (rising, falling) = (self.rising_bounds(start, stop, size), self.falling_bounds(start, stop, size));
                (self.b.select(falls, falling.0, rising.0), self.b.select(falls, falling.1, rising.1))
            }
        };
        let range = Range { start, stop: end, step };
        let is_full = values[..2] == [None, None] && self.b.integer(step).is_some_and(|step| step.abs() == 1);
        let length = if is_full { size } else { self.count_steps(&range, true) };
        if self.b.integer(step) == Some(1)
            && (stop.is_some() || values[0].is_some_and(|first| self.b.integer(first) == Some(-1)))
        {
            self.note_slice(values[0], stop, length);
        }
        (range, length)
    }

    /// A start past the end is left there, since the slice is then empty. That keeps `a[lo:hi][i]` at plain `lo + i`.
    fn rising_bounds(&mut self, start: Option<Value>, stop: Option<Value>, size: Value) -> (Value, Value) {
        let zero = self.b.i64(0);
        let start = start.map_or(zero, |start| self.slice_bound(start, size, zero, None));
        (start, stop.map_or(size, |stop| self.slice_bound(stop, size, zero, Some(size))))
    }

    fn falling_bounds(&mut self, start: Option<Value>, stop: Option<Value>, size: Value) -> (Value, Value) {
        let (before, last) = (self.b.i64(-1), self.b.with_int(Prim::Sub, size, 1));
        let mut clamped = |bound: Option<Value>| bound.map(|bound| self.slice_bound(bound, size, before, Some(last)));
        (clamped(start).unwrap_or(last), clamped(stop).unwrap_or(before))
    }

    fn slice_bound(&mut self, bound: Value, size: Value, least: Value, greatest: Option<Value>) -> Value {
        let is_negative = self.b.with_int(Prim::Lt, bound, 0);
        let from_end = self.b.add(size, bound);
        let from_end = self.b.max(from_end, least);
        let from_start = greatest.map_or(bound, |greatest| self.b.min(bound, greatest));
        self.b.select(is_negative, from_end, from_start)
    }
}
