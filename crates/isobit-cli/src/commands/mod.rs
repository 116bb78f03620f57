//! One file for each command, and here the flags that they share.

mod audit;
mod bench;
mod build;
mod check;
mod emit;
mod explain;
mod numerics;
mod run;
mod selftest;
mod targets;
mod tune;

pub use audit::Audit;
pub use bench::Bench;
pub use build::Build;
pub use check::Check;
pub use emit::Emit;
pub use explain::Explain;
pub use run::Run;
pub use selftest::Selftest;
pub use targets::Targets;
pub use tune::Tune;

use crate::failure::{Failure, tell};
use isobit::{Arg, Compiled, Kernel, Module, Options};
use std::io;
use std::path::PathBuf;

/// Which kernel to compile, for which arguments, and how.
#[derive(clap::Args)]
struct Compilation {
    /// A Python file that holds the kernel
    file: PathBuf,
    /// A parameter's value, or a size:
    /// x=0.5  "x=[1, 2]"  x=data.npy  x=data.csv  n=1000
    /// "x=arange(8)"  "x=linspace(0, 1, 50)"  "x=uniform(0, 1, (3, 100))"
    /// "x=f32(arange(8))" gives a type to a parameter with no annotation
    #[arg(value_name = "NAME=VALUE", verbatim_doc_comment)]
    values: Vec<String>,
    /// The kernel or helper, where the file has several
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// interp, cpu, cpu:avx512, cpu:avx2, cpu:neon, c, cuda or opencl; for emit and build also hip or sycl [default: cpu]
    #[arg(long)]
    target: Option<String>,
    /// The most threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// How the loops run, as in "split(i, io, ii, factor=8); vectorize(ii)"
    #[arg(long, value_name = "TEXT")]
    schedule: Option<String>,
    #[command(flatten)]
    numerics: numerics::Numerics,
    /// Neither read nor write the cache of compiled code
    #[arg(long)]
    no_cache: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Compilation {
    fn load(&self) -> Result<Kernel, Failure> {
        let module = Module::load(&self.file)?;
        let (file, kernels) = (self.file.display(), module.kernel_names());
        let names = if kernels.is_empty() { module.helper_names() } else { kernels };
        match (&self.kernel, names.as_slice()) {
            (Some(name), _) | (None, [name]) => Ok(module.kernel(&crate::arguments::identifier(name))?),
            (None, []) => Err(Failure::Input(format!("{file} has no function marked @ib.kernel or @ib.func"))),
            (None, _) => {
                let names = names.join(", ");
                Err(Failure::Input(format!("{file} has several kernels; choose one with --kernel: {names}")))
            }
        }
    }

    fn options(&self, after: Option<&str>) -> Result<Options, Failure> {
        let mut options = self.numerics.apply(Options::new())?.schedule(self.schedule.clone().unwrap_or_default());
        if let Some(target) = &self.target {
            options = options.target(target.parse()?);
        }
        if let Some(threads) = self.threads {
            options = options.threads(threads);
        }
        if let Some(pass) = after {
            options = options.stop_after(pass);
        }
        Ok(if self.no_cache { options.no_cache() } else { options })
    }

    fn compile(&self, kernel: &Kernel, args: &[Arg], after: Option<&str>) -> Result<Compiled, Failure> {
        let compiled = kernel.compile(args, &self.options(after)?)?;
        compiled.warnings().iter().for_each(|warning| tell("warning", warning));
        Ok(compiled)
    }
}

/// How a command that checks something ends. A reader that has stopped early must not turn a finding into success.
fn conclude(printed: io::Result<()>, is_clean: bool) -> Result<(), Failure> {
    match printed {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ if is_clean => Ok(()),
        _ => Err(Failure::Found),
    }
}
