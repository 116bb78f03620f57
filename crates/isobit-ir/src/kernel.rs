//! A kernel as the front end hands it on: its code, how to call it, and what to say when it stops.

use crate::{Function, Name, Scalar, Site, Type, Value};
use std::sync::Arc;

/// The longest axis of any array. It keeps sums of sizes and indices far from wrapping.
pub const MAX_SIZE: i64 = 1 << 48;
pub const MAX_RANK: usize = 8;

/// A kernel for one choice of argument types. Its bits are fixed.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Takes `params`, then one size for each of `dims`, and yields the returned values.
    /// A returned array comes from an `Alloc`, perhaps by way of loops and branches. No two are the same array.
    pub function: Function,
    /// Takes the scalars among `params`, then `dims`, and yields the sizes of each returned array in turn.
    /// It stops, at one of `sites`, where a size would be negative or too large.
    pub shapes: Function,
    pub params: Vec<Param>,
    /// The names from `ib.dims` that the parameters use, and one such as `a.shape[0]` for each unannotated axis.
    pub dims: Vec<String>,
    pub returned: Vec<Returned>,
    /// The `Alloc`s that variables have taken, each with the first one's name.
    pub local_arrays: Vec<(Name, Value)>,
    pub sites: Vec<Site>,
    pub sources: Vec<Source>,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    pub kind: ParamKind,
}

#[derive(Clone, Debug)]
pub enum ParamKind {
    Scalar(Scalar),
    /// No array that is written overlaps another argument, or itself.
    Array {
        element: Scalar,
        shape: Vec<SizeExpr>,
        written: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SizeExpr {
    Constant(i64),
    /// An index into [`Kernel::dims`].
    Dim(usize),
    Sum(Box<SizeExpr>, Box<SizeExpr>),
    Product(Box<SizeExpr>, Box<SizeExpr>),
}

impl SizeExpr {
    /// As an annotation has it, given the names of [`Kernel::dims`].
    pub fn spell(&self, dims: &[String]) -> String {
        let factor = |size: &SizeExpr| match size {
            SizeExpr::Sum(..) => format!("({})", size.spell(dims)),
            _ => size.spell(dims),
        };
        match self {
            SizeExpr::Constant(constant) => constant.to_string(),
            SizeExpr::Dim(dim) => dims[*dim].clone(),
            SizeExpr::Sum(left, right) => format!("{} + {}", left.spell(dims), right.spell(dims)),
            SizeExpr::Product(left, right) => format!("{} * {}", factor(left), factor(right)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Returned {
    /// The variable's name, where the `return` statement has one.
    pub name: Option<String>,
    pub ty: Type,
    /// Whether the last axis of the array holds the two parts of complex numbers. With no other, it is one number.
    pub is_complex: bool,
}

#[derive(Clone, Debug)]
pub struct Source {
    pub path: String,
    pub text: Arc<str>,
}

impl Source {
    /// The line of the byte at `offset`, from 1.
    pub fn line(&self, offset: u32) -> usize {
        let before = &self.text[..self.text.floor_char_boundary(offset as usize)];
        before.matches(['\n', '\r']).count() - before.matches("\r\n").count() + 1
    }
}

/// A kernel's function, with those that lowering has split off it or brought in from the library.
#[derive(Clone, Debug)]
pub struct Module {
    pub entry: Function,
    pub functions: Vec<Function>,
}

/// The routines that `Op::Call` names, compiled on demand from the kernel language.
///
/// A routine takes its parameters, then the sizes of its arrays' axes in order. It holds no `Index`, `Check` or `Alloc`.
pub trait Library {
    fn routine(&self, name: &str) -> Option<Arc<Function>>;
}
