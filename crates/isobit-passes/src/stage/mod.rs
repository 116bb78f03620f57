//! The step `stage`: copies what one iteration of a loop reads of an array, and reads the copy.
//!
//! The copy is cut to the array, so it reads nothing outside it. Every check stays where it was, so a read that would
//! have stopped the kernel still does, before it looks at the copy.

mod footprint;
mod lift;
mod marks;
mod tiles;

pub use marks::{mark_staged, unmark};

use crate::loops::{counted, is_parallel, plan};
use crate::memory::{Aliases, written};
use crate::{Machine, tidy};
use footprint::Survey;
use isobit_ir::range::Ranges;
use isobit_ir::{Binding, Function, Inst, InstData, Loop, Name, Nesting, Op, Order, Plan, Region, Value};
use marks::{Access, accesses};
use tiles::Copier;

/// What a block may have on every GPU.
const SHARED_BYTES: i128 = 48 << 10;
/// A thread keeps an independent loop of up to this many iterations to itself, as one of a register tile.
const TILE_ITERATIONS: i128 = 64;
/// The mark of the reads that are being staged. No array has this name.
const CHOSEN: &str = "";
const OWN_NAME: &str = "stage.auto";

/// An instruction, and which of its regions something lies in.
#[derive(Clone, Copy)]
struct Around {
    inst: Inst,
    region: Region,
}

pub fn stage(function: &Function, array: &Name, name: &Name, machine: Machine) -> Result<Function, String> {
    let mut staged = tidy(function);
    let Some(target) = find(&staged, name) else {
        return Err(format!(
            "`{name}` is a reduction, which takes its terms in its own order; stage at a loop around it"
        ));
    };
    let (nesting, mut reads) = (Nesting::new(&staged), accesses(&staged, target, array));
    let is_inside = |&value: &Value| nesting.is_inside(&staged, value, target);
    reads.retain(|read| is_inside(&read.element) && read.indices.iter().any(is_inside));
    if reads.is_empty() {
        return Err(format!("`{name}` reads no element of `{array}` that changes with it or inside it"));
    }
    let around = path(&staged, target);
    let threads = around.iter().map(|around| around.inst).find(|&inst| is_thread_loop(&staged[inst]));
    check_unchanged(&staged, &reads, threads.unwrap_or(target), array)?;
    let (mark, element) = (reads[0].mark, staged.element(reads[0].buffer));
    for mark in reads.iter().map(|read| read.mark).collect::<Vec<_>>() {
        staged[mark].op = Op::Element(CHOSEN.into());
    }
    if !machine.is_device {
        let has_lanes = |data: &InstData| plan(&data.op).lanes.is_some();
        let in_lanes = has_lanes(&staged[target]) || around.iter().any(|around| has_lanes(&staged[around.inst]));
        let lanes = (machine.has_vectors() && !in_lanes).then(|| machine.lanes(element.bytes()));
        return copy_at(&staged, target, array, Copier::Thread(lanes));
    }
    // Without a block's threads there is nobody to share a copy.
    let Some(team) = team(&staged, mark) else { return Ok(function.clone()) };
    let name = innermost_block_loop(&staged, target, mark).unwrap_or(name.clone());
    let (staged, target) = outside_threads(staged, &name)?;
    let staged = copy_at(&staged, target, array, Copier::Block(team))?;
    match shared_bytes(&staged, staged.body, false) {
        ..=SHARED_BYTES => Ok(staged),
        bytes => Err(too_large(&format!("{bytes} bytes with it"))),
    }
}

fn own_loop(plan: Plan) -> Loop {
    Loop { plan, ..Loop::new(OWN_NAME, Order::Independent) }
}

fn is_thread_loop(data: &InstData) -> bool {
    matches!(plan(&data.op).bind, Some(Binding::Thread(_)))
}

fn find(function: &Function, name: &Name) -> Option<Inst> {
    let mut found = None;
    function.walk(function.body, &mut |inst| {
        found = found.or(counted(function, inst).filter(|each| each.info.name == *name).map(|_| inst));
    });
    found
}

/// What lies around an instruction, from the outermost in.
fn path(function: &Function, target: Inst) -> Vec<Around> {
    let (nesting, mut path) = (Nesting::new(function), vec![]);
    function.walk(function.body, &mut |inst| {
        let holds = |&&region: &&Region| nesting.region_span(region).contains(&nesting.span(target).start);
        path.extend(function[inst].regions.iter().find(holds).map(|&region| Around { inst, region }));
    });
    path
}

fn loop_name(function: &Function, inst: Inst) -> Name {
    counted(function, inst).map_or("the reduction".into(), |each| each.info.name.clone())
}

/// `scope` is the loop for whose iterations the copy must stay true.
fn check_unchanged(function: &Function, reads: &[Access], scope: Inst, array: &Name) -> Result<(), String> {
    let (aliases, name) = (Aliases::new(function), loop_name(function, scope));
    // In a grid, arrays that were swapped are still different arrays.
    let mut loops = path(function, scope).into_iter().map(|around| around.inst).chain([scope]);
    let in_grid = loops.any(|inst| is_parallel(&function[inst]) && counted(function, inst).is_some());
    let is_read = |buffer| {
        reads
            .iter()
            .any(|read| read.buffer == buffer || !in_grid && aliases.class(read.buffer) == aliases.class(buffer))
    };
    if function.inst_contains(scope, &|data| written(function, data).any(is_read)) {
        return Err(format!(
            "`{array}` is written, or already staged, inside `{name}`, so a copy would go stale; stage it at a loop \
             that only reads it, and at outer loops first"
        ));
    }
    Ok(())
}

