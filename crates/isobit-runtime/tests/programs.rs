//! Compiling, loading and running, where the test needs the machine's own help or code of its own.

#![cfg(target_arch = "x86_64")]
#![allow(unsafe_code)]

use isobit_emit::Isa;
use isobit_ir::{Build, Builder, Loop, Module, Op, Order, Prim, Scalar, Type, Values};
use isobit_runtime::{Argument, CCompiler, Cpu, Error, Llvm, Program, SharedLlvm};
use std::arch::asm;
use std::path::Path;
use std::{ptr, slice};

fn object(ir: &str) -> Result<Vec<u8>, Error> {
    SharedLlvm::find()?.object(ir, Cpu::Avx2)
}

fn refusal(bytes: &[u8]) -> String {
    Program::from_object(bytes).err().expect("it is refused").to_string()
}

#[test]
fn bad_ir_is_an_error() {
    let unverifiable = "define i32 @f() {\n %a = add i32 %b, 1\n %b = add i32 %a, 1\n ret i32 %b\n}";
    for (ir, cause) in [("nonsense", "expected top-level entity"), (unverifiable, "does not dominate")] {
        assert!(matches!(object(ir), Err(Error::Compile(message)) if message.contains(cause)));
    }
}

#[test]
fn the_loader_says_what_it_refuses() {
    let calls_out = "declare void @memset()\ndefine void @isobit_entry() {\n call void @memset()\n ret void\n}";
    assert!(refusal(&object(calls_out).unwrap()).contains("undefined symbols: memset"));
    assert!(refusal(&object("@counter = global i32 1").unwrap()).contains(".data is writable"));
    assert!(refusal(&object("define void @f() {\n ret void\n}").unwrap()).contains("does not define isobit_entry"));

    let whole = object("define i32 @isobit_entry() {\n ret i32 0\n}").unwrap();
    assert!(Program::from_object(&whole).is_ok());
    assert!((0..whole.len()).all(|len| Program::from_object(&whole[..len]).is_err()));
    assert!(matches!(Program::from_library(b"nonsense"), Err(Error::Unavailable(_))));
}

#[test]
fn a_missing_or_wrong_tool_is_named() {
    for path in ["no-such-library.so", "Cargo.toml"] {
        let opened = SharedLlvm::at(Path::new(path)).and_then(|llvm| llvm.open());
        assert!(matches!(opened, Err(Error::Unavailable(message)) if message.contains(path)));
    }
    let found = CCompiler::from_command("no-such-compiler -O1");
    assert!(matches!(found, Err(Error::Unavailable(message)) if message.contains("`no-such-compiler`")));
    let compiled = CCompiler::find().unwrap().library("#error out of tea");
    assert!(matches!(compiled, Err(Error::Compile(message)) if message.contains("out of tea")));
}

/// A page between two that fault when touched.
fn guarded_page() -> &'static mut [u8] {
    // SAFETY: the mapping is new and never unmapped, and the slice is its accessible part.
    unsafe {
        let len = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let start = libc::mmap(ptr::null_mut(), 3 * len, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANON, -1, 0);
        assert_eq!(libc::mprotect(start.add(len), len, libc::PROT_READ | libc::PROT_WRITE), 0);
        slice::from_raw_parts_mut(start.add(len).cast(), len)
    }
}

/// `(buffer, start, len)`: inverts the 32 elements from `start` on that are in `0..len`.
fn invert_in_range(element: Scalar, is_scattered: bool) -> Module {
    let mut b = Builder::new("invert");
    let [buffer, start, len] = [Type::Buffer(element), Type::INDEX, Type::INDEX].map(|ty| b.param(ty));
    let indices = Type::Vector(Scalar::I64, 32);
    let [starts, lens] = [start, len].map(|scalar| b.op(Op::Splat, &[scalar], indices));
    let iota = b.op(Op::Iota, &[], indices);
    let offsets = b.add(starts, iota);
    let [unsigned_offsets, unsigned_lens] = [offsets, lens].map(|vector| b.cast(vector, Scalar::U64));
    let (mask, place) = (b.lt(unsigned_offsets, unsigned_lens), if is_scattered { offsets } else { start });
    let value = b.op(Op::Read, &[buffer, place, mask], Type::Vector(element, 32));
    let inverted = b.not(value);
    b.effect(Op::Write, &[buffer, place, inverted, mask]);
    Module { entry: b.finish(&[]), functions: vec![] }
}

