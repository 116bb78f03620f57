"""Literals, generators, `.npy` and CSV files go in, and printed digits come out, with NumPy's bits."""

import ast
import io
import json
from pathlib import Path

import numpy as np
import pytest
from harness import FLOATS, TYPES, Isobit, assert_same_bits, bits, canonical


def echo(isobit: Isobit, annotation: str | None, rank: int = 1) -> Path:
    """A kernel that returns a copy of `x`."""
    index = ", ".join("ijp"[:rank])
    return isobit.source(f"""
        @ib.kernel
        def echo(x{f": {annotation}" if annotation else ""}):
            y = ib.zeros_like(x)
            for {index} in ib.grid({", ".join(f"x.shape[{axis}]" for axis in range(rank))}):
                y[{index}] = x[{index}]
            return y
    """)


def refusal(isobit: Isobit, source: Path, word: str) -> str:
    done = isobit.command("run", source, word, target="interp")
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    return done.stderr


def printed(isobit: Isobit, values: np.ndarray) -> list[str]:
    done = isobit.command("run", echo(isobit, None), *isobit.words({"x": values}), target="interp")
    assert done.returncode == 0, done.stderr
    return done.stdout.split(" = ")[1].strip("[]\n").replace(",", " ").split()


def random_bits(dtype: np.dtype, count: int) -> np.ndarray:
    return canonical(np.random.default_rng(1).integers(0, 256, count * dtype.itemsize, np.uint8).view(dtype))


@pytest.mark.parametrize(
    ("annotation", "text", "want"),
    [
        ("f64[n]", "[1, -0.0, 0x1.8p-1074, -inf, nan, 1_000.5,]", [1, -0.0, 1e-323, -np.inf, np.nan, 1000.5]),
        ("f32[n]", "(0.1, 16777217, 1.00000005960464477539062501)", np.float32([0.1, 2**24, 1 + 2**-23])),
        ("u64[n]", "[18446744073709551615, 0b11, 0o17, 1e3]", np.uint64([2**64 - 1, 3, 15, 1000])),
        ("ib.bool[n]", "[True, False, 1]", [True, False, True]),
        ("i8[n]", "[]", np.int8([])),
        (None, "[1, 2]", [1, 2]),
        (None, "((7),)", [7]),
        (None, "[1, 2.5, True]", [1.0, 2.5, 1.0]),
        (None, "i8([1, -2])", np.int8([1, -2])),
        (None, "f16(arange(3))", np.float16([0, 1, 2])),
    ],
)
def test_lists(isobit, annotation, text, want):
    isobit.expect(echo(isobit, annotation), {"x": text}, [want], target="interp")


@pytest.mark.parametrize(
    "call",
    [
        *("arange(7)", "arange(-3)", "arange(9, -4, -5)", "arange(4611686018427387905, 4611686018427387908)"),
        *("arange(0.1, 30, 0.3)", "arange(1, 1.3, 0.1)", "arange(1e6, 0, -777.7)", "arange(2.5)"),
        *("linspace(0, 1)", "linspace(-0.7, 3.3, 101)", "linspace(2, 5, 1)", "linspace(2, 5, 0)"),
        *("linspace(0, 1e-323, 9)", "linspace(1, 1, 3)"),
    ],
)
def test_generators_give_numpys_bits(isobit, call):
    function, arguments = call[:-1].split("(")
    want = getattr(np, function)(*ast.literal_eval(f"[{arguments}]"))
    isobit.expect(echo(isobit, None), {"x": call}, [want], target="interp")
    isobit.expect(echo(isobit, "f32[n]"), {"x": call}, [want.astype(np.float32)], target="interp")


def philox_words(index: int, name: str) -> list[int]:
    stream = 0xCBF29CE484222325
    for byte in name.encode():
        stream = (stream ^ byte) * 0x100000001B3 % 2**64
    words = [index, 0, stream % 2**32, stream >> 32]
    for step in range(10):
        high0, low0 = divmod(0xD2511F53 * words[0], 2**32)
        high2, low2 = divmod(0xCD9E8D57 * words[2], 2**32)
        words = [high2 ^ words[1] ^ step * 0x9E3779B9 % 2**32, low2, high0 ^ words[3] ^ step * 0xBB67AE85 % 2**32, low0]
    return words


