//! `return`, and the form that a kernel's results must have.

use super::item::Item;
use super::loops::OpenLoop;
use super::numpy::Array;
use super::variables::Hidden;
use super::views::View;
use super::{Lowerer, Mode};
use crate::diagnostic::Result;
use crate::syntax::Expr;
use isobit_ir::{Location, Value};

/// One `return` statement of the kernel itself.
pub struct Return {
    pub at: Location,
    /// For each result, the variable that gives it.
    pub names: Vec<Option<String>>,
    /// Those of each array in turn, with the place that made the array.
    pub sizes: Vec<(Value, Location)>,
}

impl Lowerer<'_> {
    pub(super) fn return_statement(&mut self, value: Option<&Expr>) -> Result<()> {
        if self.frame().loops.iter().any(|open| matches!(open, OpenLoop::Grid)) {
            let help =
                "skip one iteration with `continue`, find a result with a reduction, or loop in order with `range`";
            return Err(self.fail("`return` cannot leave a grid, whose iterations have no order", help));
        }
        let mut item = value.map_or(Ok(Item::None), |value| self.expression(value))?;
        if let Some(annotation) = self.frame().returns.clone() {
            item = self.annotated(&item, &annotation, "the result")?;
        }
        let is_kernel = self.mode == Mode::Kernel && self.frame().caller.is_none();
        if is_kernel {
            item = self.kernel_results(&item, value)?;
        } else if self.mode == Mode::Routine && self.frame().caller.is_none() && item.may_change_type() {
            return Err(
                self.fail("a library routine returns real numbers", "take an array as a parameter, and write it")
            );
        }
        self.bind(self.hidden(Hidden::Result), item)
    }

    /// The item with each array a whole local one, different from the others.
    fn kernel_results(&mut self, item: &Item, value: Option<&Expr>) -> Result<Item> {
        let (mut record, mut roots) = (Return { at: self.b.at, names: vec![], sizes: vec![] }, vec![]);
        let results = item.map_leaves(|leaf| {
            let view = match leaf {
                Item::Number(_) => return Ok(leaf.clone()),
                Item::None if item.is_none() => return Ok(Item::None),
                Item::Array(view) if self.is_returnable(view) && !roots.contains(&view.root) => View::clone(view),
                _ if leaf.is_array() || leaf.is_complex() => self.result_copy(leaf)?,
                _ => {
                    return Err(
                        self.fail(format!("a kernel cannot return {}", leaf.describe()), "return numbers and arrays")
                    );
                }
            };
            let view = self.with_first_shape(view, record.sizes.len());
            roots.push(view.root);
            record.sizes.extend(self.root_shape(&view).into_iter().map(|size| (size, self.arrays.place(view.array))));
            Ok(view.into())
        })?;
        let sources = value.map_or(&[][..], |value| value.members().unwrap_or(std::slice::from_ref(value)));
        if sources.len() == results.leaves().len() {
            record.names = sources.iter().map(|source| source.name().map(ToString::to_string)).collect();
        }
        if let Some((first, _)) = &self.variables[self.hidden(Hidden::Result)].pattern
            && let Some((a, b)) =
                first.views().zip(results.views()).find(|(a, b)| (a.dtype(), a.axes.len()) != (b.dtype(), b.axes.len()))
        {
            let [a, b] = [a, b].map(|view| Item::from(view.clone()).describe());
            return Err(self.fail(
                format!("this returns {b}, but an earlier `return` gives {a}"),
                "return one type on every path",
            ));
        }
        self.returns.push(record);
        Ok(results)
    }

    fn is_returnable(&self, view: &View) -> bool {
        self.is_movable(view) && view.pair.is_none() && self.is_current(view)
    }

    /// The caller gets complex numbers with their parts side by side. One that stands alone has no other axis.
    fn result_copy(&mut self, item: &Item) -> Result<View> {
        let array = if item.is_complex() { None } else { Some(self.readable(item)?) };
        let (dtype, sizes) = (self.dtype_of(item)?, array.as_ref().map(Array::sizes).unwrap_or_default());
        let copy = self.allocate_as(dtype.ty.scalar, &sizes, dtype.is_complex.then_some(sizes.len()))?;
        self.fill_with(&copy, |lowerer, at| array.map_or_else(|| Ok(item.clone()), |array| lowerer.read(&array, at)))?;
        Ok(copy)
    }

    pub(super) fn root_shape(&mut self, result: &View) -> Vec<Value> {
        result.sizes().chain(result.pair.map(|_| self.b.i64(2))).collect()
    }

    /// Where shapes are pinned, sizes that only stretching could set apart from the first `return`'s must equal those.
    fn with_first_shape(&mut self, mut view: View, first_size: usize) -> View {
        let Some(first) = self.returns.first().filter(|_| self.inference.pins_shapes) else { return view };
        let firsts: Vec<Value> = first.sizes.iter().skip(first_size).map(|&(size, _)| size).collect();
        let (shape, parameters) = (view.shape(), self.b.params().last().map_or(0, |last| last.index() + 1));
        for (axis, first) in view.axes.iter_mut().zip(firsts) {
            if self.are_related(axis.size, first) {
                axis.size = self.recomputed(first, parameters).unwrap_or(axis.size);
            }
        }
        let never = self.b.bool(false);
        self.check_kept_shape("the result", [&shape, &view.shape()], never);
        view
    }
}
