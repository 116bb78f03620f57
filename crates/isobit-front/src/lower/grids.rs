//! Parallel loops. Whether their iterations are independent is decided later, from what is recorded here.

use super::Lowerer;
use super::item::{Item, counted};
use super::loops::OpenLoop;
use super::ranges::Range;
use super::variables::{Slot, State};
use crate::diagnostic::Result;
use crate::independence::{Grid, GridAxis};
use crate::syntax::{Argument, Clause, Expr, LoopBody};
use isobit_ir::site::IF_NEGATIVE;
use isobit_ir::{Loop, MAX_RANK, Op, Order, Type, Value};
use rustc_hash::FxHashSet;

/// A grid or a reduction that is being lowered.
#[derive(Clone, Copy)]
pub struct Parallel {
    pub is_grid: bool,
    /// How many values were made before it.
    pub visible: usize,
}

impl Lowerer<'_> {
    pub(super) fn outermost_grid(&self) -> Option<Parallel> {
        self.parallel.iter().copied().find(|open| open.is_grid)
    }

    pub(super) fn grid(&mut self, clause: &Clause, arguments: &[Argument], body: &LoopBody) -> Result<()> {
        let targets = clause.target.members().unwrap_or(std::slice::from_ref(&clause.target));
        let ranges = arguments.iter().map(|argument| self.grid_axis(&argument.value)).collect::<Result<Vec<_>>>()?;
        self.locate(clause.iterable.span);
        if !(1..=MAX_RANK).contains(&ranges.len()) || arguments.iter().any(|argument| argument.keyword.is_some()) {
            let message = "a grid has from 1 axis to the limit of 8, given by position";
            return Err(self.fail(message, "write `for i, j in ib.grid(m, n)`"));
        }
        if targets.len() != ranges.len() {
            let (axes, names) =
                (counted(ranges.len(), "axis", "axes"), counted(targets.len(), "variable", "variables"));
            let message = format!("this grid has {axes}, but {names}");
            return Err(self.fail(message, "write one name for each axis, as in `for i, j in ib.grid(m, n)`"));
        }
        let bounds: Vec<(Value, Value)> = ranges.iter().map(|range| self.bounds(range)).collect();
        let (place, first_access, depth) = (self.place(), self.accesses.len(), self.parallel.len());
        let slots = self.assigned_slots(body);
        self.spend(slots.len())?;

        let mark = self.variables.mark();
        slots.iter().for_each(|&slot| self.make_private(slot));
        self.parallel.push(Parallel { is_grid: true, visible: self.b.value_count() });
        let mut open = vec![];
        for (target, range) in targets.iter().zip(&ranges) {
            let (variable, counter) = (self.loop_variable(target)?, self.b.open(&[Type::INDEX])[0]);
            let position = self.position(range, counter);
            self.bind_loop_variable(target, position)?;
            open.push((self.loop_name(&variable), variable, counter));
        }
        self.frame_mut().loops.push(OpenLoop::Grid);
        self.block(&body.statements)?;
        self.frame_mut().loops.pop();
        self.parallel.pop();
        let changes = self.variables.rewind(mark);
        slots
            .into_iter()
            .filter(|slot| changes.contains_key(slot))
            .for_each(|slot| self.variables.set(slot, State::Private));

        self.b.at = place.at;
        let mut axes = vec![];
        for ((name, variable, counter), (start, end)) in open.into_iter().zip(bounds).rev() {
            let region = self.b.close(&[]);
            self.b.push(Op::For(Box::new(Loop::new(&name, Order::Independent))), &[start, end], &[], &[region]);
            axes.insert(0, GridAxis { inst: self.last_inst(), variable, counter });
        }
        self.grids.push(Grid { axes, accesses: first_access..self.accesses.len(), depth });
        if self.outermost_grid().is_none() {
            self.stop_wrapping(first_access);
        }
        Ok(())
    }

    fn grid_axis(&mut self, axis: &Expr) -> Result<Range> {
        if self.is_range(axis) {
            return self.range(axis);
        }
        match self.expression(axis)? {
            Item::Tuple(_) => {
                Err(self.fail("a grid takes each axis by itself", "write `ib.grid(x.shape[0], x.shape[1])`"))
            }
            size => {
                Ok(Range { start: self.b.i64(0), stop: self.as_index(size, "a loop's bound")?, step: self.b.i64(1) })
            }
        }
    }

    /// Hides the value that a variable had before the grid that assigns it.
    fn make_private(&mut self, slot: Slot) {
        match &self.variables[slot].state {
            State::Set(_) => self.variables.set(slot, State::Outer),
            _ => self.variables.set(slot, State::Unset),
        }
    }

    /// In an array that the grid writes, a negative index could meet another iteration's element.
    fn stop_wrapping(&mut self, first_access: usize) {
        let writes = self.accesses[first_access..].iter().filter(|access| access.kind.writes());
        let written: FxHashSet<Value> = writes.map(|access| access.root).collect();
        for (inst, root) in self.grid_indices.drain(..) {
            if let Op::Index { wraps: wraps @ true, site } = &mut self.b.function_mut()[inst].op
                && written.contains(&root)
            {
                *wraps = false;
                let hint = "; in an array that a grid writes, a computed index does not count from the end";
                self.sites[site.0 as usize].message.extend([IF_NEGATIVE, hint]);
            }
        }
    }
}
