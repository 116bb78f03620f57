//! `@`, `np.dot` and outer products.

use super::{Array, Position};
use crate::diagnostic::Result;
use crate::lower::Lowerer;
use crate::lower::floats::NEAREST;
use crate::lower::item::Item;
use crate::lower::types::{Dtype, Kind, Ty};
use crate::resolved::Precision;
use crate::syntax::BinaryOp;
use isobit_ir::{Axis, Op, Plan, Reduce, Reduction, Scalar, Type, Value};

fn is_transposed(array: &Array) -> bool {
    matches!(array, Array::View(view) if matches!(view.axes[..], [.., row, column] if column.root_axis < row.root_axis))
}

impl Lowerer<'_> {
    pub fn matrix_product(&mut self, a: &Item, b: &Item) -> Result<Item> {
        let (mut a, mut b) = (self.readable(a)?, self.readable(b)?);
        let (left, right) = (a.sizes(), b.sizes());
        let (has_rows, has_columns) = (left.len() > 1, right.len() > 1);
        let (batches, count) =
            ([&left, &right].map(|sizes| &sizes[..sizes.len().saturating_sub(2)]), left[left.len() - 1]);
        let holds = self.all_equal([(count, right[batches[1].len()])]);
        self.check_shapes(holds, [&left, &right], |[a, b]| format!("the shapes {a} and {b} have no matrix product"));
        let mut shape = self.broadcast(batches[0], batches[1]);
        let batch_rank = shape.len();
        shape.extend(has_rows.then(|| left[left.len() - 2]));
        shape.extend(has_columns.then(|| right[right.len() - 1]));
        // What is read more than once is computed first.
        for (operand, is_reused) in [(&mut a, has_columns), (&mut b, has_rows)] {
            if is_reused {
                *operand = Array::View(self.view(&operand.clone().into())?);
            }
        }
        // Each row of a transposed matrix would be read again for each block of columns, an element to a cache line.
        if has_rows && has_columns && self.parallel.is_empty() && is_transposed(&a) {
            a = Array::View(self.copied(&a)?.into());
        }
        let dtype = self.common_dtype(&[a.dtype().typed(), b.dtype().typed()])?;
        self.tabulated(&shape, |lowerer, at| {
            let (batch, own) = at.split_at(batch_rank);
            let (row, column) = own.split_at(has_rows.into());
            lowerer.dot(dtype, count, |lowerer, index| {
                let (first, second) =
                    ([Position { index, size: count }], [Position { index, size: right[batches[1].len()] }]);
                Ok([
                    lowerer.read(&a, &[batch, row, &first].concat())?,
                    lowerer.read(&b, &[batch, &second, column].concat())?,
                ])
            })
        })
    }

    /// The sum of `count` products, by the contract's tree. Each real product fuses with its addition.
    fn dot(
        &mut self,
        dtype: Dtype,
        count: Value,
        factors: impl FnOnce(&mut Self, Value) -> Result<[Item; 2]>,
    ) -> Result<Item> {
        let working = match dtype.ty.scalar {
            Scalar::Bool => Dtype::real(Ty::typed(Scalar::I64)),
            scalar if scalar.is_half() => Dtype::real(Ty::typed(Scalar::F32)),
            _ => dtype,
        };
        let (at, index) = (self.b.at, self.b.open(&[Type::INDEX])[0]);
        let [a, b] = factors(self, index)?;
        let (kind, terms) = if dtype.is_complex {
            let product = self.plain_operator(BinaryOp::Mul, &a, &b)?;
            (Reduction::Sum, self.values_as(&product, working)?)
        } else {
            (Reduction::Dot, [self.values_as(&a, working)?, self.values_as(&b, working)?].concat())
        };
        let terms: Vec<Value> = terms.into_iter().map(|term| self.flush(term)).collect();
        self.b.at = at;
        let (region, scalar) = (self.b.close(&terms), working.ty.scalar);
        let reduce = Reduce { kind, axes: vec![Axis { name: "".into() }], chunk: None, plan: Plan::default() };
        let types = vec![scalar.into(); 1 + usize::from(dtype.is_complex)];
        let mut sums = self.b.push(Op::Reduce(Box::new(reduce)), &[count], &types, &[region]);
        if working.ty.kind() == Kind::Float {
            if kind == Reduction::Dot {
                self.note("fma", scalar, NEAREST);
                // A fused product may underflow to -0, and a zero sum is +0.
                let zero = self.b.bits(scalar, 0);
                sums[0] = self.b.add(sums[0], zero);
            }
            self.note("sum", scalar, Precision::Steps);
        }
        sums.iter_mut().for_each(|sum| *sum = self.flush(*sum));
        self.cast_item(&Item::of_values(&sums, working), dtype)
    }

    /// `np.dot`, or `np.inner`, which sums over the last axis of both.
    pub fn dot_call(&mut self, a: &Item, b: &Item, is_inner: bool) -> Result<Item> {
        if [a, b].iter().any(|item| matches!(item, Item::Number(_) | Item::Complex(_))) {
            self.arrays.reduces_a_number |= !a.is_array() && !b.is_array();
            let (a, b) = (self.typed(a.clone()), self.typed(b.clone()));
            return self.plain_operator(BinaryOp::Mul, &a, &b);
        }
        let b = self.array(b)?;
        if b.rank() > 2 {
            let help = "write `a @ b` for a batch of products, or reshape it to 2 axes";
            return Err(self.fail("the second factor has more than 2 axes, which is not supported", help));
        }
        let b = if is_inner { self.transpose(&b.into(), &Item::None)? } else { b.into() };
        self.matrix_product(a, &b)
    }

    pub fn vdot(&mut self, a: &Item, b: &Item) -> Result<Item> {
        let (a, b) = (self.flat_operand(a)?, self.flat_operand(b)?);
        let a = self.conjugate(&a)?;
        self.matrix_product(&a, &b)
    }

    /// The two, with axes such that each element of one meets each of the other.
    pub fn outer_operands(&mut self, a: &Item, b: &Item) -> Result<[Item; 2]> {
        // Copies are small beside the result, and can be read while it overwrites their source.
        let mut operands = vec![];
        for item in [a, b] {
            let array = self.readable(item)?;
            let view = if self.parallel.is_empty() { self.copied(&array)?.into() } else { self.view(&array.into())? };
            operands.push(view);
        }
        let mut first = operands[0].derived();
        (0..operands[1].axes.len()).for_each(|_| self.insert_axis(&mut first, operands[0].axes.len()));
        Ok([first.into(), Item::Array(operands.remove(1))])
    }

    pub fn outer(&mut self, a: &Item, b: &Item) -> Result<Item> {
        let (a, b) = (self.flat_operand(a)?, self.flat_operand(b)?);
        let [a, b] = self.outer_operands(&a, &b)?;
        self.plain_operator(BinaryOp::Mul, &a, &b)
    }
}
