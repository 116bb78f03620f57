//! The contract's functions on [`Real`]s. dashu-float computes them. The special values are those of C's Annex F, and
//! the host's library gives a few of those.

use super::real::Real::{Finite, Special};
use super::real::{Arithmetic, RANGE, Real, order};
use dashu_float::{Context, Repr};
use std::cmp::Ordering::{Equal, Greater, Less};
use std::f64::consts::FRAC_PI_4;

/// Extra bits for a function that is put together from several operations.
const GUARD_BITS: usize = 32;

impl Arithmetic {
    /// `None` if there is no function of this name that takes so many arguments.
    pub fn function(&mut self, name: &str, arguments: &[Real]) -> Option<Real> {
        Some(match (name, arguments) {
            ("add", [a, b]) => self.add(a, b),
            ("mul", [a, b]) => self.mul(a, b),
            ("div", [a, b]) => self.div(a, b),
            ("fma", [a, b, c]) => self.fma(a, b, c),
            ("sqrt", [x]) => self.sqrt(x),
            ("rsqrt", [x]) => self.guarded(GUARD_BITS, |wide| wide.div(&1.0.into(), &wide.sqrt(x))),
            ("exp2", [x]) => self.pow(&2.0.into(), x),
            ("exp10", [x]) => self.pow(&10.0.into(), x),
            ("pow", [x, y]) => self.pow(x, y),
            ("hypot", [x, y]) if x.stand_in().is_infinite() || y.stand_in().is_infinite() => Special(f64::INFINITY),
            ("hypot", [x, y]) => self.guarded(GUARD_BITS, |wide| wide.sqrt(&wide.fma(x, x, &wide.mul(y, y)))),
            ("atan2", [Finite(y), Finite(x)]) => self.context.atan2(y, x, Some(&mut self.constants)).into(),
            ("atan2", [y, x]) => self.multiple_of_quarter_pi(y.stand_in().atan2(x.stand_in())),
            (_, [Special(x)]) => self.of_special(name, *x)?,
            (_, [Finite(x)]) => self.of_finite(name, x)?,
            _ => return None,
        })
    }

    fn of_special(&mut self, name: &str, x: f64) -> Option<Real> {
        let either = |at_zero: f64, at_infinity: f64| if x.is_infinite() { at_infinity } else { at_zero + 0.0 * x };
        Some(Real::from(match name {
            "cbrt" | "sinh" | "asinh" => x,
            "tanh" | "erf" => x.clamp(-1.0, 1.0),
            "erfc" => 1.0 - x.clamp(-1.0, 1.0),
            "sin" | "tan" | "sinpi" | "asin" | "atanh" => either(x, f64::NAN),
            "cos" | "cospi" => either(1.0, f64::NAN),
            "cosh" => either(1.0, f64::INFINITY),
            "exp" => either(1.0, x.max(0.0)),
            "expm1" => either(x, x.max(-1.0)),
            "log" | "log2" | "log10" => either(f64::NEG_INFINITY, x.sqrt()),
            "log1p" => x.sqrt(),
            "acosh" => either(f64::NAN, x.sqrt()),
            "atan" => return Some(self.multiple_of_quarter_pi(x.atan())),
            "acos" => return Some(self.multiple_of_quarter_pi(x.acos())),
            _ => return None,
        }))
    }

    fn of_finite(&mut self, name: &str, x: &Repr<2>) -> Option<Real> {
        let (context, real) = (self.context, Finite(x.clone()));
        let (is_negative, is_unit) = (real.is_negative(), order(x) == 1 && x.exponent() == 0);
        // Past this, whatever grows or settles exponentially has done so.
        let limit = Repr::new(if is_negative { -RANGE } else { RANGE }.into(), 0);
        let bounded = if order(x) >= order(&limit) { &limit } else { x };
        let constants = Some(&mut self.constants);
        Some(Real::from(match name {
            "erf" | "erfc" => return Some(self.error_function(&Finite(bounded.clone()), name == "erfc")),
            "atanh" if is_unit => return Some(Special(f64::INFINITY).with_sign(is_negative)),
            "log1p" if is_unit && is_negative => return Some(Special(f64::NEG_INFINITY)),
            "sinpi" if x.exponent() >= 0 => return Some(Special(0.0).with_sign(is_negative)),
            "cospi" if x.exponent() == -1 => return Some(Special(0.0)),
            "exp" => context.exp(bounded, constants),
            "expm1" => context.exp_m1(bounded, constants),
            "sinh" => context.sinh(bounded, constants),
            "cosh" => context.cosh(bounded, constants),
            "tanh" => context.tanh(bounded, constants),
            "log" => context.ln(x, constants),
            "log2" => context.log2(x, constants),
            "log10" => context.log10(x, constants),
            "log1p" => context.ln_1p(x, constants),
            "cbrt" => context.cbrt(x),
            "sin" => context.sin(x, constants),
            "cos" => context.cos(x, constants),
            "tan" => context.tan(x, constants),
            "sinpi" => context.sin_pi(x, constants),
            "cospi" => context.cos_pi(x, constants),
            "asin" => context.asin(x, constants),
            "acos" => context.acos(x, constants),
            "atan" => context.atan(x, constants),
            "asinh" => context.asinh(x, constants),
            "acosh" => context.acosh(x, constants),
            "atanh" => context.atanh(x, constants),
            _ => return None,
        }))
    }

