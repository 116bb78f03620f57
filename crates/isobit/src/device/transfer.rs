//! Copies arrays of any strides to a device and back.

use crate::Scalar;
use crate::layout::{Layout, reach};
use isobit_runtime::device::{Handle, Place, Session};
use isobit_runtime::{Buffer, Error};
use std::ops::Range;

/// An array's twin on the device. It has a stride of one on the array's unit axis, so both take the same code.
pub(super) struct Twin<'a> {
    host: &'a Layout,
    element_bytes: usize,
    memory: Handle,
    /// The elements in `memory`.
    length: usize,
    /// The host's elements that `memory` mirrors. With none, the array has gaps, which are left out.
    mirrored: Option<Range<usize>>,
    pub layout: Layout,
}

impl<'a> Twin<'a> {
    pub fn allocate(session: &mut Session, element: Scalar, host: &'a Layout) -> Result<Twin<'a>, Error> {
        let (layout, length, mirrored) = arrange(host);
        let memory = session.allocate(length.saturating_mul(element.bytes()))?;
        Ok(Twin { host, element_bytes: element.bytes(), memory, length, mirrored, layout })
    }

    pub fn origin(&self) -> Place {
        Place { memory: self.memory, offset: self.layout.offset * self.element_bytes }
    }

    pub fn bytes(&self) -> usize {
        self.length * self.element_bytes
    }

    pub fn upload(&self, session: &mut Session, from: &[u8]) -> Result<(), Error> {
        let start = Place { memory: self.memory, offset: 0 };
        if let Some(range) = &self.mirrored {
            return session.upload(start, &from[self.in_bytes(range)]);
        }
        let mut packed = self.staging()?;
        self.each_run(&mut |host, twin| packed[twin].copy_from_slice(&from[host]));
        session.upload(start, &packed)
    }

    /// Writes the array's elements alone.
    pub fn download(&self, session: &mut Session, to: &mut [u8]) -> Result<(), Error> {
        let start = Place { memory: self.memory, offset: 0 };
        if let Some(range) = &self.mirrored {
            return session.download(start, &mut to[self.in_bytes(range)]);
        }
        let mut packed = self.staging()?;
        session.download(start, &mut packed)?;
        self.each_run(&mut |host, twin| to[host].copy_from_slice(&packed[twin]));
        Ok(())
    }

    fn staging(&self) -> Result<Buffer, Error> {
        Buffer::zeroed(self.bytes()).map_err(|cause| Error::Exhausted(cause.to_string()))
    }

    fn in_bytes(&self, elements: &Range<usize>) -> Range<usize> {
        elements.start * self.element_bytes..elements.end * self.element_bytes
    }

    /// Visits the bytes of each run of neighbours, on the host and in a packed twin.
    fn each_run(&self, visit: &mut impl FnMut(Range<usize>, Range<usize>)) {
        let axes = packing_order(self.host);
        let (size, stride) = (self.host.shape[axes[0]], self.host.strides[axes[0]]);
        let (run, runs) = if stride == 1 { (size, 1) } else { (1, size) };
        let outer = axes[1..].iter().rev();
        let (shape, strides) = outer.map(|&axis| (self.host.shape[axis], self.host.strides[axis])).unzip();
        let mut packed = 0;
        for row in (Layout { offset: self.host.offset, shape, strides }).places() {
            for place in (0..runs).map(|step| row.wrapping_add_signed(step as isize * stride)) {
                visit(self.in_bytes(&(place..place + run)), self.in_bytes(&(packed..packed + run)));
                packed += run;
            }
        }
    }
}

/// The twin's layout and length, and what it mirrors.
fn arrange(host: &Layout) -> (Layout, usize, Option<Range<usize>>) {
    if host.count() == 0 {
        return (Layout { offset: 0, ..host.clone() }, 0, Some(0..0));
    }
    let (below, above) = reach(&host.shape, &host.strides);
    let (before, span) = (below as usize, (below + above + 1) as usize);
    let (mut packed, mut length) = (Layout { offset: 0, ..host.clone() }, 1);
    for axis in packing_order(host) {
        packed.strides[axis] = length as isize;
        length *= host.shape[axis];
    }
    // An array that is written does not overlap itself, so then it fills the span.
    if span <= length {
        let first = host.offset - before;
        return (Layout { offset: before, ..host.clone() }, span, Some(first..first + span));
    }
    (packed, length, None)
}

/// The axes that step, from the innermost.
fn packing_order(host: &Layout) -> Vec<usize> {
    let mut axes: Vec<_> = (0..host.shape.len()).filter(|&at| host.shape[at] > 1 && host.strides[at] != 0).collect();
    axes.sort_by_key(|&axis| (Some(axis) != host.unit_axis(), host.strides[axis].unsigned_abs()));
    axes
}
