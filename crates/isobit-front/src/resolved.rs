//! A kernel whose bits are fixed, with an account of how.

use crate::numerics::{Level, Model, Rounding};
use isobit_ir::{Kernel, Location, Scalar};

#[derive(Clone, Debug)]
pub struct Resolved {
    pub kernel: Kernel,
    /// The model in force at the top of the kernel's body, and the place that chose it or else the kernel's own.
    pub model: (Model, Location),
    /// The operations on floats, as often as helpers are inlined.
    pub operations: Vec<(Location, Operation)>,
    /// The requests that could not be met.
    pub warnings: Vec<(Location, String)>,
    /// Whether a reduction of an array was given a plain number.
    pub reduces_a_number: bool,
}

/// One operation on floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Operation {
    /// Such as `add`, `sin`, `cast` or `sum`.
    pub name: &'static str,
    /// The type that it works in. For a `cast`, the result's.
    pub ty: Scalar,
    /// For a `cast`, the operand's type.
    pub from: Option<Scalar>,
    /// How close its result is.
    pub precision: Precision,
    /// The model's rule that made it, if it is not as written.
    pub rewrite: Option<Rewrite>,
    /// Whether subnormal operands and results become zeros.
    pub flushes: bool,
}

/// How close an [`Operation`]'s result is to the true one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// Nothing is rounded.
    Exact,
    /// The true result, rounded once.
    Rounded(Rounding),
    /// Several steps in a fixed order, each rounded to nearest.
    Steps,
    /// A function at this level.
    Function(Level),
}

/// A rule of a floating-point model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rewrite {
    /// `a * b + c` became `fma(a, b, c)`.
    Fused,
    /// A product that is a sum's term is fused with its addition.
    FusedSum,
    /// `x / c` became `x * (1/c)`.
    Reciprocal,
    /// `x / sqrt(y)` became `x * rsqrt(y)`.
    ReciprocalRoot,
}

impl Operation {
    /// Whether it gives the same bits on every target.
    pub fn is_reproducible(&self) -> bool {
        !matches!(self.precision, Precision::Function(Level::Native | Level::Device))
    }
}

impl Rewrite {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Rewrite::Fused => "fma",
            Rewrite::FusedSum => "fused_sum",
            Rewrite::Reciprocal => "reciprocal",
            Rewrite::ReciprocalRoot => "rsqrt",
        }
    }

    /// What it has done, in words.
    pub fn description(self) -> &'static str {
        match self {
            Rewrite::Fused => "rewritten: the product is fused with the addition",
            Rewrite::FusedSum => "rewritten: each product is fused with its addition",
            Rewrite::Reciprocal => "rewritten: x / c became x * (1/c)",
            Rewrite::ReciprocalRoot => "rewritten: x / sqrt(y) became x * rsqrt(y)",
        }
    }
}
