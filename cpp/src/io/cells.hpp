// Every cell of a table as a code of four bytes, whether it holds a number or a word.
#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "sbmkit/io/text_table.hpp"
#include "sbmkit/support/memory.hpp"

namespace sbmkit {

/// The place among the words that a negative code stands for.
constexpr Node word_of(Node code) {
  return -1 - code;
}

/// A code from 0 up is that whole number. -1 - k is `words[k]`, and first_real + k is `reals[k]`.
struct Cells {
  static constexpr Node empty = -1;  ///< The first word is "".
  static constexpr Node first_real = std::numeric_limits<Node>::min();

  Buffer<Node> codes;  ///< Row by row. A short row is filled up with empty cells.
  std::vector<std::string> words;
  Buffer<double> reals;
  Count doubtful_comment = 0;  ///< See RowReader::doubtful_comment.
};

/// Reads the rows after `skipped_rows`, with a column for each entry of `holds_names`. In a column
/// of names, 007 and 1.10 are words. Throws BadRow, and ExtraFields for a row that is too wide.
Cells parse_cells(std::string_view text, const Dialect& dialect, Count skipped_rows,
                  const std::vector<bool>& holds_names, Control& control);

/// Replaces each code by its rank among the distinct ones, and returns those: first the words in
/// byte order, then the numbers. Throws std::invalid_argument for a code that is neither.
std::vector<Node> rank_codes(Node* codes, Count size, const std::vector<std::string_view>& words,
                             Control& control);

}  // namespace sbmkit
