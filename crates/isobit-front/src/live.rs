//! The scope of a function in a running Python, whose names have the values that Python computed.

use crate::diagnostic::{Diagnostic, Result};
use crate::scope::{Binding, Constant, Context, Definition, Library, Scope, Unresolved};
use crate::syntax::{self, Expr, ExprKind, FunctionDef, Span};
use isobit_ir::{Name, Source};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// The globals and closure of a function, or the attributes of a module or another object.
pub trait Namespace: Send + Sync {
    /// `None` if the name is not bound. For one kernel, each name is asked for once.
    fn lookup(&self, name: &str) -> Option<Object>;
}

/// What a name is bound to.
pub enum Object {
    /// The value as an expression, in which `isobit`, `math`, `numpy` and `builtins` are those modules.
    Value(String),
    /// Something with attributes.
    Namespace(Arc<dyn Namespace>),
    /// A function, decorated or not.
    Function(Function),
    /// Something that no kernel can use.
    Unusable {
        /// What it is.
        message: String,
        /// What to write instead.
        help: String,
    },
}

/// A function as Python holds it. Of its header, the text gives only the parameters' names, since Python has
/// evaluated the rest.
pub struct Function {
    /// The same for one function, and for no other.
    pub identity: usize,
    /// The file or the cell, for messages.
    pub path: String,
    /// The `def` on its own lines. If it is indented, it is the first statement of an `if`.
    pub text: String,
    /// A call such as `isobit.kernel(fp="fast")` with literal arguments, if the function is decorated.
    pub decorator: Option<String>,
    /// By parameter or `return`, as an [`Object::Value`].
    pub annotations: Vec<(String, String)>,
    /// By parameter, as an [`Object::Value`].
    pub defaults: Vec<(String, String)>,
    /// What its body sees.
    pub names: Arc<dyn Namespace>,
}

type Memo<K, V> = Mutex<FxHashMap<K, V>>;

/// What one kernel has seen, so that a name keeps its meaning. It holds no scope, since scopes hold it.
#[derive(Default)]
struct Seen {
    /// By the address of a namespace, which `names` of an entry or the kernel's own scope keeps alive.
    objects: Memo<(usize, Name), Option<Resolved>>,
    functions: Memo<usize, Parsed>,
}

#[derive(Clone)]
enum Resolved {
    Value(Value),
    Namespace(Arc<dyn Namespace>),
    Function(Parsed),
    Unusable { message: String, help: String },
}

#[derive(Clone)]
struct Value {
    expression: Arc<Expr>,
    source: Arc<Source>,
}

#[derive(Clone)]
struct Parsed {
    function: Arc<FunctionDef>,
    header: Context,
    names: Arc<dyn Namespace>,
}

pub fn definition(function: &Function) -> Result<Definition> {
    let seen = Arc::new(Seen::default());
    Ok(seen.parse(function)?.definition(&seen))
}

impl Seen {
    fn parse(&self, live: &Function) -> Result<Parsed> {
        remember(&self.functions, live.identity, || Parsed::new(live))
    }
}

fn remember<K: Eq + std::hash::Hash, V: Clone>(
    memo: &Memo<K, V>,
    key: K,
    make: impl FnOnce() -> Result<V>,
) -> Result<V> {
    let lock = || memo.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = lock().get(&key) {
        return Ok(known.clone());
    }
    let made = make()?;
    Ok(lock().entry(key).or_insert(made).clone())
}

impl Parsed {
    fn new(live: &Function) -> Result<Parsed> {
        let source = Arc::new(Source { path: live.path.clone(), text: live.text.as_str().into() });
        let statements = syntax::parse(&source)?;
        let first = statements.first().map(|first| first.as_if_stmt().map_or(first, |block| &block.body[0]));
        let node = first.and_then(|first| first.as_function_def_stmt());
        let missing = || Diagnostic::new(&source, Span::default(), "there is no `def` here");
        let mut function = syntax::function(node.ok_or_else(missing)?);

        // Each part of the header becomes a name that no source can spell, at the place where it was written.
        let mut values = FxHashMap::default();
        let mut replace = |part: &mut Option<Expr>, given: &[(String, String)], owner: &str, span: Span| {
            let (name, span) =
                (Name::from(format!("{owner} {}", values.len())), part.take().map_or(span, |old| old.span));
            if let Some((_, text)) = given.iter().find(|(name, _)| name == owner) {
                values.insert(name.clone(), Value::parse(owner, text)?);
                *part = Some(Expr { span, kind: ExprKind::Name(name) });
            }
            Ok(())
        };
        for param in &mut function.params {
            replace(&mut param.annotation, &live.annotations, &param.name, param.span)?;
            replace(&mut param.default, &live.defaults, &param.name, param.span)?;
        }
        replace(&mut function.returns, &live.annotations, "return", function.span)?;

        let span = function.decorators.last().map_or(function.span, |written| written.span);
        function.decorators.clear();
        if let Some(text) = &live.decorator {
            function.decorators.push(expression(&Source { path: live.path.clone(), text: text.as_str().into() })?);
            move_to(&mut function.decorators[0], span);
        }
        let header = Context { source, scope: Arc::new(Libraries(values)) };
        Ok(Parsed { function: Arc::new(function), header, names: live.names.clone() })
    }

