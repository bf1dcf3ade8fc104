#pragma once

#include <array>
#include <functional>
#include <mutex>
#include <vector>

#include "backends/cuda/context.h"

namespace mk::cuda {

/// Large copies between ordinary host memory and a GPU, on the legacy default stream.
///
/// The bus needs pinned memory, and one core cannot fill that as fast as the bus empties it. So
/// several threads each copy pieces through two pinned slots, one while the bus has the other.
class Staging {
 public:
  /// Below this, starting the threads costs more than they save.
  static constexpr size_t kLeastSize = size_t{16} << 20;

  explicit Staging(Context& context) : context_(context) {}

  // Both return once the copy has finished; or false, having done nothing, if there is no pinned
  // memory to be had or another thread is using it.
  bool upload(Address destination, const void* source, size_t size);
  bool download(void* destination, Address source, size_t size);

 private:
  struct Slot {
    void* memory = nullptr;
    Event finished = nullptr;
  };
  struct Piece {
    Slot& slot;
    size_t offset;
    size_t size;
  };
  using Step = std::function<void(const Piece&)>;

  /// Calls `start` on each piece, which must queue its transfer, and `finish` once that is done.
  bool copy(size_t size, const Step& start, const Step& finish);
  void copy_share(size_t worker, size_t size, const Step& start, const Step& finish);
  bool prepare();

  Context& context_;
  std::mutex mutex_;
  std::vector<std::array<Slot, 2>> slots_;  ///< For each worker. Kept for good, like the device.
};

}  // namespace mk::cuda
