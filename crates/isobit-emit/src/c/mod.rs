//! One printer for the C family.
//!
//! Each operation gets a temporary of its own type, so no expression leaves room for extra precision, and no text has
//! undefined behaviour. Every identifier is made here: of the names in a user's file, only the kernel's is part of one,
//! and in a library's header those that pass `library::names`.

mod aliases;
mod cpu;
mod dialect;
mod dialects;
mod expression;
mod fold;
mod heading;
mod host;
mod inline;
mod kernel;
mod lanes;
mod launches;
mod library;
mod literal;
mod printer;
mod statement;
mod tables;

use crate::Polling;
use crate::callees::{Callees, Definition, Role};
use dialect::{Device, Dialect};
use dialects::host::HOST;
use isobit_ir::Module;
use launches::{Launches, Needs};
use printer::{Printer, Side};
use rustc_hash::FxHashMap;
use tables::Tables;

pub use heading::heading;
pub use inline::inline;
pub use library::{Interface, Variant, check_name};

const BANNER: &str = "/* Made by isobit. Each operation below rounds once, in the order written. */\n\n";

/// A language for devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Cuda,
    OpenCl,
    Hip,
    Sycl,
}

impl Language {
    fn device(self) -> &'static Device {
        match self {
            Language::Cuda => &dialects::cuda::CUDA,
            Language::OpenCl => &dialects::opencl::OPENCL,
            Language::Hip => &dialects::hip::HIP,
            Language::Sycl => &dialects::sycl::SYCL,
        }
    }
}

/// The module as C11, for GCC or Clang, with or without OpenMP.
pub fn c(module: &Module, polling: Polling) -> String {
    let callees = Callees::new(module);
    let (functions, _) = print(&callees.definitions(), &dialects::c::C, &callees, |_| Side::Cpu(polling));
    format!("{BANNER}{}{functions}", dialects::c::PRELUDE)
}

/// The kernels of a module that is lowered for a device. In the dialects of C++, its host program follows them.
pub fn device(module: &Module, language: Language) -> String {
    let (prelude, body) = device_parts(module, language);
    format!("{BANNER}{prelude}{body}")
}

/// The prelude, and what follows it.
fn device_parts(module: &Module, language: Language) -> (String, String) {
    let (device, callees) = (language.device(), Callees::new(module));
    let (launches, dispatched) = (Launches::new(module, &callees), callees.dispatched());
    let (kernels, shared_bytes) = print(&dispatched, &device.dialect, &callees, |definition| {
        Side::Device(device, (definition.role == Role::Task).then(|| &launches.by_name[&*definition.function.name]))
    });
    let prelude = (device.prelude)(Needs::new(&callees));
    let Some(host) = &device.host else { return (prelude, kernels) };

    // Routines and tables that both sides use have the same names on each.
    let (side, definitions) = (Side::Host(host, &launches, &shared_bytes), callees.definitions());
    let probe = if host.probes { format!("\n{}", dialects::probe(device, host)) } else { String::new() };
    let (program, _) = print(&definitions, &HOST, &callees, |_| side);
    let (outer, mut tables) = (format!("isobit_of_{}", host::identifier(&module.entry)), Tables::default());
    let mut interface = Printer::new(&definitions[definitions.len() - 1], &HOST, side, &callees, &mut tables);
    interface.host_interface(host.queue, &launches, &format!("{outer}::host"));
    let mut program = format!("namespace {outer} {{\nnamespace host {{\n{probe}{program}\n}}\n}}\n{}", interface.text);
    if let Some(hider) = host.hidden_by {
        program = format!("#ifndef {hider}\n{program}#endif\n");
    }
    (prelude, format!("\nnamespace {outer} {{\n{kernels}\n}}\n\n{program}"))
}

/// Whether the code that runs on the device holds an `f64`.
pub fn needs_f64(module: &Module) -> bool {
    Needs::new(&Callees::new(module)).f64
}

/// The functions after their tables, and the bytes of shared memory that each takes.
fn print<'a, 'm>(
    definitions: &'a [Definition<'m>],
    dialect: &Dialect,
    callees: &Callees,
    side: impl Fn(&Definition) -> Side<'a>,
) -> (String, FxHashMap<&'m str, usize>) {
    let (mut tables, mut text, mut shared_bytes) = (Tables::default(), String::new(), FxHashMap::default());
    for definition in definitions {
        let mut printer = Printer::new(definition, dialect, side(definition), callees, &mut tables);
        printer.print();
        text += &printer.text;
        shared_bytes.insert(&*definition.function.name, printer.block.shared_bytes);
    }
    (tables.text + &text, shared_bytes)
}
