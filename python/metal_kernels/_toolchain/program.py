"""A source, and its code for each device, built when first asked for.

A cache hit must be quick in a new process, so what only a miss needs is imported where it is used.
"""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from . import cache, tools
from .digest import sha256
from .errors import FormatError, ToolchainError
from .images import Image, find_cuda_image, find_host_image, host_target, libc_version
from .options import Options, read_options
from .sources import LinkedObject, Sources

if TYPE_CHECKING:
    from .builder import Builder
    from .metal_compiler import MetalCompiler


class Program:
    """Safe to share between threads. Failures are ToolchainError."""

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
        self._images = list(images)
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
        from .linking import gather

        options = read_options(defines, include_dirs, language_version, fast_math)
        return Program(gather(source, link, options)[0], options)

    @staticmethod
    def from_bytes(data: bytes | bytearray | memoryview) -> "Program":
        """Takes a saved bundle or a plain metallib. Raises FormatError."""
        from .metallib import is_metallib, read_metallib
        from .saved import read_saved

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
        from .saved import Saved, write_saved

        with self._lock:
            # The source is saved in any case, and whoever needs what failed here will see why.
            with contextlib.suppress(ToolchainError):
                self._build_metallib()
            if self._kernel_names is None and kernel_names is not None:
                self._kernel_names = tuple(kernel_names)
            if self._kernel_names is None:
                with contextlib.suppress(ToolchainError):
                    self._kernel_names = self._builder.kernel_names("cpu")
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

    def host_module(self, with_code: bool) -> Path:
        """A shared object that exports `mk_kernel_table`. The file lasts as long as this does."""
        with self._lock:
            if find_host_image(self._images, with_code) is None:
                self._obtain(
                    "cpu" if with_code else "cuda",
                    [host_target(), libc_version()],
                    lambda: self._builder.host_images(with_code),
                )
            image = find_host_image(self._images, with_code)
            assert image is not None
            if image not in self._modules or not self._modules[image].path.exists():
                self._modules[image] = cache.LoadableFile(image.data)
            return self._modules[image].path

    def cuda_image(self, architecture: int) -> Image:
        """A cubin or PTX. `architecture` is 90 for sm_90."""
        with self._lock:
            image = find_cuda_image(self._images, "cubin", architecture)
            return image or self._new_cuda_image(architecture)

    def sanitized(self) -> "Program":
        """The same source, whose host module is built with the sanitizer's checks."""
        return Program(self._sources, self.options._replace(sanitize=True))

    @property
    def debug_info(self) -> bytes | None:
        """Of a sanitized host module, on a system that keeps it in a file of its own."""
        return next((image.data for image in self._images if image.kind == "debug"), None)

    def instantiated(
        self, template: str, arguments: Sequence[str | int | bool]
    ) -> tuple["Program", str]:
        """A program that also has this instance of a kernel template, and the instance's name."""
        from .instances import instantiation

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
        return Builder(self._sources, self.options)

    def _new_cuda_image(self, architecture: int) -> Image:
        from .nvrtc import nvrtc_file

        # With no file of its own, NVRTC is whatever the loader finds.
        library = nvrtc_file() or "/etc/ld.so.cache"
        nvrtc = [library, tools.file_identity(library), os.environ.get("LD_LIBRARY_PATH")]
        try:
            self._obtain(
                "cuda", [architecture, nvrtc], lambda: self._builder.cuda_images(architecture)
            )
        except ToolchainError:
            # Saved PTX comes last, since a driver refuses PTX that is newer than itself.
            if find_cuda_image(self._images, "ptx", architecture) is None:
                raise
        image = find_cuda_image(self._images, "cubin", architecture)
        image = image or find_cuda_image(self._images, "ptx", architecture)
        assert image is not None
        return image

    def _obtain(self, device: str, target: object, build: Callable[[], list[Image]]) -> None:
        """Adds the images that `build` makes, from the cache if it has them."""
        if self._sources is None:
            raise FormatError(
                f"a metallib runs only on Metal, not on '{device}'; compile its source instead"
            )
        compiler = tools.compiler_identity(tools.find_host_compiler())
        language = self.options.language_version, self.options.fast_math, self.options.sanitize
        inputs = [self._sources, language, device, target, compiler, tools.toolchain_identity()]
        key = sha256(ascii(inputs).encode()).hex()
        if entry := cache.load(key):
            images = [Image.read(record) for record in entry.records("images")]
            names = entry.items("kernel_names", str)
        else:
            images, names = build(), self._builder.kernel_names(device)
            cache.store(key, {"kernel_names": names, "images": [i._asdict() for i in images]})
        self._images += [image for image in images if image not in self._images]
        self._kernel_names = names

    def _precompiled(self) -> list[LinkedObject]:
        """The AIR files that have no MSL to stand in for them."""
        objects = self._sources.objects if self._sources else ()
        return [item for item in objects if item.air is not None and item.metal is None]

    def _joined_for_metal(self) -> str:
        from .joining import join

        assert self._sources is not None
        return join(self._sources, "metal")

    @functools.cached_property
    def _metal_compiler(self) -> "MetalCompiler | None":
        """None unless Apple's compiler works."""
        if (xcrun := tools.find_program("xcrun")) is None:
            return None
        from .metal_compiler import MetalCompiler, shader_target

        compiler = MetalCompiler(xcrun, shader_target("", self.options.language_version))
        return None if compiler.probe(self.options) else compiler

    def _build_metallib(self) -> None:
        if any(image.kind == "metallib" for image in self._images) or not self._metal_compiler:
            return
        from .metallib import read_metallib

        airs = [item.air or b"" for item in self._precompiled()]
        data = self._metal_compiler.build(self._joined_for_metal(), self.options, airs)
        library = read_metallib(data)
        self._images.append(Image("metallib", library.target, 0, 0, data))
        self._kernel_names = self._kernel_names or library.kernel_names
