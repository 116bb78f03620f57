//! The runs on each target, schedule and thread count, and how their results compare.

use super::values::{Call, Named};
use super::{Settings, schedules};
use isobit::{Error, ErrorKind, Format, Number, Options, Result, Target};
use isobit_ir::{Bits, Numbers, Prim, Scalar};
use isobit_num::ExactSum;

/// Counts that divide the work differently, whatever the cores.
const THREAD_COUNTS: [usize; 3] = [1, 2, 5];

#[non_exhaustive]
pub struct Run {
    pub target: Target,
    /// Empty for the default.
    pub schedule: String,
    /// None on a device.
    pub threads: Option<usize>,
    pub verdict: Verdict,
}

/// How a run compares with the first.
#[non_exhaustive]
pub enum Verdict {
    /// It gave the same bits, or it stopped as the first did.
    Same,
    Differs(Difference),
    /// It stopped, and the first did not.
    Stops(Error),
    /// The first stopped, and it did not.
    Finishes,
}

#[non_exhaustive]
pub struct Difference {
    /// The first result that differs, and its first such element in row-major order.
    pub result: usize,
    pub element: usize,
    pub got: Number,
    /// The elements that differ, in all results.
    pub count: usize,
}

#[non_exhaustive]
pub struct LeftOut {
    pub target: Target,
    pub reason: String,
}

pub struct Comparison {
    pub runs: Vec<Run>,
    pub left_out: Vec<LeftOut>,
    pub results: Result<Vec<Named>>,
}

/// A comparison under way.
#[derive(Default)]
struct Trials {
    runs: Vec<Run>,
    left_out: Vec<LeftOut>,
    first: Option<Result<Vec<Named>>>,
}

pub fn compare(call: &Call, settings: &Settings) -> Result<Comparison> {
    let mut trials = Trials::default();
    let targets: Vec<Target> = match settings.target {
        Some(target) => target.probe().map(|_| vec![target])?,
        None => Target::runnable().collect(),
    };
    if settings.threads == Some(0) || settings.schedule.is_some() {
        // Refused here, before any long run.
        let options = settings.options.clone().threads(settings.threads.unwrap_or(1));
        call.kernel.emit(call.args(), &options.schedule(settings.schedule.clone().unwrap_or_default()), Format::Ir)?;
    }
    trials.interpret(call, settings.budget())?;
    for target in targets.into_iter().filter(|&target| target != Target::Interp) {
        match target.probe().and_then(|_| trials.try_target(call, target, settings)) {
            Err(error) if error.kind() == ErrorKind::Unavailable && settings.target.is_none() => {
                trials.left_out.push(LeftOut { target, reason: error.message().into() });
            }
            other => other?,
        }
    }
    if trials.first.is_none() {
        trials.left_out.retain(|left| left.target != Target::Interp);
        trials.interpret(call, u64::MAX)?;
    }
    let Trials { runs, left_out, first } = trials;
    Ok(Comparison { runs, left_out, results: first.expect("the interpreter runs where nothing else does") })
}

impl Trials {
    fn interpret(&mut self, call: &Call, budget: u64) -> Result<()> {
        let mut numbers = Metered { left: budget };
        let results = call.make(|args| call.reference.interpret_with(&mut numbers, args));
        if results.is_err() && numbers.is_spent() {
            let reason = "too slow on inputs of this size; more effort would include it".into();
            self.left_out.push(LeftOut { target: Target::Interp, reason });
            return Ok(());
        }
        self.note(Target::Interp, "", Some(1), results)
    }

    fn try_target(&mut self, call: &Call, target: Target, settings: &Settings) -> Result<()> {
        let options = settings.options.clone().target(target);
        let mut counts = settings.threads.map_or(THREAD_COUNTS.to_vec(), |threads| vec![1, threads]);
        counts.dedup();
        let most = &counts[counts.len() - 1..];
        let others = match &settings.schedule {
            Some(schedule) => vec![schedule.clone()],
            None => accepted_schedules(call, target, &options)?,
        };
        let default = (String::new(), if target.is_device() { most } else { &counts });
        for (schedule, counts) in [default].into_iter().chain(others.into_iter().map(|schedule| (schedule, most))) {
            for &threads in counts {
                let compiled =
                    call.kernel.compile(call.args(), &options.clone().schedule(&schedule).threads(threads))?;
                let results = call.make(|args| compiled.call(args));
                self.note(compiled.target(), &schedule, (!target.is_device()).then_some(threads), results)?;
            }
        }
        Ok(())
    }

