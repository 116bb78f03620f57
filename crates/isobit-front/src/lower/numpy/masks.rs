//! Arrays of bools as indices.
//!
//! `a[mask]` keeps the shape of `a` and carries the mask along. So it may only be assigned under that mask again.

use super::{Array, Position};
use crate::diagnostic::{Diagnostic, Result};
use crate::independence::may_be_one_array;
use crate::lower::Lowerer;
use isobit_ir::Value;

#[derive(Clone)]
pub struct Mask {
    pub array: Array,
    /// The first of the axes that it lies over.
    pub first_axis: usize,
    /// The first access after it was used as an index.
    since: usize,
}

impl Lowerer<'_> {
    pub fn shape_from_contents(&self) -> Diagnostic {
        self.fail(
            "a selection by a mask has a shape that depends on the contents of an array",
            "write `np.where(mask, a, 0)`, which keeps the shape, or assign under the mask: `b[mask] = a[mask]`",
        )
    }

    pub fn mask_over(&mut self, array: Array, first_axis: usize, shape: &[Value]) -> Mask {
        let sizes = array.sizes();
        let holds = self.all_equal(sizes.iter().copied().zip(shape[first_axis..].iter().copied()));
        self.check_shapes(holds, [&sizes, shape], |[a, b]| format!("a mask of shape {a} does not fit the shape {b}"));
        Mask { array, first_axis, since: self.accesses.len() }
    }

    /// Whether the mask holds at a position in the array that it lies over.
    pub fn read_mask(&mut self, mask: &Mask, at: &[Position]) -> Result<Value> {
        let holds = self.read_at(&mask.array, &super::lazy::indices(&at[mask.first_axis..][..mask.array.rank()]))?;
        self.truth(&holds)
    }

    /// The mask of the operands of one operation. If one has it, all do.
    pub fn common_mask(&mut self, arrays: &[Array]) -> Result<Option<Mask>> {
        let Some((first, mask)) = arrays.iter().find_map(|array| Some((array, array.mask()?))) else { return Ok(None) };
        for array in arrays {
            self.check_same_mask(array, mask, &first.sizes())?;
        }
        Ok(Some(mask.clone()))
    }

    pub fn check_same_mask(&mut self, array: &Array, mask: &Mask, shape: &[Value]) -> Result<()> {
        let place = |mask: &Mask| (mask.first_axis, mask.array.rank());
        let is_same = match array.mask().filter(|own| place(own) == place(mask) && array.rank() == shape.len()) {
            None => false,
            Some(own) => {
                let holds = self.all_equal(own.array.sizes().into_iter().zip(mask.array.sizes()));
                self.check_shapes(holds, [&own.array.sizes(), &mask.array.sizes()], |[a, b]| {
                    format!("masks of the shapes {a} and {b} are not the same")
                });
                self.trial(shape, |lowerer, at| {
                    let (a, b) = (lowerer.read_mask(own, at)?, lowerer.read_mask(mask, at)?);
                    lowerer.check_mask_unwritten(own.since.min(mask.since))?;
                    Ok(lowerer.are_equal(a, b))
                })?
            }
        };
        if is_same {
            return Ok(());
        }
        Err(self.fail(
            "a selection by a mask meets only numbers, and arrays of its rank under the same mask",
            "name the mask and index every array by it, as in `a[m] = b[m] + c[m]`, or write `np.where(m, b + c, a)`",
        ))
    }

    /// In a trial that has read a mask, which NumPy would have read before the access `since`.
    fn check_mask_unwritten(&self, since: usize) -> Result<()> {
        let writes = || self.accesses.iter().skip(since).filter(|access| access.kind.writes());
        if self.loads(|root| writes().any(|write| may_be_one_array(&self.b, write.root, root))).is_empty() {
            return Ok(());
        }
        Err(self.fail("the mask is written between two of its uses here", "write the mask in a statement of its own"))
    }
}