    /// Does `work` with more bits, and rounds once at the end, so that an exact result comes out so.
    fn guarded(&mut self, extra_bits: usize, work: impl FnOnce(&mut Arithmetic) -> Real) -> Real {
        let own = self.context;
        self.context = Context::new(own.precision() + extra_bits);
        let result = work(self);
        self.context = own;
        self.mul(&result, &1.0.into())
    }

    fn known(&mut self, name: &str, x: Real) -> Real {
        self.function(name, &[x]).expect("it is one of the functions")
    }

    fn pi(&mut self) -> Real {
        Ok(self.context.pi(Some(&mut self.constants))).into()
    }

    fn multiple_of_quarter_pi(&mut self, roughly: f64) -> Real {
        let pi = self.pi();
        self.mul(&pi, &((roughly / FRAC_PI_4).round() / 4.0).into())
    }

    fn pow(&mut self, x: &Real, y: &Real) -> Real {
        let size = x.clone().with_sign(false);
        let against_one = size.compare(&1.0.into());
        let (Finite(_), Finite(power)) = (x, y) else {
            // Only these facts about the operands bear on the result.
            let base = match (x, against_one) {
                (Finite(_), Some(Less)) => 0.5f64.copysign(x.stand_in()),
                (Finite(_), Some(Greater)) => 2f64.copysign(x.stand_in()),
                _ => x.stand_in(),
            };
            let exponent = match y {
                Finite(power) => 2f64.powi(power.exponent().signum() as i32).copysign(y.stand_in()),
                Special(power) => *power,
            };
            return base.powf(exponent).into();
        };
        if x.is_negative() && power.exponent() < 0 {
            return Special(f64::NAN);
        }
        let magnitude = match against_one {
            Some(Equal) => size,
            _ => self.guarded(GUARD_BITS, |wide| {
                let logarithm = wide.known("log", size);
                wide.known("exp", wide.mul(y, &logarithm))
            }),
        };
        magnitude.with_sign(x.is_negative() && power.exponent() == 0)
    }

    /// `erf`, or `erfc` if `complement`. Each series has the factor `exp(-x^2) / sqrt(pi)`.
    fn error_function(&mut self, x: &Real, complement: bool) -> Real {
        let (one, size) = (Real::from(1.0), x.clone().with_sign(false));
        let wanted = self.context.precision() + GUARD_BITS;
        // erfc is about `2^-decay`, and so is the least term of its asymptotic series.
        let decay = (size.to_f64().powi(2) * std::f64::consts::LOG2_E) as usize;
        let is_far = decay > wanted + 8;
        self.guarded(GUARD_BITS + if is_far || !complement { 0 } else { decay }, |wide| {
            let twice_square = wide.mul(&size, &size).times_two_to(1);
            let mut term = if is_far { wide.div(&one, &size) } else { size.times_two_to(1) };
            let (mut sum, mut odd) = (term.clone(), 1.0);
            let reach = wide.context.precision() as isize;
            while term.order().zip(sum.order()).is_some_and(|(term, sum)| term > sum - reach) {
                term = match is_far {
                    true => wide.div(&wide.mul(&term, &(-odd).into()), &twice_square),
                    false => wide.div(&wide.mul(&term, &twice_square), &(odd + 2.0).into()),
                };
                (sum, odd) = (wide.add(&sum, &term), odd + 2.0);
            }
            let (bell, pi) = (wide.known("exp", -twice_square.times_two_to(-1)), wide.pi());
            let part = wide.div(&wide.mul(&sum, &bell), &wide.sqrt(&pi));
            if is_far && complement && !x.is_negative() {
                return part;
            }
            let erf = if is_far { wide.sub(&one, &part) } else { part }.with_sign(x.is_negative());
            if complement { wide.sub(&one, &erf) } else { erf }
        })
    }
}
