//! A whole kernel or routine: its parameters, its results, and the walks that settle its types.

use super::helpers::Header;
use super::item::{Item, Number, Size, counted};
use super::settings::Role;
use super::types::Ty;
use super::variables::Inference;
use super::{Lowerer, Mode};
use crate::declaration::{Annotation, ArgumentType, Declaration, Literal, Parameter};
use crate::diagnostic::Result;
use crate::numerics::{Model, Settings};
use crate::resolved::Resolved;
use crate::scope::Definition;
use crate::syntax::{BinaryOp, Expr, FunctionDef};
use crate::{independence, shapes};
use isobit_ir::{Function, Kernel, Location, Param, ParamKind, Returned, Scalar, SizeExpr, Type, Value};

pub fn declaration(definition: &Definition) -> Result<Declaration> {
    let mut inference = Inference::default();
    let mut lowerer = Lowerer::new(&definition.function.name, Mode::Kernel, &definition.header, &mut inference);
    let declared = lowerer.declare(definition, Role::Kernel);
    lowerer.deferred.map_or(declared.map(|(declaration, _)| declaration), Err)
}

pub fn kernel(definition: &Definition, unannotated: &[ArgumentType], settings: Settings) -> Result<Resolved> {
    settle(
        definition,
        Mode::Kernel,
        |lowerer| lowerer.kernel_body(definition, unannotated, settings),
        |lowerer, body| lowerer.finish_kernel(body),
    )
}

pub fn routine(definition: &Definition) -> Result<Function> {
    settle(
        definition,
        Mode::Routine,
        |lowerer| lowerer.routine_body(definition),
        |mut lowerer, results| lowerer.check_grids().map(|_trusted| lowerer.b.finish(&results)),
    )
}

/// Walks the function until a walk learns no new type, and finishes that one.
fn settle<B, T>(
    definition: &Definition,
    mode: Mode,
    walk: impl Fn(&mut Lowerer) -> Result<B>,
    finish: impl Fn(Lowerer, B) -> Result<T>,
) -> Result<T> {
    let mut inference = Inference::default();
    loop {
        let mut lowerer = Lowerer::new(&definition.function.name, mode, &definition.header, &mut inference);
        let body = walk(&mut lowerer);
        if let Err(limit) = lowerer.spend(0) {
            return Err(body.err().unwrap_or(limit));
        }
        if !std::mem::take(&mut lowerer.inference.changed) {
            let outcome = lowerer.deferred.take().map_or(body, Err).and_then(|body| finish(lowerer, body));
            if !std::mem::take(&mut inference.changed) {
                return outcome;
            }
        }
        inference.follow_copies();
    }
}

struct KernelBody {
    model: (Model, Location),
    params: Vec<Param>,
    dims: Vec<String>,
    results: Vec<Value>,
    /// Those of each returned array in turn.
    sizes: Vec<Value>,
    /// The results that hold complex numbers.
    complex: Vec<Value>,
}

