"""Runs the compilers for a program. Nothing imports this until the cache has missed."""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from . import sanitize
from .cuda_targets import targets_for_gpus
from .diagnostics import explain
from .errors import ToolchainError
from .headers import header_root
from .images import AVX2, Image, abi_version, host_target, libc_version
from .joining import NATIVE_PRAGMA, join
from .microkernels import appendix, with_cpp_linkage
from .nvrtc import find_nvrtc
from .options import Options
from .preprocess import preprocess
from .sources import Sources
from .symbols import Function, lacks_symbols, missing_symbols, read_functions, refuse_duplicates
from .tools import find_host_compiler
from .translate import Translation, translate

# The flags of cmake/MetalKernelsTranslated.cmake, for a shared object.
_HOST_FLAGS = (
    *("-std=c++17", "-w", "-fno-strict-aliasing", "-fwrapv", "-fno-math-errno"),
    *("-fno-trapping-math", "-fPIC", "-fvisibility=hidden", "-pipe"),
    "-fno-elide-type",  # So that errors can spell types as Metal does.
    "-DMK_KERNEL_TABLE=mk_kernel_table",
    *(["-mmacosx-version-min=14.0"] if sys.platform == "darwin" else []),
)
_LINK_FLAGS = ("-shared", *([] if sys.platform == "darwin" else ["-Wl,--as-needed", "-Wl,-z,defs"]))
_EXPORT = (
    "struct MkKernelTable;\n"
    'extern "C" __attribute__((visibility("default"))) const MkKernelTable mk_kernel_table;\n'
)
_JOINED_NAME = "mk_joined_source"


class _Translated(NamedTuple):
    translation: Translation
    preprocessed: str
    functions: list[Function]  # Read only if there is something to link.
    native_objects: list[int]


class Builder:
    def __init__(self, sources: Sources, options: Options) -> None:
        self._sources = sources
        # The texts have their defines and headers already.
        self._options = options._replace(include_dirs=(), defines={})
        self._translations: dict[str, _Translated] = {}

    def kernel_names(self, device: str) -> tuple[str, ...]:
        with self._explaining(device):
            return self._translation(device).translation.kernel_names

    def host_images(self, with_code: bool) -> list[Image]:
        target = host_target() if with_code else host_target().removesuffix(AVX2)
        with self._explaining("cpu" if with_code else "cuda"):
            if self._options.sanitize:
                files = _compile_sanitized(self.code("cpu"))
            elif with_code:
                files = {"cpu": _compile_for_host(self.code("cpu"), ["-O3", *_vector_flags()])}
            else:
                table = self._translation("cuda").translation.cpu
                # Optimising drops the kernels, and with them their calls to CUDA microkernels.
                files = {"signatures": _compile_for_host(table, ["-DMK_SIGNATURES_ONLY", "-O1"])}
        return [Image(kind, target, abi_version(), libc_version(), files[kind]) for kind in files]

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
        with self._explaining("cuda"):
            cubin, ptx = nvrtc.compile(self.code("cuda"), "kernels.cu", chosen, [header_root()])
        made = {"cubin": cubin, "ptx": ptx} if targets.cubins else {"ptx": ptx}
        version = 1000 * major + 10 * minor
        return [
            Image(kind, f"sm_{chosen}", abi_version(), version, image.data)
            for kind, image in made.items()
        ]

    def _translation(self, device: str) -> _Translated:
        text = join(self._sources, device)
        if text not in self._translations:
            self._translations[text] = self._translate(text)
        return self._translations[text]

    def _translate(self, joined: str) -> _Translated:
        with _scratch_folder() as folder:
            # Alone in its folder, so that an #include that was not flattened finds nothing.
            path = folder / _JOINED_NAME
            path.write_text(joined, "utf-8")
            text = preprocess(path, self._options, find_host_compiler()).text
        numbers = [int(number) for number in NATIVE_PRAGMA.findall(text)]
        if numbers:
            text = with_cpp_linkage(NATIVE_PRAGMA.sub("", text))
        functions = read_functions(text) if self._sources.objects else []
        refuse_duplicates(functions)
        return _Translated(translate(text, self._options), text, functions, numbers)

    def code(self, device: str) -> str:
        """The translation, and the microkernels that it calls."""
        translated = self._translation(device)
        natives = [
            self._sources.defines + (item.native(device) or "")
            for number, item in enumerate(self._sources.objects)
            if number in translated.native_objects
        ]
        code = translated.translation.cpu if device == "cpu" else translated.translation.cuda
        return code + appendix(natives, translated.functions)

    @contextlib.contextmanager
    def _explaining(self, device: str) -> Iterator[None]:
        try:
            yield
        except ToolchainError as error:
            log = str(error)
            if lacks_symbols(log) and (done := self._translations.get(join(self._sources, device))):
                functions = read_functions(done.preprocessed)
                log = "\n".join(missing_symbols(log, functions, device))
            message = explain(log, self._sources.texts()).replace(_JOINED_NAME, self._sources.name)
            raise ToolchainError(message) from None
        except RecursionError:
            raise ToolchainError(
                f"{self._sources.name}: its scopes are nested too deeply; flatten them"
            ) from None


