// Reference counts and autorelease pools.
#include <array>
#include <cstdlib>
#include <mutex>
#include <utility>
#include <vector>

#include "objc_runtime.h"
#include "runtime/fork.h"
#include "stand_in.h"

namespace stand_in::objc {
namespace {

/// Lies just before each object.
struct alignas(16) Header {
  std::atomic<long> references;
  const char* kind;
  void (*destroy)(Object*);
};

Header& header_of(const Object* object) {
  return const_cast<Header*>(reinterpret_cast<const Header*>(object))[-1];
}

struct Census {
  std::mutex mutex;
  std::map<std::string_view, long> live;
  // Dead objects stay readable for a while, so that a use of one is seen for what it is.
  std::array<Header*, 1024> graves = {};
  size_t burials = 0;
};

// Never destroyed, because objects can outlive static destructors.
Census& census() {
  static auto* const instance = new Census;
  return *instance;
}

void count(const char* kind, long change) {
  const std::lock_guard lock(census().mutex);
  census().live[kind] += change;
}

void bury(Header& header) {
  count(header.kind, -1);
  Census& all = census();
  const std::lock_guard lock(all.mutex);
  std::free(std::exchange(all.graves[all.burials++ % all.graves.size()], &header));
}

constexpr long kNotOpened = -1;
std::atomic<long> opened_in_generation = kNotOpened;

void require_not_forked() {
  const long opened = opened_in_generation;
  require(opened == kNotOpened || opened == mk::fork_generation(),
          "Metal was used in a forked child");
}

void require_alive(const Object* object) {
  const Header& header = header_of(object);
  require(header.references > 0, "a ", header.kind, " was used after its last release");
}

constexpr const char* kPool = "autorelease pool";
thread_local std::vector<std::vector<Object*>> pools;

}  // namespace

Object* new_object(size_t size, const char* kind, void (*destroy)(Object*)) {
  void* memory = std::calloc(1, sizeof(Header) + size);
  require(memory != nullptr, "this machine is out of memory");
  count(kind, 1);
  return reinterpret_cast<Object*>(new (memory) Header{1, kind, destroy} + 1);
}

void require_usable(const Object* object) {
  require_not_forked();
  require_alive(object);
}

void note_metal_opened() {
  require_not_forked();
  opened_in_generation = mk::fork_generation();
}

extern "C" {

Object* objc_retain(Object* object) {
  if (!object || !is_counted(object)) return object;
  require_alive(object);
  ++header_of(object).references;
  return object;
}

void objc_release(Object* object) {
  if (!object || !is_counted(object)) return;
  require_alive(object);
  Header& header = header_of(object);
  if (--header.references > 0) return;
  require_not_forked();
  header.destroy(object);
  bury(header);
}

Object* objc_autorelease(Object* object) {
  if (!object || !is_counted(object)) return object;
  require(!pools.empty(), "a ", header_of(object).kind, " was autoreleased with no pool");
  pools.back().push_back(object);
  return object;
}

void* objc_autoreleasePoolPush() {
  count(kPool, 1);
  pools.emplace_back();
  return reinterpret_cast<void*>(pools.size());
}

void objc_autoreleasePoolPop(void* depth) {
  while (pools.size() >= reinterpret_cast<size_t>(depth)) {
    while (!pools.back().empty()) {
      Object* object = pools.back().back();
      pools.back().pop_back();
      objc_release(object);
    }
    pools.pop_back();
    count(kPool, -1);
  }
}

void objc_storeStrong(Object** place, Object* object) {
  objc_release(std::exchange(*place, objc_retain(object)));
}

Object* objc_retainAutorelease(Object* object) { return objc_autorelease(objc_retain(object)); }

// Apple's runtime may skip the pool on a return, but does not promise to, so this one never does.
Object* objc_autoreleaseReturnValue(Object* object) { return objc_autorelease(object); }
Object* objc_retainAutoreleaseReturnValue(Object* object) { return objc_retainAutorelease(object); }
Object* objc_retainAutoreleasedReturnValue(Object* object) { return objc_retain(object); }
Object* objc_unsafeClaimAutoreleasedReturnValue(Object* object) { return object; }

}  // extern "C"

}  // namespace stand_in::objc

std::map<std::string, long> stand_in::live_objects() {
  std::map<std::string, long> live;
  const std::lock_guard lock(objc::census().mutex);
  for (const auto& [kind, count] : objc::census().live) {
    if (count != 0) live.emplace(kind, count);
  }
  return live;
}
