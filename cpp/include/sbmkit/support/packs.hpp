// Packs of numbers that fill a 256-bit register, and arithmetic that is the same on any processor.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "sbmkit/support/simd.hpp"

namespace sbmkit {

using Doubles = double __attribute__((vector_size(32)));
using Floats = float __attribute__((vector_size(32)));
using Ints = std::int32_t __attribute__((vector_size(32)));
using Words = std::uint32_t __attribute__((vector_size(32)));
using Shorts = std::uint16_t __attribute__((vector_size(32)));

template <class Pack, class Element>
SBMKIT_INLINE Pack load_pack(const Element* first) {
  Pack pack;
  std::memcpy(&pack, first, sizeof(Pack));
  return pack;
}

template <class Pack, class Element>
SBMKIT_INLINE void store_pack(Element* first, const Pack& pack) {
  std::memcpy(first, &pack, sizeof(Pack));
}

template <class Pack>
SBMKIT_INLINE Pack larger(const Pack& a, const Pack& b) {
  return a > b ? a : b;
}

/// A bit for each lane in which a comparison holds.
SBMKIT_INLINE unsigned lanes_set(const Ints& holds) {
#ifdef __x86_64__
  using Half = float __attribute__((vector_size(16)));
  std::array<Half, 2> halves{};
  std::memcpy(halves.data(), &holds, sizeof(holds));
  return __builtin_ia32_movmskps(halves[0]) + 16 * __builtin_ia32_movmskps(halves[1]);
#else
  unsigned bits = 0;
  for (unsigned lane = 0; lane < 8; ++lane) bits |= static_cast<unsigned>(holds[lane]) & 1U << lane;
  return bits;
#endif
}

SBMKIT_INLINE double sum_of(const Doubles& pack) {
  return (pack[0] + pack[2]) + (pack[1] + pack[3]);
}

SBMKIT_INLINE float sum_of(const Floats& pack) {
  return ((pack[0] + pack[4]) + (pack[2] + pack[6])) + ((pack[1] + pack[5]) + (pack[3] + pack[7]));
}

/// log(1 + x) for finite x >= 0, to 13 digits however small x is.
SBMKIT_INLINE Doubles log_one_plus(const Doubles& x) {
  using Bits = std::uint64_t __attribute__((vector_size(32)));
  const Doubles sum = 1 + x;
  // 1 + x is a power of two times a number within a factor of sqrt(2) of 1.
  const Bits exponent = reinterpret_cast<Bits>(sum * 1.4142135623730951) >> 52U;
  const auto power = reinterpret_cast<Doubles>(exponent << 52U);
  const Doubles twos = reinterpret_cast<Doubles>(exponent | 0x4330000000000000U) - (0x1p52 + 1023);
  const Doubles s = (x + (1 - power)) / (sum + power);
  const Doubles s2 = s * s;
  const Doubles s4 = s2 * s2;
  const Doubles low = (2 + s2 * (2.0 / 3)) + s4 * (2.0 / 5 + s2 * (2.0 / 7));
  const Doubles high = (2.0 / 9 + s2 * (2.0 / 11)) + s4 * (2.0 / 13 + s2 * (2.0 / 15));
  return twos * 0.6931471805599453 + s * (low + s4 * s4 * high);
}

/// exp(x) for x <= 0, to 13 digits; 0 where it would be lost when added to 1.
SBMKIT_INLINE Doubles exp_of_gap(const Doubles& x) {
  using Bits = std::uint64_t __attribute__((vector_size(32)));
  // Adding this rounds to a whole number, and leaves it in the low bits as a biased exponent.
  constexpr double rounder = 0x1.8p52 + 1023;
  const Doubles rounded = x * 1.4426950408889634 + rounder;
  const Doubles r = x - (rounded - rounder) * 0.6931471805599453;
  const Doubles r2 = r * r;
  const Doubles r4 = r2 * r2;
  const Doubles low = (1 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
  const Doubles middle = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
  const Doubles high =
      (1.0 / 40320 + r * (1.0 / 362880)) + r2 * (1.0 / 3628800 + r * (1.0 / 39916800));
  const auto power = reinterpret_cast<Doubles>(reinterpret_cast<Bits>(rounded) << 52U);
  return x > -37 ? (low + r4 * middle + r4 * r4 * high) * power : Doubles{};
}

/// The same to 6 digits.
SBMKIT_INLINE Floats exp_of_gap(const Floats& x) {
  constexpr float rounder = 0x1.8p23F + 127;
  const Floats rounded = x * 1.44269504F + rounder;
  const Floats r = x - (rounded - rounder) * 0.693147181F;
  const Floats r2 = r * r;
  const Floats low = (1 + r) + r2 * (1.0F / 2 + r * (1.0F / 6));
  const Floats high = (1.0F / 24 + r * (1.0F / 120)) + r2 * (1.0F / 720);
  const auto power = reinterpret_cast<Floats>(reinterpret_cast<Words>(rounded) << 23U);
  return x > -17 ? (low + r2 * r2 * high) * power : Floats{};
}

}  // namespace sbmkit
