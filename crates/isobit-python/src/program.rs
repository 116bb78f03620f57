//! A kernel under one snapshot of its names and one set of options, with its code for each choice of types.

use crate::arguments::{Arguments, Kinds};
use crate::errors::{self, OrRaise, wrong_argument};
use crate::interrupt::{call_back, detach};
use crate::names::Described;
use crate::options::Using;
use crate::repeat::LastCall;
use crate::{device, ndarray};
use isobit::{Compiled, Format, Kernel, Number, Options, ResultType, Value};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use smallvec::SmallVec;
use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

type Object<'py> = Bound<'py, PyAny>;
type Shapes = Vec<(&'static str, Vec<usize>)>;
type Sizes = Vec<(String, usize)>;

#[pyclass(frozen, module = "isobit._isobit")]
pub struct Program {
    kernel: Kernel,
    using: Using,
    options: Options,
    variants: OnceLock<Box<Variant>>,
}

/// The list only grows, so calls search it without a lock.
struct Variant {
    kinds: Kinds,
    compiled: Arc<Compiled>,
    last_call: LastCall,
    next: OnceLock<Box<Variant>>,
}

#[pymethods]
impl Program {
    /// `snapshot` is a weak reference.
    #[new]
    fn new(py: Python, function: Described, snapshot: Py<PyAny>, using: Using) -> PyResult<Program> {
        let (function, options) = (function.function(&Arc::new(snapshot)), using.options(py)?);
        let kernel = detach(py, || Kernel::from_function(&function))?.or_raise(py)?;
        Ok(Program { kernel, using, options, variants: OnceLock::new() })
    }

    /// Runs the kernel on arguments that the package has converted. Arrays on a GPU need a `stream`, and `out`.
    #[pyo3(signature = (args, out, sizes = vec![], stream = None, /))]
    fn call<'py>(
        &self,
        py: Python<'py>,
        args: Vec<Object<'py>>,
        out: Option<&Object<'py>>,
        sizes: Sizes,
        stream: Option<u64>,
    ) -> PyResult<Object<'py>> {
        self.run(py, &args, out, sizes, stream)?.ok_or_else(|| unconverted(py))
    }

    /// Whether a call writes each parameter, and the type and shape of each array that it returns.
    fn plan(&self, args: &Bound<PyTuple>, sizes: Sizes) -> PyResult<(Vec<bool>, Shapes)> {
        let (py, mut arguments) = (args.py(), self.converted(args, sizes)?);
        let compiled = &self.variant(py, &mut arguments)?.compiled;
        arguments.prepare(|_| false)?;
        let lent = arguments.lend()?;
        let shapes = detach(py, || compiled.result_shapes(&lent))?.or_raise(py)?;
        let writes = (0..self.kernel.parameters().len()).map(|place| compiled.writes(place)).collect();
        Ok((writes, shapes.into_iter().map(|(element, shape)| (element.name(), shape)).collect()))
    }

    /// The name of each result's type, and whether it has axes.
    fn result_types(&self, args: &Bound<PyTuple>) -> PyResult<Vec<(&'static str, bool)>> {
        let types = self.inspect(args, vec![], |args| self.kernel.result_types(args, &self.options))?;
        Ok(types.into_iter().map(|ty| (ty.type_name(), ty.rank > usize::from(ty.is_complex))).collect())
    }

    fn reduces_a_number(&self, args: &Bound<PyTuple>) -> PyResult<bool> {
        self.inspect(args, vec![], |args| self.kernel.reduces_a_number(args, &self.options))
    }

    /// The value of each name from `dims`. It checks the arguments against the annotations, and never reads the body.
    fn sizes(&self, args: &Bound<PyTuple>, sizes: Sizes) -> PyResult<Vec<(String, Option<usize>)>> {
        let values = self.inspect(args, sizes, |args| self.kernel.sizes(args))?;
        Ok(self.kernel.size_names().iter().cloned().zip(values).collect())
    }

    /// `format` is `source`, `ir` or `asm`.
    fn emit(&self, args: &Bound<PyTuple>, format: &str) -> PyResult<String> {
        let format = match format {
            "source" => Format::Source,
            "ir" => Format::Ir,
            "asm" => Format::Assembly,
            _ => {
                return Err(wrong_argument(
                    args.py(),
                    format!("`format` is \"source\", \"ir\" or \"asm\", not {format:?}"),
                ));
            }
        };
        self.warn(args)?;
        self.inspect(args, vec![], |args| self.kernel.emit(args, &self.options, format))
    }

    /// The text, and JSON.
    fn explain(&self, args: &Bound<PyTuple>) -> PyResult<(String, String)> {
        let explanation = self.inspect(args, vec![], |args| self.kernel.explain(args, &self.options))?;
        Ok((explanation.to_string(), isobit_check::explanation::to_json(&explanation).to_string()))
    }

    fn forget_schedule(&self, args: &Bound<PyTuple>, sizes: Sizes) -> PyResult<bool> {
        self.inspect(args, sizes, |args| self.kernel.forget_schedule(args, &self.options))
    }

    /// The report as text and as JSON. `show` gets each state of the progress bar.
    fn tune(
        &self,
        args: &Bound<PyTuple>,
        sizes: Sizes,
        budget: Duration,
        candidates: Option<usize>,
        show: Py<PyAny>,
    ) -> PyResult<(String, String)> {
        self.warn(args)?;
        let mut settings = isobit_check::tune::Settings::default();
        (settings.options, settings.budget) = (self.options.clone(), budget);
        settings.candidates = candidates.unwrap_or(settings.candidates);
        self.inspect(args, sizes, |args| {
            let tuning = isobit_check::tune::tune(&self.kernel, args, &settings, |progress| {
                let goes_on = call_back(|py| show.call1(py, (progress.to_string(),)).map(drop));
                if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
            // Without a result there is an exception, which is raised in its place.
            Ok(tuning.map(|tuning| (tuning.to_string(), tuning.to_json().to_string())).unwrap_or_default())
        })
    }

    /// The report as text and as JSON, and whether the kernel passed.
    fn check(
        &self,
        args: &Bound<PyTuple>,
        sizes: Sizes,
        precision: usize,
        effort: f64,
    ) -> PyResult<(String, String, bool)> {
        self.warn(args)?;
        let mut settings = isobit_check::check::Settings::default();
        (settings.options, settings.target) = (self.options.clone().interruptible(), self.using.target(args.py())?);
        (settings.threads, settings.schedule) = (self.using.threads, self.using.schedule.clone());
        (settings.precision, settings.effort) = (precision, effort);
        self.inspect(args, sizes, |args| {
            let report = isobit_check::check::check(&self.kernel, args, &settings)?;
            Ok((report.to_string(), report.to_json().to_string(), report.passes()))
        })
    }
}

impl Program {
    pub fn place_of(&self, parameter: &str) -> Option<usize> {
        self.kernel.parameters().iter().position(|known| known.name() == parameter)
    }

    /// `None` if an argument needs converting.
    pub fn run<'py>(
        &self,
        py: Python<'py>,
        args: &[Object<'py>],
        out: Option<&Object<'py>>,
        sizes: Sizes,
        stream: Option<u64>,
    ) -> PyResult<Option<Object<'py>>> {
        let mut arguments = Arguments::new(py, &self.kernel, sizes);
        if !self.take(&mut arguments, args)? {
            return Ok(None);
        }
        let Variant { compiled, last_call, .. } = self.variant(py, &mut arguments)?;
        let mut outputs = match out.map(|out| (out, out.cast::<PyTuple>())) {
            None => SmallVec::<[Object; 2]>::new(),
            Some((_, Ok(arrays))) => arrays.iter().collect(),
            Some((array, Err(_))) => SmallVec::from_elem(array.clone(), 1),
        };
        // To the compiler a complex number is an array, but `out` has no place for it.
        let is_complex_number = |ty: ResultType| ty.is_complex && ty.rank == 1;
        for (place, ty) in compiled.result_types().filter(|ty| ty.rank > 0 && out.is_some()).enumerate() {
            if is_complex_number(ty) && place <= outputs.len() {
                outputs.insert(
                    place,
                    py.import("numpy")?.call_method1("empty", ((), format!("c{}", 2 * ty.element.bytes())))?,
                );
            }
        }
        for output in &outputs {
            if !arguments.take(output)? {
                return Ok(None);
            }
        }
        arguments.prepare(|place| compiled.writes(place))?;

        let mut results = SmallVec::<[Object; 4]>::new();
        if out.is_some() || compiled.result_types().all(|ty| ty.rank == 0) {
            let numbers =
                match stream.is_none().then(|| last_call.run(py, compiled, &mut arguments)).transpose()?.flatten() {
                    Some(numbers) => numbers,
                    None => call_into(py, compiled, &mut arguments, stream)?,
                };
            let (mut numbers, mut outputs) = (numbers.into_iter(), outputs.into_iter());
            for ty in compiled.result_types() {
                results.extend(match ty.rank {
                    0 => numbers.next().map(|it| ndarray::from_number(py, it)).transpose()?,
                    _ if is_complex_number(ty) => outputs.next().map(|it| it.get_item(())).transpose()?,
                    _ => outputs.next(),
                });
            }
        } else {
            let mut lent = arguments.lend()?;
            for value in detach(py, || compiled.call(&mut lent))?.or_raise(py)? {
                results.push(match value {
                    Value::Number(number) => ndarray::from_number(py, number)?,
                    Value::Array(array) => ndarray::from_array(py, array)?,
                });
            }
        }
        arguments.write_back()?;
        Ok(Some(match results.len() {
            0 => py.None().into_bound(py),
            1 => results.swap_remove(0),
            _ => PyTuple::new(py, results)?.into_any(),
        }))
    }

    fn take<'py>(&self, arguments: &mut Arguments<'_, 'py>, args: &[Object<'py>]) -> PyResult<bool> {
        if args.len() > self.kernel.parameters().len() {
            return Ok(false);
        }
        for arg in args {
            if !arguments.take(arg)? {
                return Ok(false);
            }
        }
        arguments.end_parameters();
        Ok(true)
    }

    /// Arguments that the package has converted.
    fn converted<'py>(&self, args: &Bound<'py, PyTuple>, sizes: Sizes) -> PyResult<Arguments<'_, 'py>> {
        let mut arguments = Arguments::new(args.py(), &self.kernel, sizes);
        if !self.take(&mut arguments, &args.iter().collect::<Vec<_>>())? {
            return Err(unconverted(args.py()));
        }
        Ok(arguments)
    }

    fn warn(&self, args: &Bound<PyTuple>) -> PyResult<()> {
        let warnings = self.inspect(args, vec![], |args| self.kernel.warnings(args, &self.options))?;
        warnings.iter().try_for_each(|warning| errors::warn(args.py(), warning))
    }

    /// Does work that writes none of the arguments.
    fn inspect<T: Send>(
        &self,
        args: &Bound<PyTuple>,
        sizes: Sizes,
        work: impl FnOnce(&[isobit::Arg]) -> isobit::Result<T> + Send,
    ) -> PyResult<T> {
        let (py, mut arguments) = (args.py(), self.converted(args, sizes)?);
        arguments.prepare(|_| false)?;
        let lent = arguments.lend()?;
        detach(py, || work(&lent))?.or_raise(py)
    }

    fn variant(&self, py: Python, arguments: &mut Arguments) -> PyResult<&Variant> {
        let (kinds, mut next) = (arguments.kinds(), &self.variants);
        loop {
            if next.get().is_none() {
                arguments.prepare(|_| false)?;
                let lent = arguments.lend()?;
                let compiled =
                    detach(py, || self.kernel.compile(&lent, &self.options.clone().interruptible()))?.or_raise(py)?;
                compiled.warnings().iter().try_for_each(|warning| errors::warn(py, warning))?;
                // If another thread was quicker, its types may differ, and the search goes on from there.
                let (compiled, last_call) = (Arc::new(compiled), LastCall::default());
                next.get_or_init(|| {
                    Box::new(Variant { kinds: kinds.clone(), compiled, last_call, next: OnceLock::new() })
                });
            }
            match next.get() {
                Some(variant) if variant.kinds != kinds => next = &variant.next,
                variant => return Ok(variant.expect("it has just been set")),
            }
        }
    }
}

fn unconverted(py: Python) -> PyErr {
    wrong_argument(py, "the arguments must be numbers and arrays".into())
}

fn call_into(py: Python, compiled: &Compiled, arguments: &mut Arguments, stream: Option<u64>) -> PyResult<Vec<Number>> {
    let (on_device, (mut args, mut outputs)) = (arguments.device_outputs(), Default::default());
    arguments.lend_into(&mut args, &mut outputs)?;
    let run = || match stream {
        None => compiled.call_into(&mut args, &mut outputs),
        Some(stream) => device::call(compiled, &mut args, &on_device, stream),
    };
    detach(py, run)?.or_raise(py)
}
