"""A kernel file gives the same result however it was saved and whatever it calls things, or an error with the cause."""

import subprocess

import isobit as ib
import numpy as np
import pytest
from harness import PRELUDE, require

CLEAN = f"""\
{PRELUDE}

@ib.kernel
def scale(x: f32[n]):
    '''Twice,
    and a half.'''
    y = ib.zeros(n, f32)
    for i in ib.grid(n):
        y[i] = 2 * x[i] + \\
            0.5
    return y
"""
X = np.arange(5, dtype=np.float32)

READABLE = {
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "a byte order mark": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "tabs": CLEAN.replace("    ", "\t").encode(),
    "no last newline": CLEAN.rstrip().encode(),
    "a form feed": CLEAN.replace("\n@ib", "\n\f\n@ib").encode(),
    "a first line for the shell": f"#!/usr/bin/env python\n# -*- coding: utf-8 -*-\n{CLEAN}".encode(),
    "names in other scripts": CLEAN.replace("y", "größe").replace("[i]", "[索引]").replace(" i ", " 索引 ").encode(),
    # Python reads the micro sign and the Greek letter as one name.
    "two spellings of a name": CLEAN.replace("y = ", "\u00b5 = ").replace("y", "\u03bc").encode(),
}
UNREADABLE = {
    "UTF-16": (CLEAN.encode("utf-16"), "UTF-8"),
    "Latin-1": (f"# größe\n{CLEAN}".encode("latin-1"), "UTF-8"),
    "tabs among spaces": (CLEAN.replace("    return", "\treturn").encode(), "indent"),
    "a no-break space": (CLEAN.replace("2 * x", "2\u00a0* x").encode(), "U+00A0"),
    "a typographic minus": (CLEAN.replace("+", "\u2212").encode(), "U+2212"),
}


@pytest.mark.parametrize("how", READABLE)
def test_a_file_as_people_save_it(isobit, how):
    source = isobit.folder / "größe mal 2.py"
    source.write_bytes(READABLE[how])
    isobit.expect(source, {"x": X}, [2 * X + 0.5], target="interp")


@pytest.mark.parametrize("how", UNREADABLE)
def test_a_file_that_python_would_refuse(isobit, how):
    source, (saved, cause) = isobit.fresh_path(".py"), UNREADABLE[how]
    source.write_bytes(saved)
    done = isobit.command("run", source, "x=[1]")
    assert done.returncode == 2
    assert source.name in done.stderr
    assert cause in done.stderr


# Each would end a comment or a string, or mean something to C, LLVM or a shell.
AWKWARD_FOLDER = "*"
AWKWARD_FILE = ' #error "%s%n" ??) $(touch made) `touch made`; \n#error \\.py'
AWKWARD_KERNEL = f"""\
{PRELUDE}

@ib.kernel
def größe(double: f32[n], __global: f32[n], NULL: int, errno: f32, π: f32):
    assert NULL > 0, '*/ #error "%s%n" ??/\\n#error \\\\'
    main = ib.zeros(n, f32)
    for threadIdx in ib.grid(n):
        main[threadIdx] = double[threadIdx] * errno + __global[threadIdx] * π
    return main
"""


@pytest.fixture
def awkward(isobit):
    source = isobit.folder / AWKWARD_FOLDER / AWKWARD_FILE
    source.parent.mkdir()
    source.write_text(AWKWARD_KERNEL)
    yield source
    assert not list(isobit.folder.rglob("made"))


@pytest.mark.on_devices
def test_names_and_paths_do_not_become_code(isobit, awkward, target):
    arguments = {"double": X, "__global": X, "NULL": 1, "errno": 2, "π": 3}
    isobit.expect(awkward, arguments, [5 * X], target=target)
    done = isobit.command("run", awkward, *isobit.words(arguments | {"NULL": 0}), target=target)
    assert done.returncode == 1
    assert '*/ #error "%s%n" ??/' in done.stderr


def test_names_and_paths_do_not_become_code_in_a_library(isobit, awkward):
    require("cc", "c++")
    assert "cannot name a function" in isobit.command("build", awkward, out="built").stderr
    done = isobit.command("build", awkward, out="$(touch made) -x", name="awkward")
    assert done.returncode == 0, done.stderr
    for compiler, language in [("cc", "c"), ("c++", "c++")]:
        header = isobit.folder / "$(touch made) -x/awkward.h"
        flags = ["-fsyntax-only", "-trigraphs", "-Werror", "-include", "errno.h", "-x", language]
        subprocess.run([compiler, *flags, header], check=True)


