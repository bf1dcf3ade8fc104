"""Our own errors. Bad arguments raise the types that NumPy would."""


class Error(Exception):
    """The base of every error that is not about a bad argument."""

    __module__ = "metal_kernels"


class CompileError(Error):
    """A kernel's source does not compile."""

    __module__ = "metal_kernels"


class LibraryError(Error):
    """Compiled kernels cannot be loaded on this device."""

    __module__ = "metal_kernels"


class DeviceError(Error):
    """A device is missing, or work on it failed."""

    __module__ = "metal_kernels"


class DeviceMismatchError(DeviceError, ValueError):
    """One call names two devices, which is as much a bad argument as a matter of devices."""
