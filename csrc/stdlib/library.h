// Everything that Metal's library declares, for the CPU and CUDA.
//
// Before this, define MK_LANGUAGE_VERSION and MK_FAST_MATH, and include one target's primitives.h.
// The headers under metal/ and support/ reach the hardware only through those primitives.
#pragma once

#include "stdlib/metal/atomic.h"
#include "stdlib/metal/compute.h"
#include "stdlib/metal/integer.h"
#include "stdlib/metal/limits.h"
#include "stdlib/metal/math.h"
#include "stdlib/metal/relational.h"
#include "stdlib/metal/simdgroup.h"
#include "stdlib/metal/type_traits.h"
#include "stdlib/metal/types.h"
