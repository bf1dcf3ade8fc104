// The native half of an mk.Kernel.
#pragma once

#include <list>

#include "bindings/grid.h"
#include "runtime/library.h"

namespace mk::bindings {

/// One kernel, with values for its function constants, on any device. The GIL guards it.
class Launcher {
 public:
  /// `library_for` takes a Device and returns the native library that runs there.
  Launcher(std::string name, py::dict constants, py::object library_for);

  void call(const py::tuple& positional, const py::dict& named, py::handle threads,
            py::handle groups, py::handle group_size, py::handle device);
  /// Throws unless the constants' names and values suit the kernel. Builds no pipeline.
  /// `is_declared` is asked about each name that no kernel of the library reads.
  void check_constants(Device& device, const py::function& is_declared);
  /// The name, declared type and writability of each parameter.
  py::list parameters(Device& device);
  uint32_t max_group_size(Device& device) { return built_on(device).kernel->max_group_size(); }
  /// See MkKernel.
  const char* why_fibers(Device& device);

 private:
  /// The kernel on one device.
  struct Built {
    Device* device;
    py::object library;
    const Kernel* kernel;
    std::vector<Declared> parameters;
  };

  py::object library_on(Device& device) const;
  const Built& built_on(Device& device);
  std::string pack_constants(const MkKernel& outline) const;

  std::string name_;
  py::dict constants_;
  py::object library_for_;
  std::list<Built> built_;  // A list, since a call keeps its entry while other threads add theirs.
};

}  // namespace mk::bindings
