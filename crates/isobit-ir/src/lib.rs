//! Structured SSA in arenas, with its printer, verifier, analyses and interpreter.
//!
//! Every operation has one exact meaning, and none carries a permission to round differently. One form serves from
//! the front end to the emitters, so the verifier and the interpreter can run after any pass.

mod build_loops;
mod builder;
mod function;
mod interpret;
mod kernel;
mod nesting;
mod op;
mod print;
pub mod range;
pub mod site;
mod types;
mod verify;

pub use build_loops::Build;
pub use builder::Builder;
pub use function::{Def, Function, Inst, InstData, Location, Region, RegionData, Value, Values};
pub use interpret::{Address, Argument, Bits, Bytes, Halt, Numbers, Output};
pub use interpret::{Capture, Device, DevicePlace, HostProgram};
pub use interpret::{interpret, interpret_module, interpret_with};
pub use isobit_num::{Prim, Scalar};
pub use kernel::{Kernel, Library, MAX_RANK, MAX_SIZE, Module, Param, ParamKind, Returned, SizeExpr, Source};
pub use nesting::Nesting;
pub use op::{
    Axis, Binding, Dim, Loop, Name, Native, Op, Order, Plan, Reduce, Reduction, SiteId, Table, fold_distances,
};
pub use site::Site;
pub use types::Type;
pub use verify::{NoLibrary, VerifyError, verify, verify_module};
