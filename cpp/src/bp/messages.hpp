// The messages of belief propagation, and one sweep over them.
//
// Edges carry messages, and absent edges act through a mean field. A message leaves out its
// receiver's own effect on the sender, which is Onsager's reaction, or the echo. A mean field does
// not, and absent edges carry a share rho of all echo, where rho is the density. So an edge's
// factor is p / (1 - p)^g, with the rest of (1 - p) put in the mean field, and g is such that the
// edges alone account for the whole echo. The free energy is then right to second order in the
// contrast at any density, at a cost linear in the edges.
#pragma once

#include <vector>

#include "sbmkit/belief.hpp"
#include "sbmkit/random.hpp"

namespace sbmkit::belief {

/// Expectations under the present beliefs. The matrices are row-major, and count ordered pairs.
struct BlockStatistics {
  std::vector<double> sizes;
  std::vector<double> edges;
  std::vector<double> pairs;
};

class Messages {
 public:
  Messages(const Adjacency& graph, int n_blocks, Control& control);

  void start(const Labels& labels, Random& random);
  void set_parameters(const BeliefParameters& parameters);
  /// Updates every node in turn and returns the mean change of the marginals.
  /// With `counting`, it also gathers what `expected` returns.
  double sweep(double damping, bool counting);
  BlockStatistics expected() const;
  double log_evidence();
  const std::vector<double>& marginals() const { return marginals_; }

 private:
  template <int fixed_blocks>
  class Pass;
  template <class Work>
  double run_pass(Work work);

  const Adjacency& graph_;
  std::size_t n_blocks_;
  Control& control_;
  double mean_degree_;
  Node largest_degree_ = 0;

  Buffer<Count> reverse_;   // for each end of an edge, the place of its other end
  Buffer<float> incoming_;  // the message that arrives at each end
  std::vector<double> marginals_;
  std::vector<double> totals_;  // of the marginals

  std::vector<double> log_prior_;
  std::vector<double> edge_factor_;  // scaled so that the largest is 1
  double log_edge_scale_ = 0;
  std::vector<double> log_absent_;  // the mean field counts this for every pair
  std::vector<double> taken_back_;  // and this much less for an edge
  bool splits_factors_ = false;     // whether any is taken back

  std::vector<double> joint_edges_;
  std::vector<double> independent_edges_;
};

}  // namespace sbmkit::belief
