// sum and mean. A sum of bools is a count, which truth.metal has.
#include "blocks/fold.h"
#include "blocks/totals.h"

namespace mk {

MK_FOR_WRAPPING(MK_FOLD, "sum", Sum)

}  // namespace mk
