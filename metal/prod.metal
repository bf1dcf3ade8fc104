// prod. A product of bools is `all`, which truth.metal has.
#include "blocks/fold.h"
#include "blocks/totals.h"

MK_FOR_UNSIGNED(MK_FOLD, "prod", IntegerProd)
MK_FOR_FLOATS(MK_FOLD, "prod", FloatProd)
MK_FOLD("prod", FloatProd, "scaled", Scaled)
