//! Compiled code on disk.
//!
//! An entry is the checksum of its key and its code, then the code. It appears by a rename, and is believed only if the
//! checksum holds and nobody else could have written it. Any trouble is a miss, never an error.

use sha2::{Digest, Sha256};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Names the format. Nothing outside this directory is ever removed.
const SUBDIRECTORY: &str = "code-1";

/// The entries whose names begin alike form one of sixteen groups, so that trimming looks at few files.
const GROUP_BYTES: u64 = 16 << 20;
const GROUP_ENTRIES: usize = 256;

/// The place of one piece of code, whether or not it is there yet.
pub(crate) struct Entry {
    directory: PathBuf,
    name: String,
}

/// Loads the entry's code, or else compiles, loads and keeps it. It also says whether the code came from the cache.
pub(crate) fn load_or_compile<Program>(
    entry: Option<Entry>,
    load: impl Fn(&[u8]) -> Result<Program, isobit_runtime::Error>,
    compile: impl FnOnce() -> crate::Result<Vec<u8>>,
) -> crate::Result<(Program, bool)> {
    if let Some(program) = entry.as_ref().and_then(Entry::read).and_then(|code| load(&code).ok()) {
        return Ok((program, true));
    }
    let code = compile()?;
    let program = load(&code).map_err(crate::Error::from_tool)?;
    if let Some(entry) = entry {
        entry.write(&code);
    }
    Ok((program, false))
}

impl Entry {
    /// `key` holds everything that the code depends on, but for the compiler itself.
    pub fn new(cache: &Path, key: &[&str]) -> Entry {
        let mut hasher = Sha256::new_with_prefix(env!("ISOBIT_SOURCE_HASH"));
        for part in key {
            hasher.update(part.len().to_le_bytes());
            hasher.update(part);
        }
        Entry { directory: cache.join(SUBDIRECTORY), name: format!("{:x}", hasher.finalize()) }
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let path = self.directory.join(&self.name);
        if !is_private(&fs::metadata(&self.directory).ok()?) || !path.is_file() {
            return None;
        }
        let file = File::open(path).ok().filter(|file| file.metadata().is_ok_and(|found| is_private(&found)))?;
        let mut bytes = Vec::new();
        (&file).take(GROUP_BYTES).read_to_end(&mut bytes).ok()?;
        let (checksum, code) = bytes.split_first_chunk()?;
        // Trimming takes the entries that have gone unused longest. In a read-only cache nothing is trimmed.
        file.set_modified(SystemTime::now()).ok();
        (*checksum == self.checksum(code)).then(|| code.to_vec())
    }

    /// Keeps the code if it can.
    pub fn write(&self, code: &[u8]) {
        self.try_write(code).ok();
    }

    fn try_write(&self, code: &[u8]) -> io::Result<()> {
        write_privately(&self.directory.join(&self.name), &[&self.checksum(code), code].concat())?;
        self.trim_group()
    }

    fn trim_group(&self) -> io::Result<()> {
        let in_group = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with(&self.name[..1]);
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        };
        let mut group: Vec<_> =
            fs::read_dir(&self.directory)?.flatten().filter(in_group).filter_map(describe).collect();
        group.sort_unstable();
        let mut total = 0;
        for (newer, (_, bytes, path)) in group.into_iter().rev().enumerate() {
            total += bytes;
            if total > GROUP_BYTES || newer >= GROUP_ENTRIES {
                // Another process may have been quicker.
                fs::remove_file(path).ok();
            }
        }
        Ok(())
    }

    fn checksum(&self, code: &[u8]) -> [u8; 32] {
        Sha256::new_with_prefix(&self.name).chain_update(code).finalize().into()
    }
}

/// The file appears whole or not at all, in a directory that is made if need be.
pub(crate) fn write_privately(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let (directory, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    create_private_directory(directory)?;
    if !is_private(&fs::metadata(directory)?) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    // Under this prefix, a file that a killed process leaves is trimmed in its turn.
    let mut file = tempfile::NamedTempFile::with_prefix_in(name, directory)?;
    file.write_all(bytes)?;
    Ok(file.persist(path).map(drop)?)
}

/// Whether this user alone can change the file. The cache holds code that will be run.
#[cfg(unix)]
pub(crate) fn is_private(metadata: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

/// On Windows the user's cache directory is closed to others, and what is made in it inherits that.
#[cfg(not(unix))]
pub(crate) fn is_private(_: &fs::Metadata) -> bool {
    true
}

fn create_private_directory(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_of_a_key_do_not_run_together() {
        let cache = tempfile::tempdir().unwrap();
        Entry::new(cache.path(), &["ab", "c"]).write(b"code");
        assert_eq!(Entry::new(cache.path(), &["ab", "c"]).read().unwrap(), b"code");
        assert_eq!(Entry::new(cache.path(), &["a", "bc"]).read(), None);
    }

    #[test]
    fn a_full_group_loses_the_entry_that_was_used_longest_ago() {
        let cache = tempfile::tempdir().unwrap();
        let entry = |name: &str| Entry { directory: cache.path().join(SUBDIRECTORY), name: name.into() };
        let code = vec![7; GROUP_BYTES as usize / 3];
        for (age, name) in ["b0", "a0", "a1"].into_iter().enumerate() {
            entry(name).write(&code);
            let written = SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(age as u64);
            File::open(entry(name).directory.join(name)).unwrap().set_modified(written).unwrap();
        }
        assert!(entry("a0").read().is_some());
        entry("a2").write(&code);
        assert_eq!(["b0", "a0", "a1", "a2"].map(|name| entry(name).read().is_some()), [true, true, false, true]);
    }
}
