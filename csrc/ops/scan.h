#pragma once

#include "ops/array.h"

namespace mk {

/// `op` is "cumsum" or "cumprod". With no axis, the array is scanned flat, in C order.
Array scan(std::string_view op, const Array& x, std::optional<int64_t> axis,
           std::optional<DType> dtype, const OptionalArray& out);

}  // namespace mk
