//! What a source file's statements bind, found without running it.

use crate::diagnostic::Result;
use crate::scope::Library;
use crate::syntax::{self, Expr, FunctionDef};
use isobit_ir::{Name, Source};
use ruff_python_ast as py;
use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// What each module-level statement binds.
pub struct File {
    pub source: Arc<Source>,
    /// For each name, its bindings in order, with the number of the statement.
    pub names: FxHashMap<Name, Vec<(usize, Entry)>>,
    /// Each `from module import *`.
    pub stars: Vec<(usize, ModuleName)>,
    /// The functions' names, in order.
    pub functions: Vec<Name>,
    /// The names in `__all__`, where that is a plain list.
    exported: Option<Vec<Name>>,
    /// For each name, those that were assigned it or a part of it, or the other way round.
    aliases: FxHashMap<Name, Vec<Name>>,
}

pub enum Entry {
    Module(ModuleName),
    Member(ModuleName, Name),
    Function(Arc<FunctionDef>),
    Constant {
        expression: Arc<Expr>,
        unpacking: Vec<(usize, usize)>,
        is_augmented: bool,
    },
    /// Only running the module would tell.
    Unknown,
}

#[derive(Clone)]
pub struct ModuleName {
    pub dotted: String,
    /// The leading dots of a relative import.
    pub level: usize,
}

impl File {
    pub fn parse(path: &str, text: &str) -> Result<File> {
        let source = Source { path: path.into(), text: text.strip_prefix('\u{feff}').unwrap_or(text).into() };
        let statements = syntax::parse(&source)?;
        let (names, stars, functions, exported, aliases) = Default::default();
        let mut file = File { source: Arc::new(source), names, stars, functions, exported, aliases };
        for (place, statement) in statements.iter().enumerate() {
            file.record(place, statement);
        }
        Ok(file)
    }

    fn bind(&mut self, name: &str, place: usize, entry: Entry) {
        self.names.entry(name.into()).or_default().push((place, entry));
    }

    fn record(&mut self, place: usize, statement: &py::Stmt) {
        if statement.as_if_stmt().is_some_and(is_main_guard) {
            return;
        }
        Effects { file: self, place }.visit_stmt(statement);
        match statement {
            py::Stmt::Import(node) => node.names.iter().for_each(|alias| self.record_import(place, alias)),
            py::Stmt::ImportFrom(node) => self.record_members(place, node),
            py::Stmt::FunctionDef(node) => {
                let function = syntax::function(node);
                self.functions.push(function.name.clone());
                self.bind(&node.name, place, Entry::Function(Arc::new(function)));
            }
            py::Stmt::Assign(node) => {
                let value = Arc::new(syntax::expression(&node.value));
                node.targets.iter().for_each(|target| self.record_target(place, target, &value, vec![]));
                self.record_aliases(node.targets.iter().chain([&*node.value]));
                if node.targets[0].as_name_expr().is_some_and(|name| name.id == "__all__") {
                    self.exported = strings(&node.value);
                }
            }
            py::Stmt::AnnAssign(node) => {
                if let Some(value) = &node.value {
                    self.record_target(place, &node.target, &Arc::new(syntax::expression(value)), vec![]);
                }
            }
            py::Stmt::AugAssign(node) if let Some(name) = node.target.as_name_expr() => {
                let (expression, unpacking) = (Arc::new(syntax::augmented(node)), vec![]);
                self.forget_aliases(place, &name.id);
                self.bind(&name.id, place, Entry::Constant { expression, unpacking, is_augmented: true });
                self.exported.take_if(|_| name.id == "__all__");
            }
            _ => {
                let mut names = vec![];
                syntax::bound_names(statement, &mut names);
                names.iter().for_each(|name| self.bind(name, place, Entry::Unknown));
            }
        }
    }

    fn record_import(&mut self, place: usize, alias: &py::Alias) {
        let package = alias.name.split('.').next().unwrap_or_default();
        let (name, dotted) = alias.asname.as_ref().map_or((package, package), |name| (name, &alias.name));
        self.bind(name, place, Entry::Module(ModuleName { dotted: dotted.into(), level: 0 }));
    }

    fn record_members(&mut self, place: usize, node: &py::StmtImportFrom) {
        let dotted = node.module.as_ref().map(ToString::to_string).unwrap_or_default();
        let module = ModuleName { dotted, level: node.level as usize };
        for alias in &node.names {
            if alias.name.as_str() == "*" {
                self.stars.push((place, module.clone()));
            } else {
                let entry = Entry::Member(module.clone(), alias.name.as_str().into());
                self.bind(alias.asname.as_ref().unwrap_or(&alias.name), place, entry);
            }
        }
    }

    fn record_target(&mut self, place: usize, target: &py::Expr, value: &Arc<Expr>, unpacking: Vec<(usize, usize)>) {
        match target {
            py::Expr::Name(name) => self.bind(
                &name.id,
                place,
                Entry::Constant { expression: value.clone(), unpacking, is_augmented: false },
            ),
            py::Expr::Tuple(py::ExprTuple { elts, .. }) | py::Expr::List(py::ExprList { elts, .. })
                if !elts.iter().any(py::Expr::is_starred_expr) =>
            {
                for (i, member) in elts.iter().enumerate() {
                    self.record_target(place, member, value, [unpacking.as_slice(), &[(i, elts.len())]].concat());
                }
            }
            _ => {
                let mut names = vec![];
                syntax::target_names(target, &mut names);
                names.iter().for_each(|name| self.bind(name, place, Entry::Unknown));
            }
        }
    }

