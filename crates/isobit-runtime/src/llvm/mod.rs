//! From LLVM IR text to machine code.

mod api;
mod locate;

use crate::{Cpu, Error, FloatEnvironment, tool};
use api::{Api, FileType};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// A code generator. It runs none of LLVM's optimisations on the IR: isobit's own passes have done that work.
///
/// # Safety
///
/// An object is run, and kept in the cache, so it must be a true translation of the IR.
pub unsafe trait Llvm: Send + Sync {
    /// Differs between builds of LLVM, for cache keys. It is cheap to get.
    fn version(&self) -> String;

    /// A position-independent ELF object.
    fn object(&self, ir: &str, cpu: Cpu) -> Result<Vec<u8>, Error>;

    /// The same code as text.
    fn assembly(&self, ir: &str, cpu: Cpu) -> Result<String, Error>;
}

/// LLVM's shared library. It is opened when it is first needed, and stays open.
pub struct SharedLlvm {
    path: PathBuf,
    fingerprint: String,
    api: OnceLock<Result<Api, Error>>,
}

impl SharedLlvm {
    /// The library that `ISOBIT_LLVM` names, else the Rust toolchain's, else the system's newest from 15 on.
    pub fn find() -> Result<&'static SharedLlvm, Error> {
        static FOUND: OnceLock<Result<SharedLlvm, Error>> = OnceLock::new();
        FOUND.get_or_init(|| SharedLlvm::at(&locate::library()?)).as_ref().map_err(Error::clone)
    }

    pub fn at(path: &Path) -> Result<SharedLlvm, Error> {
        let fingerprint = tool::fingerprint(path).map_err(|cause| unusable(path, cause))?;
        let path = std::path::absolute(path).map_err(|cause| unusable(path, cause))?;
        Ok(SharedLlvm { path, fingerprint, api: OnceLock::new() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Opens the library now, to learn whether it can be used.
    pub fn open(&self) -> Result<(), Error> {
        self.api().map(drop)
    }

    fn api(&self) -> Result<&Api, Error> {
        let open = || Api::open(&self.path).map_err(|cause| unusable(&self.path, cause));
        self.api.get_or_init(open).as_ref().map_err(Error::clone)
    }

    fn compile(&self, ir: &str, cpu: Cpu, file_type: FileType) -> Result<Vec<u8>, Error> {
        // LLVM folds some constants with the host's arithmetic.
        let _environment = FloatEnvironment::enter();
        let compiled = self.api()?.compile(ir, cpu, file_type);
        compiled.map_err(|message| Error::Compile(format!("LLVM refused the kernel: {}", message.trim_end())))
    }
}

// SAFETY: the object is LLVM's own.
unsafe impl Llvm for SharedLlvm {
    fn version(&self) -> String {
        self.fingerprint.clone()
    }

    fn object(&self, ir: &str, cpu: Cpu) -> Result<Vec<u8>, Error> {
        self.compile(ir, cpu, FileType::Object)
    }

    fn assembly(&self, ir: &str, cpu: Cpu) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.compile(ir, cpu, FileType::Assembly)?).into_owned())
    }
}

fn unusable(path: &Path, cause: impl ToString) -> Error {
    Error::Unavailable(format!("cannot use {} as LLVM's shared library: {}", path.display(), cause.to_string()))
}
