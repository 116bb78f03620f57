//! What goes into a call, and what comes out.

use crate::array::Reading;
use crate::layout::Layout;
use crate::{Array, ArrayView, ArrayViewMut, DeviceArray, Element, Number, Scalar};
use isobit_front::ArgumentType;

/// One argument. Arguments stand in the order of the parameters, and omitted ones at the end may be left off.
///
/// Numbers, slices, views and references to an [`Array`] convert with `into()`.
#[derive(Debug)]
#[non_exhaustive]
pub enum Arg<'a> {
    /// The parameter's default. For compiling alone, a parameter with an annotation needs none.
    Omitted,
    /// A number of the parameter's type, or an integer that an integer parameter can hold.
    Number(Number),
    /// Python's own `int`, `float` or `bool`, given as an `i64`, `f64` or `bool`. It is also rounded to a float
    /// parameter's type, and it stays weak where the parameter has no annotation.
    Weak(Number),
    /// An array that the kernel only reads.
    Array(ArrayView<'a>),
    /// An array that the kernel may write.
    ArrayMut(ArrayViewMut<'a>),
    /// An array on a CUDA device, which the kernel may write.
    Device(DeviceArray),
    /// The value of a name from `ib.dims`, for when the shapes do not settle it. Sizes follow all other arguments.
    Size(&'a str, usize),
}

impl Arg<'_> {
    pub(crate) fn array(&self) -> Option<(Scalar, &Layout)> {
        match self {
            Arg::Array(array) => Some((array.element, &array.layout)),
            Arg::ArrayMut(array) => Some((array.element, &array.layout)),
            Arg::Device(array) => Some((array.element, &array.layout)),
            _ => None,
        }
    }

    pub(crate) fn ty(&self) -> Option<ArgumentType> {
        match *self {
            Arg::Number(number) => Some(ArgumentType::Scalar(number.ty())),
            Arg::Weak(number) if number.ty().is_float() => Some(ArgumentType::Weak(Scalar::F64)),
            Arg::Weak(number) if number.ty().is_integer() => Some(ArgumentType::Weak(Scalar::I64)),
            Arg::Weak(_) => Some(ArgumentType::Weak(Scalar::Bool)),
            Arg::Array(ArrayView { element, ref layout, reading, .. })
            | Arg::ArrayMut(ArrayViewMut { element, ref layout, reading, .. }) => Some(match reading {
                Reading::Real => ArgumentType::Array { element, rank: layout.shape.len() },
                Reading::Complex { weak } => {
                    ArgumentType::Complex { part: element, rank: layout.shape.len() - 1, weak }
                }
            }),
            _ => self.array().map(|(element, layout)| ArgumentType::Array { element, rank: layout.shape.len() }),
        }
    }
}

/// How many of `args` stand for parameters.
pub(crate) fn positional_count(args: &[Arg]) -> usize {
    args.iter().take_while(|arg| !matches!(arg, Arg::Size(..))).count()
}

/// The argument of parameter `index`.
pub(crate) fn positional<'a>(args: &'a [Arg<'a>], index: usize) -> &'a Arg<'a> {
    args.get(index).filter(|arg| !matches!(arg, Arg::Size(..))).unwrap_or(&Arg::Omitted)
}

macro_rules! from_numbers {
    ($($rust:ty),*) => {$(
        impl From<$rust> for Arg<'_> {
            fn from(number: $rust) -> Self {
                Arg::Number(number.into())
            }
        }
    )*};
}

from_numbers!(Number, bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);

impl<'a, T: Element> From<&'a [T]> for Arg<'a> {
    fn from(elements: &'a [T]) -> Self {
        Arg::Array(ArrayView::new(elements, &[elements.len()]).expect("no slice is longer than `MAX_SIZE`"))
    }
}

impl<'a, T: Element> From<&'a mut [T]> for Arg<'a> {
    fn from(elements: &'a mut [T]) -> Self {
        let shape = [elements.len()];
        Arg::ArrayMut(ArrayViewMut::new(elements, &shape).expect("no slice is longer than `MAX_SIZE`"))
    }
}

impl<'a> From<ArrayView<'a>> for Arg<'a> {
    fn from(array: ArrayView<'a>) -> Self {
        Arg::Array(array)
    }
}

impl<'a> From<ArrayViewMut<'a>> for Arg<'a> {
    fn from(array: ArrayViewMut<'a>) -> Self {
        Arg::ArrayMut(array)
    }
}

impl<'a> From<&'a Array> for Arg<'a> {
    fn from(array: &'a Array) -> Self {
        Arg::Array(array.view())
    }
}

impl<'a> From<&'a mut Array> for Arg<'a> {
    fn from(array: &'a mut Array) -> Self {
        Arg::ArrayMut(array.view_mut())
    }
}

/// One returned value.
#[derive(Debug, PartialEq)]
pub enum Value {
    /// A scalar.
    Number(Number),
    /// An array in row-major order.
    Array(Array),
}

impl Value {
    /// The scalar, if it is one.
    pub fn as_number(&self) -> Option<Number> {
        if let Value::Number(number) = self { Some(*number) } else { None }
    }

    /// The array, if it is one.
    pub fn as_array(&self) -> Option<&Array> {
        if let Value::Array(array) = self { Some(array) } else { None }
    }

    /// The array, which for a scalar has no axes.
    pub fn into_array(self) -> crate::Result<Array> {
        match self {
            Value::Array(array) => Ok(array),
            Value::Number(number) => Array::from_number(number),
        }
    }

    /// The elements, if it is an array of `T`.
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        self.as_array()?.as_slice()
    }
}