#[test]
fn lanes_that_are_off_touch_no_memory() {
    let page = guarded_page();
    let levels = [(Isa::Avx2, Cpu::Avx2), (Isa::Avx512, Cpu::Avx512)].into_iter();
    for (isa, cpu) in levels.filter(|(_, cpu)| cpu.is_available()) {
        for element in [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64] {
            for is_scattered in [false, true] {
                let ir = isobit_emit::llvm(&invert_in_range(element, is_scattered), isa, isobit_emit::Polling::Off);
                let program = Program::from_object(&SharedLlvm::find().unwrap().object(&ir, cpu).unwrap()).unwrap();
                let len = (page.len() / element.bytes()) as i64;
                for start in (-33..1).chain(len - 32..len + 2) {
                    page.fill(0);
                    let [first, count] = [start, len].map(|number| Argument::Scalar(number as u64));
                    program.run(&mut [Argument::Write { bytes: page, offset: 0 }, first, count], &mut [], 1).unwrap();
                    let is_inverted = |place: usize| (start..start + 32).contains(&((place / element.bytes()) as i64));
                    assert!(page.iter().enumerate().all(|(place, &byte)| byte == 255 * u8::from(is_inverted(place))));
                }
            }
        }
    }
}

/// `(buffer, len)`: multiplies each element by 0.3, on threads.
fn shrink() -> Module {
    let mut task = Builder::new("task");
    let [from, to, buffer] = [Type::INDEX, Type::INDEX, Type::Buffer(Scalar::F32)].map(|ty| task.param(ty));
    task.for_loop(Loop::new("", Order::Sequential), (from, to), &[], |b, i, _| {
        let factors = [b.op(Op::Read, &[buffer, i], Scalar::F32), b.float(Scalar::F32, 0.3)];
        let product = b.apply(Prim::Mul, &factors);
        b.effect(Op::Write, &[buffer, i, product]);
        Values::new()
    });
    let mut b = Builder::new("shrink");
    let (buffer, len, zero, one) = (b.param(Type::Buffer(Scalar::F32)), b.param(Type::INDEX), b.i64(0), b.i64(1));
    b.effect(Op::Launch("task".into()), &[zero, len, one, buffer]);
    Module { entry: b.finish(&[]), functions: vec![task.finish(&[])] }
}

/// Sets MXCSR, and gives what it was.
fn swap_float_state(new: u32) -> u32 {
    let mut old = 0;
    // SAFETY: the test does no float arithmetic of its own until it has put the old state back.
    unsafe { asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &new) };
    old
}

#[test]
fn the_callers_float_modes_reach_no_thread_and_come_back() {
    const FLUSH_AND_ROUND_UP: u32 = 0xdfc0;
    let module = shrink();
    let from_llvm =
        Program::from_object(&object(&isobit_emit::llvm(&module, Isa::Avx2, isobit_emit::Polling::Off)).unwrap())
            .unwrap();
    let from_c = Program::from_library(
        &CCompiler::find().unwrap().library(&isobit_emit::c(&module, isobit_emit::Polling::Off)).unwrap(),
    )
    .unwrap();
    for program in [from_llvm, from_c] {
        // A subnormal of 11 units gives 3.3 of them.
        let mut elements = vec![11u32; 1 << 18];
        let len = Argument::Scalar(elements.len() as u64);
        let buffer = Argument::Write { bytes: bytemuck::cast_slice_mut(&mut elements), offset: 0 };
        let usual = swap_float_state(FLUSH_AND_ROUND_UP);
        let outcome = program.run(&mut [buffer, len], &mut [], 3);
        assert_eq!((swap_float_state(usual), outcome), (FLUSH_AND_ROUND_UP, Ok(())));
        assert!(elements.iter().all(|&bits| bits == 3));
    }
}
