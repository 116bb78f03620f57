//! Joins the variables of two branches into the results of an `If`.

use super::Lowerer;
use super::item::Item;
use super::paths::End;
use super::variables::{Hidden, Slot, State};
use crate::diagnostic::Result;
use isobit_ir::{Op, Region, Type, Value};
use rustc_hash::FxHashMap;

struct Branch {
    region: Region,
    changes: FxHashMap<Slot, State>,
    /// Whether it always leaves the block. `None` if it does on some paths.
    exits: Option<bool>,
    returns: bool,
    has_returned: Value,
}

/// One IR value of a variable after a branch or a loop.
#[derive(Clone, Copy)]
pub enum Joined {
    Known(Value),
    /// The instruction's result at this place.
    Result(usize),
}

/// The values that the two branches yield. A missing one is never looked at.
#[derive(Default)]
struct Yields {
    pairs: Vec<[Option<Value>; 2]>,
    places: FxHashMap<[Option<Value>; 2], usize>,
}

/// A variable's state after the branches, once the results are known.
enum Outcome {
    Lost(State),
    Joined { template: Item, parts: Vec<Joined>, definite: bool },
}

impl Branch {
    /// One that leaves the block still hands the variables that a loop carries to that loop.
    fn hands_on(&self, before: &State) -> bool {
        self.exits != Some(true) || (matches!(before, State::Set(_)) && !self.returns)
    }
}

/// Why a variable cannot be read after the branches, if one of them leaves it without a value.
fn unreadable(before: &State, states: [&State; 2], branches: &[Branch; 2]) -> Option<State> {
    let mut states = states.into_iter().zip(branches).filter(|(_, branch)| branch.hands_on(before));
    states.find_map(|(state, _)| match state {
        State::Set(_) => None,
        State::Unset | State::Partial(_) => Some(State::Partial(None)),
        lost => Some(lost.clone()),
    })
}

