// Storing a fold's result in the format that the launch asks for.
#pragma once

#include "types.h"

template <typename T>
inline void store_as(device uchar* output, long offset, T value) {
  reinterpret_cast<device T*>(output)[offset] = value;
}

inline void store_result(device uchar* output, long offset, float value, Settings settings) {
  if (settings.divisor != 1.0f) value /= settings.divisor;
  if (settings.format == kFormatFloat32) {
    store_as(output, offset, value);
  } else if (settings.format == kFormatFloat16) {
    store_as(output, offset, narrow<half>(value));
  } else {
    store_as(output, offset, narrow<Bfloat>(value));
  }
}

inline void store_result(device uchar* output, long offset, ulong value, Settings settings) {
  if (settings.format == kFormatUint64) {
    store_as(output, offset, value);
  } else if (settings.format == kFormatUint32) {
    store_as(output, offset, uint(value));
  } else if (settings.format == kFormatUint16) {
    store_as(output, offset, ushort(value));
  } else if (settings.format == kFormatUint8) {
    store_as(output, offset, uchar(value));
  } else {
    store_as(output, offset, float(long(value)) / settings.divisor);  // A mean of integers.
  }
}

inline void store_result(device uchar* output, long offset, uint value, Settings settings) {
  store_result(output, offset, ulong(value), settings);
}
