//! Stops the long calls of one thread, which for Python is the one that handles signals.
//!
//! Loops read one flag. A timer raises it ten times a second, and the watched thread then asks its owner whether to stop.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(100);

/// No timer runs while it is raised, so a process that calls no kernel has none.
static DUE: AtomicU32 = AtomicU32::new(1);
static NEVER_DUE: AtomicU32 = AtomicU32::new(0);
static IS_STOPPING: AtomicBool = AtomicBool::new(false);

thread_local! {
    static SHOULD_STOP: Cell<Option<fn() -> bool>> = const { Cell::new(None) };
}

/// Whether the calls of a thread should stop. Any thread that works for those calls may ask.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Interrupt(&'static AtomicU32);

impl Interrupt {
    /// How long a thread that waits for others may go without [`is_requested`](Interrupt::is_requested).
    pub const LONGEST_WAIT: Duration = Duration::from_millis(20);

    /// Makes this thread's calls ask `should_stop`, on this thread. One thread in a process may be watched, and it
    /// must call this again after a `fork`, and after each stop: until then all its calls stop.
    pub fn watch_this_thread(should_stop: fn() -> bool) {
        SHOULD_STOP.set(Some(should_stop));
        IS_STOPPING.store(false, Relaxed);
        DUE.store(1, Relaxed);
    }

    /// That of the calls that this thread makes.
    pub fn of_this_thread() -> Interrupt {
        Interrupt(if SHOULD_STOP.get().is_some() { &DUE } else { &NEVER_DUE })
    }

    pub fn is_watched(self) -> bool {
        std::ptr::eq(self.0, &DUE)
    }

    /// It usually costs one load.
    #[inline]
    pub fn is_requested(self) -> bool {
        self.0.load(Relaxed) != 0 && ask()
    }
}

#[cold]
fn ask() -> bool {
    if let Some(should_stop) = SHOULD_STOP.get().filter(|_| !IS_STOPPING.load(Relaxed)) {
        DUE.store(0, Relaxed);
        if should_stop() {
            IS_STOPPING.store(true, Relaxed);
            DUE.store(1, Relaxed);
        } else {
            let timer = || {
                thread::sleep(PERIOD);
                DUE.store(1, Relaxed);
            };
            if thread::Builder::new().name("isobit-timer".into()).spawn(timer).is_err() {
                // With no timer, every poll asks.
                DUE.store(1, Relaxed);
            }
        }
    }
    IS_STOPPING.load(Relaxed)
}
