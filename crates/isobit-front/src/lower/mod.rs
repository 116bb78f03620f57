//! Types a function and lowers it to IR, in one walk over its syntax.
//!
//! A weak variable's type may be settled by an assignment that comes later. The walk then notes what it has learnt
//! and is repeated, until it learns nothing new. Only the last walk's IR and errors count.

mod annotations;
mod arrays;
mod assign;
mod branches;
mod calls;
mod carried;
mod casts;
mod compare;
mod complex;
mod convert;
mod elements;
mod elementwise;
mod entry;
mod expressions;
mod floats;
mod functions;
mod grids;
mod helpers;
mod intrinsics;
mod item;
mod iterables;
mod library;
mod loops;
mod missing;
mod models;
mod names;
mod narrow;
mod numpy;
mod operators;
mod packed;
mod paths;
mod random;
mod ranges;
mod rebinding;
mod reductions;
mod results;
mod settings;
mod snapshots;
mod statements;
mod tables;
mod types;
mod variables;
mod views;

pub use entry::{declaration, kernel, routine};
pub use library::is_library_member;
pub use ranges::Range;
pub use results::Return;
pub use settings::{Role, has_role};

use crate::diagnostic::{Diagnostic, Result};
use crate::independence::{Access, Grid};
use crate::limits::{EXPRESSION_STEPS, MAX_DEPTH, MAX_OPERATIONS, MAX_STEPS, OPERATION_STEPS};
use crate::numerics::Settings;
use crate::resolved::Operation;
use crate::scope::Context;
use crate::syntax::{Expr, FunctionDef, Refusal, Span};
use arrays::Arrays;
use isobit_ir::{Builder, Inst, Location, Name, Op, Site, SiteId, Source, Value};
use item::Item;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use std::sync::Arc;
use variables::{Inference, Slot, Variables};

/// How many of the calls that lead to an error are shown.
const SHOWN_CALLS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Kernel,
    /// A library routine: nothing is checked while it runs, and NaNs stay as they are.
    Routine,
}

struct Lowerer<'i> {
    b: Builder,
    mode: Mode,
    inference: &'i mut Inference,
    /// The first error that a later walk, which knows more types, may not meet.
    deferred: Option<Diagnostic>,
    depth: usize,
    sources: Vec<Source>,
    sites: Vec<Site>,

    frames: Vec<Frame>,
    variables: Variables,
    /// How often a variable or a size has been read. An expression that leaves it as it was is a constant.
    reads: usize,
    /// Module-level expressions that have been evaluated. Each is kept, so that its address stays its own.
    constants: FxHashMap<*const Expr, (Arc<Expr>, Item)>,
    tables: tables::Cache,
    loop_names: FxHashMap<Name, u32>,
    /// Conditions that went through `ib.rare`.
    rare: FxHashSet<Value>,
    /// Loop variables whose bounds are far from wrapping.
    small: FxHashSet<Value>,
    /// The range of each counter that numbers a range's trips from 0.
    trips: FxHashMap<Value, Range>,
    narrow: narrow::Narrow,

    /// For `explain`. One that a model's rule has taken in is `None`.
    operations: Vec<Option<(Location, Operation)>>,
    warnings: Vec<(Location, String)>,
    /// The last operation that a rule may join to its neighbour, and where it is written.
    joinable: Option<(Location, models::Joinable)>,
    /// The products that the `device` model may fuse wherever they are added.
    free_products: FxHashMap<Value, models::Joinable>,
    /// Results of `ftz`.
    flushed: FxHashSet<Value>,

    arrays: Arrays,
    extents: numpy::Extents,
    /// Whether types meet as in NumPy, with no cast asked for.
    is_numpy: bool,
    /// The array expression whose element is being computed.
    reading: Option<numpy::Birth>,
    /// The loops around the current place that run in order, outermost first.
    loop_starts: Vec<carried::LoopStart>,
    /// The grids and reductions around the current place, outermost first.
    parallel: Vec<grids::Parallel>,
    grids: Vec<Grid>,
    /// Every write, and each read inside a grid.
    accesses: Vec<Access>,
    /// The `Index` instructions inside the outermost open grid, with the array that each is for.
    grid_indices: Vec<(Inst, Value)>,
    returns: Vec<results::Return>,
}

/// A function being inlined, or a module-level expression being evaluated.
struct Frame {
    function: Option<Arc<FunctionDef>>,
    context: Context,
    source: u32,
    settings: Settings,
    caller: Option<Rc<Caller>>,
    /// Names this copy of the function in every walk.
    instance: u32,
    first_slot: Slot,
    names: FxHashMap<Name, Slot>,
    /// The sizes that the parameters' annotations bind.
    dims: Vec<(Name, Value)>,
    returns: Option<Item>,
    loops: Vec<loops::OpenLoop>,
}

struct Caller {
    note: String,
    place: Place,
}

/// A place in the source, with the calls that lead there.
#[derive(Clone)]
pub struct Place {
    at: Location,
    caller: Option<Rc<Caller>>,
}

impl Place {
    pub fn diagnose(&self, sources: &[Source], message: impl Into<String>) -> Diagnostic {
        let callers = std::iter::successors(self.caller.as_ref(), |caller| caller.place.caller.as_ref());
        let notes = callers.take(SHOWN_CALLS).map(|caller| Diagnostic::at(sources, caller.place.at, &caller.note));
        notes.fold(Diagnostic::at(sources, self.at, message), Diagnostic::with_note)
    }
}

