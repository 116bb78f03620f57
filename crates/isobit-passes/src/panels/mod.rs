//! Cuts a nest with register tiles into blocks for the cache and the threads.
//!
//! Each block first copies what all its rows read into a panel, in the order in which the tiles will read it. That
//! makes those reads contiguous and aligned, whatever the array's layout.

mod packing;
mod shared;

pub use shared::{Rows, SharedRead};

use crate::Machine;
use crate::loops::{Counted, counted, piece, pieces, plan, plan_mut, saturating_product, threaded, trip_count};
use crate::memory::Aliases;
use crate::rewrite::{Pass, Rewriter, rewrite};
use crate::schedule::{Nest, interchangeable};
use crate::shorthand::{read, release, scaled};
use isobit_ir::{Build, Function, Inst, Loop, Nesting, Op, Plan, Prim, Type, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};
use shared::bounds;

/// This many registers of data are a quarter to a half of a core's second-level cache.
const PANEL_REGISTERS: u32 = 8192;
const LEAST_PANEL_BYTES: u32 = 256 << 10;
/// Enough blocks that the threads finish together.
const BLOCKS_PER_THREAD: i128 = 8;
/// With fewer tiles than this in a block, copying the panel would take a noticeable share of the time.
const LEAST_TILES: i128 = 12;
/// With more slots than this, one strip of a panel takes megabytes.
const DEEP: i128 = 1 << 15;

pub fn pack_panels(function: &Function, machine: Machine) -> Function {
    let is_jammed = |plan: Plan| plan.unroll.is_some() && plan.lanes.is_none();
    if !machine.is_vector_cpu() || !function.contains(function.body, &|data| is_jammed(plan(&data.op))) {
        return function.clone();
    }
    let (nesting, aliases) = (Nesting::new(function), Aliases::new(function));
    let (columns, reads) = Default::default();
    rewrite(function, Panels { machine, nesting, aliases, columns, reads, is_plain: false })
}

struct Panels {
    machine: Machine,
    nesting: Nesting,
    aliases: Aliases,
    /// The column loops of the current block.
    columns: FxHashMap<Inst, Packed>,
    /// For each read of the current column: its panel, and its place there in the first slot.
    reads: FxHashMap<Inst, (SharedRead, Value, Value, u32)>,
    /// Whether loops are being copied without their vectors and tiles.
    is_plain: bool,
}

/// A vectorized loop in a jammed row.
struct Columns {
    inst: Inst,
    lanes: u32,
    reads: Vec<SharedRead>,
}

/// A panel is indexed by the strip of `lanes` columns, the slot in the inner loops, and the lane.
struct Packed {
    range: (Value, Value),
    panels: Vec<(SharedRead, Value)>,
}

struct Blocked {
    /// The last counts the rows.
    axes: Vec<Inst>,
    columns: Vec<Columns>,
    /// Whether a row is nothing but its columns, which can then be cut too.
    is_perfect: bool,
}

impl Pass for Panels {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        if this.pass.is_plain {
            let (mut op, args) = (this.old[inst].op.clone(), this.args(inst));
            plan_mut(&mut op).into_iter().for_each(|plan| (plan.lanes, plan.unroll) = (None, None));
            this.copy_as(inst, op, &args);
        } else if let Some(packed) = this.pass.columns.remove(&inst) {
            this.by_strips(inst, &packed);
        } else if let Some((shared, panel, first, lanes)) = this.pass.reads.remove(&inst) {
            let slot = this.slot(&shared.loops);
            let offset = scaled(this, slot, lanes.into(), first);
            let value = read(this, panel, offset);
            this.bind_results(inst, &[value]);
        } else if let Some(blocked) = this.pass.blocked(this.old, inst) {
            let is_thin = this.is_thin(&blocked);
            this.branch(is_thin, false, |this, is_thin| {
                if is_thin {
                    this.without_tiles(inst)
                } else {
                    this.in_blocks(&blocked)
                }
                Values::new()
            });
        } else {
            this.copy(inst);
        }
    }
}

