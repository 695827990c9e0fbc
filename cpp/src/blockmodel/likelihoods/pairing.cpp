// The microcanonical degree-corrected model (Peixoto, 2017): the degrees are stated first, and then
// each end of an edge lands on a free end of its block at random. The factorials of the edge counts
// are left to their priors, against which they cancel.
//
// The degrees' code does not depend on the blocks, so one block is the random graph with these
// degrees, and tiers of degree explain nothing. But a degree may hint at its node's block, which
// makes the labels cheaper to state. Their prior is half p(labels) and half p(labels | degrees),
// for Poisson degrees whose means are Gamma within each block. Bayes' rule divides by p(degrees),
// which is at most 1 over the number of their orders. With that bound, the labels' probabilities
// sum to at most 1 for any degrees.
#include "../block_cache.hpp"
#include "../hyperparameters.hpp"
#include "../terms.hpp"
#include "degree_code.hpp"

namespace sbmkit::blockmodel {
namespace {

class Pairing final : public Term {
 public:
  Pairing(const Network& network, int side, bool hints)
      : Term(side), degrees_(network, side), hints_(hints) {}

  double value(const BlockCounts& counts) const override {
    return of_degrees_ + with_shape(counts, hint_.shape) - hint_.cost;
  }

  double learn(const BlockCounts& counts) override {
    cache_.clear();
    if (!hints_) return value(counts);
    return of_degrees_ + hint_.learn(degrees_, counts.occupied(side_),
                                     [&](double shape) { return with_shape(counts, shape); });
  }

  void weigh(const Placement& placement, double* weights) const override {
    cache_.weigh(placement, weights,
                 [&](const Group& group) SBMKIT_LAMBDA { return of(group, hint_.shape); });
  }

  double separation(const BlockCounts& /*counts*/, const Division& division) const override {
    const auto gain = [&](double shape) {
      return of(division.first, shape) + of(division.second, shape) - of(division.whole(), shape);
    };
    return hint_.separation(degrees_, hints_ && division.is_split(), gain);
  }

  void linearise(const BlockCounts& counts, BlockId block, LinearTerms& terms) const override {
    const Group& group = counts.group(block);
    const double without_edges = of({group.size + 1, group.degree_sum, 0}, hint_.shape);
    terms.constant += without_edges - of(group, hint_.shape);
    terms.per_end += of({group.size + 1, group.degree_sum + 1, 0}, hint_.shape) - without_edges;
  }

  void scale_propensities(const BlockCounts& counts,
                          std::vector<double>& propensities) const override {
    const double shape = degrees_.shape_within(counts);
    for (Node node = 0; node < counts.n_nodes(); ++node) {
      if (counts.network().side(node) == side_)
        propensities[node] *= share_of_ends(counts, node, shape);
    }
  }

  double degree_shape() const override { return hint_.shape; }

 private:
  double of(const Group& group, double shape) const { return degrees_.of_block(group, shape); }

  double with_shape(const BlockCounts& counts, double shape) const {
    double total = degrees_.of_nodes(shape);
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      if (counts.side(block) == side_) total += of(counts.group(block), shape);
    }
    return total;
  }

  DegreeCode degrees_;
  double of_degrees_ = degrees_.log_probability();
  bool hints_;
  DegreeHint hint_;
  mutable BlockCache cache_;
};

}  // namespace

std::unique_ptr<Term> pairing_likelihood(const Network& network, int side, bool hints) {
  return std::make_unique<Pairing>(network, side, hints);
}

}  // namespace sbmkit::blockmodel
