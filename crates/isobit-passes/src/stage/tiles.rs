//! Copies each footprint into a tile, in row-major order, and reads from there.

use super::footprint::{Edge, Footprint, Span, Survey};
use super::{OWN_NAME, own_loop};
use crate::device::THREADS;
use crate::rewrite::{Pass, Rewriter, rewrite};
use crate::shorthand::{allocate, only_if, read, release, scaled, scratch, write};
use isobit_ir::range::Poly;
use isobit_ir::{Build, Function, Inst, Loop, Name, Op, Order, Plan, Prim, Region, Scalar, Value, Values};
use rustc_hash::FxHashMap;

/// On a CPU a larger tile goes on the heap.
const STACK_BYTES: i128 = 64 << 10;
/// On the heap, a longer span that cannot be cut to the array's size gives way to the whole axis.
const SHORT_SPAN: i128 = 256;
/// A tile's row of a multiple of this many elements gets one more, so that a column lies in all of a device's banks.
const BANKS: i128 = 32;

/// Who makes the copy.
#[derive(Clone, Copy)]
pub enum Copier {
    /// One thread, with vectors of this many lanes.
    Thread(Option<u32>),
    /// A block of this many threads.
    Block(i64),
}

/// A constant that the elements of a footprint never pass.
pub fn capacity(function: &Function, survey: &Survey, footprint: &Footprint) -> i128 {
    capacities(function, survey, footprint).into_iter().fold(1, i128::saturating_mul)
}

fn capacities(function: &Function, survey: &Survey, footprint: &Footprint) -> Vec<i128> {
    let axes = footprint.spans.iter().zip(footprint.reads[0].0.sizes);
    axes.map(|(span, &size)| match span {
        Some(span) => survey.capacity(span),
        None => function.integer(size).map_or(i128::MAX, |size| size.max(1)),
    })
    .collect()
}

/// The copies go before `point`. The reads from them are marked as `array`'s again, for a loop further in to stage.
pub fn copy_in(
    function: &Function,
    survey: &Survey,
    footprints: &[Footprint],
    point: Inst,
    array: &Name,
    copier: Copier,
) -> Function {
    let (reads, on_heap) = (FxHashMap::default(), vec![]);
    rewrite(function, Tiles { survey, footprints, point, array, copier, reads, on_heap })
}

struct Tiles<'a> {
    survey: &'a Survey<'a>,
    footprints: &'a [Footprint<'a>],
    point: Inst,
    array: &'a Name,
    copier: Copier,
    /// By mark: the tile, and the old value of the position along each axis.
    reads: FxHashMap<Inst, (Tile, Vec<Value>)>,
    on_heap: Vec<Value>,
}

#[derive(Clone)]
struct Tile {
    buffer: Value,
    axes: Vec<TileAxis>,
}

#[derive(Clone)]
struct TileAxis {
    /// The position in the array of the tile's first element.
    origin: Value,
    /// The same by old values, where that lets most of a position's terms cancel.
    first: Option<Poly>,
    length: Value,
    pitch: Value,
    edge: Edge,
    /// Those of the array.
    size: Value,
    stride: Value,
}

impl Pass for Tiles<'_> {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        if inst == this.pass.point {
            this.pass.footprints.iter().for_each(|footprint| this.stage(footprint));
        }
        match this.pass.reads.remove(&inst) {
            Some((tile, positions)) => this.read_tile(inst, &tile, &positions),
            None => this.copy(inst),
        }
    }

    fn body(this: &mut Rewriter<Self>, region: Region) -> Values {
        let yields = this.copy_body(region);
        if this.old[region].insts.contains(&this.pass.point) {
            let buffers = std::mem::take(&mut this.pass.on_heap);
            release(this, &buffers);
        }
        yields
    }
}

impl Rewriter<'_, Tiles<'_>> {
    /// A known value, at the point.
    fn early(&mut self, value: Value) -> Value {
        self.recompute(value, &|pass, value| !pass.survey.is_before(value), &mut Default::default())
    }

    fn early_polynomial(&mut self, poly: &Poly) -> Value {
        poly.atoms().for_each(|atom| _ = self.early(atom));
        self.polynomial(poly)
    }

