//! LLVM by way of `llvmlite`, which has no C interface.

use isobit::{Cpu, Llvm, ToolError};
use pyo3::exceptions::{PyImportError, PyOSError};
use pyo3::prelude::*;
use std::sync::Arc;

struct Llvmlite;

/// A library that the user names comes first.
pub fn install() {
    if std::env::var_os("ISOBIT_LLVM").is_none() {
        isobit::set_default_llvm(Arc::new(Llvmlite));
    }
}

fn emit<T: for<'a, 'py> FromPyObject<'a, 'py, Error = PyErr>>(kind: &str, ir: &str, cpu: Cpu) -> Result<T, ToolError> {
    Python::attach(|py| {
        let request = (ir, cpu.llvm_name(), cpu.llvm_features());
        py.import("isobit._llvm").and_then(|llvm| llvm.call_method1(kind, request)?.extract()).map_err(|cause| {
            if cause.is_instance_of::<PyImportError>(py) || cause.is_instance_of::<PyOSError>(py) {
                return ToolError::Unavailable(format!("cannot load llvmlite: {cause}"));
            }
            ToolError::Compile(format!("LLVM refused the kernel: {cause}"))
        })
    })
}

// SAFETY: the object is LLVM's own.
#[allow(unsafe_code)]
unsafe impl Llvm for Llvmlite {
    fn version(&self) -> String {
        let version = Python::attach(|py| py.import("llvmlite")?.getattr("__version__")?.extract::<String>());
        format!("llvmlite {}", version.unwrap_or_default())
    }

    fn object(&self, ir: &str, cpu: Cpu) -> Result<Vec<u8>, ToolError> {
        emit("object_code", ir, cpu)
    }

    fn assembly(&self, ir: &str, cpu: Cpu) -> Result<String, ToolError> {
        emit("assembly", ir, cpu)
    }
}
