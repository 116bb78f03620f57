//! From C text to machine code, through the system's compiler.

use crate::os::SYSTEM;
use crate::{Cpu, Error, tool};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

/// They come after any flags in `CC`, and so overrule them.
pub const FLAGS: &[&str] =
    &["-std=c11", "-O2", "-fPIC", "-fno-fast-math", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=default"];

/// Without these, fast math in `CC` links in code that turns flushing on for the whole process.
pub const LINK_FLAGS: &[&str] = &["-O2", "-fno-fast-math", "-fno-unsafe-math-optimizations"];

/// With these, `fma` and the roundings are instructions and not calls.
const AVX2_FLAGS: &[&str] = &["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mlzcnt", "-mpopcnt"];

#[derive(Clone, Debug)]
pub struct CCompiler {
    path: PathBuf,
    flags: Vec<String>,
    fingerprint: String,
}

impl CCompiler {
    /// The command in `CC`, else `cc`. It starts no process.
    pub fn find() -> Result<CCompiler, Error> {
        CCompiler::from_command(&env::var("CC").unwrap_or_default())
    }

    /// A program and its first arguments, parted by spaces. No shell reads them.
    pub fn from_command(command: &str) -> Result<CCompiler, Error> {
        let mut words = command.split_whitespace();
        let program = words.next().unwrap_or(SYSTEM.c_compiler);
        let missing =
            || Error::Unavailable(format!("the C compiler `{program}` was not found: install one, or set CC"));
        let path = search_path(program).ok_or_else(missing)?;
        let fingerprint = tool::fingerprint(&path).map_err(|_| missing())?;
        let machine_flags = if Cpu::Avx2.is_available() { AVX2_FLAGS } else { &[] };
        let flags = words.chain(FLAGS.iter().chain(machine_flags).copied()).map(str::to_owned).collect();
        Ok(CCompiler { path, flags, fingerprint })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Differs between compilers and their flags, for cache keys. It is cheap to get.
    pub fn version(&self) -> String {
        format!("{} {}", self.fingerprint, self.flags.join(" "))
    }

    /// A shared library.
    pub fn library(&self, source: &str) -> Result<Vec<u8>, Error> {
        self.compile(source, &["-shared", "-lm"])
    }

    pub fn assembly(&self, source: &str) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.compile(source, &["-S"])?).into_owned())
    }

    fn compile(&self, source: &str, mode: &[&str]) -> Result<Vec<u8>, Error> {
        let cannot_run = |cause| Error::Unavailable(format!("cannot run {}: {cause}", self.path.display()));
        let cannot_write = |cause| Error::Unavailable(format!("cannot write in the temporary directory: {cause}"));
        let directory = tempfile::TempDir::with_prefix("isobit-").map_err(cannot_write)?;
        let (input, output) = (directory.path().join("kernel.c"), directory.path().join("kernel.out"));
        fs::write(&input, source).map_err(cannot_write)?;
        let run = |threading: &[&str]| {
            let mut command = Command::new(&self.path);
            command.args(&self.flags).args(threading).arg(&input).arg("-o").arg(&output).args(mode);
            command.stdin(Stdio::null()).output().map_err(cannot_run)
        };

        let mut outcome = run(if cfg!(unix) { &["-fopenmp"] } else { &[] })?;
        if !outcome.status.success() {
            // Without OpenMP, the same text launches through the host.
            outcome = run(&[])?;
        }
        if !outcome.status.success() {
            let (path, complaint) = (self.path.display(), String::from_utf8_lossy(&outcome.stderr));
            return Err(Error::Compile(format!("{path} failed ({})\n{complaint}", outcome.status).trim_end().into()));
        }
        fs::read(&output)
            .map_err(|cause: io::Error| Error::Compile(format!("{} wrote no output: {cause}", self.path.display())))
    }
}

fn search_path(program: &str) -> Option<PathBuf> {
    if program.contains(std::path::is_separator) {
        return Some(program.into());
    }
    let names = [program.to_owned(), format!("{program}{}", env::consts::EXE_SUFFIX)];
    let directories = env::var_os("PATH")?;
    env::split_paths(&directories)
        .flat_map(|directory| names.each_ref().map(|name| directory.join(name)))
        .find(|path| path.is_file())
}
