//! A kernel behind a C interface that needs no isobit: its header, and the source that checks and runs a call.

mod names;
mod sites;
mod sizes;
mod source;

pub use names::check_name;
pub use source::Variant;

use super::dialects::c::type_name;
use isobit_ir::{Kernel, ParamKind, Scalar, SizeExpr, Type};
use sizes::Step;

pub struct Interface<'a> {
    kernel: &'a Kernel,
    name: &'a str,
    /// The kernel's parameters, the sizes that their shapes do not settle, and the results.
    parameters: Vec<Parameter<'a>>,
    steps: Vec<Step<'a>>,
}

struct Parameter<'a> {
    name: String,
    element: Scalar,
    kind: Kind<'a>,
}

#[derive(Clone, Copy)]
enum Kind<'a> {
    Scalar,
    Array {
        shape: &'a [SizeExpr],
        written: bool,
    },
    /// Of this one among the kernel's dims.
    Size(usize),
    ReturnedScalar,
    ReturnedArray {
        rank: usize,
    },
}

impl<'a> Interface<'a> {
    /// `name` has passed [`check_name`].
    pub fn new(kernel: &'a Kernel, name: &'a str) -> Interface<'a> {
        let (mut taken, mut parameters) = (vec!["context".to_owned(), "error".to_owned()], vec![]);
        let mut add = |name: &str, element, kind| {
            parameters.push(Parameter { name: names::parameter(name, &mut taken), element, kind });
        };
        for param in &kernel.params {
            match param.kind {
                ParamKind::Scalar(element) => add(&param.name, element, Kind::Scalar),
                ParamKind::Array { element, ref shape, written } => {
                    add(&param.name, element, Kind::Array { shape, written })
                }
            }
        }
        let steps = sizes::steps(kernel);
        for step in steps.iter().filter(|step| step.axes.is_empty()) {
            add(&kernel.dims[step.dim], Scalar::I64, Kind::Size(step.dim));
        }
        for returned in &kernel.returned {
            let kind = match returned.ty {
                Type::Array(_, rank) => Kind::ReturnedArray { rank: rank.into() },
                _ => Kind::ReturnedScalar,
            };
            add(returned.name.as_deref().unwrap_or("result"), returned.ty.element(), kind);
        }
        Interface { kernel, name, parameters, steps }
    }

    /// For C and C++.
    pub fn header(&self, is_for_device: bool) -> String {
        let (name, names) = (self.name, || self.parameters.iter().map(|it| it.name.clone()));
        let described: String =
            self.parameters.iter().map(|it| format!("\n     {}: {}", it.name, self.describe(it))).collect();
        let place = if is_for_device { " The arrays' data is on the device." } else { "" };
        format!(
            "/* Made by isobit. */\n\n#ifndef ISOBIT_LIBRARY_{name}\n#define ISOBIT_LIBRARY_{name}\n\n\
             #include <stdbool.h>\n#include <stdint.h>\n#ifdef _OPENMP\n#include <omp.h>\n#endif\n\n\
             #ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n{}\n\
             /* Runs the kernel. Any number of threads may call it at once.{place}{described}\n*/\n{};\n\n\
             /* Gives each returned array its shape and row-major strides, for which it needs \
             shape[0] * strides[0] bytes.\n   It neither reads nor sets any `data`. */\n{};\n\n\
             #ifdef __cplusplus\n}}\n#endif\n#endif\n",
            include_str!("interface.h"),
            self.run_head(names()),
            self.shapes_head(names()),
        )
    }

    fn describe(&self, Parameter { element, kind, .. }: &Parameter) -> String {
        let bits = if element.is_half() { ", as bits" } else { "" };
        match kind {
            Kind::Scalar => format!("{element}{bits}"),
            Kind::Size(_) => "a size".into(),
            Kind::Array { shape, written } => {
                let sizes: Vec<_> = shape.iter().map(|size| size.spell(&self.kernel.dims)).collect();
                format!("{element}[{}]{}", sizes.join(", "), if *written { ", written" } else { "" })
            }
            Kind::ReturnedScalar => format!("{element}{bits}, returned"),
            Kind::ReturnedArray { rank } => format!("{element}[{}], returned", vec![":"; *rank].join(", ")),
        }
    }

    fn run_head(&self, names: impl Iterator<Item = String>) -> String {
        let own: String = self.parameters.iter().zip(names).map(|(it, name)| it.declaration(&name) + ", ").collect();
        format!("int32_t {}(const isobit_context *context, {own}isobit_error *error)", self.name)
    }

    fn shapes_head(&self, names: impl Iterator<Item = String>) -> String {
        let own = self.parameters.iter().zip(names).map(|(it, name)| match it.kind {
            Kind::ReturnedScalar => String::new(),
            Kind::ReturnedArray { .. } => format!("isobit_array *{name}, "),
            _ => it.declaration(&name) + ", ",
        });
        format!("int32_t {}_shapes({}isobit_error *error)", self.name, own.collect::<String>())
    }
}

impl Parameter<'_> {
    fn declaration(&self, name: &str) -> String {
        match self.kind {
            Kind::Scalar | Kind::Size(_) => format!("{} {name}", type_name(self.element)),
            Kind::ReturnedScalar => format!("{} *{name}", type_name(self.element)),
            Kind::Array { .. } | Kind::ReturnedArray { .. } => format!("const isobit_array *{name}"),
        }
    }

    /// 0 for a scalar.
    fn rank(&self) -> usize {
        match self.kind {
            Kind::Array { shape, .. } => shape.len(),
            Kind::ReturnedArray { rank } => rank,
            _ => 0,
        }
    }
}
