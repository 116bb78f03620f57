//! A call's arguments, from Python's objects to the compiler's.

use crate::errors::{OrRaise, wrong_argument};
use crate::ndarray::{self, Memory};
use isobit::{Arg, Array, ArrayViewMut, DeviceArray, Kernel, Number, Scalar};
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt};
use smallvec::SmallVec;

/// What decides the code for a parameter that has no annotation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Omitted,
    Weak(Scalar),
    Typed(Scalar),
    Array(Scalar, usize),
    /// By the type of each part, and the rank. Python's own `complex` has none.
    Complex(Scalar, Option<usize>),
}

/// All that a call's checks depend on.
pub type Form = SmallVec<[u64; 32]>;
pub type Kinds = SmallVec<[Kind; 8]>;
pub type Args<'a> = SmallVec<[Arg<'a>; 6]>;
pub type Outputs<'a> = SmallVec<[ArrayViewMut<'a>; 2]>;

enum Given<'py> {
    Omitted,
    Weak(Number),
    Typed(Number),
    Complex { parts: Box<Array>, is_weak: bool },
    Array { memory: Memory<'py>, is_written: bool },
    Device(Box<(DeviceArray, Scalar, usize)>),
}

pub struct Arguments<'k, 'py> {
    py: Python<'py>,
    kernel: &'k Kernel,
    /// One for each parameter, then each array of `out`.
    given: SmallVec<[Given<'py>; 8]>,
    sizes: Vec<(String, usize)>,
    /// Each array that the kernel writes by way of a copy, and the copy.
    written_back: Vec<(Bound<'py, PyUntypedArray>, Bound<'py, PyUntypedArray>)>,
}

impl<'k, 'py> Arguments<'k, 'py> {
    pub fn new(py: Python<'py>, kernel: &'k Kernel, sizes: Vec<(String, usize)>) -> Self {
        Arguments { py, kernel, given: SmallVec::new(), sizes, written_back: vec![] }
    }

    /// Takes the next argument, if it is a number, one of NumPy's own arrays, a `DeviceArray`, or `...` for a default.
    pub fn take(&mut self, object: &Bound<'py, PyAny>) -> PyResult<bool> {
        let given = if let Ok(array) = object.cast_exact::<PyUntypedArray>() {
            let is_output = self.given.len() >= self.kernel.parameters().len();
            if array.ndim() == 0 && !is_output {
                return Ok(false);
            }
            let unknown =
                || self.wrong(self.given.len(), format!("has the type {}, which no kernel has", array.dtype()));
            Given::Array { memory: Memory::of(array.clone()).ok_or_else(unknown)?, is_written: is_output }
        } else if let Ok(float) = object.cast_exact::<PyFloat>() {
            Given::Weak(float.value().into())
        } else if let Ok(flag) = object.cast_exact::<PyBool>() {
            Given::Weak(flag.is_true().into())
        } else if object.is_exact_instance_of::<PyInt>() {
            let number =
                object.extract::<i64>().map(Number::from).or_else(|_| object.extract::<u64>().map(Number::from));
            Given::Weak(number.map_err(|_| self.wrong(self.given.len(), "does not fit in 64 bits".into()))?)
        } else if let Some(number) = ndarray::scalar(object) {
            Given::Typed(number)
        } else if object.is(self.py.Ellipsis()) {
            Given::Omitted
        } else if let Some(array) = crate::device::array(object)? {
            Given::Device(Box::new(array))
        } else if let Some(parts) = ndarray::complex_scalar(object)? {
            Given::Complex { parts: Box::new(parts), is_weak: object.is_exact_instance_of::<PyComplex>() }
        } else {
            return Ok(false);
        };
        let given = self.as_wanted(given).or_raise(self.py)?;
        self.given.push(given);
        Ok(true)
    }

