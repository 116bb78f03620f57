//! The numerical settings: the floating-point model, flushing, and each function's accuracy.

use crate::exact::MATH_FUNCTIONS;
use isobit_ir::Scalar;
use std::fmt;
use std::str::FromStr;

/// The newest numerics revision. They count from 1.
const NUMERICS_REVISION: u32 = 1;
const FLOATS: [Scalar; 4] = [Scalar::F16, Scalar::BF16, Scalar::F32, Scalar::F64];
const FUNCTIONS: usize = MATH_FUNCTIONS.len() + 1;

/// What the compiler may do with float arithmetic. It parses from, and displays as, its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Model {
    /// Nothing.
    #[default]
    Strict,
    /// A product that is written as an operand of a sum is fused with it.
    Contract,
    /// `Contract`, two rules for division, and `medium` accuracy by default.
    Fast,
    /// What the target's own compiler does by default. It is not reproducible.
    Device,
}

/// How close a function is to the true result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Level {
    /// Correctly rounded.
    Exact,
    /// Under 1 ulp.
    High,
    /// Within 4 ulp.
    Medium,
    /// Half of the significand's bits are right.
    Low,
    /// The hardware's estimate. It is not reproducible.
    Native,
    /// The vendor's function, which is the `device` model's default. It is not reproducible.
    Device,
}

/// Which way an inexact result goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rounding {
    /// To the nearest, and a tie to the even one.
    Nearest,
    /// Toward zero.
    Zero,
    /// Toward plus infinity.
    Up,
    /// Toward minus infinity.
    Down,
}

/// A setting that cannot be had, and what there is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BadSetting {
    pub message: String,
    pub help: String,
}

fn bad(message: String, help: impl Into<String>) -> BadSetting {
    BadSetting { message, help: help.into() }
}

/// Names each variant as the source spells it.
macro_rules! names {
    ($ty:ident: $($variant:ident $name:literal),*) => {
        impl $ty {
            /// Its name in a kernel and on the command line.
            pub fn name(self) -> &'static str {
                match self { $($ty::$variant => $name),* }
            }
        }

        impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

names!(Model: Strict "strict", Contract "contract", Fast "fast", Device "device");
names!(Level: Exact "exact", High "high", Medium "medium", Low "low", Native "native", Device "device");
names!(Rounding: Nearest "nearest", Zero "zero", Up "up", Down "down");

fn named<T: Copy + fmt::Display>(what: &str, name: &str, all: &[T]) -> Result<T, BadSetting> {
    let names: Vec<String> = all.iter().map(ToString::to_string).collect();
    let unknown = || bad(format!("there is no {what} \"{name}\""), format!("there are {}", names.join(", ")));
    names.iter().position(|known| known == name).map(|place| all[place]).ok_or_else(unknown)
}

impl FromStr for Model {
    type Err = BadSetting;
    fn from_str(name: &str) -> Result<Model, BadSetting> {
        named("floating-point model", name, &[Model::Strict, Model::Contract, Model::Fast, Model::Device])
    }
}

impl FromStr for Rounding {
    type Err = BadSetting;
    fn from_str(name: &str) -> Result<Rounding, BadSetting> {
        named("rounding", name, &[Rounding::Nearest, Rounding::Zero, Rounding::Up, Rounding::Down])
    }
}

impl Level {
    /// The largest error in ulps, if there is a bound. Functions of 16 bits are computed in `f32`, and take its bounds.
    pub fn bound(self, ty: Scalar) -> Option<f64> {
        match self {
            Level::Exact => Some(0.5),
            Level::High => Some(1.0),
            Level::Medium => Some(4.0),
            Level::Low => Some(f64::from(if ty == Scalar::F64 { 1 << 26 } else { 1 << 12 })),
            Level::Native | Level::Device => None,
        }
    }
}

/// An accuracy as it is asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Accuracy {
    Default,
    Level(Level),
    /// The loosest level within this many ulps.
    Within(f64),
}

const LEVELS_HELP: &str = "there are exact (or highest; 0.5 ulp), high (1.0), medium (4.0), low (or lowest; half of the \
    bits), native and default; a number asks for the loosest level within that many ulps";

impl FromStr for Accuracy {
    type Err = BadSetting;
    fn from_str(name: &str) -> Result<Accuracy, BadSetting> {
        Ok(Accuracy::Level(match name {
            "default" => return Ok(Accuracy::Default),
            "exact" | "highest" => Level::Exact,
            "high" => Level::High,
            "medium" => Level::Medium,
            "low" | "lowest" => Level::Low,
            "native" => Level::Native,
            _ => {
                let unknown = |_| bad(format!("there is no accuracy \"{name}\""), LEVELS_HELP);
                return Accuracy::within(name.parse().map_err(unknown)?);
            }
        }))
    }
}

impl Accuracy {
    pub fn within(ulps: f64) -> Result<Accuracy, BadSetting> {
        if ulps >= 0.0 {
            Ok(Accuracy::Within(ulps))
        } else {
            Err(bad(format!("{ulps} is not an error bound"), LEVELS_HELP))
        }
    }

