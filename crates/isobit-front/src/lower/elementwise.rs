//! Calls of the element-wise functions: their keywords, and their operands, which may be arrays.

use super::Lowerer;
use super::item::{Item, Number, counted};
use super::library::{Builtin, Elementwise};
use super::numpy::Ufunc;
use super::settings::Request;
use crate::diagnostic::Result;
use crate::exact;
use crate::numerics::{Accuracy, Rounding, Selection, Settings};
use crate::scope::Library;
use crate::syntax::{Argument, BinaryOp, Expr};
use isobit_ir::Prim;

impl Elementwise {
    fn arity(self) -> usize {
        use Elementwise::*;
        match self {
            Math(name) => exact::arity(name),
            Intrinsic(intrinsic) => intrinsic.arity(),
            Numpy(ufunc) => ufunc.arity(),
            Fma | Clip => 3,
            Operator(_) | Power | Extreme(_) | NumberExtreme(_) | Fmod | CopySign | MulHigh => 2,
            _ => 1,
        }
    }

    /// The function whose accuracy `accuracy=` sets.
    fn with_accuracy(self) -> Option<&'static str> {
        match self {
            Elementwise::Math(name) => Some(name),
            Elementwise::Power => Some("pow"),
            Elementwise::Operator(BinaryOp::Div) | Elementwise::Reciprocal => Some("div"),
            Elementwise::Rcp64h => Some("rcp64h"),
            _ => None,
        }
    }

    /// The operation that `rounding=` directs.
    pub fn with_rounding(self) -> Option<(&'static str, Prim)> {
        match self {
            Elementwise::Operator(BinaryOp::Add) => Some(("add", Prim::Add)),
            Elementwise::Operator(BinaryOp::Sub) => Some(("sub", Prim::Sub)),
            Elementwise::Operator(BinaryOp::Mul) => Some(("mul", Prim::Mul)),
            Elementwise::Operator(BinaryOp::Div) | Elementwise::Reciprocal => Some(("div", Prim::Div)),
            Elementwise::Math("sqrt") => Some(("sqrt", Prim::Sqrt)),
            Elementwise::Fma => Some(("fma", Prim::Fma)),
            _ => None,
        }
    }
}

/// What a call asks for, beside its operands.
#[derive(Default)]
struct Keywords {
    request: Request,
    rounding: Option<Rounding>,
    /// Whether the last operand is a constant in the contract's sense.
    last_is_fixed: bool,
}

impl Keywords {
    fn accuracy(&self) -> Option<Accuracy> {
        self.request.accuracies.first().map(|&(_, accuracy, _)| accuracy)
    }
}

