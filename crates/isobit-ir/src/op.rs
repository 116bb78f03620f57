//! The operations. Each entry reads `(operands) -> results`; indices, sizes and offsets are `i64`.

use isobit_num::{Prim, Scalar};
use std::sync::Arc;

pub type Name = Arc<str>;

/// An index into [`Kernel::sites`](crate::Kernel::sites).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SiteId(pub u32);

impl SiteId {
    /// Not among the kernel's sites: there is no room for working memory that a pass has asked for.
    pub const SCRATCH: SiteId = SiteId(u32::MAX);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Lane by lane on vectors, where all operands have the result's lanes; only a `Select` may have a scalar condition.
    Prim(Prim),
    /// `(index) -> entry`, lane by lane. The index is an `i32`, taken modulo the table's length.
    Lookup(Arc<Table>),
    /// `(i32, i32) -> i32`, lane by lane: the product of their low halves plus that of their high ones, all signed.
    PairProducts,
    /// `(arguments) -> results` of a function in the module or the library. It cannot fail, and it has no effect but
    /// on the arrays that it is given.
    Call(Name),
    /// `(operands) -> result` of one float type, lane by lane: what the target itself has for a function. It is the one
    /// operation whose bits are not fixed. The interpreter computes it by the library's routine.
    Native(Native),
    /// `(holds, up to two scalars to report)`. Stops the kernel unless `holds`.
    Check(SiteId),

    /// `(condition) -> results`. Two regions without parameters; the one that runs yields the results.
    /// `rare` says that the first is a slow path.
    If { rare: bool },
    /// `(start, end, initial…) -> carried`. The region takes `(variable, carried…)` and yields `(carried…)`.
    /// The variable runs from `start` up to `end` by ones. Only a sequential loop carries values.
    For(Box<Loop>),
    /// `(initial…) -> carried`. The first region takes `(carried…)` and yields whether to go on. The second has no
    /// parameters, sees the values of the first, and yields `(carried…)`.
    While,
    /// `(count of each axis…) -> one result for each term`. The region takes each axis's variable, from 0, and yields
    /// the terms. It writes no array made outside it. Counts are not negative, and their product fits an `i64`.
    Reduce(Box<Reduce>),

    // Operations on arrays. Flattening removes them.
    /// `(index, size) -> index`. Adds `size` to a negative index if `wraps`; stops the kernel unless the outcome is
    /// in `0..size`. The report shows the two operands.
    Index { site: SiteId, wraps: bool },
    /// `(array, value, sizes…)`. Stores the value in every element. The sizes are the array's own.
    Fill,
    /// `(array, indices…) -> element`. The indices are in range, here and in `Store` and `Accumulate`.
    Load,
    /// `(array, value, indices…)`.
    Store,
    /// `(array, value, indices…)`: the `+=` that may collide. Converts the element to the value's type, adds, converts
    /// back, makes a NaN canonical, and stores. Flattening leaves it as `(buffer, value, offset)`.
    Accumulate,

    /// `(sizes…) -> array`, or `(length) -> buffer`. The elements are in row-major order, and unspecified until they
    /// are written. Sizes are in `0..=MAX_SIZE`. Stops the kernel if there is no room.
    Alloc(SiteId),

    // Operations that only passes make.
    /// `() -> array` of rank 1, or `-> buffer`: this many unspecified elements on the stack, until the region ends.
    Scratch(u32),
    /// `(element, array, indices…, sizes…) -> element`, unchanged. Tells a schedule where in the array of this name it
    /// was read. Flattening appends the array's strides, and scheduling removes it.
    Element(Name),
    /// `(array or buffer)` from `Alloc`, which gave the first reference. Counts one more.
    Retain,
    /// `(array or buffer)`. Drops a reference, and frees the memory with the last.
    Release,
    /// `(buffer, offset, mask if any) -> value`. The offset counts elements and may be negative. A vector is
    /// contiguous from a scalar offset, or gathered by a vector of `i64` or `i32` offsets. Only a vector has a mask; a lane that
    /// is off touches no memory and gives zero. Any byte but 0 reads as a true `bool`.
    Read,
    /// `(buffer, offset, value, mask if any)`, addressed as `Read`. Of lanes with one offset, the last wins.
    Write,
    /// `(buffer, offset) -> count` of the elements from there to the next address that is a multiple of this many bytes.
    ToBoundary(u32),
    /// `(buffer, offset, vector, bypasses)`: a contiguous `Write`, past the caches if `bypasses`. The address is then a
    /// multiple of this many bytes, which divides the vector's size.
    Stream(u32),
    /// `(buffer, offset)`: a hint that this element will be read. The offset need not be in range.
    Prefetch,
    /// `(number of a term) -> place` of that term when a sum takes the lanes of each leaf in bit-reversed order. Lowering
    /// the reductions removes it.
    Turn,
    /// `() -> count` of the threads that a launch may use. It is positive, and only speed depends on it.
    Threads,
    /// `(start, end, grain, captures…)`. Calls the named function as `(from, to, captures…)` on pieces that cover
    /// `start..end`, on any threads, and waits. Each `from` is `start` plus a multiple of `grain`, which is positive.
    Launch(Name),
    /// `() -> one result for each term`. The region takes a lane's number, below this power of two, and yields terms.
    /// Each is folded by its primitive: lane `j` with lane `j + half`, until one is left. The vectorizer removes it.
    Lanes(u32, Vec<Prim>),
    /// `(scalar) -> vector`.
    Splat,
    /// `() -> vector` of the integers 0, 1, 2, ….
    Iota,
    /// `(vector, lane) -> scalar`. The lane is in range.
    Extract,
    /// `(vector, lane, scalar) -> vector`.
    Insert,
    /// `(one or two vectors of one type) -> vector` of these lanes. The second's are numbered after the first's.
    Shuffle(Arc<[u32]>),
    /// `(vector of bool) -> bool`.
    Any,