    fn stage(&mut self, footprint: &Footprint) {
        let (old, survey, array) = (self.old, self.pass.survey, footprint.reads[0].0);
        let (element, is_shared) = (old.element(array.buffer), matches!(self.pass.copier, Copier::Block(_)));
        let is_small = is_shared || capacity(old, survey, footprint) <= STACK_BYTES / element.bytes() as i128;
        let (mut axes, mut whole, mut length) = (vec![], vec![], self.i64(1));
        for (axis, most) in capacities(old, survey, footprint).into_iter().enumerate().rev() {
            let [size, stride] = [array.sizes[axis], array.strides[axis]].map(|value| self.early(value));
            let (origin, first) = (self.i64(0), None);
            let all = TileAxis { origin, first, length: size, pitch: length, edge: Edge::Unread, size, stride };
            let tile_axis = match &footprint.spans[axis] {
                Some(span) if !is_small && self.can_cut(span) => self.cut(span, all),
                Some(span) if is_small || most <= SHORT_SPAN => {
                    let (origin, length) = (self.early_polynomial(&span.first), self.i64(most as i64));
                    TileAxis { origin, first: Some(span.first.clone()), length, edge: span.edge, ..all }
                }
                _ => {
                    whole.push(axis);
                    all
                }
            };
            let is_padded = is_shared && axis > 0 && axes.is_empty() && most % BANKS == 0;
            let room = self.with_int(Prim::Add, tile_axis.length, is_padded.into());
            length = self.mul(length, room);
            axes.insert(0, tile_axis);
        }
        let buffer = match self.integer(length).filter(|_| is_small) {
            Some(length) => scratch(self, element, length.max(1) as i64),
            None => {
                let buffer = allocate(self, element, length);
                self.pass.on_heap.push(buffer);
                buffer
            }
        };
        let (tile, source) = (Tile { buffer, axes }, self.get(array.buffer));
        match self.pass.copier {
            Copier::Thread(lanes) => self.copy_rows(&tile, source, lanes, &mut vec![]),
            Copier::Block(threads) => self.copy_together(&tile, source, threads),
        }
        for (access, positions) in &footprint.reads {
            let position = |axis: usize| if whole.contains(&axis) { access.indices[axis] } else { positions[axis] };
            self.pass.reads.insert(access.mark, (tile.clone(), (0..positions.len()).map(position).collect()));
        }
    }

    /// Whether the span ends where the array does, and its ends are computed without wrapping.
    fn can_cut(&self, span: &Span) -> bool {
        let ([first, last], (low, high)) =
            ([&span.first, &span.last].map(|end| self.pass.survey.ranges.interval_of(end)), Scalar::I64.range());
        span.edge == Edge::Unread && first.zip(last).is_some_and(|(first, last)| low <= first.low && last.high <= high)
    }

    fn cut(&mut self, span: &Span, all: TileAxis) -> TileAxis {
        let (first, last) = (self.early_polynomial(&span.first), self.early_polynomial(&span.last));
        let (zero, final_index) = (self.i64(0), self.with_int(Prim::Sub, all.size, 1));
        let (origin, last) = (self.clamped(first, zero, all.size), self.min(last, final_index));
        let end = self.with_int(Prim::Add, last, 1);
        TileAxis { origin, length: crate::loops::trip_count(self, origin, end), ..all }
    }

    fn clamped(&mut self, value: Value, low: Value, high: Value) -> Value {
        let value = self.max(value, low);
        self.min(value, high)
    }

    /// The places along a tile's axis that stand for an element of the array.
    fn filled(&mut self, axis: &TileAxis) -> (Value, Value) {
        let zero = self.i64(0);
        if axis.edge != Edge::Unread {
            let is_empty = self.eq(axis.size, zero);
            return (zero, self.select(is_empty, zero, axis.length));
        }
        let least = self.sub(zero, axis.length);
        let origin = self.clamped(axis.origin, least, axis.size);
        let (before, left) = (self.sub(zero, origin), self.sub(axis.size, origin));
        (self.max(before, zero), self.min(left, axis.length))
    }