    fn definition(self, seen: &Arc<Seen>) -> Definition {
        let scope = Arc::new(LiveScope { names: self.names, seen: seen.clone() });
        Definition { function: self.function, body: Context { scope, ..self.header.clone() }, header: self.header }
    }
}

fn expression(source: &Source) -> Result<Expr> {
    let statements = syntax::parse(source)?;
    let node = statements.first().and_then(|first| first.as_expr_stmt());
    let node = node.ok_or_else(|| Diagnostic::new(source, Span::default(), "this is not an expression"))?;
    Ok(syntax::expression(&node.value))
}

/// For the forms that a decorator has.
fn move_to(expr: &mut Expr, span: Span) {
    expr.span = span;
    match &mut expr.kind {
        ExprKind::Attribute(inner, _) | ExprKind::Unary(_, inner) => move_to(inner, span),
        ExprKind::Dict(entries) => {
            entries.iter_mut().flat_map(|(key, value)| [key, value]).for_each(|part| move_to(part, span))
        }
        ExprKind::Call(call) => {
            move_to(&mut call.callee, span);
            call.arguments.iter_mut().for_each(|argument| move_to(&mut argument.value, span));
        }
        _ => {}
    }
}

impl Value {
    fn parse(name: &str, text: &str) -> Result<Value> {
        let source = Source { path: format!("<the value of {name}>"), text: text.into() };
        Ok(Value { expression: Arc::new(expression(&source)?), source: Arc::new(source) })
    }

    fn binding(self) -> Binding {
        let context = Context { source: self.source, scope: Arc::new(Libraries(FxHashMap::default())) };
        Binding::Constant(Constant { expression: self.expression, unpacking: vec![], may_be_changed: false, context })
    }
}

/// The libraries under their own names, and some values.
struct Libraries(FxHashMap<Name, Value>);

impl Scope for Libraries {
    fn lookup(&self, name: &str) -> std::result::Result<Option<Binding>, Unresolved> {
        Ok(Library::named(name).map(Binding::Library).or_else(|| Some(self.0.get(name)?.clone().binding())))
    }
}

struct LiveScope {
    names: Arc<dyn Namespace>,
    seen: Arc<Seen>,
}

impl LiveScope {
    fn resolve(&self, name: &str, object: Object) -> Result<Resolved> {
        Ok(match object {
            Object::Value(text) => Resolved::Value(Value::parse(name, &text)?),
            Object::Namespace(names) => Resolved::Namespace(names),
            Object::Function(function) => Resolved::Function(self.seen.parse(&function)?),
            Object::Unusable { message, help } => Resolved::Unusable { message, help },
        })
    }
}

impl Scope for LiveScope {
    fn lookup(&self, name: &str) -> std::result::Result<Option<Binding>, Unresolved> {
        let key = (Arc::as_ptr(&self.names).addr(), name.into());
        let find = || self.names.lookup(name).map(|object| self.resolve(name, object)).transpose();
        let Some(resolved) = remember(&self.seen.objects, key, find).map_err(Unresolved::Elsewhere)? else {
            return Ok(None);
        };
        Ok(Some(match resolved {
            Resolved::Value(value) => value.binding(),
            Resolved::Namespace(names) => Binding::Namespace(Arc::new(LiveScope { names, seen: self.seen.clone() })),
            Resolved::Function(parsed) => Binding::Function(parsed.definition(&self.seen)),
            Resolved::Unusable { message, help } => return Err(Unresolved::Here { message, help }),
        }))
    }
}
