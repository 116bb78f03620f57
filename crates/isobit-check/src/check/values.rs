//! A call that can be made again and again, and its inputs and results by name.

use isobit::{Arg, Array, Compiled, Kernel, Number, Result, Value};

/// An input or a result, in row-major order. A scalar has no axes.
#[non_exhaustive]
pub struct Named {
    pub name: String,
    pub array: Array,
}

impl Named {
    fn new(name: &str, value: Value) -> Result<Named> {
        Ok(Named { name: name.into(), array: value.into_array()? })
    }

    pub fn count(&self) -> usize {
        self.array.shape().iter().product()
    }

    /// The indices of the element that so many others come before.
    pub fn index(&self, element: usize) -> Vec<usize> {
        let shape = self.array.shape();
        (0..shape.len()).map(|axis| element / shape[axis + 1..].iter().product::<usize>() % shape[axis]).collect()
    }

    pub fn number(&self, element: usize) -> Number {
        self.array.get(&self.index(element)).expect("the element is in the array")
    }

    /// As in `c[3, 4]`.
    pub fn place(&self, element: usize) -> String {
        if self.array.shape().is_empty() {
            self.name.clone()
        } else {
            format!("{}{:?}", self.name, self.index(element))
        }
    }
}

pub struct Call<'a> {
    pub kernel: &'a Kernel,
    /// Compiled for the interpreter.
    pub reference: &'a Compiled,
    args: &'a [Arg<'a>],
}

impl<'a> Call<'a> {
    pub fn new(kernel: &'a Kernel, args: &'a [Arg<'a>], reference: &'a Compiled) -> Call<'a> {
        Call { kernel, reference, args }
    }

    /// Arguments of the right types and layouts, for compiling.
    pub fn args(&self) -> &[Arg<'a>] {
        self.args
    }

    /// Lends `run` the arguments, with fresh copies of the arrays that are written. It gives what the kernel returns.
    pub fn make(&self, run: impl FnOnce(&mut [Arg]) -> Result<Vec<Value>>) -> Result<Vec<Named>> {
        let mut written = vec![];
        for (index, parameter) in self.kernel.parameters().iter().enumerate() {
            if let Some(array) = self.args.get(index).and_then(view).filter(|_| self.reference.writes(index)) {
                written.push(Named { name: parameter.name().into(), array: array.to_array()? });
            }
        }
        let mut copies = written.iter_mut();
        let lend = |(index, arg): (usize, &'a Arg<'a>)| match (arg, view(arg)) {
            (_, Some(_)) if self.reference.writes(index) => {
                copies.next().map_or(Arg::Omitted, |c| (&mut c.array).into())
            }
            _ => read_only(arg),
        };
        let returned = run(&mut self.args.iter().enumerate().map(lend).collect::<Vec<_>>())?;
        let returned =
            self.reference.result_names().into_iter().zip(returned).map(|(name, value)| Named::new(&name, value));
        returned.chain(written.into_iter().map(Ok)).collect()
    }

    /// Each parameter's value, as the kernel receives it.
    pub fn inputs(&self) -> Result<Vec<Named>> {
        let mut inputs = vec![];
        for (index, parameter) in self.kernel.parameters().iter().enumerate() {
            let number = match self.args.get(index) {
                Some(arg) if let Some(array) = view(arg) => {
                    inputs.push(Named::new(parameter.name(), Value::Array(array.to_array()?))?);
                    continue;
                }
                Some(&(Arg::Number(number) | Arg::Weak(number))) => Some(number),
                _ => parameter.default_value(),
            };
            if let Some(number) = number.map(|number| number.cast(parameter.element().unwrap_or(number.ty()))) {
                inputs.push(Named::new(parameter.name(), Value::Number(number))?);
            }
        }
        Ok(inputs)
    }
}

pub fn view<'a>(arg: &'a Arg) -> Option<isobit::ArrayView<'a>> {
    match arg {
        Arg::Array(array) => Some(array.view()),
        Arg::ArrayMut(array) => Some(array.view()),
        _ => None,
    }
}

pub fn read_only<'a>(arg: &'a Arg) -> Arg<'a> {
    match (arg, view(arg)) {
        (_, Some(array)) => Arg::Array(array),
        (&Arg::Number(number), _) => Arg::Number(number),
        (&Arg::Weak(number), _) => Arg::Weak(number),
        (&Arg::Size(name, size), _) => Arg::Size(name, size),
        _ => Arg::Omitted,
    }
}
