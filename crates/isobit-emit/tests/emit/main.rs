//! Compiles and runs IR that is built directly, and compares its bits with those of `eval` and the interpreter.
//!
//! `ISOBIT_LLVM` and `CC` choose other compilers to try.

mod assembly;
mod calls;
mod harness;
mod prims;
mod programs;
mod vectors;
