// A bundle that is put together at run time, from what one source file was compiled to.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtime/library.h"

namespace mk {

/// Each device needs only some of these.
struct Images {
  std::string name;
  unsigned language_major = 0;
  unsigned language_minor = 0;
  bool fast_math = false;
  bool logs = false;
  std::optional<std::string> metal_source;
  std::optional<std::string> metallib;
  /// The path of a shared object that exports `mk_kernel_table`.
  std::optional<std::string> host_module;
  unsigned abi_version = kMkAbiVersion;  ///< Of the host module and the CUDA image.
  std::optional<std::string> cuda_image;
  unsigned cuda_architecture = 0;
  bool cuda_image_is_ptx = false;
  unsigned cuda_version = 0;
};

/// Opens no device. Throws LibraryError if the host module does not load.
std::unique_ptr<Library> library_of(Images images);

/// A cubin runs on later minor versions only. The driver compiles PTX for anything later.
inline bool runs_on(const MkCudaImage& image, unsigned architecture) {
  return image.architecture <= architecture &&
         (image.is_ptx || image.architecture / 10 == architecture / 10);
}

}  // namespace mk
