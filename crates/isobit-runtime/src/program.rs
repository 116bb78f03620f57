//! A compiled kernel, loaded and ready to run.

use crate::host::Host;
use crate::{Error, Failure, FloatEnvironment, elf, os};
use libloading::Library;
use smallvec::SmallVec;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{env, mem, process};

const ENTRY: &str = "isobit_entry";

type Entry = unsafe extern "C" fn(&Host, *const u64, *mut u64) -> i32;

/// One parameter of a compiled kernel. An offset counts bytes, up to the array's element `[0, 0, …]`.
#[derive(Debug)]
pub enum Argument<'a> {
    /// Bits, extended with zeros.
    Scalar(u64),
    Read {
        bytes: &'a [u8],
        offset: usize,
    },
    Write {
        bytes: &'a mut [u8],
        offset: usize,
    },
}

impl Argument<'_> {
    fn slot(&mut self) -> u64 {
        match self {
            Argument::Scalar(bits) => *bits,
            Argument::Read { bytes, offset } => bytes.as_ptr().wrapping_add(*offset).expose_provenance() as u64,
            Argument::Write { bytes, offset } => bytes.as_mut_ptr().wrapping_add(*offset).expose_provenance() as u64,
        }
    }
}

/// Any number of threads may run it at once. See the crate's comment for the trust placed in it.
pub struct Program {
    entry: Entry,
    uses_openmp: bool,
    /// Keeps `entry` mapped.
    _code: Box<dyn Send + Sync>,
}

impl Program {
    /// Loads what [`Llvm::object`](crate::Llvm::object) gave, for a [`Cpu`](crate::Cpu) that is available.
    pub fn from_object(bytes: &[u8]) -> Result<Program, Error> {
        let (pages, offset) = elf::load(bytes, ENTRY).map_err(cannot_load)?;
        // SAFETY: the address is that of the entry, in executable pages, and the emitter gives the entry this type.
        let entry = unsafe { mem::transmute::<*mut u8, Entry>(pages.start().add(offset)) };
        Ok(Program { entry, uses_openmp: false, _code: Box::new(pages) })
    }

    /// Loads what [`CCompiler::library`](crate::CCompiler::library) gave.
    pub fn from_library(bytes: &[u8]) -> Result<Program, Error> {
        let mut file = tempfile::NamedTempFile::with_suffix(env::consts::DLL_SUFFIX).map_err(cannot_load)?;
        file.write_all(bytes).map_err(cannot_load)?;
        // Windows loads no file that is open for writing.
        let file = file.into_temp_path();
        // Some compilers link in code that sets the flush flags as the library is loaded.
        let _environment = FloatEnvironment::enter();
        // SAFETY: the library is the compiler's output, in which the entry has this type.
        let (entry, library) = unsafe {
            let library = Library::new(&*file).map_err(|cause| refused(&file, cause))?;
            (*library.get::<Entry>(ENTRY.as_bytes()).map_err(cannot_load)?, library)
        };
        // OpenMP's threads outlive the kernel, so their code must too.
        let uses_openmp = os::pin_provider(&library, b"omp_get_num_threads");
        Ok(Program { entry, uses_openmp, _code: Box::new(library) })
    }

    /// Runs the kernel on up to `threads` threads, and puts the bits of its scalar results in `results`.
    pub fn run(&self, arguments: &mut [Argument], results: &mut [u64], threads: usize) -> Result<(), Failure> {
        let slots: SmallVec<[u64; 32]> = arguments.iter_mut().map(Argument::slot).collect();
        let host = Host::new(if self.uses_openmp && !openmp_has_its_threads() { 1 } else { threads });
        let _environment = FloatEnvironment::enter();
        // SAFETY: the code is the compiler's, and these are the arguments that it was compiled for, as the crate's
        // comment requires. They stay borrowed until it and all its launches are done.
        unsafe { (self.entry)(&host, slots.as_ptr(), results.as_mut_ptr()) };
        host.failure().map_or(Ok(()), Err)
    }
}

/// After a `fork`, GCC's OpenMP would wait for ever on threads that only the parent has.
fn openmp_has_its_threads() -> bool {
    static FIRST_USER: AtomicU32 = AtomicU32::new(0);
    let this = process::id();
    FIRST_USER.compare_exchange(0, this, Relaxed, Relaxed).err().is_none_or(|first| first == this)
}

fn cannot_load(cause: impl ToString) -> Error {
    Error::Load(format!("cannot load the compiled kernel: {}", cause.to_string()))
}

/// As where the temporary directory may hold no code.
fn refused(file: &Path, cause: libloading::Error) -> Error {
    Error::Unavailable(format!("the system refuses to load the compiled kernel {}: {cause}", file.display()))
}
