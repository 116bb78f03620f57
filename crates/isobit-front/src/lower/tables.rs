//! Indexing tuples, and the tables that constant ones become when the index is known only at run time.

use super::Lowerer;
use super::item::{Item, Number, Tuple, counted};
use super::numpy::Array;
use super::types::{Dtype, Kind, Ty};
use super::variables::Occurrence;
use super::views::subscripts;
use crate::diagnostic::Result;
use crate::limits::TABLE_ENTRY_STEPS;
use crate::syntax::{Expr, ExprKind};
use isobit_ir::{Op, Prim, Scalar, Table, Value};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::sync::Arc;

/// A table, or a row of one.
#[derive(Clone)]
pub struct TableView {
    table: Arc<Table>,
    /// A tuple's entries may be weak.
    pub ty: Ty,
    pub is_array: bool,
    /// The `np.array` in a function that made it.
    pub made: Option<Occurrence>,
    shape: Vec<usize>,
    /// An `i32`: the row's number among those of its shape.
    pub offset: Value,
}

/// The table of each tuple that has been indexed. The tuple is kept, so that its address stays its own.
#[derive(Default)]
pub struct Cache(FxHashMap<*const Tuple, (Rc<Tuple>, Option<TableView>)>);

impl TableView {
    pub fn len(&self) -> usize {
        self.shape[0]
    }

    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn attribute(&self, name: &str) -> Option<Item> {
        let int = |count: usize| Item::Number(Number::Int(count.into()));
        match name {
            "shape" => Some(Item::tuple(self.shape.iter().map(|&size| int(size)).collect())),
            "size" => Some(int(self.size())),
            "ndim" => Some(int(self.shape.len())),
            "dtype" => Some(Item::Type(self.ty)),
            _ => None,
        }
    }
}

/// The sizes of a tuple whose rows are all alike.
pub fn rectangular_shape(item: &Item) -> Option<Vec<usize>> {
    let Some(tuple) = item.as_tuple() else { return Some(vec![]) };
    let first = tuple.members.first().filter(|first| tuple.members.iter().all(|row| row.nests_like(first)))?;
    Some([vec![tuple.members.len()], rectangular_shape(first)?].concat())
}

