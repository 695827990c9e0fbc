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

// Calls visit(index, near, far, shares) for each pair. `far` is its end of higher degree. `shares`
// has one over the degree for each other neighbour of `far`, and 0 for all other nodes. It is
// filled once for all pairs of `far`, so that a pair with a hub is as quick as any.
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

  std::vector<double> shares(graph.n_nodes(), 0);
  for (std::size_t first = 0; first < order.size();) {
    const Node far = ends(pairs[order[first]]).second;
    for (const Node neighbour : graph.row(far)) shares[neighbour] = 1.0 / graph.degree(neighbour);
    for (; first < places[far]; ++first) {
      control.check();
      const Node near = ends(pairs[order[first]]).first;
      const double own = std::exchange(shares[near], 0);
      visit(order[first], near, far, shares.data());
      shares[near] = own;
    }
    for (const Node neighbour : graph.row(far)) shares[neighbour] = 0;
  }
}

// The sum of `shares` over the node's neighbours.
double shares_around(const Adjacency& graph, Node node, Node turn, const double* shares) {
  double sum = 0;
  sample_neighbours(graph, node, most_neighbours, turn,
                    [&](Node neighbour, double times) { sum += times * shares[neighbour]; });
  return sum;
}

// The same, over those that are also neighbours of the hub.
double shares_beside(const Adjacency& graph, Node node, Node hub, Node turn, const double* shares) {
  double sum = 0;
  sample_neighbours(graph, node, most_neighbours, turn, [&](Node neighbour, double times) {
    // A bisection without branches, since half of those would be mispredicted.
    const Node* found = graph.row(hub).first;
    for (Node left = graph.degree(hub); left > 1; left -= left / 2) {
      found += found[left / 2] <= neighbour ? left / 2 : 0;
    }
    sum += times * shares[neighbour] * static_cast<double>(*found == neighbour);
  });
  return sum;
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
  const auto count = [&](std::size_t index, Node near, Node, const double* shares) {
    Node shared = 0;
    double weight = 0;
    for (const Node middle : graph.row(near)) {
      shared += shares[middle] > 0 ? 1 : 0;
      weight += shares[middle];
    }
    sums[2 * index] = shared;
    sums[2 * index + 1] = weight;
  };
  for_each_pair(graph, pairs, control, count);
  return sums;
}

std::vector<double> paths_of_three(const Adjacency& graph, const std::vector<Edge>& pairs,
                                   Control& control) {
  std::vector<double> sums(pairs.size(), 0);
  const auto count = [&](std::size_t index, Node near, Node far, const double* shares) {
    sample_neighbours(graph, near, most_neighbours, far, [&](Node first, double times) {
      if (first == far) return;
      // A hub is searched, and not sampled.
      const bool hub = graph.degree(first) > std::max(most_neighbours, graph.degree(far));
      const double weight = hub ? shares_beside(graph, far, first, near, shares)
                                : shares_around(graph, first, near, shares);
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
