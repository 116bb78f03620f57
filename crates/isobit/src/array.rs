//! Arrays, owned and borrowed.

use crate::layout::Layout;
use crate::number::little_endian;
use crate::{Element, Error, Number, Result, Scalar};
use isobit_runtime::{Buffer, bytemuck};
use std::fmt;
use std::ops::{Deref, DerefMut, Range};

/// Elements of one type, with a shape and strides, in memory that is owned or borrowed.
/// Use it as [`Array`], [`ArrayView`] or [`ArrayViewMut`].
#[derive(Clone)]
pub struct Strided<Memory> {
    pub(crate) memory: Memory,
    pub(crate) element: Scalar,
    pub(crate) layout: Layout,
    pub(crate) reading: Reading,
}

/// What an array's elements stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    Real,
    Complex { weak: bool },
}

/// An array that owns its elements. They lie side by side from a multiple of 64 bytes, in row-major order unless the
/// array was [transposed](Strided::transposed).
pub type Array = Strided<Buffer>;

/// Borrowed elements that a kernel may read.
pub type ArrayView<'a> = Strided<&'a [u8]>;

/// Borrowed elements that a kernel may read and write.
pub type ArrayViewMut<'a> = Strided<&'a mut [u8]>;

impl Array {
    /// An array of zeros. It fails if there is not enough memory.
    pub fn zeros(element: Scalar, shape: &[usize]) -> Result<Array> {
        let layout = Layout::row_major(shape)?;
        let memory = Buffer::zeroed(layout.count().saturating_mul(element.bytes()))
            .map_err(|_| Error::call(format!("there is not enough memory for {element}{shape:?}")))?;
        Ok(Strided { memory, element, layout, reading: Reading::Real })
    }

    /// A copy of `elements`, which are in row-major order.
    pub fn from_slice<T: Element>(elements: &[T], shape: &[usize]) -> Result<Array> {
        ArrayView::new(elements, shape)?.to_array()
    }

    /// One number, as an array with no axes.
    pub fn from_number(number: Number) -> Result<Array> {
        let mut array = Array::zeros(number.ty(), &[])?;
        array.bytes_mut().copy_from_slice(&number.bits().to_le_bytes()[..number.ty().bytes()]);
        Ok(array)
    }

    /// Python's own `complex`, which stays weak where the parameter has no annotation.
    pub fn weak_complex(real: f64, imaginary: f64) -> Result<Array> {
        Ok(Strided { reading: Reading::Complex { weak: true }, ..Array::from_slice(&[real, imaginary], &[2])? })
    }

    /// The bytes of the elements, in the order in which they lie.
    pub fn bytes(&self) -> &[u8] {
        &self.memory
    }

    /// As [`bytes`](Array::bytes), for writing.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.memory
    }
}

impl<'a> ArrayView<'a> {
    /// All of `elements`, in row-major order.
    pub fn new<T: Element>(elements: &'a [T], shape: &[usize]) -> Result<Self> {
        Self::packed(T::TYPE, bytemuck::cast_slice(elements), shape)
    }

