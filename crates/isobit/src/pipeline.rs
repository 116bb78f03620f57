//! The way from a kernel, whose bits are fixed, to the form that the emitters take.

use isobit_ir::{Function, Kernel, Library, Module, Type, verify_module};
use isobit_passes::{self as passes, Machine, Schedule, ScheduleError, tidy};
use std::fmt;

type Pass = fn(&mut Lowering) -> Result<(), ScheduleError>;

/// The passes, in the order in which they run.
const PIPELINE: &[(&str, Pass)] = &[
    ("simplify", |it| {
        it.module.entry = passes::mark_staged(it.kernel, it.request.schedule)?;
        it.each(tidy)
    }),
    ("fuse", |it| it.entry(|it| passes::fuse(&it.module.entry, it.has_rows()))),
    ("fills", |it| it.each(passes::drop_fills)),
    ("neighbours", |it| match passes::join_neighbours(&it.module.entry, it.request.schedule) {
        Some(joined) => it.entry(|_| tidy(&joined)),
        None => Ok(()),
    }),
    ("copies", |it| {
        it.entry(|it| passes::copy_integer_targets(&it.module.entry, it.request.schedule, it.request.machine))
    }),
    ("bounds", |it| it.each(|function| passes::drop_unread_arrays(&tidy(&passes::remove_bounds_checks(function))))),
    ("speculate", |it| {
        it.entry(|it| passes::speculate_loads(&it.module.entry, &it.kernel.params, it.request.schedule))
    }),
    ("windows", |it| it.each(passes::count_windows_from_zero)),
    ("waves", |it| {
        let Request { unit_axes, schedule, machine, .. } = *it.request;
        it.entry(|it| passes::tile_time(&it.module.entry, unit_axes, schedule, machine))
    }),
    ("buffers", |it| it.entry(|it| passes::assign_buffers(&it.module.entry, &it.kernel.shapes))),
    ("flatten", |it| {
        it.module.entry = tidy(&passes::flatten(&it.module.entry, it.request.unit_axes));
        passes::link_array_routines(&mut it.module, it.request.library, it.request.machine);
        Ok(())
    }),
    ("collisions", |it| it.each_for_machine(|function, machine| tidy(&passes::order_collisions(function, machine)))),
    ("promote", |it| it.entry(|it| passes::promote_elements(&it.module.entry, it.request.schedule))),
    ("recurrences", |it| it.entry(|it| passes::carry_recurrences(&it.module.entry, it.request.schedule))),
    ("integer_sums", |it| {
        it.entry(|it| passes::shorten_integer_sums(&it.module.entry, it.request.schedule, it.request.machine))
    }),
    ("independence", |it| {
        it.each(passes::mark_independent)?;
        it.on_device(|function| tidy(&passes::store_heavy_terms(function)))
    }),
    ("schedule", |it| {
        let (written, Request { schedule, machine, .. }) = (passes::loop_names(&it.kernel.function), *it.request);
        (it.module.entry, it.applied) = passes::apply_schedule(&it.module.entry, schedule, &written, machine)?;
        Ok(())
    }),
    ("panels", |it| it.each_for_machine(passes::pack_panels)),
    ("sweeps", |it| it.each_for_machine(passes::sweep_columns)),
    ("place", |it| {
        let library = it.request.library;
        it.on_device(|function| passes::place(&tidy(&passes::inline_array_routines(function, library))))
    }),
    ("reductions", |it| {
        it.module.entry = passes::lower_reductions(&it.module.entry, it.request.machine);
        passes::link_array_routines(&mut it.module, it.request.library, it.request.machine);
        Ok(())
    }),
    ("unroll", |it| it.each_for_machine(|function, machine| tidy(&passes::unroll(function, machine)))),
    ("borders", |it| it.each_for_machine(|function, machine| tidy(&passes::peel_borders(function, machine)))),
    ("library", |it| {
        passes::inline_and_legalize(&mut it.module, it.request.library, it.request.machine);
        Ok(())
    }),
    ("hoist", |it| it.each(|function| passes::hoist(&passes::simplify(function)))),
    ("vectorize", |it| it.each_for_machine(|function, machine| tidy(&passes::vectorize(function, machine)))),
    ("outline", |it| {
        if it.request.machine.is_device {
            it.module.entry = passes::place_barriers(&it.module.entry);
            passes::outline_dispatches(&mut it.module);
            return it.entry(|it| passes::reuse_buffers(&it.module.entry));
        }
        passes::outline(&mut it.module);
        it.each(|function| passes::share_scratch(&passes::reuse_buffers(function)))
    }),
];

