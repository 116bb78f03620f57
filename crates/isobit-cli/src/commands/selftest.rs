//! `isobit selftest`.

use super::conclude;
use crate::failure::Failure;
use isobit::{Options, Target};
use isobit_check::selftest::{Case, cases};
use serde_json::json;
use std::collections::BTreeSet;
use std::io::{self, Write};

#[derive(clap::Args)]
pub struct Selftest {
    /// Cases or groups of them, such as examples, functions/high or conversions/f16 [default: all]
    #[arg(value_name = "CASE")]
    groups: Vec<String>,
    /// The target to test [default: each that is available here]
    #[arg(long)]
    target: Option<Target>,
    /// The most threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

struct Outcome<'c> {
    case: &'c Case,
    digest: isobit::Result<String>,
}

impl Outcome<'_> {
    fn passed(&self) -> bool {
        self.digest.as_deref().is_ok_and(|digest| Some(digest) == self.case.expected())
    }
}

impl Selftest {
    pub fn execute(&self, stdout: &mut impl Write) -> Result<(), Failure> {
        let targets: Vec<_> = self.target.map_or_else(|| Target::runnable().collect(), |target| vec![target]);
        let cases = self.chosen_cases()?;
        let (mut entries, mut left_out, mut printed, mut all_passed) = (vec![], vec![], Ok(()), true);
        for target in targets {
            let probe = target.probe();
            let heading = match &probe {
                Err(error) if self.target.is_some() => return Err(error.clone().into()),
                Err(error) => Some(format!("is not tested: {error}")),
                Ok(device) => target.is_device().then(|| format!("is {device}")),
            };
            if let Some(heading) = heading.filter(|_| !self.json) {
                printed = printed.and_then(|()| writeln!(stdout, "{target:12}{heading}")).and_then(|()| stdout.flush());
            }
            if let Err(error) = probe {
                left_out.push(json!({"target": target.name(), "reason": error.message()}));
                continue;
            }
            let options = Options::new().target(target).no_cache();
            let options = if let Some(threads) = self.threads { options.threads(threads) } else { options };
            let mut outcomes = vec![];
            for case in &cases {
                match case.run(&options) {
                    Err(error) if error.kind() == isobit::ErrorKind::Call => return Err(error.into()),
                    digest => outcomes.push(Outcome { case, digest }),
                }
            }
            all_passed &= outcomes.iter().all(Outcome::passed);
            if self.json {
                entries.push(json!({"name": target.name(), "cases": outcomes.iter().map(entry).collect::<Vec<_>>()}));
            } else {
                printed = printed.and_then(|()| print(target, &outcomes, stdout));
            }
        }
        if self.json {
            printed = writeln!(stdout, "{}", json!({"passed": all_passed, "targets": entries, "left_out": left_out}));
        }
        conclude(printed.and_then(|()| stdout.flush()), all_passed)
    }

    fn chosen_cases(&self) -> Result<Vec<Case>, Failure> {
        let mut cases = cases();
        if let Some(unknown) = self.groups.iter().find(|group| !cases.iter().any(|case| case.is_among(group))) {
            let groups: BTreeSet<&str> = cases.iter().filter_map(|case| case.name.split('/').next()).collect();
            let groups = Vec::from_iter(groups).join(", ");
            return Err(Failure::Input(format!("there is no case `{unknown}`; the groups are {groups}")));
        }
        cases.retain(|case| self.groups.is_empty() || self.groups.iter().any(|group| case.is_among(group)));
        Ok(cases)
    }
}

fn print(target: Target, outcomes: &[Outcome], stdout: &mut impl Write) -> io::Result<()> {
    for Outcome { case, digest } in outcomes.iter().filter(|outcome| !outcome.passed()) {
        match digest {
            Ok(_) => writeln!(stdout, "{target:12}{} gives other bits", case.name)?,
            Err(error) => writeln!(stdout, "{target:12}{} fails: {error}", case.name)?,
        }
    }
    let passed = outcomes.iter().filter(|outcome| outcome.passed()).count();
    writeln!(stdout, "{target:12}{passed} of {} cases give this release's bits", outcomes.len())?;
    stdout.flush()
}

fn entry(outcome: &Outcome) -> serde_json::Value {
    let error = outcome.digest.as_ref().err().map(ToString::to_string);
    json!({"name": outcome.case.name, "passed": outcome.passed(), "digest": outcome.digest.as_ref().ok(), "error": error})
}
