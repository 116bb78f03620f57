//! The walk over expressions, and those that choose between values.

use super::Lowerer;
use super::item::{Item, Number};
use super::models::Form;
use super::types::{Dtype, Ty};
use super::variables::State;
use super::views::View;
use crate::diagnostic::{Diagnostic, Result};
use crate::limits::{MAX_MEMBERS, MAX_NESTING};
use crate::syntax::{Comparison, Connective, Expr, ExprKind, Link, UnaryOp};
use isobit_ir::{Op, Region, Value};

impl Lowerer<'_> {
    /// Leaves the current place at the expression.
    pub(super) fn expression(&mut self, expr: &Expr) -> Result<Item> {
        self.locate(expr.span);
        let item = self.nested(|lowerer| lowerer.evaluate(expr))?;
        self.locate(expr.span);
        Ok(self.as_written_here(item))
    }

    fn evaluate(&mut self, expr: &Expr) -> Result<Item> {
        match &expr.kind {
            ExprKind::Int(int) => Ok(Number::Int(int.clone()).into()),
            ExprKind::Float(float) => Ok(Number::Float(*float).into()),
            ExprKind::Bool(bit) => Ok(Number::Bool(*bit).into()),
            ExprKind::Imaginary(float) => Ok(Item::complex(Number::Float(0.0), Number::Float(*float))),
            ExprKind::None => Ok(Item::None),
            ExprKind::Ellipsis => Ok(Item::Ellipsis),
            ExprKind::Text(text) => Ok(Item::Text(text.clone())),
            ExprKind::Name(name) => self.read_name(name),
            ExprKind::Attribute(owner, name) => {
                let owner = self.expression(owner)?;
                self.locate(expr.span);
                let item = self.attribute(owner, name)?;
                self.with_size_values(item)
            }
            ExprKind::Subscript(base, index) => self.subscript(base, index, expr.span),
            ExprKind::Tuple(members) => self.tuple(members, Self::expression),
            ExprKind::Unary(op, operand) => {
                let operand =
                    if *op == UnaryOp::Not { self.condition(operand)?.into() } else { self.expression(operand)? };
                self.locate(expr.span);
                self.unary_operator(*op, operand)
            }
            ExprKind::Chain(first, links) => {
                let first = self.operand(first)?;
                let outcome = links.iter().try_fold(first, |left, link| {
                    Ok((self.link(left, link)?, Form { is_fixed: false, joinable: self.joinable_here() }))
                });
                outcome.map(|(item, _)| item)
            }
            ExprKind::Compare(first, links) => {
                let first = self.expression(first)?;
                self.comparisons(&first, links, expr)
            }
            ExprKind::Logic(connective, operands) => self.logic(*connective, operands, Self::number).map(Item::from),
            ExprKind::Conditional { test, then, otherwise } => {
                let condition = self.condition(test)?;
                self.locate(expr.span);
                self.conditional_expression(&condition, then, otherwise)
            }
            ExprKind::Call(call) => self.call(call, expr.span),
            ExprKind::List(members) if members.is_empty() => Err(self.list_grows()),
            ExprKind::List(members) => {
                Ok(Item::sequence(self.tuple(members, Self::expression)?.members().to_vec(), true))
            }
            ExprKind::Dict(_) => Err(self.fail("dictionaries are not in the language", "use a tuple or an array")),
            ExprKind::Slice(_) => Err(self.fail("a slice does not belong here", "only arrays and tuples are sliced")),
            ExprKind::Generator(..) => Err(self
                .fail("a generator stands only in a reduction", "pass it straight to `ib.sum`, `ib.max` or the like")),
            ExprKind::Refused(refusal) => Err(self.refuse(expr.span, refusal)),
        }
    }

    pub(super) fn tuple(
        &mut self,
        members: &[Expr],
        mut member: impl FnMut(&mut Self, &Expr) -> Result<Item>,
    ) -> Result<Item> {
        let tuple = Item::tuple(members.iter().map(|expr| member(self, expr)).collect::<Result<_>>()?);
        self.spend(tuple.weight())?;
        if tuple.as_tuple().is_some_and(|tuple| tuple.depth > MAX_NESTING) {
            return Err(self.fail("this tuple nests deeper than the limit of 200", "use a flat tuple"));
        }
        if tuple.as_tuple().is_some_and(|tuple| tuple.weight > MAX_MEMBERS) {
            let message = "this tuple passes the limit of a million members, with those of the tuples in it";
            return Err(self.fail(message, "pass the numbers as an array"));
        }
        Ok(tuple)
    }

    pub(super) fn list_grows(&self) -> Diagnostic {
        self.fail(
            "a list cannot grow or change in a kernel",
            "make an array of the final size with `np.zeros`, and fill it",
        )
    }

    fn link(&mut self, (left, left_form): (Item, Form), link: &Link) -> Result<Item> {
        let (right, right_form) = self.operand(&link.operand)?;
        self.locate(link.span);
        if matches!(left, Item::Size(_)) || matches!(right, Item::Size(_)) {
            return self.size_operation(link.op, left, right);
        }
        self.operator(link.op, (left, left_form), (right, right_form))
    }

    /// The expression's truth. Here the operands of `and` and `or` need not have one type.
    pub(super) fn condition(&mut self, expr: &Expr) -> Result<Number> {
        if let ExprKind::Logic(connective, operands) = &expr.kind {
            return self.nested(|lowerer| lowerer.logic(*connective, operands, Self::condition));
        }
        let item = self.expression(expr)?;
        let truth = self.cast_item(&item, Dtype::real(Ty::BOOL))?;
        self.as_number(truth)
    }

    fn logic(
        &mut self,
        connective: Connective,
        operands: &[Expr],
        operand: fn(&mut Self, &Expr) -> Result<Number>,
    ) -> Result<Number> {
        let mut outcome = operand(self, &operands[0])?;
        for next in &operands[1..] {
            let truth = self.cast(&outcome, Ty::BOOL);
            self.locate(next.span);
            let chosen = self.choose(&truth, |lowerer, holds| {
                let goes_on = holds == (connective == Connective::And);
                Ok(if goes_on { operand(lowerer, next)? } else { outcome.clone() }.into())
            })?;
            outcome = self.as_number(chosen)?;
        }
        Ok(outcome)
    }

    fn comparisons(&mut self, left: &Item, links: &[(Comparison, Expr)], whole: &Expr) -> Result<Item> {
        let ((op, right), rest) = links.split_first().expect("a comparison has an operator");
        let right = self.expression(right)?;
        self.locate(whole.span);
        let outcome = self.comparison(*op, left, &right)?;
        if rest.is_empty() {
            return Ok(outcome);
        }
        let outcome = self.as_number(outcome)?;
        self.choose(&outcome, |lowerer, holds| match holds {
            true => lowerer.nested(|lowerer| lowerer.comparisons(&right, rest, whole)),
            false => Ok(outcome.clone().into()),
        })
    }

    pub(super) fn conditional_expression(&mut self, condition: &Number, then: &Expr, otherwise: &Expr) -> Result<Item> {
        let Number::Bool(holds) = *condition else {
            return self.choose_expression(condition, |lowerer, holds| {
                lowerer.expression(if holds { then } else { otherwise })
            });
        };
        // The arm that is not taken still gives its type to a weak one. It need not be valid otherwise.
        let (taken, skipped) = if holds { (then, otherwise) } else { (otherwise, then) };
        match (self.expression(taken)?, self.rehearse(skipped)) {
            (Item::Number(number), Some(Item::Number(other))) if number.ty().weak => {
                let ty = self.promote(number.ty(), other.ty())?;
                Ok(self.cast(&number, ty).into())
            }
            (item, _) => Ok(item),
        }
    }

    /// As `choose`. If an arm turns out to give arrays, the next walk joins the arms as it would a variable's values.
    fn choose_expression(
        &mut self,
        condition: &Number,
        mut arm: impl FnMut(&mut Self, bool) -> Result<Item>,
    ) -> Result<Item> {
        let occurrence = self.occurrence();
        if !self.inference.eager.contains(&occurrence) {
            return self.choose(condition, |lowerer, holds| {
                let item = arm(lowerer, holds)?;
                lowerer.inference.changed |= item.may_change_type() && lowerer.inference.eager.insert(occurrence);
                Ok(item)
            });
        }
        if self.frame().function.is_none() {
            let message = "outside a function, a choice between arrays or complex numbers needs a condition on Python's own numbers";
            return Err(self.fail(message, "choose inside the kernel, or compute the condition with `math`"));
        }
        let (mark, condition) = (self.variables.mark(), self.value(condition));
        let slot = self.variables.declare("… if … else …".into(), State::Unset);
        self.inference.wanted.insert(self.key(slot));
        self.fork(condition, |lowerer, holds| arm(lowerer, holds).and_then(|item| lowerer.bind(slot, item)))?;
        let chosen = self.read_variable(slot)?;
        self.variables.forget(mark);
        chosen.map_views(|view| Ok(View { owner: None, ..view.clone() }))
    }

    /// What the expression would give, if it is valid. It leaves no code behind.
    pub(super) fn rehearse(&mut self, expr: &Expr) -> Option<Item> {
        let (region, deferred, at) = (self.b.current(), self.deferred.take(), self.b.at);
        let (parallel, grids, accesses) = (self.parallel.len(), self.grids.len(), self.accesses.len());
        let (operations, warnings, loops) = (self.operations.len(), self.warnings.len(), self.loop_starts.len());
        let copies = (self.arrays.snapshots.len(), self.arrays.reshaped_copies.len(), self.arrays.loops.len());
        self.b.open(&[]);
        let item = self.expression(expr).ok();
        while self.b.current() != region {
            self.b.close(&[]);
        }
        if self.deferred.is_some() {
            // A constant that was wrong must be met again where it counts.
            (self.constants, self.tables) = Default::default();
        }
        self.parallel.truncate(parallel);
        self.loop_starts.truncate(loops);
        self.arrays.snapshots.truncate(copies.0);
        self.arrays.reshaped_copies.truncate(copies.1);
        self.arrays.loops.truncate(copies.2);
        self.operations.truncate(operations);
        self.warnings.truncate(warnings);
        self.grids.truncate(grids);
        self.accesses.truncate(accesses);
        (self.deferred, self.b.at) = (deferred, at);
        item
    }

    /// Evaluates only the arm that the condition picks. The arms are numbers, or tuples that nest alike.
    pub(super) fn choose(
        &mut self,
        condition: &Number,
        mut arm: impl FnMut(&mut Self, bool) -> Result<Item>,
    ) -> Result<Item> {
        if let Number::Bool(holds) = *condition {
            return arm(self, holds);
        }
        let (at, condition) = (self.b.at, self.value(condition));
        let mut lower = |lowerer: &mut Self, holds| -> Result<(Item, Region)> {
            lowerer.b.open(&[]);
            Ok((arm(lowerer, holds)?, lowerer.b.close(&[])))
        };
        let arms = [lower(self, true)?, lower(self, false)?];
        self.b.at = at;
        let types = self.choice_types(&arms[0].0, &arms[1].0)?;
        for (item, region) in &arms {
            self.b.reopen(*region);
            let yields = self.convert_leaves(item, &types)?;
            self.b.close(&yields);
        }
        let results: Vec<_> = types.iter().map(|ty| ty.scalar.into()).collect();
        let op = Op::If { rare: self.rare.contains(&condition) };
        let results = self.b.push(op, &[condition], &results, &[arms[0].1, arms[1].1]);
        Ok(arms[0].0.with_leaves(&mut results.into_iter().zip(types).map(|(value, ty)| Item::computed(value, ty))))
    }

    fn choice_types(&mut self, a: &Item, b: &Item) -> Result<Vec<Ty>> {
        self.spend(a.weight())?;
        let mismatch = |a: &Item, b: &Item| {
            let message = format!("this chooses between {} and {}", a.describe(), b.describe());
            self.fail(message, "choose between numbers, arrays, or tuples of one length")
        };
        if !a.nests_like(b) {
            return Err(mismatch(a, b));
        }
        let types = a.leaves().into_iter().zip(b.leaves()).map(|pair| match pair {
            (Item::Number(a), Item::Number(b)) => self.choice_type(a.ty(), b.ty()),
            (a, b) => Err(mismatch(a, b)),
        });
        types.collect()
    }

    fn convert_leaves(&mut self, item: &Item, types: &[Ty]) -> Result<Vec<Value>> {
        let leaves = item.leaves().into_iter().zip(types);
        leaves.map(|(leaf, ty)| Ok(self.convert(&self.as_number(leaf.clone())?, ty.scalar))).collect()
    }
}
