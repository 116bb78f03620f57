//! Code on whole arrays, with NumPy's meaning.
//!
//! A statement's element-wise operations compose into one grid or reduction. The fusion pass removes what variables
//! hold in between.

mod arguments;
mod axes;
mod calls;
mod catalogue;
mod extents;
mod indexing;
mod joining;
mod lazy;
mod making;
mod maps;
mod masks;
mod ordered;
mod products;
mod reducing;
mod reshaping;
mod ufuncs;
mod writing;

pub use catalogue::function_number;
pub use extents::{Extents, Position};
pub use indexing::Selection;
pub use lazy::{Array, Birth, Lazy};
pub use ufuncs::Ufunc;
