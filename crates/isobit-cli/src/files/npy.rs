//! NumPy's `.npy` format, versions 1.0 to 3.0.

use crate::values::{Expr, Literal};
use isobit::{Array, Scalar};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

const MAGIC: &[u8] = b"\x93NUMPY";
/// The header of an array of plain numbers is far shorter.
const MAX_HEADER: usize = 1 << 16;
const ALIGNMENT: usize = 64;

struct Header {
    element: Scalar,
    is_complex: bool,
    big_endian: bool,
    fortran_order: bool,
    shape: Vec<usize>,
}

/// Reads the elements straight into the array's memory. An array in Fortran order keeps that layout.
pub fn read(path: &Path) -> Result<Array, String> {
    let mut file = File::open(path).map_err(|error| error.to_string())?;
    let Header { element, is_complex, big_endian, fortran_order, mut shape } = read_header(&mut file)?;
    let promised = format!("{element}{shape:?}");
    let truncated = format!("the file is cut short: it ends before the last element of its {promised}");
    if fortran_order {
        shape.reverse();
    }
    shape.extend(is_complex.then_some(2));
    let array = Array::zeros(element, &shape);
    let mut array =
        if is_complex { array.and_then(Array::complex) } else { array }.map_err(|error| error.to_string())?;
    read_exactly(&mut file, array.bytes_mut(), &truncated)?;
    if file.read(&mut [0]).map_err(|error| error.to_string())? != 0 {
        return Err(format!("more data follows its {promised}; a file must hold one array"));
    }
    if big_endian {
        array.bytes_mut().chunks_exact_mut(element.bytes()).for_each(<[u8]>::reverse);
    }
    Ok(if fortran_order { array.transposed() } else { array })
}

pub fn write(array: &Array, to: &mut impl Write) -> io::Result<()> {
    let order = if array.element().bytes() == 1 { '|' } else { '<' };
    let sizes: Vec<String> = array.kernel_shape().iter().map(usize::to_string).collect();
    let mut header = format!(
        "{{'descr': '{order}{}', 'fortran_order': {}, 'shape': ({}{}), }}",
        type_code(array.element(), array.is_complex()),
        if array.is_row_major() { "False" } else { "True" },
        sizes.join(", "),
        if sizes.len() == 1 { "," } else { "" },
    );
    // The magic, the version and the header's length come before it, and a newline ends it.
    let used = MAGIC.len() + 4 + header.len() + 1;
    header += &" ".repeat(used.next_multiple_of(ALIGNMENT) - used);
    header.push('\n');
    to.write_all(&[MAGIC, &[1, 0], &(header.len() as u16).to_le_bytes(), header.as_bytes()].concat())?;
    to.write_all(array.bytes())
}

/// NumPy's name for a type, without the byte order. `ml_dtypes` saves `bf16` as two raw bytes.
fn type_code(ty: Scalar, is_complex: bool) -> String {
    let kind = match ty {
        _ if is_complex => return format!("c{}", 2 * ty.bytes()),
        Scalar::Bool => 'b',
        Scalar::BF16 => 'V',
        _ if ty.is_float() => 'f',
        _ if ty.is_signed() => 'i',
        _ => 'u',
    };
    format!("{kind}{}", ty.bytes())
}

fn read_exactly(file: &mut File, bytes: &mut [u8], if_short: &str) -> Result<(), String> {
    file.read_exact(bytes).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => if_short.to_owned(),
        _ => error.to_string(),
    })
}

fn read_header(file: &mut File) -> Result<Header, String> {
    let truncated = "the file is cut short: it ends inside its header";
    let mut start = [0; MAGIC.len() + 2];
    read_exactly(file, &mut start, "the file is too short to be a .npy file")?;
    if start.starts_with(b"PK") {
        return Err("this is a zip archive, such as np.savez writes; save one array with np.save".into());
    }
    let length_bytes = match start.strip_prefix(MAGIC) {
        Some([1, 0]) => 2,
        Some([2 | 3, 0]) => 4,
        Some([major, minor]) => return Err(format!("version {major}.{minor} of the .npy format is unknown")),
        _ => return Err("this is not a .npy file: it does not begin with \\x93NUMPY".into()),
    };
    let mut length = [0; 4];
    read_exactly(file, &mut length[..length_bytes], truncated)?;
    let length = u32::from_le_bytes(length) as usize;
    if length > MAX_HEADER {
        return Err(format!("its header takes {length} bytes, too many for an array of numbers"));
    }
    let mut text = vec![0; length];
    read_exactly(file, &mut text, truncated)?;
    parse_header(&String::from_utf8_lossy(&text))
}

fn parse_header(text: &str) -> Result<Header, String> {
    let damaged = || format!("its header is damaged: {:.100}", text.trim().escape_default().to_string());
    // Python 2 wrote sizes such as `3L`.
    let Ok(Expr::Dict(entries)) = Expr::parse(&text.replace('L', "")) else { return Err(damaged()) };
    let entry = |name: &str| entries.iter().find(|(key, _)| *key == Expr::Text(name.into())).map(|(_, value)| value);
    let shape = entry("shape").and_then(Expr::to_shape).ok_or_else(damaged)?;
    let Some(&Expr::Number(Literal::Bool(fortran_order))) = entry("fortran_order") else { return Err(damaged()) };
    let description = match entry("descr").ok_or_else(damaged)? {
        Expr::Text(description) => description,
        _ => return Err("it holds records with named fields; save one field".into()),
    };
    let code = description.trim_start_matches(['<', '>', '|', '=']);
    let mut types = Scalar::ALL.map(|ty| (ty, false)).into_iter().chain([(Scalar::F32, true), (Scalar::F64, true)]);
    let Some((element, is_complex)) = types.find(|&(ty, is_complex)| type_code(ty, is_complex) == code) else {
        let kind = match code.chars().next() {
            Some('c') => "complex numbers",
            Some('O') => "Python objects",
            Some('U' | 'S') => "strings",
            Some('M' | 'm') => "dates or durations",
            _ => "elements",
        };
        return Err(format!("it holds {kind} of type '{description}', which kernels do not have"));
    };
    Ok(Header { element, is_complex, big_endian: description.starts_with('>'), fortran_order, shape })
}
