//! NumPy's arrays and scalars: their memory as the compiler's views, and results as their objects.

use crate::errors::OrRaise;
use isobit::{Array, ArrayView, ArrayViewMut, Number, Scalar};
use numpy::npyffi::{self, NPY_ARRAY_WRITEABLE, NpyTypes, PY_ARRAY_API};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyComplex;
use smallvec::SmallVec;
use std::ops::Range;
use std::ptr::{self, NonNull};

const FIRST_USER_TYPE: i32 = 256;

/// Where an array's elements lie. It keeps the array, and so its memory, alive.
pub struct Memory<'py> {
    pub array: Bound<'py, PyUntypedArray>,
    /// That of each part, for complex numbers.
    pub element: Scalar,
    pub is_complex: bool,
    pub is_writable: bool,
    /// Whether its elements are aligned and in this machine's byte order.
    pub is_native: bool,
    pub first: *mut u8,
    /// In bytes, from `first`.
    reach: Range<isize>,
}

/// The type that a kernel has for this one of NumPy's.
pub fn element_of(dtype: &Bound<PyArrayDescr>) -> Option<Scalar> {
    use Scalar::*;
    if dtype.num() >= FIRST_USER_TYPE {
        return dtype.typeobj().name().is_ok_and(|name| name == "bfloat16").then_some(BF16);
    }
    let family: &[Scalar] = match dtype.kind() {
        b'b' => &[Bool],
        b'i' => &[I8, I16, I32, I64],
        b'u' => &[U8, U16, U32, U64],
        b'f' => &[F16, F32, F64],
        _ => &[],
    };
    family.iter().copied().find(|element| element.bytes() == dtype.itemsize())
}

/// The type of each part of a complex one of NumPy's.
fn part_of(dtype: &Bound<PyArrayDescr>) -> Option<Scalar> {
    [Scalar::F32, Scalar::F64].into_iter().find(|part| dtype.kind() == b'c' && 2 * part.bytes() == dtype.itemsize())
}

/// A complex scalar of NumPy's or Python's, as an array of its parts.
pub fn complex_scalar(object: &Bound<PyAny>) -> PyResult<Option<Array>> {
    let py = object.py();
    if let Ok(weak) = object.cast_exact::<PyComplex>() {
        return Array::weak_complex(weak.real(), weak.imag()).or_raise(py).map(Some);
    }
    if !object.is_instance(&py.import("numpy")?.getattr("complexfloating")?)? {
        return Ok(None);
    }
    let (real, imaginary): (f64, f64) = (object.getattr("real")?.extract()?, object.getattr("imag")?.extract()?);
    let parts = match part_of(object.getattr("dtype")?.cast()?) {
        Some(Scalar::F32) => Array::from_slice(&[real as f32, imaginary as f32], &[2]),
        Some(_) => Array::from_slice(&[real, imaginary], &[2]),
        None => return Ok(None),
    };
    parts.and_then(Array::complex).or_raise(py).map(Some)
}

