// Users' own kernels: the native halves of mk.Library and mk.Kernel.
#include "bindings/launcher.h"
#include "runtime/images.h"

namespace mk::bindings {
namespace {

using OptionalImage = std::optional<std::string>;

std::unique_ptr<Library> load_images(Images images) {
  return without_gil([&] { return library_of(std::move(images)); });
}

std::unique_ptr<Library> cpu_library(const std::string& name, const std::string& host_module) {
  Images images;
  images.name = name;
  images.host_module = host_module;
  return load_images(std::move(images));
}

std::unique_ptr<Library> cuda_library(const std::string& name, const std::string& host_module,
                                      std::string image, unsigned architecture, bool is_ptx,
                                      unsigned version) {
  Images images;
  images.name = name;
  images.host_module = host_module;
  images.cuda_image = std::move(image);
  images.cuda_architecture = architecture;
  images.cuda_image_is_ptx = is_ptx;
  images.cuda_version = version;
  return load_images(std::move(images));
}

std::unique_ptr<Library> metal_library(const std::string& name, OptionalImage source,
                                       OptionalImage metallib,
                                       std::pair<unsigned, unsigned> language, bool fast_math) {
  Images images;
  images.name = name;
  images.metal_source = std::move(source);
  images.metallib = std::move(metallib);
  images.language_major = language.first;
  images.language_minor = language.second;
  images.fast_math = fast_math;
  return load_images(std::move(images));
}

std::vector<std::string> kernel_names(Library& library, Device& device) {
  std::vector<std::string> names;
  for (const MkKernel* kernel : without_gil([&] { return library.outlines(device); })) {
    names.emplace_back(kernel->name);
  }
  return names;
}

}  // namespace

void bind_kernels(py::module_& module) {
  py::class_<Library>(module, "NativeLibrary", py::module_local())
      .def("kernel_names", kernel_names);
  py::class_<Launcher>(module, "Launcher", py::module_local())
      .def(py::init<std::string, py::dict, py::object>())
      .def("call", &Launcher::call)
      .def("check_constants", &Launcher::check_constants)
      .def("parameters", &Launcher::parameters);
  module.def("cpu_library", cpu_library);
  module.def("cuda_library", cuda_library);
  module.def("metal_library", metal_library);
  module.def("is_usable", &Device::usable);
  module.def("cuda_architecture", [](const Device& device) { return device.info().architecture; });
}

}  // namespace mk::bindings
