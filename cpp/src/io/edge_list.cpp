#include "sbmkit/edge_list.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

#include "io/decimal.hpp"
#include "name_index.hpp"

namespace sbmkit {
namespace {

Buffer<char> read_file(const std::string& path, Control& control) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  const auto failure = [&] {
    const int cause = errno;
    return std::system_error(cause, std::generic_category(), "cannot read " + path);
  };
  if (!file) throw failure();
  constexpr std::size_t piece = std::size_t{1} << 22U;
  Buffer<char> text;
  std::error_code is_a_pipe;
  if (const auto size = std::filesystem::file_size(path, is_a_pipe); !is_a_pipe) {
    require_memory(2.0 * static_cast<double>(size), "reading " + path);
    text.reserve(size + piece);
  }
  while (std::feof(file.get()) == 0) {
    control.check();
    const std::size_t size = text.size();
    require_memory(2.0 * static_cast<double>(size), "reading " + path);
    text.resize(size + piece);
    text.resize(size + std::fread(text.data() + size, 1, piece, file.get()));
    if (std::ferror(file.get()) != 0) throw failure();
  }
  return text;
}

// Room for lines of eight bytes, which is about the least in a large file. Unused pages are free.
Buffer<Edge> reserve_edges(std::string_view text) {
  Buffer<Edge> edges;
  edges.reserve(text.size() / 8);
  return edges;
}

void require_ends(const RowReader& rows, const EdgeLayout& layout) {
  if (!rows.field(layout.source).empty() && !rows.field(layout.target).empty()) return;
  const auto filled = std::find_if(rows.fields().begin(), rows.fields().end(),
                                   [](std::string_view field) { return !field.empty(); });
  rows.fail<MissingNode>("the row with " + excerpt(*filled) + " is no edge, as it lacks a node");
}

// networkx writes an edge's data as a dictionary: 1 2 {'weight': 3}
bool has_dictionary(const RowReader& rows) {
  return rows.field(2).substr(0, 1) == "{";
}

std::string_view weight_field(const RowReader& rows, std::size_t column) {
  if (column != 2 || !has_dictionary(rows)) return rows.field(column);
  for (; column < rows.fields().size(); ++column) {
    if (rows.field(column) != "'weight':" && rows.field(column) != "{'weight':") continue;
    std::string_view value = rows.field(column + 1);
    if (value.substr(0, 3) == "np.") value.remove_prefix(value.find('(') + 1);
    return value.substr(0, value.find_first_of(",})"));
  }
  return {};
}

bool makes_an_edge(const RowReader& rows, std::string_view weight) {
  const Sign sign = sign_of(weight);
  if (sign == Sign::negative) {
    rows.fail("the weight " + excerpt(weight) +
              " is negative, and signed networks are not supported");
  }
  return sign != Sign::zero;
}

[[noreturn]] void refuse_node(const RowReader& rows, std::string_view id, Count n_nodes) {
  rows.fail("node " + excerpt(id) + " is out of range: there are " + std::to_string(n_nodes) +
            " nodes, numbered from 0");
}

// An id may also be spelled 007 or, as numpy.savetxt does, 7.000000000000000000e+00.
Node indexed_node(const RowReader& rows, std::string_view field, Count n_nodes) {
  double id = plain_id(field);
  if (id < 0) {
    bool grouped = false;
    id = number_of(field, '.', grouped);
    if (grouped || id < 0 || id != std::floor(id)) {
      rows.fail(excerpt(field) + " is not a node id; an edge is two whole numbers from 0 up");
    }
  }
  if (id >= static_cast<double>(std::min(n_nodes, max_nodes))) refuse_node(rows, field, n_nodes);
  return static_cast<Node>(id);
}

bool is_missing(std::string_view field) {
  constexpr std::array<std::string_view, 6> words{"na", "n/a", "#n/a", "nan", "null", "none"};
  return std::any_of(words.begin(), words.end(), [&](auto word) { return spells(field, word); });
}

// The rows of an edge list, checked, without the repeats of its header.
class EdgeRows {
 public:
  EdgeRows(std::string_view text, const Dialect& dialect, const EdgeLayout& layout,
           Control& control)
      : rows(text, dialect, control), layout_(layout), decimal_(dialect.decimal) {
    for (Count row = 0; row < layout.skipped_rows && rows.next(); ++row) rows.forget_comments();
    if (layout.header) header_ = rows.fields();
  }

  bool next() {
    do {
      if (!rows.next()) return false;
    } while (rows.fields() == header_);
    require_ends(rows, layout_);
    if (rows.fields().size() > layout_.width && !has_dictionary(rows)) {
      rows.fail<ExtraFields>("there are " + std::to_string(rows.fields().size()) +
                             " fields where " + std::to_string(layout_.width) + " are expected");
    }
    return true;
  }

  std::string_view source() const { return rows.field(layout_.source); }
  std::string_view target() const { return rows.field(layout_.target); }

  /// Keeps the weight of the row, which is number `index` in the list.
  void weigh(Count index) {
    const std::string_view field = weight_field(rows, layout_.weight);
    if (field.empty()) return;
    const double weight = number_of(field, decimal_, grouped_);
    if (std::isnan(weight)) {
      if (is_missing(field)) {
        not_available_.push_back(index);
        return;
      }
      rows.fail<NotANumber>("the weight " + excerpt(field) + " is not a number");
    }
    weights_.resize(index, std::nan(""));
    weights_.push_back(weight);
  }

  void finish(ListedEdges& listed) {
    if (!weights_.empty()) weights_.resize(listed.edges.size(), std::nan(""));
    listed.weights = std::move(weights_);
    listed.not_available = std::move(not_available_);
    listed.grouped = grouped_;
    listed.doubtful_comment = rows.doubtful_comment();
  }

