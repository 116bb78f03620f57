//! `isobit explain`.

use super::Compilation;
use crate::arguments::Arguments;
use crate::failure::Failure;
use std::io::Write;

#[derive(clap::Args)]
pub struct Explain {
    #[command(flatten)]
    compilation: Compilation,
}

impl Explain {
    pub fn execute(&self, stdout: &mut impl Write) -> Result<(), Failure> {
        let kernel = self.compilation.load()?;
        let mut arguments = Arguments::read(&kernel, &self.compilation.values)?;
        arguments.require_types()?;
        let explanation = kernel.explain(&arguments.args(), &self.compilation.options(None)?)?;
        if !self.compilation.json {
            return Ok(writeln!(stdout, "{explanation}")?);
        }
        Ok(writeln!(stdout, "{}", isobit_check::explanation::to_json(&explanation))?)
    }
}
