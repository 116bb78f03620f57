//! `isobit tune`.

use super::bench::parse_seconds;
use super::{Compilation, conclude};
use crate::arguments::Arguments;
use crate::failure::{Failure, tell};
use isobit::{Arg, Kernel};
use isobit_check::tune::{Progress, Settings, tune};
use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::time::Duration;

#[derive(clap::Args)]
#[command(
    mut_arg("schedule", |arg| arg.help("A schedule to try first, and to search on from")),
    mut_arg("no_cache", |arg| arg.help("Only print the winner"))
)]
pub struct Tune {
    #[command(flatten)]
    compilation: Compilation,
    /// The time to spend
    #[arg(long, value_name = "S", default_value = "30", value_parser = parse_seconds)]
    seconds: Duration,
    /// Stop after this many schedules, even if there is time left
    #[arg(long, value_name = "N")]
    candidates: Option<usize>,
    /// Remove the stored schedule, and search for none
    #[arg(long, conflicts_with_all = ["seconds", "candidates", "schedule", "no_cache"])]
    forget: bool,
}

impl Tune {
    pub fn execute(&self, stdout: &mut impl Write) -> Result<(), Failure> {
        let kernel = self.compilation.load()?;
        let mut arguments = Arguments::read(&kernel, &self.compilation.values)?;
        let seeded = arguments.seed_missing()?;
        let (args, options) = (arguments.args(), self.compilation.options(None)?);
        if self.forget {
            let forgotten = kernel.forget_schedule(&args, &options)?;
            if self.compilation.json {
                return Ok(writeln!(
                    stdout,
                    "{}",
                    serde_json::json!({"kernel": kernel.name(), "forgotten": forgotten})
                )?);
            }
            let verb = if forgotten { "no longer has a" } else { "has no" };
            return Ok(writeln!(stdout, "{} {verb} stored schedule for such a call", kernel.name())?);
        }
        kernel.warnings(&args, &options)?.iter().for_each(|warning| tell("warning", warning));
        if self.compilation.values.is_empty() && !seeded.is_empty() {
            tell("warning", format!("tuning on made-up inputs of {}; give your own sizes", shapes(&kernel, &args)));
        }

        let mut settings = Settings::default();
        (settings.options, settings.budget) = (options, self.seconds);
        settings.candidates = self.candidates.unwrap_or(settings.candidates);
        let tuning = tune(&kernel, &args, &settings, |progress| show(Some(progress)));
        _ = show(None);
        let tuning = tuning?.expect("nothing breaks off the search");
        let text = if self.compilation.json { format!("{}\n", tuning.to_json()) } else { tuning.to_string() };
        if let (true, Err(error)) = (self.compilation.json && !self.compilation.no_cache, &tuning.stored) {
            tell("warning", format!("the schedule is not stored: {error}"));
        }
        conclude(write!(stdout, "{text}").and_then(|()| stdout.flush()), tuning.faults.is_empty())
    }
}

fn shapes(kernel: &Kernel, args: &[Arg]) -> String {
    let sizes = kernel.size_names().iter().zip(kernel.sizes(args).unwrap_or_default());
    let known: Vec<String> = sizes.filter_map(|(name, size)| Some(format!("{name}={}", size?))).collect();
    if known.is_empty() { "no particular size".into() } else { known.join(" ") }
}

/// Rewrites the terminal's last line.
fn show(progress: Option<&Progress>) -> ControlFlow<()> {
    if io::stderr().is_terminal() {
        write!(io::stderr(), "\r{}\x1b[K", progress.map(Progress::to_string).unwrap_or_default()).ok();
    }
    ControlFlow::Continue(())
}
