//! Code that needs no isobit: a kernel as a library, and a helper as a header.

use crate::backend::{Backend, UnitAxes};
use crate::signature::Signature;
use crate::stack::on_large_stack;
use crate::{Arg, Error, ErrorKind, Kernel, Options, Result, Target};
use isobit_emit::{Interface, Language, Polling, Variant};
use isobit_ir::{Module, Op, ParamKind, Returned, Type};
use isobit_passes::{Machine, Schedule};
use isobit_runtime::{Linker, Member};

/// What [`Kernel::build`] makes.
#[derive(Debug)]
#[non_exhaustive]
pub struct Built {
    /// Each file's name and contents.
    pub files: Vec<(String, Vec<u8>)>,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

impl Kernel {
    /// A C header, with a static and a shared library for a CPU, or with source for `cuda`, `hip` or `sycl`. They
    /// export the kernel as `name`, for arrays of any strides. `args` are as for [`compile`](Kernel::compile).
    pub fn build(&self, args: &[Arg], options: &Options, name: &str) -> Result<Built> {
        on_large_stack(|| {
            let (schedule, warning) = (options.validate()?, isobit_emit::check_name(name).map_err(Error::call)?);
            let signature = self.resolve(args, options)?;
            let interface = Interface::new(&signature.ir, name);
            let builder = Builder { signature: &signature, interface, name, options, schedule };
            let target = options.target.unwrap_or(Target::Cpu);
            let mut files = vec![(format!("{name}.h"), builder.interface.header(target.is_device()).into_bytes())];
            match target {
                Target::Interp | Target::OpenCl => {
                    return Err(Error::call(format!(
                        "there is nothing to build for `{target}`; choose a CPU, cuda, hip or sycl"
                    )));
                }
                _ if let Some(language) = target.language() => files.push(builder.device_source(target, language)?),
                _ => files.extend(builder.libraries(target)?),
            }
            Ok(Built { files, warnings: signature.warnings.iter().cloned().chain(warning).collect() })
        })
    }

    /// A helper as a header that defines the function `name`, for `cuda`, `hip` or `sycl`, or else for C and C++.
    pub fn header_only(&self, args: &[Arg], options: &Options, name: &str) -> Result<String> {
        on_large_stack(|| {
            let (schedule, target) = (options.validate()?, options.target.unwrap_or(Target::C));
            isobit_emit::check_name(name).map_err(Error::call)?;
            if matches!(target, Target::Interp | Target::OpenCl) {
                return Err(Error::call(format!("a helper's header is for c, cuda, hip or sycl, not for `{target}`")));
            }
            let ir = self.resolve(args, options)?.ir;
            let refuse = |why: String| {
                Error::call(format!("{why}, so it cannot be a header; call it from a kernel, and build that"))
            };
            if let Some(array) = ir.params.iter().find(|param| matches!(param.kind, ParamKind::Array { .. })) {
                return Err(refuse(format!("`{}` takes the array `{}`", self.name(), array.name)));
            }
            let natives = if target.is_device() { target.machine() } else { Machine::SCALAR }.natives;
            let backend = Backend { target, options: options.clone(), schedule };
            let module = backend.lower_for(Machine { natives, ..Machine::SCALAR }, &ir, &UnitAxes::new())?.module;
            let returns_array = ir.returned.iter().any(|returned| returned.ty.is_memory());
            if returns_array
                || module.entry.contains(module.entry.body, &|inst| matches!(inst.op, Op::Alloc(_) | Op::Launch(_)))
            {
                return Err(refuse(format!("`{}` needs memory or threads of its own", self.name())));
            }
            Ok(isobit_emit::inline(&module, name, target.language()))
        })
    }
}

struct Builder<'a> {
    signature: &'a Signature,
    interface: Interface<'a>,
    name: &'a str,
    options: &'a Options,
    schedule: Schedule,
}

