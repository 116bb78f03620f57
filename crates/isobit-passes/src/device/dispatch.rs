//! Splits a kernel into a host program and the functions that it launches on a device.

use super::geometry::geometry;
use super::is_bound;
use super::is_threaded;
use super::parcel::Parcel;
use super::serial::SerialCode;
use crate::dead_code::remove_dead_code;
use crate::loops::plan;
use crate::outline::{captures, extract};
use crate::rewrite::{Pass, Rewriter, inputs};
use isobit_ir::{Binding, Build, Def, Function, Inst, Module, Nesting, Op, Region, SiteId, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

/// OpenCL promises room for only 128 arguments, and a buffer takes two.
const MOST_ARGUMENTS: usize = 96;

pub fn outline_dispatches(module: &mut Module) {
    let entry = &module.entry;
    let nesting = Nesting::new(entry);
    let mut last_uses = FxHashMap::from_iter(entry.results().iter().map(|&result| (result, u32::MAX)));
    entry.walk(entry.body, &mut |inst| {
        let mut note = |value: Value, point: u32| {
            last_uses.entry(value).and_modify(|last| *last = point.max(*last)).or_insert(point);
        };
        entry[inst].args.iter().for_each(|&arg| note(arg, nesting.span(inst).start));
        for &region in &entry[inst].regions {
            entry[region].yields.iter().for_each(|&value| note(value, nesting.region_span(region).end));
        }
    });
    let pass = Dispatches { nesting, last_uses, serial: SerialCode::find(entry), launches: vec![], on_device: false };
    let mut rewriter = Rewriter::new(entry, pass);
    let results = rewriter.rewrite_function();
    let (entry, pass) = rewriter.into_parts(&results);
    module.functions.extend(pass.launches);
    module.entry = remove_dead_code(&entry);
}

struct Dispatches {
    nesting: Nesting,
    /// By the points of `nesting`.
    last_uses: FxHashMap<Value, u32>,
    serial: SerialCode,
    launches: Vec<Function>,
    on_device: bool,
}

impl Pass for Dispatches {
    fn inst(this: &mut Rewriter<Self>, inst: Inst) {
        let data = &this.old[inst];
        match data.op {
            _ if this.pass.on_device => this.copy(inst),
            Op::For(_) if is_bound(data) => {
                let is_grid = matches!(plan(&data.op).bind, Some(Binding::Grid(_)));
                assert!(!is_grid || !this.old.inst_contains(inst, &is_threaded), "a grid's thread is not a block");
                let range = this.args(inst);
                let runs = this.lt(range[0], range[1]);
                let nesting = std::mem::take(&mut this.pass.nesting);
                this.when(runs, &[], |this| {
                    let geometry = geometry(this, inst, &nesting);
                    this.dispatch(&[inst], &geometry, &[]);
                    Values::new()
                });
                this.pass.nesting = nesting;
            }
            Op::Scratch(length) if this.pass.serial.captured.contains(&data.results[0]) => {
                let length = this.i64(length.into());
                this.copy_as(inst, Op::Alloc(SiteId::SCRATCH), &[length]);
            }
            _ => this.copy(inst),
        }
    }

    fn body(this: &mut Rewriter<Self>, region: Region) -> Values {
        let old = this.old;
        if this.pass.on_device {
            return this.copy_body(region);
        }
        let mut rest = &old[region].insts[..];
        while let Some(&inst) = rest.first() {
            let run = this.pass.serial.runs.remove(&inst);
            match &run {
                Some(run) => this.on_one_thread(run),
                None => this.rewrite_inst(inst),
            }
            rest = &rest[run.map_or(1, |run| run.len())..];
        }
        for &result in old[region].insts.iter().flat_map(|&inst| &old[inst].results) {
            if this.pass.serial.captured.contains(&result) {
                let buffer = this.get(result);
                this.effect(Op::Release, &[buffer]);
            }
        }
        this.get_all(&old[region].yields)
    }
}

impl Rewriter<'_, Dispatches> {
    fn on_one_thread(&mut self, run: &[Inst]) {
        let (old, end) = (self.old, self.pass.nesting.span(run[run.len() - 1]).end);
        let results = run.iter().flat_map(|&inst| old[inst].results.iter().copied());
        let outputs: Vec<Value> = results.filter(|result| self.pass.last_uses.get(result) >= Some(&end)).collect();
        let one = self.i64(1);
        self.dispatch(run, &[one; 6], &outputs);
    }

    /// Launches `insts`, and brings back `outputs`, which are scalars that they give.
    fn dispatch(&mut self, insts: &[Inst], geometry: &[Value], outputs: &[Value]) {
        let (old, own) = (self.old, FxHashSet::from_iter(insts.iter().copied()));
        let is_outside = |value: &Value| !matches!(old.def(*value), Def::Result(inst, _) if own.contains(&inst));
        let (given, recomputed) =
            captures(old, insts.iter().flat_map(|&inst| inputs(old, inst)).filter(is_outside).collect());
        let mut room =
            MOST_ARGUMENTS.saturating_sub(2 * given.iter().filter(|&&value| old.ty(value).is_memory()).count());
        let (direct, packed): (Vec<Value>, Vec<Value>) = given.iter().partition(|&&value| {
            old.ty(value).is_memory() || room.checked_sub(1).inspect(|&left| room = left).is_some()
        });
        let [sent, returned] = [&packed[..], outputs].map(|values| Parcel::new(values.iter().map(|&v| old.element(v))));

        let rebound: Vec<Value> = recomputed.iter().map(|&inst| old[inst].results[0]).chain(given).collect();
        self.pass.on_device = true;
        let mut function = extract(self, &rebound, |this| {
            direct.iter().for_each(|&capture| this.copy_param(capture));
            let (inbox, outbox) = (sent.params(this), returned.params(this));
            let unpacked = sent.unpack(this, &inbox);
            this.bind_all(&packed, &unpacked);
            recomputed.iter().chain(insts).for_each(|&inst| this.rewrite_inst(inst));
            let outputs = this.get_all(outputs);
            returned.pack(this, &outbox, &outputs);
            Values::new()
        });
        self.pass.on_device = false;
        function.name = format!("launch.{}", self.pass.launches.len() + 1).into();

        let (inbox, outbox, packed) = (sent.allocate(self), returned.allocate(self), self.get_all(&packed));
        sent.pack(self, &inbox, &packed);
        let args = [geometry, &self.get_all(&direct), &inbox, &outbox].concat();
        self.effect(Op::Dispatch(function.name.clone()), &args);
        let results = returned.unpack(self, &outbox);
        self.bind_all(outputs, &results);
        inbox.into_iter().chain(outbox).for_each(|buffer| self.effect(Op::Release, &[buffer]));
        self.pass.launches.push(function);
    }
}
