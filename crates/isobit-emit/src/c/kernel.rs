//! A device's kernels: parameters, shared memory, bound loops, and how a block stops.

use super::dialect::Device;
use super::launches::Launch;
use super::printer::{Printer, Side};
use isobit_ir::{Binding, Dim, InstData, Op, Scalar, Type};
use rustc_hash::FxHashSet;

const SHARED_ALIGNMENT: usize = 16;

/// What printing a kernel's body finds out about its blocks.
#[derive(Default)]
pub struct Block {
    /// The statements that must stand first in the kernel.
    opening: Vec<String>,
    shared: FxHashSet<String>,
    pub shared_bytes: usize,
    /// The label after the part that threads run apart, where a stopped thread waits for the others.
    meeting: Option<String>,
    has_votes: bool,
}

impl<'a> Printer<'a> {
    pub fn device(&self) -> (&'a Device, &'a Launch) {
        let Side::Device(device, Some(launch)) = self.side else { panic!("{} is no kernel", self.function.name) };
        (device, launch)
    }

    pub fn kernel(&mut self) {
        let ((device, launch), slot) = (self.device(), self.type_name(Scalar::U64));
        let mut params = vec![self.declaration(Type::Buffer(Scalar::U64), "stop")];
        for (part, &is_unshared) in self.parts(self.function.params()).iter().zip(&launch.is_unshared) {
            let (name, declaration) = (&part.name, self.declaration(part.ty, &part.name));
            let restrict = if is_unshared { format!("{} ", device.restrict) } else { String::new() };
            if let Type::Scalar(scalar) = part.ty {
                params.push(format!("{slot} {name}_bits"));
                let value = self.dialect.with_bits(&format!("{name}_bits"), scalar);
                self.block.opening.push(format!("{declaration} = {value};"));
                continue;
            }
            params.push(self.declaration(part.ty, format_args!("{restrict}{name}")));
            if device.buffers_have_offsets {
                params.push(self.declaration(Type::INDEX, format_args!("{name}_offset")));
                self.block.opening.push(format!("{name} += {name}_offset;"));
            }
        }
        let kernel = (device.kernel_head)(&self.definition.symbol, launch);
        self.open(format_args!("{kernel}{}) {{", params.join(", ")));
        let head = std::mem::take(&mut self.text);
        self.region(self.function.body);
        let body = std::mem::replace(&mut self.text, head);
        std::mem::take(&mut self.block.opening).iter().for_each(|statement| self.line(statement));
        self.text += &body;
        self.close();
    }

    pub fn device_inst(&mut self, inst: &InstData) {
        match inst.op {
            Op::Shared(length) => {
                self.share(self.function.element(inst.results[0]), &self.name(inst.results[0]), length as usize);
            }
            Op::Barrier => self.barrier(),
            Op::Fold(threads) => self.fold(inst, threads),
            Op::AtomicAdd => {
                let Side::Device(device, _) = self.side else { self.unexpected(inst) };
                let add = (device.atomic_add)(self.function.element(inst.args[0]));
                self.line(format!("{add}(&{}, {});", self.element_at(inst, 0), self.name(inst.args[2])));
            }
            _ => self.unexpected(inst),
        }
    }

    /// Declares an array of the block's, unless it has one of that name.
    pub fn share(&mut self, element: Scalar, name: &str, length: usize) {
        if self.block.shared.insert(name.into()) {
            let (length, offset) = (length.max(1), self.block.shared_bytes);
            self.block.opening.push((self.device().0.shared)(self.stored_name(element), name, length, offset) + ";");
            self.block.shared_bytes += (length * element.bytes()).next_multiple_of(SHARED_ALIGNMENT);
        }
    }

    pub fn barrier(&mut self) {
        self.line(format!("{};", self.device().0.barrier));
    }

