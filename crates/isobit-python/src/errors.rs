//! Errors and warnings as the classes of `isobit.errors`.

use isobit::{Error, ErrorKind};
use pyo3::prelude::*;

pub fn exception(py: Python, error: &Error) -> PyErr {
    let class = match error.kind() {
        ErrorKind::Source => "CompileError",
        ErrorKind::Call => "ArgumentError",
        ErrorKind::Schedule => "ScheduleError",
        ErrorKind::Stopped => "KernelError",
        ErrorKind::Unavailable => "UnavailableError",
        _ => "InternalError",
    };
    raise(py, class, error.to_string(), error.location().map(|at| (at.path, at.line, at.column)))
}

pub fn wrong_argument(py: Python, message: String) -> PyErr {
    raise(py, "ArgumentError", message, None)
}

fn raise(py: Python, class: &str, message: String, location: Option<(&str, usize, usize)>) -> PyErr {
    let made = py.import("isobit.errors").and_then(|errors| errors.call_method1(class, (message, location)));
    made.map_or_else(|cause| cause, PyErr::from_value)
}

pub fn warn(py: Python, message: &str) -> PyResult<()> {
    py.import("isobit.errors")?.call_method1("warn", (message,)).map(drop)
}

pub trait OrRaise<T> {
    fn or_raise(self, py: Python) -> PyResult<T>;
}

impl<T> OrRaise<T> for isobit::Result<T> {
    fn or_raise(self, py: Python) -> PyResult<T> {
        self.map_err(|error| exception(py, &error))
    }
}
