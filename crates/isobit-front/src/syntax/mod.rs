//! The syntax tree: the part of Python that kernels use.
//!
//! It is shallow where Python's is deep, since a run of operators is one node. Syntax outside the language becomes a
//! [`Refusal`], which is an error only if a kernel reaches it.

mod expressions;
mod nesting;
mod statements;

pub use expressions::{augmented, expression};
pub use statements::{bound_names, function, target_names};

use crate::diagnostic::{Diagnostic, Result};
use crate::limits::MAX_SOURCE_BYTES;
use isobit_ir::{Location, Name, Source};
use num_bigint::BigInt;
use ruff_python_ast as py;
use ruff_python_parser::{LexicalErrorType, ParseError, ParseErrorType};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::FxHashSet;

pub fn parse(source: &Source) -> Result<py::Suite> {
    if source.text.len() > MAX_SOURCE_BYTES {
        let error = Diagnostic::new(source, Span::default(), "the source is longer than the limit of 4 MiB");
        return Err(error.with_help("pass large tables as arrays"));
    }
    nesting::check(source)?;
    match ruff_python_parser::parse_module(&source.text) {
        Ok(parsed) => Ok(parsed.into_suite()),
        Err(error) => Err(invalid(source, &error)),
    }
}

fn invalid(source: &Source, error: &ParseError) -> Diagnostic {
    let span = Span::from(error.location);
    match error.error {
        // Pasted text brings characters that look like others, or like nothing.
        ParseErrorType::Lexical(LexicalErrorType::UnrecognizedToken { tok }) if !tok.is_ascii_graphic() => {
            Diagnostic::new(source, span, format!("invalid character `{tok}` (U+{:04X})", u32::from(tok)))
                .with_help("delete it, and type what is meant in ASCII")
        }
        ref other => Diagnostic::new(source, span, format!("invalid syntax: {other}")),
    }
}

/// In bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn of(node: &impl Ranged) -> Span {
        node.range().into()
    }
}

impl From<TextRange> for Span {
    fn from(range: TextRange) -> Span {
        Span { start: range.start().into(), end: range.end().into() }
    }
}

impl From<Location> for Span {
    fn from(at: Location) -> Span {
        Span { start: at.start, end: at.end }
    }
}

pub struct Refusal {
    pub message: &'static str,
    pub help: &'static str,
}

pub struct Expr {
    pub span: Span,
    pub kind: ExprKind,
}

pub enum ExprKind {
    Int(BigInt),
    Float(f64),
    Imaginary(f64),
    Bool(bool),
    None,
    Ellipsis,
    Text(Name),
    Name(Name),
    Attribute(Box<Expr>, Name),
    Subscript(Box<Expr>, Box<Expr>),
    /// Start, stop and step.
    Slice(Box<[Option<Expr>; 3]>),
    Tuple(Vec<Expr>),
    List(Vec<Expr>),
    Dict(Vec<(Expr, Expr)>),
    Unary(UnaryOp, Box<Expr>),
    /// Each link applies to the outcome of all that stands before it.
    Chain(Box<Expr>, Vec<Link>),
    Compare(Box<Expr>, Vec<(Comparison, Expr)>),
    Logic(Connective, Vec<Expr>),
    Conditional {
        test: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Call(Box<Call>),
    Generator(Box<Expr>, Vec<Clause>),
    Refused(Refusal),
}

pub struct Link {
    pub op: BinaryOp,
    pub operand: Expr,
    /// From the start of the left operand.
    pub span: Span,
}

pub struct Call {
    pub callee: Expr,
    pub arguments: Vec<Argument>,
}

pub struct Argument {
    pub keyword: Option<Name>,
    pub value: Expr,
}

/// `for target in iterable`.
pub struct Clause {
    pub target: Expr,
    pub iterable: Expr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Minus,
    Invert,
    Not,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    FloorDiv,
    Mod,
    Pow,
    Shl,
    Shr,
    And,
    Or,
    Xor,
    MatMul,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^", "@"][self as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Is,
    IsNot,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Connective {
    And,
    Or,
}

pub struct Stmt {
    pub span: Span,
    pub kind: StmtKind,
}

pub enum StmtKind {
    Assign {
        targets: Vec<Expr>,
        value: Expr,
    },
    Augment {
        target: Expr,
        op: BinaryOp,
        value: Expr,
    },
    Annotate {
        target: Expr,
        annotation: Expr,
        value: Option<Expr>,
    },
    /// The `if` and each `elif`, then the `else`.
    If(Vec<Arm>, Vec<Stmt>),
    For(Clause, LoopBody),
    While(Expr, LoopBody),
    With(Vec<Expr>, Vec<Stmt>),
    Assert {
        test: Expr,
        message: Option<Expr>,
    },
    Return(Option<Expr>),
    Break,
    Continue,
    Evaluate(Expr),
    Pass,
    Refused(Refusal),
}

pub struct Arm {
    pub test: Expr,
    pub body: Vec<Stmt>,
}

pub struct LoopBody {
    /// They end in a `continue`, which shows that nothing after it reads their variables.
    pub statements: Vec<Stmt>,
    /// The variables that the loop assigns, its own among them.
    pub assigned: Vec<Name>,
    /// Those that it assigns in another way than with `+=` and the like.
    pub rebound: FxHashSet<Name>,
    /// Whether a `break` ends this loop.
    pub breaks: bool,
    pub returns: bool,
}

pub struct FunctionDef {
    pub name: Name,
    /// Of the name.
    pub span: Span,
    pub decorators: Vec<Expr>,
    pub params: Vec<ParamDef>,
    /// How many of `params` may be given by position.
    pub positional: usize,
    pub returns: Option<Expr>,
    pub body: Vec<Stmt>,
    /// The parameters, then the other variables.
    pub locals: Vec<Name>,
    /// What is wrong with the header.
    pub refusal: Option<(Span, Refusal)>,
}

pub struct ParamDef {
    pub name: Name,
    pub span: Span,
    pub annotation: Option<Expr>,
    pub default: Option<Expr>,
}

impl Expr {
    pub fn name(&self) -> Option<&Name> {
        if let ExprKind::Name(name) = &self.kind { Some(name) } else { None }
    }

    /// The members of a tuple or a list.
    pub fn members(&self) -> Option<&[Expr]> {
        if let ExprKind::Tuple(members) | ExprKind::List(members) = &self.kind { Some(members) } else { None }
    }
}

/// Whether the statements plainly end in a `break`, `continue` or `return` on every path.
pub fn always_exits(statements: &[Stmt]) -> bool {
    statements.last().is_some_and(|last| match &last.kind {
        StmtKind::Return(_) | StmtKind::Break | StmtKind::Continue => true,
        StmtKind::If(arms, otherwise) => always_exits(otherwise) && arms.iter().all(|arm| always_exits(&arm.body)),
        StmtKind::With(_, body) => always_exits(body),
        _ => false,
    })
}
