"""Runs the compilers for a program. Nothing imports this until the cache has missed."""

import contextlib
import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .cuda_targets import targets_for_gpus
from .diagnostics import explain
from .errors import ToolchainError
from .headers import header_root
from .images import AVX2, Image, abi_version, host_target, libc_version
from .joining import join
from .nvrtc import find_nvrtc
from .options import Options
from .preprocess import preprocess
from .sources import Sources
from .tools import find_host_compiler
from .translate import Translation, translate

# The flags of cmake/MetalKernelsTranslated.cmake, for a shared object.
_HOST_FLAGS = (
    *("-std=c++17", "-w", "-fno-strict-aliasing", "-fwrapv", "-fno-math-errno"),
    *("-fno-trapping-math", "-shared", "-fPIC", "-fvisibility=hidden", "-pipe"),
    "-DMK_KERNEL_TABLE=mk_kernel_table",
)
_EXPORT = (
    "struct MkKernelTable;\n"
    'extern "C" __attribute__((visibility("default"))) const MkKernelTable mk_kernel_table;\n'
)


class Builder:
    def __init__(self, sources: Sources, options: Options) -> None:
        self._sources = sources
        # The texts have their defines and headers already.
        self._options = replace(options, include_dirs=(), defines={})
        self._translate = functools.cache(functools.partial(_translate, self._options))

    def kernel_names(self, device: str) -> tuple[str, ...]:
        with self._explaining():
            return self._translation(device).kernel_names

    def host_image(self, with_code: bool) -> Image:
        target = host_target() if with_code else host_target().removesuffix(AVX2)
        with self._explaining():
            if with_code:
                vector = ["-mavx2", "-mfma", "-mf16c"] if target.endswith(AVX2) else []
                data = _compile_for_host(self._translation("cpu").cpu, ["-O3", *vector])
            else:
                data = _compile_for_host(self._translation("cuda").cpu, ["-DMK_SIGNATURES_ONLY"])
        kind = "cpu" if with_code else "signatures"
        return Image(kind, target, abi_version(), libc_version(), data)

    def cuda_images(self, architecture: int) -> list[Image]:
        """A cubin, unless the GPU is newer than NVRTC, and PTX."""
        nvrtc = find_nvrtc()
        if nvrtc is None:
            raise ToolchainError(
                "building kernels for CUDA needs NVRTC, which was not found; "
                'run: pip install "metal-kernels[cuda]", or set METAL_KERNELS_DEVICE=cpu'
            )
        major, minor = nvrtc.version
        targets = targets_for_gpus([architecture], nvrtc.architectures)
        chosen = targets.cubins[0] if targets.cubins else targets.ptx
        if chosen is None:
            raise ToolchainError(
                f"NVRTC {major}.{minor} cannot build for sm_{architecture}; "
                "install an older NVRTC, or set METAL_KERNELS_DEVICE=cpu"
            )
        with self._explaining():
            text = self._translation("cuda").cuda
            cubin, ptx = nvrtc.compile(text, "kernels.cu", chosen, [header_root()])
        made = {"cubin": cubin, "ptx": ptx} if targets.cubins else {"ptx": ptx}
        version = 1000 * major + 10 * minor
        return [
            Image(kind, f"sm_{chosen}", abi_version(), version, image.data)
            for kind, image in made.items()
        ]

    def _translation(self, device: str) -> Translation:
        return self._translate(join(self._sources, device))

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except ToolchainError as error:
            raise ToolchainError(explain(str(error), self._sources.texts())) from None


def _translate(options: Options, text: str) -> Translation:
    with _scratch_folder() as folder:
        path = folder / "source.metal"
        path.write_text(text, "utf-8")
        return translate(preprocess(path, options, find_host_compiler()).text, options)


def _compile_for_host(code: str, flags: list[str]) -> bytes:
    compiler = find_host_compiler()
    if sys.platform == "darwin":
        linking = ["-mmacosx-version-min=14.0"]
    else:
        linking = ["-Wl,--as-needed", "-Wl,-z,defs"]
    with _scratch_folder() as folder:
        (folder / "kernels.cpp").write_text(_EXPORT + code, "utf-8", "surrogateescape")
        files = [f"-I{header_root()}", "kernels.cpp", "-o", "kernels.so"]
        result = subprocess.run(
            [*compiler, *_HOST_FLAGS, *flags, *linking, *files],
            cwd=folder,
            env=os.environ | {"LC_ALL": "C"},  # The log is read by its English words.
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        if result.returncode != 0:
            log = result.stderr.decode(errors="replace")
            raise ToolchainError(f"{compiler[0]} failed with status {result.returncode}:\n{log}")
        return (folder / "kernels.so").read_bytes()


@contextlib.contextmanager
def _scratch_folder() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="metal-kernels-") as folder:
            yield Path(folder)
    except OSError as error:
        raise ToolchainError(f"cannot build the kernels: {error}; check CXX and TMPDIR") from error
