//! A kernel that is ready to be called.

use crate::backend::{Backend, Code, UnitAxes};
use crate::call::{Operand, Operands};
use crate::device::{DeviceArray, DeviceCode, Manner};
use crate::layout::Layout;
use crate::prepared::Prepared;
use crate::signature::{Bits, Signature};
use crate::stack::on_large_stack;
use crate::{
    Arg, Array, ArrayViewMut, Error, ErrorKind, Number, Options, Result, ResultType, Scalar, Target, Value, interpreted,
};
use isobit_ir::{Numbers, Output, ParamKind};
use isobit_passes::Schedule;
use isobit_runtime::{Argument, Program};
use smallvec::{SmallVec, smallvec};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

type ScalarResults = SmallVec<[u64; 8]>;

/// A kernel compiled for one choice of argument types. Any number of threads may call it at once.
///
/// It takes arrays of any sizes and strides. The code is specialised on which axis of each array has a stride of one,
/// so the first call with another such layout compiles again.
pub struct Compiled {
    signature: Signature,
    backend: Backend,
    threads: usize,
    warnings: Vec<String>,
    variants: Variant,
}

/// The code for one layout. The list only grows, so calls search it without a lock.
struct Variant {
    unit_axes: UnitAxes,
    code: Code,
    next: OnceLock<Box<Variant>>,
}

impl Variant {
    fn build(backend: &Backend, signature: &Signature, unit_axes: &UnitAxes) -> Result<Variant> {
        let code = backend.as_tuned(&signature.ir, unit_axes, |backend| backend.build(&signature.ir, unit_axes))?;
        Ok(Variant { unit_axes: unit_axes.clone(), code, next: OnceLock::new() })
    }
}

impl Compiled {
    /// Takes the named target, or the first of the defaults that works.
    pub(crate) fn new(signature: Signature, options: &Options, schedule: Schedule, axes: UnitAxes) -> Result<Compiled> {
        let mut targets = options.target.as_ref().map_or(Target::DEFAULTS, std::slice::from_ref);
        let mut backend = Backend { target: targets[0].resolve(), options: options.clone(), schedule };
        let mut warnings = signature.warnings.clone();
        let variants = loop {
            match (Variant::build(&backend, &signature, &axes), targets) {
                (Err(error), [failed, next, ..]) if error.kind() == ErrorKind::Unavailable => {
                    warnings
                        .push(format!("trying the slower target `{next}`, as `{failed}` is not available: {error}"));
                    backend.target = next.resolve();
                    targets = &targets[1..];
                }
                (built, _) => break built?,
            }
        };
        let threads = match variants.code {
            Code::Interpreted(_) | Code::Device(_) => 1,
            Code::Native { .. } => options.threads.unwrap_or_else(isobit_runtime::available_threads),
        };
        Ok(Compiled { signature, backend, threads, warnings, variants })
    }

    /// Runs the kernel, and gives what it returns.
    pub fn call(&self, args: &mut [Arg]) -> Result<Vec<Value>> {
        let (scalars, operands) = self.check(args)?;
        let mut arrays;
        let numbers = match &self.variants.code {
            // The reference reports a kernel's first failure, which may come before that of a result's size.
            Code::Interpreted(module) if self.backend.is_reference() => {
                let outputs = interpreted::run(&self.signature.ir, module, operands)?;
                arrays = self.allocate(&scalars)?;
                deliver(&outputs, &mut arrays.iter_mut().map(Array::view_mut).collect::<Vec<_>>())
            }
            _ => {
                arrays = self.allocate(&scalars)?;
                self.run(
                    operands,
                    &mut arrays.iter_mut().map(Array::view_mut).collect::<SmallVec<[_; 4]>>(),
                    Manner::default(),
                )?
            }
        };
        Ok(self.returned(arrays, numbers))
    }

    /// As [`call`](Compiled::call), but in the interpreter and in another arithmetic. This is for checking kernels.
    #[doc(hidden)]
    pub fn interpret_with(&self, arithmetic: &mut (impl Numbers + Send), args: &mut [Arg]) -> Result<Vec<Value>> {
        let (_, operands) = self.check(args)?;
        let outputs = interpreted::run_with(arithmetic, self.ir(), (&self.ir().function, &[]), operands)?;
        let mut arrays = self.allocate_like(&outputs)?;
        let numbers = deliver(&outputs, &mut arrays.iter_mut().map(Array::view_mut).collect::<Vec<_>>());
        Ok(self.returned(arrays, numbers))
    }

