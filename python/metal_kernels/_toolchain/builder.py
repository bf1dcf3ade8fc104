"""Runs the compilers for a program. Nothing imports this until the cache has missed."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from .cuda_targets import targets_for_gpus
from .diagnostics import explain
from .errors import ToolchainError
from .headers import header_root
from .host_compiler import compile_for_host, scratch_folder, vector_flags
from .images import AVX2, Image, abi_version, host_target, libc_version
from .joining import NATIVE_PRAGMA, join
from .microkernels import appendix, with_cpp_linkage
from .nvrtc import find_nvrtc
from .options import Options
from .preprocess import preprocess
from .sanitize import compile_sanitized
from .sources import Sources
from .symbols import Function, lacks_symbols, missing_symbols, read_functions, refuse_duplicates
from .tools import find_host_compiler
from .translate import Translation, translate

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
                files = compile_sanitized(self.code("cpu"))
            elif with_code:
                files = {"cpu": compile_for_host(self.code("cpu"), ["-O3", *vector_flags()])}
            else:
                table = self._translation("cuda").translation.cpu
                # Optimising drops the kernels, and with them their calls to CUDA microkernels.
                files = {"signatures": compile_for_host(table, ["-DMK_SIGNATURES_ONLY", "-O1"])}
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
        with scratch_folder() as folder:
            # Alone in its folder, so that an #include that was not flattened finds nothing.
            path = folder / _JOINED_NAME
            path.write_text(joined, "utf-8")
            text = preprocess(path, self._options, find_host_compiler())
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