/// Puts the copies at the start of a loop's body, or before all the thread loops if it is one of them.
fn copy_at(function: &Function, target: Inst, array: &Name, copier: Copier) -> Result<Function, String> {
    let (reads, name) = (accesses(function, target, CHOSEN), loop_name(function, target));
    let Some(first) = reads.first() else { return Ok(function.clone()) };
    let chain: Vec<Inst> = path(function, first.mark).iter().map(|around| around.inst).chain([first.mark]).collect();
    let below = chain.iter().position(|&inst| inst == target).map_or(0, |place| place + 1);
    let point = chain[..below].iter().copied().find(|&inst| is_thread_loop(&function[inst])).unwrap_or(chain[below]);
    let survey = Survey::new(function, point);
    let parts = |read: &Access| [read.sizes, read.strides, &[read.buffer]].concat();
    if !reads.iter().flat_map(parts).all(|part| survey.is_known(part)) {
        return Err(format!("`{array}` is made inside `{name}`; stage it at a loop further in"));
    }
    let footprints = survey.footprints(&reads).map_err(|axis| {
        format!(
            "what `{name}` reads of `{array}` is not a box: the index on axis {axis} has no bounds that are known when \
             an iteration starts; index it by sums of loop variables, or stage it at a loop further in"
        )
    })?;
    if let Copier::Block(_) = copier
        && footprints.iter().any(|footprint| tiles::capacity(function, &survey, footprint) > SHARED_BYTES)
    {
        return Err(too_large(&format!("no such bound on what `{name}` reads of `{array}`")));
    }
    Ok(tidy(&tiles::copy_in(function, &survey, &footprints, point, array, copier)))
}

fn too_large(what: &str) -> String {
    format!(
        "a block's shared memory holds {SHARED_BYTES} bytes, and there would be {what}; split the loops that index the \
         array by smaller constant factors, and stage it at their outer parts"
    )
}

/// The threads that a schedule gives to the block that runs an instruction.
fn team(function: &Function, inst: Inst) -> Option<i64> {
    let ranges = Ranges::new(function);
    let loops = path(function, inst).into_iter().map(|around| around.inst);
    let counts = loops.filter(|&inst| is_thread_loop(&function[inst])).map(|inst| {
        let Plan { lanes, unroll, .. } = plan(&function[inst].op);
        let most = counted(function, inst).map_or(i128::MAX, |each| lift::most_iterations(&ranges, inst, each));
        (most / i128::from(lanes.unwrap_or(1)) / i128::from(unroll.unwrap_or(1))).max(1)
    });
    counts.reduce(i128::saturating_mul).map(|count| i64::from((count.clamp(32, 256) as u32).next_power_of_two()))
}

/// A copy belongs to one block, so it goes inside any loops between `target` and a read that blocks share.
fn innermost_block_loop(function: &Function, target: Inst, read: Inst) -> Option<Name> {
    let below = path(function, read).into_iter().skip_while(|around| around.inst != target);
    let outside_threads = below.take_while(|around| !is_thread_loop(&function[around.inst]));
    let loops = outside_threads.filter_map(|around| counted(function, around.inst)).map(|each| each.info);
    let spread = loops.filter(|info| info.plan.parallel || matches!(info.plan.bind, Some(Binding::Block(_))));
    spread.last().map(|info| info.name.clone())
}

/// Lifts the named loop out of the thread loops, after any others in the way. A thread loop stays where it is.
fn outside_threads(mut function: Function, name: &Name) -> Result<(Function, Inst), String> {
    loop {
        let target = find(&function, name).ok_or_else(|| format!("`{name}` never runs"))?;
        let (ranges, mut around) = (Ranges::new(&function), path(&function, target));
        around.drain(..around.iter().take_while(|around| !is_thread_loop(&function[around.inst])).count());
        if around.iter().any(|around| matches!(function[around.inst].op, Op::While | Op::Reduce(_))) {
            return Err(format!(
                "`{name}` lies in a `while` loop or a reduction, which a block's threads do not go through together; \
                 stage at a loop around that"
            ));
        }
        let must_move = |inst: Inst| {
            counted(&function, inst).filter(|_| !is_thread_loop(&function[inst])).is_some_and(|each| {
                let is_tile =
                    is_parallel(&function[inst]) && lift::most_iterations(&ranges, inst, each) <= TILE_ITERATIONS;
                inst == target || !is_tile
            })
        };
        let chain: Vec<Inst> = around.iter().map(|around| around.inst).chain([target]).collect();
        let Some(depth) = chain.iter().position(|&inst| must_move(inst)).filter(|&depth| depth > 0) else {
            return Ok((function, target));
        };
        function = tidy(&lift::lift(&function, &around[..depth], chain[depth])?);
    }
}

/// The most scratch that the block of any one launch has outside its thread loops.
fn shared_bytes(function: &Function, region: Region, in_launch: bool) -> i128 {
    let sizes = function[region].insts.iter().map(|&inst| match &function[inst] {
        data if is_thread_loop(data) => 0,
        InstData { op: Op::Scratch(length), results, .. } if in_launch => {
            i128::from(*length) * function.element(results[0]).bytes() as i128
        }
        data => data.regions.iter().map(|&inner| shared_bytes(function, inner, in_launch || is_parallel(data))).sum(),
    });
    if in_launch { sizes.sum() } else { sizes.max().unwrap_or(0) }
}
