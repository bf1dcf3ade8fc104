#include "bindings/launcher.h"

#include <algorithm>

namespace mk::bindings {
namespace {

Imported device_of_tensor("metal_kernels._kernel", "device_of_tensor");

template <typename Range>
std::string list_names(const Range& items) {
  std::string names;
  for (const auto& item : items) names += text(names.empty() ? "" : ", ", item.name);
  return names;
}

const MkConstant* find_constant(const MkKernel& kernel, std::string_view name) {
  for (const MkConstant& constant : constants_of(kernel)) {
    if (constant.name == name) return &constant;
  }
  return nullptr;
}

Device* device_holding(py::handle value) {
  if (Device* own = device_of_our_array(value)) return own;
  return is_device_array(value) ? device_of_tensor.get()(value).cast<Device*>() : nullptr;
}

/// An array that is elsewhere is refused later, when its parameter's name is known.
Device& choose_device(const py::tuple& positional, const py::dict& named, py::handle device) {
  if (Device* given = device_from(device)) return *given;
  for (const py::handle value : positional) {
    if (Device* own = device_holding(value)) return *own;
  }
  for (const auto [name, value] : named) {
    if (Device* own = device_holding(value)) return *own;
  }
  return device_or_default(py::none());
}

/// Puts the arguments of a call in the order of the parameters.
class Matcher {
 public:
  explicit Matcher(const Kernel& kernel) : kernel_(kernel), values_(kernel.parameters().size()) {}

  std::vector<py::handle> match(const py::tuple& positional, const py::dict& named) {
    const size_t count = positional.size() + named.size();
    // Each None then stands for a parameter that has gone from the signature.
    const bool drop_nones = kernel_.may_omit_parameters() && count > values_.size();
    size_t next = 0;
    for (const py::handle value : positional) {
      if (drop_nones && value.is_none()) continue;
      if (next == values_.size()) refuse(text("got ", count, " arguments"));
      values_[next++] = value;
    }
    for (const auto [name, value] : named) {
      if (!drop_nones || !value.is_none()) add_named(name.cast<std::string_view>(), value);
    }
    for (size_t i = 0; i < values_.size(); ++i) {
      if (values_[i]) continue;
      if (kernel_.takes(i))
        refuse(text("argument '", kernel_.parameters()[i].name, "' is missing"));
      values_[i] = Py_None;
    }
    return std::move(values_);
  }

 private:
  void add_named(std::string_view name, py::handle value) {
    for (size_t i = 0; i < values_.size(); ++i) {
      if (kernel_.parameters()[i].name != name) continue;
      if (values_[i]) refuse(text("got argument '", name, "' twice"));
      values_[i] = value;
      return;
    }
    if (find_constant(kernel_.signature(), name)) {
      refuse(text("'", name, "' is a function constant, for .specialize(", name, "=...)"));
    }
    refuse(text("has no argument '", name, "'"));
  }

  [[noreturn]] void refuse(const std::string& fault) const {
    throw TypeError(
        text(kernel_.signature().name, ": ", fault, "; it takes ", values_.size(), " (",
             list_names(kernel_.parameters()), ")",
             kernel_.may_omit_parameters() ? ", and None for any that is switched off" : ""));
  }

  const Kernel& kernel_;
  std::vector<py::handle> values_;
};

void check_no_overlap(std::span<const CheckedArgument> arguments) {
  for (const CheckedArgument& written : arguments) {
    for (const CheckedArgument& other : arguments) {
      if (&other != &written) written.check_apart_from(other);
    }
  }
}

void launch_checked(Device& device, const Kernel& kernel, const Grid& grid,
                    std::span<CheckedArgument> checked) {
  std::vector<Argument> arguments;
  arguments.reserve(checked.size());
  uint64_t bytes = 0;
  for (CheckedArgument& argument : checked) {
    arguments.push_back(argument.bind(device));
    arguments.back().extent = argument.size();
    bytes += argument.array_length().value_or(0) * argument.declared().size;
  }
  device.launch(kernel, grid, arguments, bytes);
  if (std::ranges::any_of(checked, &CheckedArgument::must_wait)) device.synchronize();
  for (const CheckedArgument& argument : checked) argument.write_back();
}

}  // namespace

Launcher::Launcher(std::string name, py::dict constants, py::object library_for)
    : name_(std::move(name)),
      constants_(std::move(constants)),
      library_for_(std::move(library_for)) {}

std::string Launcher::pack_constants(Library& library, Device& device) const {
  const MkKernel& outline = *without_gil([&] { return &library.outline(device, name_); });
  std::string block(outline.constants_size, '\0');
  for (const auto [key, value] : constants_) {
    const auto name = key.cast<std::string_view>();
    if (const MkConstant* constant = find_constant(outline, name)) {
      const std::string bytes = pack_numbers(Declared(outline, *constant), value);
      block.replace(constant->value_offset, bytes.size(), bytes);
      block[constant->defined_offset] = 1;
      continue;
    }
    // Compilers differ on which constants a kernel reaches, so its neighbours' do no harm.
    const auto has_it = [&](const MkKernel* other) { return find_constant(*other, name); };
    if (std::ranges::any_of(without_gil([&] { return library.outlines(device); }), has_it))
      continue;
    throw TypeError(text(name_, ": has no function constant '", name, "'; it has ",
                         outline.constant_count ? list_names(constants_of(outline)) : "none"));
  }
  return block;
}

const Launcher::Built& Launcher::built_on(Device& device) {
  for (const Built& built : built_) {
    if (built.device == &device) return built;
  }
  py::object held = library_for_(py::cast(&device, py::return_value_policy::reference));
  auto& library = held.cast<Library&>();
  const std::string constants = pack_constants(library, device);
  const Kernel* kernel = without_gil([&] { return &library.kernel(device, name_, constants); });
  std::vector<Declared> parameters;
  for (const MkParameter& parameter : kernel->parameters()) {
    parameters.emplace_back(kernel->signature(), parameter);
  }
  built_.push_back({&device, std::move(held), kernel, std::move(parameters)});
  return built_.back();
}

void Launcher::check_constants(Device& device) {
  const py::object held = library_for_(py::cast(&device, py::return_value_policy::reference));
  pack_constants(held.cast<Library&>(), device);
}

py::list Launcher::parameters(Device& device) {
  const py::object held = library_for_(py::cast(&device, py::return_value_policy::reference));
  auto& library = held.cast<Library&>();
  const MkKernel* signature = without_gil([&] { return &library.outline(device, name_); });
  if (!signature->parameters) signature = &built_on(device).kernel->signature();
  py::list described;
  for (const MkParameter& parameter :
       std::span(signature->parameters, signature->parameter_count)) {
    described.append(py::make_tuple(parameter.name, parameter.declared_type, parameter.writable));
  }
  return described;
}

void Launcher::call(const py::tuple& positional, const py::dict& named, py::handle threads,
                    py::handle groups, py::handle group_size, py::handle device) {
  Device& target = choose_device(positional, named, device);
  const Built& built = built_on(target);
  const Kernel& kernel = *built.kernel;
  const std::vector<py::handle> values = Matcher(kernel).match(positional, named);
  std::vector<CheckedArgument> arguments;
  arguments.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    arguments.emplace_back(built.parameters[i], values[i], kernel.takes(i), target);
  }
  check_no_overlap(arguments);
  const Grid grid = choose_grid(kernel, {threads, groups, group_size}, arguments);
  without_gil([&] { launch_checked(target, kernel, grid, arguments); });
}

}  // namespace mk::bindings
