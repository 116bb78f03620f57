//! Checks of reproducibility and accuracy, and tuning. It does no I/O of its own, and never takes its truth from isobit's math library.

pub mod audit;
pub mod check;
#[doc(hidden)]
pub mod explanation;
mod precise;
pub mod selftest;
pub mod tune;
