// Improving a partition one node at a time.
#pragma once

#include <vector>

#include "linear_score.hpp"

namespace sbmkit::collapsed {

/// The linear score picks each node's move, and the objective itself decides the close calls.
class NodeMover {
 public:
  /// No move leaves fewer than `least_blocks` blocks occupied.
  NodeMover(const Objective& objective, int least_blocks, Control& control)
      : objective_(objective),
        least_blocks_(least_blocks),
        control_(control),
        linear_(objective),
        cost_per_block_(objective.degree_corrected() ? 8 : 1) {}

  /// Offers each of the nodes one move, uphill only at temperature 0. Returns how many moved.
  Count sweep(Partition& partition, const std::vector<Node>& nodes, double temperature,
              Random& random);
  /// Sweeps while the temperature falls from `temperature` to 0, then until no node moves.
  void anneal(Partition& partition, const std::vector<Node>& nodes, double temperature, int sweeps,
              Random& random);
  /// The nodes whose best move might cost less than `margin`.
  std::vector<Node> loose_nodes(const Partition& partition, double margin);
  /// Moves nodes uphill until none is left to move, or for `most_rounds` passes over the graph.
  void settle(Partition& partition, int most_rounds, Random& random);
  /// Every node's best block, chosen for all nodes at once and in parallel.
  Labels best_blocks(const Partition& partition);
  /// Moves nodes uphill on the objective alone, trying every block. Costs K^2 for each node.
  void polish(Partition& partition);
  /// Sends a node to its best other block, whatever that costs. Needs a preceding `prepare`.
  void evict(Partition& partition, Node node);
  void prepare(const Partition& partition);

  /// Roughly the nanoseconds spent so far, counted so that it is the same on every machine.
  double work() const { return work_; }

 private:
  struct Choice {
    Block block;
    double gain;
  };

  /// The best block other than the node's own, after adding `noise` times `temperature`.
  SBMKIT_INLINE Choice choose(const Partition& partition, Node node, Neighbourhood& neighbours,
                              float* weights, const float* noise, float temperature) const;
  SBMKIT_INLINE bool offer_move(Partition& partition, Node node, float temperature, Random& random);
  double visit_cost(const Partition& partition, Count nodes, Count ends) const;
  double exact_gain(const Partition& partition, Block from, Block to);
  void apply(Partition& partition, Node node, Block to);
  template <class Visit>
  void survey(const Partition& partition, Visit visit);

  const Objective& objective_;
  int least_blocks_;
  Control& control_;
  LinearScore linear_;
  Count cost_per_block_;
  Neighbourhood neighbours_;
  std::vector<float> weights_;
  std::vector<float> firmness_;  // of each node: by how much its latest offer lost
  double work_ = 0;
};

}  // namespace sbmkit::collapsed
