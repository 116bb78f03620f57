//! Variables that name different arrays on different paths.
//!
//! The IR can carry a whole local array through a loop or a branch, and the numbers that place a view in one root.
//! Anything else is copied into a local array first, but only for a variable that is then read. A parameter is copied
//! for the whole kernel, and copied back if it may have changed.

use super::Lowerer;
use super::item::{Item, Number};
use super::numpy::Array;
use super::variables::{Hidden, Slot};
use super::views::View;
use crate::diagnostic::Result;
use isobit_ir::Value;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::rc::Rc;

impl View {
    /// The values that may differ between paths.
    pub fn values(&self) -> Vec<Value> {
        let steps = self.axes.iter().map(|axis| axis.step);
        [self.root].into_iter().chain(self.starts.iter().copied()).chain(self.sizes()).chain(steps).collect()
    }

    pub fn with_values(&self, mut next: impl FnMut() -> Value) -> View {
        let mut view = View { root: next(), ..self.clone() };
        view.starts.iter_mut().for_each(|start| *start = next());
        view.axes.iter_mut().for_each(|axis| axis.size = next());
        view.axes.iter_mut().for_each(|axis| axis.step = next());
        view
    }

    /// Whether only numbers tell the two apart.
    pub fn shares_frame(&self, other: &View) -> bool {
        let source = |view: &View| view.source.as_ref().map(Rc::as_ptr);
        (self.root, self.pair, self.read_only, source(self)) == (other.root, other.pair, other.read_only, source(other))
            && self.axes.iter().map(|axis| axis.root_axis).eq(other.axes.iter().map(|axis| axis.root_axis))
    }
}

impl Lowerer<'_> {
    /// The IR values that stand for an item, if there are such.
    pub(super) fn parts(&self, item: &Item) -> Option<Vec<Value>> {
        let mut parts = vec![];
        for leaf in item.leaves() {
            match leaf {
                Item::Number(Number::Computed(value, _)) => parts.push(*value),
                Item::Complex(pair) if let [Number::Computed(x, _), Number::Computed(y, _)] = **pair => {
                    parts.extend([x, y])
                }
                Item::Array(view) => parts.extend(view.values()),
                Item::None => {}
                _ => return None,
            }
        }
        Some(parts)
    }

    /// The inverse of [`Self::parts`].
    pub(super) fn with_parts(&self, template: &Item, parts: &mut impl Iterator<Item = Value>) -> Item {
        let mut next = || parts.next().expect("there is a value for each part");
        let mut leaves = template.leaves().into_iter().map(|leaf| match leaf {
            Item::Number(number) => Item::computed(next(), number.ty()),
            Item::Complex(pair) => {
                Item::complex(Number::Computed(next(), pair[0].ty()), Number::Computed(next(), pair[0].ty()))
            }
            Item::Array(view) => view.with_values(&mut next).into(),
            other => other.clone(),
        });
        template.with_leaves(&mut leaves)
    }

    /// Whether a variable may hold the one on some paths and the other on the rest.
    pub(super) fn are_alike(&self, slot: Slot, a: &Item, b: &Item) -> bool {
        a.nests_like(b)
            && a.leaves().into_iter().zip(b.leaves()).all(|pair| match pair {
                // Otherwise the rule that a variable has one type sees to it.
                (Item::Number(a), Item::Number(b)) => self.variables[slot].generation == 0 || a.ty() == b.ty(),
                (Item::Complex(a), Item::Complex(b)) => a[0].ty() == b[0].ty(),
                (Item::Array(a), Item::Array(b)) => a.dtype() == b.dtype() && a.axes.len() == b.axes.len(),
                (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
            })
    }

    /// Whether the variable is read where its array depends on the path.
    pub(super) fn is_wanted(&self, slot: Slot) -> bool {
        slot == self.hidden(Hidden::Result) || self.inference.wanted.contains(&self.key(slot))
    }

    /// Whether a loop or a branch can hand on the array itself.
    pub(super) fn is_movable(&self, view: &View) -> bool {
        view.whole && self.arrays.is_local(view.array) && view.read_only.is_none() && self.outermost_grid().is_none()
    }

    /// The view as an array that can be handed on. Outside grids, there always is one.
    pub(super) fn movable(&mut self, slot: Slot, view: &View, alone: bool) -> Result<View> {
        if self.is_movable(view) {
            return Ok(view.clone());
        }
        let copy = self.copied(&view.clone().into())?;
        if view.whole && !self.arrays.is_local(view.array) {
            self.inference.changed |= self.inference.copied_params.insert(view.root.index());
        } else {
            self.note_snapshot(view, &copy);
        }
        Ok(self.named_array(slot, &copy, alone))
    }

    /// `view`, with only what is also true of `other`.
    pub(super) fn merged(&mut self, view: &View, other: &View) -> View {
        self.arrays.join(view.array, other.array);
        let owner = view.owner.filter(|_| view.owner == other.owner);
        View {
            owner,
            whole: view.whole && other.whole,
            is_partial: view.is_partial || other.is_partial,
            ..view.clone()
        }
    }

    /// Stops the kernel unless a variable has kept its shape. Only a kernel whose result has that shape asks this.
    pub(super) fn check_kept_shape(&mut self, what: &str, [shape, kept]: [&[Value]; 2], has_returned: Value) {
        let holds = self.all_equal(shape.iter().copied().zip(kept.iter().copied()));
        let holds = self.b.or(holds, has_returned);
        self.check_shapes(holds, [shape, kept], |[a, b]| {
            format!(
                "{what} has the shape {a} here, not {b}, but a result's shape cannot depend on the contents of arrays"
            )
        });
    }

    /// The value computed again at the current place, if primitives make it from the first `visible` values.
    pub(super) fn recomputed(&mut self, value: Value, visible: usize) -> Option<Value> {
        let (mut pending, mut missing) = (vec![value], BTreeSet::new());
        while let Some(value) = pending.pop() {
            if !self.is_visible(value, visible) && missing.insert(value) {
                pending.extend(self.b.prim(value)?.1);
            }
        }
        let mut copies = FxHashMap::default();
        for old in missing {
            let (prim, args) = self.b.prim(old)?;
            let args: Vec<Value> = args.iter().map(|arg| *copies.get(arg).unwrap_or(arg)).collect();
            let new = self.b.apply_as(prim, &args, self.b.element(old));
            self.note_equal(new, old);
            copies.insert(old, new);
        }
        Some(*copies.get(&value).unwrap_or(&value))
    }

    /// The local array that stands for a parameter, if a loop or a branch must hand that on.
    pub(super) fn copy_in(&mut self, parameter: &Item) -> Result<Option<View>> {
        match parameter {
            Item::Array(view) if self.inference.copied_params.contains(&view.root.index()) => {
                let copy = self.copied(&Array::View(view.clone()))?;
                self.arrays.note_stand_in(copy.array);
                Ok(Some(copy))
            }
            _ => Ok(None),
        }
    }

    /// `since` is the first access after the copy was made.
    pub(super) fn copy_out(&mut self, parameter: &View, copy: View, since: usize) -> Result<()> {
        if self.is_written(&copy, since) {
            self.fill_with(parameter, |lowerer, at| lowerer.read(&copy.into(), at))?;
        }
        Ok(())
    }
}
