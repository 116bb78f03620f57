//! Arrays whose elements are computed where they are read, so that one statement becomes one loop nest.
//!
//! Such an array never outlives its statement: a variable holds its elements in memory.

use super::Position;
use super::masks::Mask;
use crate::diagnostic::Result;
use crate::independence::may_be_one_array;
use crate::lower::item::Item;
use crate::lower::models::Form;
use crate::lower::types::Dtype;
use crate::lower::variables::Occurrence;
use crate::lower::views::{ReadOnly, View};
use crate::lower::{Lowerer, Mode};
use crate::numerics::Settings;
use isobit_ir::{Loop, Op, Order, Type, Value};
use std::rc::Rc;

type Element = Rc<dyn Fn(&mut Lowerer, &[Position]) -> Result<Item>>;

#[derive(Clone)]
pub enum Array {
    View(Rc<View>),
    Lazy(Rc<Lazy>),
}

#[derive(Clone)]
pub struct Lazy {
    pub dtype: Dtype,
    pub sizes: Vec<Value>,
    /// Only the elements under it count, as in `a[a > 0]`.
    pub mask: Option<Mask>,
    element: Element,
    settings: Settings,
    birth: Birth,
    /// Whether it is still the expression as written, to which a model may join the operator beside it.
    is_direct: bool,
}

/// Where an expression stands, and how many accesses came before it.
#[derive(Clone, Copy)]
pub struct Birth {
    occurrence: Occurrence,
    accesses: usize,
}

impl Array {
    pub fn sizes(&self) -> Vec<Value> {
        match self {
            Array::View(view) => view.shape(),
            Array::Lazy(lazy) => lazy.sizes.clone(),
        }
    }

    pub fn rank(&self) -> usize {
        self.sizes().len()
    }

    pub fn dtype(&self) -> Dtype {
        match self {
            Array::View(view) => view.dtype(),
            Array::Lazy(lazy) => lazy.dtype,
        }
    }

    pub fn mask(&self) -> Option<&Mask> {
        if let Array::Lazy(lazy) = self { lazy.mask.as_ref() } else { None }
    }
}

impl From<Array> for Item {
    fn from(array: Array) -> Item {
        match array {
            Array::View(view) => Item::Array(view),
            Array::Lazy(lazy) => Item::Lazy(lazy),
        }
    }
}

impl From<View> for Array {
    fn from(view: View) -> Array {
        Array::View(Rc::new(view))
    }
}

pub fn positions(indices: &[Value], sizes: &[Value]) -> Vec<Position> {
    indices.iter().zip(sizes).map(|(&index, &size)| Position { index, size }).collect()
}

pub fn indices(positions: &[Position]) -> Vec<Value> {
    positions.iter().map(|position| position.index).collect()
}