  RowReader rows;

 private:
  const EdgeLayout& layout_;
  std::vector<std::string_view> header_;
  char decimal_;
  Buffer<double> weights_;
  std::vector<Count> not_available_;
  bool grouped_ = false;
};

// False if the nodes are not all numbers that a table of modest size can index.
bool parse_numbered(std::string_view text, const Dialect& dialect, const EdgeLayout& layout,
                    ListedEdges& listed, Control& control) {
  EdgeRows list(text, dialect, layout, control);
  const bool two_columns_first = layout.source == 0 && layout.target == 1;
  Buffer<Edge> edges = reserve_edges(text);
  Node largest = -1;
  while (true) {
    IdPair ids = two_columns_first ? list.rows.next_plain_pair() : IdPair();
    if (!ids) {
      if (!list.next()) break;
      ids = {plain_id(list.source()), plain_id(list.target())};
      if (ids.first < 0 || ids.second < 0) return false;
      list.weigh(static_cast<Count>(edges.size()));
    }
    largest = std::max({largest, ids.first, ids.second});
    edges.emplace_back() = {ids.first, ids.second};
  }
  const auto n_edges = static_cast<Count>(edges.size());
  if (largest > 8 * n_edges + 65536) return false;

  std::vector<char> seen(largest + 1, 0);
  control.for_ranges(n_edges, 1U << 18U, [&](Count begin, Count end) {
    for (Count index = begin; index < end; ++index) {
      seen[edges[index].low] = seen[edges[index].high] = 1;
    }
  });
  std::vector<Node> rank(seen.size());
  for (Node id = 0; id <= largest; ++id) {
    rank[id] = static_cast<Node>(listed.ids.size());
    if (seen[id] != 0) listed.ids.push_back(id);
  }
  if (listed.ids.size() < seen.size()) NameIndex::renumber(edges, rank, control);
  listed.edges = std::move(edges);
  list.finish(listed);
  return true;
}

}  // namespace

Graph parse_indexed_edge_list(std::string_view text, Count n_nodes, Control& control) {
  RowReader rows(text, Dialect(), control);
  Buffer<Edge> edges = reserve_edges(text);
  while (true) {
    while (const IdPair ids = rows.next_plain_pair()) {
      const Node larger = std::max(ids.first, ids.second);
      if (larger >= n_nodes) refuse_node(rows, std::to_string(larger), n_nodes);
      edges.emplace_back() = {ids.first, ids.second};
    }
    if (!rows.next()) break;
    if (spells(rows.field(0), "source") && spells(rows.field(1), "target")) continue;
    require_ends(rows, EdgeLayout());
    const Edge edge{indexed_node(rows, rows.field(0), n_nodes),
                    indexed_node(rows, rows.field(1), n_nodes)};
    if (makes_an_edge(rows, weight_field(rows, 2))) edges.push_back(edge);
  }
  return {n_nodes, std::move(edges), control};
}

Graph read_indexed_edge_list(const std::string& path, Count n_nodes, Control& control) {
  const Buffer<char> text = read_file(path, control);
  try {
    return parse_indexed_edge_list({text.data(), text.size()}, n_nodes, control);
  } catch (const BadRow& error) {
    throw BadRow(path + ", " + error.what());
  }
}

ListedEdges parse_edge_list(std::string_view text, const Dialect& dialect, const EdgeLayout& layout,
                            Control& control) {
  ListedEdges listed;
  if (parse_numbered(text, dialect, layout, listed, control)) return listed;
  EdgeRows list(text, dialect, layout, control);
  NameIndex index(control);
  for (Count row = 0; list.next(); ++row) {
    list.weigh(row);
    index.add_edge(list.source(), list.target());
  }
  listed.names = index.finish(listed.edges);
  list.finish(listed);
  return listed;
}

ListedEdges parse_matrix(std::string_view text, const Dialect& dialect, Count skipped_rows,
                         std::size_t first_column, Node n_columns, Control& control) {
  RowReader rows(text, dialect, control);
  for (Count row = 0; row < skipped_rows && rows.next();) ++row;
  ListedEdges listed;
  bool filled_above = false;
  bool filled_below = false;
  bool has_zeros = false;
  for (Node row = 0; rows.next(); ++row) {
    if (rows.fields().size() > first_column + n_columns) {
      rows.fail("this row does not fit a matrix of " + std::to_string(n_columns) + " columns");
    }
    listed.names.emplace_back(rows.field(first_column - 1));
    if (has_zeros && rows.fields().size() <= first_column) listed.unfilled_line = rows.line();
    for (std::size_t place = first_column; place < rows.fields().size(); ++place) {
      const auto column = static_cast<Node>(place - first_column);
      const std::string_view cell = rows.fields()[place];
      if (cell.empty()) continue;
      filled_above |= column > row;
      filled_below |= column < row;
      const bool is_bit = cell == "0" || cell == "1";
      const double weight =
          is_bit ? cell[0] - '0' : number_of(cell, dialect.decimal, listed.grouped);
      if (std::isnan(weight) && !is_missing(cell)) {
        listed.unfilled_line = rows.line();
        // People fill the diagonal with "-" or "x".
        if (row == column && sign_of(cell) == Sign::not_a_number) continue;
        rows.fail<NotANumber>("the cell " + excerpt(cell) + " is not a number");
      }
      has_zeros |= weight == 0;
      if (weight == 0) continue;
      listed.edges.push_back({row, column});
      listed.weights.push_back(weight);
    }
  }
  listed.is_triangle = filled_above != filled_below;
  return listed;
}

}  // namespace sbmkit
