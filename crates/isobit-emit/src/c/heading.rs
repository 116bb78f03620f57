//! The comment that says how to call emitted source.

use super::Language;
use super::host::identifier;
use isobit_ir::site::Piece;
use isobit_ir::{Kernel, ParamKind, Site, Type};

/// A comment on what the host program takes, and where it may stop.
///
/// `unit_axes` names, for each array parameter and then each returned array, the axis whose stride the code takes to
/// be one.
pub fn heading(kernel: &Kernel, unit_axes: &[Option<usize>], language: Language) -> String {
    let mut lines = Vec::new();
    if language.device().host.is_some() {
        lines.push(format!("isobit_run_{} takes a stream or queue, and then:", identifier(&kernel.function)));
        lines.extend(parameters(kernel, unit_axes).iter().map(|parameter| format!("  {parameter}")));
        lines.push(
            "It returns 0 when the work is done, 1 if the kernel stops, or 3 if the device cannot be used.".into(),
        );
        lines.push("In that case stop[1] is the runtime's error, or 0 if the device would not keep the bits.".into());
    }
    if !kernel.sites.is_empty() {
        lines.push("After a stop, stop[1] is one of these sites, and stop[2] and stop[3] hold {0} and {1}:".into());
        lines.extend(
            kernel.sites.iter().enumerate().map(|(number, site)| format!("  {number}: {}", place(kernel, site))),
        );
    }
    // Neither a backslash nor a trigraph for one may end a line's comment.
    let comment =
        |line: &String| format!("// {}\n", line.replace(char::is_control, " ").trim_end_matches(['\\', '/', ' ']));
    lines.iter().map(comment).collect()
}

fn parameters(kernel: &Kernel, unit_axes: &[Option<usize>]) -> Vec<String> {
    let mut unit_axes = unit_axes.iter().copied();
    let mut strides = |rank: usize| {
        let unit = unit_axes.next().flatten().filter(|&axis| axis < rank);
        let unit = unit.map_or(String::new(), |axis| format!(", of which number {axis} must be 1"));
        format!("a device pointer and {rank} stride{} in elements{unit}", if rank == 1 { "" } else { "s" })
    };
    let mut lines = Vec::new();
    for param in &kernel.params {
        lines.push(match &param.kind {
            ParamKind::Scalar(scalar) => format!("{}: {scalar}", param.name),
            ParamKind::Array { element, shape, written } => {
                let sizes: Vec<_> = shape.iter().map(|size| size.spell(&kernel.dims)).collect();
                let written = if *written { "which it writes, " } else { "" };
                format!("{}: {element}[{}], {written}as {}", param.name, sizes.join(", "), strides(shape.len()))
            }
        });
    }
    lines.extend(kernel.dims.iter().map(|dim| format!("{dim}: a size")));
    let mut scalars = Vec::new();
    for (number, returned) in kernel.returned.iter().enumerate() {
        let name = returned.name.clone().unwrap_or_else(|| format!("result {number}"));
        match returned.ty {
            Type::Array(element, rank) => {
                lines.push(format!("{name}: room for the returned {element} array, as {}", strides(rank.into())));
            }
            other => scalars.push(format!("{name}: a host pointer to the returned {}", other.element())),
        }
    }
    [lines, scalars, vec!["stop: a host pointer to four integers".into()]].concat()
}

fn place(kernel: &Kernel, site: &Site) -> String {
    let message = site.pieces().into_iter().map_while(|piece| match piece {
        Piece::Text(text) => Some(text.into()),
        Piece::Value(place) => Some(format!("{{{place}}}")),
        Piece::Size { place, shift, width } => Some(format!("bits {shift} to {} of {{{place}}}", shift + width - 1)),
        Piece::IfNegative => None,
    });
    let source = &kernel.sources[site.at.source as usize];
    format!("{}:{}: {}", source.path, source.line(site.at.start), message.collect::<String>())
}
