// Function constants and pipeline reflection, from the signatures that the translator wrote. They
// tell no more than Metal's do.
#include <algorithm>
#include <array>
#include <map>

#include "foundation.h"
#include "objects.h"
#include "runtime/types.h"

using stand_in::require;

namespace {

/// Of one vector or matrix, leaving aside any array of them.
MTLDataType data_type_of(const MkType& type) {
  constexpr std::array kFirstOfScalar = {
      MTLDataTypeStruct, MTLDataTypeNone,   MTLDataTypeBool,   MTLDataTypeChar, MTLDataTypeUChar,
      MTLDataTypeShort,  MTLDataTypeUShort, MTLDataTypeInt,    MTLDataTypeUInt, MTLDataTypeLong,
      MTLDataTypeULong,  MTLDataTypeHalf,   MTLDataTypeBFloat, MTLDataTypeFloat};
  if (type.columns == 1) {
    const MTLDataType scalar = kFirstOfScalar.at(static_cast<size_t>(type.scalar));
    return static_cast<MTLDataType>(scalar + type.components - 1);
  }
  const MTLDataType two_by_two =
      type.scalar == MkScalar::float16 ? MTLDataTypeHalf2x2 : MTLDataTypeFloat2x2;
  return static_cast<MTLDataType>(two_by_two + 3UL * (type.columns - 2) + (type.components - 2));
}

struct Value {
  MTLDataType type;
  std::string bytes;
};

/// How many bytes Metal may read for a function constant, padding included.
size_t padded_size_of(MTLDataType type) {
  for (auto scalar = static_cast<unsigned>(MkScalar::boolean);
       scalar <= static_cast<unsigned>(MkScalar::float32); ++scalar) {
    for (unsigned components = 1; components <= 4; ++components) {
      const MkType candidate{static_cast<MkScalar>(scalar), components};
      if (data_type_of(candidate) != type) continue;
      return mk::size_of(candidate.scalar) * (components == 3 ? 4 : components);
    }
  }
  stand_in::breach("a function constant is not a scalar or a vector");
}

}  // namespace

@implementation MTLFunctionConstantValues {
 @public
  std::map<NSUInteger, Value> _values;
}
- (void)setConstantValue:(const void*)value type:(MTLDataType)type atIndex:(NSUInteger)index {
  require(value != nullptr, "a function constant's value is null");
  _values[index] = {type, {static_cast<const char*>(value), padded_size_of(type)}};
}
@end

@implementation MTLFunctionConstant {
 @public
  MkConstant _constant;
}
- (NSString*)name {
  return stand_in::make_string(_constant.name);
}
- (MTLDataType)type {
  return data_type_of(_constant.type);
}
- (NSUInteger)index {
  return _constant.index;
}
- (BOOL)required {
  return _constant.required;
}
@end

@implementation MTLArrayType {
 @public
  MkType _type;
}
- (MTLDataType)elementType {
  return data_type_of(_type);
}
- (NSUInteger)arrayLength {
  return _type.length;
}
- (MTLStructType*)elementStructType {
  return nil;
}
- (MTLArrayType*)elementArrayType {
  return nil;
}
@end

namespace {

MTLDataType outer_type_of(const MkType& type) {
  return type.length > 1 ? MTLDataTypeArray : data_type_of(type);
}

MTLArrayType* array_type_of(const MkType& type) {
  if (type.length == 1) return nil;
  MTLArrayType* array = [MTLArrayType new];
  array->_type = type;
  return array;
}

}  // namespace

@implementation MTLStructMember {
 @public
  const char* _label;
  MkType _type;
}
- (NSString*)name {
  return stand_in::make_string(_label);
}
- (MTLDataType)dataType {
  return outer_type_of(_type);
}
- (MTLStructType*)structType {
  return nil;
}
- (MTLArrayType*)arrayType {
  return array_type_of(_type);
}
@end

@implementation MTLStructType {
 @public
  MTLStructMember* _only;
}
- (NSArray*)members {
  return stand_in::make_array({_only});
}
@end

@implementation MTLPointerType {
 @public
  MkType _type;
}
- (BOOL)elementIsArgumentBuffer {
  return stand_in::settings.argument_buffers != 0;
}
- (MTLArrayType*)elementArrayType {
  return array_type_of(_type);
}
@end

@interface StandInBinding : NSObject <MTLBufferBinding, MTLThreadgroupBinding> {
 @public
  MkParameter _parameter;
  MTLBindingType _kind;
  bool _in_use;
  bool _has_type_info;
}
@end

