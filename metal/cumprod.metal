// cumprod.
#include "blocks/scan.h"

MK_FOR_UNSIGNED(MK_SCAN, "cumprod", IntegerProd)
MK_FOR_FLOATS(MK_SCAN, "cumprod", FloatProd)
MK_SCAN("cumprod", FloatProd, "scaled", Scaled)
