#include "bindings/launcher.h"

#include <algorithm>

#include "bindings/lending.h"
#include "bindings/struct_dict.h"
#include "bindings/tracing.h"
#include "runtime/guest_stream.h"

namespace mk::bindings {
namespace {

Helper device_of_tensor("device_of_tensor");
Helper print_log("print_log");
Helper raise_assertion("raise_assertion");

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

/// Inside a dict, any list may hold arrays.
Device* device_holding(py::handle value, int depth = 0) {
  if (const Array* ours = storage_of(value)) return ours->device;
  if (is_device_array(value)) return call_back(device_of_tensor.get(), value).cast<Device*>();
  const std::shared_ptr<StoredTexture> texture = stored_texture_of(value);
  if (texture) return &texture->device();
  if (!starts_with_dict(value) && !(depth > 0 && is_sequence(value))) return nullptr;
  if (depth == 2 * kMaxNesting) {
    throw ValueError(text("a kernel's argument contains itself, or is nested more than ", depth,
                          " deep; pass a dict whose members end in numbers and arrays"));
  }
  const auto whole = py::reinterpret_borrow<py::object>(value);
  for (const py::handle item : py::tuple(is_sequence(value) ? whole : whole.attr("values")())) {
    if (Device* own = device_holding(item, depth + 1)) return own;
  }
  return nullptr;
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
  explicit Matcher(const Kernel& kernel)
      : kernel_(kernel), values_(supplied_parameters(kernel.signature()).size()) {}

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
             list_names(supplied_parameters(kernel_.signature())), ")",
             kernel_.may_omit_parameters() ? ", and None for any that is switched off" : ""));
  }

  const Kernel& kernel_;
  std::vector<py::handle> values_;
};

void check_no_overlap(std::span<CheckedArgument* const> all) {
  for (const CheckedArgument* written : all) {
    if (!written->declared().writable) continue;
    for (const CheckedArgument* other : all) {
      if (other != written) written->check_apart_from(*other);
    }
  }
}

/// `all` also has the members of argument buffers.
void launch_checked(Device& device, const Kernel& kernel, const Grid& grid,
                    std::span<CheckedArgument> checked, std::span<CheckedArgument* const> all,
                    KernelLog& log) {
  std::vector<Argument> arguments;
  arguments.reserve(checked.size());
  for (CheckedArgument& argument : checked) arguments.push_back(argument.bind(device));
  uint64_t bytes = 0;
  for (const CheckedArgument* argument : all) {
    if (argument->array_length() || argument->texture_shape()) bytes += argument->size();
  }
  if (kernel.logs()) {
    device.launch_logged(kernel, grid, arguments, log);
  } else {
    device.launch(kernel, grid, arguments, bytes);
  }
  for (const CheckedArgument* argument : all) argument->save_texels(device);
  if (!GuestStream::current() && std::ranges::any_of(all, &CheckedArgument::must_wait)) {
    device.synchronize();
  }
  for (const CheckedArgument* argument : all) argument->write_back();
}

/// As bytes, since a kernel can print any.
void show(const char* kernel, const KernelLog& log) {
  if (log.lines.empty() && log.dropped == 0) return;
  py::list lines;
  for (const std::string& line : log.lines) lines.append(py::bytes(line));
  call_back(print_log.get(), kernel, lines, log.dropped);
}

}  // namespace

Launcher::Launcher(std::string name, py::dict constants, py::object library_for)
    : name_(std::move(name)),
      constants_(std::move(constants)),
      library_for_(std::move(library_for)) {}

std::string Launcher::pack_constants(const MkKernel& outline) const {
  std::string block(outline.constants_size, '\0');
  for (const auto [name, value] : constants_) {
    if (const MkConstant* constant = find_constant(outline, name.cast<std::string_view>())) {
      const std::string bytes = pack_numbers(Declared(outline, *constant), value);
      block.replace(constant->value_offset, bytes.size(), bytes);
      block[constant->defined_offset] = 1;
    }
  }
  return block;
}

