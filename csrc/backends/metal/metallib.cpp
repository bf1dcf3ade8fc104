#include "backends/metal/metallib.h"

#include <cstdint>
#include <cstring>
#include <string_view>

#include "runtime/errors.h"

namespace mk::metal {
namespace {

constexpr std::string_view kMagic = "MTLB";
constexpr std::string_view kFatMagic = "\xCB\xFE\xBA\xBE";  // Holds one library for each GPU.
constexpr size_t kTargetMajorOffset = 12;
constexpr size_t kTargetMinorOffset = 14;
constexpr size_t kFileSizeOffset = 16;
constexpr size_t kHeaderSize = 88;

bool starts_with(const MkBytes& bytes, std::string_view magic) {
  return std::string_view(reinterpret_cast<const char*>(bytes.data), bytes.size).starts_with(magic);
}

template <typename T>
T field(const MkBytes& bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes.data + offset, sizeof value);
  return value;
}

}  // namespace

void check_container(const MkBundle& bundle) {
  const MkBytes& bytes = bundle.metallib;
  if (starts_with(bytes, kFatMagic)) return;
  if (!starts_with(bytes, kMagic)) {
    throw LibraryError(text(bundle.name, ": the metallib does not start with 'MTLB', as happens ",
                            "when a library compiled at run time is saved; build it with ",
                            "`xcrun metal`, or ship its source"));
  }
  if (bytes.size < kHeaderSize || field<uint64_t>(bytes, kFileSizeOffset) > bytes.size) {
    throw LibraryError(text(bundle.name, ": the metallib is cut short at ", bytes.size,
                            " bytes; build or install it again"));
  }
}

std::string target_of(const MkBytes& metallib) {
  const unsigned major =
      starts_with(metallib, kMagic) ? field<uint16_t>(metallib, kTargetMajorOffset) : 0;
  if (major == 0) return "an unstated version of macOS";
  return text("macOS ", major, '.', unsigned{field<uint8_t>(metallib, kTargetMinorOffset)});
}

}  // namespace mk::metal
