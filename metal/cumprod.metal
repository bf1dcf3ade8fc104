// cumprod.
#include "blocks/scan.h"

namespace mk {

MK_FOR_WRAPPING(MK_SCAN, "cumprod", Prod)

}  // namespace mk
