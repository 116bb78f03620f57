//! The targets, and whether they work here.

use crate::device::Trusted;
use crate::stack::on_large_stack;
use crate::{Error, ErrorKind, Options, Result};
use isobit_emit::{Isa, Language};
use isobit_passes::Machine;
use isobit_runtime::{CCompiler, Cpu, SharedLlvm};
use std::fmt;
use std::str::FromStr;

/// What runs a kernel. It parses from, and displays as, its name on the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// `interp`: the reference interpreter, on one thread.
    Interp,
    /// `cpu`: machine code from LLVM, for the widest instruction set here.
    Cpu,
    /// `cpu:avx512`.
    CpuAvx512,
    /// `cpu:avx2`.
    CpuAvx2,
    /// `cpu:neon`: AArch64.
    CpuNeon,
    /// `c`: C through the system's compiler, with OpenMP where that has it.
    C,
    /// `cuda`: an NVIDIA GPU, through NVRTC and the driver.
    Cuda,
    /// `opencl`: an OpenCL device, a GPU if there is one.
    OpenCl,
    /// `hip`: source for AMD's GPUs. It is only emitted.
    Hip,
    /// `sycl`: SYCL source. It is only emitted.
    Sycl,
}

impl Target {
    /// Every target, whether or not it works here.
    pub const ALL: &[Target] = &[
        Target::Interp,
        Target::Cpu,
        Target::CpuAvx512,
        Target::CpuAvx2,
        Target::CpuNeon,
        Target::C,
        Target::Cuda,
        Target::OpenCl,
        Target::Hip,
        Target::Sycl,
    ];

    /// With no target named, the first of these that works is taken.
    pub const DEFAULTS: &[Target] = &[Target::Cpu, Target::C, Target::Interp];

    /// Those that isobit can run on some machine, without `cpu`, which stands for one of them.
    pub fn runnable() -> impl Iterator<Item = Target> {
        Target::ALL.iter().copied().filter(|&target| target != Target::Cpu && !target.is_only_emitted())
    }

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Target::Interp => "interp",
            Target::Cpu => "cpu",
            Target::CpuAvx512 => "cpu:avx512",
            Target::CpuAvx2 => "cpu:avx2",
            Target::CpuNeon => "cpu:neon",
            Target::C => "c",
            Target::Cuda => "cuda",
            Target::OpenCl => "opencl",
            Target::Hip => "hip",
            Target::Sycl => "sycl",
        }
    }

    /// Whether its kernels run in a memory of their own, to which a call copies its arrays.
    pub fn is_device(self) -> bool {
        self.machine().is_device
    }

    /// Whether this program only emits and builds code for it, whatever the machine has.
    pub fn is_only_emitted(self) -> bool {
        match self {
            Target::CpuAvx512 | Target::CpuAvx2 | Target::CpuNeon => !self.cpu().is_of_this_architecture(),
            _ => matches!(self, Target::Hip | Target::Sycl),
        }
    }

    /// Tries the target's tools, and describes them. The error says what is missing and how to get it.
    pub fn probe(self) -> Result<String> {
        match self {
            Target::Interp => Ok("the reference interpreter".into()),
            _ if self.is_device() => on_large_stack(|| Trusted::open(self, &Options::new()).map(Trusted::description)),
            Target::C => probe_c().map(|compiler| format!("C, through {}", compiler.path().display())),
            _ => {
                self.check_instructions()?;
                if let Some(llvm) = crate::options::DEFAULT_LLVM.get() {
                    llvm.object(&format!("target triple = \"{}\"", self.cpu().llvm_triple()), self.cpu())
                        .map_err(Error::from_tool)?;
                    return Ok(format!("{} code, through {}", self.instruction_set(), llvm.version()));
                }
                let llvm = SharedLlvm::find().map_err(Error::from_tool)?;
                llvm.open().map_err(Error::from_tool)?;
                Ok(format!("{} code, through {}", self.instruction_set(), llvm.path().display()))
            }
        }
    }

    /// `cpu` as the instruction set that it stands for here.
    pub(crate) fn resolve(self) -> Target {
        match self {
            Target::Cpu if Cpu::Avx512.is_available() => Target::CpuAvx512,
            Target::Cpu if Cpu::Neon.is_available() => Target::CpuNeon,
            Target::Cpu => Target::CpuAvx2,
            _ => self,
        }
    }

    /// The instruction set of a `cpu` target.
    pub(crate) fn cpu(self) -> Cpu {
        match self.resolve() {
            Target::CpuAvx512 => Cpu::Avx512,
            Target::CpuNeon => Cpu::Neon,
            _ => Cpu::Avx2,
        }
    }

    pub(crate) fn isa(self) -> Isa {
        match self.cpu() {
            Cpu::Avx2 => Isa::Avx2,
            Cpu::Avx512 => Isa::Avx512,
            _ => Isa::Neon,
        }
    }

    /// What a device's source is written in.
    pub(crate) fn language(self) -> Option<Language> {
        match self {
            Target::Cuda => Some(Language::Cuda),
            Target::OpenCl => Some(Language::OpenCl),
            Target::Hip => Some(Language::Hip),
            Target::Sycl => Some(Language::Sycl),
            _ => None,
        }
    }

    pub(crate) fn machine(self) -> Machine {
        match self.resolve() {
            Target::C => Machine::SCALAR,
            Target::CpuAvx512 => Machine::AVX512,
            Target::CpuNeon => Machine::NEON,
            Target::Cuda => Machine::CUDA,
            Target::OpenCl | Target::Hip | Target::Sycl => Machine::GPU,
            _ => Machine::AVX2,
        }
    }

    pub(crate) fn check_instructions(self) -> Result<()> {
        if self.cpu().is_available() {
            return Ok(());
        }
        let message = format!(
            "this processor lacks {}, so code for it can be emitted and built, but not run",
            self.instruction_set()
        );
        Err(Error::new(ErrorKind::Unavailable, message))
    }

    fn instruction_set(self) -> &'static str {
        match self.cpu() {
            Cpu::Avx2 => "AVX2",
            Cpu::Avx512 => "AVX-512",
            _ => "Neon",
        }
    }
}

/// The system's C compiler, if it can build a library at all.
pub(crate) fn probe_c() -> Result<CCompiler> {
    let compiler = CCompiler::find().map_err(Error::from_tool)?;
    match compiler.library("#include <stdint.h>\nint32_t probe(void) { return 0; }\n") {
        Ok(_) => Ok(compiler),
        Err(cause) => Err(Error::new(ErrorKind::Unavailable, format!("the C compiler does not work: {cause}"))),
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Target> {
        Target::ALL.iter().copied().find(|target| target.name() == name).ok_or_else(|| {
            let names: Vec<&str> = Target::ALL.iter().map(|target| target.name()).collect();
            Error::call(format!("there is no target `{name}`; there are {}", names.join(", ")))
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}
