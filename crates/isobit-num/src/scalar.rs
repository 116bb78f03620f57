//! The twelve numeric types and `bool`.

use std::fmt;

/// The type of one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    BF16,
    F32,
    F64,
}

use Scalar::*;

impl Scalar {
    #[doc(hidden)]
    pub const ALL: [Scalar; 13] = [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64];

    /// The name that kernels use.
    pub fn name(self) -> &'static str {
        ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "f64"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Scalar> {
        Self::ALL.into_iter().find(|ty| ty.name() == name)
    }

    /// The size in memory. A `bool` takes one byte.
    pub fn bytes(self) -> usize {
        match self {
            Bool | I8 | U8 => 1,
            I16 | U16 | F16 | BF16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }

    /// The width of a value: 1 for `bool`.
    pub fn bits(self) -> u32 {
        if self == Bool { 1 } else { self.bytes() as u32 * 8 }
    }

    /// Ones in the bits that a value uses.
    #[doc(hidden)]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn is_float(self) -> bool {
        matches!(self, F16 | BF16 | F32 | F64)
    }

    /// `f16` or `bf16`.
    pub fn is_half(self) -> bool {
        matches!(self, F16 | BF16)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, U8 | U16 | U32 | U64)
    }

    pub fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    /// The unsigned integer of the same size.
    #[doc(hidden)]
    pub fn unsigned(self) -> Scalar {
        [U8, U16, U32, U64][self.bytes().ilog2() as usize]
    }

    /// The signed integer of the same size.
    #[doc(hidden)]
    pub fn signed(self) -> Scalar {
        [I8, I16, I32, I64][self.bytes().ilog2() as usize]
    }

    /// The least and the greatest value of an integer type or `bool`.
    #[doc(hidden)]
    pub fn range(self) -> (i128, i128) {
        let top = i128::from(self.mask());
        if self.is_signed() { (-(top / 2) - 1, top / 2) } else { (0, top) }
    }

    /// The number that the bits of an integer or `bool` stand for.
    #[doc(hidden)]
    pub fn to_integer(self, bits: u64) -> i128 {
        let unused = 64 - self.bits();
        if self.is_signed() { i128::from((bits << unused) as i64 >> unused) } else { i128::from(bits) }
    }

    /// The bits of an integer, wrapped to this type.
    #[doc(hidden)]
    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & self.mask()
    }

    /// The stored bits of a float's significand.
    #[doc(hidden)]
    pub fn fraction_bits(self) -> u32 {
        match self {
            F16 => 10,
            BF16 => 7,
            F32 => 23,
            _ => 52,
        }
    }

    #[doc(hidden)]
    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The bits of a float's positive infinity.
    #[doc(hidden)]
    pub fn infinity(self) -> u64 {
        (self.mask() >> 1) >> self.fraction_bits() << self.fraction_bits()
    }

    /// The bits of the one NaN: positive, quiet, no payload.
    #[doc(hidden)]
    pub fn nan(self) -> u64 {
        self.infinity() | 1 << (self.fraction_bits() - 1)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
