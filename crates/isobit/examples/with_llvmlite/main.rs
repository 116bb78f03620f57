//! Runs a file's first kernel with machine code from another LLVM: the one in Python's `llvmlite`.
//! `tests/test_llvmlite.py` drives it.
//!
//! ```text
//! with_llvmlite PYTHON FILE [TYPE SHAPE PATH]…
//! ```
//!
//! Each argument is a file of raw elements, with a shape such as `3,4`, or an empty one for a scalar. Each returned
//! value goes to a file `resultN` here, and its type and shape are printed.

use isobit::{Arg, Array, Cpu, Llvm, Module, Options, Scalar, Target, ToolError, Value};
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::sync::Arc;

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

struct Llvmlite {
    python: String,
}

impl Llvmlite {
    fn ask(&self, request: &[&str], ir: &str) -> io::Result<Vec<u8>> {
        let mut command = Command::new(&self.python);
        command.arg("-c").arg(include_str!("emit.py")).args(request);
        let mut python = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        python.stdin.take().expect("the input is piped").write_all(ir.as_bytes())?;
        let output = python.wait_with_output()?;
        if output.status.success() { Ok(output.stdout) } else { Err(io::Error::other(output.status.to_string())) }
    }

    fn emit(&self, kind: &str, ir: &str, cpu: Cpu) -> Result<Vec<u8>, ToolError> {
        let emitted = self.ask(&[kind, cpu.llvm_name(), cpu.llvm_features()], ir);
        emitted.map_err(|cause| ToolError::Compile(format!("llvmlite failed: {cause}")))
    }
}

// SAFETY: the object is LLVM's own.
#[allow(unsafe_code)]
unsafe impl Llvm for Llvmlite {
    /// Enough while nothing is cached. With a cache, this must change whenever `llvmlite` does.
    fn version(&self) -> String {
        "llvmlite".into()
    }

    fn object(&self, ir: &str, cpu: Cpu) -> Result<Vec<u8>, ToolError> {
        self.emit("object", ir, cpu)
    }

    fn assembly(&self, ir: &str, cpu: Cpu) -> Result<String, ToolError> {
        Ok(String::from_utf8_lossy(&self.emit("assembly", ir, cpu)?).into_owned())
    }
}

fn read_array([ty, shape, path]: &[String; 3]) -> Fallible<Array> {
    let element = Scalar::from_name(ty).ok_or_else(|| format!("there is no type `{ty}`"))?;
    let shape = shape.split_terminator(',').map(str::parse).collect::<Result<Vec<usize>, _>>()?;
    let mut array = Array::zeros(element, &shape)?;
    io::Read::read_exact(&mut std::fs::File::open(path)?, array.bytes_mut())?;
    Ok(array)
}

fn main() -> Fallible<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let [python, file, inputs @ ..] = &words[..] else {
        return Err("usage: with_llvmlite PYTHON FILE [TYPE SHAPE PATH]…".into());
    };
    let arrays = inputs.as_chunks().0.iter().map(read_array).collect::<Fallible<Vec<_>>>()?;
    let mut args: Vec<Arg> = arrays.iter().map(|array| array.get(&[]).map_or(array.into(), Arg::from)).collect();

    let module = Module::load(file)?;
    let kernel = module.kernel(module.kernel_names().first().ok_or("the file has no kernel")?)?;
    let options = Options::new().target(Target::Cpu).no_cache().llvm(Arc::new(Llvmlite { python: python.clone() }));
    for (number, value) in kernel.compile(&args, &options)?.call(&mut args)?.iter().enumerate() {
        let (element, shape, bytes) = match value {
            Value::Array(array) => (array.element(), array.shape(), array.bytes()),
            Value::Number(scalar) => (scalar.ty(), &[][..], &scalar.bits().to_le_bytes()[..scalar.ty().bytes()]),
        };
        std::fs::write(format!("result{number}"), bytes)?;
        println!("{element} {shape:?}");
    }
    Ok(())
}
