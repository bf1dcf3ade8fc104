"""Which names may lead to a barrier or a SIMD function.

Overloads and scopes are not resolved: a name leads wherever anything of that name does. So the
answer may be a needless yes, which costs speed on the CPU, but is never a wrong no.
"""

from collections import defaultdict
from collections.abc import Iterable

from .declarations import Declaration, Form
from .source import Source
from .tokens import word_set

_LANE_OPERATIONS = word_set(
    """active_threads_mask all any ballot broadcast broadcast_first is_first shuffle shuffle_up
    shuffle_down shuffle_xor shuffle_rotate_up shuffle_rotate_down shuffle_and_fill_up
    shuffle_and_fill_down sum product min max and or xor prefix_inclusive_sum prefix_exclusive_sum
    prefix_inclusive_product prefix_exclusive_product"""
)
# These may be called by some lanes only.
SIMD_FUNCTIONS = frozenset(
    f"{group}_{operation}" for group in ("simd", "quad") for operation in _LANE_OPERATIONS
)
COOPERATIVE_NAMES = SIMD_FUNCTIONS | word_set(
    """threadgroup_barrier simdgroup_barrier simdgroup_load simdgroup_store simdgroup_multiply
    simdgroup_multiply_accumulate make_filled_simdgroup_matrix simdgroup_matrix simdgroup_half8x8
    simdgroup_float8x8 simdgroup_bfloat8x8"""
)


class Reachability:
    def __init__(self, source: Source, declarations: Iterable[Declaration]) -> None:
        """Leave out the kernels: they are seldom called, and variables often share their names."""
        self._source = source
        self._users: dict[str, set[str]] = defaultdict(set)
        for declaration in declarations:
            names = self._names_of(declaration)
            for word in set(source.texts(declaration.span)):
                self._users[word] |= names

    def names_leading_to(self, targets: Iterable[str]) -> set[str]:
        """The targets and all that may use them. Includes "operator" if a free operator may."""
        found = set(targets)
        pending = list(found)
        while pending:
            word = pending.pop()
            if word != "operator":
                pending += self._users[word] - found
                found |= self._users[word]
        return found

    def _names_of(self, declaration: Declaration) -> set[str]:
        source, name = self._source, declaration.name
        names = set()
        if declaration.form is Form.CLASS and declaration.body is not None:
            # As in `typedef struct {...} Name;`.
            after = range(source.skip(declaration.body), declaration.span.stop)
            names = {source[index] for index in after if source.is_word(index)}
        if name is None or source[declaration.head] == "static_assert":
            return names
        if declaration.owner is not None:
            # Any other member is reached through the name of its class.
            is_method = declaration.form is Form.FUNCTION and source[name] != "operator"
            return {source[name]} if is_method else set()
        if source[name - 1] == "::":
            names.add(source[source.partner(name - 2) - (source[name - 2] == ">")])
        return names | {source[name]}