impl<'i> Lowerer<'i> {
    fn new(name: &str, mode: Mode, context: &Context, inference: &'i mut Inference) -> Lowerer<'i> {
        let mut lowerer = Lowerer {
            b: Builder::new(name),
            mode,
            inference,
            deferred: None,
            depth: 0,
            sources: vec![],
            sites: vec![],
            frames: vec![],
            variables: Variables::default(),
            reads: 0,
            constants: FxHashMap::default(),
            tables: tables::Cache::default(),
            loop_names: FxHashMap::default(),
            rare: FxHashSet::default(),
            small: FxHashSet::default(),
            trips: FxHashMap::default(),
            narrow: narrow::Narrow::default(),
            operations: vec![],
            warnings: vec![],
            joinable: None,
            free_products: FxHashMap::default(),
            flushed: FxHashSet::default(),
            arrays: Arrays::default(),
            extents: numpy::Extents::default(),
            is_numpy: false,
            reading: None,
            loop_starts: vec![],
            parallel: vec![],
            grids: vec![],
            accesses: vec![],
            grid_indices: vec![],
            returns: vec![],
        };
        lowerer.push_frame(context, None);
        lowerer
    }

    fn frame(&self) -> &Frame {
        self.frames.last().expect("the first frame is never left")
    }

    fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the first frame is never left")
    }

    /// `note` is shown at the current place, under errors in the new frame.
    fn push_frame(&mut self, context: &Context, note: Option<String>) {
        let known = self.sources.iter().position(|source| Arc::ptr_eq(&source.text, &context.source.text));
        let source = known.unwrap_or(self.sources.len()) as u32;
        if known.is_none() {
            self.sources.push(Source::clone(&context.source));
        }
        let caller = note.map(|note| Rc::new(Caller { note, place: self.place() }));
        let instance = self.frames.last().map_or(0, |outer| self.inference.instance(outer.instance, self.b.at));
        self.frames.push(Frame {
            function: None,
            context: context.clone(),
            source,
            settings: Settings::default(),
            caller: caller.or_else(|| self.frames.last()?.caller.clone()),
            instance,
            first_slot: self.variables.len(),
            names: FxHashMap::default(),
            dims: vec![],
            returns: None,
            loops: vec![],
        });
    }

    /// Runs `lower` in a frame of its own.
    fn within<T>(
        &mut self,
        context: &Context,
        note: Option<String>,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (at, mark) = (self.b.at, self.variables.mark());
        self.push_frame(context, note);
        let outcome = self.nested(lower);
        self.frames.pop();
        self.variables.forget(mark);
        self.b.at = at;
        outcome
    }

    /// Runs `lower` one level deeper. All unbounded recursion comes through here.
    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend(EXPRESSION_STEPS)?;
        if self.depth == MAX_DEPTH {
            let message = "branches, calls and constants nest deeper here than the limit of 10,000";
            return Err(self.fail(message, "look values up in a table, and make sure that no import leads to itself"));
        }
        self.depth += 1;
        let outcome = lower(self);
        self.depth -= 1;
        outcome
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.inference.steps += steps;
        let operations = self.b.inst_count();
        if self.inference.steps + OPERATION_STEPS * operations > MAX_STEPS || operations > MAX_OPERATIONS {
            let message = "the kernel passes the limit of a million operations, with its helpers inlined";
            return Err(self.fail(message, "use loops for what repeats, or split the kernel"));
        }
        Ok(())
    }

    /// Sets the place of the instructions and errors that follow.
    fn locate(&mut self, span: Span) {
        self.b.at = Location { source: self.frame().source, start: span.start, end: span.end };
    }

    fn place(&self) -> Place {
        Place { at: self.b.at, caller: self.frame().caller.clone() }
    }

    fn fail(&self, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
        self.place().diagnose(&self.sources, message).with_help(help)
    }

    fn fail_at(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
        self.locate(span);
        self.fail(message, help)
    }

    fn refuse(&mut self, span: Span, refusal: &Refusal) -> Diagnostic {
        self.fail_at(span, refusal.message, refusal.help)
    }

    /// Reports an error only if the types turn out to be final.
    fn defer(&mut self, message: impl Into<String>, help: impl Into<String>) {
        if self.deferred.is_none() {
            self.deferred = Some(self.fail(message, help));
        }
    }

    fn site(&mut self, message: String, values: &[Value]) -> SiteId {
        let values = values.iter().map(|&value| self.b.element(value)).collect();
        self.sites.push(Site { at: self.b.at, message, values });
        SiteId(self.sites.len() as u32 - 1)
    }

    /// Stops the kernel unless `holds`. The message has `{0}` and `{1}` for the values.
    fn check(&mut self, holds: Value, message: String, values: &[Value]) {
        if self.mode == Mode::Kernel && self.b.constant(holds) != Some(1) {
            let site = self.site(message, values);
            self.b.effect(Op::Check(site), &[&[holds], values].concat());
        }
    }

    /// The value as a store, a result or a look at its bits sees it.
    fn observed(&mut self, value: Value) -> Value {
        if self.mode == Mode::Kernel { self.b.canonical(value) } else { value }
    }

    fn last_inst(&self) -> Inst {
        *self.b[self.b.current()].insts.last().expect("an instruction was just added")
    }
}
