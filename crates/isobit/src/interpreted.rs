//! Runs IR in the interpreter, at whatever stage of lowering it stands.

use crate::call::{Operand, Operands};
use crate::library::Routines;
use crate::stack::{is_deep, on_large_stack};
use crate::{Error, Result};
use isobit_ir::{Argument, Bits, Bytes, Function, Halt, Kernel, Module, Numbers, Op, Output, Type};
use isobit_ir::{interpret, interpret_with};
use isobit_num::{ExactSum, Prim, Scalar};
use isobit_runtime::{Failure, FloatEnvironment, Interrupt};
use std::sync::Arc;

/// The sizes of the returned arrays' axes, one after another.
pub(crate) fn shapes(kernel: &Kernel, scalars: &[u64]) -> Result<Arc<[usize]>> {
    let arguments = scalars.iter().map(|&bits| Argument::Scalar(bits)).collect();
    let (function, _environment) = (&kernel.shapes, FloatEnvironment::enter());
    let run = || interpret(function, &Routines, arguments).map_err(|halt| report(kernel, halt));
    // A thread takes far longer to start than sizes take to compute. A call may have to compile its routine.
    let needs_thread = is_deep(function) || function.contains(function.body, &|data| matches!(data.op, Op::Call(_)));
    let sizes = if needs_thread { on_large_stack(run) } else { run() }?;
    Ok(scalar_results(&sizes).map(|size| size as usize).collect())
}

/// Whether the entry still allocates the arrays that it returns, as the front end wrote it.
pub(crate) fn returns_arrays(module: &Module) -> bool {
    module.entry.results().iter().any(|&result| module.entry.ty(result).is_memory())
}

pub(crate) fn run(kernel: &Kernel, module: &Module, operands: Operands) -> Result<Vec<Output>> {
    let interrupt = Interrupt::of_this_thread();
    let outputs = run_with(&mut Interruptible(interrupt), kernel, (&module.entry, &module.functions), operands);
    outputs.map_err(
        |error| if interrupt.is_requested() { Error::stopped(kernel, Failure::INTERRUPTED, [0; 2]) } else { error },
    )
}

/// The contract's arithmetic, which gives up when it is asked to.
struct Interruptible(Interrupt);

impl Numbers for Interruptible {
    type Number = u64;
    type ExactSum = ExactSum;

    fn number(_: Scalar, bits: u64) -> u64 {
        bits
    }

    fn bits(_: Scalar, number: &u64) -> u64 {
        *number
    }

    #[inline]
    fn apply(&mut self, prim: Prim, from: Scalar, to: Scalar, args: [&u64; 3]) -> u64 {
        Bits.apply(prim, from, to, args)
    }

    fn add_exactly(&mut self, sum: &mut ExactSum, ty: Scalar, term: &u64) {
        Bits.add_exactly(sum, ty, term);
    }

    fn round_sum(&mut self, sum: &ExactSum, ty: Scalar) -> u64 {
        Bits.round_sum(sum, ty)
    }

    fn is_spent(&self) -> bool {
        self.0.is_requested()
    }
}

pub(crate) fn run_with(
    numbers: &mut (impl Numbers + Send),
    kernel: &Kernel,
    (entry, functions): (&Function, &[Function]),
    operands: Operands,
) -> Result<Vec<Output>> {
    let types = entry.types(entry.params());
    let mut arguments = Vec::new();
    for operand in operands {
        let (bytes, layout) = match operand {
            Operand::Scalar(bits) => {
                arguments.push(Argument::Scalar(bits));
                continue;
            }
            Operand::Read(bytes, _, layout) => (Bytes::ReadOnly(bytes), layout),
            Operand::Write(bytes, _, layout) => (Bytes::Writable(bytes), layout),
            Operand::Device(_) => return Err(Error::call("the interpreter takes no array on a GPU")),
        };
        let is_flattened = matches!(types.get(arguments.len()), Some(Type::Buffer(_)));
        let shape = layout.shape.iter().map(|&size| size as i64).collect();
        let strides = layout.strides.iter().map(|&stride| stride as i64).collect();
        arguments.push(Argument::Memory { bytes, offset: layout.offset, shape, strides });
        if is_flattened {
            arguments.extend(layout.strides.iter().map(|&stride| Argument::Scalar(stride as u64)));
        }
    }
    on_large_stack(|| {
        interpret_with(numbers, entry, functions, &Routines, arguments).map_err(|halt| report(kernel, halt))
    })
}

pub(crate) fn scalar_results(outputs: &[Output]) -> impl Iterator<Item = u64> {
    outputs.iter().filter_map(|output| if let Output::Scalar(bits) = output { Some(*bits) } else { None })
}

pub(crate) fn report(kernel: &Kernel, halt: Halt) -> Error {
    match halt {
        Halt::Stop { site, values } => Error::stopped(kernel, site.0, values),
        Halt::Fault(problem) => Error::internal(problem),
    }
}
