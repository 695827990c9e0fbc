// Communities by modularity, which cost far less to find than blocks do, as starts for a search.
#pragma once

#include <vector>

#include "sbmkit/blockmodel/block_counts.hpp"
#include "sbmkit/random.hpp"

namespace sbmkit::blockmodel {

/// Every node starts alone, and moves to its neighbours' communities. Nodes without edges share
/// one.
class Communities {
 public:
  Communities(const Adjacency& graph, Random& random, Control& control);

  /// Moves nodes until few want to, or for so many sweeps. A node's gain is its edges to a
  /// community less `resolution` times those that the degrees expect.
  void settle(double resolution, int most_sweeps);
  /// So many sweeps of a heat bath at this temperature, in edges, and as many that cool it.
  void anneal(double resolution, double temperature, int sweeps);
  const Partition& partition() const { return partition_; }

 private:
  /// Returns whether over a hundredth of the nodes moved.
  bool sweep(double resolution, double temperature);
  /// Returns whether the node moved.
  bool move(Node node, float chance, float temperature);

  const Adjacency& graph_;
  Random& random_;
  Control& control_;
  Partition partition_;
  std::vector<float> degree_sums_;
  std::vector<char> due_;
  Neighbourhood neighbours_;
};

}  // namespace sbmkit::blockmodel
