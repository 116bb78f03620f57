//! The variables that a loop carries.
//!
//! An array is at first taken to keep its shape and its place. The next walk carries whatever turned out to change.

use super::Lowerer;
use super::branches::Joined;
use super::item::Item;
use super::loops::OpenLoop;
use super::paths::End;
use super::variables::{Carrying, Hidden, Mark, Slot, State};
use super::views::View;
use crate::diagnostic::Result;
use crate::syntax::LoopBody;
use isobit_ir::{Location, MAX_SIZE, Prim, Region, Value};

/// How many values and accesses came before a loop.
#[derive(Clone, Copy)]
pub struct LoopStart {
    pub values: usize,
    pub accesses: usize,
}

/// The variables of a loop that is being lowered.
pub struct Carry {
    at: Location,
    mark: Mark,
    /// How many values were made before the loop.
    visible: usize,
    /// Whether a change of shape stops the kernel.
    pins_shapes: bool,
    carried: Vec<Carried>,
    /// Assigned in the loop, and not carried.
    local: Vec<Slot>,
    pub initial: Vec<Value>,
    pub yields: Vec<Value>,
    /// For each variable that has a value after the loop, where that comes from.
    outcomes: Vec<(Slot, Item, Vec<Joined>)>,
}

struct Carried {
    slot: Slot,
    first: Item,
    /// Each of its parts, and whether the loop carries that.
    parts: Vec<(Value, bool)>,
    /// Whether its arrays may become others. If not, they are views that may move.
    is_whole: bool,
}

