#include "backends/metal/reflection.h"

#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include "backends/metal/objc.h"
#include "runtime/errors.h"
#include "runtime/types.h"

namespace mk::metal {
namespace {

/// MTLDataType numbers a scalar, then its vectors of 2 to 4, then any matrices by columns.
struct Family {
  MTLDataType first;
  MkScalar scalar;
  unsigned count;
};

constexpr unsigned kVectors = 4;
constexpr unsigned kMatrices = 9;
constexpr std::array<Family, 12> kFamilies = {{
    {MTLDataTypeFloat, MkScalar::float32, kVectors + kMatrices},
    {MTLDataTypeHalf, MkScalar::float16, kVectors + kMatrices},
    {MTLDataTypeBFloat, MkScalar::bfloat16, kVectors},
    {MTLDataTypeBool, MkScalar::boolean, kVectors},
    {MTLDataTypeChar, MkScalar::int8, kVectors},
    {MTLDataTypeUChar, MkScalar::uint8, kVectors},
    {MTLDataTypeShort, MkScalar::int16, kVectors},
    {MTLDataTypeUShort, MkScalar::uint16, kVectors},
    {MTLDataTypeInt, MkScalar::int32, kVectors},
    {MTLDataTypeUInt, MkScalar::uint32, kVectors},
    {MTLDataTypeLong, MkScalar::int64, kVectors},
    {MTLDataTypeULong, MkScalar::uint64, kVectors},
}};

/// Anything that is not a number counts as a struct, and so takes bytes.
MkType plain_type(MTLDataType type) {
  if (type == MTLDataTypeNone) return {MkScalar::any};
  for (const Family& family : kFamilies) {
    if (type < family.first || type >= family.first + family.count) continue;
    const auto rank = static_cast<unsigned>(type - family.first);
    if (rank < kVectors) return {family.scalar, rank + 1};
    return {family.scalar, 2 + (rank - kVectors) % 3, 2 + (rank - kVectors) / 3};
  }
  return {};
}

MkType type_of(MTLDataType type, MTLStructType* structure, MTLArrayType* array) {
  if (type == MTLDataTypeArray && array) {
    MkType element = type_of(array.elementType, array.elementStructType, array.elementArrayType);
    element.length *= static_cast<unsigned>(array.arrayLength);
    return element;
  }
  if (type != MTLDataTypeStruct || structure.members.count != 1) return plain_type(type);
  // Apple's atomic<T> and array<T, N> are structs with one member, whose name is a reserved one.
  MTLStructMember* member = [structure.members objectAtIndex:0];
  if (!to_string(member.name).starts_with("__")) return {};
  return type_of(member.dataType, member.structType, member.arrayType);
}

class Strings {
 public:
  const char* keep(std::string string) { return kept_.emplace_back(std::move(string)).c_str(); }

 private:
  std::deque<std::string> kept_;
};

struct ReflectedTable {
  Strings strings;
  std::deque<std::vector<MkConstant>> constants;
  std::vector<MkKernel> kernels;
  MkKernelTable table{};

  void add(id<MTLFunction> function, NSString* name) {
    MkKernel& kernel = kernels.emplace_back();
    kernel.name = strings.keep(to_string(name));
    std::vector<MkConstant>& own = constants.emplace_back();
    NSArray<MTLFunctionConstant*>* listed = function.functionConstantsDictionary.allValues;
    for (NSUInteger i = 0; i < listed.count; ++i) {
      MTLFunctionConstant* constant = [listed objectAtIndex:i];
      const MkType type = plain_type(constant.type);
      const unsigned start = kernel.constants_size;
      const auto end = static_cast<unsigned>(start + type.components * size_of(type.scalar));
      own.push_back({strings.keep(to_string(constant.name)), static_cast<unsigned>(constant.index),
                     type, constant.required != NO, start, end});
      kernel.constants_size = end + 1;
    }
    std::ranges::sort(own, {}, &MkConstant::index);
    kernel.constants = own.data();
    kernel.constant_count = static_cast<unsigned>(own.size());
  }
};

struct ReflectedSignature {
  Strings strings;
  std::vector<MkParameter> parameters;
  MkKernel kernel{};