pub fn dtype_of(py: Python<'_>, element: Scalar) -> PyResult<Bound<'_, PyArrayDescr>> {
    static KNOWN: [PyOnceLock<Py<PyArrayDescr>>; 16] = [const { PyOnceLock::new() }; 16];
    let find =
        || -> PyResult<_> { Ok(py.import("isobit")?.getattr(element.name())?.getattr("dtype")?.cast_into()?.unbind()) };
    Ok(KNOWN[element as usize].get_or_try_init(py, find)?.bind(py).clone())
}

impl<'py> Memory<'py> {
    /// `None` if no kernel has its type.
    pub fn of(array: Bound<'py, PyUntypedArray>) -> Option<Memory<'py>> {
        let dtype = array.dtype();
        let (element, is_complex) =
            element_of(&dtype).map(|it| (it, false)).or_else(|| Some((part_of(&dtype)?, true)))?;
        // SAFETY: the pointer is that of a live array, and this thread is attached.
        let fields = unsafe { &*npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr()) };
        let (first, bytes) = (fields.data.cast::<u8>(), element.bytes() as isize);
        let axes = || array.shape().iter().zip(array.strides()).map(|(&size, &stride)| (size as isize, stride));
        let places = axes().filter(|&(size, _)| size > 1).fold(first.addr() as isize, |all, (_, stride)| all | stride);
        let is_native = places & (bytes - 1) == 0 && dtype.is_native_byteorder() != Some(false);
        let reach = reach(element, axes().chain(is_complex.then_some((2, bytes))));
        Some(Memory {
            element,
            is_complex,
            is_writable: fields.flags & NPY_ARRAY_WRITEABLE != 0,
            is_native,
            first,
            reach,
            array,
        })
    }

    /// Whether the two have a byte in common between their lowest and highest elements.
    pub fn may_overlap(&self, other: &Memory) -> bool {
        let [own, other] =
            [self, other].map(|it| [it.reach.start, it.reach.end].map(|end| it.first.wrapping_offset(end)));
        own[0].max(other[0]) < own[1].min(other[1])
    }

    /// The bytes that it spans, the offset of its first element, and its strides in elements.
    fn layout(&self) -> (*mut [u8], usize, SmallVec<[isize; 8]>) {
        let shift = self.element.bytes().ilog2();
        let start = if self.reach.is_empty() {
            NonNull::<u64>::dangling().as_ptr().cast()
        } else {
            self.first.wrapping_offset(self.reach.start)
        };
        let strides =
            self.array.strides().iter().map(|stride| stride >> shift).chain(self.is_complex.then_some(1)).collect();
        (ptr::slice_from_raw_parts_mut(start, self.reach.len()), self.reach.start.unsigned_abs() >> shift, strides)
    }

    pub fn view(&self) -> isobit::Result<ArrayView<'_>> {
        let (bytes, offset, strides) = self.layout();
        // SAFETY: the bytes lie within the array's memory, which it keeps alive. No view of them in this call is
        // mutable. Another thread that writes them races with the kernel, as it would with any of NumPy's functions.
        let view = ArrayView::from_bytes(self.element, unsafe { &*bytes }, offset, &self.shape(), &strides)?;
        if self.is_complex { view.complex() } else { Ok(view) }
    }

    /// With an axis for the parts of complex numbers.
    fn shape(&self) -> SmallVec<[usize; 8]> {
        self.array.shape().iter().copied().chain(self.is_complex.then_some(2)).collect()
    }

    /// The array must be writable, and no other view of this call may overlap it.
    pub fn view_mut(&mut self) -> isobit::Result<ArrayViewMut<'_>> {
        let (bytes, offset, strides) = self.layout();
        // SAFETY: as in `view`, and `Arguments::prepare` has copied whatever overlaps an array that is written.
        let view = ArrayViewMut::from_bytes(self.element, unsafe { &mut *bytes }, offset, &self.shape(), &strides)?;
        if self.is_complex { view.complex() } else { Ok(view) }
    }
}

/// The value of a NumPy scalar of a type that kernels have.
pub fn scalar(object: &Bound<PyAny>) -> Option<Number> {
    let (py, mut bits) = (object.py(), 0u64);
    // SAFETY: the object is alive, and is treated as a scalar only once it is known to be one. The dtype is a new
    // reference. A scalar of one of our types has at most eight bytes.
    unsafe {
        let generic = npyffi::get_type_object(py, NpyTypes::PyGenericArrType_Type);
        if pyo3::ffi::PyObject_TypeCheck(object.as_ptr(), generic) == 0 {
            return None;
        }
        let dtype = Bound::from_owned_ptr_or_opt(py, PY_ARRAY_API.PyArray_DescrFromScalar(py, object.as_ptr()).cast())?;
        let element = element_of(dtype.cast().ok()?)?;
        if element == Scalar::BF16 {
            // NumPy would give a pointer for this one.
            return Some(Number::from(object.extract::<f64>().ok()?).cast(element));
        }
        PY_ARRAY_API.PyArray_ScalarAsCtype(py, object.as_ptr(), (&raw mut bits).cast());
        Some(Number::from_bits(element, bits))
    }
}

