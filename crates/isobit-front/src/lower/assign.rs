//! Assignments, and the rule that a variable has one type.

use super::Lowerer;
use super::item::{Item, Number};
use super::models::Form;
use super::numpy::Selection;
use super::types::{Dtype, Kind, Ty};
use super::variables::{Hidden, LeafType, Slot, State};
use super::views::View;
use crate::diagnostic::{Diagnostic, Result};
use crate::syntax::{BinaryOp, Expr, ExprKind};

impl Lowerer<'_> {
    pub(super) fn assignment(&mut self, targets: &[Expr], value: &Expr) -> Result<()> {
        let mut item = self.expression(value)?;
        if targets.len() > 1 {
            item = self.in_memory(&item, false)?;
        }
        targets.iter().try_for_each(|target| self.assign(target, item.clone(), Some(value)))
    }

    /// `source` is the expression that gave the item, where there is one.
    pub(super) fn assign(&mut self, target: &Expr, item: Item, source: Option<&Expr>) -> Result<()> {
        self.locate(target.span);
        match &target.kind {
            ExprKind::Name(name) => {
                let slot = self.frame().names[name];
                self.bind(slot, item)?;
                if let Some(&from) = source.and_then(Expr::name).and_then(|name| self.frame().names.get(name)) {
                    self.note_copy(from, slot);
                }
                Ok(())
            }
            ExprKind::Tuple(targets) | ExprKind::List(targets) => {
                let tuple = self.unpack(item, targets.len())?;
                let swapped = self.swap_arrays(targets, tuple.members())?;
                for (i, (target, member)) in targets.iter().zip(tuple.members()).enumerate() {
                    if !swapped.contains(&i) {
                        self.assign(target, member.clone(), source.and_then(Expr::members).map(|sources| &sources[i]))?;
                    }
                }
                Ok(())
            }
            ExprKind::Subscript(base, index) => {
                let selection = self.target(base, index, target.span)?;
                self.assign_selection(&selection, &item)
            }
            _ => Err(self.not_assignable(target)),
        }
    }

    fn note_copy(&mut self, from: Slot, to: Slot) {
        let weak_type = |slot: Slot| match &self.variables[slot].state {
            State::Set(Item::Number(number)) if number.ty().weak => Some(number.ty()),
            _ => None,
        };
        if weak_type(to).is_some()
            && weak_type(to) == weak_type(from)
            && !self.variables[to].counts
            && [from, to].iter().all(|&slot| self.variables[slot].generation == 0)
        {
            let (from, to) = (self.key(from), self.key(to));
            self.inference.copies.entry(from).or_default().push(to);
        }
    }

    fn not_assignable(&mut self, target: &Expr) -> Diagnostic {
        match &target.kind {
            ExprKind::Refused(refusal) => self.refuse(target.span, refusal),
            _ => self.fail_at(target.span, "this cannot be assigned", "assign a variable, or an element of an array"),
        }
    }

    pub(super) fn augmented_assignment(&mut self, target: &Expr, op: BinaryOp, value: &Expr) -> Result<()> {
        let at = self.b.at;
        match &target.kind {
            ExprKind::Name(name) => {
                let (slot, old) = (self.frame().names[name], self.expression(target)?);
                self.b.at = at;
                if old.is_array() {
                    let view = View::clone(&*self.writable(&old)?);
                    return self.update_selection(&Selection::View(view), op, value);
                }
                let new = self.updated(old, op, value)?;
                self.bind(slot, new)?;
                if matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) {
                    self.check_accumulator(slot);
                }
                Ok(())
            }
            ExprKind::Subscript(base, index) => match self.target(base, index, target.span)? {
                Selection::View(element) if element.axes.is_empty() => self.update_element(&element, op, value, at),
                selection => {
                    self.b.at = at;
                    self.update_selection(&selection, op, value)
                }
            },
            _ => Err(self.not_assignable(target)),
        }
    }

    /// `old op value`.
    pub(super) fn updated(&mut self, old: Item, op: BinaryOp, value: &Expr) -> Result<Item> {
        let operand = self.argument(value, Self::operand)?;
        self.operator(op, (old, Form::default()), operand)
    }

    pub(super) fn annotated_assignment(
        &mut self,
        target: &Expr,
        annotation: &Expr,
        value: Option<&Expr>,
    ) -> Result<()> {
        let annotation = match annotation.kind {
            // The sizes in an array's type are names from `ib.dims`, not their values.
            ExprKind::Subscript(..) => {
                self.within(&self.frame().context.clone(), None, |l| l.annotation(annotation))?
            }
            _ => self.annotation(annotation)?,
        };
        if let (Some(name), Item::Type(ty)) = (target.name(), &annotation) {
            let (slot, sample) = (self.frame().names[name], self.cast(&Number::Bool(false), *ty));
            self.locate(target.span);
            self.conform(slot, sample.into())?;
        }
        let Some(value) = value else { return Ok(()) };
        let item = self.expression(value)?;
        let item = self.annotated(&item, &annotation, "the variable")?;
        self.assign(target, item, None)
    }

    /// Gives a variable its next value.
    pub(super) fn bind(&mut self, slot: Slot, item: Item) -> Result<()> {
        let item = self.in_memory(&item, self.inference.wanted.contains(&self.key(slot)))?;
        let item = self.as_complex_if_later(slot, item)?;
        let is_result = slot == self.hidden(Hidden::Result);
        let variable = &mut self.variables[slot];
        let starts_anew = !is_result
            && variable.pattern.as_ref().is_some_and(|(first, _)| first.may_change_type() || item.may_change_type());
        if starts_anew {
            (variable.pattern, variable.generation) = (None, variable.generation + 1);
        }
        let item = self.conform(slot, item)?;
        if self.variables[slot].state.item().is_some_and(|old| self.are_alike(slot, old, &item)) {
            self.check_accumulation(slot, &item)?;
        }
        self.variables.set(slot, State::Set(item));
        Ok(())
    }

    /// The item with its array expressions computed, and `with_tables`, its `np.array` tables too.
    pub(super) fn in_memory(&mut self, item: &Item, with_tables: bool) -> Result<Item> {
        if let Item::Method(owner, method) = item {
            return Ok(Item::Method(self.in_memory(owner, false)?.into(), method.clone()));
        }
        if !item.may_change_type() {
            return Ok(item.clone());
        }
        item.map_leaves(|leaf| match leaf {
            Item::Table(_) if !with_tables => Ok(leaf.clone()),
            _ if leaf.is_array() => self.view(leaf).map(Item::Array),
            _ => Ok(leaf.clone()),
        })
    }

    /// As with real numbers, a variable that starts weak has its later complex type from its start.
    fn as_complex_if_later(&mut self, slot: Slot, item: Item) -> Result<Item> {
        if !matches!(item, Item::Number(_) | Item::Complex(_)) {
            return Ok(item);
        }
        let (key, given) = (self.key(slot), self.dtype_of(&item)?);
        let known = self.inference.complex_types.get(&key).copied();
        let held = match &self.variables[slot].pattern {
            Some((first @ (Item::Number(_) | Item::Complex(_)), _)) => Some(self.dtype_of(first)?),
            _ => None,
        };
        let is_open = |held: Dtype| held.ty.weak && held != given && known.is_none_or(|known| known.ty.weak);
        if given.is_complex && held.is_some_and(is_open) && known != Some(given) {
            self.inference.complex_types.insert(key, given);
            self.inference.changed = true;
        }
        match known.filter(|_| given.ty.weak).or(Some(given).filter(|given| given.is_complex)) {
            Some(dtype) => Ok(Item::of_values(&self.values_as(&item, dtype)?, dtype)),
            None => Ok(item),
        }
    }

    /// The item in the variable's type. From here on it is no constant.
    fn conform(&mut self, slot: Slot, item: Item) -> Result<Item> {
        self.spend(item.weight())?;
        let leaves = item.leaves();
        let (first, mut types) = match self.variables[slot].pattern.take() {
            Some(pattern) => pattern,
            None => (item.clone(), leaves.iter().enumerate().map(|(i, leaf)| self.first_type(slot, i, leaf)).collect()),
        };
        let is_alike = |(a, b): (&Item, &&Item)| std::mem::discriminant(a) == std::mem::discriminant(*b);
        if !first.nests_like(&item) || !first.leaves().into_iter().zip(&leaves).all(is_alike) {
            // The next walk puts returned tables in memory, where they may be like the other results.
            self.inference.changed |=
                slot == self.hidden(Hidden::Result) && self.inference.wanted.insert(self.key(slot));
            let (message, help) = self.mismatch(slot, &first.describe(), &item.describe());
            return Err(self.fail(message, help));
        }
        let mut conformed = vec![];
        for (i, (leaf, ty)) in leaves.into_iter().zip(&mut types).enumerate() {
            conformed.push(match (leaf, ty) {
                (Item::Number(number), Some(ty)) => {
                    self.meet(slot, i, ty, number.ty());
                    Item::computed(self.convert(number, ty.ty.scalar), ty.ty)
                }
                (Item::Array(view), _) => self.named_array(slot, view, item.as_tuple().is_none()).into(),
                (Item::Complex(parts), _) => {
                    let dtype = Dtype::complex(parts[0].ty());
                    Item::of_values(&self.values_as(leaf, dtype)?, dtype)
                }
                _ => leaf.clone(),
            });
        }
        self.variables[slot].pattern = Some((first, types));
        Ok(item.with_leaves(&mut conformed.into_iter()))
    }

    fn first_type(&self, slot: Slot, leaf: usize, item: &Item) -> Option<LeafType> {
        let Item::Number(number) = item else { return None };
        let (own, start) = (number.ty(), Some(number.ty()).filter(|ty| ty.weak));
        let inferred =
            self.inference.types.get(&self.leaf_key(slot, leaf)).filter(|&&ty| own.weak && own.yields_to(ty));
        Some(LeafType { ty: inferred.copied().unwrap_or(own), start, settled: !own.weak })
    }

    /// Brings the type of a variable's leaf together with that of a value assigned to it.
    fn meet(&mut self, slot: Slot, leaf: usize, held: &mut LeafType, given: Ty) {
        if given.yields_to(held.ty) {
            held.settled |= !given.weak;
            return;
        }
        // What starts as a bool stays one, and what starts as a loop's variable stays an integer.
        let keeps_kind = |start: Ty| start.kind() == Kind::Bool || self.variables[slot].counts;
        let may_become = |start: Ty| start.yields_to(given) && (start.kind() == given.kind() || !keeps_kind(start));
        let is_open = !held.settled && held.start.is_some_and(may_become);
        if is_open && (held.ty.yields_to(given) || (!held.ty.weak && !given.weak)) {
            *held = LeafType { ty: given, settled: !given.weak, ..*held };
            self.inference.types.insert(self.leaf_key(slot, leaf), given);
            self.inference.changed = true;
        } else {
            let (message, help) = self.mismatch(slot, &held.ty.to_string(), &given.to_string());
            self.defer(message, format!("cast it with `{}(…)`, or {help}", held.ty.cast_name()));
        }
    }

    fn mismatch(&self, slot: Slot, held: &str, given: &str) -> (String, &'static str) {
        if slot == self.hidden(Hidden::Result) {
            return (
                format!("this returns {given}, but an earlier `return` gives {held}"),
                "return one type on every path",
            );
        }
        let name = &self.variables[slot].name;
        (format!("`{name}` holds {held}, but is given {given}: a variable has one type"), "use another name")
    }
}
