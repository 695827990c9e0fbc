// What the subspace iterations of a graph and of a stack share.
#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <utility>

#include "sbmkit/embedding.hpp"
#include "sbmkit/support/packs.hpp"

namespace sbmkit::subspace {

inline constexpr int width = Embedding::width;

/// One node's coordinates: a cache line, held as two vector registers.
struct alignas(64) Row {
  Floats low{};
  Floats high{};

  SBMKIT_INLINE void store(float* to) const {
    store_pack(to, low);
    store_pack(to + width / 2, high);
  }
  SBMKIT_INLINE void add(const float* row, float times = 1) {
    low += load_pack<Floats>(row) * times;
    high += load_pack<Floats>(row + width / 2) * times;
  }
  SBMKIT_INLINE float& operator[](std::size_t at) { return reinterpret_cast<float*>(this)[at]; }
  SBMKIT_INLINE float operator[](std::size_t at) const {
    return reinterpret_cast<const float*>(this)[at];
  }
};

// A compiler's own vector of this width is slow where registers are half as wide.
#define SBMKIT_ROW_OPERATOR(sign)                                  \
  SBMKIT_INLINE Row operator sign(const Row& a, const Row& b) {    \
    return {a.low sign b.low, a.high sign b.high};                 \
  }                                                                \
  SBMKIT_INLINE Row operator sign(const Row& a, float b) {         \
    return {a.low sign b, a.high sign b};                          \
  }                                                                \
  SBMKIT_INLINE Row operator sign(float a, const Row& b) {         \
    return {a sign b.low, a sign b.high};                          \
  }                                                                \
  template <class Other>                                           \
  SBMKIT_INLINE void operator sign## = (Row & a, const Other& b) { \
    a = a sign b;                                                  \
  }
SBMKIT_ROW_OPERATOR(+)
SBMKIT_ROW_OPERATOR(-)
SBMKIT_ROW_OPERATOR(*)
SBMKIT_ROW_OPERATOR(/)
#undef SBMKIT_ROW_OPERATOR

using Square = std::array<std::array<float, width>, width>;

using Vector = std::array<double, width>;
using Gram = std::array<Vector, width>;

/// The growth that noise does not reach. Its edge is blurred by about n^(-1/3).
inline double standing_out(double n) {
  return 1.02 + 0.6 / std::cbrt(n);
}

/// Gram-Schmidt, carried out on the Gram matrix: the transform of a row, and each coordinate's
/// length before it is scaled. A dependent coordinate is set to zero.
std::pair<Square, Vector> orthonormalising(const Gram& gram);

/// Calls `advance`, which returns the factor by which each coordinate grew, until it is clear how
/// many outgrow the noise's `radius`. The result has no coordinates yet. If `brief`, it stops
/// before a weak direction could surface.
Embedding iterate(const std::function<Vector()>& advance, double radius, double n, double n_edges,
                  bool brief);

}  // namespace sbmkit::subspace
