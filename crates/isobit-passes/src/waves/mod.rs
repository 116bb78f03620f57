//! Takes several steps of a stencil in one pass over memory, and with two launches in all.
//!
//! The nests of a time loop are its stages. For a run of stages, each thread first takes a band of rows, which narrows
//! from stage to stage so that it needs nothing from its neighbours. It goes through the band as a wave, in which each
//! stage stays a little behind the one before. Then the threads fill in the seams between the bands. The first seam
//! joins the last rows to the first, so indices may wrap.
//!
//! Any two stages that meet in an element keep their order, so the arrays are updated in place, as written.

mod stages;

use crate::loops::{Counted, counted, in_order, is_parallel, piece, pieces, saturating_product, threaded, trip_count};
use crate::memory::Aliases;
use crate::rewrite::{Pass, Rewriter, rewrite};
use crate::schedule::names_of;
use crate::shorthand::{each, only_if, scaled};
use crate::{Machine, Schedule};
use isobit_ir::range::Ranges;
use isobit_ir::{Build, Function, Inst, Op, Prim, Type, Value, Values};
use rustc_hash::FxHashMap;
use stages::{FAR, Reader, Rows, TimeLoop};

/// A wave should fit a core's second-level cache, and if the rows are too long for that, its share of the third.
const WAVE_BYTES: [i64; 2] = [512 << 10, 4 << 20];
/// What a stage does at a time: enough to pay for starting it, and as many rows as are jammed.
const WINDOW_BYTES: i64 = 16 << 10;
const WINDOW_ROWS: i128 = 4;
const MAX_STAGES: i128 = 64;
/// A smaller band is not worth a thread.
const BAND_BYTES: i64 = 32 << 10;
const BANDS_PER_THREAD: i128 = 2;

/// `unit_axes` are as for [`crate::flatten`].
pub fn tile_time(function: &Function, unit_axes: &[Option<usize>], schedule: &Schedule, machine: Machine) -> Function {
    let arrays = function.params().iter().map(|&param| function.ty(param)).filter(|ty| ty.is_memory());
    let has_strided_rows =
        arrays.zip(unit_axes).any(|(ty, &axis)| matches!(ty, Type::Array(_, 2..)) && axis == Some(0));
    let repeats_nest = function.contains(function.body, &|data| {
        matches!(data.op, Op::For(_)) && !is_parallel(data) && function.contains(data.regions[0], &is_parallel)
    });
    if !machine.is_vector_cpu() || has_strided_rows || !repeats_nest || schedule.staged_arrays().next().is_some() {
        return function.clone();
    }
    let reader = Reader { function, ranges: Ranges::new(function), aliases: Aliases::new(function) };
    rewrite(function, Waves { reader, schedule, clipped: FxHashMap::default(), in_nest: false })
}

struct Waves<'a> {
    reader: Reader<'a>,
    schedule: &'a Schedule,
    /// The rows that a stage's loop is to take.
    clipped: FxHashMap<Inst, (Value, Value)>,
    in_nest: bool,
}

/// How the rows and the stages are cut.
struct Cuts {
    first: Value,
    rows: Value,
    bands: Value,
    /// In one run.
    stages: Value,
    window: Value,
}

/// One thread's work on a run of stages.
struct Tile {
    stages: (Value, Value),
    is_seam: Value,
    /// A band's edges. A seam lies before the second and after the first, which are mostly the same.
    edges: (Value, Value),
    window: (Value, Value),
}

impl Pass for Waves<'_> {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        let (old, data, in_nest) = (this.old, &this.old[inst], this.pass.in_nest);
        let is_rebuilt =
            |data: &isobit_ir::InstData| names_of(&data.op).iter().any(|name| this.pass.schedule.rebuilds(name));
        let found = (!in_nest).then(|| this.pass.reader.time_loop(inst)).flatten();
        let found = found.filter(|_| !old.inst_contains(inst, &is_rebuilt)).zip(counted(old, inst));
        this.pass.in_nest |= found.is_some() || is_parallel(data);
        let mut args = this.args(inst);
        if let Some((time_loop, each)) = found {
            let runs = this.lt(args[0], args[1]);
            let results = this.when(runs, &args[2..], |this| this.in_waves(&time_loop, each));
            this.bind_results(inst, &results);
        } else {
            if let Some((from, to)) = this.pass.clipped.remove(&inst) {
                (args[0], args[1]) = (this.max(args[0], from), this.min(args[1], to));
            }
            this.copy_as(inst, data.op.clone(), &args);
        }
        this.pass.in_nest = in_nest;
    }
}

