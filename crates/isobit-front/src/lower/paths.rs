//! Brings the arrays that two paths give to forms that one item can stand for.

use super::Lowerer;
use super::item::Item;
use super::variables::{Hidden, Slot, State};
use super::views::View;
use crate::diagnostic::Result;
use isobit_ir::{Region, Value};

/// Where a path ends.
#[derive(Clone, Copy)]
pub struct End {
    /// `None` for the current one.
    pub region: Option<Region>,
    pub has_returned: Value,
}

impl Lowerer<'_> {
    /// What two paths give, in forms that one item can stand for, or else nothing. Copies go in the paths' regions.
    pub(super) fn joinable_items(
        &mut self,
        slot: Slot,
        items: [Option<Item>; 2],
        ends: [End; 2],
        visible: usize,
    ) -> Result<[Option<Item>; 2]> {
        let is_result = slot == self.hidden(Hidden::Result);
        if let [Some(a), Some(b)] = &items
            && !self.are_alike(slot, a, b)
        {
            let message = format!("this returns {} on some paths, and {} on others", a.describe(), b.describe());
            return if is_result { Err(self.fail(message, "return one type on every path")) } else { Ok([None, None]) };
        }
        let mut views = items.each_ref().map(|item| item.iter().flat_map(Item::views).cloned().collect::<Vec<View>>());
        let alone = items.iter().flatten().all(|item| item.as_tuple().is_none());
        for place in 0..views[0].len().max(views[1].len()) {
            let pair = views.each_ref().map(|views| views.get(place));
            let stays = match pair {
                [Some(a), Some(b)] => a.shares_frame(b),
                _ => pair.iter().flatten().all(|view| view.source.is_none() && self.is_visible(view.root, visible)),
            };
            if !stays && !pair.iter().flatten().all(|view| self.is_movable(view)) {
                if is_result && self.outermost_grid().is_some() {
                    let help = "choose between numbers, or assign to a slice of one array";
                    return Err(self.fail("inside a grid, a helper returns the same array on every path", help));
                }
                if !self.is_wanted(slot) || self.outermost_grid().is_some() {
                    return Ok([None, None]);
                }
                for (view, region) in views
                    .iter_mut()
                    .zip(ends.map(|end| end.region))
                    .filter_map(|(all, at)| Some((all.get_mut(place)?, at)))
                {
                    *view = self.inside(region, |lowerer| lowerer.movable(slot, view, alone))?;
                }
            }
            if let [Some(a), Some(b)] = views.each_mut().map(|views| views.get_mut(place)) {
                (*a, *b) = (self.merged(a, b), self.merged(b, a));
                self.share_shape(slot, [a, b], ends, visible);
            }
        }
        let mut views = views.into_iter().flatten();
        let [a, b] = items.map(|item| item.map(|item| item.map_views(|_| Ok(views.next().expect("each has one")))));
        Ok([a.transpose()?, b.transpose()?])
    }

    /// Refuses a result that no IR values stand for, on a path that meets another. The next walk puts tables in memory.
    pub(super) fn check_result_joins(&mut self, slot: Slot, item: &Item) -> Result<()> {
        if slot != self.hidden(Hidden::Result) || self.parts(item).is_some() {
            return Ok(());
        }
        self.inference.changed |= self.inference.wanted.insert(self.key(slot));
        let message = format!("this returns {}, but only numbers and arrays can depend on the path", item.describe());
        Err(self.fail(message, "branch where it is used, or on a value that is known when the kernel compiles"))
    }

    fn inside<T>(&mut self, region: Option<Region>, lower: impl FnOnce(&mut Self) -> T) -> T {
        region.into_iter().for_each(|region| self.b.reopen(region));
        let outcome = lower(self);
        region.into_iter().for_each(|_| _ = self.b.close(&[]));
        outcome
    }

    /// Gives the two views the same values for the sizes that are equal, or that must be.
    fn share_shape(&mut self, slot: Slot, mut views: [&mut View; 2], ends: [End; 2], visible: usize) {
        let pins = self.inference.pins_shapes && slot != self.hidden(Hidden::Result);
        let before = match &self.variables[slot].state {
            State::Set(Item::Array(view)) if pins && view.axes.len() == views[0].axes.len() => Some(view.shape()),
            _ => None,
        };
        let shapes = views.each_ref().map(|view| view.shape());
        for (axis, (&a, &b)) in shapes[0].iter().zip(&shapes[1]).enumerate() {
            let shared = match &before {
                Some(before) => Some(before[axis]),
                None if pins || self.are_equal(a, b) => self.recomputed(a.min(b), visible),
                None => None,
            };
            views.iter_mut().for_each(|view| view.axes[axis].size = shared.unwrap_or(view.axes[axis].size));
        }
        for side in (0..2).filter(|_| pins) {
            let (what, kept) = (format!("`{}`", views[side].name), views[side].shape());
            let End { region, has_returned } = ends[side];
            self.inside(region, |lowerer| lowerer.check_kept_shape(&what, [&shapes[side], &kept], has_returned));
        }
    }
}
