//! How to compile and run. Only the numerical options bear on the bits of the results.

use crate::{Error, ErrorKind, Llvm, Model, PASSES, Result, Target};
use isobit_emit::Polling;
use isobit_front::{Settings, check_revision};
use isobit_passes::Schedule;
use isobit_runtime::SharedLlvm;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub(crate) static DEFAULT_LLVM: OnceLock<Arc<dyn Llvm>> = OnceLock::new();

/// Makes this the process's LLVM, in place of the library found on the machine. Only the first call counts.
pub fn set_default_llvm(llvm: Arc<dyn Llvm>) {
    DEFAULT_LLVM.get_or_init(|| llvm);
}

/// How to compile and run a kernel.
///
/// Only [`fp_model`](Options::fp_model), [`flush_subnormals`](Options::flush_subnormals),
/// [`max_error`](Options::max_error) and [`numerics`](Options::numerics) bear on the bits of its results. They are the
/// outermost settings: a decorator, a `with ib.fp(…)` or a call's own wins over them.
///
/// ```
/// let options = isobit::Options::new().target(isobit::Target::C).threads(4).schedule("parallel(i)");
/// ```
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(crate) target: Option<Target>,
    pub(crate) threads: Option<usize>,
    schedule: String,
    pub(crate) cuda_device: Option<u16>,
    pub(crate) polling: Polling,
    pub(crate) cache: Option<PathBuf>,
    llvm: Option<Arc<dyn Llvm>>,
    pub(crate) stop_after: Option<String>,
    settings: Settings,
    max_errors: Vec<String>,
    revision: u32,
}

impl Options {
    /// The best target here, all cores, the default schedule, and the cache in `ISOBIT_CACHE_DIR` or else in the
    /// user's cache directory. An empty `ISOBIT_CACHE_DIR` means no cache.
    pub fn new() -> Options {
        let cache = match std::env::var_os("ISOBIT_CACHE_DIR") {
            Some(directory) => (!directory.is_empty()).then(|| directory.into()),
            None => dirs::cache_dir().map(|directory| directory.join("isobit")),
        };
        Options {
            target: None,
            threads: None,
            schedule: String::new(),
            cuda_device: None,
            polling: Polling::Off,
            cache,
            llvm: None,
            stop_after: None,
            settings: Settings::default(),
            max_errors: vec![],
            revision: 1,
        }
    }

    /// This target or an error. With none named, the first of `cpu`, `c` and `interp` that works here is taken, and
    /// [`Compiled::warnings`](crate::Compiled::warnings) says why any was passed over.
    pub fn target(self, target: Target) -> Options {
        Options { target: Some(target), ..self }
    }

    /// At most this many threads, the caller's among them.
    pub fn threads(self, threads: usize) -> Options {
        Options { threads: Some(threads), ..self }
    }

    /// The number of the GPU that `cuda` runs on. By default it is `ISOBIT_CUDA_DEVICE`, or else 0.
    pub fn cuda_device(self, number: u16) -> Options {
        Options { cuda_device: Some(number), ..self }
    }

    /// Makes long loops on a CPU heed an [`Interrupt`](crate::Interrupt). This is for bindings.
    #[doc(hidden)]
    pub fn interruptible(self) -> Options {
        Options { polling: Polling::On, ..self }
    }

    /// Steps such as `split(i, io, ii, factor=8); vectorize(ii)`. With no steps, the default schedule.
    pub fn schedule(self, steps: impl Into<String>) -> Options {
        Options { schedule: steps.into(), ..self }
    }

    /// What the compiler may do with float arithmetic. By default, nothing.
    pub fn fp_model(mut self, model: Model) -> Options {
        self.settings.model = model;
        self
    }

    /// Whether subnormal operands and results become zeros.
    pub fn flush_subnormals(mut self, flush: bool) -> Options {
        self.settings.flush_subnormals = flush;
        self
    }

    /// Adds a request for accuracy: a level such as `medium` or a number of ulps, for all functions but `div` and
    /// `sqrt`, or for those named, as in `low:sqrt,expf,sin.f64`. The narrower request wins, and then the later.
    pub fn max_error(mut self, request: impl Into<String>) -> Options {
        self.max_errors.push(request.into());
        self
    }

    /// Whether an accuracy that cannot be met takes the closest, with a warning, and is no error.
    pub fn best_effort(mut self, best_effort: bool) -> Options {
        self.settings.best_effort = best_effort;
        self
    }

    /// The numerics revision, which pins the bits of the `high`, `medium` and `low` functions. By default it is 1.
    pub fn numerics(self, revision: u32) -> Options {
        Options { revision, ..self }
    }

    /// Keeps compiled code under this directory.
    pub fn cache(self, directory: impl Into<PathBuf>) -> Options {
        Options { cache: Some(directory.into()), ..self }
    }

    /// Neither reads nor writes a cache.
    pub fn no_cache(self) -> Options {
        Options { cache: None, ..self }
    }

    /// Makes machine code with this, and not with the LLVM library found on the machine. What it gives is run.
    pub fn llvm(self, llvm: Arc<dyn Llvm>) -> Options {
        Options { llvm: Some(llvm), ..self }
    }

    /// Lowers the kernel for the target only up to this one of [`PASSES`], and interprets or prints the IR as it then
    /// stands. For `interp` it is lowered as for `cpu:avx2`. This is for finding bugs in the compiler.
    pub fn stop_after(self, pass: impl Into<String>) -> Options {
        Options { stop_after: Some(pass.into()), ..self }
    }

    /// Checks the options, and gives the schedule that they hold.
    pub(crate) fn validate(&self) -> Result<Schedule> {
        if self.threads == Some(0) {
            return Err(Error::call("a kernel needs at least one thread"));
        }
        if let Some(pass) = self.stop_after.as_deref().filter(|pass| !PASSES.contains(pass)) {
            return Err(Error::call(format!("there is no pass `{pass}`; there are {}", PASSES.join(", "))));
        }
        self.schedule.parse().map_err(|error| Error::new(ErrorKind::Schedule, error))
    }

    /// Checks the numerical options, and gives them with their warnings.
    pub(crate) fn settings(&self) -> Result<(Settings, Vec<String>)> {
        check_revision(&self.revision).map_err(Error::call)?;
        let mut settings = self.settings;
        let warnings = settings.set_max_errors(&self.max_errors).map_err(Error::call)?;
        Ok((settings, warnings))
    }

    pub(crate) fn find_llvm(&self) -> Result<&dyn Llvm> {
        match self.llvm.as_ref().or(DEFAULT_LLVM.get()) {
            Some(llvm) => Ok(&**llvm),
            None => Ok(SharedLlvm::find().map_err(Error::from_tool)?),
        }
    }
}

impl std::fmt::Debug for Options {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut shown = f.debug_struct("Options");
        shown.field("target", &self.target).field("threads", &self.threads).field("schedule", &self.schedule);
        shown.field("fp_model", &self.settings.model).field("max_error", &self.max_errors).finish_non_exhaustive()
    }
}

impl Default for Options {
    fn default() -> Options {
        Options::new()
    }
}
