"""Joins a source and its linked MSL into one text, which is all that Metal's own compiler takes."""

from .sources import Sources


def join(sources: Sources, device: str) -> str:
    """Leaves out the objects that have C++ of their own for `device`."""
    pieces = [sources.defines, sources.main]
    for item in sources.objects:
        if item.metal is not None and item.native(device) is None:
            condition = f"defined({item.condition})" if item.condition else "1"
            pieces.append(f"#if {condition}\n{item.metal}#endif\n")
    return "".join(pieces)
