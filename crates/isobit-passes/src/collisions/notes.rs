//! A device's notes of additions. A note is a key and the bits of a value.
//!
//! From the highest bits down, a key holds the offset, which array it is in, and which type the value has. The first
//! two together are the cell.

use crate::shorthand::{allocate, read, release, scaled, write};
use isobit_ir::{Builder, Prim, Scalar, Value};
use std::rc::Rc;

/// The key of a note that stands for no addition. Its cell is above any real one.
pub const SKIPPED: i64 = i64::MAX;

pub struct Target {
    pub buffer: Value,
    /// The types of the values that are added to it.
    pub types: Vec<Scalar>,
}

/// Each buffer has two halves, and the sort moves the notes from one to the other. They start in the first.
#[derive(Clone)]
pub struct Notes {
    pub targets: Rc<[Target]>,
    pub may_skip: bool,
    pub keys: Value,
    pub values: Value,
    pub half: Value,
}

/// The bits that tell this many things apart.
fn bits_for(count: usize) -> i128 {
    count.next_power_of_two().ilog2().into()
}

fn unsigned(bytes: usize) -> Scalar {
    [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64][bytes.ilog2() as usize]
}

impl Notes {
    pub fn new(b: &mut Builder, targets: Rc<[Target]>, may_skip: bool, capacity: Value) -> Notes {
        let widest = targets.iter().flat_map(|target| &target.types).map(|ty| ty.bytes()).max().unwrap_or(1);
        let length = b.add(capacity, capacity);
        let (keys, values) = (allocate(b, Scalar::I64, length), allocate(b, unsigned(widest), length));
        Notes { targets, may_skip, keys, values, half: capacity }
    }

    pub fn release(&self, b: &mut Builder) {
        release(b, &[self.keys, self.values]);
    }

    fn type_bits(&self) -> i128 {
        bits_for(self.targets.iter().map(|target| target.types.len()).max().unwrap_or(1))
    }

    fn target_bits(&self) -> i128 {
        bits_for(self.targets.len())
    }

    /// Makes note `number` stand for an addition to one of the targets.
    pub fn write(&self, b: &mut Builder, number: Value, buffer: Value, value: Value, offset: Value) {
        let ty = b.element(value);
        let target = self.targets.iter().position(|target| target.buffer == buffer).expect("it is a target");
        let kind = self.targets[target].types.iter().position(|&known| known == ty).expect("its type is listed");
        let low_bits = b.i64((target << self.type_bits() | kind) as i64);
        let key = scaled(b, offset, 1 << (self.target_bits() + self.type_bits()), low_bits);
        let bits = b.bitcast(value, unsigned(ty.bytes()));
        write(b, self.keys, number, key);
        write(b, self.values, number, bits);
    }

    pub fn cell(&self, b: &mut Builder, key: Value) -> Value {
        b.with_int(Prim::Shr, key, self.type_bits())
    }

    pub fn read_cell(&self, b: &mut Builder, number: Value) -> Value {
        let key = read(b, self.keys, number);
        self.cell(b, key)
    }

    /// Whether a cell is that of a real addition.
    pub fn is_real(&self, b: &mut Builder, cell: Value) -> Value {
        if self.may_skip { b.with_int(Prim::Ne, cell, i128::from(SKIPPED) >> self.type_bits()) } else { b.bool(true) }
    }

    /// Which of the targets a cell is in, and its offset there.
    pub fn address(&self, b: &mut Builder, cell: Value) -> (Value, Value) {
        let bits = self.target_bits();
        (b.with_int(Prim::And, cell, (1 << bits) - 1), b.with_int(Prim::Shr, cell, bits))
    }

    /// Which of its target's types the value of a note has.
    pub fn kind(&self, b: &mut Builder, number: Value) -> Value {
        let key = read(b, self.keys, number);
        b.with_int(Prim::And, key, (1 << self.type_bits()) - 1)
    }
}

/// The value of this type that a note's bits stand for.
pub fn value_of(b: &mut Builder, bits: Value, ty: Scalar) -> Value {
    let bits = b.cast(bits, unsigned(ty.bytes()));
    b.bitcast(bits, ty)
}
