#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ops/dtype.h"
#include "runtime/device.h"

namespace mk {

using Dims = std::vector<int64_t>;

/// Every array's buffer starts at a multiple of this, so a kernel can tell from an offset alone
/// whether a wide access is aligned.
constexpr size_t kBufferAlignment = 16;

/// A strided view of a buffer. The offset and the strides count elements.
struct Array {
  Device* device = nullptr;
  BufferPtr buffer;
  DType dtype = DType::float32;
  Dims shape;
  Dims strides;
  int64_t offset = 0;
  bool writable = true;

  size_t rank() const { return shape.size(); }
  int64_t size() const;
  size_t byte_offset() const { return static_cast<size_t>(offset) * size_of(dtype); }
};

using OptionalArray = std::optional<Array>;

/// The elements that a layout reaches, from its lowest, relative to the one at index 0.
struct Reach {
  int64_t lowest = 0;
  int64_t count = 0;
};
Reach reach_of(const Dims& shape, const Dims& strides);

/// As Python prints a tuple.
std::string describe(const Dims& dims);

/// Strides with no gaps, in C order.
Dims dense_strides(const Dims& shape);
/// The same, with the axes in the order in memory that `model` gives them, as NumPy's "K" does.
Dims dense_strides(const Dims& shape, const Dims& model);
/// Whether the elements fill their reach, in any order of axes.
bool is_dense(const Array& array);

/// Uninitialised. With `model`, laid out as dense_strides says.
Array empty(Device& device, DType dtype, const Dims& shape, const Dims* model = nullptr);

/// Another view of `array`'s buffer. Throws unless it stays inside.
Array view(const Array& array, Dims shape, Dims strides, int64_t offset);

/// A view that is not yet of any array. It starts `moved` elements from where that does.
struct Selection {
  Dims shape, strides;
  int64_t moved;

  Array of(const Array& whole) const { return view(whole, shape, strides, whole.offset + moved); }
};
/// The strides that give the same elements, in C order, a `new_shape`; absent if there are none.
std::optional<Dims> reshaped_strides(const Dims& shape, const Dims& strides, const Dims& new_shape);
/// A view with the same elements in C order, if the strides allow one.
OptionalArray reshaped_view(const Array& array, const Dims& shape);

/// The shape that both broadcast to, if there is one.
std::optional<Dims> broadcast_shapes(const Dims& a, const Dims& b);
/// `array`'s strides as seen from a shape of `rank` axes that it broadcasts to.
Dims broadcast_strides(const Array& array, size_t rank);

/// Whether the buffers overlap. Kernels are given whole buffers, so this is what Metal forbids.
bool share_memory(const Array& a, const Array& b);

/// Counts a negative axis from the end. Throws AxisError if it is out of range.
size_t normalize_axis(std::string_view op, int64_t axis, size_t rank);

}  // namespace mk
