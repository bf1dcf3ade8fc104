// The stand-in's own ways to make and read Foundation's objects.
#pragma once

#import <Foundation/Foundation.h>

#include <string>
#include <string_view>
#include <vector>

namespace stand_in {

NSString* make_string(const std::string& text);
NSError* make_error(NSInteger code, const std::string& description);
/// Leaves out any that is nil.
NSArray* make_array(const std::vector<id>& objects);
/// Its keys cannot be read.
NSDictionary* make_dictionary(const std::vector<id>& values);
std::string_view bytes_of(dispatch_data_t data);

}  // namespace stand_in
