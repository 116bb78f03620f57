//! Digests of a check, to be verified elsewhere. docs/check.md defines the format.

use super::{Named, Report};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::fmt;
use std::str::FromStr;

const FORMAT: &str = "isobit-check";
const VERSION: u64 = 1;
/// An array is also digested in up to this many blocks, to tell where it differs.
const MOST_BLOCKS: usize = 32;
const BLOCK_DIGITS: usize = 16;

/// It displays as, and parses from, the text of its file.
pub struct Record {
    /// The arguments of the command that made it, as a help to whoever verifies it.
    pub arguments: Vec<String>,
    kernel: String,
    sources: Vec<String>,
    inputs: Vec<Entry>,
    results: Vec<Entry>,
}

struct Entry {
    name: String,
    element: String,
    shape: Vec<usize>,
    sha256: String,
    blocks: Vec<String>,
}

/// How one part of a record compares with another's.
#[non_exhaustive]
pub struct Finding {
    /// `source`, `inputs` or `results`.
    pub part: &'static str,
    /// Empty if they are the same.
    pub differences: Vec<String>,
}

impl Record {
    /// `None` if the kernel stopped, or its runs disagree.
    pub fn of(report: &Report, arguments: Vec<String>) -> Option<Record> {
        // Git may change the line ends of a file that it checks out.
        let sources = report.sources.iter().map(|text| sha256(text.replace("\r\n", "\n").as_bytes())).collect();
        let results = report.results.as_ref().ok().filter(|_| report.agrees())?.iter().map(Entry::new).collect();
        let inputs = report.inputs.iter().map(Entry::new).collect();
        Some(Record { arguments, kernel: report.kernel.clone(), sources, inputs, results })
    }

    /// Compares this, made here, with one that was saved.
    pub fn verify(&self, saved: &Record) -> Vec<Finding> {
        let other_kernel = (self.kernel != saved.kernel).then(|| format!("the saved kernel is `{}`", saved.kernel));
        let other_text = (self.sources != saved.sources).then(|| "the text is not the same".into());
        vec![
            Finding { part: "source", differences: other_kernel.into_iter().chain(other_text).collect() },
            Finding { part: "inputs", differences: differences(&self.inputs, &saved.inputs) },
            Finding { part: "results", differences: differences(&self.results, &saved.results) },
        ]
    }
}

fn differences(ours: &[Entry], saved: &[Entry]) -> Vec<String> {
    if ours.len() != saved.len() {
        return vec![format!("there are {}, but {} were saved", ours.len(), saved.len())];
    }
    ours.iter().zip(saved).filter_map(|(entry, saved)| entry.difference(saved)).collect()
}

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn block_length(count: usize) -> usize {
    count.div_ceil(MOST_BLOCKS).max(1)
}

impl Entry {
    fn new(named: &Named) -> Entry {
        let (array, parts) = (&named.array, 1 + usize::from(named.array.is_complex()));
        let block_bytes = block_length(named.count() / parts) * parts * array.element().bytes();
        Entry {
            name: named.name.clone(),
            element: array.type_name().into(),
            shape: array.kernel_shape().into(),
            sha256: sha256(array.bytes()),
            blocks: array.bytes().chunks(block_bytes).map(|block| sha256(block)[..BLOCK_DIGITS].into()).collect(),
        }
    }

    fn difference(&self, saved: &Entry) -> Option<String> {
        let Entry { name, element, shape, .. } = self;
        if (element, shape) != (&saved.element, &saved.shape) {
            return Some(format!("`{name}` is {element}{shape:?}, but was {}{:?}", saved.element, saved.shape));
        }
        let count = shape.iter().product();
        let block = self.blocks.iter().zip(&saved.blocks).position(|(ours, theirs)| ours != theirs);
        let place = match block.map(|block| (block * block_length(count), block_length(count))) {
            Some((start, 1)) if count > 1 => format!(", first in element {start}"),
            Some((start, length)) if count > 1 => {
                format!(", first among elements {start} to {}", (start + length).min(count) - 1)
            }
            _ => String::new(),
        };
        (self.sha256 != saved.sha256).then(|| format!("`{name}` has other bits{place}"))
    }

    fn to_json(&self) -> Value {
        let Entry { name, element, shape, sha256, blocks } = self;
        json!({"name": name, "type": element, "shape": shape, "sha256": sha256, "blocks": blocks.join(" ")})
    }

    fn from_json(value: &Value) -> Option<Entry> {
        Some(Entry {
            name: text(&value["name"])?,
            element: text(&value["type"])?,
            shape: list(&value["shape"], |size| size.as_u64()?.try_into().ok())?,
            sha256: text(&value["sha256"])?,
            blocks: value["blocks"].as_str()?.split_whitespace().map(String::from).collect(),
        })
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(String::from)
}

fn list<T>(value: &Value, item: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
    value.as_array()?.iter().map(item).collect()
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let entries = |entries: &[Entry]| entries.iter().map(Entry::to_json).collect::<Vec<_>>();
        let record = json!({
            "format": FORMAT, "version": VERSION, "isobit": env!("CARGO_PKG_VERSION"), "arguments": self.arguments,
            "kernel": self.kernel, "sources": self.sources,
            "inputs": entries(&self.inputs), "results": entries(&self.results),
        });
        writeln!(f, "{record:#}")
    }
}

impl FromStr for Record {
    type Err = BadRecord;

    fn from_str(json: &str) -> Result<Record, BadRecord> {
        Record::parse(json).map_err(BadRecord)
    }
}

/// Why a text is not a [`Record`] that this release reads.
#[derive(Clone, Debug)]
pub struct BadRecord(String);

impl fmt::Display for BadRecord {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BadRecord {}

impl Record {
    fn parse(json: &str) -> Result<Record, String> {
        let record: Value = serde_json::from_str(json).map_err(|cause| format!("it is not JSON: {cause}"))?;
        if record["format"] != FORMAT {
            return Err("it was not written by `isobit check --save`".into());
        }
        if record["version"] != VERSION {
            return Err(format!(
                "its format has version {}, and this isobit reads version {VERSION}",
                record["version"]
            ));
        }
        let damaged = |field: &str| format!("its `{field}` is missing or damaged");
        let texts = |field| list(&record[field], text).ok_or_else(|| damaged(field));
        let entries = |field| list(&record[field], Entry::from_json).ok_or_else(|| damaged(field));
        Ok(Record {
            arguments: texts("arguments")?,
            kernel: text(&record["kernel"]).ok_or_else(|| damaged("kernel"))?,
            sources: texts("sources")?,
            inputs: entries("inputs")?,
            results: entries("results")?,
        })
    }
}
