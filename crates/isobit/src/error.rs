//! The one error type.

use crate::Number;
use isobit_front::Diagnostic;
use isobit_ir::Kernel;
use std::fmt;

/// The result of anything here that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a kernel could not be loaded, compiled or run. It displays as a message for the user, with the line of source
/// and a caret where there is one.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    diagnostic: Option<Diagnostic>,
}

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source cannot be read, or is not a valid kernel.
    Source,
    /// The arguments or options do not fit the kernel. Nothing was written.
    Call,
    /// The schedule cannot be read, or does not apply to the kernel.
    Schedule,
    /// The kernel stopped while running. The arrays that it writes hold unspecified values.
    Stopped,
    /// The target cannot be used on this machine.
    Unavailable,
    /// A bug in isobit.
    Internal,
}

/// A place in a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location<'a> {
    /// The file.
    pub path: &'a str,
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
}

impl Error {
    /// What the error is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause alone, without the source's text.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The place in the kernel's source that is at fault.
    pub fn location(&self) -> Option<Location<'_>> {
        self.diagnostic.as_ref().map(|it| Location { path: it.path(), line: it.line(), column: it.column() })
    }

    /// An error of the kind `Call`, for the crates that build on this one.
    #[doc(hidden)]
    pub fn call(message: impl ToString) -> Error {
        Error::new(ErrorKind::Call, message)
    }

    pub(crate) fn new(kind: ErrorKind, message: impl ToString) -> Error {
        Error { kind, message: message.to_string(), diagnostic: None }
    }

    pub(crate) fn internal(message: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Internal, format!("{message}\nThis is a bug in isobit; please report it."))
    }

    pub(crate) fn source(diagnostic: Diagnostic) -> Error {
        Error::located(ErrorKind::Source, diagnostic)
    }

    /// The report of a kernel that stopped at one of its sites, with the bits of that site's values.
    pub(crate) fn stopped(kernel: &Kernel, site: u32, values: [u64; 2]) -> Error {
        if site == isobit_ir::SiteId::SCRATCH.0 {
            return Error::new(ErrorKind::Stopped, "there is not enough memory for the kernel's working buffers");
        }
        if site == isobit_runtime::Failure::INTERRUPTED {
            return Error::new(ErrorKind::Stopped, "the kernel was interrupted");
        }
        let Some(site) = kernel.sites.get(site as usize) else {
            return Error::internal(format!("the kernel stopped at the unknown site {site}"));
        };
        let message = site.report(values, |ty, bits| Number::from_bits(ty, bits).to_string());
        Error::located(ErrorKind::Stopped, Diagnostic::at(&kernel.sources, site.at, message))
    }

    pub(crate) fn from_tool(error: isobit_runtime::Error) -> Error {
        match error {
            isobit_runtime::Error::Unavailable(message) => Error::new(ErrorKind::Unavailable, message),
            isobit_runtime::Error::Exhausted(message) => Error::new(ErrorKind::Stopped, message),
            other => Error::internal(other),
        }
    }

    fn located(kind: ErrorKind, diagnostic: Diagnostic) -> Error {
        Error { kind, message: diagnostic.message().to_owned(), diagnostic: Some(diagnostic) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.diagnostic {
            Some(diagnostic) => f.write_str(diagnostic.to_string().trim_start_matches("error: ")),
            None => f.write_str(&self.message),
        }
    }
}

/// Readable, since this is what `unwrap` and a failing `main` show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind)
    }
}

impl std::error::Error for Error {}
