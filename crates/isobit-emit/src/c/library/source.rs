//! The two functions of the interface. Their parameters are `p0`, `p1`, …, their arrays `a`, and their sizes `n`.

use super::names::quoted;
use super::sizes::{self, Axis, Step};
use super::{Interface, Kind, Parameter, type_name};
use crate::Polling;
use crate::c::dialects::{c::HOST_TABLE, host::HOST};
use crate::c::printer::Side;
use crate::c::{BANNER, Language, device_parts, host, print};
use crate::callees::Callees;
use isobit_ir::{Module, Scalar, SizeExpr};

const INCLUDES: &str = "#include <stdarg.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";
const CHECKS: &str = include_str!("checks.h");

/// One compiled form of a kernel for a CPU.
pub struct Variant {
    /// Of its entry.
    pub symbol: String,
    /// The level of x86-64 that it needs, if any.
    pub level: Option<u32>,
    /// Whether it takes only arrays whose last axis has a stride of one element.
    pub needs_rows: bool,
}

impl Interface<'_> {
    /// C that runs the first of `variants` that suits a call. The last suits any. `shapes` is the entry of the
    /// kernel's function of that name.
    pub fn source_for_cpu(&self, variants: &[Variant], shapes: &str) -> String {
        let symbols: Vec<&str> = variants.iter().map(|it| &*it.symbol).chain([shapes]).collect();
        let declarations = format!("__attribute__((visibility(\"hidden\"))) isobit_code {};\n", symbols.join(", "));
        let count = self.arrays().count();
        let choices = variants.iter().map(|Variant { symbol, level, needs_rows }| {
            let level = level.map(|level| format!("isobit_level() >= {level}"));
            let tests: Vec<_> =
                level.into_iter().chain(needs_rows.then(|| format!("isobit_are_rows(a, {count})"))).collect();
            if tests.is_empty() { symbol.clone() } else { format!("{} ? {symbol} : ", tests.join(" && ")) }
        });
        let slots = self.operands(|name| format!("isobit_slot(&{name}, sizeof {name})"), |_| "uintptr_t");
        let mut lines = vec![
            format!("if ((status = isobit_copy_in(a, {count}, error))) return isobit_copy_out(a, {count}, status);"),
            format!("isobit_code *code = {};", choices.collect::<String>()),
            format!("uint64_t slots[] = {{{}0}}, results[{}];", listed(slots), self.kernel.returned.len() + 1),
            "status = isobit_execute(code, context, slots, results, isobit_sites, error);".into(),
        ];
        let stores = self.returned_scalars().enumerate();
        lines.extend(
            stores.map(|(place, name)| format!("if (!status) memcpy({name}, &results[{place}], sizeof *{name});")),
        );
        lines.push(format!("return isobit_copy_out(a, {count}, status);"));
        let (header, runtime) = (self.header(false), include_str!("on_cpu.h"));
        format!("{header}{INCLUDES}\n{HOST_TABLE}{CHECKS}\n{runtime}\n{declarations}{}", self.functions(shapes, &lines))
    }

    /// C++ for a device's compiler, from the kernel lowered for arrays whose last axis has a stride of one and for any,
    /// and from its function `shapes`, lowered for a CPU.
    pub fn source_for_device(&self, [rows, strided]: [&Module; 2], shapes: &Module, language: Language) -> String {
        let (name, count, run) = (self.name, self.arrays().count(), host::identifier(&rows.entry));
        let [(prelude, rows), (_, strided)] = [rows, strided].map(|module| device_parts(module, language));
        let callees = Callees::new(shapes);
        let (shapes, _) = print(&callees.definitions(), &HOST, &callees, |_| Side::Cpu(Polling::Off));

        let stored = |element| type_name(if element == Scalar::Bool { Scalar::U8 } else { element });
        let mut arguments = self.operands(|name| name.into(), |element| format!("{} *", stored(element)));
        arguments.extend(self.returned_scalars());
        let choice = format!("(isobit_are_rows(a, {count}) ? rows::isobit_run_{run} : strided::isobit_run_{run})");
        let call = |queue: &str| {
            format!(
                "return isobit_conclude({choice}({queue}, {}stop), isobit_sites, stop, error);",
                listed(arguments.clone())
            )
        };
        let mut lines = vec![
            format!("if ((status = isobit_check_apart(a, {count}, error))) return status;"),
            "void *stream = context ? context->stream : nullptr;".into(),
            "uint64_t stop[4];".into(),
        ];
        match language {
            Language::Sycl => lines.extend([
                refuse_if("!stream", "`context` has no queue as its `stream`"),
                "try {".into(),
                format!("    {}", call("*(sycl::queue *)stream")),
                "} catch (const std::exception &failure) {".into(),
                r#"    return isobit_refuse(error, ISOBIT_UNAVAILABLE, "%s", failure.what());"#.into(),
                "}".into(),
            ]),
            _ => lines.push(call("(ISOBIT_API(Stream_t))stream")),
        }
        format!(
            "{BANNER}#include \"{name}.h\"\n\n{INCLUDES}\n{prelude}\nnamespace isobit_library_{name} {{\n\n\
             namespace rows {{\n{rows}}}\n\nnamespace strided {{\n{strided}}}\n\n\
             {HOST_TABLE}{shapes}\n{CHECKS}\n{}\n}}\n\n\
             using namespace isobit_library_{name};\n{}",
            include_str!("on_device.h"),
            self.functions("isobit_entry", &lines),
        )
    }

    /// The exported functions. `run` ends the one that runs the kernel, once the arguments have been checked.
    fn functions(&self, shapes: &str, run: &[String]) -> String {
        let mut text = super::sites::table(self.kernel);
        let (mut sizing, mut running) = (self.measure(shapes), self.measure(shapes));
        let (count, mut first) = (self.arrays().count(), 0);
        running.push(format!("if ((status = isobit_check_shapes(a, {count}, error))) return status;"));
        for (array, (place, parameter)) in self.arrays().enumerate() {
            let Kind::ReturnedArray { rank } = parameter.kind else { continue };
            sizing.push(format!(
                "if ((status = isobit_size(p{place}, &a[{array}], &sizes[{first}], error))) return status;"
            ));
            running.extend(
                (0..rank).map(|axis| check_size(array, axis, &format!("(int64_t)sizes[{}]", first + axis), "")),
            );
            first += rank;
        }
        for (place, parameter) in
            self.parameters.iter().enumerate().filter(|(_, it)| matches!(it.kind, Kind::ReturnedScalar))
        {
            running.push(refuse_if(&format!("!p{place}"), &format!("`{}` is null", parameter.name)));
        }
        sizing.push("return 0;".into());
        running.push(format!("if ((status = isobit_check_memory(a, {count}, error))) return status;"));
        running.extend_from_slice(run);

        let names = || (0..).map(|place| format!("p{place}"));
        for (head, lines) in [(self.shapes_head(names()), sizing), (self.run_head(names()), running)] {
            text += &format!("\n{head} {{\n    {}\n}}\n", lines.join("\n    "));
        }
        text
    }

    /// Checks the parameters' shapes, and finds `n` and the returned arrays' `sizes`.
    fn measure(&self, shapes: &str) -> Vec<String> {
        let arrays = self.arrays().map(|(place, it)| {
            let is_written = !matches!(it.kind, Kind::Array { written: false, .. });
            format!("{{\"{}\", {}, {}, {is_written}, p{place}, 0, {{0}}, 0}}", it.name, it.element.bytes(), it.rank())
        });
        let given = self.parameters.iter().filter(|it| matches!(it.kind, Kind::Array { .. })).count();
        let mut lines = vec![
            format!("isobit_operand a[] = {{{}{{0, 0, 0, 0, 0, 0, {{0}}, 0}}}};", listed(arrays.collect())),
            format!("int32_t status = isobit_check_shapes(a, {given}, error);"),
            "if (status) return status;".into(),
            format!("int64_t n[{}] = {{0}};", self.kernel.dims.len() + 1),
        ];
        for (place, parameter) in self.parameters.iter().enumerate() {
            let Kind::Size(dim) = parameter.kind else { continue };
            let is_outside = format!("(n[{dim}] = p{place}) < 0 || p{place} > ISOBIT_LONGEST_AXIS");
            lines.push(refuse_if(&is_outside, &format!("the size `{}` is outside 0 to 2**48", parameter.name)));
        }
        for Step { dim, axes } in &self.steps {
            let actual = |axis: &Axis| format!("a[{}].given->shape[{}]", axis.array, axis.number);
            if let Some(axis) = axes.iter().find(|axis| matches!(axis.declared, SizeExpr::Dim(_))) {
                lines.push(format!("n[{dim}] = {};", actual(axis)));
            } else if !axes.is_empty() {
                let solve = |axis: &Axis| {
                    format!("ISOBIT_SOLVE(n[{dim}], {}, {})", sizes::expression(axis.declared), actual(axis))
                };
                let unsettled = format!("the arguments' shapes do not settle the size `{}`", self.kernel.dims[*dim]);
                lines.push(format!("n[{dim}] = -1;"));
                lines.extend(axes.iter().map(solve));
                lines.push(refuse_if(&format!("n[{dim}] < 0"), &unsettled));
            }
        }
        lines.extend(sizes::axes(self.kernel).map(|Axis { array, number, declared }| {
            let is_constant = matches!(declared, SizeExpr::Constant(_));
            let spelt = if is_constant { String::new() } else { declared.spell(&self.kernel.dims) + " = " };
            check_size(array, number, &sizes::expression(declared), &spelt)
        }));

        let scalars = self.parameters.iter().enumerate().filter(|(_, it)| matches!(it.kind, Kind::Scalar));
        let scalars = scalars.map(|(place, _)| format!("isobit_slot(&p{place}, sizeof p{place})"));
        let slots =
            listed(scalars.chain((0..self.kernel.dims.len()).map(|dim| format!("(uint64_t)n[{dim}]"))).collect());
        lines.extend([
            format!(
                "uint64_t scalars[] = {{{slots}(uint64_t)n[0]}}, sizes[{}];",
                self.kernel.shapes.results().len() + 1
            ),
            "isobit_reporter reporter = {{0, 0, 0, 0, isobit_note_stop, 1, 0, 0}, {0}};".into(),
            format!("ISOBIT_IN_DEFAULT_MODES(status = {shapes}(&reporter.host, scalars, sizes))"),
            "if (status) return isobit_report(isobit_sites, reporter.stop, error);".into(),
        ]);
        lines
    }

    /// What the lowered entry takes: the parameters, every size, and the returned arrays.
    fn operands<T: std::fmt::Display>(&self, scalar: fn(&str) -> String, pointer: impl Fn(Scalar) -> T) -> Vec<String> {
        let (mut operands, mut returned, mut array) = (vec![], vec![], 0);
        for (place, parameter) in self.parameters.iter().enumerate() {
            let list = if matches!(parameter.kind, Kind::ReturnedArray { .. }) { &mut returned } else { &mut operands };
            list.extend(matches!(parameter.kind, Kind::Scalar).then(|| scalar(&format!("p{place}"))));
            if parameter.rank() > 0 {
                list.push(format!("({})a[{array}].data", pointer(parameter.element)));
                list.extend((0..parameter.rank()).map(|axis| scalar(&format!("a[{array}].strides[{axis}]"))));
                array += 1;
            }
        }
        operands.extend((0..self.kernel.dims.len()).map(|dim| scalar(&format!("n[{dim}]"))));
        [operands, returned].concat()
    }

    /// With their places among the parameters.
    fn arrays(&self) -> impl Iterator<Item = (usize, &Parameter<'_>)> {
        self.parameters.iter().enumerate().filter(|(_, it)| it.rank() > 0)
    }

    fn returned_scalars(&self) -> impl Iterator<Item = String> {
        let scalars = self.parameters.iter().enumerate().filter(|(_, it)| matches!(it.kind, Kind::ReturnedScalar));
        scalars.map(|(place, _)| format!("p{place}"))
    }
}

/// Each with a comma after it.
fn listed(items: Vec<String>) -> String {
    items.into_iter().map(|item| item + ", ").collect()
}

fn check_size(array: usize, axis: usize, size: &str, spelt: &str) -> String {
    format!("if ((status = isobit_check_size(&a[{array}], {axis}, {size}, {}, error))) return status;", quoted(spelt))
}

fn refuse_if(condition: &str, message: &str) -> String {
    format!("if ({condition}) return isobit_refuse(error, ISOBIT_WRONG_CALL, \"%s\", {});", quoted(message))
}