impl Lowerer<'_> {
    pub(super) fn fork(&mut self, condition: Value, mut arm: impl FnMut(&mut Self, bool) -> Result<()>) -> Result<()> {
        let (at, visible) = (self.b.at, self.b.value_count());
        let mut branches = [self.branch(|lowerer| arm(lowerer, true))?, self.branch(|lowerer| arm(lowerer, false))?];
        self.b.at = at;

        let mut slots: Vec<Slot> = branches.iter().flat_map(|branch| branch.changes.keys().copied()).collect();
        self.spend(slots.len())?;
        slots.sort_unstable();
        slots.dedup();
        if branches.iter().all(|branch| branch.returns) {
            slots.retain(|&slot| slot <= self.hidden(Hidden::Result));
        }
        if branches.iter().all(|branch| branch.exits == Some(true)) {
            slots.retain(|&slot| matches!(self.variables[slot].state, State::Set(_)) || self.is_taken_out(slot));
        }
        slots.iter().try_for_each(|&slot| self.reconcile(slot, &mut branches, visible))?;
        let mut yields = Yields::default();
        let outcomes: Vec<Outcome> = slots
            .iter()
            .map(|&slot| {
                self.join(slot, &branches, |lowerer, pair| lowerer.join_values(pair, condition, visible, &mut yields))
            })
            .collect();

        let types: Vec<Type> =
            yields.pairs.iter().filter_map(|[a, b]| b.or(*a)).map(|value| self.b.ty(value)).collect();
        for (side, branch) in branches.iter().enumerate() {
            self.b.reopen(branch.region);
            let values =
                yields.pairs.iter().zip(&types).map(|(pair, &ty)| pair[side].unwrap_or_else(|| self.placeholder(ty)));
            let values: Vec<Value> = values.collect();
            self.b.close(&values);
        }
        let regions = branches.map(|branch| branch.region);
        let is_idle = types.is_empty() && regions.iter().all(|&region| self.b[region].insts.is_empty());
        let op = Op::If { rare: self.rare.contains(&condition) };
        let results = if is_idle { Default::default() } else { self.b.push(op, &[condition], &types, &regions) };

        for (slot, outcome) in slots.into_iter().zip(outcomes) {
            let state = match outcome {
                Outcome::Lost(state) => state,
                Outcome::Joined { template, parts, definite } => {
                    let item = self.rejoined(&template, &parts, &results);
                    if definite { State::Set(item) } else { State::Partial(Some(item)) }
                }
            };
            self.variables.set(slot, state);
        }
        Ok(())
    }

    fn branch(&mut self, lower: impl FnOnce(&mut Self) -> Result<()>) -> Result<Branch> {
        let mark = self.variables.mark();
        self.b.open(&[]);
        self.nested(lower)?;
        let [exits, returns] =
            [Hidden::Skip, Hidden::Returned].map(|flag| self.b.constant(self.flag(flag)).map(|bit| bit == 1));
        Ok(Branch {
            has_returned: self.flag(Hidden::Returned),
            region: self.b.close(&[]),
            changes: self.variables.rewind(mark),
            exits,
            returns: returns == Some(true),
        })
    }

    /// Leaves the variable, in both branches, with items whose parts correspond, or with none.
    fn reconcile(&mut self, slot: Slot, branches: &mut [Branch; 2], visible: usize) -> Result<()> {
        for item in branches.iter().filter_map(|branch| branch.changes.get(&slot)?.item()) {
            self.check_result_joins(slot, item)?;
        }
        let before = &self.variables[slot].state;
        let states = [0, 1].map(|side| branches[side].changes.get(&slot).unwrap_or(before));
        let holds_arrays = |state: &&State| state.item().is_some_and(Item::may_change_type);
        let is_taken_out = self.is_taken_out(slot);
        if (self.variables[slot].generation == 0 && !states.iter().any(holds_arrays))
            || (!is_taken_out && unreadable(before, states, branches).is_some())
        {
            return Ok(());
        }
        let counts = [0, 1].map(|side| is_taken_out || branches[side].hands_on(before));
        let items = [0, 1].map(|side| states[side].item().filter(|_| counts[side]).cloned());
        let had_item = items.each_ref().map(Option::is_some);
        let mut states = states.map(State::clone);
        let ends =
            branches.each_ref().map(|branch| End { region: Some(branch.region), has_returned: branch.has_returned });
        for (side, item) in self.joinable_items(slot, items, ends, visible)?.into_iter().enumerate() {
            let state = match (item, std::mem::replace(&mut states[side], State::Unset)) {
                (Some(item), State::Set(_)) => State::Set(item),
                (Some(item), _) => State::Partial(Some(item)),
                (None, _) if had_item[side] => State::Rebound,
                (None, state) if counts[side] => state,
                (None, _) => State::Unset,
            };
            branches[side].changes.insert(slot, state);
        }
        Ok(())
    }

    fn join(
        &self,
        slot: Slot,
        branches: &[Branch; 2],
        mut join: impl FnMut(&Self, [Option<Value>; 2]) -> Joined,
    ) -> Outcome {
        let before = &self.variables[slot].state;
        let states = [0, 1].map(|side| branches[side].changes.get(&slot).unwrap_or(before));
        let lost = unreadable(before, states, branches);
        // A value is needed where it can be read next, and where it may be on its way out of a loop or function.
        let may_exit = |side: usize| branches[side].exits != Some(false) && states[side].item().is_some();
        let is_needed = match lost {
            None => true,
            Some(State::Private | State::Rebound) if matches!(before, State::Set(_)) => false,
            Some(_) => self.is_taken_out(slot) && (may_exit(0) || may_exit(1)),
        };
        // The branch that assigned it last knows its type best.
        let order = if branches[1].changes.contains_key(&slot) { [1, 0] } else { [0, 1] };
        let template = order.into_iter().find_map(|side| states[side].item()).filter(|_| is_needed);
        let parts = states.map(|state| state.item().map(|item| self.parts(item)));
        let has_parts = parts.iter().flatten().all(Option::is_some);
        let Some(template) = template.filter(|_| has_parts) else {
            return Outcome::Lost(lost.unwrap_or(State::Rebound));
        };
        let parts = parts.map(Option::flatten);
        let count = parts.iter().flatten().map(Vec::len).max().unwrap_or(0);
        let pair = |i: usize| [0, 1].map(|side| parts[side].as_ref().map(|parts| parts[i]));
        let parts = (0..count).map(|i| join(self, pair(i))).collect();
        Outcome::Joined { template: template.clone(), parts, definite: lost.is_none() }
    }

    fn join_values(&self, pair: [Option<Value>; 2], condition: Value, visible: usize, yields: &mut Yields) -> Joined {
        let bit = |value: Value| self.b.constant(value).filter(|_| self.b.ty(value) == Type::BOOL);
        match pair {
            [Some(a), Some(b)] if a == b => Joined::Known(a),
            [Some(a), Some(b)] if bit(a) == Some(1) && bit(b) == Some(0) => Joined::Known(condition),
            [Some(only), None] | [None, Some(only)] if self.is_visible(only, visible) => Joined::Known(only),
            _ => Joined::Result(*yields.places.entry(pair).or_insert_with(|| {
                yields.pairs.push(pair);
                yields.pairs.len() - 1
            })),
        }
    }

    /// Whether the value is a constant, or among the first `count`.
    pub(super) fn is_visible(&self, value: Value, count: usize) -> bool {
        value.index() < count || self.b.constant(value).is_some()
    }

    /// Stands for a value on the paths where nothing looks at it.
    pub(super) fn placeholder(&mut self, ty: Type) -> Value {
        let Type::Array(_, rank) = ty else { return self.b.bits(ty, 0) };
        let sizes = vec![self.b.i64(0); rank.into()];
        let site = self.site("out of memory".into(), &[]);
        self.b.op(Op::Alloc(site), &sizes, ty)
    }

    pub(super) fn rejoined(&self, template: &Item, parts: &[Joined], results: &[Value]) -> Item {
        let mut values = parts.iter().map(|part| match *part {
            Joined::Known(value) => value,
            Joined::Result(place) => results[place],
        });
        self.with_parts(template, &mut values)
    }
}