    /// One of Python's own numbers converts to the next parameter's complex type.
    fn as_wanted(&self, given: Given<'py>) -> isobit::Result<Given<'py>> {
        let wanted =
            self.kernel.parameters().get(self.given.len()).filter(|it| it.is_complex() && it.rank() == Some(1));
        let Some(part) = wanted.and_then(|it| it.element()) else { return Ok(given) };
        let parts = match &given {
            Given::Weak(real) => vec![*real, 0.0.into()],
            Given::Complex { parts, is_weak: true } => parts.numbers().collect(),
            _ => return Ok(given),
        };
        let mut array = Array::zeros(part, &[2])?;
        for (bytes, number) in array.bytes_mut().chunks_exact_mut(part.bytes()).zip(parts) {
            bytes.copy_from_slice(&number.cast(part).bits().to_le_bytes()[..part.bytes()]);
        }
        Ok(Given::Complex { parts: Box::new(array.complex()?), is_weak: false })
    }

    /// Leaves the parameters that have no argument yet to their defaults. What is taken next belongs to `out`.
    pub fn end_parameters(&mut self) {
        self.given.resize_with(self.kernel.parameters().len(), || Given::Omitted);
    }

    pub fn kinds(&self) -> Kinds {
        let unannotated =
            self.kernel.parameters().iter().zip(&self.given).filter(|(parameter, _)| parameter.rank().is_none());
        let kinds = unannotated.map(|(_, given)| match given {
            Given::Omitted => Kind::Omitted,
            Given::Weak(number) => Kind::Weak(number.ty()),
            Given::Typed(number) => Kind::Typed(number.ty()),
            Given::Complex { parts, is_weak } => Kind::Complex(parts.element(), (!is_weak).then_some(0)),
            Given::Array { memory, .. } if memory.is_complex => {
                Kind::Complex(memory.element, Some(memory.array.ndim()))
            }
            Given::Array { memory, .. } => Kind::Array(memory.element, memory.array.ndim()),
            Given::Device(array) => Kind::Array(array.1, array.2),
        });
        kinds.collect()
    }

    fn name(&self, place: usize) -> String {
        let parameters = self.kernel.parameters();
        parameters
            .get(place)
            .map_or_else(|| format!("`out[{}]`", place - parameters.len()), |it| format!("`{}`", it.name()))
    }

    fn wrong(&self, place: usize, problem: String) -> PyErr {
        wrong_argument(self.py, format!("{} {problem}", self.name(place)))
    }

    fn array(&self, place: usize) -> Option<(&Memory<'py>, bool)> {
        if let Given::Array { memory, is_written } = &self.given[place] { Some((memory, *is_written)) } else { None }
    }

    /// Copies each array that is misaligned, byte-swapped, or lies among the elements of another that is written.
    pub fn prepare(&mut self, writes: impl Fn(usize) -> bool) -> PyResult<()> {
        for place in 0..self.given.len() {
            match &mut self.given[place] {
                Given::Array { memory, is_written } => {
                    *is_written |= writes(place);
                    if *is_written && !memory.is_writable {
                        return Err(self.wrong(place, "is read-only, but the kernel writes it".into()));
                    }
                }
                Given::Device(_) => {}
                _ if place >= self.kernel.parameters().len() => return Err(self.wrong(place, "is not an array".into())),
                _ => {}
            }
        }
        let mut copied = SmallVec::<[usize; 8]>::new();
        for (place, (memory, is_written)) in (0..self.given.len()).filter_map(|place| Some((place, self.array(place)?)))
        {
            let mut is_apart = true;
            for other in (0..self.given.len()).filter(|&other| other != place) {
                let Some((written, true)) = self.array(other).filter(|(it, _)| it.may_overlap(memory)) else {
                    continue;
                };
                if is_written && self.numpy("shares_memory", &memory.array, &written.array)?.is_truthy()? {
                    return Err(self.wrong(place, format!("and {} are both written, but overlap", self.name(other))));
                }
                is_apart &= is_written && place < other;
            }
            copied.extend((!is_apart || !memory.is_native).then_some(place));
        }
        copied.into_iter().try_for_each(|place| self.copy(place))
    }

    fn copy(&mut self, place: usize) -> PyResult<()> {
        let Given::Array { memory, is_written } = &mut self.given[place] else { return Ok(()) };
        let native = memory.array.dtype().call_method1("newbyteorder", ("=",))?;
        let copy = memory.array.call_method1("astype", (native,))?.cast_into::<PyUntypedArray>()?;
        self.written_back.extend(is_written.then(|| (memory.array.clone(), copy.clone())));
        *memory = Memory::of(copy).expect("a copy has the same type");
        Ok(())
    }

    fn numpy(
        &self,
        name: &str,
        a: &Bound<'py, PyUntypedArray>,
        b: &Bound<'py, PyUntypedArray>,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.py.import("numpy")?.call_method1(name, (a, b))
    }

    /// The parameters' arguments and the sizes, and the arrays of `out`. Before `prepare`, they are good only for
    /// their types and layouts.
    pub fn lend_into<'a>(&'a mut self, args: &mut Args<'a>, outputs: &mut Outputs<'a>) -> PyResult<()> {
        for (place, given) in self.given.iter_mut().enumerate() {
            match given {
                Given::Array { memory, is_written } => match *is_written {
                    _ if place >= self.kernel.parameters().len() => outputs.push(memory.view_mut().or_raise(self.py)?),
                    true => args.push(memory.view_mut().or_raise(self.py)?.into()),
                    false => args.push(memory.view().or_raise(self.py)?.into()),
                },
                Given::Device(_) if place >= self.kernel.parameters().len() => {}
                Given::Device(array) => args.push(Arg::Device(array.0.clone())),
                Given::Omitted => args.push(Arg::Omitted),
                Given::Weak(number) => args.push(Arg::Weak(*number)),
                Given::Complex { parts, .. } => args.push(Arg::Array(parts.view())),
                Given::Typed(number) => args.push(Arg::Number(*number)),
            }
        }
        args.extend(self.sizes.iter().map(|(name, size)| Arg::Size(name, *size)));
        Ok(())
    }

