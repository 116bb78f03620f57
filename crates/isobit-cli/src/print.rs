//! Arrays as nested lists, in Python's syntax or in JSON.

use isobit::{Array, Number, Scalar};
use std::io::{self, Write};

/// Lines of numbers wrap before this column.
const WIDTH: usize = 100;

/// Writes the elements in Python's syntax, a row to a line. `column` is where on its line the list begins.
pub fn python(to: &mut impl Write, array: &Array, column: usize) -> io::Result<()> {
    let mut numbers = array.numbers();
    let mut texts = std::iter::from_fn(|| {
        let real = numbers.next()?;
        let Some(imaginary) = array.is_complex().then(|| numbers.next()).flatten() else {
            return Some(real.to_string());
        };
        let imaginary = imaginary.to_string();
        Some(format!("{real}{}{imaginary}j", if imaginary.starts_with('-') { "" } else { "+" }))
    });
    python_list(to, array.kernel_shape(), &mut texts, column)
}

fn python_list(
    to: &mut impl Write,
    shape: &[usize],
    numbers: &mut impl Iterator<Item = String>,
    column: usize,
) -> io::Result<()> {
    let Some((&length, inner)) = shape.split_first() else {
        return numbers.take(1).try_for_each(|number| write!(to, "{number}"));
    };
    let indent = column + 1;
    let new_line = format!(",\n{:indent$}", "");
    write!(to, "[")?;
    if inner.is_empty() {
        let mut end = indent;
        for (position, text) in numbers.take(length).enumerate() {
            let separator = match position {
                0 => "",
                _ if end + ", ".len() + text.len() < WIDTH => ", ",
                _ => &new_line,
            };
            end = text.len() + if separator == ", " { end + separator.len() } else { indent };
            write!(to, "{separator}{text}")?;
        }
    } else {
        for position in 0..length {
            write!(to, "{}", if position == 0 { "" } else { &new_line })?;
            python_list(to, inner, numbers, indent)?;
        }
    }
    write!(to, "]")
}

/// Writes the elements as JSON, which has no numbers for `inf` and `nan`: those are strings. A complex number is a pair.
pub fn json(to: &mut impl Write, array: &Array) -> io::Result<()> {
    json_list(to, array.shape(), &mut array.numbers())
}

fn json_list(to: &mut impl Write, shape: &[usize], numbers: &mut impl Iterator<Item = Number>) -> io::Result<()> {
    let Some((&length, inner)) = shape.split_first() else {
        return numbers.take(1).try_for_each(|number| match number.ty() {
            Scalar::Bool => write!(to, "{}", number.bits() != 0),
            _ if number.to_f64().is_finite() => write!(to, "{number}"),
            _ => write!(to, "\"{number}\""),
        });
    };
    write!(to, "[")?;
    for position in 0..length {
        write!(to, "{}", if position == 0 { "" } else { "," })?;
        json_list(to, inner, numbers)?;
    }
    write!(to, "]")
}