    /// `None` if no level is close enough.
    pub fn level(self, function: &str, ty: Scalar) -> Option<Level> {
        match self {
            Accuracy::Default => Some(if is_primitive(function) { Level::Exact } else { Level::High }),
            Accuracy::Level(level) => Some(level),
            Accuracy::Within(ulps) => [Level::Low, Level::Medium, Level::High, Level::Exact]
                .into_iter()
                .find(|level| level.bound(ty).is_some_and(|bound| bound <= ulps)),
        }
    }
}

/// Whether IEEE 754 makes the function exact, so that only a request that names it loosens it.
pub(crate) fn is_primitive(function: &str) -> bool {
    matches!(function, "div" | "sqrt")
}

fn functions() -> impl Iterator<Item = &'static str> {
    MATH_FUNCTIONS.into_iter().chain(["div"])
}

/// The functions that a request is for. Of two requests side by side, the narrower wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Selection {
    /// All but `div` and `sqrt`.
    All,
    Function(&'static str),
    Typed(&'static str, Scalar),
}

impl FromStr for Selection {
    type Err = BadSetting;
    fn from_str(name: &str) -> Result<Selection, BadSetting> {
        let function = |name: &str| functions().find(|&known| known == name);
        let typed = || match name.split_once('.') {
            Some((stem, ty)) => function(stem).zip(Scalar::from_name(ty).filter(|ty| ty.is_float())),
            None => function(name.strip_suffix('f')?).map(|function| (function, Scalar::F32)),
        };
        let found = function(name).map(Selection::Function).or_else(|| typed().map(|(f, ty)| Selection::Typed(f, ty)));
        found.ok_or_else(|| {
            let all = functions().collect::<Vec<_>>().join(", ");
            let help = format!("there are {all}; for one type, write sqrtf, or sqrt.f16, .bf16, .f32 or .f64");
            bad(format!("there is no function \"{name}\""), help)
        })
    }
}

impl Selection {
    fn covers(self, function: &str, ty: Scalar) -> bool {
        match self {
            Selection::All => !is_primitive(function),
            Selection::Function(name) => name == function,
            Selection::Typed(name, only) => name == function && only == ty,
        }
    }
}

/// The settings in force at a place in a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub model: Model,
    pub flush_subnormals: bool,
    /// Whether a request that cannot be met takes the closest level, with a warning.
    pub best_effort: bool,
    levels: [[Option<Level>; FLOATS.len()]; FUNCTIONS],
}

impl Settings {
    /// Takes requests of the form `LEVEL[:f,g…]`, and gives the warnings.
    pub fn set_max_errors(&mut self, texts: &[String]) -> Result<Vec<String>, BadSetting> {
        let mut requests = vec![];
        for text in texts {
            let (level, names) = text.split_once(':').map_or((&**text, None), |(level, names)| (level, Some(names)));
            let accuracy: Accuracy = level.trim().parse()?;
            match names {
                None => requests.push((Selection::All, accuracy)),
                Some(names) => {
                    for name in names.split(',') {
                        requests.push((name.trim().parse()?, accuracy));
                    }
                }
            }
        }
        requests.sort_by_key(|&(selection, _)| selection);
        let mut warnings = vec![];
        for (selection, accuracy) in requests {
            warnings.extend(self.set_accuracy(selection, accuracy)?);
        }
        warnings.dedup();
        Ok(warnings)
    }

    /// Gives a warning if the closest level had to be taken.
    pub(crate) fn set_accuracy(&mut self, to: Selection, accuracy: Accuracy) -> Result<Option<String>, BadSetting> {
        let mut warning = None;
        if let (Accuracy::Within(ulps), None) = (accuracy, accuracy.level("", Scalar::F64)) {
            let message = format!("no implementation is within {ulps} ulp");
            if !self.best_effort {
                let help = format!("{LEVELS_HELP}. `required=False` or --best-effort takes the closest");
                return Err(bad(message, help));
            }
            warning = Some(format!("{message}, so the closest is taken: exact, within 0.5 ulp"));
        }
        for (function, levels) in functions().zip(&mut self.levels) {
            for (ty, level) in FLOATS.into_iter().zip(levels).filter(|&(ty, _)| to.covers(function, ty)) {
                *level = Some(accuracy.level(function, ty).unwrap_or(Level::Exact));
            }
        }
        Ok(warning)
    }

    /// The level that has been asked for, if any.
    pub(crate) fn requested(&self, function: &str, ty: Scalar) -> Option<Level> {
        let (function, ty) = (functions().position(|known| known == function)?, FLOATS.iter().position(|&t| t == ty)?);
        self.levels[function][ty]
    }

    pub(crate) fn level(&self, function: &str, ty: Scalar) -> Level {
        self.requested(function, ty).unwrap_or(match self.model {
            Model::Device => Level::Device,
            _ if is_primitive(function) => Level::Exact,
            Model::Fast => Level::Medium,
            Model::Strict | Model::Contract => Level::High,
        })
    }
}

/// Refuses a numerics revision that does not exist.
pub fn check_revision(revision: &dyn fmt::Display) -> Result<(), BadSetting> {
    let revision = revision.to_string();
    if revision.parse().is_ok_and(|number| (1..=NUMERICS_REVISION).contains(&number)) {
        return Ok(());
    }
    Err(bad(format!("there is no numerics revision {revision}"), format!("there is only {NUMERICS_REVISION}")))
}

impl fmt::Display for BadSetting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}; {}", self.message, self.help)
    }
}

impl std::error::Error for BadSetting {}
