// Numbers, as columns of normal scores. In a column, each block has a mean, which is normal around
// 0 with r times the variance v that its members have around it. With the means integrated out, a
// block of n nodes whose scores sum to S has the log likelihood
//
//   S^2 / (2 v (1 / r + n)) - log(1 + r n) / 2,  and terms that do not depend on the partition.
#pragma once

#include <vector>

#include "sbmkit/blockmodel/attribute.hpp"

namespace sbmkit::blockmodel::attributes {

class NumberFamily {
 public:
  /// Each has a number for each column, and is padded to whole packs.
  struct Sums {
    std::vector<double> scores;
    std::vector<double> counts;
  };
  struct Prior {
    std::vector<double> ratios;      ///< r, or 0 where the blocks are alike
    std::vector<double> precisions;  ///< 1 / v
    std::vector<double> gains;
    bool is_idle = true;
    double constant = 0;
    bool idle() const { return is_idle; }
  };
  /// With marginals p_i in place of labels, the precision of the blocks' means is the matrix Q =
  /// sum of p_i p_i^T. `information` is an eigenvalue of Q over the number of nodes, and `overlap`
  /// is the square of the sum of its eigenvector's entries.
  struct Direction {
    double information;
    double overlap;
  };

  NumberFamily(const float* scores, Node n_nodes, int n_columns, double worth);

  Node n_nodes() const { return n_nodes_; }
  std::size_t n_columns() const { return n_columns_; }
  std::size_t stride() const { return stride_; }
  double worth() const { return worth_; }

  Sums no_nodes() const { return {std::vector<double>(stride_), std::vector<double>(stride_)}; }
  const Sums& all_nodes() const { return all_; }
  const Prior& vague() const { return vague_; }
  void add(Sums& sums, Node node, double times) const;
  static void join(Sums& sums, const Sums& other, int sign);

  /// `directions` is empty if each node is wholly in one block.
  Prior learn(const std::vector<Sums>& blocks, const std::vector<Direction>& directions = {}) const;
  double value(const Sums& sums, const Prior& prior) const;
  double separation(const Sums& a, const Sums& b, const Prior& prior) const;
  double predictive(const Sums& sums, Node node, bool counted, const Prior& prior) const;
  std::vector<float> likeness(const std::vector<Node>& nodes,
                              const std::vector<float>& weights) const;
  std::unique_ptr<NodeFactors> factors() const;

  /// Over the node's known scores x, the sum of slope x + level.
  double linear(Node node, const double* slopes, const double* levels) const;

 private:
  Node n_nodes_;
  std::size_t n_columns_;
  std::size_t stride_;
  double worth_;
  std::vector<float> scores_;
  Sums all_;
  Prior vague_;
};

}  // namespace sbmkit::blockmodel::attributes
