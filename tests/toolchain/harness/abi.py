"""csrc/abi/bundle.h, for ctypes."""

import ctypes
from ctypes import POINTER, Structure, c_bool, c_char_p, c_uint, c_void_p
from enum import IntEnum
from pathlib import Path


class Binding(IntEnum):
    POINTER = 0
    VALUE = 1
    THREADGROUP = 2


class Parameter(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("declared_type", c_char_p),
        ("binding", c_uint),
        ("slot", c_uint),
        ("size", c_uint),
        ("alignment", c_uint),
        ("writable", c_bool),
    )


class Kernel(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("first_parameter", POINTER(Parameter)),
        ("parameter_count", c_uint),
        ("max_group_size", c_uint),
        ("cooperative", c_bool),
        ("cpu_entry", c_void_p),
        ("cuda_entry", c_char_p),
    )

    @property
    def parameters(self) -> list[Parameter]:
        return [self.first_parameter[index] for index in range(self.parameter_count)]


class KernelTable(Structure):
    _fields_ = (("kernels", POINTER(Kernel)), ("count", c_uint))


def load_kernels(library: Path) -> dict[str, Kernel]:
    table = KernelTable.in_dll(ctypes.CDLL(str(library)), "kernel_table")
    kernels = (table.kernels[index] for index in range(table.count))
    return {kernel.name.decode(): kernel for kernel in kernels}
