//! Comparisons. Two integers compare exactly, whatever their types.

use super::Lowerer;
use super::item::{Item, Number};
use super::types::{Kind, Ty};
use crate::diagnostic::Result;
use crate::syntax::Comparison;
use isobit_ir::{Prim, Scalar, Value};
use num_bigint::BigInt;
use std::cmp::Ordering;

impl Comparison {
    fn holds(self, order: Ordering) -> bool {
        match self {
            Comparison::Eq | Comparison::Is => order.is_eq(),
            Comparison::Ne | Comparison::IsNot => order.is_ne(),
            Comparison::Lt => order.is_lt(),
            Comparison::Le => order.is_le(),
            Comparison::Gt => order.is_gt(),
            Comparison::Ge => order.is_ge(),
        }
    }

    /// The same question, with the operands exchanged.
    fn mirrored(self) -> Comparison {
        match self {
            Comparison::Lt => Comparison::Gt,
            Comparison::Le => Comparison::Ge,
            Comparison::Gt => Comparison::Lt,
            Comparison::Ge => Comparison::Le,
            _ => self,
        }
    }
}

impl Lowerer<'_> {
    /// Types and tuples compare too, for equality.
    pub(super) fn compare_items(&mut self, op: Comparison, a: &Item, b: &Item) -> Result<Number> {
        let is_equality = matches!(op, Comparison::Eq | Comparison::Ne);
        match (a, b) {
            _ if matches!(op, Comparison::Is | Comparison::IsNot) => match a.is_none() || b.is_none() {
                true => Ok(Number::Bool(op.holds(a.is_none().cmp(&b.is_none())))),
                false => Err(self.fail("`is` compares only with `None`", "write `==`")),
            },
            (Item::Type(_) | Item::ComplexType(_), Item::Type(_) | Item::ComplexType(_)) if is_equality => {
                Ok(Number::Bool((self.dtype(a)?.typed() == self.dtype(b)?.typed()) == (op == Comparison::Eq)))
            }
            (Item::Text(a), Item::Text(b)) if is_equality => Ok(Number::Bool(op.holds(a.cmp(b)))),
            (Item::Complex(_), _) | (_, Item::Complex(_)) => self.complex_comparison(op, a, b),
            (Item::Tuple(_), Item::Tuple(_)) if is_equality && !(a.nests_like(b) && a.has_brackets_of(b)) => {
                Ok(Number::Bool(op == Comparison::Ne))
            }
            (Item::Tuple(_), Item::Tuple(_)) if is_equality => {
                self.spend(a.weight())?;
                let mut all = self.b.bool(true);
                for (a, b) in a.leaves().into_iter().zip(b.leaves()) {
                    let equal = self.compare_items(Comparison::Eq, a, b)?;
                    let equal = self.value(&equal);
                    all = self.b.and(all, equal);
                }
                Ok(Number::Computed(if op == Comparison::Eq { all } else { self.b.not(all) }, Ty::BOOL))
            }
            _ => self.compare(op, &self.as_number(a.clone())?, &self.as_number(b.clone())?),
        }
    }

    pub(super) fn compare(&mut self, op: Comparison, a: &Number, b: &Number) -> Result<Number> {
        if let Some((a, b)) = a.exact().zip(b.exact()) {
            return Ok(Number::Bool(op.holds(a.cmp(&b))));
        }
        let holds = if a.ty().kind().max(b.ty().kind()) == Kind::Float {
            self.compare_in(self.promote(a.ty(), b.ty())?.scalar, op, a, b)
        } else if a.is_constant() {
            self.compare_integers(op.mirrored(), b, a)
        } else {
            self.compare_integers(op, a, b)
        };
        let result = Number::Computed(holds, Ty { scalar: Scalar::Bool, weak: a.ty().weak && b.ty().weak });
        Ok(if a.is_constant() && b.is_constant() { self.lift(result) } else { result })
    }

    fn compare_in(&mut self, ty: Scalar, op: Comparison, a: &Number, b: &Number) -> Value {
        let are_constants = a.is_constant() && b.is_constant();
        let [a, b] = [a, b].map(|number| {
            let value = self.convert(number, ty);
            if are_constants { value } else { self.flush(value) }
        });
        match op {
            Comparison::Eq | Comparison::Is => self.b.apply(Prim::Eq, &[a, b]),
            Comparison::Ne | Comparison::IsNot => self.b.apply(Prim::Ne, &[a, b]),
            Comparison::Lt => self.b.apply(Prim::Lt, &[a, b]),
            Comparison::Le => self.b.apply(Prim::Le, &[a, b]),
            Comparison::Gt => self.b.apply(Prim::Lt, &[b, a]),
            Comparison::Ge => self.b.apply(Prim::Le, &[b, a]),
        }
    }

    /// `a` is not a constant.
    fn compare_integers(&mut self, op: Comparison, a: &Number, b: &Number) -> Value {
        let (left, right) = (a.ty().scalar, b.ty().scalar);
        if let Some(constant) = b.exact() {
            let (least, greatest) = left.range();
            return match constant.clone().clamp(BigInt::from(least), BigInt::from(greatest)).cmp(&constant) {
                Ordering::Equal => self.compare_in(left, op, a, b),
                order => self.b.bool(op.holds(order)),
            };
        }
        match Ty::typed(left).promote(Ty::typed(right)) {
            Some(common) => self.compare_in(common.scalar, op, a, b),
            None if left == Scalar::U64 => self.compare_integers(op.mirrored(), b, a),
            None if right == Scalar::U64 => {
                let negative = self.compare_in(left, Comparison::Lt, a, &Number::Bool(false));
                let (if_negative, otherwise) =
                    (self.b.bool(op.holds(Ordering::Less)), self.compare_in(right, op, a, b));
                self.b.select(negative, if_negative, otherwise)
            }
            None => self.compare_in(Scalar::I64, op, a, b),
        }
    }
}
