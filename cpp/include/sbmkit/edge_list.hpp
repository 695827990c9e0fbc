// Edge lists of nodes that are numbered from 0.
#pragma once

#include <string>
#include <string_view>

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

}  // namespace sbmkit
