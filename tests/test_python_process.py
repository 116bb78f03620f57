"""The package in its process: threads, signals, `fork`, floating-point flags, and ISOBIT_PYTHON."""

import platform
import threading
from concurrent.futures import ThreadPoolExecutor

import contract
import isobit as ib
import numpy as np
import pytest
from harness import EXAMPLES, assert_same_bits, example, python


def test_many_threads_compile_and_call_at_once():
    dot, x = example("dot"), np.random.default_rng(0).standard_normal((8, 20_001))
    with ThreadPoolExecutor(8) as pool:
        got = list(
            pool.map(lambda row: dot(row, np.ones(2 * len(row))[:: 2 if row[0] > 0 else 1][: len(row)]), [*x] * 20)
        )
    assert_same_bits(np.array(got), [contract.total(row) for row in x] * 20)


def test_the_gil_is_released():
    @ib.kernel
    def wait(flags):
        flags[0] = 1
        turns = 0
        while flags[1 + turns % 2] == 0:
            turns += 1

    flags = np.zeros(3, np.int64)
    waiter = threading.Thread(target=wait, args=(flags,), daemon=True)
    waiter.start()
    while not flags[0] and waiter.is_alive():
        pass
    flags[1:] = 1
    waiter.join()
    assert flags[0] == 1


ENDLESS = """
    import os, signal, threading
    import numpy as np

    @ib.kernel
    def counted(x: f64[n], trips: int):
        total = 0.0
        for i in range(trips):
            total = total * 0.5 + i
        return total

    @ib.kernel
    def in_the_last_piece(x: f64[n], trips: int):
        for i in ib.grid(n):
            left = trips if i == n - 1 else 2000
            while left > 0:
                x[i] = x[i] * 0.5 + 1
                left -= 1

    @ib.kernel
    def many_launches(x: f64[n], trips: int):
        for _ in range(trips):
            for i in ib.grid(n):
                x[i] = x[i] * 0.5 + 1
"""


@pytest.mark.parametrize("target", ["cpu", "c", "interp", "opencl"])
def test_ctrl_c_stops_a_long_kernel(tmp_path, require_target, target):
    # A launch on a device, and an OpenMP thread that outlasts the caller's share, run to their end.
    kernels = {"opencl": "many_launches,", "c": "counted, many_launches"}.get(
        target, "counted, in_the_last_piece, many_launches"
    )
    script = f"""
    for kernel in {kernels}:
        kernel, x = kernel.using(target="{require_target(target)}", threads=2), np.zeros(64)
        kernel(x, 1)
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            kernel(x, 2**62)
        except KeyboardInterrupt:
            print("stopped")
        kernel(x, 300)
    """
    assert python(ENDLESS + script, tmp_path).stdout.split() == ["stopped"] * len(kernels.split())


def test_a_handler_that_returns_lets_the_kernel_go_on(tmp_path):
    script = """
    signals = []

    def handle(*_):
        signals.append(counted(np.zeros(1), 3))
        if len(signals) == 3:
            raise TimeoutError
        signal.setitimer(signal.ITIMER_REAL, 0.02)

    counted(np.zeros(1), 1)
    signal.signal(signal.SIGALRM, handle)
    signal.setitimer(signal.ITIMER_REAL, 0.02)
    try:
        counted(np.zeros(1), 2**62)
    except TimeoutError:
        print(*signals)
    """
    assert python(ENDLESS + script, tmp_path).stdout == "2.5 2.5 2.5\n"


def test_a_child_runs_kernels_after_a_parallel_one(tmp_path):
    script = """
    import multiprocessing
    from dot import dot

    x = np.linspace(0, 1, 1_000_003)

    def in_child(target):
        counted(x, 1)
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            counted(x, 2**62)
        except KeyboardInterrupt:
            return dot.using(target=target, threads=3)(x, x)

    want = [dot.using(target=target, threads=3)(x, x) for target in ("cpu", "c")]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(pool.map(in_child, ("cpu", "c")) == want)
    """
    assert python(ENDLESS + script, tmp_path).stdout == "True\n"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it knows x86-64's fenv_t")
