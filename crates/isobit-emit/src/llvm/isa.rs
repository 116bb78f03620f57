//! The instruction sets, and what each offers. None of it bears on a bit.

/// The vector instructions that the text is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isa {
    Avx2,
    Avx512,
    Neon,
}

/// An intrinsic that looks each lane up in a table of one or two registers, by the low bits of its index.
pub(super) struct Permute {
    pub intrinsic: &'static str,
    pub registers: usize,
}

impl Isa {
    pub fn register_bits(self) -> u32 {
        match self {
            Isa::Avx2 => 256,
            Isa::Avx512 => 512,
            Isa::Neon => 128,
        }
    }

    pub(super) fn triple(self) -> &'static str {
        if self == Isa::Neon { "aarch64-unknown-linux-gnu" } else { "x86_64-unknown-linux-gnu" }
    }

    /// How the runtime calls the code, and is called by it. Objects are ELF on Windows too, but its convention holds.
    pub(super) fn convention(self) -> &'static str {
        if cfg!(windows) && self != Isa::Neon { "win64cc " } else { "" }
    }

    pub(super) fn has_mask_registers(self) -> bool {
        self == Isa::Avx512
    }

    /// Whether vectors convert between floats and 64-bit integers.
    pub(super) fn converts_long_lanes(self) -> bool {
        self != Isa::Avx2
    }

    pub(super) fn has_masked_moves(self, lane_bits: u32) -> bool {
        self == Isa::Avx512 || (self == Isa::Avx2 && lane_bits >= 32)
    }

    pub(super) fn has_gather(self, lane_bits: u32) -> bool {
        lane_bits >= 32 && self != Isa::Neon
    }

    pub(super) fn has_scatter(self, lane_bits: u32) -> bool {
        lane_bits >= 32 && self == Isa::Avx512
    }

    /// The best permute for a table of this many registers.
    pub(super) fn permute(self, lane_bits: u32, registers: usize) -> Option<Permute> {
        let (intrinsic, registers) = match (self, lane_bits, registers) {
            (Isa::Avx2, 32, _) => ("llvm.x86.avx2.permd", 1),
            (Isa::Avx512, 32, 1) => ("llvm.x86.avx512.permvar.si.512", 1),
            (Isa::Avx512, 64, 1) => ("llvm.x86.avx512.permvar.di.512", 1),
            (Isa::Avx512, 32, _) => ("llvm.x86.avx512.vpermi2var.d.512", 2),
            (Isa::Avx512, 64, _) => ("llvm.x86.avx512.vpermi2var.q.512", 2),
            _ => return None,
        };
        Some(Permute { intrinsic, registers })
    }
}
