// Something that is known of each node, and the family that models it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sbmkit/blockmodel/counting_term.hpp"

namespace sbmkit::blockmodel {

/// Its value is what the blocks save on the attribute, so that one block has 0.
class AttributeTerm : public CountingTerm {
 public:
  /// Each variable's part of the value, when the term last learnt.
  virtual std::vector<double> gains() const = 0;
};

/// Each node's probability of each block, in rows of `stride` numbers.
struct Marginals {
  const float* values;
  BlockId n_blocks;
  std::size_t stride;

  const float* row(Node node) const { return values + node * stride; }
};

/// An attribute's part in belief propagation.
class NodeFactors {
 public:
  virtual ~NodeFactors() = default;

  /// Chooses the hyperparameters, and returns each variable's part of the log evidence.
  virtual std::vector<double> learn(const Marginals& marginals) = 0;
  /// Adds each node's log likelihood in each block, by what the other nodes tell of the blocks.
  /// Returns the most by which those fall as the node's own marginal rises.
  virtual double add_fields(const Marginals& marginals, float* fields) const = 0;
};

/// Immutable, and shared by all runs. It must outlive its terms and factors.
class Attribute {
 public:
  virtual ~Attribute() = default;

  virtual Node n_nodes() const = 0;
  virtual std::unique_ptr<AttributeTerm> term() const = 0;
  virtual std::unique_ptr<NodeFactors> factors() const = 0;
};

/// Node i has the words from `starts[i]` up to `starts[i + 1]`, in increasing order. A category is
/// one word. The likelihood is raised to the power `worth`.
std::shared_ptr<const Attribute> word_attribute(std::vector<Count> starts,
                                                std::vector<std::int32_t> words, double worth);

/// A row for each node, in which NaN is missing. Each column must have the mean 0 and the variance
/// 1, where a value that stands for an interval adds that interval's own variance.
std::shared_ptr<const Attribute> number_attribute(const float* scores, Node n_nodes, int n_columns,
                                                  double worth);

}  // namespace sbmkit::blockmodel
