#include "backends/cuda/cuda_module.h"

#include <span>

#include "runtime/errors.h"
#include "runtime/images.h"

namespace mk::cuda {
namespace {

constexpr const char* kOrUseCpu = ", or set METAL_KERNELS_DEVICE=cpu";

void check_driver_version(const Driver& driver, const MkBundle& bundle) {
  int version = 0;
  driver.check(driver.get_version(&version), "read the driver's version");
  const unsigned supported = static_cast<unsigned>(version) / 1000;
  const unsigned needed = bundle.cuda_version / 1000;
  if (supported >= needed) return;
  throw LibraryError(text("the '", bundle.name, "' kernels were built with CUDA ", needed,
                          " but this driver supports CUDA ", supported, "; update NVIDIA's driver",
                          kOrUseCpu));
}

}  // namespace

const MkCudaImage* choose_image(const MkUnit& unit, unsigned architecture) {
  const auto rank = [](const MkCudaImage& image) {
    return std::pair(!image.is_ptx, image.architecture);
  };
  const MkCudaImage* best = nullptr;
  for (const MkCudaImage& image : std::span(unit.cuda_images, unit.cuda_image_count)) {
    if (runs_on(image, architecture) && (!best || rank(image) > rank(*best))) best = &image;
  }
  return best;
}

unsigned CudaKernel::workspace_bytes(const Grid& grid) const {
  const auto simd_groups = static_cast<unsigned>(grid.threads_per_group() / kMkSimdWidth);
  return std::max(workspace.group_bytes, workspace.bytes_per_simd_group * simd_groups);
}

CudaModule::CudaModule(Context& context, const MkBundle& bundle, unsigned architecture,
                       unsigned max_shared_bytes)
    : context_(context),
      bundle_(bundle),
      architecture_(architecture),
      max_shared_bytes_(max_shared_bytes),
      units_(bundle.unit_count) {
  check_driver_version(context.driver(), bundle);
}

CudaModule::~CudaModule() {
  for (const LoadedUnit& unit : units_) {
    if (unit.by_constants.empty()) continue;
    context_.clean_up([&](const Driver& driver) {
      driver.synchronize_context();  // Its kernels may be on a GuestStream.
      for (const auto& instance : unit.by_constants) driver.unload_module(instance.second);
    });
  }
}

const MkCudaImage& CudaModule::image_of(const MkUnit& unit) const {
  if (unit.cuda_image_count == 0) {
    throw LibraryError(
        text("the '", bundle_.name, "' kernels have no CUDA code: ", bundle_.why_no_cuda_image));
  }
  if (const MkCudaImage* image = choose_image(unit, architecture_)) return *image;
  throw LibraryError(
      text("the '", bundle_.name, "' kernels have no code for this GPU (sm_", architecture_,
           "); rebuild with METAL_KERNELS_CUDA_ARCHITECTURES=", architecture_, kOrUseCpu));
}

void CudaModule::write_constants(ModuleHandle module, std::string_view constants) const {
  constexpr std::string_view kAction = "set the function constants";
  const Driver& driver = context_.driver();
  Address address = nullptr;
  size_t size = 0;
  driver.check(driver.get_global(&address, &size, module, MK_CUDA_CONSTANTS_SYMBOL), kAction);
  driver.check(driver.copy_to_device(address, constants.data(), std::min(size, constants.size())),
               kAction);
}

void CudaModule::read_workspace(ModuleHandle module, CudaKernel& kernel,
                                unsigned static_bytes) const {
  constexpr std::string_view kAction = "reserve shared memory for a tensor operation";
  const Driver& driver = context_.driver();
  const std::string name = text(kernel.signature().cuda_entry, MK_CUDA_WORKSPACE_SUFFIX);
  Address address = nullptr;
  size_t size = 0;
  const Result found = driver.get_global(&address, &size, module, name.c_str());
  if (found == kNotFound) return;
  driver.check(found, kAction);
  driver.check(driver.copy_to_host(&kernel.workspace, address, sizeof kernel.workspace), kAction);
  kernel.max_dynamic_shared_bytes = max_shared_bytes_ - static_bytes;
  driver.check(
      driver.set_function_attribute(kernel.function, FunctionAttribute::max_dynamic_shared_bytes,
                                    static_cast<int>(kernel.max_dynamic_shared_bytes)),
      kAction);
}

ModuleHandle CudaModule::load(unsigned unit, std::string_view constants) {
  LoadedUnit& loaded = units_[unit];
  const std::lock_guard lock(loaded.mutex);
  if (const auto found = loaded.by_constants.find(constants); found != loaded.by_constants.end()) {
    return found->second;
  }
  const Driver& driver = context_.driver();
  ModuleHandle handle = nullptr;
  driver.check(driver.load_module(&handle, image_of(bundle_.units[unit]).bytes.data),
               text("load the kernels of ", bundle_.units[unit].name));
  std::unique_ptr<CUmod_st, Result (*)(ModuleHandle)> owned(handle, driver.unload_module);
  if (!constants.empty()) write_constants(handle, constants);
  return loaded.by_constants[std::string(constants)] = owned.release();
}

std::unique_ptr<Kernel> CudaModule::build(unsigned unit, unsigned index_in_unit) {
  return specialize(unit, index_in_unit, {});
}

std::unique_ptr<Kernel> CudaModule::specialize(unsigned unit, unsigned index_in_unit,
                                               std::string_view constants) {
  const Context::Scope scope(context_);
  const Driver& driver = context_.driver();
  const MkKernel& signature = bundle_.units[unit].kernels->kernels[index_in_unit];
  const std::string action = text("load the kernel ", signature.name);
  Function function = nullptr;
  ModuleHandle module = load(unit, constants);
  driver.check(driver.get_function(&function, module, signature.cuda_entry), action);
  const auto attribute = [&](FunctionAttribute which) {
    int value = 0;
    driver.check(driver.function_attribute(&value, which, function), action);
    return static_cast<uint32_t>(value);
  };
  const uint32_t static_bytes = attribute(FunctionAttribute::shared_size_bytes);
  auto kernel = std::make_unique<CudaKernel>(
      signature, function, attribute(FunctionAttribute::max_threads_per_block), static_bytes);
  if (signature.scope_threads != 0) read_workspace(module, *kernel, static_bytes);
  return kernel;
}

}  // namespace mk::cuda
