//! A source file, and the kernels and routines that can be compiled from it.

use crate::declaration::{ArgumentType, Declaration};
use crate::diagnostic::{Diagnostic, Result};
use crate::file::File;
use crate::files::{FileScope, Imports, Loader};
use crate::live;
use crate::lower::{self, Role};
use crate::numerics::Settings;
use crate::resolved::Resolved;
use crate::scope::Definition;
use crate::syntax::Span;
use isobit_ir::Function;
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// A parsed file, or one function of a running Python. Clones share it, and all that it has imported.
#[derive(Clone)]
pub struct Module(Origin);

#[derive(Clone)]
enum Origin {
    File(FileScope),
    Live(Definition),
}

impl Module {
    /// `path` names the file in messages, and says where its imports are.
    pub fn load(path: &str, text: &str, loader: Arc<dyn Loader>) -> Result<Module> {
        let file = Arc::new(File::parse(path, text)?);
        let imports = Arc::new(Imports::new(&file, loader));
        Ok(Module(Origin::File(FileScope::whole(file, imports))))
    }

    /// A module that has only this function.
    pub fn live(function: &live::Function) -> Result<Module> {
        Ok(Module(Origin::Live(live::definition(function)?)))
    }

    /// The functions under `@ib.kernel`, in order.
    pub fn kernels(&self) -> Vec<String> {
        self.functions(Role::Kernel)
    }

    /// The functions under `@ib.func`, in order.
    pub fn helpers(&self) -> Vec<String> {
        self.functions(Role::Helper)
    }

    pub fn declaration(&self, kernel: &str) -> Result<Declaration> {
        lower::declaration(&self.definition(kernel)?)
    }

    /// `unannotated` has one type for each parameter that has no annotation, in order.
    /// The source's own settings win over `settings`.
    pub fn compile(&self, kernel: &str, unannotated: &[ArgumentType], settings: Settings) -> Result<Resolved> {
        lower::kernel(&self.definition(kernel)?, unannotated, settings)
    }

    /// Compiles a fully annotated helper as a library routine: its indices are trusted and its NaNs left as they are.
    pub fn compile_routine(&self, name: &str) -> Result<Function> {
        lower::routine(&self.definition(name)?)
    }

    fn definition(&self, name: &str) -> Result<Definition> {
        let (scope, file) = match &self.0 {
            Origin::File(scope) => (scope, &scope.file),
            Origin::Live(definition) => return Ok(definition.clone()),
        };
        let missing = || Diagnostic::new(&file.source, Span::default(), format!("this file has no function `{name}`"));
        let (place, function) = file.function(name).ok_or_else(missing)?;
        Ok(scope.definition(place, function))
    }

    fn functions(&self, role: Role) -> Vec<String> {
        let has_role = |name: &str| self.definition(name).is_ok_and(|found| lower::has_role(&found, role));
        let (mut seen, names) = match &self.0 {
            Origin::File(scope) => (FxHashSet::default(), &scope.file.functions[..]),
            Origin::Live(definition) => (FxHashSet::default(), std::slice::from_ref(&definition.function.name)),
        };
        names.iter().filter(|&name| seen.insert(name) && has_role(name)).map(ToString::to_string).collect()
    }
}
