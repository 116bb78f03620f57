//! Moves a loop out of the thread loops around it, so that a block's threads take each of its iterations together.
//!
//! The thread loops then stand three times: with what came before the loop, inside it with its body, and with what
//! came after. What a thread keeps from one to the next waits in the block's scratch.

use super::footprint::constant_bound;
use super::{Around, OWN_NAME, is_thread_loop};
use crate::loops::{Counted, counted};
use crate::rewrite::{Pass, Rewriter, free_values, inputs, rewrite};
use crate::shorthand::{read, scaled, scratch, write};
use isobit_ir::range::Ranges;
use isobit_ir::{Build, Function, Inst, Loop, Op, Order, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

/// More iterations than this could not keep a value each in any device's shared memory.
const MAX_SLOTS: i128 = 1 << 16;

/// A constant that the iterations of a loop never pass.
pub fn most_iterations(ranges: &Ranges, inst: Inst, each: Counted) -> i128 {
    constant_bound(ranges, ranges.slack(each.start, 0, each.end), inst)
}

/// `path` leads from a thread loop to the counted loop `target`, through independent loops and branches.
pub fn lift(function: &Function, path: &[Around], target: Inst) -> Result<Function, String> {
    let (ranges, each) = (Ranges::new(function), counted(function, target).expect("only a counted loop is lifted"));
    let name = &each.info.name;
    if [each.start, each.end].iter().any(|&bound| ranges.is_inside(bound, path[0].inst)) {
        return Err(format!(
            "the bounds of `{name}` differ between a block's threads, which must go through it together; give it the \
             same bounds in all, with an `if` inside"
        ));
    }
    let (mut levels, mut slots) = (vec![], 1i128);
    for (&around, inner) in path.iter().zip(path[1..].iter().map(|around| around.inst).chain([target])) {
        let insts = &function[around.region].insts;
        let place = insts.iter().position(|&inst| inst == inner).expect("a path goes down one region at a time");
        let most = counted(function, around.inst).map_or(1, |each| most_iterations(&ranges, around.inst, each));
        slots = slots.saturating_mul(most);
        if slots > MAX_SLOTS {
            return Err(format!(
                "the thread loops around `{name}` have no small constant count; split them with `factor=`, and bind \
                 the inner parts"
            ));
        }
        let (before, after) = (&insts[..place], &insts[place + 1..]);
        levels.push(Level { around, before, after, most: most as i64, slots: slots as i64 });
    }
    let needed = needed_later(function, &levels, target);
    let made = levels.iter().flat_map(|level| level.before).flat_map(|&inst| &function[inst].results);
    if made.filter(|value| needed.contains(value)).chain(each.carried).any(|&value| function.ty(value).is_memory()) {
        return Err(format!(
            "a thread's own array lives through `{name}`, and only numbers can wait while the block copies; use \
             variables, or make the array inside `{name}`"
        ));
    }
    Ok(rewrite(function, Lift { levels: &levels, target: (target, each), needed, waiting: FxHashMap::default() }))
}

/// A loop or a branch of the path, and what its region holds before and after the next.
struct Level<'f> {
    around: Around,
    before: &'f [Inst],
    after: &'f [Inst],
    /// A bound on its iterations, and on those of the path down to it.
    most: i64,
    slots: i64,
}

/// The values that are used once the code before the target has run, and those from which pure ones are computed.
fn needed_later(function: &Function, levels: &[Level], target: Inst) -> FxHashSet<Value> {
    let mut needed: FxHashSet<Value> = inputs(function, target).into_iter().collect();
    for level in levels.iter().rev() {
        let data = &function[level.around.inst];
        needed.extend(level.after.iter().flat_map(|&inst| inputs(function, inst)));
        needed.extend(data.args.iter().chain(&function[level.around.region].yields));
        let other_arm = data.regions.iter().filter(|&&region| region != level.around.region);
        needed.extend(other_arm.flat_map(|&region| free_values(function, &[region])));
        for data in level.before.iter().rev().map(|&inst| &function[inst]) {
            if data.op.is_pure() && needed.contains(&data.results[0]) {
                needed.extend(&data.args);
            }
        }
    }
    needed
}

struct Lift<'f> {
    levels: &'f [Level<'f>],
    target: (Inst, Counted<'f>),
    needed: FxHashSet<Value>,
    /// The scratch of each old value that waits, the target's carried ones included.
    waiting: FxHashMap<Value, Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Before,
    /// In the iteration with this variable.
    During(Value),
    After,
}

