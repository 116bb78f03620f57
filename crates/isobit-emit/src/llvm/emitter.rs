//! The state of printing one function, and the instructions that every part uses.

use super::masks::MaskWidths;
use super::operand::{Kind, Operand, Source, Ty, list};
use super::{Globals, Isa};
use crate::callees::Callees;
use isobit_ir::{Function, InstData, Op, Region, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Ordering;
use std::fmt::{self, Display};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block(u32);

impl Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%b{}", self.0)
    }
}

pub struct Emitter<'a> {
    pub function: &'a Function,
    pub isa: Isa,
    pub callees: &'a Callees<'a>,
    pub globals: &'a mut Globals,
    pub mask_widths: MaskWidths,
    /// The `i1` lanes of a mask, in each block that already has them.
    pub predicates: FxHashMap<(Value, Block), Operand>,
    /// The regions that begin with a poll.
    pub polled: FxHashSet<Region>,
    /// How many registers of a square root go by Newton's steps.
    pub newton_registers: FxHashMap<Value, usize>,
    /// The block that takes new instructions.
    pub block: Block,
    /// The lines of the body.
    pub lines: Vec<String>,
    allocas: String,
    operands: Vec<Option<Operand>>,
    names: u32,
}

impl<'a> Emitter<'a> {
    pub fn new(function: &'a Function, isa: Isa, callees: &'a Callees, globals: &'a mut Globals) -> Self {
        Emitter {
            function,
            isa,
            callees,
            globals,
            mask_widths: MaskWidths::new(function, isa),
            predicates: FxHashMap::default(),
            polled: FxHashSet::default(),
            newton_registers: FxHashMap::default(),
            block: Block(0),
            lines: Vec::new(),
            allocas: String::new(),
            operands: vec![None; function.value_count()],
            names: 0,
        }
    }

    /// The body, in its braces.
    pub fn finish(self) -> String {
        format!("{{\nb0:\n{}{}}}\n\n", self.allocas, self.lines.concat())
    }

    pub fn region(&mut self, region: Region) {
        let function = self.function;
        if self.polled.contains(&region) {
            self.poll();
        }
        for &inst in &function[region].insts {
            self.inst(&function[inst]);
        }
    }

    fn inst(&mut self, inst: &InstData) {
        let args = &inst.args[..];
        let result = match &inst.op {
            Op::If { rare } => return self.branch(inst, *rare),
            Op::For(_) => return self.counted_loop(inst),
            Op::While => return self.while_loop(inst),
            Op::Call(name) => return self.call_routine(name, inst),
            Op::Launch(name) => return self.launch(name, args),
            Op::Check(site) => return self.check(*site, args),
            Op::Retain => return self.retain(args[0]),
            Op::Release => return self.release(args[0]),
            Op::Write => return self.write(args),
            Op::Stream(bytes) => return self.stream(args, *bytes),
            Op::ToBoundary(bytes) => self.distance_to_boundary(args, *bytes),
            Op::PairProducts => self.pair_products(self.get(args[0]), self.get(args[1])),
            Op::Prefetch => return self.prefetch(args),
            Op::Threads => self.threads(),
            Op::Read => self.read(args, inst.results[0]),
            Op::Prim(prim) => self.prim(*prim, args, inst.results[0]),
            Op::Native(native) => self.native(native, args),
            Op::Lookup(table) => self.lookup(table, self.get(args[0])),
            Op::Alloc(site) => self.allocate(*site, args[0], inst.results[0]),
            Op::Scratch(len) => self.stack(Ty::of(self.function.element(inst.results[0]).into()).stored(), *len),
            Op::Splat => self.splat(args[0], inst.results[0]),
            Op::Iota => self.iota(inst.results[0]),
            Op::Extract => self.extract(args[0], args[1]),
            Op::Insert => self.insert(args[0], args[1], args[2]),
            Op::Shuffle(lanes) if args.len() == 2 => {
                let [a, b] = [args[0], args[1]].map(|arg| self.get_as(arg, self.ty(args[0])));
                self.shuffle(a, b, lanes.iter().copied())
            }
            Op::Shuffle(lanes) => self.pick(self.get(args[0]), lanes.iter().copied()),
            Op::Any => self.any(self.get(args[0])),
            Op::Dispatch(_) | Op::Shared(_) | Op::Barrier | Op::Fold(_) | Op::AtomicAdd => {
                panic!("code for a CPU holds {:?}", inst.op)
            }
            Op::Reduce(_)
            | Op::Turn
            | Op::Element(_)
            | Op::Lanes(..)
            | Op::Index { .. }
            | Op::Fill
            | Op::Load
            | Op::Store
            | Op::Accumulate => {
                panic!("lowering left {:?} in {}", inst.op, self.function.name)
            }
        };
        self.set(inst.results[0], result);
    }

