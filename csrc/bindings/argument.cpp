#include "bindings/argument.h"

#include "bindings/struct_check.h"
#include "bindings/struct_dict.h"
#include "bindings/tensor.h"
#include "ops/transfer.h"
#include "runtime/registry.h"

namespace mk::bindings {
namespace {

Helper threadgroup_memory_type("threadgroup_memory");
Helper as_plain_array("host_array");
Imported numpy_from_buffer("numpy", "frombuffer");
Helper advise_conversion("advise_conversion");
Helper advise_buffer_view("advise_buffer_view");
Helper advise_contiguous("advise_contiguous");
Helper advise_move("advise_move");

[[noreturn]] void refuse_read_only(const Declared& declared) {
  declared.refuse<ValueError>("but got read-only memory; pass a writable copy",
                              is_texture(declared.binding) ? "" : ", or declare it const");
}

template <typename... Arguments>
std::string advice(Helper& function, const Arguments&... arguments) {
  return py::str(call_back(function.get(), arguments...));
}

bool is_c_contiguous(const Array& array) {
  int64_t stride = 1;
  for (size_t axis = array.rank(); axis-- > 0;) {
    if (array.shape[axis] > 1 && array.strides[axis] != stride) return array.size() == 0;
    stride *= array.shape[axis];
  }
  return true;
}

/// Where an array starts. Memory that the host cannot see on Metal has no address, only an offset
/// within its buffer.
struct Location {
  const void* within;
  uintptr_t start;
};

Location location_of(const Array& array) {
  const Buffer& buffer = *array.buffer;
  if (!buffer.host() && array.device->info().kind == DeviceKind::metal) {
    return {buffer.handle(), array.byte_offset()};
  }
  const void* base = buffer.host() ? buffer.host() : buffer.handle();
  return {buffer.host() ? nullptr : array.device,
          reinterpret_cast<uintptr_t>(base) + array.byte_offset()};
}

/// Anything with the buffer protocol, as an array of bytes.
py::array bytes_as_array(const Declared& declared, py::handle value) {
  const py::memoryview view(py::reinterpret_borrow<py::object>(value));
  if (declared.dtype && !declared.takes_any_type && declared.dtype != DType::uint8) {
    declared.refuse<TypeError>(
        "but got ", type_name_of(value), "; ",
        advice(advise_buffer_view, view, declared.name, name_of(*declared.dtype)));
  }
  if (!view.attr("c_contiguous").cast<bool>()) {
    declared.refuse<ValueError>("but got bytes with gaps; use ",
                                declared.writable ? "bytearray(" : "bytes(", declared.name, ")");
  }
  return call_back(numpy_from_buffer.get(), view, numpy_dtype(DType::uint8));
}

}  // namespace

/// Checked as a parameter would be. A pointer or a texture may also be None.
struct CheckedArgument::Member {
  Member(const char* kernel, GivenResource resource, Device& device)
      : given(std::move(resource)),
        parameter(renamed(*given.parameter, given.path)),
        declared(kernel, parameter),
        argument(declared, given.value,
                 !given.value.is_none() || parameter.binding == MkBinding::sampler, device) {
    declared.is_pointer = true;
  }

  static MkParameter renamed(MkParameter parameter, const std::string& name) {
    parameter.name = name.c_str();
    return parameter;
  }

