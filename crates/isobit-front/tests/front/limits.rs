//! Large kernels compile, and those past a limit are refused by its name.

use crate::harness::{compile, load, run, source};
use isobit_front::Settings;

fn on_large_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(512 << 20).spawn(test).unwrap().join().unwrap();
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|i| line(i) + "\n").collect()
}

#[test]
fn generated_kernels_are_ordinary_input() {
    on_large_stack(|| {
        let cases = [
            (format!("def k(a: int): return a{}", " + -a**2 * -1".repeat(10_000)), 40_002),
            (format!("def k(a: int): return int(a{})", " and a > 1".repeat(10_000)), 1),
            (format!("def k(a: int): return {}a{}", "(1 + ".repeat(199), ")".repeat(199)), 201),
            (
                format!(
                    "def k(a: i64):\n{}{} v3000 = a\n return v3000 + v0",
                    lines(3_001, |i| format!(" v{i} = 0")),
                    lines(3_000, |i| format!(" v{i} = v{}", i + 1))
                ),
                2,
            ),
            (format!("def k(a: int): return ({})[a]", lines(50_000, |i| format!("{i},"))), 2),
            (format!("def k(a: i64):\n{} return v7", lines(5_000, |i| format!(" v{i} = 0\n if a: v{i} += a"))), 2),
            (
                format!(
                    "def k(a: int):\n if a < 0: return 0\n{} return 0",
                    lines(1_000, |i| format!(" elif a == {i}: return {i}"))
                ),
                2,
            ),
            (
                format!(
                    "def k(a: int):\n b = ib.zeros((a, 3000), i64)\n for i in ib.grid(a):\n{} return b[1, 9]",
                    lines(3_000, |j| format!("  b[i, {j}] = {j}"))
                ),
                9,
            ),
        ];
        for (code, expected) in cases {
            assert_eq!(run(&compile(&code).unwrap(), "2"), format!("i64 {expected}"));
        }
    });
}

#[test]
fn a_kernel_past_a_limit_is_refused_by_name() {
    on_large_stack(|| {
        let helpers = |count, call: &str| {
            let helper =
                |i| format!("@ib.func\ndef step{}(a): return {}", i + 1, call.replace('#', &format!("step{i}(a)")));
            format!("@ib.func\ndef step0(a): return a\n{}def k(a: f32): return step{count}(a)", lines(count, helper))
        };
        let returning = |expression: String| format!("def k(a: int): return {expression}");
        let cases = [
            ("#".repeat(4 << 20), "4 MiB"),
            (returning("(".repeat(1_000_000)), "limit of 200"),
            (returning("-".repeat(1_000_000) + "a"), "limit of 200"),
            (returning("not ".repeat(100_000) + "a"), "limit of 200"),
            (returning("a ** ".repeat(100_000) + "a"), "limit of 200"),
            (returning("a if a else ".repeat(100_000) + "a"), "limit of 200"),
            (returning(format!("a{}", ".b".repeat(100_000))), "limit of 200"),
            (format!("def k(a: int):\n{}", lines(300, |i| format!("{}if a:", " ".repeat(i + 1)))), "limit of 200"),
            (format!("def k(a: int):\n{}", lines(20_000, |_| " if a: return".into())), "limit of 10,000"),
            (
                format!("def k(a: int):\n t0 = a\n{}", lines(60, |i| format!(" t{} = t{i}, t{i}", i + 1))),
                "a million members",
            ),
            (helpers(300, "#"), "limit of 200"),
            (helpers(40, "# + # + a * a * a * a * a * a * a"), "a million operations"),
            (helpers(60, "step0(#) if # else a"), "a million operations"),
            (
                format!("T0 = 1, 2\n{}def k(a: int): return T22[a]", lines(22, |i| format!("T{} = T{i}, T{i}", i + 1))),
                "a million members",
            ),
            (returning("1 << 4096".into()), "4,096 bits"),
            (returning("9 ** 9 ** 9".into()), "4,096 bits"),
            (returning("9".repeat(1_000_000)), "4,096 bits"),
        ];
        for (code, limit) in cases {
            let error = compile(&code).err().unwrap_or_else(|| panic!("{limit} is not enforced"));
            assert!(error.message().contains(limit), "{error}");
        }
        let circle = load(&source("from other import X\ndef k(): return X"), &[("other.py", "from main import X")]);
        assert!(
            circle.unwrap().compile("k", &[], Settings::default()).unwrap_err().message().contains("limit of 10,000")
        );
    });
}