impl Rewriter<'_, Waves<'_>> {
    fn in_waves(&mut self, time_loop: &TimeLoop, steps: Counted) -> Values {
        time_loop.prelude.iter().for_each(|&inst| self.copy(inst));
        let (cuts, initial) = (self.cuts(time_loop), self.get_all(steps.initial));
        let (zero, two, per_step) = (self.i64(0), self.i64(2), self.i64(time_loop.stages.len() as i64));
        let (start, end) = (self.get(steps.start), self.get(steps.end));
        let count = trip_count(self, start, end);
        let all = saturating_product(self, count, per_step);
        let runs = pieces(self, all, cuts.stages);
        self.for_loop(in_order(), (zero, runs), &initial, |this, run, carried| {
            let stages = piece(this, (zero, all), run, cuts.stages);
            let (first_step, last_step) =
                (this.apply(Prim::Quotient, &[stages.0, per_step]), pieces(this, stages.1, per_step));
            each(this, (zero, two), |this, phase| {
                this.for_loop(threaded(), (zero, cuts.bands), &[], |this, band, _| {
                    this.each_window(&cuts, stages, phase, band, |this, tile| {
                        this.steps(time_loop, steps, (first_step, last_step), carried, Some(tile));
                    });
                    Values::new()
                });
            });
            let finished = this.apply(Prim::Quotient, &[stages.1, per_step]);
            this.steps(time_loop, steps, (first_step, finished), carried, None)
        })
    }

    fn cuts(&mut self, time_loop: &TimeLoop) -> Cuts {
        let ((first, rows, mut is_safe), row_bytes) = (self.domain(time_loop), self.row_bytes(time_loop));
        for &doubt in &time_loop.doubts {
            let doubt = self.get(doubt);
            let holds = self.not(doubt);
            is_safe = self.and(is_safe, holds);
        }
        let [near, far, in_window, in_band] = [WAVE_BYTES[0], WAVE_BYTES[1], WINDOW_BYTES, BAND_BYTES].map(|bytes| {
            let bytes = self.i64(bytes);
            self.apply(Prim::Quotient, &[bytes, row_bytes])
        });
        let is_cramped = self.with_int(Prim::Lt, near, 8 * time_loop.reach);
        let in_wave = self.select(is_cramped, far, near);
        let (in_band, threads) = (self.with_int(Prim::Max, in_band, 1), self.op(Op::Threads, &[], Type::INDEX));
        let (most, bands) =
            (self.with_int(Prim::Mul, threads, BANDS_PER_THREAD), self.apply(Prim::Quotient, &[rows, in_band]));
        let bands = self.min(bands, most);
        let bands = self.with_int(Prim::Max, bands, 1);
        let width = self.apply(Prim::Quotient, &[rows, bands]);
        let half_width = self.with_int(Prim::Shr, width, 1);
        let spread = self.min(in_wave, half_width);
        let stages = self.with_int(Prim::Quotient, spread, time_loop.reach);
        let stages = self.with_int(Prim::Min, stages, MAX_STAGES);
        let one = self.i64(1);
        let has_room = self.lt(one, stages);
        let is_tiled = self.and(is_safe, has_room);
        let window = self.with_int(Prim::Max, in_window, WINDOW_ROWS);
        let (window, all) = (self.with_int(Prim::And, window, -WINDOW_ROWS), self.max(rows, one));
        Cuts {
            first,
            rows,
            bands,
            stages: self.select(is_tiled, stages, one),
            window: self.select(is_tiled, window, all),
        }
    }

    /// The first row and the number of rows, and whether they lie close together and within the period.
    fn domain(&mut self, time_loop: &TimeLoop) -> (Value, Value, Value) {
        let (mut first, mut end) = (self.i64(FAR as i64), self.i64(-FAR as i64));
        let mut most_rows = self.i64(MAX_STAGES as i64);
        for stage in &time_loop.stages {
            let (from, to) = match &stage.rows {
                Rows::Loops(loops) => [0, 1].map(|bound| self.get(self.old[loops[0]].args[bound])).into(),
                Rows::At(row) => {
                    let row = self.polynomial(row);
                    (row, self.with_int(Prim::Add, row, 1))
                }
            };
            let count = trip_count(self, from, to);
            most_rows = scaled(self, count, 2, most_rows);
            let (has_rows, earlier, later) = (self.lt(from, to), self.min(first, from), self.max(end, to));
            (first, end) = (self.select(has_rows, earlier, first), self.select(has_rows, later, end));
        }
        // One row that lies far from the others would make many empty windows.
        let rows = trip_count(self, first, end);
        let mut is_within = self.le(rows, most_rows);
        if let Some(period) = time_loop.period {
            let (zero, period) = (self.i64(0), self.get(period));
            let (starts_within, ends_within) = (self.le(zero, first), self.le(end, period));
            let is_in_period = self.and(starts_within, ends_within);
            is_within = self.and(is_within, is_in_period);
        }
        (first, rows, is_within)
    }

