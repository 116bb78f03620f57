//! Making arrays, and which variables hold them.

use super::Lowerer;
use super::item::Item;
use super::snapshots::{ReshapedCopy, Snapshot};
use super::types::Dtype;
use super::variables::{Slot, State};
use super::views::{Pair, View, ViewAxis};
use crate::diagnostic::Result;
use crate::independence::may_be_one_array;
use crate::syntax::Expr;
use isobit_ir::{Def, Location, MAX_RANK, Op, Scalar, Type, Value};
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// A parameter, or a place that makes an array.
pub type ArrayId = usize;

#[derive(Default)]
pub struct Arrays {
    origins: Vec<Origin>,
    /// As `Kernel::local_arrays`.
    pub locals: Vec<(isobit_ir::Name, Value)>,
    local_roots: FxHashSet<Value>,
    pub snapshots: Vec<Snapshot>,
    pub reshaped_copies: Vec<ReshapedCopy>,
    /// The accesses of each finished `for` and `while` that runs in order.
    pub loops: Vec<std::ops::Range<usize>>,
    pub reduces_a_number: bool,
}

#[derive(Clone)]
struct Origin {
    at: Location,
    sizes: Vec<Value>,
    is_local: bool,
    /// Whether it is a parameter's copy.
    stands_in: bool,
    /// Whether a variable has taken it.
    is_named: bool,
    /// The variable that it was made for.
    owner: Option<Slot>,
    /// The number of grids and reductions around the place that makes it.
    depth: usize,
    /// An earlier array that it may have changed places with, or else itself.
    swapped_with: ArrayId,
}

impl Arrays {
    /// The same for any two arrays that may have changed places.
    pub fn family(&self, mut array: ArrayId) -> ArrayId {
        while self.origins[array].swapped_with != array {
            array = self.origins[array].swapped_with;
        }
        array
    }

    pub fn is_local(&self, array: ArrayId) -> bool {
        self.origins[array].is_local
    }

    pub fn place(&self, array: ArrayId) -> Location {
        self.origins[array].at
    }

    /// Whether its layout is the kernel's own affair.
    pub fn is_own(&self, array: ArrayId) -> bool {
        self.is_local(array) && !self.origins[self.family(array)].stands_in
    }

    pub fn note_stand_in(&mut self, array: ArrayId) {
        self.origins[array].stands_in = true;
    }

    pub fn is_named(&self, array: ArrayId) -> bool {
        self.origins[array].is_named
    }

    pub fn root_sizes(&self, array: ArrayId) -> Vec<Value> {
        self.origins[array].sizes.clone()
    }

    pub fn depth(&self, array: ArrayId) -> usize {
        self.origins[array].depth
    }

    pub fn count(&self) -> usize {
        self.origins.len()
    }

    pub fn join(&mut self, a: ArrayId, b: ArrayId) {
        let (a, b) = (self.family(a), self.family(b));
        self.origins[a.max(b)].swapped_with = a.min(b);
    }
}

impl View {
    /// The view of a whole root as complex numbers, if it has an axis for their parts.
    pub fn paired(mut self, axis: Option<usize>) -> View {
        self.pair = axis.map(|axis| Pair { axis, part: None });
        self.axes.retain(|own| Some(own.root_axis) != axis);
        self
    }
}

