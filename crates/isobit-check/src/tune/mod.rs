//! Searches for a kernel's fastest schedule on given arguments.
//!
//! Each candidate is a small change to one nest of one of the fastest so far. It counts only if it gives the default
//! schedule's bits, and leads only if it beats the leader in alternating runs.

mod mutate;
mod plan;
mod report;
mod search;
mod timer;

pub use report::{Fault, Progress, Tuning};

use isobit::{Arg, Kernel, Options, Result, Target};
use search::Search;
use std::ops::ControlFlow;
use std::time::Duration;

/// What to tune for, and for how long.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Their schedule, if they have one, is tried first. The winner is stored in their cache.
    pub options: Options,
    /// A candidate that has begun is finished, so the search may overrun this.
    pub budget: Duration,
    /// The search also ends after this many.
    pub candidates: usize,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { options: Options::new(), budget: Duration::from_secs(30), candidates: usize::MAX }
    }
}

/// Every run starts from `args`, which stay as they are. `watch` is called after each candidate. If it breaks off the
/// search, there is no result and nothing is stored.
pub fn tune(
    kernel: &Kernel,
    args: &[Arg],
    settings: &Settings,
    mut watch: impl FnMut(&Progress) -> ControlFlow<()>,
) -> Result<Option<Tuning>> {
    let mut search = Search::new(kernel, args, settings)?;
    let (target, options) = (search.target, settings.options.clone().target(search.target));
    // A schedule from an earlier search is not lost to a shorter one.
    let (given, default) = (kernel.search_space(args, &options)?.steps, search.default_steps.clone());
    let stored = kernel.explain(args, &options.clone().schedule(""))?.schedule;
    for steps in [given, stored].into_iter().filter(|steps| *steps != default) {
        search.try_given(&steps)?;
    }
    while target != Target::Interp && search.try_another()? {
        if watch(&search.progress()).is_break() {
            return Ok(None);
        }
    }
    let mut tuning = search.confirm()?;
    tuning.stored = match tuning.schedule.as_str() {
        "" => kernel.forget_schedule(args, &options).map(|_| None),
        steps => kernel.store_schedule(args, &options.schedule(steps)).map(Some),
    };
    Ok(Some(tuning))
}
