#include "programs.h"

#include <list>

#include "runtime/backend.h"
#include "stand_in.h"

namespace stand_in {
namespace {

// Filled at start-up, and never destroyed, because pipelines can outlive static destructors.
std::list<mk::Library>& libraries() {
  static auto* const all = new std::list<mk::Library>;
  return *all;
}

std::string_view view(const MkBytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data), bytes.size};
}

template <typename Matches>
std::optional<Program> find_program(Matches matches) {
  for (mk::Library& library : libraries()) {
    const MkBundle& bundle = library.bundle();
    Program program{&library, {}};
    for (const MkUnit& unit : std::span(bundle.units, bundle.unit_count)) {
      if (matches(bundle, unit)) program.units.push_back(&unit);
    }
    if (!program.units.empty()) return program;
  }
  return std::nullopt;
}

}  // namespace

void add_bundle(const MkBundle& bundle) { libraries().emplace_back(bundle); }

std::vector<const MkKernel*> Program::kernels() const {
  std::vector<const MkKernel*> all;
  for (const MkUnit* unit : units) {
    for (const MkKernel& kernel : std::span(unit->kernels->kernels, unit->kernels->count)) {
      all.push_back(&kernel);
    }
  }
  return all;
}

const MkKernel* Program::find(std::string_view name) const {
  for (const MkKernel* kernel : kernels()) {
    if (kernel->name == name) return kernel;
  }
  return nullptr;
}

std::optional<Program> program_of_metallib(std::string_view bytes) {
  return find_program([&](const MkBundle& bundle, const MkUnit&) {
    return bundle.metallib.data && view(bundle.metallib) == bytes;
  });
}

std::optional<Program> program_of_source(std::string_view source) {
  return find_program([&](const MkBundle&, const MkUnit& unit) {
    return unit.source.data && source.find(view(unit.source)) != std::string_view::npos;
  });
}

mk::Device& processor() {
  static mk::Device* const device = mk::discover_cpu().devices.front().release();
  return *device;
}

}  // namespace stand_in
