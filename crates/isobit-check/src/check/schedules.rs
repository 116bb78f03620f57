//! Schedules that are as unlike the default, and each other, as a kernel's loops allow.

use isobit::SearchSpace;
use isobit_ir::Name;

/// It bounds the compiler's time on a kernel of very many loops.
const MOST_NESTS: usize = 12;

/// An outermost grid or reduction.
enum Nest {
    Grid(Vec<Name>),
    Reduction(Name),
}

/// Schedules of a few kinds, each as its steps for each nest. The compiler may refuse some nests' steps.
pub fn candidates(space: &SearchSpace, is_device: bool) -> Vec<Vec<String>> {
    let nests = space.nests.iter().filter(|nest| !nest.is_copy()).map(|nest| match &nest.loops[..nest.axes] {
        [first, ..] if first.is_reduction => Nest::Reduction(first.name.clone()),
        axes => Nest::Grid(axes.iter().map(|axis| axis.name.clone()).collect()),
    });
    let nests: Vec<_> = nests.take(MOST_NESTS).collect();
    let kinds: &[fn(&Nest, usize) -> String] = if is_device { &[small_blocks] } else { &[odd_pieces, narrow_lanes] };
    kinds.iter().map(|kind| nests.iter().zip(1..).map(|(nest, number)| kind(nest, number)).collect()).collect()
}

/// No vectors, and threads that each take pieces of an odd size, or the smallest subtrees.
fn odd_pieces(nest: &Nest, number: usize) -> String {
    let (name, factor) = match nest {
        Nest::Grid(axes) => (&axes[0], 7),
        Nest::Reduction(name) => (name, 256),
    };
    format!("split({name}, outer{number}, inner{number}, factor={factor}); parallel(outer{number})")
}

/// Four lanes along the axis that the default is least likely to take, with the loops turned inside out.
fn narrow_lanes(nest: &Nest, _number: usize) -> String {
    match nest {
        Nest::Grid(axes) if let [first, .., last] = &axes[..] => {
            format!("reorder({last}, {first}); parallel({last}); vectorize({first}, lanes=4)")
        }
        Nest::Grid(axes) => format!("vectorize({}, lanes=4)", axes[0]),
        Nest::Reduction(name) => format!("vectorize({name}, lanes=4)"),
    }
}

fn small_blocks(nest: &Nest, number: usize) -> String {
    match nest {
        Nest::Grid(axes) => {
            let (name, outer, inner) = (&axes[0], format!("outer{number}"), format!("inner{number}"));
            format!("split({name}, {outer}, {inner}, factor=24); bind({outer}, block.x); bind({inner}, thread.x)")
        }
        Nest::Reduction(_) => odd_pieces(nest, number),
    }
}