@implementation StandInBinding
- (const MkParameter&)parameterOfKind:(MTLBindingType)kind {
  require(_kind == kind, "a binding was asked about as if it were of another type");
  return _parameter;
}
/// The one member of the struct that Metal shows; null if it shows none. A user's struct is given
/// one as well, so that it is not taken for one of the library's wrappers.
- (const char*)memberName {
  const std::string_view declared = _parameter.declared_type;
  if (_parameter.type.scalar == MkScalar::structure) return "field";
  if (declared.find("atomic") != std::string_view::npos) return "__s";
  return declared.find("array<") != std::string_view::npos ? "__elems" : nullptr;
}
- (NSString*)name {
  return stand_in::make_string(_parameter.name);
}
- (MTLBindingType)type {
  return _kind;
}
- (MTLBindingAccess)access {
  return _parameter.writable ? MTLBindingAccessReadWrite : MTLBindingAccessReadOnly;
}
- (NSUInteger)index {
  return _parameter.slot;
}
- (BOOL)isUsed {
  return _in_use;
}
- (BOOL)isArgument {
  return YES;
}
- (NSUInteger)bufferAlignment {
  return [self parameterOfKind:MTLBindingTypeBuffer].alignment;
}
- (NSUInteger)bufferDataSize {
  return [self parameterOfKind:MTLBindingTypeBuffer].size;
}
- (MTLDataType)bufferDataType {
  const MkType& type = [self parameterOfKind:MTLBindingTypeBuffer].type;
  return [self memberName] ? MTLDataTypeStruct : outer_type_of(type);
}
- (MTLStructType*)bufferStructType {
  require(_has_type_info, "a buffer's type was read without MTLPipelineOptionBufferTypeInfo");
  const MkType& type = [self parameterOfKind:MTLBindingTypeBuffer].type;
  if (![self memberName]) return nil;
  MTLStructMember* member = [MTLStructMember new];
  member->_label = [self memberName];
  member->_type = type.scalar == MkScalar::structure ? MkType{MkScalar::float32} : type;
  MTLStructType* structure = [MTLStructType new];
  structure->_only = member;
  return structure;
}
- (MTLPointerType*)bufferPointerType {
  MTLPointerType* pointer = [MTLPointerType new];
  if (![self memberName]) pointer->_type = [self parameterOfKind:MTLBindingTypeBuffer].type;
  return pointer;
}
- (NSUInteger)threadgroupMemoryAlignment {
  return [self parameterOfKind:MTLBindingTypeThreadgroupMemory].alignment;
}
- (NSUInteger)threadgroupMemoryDataSize {
  return [self parameterOfKind:MTLBindingTypeThreadgroupMemory].size;
}
@end

@implementation MTLComputePipelineReflection {
 @public
  std::vector<id> _listed;
}
- (NSArray*)bindings {
  return stand_in::make_array(_listed);
}
@end

namespace stand_in {

NSDictionary* describe_constants(std::span<const MkConstant> constants) {
  std::vector<id> described;
  // Backwards, since a dictionary has no order to rely on.
  for (auto constant = constants.rbegin(); constant != constants.rend(); ++constant) {
    MTLFunctionConstant* object = [MTLFunctionConstant new];
    object->_constant = *constant;
    described.push_back(object);
  }
  return make_dictionary(described);
}

std::string block_of_constants(const MkKernel& kernel, MTLFunctionConstantValues* values) {
  std::string block(kernel.constants_size, '\0');
  for (const MkConstant& constant : mk::constants_of(kernel)) {
    const auto given = values->_values.find(constant.index);
    if (given == values->_values.end()) {
      if (!constant.required) continue;
      throw mk::CompileError(mk::text("constant ", constant.name, " has no value"));
    }
    require(given->second.type == data_type_of(constant.type), kernel.name, ": constant '",
            constant.name, "' was given a value of another type");
    given->second.bytes.copy(&block[constant.value_offset],
                             mk::size_of(constant.type.scalar) * constant.type.components);
    block[constant.defined_offset] = 1;
  }
  return block;
}

MTLComputePipelineReflection* reflect(const mk::Kernel* kernel, MTLPipelineOption options) {
  MTLComputePipelineReflection* reflection = [MTLComputePipelineReflection new];
  const auto add = [&](const MkParameter& parameter, MTLBindingType kind, bool in_use) {
    StandInBinding* binding = [StandInBinding new];
    binding->_parameter = parameter;
    binding->_kind = kind;
    binding->_in_use = in_use;
    binding->_has_type_info = (options & MTLPipelineOptionBufferTypeInfo) != 0;
    reflection->_listed.push_back(binding);
  };
  if (!kernel) add({"image", "", MkBinding::pointer, 0, 0, 0, false}, MTLBindingTypeTexture, true);
  for (size_t i = 0; kernel && i < kernel->parameters().size(); ++i) {
    if (!kernel->takes(i) && !settings.list_absent_bindings) continue;
    const MkParameter& parameter = kernel->parameters()[i];
    const bool is_buffer = parameter.binding != MkBinding::threadgroup;
    add(parameter, is_buffer ? MTLBindingTypeBuffer : MTLBindingTypeThreadgroupMemory,
        kernel->takes(i));
  }
  return reflection;
}

}  // namespace stand_in