  GivenResource given;
  MkParameter parameter;
  Declared declared;
  CheckedArgument argument;
};

template <typename Thrown>
void CheckedArgument::refuse_for_copy(std::string_view fault, std::string_view remedy) const {
  declared_->refuse<Thrown>("but got ", fault, "; ", remedy,
                            declared_->writable ? ", and keep that, since it gets the result" : "");
}

CheckedArgument::CheckedArgument(const Declared& declared, py::handle value, bool present,
                                 Device& device)
    : declared_(&declared), value_(value), present_(present) {
  if (!present && value.is_none()) return;
  if (declared.binding == MkBinding::threadgroup) {
    take_threadgroup_memory(value);
  } else if (declared.binding == MkBinding::sampler) {
    take_sampler(value);
  } else if (is_texture(declared.binding)) {
    take_texture(value, device);
  } else if (declared.is_argument_buffer || starts_with_dict(value)) {
    take_dicts(value, device);
  } else {
    take_buffer(value, device);
  }
}

void CheckedArgument::take_dicts(py::handle value, Device& device) {
  const Declared& declared = *declared_;
  if (is_sequence(value) && py::len(value) == 0) {
    declared.refuse<ValueError>("but got no dicts; pass at least one");
  }
  // Bytes must never become pointers.
  if (!starts_with_dict(value)) {
    declared.refuse<TypeError>("but got ", type_name_of(value), "; pass a dict by member name, ",
                               "since it is an argument buffer");
  }
  if (declared.writable && !declared.is_argument_buffer && !declared.members.empty()) {
    declared.refuse<TypeError>("but got a dict, which the kernel cannot write to; pass a ",
                               "structured array, or declare it const");
  }
  PackedStructs packed = pack_dicts(declared, value);
  numbers_ = std::move(packed.bytes);
  size_ = numbers_.size();
  is_list_of_dicts_ = is_sequence(value) && !declared.is_reference;
  for (GivenResource& resource : packed.resources) {
    members_.push_back(std::make_shared<Member>(declared.kernel_name, std::move(resource), device));
  }
}

void CheckedArgument::add_to(std::vector<CheckedArgument*>& all) {
  all.push_back(this);
  for (const auto& member : members_) member->argument.add_to(all);
}

void CheckedArgument::take_sampler(py::handle value) {
  sampler_ = sampler_state_of(value);
  if (sampler_) return;
  declared_->refuse<TypeError>("but got ", type_name_of(value), "; pass an mk.Sampler");
}

void CheckedArgument::take_texture(py::handle value, Device& device) {
  stored_texture_ = stored_texture_of(value);
  if (!stored_texture_) {
    if (py::isinstance<py::array>(value) || is_device_array(value))
      return take_buffer(value, device);
    declared_->refuse<TypeError>("but got ", type_name_of(value),
                                 "; pass an mk.Texture or an array");
  }
  if (const Device& home = stored_texture_->device(); &home != &device) {
    declared_->refuse<DeviceMismatchError>("and is on '", home.label(), "', but this call is on '",
                                           device.label(), "'; make the mk.Texture with device=\"",
                                           device.label(), '"');
  }
  size_ = texture_shape_.emplace(shape_for(*declared_, stored_texture_->picture())).bytes();
}

void CheckedArgument::read_as_texels(const Picture& picture) {
  const size_t texel_size = texture_shape_.emplace(shape_for(*declared_, picture)).format.size();
  own_declared_ = std::make_unique<Declared>(declared_->for_texels(texel_size));
  declared_ = own_declared_.get();
}

void CheckedArgument::take_buffer(py::handle value, Device& device) {
  const Declared& declared = *declared_;
  if (const Array* ours = storage_of(value)) {
    take_device_array(*ours, {}, device);
  } else if (is_device_array(value)) {
    ForeignTensor tensor = take_tensor(value, declared.kernel_name, declared.name);
    stand_in_ = std::move(tensor.stand_in);
    must_wait_ = true;
    take_device_array(std::move(tensor.array), tensor.raw_dtype, device);
  } else if (is_plain_ndarray(value)) {
    take_numpy(py::reinterpret_borrow<py::array>(value));
  } else if (PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr()) || is_sequence(value) ||
             (declared.takes_complex && PyComplex_Check(value.ptr())) ||
             ((declared.dtype || declared.writable) && is_numpy_scalar(value))) {
    take_numbers(value);
  } else if (py::isinstance<py::array>(value) || is_numpy_scalar(value)) {
    take_numpy(call_back(as_plain_array.get(), value, declared.kernel_name, declared.name));
  } else if (PyObject_CheckBuffer(value.ptr())) {
    take_numpy(bytes_as_array(declared, value));
  } else {
    declared.refuse<TypeError>("but got ", type_name_of(value), "; pass ",
                               declared.dtype && declared.is_reference && !declared.writable
                                   ? "a number or a tuple"
                                   : "an array");
  }
}

void CheckedArgument::take_threadgroup_memory(py::handle value) {
  if (!py::isinstance(value, threadgroup_memory_type.get())) {
    declared_->refuse<TypeError>("but got ", type_name_of(value),
                                 "; pass mk.threadgroup_memory(nbytes)");
  }
  size_ = value.attr("nbytes").cast<size_t>();
  if (size_ < declared_->size) {
    declared_->refuse<ValueError>("but got ", size_, " bytes of threadgroup memory; pass at least ",
                                  declared_->size);
  }
}

void CheckedArgument::take_numbers(py::handle value) {
  if (declared_->writable) {
    declared_->refuse<TypeError>("but got ", type_name_of(value),
                                 ", which the kernel cannot write to; pass an array");
  }
  if (!declared_->takes_number && !is_sequence(value)) {
    declared_->refuse<TypeError>("but got ", type_name_of(value), "; pass an array");
  }
  numbers_ = pack_numbers(*declared_, value);
  size_ = numbers_.size();
}

