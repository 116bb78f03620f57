//! The walk over statements.
//!
//! The IR has no jumps. A `break`, `continue` or `return` sets flags, and what follows runs in a branch.

use super::item::{Item, Number};
use super::variables::{FLAGS, Hidden};
use super::{Lowerer, Mode};
use crate::diagnostic::Result;
use crate::syntax::{Arm, Expr, ExprKind, Stmt, StmtKind, always_exits};
use isobit_ir::site::quoted;
use isobit_ir::{Scalar, Value};

impl Lowerer<'_> {
    /// Lowers statements that run unless an earlier one has left the block.
    pub(super) fn block(&mut self, mut statements: &[Stmt]) -> Result<()> {
        while let [first, rest @ ..] = statements {
            let skip = self.flag(Hidden::Skip);
            self.locate(first.span);
            match self.b.constant(skip) {
                Some(0) => self.spend(1)?,
                Some(_) => break,
                None if matches!(first.kind, StmtKind::Continue) => {}
                None => return self.unless_skipped(skip, statements),
            }
            if let StmtKind::If(arms, otherwise) = &first.kind {
                // Where only one branch goes on, the rest of the block belongs in it, and needs no flag.
                let bodies = arms.iter().map(|arm| &arm.body).chain([otherwise]);
                if bodies.filter(|body| !always_exits(body)).count() == 1 {
                    return self.conditional(arms, otherwise, rest);
                }
            }
            self.nested(|lowerer| lowerer.statement(first))?;
            statements = rest;
        }
        Ok(())
    }

    fn unless_skipped(&mut self, skip: Value, statements: &[Stmt]) -> Result<()> {
        self.fork(skip, |lowerer, skipped| {
            if skipped {
                let yes = lowerer.b.bool(true);
                lowerer.set_flags(&[Hidden::Skip], yes);
                return Ok(());
            }
            lowerer.clear_flags();
            lowerer.block(statements)
        })
    }

    fn statement(&mut self, statement: &Stmt) -> Result<()> {
        match &statement.kind {
            StmtKind::Assign { targets, value } => self.assignment(targets, value),
            StmtKind::Augment { target, op, value } => self.augmented_assignment(target, *op, value),
            StmtKind::Annotate { target, annotation, value } => {
                self.annotated_assignment(target, annotation, value.as_ref())
            }
            StmtKind::If(arms, otherwise) => self.conditional(arms, otherwise, &[]),
            StmtKind::For(clause, body) => self.for_statement(clause, body),
            StmtKind::While(test, body) => self.while_statement(test, body),
            StmtKind::With(managers, body) => self.with_statement(managers, body),
            StmtKind::Assert { test, message } => self.assertion(test, message.as_ref()),
            StmtKind::Return(value) => {
                self.return_statement(value.as_ref())?;
                self.exit(&FLAGS)
            }
            StmtKind::Break => {
                self.note_break()?;
                self.exit(&[Hidden::Skip, Hidden::Stop])
            }
            StmtKind::Continue if self.frame().loops.is_empty() => {
                Err(self.fail("`continue` stands outside any loop", "leave a function with `return`"))
            }
            StmtKind::Continue => self.exit(&[Hidden::Skip]),
            StmtKind::Evaluate(expr) => self.expression(expr).map(drop),
            StmtKind::Pass => Ok(()),
            StmtKind::Refused(refusal) => Err(self.refuse(statement.span, refusal)),
        }
    }

    fn exit(&mut self, flags: &[Hidden]) -> Result<()> {
        let yes = self.b.bool(true);
        self.set_flags(flags, yes);
        Ok(())
    }

    /// `rest` follows whichever branch does not exit. Under a constant condition, the other branch is not compiled.
    fn conditional(&mut self, arms: &[Arm], otherwise: &[Stmt], rest: &[Stmt]) -> Result<()> {
        let Some((arm, later)) = arms.split_first() else {
            self.block(otherwise)?;
            return self.block(rest);
        };
        let branch = |lowerer: &mut Self, holds: bool| {
            if !holds {
                return lowerer.conditional(later, otherwise, rest);
            }
            lowerer.block(&arm.body)?;
            lowerer.block(rest)
        };
        match self.condition(&arm.test)? {
            Number::Computed(condition, _) => self.fork(condition, branch),
            constant => self.nested(|lowerer| branch(lowerer, matches!(constant, Number::Bool(true)))),
        }
    }

    fn assertion(&mut self, test: &Expr, message: Option<&Expr>) -> Result<()> {
        if self.mode == Mode::Routine {
            return Err(self.fail("a library routine cannot stop the kernel", "leave the `assert` out"));
        }
        if matches!(test.kind, ExprKind::Tuple(_)) {
            let help = "leave the brackets out: `assert condition, \"message\"`";
            return Err(self.fail_at(test.span, "this asserts a tuple, and not its condition", help));
        }
        let at = self.b.at;
        let mut text = String::from("assertion failed");
        if let Some(message) = message {
            text = format!("{text}: {}", quoted(&self.text(message)?));
        }
        let (truth, sides) = self.asserted(test)?;
        let holds = self.convert(&truth, Scalar::Bool);
        if !sides.is_empty() {
            text += " (the two sides are {0} and {1})";
        }
        self.b.at = at;
        self.check(holds, text, &sides);
        Ok(())
    }

    /// The truth of an assertion and, if it compares two numbers, their values.
    fn asserted(&mut self, test: &Expr) -> Result<(Number, Vec<Value>)> {
        let ExprKind::Compare(left, links) = &test.kind else { return Ok((self.condition(test)?, vec![])) };
        let [(op, right)] = links.as_slice() else { return Ok((self.condition(test)?, vec![])) };
        let sides = [self.expression(left)?, self.expression(right)?];
        self.locate(test.span);
        let truth = self.comparison(*op, &sides[0], &sides[1])?;
        let truth = self.as_number(truth)?;
        let shown = sides.iter().map(|side| match side {
            Item::Number(Number::Int(int)) if i64::try_from(int).is_err() => None,
            Item::Number(number) => {
                // A built library prints no 16-bit float.
                let value =
                    if number.ty().scalar.is_half() { self.convert(number, Scalar::F32) } else { self.value(number) };
                Some(self.observed(value))
            }
            _ => None,
        });
        Ok((truth, shown.collect::<Option<_>>().unwrap_or_default()))
    }
}
