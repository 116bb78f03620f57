//! Turns items into numbers, and numbers into IR values of a given type.

use super::Lowerer;
use super::item::{Item, Number};
use super::types::{Kind, Ty};
use crate::diagnostic::Result;
use crate::exact::Dyadic;
use crate::syntax::Expr;
use isobit_ir::{Scalar, Value};
use num_traits::{FromPrimitive, ToPrimitive, Zero};

impl Lowerer<'_> {
    pub(super) fn as_number(&self, item: Item) -> Result<Number> {
        let help = match item {
            Item::Number(number) => return Ok(number),
            Item::Lazy(ref lazy) if lazy.mask.is_some() => return Err(self.shape_from_contents()),
            _ if item.is_array() => {
                "index it, or reduce it, as with `.sum()`, `.any()` or `.all()`; `&` and `|` join masks"
            }
            Item::Complex(_) => "take `z.real`, `z.imag` or `abs(z)`",
            Item::Tuple(_) | Item::Table(_) => {
                "there is no arithmetic on tuples and lists: work on each member, or make an array with `np.array`"
            }
            Item::Size(_) => "a size has a value only in a function's body; elsewhere it allows only `+` and `*`",
            Item::None => "a helper gives a value with `return`",
            Item::Helper(_) | Item::Builtin(_) | Item::Method(..) | Item::Type(_) => "call it with its arguments",
            _ => "write a number, or a name that holds one",
        };
        Err(self.fail(
            format!(
                "expected a {}number, but this is {}",
                if item.is_complex() { "real " } else { "" },
                item.describe()
            ),
            help,
        ))
    }

    pub(super) fn number(&mut self, expr: &Expr) -> Result<Number> {
        let item = self.expression(expr)?;
        self.as_number(item)
    }

    /// The contract's conversion. An integer constant must fit.
    pub(super) fn convert(&mut self, number: &Number, to: Scalar) -> Value {
        let value = match number {
            Number::Computed(value, _) => return self.conversion(*value, to, None),
            Number::Bool(bit) => self.b.bool(*bit),
            Number::Float(float) => self.b.bits(Scalar::F64, float.to_bits()),
            Number::Int(int) if to == Scalar::Bool => self.b.bool(!int.is_zero()),
            Number::Int(int) if to.is_float() => {
                let exact = Dyadic::from(int.clone());
                if exact.to_f64().is_infinite() {
                    self.defer("this integer is too large to convert to a float", "use a smaller constant");
                }
                self.b.bits(to, exact.round(to))
            }
            Number::Int(int) => {
                let (least, greatest) = to.range();
                let fitting = int.to_i128().filter(|int| (least..=greatest).contains(int));
                if fitting.is_none() {
                    let shown = if int.bits() <= 128 { int.to_string() } else { "this integer".into() };
                    self.defer(
                        format!("{shown} is out of the range of {to}, which is {least} to {greatest}"),
                        "cast to a type that holds it, as in `u64(…)`, or keep its low bits with `&`",
                    );
                }
                self.b.int(to, fitting.unwrap_or(1))
            }
        };
        self.b.cast(value, to)
    }

    /// The number in its own type.
    pub(super) fn value(&mut self, number: &Number) -> Value {
        self.convert(number, number.ty().scalar)
    }

    /// The weak constant that an operation on weak constants has folded to.
    pub(super) fn lift(&self, number: Number) -> Number {
        let Number::Computed(value, ty) = number else { return number };
        match (self.b.constant(value), ty) {
            (Some(bits), Ty::BOOL) => Number::Bool(bits == 1),
            (Some(bits), Ty::INT) => Number::Int((bits as i64).into()),
            (Some(bits), Ty::FLOAT) => Number::Float(f64::from_bits(bits)),
            _ => number,
        }
    }

    /// A conversion that the source asks for. With a weak type, a constant stays one.
    pub(super) fn cast(&mut self, number: &Number, to: Ty) -> Number {
        if number.ty() == to {
            return number.clone();
        }
        if let (Number::Float(float), Ty::INT) = (number, to)
            && let Some(exact) = FromPrimitive::from_f64(float.trunc())
        {
            return Number::Int(exact);
        }
        let converted = Number::Computed(self.convert(number, to.scalar), to);
        if number.is_constant() { self.lift(converted) } else { converted }
    }

    /// A weak constant as the `f64` that it converts to.
    pub(super) fn float_constant(&mut self, number: &Number) -> Option<f64> {
        let value = number.is_constant().then(|| self.convert(number, Scalar::F64))?;
        self.b.constant(value).map(f64::from_bits)
    }

    pub(super) fn promote(&self, a: Ty, b: Ty) -> Result<Ty> {
        a.promote(b).or_else(|| self.is_numpy.then(|| a.widened_with(b))).ok_or_else(|| {
            let (to, from) = if (a.kind(), a.scalar.bits()) >= (b.kind(), b.scalar.bits()) { (a, b) } else { (b, a) };
            self.fail(
                format!("{a} and {b} do not mix, since neither holds all values of the other"),
                format!("cast one, as in `{to}(…)` around the {from} operand, or cast both to a wider type"),
            )
        })
    }

    /// The type in which all the operands meet.
    pub(super) fn common_type(&self, operands: &[Number]) -> Result<Ty> {
        self.common_of(operands.iter().map(Number::ty).collect())
    }

    pub(super) fn common_of(&self, mut types: Vec<Ty>) -> Result<Ty> {
        // Floats come first, as in NumPy: `i16`, `u16` and `f32` meet in `f32`.
        types.sort_by_key(|ty| (ty.weak, ty.kind() != Kind::Float));
        types.into_iter().try_fold(Ty::BOOL, |common, ty| self.promote(common, ty))
    }

    /// The type of a choice between two values. Python would keep the chosen one's, so two typed ones must agree.
    pub(super) fn choice_type(&self, a: Ty, b: Ty) -> Result<Ty> {
        if !a.weak && !b.weak && a != b {
            let help = format!("cast one, as in `{}(…)`", a.promote(b).unwrap_or(a).cast_name());
            return Err(self.fail(format!("this chooses between {a} and {b}, but a value has one type"), help));
        }
        self.promote(a, b)
    }

    /// An index, a size or a loop's bound, as an `i64`.
    pub(super) fn as_index(&mut self, item: Item, what: &str) -> Result<Value> {
        let number = self.as_number(item)?;
        let ty = number.ty();
        if ty.kind() != Kind::Integer {
            let help = if ty.kind() == Kind::Float {
                "divide with `//`, or convert with `int(…)`"
            } else {
                "write `int(…)`"
            };
            return Err(self.fail(format!("{what} must be an integer, but this is of type {ty}"), help));
        }
        if let (Number::Computed(value, _), Scalar::U64) = (&number, ty.scalar) {
            let limit = self.b.int(Scalar::U64, i64::MAX.into());
            let fits = self.b.le(*value, limit);
            self.check(fits, format!("{{0}} is out of range for {what}"), &[*value]);
        }
        Ok(self.convert(&number, Scalar::I64))
    }

    pub(super) fn index(&mut self, expr: &Expr, what: &str) -> Result<Value> {
        let item = self.expression(expr)?;
        self.as_index(item, what)
    }

    pub(super) fn scalar_type(&mut self, expr: &Expr) -> Result<Ty> {
        match self.expression(expr)? {
            Item::Type(ty) => Ok(ty),
            other => {
                let message = format!("expected a type, but this is {}", other.describe());
                Err(self.fail(message, "write a type such as `f32`, `i64` or `x.dtype`"))
            }
        }
    }
}
