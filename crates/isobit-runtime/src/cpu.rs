//! The instruction sets that LLVM compiles for.

/// A level of x86-64, or AArch64. The host's own name is never used: that of a virtual CPU can be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cpu {
    Avx2,
    Avx512,
    Neon,
}

impl Cpu {
    /// Whether this machine has every instruction of the level.
    #[cfg(target_arch = "x86_64")]
    pub fn is_available(self) -> bool {
        macro_rules! detected {
            ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        self != Cpu::Neon
            && detected!("avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt", "movbe")
            && (self == Cpu::Avx2 || detected!("avx512f", "avx512cd", "avx512dq", "avx512bw", "avx512vl"))
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn is_available(self) -> bool {
        self.is_of_this_architecture()
    }

    /// Whether some processor that runs this program has it.
    #[doc(hidden)]
    pub fn is_of_this_architecture(self) -> bool {
        std::env::consts::ARCH == if self == Cpu::Neon { "aarch64" } else { "x86_64" }
    }

    /// Objects are ELF on every system.
    pub fn llvm_triple(self) -> &'static str {
        if self == Cpu::Neon { "aarch64-unknown-linux-gnu" } else { "x86_64-unknown-linux-gnu" }
    }

    /// LLVM's name for the level, which also chooses a tuning that suits both Intel and AMD.
    pub fn llvm_name(self) -> &'static str {
        match self {
            Cpu::Avx2 => "x86-64-v3",
            Cpu::Avx512 => "x86-64-v4",
            Cpu::Neon => "generic",
        }
    }

    /// Without `fast-gather`, LLVM makes a branch of each lane of a masked gather, which is slower than even AMD's
    /// gathers. The `false-deps` break dependencies that recent Intel cores have on a destination register.
    /// macOS and Windows keep `x18` for themselves.
    pub fn llvm_features(self) -> &'static str {
        match self {
            Cpu::Avx2 => "+avx2,+fma,+f16c,+bmi,+bmi2,+lzcnt,+popcnt,+movbe,+fast-gather",
            Cpu::Avx512 => {
                "+avx2,+fma,+f16c,+bmi,+bmi2,+lzcnt,+popcnt,+movbe,+fast-gather,\
                 +avx512f,+avx512cd,+avx512dq,+avx512bw,+avx512vl,+false-deps-perm,+false-deps-mullq"
            }
            Cpu::Neon => "+neon,+reserve-x18",
        }
    }
}