pub fn from_number(py: Python<'_>, number: Number) -> PyResult<Bound<'_, PyAny>> {
    let (dtype, mut bits) = (dtype_of(py, number.ty())?, number.bits());
    // SAFETY: NumPy copies one element from the address, and only borrows the dtype.
    unsafe {
        let scalar = PY_ARRAY_API.PyArray_Scalar(py, (&raw mut bits).cast(), dtype.as_dtype_ptr(), ptr::null_mut());
        Bound::from_owned_ptr_or_err(py, scalar)
    }
}

/// The `base` of a result.
#[pyclass(frozen, module = "isobit._isobit")]
struct ResultMemory {
    _elements: Array,
}

/// The array is in row-major order, and is not copied.
pub fn from_array(py: Python<'_>, mut array: Array) -> PyResult<Bound<'_, PyAny>> {
    let mut shape: SmallVec<[isize; 8]> = array.shape().iter().map(|&size| size as isize).collect();
    let (mut dtype, first) = (dtype_of(py, array.element())?, array.bytes_mut().as_mut_ptr());
    if array.is_complex() {
        shape.pop();
        dtype = PyArrayDescr::new(py, format!("c{}", 2 * array.element().bytes()))?;
    }
    let owner = Bound::new(py, ResultMemory { _elements: array })?;
    // SAFETY: the data has this type and shape, and stays where it is when its owner moves.
    let made = unsafe { view_of(&owner, dtype, first, &shape, None, true) }?;
    if shape.is_empty() { made.get_item(()) } else { Ok(made) }
}

/// An array of zeros, laid out as a kernel's results are.
#[pyfunction]
pub fn zeros<'py>(shape: Vec<usize>, dtype: Bound<'py, PyArrayDescr>) -> PyResult<Bound<'py, PyAny>> {
    let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
    let array = match (element_of(&dtype), part_of(&dtype)) {
        (Some(element), _) => Array::zeros(element, &[count]),
        (_, Some(part)) => Array::zeros(part, &[count, 2]).and_then(Array::complex),
        _ => return Err(PyTypeError::new_err("no kernel has this type")),
    };
    let array = array.map_err(|error| PyMemoryError::new_err(error.to_string()))?;
    from_array(dtype.py(), array)?.call_method1("reshape", (shape,))
}

/// The same memory from the same first element, with strides in bytes.
#[pyfunction]
pub fn restride<'py>(
    array: Bound<'py, PyUntypedArray>,
    shape: Vec<isize>,
    strides: Vec<isize>,
) -> PyResult<Bound<'py, PyAny>> {
    let outside = || PyValueError::new_err("the view would leave its array");
    let memory = Memory::of(array.clone()).filter(|_| shape.len() == strides.len()).ok_or_else(outside)?;
    let parts = memory.is_complex.then_some((2, memory.element.bytes() as isize));
    let wanted = reach(memory.element, shape.iter().copied().zip(strides.iter().copied()).chain(parts));
    if !wanted.is_empty() && (wanted.start < memory.reach.start || wanted.end > memory.reach.end) {
        return Err(outside());
    }
    // SAFETY: every element lies within what the array spans.
    unsafe { view_of(&array, array.dtype(), memory.first, &shape, Some(&strides), memory.is_writable) }
}

/// The bytes between an array's lowest and highest elements, from its first, given each axis's size and stride.
fn reach(element: Scalar, axes: impl Iterator<Item = (isize, isize)>) -> Range<isize> {
    let mut reach = 0..element.bytes() as isize;
    for (size, stride) in axes {
        if size == 0 {
            return 0..0;
        }
        let far = stride * (size - 1);
        reach = reach.start + far.min(0)..reach.end + far.max(0);
    }
    reach
}

/// # Safety
///
/// The elements stay valid while `owner` lives. There is a stride for each axis, or else the order is row-major.
pub unsafe fn view_of<'py>(
    owner: &Bound<'py, PyAny>,
    dtype: Bound<'py, PyArrayDescr>,
    first: *mut u8,
    shape: &[isize],
    strides: Option<&[isize]>,
    is_writable: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, flags) = (owner.py(), if is_writable { NPY_ARRAY_WRITEABLE } else { 0 });
    let (rank, shape) = (shape.len() as i32, shape.as_ptr().cast_mut());
    let strides = strides.map_or(ptr::null_mut(), |strides| strides.as_ptr().cast_mut());
    // An empty tensor may have no address, and NumPy would take that for a request to allocate.
    let first = if first.is_null() { NonNull::<u64>::dangling().as_ptr().cast() } else { first.cast() };
    // SAFETY: NumPy copies the shape and the strides. Each of the two calls takes the reference that it is given.
    unsafe {
        let (class, dtype) = (npyffi::get_type_object(py, NpyTypes::PyArray_Type), dtype.into_dtype_ptr());
        let made =
            PY_ARRAY_API.PyArray_NewFromDescr(py, class, dtype, rank, shape, strides, first, flags, ptr::null_mut());
        let made = Bound::from_owned_ptr_or_err(py, made)?;
        if PY_ARRAY_API.PyArray_SetBaseObject(py, made.as_ptr().cast(), owner.clone().into_ptr()) != 0 {
            return Err(PyErr::fetch(py));
        }
        Ok(made)
    }
}