    fn note(&mut self, target: Target, steps: &str, threads: Option<usize>, results: Result<Vec<Named>>) -> Result<()> {
        let verdict = match (&self.first, &results) {
            (_, Err(error)) if error.kind() != ErrorKind::Stopped => return Err(error.clone()),
            (None, _) | (Some(Err(_)), Err(_)) => Verdict::Same,
            (Some(Ok(first)), Ok(results)) => first_difference(first, results).map_or(Verdict::Same, Verdict::Differs),
            (Some(Ok(_)), Err(error)) => Verdict::Stops(error.clone()),
            (Some(Err(_)), Ok(_)) => Verdict::Finishes,
        };
        self.runs.push(Run { target, schedule: steps.into(), threads, verdict });
        self.first.get_or_insert(results);
        Ok(())
    }
}

/// Each candidate, without the steps of nests for which the compiler refuses them.
fn accepted_schedules(call: &Call, target: Target, options: &Options) -> Result<Vec<String>> {
    let is_accepted = |steps: &str| {
        let options = options.clone().schedule(steps).stop_after("schedule");
        match call.kernel.emit(call.args(), &options, Format::Ir) {
            Err(error) if error.kind() == ErrorKind::Schedule => Ok(false),
            other => other.map(|_| true),
        }
    };
    let mut accepted = vec![];
    for nests in schedules::candidates(
        &call.kernel.search_space(call.args(), &options.clone().schedule(""))?,
        target.is_device(),
    ) {
        let mut kept = nests.clone();
        if !is_accepted(&kept.join("; "))? {
            kept.clear();
            for steps in nests {
                kept.push(steps);
                if !is_accepted(&kept.join("; "))? {
                    kept.pop();
                }
            }
        }
        accepted.extend((!kept.is_empty()).then(|| kept.join("; ")));
    }
    Ok(accepted)
}

/// Results have the same types and shapes on every target, since one function computes those for all.
fn first_difference(first: &[Named], other: &[Named]) -> Option<Difference> {
    let unequal = first.iter().zip(other).enumerate().filter(|(_, (a, b))| a.array.bytes() != b.array.bytes());
    let mut differing = unequal.flat_map(|(result, (a, b))| {
        let pairs = a.array.numbers().zip(b.array.numbers()).enumerate();
        pairs.filter(|(_, (a, b))| a.bits() != b.bits()).map(move |(element, (_, got))| (result, element, got))
    });
    let (result, element, got) = differing.next()?;
    Some(Difference { result, element, got, count: 1 + differing.count() })
}

/// The contract's arithmetic, for a number of operations.
struct Metered {
    left: u64,
}

impl Numbers for Metered {
    type Number = u64;
    type ExactSum = ExactSum;

    fn number(_ty: Scalar, bits: u64) -> u64 {
        bits
    }

    fn bits(_ty: Scalar, number: &u64) -> u64 {
        *number
    }

    fn apply(&mut self, prim: Prim, from: Scalar, to: Scalar, args: [&u64; 3]) -> u64 {
        self.left = self.left.saturating_sub(1);
        Bits.apply(prim, from, to, args)
    }

    fn add_exactly(&mut self, sum: &mut ExactSum, ty: Scalar, term: &u64) {
        Bits.add_exactly(sum, ty, term);
    }

    fn round_sum(&mut self, sum: &ExactSum, ty: Scalar) -> u64 {
        Bits.round_sum(sum, ty)
    }

    fn load(&mut self, _at: isobit_ir::Address, _ty: Scalar, bits: u64) -> u64 {
        self.left = self.left.saturating_sub(2);
        bits
    }

    fn is_spent(&self) -> bool {
        self.left == 0
    }
}
