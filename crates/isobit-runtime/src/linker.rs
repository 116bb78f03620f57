//! From C text and objects to a static and a shared library, for any machine of one architecture.

use crate::c_compiler::{FLAGS, LINK_FLAGS};
use crate::os::SYSTEM;
use crate::{Cpu, Error};
use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

/// One member of a library.
pub enum Member {
    /// C, with the flags that it alone needs.
    Source(String, Vec<String>),
    Object(Vec<u8>),
}

/// A C compiler, and the archiver that goes with it.
pub struct Linker {
    command: Vec<String>,
    is_cross: bool,
}

impl Linker {
    /// For this machine's architecture, the command in `CC`. For that of another `cpu`, the one in `ISOBIT_CROSS_CC`.
    pub fn find(cpu: Option<Cpu>) -> Linker {
        let other = cpu.filter(|cpu| !cpu.is_of_this_architecture());
        let usual = other.map_or(SYSTEM.c_compiler.into(), |cpu| cpu.llvm_triple().replace("-unknown", "") + "-gcc");
        let named = env::var(Linker::variable(other.is_some())).ok().filter(|command| !command.trim().is_empty());
        Linker {
            command: named.unwrap_or(usual).split_whitespace().map(str::to_owned).collect(),
            is_cross: other.is_some(),
        }
    }

    /// Whether it can link what LLVM gives, which is ELF for Linux.
    pub fn takes_llvm_objects(&self) -> bool {
        !cfg!(windows) && (self.is_cross || cfg!(target_os = "linux"))
    }

    /// The two libraries, with their files' names. Each member has a name for its file.
    pub fn libraries(&self, name: &str, members: &[(String, Member)]) -> Result<[(String, Vec<u8>); 2], Error> {
        let cannot_work = |cause| Error::Unavailable(format!("cannot use a temporary directory: {cause}"));
        let directory = tempfile::TempDir::with_prefix("isobit-").map_err(cannot_work)?;
        let (place, mut objects) = (directory.path(), vec![]);
        for (stem, member) in members {
            let (source, object) = (format!("{stem}.c"), format!("{stem}.o"));
            match member {
                Member::Object(bytes) => fs::write(place.join(&object), bytes).map_err(cannot_work)?,
                Member::Source(text, flags) => {
                    fs::write(place.join(&source), text).map_err(cannot_work)?;
                    let own = flags.iter().map(String::as_str).chain(["-c", &source, "-o", &object]);
                    self.run(&self.command, FLAGS.iter().copied().chain(own), place)?;
                }
            }
            objects.push(object);
        }

        let objects = || objects.iter().map(String::as_str);
        let suffix = if self.is_cross { ".so" } else { env::consts::DLL_SUFFIX };
        let (archive, shared) = (format!("lib{name}.a"), format!("lib{name}{suffix}"));
        let identity = match suffix {
            ".so" => format!("-Wl,-soname,{shared}"),
            ".dylib" => format!("-Wl,-install_name,@rpath/{shared}"),
            _ => "-static-libgcc".into(),
        };
        let link = LINK_FLAGS.iter().copied().chain(objects()).chain(["-shared", &identity, "-o", &shared, "-lm"]);
        self.run(&self.command, link, place)?;
        let archiver = self.run(&self.command, ["-print-prog-name=ar"], place)?;
        self.run(&[archiver.trim().to_owned()], ["rcs", &archive].into_iter().chain(objects()), place)?;
        let read = |name: String| fs::read(place.join(&name)).map(|bytes| (name, bytes)).map_err(cannot_work);
        Ok([read(archive)?, read(shared)?])
    }

    fn variable(is_cross: bool) -> &'static str {
        if is_cross { "ISOBIT_CROSS_CC" } else { "CC" }
    }

    /// Gives what the command prints.
    fn run(
        &self,
        command: &[String],
        words: impl IntoIterator<Item: AsRef<OsStr>>,
        place: &Path,
    ) -> Result<String, Error> {
        let (program, variable) = (&command[0], Linker::variable(self.is_cross));
        let missing =
            |cause| Error::Unavailable(format!("cannot run `{program}`: {cause}. Install it, or set {variable}"));
        // A relative path is the user's, and not one within `place`.
        let path =
            if program.contains(std::path::is_separator) { std::path::absolute(program) } else { Ok(program.into()) };
        let mut process = Command::new(path.map_err(missing)?);
        let output = process
            .args(&command[1..])
            .args(words)
            .current_dir(place)
            .stdin(Stdio::null())
            .output()
            .map_err(missing)?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(Error::Unavailable(format!(
                "`{program}` failed ({})\n{}",
                output.status,
                complaint.trim_end()
            )));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
