#include "backends/cuda/staging.h"

#include <algorithm>
#include <cstring>
#include <future>
#include <thread>

namespace mk::cuda {
namespace {

// Long enough to hide a transfer's set-up, and short enough to stay in a core's cache.
constexpr size_t kPieceSize = size_t{1} << 20;
// Enough cores to keep up with PCIe 5.
constexpr unsigned kMaxWorkers = 8;
constexpr std::string_view kAction = "copy between the host and the GPU";

}  // namespace

bool Staging::upload(Address destination, const void* source, size_t size) {
  const Driver& driver = context_.driver();
  const auto start = [&](const Piece& piece) {
    std::memcpy(piece.slot.memory, static_cast<const std::byte*>(source) + piece.offset,
                piece.size);
    driver.check(driver.queue_copy_to_device(static_cast<std::byte*>(destination) + piece.offset,
                                             piece.slot.memory, piece.size, nullptr),
                 kAction);
  };
  return copy(size, start, [](const Piece&) {});
}

bool Staging::download(void* destination, Address source, size_t size) {
  const Driver& driver = context_.driver();
  const auto start = [&](const Piece& piece) {
    driver.check(
        driver.queue_copy_to_host(piece.slot.memory, static_cast<std::byte*>(source) + piece.offset,
                                  piece.size, nullptr),
        kAction);
  };
  return copy(size, start, [&](const Piece& piece) {
    std::memcpy(static_cast<std::byte*>(destination) + piece.offset, piece.slot.memory, piece.size);
  });
}

bool Staging::copy(size_t size, const Step& start, const Step& finish) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || !prepare()) return false;
  // Deferred if no thread can start. Each future waits for its thread when it is destroyed.
  std::vector<std::future<void>> workers;
  workers.reserve(slots_.size());
  for (size_t worker = 1; worker < slots_.size(); ++worker) {
    workers.push_back(std::async(std::launch::async | std::launch::deferred,
                                 [&, worker] { copy_share(worker, size, start, finish); }));
  }
  copy_share(0, size, start, finish);
  for (std::future<void>& worker : workers) worker.get();
  return true;
}

void Staging::copy_share(size_t worker, size_t size, const Step& start, const Step& finish) {
  const Context::Scope scope(context_);
  const Driver& driver = context_.driver();
  const size_t pieces = (size + kPieceSize - 1) / kPieceSize;
  const size_t first = pieces * worker / slots_.size(), end = pieces * (worker + 1) / slots_.size();
  const auto piece = [&](size_t number) {
    const size_t offset = number * kPieceSize;
    return Piece{slots_[worker][number % 2], offset, std::min(kPieceSize, size - offset)};
  };
  for (size_t number = first; number <= end; ++number) {
    if (number < end) {
      start(piece(number));
      driver.check(driver.record_event(piece(number).slot.finished, nullptr), kAction);
    }
    if (number > first) {
      driver.check(driver.synchronize_event(piece(number - 1).slot.finished), kAction);
      finish(piece(number - 1));
    }
  }
}

bool Staging::prepare() {
  if (!slots_.empty()) return true;
  const Driver& driver = context_.driver();
  std::vector<std::array<Slot, 2>> slots(
      std::clamp(std::thread::hardware_concurrency(), 1U, kMaxWorkers));
  void* pinned = nullptr;
  if (driver.allocate_pinned(&pinned, slots.size() * 2 * kPieceSize, 0) != kSuccess) return false;
  auto* next = static_cast<std::byte*>(pinned);
  for (std::array<Slot, 2>& pair : slots) {
    for (Slot& slot : pair) {
      slot.memory = next;
      next += kPieceSize;
      driver.check(driver.create_event(&slot.finished, kEventDisableTiming), kAction);
    }
  }
  slots_ = std::move(slots);
  return true;
}

}  // namespace mk::cuda
