#include "ops/output.h"

#include <algorithm>

#include "ops/copy.h"
#include "runtime/errors.h"

namespace mk {
namespace {

void check_out(const Output::Request& request, const Array& out) {
  check_writable(request.op, out);
  if (out.shape != request.shape) {
    throw ValueError(text(request.op, ": 'out' has shape ", describe(out.shape),
                          " but the result has shape ", describe(request.shape)));
  }
  if (!request.any_cast && !can_cast_same_kind(request.dtype, out.dtype)) {
    throw TypeError(text(request.op, ": cannot store the ", name_of(request.dtype),
                         " result in 'out', which is ", name_of(out.dtype), "; use an 'out' of ",
                         name_of(request.dtype), ", or call astype on the result"));
  }
}

}  // namespace

Output::Output(const Request& request, const OptionalArray& out,
               std::initializer_list<const Array*> inputs) {
  if (!out) {
    target_ = empty(request.device, request.dtype, request.shape, request.model);
    return;
  }
  check_out(request, *out);
  const bool overlaps = std::ranges::any_of(
      inputs, [&](const Array* input) { return input && share_memory(*input, *out); });
  if (out->dtype == request.dtype && !overlaps) {
    target_ = *out;
  } else {
    target_ = empty(request.device, request.dtype, request.shape, &out->strides);
    copy_to_ = &*out;
  }
}

Array Output::finish() {
  if (!copy_to_) return std::move(target_);
  copy_into({target_}, *copy_to_);
  return *copy_to_;
}

}  // namespace mk
