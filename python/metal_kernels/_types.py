"""The types in the public signatures. Only type checkers import this."""

from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike

from ._core import Device


class SupportsDLPack(Protocol):
    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any: ...


Operand: TypeAlias = ArrayLike | SupportsDLPack
Out: TypeAlias = SupportsDLPack | tuple[SupportsDLPack | None] | None
DeviceLike: TypeAlias = Device | str | None
Axes: TypeAlias = int | tuple[int, ...] | None

# A NumPy array, a NumPy scalar, an Array or `out`, depending on what went in. A union would make
# every caller narrow it first.
Result: TypeAlias = Any
