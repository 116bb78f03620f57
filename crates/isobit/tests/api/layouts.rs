//! The memory layout changes no bit.

use crate::*;
use isobit::{ArrayView, ArrayViewMut, Number, PASSES, Scalar};

const SHAPE: [usize; 2] = [5, 19];
const LENGTH: usize = 400;

/// Offsets and strides: row-major, column-major, padded, reversed, and with no stride of one.
const LAYOUTS: [(usize, [isize; 2]); 6] =
    [(0, [19, 1]), (0, [1, 5]), (3, [23, 1]), (94, [-19, -1]), (80, [-20, 1]), (41, [50, -2])];

fn place((offset, strides): (usize, [isize; 2]), i: usize, j: usize) -> usize {
    offset.checked_add_signed(i as isize * strides[0] + j as isize * strides[1]).unwrap()
}

fn check_scale(compiled: &Compiled, from: (usize, [isize; 2]), to: (usize, [isize; 2])) {
    let x = ramp(LENGTH);
    let (mut got, mut want) = ([-7.0f32; LENGTH], [-7.0f32; LENGTH]);
    for (i, j) in (0..SHAPE[0]).flat_map(|i| (0..SHAPE[1]).map(move |j| (i, j))) {
        want[place(to, i, j)] = x[place(from, i, j)] * 0.1 + j as f32;
    }
    let mut args = [ArrayView::with_strides(&x, from.0, &SHAPE, &from.1).unwrap().into(), 0.1f32.into()];
    let out = ArrayViewMut::with_strides(&mut got, to.0, &SHAPE, &to.1).unwrap();
    assert_eq!(compiled.call_into(&mut args, &mut [out]).unwrap(), [Number::from(95i64)]);
    assert_eq!(got.map(f32::to_bits), want.map(f32::to_bits), "{compiled:?} from {from:?} to {to:?}");
}

#[test]
fn any_strides_are_read_and_written_and_the_gaps_are_left_alone() {
    for compiled in on_each_target(SCALE) {
        for layout in LAYOUTS {
            check_scale(&compiled, layout, LAYOUTS[0]);
            check_scale(&compiled, LAYOUTS[3], layout);
        }
        check_scale(&compiled, (7, [0, 1]), LAYOUTS[0]);
        check_scale(&compiled, (7, [0, 0]), LAYOUTS[0]);
        // Windows that overlap, and broadcasts with gaps.
        for layout in [(7, [1, 1]), (7, [-1, 1]), (7, [0, 3]), (7, [9, 0]), (0, [6, 6])] {
            check_scale(&compiled, layout, LAYOUTS[0]);
        }
    }
}

#[test]
fn the_ir_after_each_pass_takes_any_strides() {
    for pass in PASSES {
        let compiled = kernel(SCALE).compile(&[], &options().target(Target::Interp).stop_after(*pass)).unwrap();
        for (from, to) in [(0, 0), (1, 1), (3, 2), (4, 5)] {
            check_scale(&compiled, LAYOUTS[from], LAYOUTS[to]);
        }
    }
}

#[test]
fn an_argument_is_written_through_reversed_strides() {
    for compiled in on_each_target(ADD_INTO) {
        let mut total = [0, 1, 2, 3, 4, 5, 6];
        let view = ArrayViewMut::with_strides(&mut total, 6, &[2, 3], &[-1, -2]).unwrap();
        assert_eq!(compiled.call(&mut [view.into(), [10, 20, 30][..].into()]).unwrap(), []);
        assert_eq!(total, [0, 31, 32, 23, 24, 15, 16]);
        assert_eq!((compiled.writes(0), compiled.writes(1)), (true, false));
    }
}

#[test]
fn empty_arrays_and_axes_of_one_element_take_any_strides() {
    for compiled in on_each_target(SCALE) {
        let empty = ArrayView::with_strides::<f32>(&[], 9, &[3, 0], &[isize::MAX, -4]).unwrap();
        assert_eq!(compiled.call(&mut [empty.into()]).unwrap()[0].as_array().unwrap().shape(), [3, 0]);
        let column = ArrayView::with_strides(&[1.0f32, 9.0, 2.0], 0, &[2, 1], &[2, isize::MIN]).unwrap();
        assert_eq!(compiled.call(&mut [column.into()]).unwrap()[0].as_slice(), Some(&[3.0f32, 6.0][..]));
    }
}

#[test]
fn types_that_rust_lacks_are_lent_as_integers() {
    let source = "
@ib.kernel
def pick(x: bf16[n], wanted: ib.bool[n]):
    return ib.sum(f32(x[i]) if wanted[i] else f32(0) for i in range(n))
";
    for compiled in on_each_target(source) {
        let x = ArrayView::new(&[0x3f80u16, 0x4000, 0x4080], &[3]).unwrap().reinterpret(Scalar::BF16).unwrap();
        let wanted = ArrayView::new(&[1u8, 0, 2], &[3]).unwrap().reinterpret(Scalar::Bool).unwrap();
        assert_eq!(compiled.call(&mut [x.into(), wanted.into()]).unwrap()[0].as_number(), Some(5.0f32.into()));
    }
}

#[test]
fn bytes_may_be_empty_or_end_inside_an_element() {
    let array = isobit::Array::from_slice(&[1.5f64, 2.5], &[2]).unwrap();
    let first = ArrayView::from_bytes(Scalar::F64, &array.bytes()[..9], 0, &[1], &[1]).unwrap();
    assert_eq!(first.as_slice::<f64>(), Some(&[1.5][..]));
    let none = ArrayView::from_bytes(Scalar::F64, &array.bytes()[1..1], 0, &[0], &[1]).unwrap();
    assert_eq!(none.as_slice::<f64>(), Some(&[][..]));
}
