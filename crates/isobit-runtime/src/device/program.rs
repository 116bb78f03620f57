//! Kernels that are loaded on a device, and the shapes in which it can launch them.

use super::{Device, Handle, Kernel, Properties};
use crate::Error;

/// One kernel of a program, and what it asks of a device.
#[derive(Clone, Debug)]
pub struct Launch {
    pub symbol: String,
    /// The threads of a block, if the code is written for exactly so many. Otherwise any shape does the same work.
    pub threads: Option<u64>,
    /// Whether it may write the stop record.
    pub stops: bool,
}

/// Any number of threads may use it. See the crate's comment for the trust placed in it.
pub struct Program {
    device: &'static Device,
    module: Handle,
    pub(super) kernels: Vec<Kernel>,
    pub(super) launches: Vec<Launch>,
}

impl Program {
    /// Loads what [`Device::compile`] gave.
    pub fn load(device: &'static Device, code: &[u8], launches: &[Launch]) -> Result<Program, Error> {
        let symbols: Vec<String> = launches.iter().map(|launch| launch.symbol.clone()).collect();
        let (module, kernels) = device.begin(None)?.load(code, &symbols)?;
        let program = Program { device, module, kernels, launches: launches.into() };
        let Properties { description, most_threads, .. } = device.properties();
        for (launch, kernel) in launches.iter().zip(&program.kernels) {
            let most = kernel.most_threads.min(most_threads[0]);
            if let Some(threads) = launch.threads.filter(|&threads| threads > most) {
                return Err(Error::Unavailable(format!(
                    "the kernel needs {threads} threads in a block, but {description} allows it {most}"
                )));
            }
        }
        Ok(program)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.device.unload(self.module, std::mem::take(&mut self.kernels));
    }
}

/// The blocks and threads, cut down to what the device takes. A kernel's loops stride over what is left out.
pub(super) fn clamp(limits: &Properties, kernel: Kernel, blocks: [u64; 3], threads: [u64; 3]) -> [[u64; 3]; 2] {
    let mut room = kernel.most_threads.max(1);
    let fitted = [0, 1, 2].map(|axis| {
        let count = threads[axis].min(limits.most_threads[axis]).min(room).max(1);
        room /= count;
        count
    });
    let blocks = [0, 1, 2].map(|axis| {
        let widened = blocks[axis].saturating_mul(threads[axis].div_ceil(fitted[axis]));
        widened.min(limits.most_blocks[axis]).max(1)
    });
    [blocks, fitted]
}