impl Lowerer<'_> {
    pub(super) fn check_rank(&self, rank: usize) -> Result<()> {
        match rank {
            0 => Err(self.fail("an array has at least one axis", "use a scalar, or an axis of size 1")),
            1..=MAX_RANK => Ok(()),
            _ => {
                Err(self
                    .fail(format!("{rank} axes are more than the limit of 8 dimensions"), "join some axes into one"))
            }
        }
    }

    /// The view of all of a new root.
    pub(super) fn whole_view(&mut self, root: Value, sizes: &[Value], is_local: bool) -> View {
        let array = self.arrays.origins.len();
        self.arrays.origins.push(Origin {
            at: self.b.at,
            sizes: sizes.to_vec(),
            is_local,
            stands_in: false,
            is_named: !is_local,
            owner: None,
            depth: self.parallel.len(),
            swapped_with: array,
        });
        let (zero, step) = (self.b.i64(0), self.b.i64(1));
        let axes =
            sizes.iter().enumerate().map(|(i, &size)| ViewAxis { size, root_axis: i, step, number: i }).collect();
        let (element, starts) = (self.b.element(root), vec![zero; sizes.len()]);
        let (name, source, pair, read_only) = ("the array".into(), None, None, None);
        View {
            root,
            array,
            element,
            starts,
            axes,
            whole: true,
            owner: None,
            name,
            source,
            is_partial: false,
            pair,
            read_only,
        }
    }

    /// The view as a variable holds it. A new array goes to the first variable that holds it by itself.
    pub(super) fn named_array(&mut self, slot: Slot, view: &View, alone: bool) -> View {
        let was_named = std::mem::replace(&mut self.arrays.origins[view.array].is_named, true);
        let is_made = self.b.producer(view.root).is_some_and(|data| matches!(data.op, Op::Alloc(_)));
        if !was_named && is_made && self.arrays.local_roots.insert(view.root) {
            self.arrays.locals.push((self.variables[slot].name.clone(), view.root));
        }
        let owner = Some(slot).filter(|_| alone && view.whole && !was_named);
        if let Some(owner) = owner {
            self.arrays.origins[view.array].owner = Some(owner);
        }
        let mut view = View { owner, name: self.variables[slot].name.clone(), ..view.clone() };
        view.axes.iter_mut().enumerate().for_each(|(number, axis)| axis.number = number);
        view
    }

    fn owned_by(&self, slot: Slot) -> Option<&Rc<View>> {
        match (slot < self.variables.len()).then(|| &self.variables[slot].state) {
            Some(State::Set(Item::Array(view))) if view.owner == Some(slot) => Some(view),
            _ => None,
        }
    }

    /// Whether the view's root is known to differ from every other root that this holds of. Owners hold different
    /// arrays at all times, but a name taken before a swap may be any of them.
    pub(super) fn is_current(&self, view: &View) -> bool {
        let origin = &self.arrays.origins[view.array];
        let is_owned = origin.owner.and_then(|slot| self.owned_by(slot)).is_some_and(|owned| owned.root == view.root);
        !origin.is_local || !origin.is_named || is_owned || self.is_held(view.root)
    }

    /// Whether a write to one root may change the other.
    pub(super) fn may_overlap(&self, a: Value, b: Value) -> bool {
        a == b || (may_be_one_array(&self.b, a, b) && !(self.is_held(a) && self.is_held(b)))
    }

    fn is_held(&self, root: Value) -> bool {
        self.held_roots().any(|held| held == root)
    }

    pub(super) fn held_roots(&self) -> impl Iterator<Item = Value> {
        self.arrays.origins.iter().filter_map(|origin| Some(self.owned_by(origin.owner?)?.root))
    }

    /// Lets the caller's variables own the arrays that a helper has made, from number `first` on, and now returns.
    pub(super) fn hand_over(&mut self, result: &Item, first: ArrayId) -> Result<Item> {
        let (is_only, mut roots) = (result.views().count() == 1, vec![]);
        result.map_views(|view| {
            let is_new = view.whole && self.arrays.family(view.array) >= first && !roots.contains(&view.root);
            if !is_new || !(is_only || self.is_current(view)) {
                return Ok(View { owner: None, ..view.clone() });
            }
            roots.push(view.root);
            let (array, origin) = (self.arrays.count(), self.arrays.origins[view.array].clone());
            self.arrays.origins.push(Origin { is_named: false, owner: None, swapped_with: view.array, ..origin });
            Ok(View { array, owner: None, ..view.clone() })
        })
    }

    pub(super) fn check_size(&mut self, size: Value) {
        if !self.b.sizes.contains(&size) {
            let holds = crate::shapes::is_valid_size(&mut self.b, size);
            self.check(holds, crate::shapes::INVALID_SIZE.into(), &[size]);
        }
    }

    /// An array whose elements are not yet written.
    pub(super) fn allocate(&mut self, dtype: Dtype, sizes: &[Value]) -> Result<View> {
        sizes.iter().for_each(|&size| self.check_size(size));
        self.temporary(dtype, sizes)
    }

    /// As `allocate`, for sizes that are valid. The parts of complex numbers lie in two planes.
    pub(super) fn temporary(&mut self, dtype: Dtype, sizes: &[Value]) -> Result<View> {
        self.allocate_as(dtype.ty.scalar, sizes, dtype.is_complex.then_some(0))
    }

    pub(super) fn allocate_as(&mut self, element: Scalar, sizes: &[Value], pair_axis: Option<usize>) -> Result<View> {
        if let Some(grid) = self.outermost_grid()
            && !self.is_invariant(sizes, grid.visible)
        {
            let message = "an array made inside a grid has the same shape in every iteration";
            return Err(self.fail(message, "compute the largest size before the grid, and use a part of the array"));
        }
        let mut sizes = sizes.to_vec();
        pair_axis.into_iter().for_each(|axis| sizes.insert(axis, self.b.i64(2)));
        self.check_rank(sizes.len())?;
        let site = self.site("there is not enough memory for this array".into(), &[]);
        let root = self.b.op(Op::Alloc(site), &sizes, Type::Array(element, sizes.len() as u8));
        Ok(self.whole_view(root, &sizes, true).paired(pair_axis))
    }

    /// Whether the values are computed from the first `visible` ones, without arrays or loops.
    fn is_invariant(&self, values: &[Value], visible: usize) -> bool {
        let (mut pending, mut seen) = (values.to_vec(), FxHashSet::default());
        while let Some(value) = pending.pop() {
            if self.is_visible(value, visible) || !seen.insert(value) {
                continue;
            }
            let Def::Result(inst, place) = self.b.def(value) else { return false };
            let data = &self.b[inst];
            if !matches!(data.op, Op::Prim(_) | Op::Lookup(_) | Op::Index { .. } | Op::Call(_) | Op::If { .. }) {
                return false;
            }
            pending.extend(data.args.iter().copied().chain(data.regions.iter().map(|&arm| self.b[arm].yields[place])));
        }
        true
    }

    /// A routine's array: all its axes lie in one stretch of the stack. Also gives that stretch's size.
    pub(super) fn scratch(&mut self, element: Scalar, sizes: &[Value]) -> Result<(View, Vec<Value>)> {
        let (mut length, mut axes) = (1u32, vec![]);
        for (number, &size) in sizes.iter().enumerate().rev() {
            axes.insert(0, ViewAxis { size, root_axis: 0, step: self.b.i64(length.into()), number });
            let constant = self.b.integer(size).and_then(|size| u32::try_from(size).ok()?.checked_mul(length));
            length = constant
                .ok_or_else(|| self.fail("a library routine's arrays have small constant sizes", "write a constant"))?;
        }
        let (root, total) = (self.b.op(Op::Scratch(length), &[], Type::Array(element, 1)), self.b.i64(length.into()));
        Ok((View { axes, ..self.whole_view(root, &[total], true) }, vec![total]))
    }

    /// Carries out the part of a tuple assignment that permutes local arrays. Gives the places that it has handled.
    pub(super) fn swap_arrays(&mut self, targets: &[Expr], items: &[Item]) -> Result<Vec<usize>> {
        // A store before the last name must see the names as they stand at that point.
        if targets.windows(2).any(|pair| pair[0].name().is_none() && pair[1].name().is_some()) {
            return Ok(vec![]);
        }
        let mut moves = vec![];
        for (place, (target, item)) in targets.iter().zip(items).enumerate() {
            let old = target.name().and_then(|name| self.owned_by(self.frame().names[name]));
            if let (Some(old), Item::Array(new)) = (old, item) {
                moves.push((place, old.clone(), new.clone()));
            }
        }
        let mut receivers: Vec<_> = moves.iter().map(|(_, old, _)| old.owner).collect();
        let mut givers: Vec<_> = moves.iter().map(|(_, _, new)| new.owner).collect();
        receivers.sort_unstable();
        givers.sort_unstable();
        if moves.is_empty() || receivers != givers || receivers.windows(2).any(|pair| pair[0] == pair[1]) {
            return Ok(vec![]);
        }
        if self.outermost_grid().is_some() {
            return Err(
                self.fail("arrays cannot be swapped inside a grid", "swap them after the grid, or copy the elements")
            );
        }
        for (_, old, new) in &moves {
            self.arrays.join(old.array, new.array);
            let slot = old.owner.expect("it came from its owner");
            let view = View { owner: old.owner, name: old.name.clone(), ..View::clone(new) };
            self.variables.set(slot, State::Set(view.into()));
        }
        Ok(moves.into_iter().map(|(place, ..)| place).collect())
    }
}
