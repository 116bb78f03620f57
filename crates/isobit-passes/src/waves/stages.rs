//! Reads the body of a time loop as stages, each of which works on rows and looks only a few rows away.

use crate::loops::{counted, is_loop, is_parallel};
use crate::memory::{Aliases, Class};
use crate::rewrite::inputs;
use isobit_ir::range::{Interval, Poly, Ranges};
use isobit_ir::{Def, Function, Inst, InstData, Op, Order, Prim, Region, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// A stage that looks farther than this many rows away leaves little to gain.
const MAX_REACH: i128 = 8;
/// Sums and small multiples of positions up to this do not wrap.
pub const FAR: i128 = 1 << 50;

pub enum Rows {
    /// The loop over the rows, in each version of the nest.
    Loops(Vec<Inst>),
    /// It works at this row alone, as a boundary condition does.
    At(Poly),
}

pub struct Stage {
    pub inst: Inst,
    /// The nest that usually runs.
    pub nest: Inst,
    pub rows: Rows,
}

pub struct TimeLoop {
    pub inst: Inst,
    pub stages: Vec<Stage>,
    /// What every step computes alike, and its allocations. They go before the loop.
    pub prelude: Vec<Inst>,
    /// Each holds where a stage takes another version, of which nothing is known.
    pub doubts: Vec<Value>,
    /// Two stages meet in an element only at rows that are at most this far apart, round the period if there is one.
    pub reach: i128,
    pub period: Option<Value>,
    /// The bytes of one element of each array.
    pub element_bytes: usize,
}

pub struct Reader<'f> {
    pub function: &'f Function,
    pub ranges: Ranges<'f>,
    pub aliases: Aliases,
}

struct RowUse {
    class: Class,
    writes: bool,
    row: Poly,
    /// The size at which the row may wrap.
    period: Option<Value>,
}

/// How far from its stage's row each array is written, and how far it is used at all.
type Distances = FxHashMap<Class, [Option<Interval>; 2]>;

/// Lists the versions of a nest, the usual one first, and the conditions under which another one runs.
fn versions(function: &Function, inst: Inst, nests: &mut Vec<Inst>, mut doubts: Option<&mut Vec<Value>>) -> Option<()> {
    let data = &function[inst];
    if data.op != (Op::If { rare: true }) {
        nests.push(inst);
        return Some(());
    }
    let only_nest = |arm: Region| {
        let mut others = function[arm].insts.iter().copied().filter(|&inner| !is_plain(&function[inner]));
        others.next().filter(|_| others.next().is_none())
    };
    doubts.iter_mut().for_each(|doubts| doubts.push(data.args[0]));
    versions(function, only_nest(data.regions[1])?, nests, doubts)?;
    versions(function, only_nest(data.regions[0])?, nests, None)
}

/// Running it again does no harm.
fn is_plain(data: &InstData) -> bool {
    data.op.is_pure() || matches!(data.op, Op::Check(_) | Op::Index { .. })
}