/// The names of the passes, in the order in which they run. They are for finding bugs, and may change in any release.
pub const PASSES: &[&str] = &{
    let (mut names, mut number) = ([""; PIPELINE.len()], 0);
    while number < names.len() {
        names[number] = PIPELINE[number].0;
        number += 1;
    }
    names
};

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub machine: Machine,
    /// For each array parameter and then each returned array, the axis whose stride is one element.
    pub unit_axes: &'a [Option<usize>],
    pub schedule: &'a Schedule,
    pub library: &'a dyn Library,
    /// One of [`PASSES`].
    pub stop_after: Option<&'a str>,
    /// Whether to run the verifier after every pass, and not only after the last.
    pub verify: bool,
}

pub struct Lowered {
    pub module: Module,
    /// The steps that were applied, the default ones included.
    pub schedule: Schedule,
}

#[derive(Debug)]
pub enum LowerError {
    Schedule(ScheduleError),
    Internal(String),
}

pub fn lower(kernel: &Kernel, request: &Request) -> Result<Lowered, LowerError> {
    let module = Module { entry: kernel.function.clone(), functions: vec![] };
    let mut lowering = Lowering { kernel, request, module, applied: Schedule::default() };
    let last = PASSES.iter().position(|&name| request.stop_after == Some(name)).unwrap_or(PASSES.len() - 1);
    for (number, (name, pass)) in PIPELINE[..=last].iter().enumerate() {
        pass(&mut lowering).map_err(LowerError::Schedule)?;
        if request.verify || number == last {
            verify_module(&lowering.module, request.library)
                .map_err(|error| LowerError::Internal(format!("after the pass `{name}`: {error}")))?;
        }
    }
    Ok(Lowered { module: lowering.module, schedule: lowering.applied })
}

struct Lowering<'a> {
    kernel: &'a Kernel,
    request: &'a Request<'a>,
    module: Module,
    applied: Schedule,
}

impl Lowering<'_> {
    fn entry(&mut self, pass: impl FnOnce(&Self) -> Function) -> Result<(), ScheduleError> {
        self.module.entry = pass(self);
        Ok(())
    }

    /// Whether it is for a processor, with the last axis of every array contiguous.
    fn has_rows(&self) -> bool {
        let function = &self.kernel.function;
        let ranks = function.params().iter().chain(function.results()).filter_map(|&value| match function.ty(value) {
            Type::Array(_, rank) => Some(usize::from(rank)),
            _ => None,
        });
        !self.request.machine.is_device
            && ranks.zip(self.request.unit_axes).all(|(rank, &axis)| axis == rank.checked_sub(1))
    }

    fn on_device(&mut self, pass: impl Fn(&Function) -> Function) -> Result<(), ScheduleError> {
        if self.request.machine.is_device { self.each(pass) } else { Ok(()) }
    }

    fn each(&mut self, pass: impl Fn(&Function) -> Function) -> Result<(), ScheduleError> {
        self.each_for_machine(|function, _| pass(function))
    }

    fn each_for_machine(&mut self, pass: impl Fn(&Function, Machine) -> Function) -> Result<(), ScheduleError> {
        for function in std::iter::once(&mut self.module.entry).chain(&mut self.module.functions) {
            *function = pass(function, self.request.machine);
        }
        Ok(())
    }
}

impl fmt::Display for LowerError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            LowerError::Schedule(error) => error.fmt(f),
            LowerError::Internal(message) => f.write_str(message),
        }
    }
}
