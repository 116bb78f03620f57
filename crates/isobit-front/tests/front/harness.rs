//! Compiles a kernel from text, runs it on arguments given as text, and shows the outcome as text.

use isobit_front::{Diagnostic, Module, Settings};
use isobit_ir::{
    Argument, Bytes, Function, Halt, Kernel, Library, Output, ParamKind, Prim, Scalar, SizeExpr, interpret,
};
use std::io;
use std::path::Path;
use std::sync::Arc;

pub const PREAMBLE: &str = include_str!("../cases/preamble.txt");

/// A module whose imports find only `files`.
pub fn load(text: &str, files: &[(&str, &str)]) -> Result<Module, Diagnostic> {
    let files: Vec<(String, String)> = files.iter().map(|&(path, text)| (path.into(), text.into())).collect();
    let loader = move |wanted: &Path| {
        let found = files.iter().find(|(path, _)| Path::new(path) == wanted);
        found.map(|(_, text)| text.clone()).ok_or(io::Error::from(io::ErrorKind::NotFound))
    };
    Module::load("main.py", text, Arc::new(loader))
}

/// The whole file for a case, in which the function `k` is the kernel.
pub fn source(case: &str) -> String {
    format!("{PREAMBLE}{case}").replace("\ndef k(", "\n@ib.kernel\ndef k(")
}

pub fn compile(case: &str) -> Result<Kernel, Diagnostic> {
    let module = load(&source(case), &[])?;
    module
        .compile(module.kernels().last().map_or("k", String::as_str), &[], Settings::default())
        .map(|resolved| resolved.kernel)
}

pub struct Routines;

impl Library for Routines {
    fn routine(&self, name: &str) -> Option<Arc<Function>> {
        let text = |module: &str| isobit_math::source(module).map(String::from);
        let loader = move |path: &Path| {
            path.to_str().and_then(|path| text(path.strip_suffix(".py")?)).ok_or(io::ErrorKind::NotFound.into())
        };
        let found = isobit_math::find(name)?;
        let module = Module::load("routine.py", &text(found.module)?, Arc::new(loader));
        Some(Arc::new(module.unwrap().compile_routine(found.routine).unwrap()))
    }
}

fn parse(text: &str, ty: Scalar) -> u64 {
    match text.trim() {
        "True" => 1,
        "False" => 0,
        text if ty.is_float() => {
            isobit_num::eval(Prim::Cast, Scalar::F64, ty, &[text.parse::<f64>().unwrap().to_bits()])
        }
        text => ty.wrap(text.parse().unwrap()),
    }
}

/// A float shows as the `f64` that equals it, and a NaN other than the one NaN as its bits.
fn show(bits: u64, ty: Scalar) -> String {
    if ty == Scalar::Bool {
        return if bits == 1 { "True" } else { "False" }.into();
    }
    if !ty.is_float() {
        return ty.to_integer(bits).to_string();
    }
    match f64::from_bits(isobit_num::eval(Prim::Cast, ty, Scalar::F64, &[bits])) {
        value if value.is_nan() && bits != ty.nan() => format!("{bits:#x}"),
        value => format!("{value:?}"),
    }
}

fn show_array(bytes: &[u8], shape: &[i64], ty: Scalar) -> String {
    let element = |chunk: &[u8]| show(chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)), ty);
    let elements: Vec<String> = bytes.chunks(ty.bytes()).map(element).collect();
    [format!("{ty}{shape:?}")].into_iter().chain(elements).collect::<Vec<_>>().join(" ")
}

/// Nested lists, such as `[[1, 2], [3, 4]]`.
fn parse_array(text: &str, ty: Scalar, rank: usize) -> (Vec<u8>, Vec<i64>) {
    let elements: Vec<&str> = text.split(['[', ']', ',']).filter(|element| !element.trim().is_empty()).collect();
    let (mut lists, mut depth) = (vec![0; rank], 0);
    for bracket in text.matches(['[', ']']) {
        depth = if bracket == "[" { depth + 1 } else { depth - 1 };
        if bracket == "[" {
            lists[depth - 1] += 1;
        }
    }
    lists.push(elements.len() as i64);
    let bytes = elements.iter().flat_map(|element| parse(element, ty).to_le_bytes()[..ty.bytes()].to_vec());
    (bytes.collect(), lists.windows(2).map(|pair| pair[1] / pair[0]).collect())
}

/// Runs the kernel on arguments parted by `;`. Shows what it returns and the arrays that it writes, or where it stops.
pub fn run(kernel: &Kernel, arguments: &str) -> String {
    let (mut arrays, mut scalars, mut dims) = (vec![], vec![], vec![0; kernel.dims.len()]);
    for (param, text) in kernel.params.iter().zip(arguments.split(';')) {
        match &param.kind {
            ParamKind::Scalar(ty) => scalars.push(parse(text, *ty)),
            ParamKind::Array { element, shape, written } => {
                let (bytes, sizes) = parse_array(text, *element, shape.len());
                for (size, &given) in shape.iter().zip(&sizes) {
                    if let SizeExpr::Dim(dim) = size {
                        dims[*dim] = given as u64;
                    }
                }
                arrays.push((bytes, sizes, *element, *written));
            }
        }
    }
    let (mut next_array, mut next_scalar) = (arrays.iter_mut(), scalars.iter());
    let given = kernel.params.iter().map(|param| match param.kind {
        ParamKind::Scalar(_) => Argument::Scalar(*next_scalar.next().unwrap()),
        ParamKind::Array { .. } => {
            let (bytes, shape, _, written) = next_array.next().unwrap();
            let strides = (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect();
            let bytes = if *written { Bytes::Writable(bytes) } else { Bytes::ReadOnly(bytes) };
            Argument::Memory { bytes, offset: 0, shape: shape.clone(), strides }
        }
    });
    let given = given.chain(dims.iter().map(|&size| Argument::Scalar(size))).collect();
    let for_shapes = scalars.iter().chain(&dims).map(|&bits| Argument::Scalar(bits)).collect();
    let both = interpret(&kernel.shapes, &Routines, for_shapes)
        .and_then(|sizes| Ok((sizes, interpret(&kernel.function, &Routines, given)?)));
    let (sizes, outputs) = match both {
        Ok(both) => both,
        Err(halt) => return show_halt(kernel, &halt),
    };

    let (mut shown, mut actual_sizes) = (vec![], vec![]);
    for (output, returned) in outputs.iter().zip(&kernel.returned) {
        let ty = returned.ty.element();
        shown.push(match output {
            Output::Scalar(bits) => format!("{ty} {}", show(*bits, ty)),
            Output::Array { bytes, shape } => {
                actual_sizes.extend(shape.iter().map(|&size| Output::Scalar(size as u64)));
                show_array(bytes, shape, ty)
            }
        });
    }
    assert_eq!(sizes, actual_sizes, "`shapes` disagrees with the kernel");
    shown.extend(arrays.iter().filter(|array| array.3).map(|(bytes, shape, ty, _)| show_array(bytes, shape, *ty)));
    shown.join(" ; ")
}

fn show_halt(kernel: &Kernel, halt: &Halt) -> String {
    let Halt::Stop { site, values } = halt else { return format!("fault: {halt}\n{}", kernel.function) };
    let site = &kernel.sites[site.0 as usize];

    let message = site.report(*values, |ty, bits| show(bits, ty));
    let marked = &kernel.sources[site.at.source as usize].text[site.at.start as usize..site.at.end as usize];
    format!("stops at `{marked}`: {message}")
}

/// A seeded source of choices.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % count
    }
}
