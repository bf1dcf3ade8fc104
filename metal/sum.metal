// sum and mean. A sum of bools is a count, which truth.metal has.
#include "blocks/fold.h"
#include "blocks/totals.h"

MK_FOR_UNSIGNED(MK_FOLD, "sum", IntegerSum)
MK_FOR_FLOATS(MK_FOLD, "sum", FloatSum)
