//! What a source file's statements bind, found without running it.

use crate::changes::Changes;
use crate::diagnostic::Result;
use crate::syntax::{self, Expr, FunctionDef};
use isobit_ir::{Name, Source};
use ruff_python_ast as py;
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
    pub changes: Changes,
}

pub enum Entry {
    Module(ModuleName),
    Member(ModuleName, Name),
    Function(Arc<FunctionDef>),
    Constant(Arc<Expr>, Vec<(usize, usize)>),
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
        let (names, stars, functions, exported, changes) = Default::default();
        let mut file = File { source: Arc::new(source), names, stars, functions, exported, changes };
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
        for name in self.changes.record(place, statement) {
            self.bind(&name, place, Entry::Unknown);
        }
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
                if node.targets[0].as_name_expr().is_some_and(|name| name.id == "__all__") {
                    self.exported = strings(&node.value);
                }
            }
            py::Stmt::AnnAssign(node) => {
                if let Some(value) = &node.value {
                    self.record_target(place, &node.target, &Arc::new(syntax::expression(value)), vec![]);
                }
            }
            py::Stmt::AugAssign(node) => {
                self.record_target(place, &node.target, &Arc::new(syntax::augmented(node)), vec![])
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
            py::Expr::Name(name) => self.bind(&name.id, place, Entry::Constant(value.clone(), unpacking)),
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

    /// Whether `import *` may bring the name.
    pub fn exports(&self, name: &str) -> bool {
        let exported = self.exported.as_ref().filter(|_| self.changes.of("__all__", 0..usize::MAX).is_none());
        exported.is_none_or(|names| names.iter().any(|known| &**known == name))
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

fn strings(list: &py::Expr) -> Option<Vec<Name>> {
    let members = list.as_list_expr().map(|list| &list.elts).or(list.as_tuple_expr().map(|tuple| &tuple.elts))?;
    members.iter().map(|member| Some(member.as_string_literal_expr()?.value.to_str().into())).collect()
}
