//! A kernel compiler that gives the same bits on every target, schedule and thread count.
//!
//! Load a [`Module`], pick a [`Kernel`], compile it with some [`Options`], and call it:
//!
//! ```
//! use isobit::{Module, Options};
//!
//! let source = r#"
//! import isobit as ib
//! from isobit import f64
//!
//! n = ib.dims("n")
//!
//! @ib.kernel
//! def dot(x: f64[n], y: f64[n]):
//!     return ib.sum(x[i] * y[i] for i in range(n))
//! "#;
//! let dot = Module::from_text("dot.py", source)?.kernel("dot")?.compile(&[], &Options::new().no_cache())?;
//! let (x, y) = ([1.0, 2.0, 3.0], [4.0, 5.0, 6.0]);
//! let results = dot.call(&mut [x[..].into(), y[..].into()])?;
//! assert_eq!(results[0].as_number(), Some(32.0.into()));
//! # Ok::<(), isobit::Error>(())
//! ```
//!
//! This crate joins the others, and decides nothing about a kernel's bits. It checks every call before any code runs,
//! for compiled code takes its arguments on trust. The cache changes only how long compiling and running take.

#![warn(missing_docs)]

mod argument;
mod array;
mod backend;
mod cache;
mod call;
mod compiled;
mod device;
mod error;
mod explain;
mod interpreted;
mod kernel;
mod layout;
mod library;
mod module;
mod number;
mod options;
mod pipeline;
mod prepared;
mod signature;
mod sizes;
mod stack;
mod standalone;
mod target;
mod tuned;

pub use argument::{Arg, Value};
pub use array::{Array, ArrayView, ArrayViewMut, Strided};
pub use compiled::Compiled;
pub use device::DeviceArray;
pub use error::{Error, ErrorKind, Location, Result};
#[doc(hidden)]
pub use explain::NOT_REPRODUCIBLE;
pub use explain::{Explanation, Expression, Line};
#[doc(hidden)]
pub use isobit_front::live;
pub use isobit_front::{BadSetting, Level, Model, Operation, Precision, Rewrite, Rounding};
#[doc(hidden)]
pub use isobit_math::source as routine_source;
pub use isobit_num::Scalar;
pub use isobit_runtime::{Cpu, Error as ToolError, Llvm};
#[doc(hidden)]
pub use isobit_runtime::{Interrupt, device::set_python_path};
pub use kernel::{Format, Kernel, Parameter, ResultType};
pub use module::Module;
pub use number::{Element, Number};
pub use options::{Options, set_default_llvm};
pub use pipeline::PASSES;
#[doc(hidden)]
pub use prepared::Prepared;
pub use standalone::Built;
pub use target::Target;
#[doc(hidden)]
pub use tuned::SearchSpace;

/// The most axes of an array.
pub const MAX_RANK: usize = isobit_ir::MAX_RANK;
/// The most elements along one axis.
pub const MAX_SIZE: usize = isobit_ir::MAX_SIZE as usize;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
