//! Calls of the catalogue's functions, and the attributes and methods of arrays.

use super::catalogue::{FUNCTIONS, function_number};
use super::making::int;
use super::reducing::Over;
use crate::diagnostic::Result;
use crate::lower::Lowerer;
use crate::lower::calls::Signature;
use crate::lower::item::{Item, Number};
use crate::lower::library::{self, Builtin, Callee, Elementwise};
use crate::lower::types::{Dtype, Ty};
use crate::scope::Library;
use crate::syntax::Argument;
use isobit_ir::{Reduction, Scalar};
use std::rc::Rc;

/// The methods that are NumPy's functions of the same names.
const METHODS: &str = "all any argmax argmin argsort astype clip conj conjugate copy cumprod cumsum diagonal dot max \
    mean min prod ravel repeat reshape round squeeze std sum swapaxes take trace transpose var";
/// The catalogue's functions that reduce a number too.
const REDUCING: &str = "all any count_nonzero mean prod std var";

impl Lowerer<'_> {
    /// Calls a function of the catalogue. A method has its owner as the first argument.
    pub fn array_function(
        &mut self,
        builtin: &Builtin,
        number: usize,
        owner: Option<Item>,
        arguments: &[Argument],
    ) -> Result<Item> {
        let (_, parameters, lower) = FUNCTIONS[number];
        let by_position = arguments.iter().filter(|argument| argument.keyword.is_none()).count();
        // As in `a.reshape(2, 3)`.
        let parameters = match &*builtin.name {
            "reshape" if owner.is_some() && by_position > 1 => "a *shape",
            "transpose" if owner.is_some() && by_position > 1 => "a *axes",
            _ => parameters,
        };
        let (mut items, out) = self.given(builtin, parameters, owner, arguments)?;
        if REDUCING.split(' ').any(|name| name == &*builtin.name) {
            self.number_as_terms(&mut items)?;
        }
        let result = lower(self, builtin, &items)?;
        if let Some(place) = parameters.split(' ').position(|word| word == "dtype=").filter(|_| out.is_array())
            && !matches!(items[0].elementwise(), Some(Elementwise::Extreme(_)))
        {
            self.check_working_type(builtin, &result, &items[place], &out)?;
        }
        self.deliver(result, &out)
    }

    /// `np.sum` and the others that the IR has, of an array.
    pub fn array_reduction(
        &mut self,
        builtin: &Builtin,
        kind: Reduction,
        owner: Option<Item>,
        arguments: &[Argument],
    ) -> Result<Item> {
        let is_sum = matches!(kind, Reduction::Sum | Reduction::ExactSum);
        let parameters = if is_sum { "a axis= dtype= * keepdims= out=" } else { "a axis= * dtype= keepdims= out=" };
        let (mut a, out) = self.given(builtin, parameters, owner, arguments)?;
        self.number_as_terms(&mut a)?;
        let result = self.reduce_array(Over { builtin, array: &a[0], axis: &a[1], keepdims: &a[3] }, kind, &a[2])?;
        if is_sum {
            self.check_working_type(builtin, &result, &a[2], &out)?;
        }
        self.deliver(result, &out)
    }

    /// With no `dtype`, NumPy lets the type of `out` decide in which type a reduction works.
    fn check_working_type(&mut self, builtin: &Builtin, result: &Item, dtype: &Item, out: &Item) -> Result<()> {
        if !dtype.is_none() || !out.is_array() {
            return Ok(());
        }
        let (own, wanted) = (self.dtype_of(result)?.typed(), self.dtype_of(out)?);
        // Integers wrap to the same bits in either type.
        if own == wanted
            || (own.ty.scalar.is_integer()
                && wanted.ty.scalar.is_integer()
                && wanted.ty.scalar.bits() <= own.ty.scalar.bits())
        {
            return Ok(());
        }
        let message = format!("{builtin} works in {own} here, but `out` is an array of {wanted}");
        Err(self.fail(message, "say which type it should work in, with `dtype=`"))
    }

    /// NumPy reduces a number as an array of one element, as in `np.sum(np.sum(a))`. The second item is the axis.
    fn number_as_terms(&mut self, items: &mut [Item]) -> Result<()> {
        if matches!(items[0], Item::Number(_) | Item::Complex(_)) && items[1].is_none() {
            self.arrays.reduces_a_number = true;
            items[0] = self.full(&Number::Int(1.into()).into(), &items[0], &Item::None, None)?;
        }
        Ok(())
    }

    /// The item for each parameter, and the one for `out`.
    fn given(
        &mut self,
        builtin: &Builtin,
        parameters: &str,
        owner: Option<Item>,
        mut arguments: &[Argument],
    ) -> Result<(Vec<Item>, Item)> {
        let mut items = Vec::from_iter(owner);
        let mut words: Vec<&str> = parameters.split(' ').skip(items.len()).collect();
        let positional = words.iter().position(|word| word.starts_with('*')).unwrap_or(words.len());
        if positional < words.len() && words.remove(positional) != "*" {
            let (listed, rest) = arguments.split_at(arguments.partition_point(|argument| argument.keyword.is_none()));
            let members = listed.iter().map(|argument| self.argument(&argument.value, Self::expression));
            items.push(Item::tuple(members.collect::<Result<_>>()?));
            arguments = rest;
        }
        let names: Vec<&str> = words.iter().map(|word| word.split_once('=').map_or(*word, |(name, _)| name)).collect();
        let places = self.match_arguments(&Signature { title: builtin, names: &names, positional }, arguments)?;
        let mut given = vec![None; names.len()];
        for (argument, place) in arguments.iter().zip(places) {
            given[place] = Some(self.argument(&argument.value, Self::expression)?);
        }
        let out = names.iter().position(|&name| name == "out").and_then(|place| given[place].clone());
        for (word, item) in words.iter().zip(given) {
            let default = word
                .split_once('=')
                .map(|(_, text)| text.parse::<i64>().map_or(Item::None, |int| Number::Int(int.into()).into()));
            items.push(item.or(default).ok_or_else(|| {
                self.fail(
                    format!("{builtin} is not given `{word}`"),
                    format!("its parameters are ({})", names.join(", ")),
                )
            })?);
        }
        Ok((items, out.unwrap_or(Item::None)))
    }

    /// `None` if an array has no such attribute.
    pub fn array_attribute(&mut self, owner: &Item, name: &str) -> Result<Option<Item>> {
        Ok(Some(match name {
            "shape" => Item::tuple(self.array(owner)?.sizes().into_iter().map(int).collect()),
            "size" => {
                let sizes = self.array(owner)?.sizes();
                int(self.product_of(sizes))
            }
            "ndim" => Number::Int(self.array(owner)?.rank().into()).into(),
            "dtype" => self.dtype_of(owner)?.into(),
            "T" => self.transpose(owner, &Item::None)?,
            "mT" => self.move_axis(owner, &Item::int(-1), &Item::int(-2), true)?,
            "real" | "imag" => self.complex_part(owner, name == "imag")?,
            "fill" | "flatten" => return Ok(method(owner, name, name)),
            "sort" => return Ok(method(owner, name, "ndarray.sort")),
            _ => return Ok(numpy_method(owner, name).filter(|_| METHODS.split(' ').any(|known| known == name))),
        }))
    }

    /// What numbers share with arrays.
    pub fn number_attribute(&mut self, owner: &Item, name: &str) -> Result<Option<Item>> {
        match name {
            "dtype" | "real" | "imag" | "astype" | "conj" | "conjugate" | "clip" => self.array_attribute(owner, name),
            "sum" | "min" | "max" | "mean" | "all" | "any" => self.array_attribute(owner, name),
            _ => Ok(None),
        }
    }

    /// An attribute of `np.finfo(…)` or `np.iinfo(…)`.
    pub fn limit(&mut self, ty: Scalar, name: &str) -> Option<Item> {
        let bits = match (name, ty.is_float()) {
            ("bits", _) => return Some(Number::Int(ty.bits().into()).into()),
            ("min", false) => return Some(Number::Int(ty.range().0.into()).into()),
            ("max", false) => return Some(Number::Int(ty.range().1.into()).into()),
            ("max", true) => ty.infinity() - 1,
            ("min", true) => ty.sign_bit() | (ty.infinity() - 1),
            ("tiny" | "smallest_normal", true) => 1 << ty.fraction_bits(),
            ("smallest_subnormal", true) => 1,
            ("eps", true) => {
                let epsilon = self.b.float(ty, 1.0 / (1u64 << ty.fraction_bits()) as f64);
                self.b.constant(epsilon)?
            }
            _ => return None,
        };
        Some(Item::computed(self.b.bits(ty, bits), Ty::typed(ty)))
    }

    pub fn dtype(&self, item: &Item) -> Result<Dtype> {
        let named = if let Item::Text(name) = item { library::member(Library::Numpy, name) } else { None };
        match named.as_ref().unwrap_or(item) {
            Item::Type(ty) => Ok(Dtype::real(*ty)),
            Item::ComplexType(ty) => Ok(Dtype::complex(*ty)),
            _ => {
                let message = format!("expected a type, but this is {}", item.describe());
                Err(self.fail(message, "write a type such as `f32`, `np.int64` or `x.dtype`"))
            }
        }
    }

    pub fn optional_dtype(&self, item: &Item) -> Result<Option<Dtype>> {
        if item.is_none() { Ok(None) } else { self.dtype(item).map(Some) }
    }

    /// `np.result_type`.
    pub fn result_dtype(&mut self, items: &[Item]) -> Result<Item> {
        let dtypes = items.iter().map(|item| self.dtype_of(item).or_else(|_| self.dtype(item).map(Dtype::typed)));
        Ok(self.common_dtype(&dtypes.collect::<Result<Vec<_>>>()?)?.typed().into())
    }
}

fn numpy_method(owner: &Item, name: &str) -> Option<Item> {
    let Item::Builtin(builtin) = library::member(Library::Numpy, name)? else { return None };
    Some(Item::Method(Rc::new(owner.clone()), builtin))
}

/// The catalogue's `function`, as the method of this name.
pub fn method(owner: &Item, name: &str, function: &str) -> Option<Item> {
    let builtin =
        Builtin { callee: Callee::Array(function_number(function)?), library: Library::Numpy, name: name.into() };
    Some(Item::Method(Rc::new(owner.clone()), builtin))
}
