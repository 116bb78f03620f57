//! A kernel as it is declared, before its arguments are known.

use crate::argument::positional;
use crate::backend::{Backend, UnitAxes};
use crate::call::{check_count, check_type};
use crate::signature::Signature;
use crate::stack::on_large_stack;
use crate::{Arg, Compiled, Error, Explanation, Module, Number, Options, Result, Scalar, explain, sizes};
use isobit_front::{Annotation, ArgumentType, Declaration, Resolved};
use isobit_ir::{Returned, SizeExpr, Type};

/// A function marked `@ib.kernel`.
#[derive(Clone, Debug)]
pub struct Kernel {
    module: Module,
    name: String,
    parameters: Vec<Parameter>,
    size_names: Vec<String>,
}

/// One parameter of a [`Kernel`].
#[derive(Clone, Debug)]
pub struct Parameter {
    pub(crate) name: String,
    pub(crate) annotation: Option<ArgumentType>,
    declared_shape: Vec<SizeExpr>,
    /// With whether it is weak.
    default: Option<(Number, bool)>,
}

/// The type of one returned value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ResultType {
    /// Its type, or that of its elements.
    pub element: Scalar,
    /// The number of its axes. A scalar has none.
    pub rank: usize,
    /// Whether it is a [complex array](crate::Strided::complex), of which the other two then speak.
    pub is_complex: bool,
}

impl ResultType {
    pub(crate) fn of(returned: &Returned) -> ResultType {
        let rank = if let Type::Array(_, rank) = returned.ty { rank.into() } else { 0 };
        ResultType { element: returned.ty.element(), rank, is_complex: returned.is_complex }
    }

    /// As [`Strided::type_name`](crate::Strided::type_name).
    pub fn type_name(self) -> &'static str {
        crate::array::type_name(self.element, self.is_complex)
    }
}

/// What [`Kernel::emit`] prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// What the target's compiler is given: LLVM IR for `cpu`, C for `c`, a device's own language, and isobit's own IR
    /// for `interp`.
    Source,
    /// isobit's own IR as lowered for the target, after a comment that gives the schedule.
    Ir,
    /// Assembly, which for `cuda` is PTX.
    Assembly,
}

