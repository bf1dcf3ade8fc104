"""A source, and its code for each device, built when first asked for.

A cache hit must be quick in a new process, so what only a miss needs is imported where it is used.
"""

import contextlib
import functools
import hashlib
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from . import tools
from .errors import FormatError, ToolchainError
from .formats import cache
from .formats.images import (
    PTX_CUDA_VERSION,
    Image,
    find_cuda_image,
    find_host_image,
    host_target,
    libc_version,
)
from .options import Options, read_options
from .source.sources import LinkedObject, Sources
from .targets import nvidia

if TYPE_CHECKING:
    from .builder import Builder
    from .targets.metal import MetalCompiler
    from .targets.signatures import Signature


class CudaCode(NamedTuple):
    image: Image  # A cubin or PTX.
    signatures: Image  # Of the same version, since releases name their entry points differently.


class Program:
    """Safe to share between threads. Failures are ToolchainError.

    An architecture is 90 for sm_90, and None for the CPU. A kernel of None stands for all of them.
    """

    def __init__(
        self,
        sources: Sources | None,
        options: Options,
        kernel_names: tuple[str, ...] | None = None,
        images: Iterable[Image] = (),
    ) -> None:
        self.options = options
        self._sources = sources
        self._kernel_names = kernel_names
        #: Empty until the source has been checked here.
        self.constant_names: tuple[str, ...] = ()
        self._images = list(images)  # Those that hold every kernel.
        wants_fibers = os.environ.get("METAL_KERNELS_FIBERS", "0") not in ("", "0")
        self._why_fibers = "METAL_KERNELS_FIBERS is set" if wants_fibers else None
        self._used: set[int | None] = set()
        self._debug_info: dict[Image, bytes] = {}
        self._modules: dict[Image, cache.LoadableFile] = {}
        self._locks: dict[int, threading.RLock] = {}

    @staticmethod
    def from_source(
        source: str | os.PathLike[str],
        *,
        defines: Mapping[str, object] | None = None,
        include_dirs: Iterable[str | os.PathLike[str]] = (),
        link: object = (),
        language_version: str = "3.1",
        fast_math: bool = False,
    ) -> "Program":
        """A str is source text. Every file is read now, and no compiler is needed yet."""
        from .source.linking import gather

        options = read_options(defines, include_dirs, language_version, fast_math)
        return Program(gather(source, link, options)[0], options)

    @staticmethod
    def from_bytes(data: bytes | bytearray | memoryview) -> "Program":
        """Takes a saved bundle or a plain metallib. Raises FormatError."""
        from .formats.metallib import is_metallib, read_metallib
        from .formats.saved import read_saved

        data = data if isinstance(data, bytes) else bytes(memoryview(data))
        if not is_metallib(data):
            return Program(*read_saved(data))
        library = read_metallib(data)
        library.verify()
        options = Options(language_version=library.language_version or (3, 1))
        image = Image("metallib", library.target, 0, 0, data)
        return Program(None, options, library.kernel_names, [image])

    def to_bytes(self, kernel_names: Sequence[str] | None = None) -> bytes:
        """`kernel_names` is what the caller has learnt from Metal, in case nothing here knows."""
        from .formats.saved import Saved, write_saved

        with self._lock:
            # The source is saved in any case, and whoever needs what failed here will see why.
            with contextlib.suppress(ToolchainError):
                self._build_metallib()
            if self._kernel_names is None and kernel_names is not None:
                self._kernel_names = tuple(kernel_names)
            if self._kernel_names is None:
                with contextlib.suppress(ToolchainError):
                    self._read_names(None)
            for architecture in self._used:
                with contextlib.suppress(ToolchainError):
                    self.cuda_code(architecture) if architecture else self.cpu_code()
            images = tuple(self._images)
            return write_saved(Saved(self._sources, self.options, self._kernel_names, images))

    @property
    def name(self) -> str:
        """The source's file name, for messages."""
        return self._sources.name if self._sources else "metallib"

    @property
    def source(self) -> str | None:
        return self._sources.original if self._sources else None

    @functools.cached_property
    def metal_source(self) -> str | None:
        """Flattened, with the defines and linked MSL. None if Metal needs the metallib."""
        if self._sources is None:
            return None
        precompiled = self._precompiled()
        if precompiled and self.metallib is None:
            raise ToolchainError(
                f"linking the AIR file '{precompiled[0].name}' needs Apple's Metal toolchain, and "
                "'xcrun -sdk macosx metal' does not work; install it, or link the MSL instead"
            )
        return None if precompiled else self._joined_for_metal()

    @property
    def metallib(self) -> bytes | None:
        """None if none was saved and Apple's toolchain is not here."""
        with self._lock:
            self._build_metallib()
            return next((image.data for image in self._images if image.kind == "metallib"), None)

    @property
    def kernel_names(self) -> tuple[str, ...] | None:
        """None until something has been built."""
        return self._kernel_names

    def check(self, architecture: int | None) -> tuple[str, ...]:
        """Shows the errors of the whole source, and gives its kernels' names. Makes no code."""
        with self._lock:
            if self._kernel_names is None or not self._has_every_kernel(architecture):
                self._read_names(architecture)
            self._used.add(architecture)
            assert self._kernel_names is not None
            return self._kernel_names

    def signature(self, kernel: str, architecture: int | None) -> "Signature":
        """With each parameter's slot and layout, which a loaded kernel does not tell Python."""
        from .syntax.parameters import LOG

        with self._lock:
            whole = self._builder.unit(architecture).chosen(kernel)[0]
        return whole._replace(parameters=tuple(x for x in whole.parameters if x.name != LOG.name))

    def part_with(self, kernel: str, architecture: int | None) -> str | None:
        """What to ask for to get this kernel: itself, unless all are as quick to get."""
        with self._lock:
            # Kernels share a microkernel's variables, so they must share an image.
            if self._has_every_kernel(architecture) or self._has_microkernels(architecture):
                return None
            try:
                if architecture not in self._used:
                    self.check(architecture)
            except ToolchainError:
                if architecture and _cuda_code(self._images, architecture, any_ptx=True):
                    return None
                raise
            return kernel if len(self._kernel_names or ()) > 1 else None

    def cpu_code(self, kernel: str | None = None) -> Image:
        with self._lock:
            if kernel is None and (image := find_host_image(self._images, with_code=True)):
                return image
            built = {image.kind: image for image in self._obtain(None, kernel)}
            if "debug" in built:
                self._debug_info[built["cpu"]] = built["debug"].data
            return built["cpu"]

    def cuda_code(self, architecture: int, kernel: str | None = None) -> CudaCode:
        with self._lock:
            if kernel is None and (code := _cuda_code(self._images, architecture)):
                return code
            try:
                code = _cuda_code(self._obtain(architecture, kernel), architecture, any_ptx=True)
            except ToolchainError:
                if not (code := _cuda_code(self._images, architecture, any_ptx=True)):
                    raise
            assert code is not None
            return code

    def file_of(self, image: Image) -> Path:
        """A shared object that exports `mk_kernel_table`. The file lasts as long as this does."""
        with self._lock:
            if image not in self._modules or not self._modules[image].path.exists():
                self._modules[image] = cache.LoadableFile(image.data)
            return self._modules[image].path

    def sanitized(self) -> "Program":
        """The same source, whose host module is built with the sanitizer's checks."""
        return Program(self._sources, self.options._replace(sanitize=True, debug=True))

    def debugging(self) -> "Program":
        """The same source, with `assert` and `os_log` switched on."""
        return Program(self._sources, self.options._replace(debug=True))

    @property
    def metal_debugging_source(self) -> str | None:
        """As `metal_source`, with an `assert` that logs."""
        from .source.asserting import with_assertions

        text = self.metal_source
        return with_assertions(self._sources.defines, text) if text and self._sources else None

    def debug_info(self, file: Path) -> bytes | None:
        """Of a sanitized module, on a system that keeps it in a file of its own."""
        images = (image for image, module in self._modules.items() if module.path == file)
        return next(map(self._debug_info.get, images), None)

    def instantiated(
        self, template: str, arguments: Sequence[str | int | bool]
    ) -> tuple["Program", str]:
        """A program that also has this instance of a kernel template, and the instance's name."""
        from .source.instances import instantiation

        lines, name = instantiation(template, arguments)
        if self._sources is None:
            raise ToolchainError(f"cannot instantiate '{template}': a metallib holds no source")
        if lines in self._sources.main:
            return self, name
        return Program(self._sources._replace(main=self._sources.main + lines), self.options), name

    @property
    def _lock(self) -> threading.RLock:
        # A forked child must not wait for a lock that one of its parent's threads held.
        return self._locks.setdefault(os.getpid(), threading.RLock())

    @functools.cached_property
    def _builder(self) -> "Builder":
        from .builder import Builder

        assert self._sources is not None
        return Builder(self._sources, self.options, self._key_for, self._why_fibers)

    def _has_every_kernel(self, architecture: int | None) -> bool:
        if architecture is None:
            return find_host_image(self._images, with_code=True) is not None
        # A microkernel's PTX is as new as NVRTC, so to build it again might gain nothing.
        any_ptx = self._has_microkernels(architecture)
        return _cuda_code(self._images, architecture, any_ptx) is not None

    def _has_microkernels(self, architecture: int | None) -> bool:
        device = "cuda" if architecture else "cpu"
        return self._sources is not None and self._sources.has_microkernels(device)

    def _read_names(self, architecture: int | None) -> None:
        self._require_source(architecture)
        key = self._key_for("names", architecture)
        if entry := cache.load(key):
            kernels, constants = entry.items("kernels", str), entry.items("constants", str)
        else:
            unit = self._builder.unit(architecture)
            kernels, constants = tuple(item.name for item in unit.kernels), unit.constant_names
            cache.store(key, {"kernels": kernels, "constants": constants})
        self._kernel_names, self.constant_names = kernels, constants

    def _obtain(self, architecture: int | None, kernel: str | None) -> list[Image]:
        """From the cache, if it has them."""
        self._require_source(architecture)
        assembler = _nvidia_identity(nvidia.assembler_candidates()) if architecture else None
        key = self._key_for("images", architecture, kernel, assembler)
        if entry := cache.load(key):
            images = [Image.read(record) for record in entry.records("images")]
        else:
            images = self._builder.images(architecture, kernel)
            cache.store(key, {"images": [image._asdict() for image in images]})
        if kernel is None:
            self._images += [image for image in images if image not in self._images]
        return images

    def _require_source(self, architecture: int | None) -> None:
        if self._sources is None:
            device = "cuda" if architecture else "cpu"
            raise FormatError(
                f"a metallib runs only on Metal, not on '{device}'; compile its source instead"
            )

    def _key_for(self, *what: object) -> str:
        return hashlib.sha256(ascii([self._identity, what]).encode()).hexdigest()

    @functools.cached_property
    def _identity(self) -> str:
        """Of all that every image depends on."""
        compiler = tools.find_clang()[0]
        language = self.options.language_version, self.options.fast_math, self.options.sanitize
        inputs: list[object] = [self._sources, language, host_target(), libc_version()]
        inputs += [
            compiler,
            tools.file_identity(compiler),
            tools.toolchain_identity(),
            self._why_fibers,
            self.options.debug,
        ]
        if self._sources and self._sources.has_microkernels("cuda"):
            inputs.append(_nvidia_identity(nvidia.nvrtc_candidates()))
        return hashlib.sha256(ascii(inputs).encode()).hexdigest()

    def _precompiled(self) -> list[LinkedObject]:
        """The AIR files that have no MSL to stand in for them."""
        objects = self._sources.objects if self._sources else ()
        return [item for item in objects if item.air is not None and item.metal is None]

    def _joined_for_metal(self) -> str:
        from .source.joining import join

        assert self._sources is not None
        return join(self._sources, "metal")

    @functools.cached_property
    def _metal_compiler(self) -> "MetalCompiler | None":
        """None unless Apple's compiler works."""
        if (xcrun := tools.find_program("xcrun")) is None:
            return None
        from .targets.metal import MetalCompiler, shader_target

        compiler = MetalCompiler(xcrun, shader_target("", self.options.language_version))
        return None if compiler.probe(self.options) else compiler

    def _build_metallib(self) -> None:
        if any(image.kind == "metallib" for image in self._images) or not self._metal_compiler:
            return
        from .formats.metallib import read_metallib

        airs = [item.air or b"" for item in self._precompiled()]
        data = self._metal_compiler.build(self._joined_for_metal(), self.options, airs)
        library = read_metallib(data)
        self._images.append(Image("metallib", library.target, 0, 0, data))
        self._kernel_names = self._kernel_names or library.kernel_names


def _cuda_code(
    images: Sequence[Image], architecture: int, any_ptx: bool = False
) -> CudaCode | None:
    """Earlier releases' PTX serves only if asked for, since it may be newer than the driver."""
    image = find_cuda_image(images, "cubin", architecture)
    ptx = find_cuda_image(images, "ptx", architecture)
    if image is None and ptx is not None and (any_ptx or ptx.version <= PTX_CUDA_VERSION):
        image = ptx
    signatures = image and find_host_image(images, False, image.abi)
    return CudaCode(image, signatures) if image and signatures else None


def _nvidia_identity(candidates: Iterator[str]) -> object:
    # With no file of its own, it is whatever the loader finds.
    library = next(candidates)
    file = library if Path(library).is_absolute() else "/etc/ld.so.cache"
    return library, tools.file_identity(file), os.environ.get("LD_LIBRARY_PATH")