    /// The kernel as the front end gave it. Its form is no part of the interface.
    #[doc(hidden)]
    pub fn ir(&self) -> &isobit_ir::Kernel {
        &self.signature.ir
    }

    /// In another arithmetic, a result's shape may be another too.
    fn allocate_like(&self, outputs: &[Output]) -> Result<Vec<Array>> {
        let arrays = outputs.iter().zip(&self.ir().returned).filter_map(|(output, returned)| match output {
            Output::Array { shape, .. } => Some((returned.ty.element(), shape.iter().map(|&size| size as usize))),
            Output::Scalar(_) => None,
        });
        let arrays = arrays.map(|(element, shape)| Array::zeros(element, &shape.collect::<Vec<_>>()));
        self.marked(arrays)
    }

    /// The returned arrays, with the complex ones marked.
    fn marked(&self, arrays: impl Iterator<Item = Result<Array>>) -> Result<Vec<Array>> {
        let returned = self.ir().returned.iter().filter(|returned| returned.ty.is_memory());
        arrays
            .zip(returned)
            .map(|(array, returned)| if returned.is_complex { array?.complex() } else { array })
            .collect()
    }

    fn returned(&self, arrays: Vec<Array>, numbers: ScalarResults) -> Vec<Value> {
        let (mut arrays, mut numbers) =
            (arrays.into_iter().map(Value::Array), self.numbers(numbers).map(Value::Number));
        let results = self.signature.ir.returned.iter();
        results.flat_map(|result| if result.ty.is_memory() { arrays.next() } else { numbers.next() }).collect()
    }

    /// Runs the kernel with its returned arrays in `out`, in order, and gives the scalars that it returns.
    /// The arrays may have any strides, and what they held does not matter.
    pub fn call_into(&self, args: &mut [Arg], out: &mut [ArrayViewMut]) -> Result<Vec<Number>> {
        self.run_into(args, out, Manner::default())
    }

    /// As [`call_into`](Compiled::call_into), for the target `cuda`, with the returned arrays on its device. The work
    /// goes to `stream`, a `CUstream`, and is done when this returns.
    ///
    /// # Safety
    ///
    /// The stream is null, or a live one of the device's primary context.
    #[allow(unsafe_code)]
    pub unsafe fn call_on_stream(&self, args: &mut [Arg], out: &[DeviceArray], stream: u64) -> Result<Vec<Number>> {
        if self.target() != Target::Cuda || self.backend.options.stop_after.is_some() {
            return Err(Error::call("a call on a stream needs the target `cuda`"));
        }
        let (scalars, operands) = self.check(args)?;
        self.signature.check_results(&scalars, out.iter().map(|array| (array.element, &array.layout)))?;
        let mut all = Operands::new();
        operands.into_iter().for_each(|operand| all.push(operand));
        all.extend(out.iter().map(Operand::Device));
        Ok(self.numbers(self.run(all, &mut [], Manner { stream: Some(stream), time: None })?).collect())
    }

    /// As [`call_into`](Compiled::call_into). On a device it also gives the time from the first launch to the end of
    /// the last, by the device's clock. That leaves out the copies of the arguments and the results.
    pub fn call_timed(&self, args: &mut [Arg], out: &mut [ArrayViewMut]) -> Result<(Vec<Number>, Option<Duration>)> {
        let mut time = Duration::ZERO;
        let numbers = self.run_into(args, out, Manner { stream: None, time: Some(&mut time) })?;
        Ok((numbers, matches!(self.variants.code, Code::Device(_)).then_some(time)))
    }