void CheckedArgument::take_numpy(const py::array& array) {
  const py::dtype dtype = array.dtype();
  const std::optional<DType> matched = dtype.byteorder() == '>' ? std::nullopt : match_dtype(dtype);
  if (is_texture(declared_->binding)) {
    read_as_texels({{array.shape(), array.shape() + array.ndim()}, matched, py::str(dtype), {}});
  }
  const Declared& declared = *declared_;
  constexpr uint64_t kHoldsObjects = 1;  // NPY_ITEM_HASOBJECT
  if ((dtype.flags() & kHoldsObjects) != 0) {
    declared.refuse<TypeError>("but got an array of Python objects; pass an array of numbers");
  }
  if (array.ndim() == 0 && declared.dtype && declared.takes_number && !declared.writable) {
    return take_numbers(array);
  }
  if (declared.type.scalar != MkScalar::structure || dtype.kind() != 'V' || matched) {
    check_dtype(matched, [&] { return std::string(py::str(dtype)); });
  } else {
    check_struct(declared, dtype);
  }
  if ((static_cast<unsigned>(array.flags()) & unsigned{py::array::c_style}) == 0) {
    refuse_for_copy<ValueError>("an array that is not C-contiguous",
                                text("use np.ascontiguousarray(", declared.name, ")"));
  }
  if (declared.writable && !array.writeable()) refuse_read_only(declared);
  size_ = static_cast<size_t>(array.nbytes());
  check_length(array.ndim() > 1 ? array.shape(array.ndim() - 1) : 0);
  on_host_ = true;
  array_ = adopt(find_device(DeviceKind::cpu),
                 {const_cast<void*>(array.data()), 0, DType::uint8, {array.nbytes()}, {1}, true},
                 owner_of(array));
}

void CheckedArgument::take_device_array(Array taken, const std::string& raw_dtype, Device& device) {
  const Array& array = array_.emplace(std::move(taken));
  const auto dtype = raw_dtype.empty() ? std::optional(array.dtype) : std::nullopt;
  const auto dtype_name = [&] { return dtype ? std::string(name_of(*dtype)) : raw_dtype; };
  if (is_texture(declared_->binding)) read_as_texels({array.shape, dtype, dtype_name(), {}});
  const Declared& declared = *declared_;
  const auto remedy = [&](Helper& advise) {
    const auto held = dtype ? std::optional(name_of(*dtype)) : std::nullopt;
    return advice(advise, value_, declared.name, held, device.label());
  };
  if (array.device != &device) {
    declared.refuse<DeviceMismatchError>("and is on '", array.device->label(),
                                         "', but this call is on '", device.label(), "'; ",
                                         remedy(advise_move));
  }
  check_dtype(dtype, dtype_name);
  if (!is_c_contiguous(array)) {
    refuse_for_copy<ValueError>("an array that is not C-contiguous", remedy(advise_contiguous));
  }
  if (declared.writable && !array.writable) refuse_read_only(declared);
  size_ = static_cast<size_t>(array.size()) * size_of(array.dtype);
  check_length(array.rank() > 1 ? array.shape.back() : 0);
  if (size_ > 0 && (location_of(array).start | array.byte_offset()) % declared.alignment != 0) {
    refuse_for_copy<ValueError>(
        text("an array that is not aligned to ", declared.alignment, " bytes"),
        remedy(advise_contiguous));
  }
}

void CheckedArgument::check_dtype(std::optional<DType> dtype,
                                  const std::function<std::string()>& name) const {
  const Declared& declared = *declared_;
  if (declared.takes_any_type || dtype == declared.dtype.value_or(DType::uint8)) return;
  if (!declared.dtype) {
    declared.refuse<TypeError>("but got ", name(), "; pass a structured array, bytes, or the ",
                               "bytes as an array of uint8");
  }
  const std::string given = name();
  if (declared.takes_complex && given == "complex64") return;
  refuse_for_copy<TypeError>(given, advice(advise_conversion, value_, declared.name, given,
                                           name_of(*declared.dtype), declared.takes_complex));
}

void CheckedArgument::check_length(int64_t last_extent) const {
  const Declared& declared = *declared_;
  const size_t scalar_size = declared.dtype ? size_of(*declared.dtype) : 1;
  if (declared.type.components == 3 && declared.vector_stride() == 4 * scalar_size &&
      last_extent == 3) {
    const bool has_packed_form = declared.type.columns == 1 && declared.dtype != DType::boolean;
    declared.refuse<ValueError>("but got rows of 3, and a vector of 3 takes the room of 4; pad ",
                                "the rows to 4",
                                has_packed_form ? ", or declare a packed_ type" : "");
  }
  // CUDA copies a constant reference's one element, so a kernel could not reach any more.
  const bool only_one = declared.is_reference && !declared.writable;
  const bool fits = only_one ? size_ == declared.size
                             : size_ % declared.size == 0 && (size_ > 0 || !declared.is_reference);
  if (fits) return;
  declared.refuse<ValueError>(
      "but got ", size_ / scalar_size, declared.dtype ? " values" : " bytes", "; pass ",
      declared.is_reference ? "" : "a multiple of ", declared.size / scalar_size);
}

