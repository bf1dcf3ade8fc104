// relu, maximum and minimum. Metal's max and min drop a NaN where NumPy keeps it, so none is used.
#include "blocks/map.h"

struct Relu {
  template <typename V>
  static V apply(V a, V, Settings) {
    return a <= V(0) ? V(0) : a;
  }
};

struct Maximum {
  template <typename V>
  static V apply(V a, V b, Settings) {
    const V larger = a > b ? a : b;
    return a != a ? a : larger;
  }
};

struct Minimum {
  template <typename V>
  static V apply(V a, V b, Settings) {
    const V smaller = a < b ? a : b;
    return a != a ? a : smaller;
  }
};

MK_FOR_SIGNED(MK_UNARY, "relu", Relu)
MK_FOR_FLOATS(MK_UNARY, "relu", Relu)
MK_FOR_ALL(MK_BINARY, "maximum", Maximum)
MK_FOR_ALL(MK_BINARY, "minimum", Minimum)