    /// Checks a call as [`call_into`](Compiled::call_into) does, and runs nothing. `None` unless the code is a CPU's.
    #[doc(hidden)]
    pub fn prepare(self: &Arc<Self>, args: &mut [Arg], out: &mut [ArrayViewMut]) -> Result<Option<Prepared>> {
        if !matches!(self.variants.code, Code::Native { .. }) {
            return Ok(None);
        }
        let (scalars, operands) = self.check(args)?;
        self.signature.check_results(&scalars, out.iter().map(|array| (array.element, &array.layout)))?;
        let (operands, mut slots) = (with_results(operands, out), vec![]);
        for operand in &operands {
            slots.push(if let &Operand::Scalar(bits) = operand { Some(bits) } else { None });
            slots.extend(operand.layout().iter().flat_map(|it| &it.strides).map(|&stride| Some(stride as u64)));
        }
        let unit_axes = operands.iter().filter_map(Operand::layout).map(Layout::unit_axis).collect();
        Ok(Some(Prepared { compiled: self.clone(), unit_axes, slots }))
    }

    pub(crate) fn run_slots(&self, unit_axes: &UnitAxes, slots: &mut [Argument]) -> Result<Vec<Number>> {
        let Code::Native { program, .. } = self.code(unit_axes)? else { unreachable!("all variants are of one kind") };
        Ok(self.numbers(self.run_program(program, slots)?).collect())
    }

    /// Arrays of the types and shapes that a call with `args` returns, for [`call_into`](Compiled::call_into).
    pub fn allocate_results(&self, args: &[Arg]) -> Result<Vec<Array>> {
        self.allocate(&self.signature.scalars(args)?)
    }

    /// The types and shapes of the arrays that a call with `args` returns.
    pub fn result_shapes(&self, args: &[Arg]) -> Result<Vec<(Scalar, Vec<usize>)>> {
        let shapes = self.signature.result_shapes(&self.signature.scalars(args)?)?;
        Ok(shapes.into_iter().map(|(element, shape)| (element, shape.to_vec())).collect())
    }

    /// For each returned value, the variable that the `return` statement names, or else `result` or `result[1]`.
    pub fn result_names(&self) -> Vec<String> {
        let returned = &self.signature.ir.returned;
        let unnamed = |index| if returned.len() == 1 { "result".into() } else { format!("result[{index}]") };
        returned.iter().enumerate().map(|(index, it)| it.name.clone().unwrap_or_else(|| unnamed(index))).collect()
    }

    /// The type of each returned value.
    pub fn result_types(&self) -> impl ExactSizeIterator<Item = ResultType> {
        self.signature.ir.returned.iter().map(ResultType::of)
    }

    /// Whether the kernel writes the array that is its parameter number `index`.
    pub fn writes(&self, index: usize) -> bool {
        matches!(
            self.signature.ir.params.get(index).map(|param| &param.kind),
            Some(ParamKind::Array { written: true, .. })
        )
    }

    /// The target that runs it. `cpu` appears as its instruction set.
    pub fn target(&self) -> Target {
        self.backend.target
    }

    /// The most threads that a call uses on the host.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Whether compiling found the code in the cache.
    pub fn is_cached(&self) -> bool {
        matches!(self.variants.code, Code::Native { cached: true, .. } | Code::Device(DeviceCode { cached: true, .. }))
    }

