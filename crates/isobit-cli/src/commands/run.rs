//! `isobit run`.

use super::Compilation;
use crate::arguments::Arguments;
use crate::failure::Failure;
use crate::files::Outputs;
use crate::print;
use crate::values::Input;
use isobit::{Array, Compiled, Kernel, Value};
use serde_json::json;
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    compilation: Compilation,
    /// Save a result and do not print it. Give one for each:
    /// the returned values, then the arrays written in place
    #[arg(long, value_name = "FILE.npy", verbatim_doc_comment)]
    out: Vec<PathBuf>,
    /// Interpret the IR as it stands after this pass for the target
    #[arg(long, value_name = "PASS")]
    after: Option<String>,
}

impl Run {
    pub fn execute(&self, stdout: &mut impl Write) -> Result<(), Failure> {
        let kernel = self.compilation.load()?;
        let mut arguments = Arguments::read(&kernel, &self.compilation.values)?;
        arguments.require_all()?;
        let compiled = self.compilation.compile(&kernel, &arguments.args(), self.after.as_deref())?;
        let names = result_names(&kernel, &compiled);
        self.check_out_count(&names)?;
        let outputs = Outputs::check(&self.out)?;

        let returned = compiled.call(&mut arguments.args())?;
        let mut results = returned.into_iter().map(Value::into_array).collect::<Result<Vec<_>, _>>()?;
        results.extend(arguments.inputs.into_iter().enumerate().filter_map(|(index, input)| match input {
            Some(Input::Array(array)) if compiled.writes(index) => Some(array),
            _ => None,
        }));

        outputs.write(&results)?;
        if self.compilation.json {
            write!(stdout, r#"{{"kernel":{},"target":"{}","results":["#, json!(kernel.name()), compiled.target())?;
            self.print_json(stdout, &names, &results)?;
            writeln!(stdout, "]}}")?;
        } else if self.out.is_empty() {
            for (name, array) in names.iter().zip(&results) {
                let heading = format!("{name}: {} = ", array.annotation());
                write!(stdout, "{heading}")?;
                print::python(stdout, array, heading.chars().count())?;
                writeln!(stdout)?;
            }
        }
        Ok(())
    }

    fn check_out_count(&self, names: &[String]) -> Result<(), Failure> {
        let given = self.out.len();
        if given == 0 || given == names.len() {
            return Ok(());
        }
        Err(Failure::Input(match names {
            [] => "the kernel has no results, so it takes no --out".into(),
            _ => format!("give one --out for each result ({}): {}, not {given}", names.join(", "), names.len()),
        }))
    }

    /// Written piece by piece, so that each number has the digits of its own type.
    fn print_json(&self, to: &mut impl Write, names: &[String], results: &[Array]) -> io::Result<()> {
        for (index, (name, array)) in names.iter().zip(results).enumerate() {
            let (comma, name, shape) = (if index == 0 { "" } else { "," }, json!(name), json!(array.kernel_shape()));
            write!(to, r#"{comma}{{"name":{name},"type":"{}","shape":{shape},"#, array.type_name())?;
            if let Some(path) = self.out.get(index) {
                write!(to, r#""file":{}"#, json!(path.to_string_lossy()))?;
            } else {
                write!(to, r#""value":"#)?;
                print::json(to, array)?;
            }
            write!(to, "}}")?;
        }
        Ok(())
    }
}

/// The returned values, then the arrays that are written in place.
fn result_names(kernel: &Kernel, compiled: &Compiled) -> Vec<String> {
    let written = kernel.parameters().iter().enumerate().filter(|&(index, _)| compiled.writes(index));
    compiled.result_names().into_iter().chain(written.map(|(_, parameter)| parameter.name().to_owned())).collect()
}
