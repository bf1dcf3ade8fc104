// prod. A product of bools is `all`, which truth.metal has.
#include "blocks/fold.h"
#include "blocks/totals.h"

namespace mk {

MK_FOR_WRAPPING(MK_FOLD, "prod", Prod)

}  // namespace mk
