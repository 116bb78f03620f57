//! Finds the instructions in anyone's PTX whose results may differ from IEEE arithmetic in the order written.

mod rules;
mod scan;

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    Approximate,
    Flushing,
    Fusable,
    Atomic,
}

impl Kind {
    #[doc(hidden)]
    pub const ALL: [Kind; 4] = [Kind::Approximate, Kind::Flushing, Kind::Fusable, Kind::Atomic];

    pub fn name(self) -> &'static str {
        ["approximate", "flushing", "fusable", "atomic"][self as usize]
    }
}

/// One instruction may give several, of different kinds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// From 1.
    pub line: usize,
    /// The opcode with its modifiers, such as `sqrt.approx.ftz.f32`.
    pub instruction: String,
    pub kind: Kind,
    /// The flag or intrinsic that avoids it.
    pub remedy: &'static str,
    pub function: String,
    /// The file and line that it was compiled from, where the PTX has line information.
    pub source: Option<(String, u64)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NotPtx {
    NoVersion,
    /// The text ends inside a comment or a block that opens on this line.
    Unclosed(usize),
}

/// The findings, in the order of their lines.
pub fn audit(ptx: &str) -> Result<Vec<Finding>, NotPtx> {
    let listing = scan::scan(ptx)?;
    let findings = listing.instructions.iter().flat_map(|instruction| {
        let source = instruction.origin.and_then(|(file, line)| Some((listing.files.get(&file)?.to_string(), line)));
        rules::judge(instruction.opcode).into_iter().map(move |(kind, remedy)| Finding {
            line: instruction.line,
            instruction: instruction.opcode.to_owned(),
            kind,
            remedy,
            function: instruction.function.to_owned(),
            source: source.clone(),
        })
    });
    Ok(findings.collect())
}

impl fmt::Display for NotPtx {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            NotPtx::NoVersion => f.write_str(
                "it has no `.version` directive, so it is not PTX; get PTX with `nvcc --ptx` or `cuobjdump --dump-ptx`",
            ),
            NotPtx::Unclosed(line) => write!(f, "what opens on line {line} is never closed, so the file is cut short"),
        }
    }
}

impl std::error::Error for NotPtx {}
