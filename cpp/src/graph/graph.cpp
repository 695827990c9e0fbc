#include "sbmkit/graph.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include "graph/merged_edges.hpp"

namespace sbmkit {
namespace {

template <class Listed, class Visit>
void visit_edges(const Buffer<Listed>& edges, Control& control, Visit visit) {
  constexpr std::size_t between_checks = std::size_t{1} << 18U;
  for (std::size_t begin = 0; begin < edges.size(); begin += between_checks) {
    control.check();
    const std::size_t end = std::min(edges.size(), begin + between_checks);
    for (std::size_t index = begin; index < end; ++index) visit(edges[index]);
  }
}

struct WeightedEdge : Edge {
  double weight;
};

// While edges are sorted, the sign bit of `high` says that the ends were listed the other way.
constexpr unsigned reversed = 1U << 31U;

unsigned node_bits(Node end) {
  return static_cast<unsigned>(end) & ~reversed;
}

std::uint64_t sort_key(Edge edge) {
  return static_cast<std::uint64_t>(edge.low) << 32U | node_bits(edge.high);
}

// A radix sort whose digits are narrow enough for the write positions to stay in cache.
template <class Listed>
void sort_by_end(Buffer<Listed>& edges, Buffer<Listed>& spare, Node Edge::* end, Node n_nodes,
                 Control& control) {
  unsigned bits = 1;
  while ((1U << bits) < static_cast<unsigned>(n_nodes)) ++bits;
  const unsigned passes = (bits + 10) / 11;
  const unsigned width = (bits + passes - 1) / passes;
  for (unsigned shift = 0; shift < bits; shift += width) {
    const auto digit = [&](Edge edge) {
      return (node_bits(edge.*end) >> shift) & ((1U << width) - 1);
    };
    std::vector<Count> position((std::size_t{1} << width) + 1, 0);
    visit_edges(edges, control, [&](Edge edge) { ++position[digit(edge) + 1]; });
    std::partial_sum(position.begin(), position.end(), position.begin());
    visit_edges(edges, control, [&](Listed edge) { spare[position[digit(edge)]++] = edge; });
    edges.swap(spare);
  }
}

// Drops the loops, and returns how many there were.
template <class Listed>
Count sort_edges(Buffer<Listed>& edges, Node n_nodes, bool directed, Control& control) {
  std::size_t kept = 0;
  std::uint64_t previous = 0;
  bool sorted = true;
  visit_edges(edges, control, [&](Listed edge) {
    const Node low = std::min(edge.low, edge.high);
    const Node high = std::max(edge.low, edge.high);
    if (low < 0 || high >= n_nodes) {
      throw std::invalid_argument("an edge names node " + std::to_string(low < 0 ? low : high) +
                                  ", outside a graph of " + std::to_string(n_nodes) + " nodes");
    }
    if (low == high) return;
    if (!directed) {
      edge.high = static_cast<Node>(node_bits(high) | (edge.low == low ? 0 : reversed));
      edge.low = low;
    }
    sorted &= previous <= sort_key(edge);
    previous = sort_key(edge);
    edges[kept++] = edge;
  });
  const auto loops = static_cast<Count>(edges.size() - kept);
  edges.resize(kept);
  if (!sorted) {
    Buffer<Listed> spare(kept);
    sort_by_end(edges, spare, &Edge::high, n_nodes, control);
    sort_by_end(edges, spare, &Edge::low, n_nodes, control);
  }
  return loops;
}

// `listed` may be `merged.edges` itself, which is overwritten from the front.
template <class Listed>
void merge_repeats(const Buffer<Listed>& listed, MergedEdges& merged) {
  constexpr bool weighted = std::is_same_v<Listed, WeightedEdge>;
  constexpr double rounding = 1e-6;  // Single precision leaves a symmetric matrix this uneven.
  std::size_t kept = 0;
  for (std::size_t index = 0; index < listed.size();) {
    const Edge edge{listed[index].low, static_cast<Node>(node_bits(listed[index].high))};
    const std::size_t first = index;
    unsigned orders = 0;
    std::array<double, 2> sums{};
    for (; index < listed.size() && sort_key(listed[index]) == sort_key(edge); ++index) {
      const unsigned order = listed[index].high < 0 ? 1 : 0;
      orders |= 1U << order;
      if constexpr (weighted) sums[order] += listed[index].weight;
    }
    merged.repeats += static_cast<Count>(index - first - 1);
    merged.two_way += orders == 3 ? 1 : 0;
    merged.mirrored &= orders == 3 && std::abs(sums[0] - sums[1]) <= rounding * std::abs(sums[0]);
    if constexpr (weighted) {
      if (sums[0] + sums[1] == 0) continue;
      merged.weights.push_back(sums[0] + sums[1]);
    }
    merged.edges[kept++] = edge;
  }
  merged.edges.resize(kept);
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

MergedEdges merge_edges(Count n_nodes, Buffer<Edge> edges, const double* weights, bool directed,
                        Control& control) {
  if (n_nodes < 0) throw std::invalid_argument("the number of nodes is negative");
  if (n_nodes > max_nodes) {
    throw TooLarge("a graph has at most " + std::to_string(max_nodes) + " nodes");
  }
  MergedEdges merged;
  merged.edges = std::move(edges);
  const auto merge = [&](auto& listed) {
    merged.loops = sort_edges(listed, static_cast<Node>(n_nodes), directed, control);
    merge_repeats(listed, merged);
  };
  if (weights == nullptr) {
    merge(merged.edges);
    return merged;
  }
  Buffer<WeightedEdge> listed;
  listed.reserve(merged.edges.size());
  merged.weights.reserve(merged.edges.size());
  visit_edges(merged.edges, control, [&](Edge edge) { listed.push_back({edge, *weights++}); });
  merge(listed);
  return merged;
}

Graph::Graph(Count n_nodes, Buffer<Edge> edges, Control& control) {
  MergedEdges merged = merge_edges(n_nodes, std::move(edges), nullptr, false, control);
  n_nodes_ = static_cast<Node>(n_nodes);
  edges_ = std::move(merged.edges);
  dropped_loops_ = merged.loops;
  merged_repeats_ = merged.repeats;
}

Graph Graph::from_sorted(Node n_nodes, Buffer<Edge> edges) {
  Graph graph;
  graph.n_nodes_ = n_nodes;
  graph.edges_ = std::move(edges);
  return graph;
}

Graph Graph::extended(const Graph& more, Control& control) const {
  const auto is_old = [&](Edge edge) { return edge.high < n_nodes_; };
  if (more.n_nodes_ < n_nodes_ || std::any_of(more.edges_.begin(), more.edges_.end(), is_old)) {
    throw std::invalid_argument("each added edge must have a new node");
  }
  const auto n_edges = static_cast<double>(edges_.size() + more.edges_.size());
  require_memory(16.0 * more.n_nodes_ + 16 * n_edges, "this graph");
  const auto before = [](Edge a, Edge b) { return a.low < b.low; };
  Buffer<Edge> edges(edges_.size() + more.edges_.size());
  std::merge(edges_.begin(), edges_.end(), more.edges_.begin(), more.edges_.end(), edges.begin(),
             before);

  const Adjacency& old = adjacency(control);
  const Adjacency& added = more.adjacency(control);
  Adjacency rows;
  rows.offsets.assign(Count{more.n_nodes_} + 1, 0);
  rows.neighbours.resize(2 * edges.size());
  Node* end = rows.neighbours.data();
  for (Node node = 0; node < more.n_nodes_; ++node) {
    if (node < n_nodes_) end = std::copy(old.row(node).begin(), old.row(node).end(), end);
    end = std::copy(added.row(node).begin(), added.row(node).end(), end);
    rows.offsets[node + 1] = end - rows.neighbours.data();
  }
  Graph graph = from_sorted(more.n_nodes_, std::move(edges));
  graph.adjacency_ = std::make_shared<const Adjacency>(std::move(rows));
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
