//! Converts the parser's functions and statements.

use super::expressions::{expression, operator};
use super::{Arm, Clause, FunctionDef, LoopBody, ParamDef, Refusal, Span, Stmt, StmtKind};
use isobit_ir::Name;
use ruff_python_ast as py;
use rustc_hash::FxHashSet;

pub fn function(node: &py::StmtFunctionDef) -> FunctionDef {
    let header = &node.parameters;
    let params: Vec<ParamDef> = header.iter_non_variadic_params().map(param).collect();
    let mut locals: Vec<Name> = params.iter().map(|param| param.name.clone()).collect();
    node.body.iter().for_each(|statement| bound_names(statement, &mut locals));
    FunctionDef {
        name: node.name.as_str().into(),
        span: Span::of(&node.name),
        decorators: node.decorator_list.iter().map(|decorator| expression(&decorator.expression)).collect(),
        positional: header.posonlyargs.len() + header.args.len(),
        returns: node.returns.as_deref().map(expression),
        body: block(&node.body),
        locals: distinct(locals),
        refusal: header_refusal(node, &params),
        params,
    }
}

fn param(node: &py::ParameterWithDefault) -> ParamDef {
    ParamDef {
        name: node.name().as_str().into(),
        span: Span::of(node.name()),
        annotation: node.annotation().map(expression),
        default: node.default().map(expression),
    }
}

fn header_refusal(node: &py::StmtFunctionDef, params: &[ParamDef]) -> Option<(Span, Refusal)> {
    let mut seen = FxHashSet::default();
    if let Some(repeat) = params.iter().find(|param| !seen.insert(&param.name)) {
        return Some((repeat.span, Refusal { message: "two parameters have this name", help: "rename one" }));
    }
    if let Some(variadic) = node.parameters.vararg.as_deref().or(node.parameters.kwarg.as_deref()) {
        let refusal =
            Refusal { message: "`*` and `**` parameters are not in the language", help: "name each parameter" };
        return Some((Span::of(variadic), refusal));
    }
    let refusal = Refusal { message: "`async` is not in the language", help: "write a plain `def`" };
    node.is_async.then(|| (Span::of(&node.name), refusal))
}

fn distinct(mut names: Vec<Name>) -> Vec<Name> {
    let mut seen = FxHashSet::default();
    names.retain(|name| seen.insert(name.clone()));
    names
}

/// The blocks of a statement that run in its own scope.
fn blocks(statement: &py::Stmt) -> Vec<&[py::Stmt]> {
    match statement {
        py::Stmt::If(node) => {
            [&node.body[..]].into_iter().chain(node.elif_else_clauses.iter().map(|arm| &arm.body[..])).collect()
        }
        py::Stmt::For(node) => vec![&node.body, &node.orelse],
        py::Stmt::While(node) => vec![&node.body, &node.orelse],
        py::Stmt::With(node) => vec![&node.body],
        py::Stmt::Match(node) => node.cases.iter().map(|case| &case.body[..]).collect(),
        py::Stmt::Try(node) => {
            let handlers = node.handlers.iter().map(|py::ExceptHandler::ExceptHandler(handler)| &handler.body[..]);
            handlers.chain([&node.body[..], &node.orelse, &node.finalbody]).collect()
        }
        _ => vec![],
    }
}

/// Adds each name that the statement may bind or delete, with repeats.
pub fn bound_names(statement: &py::Stmt, names: &mut Vec<Name>) {
    add_names(statement, names, true);
}

fn add_names(statement: &py::Stmt, names: &mut Vec<Name>, with_augmented: bool) {
    let imported = |alias: &py::Alias| {
        let name = alias.asname.as_ref().unwrap_or(&alias.name);
        Name::from(name.split('.').next().unwrap_or_default())
    };
    match statement {
        py::Stmt::Assign(py::StmtAssign { targets, .. }) | py::Stmt::Delete(py::StmtDelete { targets, .. }) => {
            targets.iter().for_each(|target| target_names(target, names));
        }
        py::Stmt::AugAssign(_) if !with_augmented => {}
        py::Stmt::AugAssign(py::StmtAugAssign { target, .. })
        | py::Stmt::AnnAssign(py::StmtAnnAssign { target, .. })
        | py::Stmt::For(py::StmtFor { target, .. }) => target_names(target, names),
        py::Stmt::With(node) => {
            let targets = node.items.iter().filter_map(|item| item.optional_vars.as_deref());
            targets.for_each(|target| target_names(target, names));
        }
        py::Stmt::FunctionDef(py::StmtFunctionDef { name, .. }) | py::Stmt::ClassDef(py::StmtClassDef { name, .. }) => {
            names.push(name.as_str().into());
        }
        py::Stmt::Import(node) => names.extend(node.names.iter().map(imported)),
        py::Stmt::ImportFrom(node) => names.extend(node.names.iter().map(imported)),
        _ => {}
    }
    blocks(statement).into_iter().flatten().for_each(|inner| add_names(inner, names, with_augmented));
}

pub fn target_names(target: &py::Expr, names: &mut Vec<Name>) {
    match target {
        py::Expr::Name(name) => names.push(name.id.as_str().into()),
        py::Expr::Starred(starred) => target_names(&starred.value, names),
        py::Expr::Tuple(py::ExprTuple { elts, .. }) | py::Expr::List(py::ExprList { elts, .. }) => {
            elts.iter().for_each(|member| target_names(member, names));
        }
        _ => {}
    }
}

