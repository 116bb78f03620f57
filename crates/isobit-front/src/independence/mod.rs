//! The rule by which a grid's iterations are independent.
//!
//! An array meets the rule for a variable `v` if one axis is indexed `c*v + e + r` in every access, with the same
//! `c` and `e`, and `0 <= r < |c|`. Two iterations that touch one element then have the same `v`. Once that is known
//! of one variable, it may stand in the `e` of another.

mod facts;
mod forms;
mod guards;
mod invariants;

pub use guards::{Guard, insert_guard};

use crate::diagnostic::{Diagnostic, Result};
use crate::lower::{self, Place};
use facts::Facts;
use forms::Forms;
use isobit_ir::range::Ranges;
use isobit_ir::{Builder, Def, Function, Inst, Name, Op, Order, Source, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

pub struct Grid {
    /// The outermost first.
    pub axes: Vec<GridAxis>,
    /// Its part of the kernel's accesses.
    pub accesses: Range<usize>,
    /// The number of grids and reductions around it.
    pub depth: usize,
}

pub struct GridAxis {
    pub inst: Inst,
    pub variable: Name,
    pub counter: Value,
}

pub struct Access {
    pub inst: Inst,
    pub kind: AccessKind,
    pub root: Value,
    /// The same for roots that may be one array.
    pub array: usize,
    /// The number of grids and reductions around the place that made the array.
    pub depth: usize,
    /// Two different roots that are both current are different arrays.
    pub is_current: bool,
    pub name: Name,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    Accumulate,
    /// The store of a `+=` that fuses or flushes, which `Op::Accumulate` does not. If it may collide, its loop runs in order.
    Update,
    /// A read that became part of an `Accumulate` or an `Update`.
    Dropped,
}

impl AccessKind {
    pub fn writes(self) -> bool {
        self == AccessKind::Write || self.adds()
    }

    fn adds(self) -> bool {
        matches!(self, AccessKind::Accumulate | AccessKind::Update)
    }
}

/// Marks the axes whose additions may collide, and refuses a grid whose other accesses may.
/// Gives what a kernel must check at run time for that to hold.
pub fn check(
    b: &mut Builder,
    grids: &[Grid],
    accesses: &[Access],
    trips: &FxHashMap<Value, lower::Range>,
    sources: &[Source],
) -> Result<Vec<Guard>> {
    if grids.is_empty() {
        return Ok(vec![]);
    }
    let (ranges, facts) = (Ranges::new(b), Facts::new(b, trips));
    let (mut colliding, mut guards) = (vec![], vec![]);
    for grid in grids {
        let is_shared = |access: &&Access| access.depth <= grid.depth && access.kind != AccessKind::Dropped;
        let shared: Vec<&Access> = accesses[grid.accesses.clone()].iter().filter(is_shared).collect();
        check_swapped(b, &shared, sources)?;
        let mut forms = Forms::new(b, &ranges, &facts, grid, &shared);
        for group in written_groups(&shared) {
            let separated = separated_axes(&mut forms, grid, &group);
            let mut open = (0..grid.axes.len()).filter(|axis| !separated.contains(axis));
            if group.iter().all(|access| access.kind.adds()) {
                let updates = group.iter().any(|access| access.kind == AccessKind::Update);
                let order = if updates { Order::Sequential } else { Order::Colliding };
                colliding.extend(open.map(|axis| (grid.axes[axis].inst, order)));
            } else if let Some(axis) = open.next() {
                return Err(collision(&mut forms, &grid.axes[axis], &separated, &group, sources));
            }
        }
        guards.append(&mut forms.guards);
    }
    let mut seen = FxHashSet::default();
    guards.retain(|guard| seen.insert(guard.clone()));
    for (inst, order) in colliding {
        if let Op::For(info) = &mut b.function_mut()[inst].op
            && info.order != Order::Sequential
        {
            info.order = order;
        }
    }
    Ok(guards)
}

/// The accesses of each root that is written, in order.
fn written_groups<'a>(accesses: &[&'a Access]) -> Vec<Vec<&'a Access>> {
    let (mut groups, mut places) = (Vec::<Vec<&Access>>::new(), FxHashMap::default());
    for &access in accesses {
        let place = *places.entry(access.root).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(access);
    }
    groups.retain(|group| group.iter().any(|access| access.kind.writes()));
    groups
}

