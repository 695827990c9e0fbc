// A linear mixed model of a number on each arc: an effect of each of its nodes, one of their pair
// of blocks, and noise. The variances of all three are learnt.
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
  struct Arc {
    std::array<std::uint32_t, 2> effects;
    std::int32_t cell;
    float value = 0;
    float precision = 0;
    /// The precision that the arc adds to each of its effects, by Gaussian belief propagation.
    std::array<float, 2> messages{};
  };
  struct Effect {
    float value = 0;
    float precision = 0;  // from all its arcs
    BlockId group = 0;    // a block as a sender or as a receiver
    std::int32_t kind = 0;
  };
  struct Cell {
    std::array<BlockId, 2> groups;
    bool inside;
    double effect = 0;
    double precision = 0;
    double residual = 0;  // summed with the arcs' precisions
  };

  void link_arcs();
  void start_variances(double least_noise);
  double sweep_arcs();
  double fit_cells();
  void shift_main_effects();
  double fit_nodes();
  void learn_spreads();

  double residual(const Arc& arc) const;
  float cavity_variance(const Arc& arc, int end) const;
  double trust(const Cell& cell) const { return 1 / (cell_spread_ + noise_ / cell.precision); }

  bool by_node_;
  std::uint32_t first_receiver_;
  std::vector<Arc> arcs_;
  std::vector<Effect> effects_;
  std::vector<Cell> cells_;
  /// Each effect's arcs, as twice the arc's number plus the effect's end.
  std::vector<std::uint32_t> offsets_;
  std::vector<std::uint32_t> ends_;
  /// Effects vary about the mean of their group, and cells about that inside or between blocks.
  std::vector<double> group_means_;
  std::array<double, 2> cell_means_{};
  std::array<float, 4> spreads_{};
  double cell_spread_ = 0;
  double noise_ = 0;
};

}  // namespace sbmkit::blockmodel
