// Decimal text as a double. libc++ lacks std::from_chars for this, and strtod heeds the locale.
#pragma once

#include <string_view>

namespace sbmkit {

/// The double nearest to text such as -1.5e3 or inf. NaN for any other text, and for a number that
/// is too large or too small for a double.
double parse_decimal(std::string_view text, char mark = '.');

/// Whether the text is this word, in any letter case.
bool spells(std::string_view text, std::string_view lower_case);

}  // namespace sbmkit