impl Lowerer<'_> {
    fn declare(&mut self, definition: &Definition, role: Role) -> Result<(Declaration, Header)> {
        let (function, header) = (&definition.function, self.header(definition)?);
        // A helper may be compiled as if it were a kernel.
        if header.role != Some(role) && header.role != Some(Role::Helper) {
            let (what, decorator) = if role == Role::Kernel { ("kernel", "kernel") } else { ("helper", "func") };
            let message = format!("`{}` is not a {what}", function.name);
            return Err(self.fail_at(function.span, message, format!("put `@ib.{decorator}` above its `def`")));
        }
        let (mut params, mut dims) = (vec![], vec![]);
        for (param, item) in function.params.iter().zip(&header.annotations) {
            self.locate(param.annotation.as_ref().map_or(param.span, |annotation| annotation.span));
            let annotation = item.as_ref().map(|item| self.public_annotation(item, &mut dims)).transpose()?;
            let default = param.default.as_ref().map(|default| self.default(default, item.as_ref())).transpose()?;
            params.push(Parameter { name: param.name.to_string(), annotation, default });
        }
        Ok((Declaration { name: function.name.to_string(), params, dims }, header))
    }

    fn public_annotation(&self, item: &Item, dims: &mut Vec<String>) -> Result<Annotation> {
        match item {
            Item::Type(ty) if ty.weak => Ok(Annotation::Weak(ty.scalar)),
            Item::Type(ty) => Ok(Annotation::Scalar(ty.scalar)),
            Item::ComplexType(ty) => Ok(Annotation::Complex { part: ty.scalar, shape: vec![], weak: ty.weak }),
            Item::ArrayType(dtype, sizes) => {
                let (element, shape) = (dtype.ty.scalar, sizes.iter().map(|size| size_expr(size, dims)).collect());
                Ok(if dtype.is_complex {
                    Annotation::Complex { part: element, shape, weak: false }
                } else {
                    Annotation::Array { element, shape }
                })
            }
            _ => {
                Err(self.fail("a kernel's parameter is a number or an array", "write a type such as `f32` or `f32[n]`"))
            }
        }
    }

    fn default(&mut self, expr: &Expr, annotation: Option<&Item>) -> Result<Literal> {
        let mut item = self.expression(expr)?;
        if let Some(annotation) = annotation {
            item = self.annotated(&item, annotation, "the parameter")?;
        }
        let unusable = |lowerer: &Self| {
            lowerer.fail("a kernel's default is a constant real number", "write a literal, or a module-level constant")
        };
        let Item::Number(number) = item else { return Err(unusable(self)) };
        let (ty, value) = (number.ty(), self.value(&number));
        Ok(Literal { ty: ty.scalar, weak: ty.weak, bits: self.b.constant(value).ok_or_else(|| unusable(self))? })
    }

    fn kernel_body(
        &mut self,
        definition: &Definition,
        unannotated: &[ArgumentType],
        outer: Settings,
    ) -> Result<KernelBody> {
        let function = &definition.function;
        let (Declaration { params, mut dims, .. }, header) = self.declare(definition, Role::Kernel)?;
        let open = params.iter().filter(|param| param.annotation.is_none()).count();
        if open != unannotated.len() {
            let message =
                format!("`{}` has {} without an annotation", function.name, counted(open, "parameter", "parameters"));
            return Err(self.fail_at(
                function.span,
                message,
                format!("give a type for each, not {}", unannotated.len()),
            ));
        }
        let (named, mut given) = (dims.len(), unannotated.iter());
        let mut annotations = vec![];
        for (param, syntax) in params.iter().zip(&function.params) {
            self.locate(syntax.span);
            let from_call =
                || self.argument_annotation(&param.name, *given.next().expect("they have been counted"), &mut dims);
            annotations.push(param.annotation.clone().map_or_else(from_call, Ok)?);
        }

        self.push_frame(&definition.body, None);
        self.frame_mut().settings = outer;
        self.locate(function.span);
        let model = header.request.model.unwrap_or((outer.model, self.b.at));
        let values: Vec<Value> = annotations.iter().map(|annotation| self.b.param(ir_type(annotation))).collect();
        let sizes: Vec<Value> = dims.iter().map(|_| self.b.size_param()).collect();
        self.frame_mut().dims =
            dims[..named].iter().map(|name| name.as_str().into()).zip(sizes.iter().copied()).collect();
        let items = annotations.iter().zip(&values).map(|(annotation, &value)| {
            self.parameter(annotation, value, |lowerer, size| lowerer.evaluate_size(size, &sizes))
        });
        let mut items: Vec<Item> = items.collect();
        let mut copies = vec![];
        for item in &mut items {
            if let Some(copy) = self.copy_in(item)? {
                copies.push((std::mem::replace(item, copy.clone().into()), copy));
            }
        }
        let since = self.accesses.len();
        let result = self.entry_body(definition, header, items)?;
        self.check_snapshots()?;
        for (parameter, copy) in copies {
            parameter.views().try_for_each(|parameter| self.copy_out(parameter, copy.clone(), since))?;
        }

        let (mut results, mut sizes, mut complex) = (vec![], vec![], vec![]);
        for leaf in result.leaves() {
            match leaf {
                Item::Number(Number::Computed(value, _)) => results.push(self.observed(*value)),
                Item::Array(view) => {
                    results.push(view.root);
                    sizes.extend(self.root_shape(view));
                    complex.extend(view.pair.map(|_| view.root));
                }
                _ => {}
            }
        }
        let params = params.into_iter().zip(annotations).zip(values);
        let params = params
            .map(|((param, annotation), value)| Param { name: param.name, kind: self.param_kind(annotation, value) });
        Ok(KernelBody { model, params: params.collect(), dims, results, sizes, complex })
    }

    /// What the parameter's annotation would be, with a new size for each axis.
    fn argument_annotation(&self, name: &str, ty: ArgumentType, dims: &mut Vec<String>) -> Result<Annotation> {
        let mut shape = |rank: usize| {
            let first = dims.len();
            dims.extend((0..rank).map(|axis| format!("{name}.shape[{axis}]")));
            (first..dims.len()).map(SizeExpr::Dim).collect()
        };
        match ty {
            ArgumentType::Weak(scalar @ (Scalar::Bool | Scalar::I64 | Scalar::F64)) => Ok(Annotation::Weak(scalar)),
            ArgumentType::Weak(scalar) | ArgumentType::Scalar(scalar) => Ok(Annotation::Scalar(scalar)),
            ArgumentType::Array { element, rank } => {
                self.check_rank(rank).map(|()| Annotation::Array { element, shape: shape(rank) })
            }
            ArgumentType::Complex { part, rank, weak } => {
                self.check_rank(rank + 1).map(|()| Annotation::Complex { part, shape: shape(rank), weak })
            }
        }
    }

    fn parameter(
        &mut self,
        annotation: &Annotation,
        value: Value,
        mut size: impl FnMut(&mut Self, &SizeExpr) -> Value,
    ) -> Item {
        match annotation {
            Annotation::Weak(scalar) => Item::computed(value, Ty { scalar: *scalar, weak: true }),
            Annotation::Scalar(scalar) => Item::computed(value, Ty::typed(*scalar)),
            Annotation::Array { shape, .. } => {
                let sizes: Vec<Value> = shape.iter().map(|expr| size(self, expr)).collect();
                self.whole_view(value, &sizes, false).into()
            }
            Annotation::Complex { part, shape, weak } => {
                let sizes: Vec<Value> = with_parts_axis(shape).iter().map(|expr| size(self, expr)).collect();
                let view = self.whole_view(value, &sizes, false).paired(Some(shape.len()));
                match self.element_or_view(view) {
                    Item::Complex(parts) => {
                        let [real, imaginary] =
                            [0, 1].map(|place| self.cast(&parts[place], Ty { scalar: *part, weak: *weak }));
                        Item::complex(real, imaginary)
                    }
                    array => array,
                }
            }
        }
    }

    fn evaluate_size(&mut self, size: &SizeExpr, dims: &[Value]) -> Value {
        match size {
            SizeExpr::Constant(size) => self.b.i64(*size),
            SizeExpr::Dim(dim) => dims[*dim],
            SizeExpr::Sum(a, b) | SizeExpr::Product(a, b) => {
                let (a, b) = (self.evaluate_size(a, dims), self.evaluate_size(b, dims));
                if matches!(size, SizeExpr::Sum(..)) { self.b.add(a, b) } else { self.b.mul(a, b) }
            }
        }
    }

    fn param_kind(&self, annotation: Annotation, value: Value) -> ParamKind {
        let written = || self.accesses.iter().any(|access| access.root == value && access.kind.writes());
        match annotation {
            Annotation::Weak(scalar) | Annotation::Scalar(scalar) => ParamKind::Scalar(scalar),
            Annotation::Array { element, shape } => ParamKind::Array { element, shape, written: written() },
            Annotation::Complex { part, shape, .. } => {
                ParamKind::Array { element: part, shape: with_parts_axis(&shape), written: written() }
            }
        }
    }

    fn entry_body(&mut self, definition: &Definition, header: Header, items: Vec<Item>) -> Result<Item> {
        let function: &FunctionDef = &definition.function;
        self.frame_mut().settings = self.granted(&header.request, *self.settings())?;
        self.open_function(&definition.function, header.returns)?;
        for (param, item) in function.params.iter().zip(items) {
            self.locate(param.span);
            self.bind(self.frame().names[&param.name], item)?;
        }
        self.function_body(function)
    }

    fn routine_body(&mut self, definition: &Definition) -> Result<Vec<Value>> {
        let (declaration, header) = self.declare(definition, Role::Helper)?;
        let mut annotations = vec![];
        for (param, syntax) in declaration.params.into_iter().zip(&definition.function.params) {
            let missing = || self.fail_at(syntax.span, "a library routine annotates each parameter", "add its type");
            annotations.push(param.annotation.ok_or_else(missing)?);
        }
        self.push_frame(&definition.body, None);
        let values: Vec<Value> = annotations.iter().map(|annotation| self.b.param(ir_type(annotation))).collect();
        let mut items = vec![];
        for ((annotation, value), item) in annotations.iter().zip(values).zip(header.annotations.iter().flatten()) {
            let parameter = self.parameter(annotation, value, |lowerer, size| {
                let given = lowerer.b.size_param();
                if let SizeExpr::Constant(size) = size { lowerer.b.i64(*size) } else { given }
            });
            self.bind_dims(item, &parameter);
            items.push(parameter);
        }
        let result = self.entry_body(definition, header, items)?;
        let numbers = result
            .leaves()
            .into_iter()
            .filter_map(|leaf| if let Item::Number(number) = leaf { Some(number) } else { None });
        Ok(numbers.map(|number| self.value(number)).collect())
    }

    fn check_grids(&mut self) -> Result<Vec<independence::Guard>> {
        self.accesses.iter_mut().for_each(|access| access.array = self.arrays.family(access.array));
        independence::check(&mut self.b, &self.grids, &self.accesses, &self.trips, &self.sources)
    }

    fn finish_kernel(
        mut self,
        KernelBody { model, params, dims, results, sizes, complex }: KernelBody,
    ) -> Result<Resolved> {
        for guard in self.check_grids()? {
            independence::insert_guard(&mut self.b, &guard, &mut self.sites);
        }
        let function = self.b.finish(&results);
        let shapes = shapes::slice(&function, &sizes, &self.returns, &mut self.sites, &self.sources);
        // A shape may only seem to depend on the path, since any size may stretch.
        self.inference.changed = shapes.is_err() && !std::mem::replace(&mut self.inference.pins_shapes, true);
        self.inference.carrying.clear();
        let shapes = shapes?;
        let name = |place: usize| self.returns.iter().find_map(|statement| statement.names.get(place)?.clone());
        let returned = results.iter().enumerate().map(|(place, &value)| Returned {
            name: name(place),
            ty: function.ty(value),
            is_complex: complex.contains(&value),
        });
        let (returned, local_arrays) = (returned.collect(), self.arrays.locals);
        let kernel =
            Kernel { function, shapes, params, dims, returned, local_arrays, sites: self.sites, sources: self.sources };
        Ok(Resolved {
            kernel,
            model,
            operations: self.operations.into_iter().flatten().collect(),
            warnings: self.warnings,
            reduces_a_number: self.arrays.reduces_a_number,
        })
    }
}

fn ir_type(annotation: &Annotation) -> Type {
    match annotation {
        Annotation::Weak(scalar) | Annotation::Scalar(scalar) => Type::Scalar(*scalar),
        Annotation::Array { element, shape } => Type::Array(*element, shape.len() as u8),
        Annotation::Complex { part, shape, .. } => Type::Array(*part, shape.len() as u8 + 1),
    }
}

fn with_parts_axis(shape: &[SizeExpr]) -> Vec<SizeExpr> {
    [shape, &[SizeExpr::Constant(2)]].concat()
}

/// Adds the names that `dims` lacks.
fn size_expr(size: &Size, dims: &mut Vec<String>) -> SizeExpr {
    match size {
        Size::Constant(size) => SizeExpr::Constant(*size),
        Size::Dim(name) => SizeExpr::Dim(dims.iter().position(|dim| **dim == **name).unwrap_or_else(|| {
            dims.push(name.to_string());
            dims.len() - 1
        })),
        Size::Operation(op, operands, _) => {
            let [a, b] = [0, 1].map(|i| Box::new(size_expr(&operands[i], dims)));
            if *op == BinaryOp::Add { SizeExpr::Sum(a, b) } else { SizeExpr::Product(a, b) }
        }
    }
}
