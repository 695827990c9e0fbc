#include "io/decimal.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <string>

namespace sbmkit {
namespace {

using Wide = unsigned __int128;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
// The most digits, and the highest power of five, that 64 bits hold.
constexpr int most_digits = 19;
constexpr int highest_power = 27;

constexpr auto powers_of_five = [] {
  std::array<std::uint64_t, highest_power + 1> powers{1};
  for (int power = 1; power <= highest_power; ++power) powers[power] = 5 * powers[power - 1];
  return powers;
}();

double power_of_two(std::int64_t power) {
  const auto bits = static_cast<std::uint64_t>(1023 + power) << 52U;
  double value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// digits * 10^power, with one rounding.
double scaled(std::uint64_t digits, std::int64_t power) {
  if (digits == 0 || power == 0) return static_cast<double>(digits);
  const std::uint64_t fives = powers_of_five[std::abs(power)];
  if (power > 0) return static_cast<double>(Wide{digits} * fives) * power_of_two(power);
  if ((digits | fives) >> 53U == 0) {
    return static_cast<double>(digits) / static_cast<double>(fives) * power_of_two(power);
  }
  // The quotient has 62 bits or more, so its last can stand for the remainder.
  const int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(fives);
  const Wide dividend = Wide{digits} << static_cast<unsigned>(shift);
  const auto quotient = static_cast<std::uint64_t>(dividend / fives);
  const bool inexact = Wide{quotient} * fives != dividend;
  return static_cast<double>(quotient | std::uint64_t{inexact}) * power_of_two(power - shift);
}

// Without its decimal point, a number reads the same in every locale.
double scaled_slowly(std::string_view whole, std::string_view fraction, std::int64_t power) {
  const std::string text = std::string(whole).append(fraction) + 'e' + std::to_string(power);
  const double value = std::strtod(text.c_str(), nullptr);
  const bool underflows = value == 0 && text[text.find_first_not_of('0')] != 'e';
  return underflows || std::isinf(value) ? not_a_number : value;
}

bool take(std::string_view& text, char mark) {
  if (text.empty() || text.front() != mark) return false;
  text.remove_prefix(1);
  return true;
}

// Appends the leading digits to `value`, which wraps round if they are too many.
std::string_view take_digits(std::string_view& text, std::uint64_t& value) {
  std::size_t length = 0;
  for (; length < text.size() && text[length] >= '0' && text[length] <= '9'; ++length) {
    value = 10 * value + (text[length] - '0');
  }
  const std::string_view digits = text.substr(0, length);
  text.remove_prefix(length);
  return digits;
}

std::size_t leading_zeros(std::string_view digits) {
  return std::min(digits.find_first_not_of('0'), digits.size());
}

double magnitude(std::string_view text, char mark) {
  if (spells(text, "inf") || spells(text, "infinity")) return HUGE_VAL;
  std::uint64_t digits = 0;
  const std::string_view whole = take_digits(text, digits);
  const std::string_view fraction = take(text, mark) ? take_digits(text, digits) : "";
  if (whole.empty() && fraction.empty()) return not_a_number;
  auto power = -static_cast<std::int64_t>(fraction.size());
  if (take(text, 'e') || take(text, 'E')) {
    const bool negative = take(text, '-');
    if (!negative) take(text, '+');
    std::uint64_t exponent = 0;
    const std::string_view written = take_digits(text, exponent);
    if (written.empty()) return not_a_number;
    if (written.size() - leading_zeros(written) > 15) exponent = std::uint64_t{1} << 50U;
    power += (negative ? -1 : 1) * static_cast<std::int64_t>(exponent);
  }
  if (!text.empty()) return not_a_number;
  std::size_t zeros = leading_zeros(whole);
  if (zeros == whole.size()) zeros += leading_zeros(fraction);
  if (whole.size() + fraction.size() - zeros > most_digits || std::abs(power) > highest_power) {
    return scaled_slowly(whole, fraction, power);
  }
  return scaled(digits, power);
}

}  // namespace

double parse_decimal(std::string_view text, char mark) {
  const bool negative = take(text, '-');
  const double value = magnitude(text, mark);
  return negative ? -value : value;
}

bool spells(std::string_view text, std::string_view lower_case) {
  return std::equal(text.begin(), text.end(), lower_case.begin(), lower_case.end(),
                    [](char given, char letter) {
                      return given == letter || (letter >= 'a' && given == letter - 'a' + 'A');
                    });
}

}  // namespace sbmkit