impl Panels {
    fn blocked(&self, function: &Function, outermost: Inst) -> Option<Blocked> {
        let order = interchangeable(function, outermost);
        let plan_of = |inst: &Inst| plan(&function[*inst].op);
        let place = order.iter().position(|inst| plan_of(inst).unroll.is_some() || plan_of(inst).lanes.is_some())?;
        let (row, is_perfect) = (order[place], place + 1 < order.len());
        let is_short = counted(function, row)?.largest_count(function).is_some_and(|rows| rows < LEAST_TILES);
        if plan_of(&row).lanes.is_some() || is_short || !order.iter().any(|inst| plan_of(inst).parallel) {
            return None;
        }
        let rows = Rows { function, nesting: &self.nesting, aliases: &self.aliases, order: &order[..=place], row };
        let columns = function[function[row].regions[0]].insts.iter().filter_map(|&inst| {
            let (lanes, mut reads) = (plan_of(&inst).lanes?, rows.reads(inst)?.shared);
            reads.retain(|read| is_perfect || read.is_transposed());
            (!reads.is_empty()).then_some(Columns { inst, lanes, reads })
        });
        let columns: Vec<Columns> = columns.collect();
        (!columns.is_empty()).then(|| Blocked { axes: order[..=place].to_vec(), columns, is_perfect })
    }
}