    fn copy_element(&mut self, tile: &Tile, source: Value, places: &[Value]) {
        let zero = self.i64(0);
        let (mut from, mut to) = (zero, zero);
        for (axis, &place) in tile.axes.iter().zip(places) {
            let (position, last) = (self.add(axis.origin, place), self.with_int(Prim::Sub, axis.size, 1));
            let index = match axis.edge {
                Edge::Unread => position,
                Edge::Wraps => self.wrapped(position, axis.size),
                Edge::Clamps => self.clamped(position, zero, last),
            };
            let steps = (self.mul(index, axis.stride), self.mul(place, axis.pitch));
            (from, to) = (self.add(from, steps.0), self.add(to, steps.1));
        }
        let element = read(self, source, from);
        write(self, tile.buffer, to, element);
    }

    /// Division is slow, and only a halo needs it.
    fn wrapped(&mut self, position: Value, size: Value) -> Value {
        let [unsigned, limit] = [position, size].map(|value| self.bitcast(value, Scalar::U64));
        let is_outside = self.le(limit, unsigned);
        self.branch(is_outside, true, |this, is_outside| {
            Values::from_slice(&[if is_outside { this.apply(Prim::Mod, &[position, size]) } else { position }])
        })[0]
    }

    fn copy_rows(&mut self, tile: &Tile, source: Value, lanes: Option<u32>, places: &mut Vec<Value>) {
        let Some(axis) = tile.axes.get(places.len()) else { return self.copy_element(tile, source, places) };
        let plan = Plan { lanes: lanes.filter(|_| places.len() + 1 == tile.axes.len()), ..Plan::default() };
        let range = self.filled(axis);
        self.for_loop(own_loop(plan), range, &[], |this, place, _| {
            places.push(place);
            this.copy_rows(tile, source, lanes, places);
            Values::new()
        });
    }

    /// Neighbouring threads copy elements that are neighbours in the array.
    fn copy_together(&mut self, tile: &Tile, source: Value, threads: i64) {
        let mut order: Vec<usize> = (0..tile.axes.len()).rev().collect();
        order.sort_by_key(|&axis| self.integer(tile.axes[axis].stride) != Some(1));
        let count: i128 = tile.axes.iter().filter_map(|axis| self.integer(axis.length)).product();
        let ranges: Vec<(Value, Value)> = tile.axes.iter().map(|axis| self.filled(axis)).collect();
        let (zero, team, rounds) = (self.i64(0), self.i64(threads), self.i64((count as i64 + threads - 1) / threads));
        self.for_loop(
            own_loop(Plan { bind: Some(THREADS), ..Plan::default() }),
            (zero, team),
            &[],
            |this, thread, _| {
                this.for_loop(Loop::new(OWN_NAME, Order::Sequential), (zero, rounds), &[], |this, round, _| {
                    let number = scaled(this, round, threads, thread);
                    let (mut rest, mut exists) =
                        (this.cast(number, Scalar::U32), this.with_int(Prim::Lt, number, count));
                    let mut places = vec![zero; order.len()];
                    for &axis in &order {
                        let length = this.cast(tile.axes[axis].length, Scalar::U32);
                        let place = this.apply(Prim::Remainder, &[rest, length]);
                        (places[axis], rest) =
                            (this.cast(place, Scalar::I64), this.apply(Prim::Quotient, &[rest, length]));
                        let tests = [this.le(ranges[axis].0, places[axis]), this.lt(places[axis], ranges[axis].1)];
                        exists = tests.into_iter().fold(exists, |all, test| this.and(all, test));
                    }
                    only_if(this, exists, |this| this.copy_element(tile, source, &places));
                    Values::new()
                })
            },
        );
    }

    fn read_tile(&mut self, mark: Inst, tile: &Tile, positions: &[Value]) {
        let (mut offset, mut places) = (self.i64(0), vec![]);
        for (axis, &position) in tile.axes.iter().zip(positions) {
            let place =
                match axis.first.as_ref().and_then(|first| self.pass.survey.ranges.wrapped(position).minus(first)) {
                    Some(place) => self.polynomial(&place),
                    None => {
                        let position = self.get(position);
                        self.sub(position, axis.origin)
                    }
                };
            let step = self.mul(place, axis.pitch);
            offset = self.add(offset, step);
            places.push(place);
        }
        let mut args = vec![read(self, tile.buffer, offset), tile.buffer];
        args.extend(places);
        args.extend(tile.axes.iter().map(|axis| axis.length).chain(tile.axes.iter().map(|axis| axis.pitch)));
        self.copy_as(mark, Op::Element(self.pass.array.clone()), &args);
    }
}