impl Lowerer<'_> {
    pub(super) fn begin_carry(&mut self, body: &LoopBody, is_while: bool) -> Result<Carry> {
        self.spend(body.assigned.len())?;
        let (at, mark, pins_shapes) = (self.b.at, self.variables.mark(), is_while && self.inference.pins_shapes);
        let (mut carried, mut local) = (vec![], vec![]);
        let flags = [(Hidden::Stop, body.breaks || body.returns), (Hidden::Returned, body.returns)];
        let mut slots: Vec<Slot> = flags.into_iter().filter(|flag| flag.1).map(|flag| self.hidden(flag.0)).collect();
        slots.extend(self.assigned_slots(body));
        for slot in slots {
            let plan = self.inference.carrying.get(&(self.key(slot), at)).cloned().unwrap_or_default();
            let lost = match self.variables[slot].state.clone() {
                State::Set(_) if plan.is_private => State::Private,
                State::Set(item) => match self.carried(slot, item, &plan)? {
                    Some(variable) => {
                        carried.push(variable);
                        continue;
                    }
                    None => State::Rebound,
                },
                State::Unset | State::Partial(_) => State::Partial(None),
                state => state,
            };
            self.variables.set(slot, lost);
            local.push(slot);
        }
        self.variables.set(self.hidden(Hidden::Result), State::Unset);
        let initial =
            carried.iter().flat_map(|variable| &variable.parts).filter(|part| part.1).map(|part| part.0).collect();
        let visible = self.b.value_count();
        self.loop_starts.push(LoopStart { values: visible, accesses: self.accesses.len() });
        Ok(Carry { at, mark, visible, pins_shapes, carried, local, initial, yields: vec![], outcomes: vec![] })
    }

    /// The variables that the body gives another value. `a += b` leaves an array's name as it is.
    pub(super) fn assigned_slots(&self, body: &LoopBody) -> Vec<Slot> {
        let holds_array = |slot: Slot| matches!(&self.variables[slot].state, State::Set(item) if item.is_array());
        let slots = body.assigned.iter().map(|name| (name, self.frame().names[name]));
        slots.filter(|&(name, slot)| !holds_array(slot) || body.rebound.contains(name)).map(|(_, slot)| slot).collect()
    }

    /// `None` if the loop cannot carry the item, or need not.
    fn carried(&mut self, slot: Slot, item: Item, plan: &Carrying) -> Result<Option<Carried>> {
        let are_movable = item.views().all(|view| self.is_movable(view));
        let is_whole = are_movable || plan.changes_array;
        let is_costly = (!are_movable || plan.needs_copy) && !self.is_wanted(slot);
        if plan.is_unlike || is_costly || (plan.changes_array && self.outermost_grid().is_some()) {
            return Ok(None);
        }
        let first = item.map_views(|view| {
            let view = match is_whole {
                true => self.movable(slot, view, item.as_tuple().is_none())?,
                // A parameter that stays where it is remains whole.
                false if plan.moving.is_empty() && !self.arrays.is_local(view.array) => view.clone(),
                false => view.derived(),
            };
            Ok(View { owner: view.owner.filter(|_| !plan.is_shared), ..view })
        })?;
        let mut parts = vec![];
        for leaf in first.leaves() {
            let Some(values) = self.parts(leaf) else { return Ok(None) };
            for (place, value) in values.into_iter().enumerate() {
                let moves =
                    !leaf.is_array() || (place == 0 && is_whole) || plan.moving.contains(&(is_whole, parts.len()));
                parts.push((value, moves));
            }
        }
        Ok(Some(Carried { slot, first, parts, is_whole }))
    }

    /// Gives the carried variables the loop's parameters.
    pub(super) fn receive(&mut self, carry: &Carry, params: &[Value]) -> Result<()> {
        let mut params = params.iter().copied();
        for Carried { slot, first, parts, .. } in &carry.carried {
            let mut values = parts.iter().filter_map(|&(value, moves)| if moves { params.next() } else { Some(value) });
            let item = self.with_parts(first, &mut values);
            let mut firsts = first.views();
            let item =
                item.map_views(|view| Ok(self.with_bounded_sizes(view, firsts.next().expect("they are alike"))))?;
            self.variables.set(*slot, State::Set(item));
        }
        Ok(())
    }

    /// Clamps that change nothing tell the range analysis that the sizes which the loop carries are sizes.
    fn with_bounded_sizes(&mut self, view: &View, first: &View) -> View {
        let mut view = view.clone();
        for (axis, _) in view.axes.iter_mut().zip(first.sizes()).filter(|(axis, first)| axis.size != *first) {
            let size = self.b.with_int(Prim::Min, axis.size, MAX_SIZE.into());
            axis.size = self.b.with_int(Prim::Max, size, 0);
        }
        view
    }

    /// Lowers the body and notes what it yields. Gives the variables that the loop gives their first value.
    pub(super) fn iteration(&mut self, carry: &mut Carry, body: &LoopBody, endless: bool) -> Result<Vec<Slot>> {
        let assigned_at_breaks = if endless && body.breaks { carry.local.clone() } else { vec![] };
        self.frame_mut().loops.push(OpenLoop::Ordered { assigned_at_breaks });
        self.block(&body.statements)?;
        self.b.at = carry.at;
        for variable in &carry.carried {
            let key = (self.key(variable.slot), carry.at);
            let known = self.inference.carrying.get(&key).cloned().unwrap_or_default();
            let mut plan = known.clone();
            let next =
                self.next_item(variable, carry.pins_shapes, &mut plan)?.unwrap_or_else(|| variable.first.clone());
            let values = self.parts(&next).expect("it is like the first");
            let mut joined = vec![];
            for (place, (&(first, moves), value)) in variable.parts.iter().zip(values).enumerate() {
                if !moves && !self.are_equal(first, value) {
                    plan.moving.push((variable.is_whole, place));
                }
                joined.push(if moves { Joined::Result(carry.yields.len()) } else { Joined::Known(first) });
                carry.yields.extend(moves.then_some(value));
            }
            carry.outcomes.push((variable.slot, next, joined));
            if plan != known {
                self.inference.carrying.insert(key, plan);
                self.inference.changed = true;
            }
        }
        let mut late = vec![self.hidden(Hidden::Result)];
        if let Some(OpenLoop::Ordered { assigned_at_breaks }) = self.frame_mut().loops.pop() {
            late.extend(assigned_at_breaks);
        }
        Ok(late)
    }

    /// What the variable hands to the next iteration. `None` if the plan has had to change.
    fn next_item(&mut self, variable: &Carried, pins_shapes: bool, plan: &mut Carrying) -> Result<Option<Item>> {
        let (slot, first) = (variable.slot, &variable.first);
        let lesson = match self.variables[slot].state.clone() {
            // What this walk has learnt may yet make the two alike.
            State::Set(next) if self.inference.changed && !self.are_alike(slot, first, &next) => return Ok(None),
            State::Rebound if self.inference.changed => return Ok(None),
            // Once the variable is wanted, its tables are put in memory.
            State::Set(next)
                if !self.is_wanted(slot) && next.leaves().iter().any(|it| matches!(it, Item::Table(_))) =>
            {
                &mut plan.needs_copy
            }
            State::Set(next) if !self.are_alike(slot, first, &next) => &mut plan.is_unlike,
            State::Set(next)
                if !variable.is_whole && !first.views().zip(next.views()).all(|(a, b)| a.shares_frame(b)) =>
            {
                &mut plan.changes_array
            }
            State::Set(next) if !self.is_wanted(slot) && !next.views().all(|view| self.is_movable(view)) => {
                &mut plan.needs_copy
            }
            State::Set(next) => {
                let mut firsts = first.views();
                let next = next.map_views(|view| {
                    let first = firsts.next().expect("they are alike");
                    let alone = next.as_tuple().is_none();
                    let mut view = if variable.is_whole { self.movable(slot, view, alone)? } else { view.clone() };
                    plan.is_shared |= first.owner.is_some() && view.owner.is_none();
                    if pins_shapes {
                        self.check_kept_shape(
                            &format!("`{}`", view.name),
                            [&view.shape(), &first.shape()],
                            self.flag(Hidden::Returned),
                        );
                        view.axes.iter_mut().zip(first.sizes()).for_each(|(axis, size)| axis.size = size);
                    }
                    Ok(self.merged(&view, first))
                });
                return next.map(Some);
            }
            State::Rebound if self.is_wanted(slot) => &mut plan.is_unlike,
            State::Rebound => &mut plan.needs_copy,
            _ => &mut plan.is_private,
        };
        *lesson = true;
        Ok(None)
    }

    /// Carries variables that no iteration reads from the one before. Their types were not known at the loop's start.
    pub(super) fn carry_late(&mut self, carry: &mut Carry, slots: Vec<Slot>) -> Result<()> {
        for slot in slots {
            let Some(item) = self.variables[slot].state.item().cloned() else { continue };
            self.check_result_joins(slot, &item)?;
            let ends = [End { region: None, has_returned: self.flag(Hidden::Returned) }; 2];
            let [Some(item), _] = self.joinable_items(slot, [Some(item), None], ends, carry.visible)? else {
                continue;
            };
            let Some(parts) = self.parts(&item) else { continue };
            let parts = parts.into_iter().map(|part| {
                if self.is_visible(part, carry.visible) {
                    return Joined::Known(part);
                }
                carry.yields.push(part);
                Joined::Result(carry.yields.len() - 1)
            });
            let parts = parts.collect();
            carry.outcomes.push((slot, item, parts));
        }
        Ok(())
    }

    /// Adds a parameter and an initial value for each yield after the first `known`.
    pub(super) fn add_params(&mut self, head: Region, carry: &mut Carry, known: usize) {
        let types = self.b.types(&carry.yields[known..]);
        carry.initial.extend(types.iter().map(|&ty| self.placeholder(ty)));
        let yields = self.b[head].yields.clone();
        self.b.reopen(head);
        types.into_iter().for_each(|ty| _ = self.b.param(ty));
        self.b.close(&yields);
    }

    pub(super) fn end_carry(&mut self, carry: Carry, results: &[Value]) {
        self.arrays.loops.extend(self.loop_starts.pop().map(|start| start.accesses..self.accesses.len()));
        let mut changes = self.variables.rewind(carry.mark);
        for slot in carry.local {
            let state = match (&self.variables[slot].state, changes.remove(&slot)) {
                (_, Some(state @ (State::Private | State::Rebound))) => state,
                (State::Set(_) | State::Rebound, _) => State::Rebound,
                _ => State::Partial(None),
            };
            self.variables.set(slot, state);
        }
        for (slot, template, parts) in carry.outcomes {
            self.variables.set(slot, State::Set(self.rejoined(&template, &parts, results)));
        }
    }
}