impl Kernel {
    pub(crate) fn new(module: Module, declaration: Declaration) -> Kernel {
        let parameters = declaration.params.into_iter().map(Parameter::new).collect();
        Kernel { module, name: declaration.name, parameters, size_names: declaration.dims }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its parameters, in order.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The names from `ib.dims` that its annotations use.
    pub fn size_names(&self) -> &[String] {
        &self.size_names
    }

    /// The value of each of [`size_names`](Kernel::size_names), as far as `args` settle it. Any may be omitted.
    pub fn sizes(&self, args: &[Arg]) -> Result<Vec<Option<usize>>> {
        check_count(&self.name, &self.parameters, args)?;
        let mut equations = sizes::Equations::new();
        for (index, parameter) in self.parameters.iter().enumerate() {
            let arg = positional(args, index);
            if let Some(annotation) = parameter.annotation.filter(|_| arg.ty().is_some()) {
                check_type(parameter, annotation, arg)?;
            }
            if let Some((_, layout)) = arg.array() {
                equations.extend(sizes::equations(&parameter.name, &parameter.declared_shape, &layout.shape));
            }
        }
        Ok(sizes::solve(&self.size_names, &equations, args)?.to_vec())
    }

    /// Compiles the kernel for arguments like `args`, whose values and sizes do not matter.
    ///
    /// Only parameters with no annotation need an argument, to take their types from. An array that is omitted is
    /// expected to be row-major.
    pub fn compile(&self, args: &[Arg], options: &Options) -> Result<Compiled> {
        on_large_stack(|| {
            let schedule = options.validate()?;
            let signature = self.resolve(args, options)?;
            let unit_axes = signature.unit_axes(args);
            Compiled::new(signature, options, schedule, unit_axes)
        })
    }

    /// The text of the kernel as [`compile`](Kernel::compile) would make it. The target need not run here, and with
    /// none named it is `cpu`. A helper's source is its [`header_only`](Kernel::header_only).
    pub fn emit(&self, args: &[Arg], options: &Options, format: Format) -> Result<String> {
        if format == Format::Source && on_large_stack(|| Ok(self.module.helper_names()))?.contains(&self.name) {
            return self.header_only(args, options, &self.name);
        }
        self.with_backend(args, options, |backend, ir, axes| backend.as_tuned(ir, axes, |it| it.emit(ir, axes, format)))
    }

    /// Each line's operations with their rounding and accuracy, and the schedule. The target is as for
    /// [`emit`](Kernel::emit).
    pub fn explain(&self, args: &[Arg], options: &Options) -> Result<Explanation> {
        on_large_stack(|| {
            let (backend, (resolved, signature)) =
                (Backend::new(options)?, self.resolve_with(args, options, Resolved::clone)?);
            let (ir, axes) = (&signature.ir, &signature.unit_axes(args));
            let schedule = backend.as_tuned(ir, axes, |backend| backend.lower(ir, axes))?.schedule;
            Ok(Explanation::new(&resolved, backend.target, signature.warnings, schedule.to_string()))
        })
    }

    /// Each line that is not reproducible, and each request for accuracy that could not be met.
    /// [`Compiled::warnings`] holds these too.
    pub fn warnings(&self, args: &[Arg], options: &Options) -> Result<Vec<String>> {
        on_large_stack(|| Ok(self.resolve(args, options)?.warnings))
    }

    /// The type of each value that it returns. Nothing is compiled to machine code.
    pub fn result_types(&self, args: &[Arg], options: &Options) -> Result<Vec<ResultType>> {
        on_large_stack(|| Ok(self.resolve(args, options)?.ir.returned.iter().map(ResultType::of).collect()))
    }

    /// With no target named, it is for `cpu`.
    pub(crate) fn with_backend<T: Send>(
        &self,
        args: &[Arg],
        options: &Options,
        work: impl FnOnce(&Backend, &isobit_ir::Kernel, &UnitAxes) -> Result<T> + Send,
    ) -> Result<T> {
        on_large_stack(|| {
            let (backend, signature) = (Backend::new(options)?, self.resolve(args, options)?);
            work(&backend, &signature.ir, &signature.unit_axes(args))
        })
    }

    /// Whether it reduces a plain number, which suggests that a helper was meant for whole arrays.
    #[doc(hidden)]
    pub fn reduces_a_number(&self, args: &[Arg], options: &Options) -> Result<bool> {
        on_large_stack(|| Ok(self.resolve_with(args, options, |resolved| resolved.reduces_a_number)?.0))
    }

    /// Runs the front end, after which the bits are fixed.
    pub(crate) fn resolve(&self, args: &[Arg], options: &Options) -> Result<Signature> {
        Ok(self.resolve_with(args, options, |_| ())?.1)
    }

    fn resolve_with<T>(&self, args: &[Arg], options: &Options, keep: fn(&Resolved) -> T) -> Result<(T, Signature)> {
        let (settings, mut warnings) = options.settings()?;
        self.sizes(args)?;
        let (mut types, mut unannotated) = (Vec::new(), Vec::new());
        for (index, parameter) in self.parameters.iter().enumerate() {
            let given = || positional(args, index).ty().or(parameter.default_arg().ty());
            let ty = parameter.annotation.or_else(given).ok_or_else(|| {
                Error::call(format!("`{}` has no annotation, so it needs an argument to give its type", parameter.name))
            })?;
            unannotated.extend(parameter.annotation.is_none().then_some(ty));
            types.push(ty);
        }
        let resolved = self.module.front().compile(&self.name, &unannotated, settings).map_err(Error::source)?;
        warnings.extend(explain::warnings(&resolved));
        Ok((keep(&resolved), Signature::new(resolved.kernel, self.parameters.clone(), types, warnings)))
    }
}

impl Parameter {
    fn new(declared: isobit_front::Parameter) -> Parameter {
        let (annotation, declared_shape) = match declared.annotation {
            None => (None, vec![]),
            Some(Annotation::Weak(ty)) => (Some(ArgumentType::Weak(ty)), vec![]),
            Some(Annotation::Scalar(ty)) => (Some(ArgumentType::Scalar(ty)), vec![]),
            Some(Annotation::Array { element, shape }) => {
                (Some(ArgumentType::Array { element, rank: shape.len() }), shape)
            }
            Some(Annotation::Complex { part, shape, weak }) => (
                Some(ArgumentType::Complex { part, rank: shape.len(), weak }),
                [shape, vec![SizeExpr::Constant(2)]].concat(),
            ),
        };
        let default = declared.default.map(|literal| (Number::from_bits(literal.ty, literal.bits), literal.weak));
        Parameter { name: declared.name, annotation, declared_shape, default }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its type, or that of its elements, if it has an annotation.
    pub fn element(&self) -> Option<Scalar> {
        self.annotation.map(|annotation| match annotation {
            ArgumentType::Weak(element) | ArgumentType::Scalar(element) | ArgumentType::Array { element, .. } => {
                element
            }
            ArgumentType::Complex { part, .. } => part,
        })
    }

    /// Whether its annotation is complex. It then takes a [complex array](crate::Strided::complex), of which
    /// [`element`](Parameter::element), [`rank`](Parameter::rank) and [`shape`](Parameter::shape) speak.
    pub fn is_complex(&self) -> bool {
        matches!(self.annotation, Some(ArgumentType::Complex { .. }))
    }

    /// The number of its axes, if it has an annotation. A scalar has none.
    pub fn rank(&self) -> Option<usize> {
        self.annotation.map(|_| self.declared_shape.len())
    }

    /// The shape that its annotation gives, if it has one and the result of [`Kernel::sizes`] settles it. A size
    /// that `usize` cannot hold saturates.
    pub fn shape(&self, sizes: &[Option<usize>]) -> Option<Vec<usize>> {
        self.annotation?;
        let size = |declared| sizes::evaluate(declared, &|dim| *sizes.get(dim)?);
        self.declared_shape.iter().map(|declared| Some(size(declared)?.try_into().unwrap_or(usize::MAX))).collect()
    }

    /// Its default, if it has one.
    pub fn default_value(&self) -> Option<Number> {
        self.default.map(|(number, _)| number)
    }

    pub(crate) fn default_arg(&self) -> Arg<'static> {
        match self.default {
            None => Arg::Omitted,
            Some((number, true)) => Arg::Weak(number),
            Some((number, false)) => Arg::Number(number),
        }
    }
}
