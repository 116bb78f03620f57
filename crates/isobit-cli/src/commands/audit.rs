//! `isobit audit`.

use super::conclude;
use crate::failure::Failure;
use isobit_check::audit::{Finding, Kind, audit};
use serde_json::json;
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Audit {
    /// A PTX file, from any compiler
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Audit {
    pub fn execute(&self, stdout: &mut impl Write) -> Result<(), Failure> {
        let refusal = |cause: String| Failure::Input(format!("cannot audit {}: {cause}", self.file.display()));
        let bytes = std::fs::read(&self.file).map_err(|error| refusal(error.to_string()))?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let findings = audit(&text).map_err(|error| refusal(error.to_string()))?;
        let printed = if self.json { self.print_json(&findings, stdout) } else { self.print(&findings, stdout) };
        conclude(printed.and_then(|()| stdout.flush()), findings.is_empty())
    }

    fn print(&self, findings: &[Finding], stdout: &mut impl Write) -> io::Result<()> {
        let file = self.file.display();
        for Finding { line, instruction, kind, remedy, function, source, .. } in findings {
            let origin = source.as_ref().map(|(path, line)| format!(" ({path}:{line})")).unwrap_or_default();
            writeln!(stdout, "{file}:{line}: {}: {instruction} in {function}{origin}: {remedy}", kind.name())?;
        }
        let count =
            |kind: Kind| format!("{} {}", findings.iter().filter(|found| found.kind == kind).count(), kind.name());
        writeln!(stdout, "{}", Kind::ALL.map(count).join(", "))
    }

    fn print_json(&self, findings: &[Finding], stdout: &mut impl Write) -> io::Result<()> {
        let entry = |Finding { line, instruction, kind, remedy, function, source, .. }: &Finding| {
            let source = source.as_ref().map(|(file, line)| json!({"file": file, "line": line}));
            json!({
                "line": line, "kind": kind.name(), "instruction": instruction, "function": function,
                "source": source, "remedy": remedy,
            })
        };
        let findings: Vec<_> = findings.iter().map(entry).collect();
        writeln!(stdout, "{}", json!({"file": self.file.display().to_string(), "findings": findings}))
    }
}
