//! The errors as an SVG picture: a panel for each float result, with a dot for each element.

use super::text::{counted, figure};
use super::{Errors, Named, Report};
use std::collections::BTreeSet;

const WIDTH: f64 = 860.0;
const PANEL_HEIGHT: f64 = 300.0;
const LEFT: f64 = 76.0;
const RIGHT: f64 = WIDTH - 28.0;
const TOP: f64 = 62.0;
const BOTTOM: f64 = PANEL_HEIGHT - 48.0;
/// Dots are merged on a grid this fine, which bounds the size of the file.
const CELL: f64 = 2.0;
/// Above this many ulps the scale is logarithmic, from `LOWEST_LOG`.
const MOST_LINEAR: f64 = 16.0;
const LOWEST_LOG: f64 = -2.0;

const STYLE: &str = "text{font:12px sans-serif;fill:#444}.title{font-size:15px;font-weight:bold;fill:#111}\
.x{text-anchor:middle}.y{text-anchor:end}.grid{stroke:#e2e2e2}.half{stroke:#333;stroke-dasharray:5 4}\
path{stroke:#1f66b5;stroke-linecap:round}.mismatch{stroke:#d1342f}";

impl Report {
    /// `None` if no float's error was measured.
    pub fn plot(&self) -> Option<String> {
        let measured = self.results.as_ref().ok()?.iter().zip(self.errors.as_ref().ok()?);
        let panels: Vec<String> = (measured.filter(|(_, errors)| !errors.points.is_empty()).zip(0..))
            .map(|((result, errors), row)| {
                let offset = f64::from(row) * PANEL_HEIGHT;
                format!("<g transform=\"translate(0 {offset})\">\n{}</g>\n", self.panel(result, errors))
            })
            .collect();
        let height = panels.len() as f64 * PANEL_HEIGHT;
        let size = format!(r#"width="{WIDTH}" height="{height}""#);
        let head = format!(r#"<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {height}">"#);
        let body = format!("<style>{STYLE}</style>\n<rect {size} fill=\"white\"/>\n{}", panels.concat());
        (!panels.is_empty()).then(|| format!("{head}\n{body}</svg>\n"))
    }

    /// The input to plot against: the only array, if it has the result's shape and a moderate range of floats.
    fn abscissa(&self, result: &Named) -> Option<&Named> {
        let [input] = self.inputs.iter().filter(|input| !input.array.shape().is_empty()).collect::<Vec<_>>()[..] else {
            return None;
        };
        let fits = input.array.shape() == result.array.shape() && input.array.element().is_float();
        (fits && input.array.numbers().all(|x| x.to_f64().abs() < 1e300)).then_some(input)
    }

    fn panel(&self, result: &Named, errors: &Errors) -> String {
        let input = self.abscissa(result);
        let x_of = |element: usize| input.map_or(element as f64, |input| input.number(element).to_f64());
        let points: Vec<(f64, f64)> = errors.points.iter().map(|&(at, ulps)| (x_of(at), ulps.into())).collect();
        let (least, greatest) = points.iter().fold((f64::MAX, f64::MIN), |(a, b), &(x, _)| (a.min(x), b.max(x)));
        let across = Scale::linear(least, greatest, input.is_none(), (LEFT, RIGHT));
        let up = Scale::for_errors(points.iter().fold(0.5, |largest, point| point.1.max(largest)));

        let mut lines = vec![label(LEFT, 24.0, "title", &format!("{}: error of {}", self.kernel, result.name))];
        lines.push(label(LEFT, 43.0, "", &caption(result, errors, self.precision)));
        for (at, text) in across.ticks() {
            lines.push(format!(r#"<line class="grid" x1="{at:.1}" x2="{at:.1}" y1="{TOP}" y2="{BOTTOM}"/>"#));
            lines.push(label(at, BOTTOM + 17.0, "x", &text));
        }
        let rule = |class: &str, at: f64| {
            format!(r#"<line class="{class}" x1="{LEFT}" x2="{RIGHT}" y1="{at:.1}" y2="{at:.1}"/>"#)
        };
        for (at, text) in up.ticks() {
            lines.extend([rule("grid", at), label(LEFT - 8.0, at + 4.0, "y", &text)]);
        }
        let name = input.map_or("element, in row-major order", |input| &input.name);
        lines.push(label((LEFT + RIGHT) / 2.0, BOTTOM + 36.0, "x", name));
        let middle = (TOP + BOTTOM) / 2.0;
        lines.push(format!(r#"<text class="x" transform="translate(20 {middle}) rotate(-90)">ulps</text>"#));
        for (class, is_mismatch) in [("error", false), ("mismatch", true)] {
            let chosen = points.iter().filter(|point| point.1.is_nan() == is_mismatch);
            let placed = chosen.map(|&(x, y)| (across.place(x), if is_mismatch { TOP - 6.0 } else { up.place(y) }));
            lines.push(dots(class, placed));
        }
        lines.push(rule("half", up.place(0.5)));
        lines.join("\n") + "\n"
    }
}

fn caption(result: &Named, errors: &Errors, precision: usize) -> String {
    let sample =
        if errors.measured < result.count() { format!(", {} sampled", errors.measured) } else { String::new() };
    let mut text = format!("{}{sample}, against {precision}-bit arithmetic.", result.array.annotation());
    if let Some(accuracy) = &errors.accuracy {
        text += &format!(" Largest {} ulp, mean {}.", figure(accuracy.ulps.largest), figure(accuracy.ulps.mean));
    }
    if errors.mismatches > 0 {
        text += &format!(" Red: {} wrongly finite or not.", counted(errors.mismatches, "element"));
    }
    text + " Dashed: half an ulp."
}

/// Names are Python's, so they hold nothing that XML needs escaped.
fn label(x: f64, y: f64, class: &str, text: &str) -> String {
    format!(r#"<text class="{class}" x="{x:.1}" y="{y:.1}">{text}</text>"#)
}

fn dots(class: &str, points: impl Iterator<Item = (f64, f64)>) -> String {
    let snap = |at: f64| ((at / CELL).round() * CELL) as i32;
    let cells: BTreeSet<(i32, i32)> = points.map(|(x, y)| (snap(x), snap(y))).collect();
    let width = if cells.len() > 500 { 2.4 } else { 5.0 };
    let path: String = cells.iter().map(|(x, y)| format!("M{x} {y}h0")).collect();
    format!(r#"<path class="{class}" stroke-width="{width}" d="{path}"/>"#)
}

/// Maps `low..high` onto `pixels`. If it is logarithmic, those and the step count decades.
struct Scale {
    low: f64,
    high: f64,
    step: f64,
    is_logarithmic: bool,
    pixels: (f64, f64),
}

impl Scale {
    fn linear(low: f64, high: f64, is_whole: bool, pixels: (f64, f64)) -> Scale {
        let is_flat = high - low <= (1e-12 * low.abs()).max(1e-300);
        let margin = if is_flat { low.abs().max(1.0) } else { 0.0 };
        let rough = (high - low + 2.0 * margin) / 8.0;
        let decade = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|times| times * decade).into_iter().find(|&step| step >= rough);
        let step = step.unwrap_or(10.0 * decade).max(if is_whole { 1.0 } else { 0.0 });
        Scale { low: low - margin, high: high + margin, step, is_logarithmic: false, pixels }
    }

    fn for_errors(largest: f64) -> Scale {
        let is_logarithmic = largest > MOST_LINEAR;
        let (low, high) = if is_logarithmic { (LOWEST_LOG, largest.log10()) } else { (0.0, largest) };
        let scale = Scale::linear(low, high, is_logarithmic, (BOTTOM, TOP));
        Scale { high: (high / scale.step).ceil() * scale.step, is_logarithmic, ..scale }
    }

    fn position(&self, along: f64) -> f64 {
        self.pixels.0 + (self.pixels.1 - self.pixels.0) * ((along.max(self.low) - self.low) / (self.high - self.low))
    }

    fn place(&self, value: f64) -> f64 {
        self.position(if self.is_logarithmic { value.log10() } else { value })
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let (first, last) =
            ((self.low / self.step - 1e-9).ceil() as i64, (self.high / self.step + 1e-9).floor() as i64);
        let last_digit = (self.step * 1.001).log10().floor();
        (first..=last).map(move |count| {
            let value = count as f64 * self.step;
            let text = match value.abs() {
                _ if self.is_logarithmic => format!("1e{value:.0}"),
                0.0 => "0".into(),
                1e-4..1e8 => format!("{value:.*}", -last_digit.min(0.0) as usize),
                size => format!("{value:.*e}", ((size * 1.001).log10().floor() - last_digit) as usize),
            };
            (self.position(value), text)
        })
    }
}
