//! The places where a kernel may stop, and the templates of their messages.

use crate::{Location, Scalar};

/// A place where a kernel may stop.
#[derive(Clone, Debug)]
pub struct Site {
    pub at: Location,
    /// A template with `{0}` and `{1}` for the reported values.
    pub message: String,
    pub values: Vec<Scalar>,
}

/// A part of a site's message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'s> {
    Text(&'s str),
    /// The reported value at this place.
    Value(usize),
    /// A size that has `width` bits of a value, from bit `shift` up. All ones stand for any larger size.
    Size {
        place: usize,
        shift: u32,
        width: u32,
    },
    /// What follows is shown only when the first value is negative.
    IfNegative,
}

pub const IF_NEGATIVE: &str = "{if negative}";

/// The source's own text, so that nothing in it is taken for a placeholder.
pub fn quoted(text: &str) -> String {
    text.replace('{', "{{")
}

/// The placeholder for a [`Piece::Size`].
pub fn packed_size(place: usize, shift: u32, width: u32) -> String {
    format!("{{{place}:{shift}:{width}}}")
}

impl Site {
    pub fn pieces(&self) -> Vec<Piece<'_>> {
        let (mut pieces, mut rest) = (vec![], self.message.as_str());
        while let Some((before, after)) = rest.split_once('{') {
            let field = after.split_once('}').and_then(|(field, rest)| Some((self.placeholder(field)?, rest)));
            let piece;
            (piece, rest) = field.unwrap_or((Piece::Text("{"), after.strip_prefix('{').unwrap_or(after)));
            pieces.extend([Piece::Text(before), piece]);
        }
        pieces.push(Piece::Text(rest));
        pieces
    }

    fn placeholder(&self, field: &str) -> Option<Piece<'static>> {
        let numbers: Option<Vec<u32>> = field.split(':').map(|part| part.parse().ok()).collect();
        let is_reported = |place: u32| (place as usize) < self.values.len();
        match numbers.as_deref() {
            Some(&[place]) if is_reported(place) => Some(Piece::Value(place as usize)),
            Some(&[place, shift, width]) if is_reported(place) => {
                Some(Piece::Size { place: place as usize, shift, width })
            }
            _ => (format!("{{{field}}}") == IF_NEGATIVE).then_some(Piece::IfNegative),
        }
    }

    /// The message, given the bits of the values and a way to show a number.
    pub fn report(&self, values: [u64; 2], show: impl Fn(Scalar, u64) -> String) -> String {
        let shown = |place: usize| show(self.values[place], values[place]);
        let texts = self.pieces().into_iter().map_while(|piece| match piece {
            Piece::Text(text) => Some(text.into()),
            Piece::Value(place) => Some(shown(place)),
            Piece::Size { place, shift, width } => {
                let largest = u64::MAX >> (64 - width);
                let size = values[place] >> shift & largest;
                Some(format!("{size}{}", if size == largest { " or more" } else { "" }))
            }
            Piece::IfNegative => shown(0).starts_with('-').then(String::new),
        });
        texts.collect()
    }
}