impl Lowerer<'_> {
    /// `np.array(…)` of real constants, unless it is written later.
    pub(super) fn literal_table(&mut self, entries: &Item, dtype: Option<Dtype>) -> Result<Option<Item>> {
        let numbers = self.constant_leaves(entries)?;
        let found = rectangular_shape(entries).zip(numbers);
        let made = self.frame().function.as_ref().map(|_| self.occurrence());
        let is_written = made.is_some_and(|made| self.inference.eager.contains(&made));
        let Some((shape, numbers)) = found.filter(|_| !is_written && dtype.is_none_or(|dtype| !dtype.is_complex))
        else {
            return Ok(None);
        };
        // Here NumPy treats Python's numbers as 64 bits wide.
        let dtypes: Vec<Dtype> = numbers.iter().map(|number| Dtype::real(number.ty()).typed()).collect();
        let dtype = dtype.map_or_else(|| self.entries_dtype(&dtypes), Ok)?.typed();
        Ok(Some(Item::Table(Rc::new(TableView { is_array: true, made, ..self.table(&numbers, dtype.ty, shape)? }))))
    }

    pub(super) fn table_array(&mut self, view: &Rc<TableView>) -> Result<Array> {
        let (table, sizes) = (view.clone(), view.shape.iter().map(|&size| self.b.i64(size as i64)).collect::<Vec<_>>());
        self.generated(Dtype::real(view.ty), &sizes, move |lowerer, indices| {
            indices.iter().try_fold(Item::Table(table.clone()), |rows, &index| {
                let (Item::Table(rows), index) = (rows, lowerer.b.cast(index, Scalar::I32)) else {
                    unreachable!("there is one index for each axis")
                };
                Ok(lowerer.table_row(&rows, index))
            })
        })
    }

    fn constant_leaves(&mut self, item: &Item) -> Result<Option<Vec<Number>>> {
        self.spend(TABLE_ENTRY_STEPS * item.weight())?;
        let leaves = item.leaves().into_iter().map(|leaf| match leaf {
            Item::Number(Number::Computed(value, _)) if self.b.constant(*value).is_none() => None,
            Item::Number(number) => Some(number.clone()),
            _ => None,
        });
        Ok(leaves.collect())
    }

    fn table(&mut self, numbers: &[Number], ty: Ty, shape: Vec<usize>) -> Result<TableView> {
        let mut entries = vec![0; numbers.len().next_power_of_two()];
        for (entry, number) in entries.iter_mut().zip(numbers) {
            let value = self.convert(number, ty.scalar);
            *entry = self.b.constant(value).expect("a constant converts to a constant");
        }
        let table = Arc::new(Table { element: ty.scalar, entries });
        Ok(TableView { table, ty, is_array: false, made: None, shape, offset: self.b.int(Scalar::I32, 0) })
    }

    pub(super) fn index_table(&mut self, view: &Rc<TableView>, index: &Expr) -> Result<Item> {
        let (subscripts, mut indices) = (subscripts(index), vec![]);
        if subscripts.len() > 1 && !view.is_array {
            return Err(
                self.fail("this table is given too many indices", "index a tuple as `t[i][j]`, once for each level")
            );
        }
        if !subscripts.iter().any(|subscript| matches!(subscript.kind, ExprKind::Slice(_))) {
            indices = subscripts.iter().map(|index| self.argument(index, Self::expression)).collect::<Result<_>>()?;
        }
        let are_numbers = indices.iter().all(|index| matches!(index, Item::Number(_)));
        let mut item = Item::Table(view.clone());
        if indices.is_empty() || indices.len() > view.shape.len() || !are_numbers {
            return self.index_table_as_array(view, index, indices);
        }
        for index in indices {
            let Item::Table(view) = item else { unreachable!("the indices have been counted") };
            let index = self.table_index(index, view.len())?;
            item = self.table_row(&view, index);
        }
        Ok(item)
    }

    /// `indices` is empty unless the subscripts have been evaluated.
    fn index_table_as_array(&mut self, table: &Rc<TableView>, index: &Expr, indices: Vec<Item>) -> Result<Item> {
        if !table.is_array {
            return Err(
                self.fail("a tuple that is indexed at run time takes only integers", "write `np.array(…)` around it")
            );
        }
        let view = self.view(&Item::Table(table.clone()))?;
        let subscripts = match indices.len() {
            0 => self.subscript_list(index)?,
            1 => self.subscripts_in(&indices[0])?,
            _ => self.subscripts_in(&Item::tuple(indices))?,
        };
        let selection = self.select(&view, &subscripts)?;
        self.selected_item(&selection)
    }

    /// The index as an `i32` in `0..len`.
    fn table_index(&mut self, index: Item, len: usize) -> Result<Value> {
        // A routine's own `i32` stays as it is, so that its vector is not widened and narrowed again.
        if let Item::Number(Number::Computed(value, ty)) = index
            && self.mode == super::Mode::Routine
            && ty.kind() == Kind::Integer
            && self.b.constant(value).is_none()
        {
            return Ok(self.b.cast(value, Scalar::I32));
        }
        let (index, size) = (self.as_index(index, "an index")?, self.b.i64(len as i64));
        let index = self.checked_index(index, size, "this table");
        Ok(self.b.cast(index, Scalar::I32))
    }

    fn table_row(&mut self, view: &TableView, index: Value) -> Item {
        let first = self.b.with_int(Prim::Mul, view.offset, view.len() as i128);
        let offset = self.b.add(first, index);
        if view.shape.len() > 1 {
            return Item::Table(Rc::new(TableView { shape: view.shape[1..].into(), offset, ..view.clone() }));
        }
        let entry = match self.b.constant(offset) {
            Some(offset) => self.b.bits(view.ty.scalar, view.table.entries[offset as usize % view.table.entries.len()]),
            None => self.b.op(Op::Lookup(view.table.clone()), &[offset], view.ty.scalar),
        };
        Item::computed(entry, view.ty)
    }

    pub(super) fn table_members(&mut self, view: &TableView) -> Item {
        let members = (0..view.len()).map(|i| {
            let index = self.b.int(Scalar::I32, i as i128);
            self.table_row(view, index)
        });
        Item::tuple(members.collect())
    }

    pub(super) fn index_tuple(&mut self, tuple: &Rc<Tuple>, index: &Expr) -> Result<Item> {
        let len = tuple.members.len();
        match &index.kind {
            ExprKind::Slice(parts) => return self.slice_tuple(tuple, parts),
            ExprKind::Tuple(_) => return Err(self.fail("a tuple takes one index", "write `t[i][j]`")),
            _ => {}
        }
        let index = self.argument(index, Self::expression)?;
        if let Item::Number(Number::Int(int)) = &index {
            let place = i64::try_from(int).ok().map(|place| if place < 0 { place + len as i64 } else { place });
            return place.and_then(|place| tuple.members.get(usize::try_from(place).ok()?)).cloned().ok_or_else(|| {
                let message =
                    format!("this index is out of range for a tuple of {}", counted(len, "member", "members"));
                self.fail(message, "count from 0, or back from -1")
            });
        }
        let index = self.table_index(index, len)?;
        self.pick_member(tuple, index)
    }

    fn slice_tuple(&mut self, tuple: &Tuple, parts: &[Option<Expr>; 3]) -> Result<Item> {
        let size = self.b.i64(tuple.members.len() as i64);
        let bounds = self.slice_bounds(parts)?;
        let (range, length) = self.slice_range(bounds, size);
        let [Some(start), Some(step), Some(length)] =
            [range.start, range.step, length].map(|value| self.b.integer(value))
        else {
            return Err(self.fail("a tuple's slice has constant bounds", "index the tuple in a loop"));
        };
        let length = if step == 0 { 0 } else { length };
        self.spend(length as usize)?;
        Ok(Item::sequence(
            (0..length).map(|i| tuple.members[(start + step * i) as usize].clone()).collect(),
            tuple.is_list,
        ))
    }

    /// The member at an index that is in range.
    pub(super) fn pick_member(&mut self, tuple: &Rc<Tuple>, index: Value) -> Result<Item> {
        if let Some(view) = self.tuple_table(tuple)? {
            return Ok(self.table_row(&view, index));
        }
        self.spend(tuple.weight)?;
        let members = &tuple.members;
        if let (Some(place), false) =
            (self.b.constant(index), members.iter().all(|member| matches!(member, Item::Number(_))))
        {
            return Ok(members[place as usize % members.len()].clone());
        }
        let is_usable =
            |member: &Item| member.nests_like(&members[0]) && matches!(member, Item::Number(_) | Item::Tuple(_));
        if members.is_empty() || !members.iter().all(is_usable) {
            let message = "a tuple that is indexed at run time holds numbers, or tuples of one length";
            return Err(self.fail(message, "index it with a constant, or make its members alike"));
        }
        // Rows whose members differ in type are looked up column by column, so that each keeps its own.
        if let Some(first) = members[0].as_tuple() {
            let columns = (0..first.members.len()).map(|column| {
                let Item::Tuple(column) =
                    Item::tuple(members.iter().map(|row| row.members()[column].clone()).collect())
                else {
                    unreachable!("it was just made")
                };
                self.pick_member(&column, index)
            });
            return Ok(Item::tuple(columns.collect::<Result<_>>()?));
        }
        let numbers = members.iter().map(|member| self.as_number(member.clone())).collect::<Result<Vec<_>>>()?;
        let ty = self.entry_type(&numbers)?;
        let mut chosen = self.convert(&numbers[0], ty.scalar);
        for (place, number) in numbers.iter().enumerate().skip(1) {
            let (is_it, value) = (self.b.with_int(Prim::Eq, index, place as i128), self.convert(number, ty.scalar));
            chosen = self.b.select(is_it, value, chosen);
        }
        Ok(Item::computed(chosen, ty))
    }

    fn entry_type(&self, numbers: &[Number]) -> Result<Ty> {
        numbers.iter().try_fold(Ty::BOOL, |common, number| self.choice_type(common, number.ty()))
    }

    /// The tuple as one table, if its entries are constants, and each column has the same type.
    fn tuple_table(&mut self, tuple: &Rc<Tuple>) -> Result<Option<TableView>> {
        if let Some((_, view)) = self.tables.0.get(&Rc::as_ptr(tuple)) {
            return Ok(view.clone());
        }
        let item = Item::Tuple(tuple.clone());
        let mut view = None;
        if let Some((numbers, shape)) = self.constant_leaves(&item)?.zip(rectangular_shape(&item)) {
            let mut types = vec![Ty::BOOL; numbers.len() / shape[0]];
            for row in numbers.chunks(types.len()) {
                for (ty, number) in types.iter_mut().zip(row) {
                    *ty = self.choice_type(*ty, number.ty())?;
                }
            }
            if types.iter().all(|&ty| ty == types[0]) {
                view = Some(self.table(&numbers, types[0], shape)?);
            }
        }
        self.tables.0.insert(Rc::as_ptr(tuple), (tuple.clone(), view.clone()));
        Ok(view)
    }
}
