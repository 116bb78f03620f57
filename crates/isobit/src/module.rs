//! A file of kernels.

use crate::stack::on_large_stack;
use crate::{Error, ErrorKind, Kernel, Result};
use isobit_front::MAX_SOURCE_BYTES;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

/// A parsed file of kernels. What it imports is read, from beside it, when a kernel first needs it.
/// It does not follow later changes to those files: load it again.
#[derive(Clone)]
pub struct Module {
    path: Arc<str>,
    parsed: Arc<Parsed>,
}

/// Holds the module until it is dropped.
struct Parsed(Option<isobit_front::Module>);

impl Drop for Parsed {
    /// Dropping a syntax tree recurses as deeply as parsing it did.
    fn drop(&mut self) {
        let drop_tree = || {
            self.0 = None;
            Ok(())
        };
        on_large_stack(drop_tree).ok();
    }
}

impl Module {
    /// Reads and parses a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Module> {
        let path = path.as_ref();
        let cannot_read = |cause| Error::new(ErrorKind::Source, format!("cannot read {}: {cause}", path.display()));
        Module::from_text(path, &read_source(path).map_err(cannot_read)?)
    }

    /// Parses `text` as if it were the file at `path`, which messages name and beside which imports are found.
    pub fn from_text(path: impl AsRef<Path>, text: &str) -> Result<Module> {
        let path: Arc<str> = path.as_ref().to_string_lossy().into();
        let parse = || isobit_front::Module::load(&path, text, Arc::new(read_source)).map_err(Error::source);
        let parsed = Arc::new(Parsed(Some(on_large_stack(parse)?)));
        Ok(Module { path, parsed })
    }

    /// The names of its kernels, in order.
    pub fn kernel_names(&self) -> Vec<String> {
        self.front().kernels()
    }

    /// The names of its helpers, in order.
    pub fn helper_names(&self) -> Vec<String> {
        self.front().helpers()
    }

    /// The kernel of this name, or a helper as if it were one.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let names = self.kernel_names();
        if !names.iter().chain(&self.helper_names()).any(|known| known == name) {
            let known = if names.is_empty() { "none marked @ib.kernel".into() } else { names.join(", ") };
            return Err(Error::call(format!("{} has no kernel `{name}`; it has {known}", self.path)));
        }
        let declaration = on_large_stack(|| self.front().declaration(name).map_err(Error::source))?;
        Ok(Kernel::new(self.clone(), declaration))
    }

    pub(crate) fn front(&self) -> &isobit_front::Module {
        self.parsed.0.as_ref().expect("the module has not been dropped")
    }
}

impl Kernel {
    /// The kernel that a running Python holds as `function`. Each name keeps the value that it has when the compiler
    /// first needs it.
    #[doc(hidden)]
    pub fn from_function(function: &isobit_front::live::Function) -> Result<Kernel> {
        on_large_stack(|| {
            let front = isobit_front::Module::live(function).map_err(Error::source)?;
            let declaration = front.declaration("").map_err(Error::source)?;
            let module = Module { path: function.path.as_str().into(), parsed: Arc::new(Parsed(Some(front))) };
            Ok(Kernel::new(module, declaration))
        })
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Module").field(&self.path).finish()
    }
}

fn read_source(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_SOURCE_BYTES {
        return Err(io::Error::other(format!("a source may have at most {} MiB", MAX_SOURCE_BYTES >> 20)));
    }
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        io::Error::other(format!("line {line} is not UTF-8; save the file in that encoding"))
    })
}
