//! What the caller brings: floating-point modes, and an LLVM of their own.

use crate::*;
use isobit::{Cpu, ErrorKind, Llvm, Number, ToolError};
use std::hint::black_box;
use std::sync::Arc;

/// Safe Rust cannot set the modes, so the test runs itself again with a library that sets them as it is loaded.
#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn the_callers_rounding_and_flushing_are_ignored_and_kept() {
    const NAME: &str = "environment::the_callers_rounding_and_flushing_are_ignored_and_kept";
    const MARK: &str = "ISOBIT_TEST_MODES_ARE_SET";
    if std::env::var_os(MARK).is_some() {
        return check_under_other_modes();
    }
    if !targets().contains(&Target::C) {
        return;
    }
    let source = "__attribute__((constructor)) static void set(void) { __builtin_ia32_ldmxcsr(0xdfc0); }";
    let library = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&library, isobit_runtime::CCompiler::find().unwrap().library(source).unwrap()).unwrap();
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    let output = again.args(["--exact", NAME]).env(MARK, "1").env("LD_PRELOAD", library.path()).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
}

fn check_under_other_modes() {
    const TINY: f32 = f32::MIN_POSITIVE / 4.0;
    const SUM: f32 = 1.0 + 1e-20;
    const THIRD: f64 = 1.0 / 3.0;
    let rounds_up_and_flushes = || {
        (black_box(1.0f32) + black_box(1e-20)).to_bits() != SUM.to_bits()
            && (black_box(TINY) * black_box(2.0)).to_bits() == 0
    };
    assert!(rounds_up_and_flushes());
    let source = "
@ib.kernel
def modes(x: f32[n], small: f32):
    y = ib.zeros(n, f32)
    for i in ib.grid(n):
        y[i] = x[i] + small
    return y, ib.max(x[i] * 0.25 for i in range(1, n, 2)), f64(1) / 3
";
    let x = [1.0, f32::MIN_POSITIVE].repeat(50_000);
    for target in targets() {
        let compiled = kernel(source).compile(&[], &options().target(target).threads(3)).unwrap();
        let results = compiled.call(&mut [x[..].into(), isobit::Arg::Weak(1e-20.into())]).unwrap();
        let y = results[0].as_array().unwrap();
        assert!(y.numbers().eq([SUM, 1e-20].repeat(50_000).into_iter().map(Number::from)), "{target}");
        assert_eq!([results[1].as_number(), results[2].as_number()], [Some(TINY.into()), Some(THIRD.into())]);
        assert_eq!(results[1].as_number().unwrap().to_string(), "2.938736e-39");
        assert!(rounds_up_and_flushes());
    }
}

struct MissingLlvm;

// SAFETY: it gives no object.
#[allow(unsafe_code)]
unsafe impl Llvm for MissingLlvm {
    fn version(&self) -> String {
        "none".into()
    }

    fn object(&self, _: &str, _: Cpu) -> Result<Vec<u8>, ToolError> {
        Err(ToolError::Unavailable("LLVM is not installed".into()))
    }

    fn assembly(&self, ir: &str, cpu: Cpu) -> Result<String, ToolError> {
        self.object(ir, cpu).map(|_| String::new())
    }
}

#[test]
fn without_llvm_the_default_falls_back_and_a_named_target_fails() {
    let kernel = kernel("@ib.kernel\ndef twice(x: i32):\n    return 2 * x\n");
    let options = options().llvm(Arc::new(MissingLlvm));
    let compiled = kernel.compile(&[], &options).unwrap();
    assert_eq!(compiled.target(), if targets().contains(&Target::C) { Target::C } else { Target::Interp });
    assert!(compiled.warnings()[0].contains("`cpu` is not available"));
    assert_eq!(compiled.call(&mut [21.into()]).unwrap()[0].as_number(), Some(42.into()));
    assert_eq!(kernel.compile(&[], &options.target(Target::Cpu)).unwrap_err().kind(), ErrorKind::Unavailable);
}
