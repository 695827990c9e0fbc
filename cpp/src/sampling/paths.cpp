#include "paths.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <stdexcept>
#include <tuple>
#include <utility>

namespace sbmkit {
namespace {

// The neighbours that stand for all of a node's, in the count for one pair.
constexpr Node most_neighbours = 64;
// In the search for pairs, an edge leads on to at most the square of this many nodes.
constexpr Node branches = 16;

// Visits up to `most` evenly spaced neighbours, each with the number that it stands for. Callers
// with different `turn` get different ones.
template <class Visit>
void sample_neighbours(const Adjacency& graph, Node node, Node most, Node turn, Visit visit) {
  const Node degree = graph.degree(node);
  const Node stride = 1 + (degree - 1) / most;
  const Node* row = graph.row(node).first;
  for (Count at = turn % stride; at < degree; at += stride) visit(row[at], stride);
}

// Calls visit(index, near, far, beside_far) for each pair. `far` is its end of higher degree, whose
// neighbours are marked once for all its pairs, so that a pair with a hub is as quick as any.
template <class Visit>
void for_each_pair(const Adjacency& graph, const std::vector<Edge>& pairs, Control& control,
                   Visit visit) {
  const auto ends = [&](Edge pair) {
    const bool rising =
        std::pair(graph.degree(pair.low), pair.low) < std::pair(graph.degree(pair.high), pair.high);
    return rising ? std::pair(pair.low, pair.high) : std::pair(pair.high, pair.low);
  };
  std::vector<std::size_t> places(graph.n_nodes() + 1, 0);
  for (const Edge pair : pairs) {
    if (std::min(pair.low, pair.high) < 0 || std::max(pair.low, pair.high) >= graph.n_nodes()) {
      throw std::invalid_argument("a pair has a node that the graph lacks");
    }
    ++places[ends(pair).second + 1];
  }
  std::partial_sum(places.begin(), places.end(), places.begin());
  std::vector<std::size_t> order(pairs.size());
  for (std::size_t index = 0; index < pairs.size(); ++index) {
    order[places[ends(pairs[index]).second]++] = index;
  }

  std::vector<Node> marked_by(graph.n_nodes(), -1);
  Node marked = -1;
  for (const std::size_t index : order) {
    control.check();
    const auto [near, far] = ends(pairs[index]);
    if (std::exchange(marked, far) != far) {
      for (const Node neighbour : graph.row(far)) marked_by[neighbour] = far;
    }
    visit(index, near, far, [&](Node node) { return marked_by[node] == marked; });
  }
}

// Sums by node, which are cleared in the time that they took to fill.
class SparseSums {
 public:
  explicit SparseSums(Node n_nodes) : sums_(n_nodes, 0) {}

  void add(Node node, double amount) {
    if (sums_[node] == 0) nodes_.push_back(node);
    sums_[node] += amount;
  }
  template <class Visit>
  void drain(Visit visit) {
    for (const Node node : nodes_) visit(node, std::exchange(sums_[node], 0));
    nodes_.clear();
  }

 private:
  std::vector<double> sums_;
  std::vector<Node> nodes_;
};

}  // namespace

std::vector<double> paths_of_two(const Adjacency& graph, const std::vector<Edge>& pairs,
                                 Control& control) {
  std::vector<double> sums(2 * pairs.size(), 0);
  for_each_pair(graph, pairs, control, [&](std::size_t index, Node near, Node, auto beside_far) {
    for (const Node middle : graph.row(near)) {
      if (!beside_far(middle)) continue;
      sums[2 * index] += 1;
      sums[2 * index + 1] += 1.0 / graph.degree(middle);
    }
  });
  return sums;
}

std::vector<double> paths_of_three(const Adjacency& graph, const std::vector<Edge>& pairs,
                                   Control& control) {
  std::vector<double> sums(pairs.size(), 0);
  const auto count = [&](std::size_t index, Node near, Node far, auto beside_far) {
    sample_neighbours(graph, near, most_neighbours, far, [&](Node first, double times) {
      if (first == far) return;
      // The second node is beside both `first` and `far`. A hub is searched, and not sampled.
      const bool hub = graph.degree(first) > std::max(most_neighbours, graph.degree(far));
      double weight = 0;
      sample_neighbours(
          graph, hub ? far : first, most_neighbours, near, [&](Node second, double again) {
            const bool closes = hub ? graph.connected(first, second) : beside_far(second);
            if (closes && second != near) weight += again / graph.degree(second);
          });
      sums[index] += times * weight / graph.degree(first);
    });
  };
  for_each_pair(graph, pairs, control, count);
  return sums;
}

std::vector<Edge> closest_absent_pairs(const Adjacency& graph, int length, Count count,
                                       Control& control) {
  using Ranked = std::tuple<double, Node, Node>;
  std::priority_queue<Ranked, std::vector<Ranked>, std::greater<>> leaders;
  SparseSums reached(graph.n_nodes());
  SparseSums next(graph.n_nodes());
  const Node width = length == 2 ? branches * branches : branches;
  for (Node source = 0; source < graph.n_nodes() && count > 0; ++source) {
    control.check();
    for (const Node neighbour : graph.row(source)) reached.add(neighbour, 1);
    for (int step = 1; step < length; ++step) {
      reached.drain([&](Node node, double weight) {
        const double share = weight / graph.degree(node);
        sample_neighbours(graph, node, width, source,
                          [&](Node onward, double times) { next.add(onward, times * share); });
      });
      std::swap(reached, next);
    }
    reached.drain([&](Node target, double weight) {
      const bool full = static_cast<Count>(leaders.size()) == count;
      if (target <= source || (full && weight <= std::get<0>(leaders.top()))) return;
      if (graph.connected(source, target)) return;
      if (full) leaders.pop();
      leaders.emplace(weight, source, target);
    });
  }
  std::vector<Edge> pairs;
  for (; !leaders.empty(); leaders.pop()) {
    pairs.push_back({std::get<1>(leaders.top()), std::get<2>(leaders.top())});
  }
  return pairs;
}

}  // namespace sbmkit