def _vector_flags() -> list[str]:
    return ["-mavx2", "-mfma", "-mf16c"] if host_target().endswith(AVX2) else []


def _compile_for_host(code: str, flags: list[str]) -> bytes:
    with _scratch_folder() as folder:
        (folder / "kernels.cpp").write_text(_EXPORT + code, "utf-8", "surrogateescape")
        _run_compiler(folder, [*flags, *_LINK_FLAGS, "kernels.cpp", "-o", "kernels.so"])
        return (folder / "kernels.so").read_bytes()


def _compile_sanitized(code: str) -> dict[str, bytes]:
    """Compiling and linking apart keeps the compiler from adding its own sanitizer libraries."""
    with _scratch_folder() as folder:
        text = sanitize.PROLOGUE + _EXPORT + code
        (folder / "kernels.cpp").write_text(text, "utf-8", "surrogateescape")
        macros = _run_compiler(folder, ["-dM", "-E", "-x", "c++", os.devnull])
        is_clang, source = "__clang__" in macros, "kernels.cpp"
        flags = [*sanitize.compiler_flags(is_clang), *_vector_flags()]
        if is_clang:
            _run_compiler(folder, [*flags, *sanitize.IR_FLAGS, source, "-o", "kernels.ll"])
            source = "kernels.ll"
            ir = (folder / source).read_text("latin-1")
            (folder / source).write_text(sanitize.with_aligned_copies(ir), "latin-1")
        _run_compiler(folder, [*flags, "-c", source, "-o", "kernels.o"])
        inputs = [*sanitize.HOOK_FLAGS, str(sanitize.hooks_file()), "kernels.o"]
        _run_compiler(folder, [*_LINK_FLAGS, *inputs, "-o", "kernels.so"])
        module = folder / "kernels.so"
        return {"cpu": module.read_bytes(), **sanitize.separate_debug_info(module)}


def _run_compiler(folder: Path, arguments: list[str]) -> str:
    compiler = find_host_compiler()
    result = subprocess.run(
        [*compiler, *_HOST_FLAGS, f"-I{header_root()}", *arguments],
        cwd=folder,
        env=os.environ | {"LC_ALL": "C"},  # The log is read by its English words.
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    if result.returncode != 0:
        log = result.stderr.decode(errors="replace")
        raise ToolchainError(f"{compiler[0]} failed with status {result.returncode}:\n{log}")
    return result.stdout.decode(errors="replace")


@contextlib.contextmanager
def _scratch_folder() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="metal-kernels-") as folder:
            yield Path(folder)
    except OSError as error:
        raise ToolchainError(f"cannot build the kernels: {error}; check CXX and TMPDIR") from error
