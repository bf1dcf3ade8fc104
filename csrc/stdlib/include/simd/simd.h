// The names that headers shared between an application and its shaders use for Metal's types.
#pragma once

#include "../metal_stdlib"

namespace simd = metal;

// clang-format off
#define MK_SIMD_VECTOR(type) using simd_##type = type; using vector_##type = type;
#define MK_SIMD_VECTORS(T) MK_SIMD_VECTOR(T##2) MK_SIMD_VECTOR(T##3) MK_SIMD_VECTOR(T##4)
MK_SIMD_VECTORS(char) MK_SIMD_VECTORS(uchar) MK_SIMD_VECTORS(short) MK_SIMD_VECTORS(ushort)
MK_SIMD_VECTORS(int) MK_SIMD_VECTORS(uint) MK_SIMD_VECTORS(long) MK_SIMD_VECTORS(ulong)
MK_SIMD_VECTORS(half) MK_SIMD_VECTORS(float)

#define MK_SIMD_MATRIX(type) using simd_##type = metal::type; using matrix_##type = metal::type;
#define MK_SIMD_MATRICES(T) MK_SIMD_MATRIX(T##x2) MK_SIMD_MATRIX(T##x3) MK_SIMD_MATRIX(T##x4)
MK_SIMD_MATRICES(half2) MK_SIMD_MATRICES(half3) MK_SIMD_MATRICES(half4)
MK_SIMD_MATRICES(float2) MK_SIMD_MATRICES(float3) MK_SIMD_MATRICES(float4)

#undef MK_SIMD_MATRICES
#undef MK_SIMD_MATRIX
#undef MK_SIMD_VECTORS
#undef MK_SIMD_VECTOR
    // clang-format on
