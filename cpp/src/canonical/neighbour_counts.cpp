#include "sbmkit/canonical/neighbour_counts.hpp"

namespace sbmkit::canonical {

BitCounts::BitCounts(const Posterior& posterior, const Labels& labels)
    : matrix_(&posterior.matrix),
      n_blocks_(posterior.n_blocks()),
      members_(static_cast<std::size_t>(padded(n_blocks_)) * matrix_->words, 0),
      row_(padded(n_blocks_)) {
  for (std::size_t node = 0; node < labels.size(); ++node) toggle(node, labels[node]);
}

bool CachedCounts::suits(const Posterior& posterior) {
  const Count entries = Count{posterior.n_nodes()} * posterior.n_blocks();
  if (entries > (Count{1} << 24U) + 16 * posterior.graph.n_edges()) return false;
  for (Node node = 0; node < posterior.n_nodes(); ++node) {
    if (posterior.adjacency.degree(node) > UINT16_MAX) return false;
  }
  return true;
}

CachedCounts::CachedCounts(const Posterior& posterior, const Labels& labels, Control& control)
    : adjacency_(&posterior.adjacency), stride_(posterior.n_blocks()) {
  const std::size_t entries = labels.size() * stride_ + 3;  // The last row is read to a whole pack.
  require_memory(2.0 * static_cast<double>(entries), "the table of neighbour counts");
  counts_.assign(entries, 0);
  for (Node node = 0; node < posterior.n_nodes(); ++node) {
    if (node % 1024 == 0) control.check();
    std::uint16_t* counts = &counts_[node * stride_];
    for (const Node neighbour : adjacency_->row(node)) ++counts[labels[neighbour]];
  }
}

}  // namespace sbmkit::canonical
