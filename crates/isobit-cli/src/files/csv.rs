//! Tables of numbers as spreadsheets save them. What could be read in two ways is refused, with its line.

use crate::failure::tell;
use crate::values::{Literal, tabulate};
use isobit::{Array, Scalar};
use std::ops::Range;
use std::path::Path;

/// What programs write for a missing value. Such a cell is never taken for a heading.
const MISSING: [&str; 7] = ["na", "n/a", "#n/a", "null", "none", "<na>", "?"];

const DECIMAL_COMMAS: &str = "; if the commas are decimal marks, write points instead";

/// Its rows are parsed again for each question, since keeping them would take many times the file's size.
struct Table {
    text: String,
    delimiter: u8,
}

struct Row {
    line: u64,
    cells: csv::StringRecord,
}

/// Reads an array of `rank` 0, 1 or 2. With none given, one column or one row has rank 1.
pub fn read(path: &Path, element: Option<Scalar>, rank: Option<usize>) -> Result<Array, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    let table = Table::new(&encoding_rs::UTF_8.decode(&bytes).0)?;
    drop(bytes);
    let (array, doubts) = parse(&table, element, rank)?;
    doubts.iter().for_each(|doubt| tell("warning", format!("{}: {doubt}", path.display())));
    Ok(array)
}

/// Also gives a warning for each kind of skipped line that may have been meant as data.
fn parse(table: &Table, element: Option<Scalar>, rank: Option<usize>) -> Result<(Array, Vec<String>), String> {
    let headings: Vec<Row> = table.rows().take_while(Row::is_heading).collect();
    let header = headings.last();
    let Some(first) = table.data().next() else {
        return Err(match header {
            Some(row) => format!("it holds no numbers; line {} begins with `{:.40}`", row.line, &row.cells[0]),
            None => "it holds no numbers".into(),
        });
    };
    let columns = first.cells.len();
    if let Some(header) = header {
        table.check_header(header, &first)?;
    }
    let decimal_comma = table.delimiter != b',' && table.uses_decimal_comma()?;
    let (mut rows, mut widest, mut last_line, mut blank_line) = (0, Scalar::Bool, first.line, None);
    for row in table.data() {
        for column in 0..row.cells.len() {
            let number = row.number(column, decimal_comma).map_err(|cause| first.if_header(&row, cause))?;
            widest = widest.max(number.natural_type());
        }
        if row.cells.len() != columns {
            let (line, count) = (row.line, row.cells.len());
            let hint = if table.may_be_one_column() { DECIMAL_COMMAS } else { "" };
            return Err(format!("line {line} has {}, but line {} has {columns}{hint}", values(count), first.line));
        }
        blank_line = blank_line.or((row.line > last_line + 1).then_some(last_line + 1));
        (rows, last_line) = (rows + 1, row.line);
    }
    // Any gap in a single column may stand for a missing value. Spreadsheets leave empty rows below a wider table.
    let (end, blank_line) = if columns == 1 { (u64::MAX, blank_line) } else { (last_line, None) };
    let gap = table.empty_row(header.map_or(0, |header| header.line)..end).into_iter().chain(blank_line).min();
    let gap = gap.map(|line| format!("line {line} holds no number and is skipped; write nan for a missing value"));
    let doubts = [doubtful_heading(&headings).filter(|_| columns == 1), gap].into_iter().flatten().collect();
    Ok((table.to_array(element.unwrap_or(widest), &shape(rows, columns, rank)?, decimal_comma)?, doubts))
}

/// Above a single column, a value that is not a plain number, such as `about 1.5`, looks like a header.
fn doubtful_heading(headings: &[Row]) -> Option<String> {
    let (header, above) = headings.split_last()?;
    let (line, cell) = (header.line, &header.cells[0]);
    let holds_number = cell.split(|c: char| !c.is_alphanumeric()).any(starts_like_a_number);
    let follows_header = above.last().is_some_and(|row| row.line + 1 == line && !row.cells[0].starts_with("sep="));
    (holds_number || follows_header)
        .then(|| format!("line {line}, `{cell:.40}`, is skipped as a header; if it is a value, write a number or nan"))
}