impl Pass for Lift<'_> {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        let (old, levels, (_, each)) = (this.old, this.pass.levels, this.pass.target);
        if inst != levels[0].around.inst {
            return this.copy(inst);
        }
        let kept = levels.iter().flat_map(|level| this.kept(level).into_iter().map(|value| (value, level.slots)));
        let carried = each.carried.iter().map(|&value| (value, levels[levels.len() - 1].slots));
        for (value, slots) in kept.chain(carried).collect::<Vec<_>>() {
            let buffer = scratch(this, old.element(value), slots);
            this.pass.waiting.insert(value, buffer);
        }
        this.descend(0, Phase::Before);
        let range = (this.get(each.start), this.get(each.end));
        this.for_loop(Loop::new(&each.info.name, Order::Sequential), range, &[], |this, variable, _| {
            this.descend(0, Phase::During(variable));
            Values::new()
        });
        this.descend(0, Phase::After);
    }
}

impl Rewriter<'_, Lift<'_>> {
    /// The values of a level that are needed later, and cannot be computed again.
    fn kept(&self, level: &Level) -> Vec<Value> {
        let impure = level.before.iter().map(|&inst| &self.old[inst]).filter(|data| !data.op.is_pure());
        impure.flat_map(|data| data.results.iter().copied()).filter(|value| self.pass.needed.contains(value)).collect()
    }

    /// The place of the current iteration of these levels. Neighbouring threads have neighbouring ones.
    fn slot(&mut self, levels: &[Level]) -> Value {
        let old = self.old;
        let mut loops: Vec<&Level> = levels.iter().collect();
        loops.sort_by_key(|level| is_thread_loop(&old[level.around.inst]));
        let mut slot = self.i64(0);
        for (each, most) in loops.iter().filter_map(|level| Some((counted(old, level.around.inst)?, level.most))) {
            let (variable, start) = (self.get(each.variable), self.get(each.start));
            let step = self.sub(variable, start);
            slot = scaled(self, slot, most, step);
        }
        slot
    }

    fn put(&mut self, old: &[Value], new: &[Value], slot: Value) {
        for (old, &new) in old.iter().zip(new) {
            let buffer = self.pass.waiting[old];
            write(self, buffer, slot, new);
        }
    }

    fn take(&mut self, old: &[Value], slot: Value) -> Values {
        let buffers: Values = old.iter().map(|value| self.pass.waiting[value]).collect();
        buffers.into_iter().map(|buffer| read(self, buffer, slot)).collect()
    }

    /// Builds one phase of the path from this depth down.
    fn descend(&mut self, depth: usize, phase: Phase) {
        let Some(level) = self.pass.levels.get(depth) else { return self.innermost(phase) };
        let (old, Around { inst, region }) = (self.old, level.around);
        let args = self.args(inst);
        if let Some(each) = counted(old, inst) {
            let name = if matches!(phase, Phase::During(_)) { each.info.name.clone() } else { OWN_NAME.into() };
            self.for_loop(Loop { name, ..each.info.clone() }, (args[0], args[1]), &[], |this, variable, _| {
                this.bind(each.variable, variable);
                this.inside(depth, phase)
            });
            return;
        }
        let results = self.branch(args[0], old[inst].op == Op::If { rare: true }, |this, taken| {
            match old[inst].regions[usize::from(!taken)] {
                arm if arm == region => this.inside(depth, phase),
                arm if phase == Phase::After => this.body(arm),
                _ => Values::new(),
            }
        });
        if phase == Phase::After {
            self.bind_results(inst, &results);
        }
    }

    fn inside(&mut self, depth: usize, phase: Phase) -> Values {
        let (old, levels) = (self.old, self.pass.levels);
        let (level, slot) = (&levels[depth], self.slot(&levels[..=depth]));
        let kept = self.kept(level);
        if phase == Phase::Before {
            level.before.iter().for_each(|&inst| self.rewrite_inst(inst));
            let values = self.get_all(&kept);
            self.put(&kept, &values, slot);
        } else {
            let values = self.take(&kept, slot);
            self.bind_all(&kept, &values);
            for &inst in level.before {
                if old[inst].op.is_pure() && self.pass.needed.contains(&old[inst].results[0]) {
                    self.rewrite_inst(inst);
                }
            }
        }
        self.descend(depth + 1, phase);
        if phase != Phase::After {
            return Values::new();
        }
        level.after.iter().for_each(|&inst| self.rewrite_inst(inst));
        self.get_all(&old[level.around.region].yields)
    }

    fn innermost(&mut self, phase: Phase) {
        let ((target, each), slot) = (self.pass.target, self.slot(self.pass.levels));
        let next = match phase {
            Phase::Before => self.get_all(each.initial),
            Phase::During(variable) => {
                let carried = self.take(each.carried, slot);
                self.splice(each.body, &[&[variable], &carried[..]].concat())
            }
            Phase::After => {
                let results = self.take(each.carried, slot);
                return self.bind_results(target, &results);
            }
        };
        self.put(each.carried, &next, slot);
    }
}
