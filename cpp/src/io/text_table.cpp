#include "sbmkit/io/text_table.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "io/decimal.hpp"
#include "sbmkit/support/memory.hpp"

namespace sbmkit {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr std::string_view minus_sign = "\xE2\x88\x92";
constexpr std::ptrdiff_t bytes_between_reports = 1U << 20U;
constexpr std::size_t max_fields = 10'000'000;

bool is_digit(char byte) {
  return byte >= '0' && byte <= '9';
}

bool drop_prefix(std::string_view& text, std::string_view prefix) {
  if (text.substr(0, prefix.size()) != prefix) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool drop_suffix(std::string_view& text, std::string_view suffix) {
  if (text.size() < suffix.size() || text.substr(text.size() - suffix.size()) != suffix) {
    return false;
  }
  text.remove_suffix(suffix.size());
  return true;
}

// Reads up to eight digits at once from eight readable bytes. Returns how many there were,
// or 0 if they start with a needless zero.
int read_digits(const char* text, Node& value) {
  std::uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
  word = __builtin_bswap64(word);
#endif
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  word ^= each_byte * '0';
  const std::uint64_t others = ((word + each_byte * 0x76) | word) & each_byte * 0x80;
  const int length = others == 0 ? 8 : __builtin_ctzll(others) / 8;
  if (length == 0 || (*text == '0' && length > 1)) return 0;
  word <<= 64U - 8U * static_cast<unsigned>(length);
  word = (word * 10 + (word >> 8U)) & 0x00FF00FF00FF00FFU;
  word = (word * 100 + (word >> 16U)) & 0x0000FFFF0000FFFFU;
  value = static_cast<Node>((word * 10000 + (word >> 32U)) & 0xFFFFFFFFU);
  return length;
}

}  // namespace

RowReader::RowReader(std::string_view text, const Dialect& dialect, Control& control)
    : begin_(text.data()),
      position_(begin_),
      end_(begin_ + text.size()),
      last_report_(begin_),
      control_(control),
      blanks_separate_(dialect.separators.find(' ') != std::string::npos) {
  kinds_['"'] = kinds_[0xC2] = kinds_[0xEF] = unusual;
  for (const unsigned char byte : dialect.comments) kinds_[byte] = comment;
  kinds_[' '] = kinds_['\t'] = blank;
  for (const unsigned char byte : dialect.separators) {
    kinds_[byte] = blanks_separate_ && kinds_[byte] == blank ? separator | blank : separator;
  }
  kinds_['\n'] = kinds_['\r'] = line_end;
}

bool RowReader::next() {
  fields_.clear();
  while (fields_.empty() && position_ != end_) {
    if (position_ - last_report_ > bytes_between_reports) {
      last_report_ = position_;
      control_.report(static_cast<double>(position_ - begin_) / static_cast<double>(end_ - begin_));
    }
    row_line_ = line_;
    skip_blanks();
    if (at(comment)) {
      skip_comment();
    } else {
      split_line();
    }
    finish_line();
  }
  return !fields_.empty();
}

IdPair RowReader::next_plain_pair() {
  constexpr std::ptrdiff_t longest = 8 + 1 + 8 + 2;
  if (end_ - position_ < longest || position_ - last_report_ > bytes_between_reports) return {};
  Node first = 0;
  Node second = 0;
  const char* gap = position_ + read_digits(position_, first);
  if (gap == position_ || !is(*gap, separator)) return {};
  const char* stop = gap + 1 + read_digits(gap + 1, second);
  if (stop == gap + 1) return {};
  if (*stop == '\r') ++stop;
  if (*stop != '\n') return {};
  position_ = stop + 1;
  row_line_ = line_++;
  return {first, second};
}

void RowReader::open_dictionary() {
  if (field(2).substr(0, 2) != "{'" && field(2) != "{}") return;
  constexpr std::string_view key = "'weight':";
  std::string_view value;
  for (std::size_t column = 2; column < fields_.size(); ++column) {
    const std::size_t place = field(column).find(key);
    if (place == std::string_view::npos) continue;
    value = field(column).substr(place + key.size());
    if (!drop_prefix(value, " ")) value = field(column + 1);
  }
  if (drop_prefix(value, "np.")) value.remove_prefix(value.find('(') + 1);
  fields_[2] = value.substr(0, value.find_first_of(",})"));
  fields_.resize(fields_[2].empty() ? 2 : 3);
}

void RowReader::skip_blanks() {
  while (true) {
    while (at(blank)) ++position_;
    if (position_ == end_ || static_cast<unsigned char>(*position_) < 0x80) return;
    // Files that were joined end to end have a byte order mark at the start of each part.
    std::string_view rest(position_, end_ - position_);
    if (!drop_prefix(rest, byte_order_mark) && !drop_prefix(rest, no_break_space)) return;
    position_ = rest.data();
  }
}

void RowReader::skip_comment() {
  const char* start = ++position_;
  while (position_ != end_ && !at(line_end)) ++position_;
  if (doubtful_comment_ != 0 || start == position_ || is(*start, blank | separator | comment)) {
    return;
  }
  if (std::any_of(start, position_, [&](char byte) { return is(byte, separator); })) {
    doubtful_comment_ = line_;
  }
}

void RowReader::finish_line() {
  while (position_ != end_ && !at(line_end)) ++position_;
  if (position_ == end_) return;
  const bool is_crlf = *position_ == '\r' && position_ + 1 != end_ && position_[1] == '\n';
  position_ += is_crlf ? 2 : 1;
  ++line_;
}

// A shortcut through fields of ordinary bytes, one separator apart. It stops before any other
// field, or at the end of the line.
void RowReader::skim_fields() {
  const char* start = position_;
  const char* const last = end_ - 1;
  for (const char* stop = start; fields_.size() < max_fields; start = stop) {
    while (stop < last && !is(*stop, ~0U)) ++stop;
    if (stop == start || stop >= last) break;
    const bool goes_on = is(*stop, separator) && !is(stop[1], ~0U);
    if (!is(*stop, line_end) && (!goes_on || (blanks_separate_ && *stop == ','))) break;
    fields_.emplace_back(start, stop - start);
    stop += goes_on ? 1 : 0;
  }
  position_ = start;
}

void RowReader::split_line() {
  bool has_commas = false;
  while (position_ != end_) {
    skim_fields();
    if (at(line_end)) break;
    if (fields_.size() >= max_fields) fail<TooLarge>("a row may have at most 10,000,000 fields");
    // Names may start with a comment mark, so before the third field it must stand alone.
    if (blanks_separate_ && at(comment) &&
        (fields_.size() >= 2 || position_ + 1 == end_ || is(position_[1], blank | line_end))) {
      break;
    }
    // In "1 2 0,5" the comma is a decimal mark, even if commas may separate other rows.
    const bool keeps_commas = blanks_separate_ && fields_.size() >= 2 && !has_commas;
    fields_.push_back(*position_ == '"' ? quoted_field() : bare_field(keeps_commas));
    if (blanks_separate_) skip_blanks();
    if (at(separator)) {
      has_commas |= *position_++ == ',';
      skip_blanks();
    } else if (!blanks_separate_) {
      break;
    }
    if (fields_.size() % bytes_between_reports == 0) control_.check();
  }
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
}

std::string_view RowReader::bare_field(bool keeps_commas) {
  const char* start = position_;
  const char* stop = start;
  while (stop != end_ && (!is(*stop, separator | line_end) || (keeps_commas && *stop == ',')))
    ++stop;
  position_ = stop;
  std::string_view field(start, stop - start);
  if (!blanks_separate_ && !field.empty() && is_digit(*start)) {
    // A number may be followed by a remark, as in "1,2 # met at work".
    const char* digits_end = std::find_if_not(start, stop, is_digit);
    const char* mark = std::find_if(digits_end, stop, [&](char byte) { return !is(byte, blank); });
    if (mark != digits_end && mark != stop && *mark == '#' && is(*mark, comment)) {
      position_ = mark;
      return field.substr(0, digits_end - start);
    }
  }
  while (!field.empty()) {
    if (is(field.back(), blank)) {
      field.remove_suffix(1);
    } else if (!drop_suffix(field, no_break_space)) {
      break;
    }
  }
  return field;
}

std::string_view RowReader::quoted_field() {
  const char* start = ++position_;
  bool escaped = false;
  for (;; ++position_) {
    if (position_ == end_) fail("a quote is opened and never closed");
    const char following = position_ + 1 == end_ ? '\0' : position_[1];
    if (*position_ == '"') {
      if (following != '"') break;
      escaped = true;
      ++position_;
    } else if (at(line_end) && !(*position_ == '\r' && following == '\n')) {
      ++line_;
    }
  }
  const std::string_view field(start, position_ - start);
  const char* closed = ++position_;
  skip_blanks();
  const bool parted = position_ != closed && (blanks_separate_ || at(comment));
  if (position_ != end_ && !at(separator | line_end) && !parted) {
    fail("text follows the closing quote of " + excerpt(field));
  }
  if (!escaped) return field;
  std::string& plain = unescaped_.emplace_back();
  for (std::size_t index = 0; index < field.size(); index += field[index] == '"' ? 2 : 1) {
    plain += field[index];
  }
  return plain;
}

Node plain_id(std::string_view field) {
  if (field.empty() || field.size() > 9 || (field[0] == '0' && field.size() > 1)) return -1;
  Node value = 0;
  for (const char byte : field) {
    if (!is_digit(byte)) return -1;
    value = 10 * value + (byte - '0');
  }
  return value;
}

double number_of(std::string_view field, char decimal, bool& grouped) {
  if (const double value = parse_decimal(field, decimal); !std::isnan(value)) return value;
  if (field.empty() || (field[0] >= 'A' && field[0] <= 'z')) return std::nan("");
  std::string plain = drop_prefix(field, "-") || drop_prefix(field, minus_sign) ? "-" : "";
  if (plain.empty()) drop_prefix(field, "+");
  const char thousands = decimal == '.' ? ',' : '.';
  const std::string_view whole = field.substr(0, field.find(decimal));
  const bool has_groups = whole.find(thousands) != std::string_view::npos;
  for (std::size_t place = 0; place < whole.size(); ++place) {
    const bool is_mark = has_groups && place > 0 && (whole.size() - place) % 4 == 0;
    if (is_mark != (whole[place] == thousands) || (is_mark && whole[0] == '0')) return std::nan("");
    if (!is_mark) plain += whole[place];
  }
  if (whole.size() < field.size()) plain.append(".").append(field.substr(whole.size() + 1));
  grouped |= has_groups;
  return parse_decimal(plain);
}

double any_number(std::string_view field) {
  bool grouped = false;
  const double value = number_of(field, '.', grouped);
  return std::isnan(value) ? number_of(field, ',', grouped) : value;
}

std::string excerpt(std::string_view field) {
  constexpr std::size_t longest = 40;
  constexpr std::string_view hex = "0123456789abcdef";
  std::string text = "'";
  for (const unsigned char byte : field.substr(0, longest)) {
    if (byte >= ' ' && byte <= '~') {
      text += static_cast<char>(byte);
    } else {
      text += {'\\', 'x', hex[byte / 16], hex[byte % 16]};
    }
  }
  return text + (field.size() > longest ? "...'" : "'");
}

}  // namespace sbmkit
