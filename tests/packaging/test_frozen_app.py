"""An app that compiles and loads kernels, frozen by PyInstaller with no options."""

import shutil
import sys

import pytest

SOURCE = """
#include <metal_stdlib>
kernel void roots(device float* x, uint i [[thread_position_in_grid]]) { x[i] = metal::sqrt(x[i]); }
"""
# Its argument is an expression, so that freezing once serves every test.
APP = f"""
import sys
import metal_kernels as mk
import numpy as np

SOURCE = {SOURCE!r}

def run(library):
    x = np.array([1, 4, 9], "float32")
    library.roots(x)
    return x.tolist()

print(eval(sys.argv[1]))
"""


@pytest.fixture(scope="module")
def frozen(wheel, new_environment):
    """Its folder holds the app and a saved library, and the packages that made them are gone."""
    environment = new_environment()
    environment.install(f"{wheel}[check,cuda]", "pyinstaller")
    (environment.folder / "app.py").write_text(APP)
    save = "open('saved.mklib', 'wb').write(mk.compile(SOURCE).to_bytes())"
    environment.run(environment.python, "app.py", save)
    environment.run(environment.python, "-m", "PyInstaller", "app.py")
    shutil.rmtree(environment.folder / "lib")
    return environment


@pytest.fixture
def evaluate(frozen, tmp_path):
    def evaluate(expression, **settings):
        app = frozen.folder / "dist/app/app"
        settings["METAL_KERNELS_CACHE_DIR"] = str(tmp_path)
        return frozen.run(app, expression, **settings).strip()

    return evaluate


@pytest.mark.parametrize("sanitize", [False, True])
def test_it_compiles(evaluate, sanitize):
    assert evaluate(f"run(mk.compile(SOURCE, sanitize={sanitize}))") == "[1.0, 2.0, 3.0]"


def test_it_loads_a_saved_library_with_no_other_program(evaluate):
    assert evaluate("run(mk.load('saved.mklib'))", PATH="") == "[1.0, 2.0, 3.0]"


def test_it_fuses_and_draws(evaluate):
    doubled = "mk.fuse(lambda x: mk.sum(x * 2))(mk.random.default_rng(0).permutation(4))"
    assert evaluate(f"int({doubled})", PATH="") == "12"


def test_it_carries_clang(evaluate):
    assert "'sqroot'" in evaluate("mk.check(SOURCE.replace('sqrt', 'sqroot'))", PATH="")


@pytest.mark.skipif(sys.platform != "linux", reason="NVRTC exists only for Linux")
def test_it_carries_nvrtc_and_the_assembler(evaluate):
    library = "mk.compile(SOURCE, link=[{'cuda': 'int unused;'}])"
    assert evaluate(f"{library}._builds.program.cuda_code(90).image.kind") == "cubin"


def test_its_microkernels_can_include_system_headers(evaluate):
    library = "mk.compile(SOURCE, link=[{'cpu': '#include <cmath>'}])"
    assert evaluate(f"run({library})") == "[1.0, 2.0, 3.0]"
