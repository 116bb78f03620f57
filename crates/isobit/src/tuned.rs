//! The schedules that tuning has found, on disk.
//!
//! Each is a text file: a line that names the format, a comment, and the steps. Nothing evicts them, and their names
//! do not depend on the compiler's build. One that cannot be read or applied gives way to the default schedule.

use crate::backend::{Backend, UnitAxes};
use crate::cache::{is_private, write_privately};
use crate::{Arg, Error, ErrorKind, Kernel, Options, PASSES, Result};
use isobit_passes::Schedule;
use isobit_passes::survey::{SurveyedNest, survey};
use sha2::{Digest, Sha256};
use std::fs;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

const SUBDIRECTORY: &str = "tuned";
const FIRST_LINE: &str = "# isobit schedule, format 1\n";
const MOST_BYTES: u64 = 1 << 20;

/// What a search over a kernel's schedules starts from. Its form is no part of the interface.
#[doc(hidden)]
pub struct SearchSpace {
    pub nests: Vec<SurveyedNest>,
    /// The schedule of the options, with the default steps.
    pub steps: String,
}

impl Kernel {
    /// Keeps the schedule of `options` in their cache. From then on it stands in for the default schedule, for
    /// arguments of these types and layouts on this target and thread count. Gives the file that holds it.
    pub fn store_schedule(&self, args: &[Arg], options: &Options) -> Result<PathBuf> {
        self.with_backend(args, options, |backend, kernel, axes| {
            backend.lower(kernel, axes)?;
            let steps = backend.schedule.to_string().replace("; ", "\n");
            let text = format!("{FIRST_LINE}# {} on {}\n{steps}\n", self.name(), backend.target);
            let paths = backend.tuned_paths(kernel, axes).ok_or_else(|| Error::call("there is no cache to keep it"))?;
            for path in &paths {
                write_privately(path, text.as_bytes()).map_err(|cause| cannot("write", path, cause))?;
            }
            Ok(paths[0].clone())
        })
    }

    /// Undoes [`store_schedule`](Kernel::store_schedule), and says whether there was one.
    pub fn forget_schedule(&self, args: &[Arg], options: &Options) -> Result<bool> {
        self.with_backend(args, options, |backend, kernel, axes| {
            let mut paths = backend.tuned_paths(kernel, axes).into_iter().flatten();
            paths.try_fold(false, |found, path| match fs::remove_file(&path) {
                Err(cause) if !matches!(cause.kind(), NotFound | NotADirectory) => Err(cannot("remove", &path, cause)),
                removed => Ok(found || removed.is_ok()),
            })
        })
    }

    #[doc(hidden)]
    pub fn search_space(&self, args: &[Arg], options: &Options) -> Result<SearchSpace> {
        let place = PASSES.iter().position(|&pass| pass == "schedule").expect("there is such a pass");
        let [before, after] = [PASSES[place - 1], PASSES[place]].map(|pass| options.clone().stop_after(pass));
        Ok(SearchSpace {
            nests: self.with_backend(args, &before, |it, ir, axes| Ok(survey(&it.lower(ir, axes)?.module.entry)))?,
            steps: self.with_backend(args, &after, |it, ir, axes| Ok(it.lower(ir, axes)?.schedule.to_string()))?,
        })
    }
}

impl Backend {
    /// Does `work` under the stored schedule, if none is given and there is one that applies.
    pub fn as_tuned<T>(
        &self,
        kernel: &isobit_ir::Kernel,
        axes: &UnitAxes,
        work: impl Fn(&Backend) -> Result<T>,
    ) -> Result<T> {
        let may_have_one = self.schedule == Schedule::default()
            && self.options.cache.as_ref().is_some_and(|cache| cache.join(SUBDIRECTORY).is_dir());
        let paths = may_have_one.then(|| self.tuned_paths(kernel, axes)).flatten();
        let Some(schedule) = paths.iter().flatten().find_map(|path| read(path)) else { return work(self) };
        match work(&Backend { target: self.target, options: self.options.clone(), schedule }) {
            Err(error) if error.kind() == ErrorKind::Schedule => work(self),
            outcome => outcome,
        }
    }

    /// One file is found by the IR, which outlasts an edit elsewhere in the source. The other is found by the source,
    /// which outlasts a release that makes other IR of it.
    fn tuned_paths(&self, kernel: &isobit_ir::Kernel, axes: &UnitAxes) -> Option<[PathBuf; 2]> {
        let directory = self.options.cache.as_ref()?.join(SUBDIRECTORY);
        let threads = self.options.threads.unwrap_or_else(isobit_runtime::available_threads);
        let mut call = format!("{} {}", kernel.function.name, self.target);
        call += &format!(" {}", if self.target.is_device() { 0 } else { threads });
        call.extend(kernel.function.params().iter().map(|&value| format!(" {}", kernel.function.ty(value))));
        call.extend(axes.iter().map(|axis| axis.map_or(" -".into(), |axis| format!(" {axis}"))));
        let source: String = kernel.sources.iter().map(|source| &*source.text).collect();
        let path = |text| directory.join(format!("{:x}.txt", Sha256::digest(format!("{call}\n{text}"))));
        Some([kernel.function.to_string(), source].map(path))
    }
}

fn read(path: &Path) -> Option<Schedule> {
    fs::metadata(path).ok().filter(|found| found.is_file() && is_private(found) && found.len() <= MOST_BYTES)?;
    fs::read_to_string(path).ok()?.strip_prefix(FIRST_LINE)?.parse().ok()
}

fn cannot(verb: &str, path: &Path, cause: std::io::Error) -> Error {
    Error::call(format!("cannot {verb} {}: {cause}", path.display()))
}
