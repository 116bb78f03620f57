//! Inlines calls of helpers, and lowers a function's body.

use super::Lowerer;
use super::calls::Signature;
use super::item::Item;
use super::settings::{Request, Role};
use super::types::Ty;
use super::variables::{FLAGS, Hidden, State};
use crate::diagnostic::Result;
use crate::limits::{CALL_STEPS, MAX_NESTING};
use crate::scope::Definition;
use crate::syntax::{Argument, FunctionDef};
use isobit_ir::Location;
use std::sync::Arc;

/// What a function's `def` line says, evaluated.
pub struct Header {
    pub role: Option<Role>,
    pub request: Request,
    pub annotations: Vec<Option<Item>>,
    pub returns: Option<Item>,
}

impl Lowerer<'_> {
    /// To be called in the frame of the definition's header.
    pub(super) fn header(&mut self, definition: &Definition) -> Result<Header> {
        let (function, (role, request)) = (&definition.function, self.role(definition)?);
        let mut annotation = |expr: &Option<_>| {
            expr.as_ref().filter(|expr| !self.says_nothing(expr)).map(|expr| self.annotation(expr)).transpose()
        };
        let annotations = function.params.iter().map(|param| annotation(&param.annotation)).collect::<Result<_>>()?;
        Ok(Header { role, request, annotations, returns: annotation(&function.returns)? })
    }

    pub(super) fn inline(&mut self, definition: &Definition, arguments: &[Argument]) -> Result<Item> {
        let function = &definition.function;
        let note = format!("in this call of `{}`", function.name);
        let header = self.within(&definition.header, Some(note.clone()), |lowerer| lowerer.header(definition))?;
        self.check_call(function, header.role)?;
        let first_array = self.arrays.count();
        let items = self.helper_arguments(definition, arguments, &note)?;
        let (call, caller, outer) = (self.b.at, self.frame().caller.clone(), *self.settings());
        self.within(&definition.body, Some(note), |lowerer| {
            for (annotation, (item, _)) in header.annotations.iter().zip(&items) {
                annotation.iter().for_each(|annotation| lowerer.bind_dims(annotation, item));
            }
            // What is wrong with an argument is shown at the call, not inside the helper.
            let own = std::mem::replace(&mut lowerer.frame_mut().caller, caller);
            lowerer.frame_mut().settings = outer;
            lowerer.open_function(function, header.returns)?;
            for ((param, annotation), (mut item, at)) in function.params.iter().zip(&header.annotations).zip(items) {
                lowerer.b.at = at;
                if let Some(annotation) = annotation {
                    item = lowerer.annotated(&item, annotation, &format!("`{}`", param.name))?;
                }
                lowerer.bind(lowerer.frame().names[&param.name], item)?;
            }
            lowerer.b.at = call;
            lowerer.frame_mut().caller = own;
            lowerer.frame_mut().settings = lowerer.granted(&header.request, outer)?;
            let result = lowerer.function_body(function)?;
            lowerer.hand_over(&result, first_array)
        })
    }

    fn check_call(&self, function: &Arc<FunctionDef>, role: Option<Role>) -> Result<()> {
        let name = &function.name;
        let open = || self.frames.iter().filter_map(|frame| frame.function.as_ref());
        match role {
            Some(Role::Kernel) => Err(self.fail(
                format!("`{name}` is a kernel, which no kernel can call"),
                "move its body to a function with no decorator, or with `@ib.func`",
            )),
            _ if open().any(|open| Arc::ptr_eq(open, function)) => {
                Err(self.fail(format!("`{name}` calls itself, but a helper cannot recurse"), "write it as a loop"))
            }
            _ if open().count() > MAX_NESTING => {
                Err(self.fail("calls nest deeper here than the limit of 200", "join some of the helpers"))
            }
            _ => Ok(()),
        }
    }

    /// The item for each parameter, and where it was written.
    fn helper_arguments(
        &mut self,
        definition: &Definition,
        arguments: &[Argument],
        note: &str,
    ) -> Result<Vec<(Item, Location)>> {
        let (function, call) = (&definition.function, self.b.at);
        let title = format!("`{}`", function.name);
        let names: Vec<&str> = function.params.iter().map(|param| &*param.name).collect();
        let places = self
            .match_arguments(&Signature { title: &title, names: &names, positional: function.positional }, arguments)?;
        let mut given = vec![None; names.len()];
        for (argument, place) in arguments.iter().zip(places) {
            let item = self.expression(&argument.value)?;
            given[place] = Some((self.in_memory(&item, false)?, self.b.at));
        }
        self.b.at = call;
        let items = function.params.iter().zip(given).map(|(param, given)| match (given, &param.default) {
            (Some(given), _) => Ok(given),
            (None, Some(default)) => {
                Ok((self.within(&definition.header, Some(note.into()), |lowerer| lowerer.expression(default))?, call))
            }
            (None, None) => Err(self.fail(
                format!("{title} is not given `{}`", param.name),
                format!("its parameters are ({})", names.join(", ")),
            )),
        });
        items.collect()
    }

    /// Declares the function's variables in the current frame, which is new.
    pub(super) fn open_function(&mut self, function: &Arc<FunctionDef>, returns: Option<Item>) -> Result<()> {
        self.spend(CALL_STEPS + function.locals.len())?;
        let no = Item::computed(self.b.bool(false), Ty::BOOL);
        for _ in FLAGS {
            self.variables.declare(function.name.clone(), State::Set(no.clone()));
        }
        self.variables.declare(function.name.clone(), State::Unset);
        let names =
            function.locals.iter().map(|name| (name.clone(), self.variables.declare(name.clone(), State::Unset)));
        let names = names.collect();
        let frame = self.frame_mut();
        (frame.function, frame.names, frame.returns) = (Some(function.clone()), names, returns);
        Ok(())
    }

    /// Gives what the function returns.
    pub(super) fn function_body(&mut self, function: &FunctionDef) -> Result<Item> {
        self.block(&function.body)?;
        self.locate(function.span);
        let result = self.variables[self.hidden(Hidden::Result)].state.item().cloned().unwrap_or(Item::None);
        let gives_value = self.frame().returns.iter().chain([&result]).any(|item| !matches!(item, Item::None));
        if gives_value && self.b.constant(self.flag(Hidden::Skip)) != Some(1) {
            let message = format!("`{}` does not return a value on every path", function.name);
            return Err(self.fail(message, "end it with a `return`"));
        }
        Ok(result)
    }
}
