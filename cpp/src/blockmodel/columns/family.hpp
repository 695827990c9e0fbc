// The contract of a family: what it sums over edges, and what those sums are worth. The gains of
// moves, merges and splits, their guides, and belief propagation's factors all follow from that.
//
// A family derives from `Family<width>`, hides the defaults that do not suit it, and adds:
//
//   A constructor from (const EdgeValues<width>&, bool degree_corrected, ...).
//   double constant() const
//       The part of its log probability that no block bears on, less the cost of its priors.
//   double of_cell(const Sums& cell, bool inside, bool vague) const
//       The log marginal of the edges between two blocks, or inside one.
//   void learn(const std::vector<SampledCell>& cells, double stride)
//       Chooses its priors, from cells that each stand for `stride`.
//   Values lift(const Sums& cell, bool inside, bool vague) const
//       The log predictive of one more edge in a cell, as coefficients of its statistics.
//   static std::vector<Contrast> contrasts()
//
// A cell is a pair of blocks. It holds the edge ends of its first block, so one inside a block has
// each edge twice. `vague` asks for fixed, weak priors in place of the learnt ones.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "../log_gamma.hpp"
#include "sbmkit/blockmodel/block_counts.hpp"

namespace sbmkit::blockmodel {

/// The statistics of an edge as seen from one end, or their sums, or a coefficient for each.
template <class Number, int width>
struct Statistics {
  static_assert(width % 4 == 0, "statistics fill whole vector registers");

  std::array<Number, width> of{};

  template <class Other>
  SBMKIT_INLINE Statistics& add(const Statistics<Other, width>& other, Number times = 1) {
    for (int at = 0; at < width; ++at) of[at] += times * static_cast<Number>(other.of[at]);
    return *this;
  }
  template <class Other>
  SBMKIT_INLINE Number dot(const Statistics<Other, width>& other) const {
    std::array<Number, 4> lanes{};
    for (int at = 0; at < width; ++at) lanes[at % 4] += of[at] * static_cast<Number>(other.of[at]);
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
  }
};

/// Sums of multiples of this are exact, so that no number of moves leaves an error in a cell.
inline constexpr float grain = 1.0F / 65536;

/// The statistics of each edge end, in the order of `Adjacency::neighbours`.
template <int width>
struct EdgeValues {
  explicit EdgeValues(const Adjacency& pairs) : pairs(pairs) {
    require_memory(static_cast<double>(pairs.neighbours.size()) * sizeof(values[0]),
                   "the statistics of the edges");
    values.resize(pairs.neighbours.size());
  }
  Statistics<double, width> of_node(Node node) const {
    Statistics<double, width> sums;
    for (Count at = pairs.offsets[node]; at < pairs.offsets[node + 1]; ++at) sums.add(values[at]);
    return sums;
  }
  Statistics<double, width> of_all() const {
    Statistics<double, width> sums;
    for (const auto& edge : values) sums.add(edge);
    return sums;
  }

  const Adjacency& pairs;
  std::vector<Statistics<float, width>> values;
};

/// A sum of logarithms, many of which can share one call of `log`.
struct LogSum {
  double sum = 0;
  RisingProduct above;
  RisingProduct below;

  SBMKIT_INLINE double value() const { return sum + above.log_over(below); }
};

template <int n_statistics>
struct Family {
  static constexpr int width = n_statistics;
  using Values = Statistics<float, width>;
  using Sums = Statistics<double, width>;

  struct SampledCell {
    Sums sums;
    bool inside;
  };
  /// Coefficients of the statistics that give a `Signal`.
  struct Contrast {
    Values coefficients;
    float parity;
  };

  /// Whether edges are independent given the blocks, as belief propagation needs.
  static constexpr bool has_edge_factors = true;
  /// Whether the family has a quicker way to the change in `of_cell` as edges join a cell:
  /// void grow(const Sums& before, const Sums& after, bool inside, LogSum& gain) const
  static constexpr bool has_grow = false;

  /// As seen from the other end.
  template <class Any>
  SBMKIT_INLINE static Any reversed(const Any& statistics) {
    return statistics;
  }
  /// Whether the priors that it has learnt leave the blocks no bearing on its value.
  static bool idle() { return false; }
  /// Whether those priors are so narrow that no split into cells that differ could gain. Splits are
  /// then also scored under the vague priors.
  static bool tight() { return false; }
  /// Called before `learn`, with a way to visit(r, s, sums) for all cells with r <= s. In belief
  /// propagation the counts are only near those that the sums expect.
  template <class ForEach>
  static void look_over(const BlockCounts& /*counts*/, ForEach /*for_each*/) {}
  /// A further part of the value for each block, from all its edge ends, and its slope.
  static double of_block(const Sums& /*ends*/) { return 0; }
  static Values lift_of_block(const Sums& /*ends*/) { return {}; }
  /// What is added to that under vague priors.
  static double of_vague_block(const Sums& /*ends*/) { return 0; }

  /// For each of a cell's edges: its arcs out of the first block, and how much they carry.
  static double arcs_an_edge(const Sums& /*cell*/) { return 1; }
  static double flow(const Sums& /*cell*/) { return 1; }
  /// As in `Term`, from the nodes' cell and their blocks' ends.
  static double arc_chance(std::array<Node, 2> /*nodes*/, const Sums& /*cell*/, bool /*inside*/,
                           const std::array<Sums, 2>& /*ends*/) {
    return 1;
  }
};

}  // namespace sbmkit::blockmodel
