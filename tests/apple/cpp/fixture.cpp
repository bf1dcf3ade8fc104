#include "fixture.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>

using mk::Argument;

void BackEndTest::TearDown() {
  library_.reset();
  device_.reset();
  StandInTest::TearDown();
}

mk::Device& BackEndTest::device() {
  if (!device_) device_ = std::move(mk::discover_metal().devices.at(0));
  return *device_;
}

const mk::Kernel& BackEndTest::kernel(const char* name) {
  if (!library_) library_ = std::make_unique<mk::Library>(bundle);
  return library_->kernel(device(), name);
}

mk::BufferPtr BackEndTest::upload(const Numbers& values) {
  const size_t size = values.size() * sizeof(uint32_t);
  mk::BufferPtr buffer = device().allocate(size);
  device().write(buffer, 0, values.data(), size);
  return buffer;
}

Numbers BackEndTest::download(const mk::BufferPtr& buffer, size_t count) {
  Numbers values(count);
  device().read(buffer, 0, values.data(), count * sizeof(uint32_t));
  return values;
}

mk::BufferPtr BackEndTest::adopt(const void* bytes, size_t size, unsigned storage) {
  const mk::Owner owner(stand_in::new_foreign_buffer(bytes, size, storage, false),
                        stand_in::release);
  return device().adopt(owner.get(), size, owner);
}

void BackEndTest::add(const mk::BufferPtr& values, uint32_t count, uint32_t amount, uint64_t work) {
  const std::array arguments = {Argument::of_buffer(values),
                                Argument::of_bytes(&amount, sizeof amount)};
  device().launch(kernel("add"), {{count, 1, 1}, {4, 1, 1}}, arguments, work);
}

void BackEndTest::twice(const mk::BufferPtr& values, uint32_t count) {
  const std::array arguments = {Argument::of_buffer(values)};
  device().launch(kernel("twice"), {{count, 1, 1}, {4, 1, 1}}, arguments);
}

void BackEndTest::expect_device_works() {
  const mk::BufferPtr values = upload({1, 2, 3});
  add(values, 3, 10);
  EXPECT_EQ(download(values, 3), (Numbers{11, 12, 13}));
}

std::shared_ptr<uint32_t> map_pages(size_t count) {
  const size_t size = count * getpagesize();
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return {static_cast<uint32_t*>(pages), [size](uint32_t* first) { munmap(first, size); }};
}

int main(int argc, char** argv) {
  stand_in::add_bundle(mk_bundle_probes);
  stand_in::add_bundle(mk_bundle_lone);
  // The default style forks, and a forked child may not use Metal.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
