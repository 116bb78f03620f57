//! Arrays that already lie on a GPU.

use crate::layout::{Layout, reach};
use crate::{Error, Result, Scalar};

/// Elements in the memory of a CUDA device, for [`Compiled::call_on_stream`](crate::Compiled::call_on_stream).
#[derive(Clone, Debug)]
pub struct DeviceArray {
    /// Of its lowest element.
    pub(crate) address: u64,
    /// From there to the end of its highest element.
    pub(crate) bytes: usize,
    pub(crate) element: Scalar,
    pub(crate) layout: Layout,
}

impl DeviceArray {
    /// The array whose element `[0, 0, …]` is at `address`. Strides count elements.
    ///
    /// # Safety
    ///
    /// In each call that takes it, its elements lie on the kernel's device, in that device's primary context. If the
    /// kernel writes it, no other array of the call shares an element with it.
    #[allow(unsafe_code)]
    pub unsafe fn new(element: Scalar, address: u64, shape: &[usize], strides: &[isize]) -> Result<DeviceArray> {
        if !address.is_multiple_of(element.bytes() as u64) {
            return Err(Error::call(format!("the memory is not aligned for {element}")));
        }
        let (below, above) = reach(shape, strides);
        let bytes = below.saturating_add(above).saturating_add(1).saturating_mul(element.bytes() as i128);
        let too_far = |_| Error::call(format!("no memory can have the shape {shape:?} with the strides {strides:?}"));
        let bytes = isize::try_from(bytes).map_err(too_far)? as usize;
        let layout = Layout::within(bytes / element.bytes(), below as usize, shape, strides)?;
        let address = address.wrapping_sub((layout.offset * element.bytes()) as u64);
        Ok(DeviceArray { address, bytes, element, layout })
    }
}