fn breaks(statement: &py::Stmt) -> bool {
    match statement {
        py::Stmt::Break(_) => true,
        py::Stmt::For(_) | py::Stmt::While(_) => false,
        _ => blocks(statement).into_iter().flatten().any(breaks),
    }
}

fn returns(statement: &py::Stmt) -> bool {
    statement.is_return_stmt() || blocks(statement).into_iter().flatten().any(returns)
}

fn block(statements: &[py::Stmt]) -> Vec<Stmt> {
    statements.iter().map(|node| Stmt { span: Span::of(node), kind: statement(node) }).collect()
}

fn loop_body(whole: &py::Stmt, body: &[py::Stmt]) -> LoopBody {
    let (mut assigned, mut rebound) = (vec![], vec![]);
    bound_names(whole, &mut assigned);
    add_names(whole, &mut rebound, false);
    let mut statements = block(body);
    statements.push(Stmt { span: Span::of(whole), kind: StmtKind::Continue });
    LoopBody {
        statements,
        assigned: distinct(assigned),
        rebound: rebound.into_iter().collect(),
        breaks: body.iter().any(breaks),
        returns: body.iter().any(returns),
    }
}

fn refused(message: &'static str, help: &'static str) -> StmtKind {
    StmtKind::Refused(Refusal { message, help })
}

fn statement(whole: &py::Stmt) -> StmtKind {
    match whole {
        py::Stmt::Assign(node) => {
            StmtKind::Assign { targets: node.targets.iter().map(expression).collect(), value: expression(&node.value) }
        }
        py::Stmt::AugAssign(node) => StmtKind::Augment {
            target: expression(&node.target),
            op: operator(node.op),
            value: expression(&node.value),
        },
        py::Stmt::AnnAssign(node) => StmtKind::Annotate {
            target: expression(&node.target),
            annotation: expression(&node.annotation),
            value: node.value.as_deref().map(expression),
        },
        py::Stmt::If(node) => conditional(node),
        py::Stmt::For(py::StmtFor { orelse, .. }) | py::Stmt::While(py::StmtWhile { orelse, .. })
            if !orelse.is_empty() =>
        {
            refused("a loop has no `else` in a kernel", "set a flag before the `break`, and test it after the loop")
        }
        py::Stmt::For(node) => {
            let clause = Clause { target: expression(&node.target), iterable: expression(&node.iter) };
            StmtKind::For(clause, loop_body(whole, &node.body))
        }
        py::Stmt::While(node) => StmtKind::While(expression(&node.test), loop_body(whole, &node.body)),
        py::Stmt::With(node) if node.items.iter().any(|item| item.optional_vars.is_some()) => {
            refused("`with` has no `as` in a kernel", "write `with ib.fp(…):`")
        }
        py::Stmt::With(node) => {
            StmtKind::With(node.items.iter().map(|item| expression(&item.context_expr)).collect(), block(&node.body))
        }
        py::Stmt::Assert(node) => {
            StmtKind::Assert { test: expression(&node.test), message: node.msg.as_deref().map(expression) }
        }
        py::Stmt::Return(node) => StmtKind::Return(node.value.as_deref().map(expression)),
        py::Stmt::Break(_) => StmtKind::Break,
        py::Stmt::Continue(_) => StmtKind::Continue,
        py::Stmt::Pass(_) => StmtKind::Pass,
        py::Stmt::Expr(node) if node.value.is_string_literal_expr() || node.value.is_ellipsis_literal_expr() => {
            StmtKind::Pass
        }
        py::Stmt::Expr(node) => StmtKind::Evaluate(expression(&node.value)),
        _ => foreign(whole),
    }
}

fn conditional(node: &py::StmtIf) -> StmtKind {
    let mut arms = vec![Arm { test: expression(&node.test), body: block(&node.body) }];
    let mut otherwise = vec![];
    for clause in &node.elif_else_clauses {
        match &clause.test {
            Some(test) => arms.push(Arm { test: expression(test), body: block(&clause.body) }),
            None => otherwise = block(&clause.body),
        }
    }
    StmtKind::If(arms, otherwise)
}

fn foreign(statement: &py::Stmt) -> StmtKind {
    match statement {
        py::Stmt::FunctionDef(_) => {
            refused("functions do not nest in a kernel", "move it to the module level, under `@ib.func`")
        }
        py::Stmt::Import(_) | py::Stmt::ImportFrom(_) => {
            refused("a kernel cannot import", "move the import to the module level")
        }
        py::Stmt::Raise(_) => refused("`raise` is not in the language", "stop the kernel with `assert`"),
        py::Stmt::Try(_) => refused("`try` is not in the language", "test with `if`: arithmetic raises nothing"),
        py::Stmt::Match(_) => refused("`match` is not in the language", "write `if` and `elif`"),
        py::Stmt::Delete(_) => refused("`del` is not in the language", "leave it out: arrays are freed by themselves"),
        py::Stmt::Global(_) | py::Stmt::Nonlocal(_) => {
            refused("a kernel cannot assign variables outside itself", "return the value, or store it in an array")
        }
        _ => refused("a kernel cannot define classes or types", "use tuples and arrays"),
    }
}
