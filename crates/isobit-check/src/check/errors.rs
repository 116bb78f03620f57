//! How far each result is from the same kernel's in high precision.

use super::Settings;
use super::values::{Call, Named};
use crate::precise::{Arithmetic, Real, Truth, Unknown};
use isobit::{ErrorKind, Number, Options, Result, Scalar, Target};

#[non_exhaustive]
pub struct Errors {
    /// The elements that were compared: all, or a sample.
    pub measured: usize,
    /// Integers that differ, and floats where one side is infinite or NaN and the other is not the same.
    pub mismatches: usize,
    pub first_mismatch: Option<Extreme>,
    /// Over the other elements, if they are floats and there are any.
    pub accuracy: Option<Accuracy>,
    /// Each compared float's number and its error in ulps, which is NaN for a mismatch.
    pub points: Vec<(usize, f32)>,
}

#[non_exhaustive]
pub struct Accuracy {
    pub ulps: Spread,
    pub absolute: Spread,
}

#[non_exhaustive]
pub struct Spread {
    pub largest: f64,
    pub mean: f64,
    pub at: Extreme,
}

/// One element, and what it should be. A true float is rounded to `f64`.
#[derive(Clone)]
pub struct Extreme {
    pub element: usize,
    pub truth: Number,
    precise: Real,
}

impl Extreme {
    /// The truth, with a few digits more than a result of this type shows.
    pub fn digits(&self, ty: Scalar) -> String {
        if ty.is_float() { self.precise.to_decimal(2 * ty.bytes() + 4) } else { self.truth.to_string() }
    }
}

/// The errors of each result, or why there are none.
pub fn measure(
    call: &Call,
    results: &[Named],
    settings: &Settings,
) -> Result<std::result::Result<Vec<Errors>, String>> {
    // What the caller's options rewrite or flush is part of the error.
    let as_written = call.kernel.compile(call.args(), &Options::new().target(Target::Interp));
    let kernel = as_written.as_ref().unwrap_or(call.reference);
    let mut truth = Err(Unknown::TooCostly);
    let rounded = call.make(|args| {
        let (computed, returned) = match Truth::compute(kernel, args, settings.precision, settings.budget()) {
            Ok((computed, returned)) => (Ok(computed), returned),
            Err(unknown) => (Err(unknown), vec![]),
        };
        truth = computed;
        Ok(returned)
    })?;
    let truth = match truth {
        Ok(truth) => truth,
        Err(Unknown::TooCostly) => {
            let reason = "the kernel is too slow there, and its results depend on too much of it to be sampled";
            return Ok(Err(format!("{reason}; give smaller inputs or more effort")));
        }
        Err(Unknown::Failed(error)) if error.kind() == ErrorKind::Stopped => {
            return Ok(Err(format!("the kernel takes another path there, and stops: {}", error.message())));
        }
        Err(Unknown::Failed(error)) => return Err(error),
    };
    if results.iter().zip(&rounded).any(|(result, rounded)| result.array.shape() != rounded.array.shape()) {
        return Ok(Err("the results have other shapes there".into()));
    }
    let arithmetic = Arithmetic::new(settings.precision);
    let of_result = |(index, (result, rounded)): (usize, (&Named, &Named))| {
        let pairs = result.array.numbers().zip(rounded.array.numbers()).enumerate();
        let known =
            pairs.filter_map(|(at, (got, rounded))| Some((at, got, rounded, truth.element(index, at, rounded)?)));
        summarise(&arithmetic, known)
    };
    Ok(Ok(results.iter().zip(&rounded).enumerate().map(of_result).collect()))
}

/// Takes each element's number and value, and its truth both rounded to its type and not.
fn summarise(arithmetic: &Arithmetic, elements: impl Iterator<Item = (usize, Number, Number, Real)>) -> Errors {
    let mut errors = Errors { measured: 0, mismatches: 0, first_mismatch: None, accuracy: None, points: vec![] };
    for (element, got, rounded, truth) in elements {
        let (ty, value) = (got.ty(), got.to_f64());
        let at = Extreme {
            element,
            truth: if ty.is_float() { truth.to_f64().into() } else { rounded },
            precise: truth.clone(),
        };
        let is_same = got.bits() == rounded.bits() || (value.is_nan() && rounded.to_f64().is_nan());
        errors.measured += 1;
        if !ty.is_float() || !value.is_finite() || !rounded.to_f64().is_finite() {
            errors.mismatches += usize::from(!is_same);
            errors.first_mismatch = errors.first_mismatch.or((!is_same).then_some(at));
            errors.points.extend((ty.is_float() && !is_same).then_some((element, f32::NAN)));
            continue;
        }
        let distance = arithmetic.sub(&value.into(), &truth).with_sign(false);
        let (ulps, absolute) = (distance.times_two_to(-ulp_exponent(ty, &truth)).to_f64(), distance.to_f64());
        errors.points.push((element, (ulps as f32).min(f32::MAX)));
        let none = || Spread { largest: 0.0, mean: 0.0, at: at.clone() };
        let accuracy = errors.accuracy.get_or_insert_with(|| Accuracy { ulps: none(), absolute: none() });
        let count = errors.points.len() - errors.mismatches;
        accuracy.ulps.add(ulps, &at, count);
        accuracy.absolute.add(absolute, &at, count);
    }
    errors
}

impl Spread {
    /// The mean is kept as it goes, since a sum could overflow.
    fn add(&mut self, error: f64, at: &Extreme, count: usize) {
        if error > self.largest {
            (self.largest, self.at) = (error, at.clone());
        }
        self.mean = self.mean * (1.0 - 1.0 / count as f64) + error / count as f64;
    }
}

/// Of the spacing of a float type at a number.
fn ulp_exponent(ty: Scalar, at: &Real) -> isize {
    let least_normal = 1 - (ty.infinity() >> ty.fraction_bits()) as isize / 2;
    at.order().map_or(least_normal, |order| least_normal.max(order - 1)) - ty.fraction_bits() as isize
}
