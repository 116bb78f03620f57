//! `isobit check`.

use super::{Compilation, conclude};
use crate::arguments::{Arguments, ODD_SIZES};
use crate::failure::{Failure, tell};
use crate::files::{Outputs, has_extension};
use isobit_check::check::{BadRecord, Finding, Record, Report, Settings, check};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(
    mut_arg("target", |arg| arg.help("Compare only this target with the interpreter [default: each that runs here]")),
    mut_arg("threads", |arg| arg.help("Compare only this many threads with one [default: 2 and 5]")),
    mut_arg("schedule", |arg| arg.help("Compare only this schedule with the default [default: a few unlike it]"))
)]
pub struct Check {
    #[command(flatten)]
    compilation: Compilation,
    /// Write digests of the source, the inputs and the results
    #[arg(long, value_name = "FILE.json", conflicts_with = "against")]
    save: Option<PathBuf>,
    /// Verify the digests that --save wrote, here or on another machine
    #[arg(long, value_name = "FILE.json")]
    against: Option<PathBuf>,
    /// Draw each element's error
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// The bits of each float in the run that errors are measured against
    #[arg(long, value_name = "BITS", default_value_t = 128, value_parser = clap::value_parser!(u16).range(64..=4096))]
    precision: u16,
    /// Scales the few seconds that the interpreter and the run in high precision may each take; inf is no limit
    #[arg(long, value_name = "N", default_value_t = 1.0, value_parser = parse_effort)]
    effort: f64,
}

impl Check {
    pub fn execute(&self, stdout: &mut impl Write) -> Result<(), Failure> {
        let kernel = self.compilation.load()?;
        let mut arguments = Arguments::read(&kernel, &self.compilation.values)?;
        let seeded = arguments.seed_missing_with(ODD_SIZES)?;
        let saved = self.against.as_deref().map(read_record).transpose()?;
        self.check_file_names()?;
        let (record_file, plot_file) =
            (Outputs::of_any_kind(self.save.as_slice())?, Outputs::of_any_kind(self.plot.as_slice())?);

        let mut report = check(&kernel, &arguments.args(), &self.settings()?)?;
        report.seeded = seeded.iter().map(|&index| kernel.parameters()[index].name().into()).collect();
        report.warnings.iter().for_each(|warning| tell("warning", warning));

        let wants_record = self.save.is_some() || saved.is_some();
        let record = wants_record.then(|| Record::of(&report, command_arguments())).flatten();
        let findings = record.as_ref().zip(saved.as_ref()).map(|(record, saved)| record.verify(saved));
        let is_verified = findings.iter().flatten().all(|finding| finding.differences.is_empty());
        match &record {
            Some(record) => record_file.write_text(&record.to_string())?,
            None if wants_record => tell("warning", "the kernel has no one set of results to save or to verify"),
            None => {}
        }
        match self.plot.as_ref().map(|path| (path, report.plot())) {
            Some((_, Some(picture))) => plot_file.write_text(&picture)?,
            Some((path, None)) => {
                tell("warning", format!("no float's error is known, so {} is not written", path.display()))
            }
            None => {}
        }
        let printed =
            self.print(stdout, &report, findings.as_ref().map(|all| &all[..]).zip(saved.as_ref()), is_verified);
        conclude(printed.and_then(|()| stdout.flush()), report.passes() && is_verified)
    }

    fn settings(&self) -> Result<Settings, Failure> {
        let compilation = &self.compilation;
        let mut settings = Settings::default();
        settings.options = compilation.options(None)?;
        settings.target = compilation.target.as_deref().map(str::parse).transpose()?;
        (settings.threads, settings.schedule) = (compilation.threads, compilation.schedule.clone());
        (settings.precision, settings.effort) = (self.precision.into(), self.effort);
        Ok(settings)
    }

    /// A slip of the hand must not replace a kernel or its data.
    fn check_file_names(&self) -> Result<(), Failure> {
        let (path, cause) = match (&self.save, &self.plot) {
            (Some(path), _) if !has_extension(path, "json") => (path, "--save takes a file whose name ends in .json"),
            (_, Some(path)) if !has_extension(path, "svg") => (path, "--plot takes a file whose name ends in .svg"),
            _ => return Ok(()),
        };
        Err(Failure::Input(format!("cannot write {}: {cause}", path.display())))
    }

    fn print(
        &self,
        to: &mut impl Write,
        report: &Report,
        against: Option<(&[Finding], &Record)>,
        is_verified: bool,
    ) -> io::Result<()> {
        if self.compilation.json {
            let mut json = report.to_json();
            json["against"] = against.map(|(findings, _)| Finding::to_json(findings)).into();
            json["passed"] = (report.passes() && is_verified).into();
            return writeln!(to, "{json}");
        }
        write!(to, "{report}")?;
        let Some(((findings, saved), path)) = against.zip(self.against.as_ref()) else { return Ok(()) };
        writeln!(to, "\nAgainst {}:", path.display())?;
        for Finding { part, differences, .. } in findings {
            match &differences[..] {
                [] => writeln!(to, "  {part:12}the same")?,
                _ => writeln!(to, "  {part:12}{:11}{}", "DIFFERENT", differences.join("; "))?,
            }
        }
        if !is_verified {
            writeln!(to, "To check as it was saved: isobit {}", verifying_command(&saved.arguments, path))?;
        }
        Ok(())
    }
}

fn read_record(path: &Path) -> Result<Record, Failure> {
    let record = std::fs::read(path)
        .map_err(|error| error.to_string())
        .and_then(|bytes| encoding_rs::UTF_8.decode(&bytes).0.parse().map_err(|cause: BadRecord| cause.to_string()));
    record.map_err(|cause| Failure::Input(format!("cannot read {}: {cause}", path.display())))
}

/// The command that saved a record, for a shell, but verifying it.
fn verifying_command(saved: &[String], record: &Path) -> String {
    let (mut words, record) = (saved.iter().map(String::as_str), record.to_string_lossy());
    let mut kept = vec![];
    while let Some(word) = words.next() {
        match word {
            "--save" => drop(words.next()),
            _ => kept.extend((!word.starts_with("--save=")).then_some(word)),
        }
    }
    let is_plain = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_=./:,+".contains(c));
    let quote = |word| if is_plain(word) { word.into() } else { format!("'{}'", str::replace(word, '\'', r"'\''")) };
    kept.into_iter().chain(["--against", &record]).map(quote).collect::<Vec<String>>().join(" ")
}

fn command_arguments() -> Vec<String> {
    std::env::args_os().skip_while(|word| word != "check").map(|word| word.to_string_lossy().into()).collect()
}

fn parse_effort(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&effort| effort > 0.0).ok_or("write a number above zero, or inf")
}