    // Operations of code for a device. Each has a meaning on one thread too, which is what the interpreter runs.
    /// `(blocks x, y, z, threads x, y, z, captures…)`. Runs the named function as `(captures…)` on the device. The
    /// counts are positive, and its bound loops do all their work with fewer blocks too.
    Dispatch(Name),
    /// `() -> buffer`, as `Scratch`, but one for all the threads of a block.
    Shared(u32),
    /// `()`. A block's threads wait for each other, and then see each other's writes.
    Barrier,
    /// `() -> state`, over this many threads, which are a whole block and a power of two from 32. The first region
    /// takes a thread's number and yields its state. The second takes two states and yields them combined; it is
    /// commutative and has no effect. States meet at each of [`fold_distances`] in turn.
    Fold(u32),
    /// `(buffer, offset, value)`, on integers of 32 or 64 bits. Threads may add to one element at once.
    AtomicAdd,
}

impl Op {
    /// Whether the results depend on the operands alone, and computing them needlessly does no harm.
    pub fn is_pure(&self) -> bool {
        matches!(self, Op::Prim(_) | Op::Native(_) | Op::Lookup(_) | Op::PairProducts | Op::Element(_))
            || matches!(self, Op::Turn | Op::Splat | Op::Iota | Op::Shuffle(_) | Op::Any)
    }
}

/// What the numbers of two threads that meet in a `Fold` differ by, step by step. It is the contract's tree, with
/// sixteen threads to a leaf.
pub fn fold_distances(threads: u32) -> impl Iterator<Item = u32> {
    [8, 4, 2, 1].into_iter().chain((4..threads.ilog2()).map(|level| 1 << level))
}

/// A function at `native` accuracy, or under the `device` model.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Native {
    /// One of the contract's functions, `div` or `rcp64h`.
    pub function: Name,
    /// Whether it asks for the hardware's estimate, and not for the vendor's ordinary function.
    pub estimate: bool,
}

impl Native {
    /// What a call of this routine asks for, and in which type. `None` if the routine's bits are fixed.
    pub fn of_routine(name: &str) -> Option<(Native, Scalar)> {
        let (stem, level) = name.rsplit_once('_').filter(|(_, level)| matches!(*level, "native" | "device"))?;
        let (function, ty) = stem.rsplit_once('_')?;
        Some((Native { function: function.into(), estimate: level == "native" }, Scalar::from_name(ty)?))
    }

    /// The library's routine, for where there is nothing better.
    pub fn routine(&self, ty: Scalar) -> String {
        format!("{}_{ty}_{}", self.function, if self.estimate { "native" } else { "device" })
    }
}

/// Constant entries, as bits. Their count is a power of two.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Table {
    pub element: Scalar,
    pub entries: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Loop {
    /// What schedules call it, unique in the kernel. Empty for a loop that the compiler made.
    pub name: Name,
    pub order: Order,
    pub plan: Plan,
}

impl Loop {
    pub fn new(name: &str, order: Order) -> Loop {
        Loop { name: name.into(), order, plan: Plan::default() }
    }
}

/// What a loop's iterations ask of each other. Running them in order is always right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// A `range` loop.
    Sequential,
    /// A grid axis whose iterations may run in any order. In a user's grid, no name takes an array from outside it.
    Independent,
    /// A grid axis whose iterations meet only in `Accumulate`, on arrays that it uses in no other way.
    Colliding,
}

/// How a schedule runs a loop. It never bears on a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Plan {
    pub parallel: bool,
    /// Iterations in one vector.
    pub lanes: Option<u32>,
    /// Copies of the body in one trip.
    pub unroll: Option<u32>,
    pub bind: Option<Binding>,
}

/// Who shares a loop's iterations on a device, each taking every so many. Code around the loop is run by all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binding {
    /// The threads of the whole launch.
    Grid(Dim),
    Block(Dim),
    /// The threads of one block.
    Thread(Dim),
}

/// An axis of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Dim {
    X,
    Y,
    Z,
}

impl Dim {
    pub const ALL: [Dim; 3] = [Dim::X, Dim::Y, Dim::Z];

    pub fn name(self) -> &'static str {
        ["x", "y", "z"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reduce {
    pub kind: Reduction,
    /// One or more. Terms count in row-major order.
    pub axes: Vec<Axis>,
    /// Terms in one piece of work for a thread, where a schedule has split the reduction.
    pub chunk: Option<u64>,
    pub plan: Plan,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    /// As [`Loop::name`].
    pub name: Name,
}

/// A result has its term's type, except that a position is an `i64`. The extrema have at least one term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    /// The contract's tree, with each addition in the term's type, which is not `bool`.
    Sum,
    /// As `Sum`, but the region yields a first factor for each result, and then a second. A float product is fused
    /// with its addition to a lane. The sign of a zero result is left open.
    Dot,
    /// The exact sum of floats, rounded once.
    ExactSum,
    /// As `Prim::Min`. Terms are not `bool`, here or below.
    Min,
    Max,
    /// The position of the first NaN, or else of the first least term.
    ArgMin,
    ArgMax,
}
