//! Devices: their drivers, and the memory and launches of one call.
//!
//! Only `cuda` and `opencl` know a vendor. Kernels take the stop record and then their captures, as `isobit-emit` says.

mod cuda;
mod driver;
mod opencl;
mod pool;
mod program;
mod session;

pub use cuda::{ptx, set_python_path};
pub use driver::{Handle, Parameter, Place, Properties};
pub use program::{Launch, Program};
pub use session::Session;

use crate::per_process::lock;
use crate::{Error, FloatEnvironment};
use driver::{Driver, Kernel};
use std::collections::BTreeMap;
use std::process;
use std::sync::{Mutex, MutexGuard};

/// An interface to devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Api {
    /// The device of this number, or else the one that the environment chooses.
    Cuda(Option<u16>),
    OpenCl,
}

/// A device that is open. Threads take turns at it.
pub struct Device {
    driver: Box<dyn Driver>,
    state: Mutex<session::State>,
    /// The modules of programs that were dropped, until a session unloads them.
    dropped: Mutex<Vec<(Handle, Vec<Kernel>)>>,
    process: u32,
}

impl Device {
    /// It is opened once, and stays open.
    pub fn open(api: Api) -> Result<&'static Device, Error> {
        static OPEN: Mutex<BTreeMap<Api, Result<&Device, Error>>> = Mutex::new(BTreeMap::new());
        let open = || {
            let _environment = FloatEnvironment::enter();
            let driver = match api {
                Api::Cuda(number) => cuda::open(number)?,
                Api::OpenCl => opencl::open()?,
            };
            let (state, dropped) = Default::default();
            Ok(&*Box::leak(Box::new(Device { driver, state, dropped, process: process::id() })))
        };
        lock(&OPEN).entry(api).or_insert_with(open).clone()
    }

    pub fn properties(&self) -> &Properties {
        self.driver.properties()
    }

    /// Code for [`Program::load`], in any process where [`Properties::version`] is the same.
    pub fn compile(&self, source: &str) -> Result<Vec<u8>, Error> {
        self.check_process()?;
        self.driver.compile(source)
    }

    /// Waits for this thread's turn. The work goes to the caller's stream, if there is one, and may use the caller's
    /// own memory on the device.
    pub fn begin(&self, stream: Option<Handle>) -> Result<Session<'_>, Error> {
        self.check_process()?;
        if Session::is_open_on_this_thread() {
            return Err(Error::Unavailable("a signal handler cannot use a device during another call on one".into()));
        }
        self.begin_with(lock(&self.state), stream)
    }

    fn begin_with<'d>(
        &'d self,
        state: MutexGuard<'d, session::State>,
        stream: Option<Handle>,
    ) -> Result<Session<'d>, Error> {
        let mut session = Session::new(&*self.driver, state, stream)?;
        lock(&self.dropped).drain(..).for_each(|(module, kernels)| session.unload(module, &kernels));
        Ok(session)
    }

    /// It never waits: the caller may hold a lock, such as Python's, that the thread at the device needs.
    fn unload(&self, module: Handle, kernels: Vec<Kernel>) {
        if self.check_process().is_ok() {
            lock(&self.dropped).push((module, kernels));
            if let Some(state) = self.state.try_lock().ok().filter(|_| !Session::is_open_on_this_thread()) {
                self.begin_with(state, None).ok();
            }
        }
    }

    /// A driver's threads, and the thread that held the lock, do not follow a `fork`.
    fn check_process(&self) -> Result<(), Error> {
        if self.process == process::id() {
            return Ok(());
        }
        Err(Error::Unavailable("a device cannot be used after a fork of the process that opened it".into()))
    }
}

/// Refuses a kernel whose blocks would share more bytes than the device has for them.
pub fn check_shared_memory(
    Properties { description, shared_bytes, .. }: &Properties,
    bytes: usize,
) -> Result<(), Error> {
    if bytes <= *shared_bytes {
        return Ok(());
    }
    Err(Error::Unavailable(format!(
        "the kernel needs {bytes} bytes of shared memory in a block, but {description} has {shared_bytes}"
    )))
}
