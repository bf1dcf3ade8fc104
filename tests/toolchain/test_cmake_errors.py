"""Mistakes in a CMakeLists.txt stop the configuration with a remedy."""

import pytest
from toy_project import ToyProject


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = ToyProject(tmp_path_factory.mktemp("toy"))
    project.environment["FAKE_XCRUN_MODE"] = "absent"
    return project


def refusal(project, **variables):
    defaults = {
        "TOY_ARGUMENTS": "",
        "CMAKE_OSX_DEPLOYMENT_TARGET": "",
        "METAL_KERNELS_REQUIRE_METALLIB": "OFF",
    }
    return " ".join(project.configure(succeeds=False, **defaults | variables).split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("NAME;my-kernels", "NAME is 'my-kernels'; give a C identifier"),
        ("FAST_MATH;ON", "unexpected 'ON'. The keywords are NAME, SOURCES, INCLUDE_DIRS"),
        ("DEVICES;rocm", "DEVICES has 'rocm'; choose from"),
        ("SOURCES;gone.metal", "gone.metal does not exist"),
        ("DEFINES;-DA", "DEFINES has '-DA'; write NAME or NAME=VALUE"),
        ("DEFINES;A=1/*", "DEFINES has 'A=1/*'"),
        ("LANGUAGE_VERSION;metal3.1", "give a version such as 3.1"),
    ],
)
def test_bad_arguments(project, arguments, message):
    assert message in refusal(project, TOY_ARGUMENTS=arguments)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("add_library(kernels OBJECT)", "", "'kernels' is not a target"),
        ('SOURCES shaders/fill.metal "shaders/copy it.metal"', "", "SOURCES is empty"),
        ("add_library(", 'set(Python_EXECUTABLE "")\nadd_library(', "call find_package(Python"),
        (
            "add_executable(",
            "_metal_kernels_add_bundle(kernels NAME toy SOURCES a.metal)\nadd_executable(",
            "the name toy is used twice",
        ),
        (
            "add_executable(",
            "metal_kernels_embed(kernels SOURCES shaders/fill.metal)\n" * 2 + "add_executable(",
            "list all of a target's shaders in one call",
        ),
    ],
)
def test_bad_calls(project, old, new, message):
    with project.edited("toy/CMakeLists.txt", old, new):
        assert message in refusal(project)


def test_a_required_metallib_needs_the_compiler(project):
    output = refusal(project, METAL_KERNELS_REQUIRE_METALLIB="ON")
    assert "METAL_KERNELS_REQUIRE_METALLIB is set" in output
    assert "xcode-select" in output


def test_a_deployment_target_below_14(project):
    assert "MACOSX_DEPLOYMENT_TARGET=14.0" in refusal(project, CMAKE_OSX_DEPLOYMENT_TARGET="11.0")


def test_the_environment_supplies_the_defaults(tmp_path):
    project = ToyProject(tmp_path)
    project.environment |= {"FAKE_XCRUN_MODE": "absent", "METAL_KERNELS_REQUIRE_METALLIB": "1"}
    assert "METAL_KERNELS_REQUIRE_METALLIB is set" in project.configure(succeeds=False)
