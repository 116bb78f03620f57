//! An account of a kernel's numerics, line by line.

use crate::{Level, Model, Operation, Precision, Rewrite, Rounding, Scalar, Target};
use isobit_front::Resolved;
use isobit_ir::{Location, Source};
use std::collections::{BTreeMap, HashSet};
use std::fmt;

/// The most characters shown of a line or an expression. Generated kernels have very long ones.
const SHOWN: usize = 100;
const SHOWN_OF_EXPRESSION: usize = 44;

/// What each warning holds that tells where a kernel gives up the same bits.
#[doc(hidden)]
pub const NOT_REPRODUCIBLE: &str = "the kernel is not reproducible";

/// How a kernel rounds, and how its loops run. It displays as `isobit explain` prints it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The kernel's name.
    pub kernel: String,
    /// The one that the schedule is for.
    pub target: Target,
    /// The model at the top of the kernel's body.
    pub model: Model,
    /// The lines that hold operations on floats, by file and number.
    pub lines: Vec<Line>,
    /// Each line that is not reproducible, and each request that could not be met.
    pub warnings: Vec<String>,
    /// The steps that the target follows, the default ones included.
    pub schedule: String,
    is_reproducible: bool,
}

/// A line of source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Line {
    /// Its file.
    pub path: String,
    /// From 1.
    pub number: usize,
    /// Without its indentation. A long one loses its middle.
    pub text: String,
    /// What starts on it, in the order of evaluation. A helper's line has one entry for each way in which it is used.
    pub expressions: Vec<Expression>,
}

/// An operation, and the source that it comes from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Expression {
    /// On one line. A long one loses its middle.
    pub text: String,
    /// What is computed.
    pub operation: Operation,
}

/// The offset at which each line of each source starts.
struct Places<'s> {
    sources: &'s [Source],
    starts: Vec<Vec<usize>>,
}

impl<'s> Places<'s> {
    fn new(sources: &'s [Source]) -> Places<'s> {
        let starts = |source: &Source| {
            let ends = source.text.match_indices(['\n', '\r']).map(|(at, _)| at);
            let ends = ends.filter(|&at| !source.text[at..].starts_with("\r\n"));
            std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
        };
        Places { sources, starts: sources.iter().map(starts).collect() }
    }

    /// The source's number, and the line's from 1.
    fn line(&self, at: Location) -> (usize, usize) {
        let source = at.source as usize;
        (source, self.starts[source].partition_point(|&start| start <= at.start as usize))
    }

    fn name(&self, (source, number): (usize, usize)) -> String {
        format!("{}:{number}", self.sources[source].path)
    }

    fn empty_line(&self, (source, number): (usize, usize)) -> Line {
        let Source { path, text } = &self.sources[source];
        let line = text[self.starts[source][number - 1]..].split(['\n', '\r']).next().unwrap_or_default();
        Line { path: path.clone(), number, text: shortened(line, SHOWN), expressions: vec![] }
    }
}

/// On one line, and without its middle if it is long.
fn shortened(text: &str, most: usize) -> String {
    let words = || text.split_whitespace().flat_map(|word| [word, " "]);
    let characters = || words().flat_map(str::chars).filter(|character| !character.is_control());
    let whole: String = characters().take(most + 2).collect();
    if whole.chars().count() <= most + 1 {
        return whole.trim_end().into();
    }
    let end: Vec<char> = characters().rev().skip(1).take(most / 2).collect();
    characters().take(most / 2).chain(['…']).chain(end.into_iter().rev()).collect()
}

fn is_reproducible(resolved: &Resolved) -> bool {
    resolved.model.0 != Model::Device && resolved.operations.iter().all(|(_, operation)| operation.is_reproducible())
}

/// What every tool says of the kernel.
pub(crate) fn warnings(resolved: &Resolved) -> Vec<String> {
    if resolved.warnings.is_empty() && is_reproducible(resolved) {
        return vec![];
    }
    let places = Places::new(&resolved.kernel.sources);
    let mut warnings: Vec<_> = resolved.warnings.iter().map(|(at, text)| (places.line(*at), text.clone())).collect();
    if let (Model::Device, at) = resolved.model {
        warnings.push((places.line(at), format!("{NOT_REPRODUCIBLE}: it takes the `device` model")));
    }
    for (at, operation) in &resolved.operations {
        if operation.precision == Precision::Function(Level::Native) {
            let cause = format!("{NOT_REPRODUCIBLE}: `{}` has `native` accuracy", operation.name);
            warnings.push((places.line(*at), cause));
        }
    }
    warnings.sort();
    warnings.dedup();
    warnings.into_iter().map(|(line, text)| format!("{}: {text}", places.name(line))).collect()
}

impl Explanation {
    pub(crate) fn new(resolved: &Resolved, target: Target, warnings: Vec<String>, schedule: String) -> Explanation {
        let places = Places::new(&resolved.kernel.sources);
        let (mut lines, mut seen) = (BTreeMap::new(), HashSet::new());
        for &(at, operation) in resolved.operations.iter().filter(|&&entry| seen.insert(entry)) {
            let text = &resolved.kernel.sources[at.source as usize].text[at.start as usize..at.end as usize];
            let line = lines.entry(places.line(at)).or_insert_with_key(|&line| places.empty_line(line));
            line.expressions.push(Expression { text: shortened(text, SHOWN_OF_EXPRESSION), operation });
        }
        Explanation {
            kernel: resolved.kernel.function.name.to_string(),
            target,
            model: resolved.model.0,
            lines: lines.into_values().collect(),
            warnings,
            schedule,
            is_reproducible: is_reproducible(resolved),
        }
    }

