//! Shorthands for the code that passes build.

use crate::loops::{in_order, piece, pieces};
use isobit_ir::{Build, Builder, Op, Prim, Scalar, SiteId, Type, Value, Values};

pub fn read(b: &mut Builder, buffer: Value, offset: Value) -> Value {
    let element = b.element(buffer);
    b.op(Op::Read, &[buffer, offset], element)
}

/// Reads an integer of any width as an `i64`.
pub fn read_index(b: &mut Builder, buffer: Value, offset: Value) -> Value {
    let value = read(b, buffer, offset);
    b.cast(value, Scalar::I64)
}

/// Converts the value to the buffer's type.
pub fn write(b: &mut Builder, buffer: Value, offset: Value, value: Value) {
    let element = b.element(buffer);
    let value = b.cast(value, element);
    b.effect(Op::Write, &[buffer, offset, value]);
}

pub fn scratch(b: &mut Builder, element: Scalar, length: i64) -> Value {
    b.op(Op::Scratch(length as u32), &[], Type::Buffer(element))
}

pub fn allocate(b: &mut Builder, element: Scalar, length: Value) -> Value {
    b.op(Op::Alloc(SiteId::SCRATCH), &[length], Type::Buffer(element))
}

pub fn release(b: &mut Builder, buffers: &[Value]) {
    buffers.iter().for_each(|&buffer| b.effect(Op::Release, &[buffer]));
}

/// `a * factor + rest`.
pub fn scaled(b: &mut Builder, a: Value, factor: i64, rest: Value) -> Value {
    let product = b.with_int(Prim::Mul, a, factor.into());
    b.add(product, rest)
}

pub fn only_if<B: Build>(b: &mut B, condition: Value, mut then: impl FnMut(&mut B)) {
    b.when(condition, &[], |b| {
        then(b);
        Values::new()
    });
}

/// A loop that runs in order and carries nothing.
pub fn each<B: Build>(b: &mut B, range: (Value, Value), body: impl FnOnce(&mut B, Value)) {
    b.for_loop(in_order(), range, &[], |b, variable, _| {
        body(b, variable);
        Values::new()
    });
}

/// Runs `body` in order on pieces of `range` of this length at most.
pub fn each_piece<B: Build>(b: &mut B, range: (Value, Value), length: i64, body: impl FnOnce(&mut B, Value, Value)) {
    let builder = b.builder();
    let (zero, length, total) = (builder.i64(0), builder.i64(length), builder.sub(range.1, range.0));
    let count = pieces(builder, total, length);
    each(b, (zero, count), |b, number| {
        let (from, to) = piece(b.builder(), range, number, length);
        let count = b.builder().sub(to, from);
        body(b, from, count)
    });
}
