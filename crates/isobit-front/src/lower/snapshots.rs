//! Copies that stand where NumPy may have a view, and the writes that would show the difference.

use super::views::View;
use super::{Lowerer, Place};
use crate::diagnostic::Result;
use crate::independence::{Access, may_be_one_array, may_be_one_array_later};
use isobit_ir::Value;

/// A copy that a branch or a loop hands on for a view. That is right only while neither is written.
pub struct Snapshot {
    source: View,
    copy: View,
    /// The first access that may follow it while its source is the same array.
    since: usize,
    /// The first access after the copy's own.
    made: usize,
    /// The first access of the outermost loop around it. All of that loop's follow it in a later iteration.
    repeated_from: Option<usize>,
    place: Place,
}

/// A copy that `reshape` or `ravel` has made of an array with a name. It must not be read once that is written.
pub struct ReshapedCopy {
    source: View,
    pub copy: View,
    /// The roots that were then known to be other arrays than the source.
    others: Vec<Value>,
    since: usize,
    place: Place,
}

impl Lowerer<'_> {
    pub(super) fn note_snapshot(&mut self, source: &View, copy: &View) {
        let (now, place) = (self.accesses.len(), self.place());
        let outer_loop = self.loop_starts.iter().find(|start| source.root.index() < start.values);
        let since = outer_loop.map_or(now, |start| start.accesses);
        let repeated_from = self.loop_starts.first().map(|start| start.accesses);
        self.arrays.snapshots.push(Snapshot {
            source: source.clone(),
            copy: copy.clone(),
            since,
            made: now,
            repeated_from,
            place,
        });
        // A copy of such a copy stands for the same array.
        if let Some(reshaped) = self.arrays.reshaped_copies.iter().find(|it| it.copy.root == source.root) {
            self.note_snapshot(&reshaped.source.clone(), copy);
        }
    }

    pub(super) fn note_reshaped_copy(&mut self, source: &View, copy: &View) {
        let (source, copy, since, place) = (source.clone(), copy.clone(), self.accesses.len(), self.place());
        let others = self.held_roots().filter(|&root| !self.may_overlap(root, source.root)).collect();
        self.arrays.reshaped_copies.push(ReshapedCopy { source, copy, others, since, place });
    }

    fn is_write_in_family(&self, access: &Access, view: &View) -> bool {
        access.kind.writes() && self.arrays.family(access.array) == self.arrays.family(view.array)
    }

    /// The numbers of the accesses from `since` on that may write the view's array.
    fn writes_to(&self, view: &View, since: usize) -> impl Iterator<Item = usize> {
        let writes = |access: &Access| {
            self.is_write_in_family(access, view) && may_be_one_array(&self.b, access.root, view.root)
        };
        (since..self.accesses.len()).filter(move |&number| writes(&self.accesses[number]))
    }

    pub(super) fn is_written(&self, view: &View, since: usize) -> bool {
        self.writes_to(view, since).next().is_some()
    }

    pub(super) fn check_snapshots(&self) -> Result<()> {
        for Snapshot { source, copy, since, made, repeated_from, place } in &self.arrays.snapshots {
            let loops = self.arrays.loops.iter().filter(|span| Some(span.start) == *repeated_from);
            let repeated = loops.max_by_key(|span| span.end).cloned().unwrap_or_default();
            let is_written_later = |view: &View| {
                let mut accesses = self.accesses.iter().take(repeated.end).skip(repeated.start);
                accesses
                    .any(|it| self.is_write_in_family(it, view) && may_be_one_array_later(&self.b, it.root, view.root))
            };
            if self.is_written(source, *since)
                || self.is_written(copy, *made)
                || [source, copy].into_iter().any(is_written_later)
            {
                let message = format!(
                    "`{}` is a view on some paths through here and another array on others, and one of them is written",
                    source.name
                );
                return Err(place
                    .diagnose(&self.sources, message)
                    .with_help("assign it a copy of the view: `a[i].copy()`"));
            }
        }
        self.arrays.reshaped_copies.iter().try_for_each(|copy| self.check_reshaped_copy(copy))
    }

    fn check_reshaped_copy(&self, ReshapedCopy { source, copy, others, since, place }: &ReshapedCopy) -> Result<()> {
        let Some(write) = self.writes_to(source, *since).find(|&write| !others.contains(&self.accesses[write].root))
        else {
            return Ok(());
        };
        let loops = self.arrays.loops.iter().chain(self.grids.iter().map(|grid| &grid.accesses));
        let repeated = loops.filter(|span| span.start >= *since && span.contains(&write)).map(|span| span.start).min();
        if self.accesses[repeated.unwrap_or(write)..].iter().all(|access| access.root != copy.root) {
            return Ok(());
        }
        let message = format!(
            "this is read after `{}` is written, and NumPy makes it a view or a copy, depending on the layout",
            source.name
        );
        let help = "for a copy, add `.copy()`; or reshape again after the write";
        Err(place.diagnose(&self.sources, message).with_help(help))
    }
}
