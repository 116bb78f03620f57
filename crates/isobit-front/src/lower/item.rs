//! What an expression gives. Only numbers and root arrays reach the IR.

use super::library::{Builtin, Callee, Elementwise};
use super::numpy::Lazy;
use super::tables::TableView;
use super::types::{Dtype, Ty};
use super::views::View;
use crate::diagnostic::Result;
use crate::scope::{Definition, Library, Scope};
use crate::syntax::BinaryOp;
use isobit_ir::{Name, Scalar, Value};
use num_bigint::BigInt;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone)]
pub enum Item {
    Number(Number),
    /// The real and the imaginary part, of one float type.
    Complex(Rc<[Number; 2]>),
    Tuple(Rc<Tuple>),
    Array(Rc<View>),
    Lazy(Rc<Lazy>),
    Table(Rc<TableView>),
    Type(Ty),
    /// With the type of each part.
    ComplexType(Ty),
    ArrayType(Dtype, Rc<[Size]>),
    /// `np.finfo(…)` or `np.iinfo(…)`.
    Limits(Scalar),
    /// Outside a function's body, a name from `ib.dims` has no value.
    Size(Size),
    Text(Name),
    None,
    Ellipsis,
    Helper(Rc<Definition>),
    Builtin(Builtin),
    /// A function with its first argument.
    Method(Rc<Item>, Builtin),
    Library(Library),
    Namespace(Arc<dyn Scope>),
}

/// The first three are the weak constants, which stay exact until they meet another operand.
#[derive(Clone)]
pub enum Number {
    Bool(bool),
    Int(BigInt),
    Float(f64),
    Computed(Value, Ty),
}

pub struct Tuple {
    pub members: Vec<Item>,
    /// The members at every level, counted together.
    pub weight: usize,
    pub depth: usize,
    pub holds_sizes: bool,
    /// A list is a tuple here, except as an index.
    pub is_list: bool,
}

/// A size as an annotation gives it.
#[derive(Clone)]
pub enum Size {
    Constant(i64),
    Dim(Name),
    /// A sum or a product, and the number of its terms at every level.
    Operation(BinaryOp, Rc<[Size; 2]>, usize),
}

impl Number {
    pub fn ty(&self) -> Ty {
        match self {
            Number::Bool(_) => Ty::BOOL,
            Number::Int(_) => Ty::INT,
            Number::Float(_) => Ty::FLOAT,
            Number::Computed(_, ty) => *ty,
        }
    }

    pub fn is_constant(&self) -> bool {
        !matches!(self, Number::Computed(..))
    }

    /// The value of a constant `int` or `bool`.
    pub fn exact(&self) -> Option<BigInt> {
        match self {
            Number::Bool(bit) => Some(u8::from(*bit).into()),
            Number::Int(value) => Some(value.clone()),
            _ => None,
        }
    }
}

impl From<Number> for Item {
    fn from(number: Number) -> Item {
        Item::Number(number)
    }
}

impl From<View> for Item {
    fn from(view: View) -> Item {
        Item::Array(Rc::new(view))
    }
}

impl From<Dtype> for Item {
    fn from(dtype: Dtype) -> Item {
        if dtype.is_complex { Item::ComplexType(dtype.ty) } else { Item::Type(dtype.ty) }
    }
}

impl Item {
    pub fn complex(real: Number, imaginary: Number) -> Item {
        Item::Complex(Rc::new([real, imaginary]))
    }