  void add(id<MTLBinding> binding) {
    MkParameter& parameter = parameters.emplace_back();
    parameter.name = strings.keep(to_string(binding.name));
    parameter.slot = static_cast<unsigned>(binding.index);
    if (binding.type == MTLBindingTypeBuffer) {
      describe_buffer(parameter, (id<MTLBufferBinding>)binding);
    } else if (binding.type == MTLBindingTypeThreadgroupMemory) {
      describe_threadgroup_memory(parameter, (id<MTLThreadgroupBinding>)binding);
    } else {
      refuse(parameter, "a texture, a sampler or a table");
    }
    parameter.size = std::max(parameter.size, 1U);
    parameter.alignment = std::max(parameter.alignment, 1U);
    if (kernel.constant_count > 0 && ![binding isUsed]) {
      parameter.is_present = [](const void* /*constants*/) { return false; };
    }
  }

  /// Reflection tells neither a reference from a pointer, nor the address space of what is const.
  void describe_buffer(MkParameter& parameter, id<MTLBufferBinding> binding) {
    MTLPointerType* pointer = binding.bufferPointerType;
    if (pointer.elementIsArgumentBuffer) refuse(parameter, "an argument buffer");
    parameter.binding = MkBinding::pointer;
    parameter.size = static_cast<unsigned>(binding.bufferDataSize);
    parameter.alignment = static_cast<unsigned>(binding.bufferAlignment);
    parameter.writable = binding.access != MTLBindingAccessReadOnly;
    parameter.type =
        type_of(binding.bufferDataType, binding.bufferStructType, pointer.elementArrayType);
    parameter.declared_type =
        strings.keep(text(parameter.writable ? "device " : "const ", name_of(parameter.type), '*'));
  }

  static void describe_threadgroup_memory(MkParameter& parameter,
                                          id<MTLThreadgroupBinding> binding) {
    parameter.binding = MkBinding::threadgroup;
    parameter.size = static_cast<unsigned>(binding.threadgroupMemoryDataSize);
    parameter.alignment = static_cast<unsigned>(binding.threadgroupMemoryAlignment);
    parameter.writable = true;
    parameter.type = {MkScalar::any};
    parameter.declared_type = "threadgroup void*";
  }

  [[noreturn]] void refuse(const MkParameter& parameter, const char* kind) const {
    throw LibraryError(text(kernel.name, ": argument '", parameter.name, "' is ", kind,
                            ", which is not supported in a call; declare plain buffers instead"));
  }
};

}  // namespace

std::shared_ptr<const MkKernelTable> reflect_kernels(
    id<MTLLibrary> library, const std::function<bool(std::string_view name)>& is_wanted) {
  const auto reflected = std::make_shared<ReflectedTable>();
  NSArray<NSString*>* names = library.functionNames;
  for (NSUInteger i = 0; i < names.count; ++i) {
    NSString* name = [names objectAtIndex:i];
    if (!is_wanted(to_string(name))) continue;
    id<MTLFunction> function = [library newFunctionWithName:name];
    if (function.functionType == MTLFunctionTypeKernel) reflected->add(function, name);
  }
  reflected->table = {reflected->kernels.data(), static_cast<unsigned>(reflected->kernels.size())};
  return {reflected, &reflected->table};
}

std::shared_ptr<const MkKernel> reflect_signature(const MkKernel& outline,
                                                  MTLComputePipelineReflection* reflection) {
  if (!reflection) {
    throw LibraryError(
        text(outline.name, ": Metal did not describe its parameters; please report this"));
  }
  const auto reflected = std::make_shared<ReflectedSignature>();
  reflected->kernel = outline;
  NSArray<id<MTLBinding>>* bindings = reflection.bindings;
  for (NSUInteger i = 0; i < bindings.count; ++i) {
    id<MTLBinding> binding = [bindings objectAtIndex:i];
    if ([binding isArgument]) reflected->add(binding);
  }
  reflected->kernel.parameters = reflected->parameters.data();
  reflected->kernel.parameter_count = static_cast<unsigned>(reflected->parameters.size());
  return {reflected, &reflected->kernel};
}

MTLDataType data_type_of(const MkType& type) {
  for (const Family& family : kFamilies) {
    if (family.scalar == type.scalar)
      return static_cast<MTLDataType>(family.first + type.components - 1);
  }
  return MTLDataTypeNone;
}

}  // namespace mk::metal
