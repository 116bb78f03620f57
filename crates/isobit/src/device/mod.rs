//! A kernel on a device: its launches are compiled for the device, and its host program is interpreted.

mod array;
mod launches;
mod probe;
mod run;
mod transfer;

pub use array::DeviceArray;
pub(crate) use run::Manner;

use crate::cache::{Entry, load_or_compile};
use crate::library::Routines;
use crate::{Error, ErrorKind, Options, Result, Target};
use isobit_emit::Language;
use isobit_ir::{HostProgram, Module};
use isobit_runtime::device::{Api, Device, Launch, Program};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

/// A device that has been seen to round as the contract says.
#[derive(Clone, Copy)]
pub(crate) struct Trusted {
    device: &'static Device,
    language: Language,
}

pub(crate) struct DeviceCode {
    device: &'static Device,
    host: HostProgram,
    /// `None` if nothing is launched.
    program: Option<Program>,
    /// Whether the host program nests so deeply that it needs a large stack.
    is_deep: bool,
    pub cached: bool,
}

impl Trusted {
    /// A device is probed until it has passed once in this process.
    pub fn open(target: Target, options: &Options) -> Result<Trusted> {
        static PASSED: Mutex<Vec<Api>> = Mutex::new(Vec::new());
        let (api, language) = match target {
            Target::Cuda => (Api::Cuda(options.cuda_device), Language::Cuda),
            Target::OpenCl => (Api::OpenCl, Language::OpenCl),
            _ => {
                let message = format!("isobit does not run `{target}`: `isobit emit` prints source for your own build");
                return Err(Error::new(ErrorKind::Unavailable, message));
            }
        };
        let this = Trusted { device: Device::open(api).map_err(Error::from_tool)?, language };
        let mut passed = PASSED.lock().unwrap_or_else(PoisonError::into_inner);
        if !passed.contains(&api) {
            probe::probe(this, options.cache.as_deref())?;
            passed.push(api);
        }
        Ok(this)
    }

    pub fn description(self) -> String {
        let properties = self.device.properties();
        format!("{}{}", properties.description, if properties.has_f64 { "" } else { ", without f64" })
    }

    pub fn build(self, module: &Module, cache: Option<&Path>) -> Result<DeviceCode> {
        let host = HostProgram::new(module, &Routines).map_err(Error::internal)?;
        let launches = launches::describe(module, host.launches(), self.device.properties())?;
        let loaded = (!launches.is_empty()).then(|| self.load(module, &launches, cache)).transpose()?;
        let (program, cached) = loaded.unzip();
        let is_deep = crate::stack::is_deep(&module.entry);
        Ok(DeviceCode { device: self.device, host, program, is_deep, cached: cached.unwrap_or(false) })
    }

    /// With whether the code came from the cache.
    fn load(self, module: &Module, launches: &[Launch], cache: Option<&Path>) -> Result<(Program, bool)> {
        let source = isobit_emit::device(module, self.language);
        let entry = cache.map(|cache| Entry::new(cache, &[&source, &self.device.properties().version]));
        let load = |code: &[u8]| Program::load(self.device, code, launches);
        load_or_compile(entry, load, || self.device.compile(&source).map_err(Error::from_tool))
    }
}
