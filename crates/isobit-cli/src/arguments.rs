//! The `NAME=VALUE` words of a command, matched with a kernel's parameters and sizes.

use crate::failure::Failure;
use crate::values::{self, Expr, Input, Literal, Wanted};
use isobit::{Arg, Kernel, Parameter, Scalar};
use unicode_normalization::UnicodeNormalization;

/// The size that a seeded axis gets, by the highest rank among the arrays that are made.
type SeededSizes = [usize; 8];
/// About 2**16 elements.
const ROUND_SIZES: SeededSizes = [65536, 256, 40, 16, 9, 6, 5, 4];
/// Fewer, and no multiple of a vector's length.
pub const ODD_SIZES: SeededSizes = [50021, 101, 23, 11, 7, 5, 3, 3];

pub struct Arguments<'k> {
    kernel: &'k Kernel,
    /// One for each parameter.
    pub inputs: Vec<Option<Input>>,
    sizes: Vec<(&'k str, usize)>,
}

impl<'k> Arguments<'k> {
    pub fn read(kernel: &'k Kernel, words: &[String]) -> Result<Self, Failure> {
        let inputs = kernel.parameters().iter().map(|_| None).collect();
        let mut arguments = Arguments { kernel, inputs, sizes: Vec::new() };
        for word in words {
            arguments.assign(word).map_err(Failure::Input)?;
        }
        Ok(arguments)
    }

    fn assign(&mut self, word: &str) -> Result<(), String> {
        let (name, text) = word.split_once('=').ok_or_else(|| {
            format!("`{word}` is not NAME=VALUE; put quotes around a value that has spaces. {}", self.known_names())
        })?;
        let name = &*identifier(name.trim());
        if let Some(index) = self.kernel.parameters().iter().position(|parameter| parameter.name() == name) {
            if self.inputs[index].is_some() {
                return Err(format!("`{name}` is given twice"));
            }
            let input = values::read(name, text, wanted(&self.kernel.parameters()[index]));
            self.inputs[index] = Some(input.map_err(|cause| format!("in the value of `{name}`: {cause}"))?);
        } else if let Some(name) = self.kernel.size_names().iter().find(|size| *size == name) {
            let size = Expr::parse(text).ok().and_then(|expr| expr.to_size());
            let wrong = || format!("the size `{name}` must be a whole number that is not negative, not `{text}`");
            self.sizes.push((name, size.ok_or_else(wrong)?));
        } else {
            return Err(format!("there is no parameter or size `{name}`. {}", self.known_names()));
        }
        Ok(())
    }

    fn known_names(&self) -> String {
        let parameters: Vec<&str> = self.kernel.parameters().iter().map(Parameter::name).collect();
        let kernel = format!("The kernel is {}({})", self.kernel.name(), parameters.join(", "));
        match self.kernel.size_names() {
            [] => kernel,
            sizes => format!("{kernel}, and its sizes are {}", sizes.join(", ")),
        }
    }

    /// The parameters with neither a value nor a default, and their places.
    fn missing(&self) -> Vec<(usize, &'k Parameter)> {
        let parameters = self.kernel.parameters().iter().enumerate();
        parameters
            .filter(|(index, parameter)| self.inputs[*index].is_none() && parameter.default_value().is_none())
            .collect()
    }

    pub fn require_all(&self) -> Result<(), Failure> {
        let missing: Vec<String> =
            self.missing().iter().map(|(_, parameter)| format!("`{}`", parameter.name())).collect();
        match self.missing().first() {
            None => Ok(()),
            Some((_, first)) => {
                let missing = missing.join(", ");
                Err(Failure::Input(format!("no value is given for {missing}; write one as in {}", example(first))))
            }
        }
    }

    /// Compiling needs a value only where there is no annotation.
    pub fn require_types(&self) -> Result<(), Failure> {
        match self.missing().into_iter().find(|(_, parameter)| parameter.element().is_none()) {
            None => Ok(()),
            Some((_, parameter)) => Err(Failure::Input(format!(
                "`{}` has no annotation, so it needs a value to take its type from, as in {}",
                parameter.name(),
                example(parameter)
            ))),
        }
    }

    /// Makes a value for each parameter that lacks one, and gives their places.
    pub fn seed_missing(&mut self) -> Result<Vec<usize>, Failure> {
        self.seed_missing_with(ROUND_SIZES)
    }

    pub fn seed_missing_with(&mut self, by_rank: SeededSizes) -> Result<Vec<usize>, Failure> {
        self.require_types()?;
        let (kernel, missing) = (self.kernel, self.missing());
        let rank =
            missing.iter().filter_map(|(_, it)| Some(it.rank()? - usize::from(it.is_complex()))).fold(1, usize::max);
        let mut sizes = kernel.sizes(&self.args())?;
        while let Some(open) = sizes.iter().position(Option::is_none).filter(|_| !missing.is_empty()) {
            self.sizes.push((&kernel.size_names()[open], by_rank[rank - 1]));
            sizes = kernel.sizes(&self.args())?;
        }
        for &(index, parameter) in &missing {
            let (ty, shape) = parameter.element().zip(parameter.shape(&sizes)).expect("its type and sizes are known");
            let (low, high) = match ty {
                Scalar::Bool => (0, 2),
                _ if ty.is_float() => (0, 1),
                _ => (1, 100),
            };
            let array = values::uniform(&Literal::Integer(low), &Literal::Integer(high), &shape, ty, parameter.name());
            let cannot_make =
                |cause| Failure::Input(format!("cannot make a value for `{}`: {cause}", parameter.name()));
            let array = array.map_err(cannot_make)?;
            self.inputs[index] = Some(if parameter.is_complex() { array.complex()? } else { array }.into());
        }
        Ok(missing.into_iter().map(|(index, _)| index).collect())
    }

    pub fn args(&mut self) -> Vec<Arg<'_>> {
        let inputs = self.inputs.iter_mut().map(|input| match input {
            None => Arg::Omitted,
            Some(Input::Weak(number)) => Arg::Weak(*number),
            Some(Input::Number(number)) => Arg::Number(*number),
            Some(Input::Array(array)) => array.into(),
        });
        inputs.chain(self.sizes.iter().map(|&(name, size)| Arg::Size(name, size))).collect()
    }
}

/// The name as Python reads it, to which the micro sign is the Greek letter.
pub fn identifier(name: &str) -> String {
    name.nfkc().collect()
}

fn wanted(parameter: &Parameter) -> Option<Wanted> {
    Some(Wanted { element: parameter.element()?, rank: parameter.rank()? })
}

fn example(parameter: &Parameter) -> String {
    let name = parameter.name();
    match parameter.rank() {
        None => format!("\"{name}=f32(arange(8))\""),
        _ if parameter.is_complex() => format!("{name}=FILE.npy"),
        Some(0) => format!("{name}=1"),
        Some(1) => format!("\"{name}=arange(8)\" or {name}=FILE.npy"),
        Some(_) => format!("{name}=FILE.npy"),
    }
}
