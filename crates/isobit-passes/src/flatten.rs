//! Turns arrays into buffers and strides, and indices into offsets.

use crate::loops::{independent, saturating_product};
use crate::memory::{Aliases, Class};
use crate::rewrite::{Pass, Rewriter};
use isobit_ir::{Build, Function, Inst, Op, Plan, Region, Scalar, SiteId, Type, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

/// An array of constant size goes on the stack up to this many bytes. A vectorized loop has one for each lane.
const STACK_ARRAY_BYTES: i128 = 1024;
/// The stack that all such arrays may take.
const STACK_BYTES: i128 = 8192;

/// Each array parameter becomes a buffer and its strides. `unit_axes` names, for each, an axis whose stride is 1.
pub fn flatten(function: &Function, unit_axes: &[Option<usize>]) -> Function {
    let pass = Flatten {
        aliases: Aliases::new(function),
        strides: FxHashMap::default(),
        on_stack: FxHashSet::default(),
        stack_bytes: 0,
    };
    let mut this = Rewriter::new(function, pass);
    let mut unit_axes = unit_axes.iter().copied();
    for &param in function.params() {
        let Type::Array(element, rank) = function.ty(param) else {
            this.copy_param(param);
            continue;
        };
        let buffer = this.param(Type::Buffer(element));
        let mut strides: Values = (0..rank).map(|_| this.param(Type::INDEX)).collect();
        if let Some(axis) = unit_axes.next().flatten().filter(|&axis| axis < strides.len()) {
            strides[axis] = this.i64(1);
        }
        this.bind_array(param, buffer, strides);
    }
    let results = this.body(function.body);
    this.finish(&results)
}

struct Flatten {
    aliases: Aliases,
    /// By old array.
    strides: FxHashMap<Value, Values>,
    on_stack: FxHashSet<Value>,
    stack_bytes: i128,
}

impl Pass for Flatten {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        let data = &this.old[inst];
        let args = this.args(inst);
        match data.op {
            Op::Index { site, wraps } => {
                let index = this.index(args[0], args[1], site, wraps);
                this.bind_results(inst, &[index]);
            }
            Op::Load => {
                let offset = this.offset(data.args[0], &args[1..]);
                this.copy_as(inst, Op::Read, &[args[0], offset]);
            }
            Op::Store => {
                let offset = this.offset(data.args[0], &args[2..]);
                this.effect(Op::Write, &[args[0], offset, args[1]]);
            }
            Op::Accumulate => {
                let offset = this.offset(data.args[0], &args[2..]);
                this.effect(Op::Accumulate, &[args[0], args[1], offset]);
            }
            Op::Element(_) => {
                let args = [&args[..], &this.pass.strides[&data.args[1]]].concat();
                this.copy_as(inst, data.op.clone(), &args);
            }
            Op::Alloc(site) => this.allocate(data.results[0], &args, site),
            Op::Scratch(length) => {
                let ty = Type::Buffer(this.old.element(data.results[0]));
                let (buffer, one) = (this.op(Op::Scratch(length), &[], ty), this.i64(1));
                this.bind_array(data.results[0], buffer, Values::from_slice(&[one]));
            }
            // Only a routine's are left, whose arrays have one axis.
            Op::Fill => {
                let bounds = (this.i64(0), args[2]);
                this.for_loop(independent(Plan::default()), bounds, &[], |this, offset, _| {
                    this.effect(Op::Write, &[args[0], offset, args[1]]);
                    Values::new()
                });
            }
            Op::Call(_) => {
                let with_strides = |(old, new): (&Value, Value)| {
                    [new].into_iter().chain(this.pass.strides.get(old).into_iter().flatten().copied())
                };
                let args: Values = data.args.iter().zip(args).flat_map(with_strides).collect();
                this.copy_as(inst, data.op.clone(), &args);
            }
            Op::Release if this.pass.on_stack.contains(&data.args[0]) => {}
            Op::If { .. } | Op::For(_) | Op::While => this.carrier(inst),
            _ => this.copy(inst),
        }
    }
}