    /// Whether the kernel gives the same bits on every target. If not, the warnings say at which lines.
    pub fn is_reproducible(&self) -> bool {
        self.is_reproducible
    }
}

impl Expression {
    /// The operation and its type, as in `sin f32` or `cast f64 → f32`.
    fn title(&self) -> String {
        let Operation { name, ty, from, .. } = self.operation;
        from.map_or_else(|| format!("{name} {ty}"), |from| format!("{name} {from} → {ty}"))
    }

    /// Its rounding, its accuracy and the rule that made it, in words.
    pub fn description(&self) -> String {
        let Operation { name, ty, precision, rewrite, flushes, .. } = self.operation;
        let precision = match precision {
            Precision::Rounded(Rounding::Nearest) => "rounded to nearest".into(),
            Precision::Rounded(Rounding::Zero) => "rounded toward zero".into(),
            Precision::Rounded(direction) => format!("rounded {direction}"),
            Precision::Steps if name == "sum" => "by the fixed tree, each addition rounded to nearest".into(),
            Precision::Steps => "in fixed steps, each rounded to nearest".into(),
            Precision::Function(level) => format!("{level}: {}", accuracy(name, level, ty)),
            _ => "exact".to_string(),
        };
        let notes = [Some(&*precision), rewrite.map(Rewrite::description), flushes.then_some("flushes subnormals")];
        notes.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}

fn accuracy(function: &str, level: Level, ty: Scalar) -> String {
    let bound = match level {
        Level::Native => return "the hardware's estimate, NOT REPRODUCIBLE".into(),
        Level::Device => return "the vendor's function, NOT REPRODUCIBLE".into(),
        Level::Exact => return "correctly rounded".into(),
        _ if ty.is_half() && !matches!(function, "pow" | "hypot" | "atan2") => return "correctly rounded".into(),
        Level::High => "under 1 ulp",
        Level::Medium => "within 4 ulp",
        _ if ty == Scalar::F64 => "within 2^26 ulp",
        _ => "within 2^12 ulp",
    };
    format!("{bound}{}", if ty.is_half() { " in f32, then rounded to nearest" } else { "" })
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "kernel {}, model {}", self.kernel, self.model)?;
        let expressions = || self.lines.iter().flat_map(|line| &line.expressions);
        let text_width = expressions().map(|expression| expression.text.chars().count()).max().unwrap_or(0);
        let title_width = expressions().map(|expression| expression.title().chars().count()).max().unwrap_or(0);
        for line in &self.lines {
            writeln!(f, "\n{}:{}: {}", line.path, line.number, line.text)?;
            for expression in &line.expressions {
                let (text, title) = (&expression.text, expression.title());
                writeln!(f, "    {text:text_width$}  {title:title_width$}  {}", expression.description())?;
            }
        }
        writeln!(f, "\nreproducible: {}", if self.is_reproducible { "yes" } else { "no" })?;
        self.warnings.iter().try_for_each(|warning| writeln!(f, "    {warning}"))?;
        write!(f, "schedule: {}", if self.schedule.is_empty() { "as written" } else { &self.schedule })
    }
}
