//! Finds the values of a kernel's named sizes from the shapes of its arguments.

use crate::argument::positional_count;
use crate::{Arg, Error, MAX_SIZE, Result};
use isobit_ir::SizeExpr;
use smallvec::{SmallVec, smallvec};

/// An axis of an argument must have the size that its annotation gives.
pub(crate) struct Equation<'a> {
    pub parameter: &'a str,
    pub axis: usize,
    pub declared: &'a SizeExpr,
    pub actual: usize,
}

pub(crate) type Equations<'a> = SmallVec<[Equation<'a>; 8]>;
pub(crate) type Values = SmallVec<[Option<usize>; 8]>;

/// The equations of one argument, whose rank is right.
pub(crate) fn equations<'a>(
    parameter: &'a str,
    declared: &'a [SizeExpr],
    shape: &[usize],
) -> impl Iterator<Item = Equation<'a>> {
    let equation = move |(axis, (declared, &actual))| Equation { parameter, axis, declared, actual };
    declared.iter().zip(shape).enumerate().map(equation)
}

/// The value of each of `names`, where the equations and the [`Arg::Size`]s among `args` settle it.
pub(crate) fn solve(names: &[String], equations: &[Equation], args: &[Arg]) -> Result<Values> {
    let mut solver = Solver { names, values: smallvec![None; names.len()], origins: smallvec![None; names.len()] };
    for arg in &args[positional_count(args)..] {
        solver.give(arg)?;
    }
    for equation in equations {
        if let SizeExpr::Dim(dim) = *equation.declared
            && solver.values[dim].is_none()
        {
            (solver.values[dim], solver.origins[dim]) = (Some(equation.actual), Some(equation));
        }
    }
    while let Some((equation, dim, value)) = solver.next_step(equations)? {
        (solver.values[dim], solver.origins[dim]) = (Some(value), Some(equation));
    }
    for equation in equations {
        if let Some(expected) = evaluate(equation.declared, &|dim| solver.values[dim])
            && expected != equation.actual as i128
        {
            return Err(solver.mismatch(equation, expected));
        }
    }
    Ok(solver.values)
}

/// `None` if it needs a size that is not known.
pub(crate) fn evaluate(size: &SizeExpr, value: &impl Fn(usize) -> Option<usize>) -> Option<i128> {
    Some(match size {
        SizeExpr::Constant(constant) => (*constant).into(),
        SizeExpr::Dim(dim) => value(*dim)? as i128,
        SizeExpr::Sum(left, right) => evaluate(left, value)?.saturating_add(evaluate(right, value)?),
        SizeExpr::Product(left, right) => evaluate(left, value)?.saturating_mul(evaluate(right, value)?),
    })
}

/// The sizes that `size` names, each once.
pub(crate) fn dims_in(size: &SizeExpr) -> Vec<usize> {
    match size {
        SizeExpr::Constant(_) => vec![],
        SizeExpr::Dim(dim) => vec![*dim],
        SizeExpr::Sum(left, right) | SizeExpr::Product(left, right) => {
            let mut dims = [dims_in(left), dims_in(right)].concat();
            dims.sort_unstable();
            dims.dedup();
            dims
        }
    }
}

struct Solver<'a> {
    names: &'a [String],
    values: Values,
    /// The equation that settled each size, unless the caller did.
    origins: SmallVec<[Option<&'a Equation<'a>>; 8]>,
}

impl Solver<'_> {
    fn give(&mut self, arg: &Arg) -> Result<()> {
        let &Arg::Size(name, value) = arg else { return Err(Error::call("sizes must follow all other arguments")) };
        let Some(dim) = self.names.iter().position(|known| known == name) else {
            return Err(Error::call(format!("the kernel has no parameter or size `{name}`")));
        };
        if value > MAX_SIZE {
            return Err(Error::call(format!("the size `{name}` is at most 2**{}, not {value}", MAX_SIZE.ilog2())));
        }
        match self.values[dim].replace(value) {
            None => Ok(()),
            Some(_) => Err(Error::call(format!("the size `{name}` is given twice"))),
        }
    }

    /// Solves an equation that has one unknown, and depends on it.
    fn next_step<'e>(&self, equations: &'e [Equation<'e>]) -> Result<Option<(&'e Equation<'e>, usize, usize)>> {
        for dim in (0..self.values.len()).filter(|&dim| self.values[dim].is_none()) {
            for equation in equations {
                let with = |value| {
                    evaluate(equation.declared, &|other| if other == dim { Some(value) } else { self.values[other] })
                };
                if with(0) == with(MAX_SIZE) {
                    continue;
                }
                // Sums and products of sizes grow with each of them.
                let actual = Some(equation.actual as i128);
                let (mut low, mut high) = (0, MAX_SIZE);
                while low < high {
                    let middle = low.midpoint(high);
                    (low, high) = if with(middle) < actual { (middle + 1, high) } else { (low, middle) };
                }
                if with(low) != actual {
                    let (name, declared) = (&self.names[dim], equation.declared.spell(self.names));
                    return Err(self.error(equation, &format!("but must have size {declared} for some whole {name}")));
                }
                return Ok(Some((equation, dim, low)));
            }
        }
        Ok(None)
    }

    fn mismatch(&self, equation: &Equation, expected: i128) -> Error {
        let size = match equation.declared {
            SizeExpr::Constant(_) | SizeExpr::Dim(_) => expected.to_string(),
            compound => format!("{} = {expected}", compound.spell(self.names)),
        };
        self.error(equation, &format!("but must have size {size}"))
    }

    /// The axis and its size, the complaint, and where the known parts of the declared size come from.
    fn error(&self, equation: &Equation, complaint: &str) -> Error {
        let Equation { parameter, axis, declared, actual } = equation;
        let mut message = format!("axis {axis} of `{parameter}` has size {actual}, {complaint}");
        for (dim, value) in dims_in(declared).into_iter().filter_map(|dim| Some((dim, self.values[dim]?))) {
            let origin = match self.origins[dim] {
                Some(origin) => format!("by axis {} of `{}`", origin.axis, origin.parameter),
                None => "as given".into(),
            };
            message += &format!("; {} is {value}, {origin}", self.names[dim]);
        }
        Error::call(message)
    }
}
