"""Finds NVIDIA's libraries and programs, which are optional."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

#: The oldest Linux driver that loads the output of each major version, newest first.
MINIMUM_DRIVER = {13: 580, 12: 525, 11: 520}


def _wheel_folders(wheel: str) -> list[Path]:
    """In sys.path's order, which puts an isolated build's requirements first."""
    roots = filter(os.path.isdir, (f"{entry or '.'}/nvidia" for entry in sys.path))
    return [Path(root, name).absolute() for root in roots for name in ("cu13", wheel)]


def _toolkit_folders() -> list[Path]:
    toolkits = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"]
    return [Path(toolkit).absolute() for toolkit in toolkits if toolkit]


def _files(folders: list[Path], *names: str) -> Iterator[str]:
    paths = (folder / name for folder in folders for name in names)
    return (str(path) for path in paths if path.is_file())


def _sonames(library: str) -> list[str]:
    return [f"{library}.so.{major}" for major in (13, 12)]


def _libraries(folders: list[Path], library: str) -> Iterator[str]:
    return _files([x / lib for x in folders for lib in ("lib64", "lib")], *_sonames(library))


def nvrtc_candidates() -> Iterator[str]:
    """From a wheel on sys.path, else from a CUDA toolkit, else names for the system's loader."""
    yield from _libraries(_wheel_folders("cuda_nvrtc") + _toolkit_folders(), "libnvrtc")
    yield from _sonames("libnvrtc")


def assembler_candidates() -> Iterator[str]:
    """From the same places. In each, ptxas comes before nvJitLink."""
    yield from _files(_wheel_folders("cuda_nvcc"), "bin/ptxas")
    yield from _libraries(_wheel_folders("nvjitlink"), "libnvJitLink")
    for toolkit in _toolkit_folders():
        yield from _files([toolkit], "bin/ptxas")
        yield from _libraries([toolkit], "libnvJitLink")
    yield from _sonames("libnvJitLink")
