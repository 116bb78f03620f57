//! Buffers, threads, and loading and running compiled isobit kernels.
//!
//! All calls of foreign and generated code are here, and nothing reads IR. The calls of the operating system stand in
//! `os`. The calling convention of compiled code is given at the top of `isobit-emit`.
//!
//! # Trust
//!
//! The interface is safe to call, but machine code cannot be checked. A [`Program`] must be made from the compiler's
//! own output, and be given the arguments that it was compiled for, with sizes and strides that stay inside the
//! borrowed bytes. The compiler's bounds checks then keep every access there. Other bytes or other arguments can do
//! anything, as a wrong library can.

#![allow(unsafe_code)]

mod bindings;
mod block;
mod buffer;
mod c_compiler;
mod cpu;
pub mod device;
mod elf;
mod error;
mod float_environment;
mod heap;
mod host;
mod interrupt;
mod linker;
mod llvm;
mod os;
mod per_process;
mod pool;
mod program;
mod relocate;
mod signal;
mod tool;

pub use buffer::Buffer;
pub use bytemuck::{self, Pod};
pub use c_compiler::CCompiler;
pub use cpu::Cpu;
pub use error::{Error, OutOfMemory};
pub use float_environment::FloatEnvironment;
pub use host::Failure;
pub use interrupt::Interrupt;
pub use linker::{Linker, Member};
pub use llvm::{Llvm, SharedLlvm};
pub use pool::available_threads;
pub use program::{Argument, Program};
