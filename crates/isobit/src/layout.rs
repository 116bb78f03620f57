//! Where an array's elements lie.

use crate::{Error, MAX_RANK, MAX_SIZE, Result};
use smallvec::SmallVec;

type Axes<T> = SmallVec<[T; MAX_RANK]>;

/// Element `[i, j, …]` lies at `offset + i * strides[0] + j * strides[1] + …`, counted in elements.
/// Every element lies inside the memory that the layout was made for, and their count fits an `isize`.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub offset: usize,
    pub shape: Axes<usize>,
    pub strides: Axes<isize>,
}

impl Layout {
    pub fn row_major(shape: &[usize]) -> Result<Layout> {
        check_shape(shape)?;
        let strides = (1..=shape.len()).map(|axis| count(&shape[axis..]).unwrap_or(0) as isize).collect();
        Ok(Layout { offset: 0, shape: shape.into(), strides })
    }

    pub fn within(length: usize, offset: usize, shape: &[usize], strides: &[isize]) -> Result<Layout> {
        if shape.len() != strides.len() {
            return Err(Error::call(format!("the shape {shape:?} and the strides {strides:?} differ in length")));
        }
        if check_shape(shape)? == 0 {
            return Layout::row_major(shape);
        }
        let (below, above) = reach(shape, strides);
        let (lowest, highest) = (offset as i128 - below, offset as i128 + above);
        if lowest < 0 || highest >= length as i128 {
            return Err(Error::call(format!(
                "the shape {shape:?} with strides {strides:?} from offset {offset} reaches element {}, \
                 outside the {length} that were given",
                if lowest < 0 { lowest } else { highest }
            )));
        }
        // An axis of one element never steps. Its stride may be anything, and must not make offsets overflow.
        let strides = shape.iter().zip(strides).map(|(&size, &stride)| if size == 1 { 1 } else { stride }).collect();
        Ok(Layout { offset, shape: shape.into(), strides })
    }

    pub fn count(&self) -> usize {
        count(&self.shape).expect("the shape was checked")
    }

    pub fn is_row_major(&self) -> bool {
        let is_packed = |axis: usize| count(&self.shape[axis + 1..]) == self.strides[axis].try_into().ok();
        self.count() == 0 || (0..self.shape.len()).all(|axis| self.shape[axis] == 1 || is_packed(axis))
    }

    /// The last axis whose elements lie side by side.
    pub fn unit_axis(&self) -> Option<usize> {
        (0..self.shape.len()).rfind(|&axis| self.strides[axis] == 1 || self.shape[axis] <= 1)
    }

    pub fn place(&self, index: &[usize]) -> Option<usize> {
        let inside = index.len() == self.shape.len() && index.iter().zip(&self.shape).all(|(at, size)| at < size);
        let steps = index.iter().zip(&self.strides).map(|(&at, stride)| at as isize * stride);
        inside.then(|| self.offset.wrapping_add_signed(steps.sum()))
    }

    /// The place of each element, in row-major order.
    pub fn places(&self) -> impl ExactSizeIterator<Item = usize> {
        (0..self.count()).map(|mut position| {
            let mut place = self.offset;
            for (&size, &stride) in self.shape.iter().zip(&self.strides).rev() {
                place = place.wrapping_add_signed((position % size) as isize * stride);
                position /= size;
            }
            place
        })
    }

    /// Whether two elements share a place.
    pub fn overlaps_itself(&self) -> bool {
        if self.count() == 0 {
            return false;
        }
        let mut axes: Axes<_> = self.strides.iter().map(|stride| stride.unsigned_abs()).zip(&self.shape).collect();
        axes.sort_unstable();
        let (mut span, mut nested) = (1, true);
        for (stride, &size) in axes {
            nested &= size == 1 || stride >= span;
            span += stride * (size - 1);
        }
        if nested {
            return false;
        }
        // Interleaved axes are rare, and only a visit to each place tells. No two places differ by `span` or more.
        let mut seen = vec![false; span];
        self.places().any(|place| std::mem::replace(&mut seen[place % span], true))
    }
}

/// How far below and above an array's first element its others lie.
pub(crate) fn reach(shape: &[usize], strides: &[isize]) -> (i128, i128) {
    let steps = shape.iter().zip(strides).map(|(&size, &stride)| size.saturating_sub(1) as i128 * stride as i128);
    steps.fold((0, 0), |(below, above), step| (below.saturating_sub(step.min(0)), above.saturating_add(step.max(0))))
}

fn count(shape: &[usize]) -> Option<usize> {
    let product = shape.iter().fold(1usize, |product, &size| product.saturating_mul(size));
    isize::try_from(product).is_ok().then_some(product)
}

/// Gives the count of elements.
fn check_shape(shape: &[usize]) -> Result<usize> {
    if shape.len() > MAX_RANK {
        return Err(Error::call(format!("an array has at most {MAX_RANK} axes, not {}", shape.len())));
    }
    if let Some(size) = shape.iter().find(|&&size| size > MAX_SIZE) {
        return Err(Error::call(format!("an axis has at most 2**{} elements, not {size}", MAX_SIZE.ilog2())));
    }
    count(shape).ok_or_else(|| Error::call(format!("the shape {shape:?} has too many elements")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn bounds_and_overlap_agree_with_listing_the_places() {
        let axes = || (0..4usize).flat_map(|size| (-5..6isize).map(move |stride| (size, stride)));
        for ((rows, down), (columns, across)) in axes().flat_map(|first| axes().map(move |second| (first, second))) {
            let place = |i: usize, j: usize| 6 + i as isize * down + j as isize * across;
            let places: Vec<isize> = (0..rows).flat_map(|i| (0..columns).map(move |j| place(i, j))).collect();
            let layout = Layout::within(17, 6, &[rows, columns], &[down, across]);
            assert_eq!(layout.is_ok(), places.iter().all(|place| (0..17).contains(place)));
            if let Ok(layout) = layout {
                assert_eq!(layout.places().map(|place| place as isize).collect::<Vec<_>>(), places);
                assert_eq!(layout.overlaps_itself(), places.iter().collect::<HashSet<_>>().len() < places.len());
                assert_eq!(layout.is_row_major(), places.windows(2).all(|pair| pair[1] == pair[0] + 1));
            }
        }
    }

    #[test]
    fn huge_shapes_and_strides_do_not_wrap() {
        assert!(Layout::within(8, 0, &[3], &[isize::MIN]).is_err());
        assert!(Layout::within(8, 0, &[1 << 40, 1 << 40], &[0, 0]).is_err());
        assert_eq!(Layout::row_major(&[0, 1 << 48, 1 << 48]).unwrap().count(), 0);
    }
}