/// A semicolon or a tab wins over a comma, which is then a decimal point. Only lines that start a number count.
fn delimiter(text: &str) -> u8 {
    let mut data = text.lines().filter(|line| starts_like_a_number(line.trim_start_matches([' ', '"'])));
    let sample = data.next().unwrap_or(text).trim_matches([' ', '\t']);
    [b';', b'\t'].into_iter().find(|&byte| sample.contains(char::from(byte))).unwrap_or(b',')
}

impl Table {
    fn new(saved: &str) -> Result<Table, String> {
        if saved.contains('\0') {
            return Err("this is not a text file; save it as CSV in UTF-8".into());
        }
        let mut text = String::new();
        text.try_reserve_exact(saved.len()).map_err(|_| "there is not enough memory to read it")?;
        // The reader counts only line feeds. Python's `csv` module can double the carriage returns on Windows.
        text.extend(saved.char_indices().filter_map(|(place, c)| match c {
            '\r' if ["\r\n", "\r\r\n"].iter().any(|end| saved[place..].starts_with(end)) => None,
            '\r' => Some('\n'),
            _ => Some(c),
        }));
        Ok(Table { delimiter: delimiter(&text), text })
    }

    /// Of a table whose cells have all been found to be numbers.
    fn to_array(&self, element: Scalar, shape: &[usize], decimal_comma: bool) -> Result<Array, String> {
        let mut numbers = self.data().flat_map(|row| {
            (0..row.cells.len()).filter_map(move |column| Some((row.line, row.number(column, decimal_comma).ok()?)))
        });
        let mut reached = None;
        let array = tabulate(element, shape, |_| {
            let (line, number) = numbers.next().expect("the shape counts the cells");
            reached = Some(line);
            number
        });
        array.map_err(|cause| reached.map_or(cause.clone(), |line| format!("line {line}: {cause}")))
    }

    /// The lines that are not blank, without trailing separators.
    fn records(&self) -> impl Iterator<Item = Row> {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(self.delimiter).trim(csv::Trim::All);
        builder.from_reader(self.text.as_bytes()).into_records().map(|record| {
            let mut cells = record.expect("a flexible reader accepts any text");
            let position = cells.position().expect("a record that was read has a position");
            // A record's position is that of the blank lines before it.
            let blank_lines = self.text.bytes().skip(position.byte() as usize).take_while(|&byte| byte == b'\n');
            let line = position.line() + blank_lines.count() as u64;
            cells.truncate(cells.len() - cells.iter().rev().take_while(|cell| cell.is_empty()).count());
            Row { line, cells }
        })
    }

    /// The rows that hold anything, without comments.
    fn rows(&self) -> impl Iterator<Item = Row> {
        self.records().filter(|row| row.cells.get(0).is_some_and(|cell| cell != "#" && !cell.starts_with("# ")))
    }

    fn data(&self) -> impl Iterator<Item = Row> {
        self.rows().skip_while(Row::is_heading)
    }

    /// The first of these lines that has only empty cells.
    fn empty_row(&self, lines: Range<u64>) -> Option<u64> {
        self.records().find(|row| row.cells.is_empty() && lines.contains(&row.line)).map(|row| row.line)
    }

    /// Whether each line reads as one number with a decimal comma, as a spreadsheet saves a single column.
    fn may_be_one_column(&self) -> bool {
        let is_number = |row: Row| match row.cells.len() {
            1 | 2 => row.cells.iter().all(|cell| starts_like_a_number(cell) && !cell.contains('.')),
            _ => false,
        };
        self.delimiter == b',' && !self.text.contains(", ") && self.data().all(is_number)
    }

    fn check_header(&self, header: &Row, first: &Row) -> Result<(), String> {
        let (line, headings, count) = (header.line, header.cells.len(), first.cells.len());
        if header.cells[0].is_empty() && !first.cells[0].is_empty() {
            return Err(format!(
                "the first column has no heading on line {line}, so it may be row numbers; remove it, or name it"
            ));
        }
        let has = format!("line {} has {}, but line {line} has", first.line, values(count));
        match headings {
            _ if headings == count => Ok(()),
            1 if self.may_be_one_column() => Err(format!("{has} 1 heading{DECIMAL_COMMAS}; if not, name each column")),
            1 => Ok(()),
            _ => Err(format!("{has} {headings} headings")),
        }
    }

