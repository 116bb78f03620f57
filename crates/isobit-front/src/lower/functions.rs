//! The element-wise functions.

use super::Lowerer;
use super::item::Number;
use super::library::{Builtin, Elementwise};
use super::types::{Kind, Ty};
use crate::diagnostic::Result;
use crate::exact;
use crate::limits::CONSTANT_FUNCTION_STEPS;
use crate::numerics::{Accuracy, Level, Rounding};
use crate::resolved::Precision;
use crate::scope::Library;
use crate::syntax::BinaryOp;
use isobit_ir::{Op, Prim, Scalar, Value};
use num_traits::Signed;

impl Lowerer<'_> {
    pub(super) fn directed_call(
        &mut self,
        builtin: &Builtin,
        function: Elementwise,
        operands: &[Number],
        rounding: Rounding,
        accuracy: Option<Accuracy>,
    ) -> Result<Number> {
        let (name, prim) = function.with_rounding().expect("only these take the keyword");
        let (mut values, ty) = self.floats(builtin, operands)?;
        if accuracy.and_then(|accuracy| accuracy.level(name, ty.scalar)).is_some_and(|level| level != Level::Exact) {
            let help = "leave out `rounding=`, which means correctly rounded, or `accuracy=`";
            return Err(self.fail(format!("{builtin} cannot both round in a direction and be approximate"), help));
        }
        if function == Elementwise::Reciprocal {
            values.insert(0, self.b.float(ty.scalar, 1.0));
        }
        let result = Number::Computed(self.directed_operation(name, prim, &values, rounding), ty);
        Ok(if prim == Prim::Mul { self.note_product(result) } else { result })
    }

    /// Every level but `native` is the contract's definition.
    pub(super) fn rcp64h(
        &mut self,
        builtin: &Builtin,
        operands: &[Number],
        accuracy: Option<Accuracy>,
    ) -> Result<Number> {
        let (values, ty) = self.floats(builtin, operands)?;
        if ty.scalar != Scalar::F64 {
            return Err(self.fail(format!("{builtin} takes an f64, but this is of type {ty}"), "cast it with `f64(…)`"));
        }
        let (level, precision) = match accuracy {
            Some(Accuracy::Level(Level::Native)) => (Level::Native, Precision::Function(Level::Native)),
            _ => (Level::Exact, Precision::Steps),
        };
        self.note("rcp64h", ty.scalar, precision);
        Ok(Number::Computed(self.b.op(Op::Call(format!("rcp64h_f64_{level}").into()), &values, ty.scalar), ty))
    }

    pub(super) fn apply_function(
        &mut self,
        builtin: &Builtin,
        function: Elementwise,
        operands: &[Number],
    ) -> Result<Number> {
        let clip_operands;
        let operands = if builtin.library == Library::Numpy && &*builtin.name == "clip" {
            clip_operands = self.clip_operands(operands)?;
            &clip_operands
        } else {
            operands
        };
        let first = &operands[0];
        match function {
            Elementwise::Math(name) => self.math(builtin, name, operands),
            Elementwise::Operator(op) => self.binary(op, first, &operands[1], false),
            Elementwise::Reciprocal => self.binary(BinaryOp::Div, &Number::Int(1.into()), first, false),
            Elementwise::Intrinsic(intrinsic) => self.intrinsic(builtin, intrinsic, operands),
            Elementwise::Numpy(_) | Elementwise::Power | Elementwise::Rcp64h => {
                unreachable!("these are applied earlier")
            }
            Elementwise::Fma => self.float_prim(builtin, Prim::Fma, operands),
            Elementwise::FloatAbs => self.float_prim(builtin, Prim::Abs, operands),
            Elementwise::Abs => Ok(self.abs(first)),
            Elementwise::Whole(prim) | Elementwise::ToInt(prim) => {
                let is_float = first.ty().kind() == Kind::Float;
                let is_float = is_float || (self.is_numpy && &*builtin.name == "rint" && !first.ty().weak);
                let whole = if is_float { self.float_prim(builtin, prim, operands)? } else { first.clone() };
                if function != Elementwise::ToInt(prim) {
                    return Ok(whole);
                }
                let whole = if first.is_constant() { self.lift(whole) } else { whole };
                Ok(self.cast(&whole, Ty::INT))
            }
            Elementwise::Extreme(prim) => self.extreme(prim, operands, false),
            Elementwise::NumberExtreme(prim) => self.extreme(prim, operands, true),
            Elementwise::Clip => {
                let raised = self.extreme(Prim::Max, &operands[..2], false)?;
                self.extreme(Prim::Min, &[raised, operands[2].clone()], false)
            }
            Elementwise::Fmod => self.fmod(builtin, operands),
            Elementwise::CopySign => {
                let (values, ty) = self.floats(builtin, operands)?;
                let sign = self.observed(values[1]);
                Ok(Number::Computed(self.b.apply(Prim::CopySign, &[values[0], sign]), ty))
            }
            Elementwise::SignBit | Elementwise::IsNan | Elementwise::IsInf | Elementwise::IsFinite => {
                Ok(Number::Computed(self.classify(function, first), first.ty().with(Scalar::Bool)))
            }
            Elementwise::CountBits(prim) => self.integer_prim(builtin, prim, operands),
            Elementwise::MulHigh => self.integer_prim(builtin, Prim::MulHigh, operands),
        }
    }

    /// NumPy brings all to one type at once, and a bound that is Python's `int` never wraps.
    fn clip_operands(&mut self, operands: &[Number]) -> Result<Vec<Number>> {
        let first = Ty::typed(operands[0].ty().scalar);
        let ty = self.common_of([first].into_iter().chain(operands[1..].iter().map(Number::ty)).collect())?;
        let convert = |(place, operand): (usize, &Number)| {
            if place == 0 || operand.ty() != Ty::INT || ty.kind() != Kind::Integer {
                return self.cast(operand, ty);
            }
            let (least, greatest) = ty.scalar.range();
            let bound = match operand {
                Number::Int(int) => Number::Int(int.clone().clamp(least.into(), greatest.into())),
                _ => {
                    let bound = self.value(operand);
                    let bound = self.b.with_int(Prim::Max, bound, least);
                    Number::Computed(self.b.with_int(Prim::Min, bound, greatest.min(i64::MAX.into())), Ty::INT)
                }
            };
            self.cast(&bound, ty)
        };
        Ok(operands.iter().enumerate().map(convert).collect())
    }

    pub(super) fn convert_all(&mut self, operands: &[Number], ty: Ty) -> Vec<Value> {
        operands.iter().map(|operand| self.convert(operand, ty.scalar)).collect()
    }

    /// The operands of a function of floats, in their common type.
    pub(super) fn floats(&mut self, builtin: &Builtin, operands: &[Number]) -> Result<(Vec<Value>, Ty)> {
        let ty = match self.common_type(operands)? {
            ty if ty.weak => Ty::FLOAT,
            ty if ty.kind() == Kind::Float || self.is_numpy => ty.as_float(),
            ty => {
                let help = "cast to the float type that it should work in, as in `f32(…)` or `f64(…)`";
                return Err(self.fail(format!("{builtin} takes floats, but this is of type {ty}"), help));
            }
        };
        Ok((self.convert_all(operands, ty), ty))
    }

    fn float_prim(&mut self, builtin: &Builtin, prim: Prim, operands: &[Number]) -> Result<Number> {
        let (values, ty) = self.floats(builtin, operands)?;
        Ok(Number::Computed(self.arithmetic(prim, &values), ty))
    }

    fn integer_prim(&mut self, builtin: &Builtin, prim: Prim, operands: &[Number]) -> Result<Number> {
        let (values, ty) = self.integers(builtin, operands)?;
        Ok(Number::Computed(self.b.apply(prim, &values), ty))
    }

    fn float_constants(&mut self, operands: &[Number]) -> Option<Vec<f64>> {
        let operands = operands.iter().all(Number::is_constant).then_some(operands)?;
        operands.iter().map(|operand| self.float_constant(operand)).collect()
    }

    fn math(&mut self, builtin: &Builtin, name: &'static str, operands: &[Number]) -> Result<Number> {
        if let Some(constants) = self.float_constants(operands).filter(|_| name != "sqrt") {
            // About what a function in big numbers costs.
            self.spend(CONSTANT_FUNCTION_STEPS)?;
            return Ok(Number::Float(exact::function(name, &constants)));
        }
        let (values, ty) = self.floats(builtin, operands)?;
        let result =
            Number::Computed(if name == "sqrt" { self.root(values[0]) } else { self.function(name, &values) }, ty);
        Ok(if name == "pow" { self.note_product(result) } else { result })
    }

    fn abs(&mut self, operand: &Number) -> Number {
        match (operand, operand.ty()) {
            (Number::Int(int), _) => Number::Int(int.abs()),
            (_, Ty::BOOL) => self.cast(operand, Ty::INT),
            (_, ty) if ty.kind() == Kind::Bool || ty.scalar.is_unsigned() => operand.clone(),
            (_, ty) => {
                let value = self.value(operand);
                Number::Computed(self.b.apply(Prim::Abs, &[value]), ty)
            }
        }
    }

    pub(super) fn extreme(&mut self, prim: Prim, operands: &[Number], number_wins: bool) -> Result<Number> {
        let ty = self.common_type(operands)?;
        let [a, b] = [0, 1].map(|i| {
            let operand = self.convert(&operands[i], ty.scalar);
            self.flush(operand)
        });
        let prim = match (ty.kind(), prim) {
            (Kind::Bool, Prim::Min) => Prim::And,
            (Kind::Bool, _) => Prim::Or,
            _ => prim,
        };
        let mut result = self.b.apply(prim, &[a, b]);
        if number_wins && ty.kind() == Kind::Float {
            for (operand, other) in [(a, b), (b, a)] {
                let is_nan = self.b.ne(operand, operand);
                result = self.b.select(is_nan, other, result);
            }
        }
        Ok(Number::Computed(result, ty))
    }

    fn fmod(&mut self, builtin: &Builtin, operands: &[Number]) -> Result<Number> {
        if builtin.library != Library::Math && self.common_type(operands)?.kind() == Kind::Integer {
            return self.integer_prim(builtin, Prim::Remainder, operands);
        }
        if let Some(constants) = self.float_constants(operands) {
            return Ok(Number::Float(exact::fmod(constants[0], constants[1])));
        }
        let (values, ty) = self.floats(builtin, operands)?;
        Ok(Number::Computed(self.division_routine("fmod", values[0], values[1]), ty))
    }

    pub(super) fn classify(&mut self, question: Elementwise, operand: &Number) -> Value {
        // No integer is too large for an `f64`.
        let ty = if operand.ty().kind() == Kind::Float { operand.ty().scalar } else { Scalar::F64 };
        let value = self.convert(operand, ty);
        match question {
            Elementwise::IsNan => self.b.ne(value, value),
            Elementwise::SignBit => {
                let value = self.observed(value);
                let bits = self.b.bitcast(value, ty.signed());
                self.b.with_int(Prim::Lt, bits, 0)
            }
            _ => {
                let (size, infinity) = (self.b.apply(Prim::Abs, &[value]), self.b.bits(ty, ty.infinity()));
                if question == Elementwise::IsInf { self.b.eq(size, infinity) } else { self.b.lt(size, infinity) }
            }
        }
    }
}
