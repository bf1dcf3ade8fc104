// The back end of a build without Metal.
#include "runtime/backend.h"

namespace mk {

Discovery discover_metal() {
  return {{},
          "this build has no Metal back end, which needs macOS 14 or later on Apple silicon; "
          "the same kernels run on device=\"cpu\" and on NVIDIA GPUs"};
}

}  // namespace mk
