"""Refuses the parts of MSL that only Metal runs."""

from .declarations import Declaration, Form
from .source import Source
from .tokens import word_set

_TEXTURE_TYPES = word_set(
    """texture1d texture1d_array texture2d texture2d_array texture2d_ms texture2d_ms_array texture3d
    texturecube texturecube_array texture_buffer depth2d depth2d_array depth2d_ms depth2d_ms_array
    depthcube depthcube_array"""
)


def refuse_unsupported(source: Source, declarations: list[Declaration]) -> None:
    for index in source.occurrences(_TEXTURE_TYPES):
        if source[index + 1] == "<":
            raise source.tokens[index].error(
                f"textures ('{source[index]}') are not supported on the CPU or CUDA; "
                "pass the pixels in a device buffer"
            )
    for index in source.occurrences(("function_constant",)):
        if source[index - 1] in ("[", ",") and source[index + 1] == "(":
            raise source.tokens[index].error(
                "function constants are not supported on the CPU or CUDA; "
                "use a template parameter, a macro or a 'constant T&' parameter"
            )
    for function in declarations:
        if function.form is not Form.FUNCTION:
            continue
        for index in source.occurrences(("vertex", "fragment"), function.specifiers):
            raise source.tokens[index].error(
                f"{source[index]} functions are not supported on the CPU or CUDA; "
                "move them to a file of their own, or write a kernel"
            )
