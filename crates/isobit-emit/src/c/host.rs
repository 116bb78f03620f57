//! A device's host program, as a C++ function. `isobit_call` holds its memory and its stop.

use super::launches::Launches;
use super::printer::{Printer, Side};
use crate::callees::{Role, launch_symbol};
use isobit_ir::{Function, InstData, Op, Scalar, Type, Value};

/// The kernel's name, with its code point for each character that may not stand in an identifier.
pub fn identifier(entry: &Function) -> String {
    let spell =
        |c: char| if c.is_ascii_alphanumeric() || c == '_' { c.into() } else { format!("_u{:04x}", u32::from(c)) };
    entry.name.chars().map(spell).collect()
}

impl Printer<'_> {
    /// It is never inlined, so that none of its arithmetic runs under the caller's floating-point flags.
    pub fn host_program(&mut self) {
        let params = [vec!["isobit_call &call".into()], self.declarations(&self.parts(self.function.params()))];
        let params = [params.concat(), self.result_pointers()].concat().join(", ");
        self.open(format_args!("{} int program({params}) {{", self.dialect.routine_qualifiers));
        if matches!(self.side, Side::Host(host, ..) if host.probes) {
            self.line("if (const int status = try_device(call)) return status;");
        }
        self.region(self.function.body);
        self.store_results();
        self.line("return 0;");
        self.close();
    }

    /// The function that users call, which finds `program` in `namespace`.
    pub fn host_interface(&mut self, queue: &str, launches: &Launches, namespace: &str) {
        let (mut params, mut args) = (vec![format!("{queue} queue").replace("& ", "&")], vec!["call".into()]);
        for &param in self.function.params() {
            let (ty, name) = (self.function.ty(param), self.name(param));
            if ty.is_memory() && !launches.is_written(param) {
                params.push(format!("const {}", self.declaration(ty, &name)));
                args.push(format!("({} *){name}", self.element_name(param)));
            } else {
                params.push(self.declaration(ty, &name));
                args.push(name);
            }
        }
        params.extend(self.result_pointers());
        args.extend((0..self.function.results().len()).map(|place| format!("result{place}")));
        let (name, params) = (identifier(self.function), params.join(", "));
        self.open(format_args!("int isobit_run_{name}({params}, uint64_t stop[4]) {{"));
        self.line("isobit_call call(queue, stop);");
        self.line(format_args!("return call.finish({namespace}::program({}));", args.join(", ")));
        self.close();
    }

    pub fn host_inst(&mut self, inst: &InstData) {
        let args = self.operands(inst, 0);
        match &inst.op {
            Op::Dispatch(name) => self.dispatch(name, inst),
            Op::Alloc(site) => {
                let (buffer, bytes) = (inst.results[0], self.function.element(inst.results[0]).bytes());
                let element = self.element_name(buffer);
                self.bind(buffer, |_, _| format!("({element} *)call.allocate({}, {bytes})", args[0]));
                self.stop_unless(buffer, *site, &inst.args);
            }
            Op::Retain => self.line(format_args!("call.retain({});", args[0])),
            Op::Release => self.line(format_args!("call.release({});", args[0])),
            _ => self.unexpected(inst),
        }
    }

    fn dispatch(&mut self, name: &str, inst: &InstData) {
        let Side::Host(host, launches, shared_bytes) = self.side else { self.unexpected(inst) };
        let counts = self.operands(inst, 0);
        let mut args = vec![format!("{{{}}}", counts[..3].join(", ")), format!("{{{}}}", counts[3..6].join(", "))];
        args.push("call.stop".into());
        args.extend(inst.args[6..].iter().map(|&capture| match self.function.ty(capture) {
            Type::Scalar(Scalar::I64) => self.slot(capture),
            Type::Scalar(_) => self.dialect.cast(&self.slot(capture), Scalar::U64),
            _ => self.name(capture),
        }));
        let may_stop = launches.by_name[name].may_stop;
        if may_stop {
            self.line("if (!call.prepare_stop()) return 1;");
        }
        let launch = (host.launch)(&launch_symbol(name), shared_bytes[name]);
        self.line(format_args!("if (!call.{launch}{})) return 1;", args.join(", ")));
        if may_stop {
            self.line("if (call.has_stopped()) return 1;");
        }
    }

    /// Whether the host program finds this buffer on the device.
    pub fn needs_transfer(&self, buffer: Value) -> bool {
        let is_entry = self.definition.role == Role::Entry;
        matches!(self.side, Side::Host(_, launches, _) if is_entry && !launches.is_on_host(buffer))
    }

    /// Reads or writes one element of the device's memory.
    pub fn transfer(&mut self, access: &InstData) {
        let (element, there) = (self.element_name(access.args[0]), self.element_at(access, 0));
        let here = self.temporary("element");
        if let Some(&value) = access.args.get(2) {
            self.line(format!("const {element} {here} = {};", self.name(value)));
            self.line(format_args!("if (!call.copy(&{there}, &{here}, sizeof {here})) return 1;"));
        } else {
            self.line(format_args!("{element} {here};"));
            self.line(format_args!("if (!call.copy(&{here}, &{there}, sizeof {here})) return 1;"));
            self.bind(access.results[0], |_, _| here.clone());
        }
    }
}
