//! Arrays from other arrays' elements: joined, rolled, repeated, padded or cut along a diagonal.

use super::Array;
use super::making::{bit, int};
use crate::diagnostic::Result;
use crate::lower::Lowerer;
use crate::lower::item::Item;
use crate::lower::types::Dtype;
use crate::lower::views::{View, subscripts};
use crate::syntax::{Expr, ExprKind};
use isobit_ir::{Prim, Value};

impl Lowerer<'_> {
    fn pieces(&self, item: &Item) -> Result<Vec<Item>> {
        let tuple = item.as_tuple().filter(|tuple| !tuple.members.is_empty());
        let message = || format!("expected a tuple or a list of arrays, but this is {}", item.describe());
        Ok(tuple.ok_or_else(|| self.fail(message(), "write them out, as in `(a, b)`"))?.members.clone())
    }

    pub fn concatenate(&mut self, item: &Item, axis: &Item, dtype: Option<Dtype>) -> Result<Item> {
        let mut arrays = vec![];
        for piece in self.pieces(item)? {
            let piece = if axis.is_none() { self.flat_operand(&piece)? } else { piece };
            arrays.push(self.readable(&piece)?);
        }
        let axis = if axis.is_none() { 0 } else { self.axis(axis, arrays[0].rank())? };
        let whole = self.room_for(&arrays, Some(axis), dtype, |lowerer, shape| {
            let zero = lowerer.b.i64(0);
            shape[axis] = arrays.iter().fold(zero, |sum, array| lowerer.b.add(sum, array.sizes()[axis]));
        })?;
        let mut start = self.b.i64(0);
        for array in &arrays {
            let mut part = self.window(&whole, axis, start, array.sizes()[axis]);
            part.axes.iter_mut().zip(array.sizes()).for_each(|(axis, size)| axis.size = size);
            self.fill_with(&part, |lowerer, at| lowerer.read(array, at))?;
            start = self.b.add(start, array.sizes()[axis]);
        }
        Ok(whole.into())
    }

    pub fn stack(&mut self, item: &Item, axis: &Item, dtype: Option<Dtype>) -> Result<Item> {
        let arrays = self.pieces(item)?.iter().map(|piece| self.readable(piece)).collect::<Result<Vec<_>>>()?;
        let axis = if axis.is_none() { 0 } else { self.axis(axis, arrays[0].rank() + 1)? };
        let count = self.b.i64(arrays.len() as i64);
        let whole = self.room_for(&arrays, None, dtype, |_, shape| shape.insert(axis, count))?;
        for (place, array) in arrays.iter().enumerate() {
            let (mut part, index) = (whole.derived(), self.b.i64(place as i64));
            self.take_axis(&mut part, axis, index);
            self.fill_with(&part, |lowerer, at| lowerer.read_at(array, &super::lazy::indices(at)))?;
        }
        Ok(whole.into())
    }

    /// An array for all of these, whose shapes must agree but on the `free` axis.
    fn room_for(
        &mut self,
        arrays: &[Array],
        free: Option<usize>,
        dtype: Option<Dtype>,
        grow: impl FnOnce(&mut Self, &mut Vec<Value>),
    ) -> Result<View> {
        let mut shape = arrays[0].sizes();
        for sizes in arrays[1..].iter().map(Array::sizes) {
            if sizes.len() != shape.len() {
                return Err(self.fail("arrays of different ranks cannot be joined", "add an axis with `[:, None]`"));
            }
            let fixed = (0..shape.len()).filter(|&axis| Some(axis) != free);
            let holds = self.all_equal(fixed.map(|axis| (shape[axis], sizes[axis])));
            self.check_shapes(holds, [&shape, &sizes], |[a, b]| format!("the shapes {a} and {b} cannot be joined"));
        }
        grow(self, &mut shape);
        let dtypes: Vec<Dtype> = arrays.iter().map(|array| array.dtype().typed()).collect();
        let dtype = dtype.map_or_else(|| self.common_dtype(&dtypes), Ok)?;
        self.allocate(dtype, &shape)
    }

    /// `np.hstack` and its like: pieces of one axis get another at `new_axis`, and those of more join along `axis`.
    pub fn stack_along(&mut self, item: &Item, new_axis: Option<i64>, axis: i64) -> Result<Item> {
        let (mut pieces, mut is_flat) = (self.pieces(item)?, false);
        for piece in &mut pieces {
            if matches!(piece, Item::Number(_) | Item::Complex(_)) {
                *piece = Item::tuple(vec![piece.clone()]);
            }
            *piece = self.array(piece)?.into();
            match (self.array(piece)?.rank(), new_axis) {
                (1, Some(new_axis)) => *piece = self.expand_dims(piece, &Item::int(new_axis))?,
                (1, None) => is_flat = true,
                _ => {}
            }
        }
        self.concatenate(&Item::tuple(pieces), &Item::int(if is_flat { 0 } else { axis }), None)
    }

    /// The array with other sizes, and each index mapped by `source` from its axis and its value.
    fn remapped(
        &mut self,
        array: Array,
        sizes: &[Value],
        source: impl Fn(&mut Lowerer, usize, Value) -> Value + 'static,
    ) -> Result<Item> {
        let mapped = self.generated(array.dtype(), sizes, move |lowerer, at| {
            let own = at[at.len() - array.rank()..].iter().enumerate();
            let indices: Vec<Value> = own.map(|(axis, &index)| source(lowerer, axis, index)).collect();
            lowerer.read_at(&array, &indices)
        });
        Ok(mapped?.into())
    }

    pub fn roll(&mut self, item: &Item, shift: &Item, axis: &Item) -> Result<Item> {
        let array = self.readable(item)?;
        let sizes = array.sizes();
        if axis.is_none() && sizes.len() > 1 {
            let flat = self.flatten(&array.into())?;
            let rolled = self.roll(&flat, shift, axis)?;
            return self.reshape(&rolled, &Item::tuple(sizes.into_iter().map(int).collect()));
        }
        let (shifts, axes) = (shift.members(), axis.members());
        if shifts.len() != axes.len() && shifts.len().min(axes.len()) != 1 {
            return Err(self.fail("the shifts and the axes differ in number", "give one shift for each axis"));
        }
        let mut by_axis = vec![self.b.i64(0); sizes.len()];
        for place in 0..shifts.len().max(axes.len()) {
            let own = if axis.is_none() { 0 } else { self.axis(&axes[place % axes.len()], sizes.len())? };
            let mut shift = self.as_index(shifts[place % shifts.len()].clone(), "a shift")?;
            if self.b.integer(shift).is_none_or(|shift| shift.abs() > isobit_ir::MAX_SIZE.into()) {
                shift = self.b.apply(Prim::Mod, &[shift, sizes[own]]);
            }
            by_axis[own] = self.b.add(by_axis[own], shift);
        }
        self.remapped(array, &sizes.clone(), move |lowerer, axis, index| {
            let moved = lowerer.b.sub(index, by_axis[axis]);
            if moved == index { index } else { lowerer.b.apply(Prim::Mod, &[moved, sizes[axis]]) }
        })
    }

    /// `size * count`, which must be a size too.
    fn repeated_size(&mut self, size: Value, count: &Item) -> Result<(Value, Value)> {
        let count = self.as_index(count.clone(), "a number of repeats")?;
        let (high, product) = (self.b.apply(Prim::MulHigh, &[size, count]), self.b.mul(size, count));
        let (fits, too_large) = (self.b.with_int(Prim::Eq, high, 0), self.b.i64(i64::MAX));
        let product = self.b.select(fits, product, too_large);
        [count, product].into_iter().for_each(|size| self.check_size(size));
        Ok((product, count))
    }

    pub fn repeat(&mut self, item: &Item, count: &Item, axis: &Item) -> Result<Item> {
        if count.is_array() {
            let message = "with an array of counts, the shape depends on the contents of an array";
            return Err(self.fail(message, "give one count, or fill the result in a loop"));
        }
        let (array, own) = self.one_axis_or_flat(item, axis)?;
        let (mut sizes, array) = (array.sizes(), Array::View(self.view(&array.into())?));
        let (size, count) = self.repeated_size(sizes[own], count)?;
        sizes[own] = size;
        self.remapped(
            array,
            &sizes,
            move |lowerer, axis, index| {
                if axis == own { lowerer.b.apply(Prim::Quotient, &[index, count]) } else { index }
            },
        )
    }

    pub fn tile(&mut self, item: &Item, counts: &Item) -> Result<Item> {
        let array = Array::View(self.view(item)?);
        let (own, mut sizes) = (array.sizes(), array.sizes());
        sizes.splice(0..0, vec![self.b.i64(1); counts.members().len().saturating_sub(own.len())]);
        for (size, count) in sizes.iter_mut().rev().zip(counts.members().iter().rev()) {
            *size = self.repeated_size(*size, count)?.0;
        }
        let tiled = sizes[sizes.len() - own.len()..].to_vec();
        self.remapped(array, &sizes, move |lowerer, axis, index| {
            if lowerer.are_equal(tiled[axis], own[axis]) {
                index
            } else {
                lowerer.b.apply(Prim::Remainder, &[index, own[axis]])
            }
        })
    }

    pub fn pad(&mut self, item: &Item, widths: &Item, mode: &Item, fill: &Item) -> Result<Item> {
        let array = self.readable(item)?;
        let (own, mut sizes, mut before) = (array.sizes(), vec![], vec![]);
        let is_nested = widths.members().iter().any(|member| member.as_tuple().is_some());
        let pairs = if is_nested { widths.members() } else { std::slice::from_ref(widths) };
        if ![1, own.len()].contains(&pairs.len()) || pairs.iter().any(|pair| ![1, 2].contains(&pair.members().len())) {
            return Err(self.fail("these are not the widths of a border", "give one, a pair, or a pair for each axis"));
        }
        for (axis, &size) in own.iter().enumerate() {
            let pair = self.valid_shape(&pairs[axis % pairs.len()])?;
            let border = self.b.add(pair[0], pair[pair.len() - 1]);
            sizes.push(self.b.add(size, border));
            before.push(pair[0]);
        }
        let wraps = match mode {
            Item::Text(name) if &**name != "constant" && !fill.is_none() => {
                return Err(
                    self.fail(format!("the mode \"{name}\" takes no `constant_values`"), "leave one of them out")
                );
            }
            Item::Text(name) if matches!(&**name, "wrap" | "edge") => &**name == "wrap",
            Item::Text(name) if &**name != "constant" => {
                return Err(
                    self.fail(format!("there is no mode \"{name}\" here"), "write \"constant\", \"edge\" or \"wrap\"")
                );
            }
            _ if !matches!(mode, Item::Text(_) | Item::None) => {
                return Err(self.fail("a mode is a string", "write \"constant\", \"edge\" or \"wrap\""));
            }
            _ => {
                let fill = if fill.is_none() { &bit(false) } else { fill };
                let fill = self.cast_item(fill, array.dtype())?;
                let padded = self.full(&Item::tuple(sizes.into_iter().map(int).collect()), &fill, &Item::None, None)?;
                let whole = View::clone(&*self.view(&padded)?);
                let inside = (0..own.len()).fold(whole, |view, axis| self.window(&view, axis, before[axis], own[axis]));
                return self.fill_with(&inside, |lowerer, at| lowerer.read(&array, at)).map(|()| padded);
            }
        };
        for (&old, &new) in own.iter().zip(&sizes) {
            self.check_size(new);
            let (has_elements, stays) = (self.b.with_int(Prim::Ne, old, 0), self.b.eq(old, new));
            let holds = self.b.or(has_elements, stays);
            self.check(holds, "an empty axis can be padded only with a constant".into(), &[]);
        }
        self.remapped(array, &sizes, move |lowerer, axis, index| {
            let (inner, last) = (lowerer.b.sub(index, before[axis]), lowerer.b.with_int(Prim::Sub, own[axis], 1));
            let raised = lowerer.b.with_int(Prim::Max, inner, 0);
            if wraps { lowerer.b.apply(Prim::Mod, &[inner, own[axis]]) } else { lowerer.b.min(raised, last) }
        })
    }

    /// `np.triu` or `np.tril`.
    pub fn triangle(&mut self, item: &Item, offset: &Item, is_upper: bool) -> Result<Item> {
        let (array, offset) = (self.readable(item)?, self.index_or(offset, 0, "an offset")?);
        let mut sizes = array.sizes();
        sizes.extend((sizes.len() == 1).then(|| sizes[0]));
        let triangle = self.generated(array.dtype(), &sizes, move |lowerer, at| {
            let distance = lowerer.b.sub(at[at.len() - 1], at[at.len() - 2]);
            let is_kept = if is_upper { lowerer.b.le(offset, distance) } else { lowerer.b.le(distance, offset) };
            let element = lowerer.read_at(&array, &at[at.len() - array.rank()..])?;
            lowerer.selected(is_kept, &element, &bit(false))
        });
        Ok(triangle?.into())
    }

    /// `np.diag`: a matrix's diagonal, or the matrix with this diagonal.
    pub fn diag(&mut self, item: &Item, offset: &Item) -> Result<Item> {
        let array = self.array(item)?;
        let [length] = array.sizes()[..] else { return self.diagonal(&array.into(), offset) };
        let array = self.without_divisions(array)?;
        let distance = self.index_or(offset, 0, "an offset")?;
        let distance = self.b.apply(Prim::Abs, &[distance]);
        let size = int(self.b.add(length, distance));
        let matrix = self.full(&Item::tuple(vec![size; 2]), &bit(false), &Item::None, Some(array.dtype()))?;
        let view = self.view(&matrix)?;
        let mut diagonal = self.diagonal_view(&view, offset)?;
        diagonal.axes[0].size = length;
        self.fill_with(&diagonal, |lowerer, at| lowerer.read(&array, at)).map(|()| matrix)
    }

    pub fn meshgrid(&mut self, item: &Item, indexing: &Item, sparse: &Item) -> Result<Item> {
        let swaps = match indexing {
            Item::Text(name) if &**name == "ij" => false,
            Item::Text(name) if &**name != "xy" => {
                return Err(self.fail("this is no indexing", "write \"xy\" or \"ij\""));
            }
            _ => true,
        };
        let is_sparse = self.known_flag(sparse, "sparse", false)?;
        let lines = self.pieces(item)?.iter().map(|line| self.flat_operand(line)).collect::<Result<Vec<_>>>()?;
        self.mesh(&lines, swaps, is_sparse)
    }

    /// `np.mgrid[…]`, or if sparse, `np.ogrid[…]`.
    pub fn mesh_of_slices(&mut self, index: &Expr, is_sparse: bool) -> Result<Item> {
        let (at, mut lines) = (self.b.at, vec![]);
        for subscript in subscripts(index) {
            let bounds =
                if let ExprKind::Slice(parts) = &subscript.kind { self.slice_bounds(parts)? } else { [None; 3] };
            let [start, Some(stop), step] = bounds else {
                return Err(self.fail_at(subscript.span, "this is not a slice with an end", "write `0:n`"));
            };
            self.b.at = at;
            let (start, step) = (start.map_or(Item::int(0), int), step.map_or(Item::None, int));
            lines.push(self.arange([&start, &int(stop), &step], &Item::None)?);
        }
        if lines.len() == 1 { Ok(lines.remove(0)) } else { self.mesh(&lines, false, is_sparse) }
    }

    fn mesh(&mut self, lines: &[Item], swaps: bool, is_sparse: bool) -> Result<Item> {
        let arrays = lines.iter().map(|line| self.readable(line)).collect::<Result<Vec<_>>>()?;
        let axis_of = |place: usize| if swaps && place < 2 && lines.len() > 1 { 1 - place } else { place };
        let dense: Vec<Value> = (0..arrays.len()).map(|axis| arrays[axis_of(axis)].sizes()[0]).collect();
        let mut grids = vec![];
        for (place, array) in arrays.into_iter().enumerate() {
            let (own, one) = (axis_of(place), self.b.i64(1));
            let sizes: Vec<Value> =
                (0..dense.len()).map(|axis| if is_sparse && axis != own { one } else { dense[axis] }).collect();
            grids.push(self.generated(array.dtype(), &sizes, move |l, at| l.read_at(&array, &at[own..=own]))?.into());
        }
        Ok(Item::tuple(grids))
    }
}