impl Lowerer<'_> {
    /// An array of the elements that a function of their indices gives.
    pub fn generated(
        &mut self,
        dtype: Dtype,
        sizes: &[Value],
        element: impl Fn(&mut Lowerer, &[Value]) -> Result<Item> + 'static,
    ) -> Result<Array> {
        let own = sizes.to_vec();
        self.lazy(dtype, sizes, move |lowerer, at| {
            let indices = lowerer.indices_in(at, &own);
            element(lowerer, &indices)
        })
    }

    /// As `generated`, but the function stretches its operands itself.
    pub fn lazy(
        &mut self,
        dtype: Dtype,
        sizes: &[Value],
        element: impl Fn(&mut Lowerer, &[Position]) -> Result<Item> + 'static,
    ) -> Result<Array> {
        self.check_rank(sizes.len())?;
        if self.mode == Mode::Routine {
            return Err(self.fail("a library routine has no array expressions", "write a loop"));
        }
        let lazy = self.deferred_array(dtype, sizes, Rc::new(element));
        let is_eager = self.inference.eager.contains(&lazy.birth.occurrence);
        let array = Array::Lazy(Rc::new(lazy));
        if is_eager { Ok(self.copied(&array)?.into()) } else { Ok(array) }
    }

    fn deferred_array(&self, dtype: Dtype, sizes: &[Value], element: Element) -> Lazy {
        let birth = Birth { occurrence: self.occurrence(), accesses: self.accesses.len() };
        Lazy { dtype, sizes: sizes.to_vec(), mask: None, element, settings: *self.settings(), birth, is_direct: true }
    }

    /// The item of the current expression, which may only have passed another's on.
    pub fn as_written_here(&self, item: Item) -> Item {
        match item {
            Item::Lazy(lazy) if lazy.is_direct && lazy.birth.occurrence != self.occurrence() => {
                Item::Lazy(Rc::new(Lazy { is_direct: false, ..Lazy::clone(&lazy) }))
            }
            other => other,
        }
    }

    pub fn under_mask(&mut self, array: Array, mask: Option<Mask>) -> Result<Array> {
        let lazy = match array {
            _ if mask.is_none() => return Ok(array),
            Array::Lazy(lazy) => Lazy::clone(&lazy),
            Array::View(view) => {
                let (dtype, sizes) = (view.dtype(), view.shape());
                let is_eager = self.inference.eager.contains(&self.occurrence());
                let source = if is_eager { self.copied(&Array::View(view))?.into() } else { Array::View(view) };
                self.deferred_array(dtype, &sizes, Rc::new(move |lowerer, at| lowerer.read(&source, at)))
            }
        };
        Ok(Array::Lazy(Rc::new(Lazy { mask, ..lazy })))
    }

    fn indices_in(&mut self, at: &[Position], sizes: &[Value]) -> Vec<Value> {
        at[at.len() - sizes.len()..].iter().zip(sizes).map(|(&at, &size)| self.stretched(at, size)).collect()
    }

    /// The element at the last of these positions.
    pub fn read(&mut self, array: &Array, at: &[Position]) -> Result<Item> {
        Ok(self.read_with_form(array, at)?.0)
    }

    /// The element at indices that are in range.
    pub fn read_at(&mut self, array: &Array, indices: &[Value]) -> Result<Item> {
        self.read(array, &positions(indices, &array.sizes()))
    }

    pub fn read_with_form(&mut self, array: &Array, at: &[Position]) -> Result<(Item, Form)> {
        let lazy = match array {
            Array::Lazy(lazy) => lazy,
            Array::View(view) => {
                let indices = self.indices_in(at, &view.shape());
                let element = self.element_at(view, &indices);
                return Ok((self.load_item(&element), Form::default()));
            }
        };
        let outer = (self.b.at, self.reading.replace(lazy.birth));
        (self.b.at, self.joinable) = (lazy.birth.occurrence.1, None);
        let at = &at[at.len() - lazy.sizes.len()..];
        let element = self.nested(|l| l.under(lazy.settings, |l| l.as_numpy(|l| (lazy.element)(l, at))));
        let form = Form { is_fixed: false, joinable: self.joinable_here().filter(|_| lazy.is_direct) };
        (self.b.at, self.reading) = outer;
        Ok((element?, form))
    }

    /// If the array has been written since the expression that loads from it, the next walk computes that at once.
    pub fn note_late_read(&mut self, root: Value) {
        let Some(birth) = self.reading else { return };
        let mut since = self.accesses.iter().skip(birth.accesses).filter(|access| access.kind.writes());
        if since.any(|access| may_be_one_array(&self.b, access.root, root)) {
            self.inference.changed |= self.inference.eager.insert(birth.occurrence);
        }
    }

    /// Runs `lower` with NumPy's promotions, which ask for no cast.
    pub fn as_numpy<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.is_numpy, true);
        let outcome = lower(self);
        self.is_numpy = outer;
        outcome
    }

    /// Lowers one element's code to learn from it, and leaves none behind.
    pub fn trial<T>(&mut self, sizes: &[Value], lower: impl FnOnce(&mut Self, &[Position]) -> Result<T>) -> Result<T> {
        let (operations, accesses, checked) = (self.operations.len(), self.accesses.len(), self.grid_indices.len());
        let outer = self.extents.trial_from.replace(self.b.value_count());
        let indices = self.b.open(&vec![Type::INDEX; sizes.len()]);
        let outcome = lower(self, &positions(&indices, sizes));
        self.b.close(&[]);
        self.extents.trial_from = outer;
        self.operations.truncate(operations);
        self.accesses.truncate(accesses);
        self.grid_indices.truncate(checked);
        outcome
    }

    /// A loop for each axis.
    pub fn each(
        &mut self,
        sizes: &[Value],
        order: Order,
        body: impl FnOnce(&mut Self, &[Position]) -> Result<()>,
    ) -> Result<()> {
        let (at, zero) = (self.b.at, self.b.i64(0));
        let indices: Vec<Value> = sizes.iter().map(|_| self.b.open(&[Type::INDEX])[0]).collect();
        body(self, &positions(&indices, sizes))?;
        self.b.at = at;
        for &size in sizes.iter().rev() {
            let region = self.b.close(&[]);
            self.b.push(Op::For(Box::new(Loop::new("", order))), &[zero, size], &[], &[region]);
        }
        Ok(())
    }

    /// Stores what the function gives in each element of the view.
    pub fn fill_with(
        &mut self,
        view: &View,
        element: impl FnOnce(&mut Self, &[Position]) -> Result<Item>,
    ) -> Result<()> {
        self.each(&view.shape(), Order::Independent, |lowerer, at| {
            let (item, place) = (element(lowerer, at)?, lowerer.element_at(view, &indices(at)));
            lowerer.as_numpy(|lowerer| lowerer.store_item(&place, &item))
        })
    }

    /// A new array of what the function gives, or with no axes that itself.
    pub fn tabulated(
        &mut self,
        sizes: &[Value],
        element: impl Fn(&mut Self, &[Position]) -> Result<Item>,
    ) -> Result<Item> {
        if sizes.is_empty() {
            return element(self, &[]);
        }
        let sample = self.trial(sizes, &element)?;
        let view = self.temporary(self.dtype_of(&sample)?, sizes)?;
        self.fill_with(&view, element)?;
        Ok(view.into())
    }

    pub fn copied(&mut self, array: &Array) -> Result<View> {
        let copy = self.temporary(array.dtype(), &array.sizes())?;
        self.fill_with(&copy, |lowerer, at| lowerer.read(array, at))?;
        Ok(copy)
    }

    /// The array that NumPy would make of the item, perhaps under a mask.
    pub fn array_or_selection(&mut self, item: &Item) -> Result<Array> {
        match item {
            Item::Array(view) => Ok(Array::View(view.clone())),
            Item::Lazy(lazy) => Ok(Array::Lazy(lazy.clone())),
            Item::Table(table) => self.table_array(table),
            Item::Tuple(_) => {
                let made = self.literal_array(item, None)?;
                self.array_or_selection(&made)
            }
            other => Err(self.fail(
                format!("expected an array, but this is {}", other.describe()),
                "give an array with at least one axis; `np.full(1, x)` makes one of a number",
            )),
        }
    }

    pub fn array(&mut self, item: &Item) -> Result<Array> {
        let array = self.array_or_selection(item)?;
        if array.mask().is_some() { Err(self.shape_from_contents()) } else { Ok(array) }
    }

    /// An array all of whose elements are about to be read.
    pub fn readable(&mut self, item: &Item) -> Result<Array> {
        let array = self.array(item)?;
        self.without_divisions(array)
    }

    /// The item with its elements in memory.
    pub fn view(&mut self, item: &Item) -> Result<Rc<View>> {
        if let Item::Table(table) = item {
            // A view must see later writes to its array.
            self.inference.changed |= table.made.is_some_and(|made| self.inference.eager.insert(made));
        }
        let view = match self.array(item)? {
            Array::View(view) => view,
            lazy => Rc::new(self.copied(&lazy)?),
        };
        let is_constant = matches!(item, Item::Table(table) if table.made.is_none());
        Ok(if is_constant { Rc::new(View { read_only: Some(ReadOnly::Constant), ..View::clone(&view) }) } else { view })
    }
}
