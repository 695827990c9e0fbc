// Scores of a partition in which the parameters are integrated out or maximised over.
#pragma once

#include <memory>

#include "sbmkit/collapsed/partition.hpp"
#include "sbmkit/random.hpp"

namespace sbmkit::collapsed {

/// With its parameter fixed, a pair of blocks adds edges * per_edge + pairs * per_pair to the
/// log-likelihood.
struct Rate {
  double per_edge;
  double per_pair;
};

/// The mean and variance of a parameter's posterior.
struct Moments {
  double mean;
  double variance;
};

/// A sum of terms over pairs of blocks and over blocks, in which an empty block adds nothing,
/// plus a constant that depends on the number of blocks. Gains leave that constant out.
/// Each gain is a loop over all blocks, compiled for its terms in objective_of.hpp.
class Objective {
 public:
  virtual ~Objective() = default;

  /// The score, taking the number of blocks to be the number occupied.
  double score(const Partition& partition) const {
    return sum_of_terms(partition) + constant(partition.occupied());
  }
  virtual double sum_of_terms(const Partition& partition) const = 0;
  virtual double constant(int n_blocks) const = 0;

  /// The gain from moving a node with these neighbours to another block.
  virtual double move_gain(const Partition& partition, Block from, Block to,
                           const Neighbourhood& neighbours) const = 0;
  /// Writes `move_gain` for every block, 0 for `from`, at a third of the cost of asking for each.
  virtual void move_gains(const Partition& partition, Block from, const Neighbourhood& neighbours,
                          double* gains) const = 0;
  /// The gain from keeping two groups, with `between` edges between them, as separate blocks.
  /// Together they must make up blocks `r` and `s`, which may be the same.
  virtual double separation(const Partition& partition, Block r, Block s, const Group& first,
                            const Group& second, Count between) const = 0;
  /// The change in a block's own term when a node of this degree joins it.
  virtual double joining(Count size, Count degree_sum, Count degree) const = 0;
  /// The rate at the posterior mean of a parameter or, given `random`, at a posterior draw.
  virtual Rate rate(Count edges, double pairs, Random* random) const = 0;
  virtual Moments posterior(Count edges, double pairs) const = 0;
  /// If true, `joining` depends on the degrees, and each node counts as half a pair with itself.
  virtual bool degree_corrected() const = 0;

  double inner_pairs(Count size) const {
    const auto nodes = static_cast<double>(size);
    return nodes * (degree_corrected() ? nodes : nodes - 1) / 2;
  }
  double pairs(const Partition& partition, int r, int s) const {
    return r == s ? inner_pairs(partition.size(r))
                  : static_cast<double>(partition.size(r) * partition.size(s));
  }
};

/// Dirichlet(alpha) on the block proportions, Beta(beta1, beta2) on each probability.
struct Priors {
  double alpha = 0.5;
  double beta1 = 0.5;
  double beta2 = 0.5;
};

/// log p(A, e | K) of van der Pas and van der Vaart.
std::unique_ptr<Objective> bayesian_objective(const Adjacency& graph, const Priors& priors = {});

/// n^2 times the likelihood modularity of Bickel and Chen.
std::unique_ptr<Objective> likelihood_objective();

/// log p(A, e | K) of the Poisson model with a propensity for each node, as Newman and Reinert
/// (2016) integrate it: flat on each block's propensities, exponential on the rates.
std::unique_ptr<Objective> degree_corrected_objective(const Adjacency& graph, double alpha = 0.5);

}  // namespace sbmkit::collapsed