    /// The type in which a value is kept.
    pub fn ty(&self, value: Value) -> Ty {
        self.mask_widths.widen(Ty::of(self.function.ty(value)), Some(value))
    }

    pub fn get(&self, value: Value) -> Operand {
        match (self.function.constant(value), Ty::of(self.function.ty(value))) {
            (Some(1), Ty { bits: 1, .. }) => self.ty(value).ones(),
            (Some(bits), _) => self.ty(value).constant(bits),
            (None, _) => self.operands[value.index()].expect("a value is made before it is used"),
        }
    }

    /// The value as `ty`, which differs from its own only in the width of a mask.
    pub fn get_as(&mut self, value: Value, ty: Ty) -> Operand {
        self.resize(self.get(value), ty.bits, true)
    }

    /// A mask may be given in any width.
    pub fn set(&mut self, value: Value, operand: Operand) {
        if operand.ty.bits == 1 {
            self.predicates.insert((value, self.block), operand);
        }
        self.operands[value.index()] = Some(self.resize(operand, self.ty(value).bits, true));
    }

    pub fn new_block(&mut self) -> Block {
        self.names += 1;
        Block(self.names)
    }

    pub fn start(&mut self, block: Block) {
        self.lines.push(format!("b{}:\n", block.0));
        self.block = block;
    }

    pub fn temporary(&mut self, ty: Ty) -> Operand {
        self.names += 1;
        Operand { ty, source: Source::Temporary(self.names) }
    }

    pub fn line(&mut self, text: impl Display) {
        self.lines.push(format!("  {text}\n"));
    }

    pub fn assign(&mut self, ty: Ty, text: &str) -> Operand {
        let result = self.temporary(ty);
        self.line(format_args!("{} = {text}", result.name()));
        result
    }

    /// Room in the function's frame.
    pub fn stack(&mut self, element: Ty, len: u32) -> Operand {
        let address = self.temporary(Ty::POINTER);
        let alignment = (u64::from(element.lane_bytes()) * u64::from(len)).next_power_of_two().min(64);
        self.allocas += &format!("  {} = alloca [{len} x {element}], align {alignment}\n", address.name());
        address
    }

    pub fn binary(&mut self, instruction: &str, a: Operand, b: Operand) -> Operand {
        assign!(self, a.ty, "{instruction} {a}, {}", b.name())
    }

    /// With a constant, given as bits.
    pub fn binary_with(&mut self, instruction: &str, a: Operand, bits: u64) -> Operand {
        self.binary(instruction, a, a.ty.constant(bits))
    }

    pub fn compare(&mut self, relation: &str, a: Operand, b: Operand) -> Operand {
        let instruction = if a.ty.kind == Kind::Float { "fcmp" } else { "icmp" };
        assign!(self, a.ty.integers(1), "{instruction} {relation} {a}, {}", b.name())
    }

    pub fn select(&mut self, condition: Operand, a: Operand, b: Operand) -> Operand {
        assign!(self, a.ty, "select {condition}, {a}, {b}")
    }

    pub fn convert(&mut self, instruction: &str, a: Operand, to: Ty) -> Operand {
        if a.ty == to { a } else { assign!(self, to, "{instruction} {a} to {to}") }
    }

    pub fn bitcast(&mut self, a: Operand, to: Ty) -> Operand {
        self.convert("bitcast", a, to)
    }

    /// Extends or truncates integers.
    pub fn resize(&mut self, a: Operand, bits: u32, signed: bool) -> Operand {
        let to = a.ty.integers(bits);
        match (bits.cmp(&a.ty.bits), a.source) {
            (Ordering::Equal, _) => a,
            (_, Source::Constant(uniform @ (0 | u64::MAX))) if signed => to.constant(uniform),
            (Ordering::Less, _) => self.convert("trunc", a, to),
            (Ordering::Greater, _) => self.convert(if signed { "sext" } else { "zext" }, a, to),
        }
    }

    /// Declares an intrinsic, and gives the text of a call to it.
    pub fn intrinsic_call(&mut self, name: &str, result: impl Display, args: &[Operand]) -> String {
        let types = list(args.iter().map(|arg| arg.ty));
        self.globals.declarations.insert(format!("declare {result} @{name}({types})\n"));
        format!("call {result} @{name}({})", list(args))
    }

    pub fn intrinsic(&mut self, name: &str, result: Ty, args: &[Operand]) -> Operand {
        let call = self.intrinsic_call(name, result, args);
        self.assign(result, &call)
    }

    /// An intrinsic that is overloaded on its first operand's type, and gives that type.
    pub fn overloaded(&mut self, name: &str, args: &[Operand]) -> Operand {
        self.intrinsic(&format!("llvm.{name}.{}", args[0].ty.suffix()), args[0].ty, args)
    }
}
