// The tokenizer behind edge lists, adjacency matrices and label files.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "sbmkit/control.hpp"
#include "sbmkit/support/types.hpp"

namespace sbmkit {

struct Dialect {
  /// Each of these ends a field. If one is the space, a run of blanks counts once.
  std::string separators = " \t,;";
  /// A line that starts with one of these is skipped.
  std::string comments = "#%";
  /// The point or the comma. The other one may group thousands.
  char decimal = '.';
};

/// A row that cannot be read. The message starts with "line N: ".
class BadRow : public std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// A row with more fields than its table has columns.
class ExtraFields : public BadRow {
  using BadRow::BadRow;
};

/// Two node ids, or none. Unlike a std::optional, it is returned in one register.
struct IdPair {
  Node first = -1;
  Node second = -1;
  explicit operator bool() const { return first >= 0; }
};

/// Splits UTF-8 text into rows of fields, with any line ending and double quotes as in CSV.
/// Blanks around a field, empty fields at the end of a row, and empty rows are left out.
class RowReader {
 public:
  /// The text must outlive the reader, and the reader its fields.
  RowReader(std::string_view text, const Dialect& dialect, Control& control);

  /// Moves to the next row; false at the end of the text.
  bool next();
  /// Takes the next line if it is just two small numbers as `plain_id` reads them.
  /// A shortcut for what `next` does, which leaves `fields` as they were.
  IdPair next_plain_pair();
  /// networkx writes an edge's data as in 1 2 {'weight': 3}. Leaves the weight alone in its place.
  void take_weight_from_dictionary() {
    if (!field(2).empty() && field(2)[0] == '{') open_dictionary();
  }

  const std::vector<std::string_view>& fields() const { return fields_; }
  /// Empty past the end of the row.
  std::string_view field(std::size_t column) const {
    return column < fields_.size() ? fields_[column] : std::string_view();
  }
  Count line() const { return row_line_; }
  /// The first comment since `forget_comments` that could as well be a row, as "#a,#b"; or 0.
  Count doubtful_comment() const { return doubtful_comment_; }
  void forget_comments() { doubtful_comment_ = 0; }

  template <class Error = BadRow>
  [[noreturn]] void fail(const std::string& reason) const {
    throw Error("line " + std::to_string(row_line_) + ": " + reason);
  }

 private:
  // The kinds of byte, as bits.
  static constexpr unsigned blank = 1;
  static constexpr unsigned separator = 2;
  static constexpr unsigned line_end = 4;
  static constexpr unsigned comment = 8;
  static constexpr unsigned unusual = 16;  // It may start a quote, a no-break space or a BOM.

  bool is(char byte, unsigned kinds) const {
    return (kinds_[static_cast<unsigned char>(byte)] & kinds) != 0;
  }
  bool at(unsigned kinds) const { return position_ != end_ && is(*position_, kinds); }
  void skip_blanks();
  void skip_comment();
  void finish_line();
  void open_dictionary();
  void skim_fields();
  void split_line();
  std::string_view quoted_field();
  std::string_view bare_field(bool keeps_commas);

  const char* begin_;
  const char* position_;
  const char* end_;
  const char* last_report_;
  Control& control_;
  std::array<std::uint8_t, 256> kinds_{};
  bool blanks_separate_;
  Count line_ = 1;
  Count row_line_ = 0;
  Count doubtful_comment_ = 0;
  std::vector<std::string_view> fields_;
  std::deque<std::string> unescaped_;
};

/// The value of up to nine digits with no leading zero; -1 for anything else.
Node plain_id(std::string_view field);

/// The value of a number with this decimal mark, or NaN. Sets `grouped` if it marks its thousands.
double number_of(std::string_view field, char decimal, bool& grouped);

/// The same with either decimal mark.
double any_number(std::string_view field);

/// A field in quotes, shortened and safe to print in a message.
std::string excerpt(std::string_view field);

}  // namespace sbmkit
