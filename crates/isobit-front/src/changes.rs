//! Which module-level names a file's statements may change in place, directly or under another name.

use isobit_ir::Name;
use ruff_python_ast as py;
use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use rustc_hash::{FxHashMap, FxHashSet};

/// The functions and methods whose results may share elements with their operands.
const SHARING: &str = "asanyarray asarray ascontiguousarray diagonal enumerate expand_dims flip fliplr flipud iter \
    moveaxis ravel reshape reversed squeeze swapaxes transpose view zip";

/// How the names start of functions and methods that have an effect, but change no elements.
const HARMLESS: [&str; 4] = ["assert", "print", "save", "setflags"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// `+=` and the like, or being an argument, which change only an array or a list.
    Augmented,
    /// A method that is called for its effect, or one of NumPy's functions that is.
    Call,
    /// A store into an element or an attribute.
    Store,
}

#[derive(Default)]
pub struct Changes {
    /// The number of the current statement.
    place: usize,
    /// Names that may share elements are in one group.
    groups: Vec<FxHashSet<Name>>,
    group_of: FxHashMap<Name, usize>,
    found: FxHashMap<Name, Vec<(usize, Change)>>,
    /// What the current statement has bound with `:=`.
    named: Vec<Name>,
}

impl Changes {
    /// Takes the next statement of the module, and gives the names that it binds with `:=`.
    pub fn record(&mut self, place: usize, statement: &py::Stmt) -> Vec<Name> {
        self.place = place;
        // Only an assignment that surely runs parts a name from its old value.
        if let py::Stmt::Assign(node) = statement {
            let kept = roots(&node.value);
            let names = node.targets.iter().filter_map(|target| Some(target.as_name_expr()?.id.as_str()));
            names.filter(|name| !kept.contains(name)).for_each(|name| self.part(name));
        }
        self.visit_stmt(statement);
        std::mem::take(&mut self.named)
    }

    /// The surest change of the name among these statements.
    pub fn of(&self, name: &str, places: std::ops::Range<usize>) -> Option<Change> {
        self.found.get(name)?.iter().filter(|(place, _)| places.contains(place)).map(|&(_, change)| change).max()
    }

    fn part(&mut self, name: &str) {
        if let Some(group) = self.group_of.remove(name) {
            self.groups[group].remove(name);
        }
    }

    fn assign(&mut self, targets: &[&py::Expr], value: &py::Expr) {
        let sources = roots(value);
        if sources.is_empty() && targets.len() < 2 {
            return;
        }
        let names = targets.iter().flat_map(|target| roots(target)).chain(sources);
        let groups: Vec<usize> = names.map(|name| self.group(name)).collect();
        // The smaller groups move, so that many names cost no more than a few times their number.
        let Some(&largest) = groups.iter().max_by_key(|&&group| self.groups[group].len()) else { return };
        for group in groups.into_iter().filter(|&group| group != largest) {
            let members = std::mem::take(&mut self.groups[group]);
            self.group_of.extend(members.iter().map(|name| (name.clone(), largest)));
            self.groups[largest].extend(members);
        }
    }

    fn group(&mut self, name: &str) -> usize {
        *self.group_of.entry(name.into()).or_insert_with(|| {
            self.groups.push(FxHashSet::from_iter([name.into()]));
            self.groups.len() - 1
        })
    }

    fn note(&mut self, target: &py::Expr, change: Change) {
        for name in roots(target) {
            let group = self.group(name);
            for member in &self.groups[group] {
                self.found.entry(member.clone()).or_default().push((self.place, change));
            }
        }
    }

    /// A call whose result is dropped is there for its effect, which may be on its owner or on an argument.
    fn note_effect(&mut self, call: &py::ExprCall) {
        let (name, owner) = callee(call);
        if HARMLESS.iter().any(|start| name.starts_with(start)) {
            return;
        }
        // What NumPy's functions are given is an array. Any other may be given an imported function to call.
        let is_numpy = roots(&call.func).into_iter().any(is_numpy);
        owner.into_iter().filter(|_| !is_numpy).for_each(|owner| self.note(owner, Change::Call));
        let change = if is_numpy { Change::Call } else { Change::Augmented };
        let keywords = call.arguments.keywords.iter().map(|keyword| &keyword.value);
        call.arguments.args.iter().chain(keywords).for_each(|argument| self.note(argument, change));
    }
}

/// The last name of what is called, and what that is an attribute of.
fn callee(call: &py::ExprCall) -> (&str, Option<&py::Expr>) {
    match &*call.func {
        py::Expr::Attribute(method) => (method.attr.as_str(), Some(&*method.value)),
        other => (other.as_name_expr().map_or("", |name| name.id.as_str()), None),
    }
}

fn is_numpy(name: &str) -> bool {
    matches!(name, "np" | "numpy")
}

/// The names whose elements an expression may share: the `a` of `a`, `(a[0].T, 1)` or `np.ravel(a)`.
fn roots(expr: &py::Expr) -> Vec<&str> {
    match expr {
        py::Expr::Name(name) => vec![name.id.as_str()],
        py::Expr::Attribute(node)
            if matches!(node.attr.as_str(), "shape" | "size" | "ndim" | "dtype" | "flags") && node.ctx.is_load() =>
        {
            vec![]
        }
        py::Expr::Subscript(py::ExprSubscript { value, .. }) | py::Expr::Attribute(py::ExprAttribute { value, .. }) => {
            roots(value)
        }
        py::Expr::Tuple(py::ExprTuple { elts, .. }) | py::Expr::List(py::ExprList { elts, .. }) => {
            elts.iter().flat_map(roots).collect()
        }
        py::Expr::If(node) => [roots(&node.body), roots(&node.orelse)].concat(),
        py::Expr::Call(call) => {
            let (name, owner) = callee(call);
            let owner = owner.filter(|owner| !owner.as_name_expr().is_some_and(|it| is_numpy(&it.id)));
            let operands = owner.into_iter().chain(&call.arguments.args);
            operands.filter(|_| SHARING.split(' ').any(|known| known == name)).flat_map(roots).collect()
        }
        _ => vec![],
    }
}

impl Visitor<'_> for Changes {
    fn visit_stmt(&mut self, statement: &py::Stmt) {
        match statement {
            py::Stmt::FunctionDef(_) | py::Stmt::ClassDef(_) => return,
            py::Stmt::Assign(node) => {
                // A store into an element copies the value.
                let is_binding = |target: &&py::Expr| !target.is_subscript_expr();
                self.assign(&node.targets.iter().filter(is_binding).collect::<Vec<_>>(), &node.value);
            }
            py::Stmt::AnnAssign(py::StmtAnnAssign { target, value: Some(value), .. })
            | py::Stmt::For(py::StmtFor { target, iter: value, .. }) => self.assign(&[target], value),
            py::Stmt::AugAssign(node) => self.note(&node.target, Change::Augmented),
            py::Stmt::Expr(node) if let Some(call) = node.value.as_call_expr() => self.note_effect(call),
            _ => {}
        }
        walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expr: &py::Expr) {
        match expr {
            py::Expr::Subscript(py::ExprSubscript { ctx, .. }) | py::Expr::Attribute(py::ExprAttribute { ctx, .. })
                if !ctx.is_load() =>
            {
                self.note(expr, Change::Store);
            }
            py::Expr::Call(call) if let Some(out) = call.arguments.find_keyword("out") => {
                self.note(&out.value, Change::Store);
            }
            py::Expr::Named(node) => self.named.extend(node.target.as_name_expr().map(|name| name.id.as_str().into())),
            _ => {}
        }
        walk_expr(self, expr);
    }
}
