//! How a name that is not a local variable gets its meaning.

use crate::diagnostic::Diagnostic;
use crate::syntax::{Expr, FunctionDef};
use isobit_ir::{Name, Source};
use std::sync::Arc;

/// A namespace: a file's module level, a package, or the globals and closure of a live function.
pub trait Scope: Send + Sync {
    /// `None` if the name is not bound. It evaluates nothing, so code that no kernel refers to is never looked at.
    fn lookup(&self, name: &str) -> Result<Option<Binding>, Unresolved>;
}

pub enum Binding {
    /// A module that the compiler knows.
    Library(Library),
    Namespace(Arc<dyn Scope>),
    /// What `from module import name` binds.
    Member(Box<Binding>, Name),
    Function(Definition),
    Constant(Constant),
}

/// Why a name that is bound cannot be used.
pub enum Unresolved {
    /// To be shown where the name is used.
    Here {
        message: String,
        help: String,
    },
    Elsewhere(Diagnostic),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Library {
    Isobit,
    Math,
    Numpy,
    Builtins,
}

impl Library {
    pub fn named(module: &str) -> Option<Library> {
        match module {
            "isobit" => Some(Library::Isobit),
            "math" => Some(Library::Math),
            "numpy" => Some(Library::Numpy),
            "builtins" => Some(Library::Builtins),
            _ => None,
        }
    }

    /// What usually stands before a member's name.
    pub fn prefix(self) -> &'static str {
        ["ib.", "math.", "np.", ""][self as usize]
    }
}

/// The text that some code is from, and the names that it sees.
#[derive(Clone)]
pub struct Context {
    pub source: Arc<Source>,
    pub scope: Arc<dyn Scope>,
}

#[derive(Clone)]
pub struct Definition {
    pub function: Arc<FunctionDef>,
    /// For decorators, annotations and defaults, which Python evaluates where the `def` stands.
    pub header: Context,
    pub body: Context,
}

/// A name that is assigned an expression, or a member of one.
pub struct Constant {
    pub expression: Arc<Expr>,
    /// For each tuple that is unpacked on the way: the member's place, and the number of targets.
    pub unpacking: Vec<(usize, usize)>,
    /// Whether the module goes on to change it in place, if it is an array or a list.
    pub may_be_changed: bool,
    pub context: Context,
}
