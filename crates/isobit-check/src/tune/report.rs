//! What a search says while it runs, and at its end.

use isobit::{Error, Target};
use serde_json::{Value, json};
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

const BAR_WIDTH: usize = 24;

/// It displays as a line with a bar, of the same width each time.
#[non_exhaustive]
pub struct Progress {
    /// From 0 to 1.
    pub done: f64,
    pub candidates: usize,
    pub fastest: Duration,
    pub speedup: f64,
}

/// What [`tune`](super::tune) found. It displays as text.
#[non_exhaustive]
pub struct Tuning {
    pub kernel: String,
    pub target: Target,
    /// Empty if none was clearly faster than the default.
    pub schedule: String,
    pub time: Duration,
    pub default_time: Duration,
    /// Those that the compiler accepted.
    pub candidates: usize,
    pub faults: Vec<Fault>,
    /// The file that holds the winner, unless that is the default, or why it could not be stored.
    pub stored: Result<Option<PathBuf>, Error>,
}

/// A candidate that was thrown out. Unless the kernel gives up the same bits by its own settings, it shows a bug in isobit.
#[non_exhaustive]
pub struct Fault {
    pub schedule: String,
    pub problem: String,
}

fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Progress { done, candidates, fastest, speedup } = *self;
        let (bar, fastest) = ("#".repeat((done * BAR_WIDTH as f64).round() as usize), milliseconds(fastest));
        write!(f, "[{bar:BAR_WIDTH$}] {candidates:5} tried, {fastest:10.4} ms, {speedup:5.2} times as fast")
    }
}

impl Tuning {
    /// What `isobit tune --json` prints.
    #[doc(hidden)]
    pub fn to_json(&self) -> Value {
        let faults = self.faults.iter().map(|fault| json!({"schedule": fault.schedule, "problem": fault.problem}));
        json!({
            "kernel": self.kernel, "target": self.target.name(), "schedule": self.schedule,
            "tuned_ms": milliseconds(self.time), "default_ms": milliseconds(self.default_time),
            "candidates": self.candidates, "faults": faults.collect::<Vec<_>>(),
            "file": self.stored.iter().flatten().next().map(|path| path.to_string_lossy()),
        })
    }
}

impl fmt::Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Tuning { kernel, target, schedule, candidates, .. } = self;
        let (time, default) = (milliseconds(self.time), milliseconds(self.default_time));
        let same = if self.faults.is_empty() { ", all with the default's bits" } else { "" };
        writeln!(f, "{kernel} on {target}: {candidates} schedules tried{same}")?;
        for Fault { schedule, problem } in &self.faults {
            writeln!(f, "THROWN OUT `{schedule}`: {problem}")?;
        }
        writeln!(f, "default {default:12.4} ms")?;
        if schedule.is_empty() {
            writeln!(f, "None is clearly faster, so later runs use the default.")?;
        } else {
            writeln!(f, "tuned   {time:12.4} ms, {:.2} times as fast\n\n{schedule}\n", default / time)?;
        }
        match &self.stored {
            Ok(None) => Ok(()),
            Ok(Some(path)) => writeln!(f, "Later runs use it. It is in {}", path.display()),
            Err(error) => writeln!(f, "It is not stored: {error}"),
        }
    }
}
