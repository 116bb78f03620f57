//! `isobit bench`.

use super::Compilation;
use crate::arguments::Arguments;
use crate::failure::Failure;
use crate::values::Input;
use isobit::{Array, Compiled, Kernel};
use serde_json::json;
use std::io::Write;
use std::time::{Duration, Instant};

/// It bounds the memory for the times of a very short kernel.
const MAX_RUNS: usize = 1_000_000;

#[derive(clap::Args)]
pub struct Bench {
    #[command(flatten)]
    compilation: Compilation,
    /// The time to spend on runs, after one to warm up. There is always at least one
    #[arg(long, value_name = "S", default_value = "1", value_parser = parse_seconds)]
    seconds: Duration,
}

/// What a parameter was given.
struct Described<'k> {
    name: &'k str,
    element: &'static str,
    shape: Vec<usize>,
    seeded: bool,
}

struct Run {
    call: Duration,
    on_device: Option<Duration>,
}

impl Bench {
    pub fn execute(&self, stdout: &mut impl Write) -> Result<(), Failure> {
        let (kernel, loading) = timed(|| self.compilation.load())?;
        let mut arguments = Arguments::read(&kernel, &self.compilation.values)?;
        let seeded = arguments.seed_missing()?;
        let described = describe_inputs(&kernel, &arguments, &seeded);
        let (compiled, compiling) = timed(|| self.compilation.compile(&kernel, &arguments.args(), None))?;
        let runs = self.measure(&compiled, &mut arguments)?;

        let [fastest, median] = fastest_and_median(runs.iter().map(|run| run.call)).expect("there was a run");
        let on_device = fastest_and_median(runs.iter().filter_map(|run| run.on_device));
        let compile = milliseconds(loading + compiling);
        let (name, target, threads, runs) = (kernel.name(), compiled.target(), compiled.threads(), runs.len());
        if self.compilation.json {
            let entry = |input: &Described| json!({"name": input.name, "type": input.element, "shape": input.shape, "seeded": input.seeded});
            let report = json!({
                "kernel": name, "target": target.name(), "threads": threads, "runs": runs,
                "fastest_ms": fastest, "median_ms": median, "compile_ms": compile, "cached": compiled.is_cached(),
                "device_fastest_ms": on_device.map(|times| times[0]), "device_median_ms": on_device.map(|times| times[1]),
                "inputs": described.iter().map(entry).collect::<Vec<_>>(),
            });
            return Ok(writeln!(stdout, "{report}")?);
        }
        match on_device {
            Some(_) => writeln!(stdout, "{name} on {target}: {}", target.probe()?)?,
            None => writeln!(stdout, "{name} on {target}, {threads} thread{}", if threads == 1 { "" } else { "s" })?,
        }
        for Described { name, element, shape, seeded } in described {
            let shape = if shape.is_empty() { String::new() } else { format!("{shape:?}") };
            writeln!(stdout, "  {name}: {element}{shape}{}", if seeded { ", seeded" } else { "" })?;
        }
        writeln!(stdout, "fastest {fastest:12.4} ms")?;
        writeln!(stdout, "median  {median:12.4} ms of {runs} run{}", if runs == 1 { "" } else { "s" })?;
        if let Some([fastest, median]) = on_device {
            writeln!(stdout, "device  {fastest:12.4} ms fastest and {median:.4} ms median, without the transfers")?;
        }
        writeln!(stdout, "compile {compile:12.4} ms{}", if compiled.is_cached() { " from the cache" } else { "" })?;
        Ok(())
    }

    /// Every run starts from the same inputs: arrays that are written in place are restored between the timings.
    fn measure(&self, compiled: &Compiled, arguments: &mut Arguments) -> Result<Vec<Run>, Failure> {
        let mut results = compiled.allocate_results(&arguments.args())?;
        let mut out: Vec<_> = results.iter_mut().map(Array::view_mut).collect();
        let originals: Vec<Vec<u8>> = written(compiled, arguments).map(|array| array.bytes().to_vec()).collect();
        let mut run = || {
            for (array, original) in written(compiled, arguments).zip(&originals) {
                array.bytes_mut().copy_from_slice(original);
            }
            let mut args = arguments.args();
            timed(|| Ok(compiled.call_timed(&mut args, &mut out)?))
                .map(|((_, on_device), call)| Run { call, on_device })
        };
        run()?;
        let start = Instant::now();
        let mut times = vec![run()?];
        while start.elapsed() < self.seconds && times.len() < MAX_RUNS {
            times.push(run()?);
        }
        Ok(times)
    }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

fn fastest_and_median(times: impl Iterator<Item = Duration>) -> Option<[f64; 2]> {
    let mut times: Vec<_> = times.collect();
    times.sort_unstable();
    Some([*times.first()?, times[times.len() / 2]].map(milliseconds))
}

fn written<'a>(compiled: &Compiled, arguments: &'a mut Arguments) -> impl Iterator<Item = &'a mut Array> {
    arguments.inputs.iter_mut().enumerate().filter_map(|(index, input)| match input {
        Some(Input::Array(array)) if compiled.writes(index) => Some(array),
        _ => None,
    })
}

fn describe_inputs<'k>(kernel: &'k Kernel, arguments: &Arguments, seeded: &[usize]) -> Vec<Described<'k>> {
    let inputs = kernel.parameters().iter().zip(&arguments.inputs).enumerate();
    let described = inputs.filter_map(|(index, (parameter, input))| {
        let (element, shape) = match input {
            Some(Input::Array(array)) => (array.type_name(), array.kernel_shape().to_vec()),
            Some(Input::Number(number) | Input::Weak(number)) => (number.ty().name(), vec![]),
            None => (parameter.default_value()?.ty().name(), vec![]),
        };
        Some(Described { name: parameter.name(), element, shape, seeded: seeded.contains(&index) })
    });
    described.collect()
}

fn timed<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<(T, Duration), Failure> {
    let start = Instant::now();
    Ok((work()?, start.elapsed()))
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("write a number of seconds that is not negative")
}