    /// What the user should be told about compiling, such as why a slower target was taken.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The bits of the scalars and sizes, and all the arguments.
    #[inline]
    fn check<'a>(&self, args: &'a mut [Arg]) -> Result<(Bits, Operands<'a>)> {
        let scalars = self.signature.scalars(args)?;
        let is_cuda = self.target() == Target::Cuda && self.backend.options.stop_after.is_none();
        self.signature.operands(args, &scalars, is_cuda).map(|operands| (scalars, operands))
    }

    fn run_into(&self, args: &mut [Arg], out: &mut [ArrayViewMut], manner: Manner) -> Result<Vec<Number>> {
        let (scalars, operands) = self.check(args)?;
        self.signature.check_results(&scalars, out.iter().map(|array| (array.element, &array.layout)))?;
        Ok(self.numbers(self.run(operands, out, manner)?).collect())
    }

    /// The kernel allocates its results, as far as its author can tell, so a lack of memory stops it.
    fn allocate(&self, scalars: &[u64]) -> Result<Vec<Array>> {
        let zeros = |(element, shape): &(Scalar, SmallVec<_>)| Array::zeros(*element, shape);
        let arrays = self.marked(self.signature.result_shapes(scalars)?.iter().map(zeros));
        arrays.map_err(|error| Error::new(ErrorKind::Stopped, format!("cannot allocate a returned array: {error}")))
    }

    fn numbers(&self, bits: ScalarResults) -> impl Iterator<Item = Number> {
        let types = self.signature.ir.returned.iter().map(|returned| returned.ty).filter(|ty| !ty.is_memory());
        types.zip(bits).map(|(ty, bits)| Number::from_bits(ty.element(), bits))
    }

    fn run(&self, operands: Operands, out: &mut [ArrayViewMut], manner: Manner) -> Result<ScalarResults> {
        let layouts = operands.iter().filter_map(Operand::layout).chain(out.iter().map(|array| &array.layout));
        let ir = &self.signature.ir;
        match self.code(&layouts.map(Layout::unit_axis).collect())? {
            Code::Interpreted(module) if interpreted::returns_arrays(module) => {
                Ok(deliver(&interpreted::run(ir, module, operands)?, out))
            }
            Code::Interpreted(module) => {
                let outputs = interpreted::run(ir, module, with_results(operands, out))?;
                Ok(interpreted::scalar_results(&outputs).collect())
            }
            Code::Native { program, .. } => self.run_native(program, with_results(operands, out)),
            Code::Device(code) => {
                let results = out.len();
                let outputs = code.run(&mut with_results(operands, out), results, manner)?;
                Ok(interpreted::scalar_results(&outputs.map_err(|halt| interpreted::report(ir, halt))?).collect())
            }
        }
    }

    fn run_native(&self, program: &Program, operands: Operands) -> Result<ScalarResults> {
        let mut slots = SmallVec::<[Argument; 32]>::new();
        for operand in operands {
            let strides = operand.layout().map_or(&[][..], |layout| &layout.strides);
            slots.push(match operand {
                Operand::Scalar(bits) => Argument::Scalar(bits),
                Operand::Read(bytes, ty, layout) => Argument::Read { bytes, offset: layout.offset * ty.bytes() },
                Operand::Write(bytes, ty, layout) => Argument::Write { bytes, offset: layout.offset * ty.bytes() },
                Operand::Device(_) => unreachable!("only `cuda` takes it"),
            });
            slots.extend(strides.iter().map(|&stride| Argument::Scalar(stride as u64)));
        }
        self.run_program(program, &mut slots)
    }

    fn run_program(&self, program: &Program, slots: &mut [Argument]) -> Result<ScalarResults> {
        let ir = &self.signature.ir;
        let mut results = smallvec![0; ir.returned.len()];
        match program.run(slots, &mut results, self.threads) {
            Ok(()) => Ok(results),
            Err(failure) => Err(Error::stopped(ir, failure.site, failure.values)),
        }
    }

    fn code(&self, unit_axes: &UnitAxes) -> Result<&Code> {
        let mut variant = &self.variants;
        while variant.unit_axes != *unit_axes && !self.backend.is_reference() {
            variant = match variant.next.get() {
                Some(next) => next,
                None => {
                    let built = on_large_stack(|| Variant::build(&self.backend, &self.signature, unit_axes))?;
                    // If another thread was quicker, its layout may differ, and the search goes on from there.
                    variant.next.get_or_init(|| Box::new(built))
                }
            };
        }
        Ok(&variant.code)
    }
}

fn with_results<'a, 'b: 'a>(operands: Operands<'b>, out: &'a mut [ArrayViewMut]) -> Operands<'a> {
    // A `SmallVec` cannot shorten its elements' lifetime in place.
    let mut all = Operands::new();
    operands.into_iter().for_each(|operand| all.push(operand));
    all.extend(out.iter_mut().map(Operand::write));
    all
}

/// Copies the arrays that the interpreter made into `out`, and gives the scalars.
fn deliver(outputs: &[Output], out: &mut [ArrayViewMut]) -> ScalarResults {
    let arrays = outputs.iter().filter_map(|output| match output {
        Output::Array { bytes, .. } => Some(bytes),
        Output::Scalar(_) => None,
    });
    out.iter_mut().zip(arrays).for_each(|(array, bytes)| array.fill_from(bytes));
    interpreted::scalar_results(outputs).collect()
}

impl std::fmt::Debug for Compiled {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Compiled({} for {})", self.signature.ir.function.name, self.target())
    }
}
