// Edge lists and adjacency matrices as text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sbmkit/control.hpp"
#include "sbmkit/graph.hpp"
#include "sbmkit/io/text_table.hpp"

namespace sbmkit {

/// Reads a file or pipe with two ids from 0 to n_nodes - 1 on each line, below an optional
/// "source target" header. A number in the third column is a weight: 0 is no edge, and a negative
/// one is refused. Errors are one line that names the file, and the line if there is one.
Graph read_indexed_edge_list(const std::string& path, Count n_nodes, Control& control);

/// The same from text in memory. Throws BadRow.
Graph parse_indexed_edge_list(std::string_view text, Count n_nodes, Control& control);

/// Where the edges are in a table. Columns count from 0.
struct EdgeLayout {
  static constexpr std::size_t absent = -1;

  Count skipped_rows = 0;  ///< Titles and the header.
  bool header = false;     ///< Whether the last skipped row is one; its repeats are skipped too.
  std::size_t source = 0;
  std::size_t target = 1;
  std::size_t weight = absent;
  std::size_t width = absent;  ///< A row with more fields is refused.
};

/// Edges as they were listed, between indices into `ids` or, if that is empty, into `names`.
struct ListedEdges {
  Buffer<Edge> edges;
  std::vector<Node> ids;
  std::vector<std::string> names;
  std::vector<Count> not_available;  ///< The rows of a list whose weight is NA.
  Buffer<double> weights;            ///< Empty if there are none. NaN for a row that has none.
  bool grouped = false;              ///< Whether a weight marks its thousands.
  bool is_triangle = false;          ///< Whether a matrix is blank on one side of its diagonal.
  /// The last line that suits only an adjacency matrix, or 0: it has a mark on the diagonal,
  /// or no cells although zeros are written out.
  Count unfilled_line = 0;
  Count doubtful_comment = 0;  ///< See RowReader::doubtful_comment.
};

/// Nodes may have any names, and come out sorted: as `ids` if all are small, closely spaced
/// numbers, and otherwise as `names`. Throws BadRow.
ListedEdges parse_edge_list(std::string_view text, const Dialect& dialect, const EdgeLayout& layout,
                            Control& control);

/// Edges from row to column for the cells that are neither empty nor zero; NA gives NaN. Each row
/// has up to `n_columns` cells from `first_column` on; `names` holds each row's field before them.
/// Throws BadRow.
ListedEdges parse_matrix(std::string_view text, const Dialect& dialect, Count skipped_rows,
                         std::size_t first_column, Node n_columns, Control& control);

}  // namespace sbmkit
