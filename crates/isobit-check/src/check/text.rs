//! A report for people to read.

use super::{Errors, Extreme, Named, Report, Run, Spread, Verdict};
use isobit::Number;
use std::fmt::{self, Formatter};

impl fmt::Display for Report {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let describe = |input: &Named| match input.array.shape() {
            [] => format!("{}: {} = {}", input.name, input.array.annotation(), input.number(0)),
            _ => format!("{}: {}", input.name, input.array.annotation()),
        };
        write!(f, "{}({})", self.kernel, self.inputs.iter().map(describe).collect::<Vec<_>>().join(", "))?;
        if !self.seeded.is_empty() {
            write!(f, ", with seeded values for {}", self.seeded.join(", "))?;
        }
        writeln!(f, "\n")?;
        self.write_runs(f)?;
        self.write_verdict(f)?;
        match (&self.results, &self.errors) {
            (Ok(results), Ok(errors)) if !results.is_empty() => {
                writeln!(f, "\nErrors, against the same kernel in {}-bit arithmetic:", self.precision)?;
                results.iter().zip(errors).try_for_each(|(result, errors)| write_errors(f, result, errors))
            }
            (Ok(_), Err(reason)) => writeln!(f, "\nErrors were not measured in high precision: {reason}."),
            _ => Ok(()),
        }
    }
}

impl Report {
    fn write_runs(&self, f: &mut Formatter) -> fmt::Result {
        for runs in self.runs.chunk_by(|a, b| a.target == b.target) {
            let target = runs[0].target;
            let outcome = match runs.iter().filter(|run| !matches!(run.verdict, Verdict::Same)).count() {
                0 if self.results.is_err() => "stops",
                0 if target == self.runs[0].target && runs.len() == 1 => "the reference",
                0 => "same bits",
                _ => "DIFFERS",
            };
            writeln!(f, "{}", format!("  {target:12}{outcome:11}{}", coverage(runs)).trim_end())?;
        }
        for left in &self.left_out {
            let reason = left.reason.lines().next().unwrap_or_default();
            let reason = if left.target == isobit::Target::Interp { reason } else { first_clause(reason) };
            writeln!(f, "  {:12}{:11}{reason}", left.target, "left out")?;
        }
        writeln!(f)
    }

    fn write_verdict(&self, f: &mut Formatter) -> fmt::Result {
        let dissenters: Vec<&Run> = self.runs.iter().filter(|run| !matches!(run.verdict, Verdict::Same)).collect();
        let (all, first) = (self.runs.len(), &self.runs[0]);
        match (dissenters.first(), &self.results) {
            (None, Ok(_)) if all == 1 => writeln!(f, "There was one run, so no bits were compared.")?,
            (None, Ok(_)) => writeln!(f, "All {all} runs give the same bits.")?,
            (None, Err(error)) => writeln!(f, "The kernel stops in every run: {error}")?,
            (Some(run), results) => {
                writeln!(
                    f,
                    "{} of {all} runs differ from {}. The first is {}:",
                    dissenters.len(),
                    name(first),
                    name(run)
                )?;
                match (&run.verdict, results) {
                    (Verdict::Differs(difference), Ok(results)) => {
                        let (result, element) = (&results[difference.result], difference.element);
                        let (got, want) = (with_bits(difference.got), with_bits(result.number(element)));
                        writeln!(f, "  {} is {got}, not {want}", result.place(element))?;
                        let total: usize = results.iter().map(Named::count).sum();
                        writeln!(f, "  it differs in {} of {}", difference.count, counted(total, "element"))?;
                    }
                    (Verdict::Stops(error), _) => writeln!(f, "  it alone stops: {error}")?,
                    (_, Err(error)) => writeln!(f, "  it finishes, where the other stops: {error}")?,
                    _ => {}
                }
            }
        }
        if !self.unreproducible.is_empty() {
            writeln!(f, "The kernel is not reproducible, so its bits may differ between targets and machines:")?;
        }
        self.unreproducible.iter().try_for_each(|line| writeln!(f, "  {line}"))
    }
}

fn write_errors(f: &mut Formatter, result: &Named, errors: &Errors) -> fmt::Result {
    write!(f, "  {}: {}", result.name, result.array.annotation())?;
    if errors.measured < result.count() {
        write!(f, ", from a sample of {}, as all would be too slow", counted(errors.measured, "element"))?;
    }
    writeln!(f)?;
    let example = |at: &Extreme| {
        format!(
            "{} is {}, for {}",
            result.place(at.element),
            result.number(at.element),
            at.digits(result.array.element())
        )
    };
    if let Some(accuracy) = &errors.accuracy {
        for (unit, Spread { largest, mean, at }) in [("ulps", &accuracy.ulps), ("absolute", &accuracy.absolute)] {
            let example = if *largest > 0.0 { example(at) } else { String::new() };
            let line = format!("    {unit:10}largest {:10}mean {:10}{example}", figure(*largest), figure(*mean));
            writeln!(f, "{}", line.trim_end())?;
        }
    }
    let count = counted(errors.mismatches, "element");
    match (&errors.first_mismatch, result.array.element().is_float()) {
        (Some(at), true) => writeln!(f, "    infinite or NaN on one side only: {count}; {}", example(at)),
        (Some(at), false) => writeln!(f, "    not the same in {count}; {}", example(at)),
        (None, _) if errors.accuracy.is_none() && errors.measured > 0 => writeln!(f, "    the same"),
        (None, _) => Ok(()),
    }
}

/// As in `3 schedules; 1, 2, 5 threads`.
fn coverage(runs: &[Run]) -> String {
    if runs[0].target == isobit::Target::Interp {
        return String::new();
    }
    let schedules = counted(runs.chunk_by(|a, b| a.schedule == b.schedule).count(), "schedule");
    let default = runs.iter().filter(|run| run.schedule.is_empty());
    match &default.filter_map(|run| Some(run.threads?.to_string())).collect::<Vec<_>>()[..] {
        [] => schedules,
        [_] => format!("{schedules}; 1 thread"),
        counts => format!("{schedules}; {} threads", counts.join(", ")),
    }
}

/// A run as the flags that repeat it.
fn name(run: &Run) -> String {
    let threads = run.threads.filter(|_| run.target != isobit::Target::Interp);
    let threads = threads.map(|threads| format!(" --threads {threads}")).unwrap_or_default();
    let schedule = if run.schedule.is_empty() { String::new() } else { format!(" --schedule \"{}\"", run.schedule) };
    format!("`--target {}{threads}{schedule}`", run.target)
}

/// `isobit targets` has the rest.
fn first_clause(reason: &str) -> &str {
    [": ", "; ", ". "].iter().filter_map(|end| reason.find(end)).min().map_or(reason, |end| &reason[..end])
}

fn with_bits(number: Number) -> String {
    format!("{number} ({:#0width$x})", number.bits(), width = 2 + 2 * number.ty().bytes())
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// To about three digits.
pub(super) fn figure(x: f64) -> String {
    match x.abs() {
        0.0 => "0".into(),
        0.01..10.0 => format!("{x:.3}"),
        10.0..1000.0 => format!("{x:.1}"),
        _ => format!("{x:.2e}"),
    }
}
