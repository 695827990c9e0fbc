#include "sbmkit/graph.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>

namespace sbmkit {
namespace {

template <class Visit>
void visit_edges(const Buffer<Edge>& edges, Control& control, Visit visit) {
  constexpr std::size_t between_checks = std::size_t{1} << 18U;
  for (std::size_t begin = 0; begin < edges.size(); begin += between_checks) {
    control.check();
    const std::size_t end = std::min(edges.size(), begin + between_checks);
    for (std::size_t index = begin; index < end; ++index) visit(edges[index]);
  }
}

std::uint64_t sort_key(Edge edge) {
  return static_cast<std::uint64_t>(edge.low) << 32U | static_cast<std::uint32_t>(edge.high);
}

// A radix sort whose digits are narrow enough for the write positions to stay in cache.
void sort_by_end(Buffer<Edge>& edges, Buffer<Edge>& spare, Node Edge::* end, Node n_nodes,
                 Control& control) {
  unsigned bits = 1;
  while ((1U << bits) < static_cast<unsigned>(n_nodes)) ++bits;
  const unsigned passes = (bits + 10) / 11;
  const unsigned width = (bits + passes - 1) / passes;
  for (unsigned shift = 0; shift < bits; shift += width) {
    const auto digit = [&](Edge edge) {
      return (static_cast<unsigned>(edge.*end) >> shift) & ((1U << width) - 1);
    };
    std::vector<Count> position((std::size_t{1} << width) + 1, 0);
    visit_edges(edges, control, [&](Edge edge) { ++position[digit(edge) + 1]; });
    std::partial_sum(position.begin(), position.end(), position.begin());
    visit_edges(edges, control, [&](Edge edge) { spare[position[digit(edge)]++] = edge; });
    edges.swap(spare);
  }
}

Adjacency build_adjacency(Node n_nodes, const Buffer<Edge>& edges, Control& control) {
  require_memory(16.0 * n_nodes + 16.0 * static_cast<double>(edges.size()), "this graph");
  Adjacency adjacency{Buffer<Count>(std::size_t{2} + n_nodes, 0), Buffer<Node>(2 * edges.size())};
  // Shifted by one place, the offsets serve as write positions and end up as the row starts.
  Count* position = adjacency.offsets.data() + 1;
  visit_edges(edges, control, [&](Edge edge) {
    ++position[edge.low + 1];
    ++position[edge.high + 1];
  });
  std::partial_sum(position, position + n_nodes + 1, position);
  Node* neighbours = adjacency.neighbours.data();
  visit_edges(edges, control, [&](Edge edge) {
    neighbours[position[edge.low]++] = edge.high;
    neighbours[position[edge.high]++] = edge.low;
  });
  adjacency.offsets.pop_back();
  return adjacency;
}

}  // namespace

bool Adjacency::connected(Node a, Node b) const {
  return std::binary_search(row(a).begin(), row(a).end(), b);
}

Graph::Graph(Count n_nodes, Buffer<Edge> edges, Control& control) : edges_(std::move(edges)) {
  if (n_nodes < 0) throw std::invalid_argument("the number of nodes is negative");
  if (n_nodes > max_nodes) {
    throw TooLarge("a graph has at most " + std::to_string(max_nodes) + " nodes");
  }
  n_nodes_ = static_cast<Node>(n_nodes);

  std::size_t kept = 0;
  std::uint64_t previous = 0;
  bool sorted = true;
  visit_edges(edges_, control, [&](Edge given) {
    const Edge edge{std::min(given.low, given.high), std::max(given.low, given.high)};
    if (edge.low < 0 || edge.high >= n_nodes_) {
      throw std::invalid_argument("an edge names node " +
                                  std::to_string(edge.low < 0 ? edge.low : edge.high) +
                                  ", outside a graph of " + std::to_string(n_nodes) + " nodes");
    }
    if (edge.low == edge.high) return;
    sorted &= previous <= sort_key(edge);
    previous = sort_key(edge);
    edges_[kept++] = edge;
  });
  dropped_loops_ = static_cast<Count>(edges_.size() - kept);
  edges_.resize(kept);

  if (!sorted) {
    Buffer<Edge> spare(kept);
    sort_by_end(edges_, spare, &Edge::high, n_nodes_, control);
    sort_by_end(edges_, spare, &Edge::low, n_nodes_, control);
  }
  const auto same = [](Edge a, Edge b) { return sort_key(a) == sort_key(b); };
  edges_.erase(std::unique(edges_.begin(), edges_.end(), same), edges_.end());
  merged_repeats_ = static_cast<Count>(kept - edges_.size());
}

Graph Graph::from_sorted(Node n_nodes, Buffer<Edge> edges) {
  Graph graph;
  graph.n_nodes_ = n_nodes;
  graph.edges_ = std::move(edges);
  return graph;
}

const Adjacency& Graph::adjacency(Control& control) const {
  // No lock is held while building, since a fork at that moment would leave it held for good.
  auto kept = std::atomic_load(&adjacency_);
  if (kept) return *kept;
  const auto built = std::make_shared<const Adjacency>(build_adjacency(n_nodes_, edges_, control));
  return std::atomic_compare_exchange_strong(&adjacency_, &kept, built) ? *built : *kept;
}

void check_labels(const Labels& labels, Count n_nodes, Count n_blocks) {
  if (static_cast<Count>(labels.size()) != n_nodes) {
    throw std::invalid_argument("there are " + std::to_string(labels.size()) + " labels for " +
                                std::to_string(n_nodes) + " nodes");
  }
  const auto largest = std::max_element(labels.begin(), labels.end());
  if (largest != labels.end() && *largest >= n_blocks) {
    throw std::invalid_argument("label " + std::to_string(*largest) + " is not one of the " +
                                std::to_string(n_blocks) + " blocks");
  }
}

std::vector<Count> count_block_edges(const Graph& graph, const Labels& labels, int n_blocks,
                                     Control& control) {
  check_labels(labels, graph.n_nodes(), n_blocks);
  const std::size_t stride = n_blocks;
  std::vector<Count> counts(stride * stride, 0);
  visit_edges(graph.edges(), control,
              [&](Edge edge) { ++counts[labels[edge.low] * stride + labels[edge.high]]; });
  for (std::size_t r = 0; r < stride; ++r) {
    for (std::size_t s = 0; s < r; ++s) {
      counts[s * stride + r] = counts[r * stride + s] += counts[s * stride + r];
    }
  }
  return counts;
}

}  // namespace sbmkit