    /// The parameters' arguments and the sizes alone.
    pub fn lend(&mut self) -> PyResult<Args<'_>> {
        let mut args = Args::new();
        self.lend_into(&mut args, &mut Outputs::new()).map(|()| args)
    }

    /// Gives the call's form and its arrays' addresses, unless it has sizes by name, complex scalars or arrays on a GPU.
    pub fn describe(&self, form: &mut Form, firsts: &mut SmallVec<[usize; 8]>) -> bool {
        for given in &self.given {
            match given {
                Given::Omitted => form.push(0),
                Given::Weak(number) => form.extend_from_slice(&[1, number.ty() as u64, number.bits()]),
                Given::Typed(number) => form.extend_from_slice(&[2, number.ty() as u64, number.bits()]),
                Given::Array { memory, .. } => {
                    form.extend_from_slice(&[
                        3 + u64::from(memory.is_complex),
                        memory.element as u64,
                        memory.array.ndim() as u64,
                    ]);
                    for (&size, &stride) in memory.array.shape().iter().zip(memory.array.strides()) {
                        form.push(size as u64);
                        form.push(stride as u64);
                    }
                    firsts.push(memory.first.expose_provenance());
                }
                Given::Complex { .. } | Given::Device(_) => return false,
            }
        }
        self.sizes.is_empty()
    }

    /// Those of `out` that are on a GPU, which `lend` leaves out.
    pub fn device_outputs(&self) -> Vec<DeviceArray> {
        let outputs = self.given[self.kernel.parameters().len()..].iter();
        outputs
            .filter_map(|given| if let Given::Device(array) = given { Some(array.0.clone()) } else { None })
            .collect()
    }

    pub fn write_back(&self) -> PyResult<()> {
        self.written_back.iter().try_for_each(|(array, copy)| self.numpy("copyto", array, copy).map(drop))
    }
}
