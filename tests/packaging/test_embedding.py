"""What metal_kernels_embed puts in a program. tests/apple covers createLibrary itself."""

import random
from pathlib import Path

import pytest

FAKE_XCRUN = Path(__file__).parents[1] / "apple/cross/fake_xcrun.py"
FILES = {
    "other.cpp": """#include EMBEDDED_METALLIB_HEADER
        const void* other() { return EMBEDDED_METALLIB_NAMESPACE::BYTES; }""",
    # The header and namespace have the names that kernel-builder gives them.
    "main.cpp": """#include <cstdio>
        #include "my_app_metallib.h"
        const void* other();
        int main(int, char** words) {
          std::FILE* file = std::fopen(words[1], "wb");
          std::fwrite(other(), 1, sizeof my_app_metal::BYTES - 1, file);
          return std::fclose(file) || other() != my_app_metal::BYTES;
        }""",
    "a.metal": "float f(float x);\nkernel void a(device float* x) { x[0] = f(x[0]); }\n",
    "b.metal": "kernel void b(device float* x) { x[0] = 0; }\n",
    "f.metal": "float f(float x) { return x + 12345; }\n",
    "listed.h": "#error a header is not a shader\n",
}


@pytest.fixture
def configure(author, write_project):
    def configure(arguments, array="metallib", xcrun=FAKE_XCRUN, files=None):
        calls = (
            "add_executable(my-app main.cpp other.cpp)\n"
            f"target_compile_definitions(my-app PRIVATE BYTES={array})\n"
            f"metal_kernels_embed(my-app {arguments})\n"
        )
        project = write_project(calls, FILES | (files or {}))
        author.configure(project, project / "out", "-GNinja", f"-DMETAL_KERNELS_XCRUN={xcrun}")
        return project

    return configure


def embedded_in(project, author):
    author.build(project / "out")
    author.run(project / "out/my-app", project / "embedded")
    return (project / "embedded").read_bytes()


def test_a_ready_made_metallib_is_held_once_and_kept_up_to_date(author, configure):
    name = "größe 1.metallib"
    project = configure(f'METALLIB "{name}"', files={name: "junk"})
    assert "is not a metallib" in author.build(project / "out", succeeds=False)
    for seed in (0, 1):
        data = b"MTLB" + random.Random(seed).randbytes(20_000_000)
        (project / name).write_bytes(data)
        assert embedded_in(project, author) == data
        assert (project / "out/my-app").stat().st_size < 1.1 * len(data)


def test_shaders_and_objects_become_one_metallib(author, configure):
    air = '{"versions": [2, 6, 3, 1], "kernels": ["from_air"], "digest": "00"}'
    project = configure("SOURCES a.metal b.metal listed.h LINK f.metal c.air", files={"c.air": air})
    embedded_in(project, author)
    code = "import sys, metal_kernels as mk; print(*sorted(mk.inspect(sys.argv[1]).kernel_names))"
    assert author.run(author.python, "-c", code, project / "embedded") == "a b from_air\n"


def test_with_no_toolchain_they_become_one_text(author, configure):
    project = configure("SOURCES a.metal b.metal LINK f.metal", "source", xcrun="/absent/xcrun")
    text = embedded_in(project, author).decode()
    assert [text.count(part) for part in ("void a(", "void b(", "12345")] == [1, 1, 1]
