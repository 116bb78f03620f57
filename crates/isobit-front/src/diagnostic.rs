//! An error with its place in the source, shown under a caret.

use crate::syntax::Span;
use isobit_ir::{Location, Source};
use std::fmt;
use unicode_width::UnicodeWidthStr;

/// Characters shown before the caret, and from it on. Generated kernels have very long lines.
const SHOWN_BEFORE: usize = 100;
const SHOWN_AFTER: usize = 120;
const TAB: &str = "    ";

pub(crate) type Result<T> = std::result::Result<T, Diagnostic>;

/// What is wrong with a kernel, where, and what to write instead. It displays in full by itself.
#[derive(Clone)]
pub struct Diagnostic(Box<Report>);

#[derive(Clone)]
struct Report {
    main: Excerpt,
    notes: Vec<Excerpt>,
    help: Option<String>,
}

#[derive(Clone)]
struct Excerpt {
    message: String,
    source: Source,
    span: Span,
}

impl Diagnostic {
    /// A message at a place in one of a kernel's sources, such as the site where it stopped.
    pub fn at(sources: &[Source], at: Location, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(&sources[at.source as usize], at.into(), message)
    }

    pub(crate) fn new(source: &Source, span: Span, message: impl Into<String>) -> Diagnostic {
        let main = Excerpt { message: message.into(), source: source.clone(), span };
        Diagnostic(Box::new(Report { main, notes: vec![], help: None }))
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Diagnostic {
        self.0.help = Some(help.into());
        self
    }

    /// Shows the places of `note` after this one's.
    pub(crate) fn with_note(mut self, note: Diagnostic) -> Diagnostic {
        self.0.notes.push(note.0.main);
        self.0.notes.extend(note.0.notes);
        self
    }

    pub fn path(&self) -> &str {
        &self.0.main.source.path
    }

    /// From 1.
    pub fn line(&self) -> usize {
        self.0.main.line()
    }

    /// In characters, from 1.
    pub fn column(&self) -> usize {
        self.0.main.column()
    }

    pub fn message(&self) -> &str {
        &self.0.main.message
    }

    /// What to write instead.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

impl Excerpt {
    /// The text before the span, and from its start on.
    fn halves(&self) -> (&str, &str) {
        let text = &self.source.text;
        text.split_at(text.floor_char_boundary(self.span.start as usize))
    }

    fn line(&self) -> usize {
        self.source.line(self.span.start)
    }

    fn line_before(&self) -> &str {
        self.halves().0.rsplit(['\n', '\r']).next().unwrap_or_default()
    }

    fn column(&self) -> usize {
        self.line_before().chars().count() + 1
    }

    fn show(&self, f: &mut fmt::Formatter, label: &str) -> fmt::Result {
        let before = self.line_before();
        let before = match before.char_indices().nth_back(SHOWN_BEFORE) {
            Some((cut, _)) => format!("…{}", printable(&before[cut..])),
            None => printable(before),
        };
        let after = self.halves().1.split(['\n', '\r']).next().unwrap_or_default();
        let (after, ellipsis) = after.char_indices().nth(SHOWN_AFTER).map_or((after, ""), |(i, _)| (&after[..i], "…"));
        let marked = &after[..after.floor_char_boundary(self.span.end.saturating_sub(self.span.start) as usize)];

        let line = self.line().to_string();
        let margin = " ".repeat(line.len());
        writeln!(f, "{label}: {}", self.message)?;
        writeln!(f, "{margin}--> {}:{line}:{}", self.source.path, self.column())?;
        writeln!(f, "{line} | {before}{}{ellipsis}", printable(after))?;
        write!(f, "{margin} | {}{}", " ".repeat(before.width()), "^".repeat(printable(marked).width().max(1)))
    }
}

/// Without the characters that would move a terminal's cursor.
fn printable(text: &str) -> String {
    text.replace('\t', TAB).replace(char::is_control, "\u{fffd}")
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.main.show(f, "error")?;
        for note in &self.0.notes {
            writeln!(f)?;
            note.show(f, "note")?;
        }
        self.help().map_or(Ok(()), |help| write!(f, "\nhelp: {help}"))
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostic {}
