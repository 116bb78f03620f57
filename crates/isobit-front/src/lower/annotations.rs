//! Annotations, and the sizes from `ib.dims` that they bind.

use super::Lowerer;
use super::item::{Item, Number, Size};
use super::library::Builtin;
use super::types::{Dtype, Ty};
use super::views::View;
use crate::diagnostic::Result;
use crate::limits::MAX_NESTING;
use crate::syntax::{BinaryOp, Expr, ExprKind};
use isobit_ir::{MAX_SIZE, Name, Value};
use num_bigint::BigInt;
use std::rc::Rc;

impl Lowerer<'_> {
    /// `f32[m, n]`.
    pub(super) fn array_type(&mut self, element: Dtype, sizes: &[Expr]) -> Result<Item> {
        if element.ty.weak {
            let typed = if element.is_complex { element.typed().to_string() } else { element.typed().ty.cast_name() };
            return Err(self.fail(format!("Python's `{element}` has no arrays"), format!("write `{typed}[…]`")));
        }
        self.check_rank(sizes.len())?;
        if let Some(open) = sizes.iter().find(|size| matches!(size.kind, ExprKind::Slice(_))) {
            let help = format!("write `{element}[n]` with `n = ib.dims(\"n\")`, or leave the annotation out");
            return Err(self.fail_at(open.span, "an array's annotation gives a size for each axis", help));
        }
        let sizes = sizes.iter().map(|size| self.expression(size).and_then(|item| self.as_size(item)));
        Ok(Item::ArrayType(element, sizes.collect::<Result<_>>()?))
    }

    fn as_size(&self, item: Item) -> Result<Size> {
        let constant = |int: &BigInt| i64::try_from(int).ok().filter(|size| (0..=MAX_SIZE).contains(size));
        match item {
            Item::Size(size) => Some(size),
            Item::Number(Number::Int(int)) => constant(&int).map(Size::Constant),
            _ => None,
        }
        .ok_or_else(|| {
            let message = "a size is a constant from 0 to 2**48, a name from `ib.dims`, or a sum or product of those";
            self.fail(message, "declare a name for it, and `assert` how it relates to the others")
        })
    }

    pub(super) fn size_operation(&mut self, op: BinaryOp, left: Item, right: Item) -> Result<Item> {
        if !matches!(op, BinaryOp::Add | BinaryOp::Mul) {
            let help = "name the smaller size, and write the larger as a sum or product, such as `n + 1`";
            return Err(self.fail(format!("`{}` does not apply to sizes outside a function's body", op.symbol()), help));
        }
        let operands = [self.as_size(left)?, self.as_size(right)?];
        let terms = operands[0].terms() + operands[1].terms();
        if terms > MAX_NESTING {
            return Err(self.fail("this size has more terms than the limit of 200", "declare a name for it"));
        }
        Ok(Item::Size(Size::Operation(op, Rc::new(operands), terms)))
    }

    /// In a function's body, sizes are `int`s.
    pub(super) fn with_size_values(&mut self, item: Item) -> Result<Item> {
        if !item.holds_sizes() || self.frame().function.is_none() {
            return Ok(item);
        }
        self.reads += 1;
        self.spend(item.weight())?;
        let leaves = item.leaves().into_iter().map(|leaf| match leaf {
            Item::Size(size) => Ok(Item::computed(self.size_value(size)?, Ty::INT)),
            other => Ok(other.clone()),
        });
        let leaves = leaves.collect::<Result<Vec<_>>>()?;
        Ok(item.with_leaves(&mut leaves.into_iter()))
    }

    pub(super) fn size_value(&mut self, size: &Size) -> Result<Value> {
        match size {
            Size::Constant(size) => Ok(self.b.i64(*size)),
            Size::Dim(name) => self.dim(name).ok_or_else(|| {
                let help = format!("use it in an array's annotation, as in `x: f32[{name}]`, or take `{name}: int`");
                self.fail(format!("no parameter gives the size `{name}` a value"), help)
            }),
            Size::Operation(op, operands, _) => {
                let (a, b) = (self.size_value(&operands[0])?, self.size_value(&operands[1])?);
                Ok(if *op == BinaryOp::Add { self.b.add(a, b) } else { self.b.mul(a, b) })
            }
        }
    }

    /// A helper's own annotations bind a size for it. Otherwise it sees its caller's.
    fn dim(&self, name: &Name) -> Option<Value> {
        self.frames.iter().rev().flat_map(|frame| &frame.dims).find(|(dim, _)| dim == name).map(|(_, value)| *value)
    }

    /// Whether the annotation is `np.ndarray`, which leaves the type and the rank open.
    pub(super) fn says_nothing(&mut self, expr: &Expr) -> bool {
        let is_path = matches!(expr.kind, ExprKind::Name(_) | ExprKind::Attribute(..));
        is_path && matches!(self.expression(expr), Ok(Item::Builtin(Builtin { name, .. })) if &*name == "ndarray")
    }

    pub(super) fn annotation(&mut self, expr: &Expr) -> Result<Item> {
        match self.expression(expr)? {
            Item::Text(_) => Err(self.fail("an annotation in quotes is not supported", "leave the quotes out")),
            item if item.leaves().iter().all(|leaf| {
                matches!(leaf, Item::Type(_) | Item::ComplexType(_) | Item::ArrayType(..) | Item::None)
            }) =>
            {
                Ok(item)
            }
            other => {
                let help = "write a type such as `f32`, `int` or `f32[m, n]`";
                Err(self.fail(format!("expected a type, but this is {}", other.describe()), help))
            }
        }
    }

    /// Binds the names that stand alone as sizes in `annotation`, unless this frame has bound them.
    pub(super) fn bind_dims(&mut self, annotation: &Item, argument: &Item) {
        let (Item::ArrayType(_, sizes), Item::Array(view)) = (annotation, argument) else { return };
        for (size, value) in sizes.iter().zip(view.sizes()) {
            if let Size::Dim(name) = size
                && !self.frame().dims.iter().any(|(dim, _)| dim == name)
            {
                self.frame_mut().dims.push((name.clone(), value));
            }
        }
    }

    /// The item as its annotation wants it. Only a weak number converts.
    pub(super) fn annotated(&mut self, item: &Item, annotation: &Item, what: &str) -> Result<Item> {
        let (wanted, help) = match (item, annotation) {
            (Item::None, Item::None) => return Ok(Item::None),
            (Item::Lazy(_), _) | (Item::Table(_), Item::ArrayType(..)) if item.is_array() => {
                let stored = self.in_memory(item, true)?;
                return self.annotated(&stored, annotation, what);
            }
            (Item::Number(_) | Item::Complex(_), Item::ComplexType(ty)) => {
                let given = self.dtype_of(item)?;
                if given.ty.weak {
                    return self.cast_item(item, Dtype::complex(*ty));
                } else if given.is_complex && given.ty.scalar == ty.scalar {
                    return Ok(item.clone());
                }
                (Dtype::complex(*ty).to_string(), format!("cast it with `{}(…)`", Dtype::complex(*ty)))
            }
            (Item::Number(number), Item::Type(ty)) if number.ty().yields_to(*ty) => {
                let converted = self.cast(number, *ty);
                return Ok(self.note_meant(converted).into());
            }
            (Item::Number(number), Item::Type(ty)) if number.ty().scalar == ty.scalar => return Ok(item.clone()),
            (Item::Array(view), Item::ArrayType(element, sizes))
                if view.dtype() == *element && view.axes.len() == sizes.len() =>
            {
                self.check_sizes(view, sizes, what)?;
                return Ok(item.clone());
            }
            (Item::Tuple(tuple), Item::Tuple(types)) if tuple.members.len() == types.members.len() => {
                let members = tuple.members.iter().zip(&types.members).map(|(item, ty)| self.annotated(item, ty, what));
                return Ok(Item::tuple(members.collect::<Result<_>>()?));
            }
            (Item::Number(_), Item::Type(ty)) => (ty.to_string(), format!("cast it with `{}(…)`", ty.cast_name())),
            (_, Item::Type(ty)) => (ty.to_string(), "give it a number".into()),
            (_, Item::ArrayType(element, sizes)) => (
                format!("{element}[{}]", vec![":"; sizes.len()].join(", ")),
                "leave the annotation out to take any".into(),
            ),
            _ => (annotation.describe(), "make the annotation and the value agree".into()),
        };
        Err(self.fail(format!("{what} is annotated as {wanted}, but this is {}", item.describe()), help))
    }

    fn check_sizes(&mut self, view: &View, sizes: &[Size], what: &str) -> Result<()> {
        for (axis, (size, actual)) in sizes.iter().zip(view.sizes()).enumerate() {
            let wanted = self.size_value(size)?;
            if wanted != actual {
                let same = self.b.eq(actual, wanted);
                self.check(
                    same,
                    format!("axis {axis} of {what} has size {{0}}, but its annotation asks for {{1}}"),
                    &[actual, wanted],
                );
            }
        }
        Ok(())
    }
}
