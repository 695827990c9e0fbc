// A linear mixed model of a number on each arc: an effect of each of its nodes, one of their pair
// of blocks, and noise. The variances of all three are learnt. The nodes' effects come from
// Gaussian belief propagation, whose messages predict each arc from all others.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sbmkit/blockmodel/block_counts.hpp"

namespace sbmkit::blockmodel {

class Strengths {
 public:
  /// If `directed`, a node has one effect on the arcs that it sends and one on those it receives.
  /// Each of the `sides` has its own variance. Without `by_node`, only blocks have effects.
  Strengths(const std::vector<Edge>& arcs, bool directed, const Partition& blocks,
            const std::vector<std::uint8_t>& sides, bool by_node);

  /// Goes on from the last fit. An arc's noise has the variance `noise()` over its precision, and
  /// `noise()` is at least `least_noise`. Returns whether the effects have come to rest.
  bool fit(const float* values, const float* precisions, double least_noise, int most_sweeps,
           Control& control);

  std::size_t n_arcs() const { return arcs_.size(); }
  double noise() const { return noise_; }
  /// The nats that state the nodes' effects, by Laplace's approximation.
  double cost() const;

  /// Four rows, with a number for each arc: its fitted value; the part of that which only its
  /// blocks can explain; its fitted value if it is left out of its nodes' effects; and the variance
  /// of that.
  std::vector<float> predictions() const;
  /// Of each node, and then of each as a receiver if the arcs are directed.
  std::vector<float> effects() const;

 private:
  /// What an arc, or all arcs, say of an effect: a precision, and the mean times that.
  template <class Number>
  struct Evidence {
    Number precision = 0;
    Number pull = 0;
  };
  struct Arc {
    std::array<std::uint32_t, 2> effects;
    std::int32_t cell;
    float value = 0;
    float precision = 0;
    std::array<Evidence<float>, 2> messages{};
  };
  /// A node's effect, less the mean of its group: its block, as a sender or as a receiver.
  struct Effect {
    Evidence<double> evidence;
    float mean;
    BlockId group;
    std::int32_t kind;
  };
  /// Its effect includes the means of its two groups.
  struct Cell {
    std::array<BlockId, 2> groups;
    bool inside;
    double effect = 0;
    double precision = 0;
    double residual = 0;  // summed with the arcs' precisions
  };
  struct Normal {
    float mean;
    float variance;
  };

  void start_variances(double least_noise);
  double sum_residuals();
  void fit_group_means();
  double fit_cells();
  double pass_messages();
  void learn_spreads();

  Normal without(const Arc& arc, int end) const;
  double of_groups(const Cell& cell) const {
    return group_means_[cell.groups[0]] + group_means_[cell.groups[1]];
  }
  /// The precision of the cell's unshrunk mean, as an estimate of what its prior is centred on.
  double trust(const Cell& cell) const { return 1 / (cell_spread_ + noise_ / cell.precision); }

  bool by_node_;
  std::vector<Arc> arcs_;
  std::vector<Effect> effects_;
  std::vector<Cell> cells_;
  std::vector<double> group_means_;
  /// The prior variances: of the nodes' effects for each `kind`, which is a side as sender or as
  /// receiver; and of the cells' effects about their mean inside or between blocks.
  std::array<float, 4> spreads_{};
  double cell_spread_ = 0;
  double noise_ = 0;
  double freedom_ = 0;  // the residuals' degrees of freedom, given the nodes' effects
};

}  // namespace sbmkit::blockmodel