std::optional<size_t> CheckedArgument::array_length() const {
  const bool is_array = is_list_of_dicts_ || (array_ && !texture_shape_);
  return is_array ? std::optional(size_ / declared_->size) : std::nullopt;
}

bool CheckedArgument::overlaps(const CheckedArgument& other) const {
  if (stored_texture_) return stored_texture_ == other.stored_texture_;
  if (!array_ || !other.array_) return false;
  const Location mine = location_of(*array_), theirs = location_of(*other.array_);
  return mine.within == theirs.within &&
         std::max(mine.start, theirs.start) <
             std::min(mine.start + size_, theirs.start + other.size_);
}

void CheckedArgument::check_apart_from(const CheckedArgument& other) const {
  if (!declared_->writable || !present_ || !other.present_ || !overlaps(other)) return;
  declared_->refuse<ValueError>("and overlaps argument '", other.declared_->name,
                                "', which Metal forbids; pass a copy of one, or give the kernel ",
                                "one parameter for both");
}

void CheckedArgument::note_write() const {
  if (stand_in_ && present_ && declared_->writable) finish_write(value_, stand_in_);
}

Argument CheckedArgument::bind(Device& device) {
  if (!present_) return {};
  if (declared_->binding == MkBinding::threadgroup) return Argument::of_threadgroup_memory(size_);
  if (sampler_) return Argument::of_sampler(device.sampler(*sampler_));
  if (!members_.empty()) return bind_members(device);
  if (!texture_shape_) {
    Argument argument = bind_buffer(device);
    argument.extent = size_;
    return argument;
  }
  const TextureShape shape = *texture_shape_;
  if (stored_texture_) return Argument::of_texture(stored_texture_->as(shape));
  texels_ = bind_buffer(device);
  texels_.texture = device.make_texture(shape, texels_.buffer, texels_.offset);
  return Argument::of_texture(texels_.texture);
}

Argument CheckedArgument::bind_members(Device& device) {
  std::vector<Held> held;
  held.reserve(members_.size());
  for (const auto& member : members_) {
    held.push_back({member->given.position, member->parameter, member->argument.bind(device)});
  }
  Argument argument = Argument::of_bytes(numbers_.data(), size_);
  argument.handles = std::make_shared<std::vector<Held>>(std::move(held));
  return argument;
}

void CheckedArgument::save_texels(Device& device) const {
  if (!texels_.texture || !declared_->writable) return;
  device.save_texels(texels_.texture, texels_.buffer, texels_.offset);
}

Argument CheckedArgument::bind_buffer(Device& device) {
  // No driver takes an empty buffer.
  if (size_ == 0) return Argument::of_buffer(device.allocate(declared_->size));
  if (array_ && on_host_) return bind_host_memory(*array_, device);
  if (array_) return bind_device_array(*array_, device);
  if (size_ <= kMaxInlineBytes) return Argument::of_bytes(numbers_.data(), size_);
  BufferPtr buffer = device.allocate(size_);
  device.write(buffer, 0, numbers_.data(), size_);
  return Argument::of_buffer(std::move(buffer));
}

Argument CheckedArgument::bind_device_array(const Array& array, Device& device) const {
  if (device.info().kind == DeviceKind::metal && declared_->may_be_constant &&
      array.byte_offset() % kConstantAlignment != 0) {
    return Argument::of_buffer(copy_to(array, device).buffer);
  }
  return Argument::of_buffer(array.buffer, array.byte_offset());
}

Argument CheckedArgument::bind_host_memory(const Array& array, Device& device) {
  const std::byte* data = array.buffer->host() + array.byte_offset();
  const bool on_cpu = array.device == &device;
  const bool may_be_inline = !declared_->writable && !texture_shape_ && size_ <= kMaxInlineBytes;
  if (may_be_inline && (!on_cpu || declared_->is_reference)) {
    return Argument::of_bytes(data, size_);
  }
  // A GPU shares only from the start of a page, which suits every type and address space.
  if (on_cpu ? reinterpret_cast<uintptr_t>(data) % declared_->alignment == 0 : array.offset == 0) {
    if (const OptionalArray shared = share(array, device)) {
      must_wait_ = true;
      return Argument::of_buffer(shared->buffer, shared->byte_offset());
    }
  }
  return Argument::of_buffer(copy_.emplace(copy_to(array, device)).buffer);
}

void CheckedArgument::write_back() const {
  if (copy_ && array_ && declared_->writable) download_into(*copy_, *array_);
}

}  // namespace mk::bindings