def test_uniform_follows_its_definition(isobit):
    pairs = [high << 32 | low for low, high, _, _ in (philox_words(index, "x") for index in range(12))]
    wanted = {
        "f64": np.array([-2 + 9 * ((pair >> 11) / 2**53) for pair in pairs]),
        "f32": np.float32([-2 + 9 * ((pair % 2**32 >> 8) / 2**24) for pair in pairs]),
        "i8": np.int8([-2 + (9 * pair >> 64) for pair in pairs]),
    }
    for name, want in wanted.items():
        source = echo(isobit, f"{name}[m, n]", 2)
        isobit.expect(source, {"x": "uniform(-2, 7, (3, 4))"}, [want.reshape(3, 4)], target="interp")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[1, 128]", "128 is out of range for i8"),
        ("arange(200)", "128 is out of range for i8"),
        ("[1.5]", "1.5 is not a whole number"),
        ("[[1], [2, 3]]", "the rows differ in length: 1 and 2"),
        ("[1, [2]]", "a list stands beside a number"),
        ("[1 2]", "expected `,` or `]` at `2]`"),
        ("[1, 2", "the text ends"),
        ("[" * 5000, "nest more than"),
        ("[[1]]", "must be an array of i8 with 1 axis, but it is an array of i8 with 2 axes"),
        ("f32([1])", "must be an array of i8"),
        ("data.txt", "a .npy or .csv file"),
        ("absent.npy", "absent.npy: No such file"),
        ("ones(3)", "there is no function `ones`"),
        ("arange(0, 5, 0)", "a step that is not zero"),
        ("linspace(0, 1, num=3)", "give arguments by position"),
        ("arange(1e14)", "not enough memory"),
        ("arange(1e30)", "at most 2**48"),
        ("uniform(5, 1, 3)", "low < high"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_value_is_refused_with_its_cause(isobit, text, cause):
    message = refusal(isobit, echo(isobit, "i8[n]"), f"x={text}")
    assert "`x`" in message and cause in message


@pytest.mark.parametrize("name", TYPES)
def test_npy_files_of_every_type_version_and_order(isobit, name):
    dtype = TYPES[name]
    values = (random_bits(np.dtype("i1"), 24) > 0 if name == "bool" else random_bits(dtype, 24)).reshape(2, 3, 4)
    swapped = values if name == "bf16" else values.byteswap().view(dtype.newbyteorder())
    source = echo(isobit, None, 3)
    for version, array in [((1, 0), np.asfortranarray(values)), ((2, 0), swapped), ((3, 0), values)]:
        path = isobit.fresh_path(".npy")
        with path.open("wb") as file:
            np.lib.format.write_array(file, array, version)
        isobit.expect(source, {"x": path}, [values], target="interp")


def test_an_array_in_fortran_order_is_written_in_place(isobit, target):
    source = isobit.source("""
        @ib.kernel
        def add(x: i32[m, n], amount: i32):
            for i, j in ib.grid(m, n):
                x[i, j] += amount * i32(i)
    """)
    x = np.asfortranarray(np.arange(57, dtype=np.int32).reshape(19, 3))
    want = x + 5 * np.arange(19, dtype=np.int32)[:, None]
    isobit.expect(source, {"x": x, "amount": np.int32(5)}, [want], target=target)


def saved(array: np.ndarray) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


GOOD = saved(np.arange(4, dtype=np.float32))
WRONG_FILES = {
    "it holds f64, but f32 is needed": saved(np.arange(4.0)),
    "complex numbers": saved(np.zeros(2, np.clongdouble)),
    "Python objects": saved(np.array([None])),
    "named fields": saved(np.zeros(2, [("a", "f4")])),
    "ends before the last element of its f32[4]": GOOD[:-1],
    "ends inside its header": GOOD[:20],
    "too short": b"",
    "more data follows": GOOD + GOOD,
    "not a .npy file": b"1.0, 2.0, 3.0\n",
    "zip archive": b"PK\3\4" + GOOD,
    "version 9.0": GOOD[:6] + b"\x09" + GOOD[7:],
    "header is damaged": GOOD.replace(b"(4,)", b"(-4)"),
}


@pytest.mark.parametrize("cause", WRONG_FILES)
def test_a_wrong_npy_file_is_named_with_its_cause(isobit, cause):
    (isobit.folder / "input.npy").write_bytes(WRONG_FILES[cause])
    message = refusal(isobit, echo(isobit, "f32[n]"), "x=input.npy")
    assert "input.npy: " in message and cause in message


def test_a_file_of_another_kind_is_named_as_a_file(isobit):
    np.savez(isobit.folder / "both.npz", a=[1.0])
    assert "both.npz: only files whose names end in .npy" in refusal(isobit, echo(isobit, "f32[n]"), "x=both.npz")


def test_a_file_is_converted_only_on_request(isobit):
    values = np.array([0.1, 1e-40, 1 + 2**-24 + 2**-50])
    np.save(isobit.folder / "wide.npy", values)
    isobit.expect(echo(isobit, "f32[n]"), {"x": "f32(wide.npy)"}, [values.astype(np.float32)], target="interp")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_spreadsheets_csv(isobit, encoding):
    (isobit.folder / "Messung 1.CSV").write_bytes(
        'Länge;"Höhe; m"\r\n0,1;-2;\r\n\r\n3;4e-3;\r\n;;\r\n'.encode(encoding)
    )
    want = np.float32([[0.1, -2], [3, 4e-3]])
    isobit.expect(echo(isobit, "f32[m, n]", 2), {"x": "Messung 1.CSV"}, [want], target="interp")


def test_a_zero_in_a_table_keeps_its_sign(isobit):
    values = np.array([-0.0, 0.0, 1.5])
    np.savetxt(isobit.folder / "x.csv", values, fmt="%.17g")
    isobit.expect(echo(isobit, "f64[n]"), {"x": "x.csv"}, [values], target="interp")


def test_one_column_or_one_row_has_one_axis(isobit):
    source, path = echo(isobit, "u8[n]"), isobit.folder / "x.csv"
    for text in ["x\n1\n2\n3\n", "1,2,3"]:
        path.write_text(text)
        isobit.expect(source, {"x": path}, [np.uint8([1, 2, 3])], target="interp")
    for text, cause in [("1,2\n3,4\n", "2 rows of 2 values"), ("x\n1\n\n256\n", "line 4: 256 is out of range")]:
        path.write_text(text)
        assert cause in refusal(isobit, source, "x=x.csv")


def test_f64_prints_as_pythons_repr(isobit):
    values = np.concatenate([random_bits(FLOATS["f64"], 5000), np.ldexp(1.0, np.arange(-1074, 1024)), [1e16, 1e23]])
    assert printed(isobit, values) == [repr(value) for value in values.tolist()]


@pytest.mark.parametrize("name", ["f16", "f32"])
def test_narrow_floats_print_with_numpys_shortest_digits(isobit, name):
    every_half = canonical(np.arange(2**16, dtype=np.uint16).view(np.float16))
    powers = np.ldexp(np.float32(1), np.arange(-149, 128))
    values = every_half if name == "f16" else np.concatenate([random_bits(FLOATS["f32"], 5000), powers])
    assert printed(isobit, values) == [repr(float(np.format_float_scientific(value))) for value in values]


@pytest.mark.parametrize("name", FLOATS)
def test_printed_digits_read_back_exactly(isobit, name):
    values = random_bits(FLOATS[name], 2000)
    text = f"[{','.join(printed(isobit, values))}]"
    assert_same_bits(isobit.run(echo(isobit, f"{name}[n]"), {"x": text}, target="interp")[0], values)


def test_json_has_strings_for_what_it_lacks_numbers_for(isobit):
    done = isobit.command(
        "run", echo(isobit, "f32[m, n]", 2), "x=[[0.1, -inf], [nan, -0.0]]", "--json", target="interp"
    )
    report = json.loads(done.stdout)
    result = {"name": "y", "type": "f32", "shape": [2, 2], "value": [[0.1, "-inf"], ["nan", -0.0]]}
    assert report == {"kernel": "echo", "target": "interp", "results": [result]}
    assert bits(report["results"][0]["value"][1][1]) == 2**63
