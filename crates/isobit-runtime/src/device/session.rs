//! One thread's turn at a device: the memory, copies and launches of one call.

use super::pool::Pool;
use super::program::clamp;
use super::{Driver, Handle, Kernel, Parameter, Place, Program};
use crate::{Error, Failure, FloatEnvironment};
use std::cell::Cell;
use std::sync::MutexGuard;
use std::time::Duration;

/// Some drivers queue without limit, so a long time loop waits for the device now and then.
const MOST_PENDING_LAUNCHES: u32 = 4096;

thread_local! {
    static IS_OPEN: Cell<bool> = const { Cell::new(false) };
}

/// Claimed, the site, and two values.
type StopRecord = [u64; 4];

/// What lasts from one session to the next.
#[derive(Default)]
pub(super) struct State {
    pool: Pool,
    programs: usize,
    stop_record: Option<Handle>,
    stop_record_is_clear: bool,
    parameters: Vec<Parameter>,
}

/// When it is dropped, the device has finished, and what the session allocated is released.
pub struct Session<'d> {
    driver: &'d dyn Driver,
    state: MutexGuard<'d, State>,
    pending_launches: u32,
    /// A driver may run kernels on the thread that waits for them, or start its workers from it.
    _environment: FloatEnvironment,
}

impl<'d> Session<'d> {
    pub(super) fn new(
        driver: &'d dyn Driver,
        state: MutexGuard<'d, State>,
        stream: Option<Handle>,
    ) -> Result<Self, Error> {
        let _environment = FloatEnvironment::enter();
        driver.enter(stream)?;
        IS_OPEN.set(true);
        Ok(Session { driver, state, pending_launches: 0, _environment })
    }

    pub(super) fn is_open_on_this_thread() -> bool {
        IS_OPEN.get()
    }

    /// Unspecified bytes.
    pub fn allocate(&mut self, bytes: usize) -> Result<Handle, Error> {
        self.state.pool.allocate(self.driver, bytes)
    }

    /// Launches that are pending may still use the memory.
    pub fn release(&mut self, memory: Handle) {
        self.state.pool.release(memory);
    }

    pub fn upload(&mut self, to: Place, bytes: &[u8]) -> Result<(), Error> {
        if bytes.is_empty() { Ok(()) } else { self.driver.upload(to, bytes) }
    }

    pub fn download(&mut self, from: Place, bytes: &mut [u8]) -> Result<(), Error> {
        if !bytes.is_empty() {
            self.driver.download(from, bytes)?;
            self.pending_launches = 0;
        }
        Ok(())
    }

    /// Starts the program's kernel of this number. If that can stop, waits to see whether it has.
    pub fn launch(
        &mut self,
        program: &Program,
        number: usize,
        [blocks, threads]: [[u64; 3]; 2],
        captures: impl Iterator<Item = Parameter>,
    ) -> Result<Option<Failure>, Error> {
        let (kernel, record) = (program.kernels[number], self.clear_stop_record()?);
        let [blocks, threads] = clamp(self.driver.properties(), kernel, blocks, threads);
        let state = &mut *self.state;
        state.parameters.clear();
        state.parameters.extend([Parameter::Stop(record.memory)].into_iter().chain(captures));
        state.stop_record_is_clear = !program.launches[number].stops;
        self.pending_launches += 1;
        self.driver.launch(kernel.handle, blocks, threads, &state.parameters)?;
        if program.launches[number].stops {
            return self.read_stop_record(record);
        }
        if self.pending_launches >= MOST_PENDING_LAUNCHES {
            self.synchronize()?;
        }
        Ok(None)
    }

    /// Waits for the launches, and reports any failure of the device.
    pub fn synchronize(&mut self) -> Result<(), Error> {
        if std::mem::take(&mut self.pending_launches) > 0 { self.driver.synchronize() } else { Ok(()) }
    }

    pub fn start_timer(&mut self) -> Result<(), Error> {
        self.driver.start_timer()
    }

    /// The time that the device took over the launches since `start_timer`, and between them.
    pub fn stop_timer(&mut self) -> Result<Duration, Error> {
        self.driver.stop_timer()
    }

    fn clear_stop_record(&mut self) -> Result<Place, Error> {
        let memory = match self.state.stop_record {
            Some(memory) => memory,
            None => *self.state.stop_record.insert(self.driver.allocate(size_of::<StopRecord>())?),
        };
        let place = Place { memory, offset: 0 };
        if !self.state.stop_record_is_clear {
            self.upload(place, &[0; size_of::<StopRecord>()])?;
        }
        Ok(place)
    }

    fn read_stop_record(&mut self, place: Place) -> Result<Option<Failure>, Error> {
        let mut record = StopRecord::default();
        self.download(place, bytemuck::bytes_of_mut(&mut record))?;
        let [claimed, site, first, second] = record;
        self.state.stop_record_is_clear = claimed == 0;
        Ok((claimed != 0).then_some(Failure { site: site as u32, values: [first, second] }))
    }

    pub(super) fn load(&mut self, code: &[u8], symbols: &[String]) -> Result<(Handle, Vec<Kernel>), Error> {
        self.driver.load(code, symbols).inspect(|_| self.state.programs += 1)
    }

    /// With the last program, the pool's memory goes back to the driver.
    pub(super) fn unload(&mut self, module: Handle, kernels: &[Kernel]) {
        self.driver.unload(module, kernels);
        self.state.programs -= 1;
        if self.state.programs == 0 && self.state.pool.free_idle(self.driver).is_ok() {
            self.state.pool = Pool::default();
        }
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        // Only a call that has failed already leaves launches pending.
        self.synchronize().ok();
        self.state.pool.release_all();
        self.driver.leave();
        IS_OPEN.set(false);
    }
}
