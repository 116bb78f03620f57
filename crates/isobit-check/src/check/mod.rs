//! Runs a kernel in every way that this machine can, compares the bits, and measures the error of its results.

mod errors;
mod json;
mod plot;
mod record;
mod runs;
mod schedules;
mod text;
pub(crate) mod values;

pub use errors::{Accuracy, Errors, Extreme, Spread};
pub use record::{BadRecord, Finding, Record};
pub use runs::{Difference, LeftOut, Run, Verdict};
pub use values::Named;

use isobit::{Arg, Error, Kernel, Options, Result, Target};

/// The work that an effort of 1 allows the interpreter, and the run in high precision: a few seconds each.
const WORK: f64 = 1e8;

/// What to try.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// For compiling. Their target, threads and schedule are replaced.
    pub options: Options,
    /// Only this target, beside the interpreter. It is an error if it does not run here.
    pub target: Option<Target>,
    /// Only this many threads, beside one.
    pub threads: Option<usize>,
    /// Only this schedule, beside the default.
    pub schedule: Option<String>,
    /// The bits of each float in the run that errors are measured against, from 64 to 4096.
    pub precision: usize,
    /// Scales the work that the interpreter may do. It may be infinite.
    pub effort: f64,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { options: Options::new(), target: None, threads: None, schedule: None, precision: 128, effort: 1.0 }
    }
}

impl Settings {
    fn budget(&self) -> u64 {
        (WORK * self.effort) as u64
    }
}

/// What [`check`] found. It displays as text.
#[non_exhaustive]
pub struct Report {
    pub kernel: String,
    /// The text of each file that the kernel comes from.
    pub sources: Vec<String>,
    pub inputs: Vec<Named>,
    /// The names of the inputs that the caller made up, for it to fill in.
    pub seeded: Vec<String>,
    /// A line for each place at which the kernel gives up the same bits.
    pub unreproducible: Vec<String>,
    /// The compiler's other warnings.
    pub warnings: Vec<String>,
    /// The first is the one that the others are compared with.
    pub runs: Vec<Run>,
    pub left_out: Vec<LeftOut>,
    /// Of the first run: the returned values and then the arrays written in place, or how it stopped.
    pub results: std::result::Result<Vec<Named>, Error>,
    pub precision: usize,
    /// For each result, or why there are none.
    pub errors: std::result::Result<Vec<Errors>, String>,
}

impl Report {
    /// Whether all runs gave the same bits, or all stopped.
    pub fn agrees(&self) -> bool {
        self.runs.iter().all(|run| matches!(run.verdict, Verdict::Same))
    }

    pub fn passes(&self) -> bool {
        self.agrees() && self.results.is_ok()
    }
}

/// Every run starts from `args`, which stay as they are. A kernel that stops is a finding, and no error.
pub fn check(kernel: &Kernel, args: &[Arg], settings: &Settings) -> Result<Report> {
    if !(64..=4096).contains(&settings.precision) {
        return Err(Error::call(format!("the precision is from 64 to 4096 bits, not {}", settings.precision)));
    }
    if settings.effort.is_nan() || settings.effort <= 0.0 {
        return Err(Error::call(format!("the effort is a number above zero, not {}", settings.effort)));
    }
    let options = settings.options.clone().schedule("").threads(1).target(Target::Interp);
    let reference = kernel.compile(args, &options)?;
    let call = values::Call::new(kernel, args, &reference);
    let runs::Comparison { runs, left_out, results } = runs::compare(&call, settings)?;
    let errors = match &results {
        Ok(results) => errors::measure(&call, results, settings)?,
        Err(_) => Err("the kernel stops".into()),
    };
    let (unreproducible, warnings) =
        reference.warnings().iter().cloned().partition(|line| line.contains(isobit::NOT_REPRODUCIBLE));
    Ok(Report {
        kernel: kernel.name().into(),
        sources: reference.ir().sources.iter().map(|source| source.text.to_string()).collect(),
        inputs: call.inputs()?,
        seeded: vec![],
        unreproducible,
        warnings,
        runs,
        left_out,
        results,
        precision: settings.precision,
        errors,
    })
}
