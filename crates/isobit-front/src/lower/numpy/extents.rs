//! What is known of sizes before the kernel runs, and broadcasting for the rest.
//!
//! Any size may turn out to be 1 and stretch. Sizes that are written differently but are evidently equal need no test.

use crate::lower::Lowerer;
use isobit_ir::site::packed_size;
use isobit_ir::{Def, Op, Prim, Scalar, SiteId, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// A sum of more terms is taken as it stands, which keeps the work linear.
const MAX_TERMS: usize = 8;

/// A sum of multiples of atoms, modulo 2^64. Values with one normal form are equal.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Normal {
    terms: Vec<(usize, i64)>,
    constant: i64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Atom {
    Opaque(Value),
    Operation(Op, Type, Vec<Normal>),
    /// What these sizes broadcast to.
    Joint(Vec<Normal>),
}

#[derive(Default)]
pub struct Extents {
    atoms: Vec<Atom>,
    numbers: FxHashMap<Atom, usize>,
    normals: FxHashMap<Value, Normal>,
    /// Sizes that are 0 or 1.
    short: FxHashSet<Normal>,
    /// In a trial nothing is written, so loads from this value on are equal if their places are.
    pub trial_from: Option<usize>,
}

/// An index, and the size of the axis that it runs over. An operand of size 1 is read at 0 instead.
#[derive(Clone, Copy)]
pub struct Position {
    pub index: Value,
    pub size: Value,
}

impl Normal {
    fn plus(&self, other: &Normal, factor: i64) -> Normal {
        let mut terms = self.terms.clone();
        for &(atom, coefficient) in &other.terms {
            let coefficient = coefficient.wrapping_mul(factor);
            match terms.binary_search_by_key(&atom, |term| term.0) {
                Ok(place) => terms[place].1 = terms[place].1.wrapping_add(coefficient),
                Err(place) => terms.insert(place, (atom, coefficient)),
            }
        }
        terms.retain(|term| term.1 != 0);
        Normal { terms, constant: self.constant.wrapping_add(other.constant.wrapping_mul(factor)) }
    }

    fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }
}

impl Extents {
    fn of_atom(&mut self, atom: Atom) -> Normal {
        let number = *self.numbers.entry(atom).or_insert_with_key(|atom| {
            self.atoms.push(atom.clone());
            self.atoms.len() - 1
        });
        Normal { terms: vec![(number, 1)], constant: 0 }
    }

    /// The atom of which this is one plus a constant.
    fn only_atom(&self, normal: &Normal) -> Option<&Atom> {
        if let [(atom, 1)] = normal.terms[..] { Some(&self.atoms[atom]) } else { None }
    }

    /// `max(value, 0)`. Slices of slices nest such clamps, and the inner ones do nothing.
    fn clamped(&mut self, value: Normal, sizes: &[Value]) -> Normal {
        const MAX: Op = Op::Prim(Prim::Max);
        let is_shorter = (-isobit_ir::MAX_SIZE..=0).contains(&value.constant);
        let value = match self.only_atom(&value) {
            Some(Atom::Opaque(size)) if value.constant == 0 && sizes.contains(size) => return value,
            Some(Atom::Joint(_)) if value.constant == 0 => return value,
            Some(Atom::Operation(op, _, inner)) if *op == MAX && inner[1] == Normal::default() && is_shorter => {
                inner[0].plus(&Normal { terms: vec![], constant: value.constant }, 1)
            }
            _ => value,
        };
        self.of_atom(Atom::Operation(MAX, Type::INDEX, vec![value, Normal::default()]))
    }
}

