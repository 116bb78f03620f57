//! An explanation for programs to read. docs/check.md lists its fields.

use isobit::{Explanation, Expression, Line, Precision, Rewrite, Rounding};
use serde_json::{Value, json};

pub fn to_json(explanation: &Explanation) -> Value {
    json!({
        "kernel": explanation.kernel,
        "target": explanation.target.name(),
        "model": explanation.model.name(),
        "reproducible": explanation.is_reproducible(),
        "warnings": explanation.warnings,
        "lines": explanation.lines.iter().map(line).collect::<Vec<_>>(),
        "schedule": explanation.schedule,
    })
}

fn line(line: &Line) -> Value {
    let operations: Vec<_> = line.expressions.iter().map(operation).collect();
    json!({"file": line.path, "line": line.number, "text": line.text, "operations": operations})
}

fn operation(expression: &Expression) -> Value {
    let operation = expression.operation;
    let (rounding, accuracy) = match operation.precision {
        Precision::Rounded(rounding) => (Some(rounding.name()), None),
        Precision::Steps => (Some(Rounding::Nearest.name()), None),
        Precision::Function(level) => (None, Some(level.name())),
        _ => (Some("none"), None),
    };
    json!({
        "text": expression.text,
        "operation": operation.name,
        "type": operation.ty.name(),
        "from": operation.from.map(|from| from.name()),
        "rounding": rounding,
        "accuracy": accuracy,
        "rewrite": operation.rewrite.map(Rewrite::name),
        "flushes": operation.flushes,
        "reproducible": operation.is_reproducible(),
        "description": expression.description(),
    })
}
