//! Python syntax to typed IR, with diagnostics.
//!
//! A kernel's bits are fixed here: weak types are settled, helpers are inlined, the numerical settings are applied, and
//! each operator becomes primitives with one exact meaning. The crate knows no target and reads no file. Names resolve
//! through a `Scope`, imports come through a [`Loader`], and no constant passes through the host's math library.
//!
//! Within the language's limits, recursion can go deep: call this crate on a thread with a large stack.

mod changes;
mod declaration;
mod diagnostic;
mod exact;
mod file;
mod files;
mod independence;
mod limits;
pub mod live;
mod lower;
mod module;
mod numerics;
mod resolved;
mod scope;
mod shapes;
mod syntax;

pub use declaration::{Annotation, ArgumentType, Declaration, Literal, Parameter};
pub use diagnostic::Diagnostic;
pub use files::Loader;
pub use limits::MAX_SOURCE_BYTES;
pub use module::Module;
pub use numerics::{BadSetting, Level, Model, Rounding, Settings, check_revision};
pub use resolved::{Operation, Precision, Resolved, Rewrite};
