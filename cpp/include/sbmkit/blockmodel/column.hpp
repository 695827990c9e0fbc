// Something that is known of each edge of a relation, and the family that models it.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sbmkit/blockmodel/counting_term.hpp"
#include "sbmkit/embedding.hpp"

namespace sbmkit::blockmodel {

/// A number for each edge end, along which blocks may differ.
struct Signal {
  std::vector<float> values;
  float parity;  ///< 1 if both ends of an edge see the same, and -1 if they see opposites
};

/// A column's part in belief propagation. Tables have a row of `stride` numbers for each block of
/// an edge's far end.
class EdgeFactors {
 public:
  virtual ~EdgeFactors() = default;

  /// Whether all factors are 1.
  virtual bool idle() const = 0;
  /// Adds the log likelihood of an edge in each pair of blocks, over that without blocks.
  virtual void add_log_factors(Count end, float* table) const = 0;
  /// Counts an edge, from one of its ends, with this joint distribution of its blocks.
  virtual void count(Count end, const float* joint) = 0;
  /// Takes the edges counted since the last call as the whole relation, and renews the factors.
  virtual void learn() = 0;
  /// What the log evidence has beside the factors: mainly the cost of their parameters.
  virtual double offset() const = 0;
  /// The arcs from r to s for each edge between them.
  virtual double arcs_an_edge(BlockId r, BlockId s) const = 0;
};

/// Immutable, and shared by all runs.
class Column {
 public:
  virtual ~Column() = default;

  virtual const Adjacency& pairs() const = 0;
  /// Whether every pair has a value by design, so that the joined pairs are not data.
  virtual bool implies_pairs() const { return false; }
  /// Of such a column, which takes the place of the pairs' own.
  virtual Embedding embedding() const { return {}; }
  /// The column must outlive its terms and factors.
  virtual std::unique_ptr<CountingTerm> term(bool degree_corrected) const = 0;
  /// Whether the edges are independent given the blocks. If not, the factors are null.
  virtual bool has_edge_factors() const = 0;
  virtual std::unique_ptr<EdgeFactors> factors(const BlockCounts& start, bool degree_corrected,
                                               std::size_t stride, Control& control) const = 0;
  virtual std::vector<Signal> signals() const = 0;
  /// How much each edge between two blocks carries from the first to the second.
  virtual std::function<double(BlockId, BlockId)> flows(const BlockCounts& counts,
                                                        Control& control) const = 0;
};

/// Arcs go from `low` to `high`. Those marked in `one_way_seen`, if it is not empty, have a reverse
/// that nobody observed, and so say nothing of direction.
std::shared_ptr<const Column> direction_column(const Adjacency& pairs,
                                               const std::vector<Edge>& arcs,
                                               const std::vector<std::uint8_t>& one_way_seen = {});

/// A weight as an observation of its cell's mean. A tied weight stands for an interval, so the
/// value has a variance of its own.
struct WeightScore {
  float precision;  ///< about 1 on average
  float value;
  float square;  ///< the mean of the value's square
};

/// There is a score for each arc. `log_probability` is that of the weights without blocks.
std::shared_ptr<const Column> weight_column(const Adjacency& pairs, const std::vector<Edge>& arcs,
                                            bool directed, const std::vector<WeightScore>& scores,
                                            double log_probability);

/// The correlations of all pairs, through their factors. `points` has a row of loadings for each
/// node, with noise of variance 1, and `lengths` how far it lies along its block's direction.
std::shared_ptr<const Column> loading_column(const Adjacency& pairs,
                                             const std::vector<double>& points,
                                             const std::vector<double>& lengths);

}  // namespace sbmkit::blockmodel