impl<'f> Rewriter<'f, Panels> {
    fn parts(&self, inst: Inst) -> Counted<'f> {
        counted(self.old, inst).expect("an axis is a counted loop")
    }

    /// An old value of the nest, where the variables that it depends on are bound.
    fn recomputed(&mut self, value: Value, nest: Inst, done: &mut FxHashSet<Value>) -> Value {
        let old = self.old;
        self.recompute(value, &|pass, value| pass.nesting.is_inside(old, value, nest), done)
    }

    fn range_of(&mut self, inst: Inst, nest: Inst) -> (Value, Value) {
        let each = self.parts(inst);
        [each.start, each.end].map(|bound| self.recomputed(bound, nest, &mut FxHashSet::default())).into()
    }

    /// Whether the product is so thin and deep that a panel, which is whole strips wide, would dwarf its inputs.
    fn is_thin(&mut self, blocked: &Blocked) -> Value {
        let (columns, nest, row) = (&blocked.columns[0], blocked.axes[0], blocked.axes[blocked.axes.len() - 1]);
        if !blocked.is_perfect || self.depends_on_nest(columns, nest) {
            return self.bool(false);
        }
        let [rows, count] = [row, columns.inst].map(|axis| {
            let (start, end) = self.range_of(axis, nest);
            trip_count(self, start, end)
        });
        let (results, slots) = (saturating_product(self, rows, count), self.slots(&columns.reads[0].loops));
        let (is_small, is_shallow) =
            (self.with_int(Prim::Le, results, columns.lanes.into()), self.with_int(Prim::Le, slots, DEEP));
        let is_deep = self.not(is_shallow);
        self.and(is_small, is_deep)
    }

    fn without_tiles(&mut self, nest: Inst) {
        self.pass.is_plain = true;
        self.rewrite_inst(nest);
        self.pass.is_plain = false;
    }

    /// Whether the bounds of the inner loops do.
    fn depends_on_nest(&self, columns: &Columns, nest: Inst) -> bool {
        let mut limits = columns.reads.iter().flat_map(|read| &read.loops).flat_map(|&inst| bounds(self.old, inst));
        limits.any(|&bound| self.pass.nesting.is_inside(self.old, bound, nest))
    }

    fn in_blocks(&mut self, blocked: &Blocked) {
        let (old, nest, (zero, one)) = (self.old, blocked.axes[0], (self.i64(0), self.i64(1)));
        let (&row, outer) = blocked.axes.split_last().expect("there is a row axis");
        let ranges: Vec<(Value, Value)> = blocked.axes.iter().map(|&axis| self.range_of(axis, nest)).collect();
        let mut counts: Vec<Value> = ranges.iter().map(|&(start, end)| trip_count(self, start, end)).collect();
        let (rows, row_range) = (counts.pop().unwrap_or(one), ranges[outer.len()]);
        let cut = blocked.is_perfect.then(|| self.cut_columns(&blocked.columns[0], &blocked.axes)).flatten();
        counts.extend(cut.map(|(range, width)| {
            let columns = trip_count(self, range.0, range.1);
            pieces(self, columns, width)
        }));
        let others = counts.iter().fold(one, |product, &count| saturating_product(self, product, count));
        let height = self.block_height(rows, others, self.parts(row).info.plan.unroll.unwrap_or(1));
        counts.push(pieces(self, rows, height));
        let blocks = saturating_product(self, others, counts[counts.len() - 1]);

        self.for_loop(threaded(), (zero, blocks), &[], |this, mut rest, _| {
            let mut numbers = vec![];
            for &count in counts.iter().rev() {
                numbers.insert(0, this.apply(Prim::Remainder, &[rest, count]));
                rest = this.apply(Prim::Quotient, &[rest, count]);
            }
            for ((&axis, range), &number) in outer.iter().zip(&ranges).zip(&numbers) {
                let variable = this.add(range.0, number);
                this.bind(this.parts(axis).variable, variable);
            }
            let mut buffers = vec![];
            for columns in &blocked.columns {
                let range = match cut {
                    Some((range, width)) => piece(this, range, numbers[outer.len()], width),
                    None => this.range_of(columns.inst, nest),
                };
                let panels: Vec<_> =
                    columns.reads.iter().map(|read| (read.clone(), this.pack(columns, read, range, nest))).collect();
                buffers.extend(panels.iter().map(|panel| panel.1));
                this.pass.columns.insert(columns.inst, Packed { range, panels });
            }
            Nest::of(old, &blocked.axes).expect("the axes are a nest").prepare(this, &[row]);
            let (each, range) = (this.parts(row), piece(this, row_range, numbers[numbers.len() - 1], height));
            let info = Loop { plan: Plan { parallel: false, ..each.info.plan }, ..each.info.clone() };
            this.for_loop(info, range, &[], |this, variable, _| this.splice(each.body, &[variable]));
            release(this, &buffers);
            Values::new()
        });
    }

    /// The range of the columns, and how many go in a block. `None` if the inner loops depend on the outer axes.
    fn cut_columns(&mut self, columns: &Columns, axes: &[Inst]) -> Option<((Value, Value), Value)> {
        let (old, mut bytes) = (self.old, self.i64(0));
        if self.depends_on_nest(columns, axes[0]) {
            return None;
        }
        let most = (PANEL_REGISTERS * self.pass.machine.vector_bytes).max(LEAST_PANEL_BYTES);
        let most = self.i64(most.into());
        for read in &columns.reads {
            let slots = self.slots(&read.loops);
            let slots = self.min(slots, most);
            bytes = scaled(self, slots, old.element(old[read.inst].results[0]).bytes() as i64, bytes);
        }
        let bytes = self.with_int(Prim::Max, bytes, 1);
        let fitting = self.apply(Prim::Quotient, &[most, bytes]);
        let whole = self.with_int(Prim::And, fitting, -i128::from(columns.lanes));
        Some((self.range_of(columns.inst, axes[0]), self.with_int(Prim::Max, whole, columns.lanes.into())))
    }

    /// The rows in a block: whole tiles, and as many as leave enough blocks.
    fn block_height(&mut self, rows: Value, other_blocks: Value, tile_rows: u32) -> Value {
        let (threads, tile) = (self.op(Op::Threads, &[], Type::INDEX), self.i64(tile_rows.into()));
        let (wanted, others) =
            (self.with_int(Prim::Mul, threads, BLOCKS_PER_THREAD), self.with_int(Prim::Max, other_blocks, 1));
        let (blocks, tiles) = (pieces(self, wanted, others), pieces(self, rows, tile));
        let tiles = pieces(self, tiles, blocks);
        let tiles = self.with_int(Prim::Max, tiles, LEAST_TILES);
        self.mul(tiles, tile)
    }
}