# Each would give another value than Python does, if it were read as plain assignments.
CHANGED_AT_THE_MODULE_LEVEL = [
    "T = np.array([1, 2], np.float32)\nT /= np.sqrt(3.0)",
    "T = [1, 2]\nU = T\nU[0] = 5",
    "U = np.array([1, 2])\nT = U\nU *= 2",
    "T = [1, 2]\nfor _ in range(1):\n    T[0], T[1] = T[1], T[0]",
    "T = [1, 2]\nfor _ in range(1):\n    T.reverse()",
    "T = np.array([[1], [2]])\nfor row in T:\n    row *= 5",
    "T = np.array([1, 2])\nU, _ = np.asarray(T), 1\nU[0] = 5",
    "from tools import T\nU = T\nU[0] = 3",
    "T = [1, 2]\nU = (T := [3, 4])",
    "T = [1, 2]\nif __name__ == 'kernels':\n    T = [3, 4]",
    "import tools\ntools.T = [3, 4]\nT = tools.T",
    "from tools import T\nT[0] = 3",
    "T = np.array([1, 2])\nU = np.multiply(T, 2, out=T)",
    "T = np.array([1, 2])\nnp.multiply(T, 2, T)",
    "from tools import T\nnp.copyto(T[:1], 5)",
    "def fill(a):\n    a[0] = 5\nT = [1, 2]\nfill(a=T)",
    "T = (1j, 2j) if np.sqrt(2.0) > 1 else (2j, 1j)",
]
FIRST_OF_T = "\n\n\n@ib.kernel\ndef first():\n    return T[0]\n"


@pytest.mark.parametrize("text", CHANGED_AT_THE_MODULE_LEVEL)
def test_a_value_that_only_running_the_module_would_tell_is_refused(isobit, text):
    (isobit.folder / "tools.py").write_text("T = [1, 2]\n")
    done = isobit.command("run", isobit.source(f"import numpy as np\n{text}{FIRST_OF_T}"), target="interp")
    assert done.returncode == 2
    assert "without running the module" in done.stderr or "outside a function" in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        "N = 7\nM = N\nM += 1\nT = (N,)",
        "T = np.array([7, 8])\nN = T.shape[0]\nN -= 1\nU = T.copy()\nU[0] = 5",
        "T = np.array([7, 8])\nU = T\nU = U * 2\nU[0] = 5",
        "T = np.array([7, 8])\nT.setflags(write=False)\nT.flags.writeable = False\nprint(T)\nU = np.sum(T)",
        "N = 7\nnp.random.seed(N)\nT = (N,)",
    ],
)
def test_a_value_that_nothing_changes_is_taken(isobit, text):
    isobit.expect(isobit.source(f"import numpy as np\n{text}{FIRST_OF_T}"), {}, [np.int64(7)], target="interp")


def test_a_star_import_heeds_all(isobit):
    (isobit.folder / "tools.py").write_text("__all__ = ['U']\nT = U = [1, 2]\n")
    isobit.expect(isobit.source(f"T = [7]\nfrom tools import *{FIRST_OF_T}"), {}, [np.int64(7)], target="interp")


def test_a_name_is_spelt_as_python_reads_it(isobit):
    """To which the micro sign is the Greek letter, and a script l a plain one."""
    mu, ell = "\u00b5", "\u2113"
    text = f'{ell} = ib.dims("{ell}")\n@ib.kernel\ndef {mu}s({mu}: int, x: f32[{ell}]):\n    return {mu} * {ell}\n'
    words = f"{mu}=7", "x=[1, 2]", f"{ell}=2"
    done = isobit.command("run", isobit.source(text), *words, kernel=f"{mu}s", target="interp")
    assert done.stdout.split()[-1] == "14", done.stderr
    assert str(ib.dims(ell)) == "l"


def test_a_parameter_may_have_a_name_of_the_c_compilers(isobit):
    require("cc")
    names = ["char16_t", "_Bool", "__LINE__", "SIZE_WIDTH"]
    source = isobit.source(f"@ib.kernel\ndef total({': int, '.join(names)}: int):\n    return {' + '.join(names)}\n")
    assert isobit.command("build", source, out=".", target="c").returncode == 0
    for language in ("c", "c++"):
        subprocess.run(["cc", "-fsyntax-only", "-x", language, isobit.folder / "total.h"], check=True)


def test_a_size_has_a_variables_name(isobit):
    source = isobit.source('q = ib.dims("q*/")\n\n\n@ib.kernel\ndef first(x: f32[q]):\n    return x[0]\n')
    assert "`q*/` cannot name a size" in isobit.command("build", source, out="built").stderr
