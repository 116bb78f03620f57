//! What can go wrong outside a kernel's own code.

use std::fmt;

/// Why code could not be compiled or loaded, or a device could not run it. Each holds a whole message.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A tool is missing from this machine, or cannot be used.
    Unavailable(String),
    /// LLVM or the C compiler refused the text.
    Compile(String),
    /// Compiled bytes could not be loaded.
    Load(String),
    /// A device's memory is full.
    Exhausted(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Error::Unavailable(message) | Error::Compile(message) | Error::Load(message) | Error::Exhausted(message)) =
            self;
        f.write_str(message)
    }
}

impl std::error::Error for Error {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory {
    pub bytes: usize,
}

impl fmt::Display for OutOfMemory {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "there is not enough memory for {} bytes", self.bytes)
    }
}

impl std::error::Error for OutOfMemory {}
