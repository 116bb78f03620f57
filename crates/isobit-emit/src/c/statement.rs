//! Routines, control flow, and what every side prints alike.

use super::printer::{Part, Printer, Side};
use crate::callees::Role;
use isobit_ir::{InstData, Op, Region, Scalar, SiteId, Type, Value};

impl Printer<'_> {
    pub fn print(&mut self) {
        match (self.definition.role, self.side) {
            (Role::Routine, _) | (_, Side::Inline(_)) => self.routine(),
            (Role::Entry, Side::Cpu(_)) => self.cpu_entry(),
            (Role::Task, Side::Cpu(_)) => self.task(),
            (_, Side::Host(..)) => self.host_program(),
            (_, Side::Device(..)) => self.kernel(),
        }
    }

    /// One result is returned, and several leave through pointers.
    fn routine(&mut self) {
        let inline = match self.side {
            Side::Inline(inline) if self.definition.role == Role::Entry => Some(inline),
            _ => None,
        };
        let (qualifiers, symbol) =
            (inline.map_or(self.dialect.routine_qualifiers, |it| it.qualifiers), &self.definition.symbol);
        let results = self.parts(self.function.results());
        let mut params = self.declarations(&self.parts(self.function.params()));
        let head = match &results[..] {
            [only] => self.declaration(only.ty, symbol),
            _ => {
                params.extend(self.result_pointers());
                format!("void {symbol}")
            }
        };
        let params = if params.is_empty() { "void".into() } else { params.join(", ") };
        self.open(format_args!("{qualifiers} {head}({params}) {{"));
        for &param in self.function.params() {
            if let (Some(hide), Scalar::F32 | Scalar::F64) =
                (inline.and_then(|it| it.hide), self.function.element(param))
            {
                self.line(format!("{hide}({});", self.name(param)));
            }
        }
        self.region(self.function.body);
        match &results[..] {
            [only] => self.line(format_args!("return {};", only.name)),
            _ => self.store_results(),
        }
        self.close();
    }

    pub fn result_pointers(&self) -> Vec<String> {
        let results = self.parts(self.function.results());
        results.iter().enumerate().map(|(place, part)| self.declaration(part.ty, format!("*result{place}"))).collect()
    }

    pub fn store_results(&mut self) {
        for (place, result) in self.parts(self.function.results()).iter().enumerate() {
            self.line(format_args!("*result{place} = {};", result.name));
        }
    }

    pub fn region(&mut self, region: Region) {
        let function = self.function;
        if self.polled.contains(&region) {
            self.line("if (__builtin_expect(*host->is_due, 0) && host->poll(host)) return 1;");
        }
        for &inst in &function[region].insts {
            self.inst(&function[inst]);
        }
    }

    fn inst(&mut self, inst: &InstData) {
        match &inst.op {
            Op::Prim(prim) => {
                let last = inst.args[inst.args.len() - 1];
                let [from, to] = [last, inst.results[0]].map(|value| self.function.element(value));
                self.bind(inst.results[0], |this, lane| this.dialect.prim(*prim, &this.operands(inst, lane), from, to));
            }
            Op::Native(native) => {
                let float = self.function.element(inst.results[0]);
                self.bind(inst.results[0], |this, lane| {
                    (this.dialect.native)(native, float, &this.operands(inst, lane))
                });
            }
            Op::Lookup(table) => {
                let name = self.tables.name(table, self.dialect, &self.callees.prefix);
                self.bind(inst.results[0], |this, lane| {
                    let entry = format!("{name}[{} & {}]", this.lane(inst.args[0], lane), table.entries.len() - 1);
                    this.dialect.with_bits(&entry, table.element)
                });
            }
            Op::Splat | Op::Iota | Op::Extract | Op::Insert | Op::Shuffle(_) | Op::Any => self.across_lanes(inst),
            Op::Read | Op::Write if self.needs_transfer(inst.args[0]) => self.transfer(inst),
            Op::Read => self.read(inst),
            Op::Write => self.write(inst),
            Op::Scratch(len) => {
                let (element, name) = (self.element_name(inst.results[0]), self.name(inst.results[0]));
                self.line(format_args!("{element} {name}[{}];", len.max(&1)));
            }
            Op::If { .. } => self.branch(inst),
            Op::For(info) => match info.plan.bind {
                Some(binding) => self.bound_loop(inst, binding),
                None => self.counted_loop(inst),
            },
            Op::While => self.while_loop(inst),
            Op::Call(name) => self.call(name, inst),
            Op::Check(site) => self.stop_unless(inst.args[0], *site, &inst.args[1..]),
            // The host holds every array until the launch is over.
            Op::Retain | Op::Release if matches!(self.side, Side::Device(..)) => {}
            _ => match self.side {
                Side::Cpu(_) => self.cpu_inst(inst),
                Side::Host(..) => self.host_inst(inst),
                Side::Device(..) => self.device_inst(inst),
                Side::Inline(_) => self.unexpected(inst),
            },
        }
    }

    pub fn unexpected(&self, inst: &InstData) -> ! {
        panic!("lowering left {:?} in {}", inst.op, self.function.name)
    }

    pub fn operands(&self, inst: &InstData, lane: usize) -> Vec<String> {
        inst.args.iter().map(|&arg| self.lane(arg, lane)).collect()
    }

    fn call(&mut self, name: &str, inst: &InstData) {
        let (symbol, results) = (self.callees.symbol(name, Role::Routine), self.parts(&inst.results));
        let mut args: Vec<String> = self.parts(&inst.args).into_iter().map(|arg| arg.name).collect();
        if let [only] = &results[..] {
            return self.define(only, format_args!("{symbol}({})", args.join(", ")));
        }
        self.declare(&results);
        args.extend(results.iter().map(|result| format!("&{}", result.name)));
        self.line(format_args!("{symbol}({});", args.join(", ")));
    }

    fn branch(&mut self, inst: &InstData) {
        let results = self.parts(&inst.results);
        self.declare(&results);
        self.open(format!("if ({}) {{", self.name(inst.args[0])));
        self.yield_to(inst.regions[0], &results);
        if !results.is_empty() || !self.function[inst.regions[1]].insts.is_empty() {
            self.otherwise();
            self.yield_to(inst.regions[1], &results);
        }
        self.close();
    }

    /// A loop's results hold the carried values between trips. The region reads copies, so it can yield in any order.
    fn counted_loop(&mut self, inst: &InstData) {
        let (params, carried) = (&self.function[inst.regions[0]].params, self.parts(&inst.results));
        self.copy(&inst.results, &self.parts(&inst.args[2..]));
        let [variable, start, end] = [params[0], inst.args[0], inst.args[1]].map(|value| self.name(value));
        let declaration = self.declaration(Type::INDEX, &variable);
        // Unrolling a loop of constant length is what keeps private arrays in registers.
        if inst.args[..2].iter().any(|&bound| self.function.constant(bound).is_none()) {
            self.keep_rolled();
        }
        self.keep_in_order(inst);
        let before = self.before_trip(inst);
        self.open(format_args!("for ({declaration} = {start}; {before}{variable} < {end}; {variable}++) {{"));
        self.copy(&params[1..], &carried);
        self.yield_to(inst.regions[0], &carried);
        self.close();
    }

    fn while_loop(&mut self, inst: &InstData) {
        let (test, carried) = (&self.function[inst.regions[0]], self.parts(&inst.results));
        self.copy(&inst.results, &self.parts(&inst.args));
        self.keep_in_order(inst);
        self.open("for (;;) {");
        self.copy(&test.params, &carried);
        self.region(inst.regions[0]);
        self.line(format!("if ({}!{}) break;", self.before_trip(inst), self.name(test.yields[0])));
        self.yield_to(inst.regions[1], &carried);
        self.close();
    }

    pub fn yield_to(&mut self, region: Region, receivers: &[Part]) {
        self.region(region);
        self.assign(receivers, &self.parts(&self.function[region].yields));
    }

    pub fn stop_unless(&mut self, holds: Value, site: SiteId, reported: &[Value]) {
        let zero = || self.dialect.literal(Scalar::U64, 0);
        let [first, second] = [0, 1].map(|i| reported.get(i).map_or_else(zero, |&value| self.slot(value)));
        let report = format!("{}u, {first}, {second}", site.0);
        self.open(format!("if (!{}) {{", self.name(holds)));
        match self.side {
            Side::Cpu(_) => self.line(format_args!("host->fail(host, {report});")),
            Side::Host(..) => self.line(format_args!("call.fail({report});")),
            Side::Device(..) => self.line(format_args!("isobit_fail(stop, {report});")),
            Side::Inline(_) => self.line("ISOBIT_STOP();"),
        }
        match self.side {
            Side::Device(..) => self.leave_after_stop(),
            Side::Inline(_) => self.line(if self.function.results().len() == 1 { "return 0;" } else { "return;" }),
            _ => self.line("return 1;"),
        }
        self.close();
    }
}
