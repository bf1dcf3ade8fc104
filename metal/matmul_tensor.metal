// The matrix product on Metal 4's tensors, which each device implements with its matrix hardware.
#include <MetalPerformancePrimitives/MetalPerformancePrimitives.h>
#include <metal_tensor>

#include "blocks/tile.h"

using mpp::tensor_ops::matmul2d;
using mpp::tensor_ops::matmul2d_descriptor;

template <typename T>
using Matrix = metal::tensor<device T, metal::dextents<int, 2>, metal::tensor_inline>;

/// `count` neighbours in each of `lines` lines. The host has seen that the stride fits.
template <typename T>
inline Matrix<T> matrix_at(device const T* first, uint count, uint lines, long stride) {
  return Matrix<T>((device T*)first, metal::dextents<int, 2>(int(count), int(lines)),
                   metal::array<int, 2>{1, int(stride)});
}

template <bool AlongDepth, typename T>
inline Matrix<T> factor_at(device const T* first, FactorStrides strides, uint edge, uint depth) {
  return AlongDepth ? matrix_at(first, depth, edge, strides.edge)
                    : matrix_at(first, edge, depth, strides.depth);
}

/// Tensors know their edges, so a tile is never moved back, and need not be full.
inline Span own_span(ulong extent, ulong tile, uint size) {
  return Span{long(tile * size), 0, piece_size(extent, tile, size)};
}

/// A core's tiles share the rows evenly, so that the last is never much the lowest.
inline TilePlace find_serial_tile(constant Product& product, ulong number) {
  const ulong column = take_coordinate(number, product.tile_columns);
  const ulong row = take_coordinate(number, product.tile_rows);
  const ulong taller = product.m - product.tile_rows * product.least_tile_height;
  const Span rows = {long(row * product.least_tile_height + metal::min(row, taller)), 0,
                     product.least_tile_height + (row < taller ? 1 : 0)};
  return place_tile(product, number, rows, own_span(product.n, column, product.tile_width));
}

/// A GPU's tiles go down the columns of a band. Those that run at once then cover a square, whose
/// factors stay in the cache.
template <typename Tuning>
inline TilePlace find_tensor_tile(constant Product& product, ulong number) {
  if (Tuning::threads == 1) return find_serial_tile(product, number);
  constexpr uint kBand = 16;
  ulong band = take_coordinate(number, product.tile_rows * product.tile_columns);
  ulong column = take_coordinate(band, kBand * product.tile_columns);
  const ulong row = take_coordinate(column, piece_size(product.tile_rows, band, kBand));
  return place_tile(product, number, own_span(product.m, band * kBand + row, Tuning::rows),
                    own_span(product.n, column, Tuning::columns));
}

template <typename Tuning, bool AAlongDepth, bool BAlongDepth>
struct TensorProduct {
  static constant constexpr matmul2d_descriptor shape =
      matmul2d_descriptor(Tuning::rows, Tuning::columns, static_cast<int>(metal::dynamic_extent),
                          !AAlongDepth, BAlongDepth, false, matmul2d_descriptor::mode::multiply);

  template <typename T>
  static void run(device const T* a, device const T* b, device T* output, constant Product& product,
                  TilePlace place) {
    Matrix<T> left =
        factor_at<AAlongDepth>(a + place.at.of[kFirst], product.a, place.rows.size, place.depth);
    Matrix<T> right = factor_at<BAlongDepth>(b + place.at.of[kSecond], product.b,
                                             place.columns.size, place.depth);
    device float* partial = reinterpret_cast<device float*>(output) + place.at.of[kOutput];
    Matrix<float> part = matrix_at(partial, place.columns.size, place.rows.size, product.out_row);
    Matrix<T> whole = matrix_at(output + place.at.of[kOutput], place.columns.size, place.rows.size,
                                product.out_row);
    const bool is_part = product.parts > 1;

    if constexpr (Tuning::threads == 1) {
      // A thread could not hold its tile. The CPU adds in float whatever the destination's type.
      matmul2d<shape, metal::execution_thread> op;
      if (is_part) return op.run(left, right, part);
      op.run(left, right, whole);
    } else {
      matmul2d<shape, metal::execution_simdgroups<uint(Tuning::threads) / kSimdWidth>> op;
      auto totals = op.template get_destination_cooperative_tensor<Matrix<T>, Matrix<T>, float>();
      op.run(left, right, totals);
      if (is_part || metal::is_same_v<T, float>) return totals.store(part);
      auto results = op.template get_destination_cooperative_tensor<Matrix<T>, Matrix<T>, T>();
      MK_UNROLL
      for (ushort i = 0; i < totals.get_capacity(); ++i) {
        if (totals.is_valid_element(i)) results[i] = T(totals[i]);
      }
      results.store(whole);
    }
  }
};

template <typename T, typename Tuning>
[[max_total_threads_per_threadgroup(Tuning::threads)]] kernel void matmul_tensor(
    device const T* a, device const T* b, device T* output, constant Product& product,
    constant ulong& first_group, uint group [[threadgroup_position_in_grid]]) {
  const TilePlace place = find_tensor_tile<Tuning>(product, first_group + group);
  if (product.a.depth == 1) {
    if (product.b.depth == 1)
      return TensorProduct<Tuning, true, true>::run(a, b, output, product, place);
    return TensorProduct<Tuning, true, false>::run(a, b, output, product, place);
  }
  if (product.b.depth == 1)
    return TensorProduct<Tuning, false, true>::run(a, b, output, product, place);
  TensorProduct<Tuning, false, false>::run(a, b, output, product, place);
}

MK_KERNEL("matmul_tensor_float16", matmul_tensor<half, TensorTile>)
MK_KERNEL("matmul_tensor_bfloat16", matmul_tensor<bfloat, TensorTile>)
MK_KERNEL("matmul_tensor_float32", matmul_tensor<float, TensorTile>)
MK_KERNEL("matmul_tensor_thin_float32", matmul_tensor<float, ThinTensorTile>)
MK_KERNEL("matmul_tensor_tall_float32", matmul_tensor<float, TallTensorTile>)
MK_KERNEL("matmul_tensor_medium_float16", matmul_tensor<half, MediumTensorTile>)
MK_KERNEL("matmul_tensor_medium_bfloat16", matmul_tensor<bfloat, MediumTensorTile>)
MK_KERNEL("matmul_tensor_large_float16", matmul_tensor<half, LargeTensorTile>)
MK_KERNEL("matmul_tensor_large_bfloat16", matmul_tensor<bfloat, LargeTensorTile>)
MK_KERNEL("matmul_tensor_serial_float16", matmul_tensor<half, SerialTensorTile>)
MK_KERNEL("matmul_tensor_serial_bfloat16", matmul_tensor<bfloat, SerialTensorTile>)
MK_KERNEL("matmul_tensor_serial_float32", matmul_tensor<float, SerialTensorTile>)
