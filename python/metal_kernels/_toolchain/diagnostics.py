"""Turns a compiler's log into a few errors at the user's own lines."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from .directives import split_lines
from .line_markers import parse_line_marker, with_letters
from .sources import INSTANCE_NAME

_MAX_ERRORS = 5
_MAX_WIDTH = 400

# As g++ and clang write a place, and as NVRTC does.
_PLACED = re.compile(r"(?P<file>.+?)(?::(?P<line>\d+)(?::\d+)?|\((?P<nvrtc_line>\d+)\)):\s+(.*)")
_ERROR = re.compile(r"(?:(?:fatal |catastrophic )?error(?: #[\w-]+)?|sorry, unimplemented): (.*)")
_CAUSE_BEFORE = re.compile(r"(?:recursively )?required (?:from|by)|in 'constexpr' expansion")
_CAUSE_AFTER = re.compile(r"note: in instantiation of|note: while substituting")
_NVRTC_CAUSE = re.compile(r"\s.*instantiation of .* at line (\d+)(?: of (.+))?")
_EARLIER = re.compile(r"note: .*previous(?:ly)? (?:defin|declar)")
_NO_INSTANCE = re.compile(r"decltype|overloaded function|not a kernel template|no instance")
_NO_HEADER = re.compile(r".+: No such file or directory|'.+' file not found")
_OUR_SCOPES = re.compile(
    r"(?:\(anonymous namespace\)::|(?<![\w>])::)?(?:mk_msl|mk_impl|mk_types)::"
)
_RESPELLINGS = (
    (r"Float16<(?:\w+::)*(half|bfloat)>", r"\1"),
    (r"\bmk_char\b", "char"),
    (r"\bunsigned (char|short|int|long)\b", r"u\1"),
    (r"\bVector<(\w+), (\d), (?:true|1)>", r"packed_\1\2"),
    (r"\b(?:Vector|vec)<(\w+), (\d)(?:, false)?>", r"\1\2"),
    (r"('[^']*') \(aka \1\)", r"\1"),
)

Place = tuple[str, int]


@dataclass
class _Error:
    text: str
    places: list[Place]  # Its own, then the uses of templates that led there.
    earlier: list[Place] = field(default_factory=list)


def explain(log: str, texts: Iterable[str]) -> str:
    """`texts` are the flattened sources, whose files need no longer exist."""
    lines = dict(pair for text in texts for pair in _source_lines(text))
    shown: dict[Place | None, str] = {}
    seen: set[str] = set()
    errors = _read_errors(log)
    # This is also g++'s way to lead up to an unknown type.
    for error in [item for item in errors if not item.text.endswith("' declared void")] or errors:
        # A kernel's parameters are compiled again for its entry point.
        if error.text in seen:
            continue
        seen.add(error.text)
        places = list(dict.fromkeys(place for place in error.places if place in lines))
        if places and lines[places[0]].strip() == "}" and not error.text.startswith("expected"):
            # A kernel's entry point is generated at its closing brace.
            if shown:
                continue
            places[0] = _start_of_kernel(places[0], lines)
        # Later errors on one line are mostly echoes of the first.
        shown.setdefault(places[0] if places else None, _describe(error, places, lines))
    if len(shown) > 1:
        shown.pop(None, None)
    messages = list(shown.values())
    if len(messages) > _MAX_ERRORS:
        messages[_MAX_ERRORS:] = [f"and errors on {len(messages) - _MAX_ERRORS} more lines"]
    return "\n".join(messages) or "\n".join(map(_shorten, _tidy(log).strip().split("\n")[:20]))


def _start_of_kernel(end: Place, lines: dict[Place, str]) -> Place:
    file, last = end
    for number in range(last - 1, 0, -1):
        text = lines.get((file, number), "").partition("//")[0]
        if re.search(r"\bkernel\b", text):
            return file, number
        if text.startswith("}"):  # That ends an earlier function, so this one is no kernel.
            break
    return end


def _source_lines(text: str) -> Iterator[tuple[Place, str]]:
    file, number = None, 1
    for line in split_lines(text):
        if line.directive == "line" and (marker := parse_line_marker(line.code)):
            file, number = marker
            continue
        for row in line.text.split("\n")[:-1]:
            if file is not None:
                yield (file, number), row
            number += 1


def _read_errors(log: str) -> list[_Error]:
    errors: list[_Error] = []
    causes: list[Place] = []
    for row in log.split("\n"):
        if errors and (cause := _NVRTC_CAUSE.fullmatch(row)):
            errors[-1].places.append((cause[2] or errors[-1].places[0][0], int(cause[1])))
        elif not row[:1].isspace() and (match := _PLACED.fullmatch(row)):
            place, rest = (match["file"], int(match["line"] or match["nvrtc_line"])), match[4]
            if error := _ERROR.match(rest):
                errors.append(_Error(error[1], [place, *causes]))
            elif _CAUSE_BEFORE.match(rest):
                causes.append(place)
            elif errors and _CAUSE_AFTER.match(rest):
                errors[-1].places.append(place)
            elif errors and _EARLIER.match(rest):
                errors[-1].earlier.append(place)
        elif re.search(r": (?:In|At) ", row):
            causes = []
    return errors


def _describe(error: _Error, places: list[Place], lines: dict[Place, str]) -> str:
    # These quote the user's own words, which must not be respelt.
    if _NO_HEADER.fullmatch(error.text):
        text = f"{_shorten(error.text)}; check the header's name, or add its folder to include_dirs"
    elif places and re.match(r"\s*#\s*error\b", lines[places[0]]):
        text = _shorten(with_letters(error.text).removeprefix("#error "))
    else:
        text = _shorten(_tidy(error.text))
    if not places:
        return f"error: {text}"
    if places[0][0].startswith(INSTANCE_NAME) and _NO_INSTANCE.search(text):
        text = "no kernel template takes these arguments; check its name and its parameters"
    remarks = [(places[0], f"error: {text}")]
    remarks += [(place, "note: first defined here") for place in error.earlier if place in lines]
    remarks += [(place, "note: used from here") for place in places[1:2]]
    return "\n".join(_remark(place, remark, lines[place]) for place, remark in remarks)


def _remark(place: Place, remark: str, text: str) -> str:
    file, line = place
    # These two kinds of line are ours, not the user's.
    if file.startswith(INSTANCE_NAME):
        return f"{file}: {remark}"
    if text.startswith("#error"):
        return f"{file}:{line}: {remark}"
    return f"{file}:{line}: {remark}\n{line:5} | {_shorten(text.rstrip())}"


def in_metal_terms(log: str) -> str:
    """Takes out the names that translation put in."""
    log = _OUR_SCOPES.sub("", log).replace("(anonymous namespace)::", "")
    for pattern, replacement in _RESPELLINGS:
        log = re.sub(pattern, replacement, log)
    return log


def _tidy(text: str) -> str:
    """Also takes out what only g++ or the linking of objects put in."""
    text = re.sub(r"(?:\{anonymous\}|<unnamed>|\(anonymous namespace\))::", "", text)
    text = re.sub(r" \[with .*\]| \{aka '[^']*'\}| \[-f[\w-]+\]", "", text)
    text = re.sub(r"; did you mean '(?:mk_|MK_|Mk|__)[^']*'\?", "", text)
    text = re.sub(r"_mk_unit\d+", "", text)
    return in_metal_terms(re.sub(r"(?<=\w),(?=\w)", ", ", with_letters(text)))


def _shorten(text: str) -> str:
    return text if len(text) <= _MAX_WIDTH else text[:_MAX_WIDTH] + " ..."
