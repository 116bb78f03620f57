//! `ib.sum` and the other reductions, over an array or a generator.

use super::floats::NEAREST;
use super::grids::Parallel;
use super::item::{Item, Number};
use super::library::Builtin;
use super::models::{Form, Joinable};
use super::ranges::Range;
use super::types::{Dtype, Kind, Ty};
use super::variables::State;
use super::{Lowerer, Mode};
use crate::diagnostic::Result;
use crate::numerics::Model;
use crate::resolved::{Precision, Rewrite};
use crate::scope::Library;
use crate::syntax::{Argument, Clause, ExprKind};
use isobit_ir::{Axis, MAX_RANK, Name, Op, Plan, Prim, Reduce, Reduction, Scalar, Type, Value};

/// What a reduction runs over.
pub struct Terms {
    pub counts: Vec<Value>,
    pub names: Vec<Name>,
    /// What each term is converted to.
    pub dtype: Option<Dtype>,
    /// An array's elements are what they are, however narrow a product made them.
    pub is_array: bool,
}

/// For each leaf of a term, the product that it is written as, where a sum may fuse.
type Products<'p> = Option<&'p mut Vec<Option<Joinable>>>;

impl Lowerer<'_> {
    /// Of a generator.
    pub(super) fn reduction(&mut self, builtin: &Builtin, kind: Reduction, arguments: &[Argument]) -> Result<Item> {
        let ([terms], [axis, dtype]) = self.arguments(builtin, arguments, ["terms"], ["axis", "dtype"])?;
        let (ExprKind::Generator(term, clauses), None) = (&terms.kind, axis) else {
            return Err(self.fail("a generator has no axes", "leave `axis=` out, or reduce an array"));
        };
        let (at, axes) = (self.b.at, self.generator_axes(clauses)?);
        let dtype = dtype.map_or(Ok(Item::None), |dtype| self.expression(dtype))?;
        let dtype = self.optional_dtype(&dtype)?;
        self.b.at = at;
        let (counts, names): (Vec<Value>, Vec<Name>) =
            axes.iter().map(|(name, range)| (self.length(range), self.loop_name(name))).unzip();
        self.check_counts(builtin, kind, &counts, true);
        self.reduce_terms(builtin, kind, Terms { counts, names, dtype, is_array: false }, |lowerer, trips, products| {
            let variables = axes.iter().zip(trips).map(|((name, range), &trip)| {
                (name.clone(), State::Set(Item::computed(lowerer.nth(range, trip), Ty::INT)))
            });
            let variables = variables.collect();
            lowerer.shadowing(variables, |lowerer| match products {
                Some(products) => lowerer.summand(term, products),
                None => lowerer.expression(term),
            })
        })
    }

    /// A complex term is summed as its two parts.
    fn as_parts(&mut self, builtin: &Builtin, kind: Reduction, term: &Item, dtype: Option<Dtype>) -> Result<Item> {
        term.map_leaves(|leaf| {
            if !leaf.is_complex() && dtype.is_none_or(|dtype| !dtype.is_complex) {
                return Ok(leaf.clone());
            }
            if !matches!(kind, Reduction::Sum | Reduction::ExactSum) {
                return Err(self.fail(format!("complex numbers have no order for {builtin}"), "take `abs(z)` first"));
            }
            let leaf = self.cast_item(leaf, dtype.map_or_else(|| self.dtype_of(leaf), Ok)?)?;
            Ok(if let Item::Complex(parts) = leaf {
                Item::tuple(parts.iter().cloned().map(Item::from).collect())
            } else {
                leaf
            })
        })
    }

    /// `term` takes the index on each axis. The counts have been checked.
    pub(super) fn reduce_terms(
        &mut self,
        builtin: &Builtin,
        kind: Reduction,
        Terms { counts, names, dtype, is_array }: Terms,
        term: impl FnOnce(&mut Self, &[Value], Products) -> Result<Item>,
    ) -> Result<Item> {
        let at = self.b.at;
        let visible = self.b.value_count();
        self.parallel.push(Parallel { is_grid: false, visible });
        let trips = self.b.open(&vec![Type::INDEX; counts.len()]);
        let mut products = vec![];
        let may_fuse = kind == Reduction::Sum && self.settings().model != Model::Strict;
        let whole = term(self, &trips, may_fuse.then_some(&mut products))?;
        self.b.at = at;
        let term = self.as_parts(builtin, kind, &whole, dtype)?;
        let (is_complex, dtype) = (dtype.map(|dtype| dtype.is_complex), dtype.map(|dtype| dtype.ty));
        let may_fuse = may_fuse && term.weight() == whole.weight();
        let (mut yields, mut factors, mut result_types) = (vec![], vec![], vec![]);
        for (place, leaf) in term.leaves().into_iter().enumerate() {
            let number = self.as_number(leaf.clone())?;
            if matches!(kind, Reduction::Sum | Reduction::ExactSum) && !is_array {
                self.check_term(&number, visible);
            }
            let cast = dtype.map_or_else(|| number.clone(), |ty| self.cast(&number, ty));
            let (working, result) = self.reduction_types(builtin, kind, cast.ty(), dtype.is_some())?;
            let form = Form { is_fixed: false, joinable: products.get(place).copied().flatten() };
            let product = self.fusable((&number, form), working).filter(|_| may_fuse).map(|found| self.absorb(found));
            let value = self.convert(&cast, working);
            yields.push(product.map_or_else(|| self.flush(value), |[first, _]| first));
            factors.push(product.map(|[_, second]| second));
            self.note_reduction(kind, working, product.is_some());
            result_types.push(if builtin.library == Library::Numpy { Ty::typed(result.scalar) } else { result });
        }
        let is_position = matches!(kind, Reduction::ArgMin | Reduction::ArgMax);
        let types = if is_position { vec![Type::INDEX; yields.len()] } else { self.b.types(&yields) };
        let kind = if factors.iter().any(Option::is_some) { Reduction::Dot } else { kind };
        for (factor, ty) in factors.into_iter().zip(&types).filter(|_| kind == Reduction::Dot) {
            yields.push(factor.unwrap_or_else(|| self.convert(&Number::Bool(true), ty.element())));
        }
        let region = self.b.close(&yields);
        self.parallel.pop();

        let reduce = Reduce {
            kind,
            axes: names.into_iter().map(|name| Axis { name }).collect(),
            chunk: None,
            plan: Plan::default(),
        };
        let results = self.b.push(Op::Reduce(Box::new(reduce)), &counts, &types, &[region]);
        let mut results = results.into_iter().zip(result_types).map(|(mut value, ty)| {
            if kind == Reduction::Dot {
                // A fused product may underflow to -0, and a zero sum is +0.
                let zero = self.b.bits(self.b.element(value), 0);
                value = self.b.add(value, zero);
            }
            let value = self.conversion(value, ty.scalar, None);
            Number::Computed(self.flush(value), ty)
        });
        let mut next = || results.next().expect("there is a result for each term");
        whole.map_leaves(|leaf| {
            Ok(if is_complex.unwrap_or(leaf.is_complex()) { Item::complex(next(), next()) } else { next().into() })
        })
    }

    fn note_reduction(&mut self, kind: Reduction, ty: Scalar, is_fused: bool) {
        match kind {
            _ if !ty.is_float() => {}
            Reduction::Sum => self.note("sum", ty, Precision::Steps),
            Reduction::ExactSum => self.note("fsum", ty, NEAREST),
            _ => {}
        }
        if is_fused {
            self.note_rewrite(Rewrite::FusedSum);
        }
    }

    fn generator_axes(&mut self, clauses: &[Clause]) -> Result<Vec<(Name, Range)>> {
        if clauses.len() > MAX_RANK {
            return Err(
                self.fail("this generator has more ranges than the limit of 8 dimensions", "nest two reductions")
            );
        }
        let mut axes: Vec<(Name, Range)> = vec![];
        for clause in clauses {
            let earlier = axes.iter().map(|(name, _)| (name.clone(), State::Bound)).collect();
            let range = self.shadowing(earlier, |lowerer| lowerer.range(&clause.iterable))?;
            axes.push((self.loop_variable(&clause.target)?, range));
        }
        Ok(axes)
    }

    /// Runs `lower` with a generator's variables in the place of any others of their names.
    fn shadowing<T>(&mut self, variables: Vec<(Name, State)>, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (mark, mut hidden) = (self.variables.mark(), vec![]);
        for (name, state) in variables {
            let slot = self.variables.declare(name.clone(), state);
            hidden.push((self.frame_mut().names.insert(name.clone(), slot), name));
        }
        let outcome = lower(self);
        for (slot, name) in hidden.into_iter().rev() {
            match slot {
                Some(slot) => self.frame_mut().names.insert(name, slot),
                None => self.frame_mut().names.remove(&name),
            };
        }
        self.variables.forget(mark);
        outcome
    }

    /// What schedules call the next reduction of a whole array.
    pub(super) fn reduction_name(&mut self, builtin: &Builtin) -> Name {
        match self.mode {
            Mode::Kernel => format!("{}.{}", builtin.name, self.next_loop_number(&builtin.name)).into(),
            Mode::Routine => "".into(),
        }
    }

    pub(super) fn check_counts(&mut self, builtin: &Builtin, kind: Reduction, counts: &[Value], may_overflow: bool) {
        let needs_terms = !matches!(kind, Reduction::Sum | Reduction::ExactSum);
        let (mut has_terms, mut fits, mut product) = (self.b.bool(true), self.b.bool(true), counts[0]);
        for &count in counts.iter().filter(|_| needs_terms || counts.len() > 1) {
            let is_positive = self.b.with_int(Prim::Ne, count, 0);
            has_terms = self.b.and(has_terms, is_positive);
        }
        if needs_terms {
            self.check(has_terms, format!("{builtin} has no terms"), &[]);
        }
        if may_overflow && counts.len() > 1 {
            for &count in &counts[1..] {
                let high = self.b.apply(Prim::MulHigh, &[product, count]);
                product = self.b.mul(product, count);
                let zero = self.b.i64(0);
                let (is_short, is_positive) = (self.b.eq(high, zero), self.b.le(zero, product));
                let step_fits = self.b.and(is_short, is_positive);
                fits = self.b.and(fits, step_fits);
            }
            let is_empty = self.b.not(has_terms);
            let holds = self.b.or(fits, is_empty);
            self.check(holds, format!("{builtin} has 2**63 terms or more"), &[]);
        }
    }

    /// The type in which terms of type `term` are reduced, and that of the result.
    fn reduction_types(&self, builtin: &Builtin, kind: Reduction, term: Ty, is_given: bool) -> Result<(Scalar, Ty)> {
        let ordered = if term.kind() == Kind::Bool { Scalar::U8 } else { term.scalar };
        Ok(match (kind, term.kind()) {
            (Reduction::Min | Reduction::Max, _) => (ordered, term),
            (Reduction::ArgMin | Reduction::ArgMax, _) => (ordered, Ty::INT),
            (Reduction::Sum, Kind::Bool) if is_given => {
                return Err(
                    self.fail("a sum cannot add in bool", "leave `dtype=` out to count, or use `ib.max` for any")
                );
            }
            (Reduction::Sum, Kind::Float) if term.scalar.is_half() && !is_given => (Scalar::F32, term),
            (_, Kind::Float) => (term.scalar, term),
            (Reduction::Sum, _) if is_given => (term.scalar, term),
            (Reduction::Sum | Reduction::Dot, _) => {
                let wide = if term.scalar.is_unsigned() { Scalar::U64 } else { Scalar::I64 };
                (wide, term.with(wide))
            }
            (Reduction::ExactSum, _) if term.weak => (Scalar::F64, Ty::FLOAT),
            (Reduction::ExactSum, _) => {
                let message = format!("{builtin} takes floats, but the terms are of type {term}");
                return Err(self.fail(message, "write `ib.sum`, which is exact for integers, or cast with `f64(…)`"));
            }
        })
    }
}
