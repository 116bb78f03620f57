//! A report for programs to read. docs/check.md lists its fields.

use super::{Errors, Extreme, Finding, LeftOut, Named, Report, Run, Spread, Verdict};
use isobit::{Number, Scalar};
use serde_json::{Value, json};

impl Report {
    #[doc(hidden)]
    pub fn to_json(&self) -> Value {
        let results = self.results.as_deref().unwrap_or_default();
        let input = |input: &Named| described(input, "seeded", self.seeded.contains(&input.name).into());
        let result = |(index, result): (usize, &Named)| {
            described(result, "errors", json!(self.errors.as_ref().ok().map(|all| errors(result, &all[index]))))
        };
        let left_out = |left: &LeftOut| json!({"target": left.target.name(), "reason": left.reason});
        json!({
            "kernel": self.kernel,
            "passed": self.passes(),
            "agree": self.agrees(),
            "reproducible": self.unreproducible.is_empty(),
            "unreproducible": self.unreproducible,
            "stopped": self.results.as_ref().err().map(ToString::to_string),
            "inputs": self.inputs.iter().map(input).collect::<Value>(),
            "runs": self.runs.iter().map(|each| run(each, results)).collect::<Value>(),
            "left_out": self.left_out.iter().map(left_out).collect::<Value>(),
            "precision": self.precision,
            "not_measured": self.errors.as_ref().err(),
            "results": results.iter().enumerate().map(result).collect::<Value>(),
            "against": null,
        })
    }
}

impl Finding {
    /// One object, with each part's differences.
    #[doc(hidden)]
    pub fn to_json(findings: &[Finding]) -> Value {
        findings.iter().map(|finding| (finding.part, json!(finding.differences))).collect()
    }
}

fn described(named: &Named, key: &str, value: Value) -> Value {
    json!({"name": named.name, "type": named.array.type_name(), "shape": named.array.kernel_shape(), key: value})
}

fn run(run: &Run, results: &[Named]) -> Value {
    let (verdict, detail) = match &run.verdict {
        Verdict::Same => ("same", Value::Null),
        Verdict::Stops(error) => ("stops", json!(error.to_string())),
        Verdict::Finishes => ("finishes", Value::Null),
        Verdict::Differs(difference) => {
            let (result, got) = (&results[difference.result], difference.got);
            let want = result.number(difference.element);
            let bits = |number: Number| format!("{:#x}", number.bits());
            let detail = json!({
                "result": result.name, "index": result.index(difference.element), "count": difference.count,
                "value": number(got), "bits": bits(got), "expected": number(want), "expected_bits": bits(want),
            });
            ("differs", detail)
        }
    };
    let Run { target, schedule, threads, .. } = run;
    json!({"target": target.name(), "schedule": schedule, "threads": threads, "verdict": verdict, "detail": detail})
}

fn errors(result: &Named, errors: &Errors) -> Value {
    let place = |at: &Extreme| json!({"index": result.index(at.element), "value": number(result.number(at.element)), "truth": number(at.truth)});
    let spread = |spread: &Spread| json!({"largest": float(spread.largest), "mean": float(spread.mean), "at": place(&spread.at)});
    json!({
        "measured": errors.measured,
        "sampled": errors.measured < result.count(),
        "ulps": errors.accuracy.as_ref().map(|accuracy| spread(&accuracy.ulps)),
        "absolute": errors.accuracy.as_ref().map(|accuracy| spread(&accuracy.absolute)),
        "mismatches": errors.mismatches,
        "first_mismatch": errors.first_mismatch.as_ref().map(place),
    })
}

fn number(number: Number) -> Value {
    match number.to_integer() {
        Some(integer) if number.ty() == Scalar::Bool => json!(integer != 0),
        Some(integer) => json!(integer),
        None => float(number.to_f64()),
    }
}

/// JSON has no numbers for `inf` and `nan`: those are strings.
fn float(x: f64) -> Value {
    if x.is_finite() { json!(x) } else { json!(Number::from(x).to_string()) }
}
