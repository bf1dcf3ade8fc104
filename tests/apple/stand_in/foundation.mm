#include "foundation.h"

#include <iconv.h>

#include <vector>

#include "stand_in.h"

namespace {

bool is_utf8(std::string text) {
  std::string converted = text;
  char* from = text.data();
  char* to = converted.data();
  size_t from_size = text.size();
  size_t to_size = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-8");
  iconv(converter, &from, &from_size, &to, &to_size);
  iconv_close(converter);
  return from_size == 0;
}

/// The bytes of a dispatch_data_t: a copy, or borrowed until `destructor` is called.
struct Data {
  std::string copy;
  std::string_view bytes;
  dispatch_block_t destructor = nil;

  ~Data() {
    if (destructor) destructor();
  }
};

}  // namespace

extern "C" id objc_alloc(Class cls) __attribute__((ns_returns_retained));

@implementation NSObject
+ (instancetype)alloc {
  return objc_alloc(self);
}
+ (instancetype)new {
  return objc_alloc(self);
}
- (instancetype)init {
  return self;
}
@end

@implementation NSString {
 @public
  std::string _text;
}
+ (instancetype)stringWithUTF8String:(const char*)characters {
  stand_in::require(characters != nullptr, "a string was made from a null pointer");
  return is_utf8(characters) ? stand_in::make_string(characters) : nil;
}
- (const char*)UTF8String {
  return _text.c_str();
}
@end

@implementation NSError {
 @public
  NSInteger _number;
  std::string _text;
}
- (NSInteger)code {
  return _number;
}
- (NSString*)localizedDescription {
  return stand_in::make_string(_text);
}
@end

@implementation NSArray {
 @public
  std::vector<id> _objects;
}
- (NSUInteger)count {
  return _objects.size();
}
- (id)objectAtIndex:(NSUInteger)index {
  stand_in::require(index < _objects.size(), "an array was read past its end");
  return _objects[index];
}
@end

@implementation NSDictionary {
 @public
  NSArray* _values;
}
- (NSUInteger)count {
  return _values.count;
}
- (NSArray*)allValues {
  return _values;
}
@end

@implementation NSProcessInfo
+ (NSProcessInfo*)processInfo {
  return [NSProcessInfo new];
}
- (NSString*)operatingSystemVersionString {
  return stand_in::make_string(
      mk::text("Version ", stand_in::settings.system_version.load(), ".0 (stand-in)"));
}
@end

@interface StandInData : NSObject <OS_dispatch_data> {
 @public
  Data _data;
}
@end

@implementation StandInData
@end

dispatch_data_t dispatch_data_create(const void* buffer, size_t size, dispatch_queue_t /*queue*/,
                                     dispatch_block_t destructor) {
  StandInData* object = [StandInData new];
  Data& data = object->_data;
  data.bytes = {static_cast<const char*>(buffer), size};
  data.destructor = destructor;
  if (!destructor) data.bytes = data.copy.assign(data.bytes);
  return object;
}

namespace stand_in {

NSString* make_string(const std::string& text) {
  NSString* string = [NSString new];
  string->_text = text;
  return string;
}

NSError* make_error(NSInteger code, const std::string& description) {
  NSError* error = [NSError new];
  error->_number = code;
  error->_text = description;
  return error;
}

NSArray* make_array(const std::vector<id>& objects) {
  NSArray* array = [NSArray new];
  for (id object : objects) {
    if (object) array->_objects.push_back(object);
  }
  return array;
}

NSDictionary* make_dictionary(const std::vector<id>& values) {
  NSDictionary* dictionary = [NSDictionary new];
  dictionary->_values = make_array(values);
  return dictionary;
}

std::string_view bytes_of(dispatch_data_t data) {
  return static_cast<StandInData*>(data)->_data.bytes;
}

}  // namespace stand_in
