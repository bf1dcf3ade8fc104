// add, subtract, multiply, divide and negative.
#include "blocks/map.h"

struct Add {
  template <typename V>
  static V apply(V a, V b, Settings) {
    return V(a + b);
  }
};

struct Subtract {
  template <typename V>
  static V apply(V a, V b, Settings) {
    return V(a - b);
  }
};

struct Multiply {
  template <typename V>
  static V apply(V a, V b, Settings) {
    return V(Factor<V>(a) * Factor<V>(b));
  }
};

struct Divide {
  static float apply(float a, float b, Settings) { return a / b; }
};

struct Negative {
  template <typename V>
  static V apply(V a, V, Settings) {
    return V(-a);
  }
};

MK_FOR_WRAPPING(MK_BINARY, "add", Add)
MK_FOR_WRAPPING(MK_BINARY, "subtract", Subtract)
MK_FOR_WRAPPING(MK_BINARY, "multiply", Multiply)
MK_FOR_FLOATS(MK_BINARY, "divide", Divide)
MK_FOR_WRAPPING(MK_UNARY, "negative", Negative)