py::object Launcher::library_on(Device& device) const {
  return call_back(library_for_, py::cast(&device, py::return_value_policy::reference));
}

const Launcher::Built& Launcher::built_on(Device& device) {
  for (const Built& built : built_) {
    if (built.device == &device) return built;
  }
  py::object held = library_on(device);
  auto& library = held.cast<Library&>();
  const std::string constants =
      pack_constants(*without_gil([&] { return &library.outline(device, name_); }));
  const Kernel* kernel = without_gil([&] { return &library.kernel(device, name_, constants); });
  std::vector<Declared> parameters;
  for (const MkParameter& parameter : kernel->parameters()) {
    parameters.emplace_back(kernel->signature().name, parameter);
  }
  built_.push_back({&device, std::move(held), kernel, std::move(parameters)});
  return built_.back();
}

void Launcher::check_constants(Device& device, const py::function& is_declared) {
  const py::object held = library_on(device);
  auto& library = held.cast<Library&>();
  const MkKernel& outline = *without_gil([&] { return &library.outline(device, name_); });
  for (const auto [key, value] : constants_) {
    const auto name = key.cast<std::string_view>();
    const auto reads_it = [&](const MkKernel* kernel) { return find_constant(*kernel, name); };
    // Callers give one set of constants to every kernel of a file.
    if (reads_it(&outline) ||
        std::ranges::any_of(without_gil([&] { return library.outlines(device); }), reads_it) ||
        is_declared(key).cast<bool>()) {
      continue;
    }
    throw TypeError(text(name_, ": has no function constant '", name, "'; it has ",
                         outline.constant_count ? list_names(constants_of(outline)) : "none"));
  }
  pack_constants(outline);
}

py::list Launcher::parameters(Device& device) {
  const py::object held = library_on(device);
  auto& library = held.cast<Library&>();
  const MkKernel* signature = without_gil([&] { return &library.outline(device, name_); });
  if (!signature->parameters) signature = &built_on(device).kernel->signature();
  py::list described;
  for (const MkParameter& parameter : supplied_parameters(*signature)) {
    described.append(py::make_tuple(parameter.name, parameter.declared_type, parameter.writable));
  }
  return described;
}

const char* Launcher::why_fibers(Device& device) {
  const py::object held = library_on(device);
  auto& library = held.cast<Library&>();
  return without_gil([&] { return library.outline(device, name_).why_fibers; });
}

void Launcher::call(const py::tuple& positional, const py::dict& named, py::handle threads,
                    py::handle groups, py::handle group_size, py::handle device) {
  if (tracing().trace) {
    throw TypeError(
        "mk.fuse cannot trace a kernel's launch; launch it outside the fused function, or write it "
        "as an mk.elementwise");
  }
  Device& target = choose_device(positional, named, device);
  const Built& built = built_on(target);
  const Kernel& kernel = *built.kernel;
  const std::vector<py::handle> values = Matcher(kernel).match(positional, named);
  const GuestStream guest(lent_stream(target, kernel, values));
  std::vector<CheckedArgument> arguments;
  arguments.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    arguments.emplace_back(built.parameters[i], values[i], kernel.takes(i), target);
  }
  std::vector<CheckedArgument*> all;
  all.reserve(arguments.size());
  for (CheckedArgument& argument : arguments) argument.add_to(all);
  check_no_overlap(all);
  const Grid grid = choose_grid(kernel, {threads, groups, group_size}, all);
  KernelLog log;
  try {
    without_gil([&] { launch_checked(target, kernel, grid, arguments, all, log); });
  } catch (const std::exception&) {
    show(name_.c_str(), log);
    throw;
  }
  for (const CheckedArgument* argument : all) argument->note_write();
  show(name_.c_str(), log);
  if (const std::optional<FailedAssertion>& failed = log.failure) {
    call_back(raise_assertion.get(), name_, py::bytes(failed->file), failed->line,
              py::bytes(failed->condition), failed->thread);
  }
}

}  // namespace mk::bindings