impl Lowerer<'_> {
    pub fn normal(&mut self, value: Value) -> Normal {
        if let Some(known) = self.extents.normals.get(&value) {
            return known.clone();
        }
        let normal = self.computed_normal(value).filter(|normal| normal.terms.len() <= MAX_TERMS);
        let normal = normal.unwrap_or_else(|| self.extents.of_atom(Atom::Opaque(value)));
        self.extents.normals.insert(value, normal.clone());
        normal
    }

    fn computed_normal(&mut self, value: Value) -> Option<Normal> {
        let ty = self.b.ty(value);
        let data = match self.b.def(value) {
            Def::Constant(bits) if ty == Type::INDEX => return Some(Normal { terms: vec![], constant: bits as i64 }),
            Def::Result(inst, 0) => self.b[inst].clone(),
            _ => return None,
        };
        let op = match data.op {
            Op::Index { wraps, .. } => Op::Index { site: SiteId::SCRATCH, wraps },
            Op::Load if self.extents.trial_from.is_some_and(|first| value.index() >= first) => Op::Load,
            op @ (Op::Prim(_) | Op::Lookup(_) | Op::Call(_)) => op,
            _ => return None,
        };
        let args: Vec<Normal> = data.args.iter().map(|&arg| self.normal(arg)).collect();
        let zero = Normal::default();
        Some(match (&op, args.as_slice()) {
            _ if ty != Type::INDEX => self.extents.of_atom(Atom::Operation(op, ty, args)),
            (Op::Prim(Prim::Add), [a, b]) => a.plus(b, 1),
            (Op::Prim(Prim::Sub), [a, b]) => a.plus(b, -1),
            (Op::Prim(Prim::Neg), [a]) => zero.plus(a, -1),
            (Op::Prim(Prim::Mul), [a, b]) if let Some(factor) = a.as_constant() => zero.plus(b, factor),
            (Op::Prim(Prim::Mul), [a, b]) if let Some(factor) = b.as_constant() => zero.plus(a, factor),
            (Op::Prim(Prim::Max), [a, b]) if *b == zero => self.extents.clamped(a.clone(), &self.b.sizes),
            _ => self.extents.of_atom(Atom::Operation(op, ty, args)),
        })
    }

    pub fn are_equal(&mut self, a: Value, b: Value) -> bool {
        a == b || (self.b.ty(a) == self.b.ty(b) && self.normal(a) == self.normal(b))
    }

    pub fn note_equal(&mut self, new: Value, old: Value) {
        let normal = self.normal(old);
        self.extents.normals.insert(new, normal);
    }

    /// Whether two sizes are equal unless something has stretched.
    pub fn are_related(&mut self, a: Value, b: Value) -> bool {
        let (a, b) = (self.sources_of(a), self.sources_of(b));
        a.iter().any(|size| b.contains(size))
    }

    /// Notes the length of a slice such as `j : j + 1`.
    pub fn note_slice(&mut self, start: Option<Value>, stop: Option<Value>, length: Value) {
        let [from, to] = [start, stop].map(|bound| bound.map(|bound| self.normal(bound)).unwrap_or_default());
        if to.plus(&from, -1).as_constant() == Some(1) {
            let length = self.normal(length);
            self.extents.short.insert(length);
        }
    }

    fn sources_of(&mut self, size: Value) -> Vec<Normal> {
        let normal = self.normal(size);
        match self.extents.only_atom(&normal) {
            Some(Atom::Joint(sizes)) if normal.constant == 0 => sizes.clone(),
            _ => vec![normal],
        }
    }

    /// Whether `size` is evidently 1 or equal to `whole`.
    fn fits_in(&mut self, size: Value, whole: Value) -> bool {
        let (parts, all) = (self.sources_of(size), self.sources_of(whole));
        self.b.integer(size) == Some(1) || parts.iter().all(|part| all.contains(part))
    }

    fn equals_or_stretches(&mut self, size: Value, whole: Value) -> Value {
        let (is_equal, is_one) = (self.b.eq(size, whole), self.b.with_int(Prim::Eq, size, 1));
        self.b.or(is_equal, is_one)
    }

    /// The shape that two broadcast to. The kernel stops if there is none.
    pub fn broadcast(&mut self, a: &[Value], b: &[Value]) -> Vec<Value> {
        let mut shape = if a.len() >= b.len() { a.to_vec() } else { b.to_vec() };
        let mut holds = self.b.bool(true);
        for ((&a, &b), size) in a.iter().rev().zip(b.iter().rev()).zip(shape.iter_mut().rev()) {
            if self.fits_in(b, a) || self.fits_in(a, b) {
                *size = if self.fits_in(b, a) { a } else { b };
                continue;
            }
            let (a, b) = if self.b.constant(b).is_some() { (b, a) } else { (a, b) };
            let (stretches, follows) = (self.b.with_int(Prim::Eq, a, 1), self.equals_or_stretches(b, a));
            let agree = self.b.or(follows, stretches);
            (holds, *size) = (self.b.and(holds, agree), self.b.select(stretches, b, a));
            if *size != a {
                let mut sources = [self.sources_of(a), self.sources_of(b)].concat();
                sources.sort_unstable();
                sources.dedup();
                let joint = self.extents.of_atom(Atom::Joint(sources));
                self.extents.normals.insert(*size, joint);
            }
        }
        self.check_shapes(holds, [a, b], |[a, b]| format!("the shapes {a} and {b} do not broadcast"));
        shape
    }

    /// Stops the kernel unless `shape` stretches to `whole`. It may have more axes, of size 1.
    pub fn check_broadcast_into(&mut self, shape: &[Value], whole: &[Value]) {
        let (mut holds, one) = (self.b.bool(true), self.b.i64(1));
        for (&size, &whole) in shape.iter().rev().zip(whole.iter().rev().chain(std::iter::repeat(&one))) {
            if !self.fits_in(size, whole) {
                let fits = self.equals_or_stretches(size, whole);
                holds = self.b.and(holds, fits);
            }
        }
        self.check_shapes(holds, [shape, whole], |[a, b]| format!("the shape {a} does not broadcast to {b}"));
    }

    /// Whether the two sizes of each pair are equal.
    pub fn all_equal(&mut self, pairs: impl IntoIterator<Item = (Value, Value)>) -> Value {
        let mut holds = self.b.bool(true);
        for (a, b) in pairs {
            if !self.are_equal(a, b) {
                let is_equal = self.b.eq(a, b);
                holds = self.b.and(holds, is_equal);
            }
        }
        holds
    }

    /// Stops the kernel unless `holds`, with a message about two shapes.
    pub fn check_shapes(&mut self, holds: Value, shapes: [&[Value]; 2], message: impl FnOnce([String; 2]) -> String) {
        if self.b.constant(holds) != Some(1) {
            let [(first, a), (second, b)] = [0, 1].map(|place| self.shown_shape(shapes[place], place));
            self.check(holds, message([first, second]), &[a, b]);
        }
    }

    /// A report has two values, so the sizes of one shape share a word.
    fn shown_shape(&mut self, shape: &[Value], place: usize) -> (String, Value) {
        let unknown = shape.iter().filter(|&&size| self.b.constant(size).is_none()).count();
        let (width, mut shift, mut word) = (64 / unknown.max(1) as u32, 0, self.b.int(Scalar::U64, 0));
        let sizes = shape.iter().map(|&size| {
            if let Some(constant) = self.b.integer(size) {
                return constant.to_string();
            }
            let mut field = self.b.cast(size, Scalar::U64);
            if unknown > 1 {
                field = self.b.with_int(Prim::Min, field, (1 << width) - 1);
            }
            field = self.b.with_int(Prim::Shl, field, shift.into());
            (word, shift) = (self.b.or(word, field), shift + width);
            packed_size(place, shift - width, width)
        });
        let sizes: Vec<String> = sizes.collect();
        (format!("({}{})", sizes.join(", "), if shape.len() == 1 { "," } else { "" }), word)
    }

    /// The index into an axis of this size. The fusion pass knows the product, and takes it out of inner loops.
    pub fn stretched(&mut self, position: Position, size: Value) -> Value {
        let normal = self.normal(size);
        if self.are_equal(size, position.size) || normal.as_constant().is_some_and(|size| size != 1) {
            return position.index;
        }
        if normal.as_constant().is_some() || self.extents.short.contains(&normal) {
            return self.b.i64(0);
        }
        let follows = self.b.eq(size, position.size);
        let step = self.b.cast(follows, Scalar::I64);
        self.b.mul(position.index, step)
    }

    pub fn product_of(&mut self, sizes: impl IntoIterator<Item = Value>) -> Value {
        let one = self.b.i64(1);
        sizes.into_iter().fold(one, |product, size| self.b.mul(product, size))
    }
}
