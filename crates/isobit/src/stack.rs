//! The thread on which the compiler and the interpreter work.

use crate::{Error, Result};
use isobit_ir::{Function, Region};
use isobit_runtime::{FloatEnvironment, Interrupt};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;

/// Enough for the deepest expression that a source can hold. Pages that are never touched cost nothing.
const STACK_BYTES: usize = 512 << 20;

/// Up to this depth of regions, the interpreter fits on any thread's stack.
const SHALLOW: usize = 32;

/// Whether interpreting the function needs a large stack.
pub(crate) fn is_deep(function: &Function) -> bool {
    fn exceeds(function: &Function, region: Region, room: usize) -> bool {
        let mut inner = function[region].insts.iter().flat_map(|&inst| &function[inst].regions);
        inner.any(|&inner| room == 0 || exceeds(function, inner, room - 1))
    }
    exceeds(function, function.body, SHALLOW)
}

/// Does `work` on a large stack, under the contract's floating-point modes. A panic becomes an internal error.
pub(crate) fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let (while_working, done) = mpsc::channel::<()>();
    let guarded = || {
        let _held = (while_working, FloatEnvironment::enter());
        work()
    };
    thread::scope(|scope| {
        let worker = thread::Builder::new().name("isobit".into()).stack_size(STACK_BYTES).spawn_scoped(scope, guarded);
        let worker = worker.map_err(|cause| {
            let message = format!("cannot start a thread with a stack of {} MB: {cause}", STACK_BYTES >> 20);
            Error::new(crate::ErrorKind::Unavailable, message)
        })?;
        // Only the watched thread can learn that the interpreter should stop.
        let interrupt = Interrupt::of_this_thread();
        while done.recv_timeout(Interrupt::LONGEST_WAIT) == Err(RecvTimeoutError::Timeout) && !interrupt.is_requested()
        {
        }
        worker.join().unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(Error::internal(text.unwrap_or("the compiler panicked")))
        })
    })
}
