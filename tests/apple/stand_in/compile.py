"""The stand-in's compiler for source that no bundle holds: the project's own translator.

Arguments: a folder, the language version, and 1 for fast math. It reads `source` in the folder, and
writes `module.so` there, or `errors`.
"""

import os
import shutil
import sys
from pathlib import Path


def main(folder: str, language_version: str, fast_math: str) -> None:
    sys.path.append(str(Path(__file__).resolve().parents[3] / "python" / "metal_kernels"))
    from _toolchain.errors import ToolchainError
    from _toolchain.program import Program

    os.chdir(folder)  # Metal has no include path, so no header may be found by accident.
    # Metal's compiler is a service of the system, which a process's own settings do not reach.
    os.environ["PATH"] = os.defpath
    os.environ.pop("CXX", None)
    source = Path("source").read_text("utf-8")
    try:
        program = Program.from_source(
            source, language_version=language_version, fast_math=fast_math == "1"
        )
        shutil.copyfile(program.host_module(with_code=True), "module.so")
    except ToolchainError as error:
        Path("errors").write_text(str(error), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
