//! The arguments that say how a function works on an array: axes, flags and offsets.

use super::Array;
use crate::diagnostic::Result;
use crate::lower::Lowerer;
use crate::lower::item::{Item, counted};
use crate::lower::types::Kind;
use isobit_ir::Value;

impl Lowerer<'_> {
    /// An integer or a bool that is known when the kernel compiles.
    pub fn known_integer(&mut self, item: &Item, what: &str) -> Result<i128> {
        let value = match item {
            Item::Number(number) if number.ty().kind() != Kind::Float => Some(self.value(number)),
            _ => None,
        };
        value.and_then(|value| self.b.integer(value)).ok_or_else(|| {
            let help = "write a literal or a module-level constant: it decides the rank of the result";
            self.fail(format!("{what} must be known when the kernel compiles"), help)
        })
    }

    pub fn known_flag(&mut self, item: &Item, name: &str, default: bool) -> Result<bool> {
        if item.is_none() { Ok(default) } else { Ok(self.known_integer(item, &format!("`{name}`"))? != 0) }
    }

    /// An optional integer argument.
    pub fn index_or(&mut self, item: &Item, default: i64, what: &str) -> Result<Value> {
        if item.is_none() { Ok(self.b.i64(default)) } else { self.as_index(item.clone(), what) }
    }

    pub fn axis(&mut self, item: &Item, rank: usize) -> Result<usize> {
        let axis = self.known_integer(item, "an axis")?;
        usize::try_from(if axis < 0 { axis + rank as i128 } else { axis }).ok().filter(|&axis| axis < rank).ok_or_else(
            || {
                let message = format!("there is no axis {axis} in an array with {}", counted(rank, "axis", "axes"));
                self.fail(message, "count from 0, or back from -1")
            },
        )
    }

    /// One axis or a tuple of them, in the order given. `None` is all.
    pub fn axes(&mut self, item: &Item, rank: usize) -> Result<Vec<usize>> {
        if item.is_none() {
            return Ok((0..rank).collect());
        }
        let axes = item.members().iter().map(|axis| self.axis(axis, rank)).collect::<Result<Vec<_>>>()?;
        if (1..axes.len()).any(|place| axes[..place].contains(&axes[place])) {
            return Err(self.fail("this names an axis twice", "name each once"));
        }
        Ok(axes)
    }

    /// For functions that flatten their array when the axis is `None`.
    pub fn one_axis_or_flat(&mut self, item: &Item, axis: &Item) -> Result<(Array, usize)> {
        let item = if axis.is_none() { self.flat_operand(item)? } else { item.clone() };
        let array = self.readable(&item)?;
        let axis = if axis.is_none() { 0 } else { self.axis(axis, array.rank())? };
        Ok((array, axis))
    }
}
