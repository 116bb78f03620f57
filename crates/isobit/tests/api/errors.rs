//! Each kind of error, and what its message names.

use crate::*;
use isobit::{Arg, ArrayView, ArrayViewMut, Error, ErrorKind};

#[track_caller]
fn assert_error<T: std::fmt::Debug>(outcome: Result<T, Error>, kind: ErrorKind, text: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(text), "{error:?}");
}

#[test]
fn a_wrong_argument_is_named_and_nothing_is_written() {
    for compiled in on_each_target(ADD_INTO) {
        let mut total = [0; 6];
        let mut refused = |strides: [isize; 2], rest: Vec<Arg<'static>>, text| {
            let mut args = vec![ArrayViewMut::with_strides(&mut total, 0, &[2, 3], &strides).unwrap().into()];
            args.extend(rest);
            assert_error(compiled.call(&mut args), ErrorKind::Call, text);
        };
        let x = || Arg::from(&[1, 2, 3][..]);
        refused([3, 1], vec![], "`x` has no argument");
        refused([3, 1], vec![x(), x()], "too many arguments for add_into(total, x)");
        refused([3, 1], vec![1.into()], "`x` must be an array of i32 with 1 axis, but it is a scalar");
        refused([3, 1], vec![[1u32, 2, 3][..].into()], "but it is an array of u32");
        refused([3, 1], vec![[1, 2][..].into()], "axis 0 of `x` has size 2, but must have size 3");
        refused([3, 1], vec![x(), Arg::Size("m", 4)], "axis 0 of `total` has size 2, but must have size 4");
        refused([2, 1], vec![x()], "`total` is written, but overlaps itself");
        refused([0, 1], vec![x()], "`total` is written, but overlaps itself");
        let read_only = ArrayView::new(&total, &[2, 3]).unwrap();
        assert_error(
            compiled.call(&mut [read_only.into(), x()]),
            ErrorKind::Call,
            "writes `total`, which is read-only",
        );
        assert_eq!(total, [0; 6]);
    }
}

#[test]
fn a_scalar_is_never_narrowed_silently() {
    for compiled in on_each_target("@ib.kernel\ndef add(a: i8, b: f32):\n    return a + b\n") {
        assert_error(compiled.call(&mut [128.into(), 1f32.into()]), ErrorKind::Call, "`a` is 128, out of range for i8");
        assert_error(
            compiled.call(&mut [1.into(), 0.1f64.into()]),
            ErrorKind::Call,
            "`b` must be a scalar of type f32",
        );
        let sum = compiled.call(&mut [(-128i64).into(), Arg::Weak(0.1f64.into())]).unwrap();
        assert_eq!(sum[0].as_number(), Some((-128.0 + 0.1f32).into()));
    }
}

#[test]
fn wrong_memory_for_results_is_refused() {
    for compiled in on_each_target(SCALE) {
        let (x, mut y) = (ramp(6), [0f32; 6]);
        let mut args = [ArrayView::new(&x, &[2, 3]).unwrap().into()];
        assert_error(compiled.call_into(&mut args, &mut []), ErrorKind::Call, "returned: 1, not 0");
        let out = ArrayViewMut::new(&mut y, &[3, 2]).unwrap();
        assert_error(
            compiled.call_into(&mut args, &mut [out]),
            ErrorKind::Call,
            "must be f32[2, 3], but it is f32[3, 2]",
        );
        let out = ArrayViewMut::with_strides(&mut y, 0, &[2, 3], &[1, 1]).unwrap();
        assert_error(compiled.call_into(&mut args, &mut [out]), ErrorKind::Call, "`out[0]` is written, but overlaps");
    }
}

#[test]
fn a_view_stays_inside_its_slice() {
    assert_error(ArrayView::new(&[0u8; 5], &[2, 3]), ErrorKind::Call, "has 6 elements, but 5 were given");
    assert_error(ArrayView::with_strides(&[0u8; 5], 1, &[3], &[2]), ErrorKind::Call, "reaches element 5");
    assert_error(ArrayView::with_strides(&[0u8; 5], 1, &[3], &[-1]), ErrorKind::Call, "reaches element -1");
    assert_error(ArrayView::with_strides(&[0u8], 0, &[1 << 49], &[0]), ErrorKind::Call, "at most 2**48 elements");
    assert_error(ArrayView::new(&[0u8], &[1; 9]), ErrorKind::Call, "at most 8 axes");
}

#[test]
fn a_kernel_that_stops_shows_its_line_and_values_and_can_be_called_again() {
    for compiled in on_each_target("@ib.kernel\ndef at(x: i32[n], i: int):\n    return x[i]\n") {
        let error = compiled.call(&mut [[5, 6, 7][..].into(), (-41).into()]).unwrap_err();
        assert_eq!(
            (error.kind(), error.location().map(|at| (at.path, at.line))),
            (ErrorKind::Stopped, Some(("test.py", 6)))
        );
        let report = error.to_string();
        assert!(["-41", "3", "return x[i]", "^"].iter().all(|part| report.contains(part)), "{report}");
        assert_eq!(compiled.call(&mut [[5, 6, 7][..].into(), (-1).into()]).unwrap()[0].as_number(), Some(7.into()));
    }
}

#[test]
fn a_result_that_cannot_be_allocated_stops_the_kernel() {
    for compiled in on_each_target("@ib.kernel\ndef square(side: int):\n    return ib.zeros((side, side), f64)\n") {
        for side in [-1i64, 1 << 28, 1 << 40, 1 << 60] {
            assert_eq!(
                compiled.call(&mut [side.into()]).unwrap_err().kind(),
                ErrorKind::Stopped,
                "{compiled:?} {side}"
            );
        }
    }
}

#[test]
fn wrong_sources_and_options_are_told_apart() {
    assert_error(Module::load("no/such.py"), ErrorKind::Source, "cannot read no/such.py");
    assert_error(Module::from_text("bad.py", "\ndef f(:\n"), ErrorKind::Source, "bad.py:2");
    assert_error(Module::from_text("empty.py", "").unwrap().kernel("f"), ErrorKind::Call, "has no kernel `f`");
    let unknown_name = kernel("@ib.kernel\ndef f(x: f32):\n    return y\n");
    assert_error(unknown_name.compile(&[], &options()), ErrorKind::Source, "test.py:6");

    let compile = |options: Options| kernel(SCALE).compile(&[], &options);
    assert_error(compile(options().threads(0)), ErrorKind::Call, "at least one thread");
    assert_error(compile(options().stop_after("polish")), ErrorKind::Call, "there is no pass `polish`");
    for target in targets() {
        assert_error(compile(options().target(target).schedule("polish(i)")), ErrorKind::Schedule, "polish");
        assert_error(compile(options().target(target).schedule("parallel(row)")), ErrorKind::Schedule, "row");
    }
}
