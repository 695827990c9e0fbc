#include "sbmkit/edge_list.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

#include "io/decimal.hpp"
#include "support/platform.hpp"

namespace sbmkit {
namespace {

Buffer<char> read_file(const std::string& path, Control& control) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(platform::open_to_read(path), close);
  const auto failure = [&] {
    const int cause = errno;
    return std::system_error(cause, std::generic_category(), "cannot read " + path);
  };
  if (!file) throw failure();
  constexpr std::size_t piece = std::size_t{1} << 22U;
  Buffer<char> text;
  std::error_code is_a_pipe;
  if (const auto size = file_size(std::filesystem::u8path(path), is_a_pipe); !is_a_pipe) {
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

bool makes_an_edge(const RowReader& rows, std::string_view weight) {
  const double value = any_number(weight);
  if (value < 0) {
    rows.fail("the weight " + excerpt(weight) +
              " is negative, and signed networks are not supported");
  }
  return value != 0;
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

}  // namespace

Graph parse_indexed_edge_list(std::string_view text, Count n_nodes, Control& control) {
  RowReader rows(text, Dialect(), control);
  Buffer<Edge> edges;
  // Lines of eight bytes are about the shortest in a large file. Unused pages are free.
  edges.reserve(text.size() / 8);
  while (true) {
    while (const IdPair ids = rows.next_plain_pair()) {
      const Node larger = std::max(ids.first, ids.second);
      if (larger >= n_nodes) refuse_node(rows, std::to_string(larger), n_nodes);
      edges.emplace_back() = {ids.first, ids.second};
    }
    if (!rows.next()) break;
    if (spells(rows.field(0), "source") && spells(rows.field(1), "target")) continue;
    if (rows.field(0).empty() || rows.field(1).empty()) {
      const std::string_view cell = rows.field(0).empty() ? rows.fields().back() : rows.field(0);
      rows.fail("the row with " + excerpt(cell) + " is no edge, as it lacks a node");
    }
    rows.take_weight_from_dictionary();
    const Edge edge{indexed_node(rows, rows.field(0), n_nodes),
                    indexed_node(rows, rows.field(1), n_nodes)};
    if (makes_an_edge(rows, rows.field(2))) edges.push_back(edge);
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

}  // namespace sbmkit
