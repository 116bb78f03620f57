//! A function's loop nests, as a search over schedules sees them.

use super::names::{make_unique, names_of};
use super::nest::interchangeable;
use crate::loops::{counted, is_parallel};
use isobit_ir::{Function, Inst, Name, Op, Region};

/// An outermost grid or reduction.
#[derive(Clone, Debug)]
pub struct SurveyedNest {
    /// From the outside in.
    pub loops: Vec<SurveyedLoop>,
    /// So many of the first loops may take any order. A reduction has one.
    pub axes: usize,
}

impl SurveyedNest {
    /// Whether the compiler has made it from one of the kernel's named loops, which it keeps too.
    pub fn is_copy(&self) -> bool {
        let name = &self.loops[0].name;
        name.contains(".checked") || name.contains(".auto") && !name.starts_with("loop.auto")
    }
}

#[derive(Clone, Debug)]
pub struct SurveyedLoop {
    pub name: Name,
    pub is_reduction: bool,
    /// Whether it may be vectorized or shared among threads.
    pub is_parallel: bool,
    /// The most iterations that it can have, if that is known.
    pub count: Option<i128>,
}

/// The nests outside slow paths, of a function that is about to be scheduled.
pub fn survey(function: &Function) -> Vec<SurveyedNest> {
    let (mut function, mut nests) = (function.clone(), vec![]);
    make_unique(&mut function);
    visit(&function, function.body, &mut |inst| {
        if !is_parallel(&function[inst]) {
            return true;
        }
        let mut loops = Vec::from_iter(describe(&function, inst));
        for &region in &function[inst].regions {
            visit(&function, region, &mut |inner| {
                loops.extend(describe(&function, inner));
                true
            });
        }
        nests.push(SurveyedNest { loops, axes: interchangeable(&function, inst).len().max(1) });
        false
    });
    nests
}

/// Goes into each instruction for which `enter` says so.
fn visit(function: &Function, region: Region, enter: &mut impl FnMut(Inst) -> bool) {
    for &inst in &function[region].insts {
        let data = &function[inst];
        if enter(inst) {
            let usual = data.regions.iter().skip(usize::from(data.op == Op::If { rare: true }));
            usual.for_each(|&inner| visit(function, inner, enter));
        }
    }
}

fn describe(function: &Function, inst: Inst) -> Option<SurveyedLoop> {
    let data = &function[inst];
    Some(SurveyedLoop {
        name: names_of(&data.op).into_iter().next()?,
        is_reduction: matches!(data.op, Op::Reduce(_)),
        is_parallel: is_parallel(data),
        count: counted(function, inst).and_then(|each| each.largest_count(function)),
    })
}
