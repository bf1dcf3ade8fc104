"""Keeps PTX clear of faults in NVIDIA's assembler."""

import re
from collections import Counter

_DEFINITION = re.compile(r"^\s+[a-z][\w.]*\s+(%rd\d+),", re.MULTILINE)
_PRODUCT = re.compile(r"mul\.wide\.([us]32)\s+(%rd\d+), (\S+), (\S+);")
_STORE = re.compile(r"^(\s*)(st\.[\w.:]*[bsu](8|16|32)\s+\[[^\]]*\], )([^;]*);", re.MULTILINE)
_REGISTER = re.compile(r"%(rs|r|rd)\d+")
_WIDTHS = {"rs": 16, "r": 32, "rd": 64}


def mended(ptx: str) -> str:
    return with_integer_truncations(without_shared_wide_products(ptx))


def with_integer_truncations(ptx: str) -> str:
    """Moves a register to one of an integer type before only its low bits are stored.

    clang's registers have no type. CUDA 13.0 takes one that holds a float's result for a float, and
    stores its value converted to an integer.
    """
    return _STORE.sub(_through_integers, ptx)


def _through_integers(store: re.Match[str]) -> str:
    indent, head, stored_bits, sources = store.groups()
    moves: list[str] = []

    def moved(register: re.Match[str]) -> str:
        bits, name = _WIDTHS[register[1]], f"%whole{len(moves)}"
        if bits <= int(stored_bits):
            return register[0]
        moves.append(f".reg .u{bits} {name}; mov.b{bits} {name}, {register[0]};")
        return name

    sources = _REGISTER.sub(moved, sources)
    return f"{indent}{{ {' '.join(moves)} {head}{sources}; }}" if moves else store[0]


def without_shared_wide_products(ptx: str) -> str:
    """Writes in two halves each wide product whose register is also set elsewhere.

    From CUDA 13.0 to at least 13.2, on sm_90, a 64-bit register that is zeroed and then set by a
    wide product under a predicate may be read before the zero has arrived. 13.5 waits for it.
    """
    return "\n}".join(map(_in_function, ptx.split("\n}")))


def _in_function(text: str) -> str:
    definitions = Counter(_DEFINITION.findall(text))

    def in_halves(match: re.Match[str]) -> str:
        kind, result, left, right = match.groups()
        if definitions[result] < 2:
            return match[0]
        halves = " ".join(f"mul.{half}.{kind} %{half}, {left}, {right};" for half in ("lo", "hi"))
        return f"{{ .reg .b32 %lo, %hi; {halves} mov.b64 {result}, {{%lo, %hi}}; }}"

    return _PRODUCT.sub(in_halves, text)