    pub fn before_trip(&self, inst: &InstData) -> &'static str {
        let waits = |&region| self.function.contains(region, &|inst| matches!(inst.op, Op::Barrier | Op::Fold(_)));
        match self.side {
            Side::Device(device, _) if inst.regions.iter().any(waits) => device.before_trip_with_barriers,
            Side::Device(device, _) if self.computes_floats(inst) => device.before_trip_with_floats,
            _ => "",
        }
    }

    pub fn keep_rolled(&mut self) {
        if let Side::Device(Device { keep_rolled: Some(pragma), .. }, _) = self.side {
            self.line(pragma);
        }
    }

    pub fn keep_in_order(&mut self, inst: &InstData) {
        if let Side::Device(Device { keep_in_order: Some(pragma), .. }, _) = self.side
            && self.computes_floats(inst)
        {
            self.line(pragma);
        }
    }

    fn computes_floats(&self, inst: &InstData) -> bool {
        let is_float =
            |inst: &InstData| matches!(inst.op, Op::Prim(_)) && self.function.element(inst.results[0]).is_float();
        inst.regions.iter().any(|&region| self.function.contains(region, &is_float))
    }

    /// The thread's number in its block.
    pub fn thread(&self) -> String {
        let [thread, _] = (self.device().0.position)(Binding::Thread(Dim::X));
        thread
    }

    pub fn bound_loop(&mut self, inst: &InstData, binding: Binding) {
        let has_checks = self.function.contains(inst.regions[0], &|inst| matches!(inst.op, Op::Check(_)));
        let diverges = !matches!(binding, Binding::Block(_));
        self.apart(diverges && has_checks, |this| {
            this.open_bound_loop(inst, binding);
            this.region(inst.regions[0]);
            this.close();
        });
    }

    fn open_bound_loop(&mut self, inst: &InstData, binding: Binding) {
        let (device, launch) = self.device();
        let [first, mut step] = (device.position)(binding);
        let variable = self.name(self.function[inst.regions[0]].params[0]);
        let (declaration, [start, end]) = (self.declaration(Type::INDEX, &variable), [0, 1].map(|i| inst.args[i]));
        let length = self.function.integer(end).zip(self.function.integer(start)).map(|(end, start)| end - start);
        let starts_at_zero = self.function.constant(start) == Some(0);
        let (start, end) = (self.name(start), self.name(end));

        if let (Binding::Thread(_), Some(threads)) = (binding, launch.block) {
            let one_trip = match length {
                Some(length) if length == threads.into() => Some("{".into()),
                Some(length @ 0..) if length < threads.into() => Some(format!("if ({first} < {length}) {{")),
                _ => None,
            };
            if let Some(opening) = one_trip {
                self.open(opening);
                let start = if starts_at_zero { String::new() } else { format!("{start} + ") };
                return self.line(format_args!("{declaration} = {start}{first};"));
            }
            step = threads.to_string();
        } else {
            self.keep_rolled();
        }

        if starts_at_zero {
            return self
                .open(format_args!("for ({declaration} = {first}; {variable} < {end}; {variable} += {step}) {{"));
        }
        // Trips count from zero, because a step past an end near the greatest integer would overflow.
        let (unsigned, trip) = (self.type_name(Scalar::U64), format!("{variable}_trip"));
        let length = format!("({start} < {end} ? ({unsigned}){end} - {start} : 0)");
        self.open(format_args!("for ({unsigned} {trip} = {first}; {trip} < {length}; {trip} += {step}) {{"));
        self.line(format_args!("{declaration} = {start} + {trip};"));
    }

    /// Prints a statement in which only some threads may stop. If they have barriers to pass, all return together.
    pub fn apart(&mut self, may_stop: bool, print: impl FnOnce(&mut Self)) {
        let (device, launch) = self.device();
        if !may_stop || !launch.has_barriers || self.block.meeting.is_some() {
            return print(self);
        }
        if !std::mem::replace(&mut self.block.has_votes, true) {
            self.prepare_votes();
        }
        let label = self.temporary("meet");
        self.block.meeting = Some(label.clone());
        print(self);
        self.block.meeting = None;
        self.line(format_args!("{label}:"));
        match device.vote {
            Some(vote) => self.line(format_args!("if ({vote}) return;")),
            None => {
                self.barrier();
                self.line("if (failed[turn]) return;");
                self.line("turn ^= 1;");
            }
        }
    }

    /// In shared memory, votes take turns between two flags, so that no thread sets one that another has yet to read.
    fn prepare_votes(&mut self) {
        let device = self.device().0;
        if device.vote.is_some() {
            return self.block.opening.push("bool failed = false;".into());
        }
        self.share(Scalar::I32, "failed", 2);
        let clear = format!("if ({} == 0) failed[0] = failed[1] = 0;", self.thread());
        self.block.opening.extend(["int turn = 0;".into(), clear, format!("{};", device.barrier)]);
    }

    pub fn leave_after_stop(&mut self) {
        let Some(label) = self.block.meeting.clone() else { return self.line("return;") };
        self.line(if self.device().0.vote.is_some() { "failed = true;" } else { "failed[turn] = 1;" });
        self.line(format_args!("goto {label};"));
    }
}
