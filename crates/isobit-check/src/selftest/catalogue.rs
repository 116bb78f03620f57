//! The list of cases. Sizes leave tails, and most are large enough to be shared among threads.

use super::{Case, Input, expressions};
use isobit::Number;
use isobit::Scalar::{self, F32, F64, I8, I32};

const KERNELS: &str = include_str!("kernels.py");
const ARRAYS: &str = include_str!("arrays.py");
const LONG: usize = 40_009;
const AWKWARD: usize = 4099;

macro_rules! example {
    ($name:literal, $inputs:expr) => {
        Case {
            name: concat!("examples/", $name).into(),
            source: include_str!(concat!("../../../../examples/", $name, ".py")).into(),
            kernel: $name,
            inputs: $inputs.into(),
            accuracy: None,
        }
    };
}

pub fn cases() -> Vec<Case> {
    let own = |kernel: &'static str, ty: Scalar, inputs| Case {
        name: format!("{kernel}/{ty}"),
        source: KERNELS.into(),
        kernel,
        inputs,
        accuracy: None,
    };
    let mut cases = examples();
    cases.extend(expressions::cases());
    for ty in Scalar::ALL {
        let awkward = |count: usize| (0..count).map(|_| Input::Awkward(ty, AWKWARD)).collect();
        cases.push(own("conversions", ty, awkward(1)));
        if ty.is_integer() {
            cases.extend(["integers", "integer_intrinsics"].map(|kernel| own(kernel, ty, awkward(2))));
        }
        if ty.is_float() {
            cases.extend(["floats", "float_intrinsics"].map(|kernel| own(kernel, ty, awkward(2))));
            // In 16 bits the levels differ only where an `f32` result is rounded.
            let levels = if ty.is_half() { &["high"][..] } else { &["exact", "high", "medium", "low"] };
            cases.extend(levels.iter().map(|&level| Case {
                name: format!("functions/{level}/{ty}"),
                accuracy: Some(level),
                ..own("functions", ty, awkward(2))
            }));
            cases.extend(["reductions", "running"].map(|kernel| own(kernel, ty, vec![signed(ty, &[67, 601])])));
        }
    }
    for ty in [F32, F64] {
        let awkward = |count: usize| (0..count).map(|_| Input::Awkward(ty, AWKWARD)).collect();
        let matrices = vec![signed(ty, &[19, 301]), signed(ty, &[37, 301])];
        let kernels =
            [("products", matrices), ("orders", awkward(1)), ("complex_numbers", awkward(2)), ("draws", awkward(1))];
        cases.extend(kernels.map(|(kernel, inputs)| Case {
            name: format!("arrays/{kernel}/{ty}"),
            source: ARRAYS.into(),
            ..own(kernel, ty, inputs)
        }));
    }
    cases
}

fn signed(ty: Scalar, shape: &[usize]) -> Input {
    Input::Between(ty, shape.into(), -3.0, 3.0)
}

fn positive(ty: Scalar, shape: &[usize], most: f64) -> Input {
    Input::Between(ty, shape.into(), most / 64.0, most)
}

fn number(number: impl Into<Number>) -> Input {
    Input::Number(number.into())
}

fn examples() -> Vec<Case> {
    vec![
        example!("black_scholes", [30.0, 100.0, 10.0].map(|most| positive(F64, &[5003], most))),
        example!("blur", [signed(F32, &[131, 205])]),
        example!("cast_add", [signed(F32, &[LONG]), Input::Awkward(I8, LONG)]),
        example!("conjugate_gradients", second_differences(2003)),
        example!("deposit", [signed(F32, &[5003]), signed(F32, &[5003]), signed(F32, &[5003]), number(13i64)]),
        example!("dot", [signed(F64, &[LONG]), signed(F64, &[LONG])]),
        example!("gelu", [signed(F32, &[LONG])]),
        example!("heat", [signed(F64, &[101, 139]), number(0.2), number(3i64)]),
        example!("hellinger", [positive(F32, &[29, 37], 0.03), positive(F32, &[37, 75], 0.03)]),
        example!("mandelbrot", [number(75i64), number(60i64)]),
        example!("matmul", [signed(F32, &[47, 53]), signed(F32, &[53, 75])]),
        example!("nbody", [signed(F32, &[3, 203]), positive(F32, &[203], 1.0)]),
        example!("noise", [number(101i64), number(139i64), number(1f32)]),
        example!("sincos", [Input::Listed(F64, (0..5003).map(f64::from).collect())]),
        example!("softmax", [signed(F32, &[43, 601])]),
    ]
}

/// A tridiagonal system in compressed rows, with a tolerance and a limit.
fn second_differences(size: i32) -> Vec<Input> {
    let (mut starts, mut columns, mut values) = (vec![0.0], vec![], vec![]);
    for row in 0..size {
        for column in (row - 1).max(0)..size.min(row + 2) {
            columns.push(column.into());
            values.push(if column == row { 2.5 } else { -1.0 });
        }
        starts.push(columns.len() as f64);
    }
    let matrix = [Input::Listed(I32, starts), Input::Listed(I32, columns), Input::Listed(F64, values)];
    matrix.into_iter().chain([signed(F64, &[size as usize]), number(0.0), number(5i64)]).collect()
}
