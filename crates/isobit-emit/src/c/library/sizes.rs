//! The order in which a call finds a kernel's sizes from its arguments' shapes.

use isobit_ir::{Kernel, ParamKind, SizeExpr};

/// One axis of an array parameter.
#[derive(Clone, Copy)]
pub struct Axis<'a> {
    /// The parameter's place among the arrays.
    pub array: usize,
    pub number: usize,
    pub declared: &'a SizeExpr,
}

pub struct Step<'a> {
    pub dim: usize,
    /// The axes that may give it, once the earlier steps are done. With none, the caller must.
    pub axes: Vec<Axis<'a>>,
}

pub fn axes(kernel: &Kernel) -> impl Iterator<Item = Axis<'_>> {
    let shapes = kernel.params.iter().filter_map(|param| match &param.kind {
        ParamKind::Array { shape, .. } => Some(shape),
        ParamKind::Scalar(_) => None,
    });
    shapes.enumerate().flat_map(|(array, shape)| {
        shape.iter().enumerate().map(move |(number, declared)| Axis { array, number, declared })
    })
}

pub fn steps(kernel: &Kernel) -> Vec<Step<'_>> {
    let (mut unknown, mut steps): (Vec<usize>, _) = ((0..kernel.dims.len()).collect(), vec![]);
    while let Some(&first) = unknown.first() {
        let step_for = |&dim: &usize| {
            let gives = |axis: &Axis| unknown.iter().all(|&other| mentions(axis.declared, other) == (other == dim));
            Step { dim, axes: axes(kernel).filter(gives).collect() }
        };
        let is_compound = |step: &Step| !step.axes.iter().any(|axis| matches!(axis.declared, SizeExpr::Dim(_)));
        let solvable = unknown.iter().map(step_for).filter(|step| !step.axes.is_empty());
        let step = solvable.min_by_key(is_compound).unwrap_or(Step { dim: first, axes: vec![] });
        unknown.retain(|&dim| dim != step.dim);
        steps.push(step);
    }
    steps
}

fn mentions(size: &SizeExpr, dim: usize) -> bool {
    match size {
        SizeExpr::Constant(_) => false,
        SizeExpr::Dim(own) => *own == dim,
        SizeExpr::Sum(a, b) | SizeExpr::Product(a, b) => mentions(a, dim) || mentions(b, dim),
    }
}

/// In C, where the sizes are `n`.
pub fn expression(size: &SizeExpr) -> String {
    match size {
        SizeExpr::Constant(size) => size.to_string(),
        SizeExpr::Dim(dim) => format!("n[{dim}]"),
        SizeExpr::Sum(a, b) => format!("isobit_sum({}, {})", expression(a), expression(b)),
        SizeExpr::Product(a, b) => format!("isobit_product({}, {})", expression(a), expression(b)),
    }
}
