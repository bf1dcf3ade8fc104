// Bundles that other extension modules hold. cmake/module.cpp.in is the other side.
#include <span>

#include "bindings/bindings.h"
#include "runtime/errors.h"
#include "runtime/library.h"

namespace mk::bindings {
namespace {

constexpr const char* kBundleCapsule = "metal_kernels.bundle";
constexpr const char* kSourcesCapsule = "metal_kernels.sources";

std::unique_ptr<Library> shipped_library(const py::object& capsule) {
  if (!PyCapsule_IsValid(capsule.ptr(), kBundleCapsule)) {
    throw LibraryError("its __metal_kernels_bundle__ is not a bundle; build the module again");
  }
  // Library reads nothing but the version until it knows the layout.
  const auto* bundle = static_cast<MkBundle*>(PyCapsule_GetPointer(capsule.ptr(), kBundleCapsule));
  return std::make_unique<Library>(*bundle, owner_of(capsule));
}

/// A saved library for each unit. Older modules have no such capsule.
std::vector<py::bytes> shipped_sources(const py::object& capsule) {
  std::vector<py::bytes> sources;
  if (!PyCapsule_IsValid(capsule.ptr(), kSourcesCapsule)) return sources;
  const auto* saved = static_cast<MkBytes*>(PyCapsule_GetPointer(capsule.ptr(), kSourcesCapsule));
  for (; saved->data; ++saved) {
    sources.emplace_back(reinterpret_cast<const char*>(saved->data), saved->size);
  }
  return sources;
}

/// Nothing if only Metal can tell.
std::optional<std::vector<std::string>> listed_kernels(const Library& library) {
  std::vector<std::string> names;
  for (const MkUnit& unit : std::span(library.bundle().units, library.bundle().unit_count)) {
    if (!unit.kernels) return std::nullopt;
    for (const MkKernel& kernel : std::span(unit.kernels->kernels, unit.kernels->count)) {
      names.emplace_back(kernel.name);
    }
  }
  return names;
}

std::optional<py::bytes> embedded_metallib(const Library& library) {
  const MkBytes& metallib = library.bundle().metallib;
  if (!metallib.data) return std::nullopt;
  return py::bytes(reinterpret_cast<const char*>(metallib.data), metallib.size);
}

}  // namespace

void bind_shipped(py::module_& module) {
  module.def("shipped_library", shipped_library);
  module.def("shipped_sources", shipped_sources);
  module.def("listed_kernels", listed_kernels);
  module.def("embedded_metallib", embedded_metallib);
}

}  // namespace mk::bindings
