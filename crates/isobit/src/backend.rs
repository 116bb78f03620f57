//! From a kernel's IR to text, or to code that is ready to run, by way of the cache.

use crate::cache::{Entry, load_or_compile};
use crate::device::{DeviceCode, Trusted};
use crate::library::Routines;
use crate::pipeline::{self, LowerError, Lowered, Request};
use crate::target::probe_c;
use crate::{Error, ErrorKind, Format, Options, Result, Target};
use isobit_ir::{Kernel, Module};
use isobit_passes::{Machine, Schedule};
use isobit_runtime::{CCompiler, Program};
use smallvec::SmallVec;

/// For each array parameter and then each returned array, the axis whose stride is one. Code is specialised on it.
pub(crate) type UnitAxes = SmallVec<[Option<usize>; 8]>;

pub(crate) enum Code {
    Interpreted(Module),
    Native { program: Program, cached: bool },
    Device(DeviceCode),
}

/// Use it on a large stack.
pub(crate) struct Backend {
    /// Never `Target::Cpu`, but the instruction set that it stands for.
    pub target: Target,
    pub options: Options,
    pub schedule: Schedule,
}

impl Backend {
    /// With no target named, it is for `cpu`.
    pub fn new(options: &Options) -> Result<Backend> {
        let target = options.target.unwrap_or(Target::Cpu).resolve();
        Ok(Backend { target, options: options.clone(), schedule: options.validate()? })
    }

    /// Whether the kernel is interpreted as the front end gave it, and so for any layout.
    pub fn is_reference(&self) -> bool {
        self.target == Target::Interp && self.options.stop_after.is_none()
    }

    pub fn build(&self, kernel: &Kernel, unit_axes: &UnitAxes) -> Result<Code> {
        let source = || self.emit(kernel, unit_axes, Format::Source);
        if self.is_reference() {
            self.reference(kernel, unit_axes).map(Code::Interpreted)
        } else if self.options.stop_after.is_some() {
            self.lower(kernel, unit_axes).map(|lowered| Code::Interpreted(lowered.module))
        } else if self.target.is_device() {
            let cache = self.options.cache.as_deref();
            let device = Trusted::open(self.target, &self.options)?;
            device.build(&self.lower(kernel, unit_axes)?.module, cache).map(Code::Device)
        } else if self.target == Target::C {
            let compiler = CCompiler::find().map_err(Error::from_tool)?;
            let entry = self.cache_entry(kernel, unit_axes, &compiler.version());
            load(entry, Program::from_library, || compiler.library(&source()?).map_err(blame_c))
        } else {
            self.target.check_instructions()?;
            let (llvm, cpu) = (self.options.find_llvm()?, self.target.cpu());
            let entry = self.cache_entry(kernel, unit_axes, &format!("{} {}", llvm.version(), cpu.llvm_features()));
            load(entry, Program::from_object, || llvm.object(&source()?, cpu).map_err(Error::from_tool))
        }
    }

    pub fn emit(&self, kernel: &Kernel, unit_axes: &UnitAxes, format: Format) -> Result<String> {
        let source = || self.emit(kernel, unit_axes, Format::Source);
        let lower = || self.lower(kernel, unit_axes);
        match (format, self.target) {
            (Format::Assembly, Target::Interp) => Err(Error::call("the interpreter has no assembly")),
            _ if self.is_reference() => Ok(self.reference(kernel, unit_axes)?.to_string()),
            (Format::Ir, _) | (_, Target::Interp) => {
                let Lowered { module, schedule } = lower()?;
                Ok(format!("{}\n{module}", format!("# schedule: {schedule}").trim_end()))
            }
            _ if self.options.stop_after.is_some() => Err(Error::call("only the IR can be printed after a pass")),
            (Format::Source, Target::C) => Ok(isobit_emit::c(&lower()?.module, self.options.polling)),
            (Format::Source, target) if let Some(language) = target.language() => {
                let heading = isobit_emit::heading(kernel, unit_axes, language);
                Ok(heading + &isobit_emit::device(&lower()?.module, language))
            }
            (Format::Source, target) => Ok(isobit_emit::llvm(&lower()?.module, target.isa(), self.options.polling)),
            (Format::Assembly, Target::C) => {
                CCompiler::find().map_err(Error::from_tool)?.assembly(&source()?).map_err(blame_c)
            }
            (Format::Assembly, Target::Cuda) => isobit_runtime::device::ptx(&source()?).map_err(Error::from_tool),
            (Format::Assembly, target) if target.is_device() => {
                Err(Error::call(format!("`{target}` has no assembly here: its vendor's compiler makes that")))
            }
            (Format::Assembly, target) => {
                self.options.find_llvm()?.assembly(&source()?, target.cpu()).map_err(Error::from_tool)
            }
        }
    }

    /// The reference follows no schedule, but refuses the ones that other targets refuse.
    fn reference(&self, kernel: &Kernel, unit_axes: &UnitAxes) -> Result<Module> {
        if !self.schedule.to_string().is_empty() {
            self.lower(kernel, unit_axes)?;
        }
        Ok(Module { entry: kernel.function.clone(), functions: Vec::new() })
    }

    pub fn lower(&self, kernel: &Kernel, unit_axes: &UnitAxes) -> Result<Lowered> {
        self.lower_for(self.target.machine(), kernel, unit_axes)
    }

    pub fn lower_for(&self, machine: Machine, kernel: &Kernel, unit_axes: &UnitAxes) -> Result<Lowered> {
        let request = Request {
            machine,
            unit_axes,
            schedule: &self.schedule,
            library: &Routines,
            stop_after: self.options.stop_after.as_deref(),
            verify: cfg!(debug_assertions),
        };
        pipeline::lower(kernel, &request).map_err(|error| match error {
            LowerError::Schedule(error) => Error::new(ErrorKind::Schedule, error),
            LowerError::Internal(problem) => Error::internal(problem),
        })
    }

    /// The key holds all that lowering reads of the kernel: the code, its parameters, and its arrays' names.
    fn cache_entry(&self, kernel: &Kernel, unit_axes: &UnitAxes, tool: &str) -> Option<Entry> {
        let cache = self.options.cache.as_deref()?;
        let code = format!("{}{}", kernel.function, kernel.shapes);
        let layout = format!("{:?} {:?} {unit_axes:?} {:?}", kernel.params, kernel.local_arrays, self.options.polling);
        Some(Entry::new(cache, &[&code, &layout, &self.schedule.to_string(), self.target.name(), tool]))
    }
}

fn load(
    entry: Option<Entry>,
    from_bytes: fn(&[u8]) -> std::result::Result<Program, isobit_runtime::Error>,
    compile: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<Code> {
    load_or_compile(entry, from_bytes, compile).map(|(program, cached)| Code::Native { program, cached })
}

/// A C compiler that refuses a kernel is at fault only if it refuses everything.
fn blame_c(error: isobit_runtime::Error) -> Error {
    probe_c().err().unwrap_or_else(|| Error::from_tool(error))
}
