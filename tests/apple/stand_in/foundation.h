// The stand-in's own ways to make and read Foundation's objects.
#pragma once

#import <Foundation/Foundation.h>

#include <string>
#include <string_view>

namespace stand_in {

NSString* make_string(const std::string& text);
NSError* make_error(NSInteger code, const std::string& description);
/// Of one object, or of none if `object` is nil.
NSArray* make_array(id object);
NSDictionary* make_dictionary(NSUInteger count);
std::string_view bytes_of(dispatch_data_t data);

}  // namespace stand_in