    /// The first cell of the data of which `test` holds, with its line.
    fn find(&self, test: impl Fn(&str) -> bool) -> Option<(u64, String)> {
        self.data().find_map(|row| Some((row.line, row.cells.iter().find(|cell| test(cell))?.to_owned())))
    }

    /// Whether the commas in cells are decimal marks.
    fn uses_decimal_comma(&self) -> Result<bool, String> {
        match (self.find(|cell| cell.contains(',')), self.find(|cell| cell.contains('.'))) {
            (Some((line, cell)), Some((other_line, other))) => Err(format!(
                "line {line} has `{cell:.40}` and line {other_line} has `{other:.40}`; \
                 use one decimal mark, and no thousands separator"
            )),
            (Some(first), None) => self.refuse_thousands(',', first).map(|()| true),
            // Where spreadsheets write semicolons, a point groups thousands.
            (None, Some(first)) if self.delimiter == b';' => self.refuse_thousands('.', first).map(|()| false),
            (None, _) => Ok(false),
        }
    }

    /// `1,234` alone does not tell whether its mark is a decimal one.
    fn refuse_thousands(&self, mark: char, (line, cell): (u64, String)) -> Result<(), String> {
        let is_decimal = |(whole, rest): (&str, &str)| {
            let whole = whole.trim_start_matches(['+', '-', '−']);
            let is_group = rest.len() == 3 && rest.bytes().all(|byte| byte.is_ascii_digit());
            !is_group || !(1..=3).contains(&whole.len()) || whole.starts_with('0')
        };
        if self.find(|cell| cell.split_once(mark).is_some_and(is_decimal)).is_some() {
            return Ok(());
        }
        let (decimal, thousands) = (cell.replace(mark, "."), cell.replace(mark, ""));
        Err(format!(
            "line {line}: `{cell}` may be {decimal} or {thousands}; \
             save the file with commas between cells, and no thousands separator"
        ))
    }
}

fn starts_like_a_number(cell: &str) -> bool {
    cell.trim_start_matches(['+', '-', '−', '.', ',']).starts_with(|c: char| c.is_ascii_digit())
}

impl Row {
    /// A title or a header: words, and nothing that was meant as a value.
    fn is_heading(&self) -> bool {
        let is_missing = |cell: &str| MISSING.contains(&cell.to_ascii_lowercase().as_str());
        let is_value = |cell: &str| starts_like_a_number(cell) || is_missing(cell) || Literal::parse(cell).is_some();
        !self.cells.iter().any(is_value) && self.cells.iter().any(|cell| cell.starts_with(char::is_alphabetic))
    }

    /// Adds advice to the complaint about `row`, if that is this first row and may be a header with numbers in it.
    fn if_header(&self, row: &Row, cause: String) -> String {
        let may_be = row.line == self.line && self.cells.iter().any(|cell| cell.contains(char::is_alphabetic));
        if may_be { format!("{cause}; if this line is a header, put `# ` before it") } else { cause }
    }

    fn number(&self, column: usize, decimal_comma: bool) -> Result<Literal, String> {
        let cell = &self.cells[column];
        let plain = cell.replace('−', "-");
        let number = Literal::parse(&if decimal_comma { plain.replace(',', ".") } else { plain });
        // Only a float is ever written as `-0`.
        if number == Some(Literal::Integer(0)) && cell.starts_with(['-', '−']) {
            return Ok(Literal::Float(-0.0));
        }
        number.ok_or_else(|| {
            let place = format!("line {}, column {}", self.line, column + 1);
            match cell {
                "" => format!("{place} is empty; write nan for a missing value"),
                _ if starts_like_a_number(cell) => format!(
                    "{place}: `{cell:.40}` is not a number; write it as 1234.5, with no unit or thousands separator, \
                     and put commas, semicolons or tabs between numbers"
                ),
                _ => format!("{place}: `{cell:.40}` is not a number"),
            }
        })
    }
}