    /// An estimate, which is positive.
    fn row_bytes(&mut self, time_loop: &TimeLoop) -> Value {
        let (old, mut longest) = (self.old, self.i64(1));
        for stage in time_loop.stages.iter().filter(|stage| matches!(stage.rows, Rows::Loops(_))) {
            let (mut length, mut outer) = (self.i64(1), stage.nest);
            let is_known = |this: &Self, bound: Value| {
                let in_prelude = time_loop.prelude.iter().any(|&inst| old[inst].results.contains(&bound));
                in_prelude || !this.pass.reader.ranges.is_inside(bound, time_loop.inst)
            };
            while let Some(&inner) = old[old[outer].regions[0]].insts.iter().find(|&&inst| counted(old, inst).is_some())
                && old[inner].args[..2].iter().all(|&bound| is_known(self, bound))
            {
                let bounds = self.get_all(&old[inner].args[..2]);
                let count = trip_count(self, bounds[0], bounds[1]);
                (length, outer) = (saturating_product(self, length, count), inner);
            }
            longest = self.max(longest, length);
        }
        let longest = self.with_int(Prim::Min, longest, FAR);
        self.with_int(Prim::Mul, longest, time_loop.element_bytes.max(1) as i128)
    }

    fn each_window(
        &mut self,
        cuts: &Cuts,
        stages: (Value, Value),
        phase: Value,
        band: Value,
        body: impl FnOnce(&mut Self, &Tile),
    ) {
        let (zero, one, next) = (self.i64(0), self.i64(1), self.with_int(Prim::Add, band, 1));
        let [left, right, end] = [band, next, cuts.bands].map(|number| {
            let before = self.mul(number, cuts.rows);
            let before = self.apply(Prim::Quotient, &[before, cuts.bands]);
            self.add(cuts.first, before)
        });
        let (is_seam, is_first) = (self.eq(phase, one), self.eq(band, zero));
        let before_seam = self.select(is_first, end, left);
        let (edges, width) = ((left, self.select(is_seam, before_seam, right)), self.sub(right, left));
        let windows = pieces(self, width, cuts.window);
        let windows = self.select(is_seam, one, windows);
        each(self, (zero, windows), |this, number| {
            let window = piece(this, (left, right), number, cuts.window);
            body(this, &Tile { stages, is_seam, edges, window })
        });
    }

    /// Goes through some steps, counted from 0, and gives what they carry. Without a tile no stage runs.
    fn steps(
        &mut self,
        time_loop: &TimeLoop,
        steps: Counted,
        range: (Value, Value),
        carried: &[Value],
        tile: Option<&Tile>,
    ) -> Values {
        let (old, start) = (self.old, self.get(steps.start));
        let info = if tile.is_some() { steps.info.clone() } else { in_order() };
        self.for_loop(info, range, carried, |this, step, carried| {
            let variable = this.add(start, step);
            this.bind_all(&old[steps.body].params, &[&[variable], carried].concat());
            for &inst in old[steps.body].insts.iter().filter(|inst| !time_loop.prelude.contains(inst)) {
                match (time_loop.stages.iter().position(|stage| stage.inst == inst), tile) {
                    (None, _) => this.rewrite_inst(inst),
                    (Some(place), Some(tile)) => this.stage(time_loop, place, step, tile),
                    (Some(_), None) => {}
                }
            }
            this.get_all(&old[steps.body].yields)
        })
    }

    fn stage(&mut self, time_loop: &TimeLoop, place: usize, step: Value, tile: &Tile) {
        let (zero, one, two, offset) = (self.i64(0), self.i64(1), self.i64(2), self.i64(place as i64));
        let (stage, number) = (&time_loop.stages[place], scaled(self, step, time_loop.stages.len() as i64, offset));
        let (has_begun, goes_on) = (self.le(tile.stages.0, number), self.lt(number, tile.stages.1));
        let (is_in_run, parts) = (self.and(has_begun, goes_on), self.select(tile.is_seam, two, one));
        let (parts, age) = (self.select(is_in_run, parts, zero), self.sub(number, tile.stages.0));
        let lag = self.with_int(Prim::Mul, age, time_loop.reach);
        let (low, high) = (self.add(tile.edges.0, lag), self.sub(tile.edges.1, lag));
        let (from, to) = (self.sub(tile.window.0, lag), self.sub(tile.window.1, lag));
        let from = self.max(from, low);
        each(self, (zero, parts), |this, part| {
            let is_before = this.eq(part, zero);
            let seam = (this.select(is_before, high, tile.edges.0), this.select(is_before, tile.edges.1, low));
            let (from, to) = (this.select(tile.is_seam, seam.0, from), this.select(tile.is_seam, seam.1, to));
            let has_work = match &stage.rows {
                Rows::Loops(loops) => {
                    this.pass.clipped.extend(loops.iter().map(|&inst| (inst, (from, to))));
                    this.bool(true)
                }
                Rows::At(row) => {
                    let row = this.polynomial(row);
                    let (is_reached, is_before_end) = (this.le(from, row), this.lt(row, to));
                    this.and(is_reached, is_before_end)
                }
            };
            only_if(this, has_work, |this| this.rewrite_inst(stage.inst));
        });
    }
}