/// The axes on which any two iterations that touch one element agree.
fn separated_axes(forms: &mut Forms, grid: &Grid, group: &[&Access]) -> Vec<usize> {
    let mut separated = vec![];
    while let Some(axis) = (0..grid.axes.len())
        .find(|axis| !separated.contains(axis) && forms.separates(group, &grid.axes[*axis], &separated))
    {
        separated.push(axis);
    }
    separated
}

fn is_made(function: &Function, root: Value) -> bool {
    function.producer(root).is_some_and(|data| matches!(data.op, Op::Alloc(_) | Op::Scratch(_)))
}

/// Loops and branches carry only local arrays.
fn are_local_and_alike(function: &Function, a: Value, b: Value) -> bool {
    let is_parameter = |root: Value| matches!(function.def(root), Def::Param(region, _) if region == function.body);
    function.ty(a) == function.ty(b) && !is_parameter(a) && !is_parameter(b)
}

/// Whether two roots may be the same array at one time, for all that the IR shows.
pub fn may_be_one_array(function: &Function, a: Value, b: Value) -> bool {
    // What is made later is not what an earlier value holds.
    a == b || (are_local_and_alike(function, a, b) && !is_made(function, a.max(b)))
}

/// Whether a loop may hand on what one root holds in one iteration, so that the other holds it in a later one.
pub fn may_be_one_array_later(function: &Function, a: Value, b: Value) -> bool {
    are_local_and_alike(function, a, b) && !(is_made(function, a) && is_made(function, b))
}

/// A name or a view taken before a swap may stand for either array after it.
fn check_swapped(function: &Function, accesses: &[&Access], sources: &[Source]) -> Result<()> {
    let mut families: FxHashMap<usize, Vec<&Access>> = FxHashMap::default();
    for &access in accesses {
        let seen = families.entry(access.array).or_default();
        let may_meet = |other: &&&Access| {
            other.root != access.root
                && may_be_one_array(function, other.root, access.root)
                && !(other.is_current && access.is_current)
                && (other.kind.writes() || access.kind.writes())
        };
        if let Some(other) = seen.iter().find(may_meet) {
            let message = format!(
                "after a swap, `{}` and `{}` may be one array, which this grid writes",
                access.name, other.name
            );
            return Err(access
                .place
                .diagnose(sources, message)
                .with_note(other.place.diagnose(sources, "this is the other access"))
                .with_help("take the name or the view again after the swap"));
        }
        if !seen.iter().any(|other| other.root == access.root && other.kind.writes() == access.kind.writes()) {
            seen.push(access);
        }
    }
    Ok(())
}

fn collision(
    forms: &mut Forms,
    axis: &GridAxis,
    separated: &[usize],
    group: &[&Access],
    sources: &[Source],
) -> Diagnostic {
    let write = *group.iter().find(|access| access.kind.writes()).expect("the array is written");
    let mut fails = |accesses: &[&Access]| !forms.separates(accesses, axis, separated);
    // Additions may collide with each other, so the other access must be something else.
    let mut others = group.iter().copied().filter(|other| !other.kind.adds() || write.kind == AccessKind::Write);
    let other = match write.kind {
        AccessKind::Write if fails(&[write]) => write,
        _ => others.clone().find(|other| fails(&[write, other])).or(others.next_back()).unwrap_or(write),
    };
    let (name, variable) = (&write.name, &axis.variable);
    let error =
        write.place.diagnose(sources, format!("iterations with different `{variable}` may collide in `{name}`"));
    let (note, help) = if std::ptr::eq(write, other) {
        let help = if forms.has_unknown_stride(write, axis) {
            "`assert` that the stride is not zero, and keep what is added below it"
        } else {
            "if the stores add, write `a[index] += value`; make a scratch array inside the grid"
        };
        ("another iteration may store to the same element here", help)
    } else if other.kind == AccessKind::Read {
        ("another iteration may read the same element here", "read from one array and write to another")
    } else {
        ("another iteration may store to the same element here", "store in separate grids")
    };
    error.with_note(other.place.diagnose(sources, note)).with_help(format!(
        "index one axis by `{variable}` alike in every access, as in `{name}[{variable}]`; {help}; \
         or loop in order with `range`"
    ))
}
