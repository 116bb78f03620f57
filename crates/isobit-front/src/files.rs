//! The scope of a source file, found without running it, and its imports.

use crate::changes::Change;
use crate::file::{Entry, File, ModuleName};
use crate::lower::is_library_member;
use crate::scope::{Binding, Constant, Context, Definition, Library, Scope, Unresolved};
use crate::syntax::FunctionDef;
use rustc_hash::{FxHashMap, FxHashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// Gives the text of imported files. It is asked only for those that a kernel needs.
pub trait Loader: Send + Sync {
    /// On [`io::ErrorKind::NotFound`], the next place where the module may be is tried.
    fn read(&self, path: &Path) -> io::Result<String>;
}

impl<F: Fn(&Path) -> io::Result<String> + Send + Sync> Loader for F {
    fn read(&self, path: &Path) -> io::Result<String> {
        self(path)
    }
}

type Resolved<T> = std::result::Result<T, Unresolved>;

/// The files that one main file reaches. Each is parsed once.
pub struct Imports {
    loader: Arc<dyn Loader>,
    /// The main file's directory, where Python looks first.
    root: PathBuf,
    files: Mutex<FxHashMap<PathBuf, Option<Arc<File>>>>,
}

impl Imports {
    pub fn new(main: &Arc<File>, loader: Arc<dyn Loader>) -> Imports {
        let files = FxHashMap::from_iter([(PathBuf::from(&main.source.path), Some(main.clone()))]);
        Imports { loader, root: directory_of(main), files: Mutex::new(files) }
    }

    fn file(&self, path: PathBuf) -> Resolved<Option<Arc<File>>> {
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = files.get(&path) {
            return Ok(known.clone());
        }
        let file = match self.loader.read(&path) {
            Ok(text) => Some(Arc::new(File::parse(&path.to_string_lossy(), &text).map_err(Unresolved::Elsewhere)?)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => {
                let message = format!("cannot read {}: {error}", path.display());
                return Err(Unresolved::Here { message, help: "an imported file must be readable UTF-8 text".into() });
            }
        };
        files.insert(path, file.clone());
        Ok(file)
    }

    /// The file of the module or package at the first of `places` that has one.
    fn module(&self, places: &[PathBuf]) -> Resolved<Option<Arc<File>>> {
        let paths = places.iter().flat_map(|place| [place.join("__init__.py"), place.with_extension("py")]);
        paths.filter_map(|path| self.file(path).transpose()).next().transpose()
    }
}

fn directory_of(file: &File) -> PathBuf {
    Path::new(&file.source.path).parent().unwrap_or(Path::new("")).into()
}

/// A file's names as they stand before one of its statements.
#[derive(Clone)]
pub struct FileScope {
    pub file: Arc<File>,
    imports: Arc<Imports>,
    before: usize,
}

impl FileScope {
    pub fn whole(file: Arc<File>, imports: Arc<Imports>) -> FileScope {
        FileScope { file, imports, before: usize::MAX }
    }

    fn context(&self, before: usize) -> Context {
        Context { source: self.file.source.clone(), scope: Arc::new(FileScope { before, ..self.clone() }) }
    }

    pub fn definition(&self, place: usize, function: &Arc<FunctionDef>) -> Definition {
        Definition { function: function.clone(), header: self.context(place), body: self.context(usize::MAX) }
    }

    fn package(&self, name: &ModuleName) -> Package {
        let own = directory_of(&self.file);
        let mut bases = match name.level {
            0 => vec![self.imports.root.clone(), own],
            level => vec![(1..level).fold(own, |directory, _| directory.join(".."))],
        };
        bases.dedup();
        let places = bases.iter().map(|base| base.join(name.dotted.replace('.', "/"))).collect();
        Package { name: name.dotted.clone(), places, imports: self.imports.clone() }
    }

    fn module(&self, name: &ModuleName) -> Binding {
        match Library::named(&name.dotted).filter(|_| name.level == 0) {
            Some(library) => Binding::Library(library),
            None => Binding::Namespace(Arc::new(self.package(name))),
        }
    }

    /// `visited` holds the files already searched, since `import *` may go round in a circle.
    fn find(&self, name: &str, visited: &mut FxHashSet<String>) -> Resolved<Option<Binding>> {
        let entries = self.file.names.get(name).map_or(&[][..], Vec::as_slice);
        let latest = entries[..entries.partition_point(|(place, _)| *place < self.before)].last();
        let later = |place: usize| place < self.before && latest.is_none_or(|(bound, _)| *bound < place);
        for (_, module) in self.file.stars.iter().rev().filter(|(place, _)| later(*place) && !name.starts_with('_')) {
            if let Some(binding) = self.find_starred(module, name, visited)? {
                return Ok(Some(binding));
            }
        }
        let Some((place, entry)) = latest else { return Ok(None) };
        let change = self.file.changes.of(name, *place..self.before);
        let is_own = |module: &ModuleName| module.level > 0 || Library::named(&module.dotted).is_none();
        let entry = match entry {
            Entry::Module(module) if is_own(module) && change == Some(Change::Store) => &Entry::Unknown,
            Entry::Member(module, _) if is_own(module) && change >= Some(Change::Call) => &Entry::Unknown,
            _ => entry,
        };
        Ok(Some(match entry {
            Entry::Module(module) => self.module(module),
            Entry::Member(module, member) => Binding::Member(Box::new(self.module(module)), member.clone()),
            Entry::Function(function) => Binding::Function(self.definition(*place, function)),
            Entry::Constant(expression, unpacking) => Binding::Constant(Constant {
                expression: expression.clone(),
                unpacking: unpacking.clone(),
                may_be_changed: change.is_some(),
                context: self.context(*place),
            }),
            Entry::Unknown => {
                return Err(Unresolved::Here {
                    message: format!("the value of `{name}` is not known without running the module"),
                    help: "give it its value in a plain assignment at the module level, or pass it as an argument"
                        .into(),
                });
            }
        }))
    }

    fn find_starred(
        &self,
        module: &ModuleName,
        name: &str,
        visited: &mut FxHashSet<String>,
    ) -> Resolved<Option<Binding>> {
        if let Binding::Library(library) = self.module(module) {
            let member = Binding::Member(Box::new(Binding::Library(library)), name.into());
            return Ok(is_library_member(library, name).then_some(member));
        }
        match self.imports.module(&self.package(module).places)? {
            Some(file) if file.exports(name) && visited.insert(file.source.path.clone()) => {
                FileScope::whole(file, self.imports.clone()).find(name, visited)
            }
            _ => Ok(None),
        }
    }
}

impl Scope for FileScope {
    fn lookup(&self, name: &str) -> Resolved<Option<Binding>> {
        self.find(name, &mut FxHashSet::default())
    }
}

/// An imported module. Its members are the names in its file, and the modules in its directory.
struct Package {
    name: String,
    /// Where it may be, without `.py`.
    places: Vec<PathBuf>,
    imports: Arc<Imports>,
}

impl Scope for Package {
    fn lookup(&self, name: &str) -> Resolved<Option<Binding>> {
        let places: Vec<PathBuf> = self.places.iter().map(|place| place.join(name)).collect();
        let file = self.imports.module(&self.places)?;
        let is_directory = file.as_ref().is_none_or(|file| file.source.path.ends_with("__init__.py"));
        let has_module = is_directory && self.imports.module(&places)?.is_some();
        // In a package's own file, `from . import name` leads back here, and means the module.
        if let Some(file) = file.as_ref().filter(|file| !(has_module && file.imports_sibling(name)))
            && let Some(binding) = FileScope::whole(file.clone(), self.imports.clone()).lookup(name)?
        {
            return Ok(Some(binding));
        }
        if has_module {
            let inner = Package { name: format!("{}.{name}", self.name), places, imports: self.imports.clone() };
            return Ok(Some(Binding::Namespace(Arc::new(inner))));
        }
        if file.is_some() {
            return Ok(None);
        }
        Err(Unresolved::Here {
            message: format!("cannot find the module `{}`: there is no {}.py", self.name, self.places[0].display()),
            help: "a kernel may use `isobit`, `math`, `numpy`, and source files beside its own".into(),
        })
    }
}
