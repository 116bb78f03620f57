//! One call on a device: arrays go there, the host program launches, and what was written comes back.

use super::DeviceCode;
use super::transfer::Twin;
use crate::Error;
use crate::call::Operand;
use crate::stack::on_large_stack;
use isobit_ir::{Argument, Capture, DevicePlace, Halt, Output, SiteId};
use isobit_runtime::device::{Parameter, Place, Program, Session};
use isobit_runtime::{Error as DeviceError, Failure, Interrupt};
use std::time::Duration;

/// The scalar results, or why the host program gave none.
type Outcome = Result<Vec<Output>, Halt>;

/// What only some calls ask for.
#[derive(Default)]
pub(crate) struct Manner<'a> {
    /// The caller's own stream.
    pub stream: Option<u64>,
    /// Takes the time of the launches.
    pub time: Option<&'a mut Duration>,
}

impl DeviceCode {
    /// The last `results` operands are returned arrays. The kernel writes all of those, so they are not uploaded.
    pub fn run(&self, operands: &mut [Operand], results: usize, manner: Manner) -> crate::Result<Outcome> {
        let interrupt = Interrupt::of_this_thread();
        let run = || self.run_here(operands, results, manner, interrupt).map_err(Error::from_tool);
        if self.is_deep { on_large_stack(run) } else { run() }
    }

    fn run_here(
        &self,
        operands: &mut [Operand],
        results: usize,
        Manner { stream, time }: Manner,
        interrupt: Interrupt,
    ) -> Result<Outcome, DeviceError> {
        let mut session = self.device.begin(stream)?;
        let inputs = operands.len() - results;
        let (mut arguments, mut written) = (Vec::new(), Vec::new());
        for (number, operand) in operands.iter().enumerate() {
            let (bytes, element, layout) = match operand {
                &Operand::Scalar(bits) => {
                    arguments.push(Argument::Scalar(bits));
                    continue;
                }
                Operand::Device(array) => {
                    let origin =
                        DevicePlace { memory: array.address, offset: array.layout.offset * array.element.bytes() };
                    arguments.push(Argument::Device(origin, array.bytes));
                    arguments.extend(array.layout.strides.iter().map(|&stride| Argument::Scalar(stride as u64)));
                    continue;
                }
                Operand::Read(bytes, element, layout) => (&**bytes, *element, *layout),
                Operand::Write(bytes, element, layout) => (&**bytes, *element, *layout),
            };
            let twin = Twin::allocate(&mut session, element, layout)?;
            if number < inputs {
                twin.upload(&mut session, bytes)?;
            }
            let Place { memory, offset } = twin.origin();
            arguments.push(Argument::Device(DevicePlace { memory, offset }, twin.bytes()));
            arguments.extend(twin.layout.strides.iter().map(|&stride| Argument::Scalar(stride as u64)));
            written.extend(matches!(operand, Operand::Write(..)).then_some((number, twin)));
        }

        if time.is_some() {
            session.start_timer()?;
        }
        let mut requests = Requests { session: &mut session, program: self.program.as_ref(), interrupt, failure: None };
        let outputs = self.host.run(&mut requests, arguments);
        requests.failure.map_or(Ok(()), Err)?;
        if let Some(time) = time {
            *time = session.stop_timer()?;
        }

        for (number, twin) in written.iter().filter(|_| outputs.is_ok()) {
            if let Operand::Write(bytes, ..) = &mut operands[*number] {
                twin.download(&mut session, bytes)?;
            }
        }
        session.synchronize()?;
        Ok(outputs)
    }
}

/// Passes the host program's requests to the device.
struct Requests<'a, 'd> {
    session: &'a mut Session<'d>,
    program: Option<&'a Program>,
    interrupt: Interrupt,
    /// Why the device halted the host program.
    failure: Option<DeviceError>,
}

impl Requests<'_, '_> {
    fn halt(&mut self, failure: DeviceError) -> Halt {
        Halt::Fault(self.failure.insert(failure).to_string())
    }
}

fn place(DevicePlace { memory, offset }: DevicePlace) -> Place {
    Place { memory, offset }
}

impl isobit_ir::Device for Requests<'_, '_> {
    fn allocate(&mut self, bytes: usize) -> Result<Option<u64>, Halt> {
        match self.session.allocate(bytes) {
            Err(DeviceError::Exhausted(_)) => Ok(None),
            outcome => outcome.map(Some).map_err(|failure| self.halt(failure)),
        }
    }

    fn release(&mut self, memory: u64) {
        self.session.release(memory);
    }

    fn read(&mut self, from: DevicePlace, bytes: &mut [u8]) -> Result<(), Halt> {
        self.session.download(place(from), bytes).map_err(|failure| self.halt(failure))
    }

    fn write(&mut self, to: DevicePlace, bytes: &[u8]) -> Result<(), Halt> {
        self.session.upload(place(to), bytes).map_err(|failure| self.halt(failure))
    }

    fn dispatch(&mut self, launch: usize, shape: [[u64; 3]; 2], captures: &[Capture]) -> Result<(), Halt> {
        if self.interrupt.is_requested() {
            return Err(Halt::Stop { site: SiteId(Failure::INTERRUPTED), values: [0; 2] });
        }
        let program = self.program.expect("a host program that launches has a program");
        let parameters = captures.iter().map(|&capture| match capture {
            Capture::Scalar(bits) => Parameter::Scalar(bits),
            Capture::Buffer(origin, element_bytes) => Parameter::Buffer(place(origin), element_bytes),
        });
        match self.session.launch(program, launch, shape, parameters).map_err(|failure| self.halt(failure))? {
            None => Ok(()),
            Some(stop) => Err(Halt::Stop { site: SiteId(stop.site), values: stop.values }),
        }
    }
}
