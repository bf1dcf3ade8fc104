// cumsum.
#include "blocks/scan.h"

namespace mk {

MK_FOR_WRAPPING(MK_SCAN, "cumsum", Sum)

}  // namespace mk
