// The built-in kernels, as `doctor`, `warmup` and the tests see them.
#include "bindings/bindings.h"
#include "ops/execute.h"
#include "ops/rehearsal.h"
#include "runtime/errors.h"

namespace mk::bindings {
namespace {

py::dict describe_bundle(const MkBundle& bundle) {
  py::list kernels, sources, cuda_images;
  for (const MkUnit& unit : std::span(bundle.units, bundle.unit_count)) {
    if (unit.source.data) sources.append(unit.name);
    for (const MkKernel& kernel : std::span(unit.kernels->kernels, unit.kernels->count)) {
      kernels.append(kernel.name);
    }
  }
  const MkUnit& first = bundle.units[0];
  for (const MkCudaImage& image : std::span(first.cuda_images, first.cuda_image_count)) {
    cuda_images.append(text(image.is_ptx ? "compute_" : "sm_", image.architecture));
  }
  py::dict description;
  description["kernels"] = kernels;
  description["language_version"] = text(bundle.language_major, '.', bundle.language_minor);
  description["metallib_size"] = bundle.metallib.size;
  description["why_no_metallib"] = bundle.why_no_metallib;
  description["sources"] = sources;
  description["cuda_images"] = cuda_images;
  description["cuda_version"] = bundle.cuda_version;
  description["why_no_cuda_image"] = bundle.why_no_cuda_image;
  return description;
}

void override_tuning_by_name(std::optional<std::string_view> name) {
  if (!name) return override_tuning(nullptr);
  for (const Tuning* tuning : kTunings) {
    if (tuning->name == *name) return override_tuning(tuning);
  }
  throw ValueError(text("there is no tuning named '", *name, "'"));
}

/// `library_with` takes a kernel's name. The caller keeps it and its libraries alive.
void override_builtins_with(py::handle library_with) {
  if (library_with.is_none()) return override_builtins(nullptr);
  override_builtins([library_with](const std::string& name) -> Library& {
    const py::gil_scoped_acquire gil;
    return library_with(name).cast<Library&>();
  });
}

}  // namespace

void bind_builtins(py::module_& module) {
  module.def("describe_builtins", [] { return describe_bundle(builtin_library().bundle()); });
  module.def("override_tuning", override_tuning_by_name);
  module.def("override_builtins", override_builtins_with);
  module.def("rehearsal_device", rehearsal_device, py::return_value_policy::reference);
  module.def("take_rehearsed_kernels", take_rehearsed_kernels);
  module.def("build_kernel", [](Device& device, std::string_view name) {
    without_gil([&] { builtin_library().kernel(device, name); });
  });
  module.def("kernels_built", [](Device& device) {
    return without_gil([&] { return builtin_library().kernels_built(device); });
  });
}

}  // namespace mk::bindings