impl Builder<'_> {
    /// For arrays whose last axis has a stride of one, or else for any.
    fn lower(&self, target: Target, needs_rows: bool) -> Result<Module> {
        let unit_axes = self.signature.unit_axes(&[]).iter().map(|axis| axis.filter(|_| needs_rows)).collect();
        let backend = Backend { target, options: self.options.clone(), schedule: self.schedule.clone() };
        Ok(backend.lower(&self.signature.ir, &unit_axes)?.module)
    }

    /// The function that sizes the results, as a kernel of its own.
    fn shapes(&self) -> Result<Module> {
        let mut kernel = self.signature.ir.clone();
        kernel.params.retain(|param| matches!(param.kind, ParamKind::Scalar(_)));
        kernel.returned =
            vec![Returned { name: None, ty: Type::INDEX, is_complex: false }; kernel.shapes.results().len()];
        kernel.function = kernel.shapes.clone();
        kernel.local_arrays.clear();
        let backend = Backend { target: Target::C, options: self.options.clone(), schedule: Schedule::default() };
        let module = backend.lower(&kernel, &UnitAxes::new())?.module;
        if module.entry.contains(module.entry.body, &|inst| matches!(inst.op, Op::Alloc(_) | Op::Launch(_))) {
            return Err(Error::call("a result's shape takes a reduction to compute; pass its size as a parameter"));
        }
        Ok(module)
    }

    fn device_source(&self, target: Target, language: Language) -> Result<(String, Vec<u8>)> {
        let (rows, strided) = (self.lower(target, true)?, self.lower(target, false)?);
        let source = self.interface.source_for_device([&rows, &strided], &self.shapes()?, language);
        let extension = match target {
            Target::Cuda => "cu",
            Target::Hip => "hip",
            _ => "cpp",
        };
        Ok((format!("{}.{extension}", self.name), source.into_bytes()))
    }

    fn libraries(&self, target: Target) -> Result<[(String, Vec<u8>); 2]> {
        use Target::{C, CpuAvx2, CpuAvx512, CpuNeon};
        let forms: &[_] = match (target, target.resolve()) {
            (C, _) => &[(C, true), (C, false)],
            (_, CpuNeon) => &[(CpuNeon, true), (CpuNeon, false)],
            (CpuAvx2, _) => &[(CpuAvx2, true), (CpuAvx2, false), (C, false)],
            _ => &[(CpuAvx512, true), (CpuAvx2, true), (CpuAvx2, false), (C, false)],
        };
        let linker = Linker::find((target != C).then(|| target.cpu()));
        if target != C && !linker.takes_llvm_objects() {
            return Err(Error::new(
                ErrorKind::Unavailable,
                format!("libraries for `{target}` need Linux; here, build for `c`"),
            ));
        }
        let (mut variants, mut members) = (vec![], vec![]);
        for (number, &(form, needs_rows)) in forms.iter().enumerate() {
            let symbol = format!("isobit_of_{}_code{number}", self.name);
            members.push((symbol.clone(), self.member(&self.lower(form, needs_rows)?, form, &symbol)?));
            let level = [(CpuAvx512, 4), (CpuAvx2, 3)].into_iter().find(|it| it.0 == form).map(|it| it.1);
            variants.push(Variant { symbol, level, needs_rows });
        }
        let shapes = format!("isobit_of_{}_shapes", self.name);
        members.push((shapes.clone(), self.member(&self.shapes()?, C, &shapes)?));
        let source = self.interface.source_for_cpu(&variants, &shapes);
        members.push((self.name.into(), Member::Source(source, vec![format!("-fno-builtin-{}", self.name)])));
        linker.libraries(self.name, &members).map_err(Error::from_tool)
    }

    /// With its entry named `symbol`.
    fn member(&self, module: &Module, target: Target, symbol: &str) -> Result<Member> {
        if target == Target::C {
            return Ok(Member::Source(isobit_emit::c(module, Polling::Off), vec![format!("-Disobit_entry={symbol}")]));
        }
        let text =
            isobit_emit::llvm(module, target.isa(), Polling::Off).replace("@isobit_entry(", &format!("@{symbol}("));
        self.options.find_llvm()?.object(&text, target.cpu()).map(Member::Object).map_err(Error::from_tool)
    }
}
