import shutil
import zipfile
from pathlib import PurePosixPath


def assert_works_alone(environment):
    """With no program on PATH, and nothing installed but Python files and the native module."""
    (package,) = environment.folder.glob("lib/*/site-packages/metal_kernels")
    for path in package.rglob("*"):
        if path.is_file() and path.suffix not in (".py", ".so"):
            path.unlink()
    report = environment.run(environment.folder / "bin" / "metal-kernels", "selftest", PATH="")
    assert report.endswith(" passed, 0 failed\n")


def test_the_wheel_holds_one_native_module_and_no_shader(wheel):
    paths = [PurePosixPath(name) for name in zipfile.ZipFile(wheel).namelist()]
    binaries = [path for path in paths if path.suffix in (".so", ".dylib", ".a", ".o")]
    assert [path.name.split(".")[0] for path in binaries] == ["_core"]
    assert not [path for path in paths if path.suffix in (".metal", ".metallib", ".cubin", ".ptx")]
    assert not [path for path in paths if "stand_in" in str(path)]


def test_the_wheel_works_with_the_checkout_gone(wheel, new_environment):
    environment = new_environment()
    environment.install(wheel)
    assert_works_alone(environment)
    versions = (
        "import importlib.metadata as m, metal_kernels as mk;"
        "print(m.version('metal-kernels') == mk.__version__)"
    )
    assert environment.run(environment.python, "-c", versions) == "True\n"


def test_an_install_from_git_works_with_the_checkout_gone(new_checkout, new_environment):
    checkout, environment = new_checkout(), new_environment()
    environment.install(f"git+{checkout.as_uri()}")
    shutil.rmtree(checkout)
    assert_works_alone(environment)


def test_the_check_extra_needs_no_checkout_and_no_other_compiler(wheel, new_environment):
    environment = new_environment()
    environment.install(f"{wheel}[check]")
    source = "kernel void k(device long* x) { x[0] = metal::simd_sum(x[0]); }"
    script = f"import metal_kernels as mk; print(*mk.check({source!r}))"
    assert "does not take long" in environment.run(environment.python, "-c", script, PATH="")