impl Rewriter<'_, Flatten> {
    fn bind_array(&mut self, array: Value, buffer: Value, strides: Values) {
        self.bind(array, buffer);
        self.pass.strides.insert(array, strides);
    }

    fn index(&mut self, index: Value, size: Value, site: SiteId, wraps: bool) -> Value {
        // As an unsigned number, a negative index is too large.
        let fits = |this: &mut Self, index| {
            let (index, size) = (this.bitcast(index, Scalar::U64), this.bitcast(size, Scalar::U64));
            this.lt(index, size)
        };
        let in_range = fits(self, index);
        if !wraps {
            self.effect(Op::Check(site), &[in_range, index, size]);
            return index;
        }
        let outside = self.not(in_range);
        let wrapped = self.branch(outside, true, |this, outside| {
            if !outside {
                return Values::from_slice(&[index]);
            }
            let from_end = this.add(index, size);
            let in_range = fits(this, from_end);
            this.effect(Op::Check(site), &[in_range, index, size]);
            Values::from_slice(&[from_end])
        });
        wrapped[0]
    }

    fn offset(&mut self, array: Value, indices: &[Value]) -> Value {
        let (strides, mut offset) = (self.pass.strides[&array].clone(), self.i64(0));
        for (&index, stride) in indices.iter().zip(strides) {
            let step = self.mul(index, stride);
            offset = self.add(offset, step);
        }
        offset
    }

    fn allocate(&mut self, array: Value, sizes: &[Value], site: SiteId) {
        let (mut strides, mut length) = (Values::new(), self.i64(1));
        for &size in sizes.iter().rev() {
            strides.insert(0, length);
            length = saturating_product(self, length, size);
        }
        let element = self.old.element(array);
        let bytes = self.integer(length).map(|length| length * element.bytes() as i128);
        let room = STACK_ARRAY_BYTES.min(STACK_BYTES - self.pass.stack_bytes);
        let buffer = match bytes
            .filter(|bytes| (0..=room).contains(bytes) && self.pass.aliases.class(array) != Class::Carried)
        {
            Some(bytes) => {
                self.pass.stack_bytes += bytes;
                self.pass.on_stack.insert(array);
                self.op(Op::Scratch((bytes as u32 / element.bytes() as u32).max(1)), &[], Type::Buffer(element))
            }
            None => self.op(Op::Alloc(site), &[length], Type::Buffer(element)),
        };
        self.bind_array(array, buffer, strides);
    }

    /// Copies a loop or branch. An array that it carries is a local one, so its last stride is 1.
    fn carrier(&mut self, inst: Inst) {
        let old = self.old;
        let args = self.spread(&old[inst].args);
        let regions = old[inst].regions.iter().map(|&region| {
            let params = self.open(&spread_types(old, &old[region].params));
            self.gather(&old[region].params, &params);
            self.body(region);
            let yields = self.spread(&old[region].yields);
            self.close(&yields)
        });
        let regions: Vec<Region> = regions.collect();
        let results = self.push(old[inst].op.clone(), &args, &spread_types(old, &old[inst].results), &regions);
        self.gather(&old[inst].results, &results);
    }

    fn spread(&mut self, old: &[Value]) -> Values {
        let mut new = Values::new();
        for &value in old {
            new.push(self.get(value));
            if let Some([outer @ .., _]) = self.pass.strides.get(&value).map(|strides| &strides[..]) {
                new.extend_from_slice(outer);
            }
        }
        new
    }

    fn gather(&mut self, old: &[Value], mut new: &[Value]) {
        for &value in old {
            let (parts, rest) = new.split_at(spread_types(self.old, &[value]).len());
            self.bind(value, parts[0]);
            if self.old.ty(value).is_memory() {
                let strides = parts[1..].iter().copied().chain([self.i64(1)]).collect();
                self.pass.strides.insert(value, strides);
            }
            new = rest;
        }
    }
}

fn spread_types(function: &Function, values: &[Value]) -> Vec<Type> {
    let parts = |&value: &Value| match function.ty(value) {
        Type::Array(element, rank) => {
            [Type::Buffer(element)].into_iter().chain((1..rank).map(|_| Type::INDEX)).collect()
        }
        ty => vec![ty],
    };
    values.iter().flat_map(parts).collect()
}
