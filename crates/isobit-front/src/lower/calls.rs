//! Calls: matching arguments to parameters, and the built-ins that are not element-wise.

use super::Lowerer;
use super::item::{Item, Number, Size, counted};
use super::library::{Builtin, Callee};
use super::types::{Dtype, Kind, Ty};
use crate::diagnostic::Result;
use crate::exact;
use crate::syntax::{Argument, Call, Comparison, Expr, ExprKind, Span};
use isobit_ir::Name;
use std::fmt::Display;
use unicode_normalization::UnicodeNormalization;

/// What a function takes.
pub struct Signature<'s> {
    pub title: &'s dyn Display,
    pub names: &'s [&'s str],
    /// How many may be given by position.
    pub positional: usize,
}

impl Lowerer<'_> {
    pub(super) fn call(&mut self, call: &Call, span: Span) -> Result<Item> {
        let callee = self.expression(&call.callee)?;
        self.locate(span);
        match callee {
            Item::Builtin(builtin) => self.builtin(&builtin, None, &call.arguments),
            Item::Method(owner, builtin) => self.builtin(&builtin, Some(Item::clone(&owner)), &call.arguments),
            Item::ComplexType(ty) => {
                let ([real], [imaginary]) = self.arguments(&"a complex type", &call.arguments, ["real"], ["imag"])?;
                let real = self.argument(real, Self::expression)?;
                let imaginary = imaginary.map(|part| self.argument(part, Self::expression)).transpose()?;
                self.make_complex(ty, &real, imaginary.as_ref())
            }
            Item::Helper(definition) => self.inline(&definition, &call.arguments),
            Item::Type(ty) => {
                let ([operand], []) = self.arguments(&format!("`{ty}`"), &call.arguments, ["x"], [])?;
                self.construct(ty, operand)
            }
            other => {
                let help = "call a function, a built-in or a type; index with `[…]`";
                Err(self.fail(format!("this is {}, which cannot be called", other.describe()), help))
            }
        }
    }

    /// Which built-in a name or an attribute stands for, if any.
    pub(super) fn builtin_callee(&mut self, callee: &Expr) -> Option<Callee> {
        let is_path = |expr: &Expr| {
            expr.name().is_some() || matches!(&expr.kind, ExprKind::Attribute(a, _) if a.name().is_some())
        };
        match is_path(callee).then(|| self.argument(callee, Self::expression))? {
            Ok(Item::Builtin(builtin)) => Some(builtin.callee),
            _ => None,
        }
    }

    /// For each argument, the place of its parameter.
    pub(super) fn match_arguments(&mut self, signature: &Signature, arguments: &[Argument]) -> Result<Vec<usize>> {
        let Signature { title, names, positional } = *signature;
        let usage = || format!("its parameters are ({})", names.join(", "));
        let (mut places, mut given) = (vec![], vec![false; names.len()]);
        for (position, argument) in arguments.iter().enumerate() {
            let place = match &argument.keyword {
                None => Some(position).filter(|&position| position < positional),
                Some(keyword) => names.iter().position(|name| **name == **keyword),
            };
            let message = match (place, &argument.keyword) {
                (Some(place), _) if !std::mem::replace(&mut given[place], true) => {
                    places.push(place);
                    continue;
                }
                (Some(place), _) => format!("{title} is given `{}` twice", names[place]),
                (None, Some(keyword)) => format!("{title} has no parameter `{keyword}`"),
                (None, None) => format!("{title} takes {} by position", counted(positional, "argument", "arguments")),
            };
            return Err(self.fail_at(argument.value.span, message, usage()));
        }
        Ok(places)
    }

    /// A built-in's arguments, not yet evaluated.
    pub(super) fn arguments<'a, const R: usize, const O: usize>(
        &mut self,
        title: &dyn Display,
        arguments: &'a [Argument],
        required: [&str; R],
        optional: [&str; O],
    ) -> Result<([&'a Expr; R], [Option<&'a Expr>; O])> {
        let names = [required.as_slice(), &optional].concat();
        let places = self.match_arguments(&Signature { title, names: &names, positional: R + O }, arguments)?;
        let given = |place: usize| places.iter().position(|&p| p == place).map(|i| &arguments[i].value);
        match (0..R).map(given).collect::<Option<Vec<_>>>() {
            Some(found) => Ok((std::array::from_fn(|i| found[i]), std::array::from_fn(|i| given(R + i)))),
            None => {
                let message = format!("{title} needs {}", counted(R, "argument", "arguments"));
                Err(self.fail(message, format!("its parameters are ({})", names.join(", "))))
            }
        }
    }

    /// Evaluates an argument, and comes back to the call's place.
    pub(super) fn argument<T>(&mut self, expr: &Expr, evaluate: fn(&mut Self, &Expr) -> Result<T>) -> Result<T> {
        let at = self.b.at;
        let outcome = evaluate(self, expr)?;
        self.b.at = at;
        Ok(outcome)
    }

    fn builtin(&mut self, builtin: &Builtin, owner: Option<Item>, arguments: &[Argument]) -> Result<Item> {
        let mut only = |name| Ok(self.arguments(builtin, arguments, [name], [])?.0[0]);
        match builtin.callee {
            Callee::Elementwise(function) => self.elementwise(builtin, function, owner, arguments),
            Callee::Reduce(kind)
                if owner.is_none()
                    && arguments.first().is_some_and(|first| matches!(first.value.kind, ExprKind::Generator(..))) =>
            {
                self.reduction(builtin, kind, arguments)
            }
            Callee::Reduce(kind) => self.array_reduction(builtin, kind, owner, arguments),
            Callee::Pick(wins) => self.pick(builtin, wins, arguments).map(Item::from),
            Callee::Array(number) => self.array_function(builtin, number, owner, arguments),
            Callee::Draw(distribution) => self.draw(builtin, distribution, arguments),
            Callee::Cast => self.cast_call(builtin, arguments),
            Callee::Bitcast => self.bitcast(builtin, arguments),
            Callee::Len => only("x").and_then(|operand| self.len(operand)),
            Callee::Rare => only("condition").and_then(|condition| self.rare(condition)),
            Callee::Strict => only("x").and_then(|operand| self.strictly(operand)),
            Callee::Pack => self.pack_word(builtin, arguments),
            Callee::Unpack => self.unpack_word(builtin, arguments),
            Callee::Frexp => {
                let (operand, builtin) = (only("x")?, builtin.clone());
                let operand = self.argument(operand, Self::expression)?;
                self.mapped(&[operand], move |lowerer, x| lowerer.frexp(&builtin, lowerer.as_number(x[0].clone())?))
            }
            Callee::FromHex => only("string").and_then(|text| self.hex_float(text)),
            Callee::Dims => only("names").and_then(|names| self.dims(names)),
            Callee::Mesh { .. } => {
                Err(self.fail(format!("{builtin} is indexed, not called"), "write `np.mgrid[0:m, 0:n]`"))
            }
            Callee::Package => Err(self.fail(format!("{builtin} is a module, which cannot be called"), "leave it out")),
            Callee::Range | Callee::Grid | Callee::Enumerate | Callee::Zip | Callee::Reversed => {
                Err(self.fail(format!("{builtin} stands only in a `for`"), "write it straight after `in`"))
            }
            Callee::TupleType => Err(self.fail("`tuple` stands only in annotations", "write the members out")),
            Callee::Settings => Err(self.fail("`ib.fp` stands only in a `with`", "write `with ib.fp(…):`")),
            Callee::Decorator(_) => {
                Err(self.fail(format!("{builtin} is a decorator"), "write it after `@`, above the `def`"))
            }
        }
    }

    pub(super) fn text(&mut self, expr: &Expr) -> Result<Name> {
        match self.expression(expr)? {
            Item::Text(text) => Ok(text),
            other => {
                Err(self.fail(format!("expected a string, but this is {}", other.describe()), "write it in quotes"))
            }
        }
    }

    /// `f32(x)`, `int(x)` and the like.
    fn construct(&mut self, ty: Ty, operand: &Expr) -> Result<Item> {
        let number = match self.argument(operand, Self::expression)? {
            Item::Text(text) if ty.kind() == Kind::Float => Number::Float(text.trim().parse().map_err(|_| {
                self.fail(format!("\"{text}\" is not a float"), "write a literal, `math.inf` or `math.nan`")
            })?),
            item if item.is_complex() || (item.is_array() && !ty.weak) => {
                return self.converted(&item, Dtype::real(ty));
            }
            item => self.as_number(item)?,
        };
        let converted = self.cast(&number, ty);
        Ok(self.note_meant(converted).into())
    }

    fn hex_float(&mut self, text: &Expr) -> Result<Item> {
        let text = self.text(text)?;
        let malformed =
            || self.fail(format!("\"{text}\" is not a hexadecimal float in range"), "write it as \"0x1.8p3\"");
        Ok(Number::Float(exact::from_hex(&text).ok_or_else(malformed)?).into())
    }

    fn dims(&mut self, names: &Expr) -> Result<Item> {
        // The parser spells variables in this form.
        let text: String = self.text(names)?.nfkc().collect();
        let names = text.split([' ', ',']).filter(|name| !name.is_empty());
        if let Some(name) = names.clone().find(|name| !is_identifier(name)) {
            return Err(self.fail(
                format!("`{}` cannot name a size", name.escape_debug()),
                "use a name that a variable could have",
            ));
        }
        let mut sizes: Vec<Item> = names.map(|name| Item::Size(Size::Dim(name.into()))).collect();
        self.with_size_values(if sizes.len() == 1 { sizes.remove(0) } else { Item::tuple(sizes) })
    }

    fn rare(&mut self, condition: &Expr) -> Result<Item> {
        let truth = self.condition(condition)?;
        if let Number::Computed(value, _) = truth {
            self.rare.insert(value);
        }
        Ok(truth.into())
    }

    fn len(&mut self, operand: &Expr) -> Result<Item> {
        match self.expression(operand)? {
            item @ (Item::Array(_) | Item::Lazy(_)) => Ok(Item::computed(self.array(&item)?.sizes()[0], Ty::INT)),
            Item::Tuple(tuple) => Ok(Number::Int(tuple.members.len().into()).into()),
            Item::Table(view) => Ok(Number::Int(view.len().into()).into()),
            other => Err(self
                .fail(format!("this is {}, which has no length", other.describe()), "`len` takes an array or a tuple")),
        }
    }

    /// Python's `min` and `max`.
    fn pick(&mut self, builtin: &Builtin, wins: Comparison, arguments: &[Argument]) -> Result<Number> {
        let usage = |lowerer: &Self| {
            let help = format!("for an array or a generator, write `ib.{}(…)`", builtin.name);
            lowerer.fail(format!("Python's {builtin} takes two or more numbers, or a tuple of them"), help)
        };
        let mut operands = vec![];
        for argument in arguments {
            if argument.keyword.is_some() || matches!(argument.value.kind, ExprKind::Generator(..)) {
                return Err(usage(self));
            }
            operands.push(self.argument(&argument.value, Self::expression)?);
        }
        let operands = match operands.as_slice() {
            [Item::Tuple(tuple)] if !tuple.members.is_empty() => &tuple.members,
            [] | [_] => return Err(usage(self)),
            _ => &operands,
        };
        self.spend(operands.len())?;
        let mut best = self.as_number(operands[0].clone())?;
        for next in &operands[1..] {
            let next = self.as_number(next.clone())?;
            let ty = self.choice_type(best.ty(), next.ty())?;
            let (old, new) = (self.cast(&best, ty), self.cast(&next, ty));
            best = self.better(wins, old, new)?;
        }
        Ok(best)
    }

    /// `new if new <wins> old else old`, for two numbers of one type.
    fn better(&mut self, wins: Comparison, old: Number, new: Number) -> Result<Number> {
        let ty = old.ty();
        if old.is_constant() && new.is_constant() {
            return Ok(if matches!(self.compare(wins, &new, &old)?, Number::Bool(true)) { new } else { old });
        }
        let (old_value, new_value) = (self.value(&old), self.value(&new));
        // For integers the choice is the primitive, which the range analysis knows.
        let chosen = match (ty.kind(), wins) {
            (Kind::Integer, Comparison::Lt) => self.b.min(old_value, new_value),
            (Kind::Integer, _) => self.b.max(old_value, new_value),
            _ => {
                let replaces = self.compare(wins, &new, &old)?;
                let replaces = self.value(&replaces);
                self.b.select(replaces, new_value, old_value)
            }
        };
        Ok(Number::Computed(chosen, ty))
    }
}

/// Any character outside ASCII that shows may stand in a name. Emitted code has these names in its comments.
fn is_identifier(name: &str) -> bool {
    let is_allowed =
        |c: char| c == '_' || c.is_alphanumeric() || !(c.is_ascii() || c.is_whitespace() || c.is_control());
    name.chars().all(is_allowed) && !name.starts_with(|c: char| c.is_ascii_digit())
}
