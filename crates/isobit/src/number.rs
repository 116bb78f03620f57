//! One number of any type, and its shortest digits.

use isobit_num::{Prim, Scalar};
use isobit_runtime::FloatEnvironment;
use std::fmt;

/// A value of one of the thirteen scalar types. Two are equal when their types and bits are.
///
/// It displays as Python's `repr` would, with the fewest digits that read back exactly in its own type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Number {
    ty: Scalar,
    bits: u64,
}

impl Number {
    /// Keeps as many low bits as the type has.
    pub fn from_bits(ty: Scalar, bits: u64) -> Number {
        Number { ty, bits: bits & ty.mask() }
    }

    /// Its type.
    pub fn ty(self) -> Scalar {
        self.ty
    }

    /// Its bits, extended with zeros.
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// Converts as a kernel's `ib.cast` does.
    pub fn cast(self, ty: Scalar) -> Number {
        let _environment = FloatEnvironment::enter();
        Number { ty, bits: isobit_num::eval(Prim::Cast, self.ty, ty, &[self.bits]) }
    }

    /// The value, which is exact unless it is an integer of more than 53 bits.
    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.cast(Scalar::F64).bits)
    }

    /// The value of an integer or a `bool`.
    pub fn to_integer(self) -> Option<i128> {
        (!self.ty.is_float()).then(|| self.ty.to_integer(self.bits))
    }

    /// The magnitude of a finite float as `digits * 10**exponent`: of the shortest that read back, the nearest.
    fn shortest(self) -> (u64, i32) {
        let magnitude = Number { bits: self.bits & !self.ty.sign_bit(), ..self };
        let value = magnitude.to_f64();
        let reads_back = |&(digits, exponent): &(u64, i32)| {
            let text = format!("{digits}e{exponent}");
            match self.ty {
                Scalar::F32 => text.parse::<f32>().map(Number::from) == Ok(magnitude),
                _ => text.parse::<f64>().map(|read| Number::from(read).cast(self.ty)) == Ok(magnitude),
            }
        };
        // Rust knows how many digits its own types need, but breaks a tie between candidates upward.
        let fewest = match self.ty {
            Scalar::F64 => decompose(&format!("{value:e}")).0,
            Scalar::F32 => decompose(&format!("{:e}", f32::from_bits(magnitude.bits as u32))).0,
            _ => 1,
        };
        let nearest = (fewest.max(1).ilog10() as usize..).map(|places| decompose(&format!("{value:.places$e}")));
        // Below a power of two the floats lie closer, so there the decimal above may read back alone.
        let mut candidates = nearest.flat_map(|(digits, exponent)| [(digits, exponent), (digits + 1, exponent)]);
        candidates.find(reads_back).expect("seventeen digits always read back")
    }
}

/// Takes `1.25e3` apart into `(125, 1)`.
fn decompose(scientific: &str) -> (u64, i32) {
    let (significand, exponent) = scientific.split_once('e').expect("the format has an exponent");
    let digits = significand.replace('.', "");
    let exponent: i32 = exponent.parse().expect("the exponent is an integer");
    (digits.parse().expect("there are at most seventeen digits"), exponent + 1 - digits.len() as i32)
}

/// Python's choice between fixed and scientific notation.
fn write_decimal(f: &mut fmt::Formatter, digits: u64, exponent: i32) -> fmt::Result {
    let digits = digits.to_string();
    let point = digits.len() as i32 + exponent;
    let digits = digits.trim_end_matches('0');
    match point {
        -3..=0 => write!(f, "0.{}{digits}", "0".repeat(-point as usize)),
        1..=16 => match digits.split_at_checked(point as usize) {
            Some((whole, fraction)) if !fraction.is_empty() => write!(f, "{whole}.{fraction}"),
            _ => write!(f, "{digits:0<width$}.0", width = point as usize),
        },
        _ => {
            let (first, rest) = digits.split_at(1);
            write!(f, "{first}{}{rest}e{:+03}", if rest.is_empty() { "" } else { "." }, point - 1)
        }
    }
}

/// It heeds a width and an alignment, and always has all its digits.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = fmt::from_fn(|f| self.write(f)).to_string();
        f.pad_integral(!text.starts_with('-'), "", text.trim_start_matches('-'))
    }
}

impl Number {
    fn write(self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.to_integer() {
            Some(value) if self.ty == Scalar::Bool => return f.write_str(if value == 0 { "False" } else { "True" }),
            Some(value) => return write!(f, "{value}"),
            None if isobit_num::is_nan(self.ty, self.bits) => return f.write_str("nan"),
            None if self.bits & self.ty.sign_bit() != 0 => f.write_str("-")?,
            None => {}
        }
        if self.bits & self.ty.infinity() == self.ty.infinity() {
            return f.write_str("inf");
        }
        let _environment = FloatEnvironment::enter();
        let (digits, exponent) = self.shortest();
        write_decimal(f, digits, exponent)
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}({self})", self.ty)
    }
}

impl From<bool> for Number {
    fn from(value: bool) -> Number {
        Number::from_bits(Scalar::Bool, value.into())
    }
}

impl<T: Element> From<T> for Number {
    fn from(value: T) -> Number {
        Number::from_bits(T::TYPE, value.bits())
    }
}

/// A Rust type that arrays can hold: the eight integers, `f32` and `f64`.
///
/// Arrays of `bool`, `f16` and `bf16` are lent as `u8` or `u16`, and then [reinterpreted](crate::Strided::reinterpret).
pub trait Element: Copy + sealed::Bits {
    /// What kernels call it.
    const TYPE: Scalar;
}

mod sealed {
    pub trait Bits: isobit_runtime::Pod {
        fn bits(self) -> u64;
    }
}

macro_rules! elements {
    ($($rust:ty: $ty:ident),*) => {$(
        impl Element for $rust {
            const TYPE: Scalar = Scalar::$ty;
        }

        impl sealed::Bits for $rust {
            fn bits(self) -> u64 {
                little_endian(&self.to_le_bytes())
            }
        }
    )*};
}

elements!(i8: I8, i16: I16, i32: I32, i64: I64, u8: U8, u16: U16, u32: U32, u64: U64, f32: F32, f64: F64);

pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_display_as_pythons_repr() {
        let cases: [(Number, &str); 17] = [
            (0.0.into(), "0.0"),
            ((-0.0f32).into(), "-0.0"),
            (6.123233995736766e-17.into(), "6.123233995736766e-17"),
            (0.0001.into(), "0.0001"),
            (0.00001.into(), "1e-05"),
            (1e15.into(), "1000000000000000.0"),
            (1e16.into(), "1e+16"),
            (5e-324.into(), "5e-324"),
            ((1.0 / 33554432.0).into(), "2.9802322387695312e-08"),
            (f64::MAX.into(), "1.7976931348623157e+308"),
            (0.1f32.into(), "0.1"),
            (f32::NEG_INFINITY.into(), "-inf"),
            ((-f64::NAN).into(), "nan"),
            (Number::from_bits(Scalar::F16, 0x2400), "0.01563"),
            (Number::from_bits(Scalar::F16, 0x7bff), "65500.0"),
            (i64::MIN.into(), "-9223372036854775808"),
            (true.into(), "True"),
        ];
        for (number, text) in cases {
            assert_eq!(number.to_string(), text);
            assert_eq!(format!("{number:>9}"), format!("{text:>9}"));
        }
    }
}
