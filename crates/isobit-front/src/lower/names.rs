//! Names and attributes: variables, module-level constants, imports and built-ins.

use super::Lowerer;
use super::item::{Item, Number, counted};
use super::library::{self, Builtin, Callee};
use super::missing::missing;
use super::types::Ty;
use super::views::{ReadOnly, View};
use crate::diagnostic::Result;
use crate::scope::{Binding, Constant, Library, Scope, Unresolved};
use isobit_ir::Name;
use std::rc::Rc;
use std::sync::Arc;

impl Lowerer<'_> {
    pub(super) fn read_name(&mut self, name: &Name) -> Result<Item> {
        if let Some(&slot) = self.frame().names.get(name) {
            return self.read_variable(slot);
        }
        let scope = self.frame().context.scope.clone();
        match self.lookup(&*scope, name)? {
            Some(item) => self.with_size_values(item),
            None => library::member(Library::Builtins, name).ok_or_else(|| {
                let (message, help) = missing(Library::Builtins, name);
                self.fail(message, help)
            }),
        }
    }

    fn lookup(&mut self, scope: &dyn Scope, name: &str) -> Result<Option<Item>> {
        match scope.lookup(name) {
            Ok(binding) => binding.map(|binding| self.bound_item(binding, name)).transpose(),
            Err(Unresolved::Here { message, help }) => Err(self.fail(message, help)),
            Err(Unresolved::Elsewhere(error)) => Err(error),
        }
    }

    fn bound_item(&mut self, binding: Binding, name: &str) -> Result<Item> {
        match binding {
            Binding::Library(library) => Ok(Item::Library(library)),
            Binding::Namespace(scope) => Ok(Item::Namespace(scope)),
            Binding::Function(definition) => Ok(Item::Helper(Rc::new(definition))),
            Binding::Constant(constant) => self.constant(&constant, name),
            Binding::Member(module, member) => {
                let module = self.bound_item(*module, name)?;
                self.nested(|lowerer| lowerer.attribute(module, &member))
            }
        }
    }

    fn constant(&mut self, constant: &Constant, name: &str) -> Result<Item> {
        let item = self.assigned_value(constant, name)?;
        if constant.may_be_changed && !item.is_immutable() {
            let message =
                format!("`{name}` may be changed in place, so its value is not known without running the module");
            return Err(self.fail(message, "give it its value in a plain assignment, or pass it as an argument"));
        }
        Ok(item)
    }

    fn assigned_value(&mut self, constant: &Constant, name: &str) -> Result<Item> {
        let key = Arc::as_ptr(&constant.expression);
        if let (Some((_, item)), []) = (self.constants.get(&key), constant.unpacking.as_slice()) {
            return Ok(item.clone());
        }
        let reads = self.reads;
        let item = self.within(&constant.context, Some(format!("`{name}` is used here")), |lowerer| {
            let mut item = match lowerer.constants.get(&key) {
                Some((_, item)) => item.clone(),
                None => lowerer.evaluate_constant(constant)?,
            };
            lowerer.locate(constant.expression.span);
            for &(place, count) in &constant.unpacking {
                item = lowerer.unpack(item, count)?.members()[place].clone();
            }
            Ok(item)
        });
        self.reads = reads;
        item
    }

    fn evaluate_constant(&mut self, constant: &Constant) -> Result<Item> {
        let item = self.expression(&constant.expression)?;
        let item = item.map_views(|view| Ok(View { read_only: Some(ReadOnly::Constant), ..view.clone() }))?;
        // A typed function's result is computed where it is used, since it is the library that gives its bits.
        let is_folded = |leaf: &Item| match leaf {
            Item::Number(Number::Computed(value, _)) => self.b.constant(*value).is_some(),
            Item::Complex(parts) => parts.iter().all(Number::is_constant),
            Item::Table(view) => self.b.constant(view.offset).is_some(),
            Item::Array(_) | Item::Lazy(_) | Item::Method(..) => false,
            _ => true,
        };
        if item.leaves().into_iter().all(is_folded) {
            self.constants.insert(Arc::as_ptr(&constant.expression), (constant.expression.clone(), item.clone()));
        }
        Ok(item)
    }

    /// A tuple of `count` members.
    pub(super) fn unpack(&mut self, item: Item, count: usize) -> Result<Item> {
        let item = match item {
            Item::Table(view) if view.len() == count => self.table_members(&view),
            Item::Array(_) | Item::Lazy(_) => {
                let view = self.view(&item)?;
                let (length, wanted) = (view.axes[0].size, self.b.i64(count as i64));
                let holds = self.b.eq(length, wanted);
                self.check(holds, format!("an array of length {{0}} cannot be unpacked into {count}"), &[length]);
                let rows = (0..count).map(|index| {
                    let index = self.b.i64(index as i64);
                    self.row(&view, index)
                });
                Item::tuple(rows.collect())
            }
            item => item,
        };
        if item.as_tuple().is_some_and(|tuple| tuple.members.len() == count) {
            return Ok(item);
        }
        let help = "give one target for each member";
        Err(self.fail(format!("cannot unpack {} into {}", item.describe(), counted(count, "target", "targets")), help))
    }

    pub(super) fn attribute(&mut self, owner: Item, name: &Name) -> Result<Item> {
        let found = match (&owner, &**name) {
            (Item::Library(library), _) => {
                return library::member(*library, name).ok_or_else(|| {
                    let (message, help) = missing(*library, name);
                    self.fail(message, help)
                });
            }
            (Item::Namespace(scope), _) => self.lookup(&**scope, name)?,
            (Item::Builtin(package @ Builtin { callee: Callee::Package, .. }), _) => {
                let (message, help) = missing(package.library, &format!("{}.{name}", package.name));
                return Err(self.fail(message, help));
            }
            (Item::Builtin(_), _) if owner.elementwise().is_some() => self.ufunc_method(&owner, name),
            (Item::Table(view), _) if let Some(known) = view.attribute(name) => Some(known),
            _ if owner.is_array() => self.array_attribute(&owner, name)?,
            (Item::Number(_) | Item::Complex(_), _) => self.number_attribute(&owner, name)?,
            (Item::Limits(ty), _) => self.limit(*ty, name),
            (Item::Type(_) | Item::ComplexType(_), "type") => Some(self.dtype(&owner)?.typed().into()),
            (Item::Type(Ty::FLOAT), "fromhex") => library::member(Library::Builtins, "float.fromhex"),
            (Item::Tuple(_), "append" | "extend" | "insert" | "pop") => return Err(self.list_grows()),
            _ => None,
        };
        found.ok_or_else(|| {
            let help = match (&owner, &**name) {
                (_, "flat") => "write `.ravel()`",
                (_, "item" | "tolist") => {
                    "index an array for its numbers, and convert those with `float(…)` or `int(…)`"
                }
                (_, "view") => "write `ib.bitcast(a, dtype)`, which makes a new array",
                (Item::Limits(_), _) => "there are `min`, `max`, `bits`, and for floats `eps` and `tiny`",
                (Item::Namespace(_), _) => "check the spelling, and that its file assigns the name",
                _ if owner.is_array() => "docs/arrays.md lists the attributes and methods of arrays",
                _ => "only arrays and modules have attributes, and numbers have `dtype`, `real` and `imag`",
            };
            self.fail(format!("this is {}, which has no `{name}`", owner.describe()), help)
        })
    }
}