fn shape(rows: usize, columns: usize, rank: Option<usize>) -> Result<Vec<usize>, String> {
    let is_line = rows == 1 || columns == 1;
    match rank {
        Some(0) if rows * columns == 1 => Ok(vec![]),
        Some(1) | None if is_line => Ok(vec![rows * columns]),
        Some(2) | None => Ok(vec![rows, columns]),
        Some(0) => Err(format!("it has {}, but one number is needed", values(rows * columns))),
        Some(1) => Err(format!(
            "it has {rows} rows of {columns} values, but one column or one row is needed{}",
            if columns == 2 { DECIMAL_COMMAS } else { "" }
        )),
        Some(rank) => Err(format!("a table has two axes, but {rank} are needed; use a .npy file")),
    }
}

fn values(count: usize) -> String {
    format!("{count} value{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str, rank: Option<usize>) -> Result<(Array, Vec<String>), String> {
        super::parse(&Table::new(text)?, None, rank)
    }

    #[test]
    fn a_table_reads_alike_however_it_was_saved() {
        for text in [
            "1.5,-2\n3,4000",
            "a,b\r\n1.5,-2\r\n\r\n3,4e3\r\n,\r\n",
            "a,b\r1.5,-2\r3,4000\r",
            "Run of 3 May; all\n\n\"a, m\",b\n\"1.5\", -2 ,\n3,4000,\n",
            "sep=;\na;b\n1,5;−2\n3;4000\n",
            "# a b\n1.5\t-2\n3\t4000\n",
        ] {
            let (table, _) = parse(text, Some(2)).unwrap();
            assert_eq!(table.shape(), [2, 2], "{text}");
            assert_eq!(table.numbers().map(|it| it.to_f64()).collect::<Vec<_>>(), [1.5, -2.0, 3.0, 4000.0]);
        }
    }

    #[test]
    fn a_skipped_line_that_may_be_data_is_noticed() {
        let doubts = |text| parse(text, None).unwrap().1.concat();
        for (text, warning) in [
            ("x\n1\n2\n\n3\n", "line 4 holds no number"),
            ("1\n\"\"\n2\n3\n", "line 2 holds no number"),
            ("x\n\"\"\n2\n3\n", "line 2 holds no number"),
            ("x\n1\n\"\"\n", "line 3 holds no number"),
            ("a,b\n1,2\n,\n3,4\n", "line 3 holds no number"),
            ("about 1.5\n2\n", "line 1, `about 1.5`, is skipped as a header"),
            ("O.5\n2\n", "line 1, `O.5`, is skipped as a header"),
            ("x\nmissing\n2\n", "line 2, `missing`, is skipped as a header"),
        ] {
            assert!(doubts(text).contains(warning), "{text:?} gave {}", doubts(text));
        }
        for text in ["x1\n\n1\n2\n\n", "Title\n\nx\n1\n", "1\r\r\n2\r\r\n", "a 1,a 2\n1,2\n\n5,6\n,\n"] {
            assert_eq!(doubts(text), "", "{text:?}");
        }
    }

    #[test]
    fn doubtful_content_is_named() {
        for (text, message) in [
            ("1,234;2\n3;4\n", "line 1: `1,234` may be 1.234 or 1234"),
            ("2;12.500\n3;4\n", "line 1: `12.500` may be 12.500 or 12500"),
            ("1,5;2\n3.5;4\n", "line 1 has `1,5` and line 2 has `3.5`"),
            ("1,2\r\n\r\n3\r\n", "line 3 has 1 value, but line 1 has 2"),
            ("1,,2\n", "line 1, column 2 is empty"),
            ("N/A\n1\n", "line 1, column 1: `N/A` is not a number"),
            ("1.O\n2\n", "line 1, column 1: `1.O` is not a number"),
            ("$5\n2\n", "line 1, column 1: `$5` is not a number"),
            ("1,2\nTotal,3\n", "line 2, column 1: `Total` is not a number"),
            (",a\n0,5\n1,6\n", "may be row numbers"),
            ("x\n1,5\n2,25\n", "line 1 has 1 heading; if the commas are decimal marks"),
            ("1,5\n2\n", "line 2 has 1 value, but line 1 has 2; if the commas are decimal marks"),
            ("name,2020\n1,2\n", "`name` is not a number; if this line is a header"),
            ("a,b\n", "it holds no numbers"),
        ] {
            let error = parse(text, Some(2)).err().unwrap();
            assert!(error.contains(message), "{text:?} gave {error}");
        }
    }
}
