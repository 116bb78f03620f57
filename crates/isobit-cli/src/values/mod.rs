//! The `VALUE` of `NAME=VALUE`: a literal, a list, a generator or a file, perhaps inside a type such as `f32(…)`.

mod generators;
mod literal;
mod random;
mod syntax;

pub use generators::tabulate;
pub use literal::Literal;
pub use random::uniform;
pub use syntax::Expr;

use crate::files::{csv, has_extension, npy};
use generators::generate;
use isobit::{Array, Number, Scalar};
use std::path::Path;

const COMPLEX_VALUES: &str = "complex numbers come only from a .npy file of their own type";

/// One argument.
pub enum Input {
    /// Python's own `int`, `float` or `bool`, for a parameter with no annotation.
    Weak(Number),
    Number(Number),
    Array(Array),
}

/// What the parameter's annotation says, if it has one.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub element: Scalar,
    pub rank: usize,
}

/// Reads the value of the parameter `name`. A `.npy` file keeps its own type, unless it stands inside another.
pub fn read(name: &str, text: &str, wanted: Option<Wanted>) -> Result<Input, String> {
    if ["c64(", "c128("].iter().any(|cast| text.trim().starts_with(cast)) {
        return Err(COMPLEX_VALUES.into());
    }
    let (named_type, text) = split_type(text.trim());
    let element = named_type.or(wanted.map(|wanted| wanted.element));
    let path = Path::new(text);
    let in_file = |cause| format!("{text}: {cause}");
    let array = if has_extension(path, "npy") {
        let array = npy::read(path).map_err(in_file)?;
        match element.filter(|&element| element != array.element()) {
            None => array,
            Some(_) if array.is_complex() && named_type.is_none() => array,
            Some(element) if named_type.is_some() => convert(&array, element).map_err(in_file)?,
            Some(element) => {
                let (found, fix) = (array.element(), format!("\"{name}={element}({text})\""));
                return Err(in_file(format!("it holds {found}, but {element} is needed; to convert it, write {fix}")));
            }
        }
    } else if has_extension(path, "csv") || has_extension(path, "tsv") {
        csv::read(path, element, wanted.map(|wanted| wanted.rank)).map_err(in_file)?
    } else {
        match Expr::parse(text).map_err(|cause| explain_syntax(text, cause))? {
            Expr::Number(literal) if element.is_none() => {
                return literal.convert(literal.natural_type()).map(Input::Weak);
            }
            Expr::Call(function, arguments) => generate(&function, &arguments, element, name)?,
            nested => nested_array(nested, element)?,
        }
    };
    Ok(Input::from(array))
}

impl From<Array> for Input {
    fn from(array: Array) -> Input {
        array.get(&[]).map_or(Input::Array(array), Input::Number)
    }
}

/// Takes `f32(…)` apart.
fn split_type(text: &str) -> (Option<Scalar>, &str) {
    match text.strip_suffix(')').and_then(|call| call.split_once('(')) {
        Some((name, inner)) if let Some(ty) = Scalar::from_name(name.trim()) => (Some(ty), inner.trim()),
        _ => (None, text),
    }
}

fn explain_syntax(text: &str, cause: String) -> String {
    if text.contains(['[', '(']) {
        return cause;
    }
    if text.ends_with('j') && text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
        return COMPLEX_VALUES.into();
    }
    if Path::new(text).is_file() {
        return format!(
            "{text}: only files whose names end in .npy, .csv or .tsv are read; save one array in such a file"
        );
    }
    format!(
        "{cause}; a value is a number, a list such as [1, 2], a .npy or .csv file, arange(…), linspace(…) or uniform(…)"
    )
}

fn convert(array: &Array, element: Scalar) -> Result<Array, String> {
    let mut numbers = array.numbers();
    if array.is_complex() {
        return Err(format!("complex numbers do not convert to {element}"));
    }
    tabulate(element, array.shape(), |_| numbers.next().expect("the shapes are equal").into())
}

/// With no type given, it is the one that `np.array` would choose.
fn nested_array(nested: Expr, element: Option<Scalar>) -> Result<Array, String> {
    let mut shape = Vec::new();
    let mut level = vec![nested];
    while let Some(Expr::List(first)) = level.first() {
        let length = first.len();
        let mut inner = Vec::new();
        for expr in level {
            match expr {
                Expr::List(items) if items.len() == length => inner.extend(items),
                Expr::List(items) => {
                    return Err(format!("the rows differ in length: {length} and {}", items.len()));
                }
                _ => return Err("a number stands beside a list".into()),
            }
        }
        shape.push(length);
        level = inner;
    }
    let literal = |expr| match expr {
        Expr::Number(literal) => Ok(literal),
        Expr::List(_) => Err("a list stands beside a number"),
        _ => Err("a list may hold only numbers and lists"),
    };
    let literals: Vec<Literal> = level.into_iter().map(literal).collect::<Result<_, _>>()?;
    let widest = || literals.iter().map(Literal::natural_type).max().unwrap_or(Scalar::F64);
    tabulate(element.unwrap_or_else(widest), &shape, |position| literals[position].clone())
}
