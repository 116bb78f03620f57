//! The table from which `isobit_report` makes the message of a stop.

use super::names::quoted;
use isobit_ir::site::Piece;
use isobit_ir::{Kernel, Site};
use std::path::Path;

pub fn table(kernel: &Kernel) -> String {
    let entries: String = kernel.sites.iter().map(|site| entry(kernel, site)).collect();
    format!("\nstatic const isobit_site isobit_sites[] = {{\n{entries}    {{0, 0, {{0, 0}}}},\n}};\n")
}

fn entry(kernel: &Kernel, site: &Site) -> String {
    let source = &kernel.sources[site.at.source as usize];
    let (file, line) = (Path::new(&source.path).file_name().unwrap_or_default(), source.line(site.at.start));
    let plain = |text: &str| text.replace(|c: char| c.is_control() && !c.is_whitespace(), "?");
    let codes = |codes: &[u32]| codes.iter().map(|&code| char::from(code as u8)).collect();
    let pieces = site.pieces().into_iter().map(|piece| match piece {
        Piece::Text(text) => plain(text),
        Piece::Value(place) => codes(&[1 + place as u32]),
        Piece::Size { place, shift, width } => codes(&[3, 1 + place as u32, 1 + shift, width]),
        Piece::IfNegative => codes(&[4]),
    });
    let text = format!("{}:{line}: {}", plain(&file.to_string_lossy()), pieces.collect::<String>());
    let [first, second] = [0, 1].map(|place| match site.values.get(place) {
        Some(ty) if ty.is_float() => -(ty.bits() as i32),
        Some(ty) if ty.is_signed() => ty.bits() as i32,
        _ => 0,
    });
    format!("    {{{line}, {}, {{{first}, {second}}}}},\n", quoted(&text))
}