    /// The array whose element `[i, j, …]` is `elements[offset + i * strides[0] + j * strides[1] + …]`.
    /// A stride may be negative or zero. It fails if an element would lie outside the slice.
    pub fn with_strides<T: Element>(
        elements: &'a [T],
        offset: usize,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self> {
        Self::spaced(T::TYPE, bytemuck::cast_slice(elements), offset, shape, strides)
    }

    /// As [`with_strides`](Self::with_strides), for elements of any type. The bytes must be aligned to an element's size.
    pub fn from_bytes(
        element: Scalar,
        bytes: &'a [u8],
        offset: usize,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self> {
        Self::aligned(element, bytes, offset, shape, strides)
    }
}

impl<'a> ArrayViewMut<'a> {
    /// All of `elements`, in row-major order.
    pub fn new<T: Element>(elements: &'a mut [T], shape: &[usize]) -> Result<Self> {
        Self::packed(T::TYPE, bytemuck::cast_slice_mut(elements), shape)
    }

    /// As [`ArrayView::with_strides`]. A call refuses to write an array in which two elements share a place.
    pub fn with_strides<T: Element>(
        elements: &'a mut [T],
        offset: usize,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self> {
        Self::spaced(T::TYPE, bytemuck::cast_slice_mut(elements), offset, shape, strides)
    }

    /// As [`ArrayView::from_bytes`].
    pub fn from_bytes(
        element: Scalar,
        bytes: &'a mut [u8],
        offset: usize,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self> {
        Self::aligned(element, bytes, offset, shape, strides)
    }
}

impl<Memory: Deref<Target = [u8]>> Strided<Memory> {
    fn packed(element: Scalar, memory: Memory, shape: &[usize]) -> Result<Self> {
        let layout = Layout::row_major(shape)?;
        let (needed, given) = (layout.count(), memory.len() / element.bytes());
        if needed != given {
            return Err(Error::call(format!("the shape {shape:?} has {needed} elements, but {given} were given")));
        }
        Ok(Strided { memory, element, layout, reading: Reading::Real })
    }

    fn aligned(element: Scalar, bytes: Memory, offset: usize, shape: &[usize], strides: &[isize]) -> Result<Self> {
        if !bytes.is_empty() && !bytes.as_ptr().addr().is_multiple_of(element.bytes()) {
            return Err(Error::call(format!("the memory is not aligned for {element}")));
        }
        Self::spaced(element, bytes, offset, shape, strides)
    }

    fn spaced(element: Scalar, memory: Memory, offset: usize, shape: &[usize], strides: &[isize]) -> Result<Self> {
        let layout = Layout::within(memory.len() / element.bytes(), offset, shape, strides)?;
        Ok(Strided { memory, element, layout, reading: Reading::Real })
    }

    /// The type of the elements.
    pub fn element(&self) -> Scalar {
        self.element
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The step along each axis, in elements.
    pub fn strides(&self) -> &[isize] {
        &self.layout.strides
    }

    /// Whether the elements lie side by side, with the last axis the fastest.
    pub fn is_row_major(&self) -> bool {
        self.layout.is_row_major()
    }

    /// The same `f32` or `f64` elements as `c64` or `c128` numbers. The last axis, of size 2, holds the real and the
    /// imaginary parts, and stays in the shape. With no other axis, this is one complex number.
    pub fn complex(self) -> Result<Self> {
        if !matches!(self.element, Scalar::F32 | Scalar::F64) || self.shape().last() != Some(&2) {
            let given = format!("{}{:?}", self.element, self.shape());
            return Err(Error::call(format!("complex numbers need f32 or f64 with a last axis of 2, not {given}")));
        }
        Ok(Strided { reading: Reading::Complex { weak: false }, ..self })
    }

    /// Whether the last axis holds the parts of [complex](Strided::complex) numbers.
    pub fn is_complex(&self) -> bool {
        self.reading != Reading::Real
    }

    /// The name that kernels have for its numbers' type, such as `f32` or `c128`.
    pub fn type_name(&self) -> &'static str {
        type_name(self.element, self.is_complex())
    }

    /// The shape as a kernel sees it: without the axis that holds the parts of complex numbers.
    pub fn kernel_shape(&self) -> &[usize] {
        &self.shape()[..self.shape().len() - usize::from(self.is_complex())]
    }

    /// Its type as an annotation would spell it, such as `f32[2, 3]`.
    pub fn annotation(&self) -> String {
        match self.kernel_shape() {
            [] => self.type_name().into(),
            shape => format!("{}{shape:?}", self.type_name()),
        }
    }

    /// The same memory with the axes in reverse order. That of a complex number's parts stays last.
    pub fn transposed(mut self) -> Self {
        let rank = self.kernel_shape().len();
        self.layout.shape[..rank].reverse();
        self.layout.strides[..rank].reverse();
        self
    }

    /// The same bits as another type of the same size, such as `u16` as `bf16`, or `u8` as `bool`.
    pub fn reinterpret(self, element: Scalar) -> Result<Self> {
        if element.bytes() != self.element.bytes() {
            return Err(Error::call(format!("{} cannot be read as {element}: their sizes differ", self.element)));
        }
        Ok(Strided { element, reading: Reading::Real, ..self })
    }

    /// The element at `index`, if there is one.
    pub fn get(&self, index: &[usize]) -> Option<Number> {
        self.layout.place(index).map(|place| self.number_at(place))
    }

    /// The elements in row-major order.
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = Number> {
        self.layout.places().map(|place| self.number_at(place))
    }

    /// The elements, if they are of type `T` and [row-major](Strided::is_row_major).
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        self.packed_bytes::<T>().map(|range| bytemuck::try_cast_slice(&self.memory[range]).unwrap_or_default())
    }

    /// A copy in row-major order.
    pub fn to_array(&self) -> Result<Array> {
        let mut copy = Array::zeros(self.element, self.shape())?;
        for (to, place) in copy.bytes_mut().chunks_exact_mut(self.element.bytes()).zip(self.layout.places()) {
            to.copy_from_slice(self.bytes_at(place));
        }
        Ok(Strided { reading: self.reading, ..copy })
    }

    /// Lends the elements for reading.
    pub fn view(&self) -> ArrayView<'_> {
        Strided { memory: &self.memory, element: self.element, layout: self.layout.clone(), reading: self.reading }
    }

    /// They are aligned, unless there are none.
    fn packed_bytes<T: Element>(&self) -> Option<Range<usize>> {
        let [start, end] = [0, self.layout.count()].map(|count| (self.layout.offset + count) * self.element.bytes());
        (self.element == T::TYPE && self.is_row_major()).then_some(start..end)
    }

    fn bytes_at(&self, place: usize) -> &[u8] {
        &self.memory[place * self.element.bytes()..][..self.element.bytes()]
    }

    fn number_at(&self, place: usize) -> Number {
        let bits = little_endian(self.bytes_at(place));
        if self.element == Scalar::Bool { (bits != 0).into() } else { Number::from_bits(self.element, bits) }
    }
}

impl<Memory: DerefMut<Target = [u8]>> Strided<Memory> {
    /// As [`as_slice`](Strided::as_slice), for writing.
    pub fn as_mut_slice<T: Element>(&mut self) -> Option<&mut [T]> {
        self.packed_bytes::<T>().map(|range| bytemuck::try_cast_slice_mut(&mut self.memory[range]).unwrap_or_default())
    }

    /// Lends the elements for reading and writing.
    pub fn view_mut(&mut self) -> ArrayViewMut<'_> {
        Strided { memory: &mut self.memory, element: self.element, layout: self.layout.clone(), reading: self.reading }
    }

    /// Stores elements that are given in row-major order.
    pub(crate) fn fill_from(&mut self, bytes: &[u8]) {
        let width = self.element.bytes();
        for (from, place) in bytes.chunks_exact(width).zip(self.layout.places()) {
            self.memory[place * width..][..width].copy_from_slice(from);
        }
    }
}

pub(crate) fn type_name(element: Scalar, is_complex: bool) -> &'static str {
    match (element, is_complex) {
        (Scalar::F32, true) => "c64",
        (Scalar::F64, true) => "c128",
        _ => element.name(),
    }
}

/// Equal types, shapes and bits, whatever the strides.
impl<A: Deref<Target = [u8]>, B: Deref<Target = [u8]>> PartialEq<Strided<B>> for Strided<A> {
    fn eq(&self, other: &Strided<B>) -> bool {
        (self.element, self.is_complex(), self.shape()) == (other.element, other.is_complex(), other.shape())
            && self.numbers().eq(other.numbers())
    }
}

impl<Memory: Deref<Target = [u8]>> fmt::Debug for Strided<Memory> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 64;
        let first: Vec<String> = self.numbers().take(SHOWN).map(|number| number.to_string()).collect();
        let rest = if self.layout.count() > SHOWN { ", …" } else { "" };
        write!(f, "{}{:?}({}{rest})", self.element, self.shape(), first.join(", "))
    }
}
