"""Runs every rule over one file: those over tokens first, then clang's two compiles."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import ToolchainError
from ..options import Options
from ..translate.declarations import find_declarations
from ..translate.source import Source
from . import entry_points, language, pointers, variables
from .clang import find_clang, read_messages
from .compile_errors import compile_errors
from .expand import as_error, expand
from .findings import Finding, PlacedFinding
from .mismatches import mismatched_address_spaces
from .places import Places
from .type_names import TypeNames
from .undeclared import Undeclared
from .vocabulary import Version


def check_file(path: Path, options: Options, scratch: Path) -> list[PlacedFinding]:
    """Errors and warnings, in source order. `scratch` is an empty folder."""
    clang = find_clang()
    expansion = expand(path, options, clang, scratch)
    if expansion.text is None:
        return expansion.findings
    try:
        source = Source(expansion.text)
        findings = list(_find(source, options.language_version, clang, expansion.lacks_headers))
    except ToolchainError as error:
        # Brackets that do not pair, for example, leave nothing that a rule could read.
        messages = read_messages(str(error))
        if not messages or not str(error).startswith(messages[0].file):
            raise
        return [*expansion.findings, as_error(messages[0], path)]
    places = Places(source)
    placed = map(places.place, _without_echoes(source, findings))
    return [*expansion.findings, *placed]


def _find(
    source: Source, version: Version, clang: Sequence[str], lacks_headers: bool
) -> Iterator[Finding]:
    declarations = find_declarations(source)
    types = TypeNames(source)
    by_rule = [
        *language.missing_features(source, declarations),
        *language.reserved_names(source),
        *language.newer_syntax(source, version),
        *pointers.missing_address_spaces(source, types, version),
        *variables.program_scope_variables(source, declarations, types, version),
        *variables.local_variables_in_buffers(source, declarations, types),
        *variables.misplaced_threadgroup_variables(source, declarations),
        *entry_points.unknown_attributes(source, declarations, version),
        *entry_points.signatures(source, declarations),
    ]
    yield from by_rule
    # A rule's message is clearer than what clang makes of the same mistake.
    explained = {_line(source, found) for found in by_rule if found.severity == "error"}
    undeclared = Undeclared(source, version, lacks_headers=lacks_headers)
    by_clang = [
        *compile_errors(source, declarations, version, clang, undeclared),
        *mismatched_address_spaces(source, declarations, version, clang),
    ]
    yield from (found for found in by_clang if _line(source, found) not in explained)


def _without_echoes(source: Source, findings: list[Finding]) -> list[Finding]:
    """A macro or a template repeats its mistake each time that it is used."""
    unique: dict[object, Finding] = {}
    for found in sorted(findings, key=lambda found: found.index):
        unique.setdefault((_line(source, found), found.message), found)
    return list(unique.values())


def _line(source: Source, found: Finding) -> tuple[str, int]:
    token = source.tokens[found.index]
    return token.file, token.line
