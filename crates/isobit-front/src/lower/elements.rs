//! Reading and writing one element.

use super::Lowerer;
use super::floats::NEAREST;
use super::item::{Item, Number};
use super::models::Form;
use super::numpy::Selection;
use super::types::{Kind, Ty};
use super::views::{ReadOnly, View};
use crate::diagnostic::Result;
use crate::independence::{Access, AccessKind};
use crate::syntax::{BinaryOp, Expr};
use isobit_ir::{Location, Op, Prim, Scalar, Value};

impl Lowerer<'_> {
    fn note_access(&mut self, element: &View, kind: AccessKind) {
        let in_grid = self.outermost_grid().is_some();
        let is_watched = || self.arrays.reshaped_copies.iter().any(|it| it.copy.root == element.root);
        if in_grid || kind != AccessKind::Read || is_watched() {
            self.accesses.push(Access {
                inst: self.last_inst(),
                kind,
                root: element.root,
                array: element.array,
                depth: self.arrays.depth(element.array),
                is_current: in_grid && self.is_current(element),
                name: element.name.clone(),
                place: self.place(),
            });
        }
    }

    pub(super) fn load(&mut self, element: &View) -> Number {
        let args = [vec![element.root], self.address(element)].concat();
        let value = self.b.op(Op::Load, &args, element.element);
        self.note_late_read(element.root);
        self.note_access(element, AccessKind::Read);
        Number::Computed(value, Ty::typed(element.element))
    }

    /// An element that may be complex.
    pub(super) fn load_item(&mut self, element: &View) -> Item {
        if !element.dtype().is_complex {
            return self.load(element).into();
        }
        let parts = element.parts();
        Item::complex(self.load(&parts[0]), self.load(&parts[1]))
    }

    pub(super) fn store_item(&mut self, element: &View, item: &Item) -> Result<()> {
        let dtype = element.dtype();
        if !dtype.is_complex && !item.is_complex() {
            return self.store(element, &self.as_number(item.clone())?);
        }
        let values = self.values_as(item, dtype)?;
        element
            .parts()
            .iter()
            .zip(values)
            .try_for_each(|(part, value)| self.store(part, &Number::Computed(value, dtype.ty)))
    }

    pub(super) fn stored_value(&mut self, number: &Number, element: Scalar) -> Result<Value> {
        self.check_storable(number.ty(), element)?;
        let value = self.convert(number, element);
        Ok(self.observed(value))
    }

    fn check_storable(&self, ty: Ty, element: Scalar) -> Result<()> {
        if ty.kind() == Kind::Float && element.is_integer() && !self.is_numpy {
            let help = format!("cast it with `{element}(…)`, which rounds toward zero, or use `round(…)`");
            return Err(self.fail(format!("storing {ty} in an array of {element} needs a cast"), help));
        }
        Ok(())
    }

    pub(super) fn store(&mut self, element: &View, number: &Number) -> Result<()> {
        let value = self.stored_value(number, element.element)?;
        self.write(element, value, AccessKind::Write)
    }

    pub(super) fn write(&mut self, element: &View, value: Value, kind: AccessKind) -> Result<()> {
        if let Some(reason) = element.read_only {
            let (what, help) = match reason {
                ReadOnly::Reshaped => (
                    "a `reshape` or `ravel` that is a view or a copy, depending on the layout",
                    "write the array itself, as in `a[...] = b.reshape(a.shape)`, or reshape `a.copy()`",
                ),
                ReadOnly::Broadcast => ("a result of `broadcast_to`, which is read-only", "write to a `.copy()` of it"),
                ReadOnly::Constant => ("a module-level array, which is a constant", "write to a `.copy()` of it"),
                ReadOnly::Diagonal => ("a diagonal, which is read-only", "write `np.fill_diagonal(a, value)`"),
            };
            return Err(self.fail(format!("this writes through {what}"), help));
        }
        if self.parallel[self.arrays.depth(element.array)..].iter().any(|open| !open.is_grid) {
            let message = format!("a reduction's term cannot write `{}`, which was made outside it", element.name);
            return Err(self.fail(message, "write the array in a loop of its own, before the reduction"));
        }
        let op = if kind == AccessKind::Accumulate { Op::Accumulate } else { Op::Store };
        let args = [vec![element.root, value], self.address(element)].concat();
        self.b.effect(op, &args);
        self.note_access(element, kind);
        Ok(())
    }

    /// A complex `+=` or `-=` that may collide, as one on each part.
    fn add_to_parts(&mut self, element: &View, op: BinaryOp, value: &Expr) -> Result<()> {
        let (target, since) = (self.b.at, self.accesses.len());
        let operand = self.expression(value)?;
        self.b.at = target;
        if self.is_written(element, since) {
            let message = format!("the right side writes `{}`, to which this adds", element.name);
            return Err(self.fail(message, "compute the right side in a statement of its own"));
        }
        let dtype = self.common_dtype(&[element.dtype(), self.dtype_of(&operand)?])?;
        for (part, term) in element.parts().iter().zip(self.values_as(&operand, dtype)?) {
            self.note(if op == BinaryOp::Sub { "sub" } else { "add" }, dtype.ty.scalar, NEAREST);
            let term = if op == BinaryOp::Sub { self.b.apply(Prim::Neg, &[term]) } else { term };
            self.write(part, term, AccessKind::Accumulate)?;
        }
        Ok(())
    }

    /// `element op= value`. `statement` is the place of it all.
    pub(super) fn update_element(
        &mut self,
        element: &View,
        op: BinaryOp,
        value: &Expr,
        statement: Location,
    ) -> Result<()> {
        let target = self.b.at;
        let is_shared = self.parallel.len() > self.arrays.depth(element.array) && self.outermost_grid().is_some();
        if element.dtype().is_complex {
            if is_shared && matches!(op, BinaryOp::Add | BinaryOp::Sub) && !self.settings().flush_subnormals {
                return self.add_to_parts(element, op, value);
            }
            return self.update_selection(&Selection::View(element.clone()), op, value);
        }
        let old = self.load(element);
        self.b.at = statement;
        if !is_shared || !matches!(op, BinaryOp::Add | BinaryOp::Sub) {
            let new = self.updated(old.into(), op, value)?;
            self.b.at = target;
            return self.store_item(element, &new);
        }
        let (load, position) = (self.accesses.len() - 1, self.b[self.b.current()].insts.len() - 1);
        let (operand, form) = self.number_operand(value)?;
        let family = self.arrays.family(element.array);
        let mut writes = self.accesses[load..].iter().filter(|access| access.kind.writes());
        let has_changed = writes.any(|access| self.arrays.family(access.array) == family);
        let ty = self.result_type(op, old.ty(), operand.ty())?;
        let flushes = self.settings().flush_subnormals && ty.kind() == Kind::Float;
        if !has_changed {
            self.accesses[load].kind = AccessKind::Dropped;
        }
        if has_changed || flushes || self.fusable((&operand, form), ty.scalar).is_some() {
            let new = self.operate(op, (&old, Form::default()), (&operand, form))?;
            self.b.at = target;
            let value = self.stored_value(&new, element.element)?;
            return self.write(element, value, if has_changed { AccessKind::Write } else { AccessKind::Update });
        }
        // Nothing has changed the element since it was loaded, so the addition can read it itself.
        let region = self.b.current();
        self.b.function_mut()[region].insts.remove(position);
        self.check_storable(ty, element.element)?;
        let term = self.convert(&operand, ty.scalar);
        let term = if op == BinaryOp::Sub { self.b.apply(Prim::Neg, &[term]) } else { term };
        if ty.kind() == Kind::Float {
            self.note(if op == BinaryOp::Sub { "sub" } else { "add" }, ty.scalar, NEAREST);
        }
        self.b.at = target;
        self.write(element, term, AccessKind::Accumulate)
    }
}
