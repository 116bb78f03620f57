//! The functions of whole arrays, with their parameters.

use super::making::bit;
use super::ordered::Running;
use super::reducing::Over;
use crate::diagnostic::Result;
use crate::lower::Lowerer;
use crate::lower::item::Item;
use crate::lower::library::Builtin;
use crate::syntax::Comparison;

/// Its names, its parameters, and how it is lowered.
///
/// `=` marks an optional parameter, which is `None` if left out, and `=-1` one with that default. Those after `*` go
/// by keyword, and `*name` takes all that go by position. The result is stored in `out`, if that is given.
pub type Function = (&'static str, &'static str, fn(&mut Lowerer, &Builtin, &[Item]) -> Result<Item>);

pub fn function_number(name: &str) -> Option<usize> {
    FUNCTIONS.iter().position(|(names, ..)| names.split(' ').any(|known| known == name))
}

fn over<'a>(builtin: &'a Builtin, a: &'a [Item], keepdims: usize) -> Over<'a> {
    Over { builtin, array: &a[0], axis: &a[1], keepdims: &a[keepdims] }
}

pub const FUNCTIONS: &[Function] = &[
    ("zeros empty ndarray", "shape dtype=", |l, _, a| l.constant_array(&a[0], false, &a[1])),
    ("ones", "shape dtype=", |l, _, a| l.constant_array(&a[0], true, &a[1])),
    ("full", "shape fill_value dtype=", |l, _, a| l.full(&a[0], &a[1], &a[2], None)),
    ("zeros_like empty_like", "array dtype= * shape=", |l, _, a| l.full_like(&a[0], &bit(false), &a[1], &a[2])),
    ("ones_like", "array dtype= * shape=", |l, _, a| l.full_like(&a[0], &bit(true), &a[1], &a[2])),
    ("full_like", "array fill_value dtype= * shape=", |l, _, a| l.full_like(&a[0], &a[1], &a[2], &a[3])),
    ("arange", "start stop= step= dtype=", |l, _, a| l.arange([&a[0], &a[1], &a[2]], &a[3])),
    ("linspace", "start stop num= endpoint= * dtype=", |l, _, a| l.linspace([&a[0], &a[1], &a[2]], &a[3], &a[4])),
    ("eye", "N M= k= dtype=", |l, _, a| l.eye([&a[0], &a[1], &a[2]], &a[3])),
    ("identity", "n dtype=", |l, _, a| l.eye([&a[0], &Item::None, &Item::None], &a[1])),
    ("array", "object dtype= * copy=1", |l, _, a| {
        let copies = l.known_flag(&a[2], "copy", false)?;
        l.array_of(&a[0], &a[1], copies)
    }),
    ("asarray asanyarray", "a dtype=", |l, _, a| l.array_of(&a[0], &a[1], false)),
    ("ascontiguousarray", "a dtype=", |l, _, a| l.contiguous(&a[0], &a[1])),
    ("copy", "a", |l, _, a| l.array_of(&a[0], &Item::None, true)),
    ("astype", "x dtype * copy=", |l, _, a| {
        let (copies, dtype) = (l.known_flag(&a[2], "copy", true)?, l.dtype(&a[1])?.typed());
        if a[0].is_array() { l.array_of(&a[0], &a[1], copies) } else { l.cast_item(&a[0], dtype) }
    }),
    ("meshgrid", "*xi indexing= sparse=", |l, _, a| l.meshgrid(&a[0], &a[1], &a[2])),
    // Views.
    ("transpose permute_dims", "a axes=", |l, _, a| l.transpose(&a[0], &a[1])),
    ("matrix_transpose", "x", |l, _, a| l.move_axis(&a[0], &Item::int(-1), &Item::int(-2), true)),
    ("swapaxes", "a axis1 axis2", |l, _, a| l.move_axis(&a[0], &a[1], &a[2], true)),
    ("moveaxis", "a source destination", |l, _, a| l.move_axis(&a[0], &a[1], &a[2], false)),
    ("flip", "m axis=", |l, _, a| l.flip(&a[0], &a[1])),
    ("flipud", "m", |l, _, a| l.flip(&a[0], &Item::int(0))),
    ("fliplr", "m", |l, _, a| l.flip(&a[0], &Item::int(1))),
    ("expand_dims", "a axis", |l, _, a| l.expand_dims(&a[0], &a[1])),
    ("squeeze", "a axis=", |l, _, a| l.squeeze(&a[0], &a[1])),
    ("broadcast_to", "array shape", |l, _, a| l.broadcast_to(&a[0], &a[1])),
    ("reshape", "a shape", |l, _, a| l.reshape(&a[0], &a[1])),
    ("ravel", "a", |l, _, a| l.ravel(&a[0])),
    ("flatten", "a", |l, _, a| l.flatten(&a[0])),
    ("diagonal", "a offset=", |l, _, a| l.diagonal(&a[0], &a[1])),
    // Other arrays' elements.
    ("concatenate concat", "arrays axis=0 * dtype=", |l, _, a| {
        let dtype = l.optional_dtype(&a[2])?;
        l.concatenate(&a[0], &a[1], dtype)
    }),
    ("stack", "arrays axis=0", |l, _, a| l.stack(&a[0], &a[1], None)),
    ("hstack", "arrays", |l, _, a| l.stack_along(&a[0], None, 1)),
    ("vstack", "arrays", |l, _, a| l.stack_along(&a[0], Some(0), 0)),
    ("column_stack", "arrays", |l, _, a| l.stack_along(&a[0], Some(1), 1)),
    ("roll", "a shift axis=", |l, _, a| l.roll(&a[0], &a[1], &a[2])),
    ("repeat", "a repeats axis=", |l, _, a| l.repeat(&a[0], &a[1], &a[2])),
    ("tile", "A reps", |l, _, a| l.tile(&a[0], &a[1])),
    ("pad", "array pad_width mode= * constant_values=", |l, _, a| l.pad(&a[0], &a[1], &a[2], &a[3])),
    ("triu", "m k=", |l, _, a| l.triangle(&a[0], &a[1], true)),
    ("tril", "m k=", |l, _, a| l.triangle(&a[0], &a[1], false)),
    ("diag", "v k=", |l, _, a| l.diag(&a[0], &a[1])),
    ("take", "a indices axis=", |l, _, a| l.take(&a[0], &a[1], &a[2])),
    ("take_along_axis", "arr indices axis=-1", |l, _, a| l.take_along_axis(&a[0], &a[1], &a[2])),
    ("diff", "a n=1 axis=-1", |l, _, a| l.differences(&a[0], &a[1], &a[2])),
    ("clip", "a a_min= a_max= out= * min= max=", |l, builtin, a| {
        let [low, high] = [1, 2].map(|place| if a[place].is_none() { &a[place + 3] } else { &a[place] });
        l.clip(builtin, &a[0], low, high)
    }),
    // Writes.
    ("copyto", "dst src", |l, _, a| l.copy_into(&a[0], &a[1])),
    ("fill", "a value", |l, _, a| l.fill(&a[0], &a[1])),
    ("fill_diagonal", "a val", |l, _, a| l.fill_diagonal(&a[0], &a[1])),
    // Reductions.
    ("any", "a axis= out= keepdims=", |l, f, a| l.count(over(f, a, 3), true, Some(Comparison::Ne))),
    ("all", "a axis= out= keepdims=", |l, f, a| l.count(over(f, a, 3), false, Some(Comparison::Eq))),
    ("count_nonzero", "a axis= * keepdims=", |l, f, a| l.count(over(f, a, 2), true, None)),
    ("mean", "a axis= dtype= out= keepdims=", |l, f, a| l.mean(over(f, a, 4), &a[2])),
    ("var", "a axis= dtype= out= ddof= keepdims=", |l, f, a| l.variance(over(f, a, 5), &a[2], &a[4], false)),
    ("std", "a axis= dtype= out= ddof= keepdims=", |l, f, a| l.variance(over(f, a, 5), &a[2], &a[4], true)),
    ("prod", "a axis= dtype= out= keepdims=", |l, f, a| l.product_along(over(f, a, 4), &a[2])),
    ("trace", "a offset=", |l, f, a| l.trace(f, &a[0], &a[1])),
    ("cumsum", "a axis= dtype= out=", |l, _, a| l.running(Running::Sum, &a[0], &a[1], &a[2])),
    ("cumprod", "a axis= dtype= out=", |l, _, a| l.running(Running::Product, &a[0], &a[1], &a[2])),
    ("sort", "a axis=-1 kind= * stable=", |l, _, a| l.sort(&a[0], &a[1], false)),
    ("argsort", "a axis=-1 kind= * stable=", |l, _, a| l.sort(&a[0], &a[1], true)),
    // Products.
    ("matmul", "x1 x2 out=", |l, _, a| l.matrix_product(&a[0], &a[1])),
    ("dot", "a b out=", |l, _, a| l.dot_call(&a[0], &a[1], false)),
    ("inner", "a b", |l, _, a| l.dot_call(&a[0], &a[1], true)),
    ("vdot", "a b", |l, _, a| l.vdot(&a[0], &a[1])),
    ("outer", "a b out=", |l, _, a| l.outer(&a[0], &a[1])),
    // Questions.
    ("shape size ndim", "a", |l, f, a| {
        let array = l.array(&a[0])?;
        l.attribute(array.into(), &f.name)
    }),
    ("dtype", "dtype", |l, _, a| Ok(l.dtype(&a[0])?.typed().into())),
    ("result_type", "*arrays_and_dtypes", |l, _, a| l.result_dtype(a[0].members())),
    ("finfo iinfo", "dtype", |l, _, a| Ok(Item::Limits(l.dtype(&a[0])?.ty.scalar))),
    // A ufunc's methods.
    ("ufunc.outer", "ufunc a b", |l, _, a| {
        let operands = l.outer_operands(&a[1], &a[2])?;
        l.apply_ufunc(&a[0], &operands)
    }),
    ("ufunc.at", "ufunc a indices b", |l, _, a| l.ufunc_at(&a[0], &a[1], &a[2], &a[3])),
    ("ufunc.reduce", "ufunc array axis=0 dtype= out= keepdims=", |l, f, a| {
        l.ufunc_reduce(&a[0], over(f, &a[1..], 4), &a[3])
    }),
    ("ufunc.accumulate", "ufunc array axis=0 dtype= out=", |l, _, a| {
        let running = l.running_of(&a[0])?;
        l.running(running, &a[1], &a[2], &a[3])
    }),
    ("ndarray.sort", "a axis=-1 kind= * stable=", |l, _, a| {
        let sorted = l.sort(&a[0], &a[1], false)?;
        l.copy_into(&a[0], &sorted)
    }),
];