def test_the_callers_flags_change_nothing_and_stay(tmp_path):
    script = """
        import ctypes
        import numpy as np

        @ib.kernel
        def mixed(x: f32[n]):
            y = ib.zeros(n, f32)
            for i in ib.grid(n):
                y[i] = x[i] * (1 / 3)
            return y

        x = np.tile(np.float32([1e-39, 1, 5]), 100_000)
        want = (x * np.float32(1 / 3)).tobytes()
        libm, state = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
        libm.fegetenv(state)
        state[7] |= 0x8040 | 0x4000  # flush to zero, and round upward
        libm.fesetenv(state)
        print(mixed(x).tobytes() == want, ib.mul(x, 0.3333333333333333).tobytes() == want)
        libm.fegetenv(state)
        print(hex(state[7] & 0xFFC0))
    """
    assert python(script, tmp_path).stdout.split() == ["True", "True", "0xdfc0"]


def test_plain_python_gives_the_compiled_bits(tmp_path):
    script = """
        import hashlib
        import numpy as np
        from harness import example
        from workloads import WORKLOADS

        @ib.func(accuracy="low")
        def bent(v):
            return ib.exp(v) if v > 0 else v

        def show(results):
            for it in results if isinstance(results, tuple) else [results]:
                print(it.dtype, it.shape, hashlib.sha256(it.tobytes()).hexdigest())

        for name in ("blur", "conjugate_gradients", "deposit", "dot", "heat", "sincos", "softmax"):
            show(example(name)(**WORKLOADS[name].arguments(WORKLOADS[name].small[2 if name != "blur" else 3])))
        x = np.linspace(-3, 3, 12).reshape(3, 4)
        show(bent(x))
        show(example("sincos").using(accuracy="low")(x[0], out=(x[1], x[2])))
    """
    assert python(script, tmp_path, ISOBIT_PYTHON="1").stdout == python(script, tmp_path).stdout


def test_plain_python_may_print(tmp_path):
    script = """
        import numpy as np

        @ib.func
        def shown(v):
            print(v)
            return v

        @ib.kernel
        def first(x: f32[n + 1], scale: f32 = 0.1):
            print(n, repr(scale))
            return shown(x[0])

        first(np.float32([4, 5, 6]))
    """
    assert python(script, tmp_path, ISOBIT_PYTHON="1").stdout == "2 np.float32(0.1)\n4.0\n"


def test_the_package_has_the_command(tmp_path):
    script = f"""
        import runpy, sys
        sys.argv[1:] = ["run", "{EXAMPLES}/dot.py", "x=[1, 2]", "y=[3, 4]", "--target=cpu"]
        runpy.run_module("isobit", run_name="__main__")
    """
    assert python(script, tmp_path).stdout.endswith("= 11.0\n")


def test_other_python_code_during_a_call_on_a_device(tmp_path, require_target):
    """The handler runs while the device is held, so neither dropping a kernel nor calling one may wait for that."""
    script = f"""
        import gc, signal
        import numpy as np

        def make():
            @ib.kernel
            def halve(x: f32[n], steps: int):
                for _ in range(steps):
                    for i in ib.grid(n):
                        x[i] = x[i] / 2
                    for i in ib.grid(n // 2):
                        x[i] += 1

            kernel = halve.using(target="{require_target("opencl")}")
            kernel(np.zeros(8, "f4"), 1)
            return kernel

        kernels = [make(), make()]

        def interrupt(*_):
            kernels.pop()
            gc.collect()
            kernels[0](np.zeros(8, "f4"), 1)

        signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        try:
            kernels[0](np.zeros(4096, "f4"), 10**9)
        except ib.UnavailableError as error:
            print(error)
    """
    assert "a signal handler cannot use a device" in python(script, tmp_path).stdout
