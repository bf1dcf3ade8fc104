"""Connects functions that MSL declares to their definitions in C++ or CUDA C++.

That code goes after the translated MSL, at global scope, so its headers and macros cannot reach
the shader, and the compiler can still inline it. A forwarder then defines each declared function.
"""

import re
from collections.abc import Sequence

from .directives import split_lines
from .line_markers import quote
from .symbols import Function, undefined
from .translate.spelling import ROOT_NAMESPACE

# The two sides have their own vector and struct types, so arguments cross as their bytes.
_SUPPORT = r"""
#line 1 "microkernel support"
namespace { namespace mk_link {

template <typename T> struct Is { using Type = T; };
template <typename T> struct Bare : Is<T> {};
template <typename T> struct Bare<const T> : Bare<T> {};
template <typename T> struct Bare<T&> : Bare<T> {};

template <unsigned N, typename First, typename... Rest> struct Nth : Nth<N - 1, Rest...> {};
template <typename First, typename... Rest> struct Nth<0, First, Rest...> : Is<First> {};

template <typename Function> struct Signature;
template <typename R, typename... P> struct Signature<R(P...)> {
  using Result = R;
  template <unsigned N> struct Parameter : Nth<N, P...> {};
};
template <typename R, typename... P> struct Signature<R(P...) noexcept> : Signature<R(P...)> {};

enum Kind { kBits, kReal, kPointer, kVoid };
template <typename T> constexpr Kind kKind = kBits;
template <> constexpr Kind kKind<float> = kReal;
template <> constexpr Kind kKind<void> = kVoid;
template <typename T> constexpr Kind kKind<T*> = kPointer;
template <typename T> constexpr bool kIsWritable = false;
template <typename T> constexpr bool kIsWritable<T&> = true;
template <typename T> constexpr bool kIsWritable<const T&> = false;
template <typename T> constexpr bool kIsReference = false;
template <typename T> constexpr bool kIsReference<T&> = true;

template <typename To, typename From>
To pass(const From& value) {
  using Target = typename Bare<To>::Type;
  static_assert(sizeof(Target) == sizeof(From) && kKind<Target> == kKind<From>,
                "the microkernel's types differ from this declaration's; make them agree");
  if constexpr (kIsReference<To>) {
    return *(Target*)&value;
  } else {
    Target result;
#ifdef __CUDACC_RTC__
    memcpy(&result, (const void*)&value, sizeof result);
#else
    __builtin_memcpy((void*)&result, (const void*)&value, sizeof result);
#endif
    return result;
  }
}

template <typename Result, typename... Declared, typename R, typename... P>
Result call(R (*function)(P...), const typename Bare<Declared>::Type&... arguments) {
  if constexpr (sizeof...(P) != sizeof...(Declared) ||
                (kKind<R> == kVoid) != (kKind<Result> == kVoid)) {
    static_assert(sizeof(function) == 0,
                  "the microkernel's parameters or result differ from this declaration's");
  } else {
    static_assert(((kIsWritable<P> == kIsWritable<Declared>) && ...),
                  "the microkernel and this declaration disagree on which are references");
    if constexpr (kKind<Result> == kVoid) {
      function(pass<P>(arguments)...);
    } else {
      return pass<Result>(function(pass<P>(arguments)...));
    }
  }
}

} }
"""


def with_cpp_linkage(preprocessed: str) -> str:
    """Otherwise a forwarder would be the very function that it calls."""
    return re.sub(r'\bextern(\s*)"C"', r'extern\1"C++"', preprocessed)


def appendix(natives: Sequence[str], functions: list[Function]) -> str:
    """What follows the translated MSL. `natives` are flattened texts."""
    if not natives:
        return ""
    code = "\n".join(line.code for text in natives for line in split_lines(text))
    _refuse_duplicates(code, functions)
    words = set(re.findall(r"\w+", code))
    wanted = [function for function in undefined(functions) if function.token.text in words]
    return "".join([*natives, _SUPPORT, *map(_forwarder, wanted)])


def _refuse_duplicates(code: str, functions: list[Function]) -> None:
    """Refuses what MSL declares ahead and defines, if the C++ exports it too."""
    declared = {function.name for function in functions if not function.is_defined}
    for function in functions:
        if function.is_defined and function.name in declared:
            definition = (
                rf"^(?!.*\bstatic\b).*\b{re.escape(function.token.text)}\s*\([^;{{}}]*\)\s*\{{"
            )
            if re.search(definition, code, re.MULTILINE):
                raise function.token.error(
                    f"duplicate symbol '{function.name}': a microkernel defines it too; "
                    "remove one, or give this as that microkernel's 'metal'"
                )


def _forwarder(function: Function) -> str:
    name, count = function.token.text, len(function.parameters)
    signature = f"::mk_link::Signature<decltype({name})>"
    types = [f"{signature}::Parameter<{number}>::Type" for number in range(count)]
    formals = ", ".join(f"{kind} mk_{number}" for number, kind in enumerate(types))
    arguments = ", ".join([f"&::{function.name}", *(f"mk_{number}" for number in range(count))])
    call = f"::mk_link::call<{', '.join([f'{signature}::Result', *types])}>({arguments})"
    scope = "::".join([ROOT_NAMESPACE, *function.namespace])
    return (
        f"#line {function.token.line} {quote(function.token.file)}\n"
        f"namespace {{ namespace {scope} {{ "
        f"{signature}::Result {name}({formals}) {{ return {call}; }} }} }}\n"
    )