    /// The number with these parts.
    pub fn of_values(values: &[Value], dtype: Dtype) -> Item {
        let part = |place: usize| Number::Computed(values[place], dtype.ty);
        if dtype.is_complex { Item::complex(part(0), part(1)) } else { part(0).into() }
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Item::None)
    }

    pub fn is_complex(&self) -> bool {
        matches!(self, Item::Complex(_))
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Item::Array(_) | Item::Lazy(_)) || matches!(self, Item::Table(table) if table.is_array)
    }

    /// Whether a variable that holds it, or is given it, is free of the rule that it has one type.
    pub fn may_change_type(&self) -> bool {
        self.leaves().into_iter().any(|leaf| leaf.is_array() || leaf.is_complex())
    }

    pub fn elementwise(&self) -> Option<Elementwise> {
        if let Item::Builtin(Builtin { callee: Callee::Elementwise(function), .. }) = self {
            Some(*function)
        } else {
            None
        }
    }

    pub fn views(&self) -> impl Iterator<Item = &View> {
        self.leaves().into_iter().filter_map(|leaf| if let Item::Array(view) = leaf { Some(&**view) } else { None })
    }

    pub fn map_leaves(&self, change: impl FnMut(&Item) -> Result<Item>) -> Result<Item> {
        let leaves = self.leaves().into_iter().map(change).collect::<Result<Vec<_>>>()?;
        Ok(self.with_leaves(&mut leaves.into_iter()))
    }

    pub fn map_views(&self, mut change: impl FnMut(&View) -> Result<View>) -> Result<Item> {
        self.map_leaves(
            |leaf| if let Item::Array(view) = leaf { change(view).map(Item::from) } else { Ok(leaf.clone()) },
        )
    }

    pub fn int(constant: i64) -> Item {
        Number::Int(constant.into()).into()
    }

    pub fn computed(value: Value, ty: Ty) -> Item {
        Item::Number(Number::Computed(value, ty))
    }

    pub fn tuple(members: Vec<Item>) -> Item {
        Item::sequence(members, false)
    }

    pub fn sequence(members: Vec<Item>, is_list: bool) -> Item {
        let inner = || members.iter().filter_map(Item::as_tuple);
        Item::Tuple(Rc::new(Tuple {
            weight: members.len() + inner().map(|tuple| tuple.weight).sum::<usize>(),
            depth: 1 + inner().map(|tuple| tuple.depth).max().unwrap_or(0),
            holds_sizes: members.iter().any(Item::holds_sizes),
            is_list,
            members,
        }))
    }

    pub fn as_tuple(&self) -> Option<&Tuple> {
        if let Item::Tuple(tuple) = self { Some(tuple) } else { None }
    }

    /// A tuple's members, or else the item alone.
    pub fn members(&self) -> &[Item] {
        self.as_tuple().map_or(std::slice::from_ref(self), |tuple| &tuple.members)
    }

    pub fn weight(&self) -> usize {
        1 + self.as_tuple().map_or(0, |tuple| tuple.weight)
    }

    pub fn holds_sizes(&self) -> bool {
        matches!(self, Item::Size(_)) || self.as_tuple().is_some_and(|tuple| tuple.holds_sizes)
    }

    /// What is not a tuple, at every level, in order.
    pub fn leaves(&self) -> Vec<&Item> {
        self.as_tuple().map_or_else(|| vec![self], |tuple| tuple.members.iter().flat_map(Item::leaves).collect())
    }

    /// The same tuples, with each leaf replaced in order.
    pub fn with_leaves(&self, leaves: &mut impl Iterator<Item = Item>) -> Item {
        match self {
            Item::Tuple(tuple) => {
                Item::sequence(tuple.members.iter().map(|member| member.with_leaves(leaves)).collect(), tuple.is_list)
            }
            _ => leaves.next().expect("there is one for each leaf"),
        }
    }

    /// Whether Python has no way to change it in place.
    pub fn is_immutable(&self) -> bool {
        match self {
            Item::Tuple(tuple) => !tuple.is_list && tuple.members.iter().all(Item::is_immutable),
            other => matches!(
                other,
                Item::Number(_) | Item::Complex(_) | Item::Text(_) | Item::Type(_) | Item::Size(_) | Item::None
            ),
        }
    }

    /// Whether the two have their tuples and their lists in the same places.
    pub fn has_brackets_of(&self, other: &Item) -> bool {
        self.as_tuple().zip(other.as_tuple()).is_none_or(|(a, b)| {
            a.is_list == b.is_list && a.members.iter().zip(&b.members).all(|(a, b)| a.has_brackets_of(b))
        })
    }

    /// Whether the two nest alike.
    pub fn nests_like(&self, other: &Item) -> bool {
        match (self.as_tuple(), other.as_tuple()) {
            (Some(a), Some(b)) => {
                a.members.len() == b.members.len() && a.members.iter().zip(&b.members).all(|(a, b)| a.nests_like(b))
            }
            (a, b) => a.is_none() && b.is_none(),
        }
    }

    /// For messages.
    pub fn describe(&self) -> String {
        match self {
            Item::Number(number) => format!("a number of type {}", number.ty()),
            Item::Complex(parts) => format!("a number of type {}", Dtype::complex(parts[0].ty())),
            Item::Tuple(tuple) => {
                format!("a {} of {}", if tuple.is_list { "list" } else { "tuple" }, tuple.members.len())
            }
            Item::Array(view) => {
                format!("an array of {} with {}", view.dtype(), counted(view.axes.len(), "axis", "axes"))
            }
            Item::Lazy(lazy) => {
                format!("an array of {} with {}", lazy.dtype, counted(lazy.sizes.len(), "axis", "axes"))
            }
            Item::ComplexType(ty) => format!("the type {}", Dtype::complex(*ty)),
            Item::Limits(ty) => format!("the limits of {ty}"),
            Item::Ellipsis => "`...`".into(),
            Item::Table(_) => "a constant table".into(),
            Item::Type(ty) => format!("the type {ty}"),
            Item::ArrayType(..) => "an array type".into(),
            Item::Size(_) => "a size from `ib.dims`".into(),
            Item::Text(_) => "a string".into(),
            Item::None => "`None`".into(),
            Item::Helper(_) | Item::Builtin(_) | Item::Method(..) => "a function".into(),
            Item::Library(_) | Item::Namespace(_) => "a module".into(),
        }
    }
}

impl Size {
    pub fn terms(&self) -> usize {
        if let Size::Operation(_, _, terms) = self { *terms } else { 1 }
    }
}

/// "1 axis", "2 axes".
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
