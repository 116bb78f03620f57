//! Operations across a vector's lanes, and accesses to memory. No lane is ever chosen by indexing an array.

use super::dialect::Wide;
use super::printer::{Printer, Side};
use isobit_ir::{InstData, Op, Type};

impl<'a> Printer<'a> {
    pub fn across_lanes(&mut self, inst: &InstData) {
        let (args, result) = (&inst.args, inst.results[0]);
        let chosen = args.get(1).and_then(|&lane| self.function.constant(lane)).map(|lane| lane as usize);
        self.bind(result, |this, lane| match (&inst.op, chosen) {
            (Op::Splat, _) => this.name(args[0]),
            (Op::Iota, _) => {
                let element = this.function.element(result);
                this.dialect.literal(element, element.wrap(lane as i128))
            }
            (Op::Shuffle(picked), _) => {
                let (picked, count) = (picked[lane] as usize, this.lanes(args[0]).len());
                this.lane(args[picked / count], picked % count)
            }
            (Op::Extract, Some(chosen)) => this.lane(args[0], chosen),
            (Op::Extract, None) => {
                let arm = |lane| format!("{} == {lane} ? {} : ", this.name(args[1]), this.lane(args[0], lane));
                this.lanes(args[0]).skip(1).map(arm).collect::<String>() + &this.lane(args[0], 0)
            }
            (Op::Insert, Some(chosen)) => this.lane(if lane == chosen { args[2] } else { args[0] }, lane),
            (Op::Insert, None) => {
                format!("{} == {lane} ? {} : {}", this.name(args[1]), this.name(args[2]), this.lane(args[0], lane))
            }
            _ => this.lanes(args[0]).map(|lane| this.lane(args[0], lane)).collect::<Vec<_>>().join(" | "),
        });
    }

    pub fn read(&mut self, inst: &InstData) {
        let (result, mask) = (inst.results[0], inst.args.get(2));
        let Some((wide, count)) = self.wide(inst, self.function.ty(result)).filter(|_| mask.is_none()) else {
            return self.bind(result, |this, lane| match mask {
                Some(&mask) => format!("{} ? {} : 0", this.lane(mask, lane), this.element_at(inst, lane)),
                None => this.element_at(inst, lane),
            });
        };
        for (number, parts) in self.parts(&[result]).chunks(count).enumerate() {
            let (address, name) = (format!("&{}", self.element_at(inst, number * count)), self.temporary("wide"));
            self.line((wide.load)(self.element_name(result), count, &address, &name) + ";");
            parts.iter().enumerate().for_each(|(lane, part)| self.define(part, (wide.lane)(&name, lane)));
        }
    }

    pub fn write(&mut self, inst: &InstData) {
        let (value, mask) = (inst.args[2], inst.args.get(3));
        let lanes: Vec<String> = self.lanes(value).map(|lane| self.lane(value, lane)).collect();
        let Some((wide, count)) = self.wide(inst, self.function.ty(value)).filter(|_| mask.is_none()) else {
            for (lane, value) in lanes.iter().enumerate() {
                let guard = mask.map_or(String::new(), |&mask| format!("if ({}) ", self.lane(mask, lane)));
                self.line(format!("{guard}{} = {value};", self.element_at(inst, lane)));
            }
            return;
        };
        for (number, lanes) in lanes.chunks(count).enumerate() {
            let address = format!("&{}", self.element_at(inst, number * count));
            self.line((wide.store)(self.element_name(value), &address, lanes) + ";");
        }
    }

    /// How a contiguous vector is accessed, and how many lanes at a time.
    fn wide(&self, access: &InstData, ty: Type) -> Option<(&'a Wide, usize)> {
        let (Side::Device(device, _), Type::Vector(element, lanes)) = (self.side, ty) else { return None };
        // Taking a private array's address would keep it out of registers.
        let is_private = self.function.producer(access.args[0]).is_some_and(|inst| matches!(inst.op, Op::Scratch(_)));
        let is_contiguous = self.function.ty(access.args[1]) == Type::INDEX;
        (is_contiguous && !is_private).then(|| (&device.wide, (device.wide.most_lanes)(element).min(lanes as usize)))
    }

    pub fn element_at(&self, access: &InstData, lane: usize) -> String {
        let (buffer, offset) = (self.name(access.args[0]), self.lane(access.args[1], lane));
        if lane == 0 || self.function.ty(access.args[1]) != Type::INDEX {
            format!("{buffer}[{offset}]")
        } else {
            format!("{buffer}[{offset} + {lane}]")
        }
    }
}