impl Lowerer<'_> {
    /// A method has its `owner` as the first operand.
    pub(super) fn elementwise(
        &mut self,
        builtin: &Builtin,
        function: Elementwise,
        owner: Option<Item>,
        arguments: &[Argument],
    ) -> Result<Item> {
        let (mut operands, mut keywords, mut out) = (Vec::from_iter(owner), Keywords::default(), Item::None);
        // After their operands, these have `decimals` and `deg`.
        let has_options = matches!(function, Elementwise::Whole(_)) || &*builtin.name == "angle";
        let takes_out = builtin.library == Library::Numpy && !has_options;
        for argument in arguments {
            let is_out = takes_out && operands.len() == function.arity();
            match argument.keyword.as_deref() {
                Some("out") => out = self.argument(&argument.value, Self::expression)?,
                Some(keyword) => self.keyword(builtin, function, (keyword, &argument.value), &mut keywords)?,
                None if is_out && out.is_none() => out = self.argument(&argument.value, Self::expression)?,
                None => {
                    let reads = self.reads;
                    operands.push(self.argument(&argument.value, Self::expression)?);
                    keywords.last_is_fixed = self.reads == reads;
                }
            }
        }
        let result = self.call_elementwise(builtin, function, operands, keywords)?;
        self.deliver(result, &out)
    }

    /// Calls an element-wise function that is given as an item.
    pub(super) fn apply_ufunc(&mut self, ufunc: &Item, operands: &[Item]) -> Result<Item> {
        let (Item::Builtin(builtin), Some(function)) = (ufunc, ufunc.elementwise()) else {
            unreachable!("only an element-wise function has these methods")
        };
        self.call_elementwise(builtin, function, operands.to_vec(), Keywords::default())
    }

    fn call_elementwise(
        &mut self,
        builtin: &Builtin,
        function: Elementwise,
        mut operands: Vec<Item>,
        keywords: Keywords,
    ) -> Result<Item> {
        if operands.len() != function.arity() {
            let message = format!("{builtin} takes {} in a kernel", counted(function.arity(), "number", "numbers"));
            let help = match &*builtin.name {
                "log" => "for another base, write `ib.log(x) / math.log(base)`",
                "round" | "around" => "to keep decimals, scale first: `ib.round(x * 100) / 100`",
                "angle" => "for degrees, write `np.degrees(np.angle(z))`",
                "where" => "with one, its shape would depend on the contents of an array: write `np.where(mask, a, b)`",
                _ => "give that many, by position",
            };
            return Err(self.fail(message, help));
        }
        let is_numpy = builtin.library == Library::Numpy;
        for operand in operands.iter_mut().filter(|operand| is_numpy && operand.as_tuple().is_some()) {
            *operand = self.array(operand)?.into();
        }
        if let Elementwise::Numpy(Ufunc::Part { is_imaginary }) = function
            && operands[0].is_array()
        {
            return self.complex_part(&operands[0], is_imaginary);
        }
        let (settings, builtin) = (self.granted(&keywords.request, *self.settings())?, builtin.clone());
        self.mapped(&operands, move |lowerer, operands| {
            let apply = |lowerer: &mut Lowerer| match function {
                Elementwise::Numpy(ufunc) => lowerer.ufunc(&builtin, ufunc, operands),
                _ if operands.iter().any(Item::is_complex) => lowerer
                    .under(settings, |l| l.complex_function(&builtin, function, operands, keywords.last_is_fixed)),
                _ => lowerer.real_function(&builtin, function, operands, &keywords, settings).map(Item::from),
            };
            if !is_numpy {
                return apply(lowerer);
            }
            let result = lowerer.as_numpy(apply)?;
            Ok(lowerer.typed(result))
        })
    }

    fn real_function(
        &mut self,
        builtin: &Builtin,
        mut function: Elementwise,
        operands: &[Item],
        keywords: &Keywords,
        settings: Settings,
    ) -> Result<Number> {
        let mut operands =
            operands.iter().map(|operand| self.as_number(operand.clone())).collect::<Result<Vec<_>>>()?;
        if let Elementwise::Operator(op) = &mut function {
            (*op, operands[0]) = self.operator_on_bools(*op, operands[0].clone(), &operands[1]);
        }
        let apply = |lowerer: &mut Self| match (function, keywords.rounding) {
            (_, Some(rounding)) => lowerer.directed_call(builtin, function, &operands, rounding, keywords.accuracy()),
            (Elementwise::Rcp64h, _) => lowerer.rcp64h(builtin, &operands, keywords.accuracy()),
            (Elementwise::Power, _) if keywords.accuracy().is_some() => {
                lowerer.apply_function(builtin, Elementwise::Math("pow"), &operands)
            }
            (Elementwise::Power, _) => {
                lowerer.binary(BinaryOp::Pow, &operands[0], &operands[1], keywords.last_is_fixed)
            }
            _ => lowerer.apply_function(builtin, function, &operands),
        };
        match operands.iter().all(Number::is_constant) {
            true => self.evaluated_first(|lowerer| apply(lowerer).map(|result| lowerer.lift(result))),
            false => self.under(settings, apply),
        }
    }

    fn keyword(
        &mut self,
        builtin: &Builtin,
        function: Elementwise,
        (keyword, value): (&str, &Expr),
        keywords: &mut Keywords,
    ) -> Result<()> {
        let at = self.b.at;
        match (keyword, function.with_accuracy()) {
            ("accuracy", Some(name)) => {
                keywords.request.accuracies.push((Selection::Function(name), self.accuracy(value)?, self.b.at));
            }
            ("required", Some(_)) => keywords.request.required = Some(self.constant_flag(value)?),
            ("rounding", _) if function.with_rounding().is_some() => keywords.rounding = Some(self.rounding(value)?),
            _ => {
                let help = match keyword {
                    "rounding" => "`ib.add`, `sub`, `mul`, `div`, `rcp`, `sqrt`, `fma` and `cast` take it",
                    "dtype" => "convert the operands with `.astype(…)`",
                    "where" => "write `np.where(mask, …, otherwise)` around the call",
                    _ => "give its operands by position",
                };
                return Err(self.fail_at(value.span, format!("{builtin} has no parameter `{keyword}`"), help));
            }
        }
        self.b.at = at;
        Ok(())
    }
}