    fn record_aliases<'e>(&mut self, sides: impl Iterator<Item = &'e py::Expr>) {
        let names: Vec<Name> = sides.filter_map(root_name).map(Name::from).collect();
        for pair in names.windows(2) {
            self.aliases.entry(pair[0].clone()).or_default().push(pair[1].clone());
            self.aliases.entry(pair[1].clone()).or_default().push(pair[0].clone());
        }
    }

    fn latest(&self, name: &str) -> Option<&Entry> {
        Some(&self.names.get(name)?.last()?.1)
    }

    /// The other names that may stand for the same elements lose their values.
    fn forget_aliases(&mut self, place: usize, changed: &str) {
        let mut pending = self.aliases.remove(changed).unwrap_or_default();
        while let Some(name) = pending.pop() {
            if &*name != changed && matches!(self.latest(&name), Some(Entry::Constant { .. })) {
                self.bind(&name, place, Entry::Unknown);
                pending.extend(self.aliases.remove(&name).unwrap_or_default());
            }
        }
    }

    /// A store into a table or a module, or a method called for its effect, leaves what only running would tell.
    fn record_change(&mut self, place: usize, target: &py::Expr, is_store: bool) {
        let Some(name) = root_name(target) else { return };
        match self.latest(name) {
            Some(Entry::Constant { .. } | Entry::Member(..)) => self.forget_aliases(place, name),
            Some(Entry::Module(module)) if is_store && Library::named(&module.dotted).is_none() => {}
            _ => return,
        }
        self.bind(name, place, Entry::Unknown);
        self.exported.take_if(|_| name == "__all__");
    }

    /// Whether `import *` may bring the name.
    pub fn exports(&self, name: &str) -> bool {
        self.exported.as_ref().is_none_or(|names| names.iter().any(|known| &**known == name))
    }

    pub fn imports_sibling(&self, name: &str) -> bool {
        let entry = self.names.get(name).and_then(|entries| entries.last());
        matches!(entry, Some((_, Entry::Member(module, _))) if module.dotted.is_empty())
    }

    /// The function that the name is left bound to.
    pub fn function(&self, name: &str) -> Option<(usize, &Arc<FunctionDef>)> {
        if let (place, Entry::Function(function)) = self.names.get(name)?.last()? {
            Some((*place, function))
        } else {
            None
        }
    }
}

/// `if __name__ == "__main__":`, which does not run when the file is imported.
fn is_main_guard(node: &py::StmtIf) -> bool {
    let Some(test) = node.test.as_compare_expr() else { return false };
    node.elif_else_clauses.is_empty()
        && *test.ops == [py::CmpOp::Eq]
        && test.left.as_name_expr().is_some_and(|name| name.id == "__name__")
        && test.comparators[0].as_string_literal_expr().is_some_and(|text| text.value == *"__main__")
}

/// The `a` of `a`, `a[0].T` or `a.reshape(2, 3)`.
fn root_name(mut expr: &py::Expr) -> Option<&str> {
    loop {
        expr = match expr {
            py::Expr::Subscript(py::ExprSubscript { value, .. })
            | py::Expr::Attribute(py::ExprAttribute { value, .. }) => value,
            py::Expr::Call(call) if call.func.is_attribute_expr() => &call.func,
            _ => return expr.as_name_expr().map(|name| name.id.as_str()),
        };
    }
}

fn strings(list: &py::Expr) -> Option<Vec<Name>> {
    let members = list.as_list_expr().map(|list| &list.elts).or(list.as_tuple_expr().map(|tuple| &tuple.elts))?;
    members.iter().map(|member| Some(member.as_string_literal_expr()?.value.to_str().into())).collect()
}

/// Finds what a statement changes beside the names that it plainly assigns.
struct Effects<'f> {
    file: &'f mut File,
    place: usize,
}

impl Visitor<'_> for Effects<'_> {
    fn visit_stmt(&mut self, statement: &py::Stmt) {
        match statement {
            py::Stmt::FunctionDef(_) | py::Stmt::ClassDef(_) => return,
            py::Stmt::Expr(node)
                if let Some(method) = node.value.as_call_expr().and_then(|call| call.func.as_attribute_expr()) =>
            {
                self.file.record_change(self.place, &method.value, false);
            }
            _ => {}
        }
        walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expr: &py::Expr) {
        match expr {
            py::Expr::Subscript(py::ExprSubscript { ctx, .. }) | py::Expr::Attribute(py::ExprAttribute { ctx, .. })
                if !ctx.is_load() =>
            {
                self.file.record_change(self.place, expr, true);
            }
            py::Expr::Named(named) if let Some(name) = named.target.as_name_expr() => {
                self.file.bind(&name.id, self.place, Entry::Unknown);
            }
            _ => {}
        }
        walk_expr(self, expr);
    }
}
