// cumsum.
#include "blocks/scan.h"

MK_FOR_UNSIGNED(MK_SCAN, "cumsum", IntegerSum)
MK_FOR_FLOATS(MK_SCAN, "cumsum", FloatSum)