impl Reader<'_> {
    pub fn time_loop(&self, inst: Inst) -> Option<TimeLoop> {
        let function = self.function;
        let each = counted(function, inst).filter(|each| each.info.order == Order::Sequential)?;
        let written = self.aliases.written_by(function, inst);
        let mut changing: FxHashSet<Value> = function[each.body].params.iter().copied().collect();
        let mut found = TimeLoop {
            inst,
            stages: vec![],
            prelude: vec![],
            doubts: vec![],
            reach: 1,
            period: None,
            element_bytes: 0,
        };
        let mut distances = Distances::default();
        for &inner in &function[each.body].insts {
            let data = &function[inner];
            let is_fixed = || inputs(function, inner).iter().all(|input| !changing.contains(input));
            match data.op {
                Op::Alloc(_) if is_fixed() && self.aliases.class(data.results[0]) != Class::Carried => {
                    found.prelude.push(inner);
                }
                _ if is_plain(data) && is_fixed() => found.prelude.push(inner),
                _ if is_plain(data) => changing.extend(&data.results),
                Op::Load if !written.contains(&self.aliases.class(data.args[0])) => changing.extend(&data.results),
                _ => {
                    let is_known = |value: Value| !changing.contains(&value) && !self.ranges.is_inside(value, inner);
                    let stage = self.stage(inner, &is_known, &written, &mut found, &mut distances)?;
                    found.stages.push(stage);
                }
            }
        }
        for &[writes, uses] in distances.values() {
            let apart = writes.zip(uses).map(|(writes, uses)| (writes.high - uses.low).max(uses.high - writes.low));
            found.reach = found.reach.max(apart.unwrap_or(0));
        }
        let mut arrays = inputs(function, inst);
        arrays.extend(found.prelude.iter().flat_map(|&inner| &function[inner].results));
        arrays.retain(|&array| function.ty(array).is_memory());
        found.element_bytes = arrays.iter().map(|&array| function.element(array).bytes()).sum();
        let has_rows = found.stages.iter().any(|stage| matches!(stage.rows, Rows::Loops(_)));
        (has_rows && found.reach <= MAX_REACH && !distances.is_empty()).then_some(found)
    }

    fn stage(
        &self,
        inst: Inst,
        is_known: &dyn Fn(Value) -> bool,
        written: &FxHashSet<Class>,
        found: &mut TimeLoop,
        distances: &mut Distances,
    ) -> Option<Stage> {
        let (function, data) = (self.function, &self.function[inst]);
        let (mut nests, mut doubts) = (vec![], vec![]);
        versions(function, inst, &mut nests, Some(&mut doubts))?;
        doubts.iter().all(|&doubt| is_known(doubt)).then(|| found.doubts.extend(doubts))?;
        let each = counted(function, nests[0]).filter(|_| data.results.is_empty())?;
        let mut rows = vec![];
        function.walk_inst(nests[0], &mut |inner| rows.extend(self.rows_used(inner, nests[0], written)));
        let rows: Vec<RowUse> = rows.into_iter().collect::<Option<_>>()?;

        let is_near = |interval: Interval| interval.magnitude() <= FAR;
        let first = &rows.iter().find(|used| used.writes)?.row;
        let (origin, kind) = if first.atoms().all(is_known) {
            (first.clone(), self.ranges.interval_of(first).filter(|&at| is_near(at)).map(|_| Rows::At(first.clone()))?)
        } else {
            let has_same_range =
                |&nest: &Inst| is_parallel(&function[nest]) && function[nest].args == function[nests[0]].args;
            let is_fixed = |&bound: &Value| is_known(bound) && is_near(self.ranges.interval(bound));
            let fits = each.info.order == Order::Independent && [each.start, each.end].iter().all(is_fixed);
            let rows = (fits && nests.iter().all(has_same_range) && !self.has_borders(nests[0]))
                .then(|| Rows::Loops(nests.clone()));
            (Poly::atom(each.variable), rows?)
        };
        for RowUse { class, writes, row, period } in rows {
            let distance = self.ranges.interval_of(&row.minus(&origin)?).filter(|it| it.magnitude() <= MAX_REACH)?;
            if period.is_some_and(|period| !is_known(period) || *found.period.get_or_insert(period) != period) {
                return None;
            }
            for hull in &mut distances.entry(class).or_default()[usize::from(!writes)..] {
                let (low, high) = hull.map_or((distance.low, distance.high), |it| (it.low, it.high));
                *hull = Some(Interval { low: low.min(distance.low), high: high.max(distance.high) });
            }
        }
        Some(Stage { inst, nest: nests[0], rows: kind })
    }

    /// Whether the loop is to be vectorized itself, and tests its variable. Only its whole range can be peeled.
    fn has_borders(&self, nest: Inst) -> bool {
        let (function, body) = (self.function, self.function[nest].regions[0]);
        let tests = |data: &InstData| match data.op {
            Op::Prim(prim) if function.ty(data.args[0]) == Type::INDEX => {
                prim.is_comparison() || matches!(prim, Prim::Min | Prim::Max | Prim::Mod | Prim::Remainder)
            }
            _ => false,
        };
        !function.contains(body, &|data| is_loop(&data.op)) && function.contains(body, &tests)
    }

    /// One for each changing array from outside the nest that the instruction takes, where its row is known.
    fn rows_used(&self, inst: Inst, nest: Inst, written: &FxHashSet<Class>) -> Vec<Option<RowUse>> {
        let (function, data) = (self.function, &self.function[inst]);
        let arrays = data.args.iter().filter(|&&arg| function.ty(arg).is_memory());
        let shared =
            arrays.filter(|&&array| !self.ranges.is_inside(array, nest) || self.aliases.class(array) == Class::Carried);
        let classes = shared.map(|&array| self.aliases.class(array)).filter(|class| written.contains(class));
        let row = |class| {
            let (row, period) = self.row(*crate::memory::indices(data)?.first()?)?;
            Some(RowUse { class, writes: data.op != Op::Load, row, period })
        };
        classes.map(row).collect()
    }

    /// An index as it was before it wrapped, and the size at which it may have.
    fn row(&self, index: Value) -> Option<(Poly, Option<Value>)> {
        let (function, ranges) = (self.function, &self.ranges);
        let Def::Result(inst, _) = function.def(index) else { return Some((ranges.exact(index), None)) };
        Some(match (&function[inst].op, &function[inst].args[..]) {
            (Op::Index { .. }, &[given, size]) if ranges.interval(given).high < 0 => {
                (ranges.exact(given).plus(&ranges.exact(size))?, None)
            }
            (Op::Index { wraps: false, .. }, &[given, _]) => self.row(given)?,
            (Op::Index { .. } | Op::Prim(Prim::Mod | Prim::Remainder), &[given, size]) => {
                (ranges.exact(given), Some(size))
            }
            (Op::Prim(Prim::Select), &[_, from_end, given])
                if let Some((Prim::Add, &[a, b])) = function.prim(from_end)
                    && [a, b].contains(&given) =>
            {
                (ranges.exact(given), Some(if a == given { b } else { a }))
            }
            _ => (ranges.exact(index), None),
        })
    }
}
