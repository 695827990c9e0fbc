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
  Pairing(const Network& network, int side) : Term(side), degrees_(network, side) {}

  double value(const BlockCounts& counts) const override {
    return of_degrees_ + with_shape(counts, shape_) - cost_;
  }

  double learn(const BlockCounts& counts) override {
    const double independent = with_shape(counts, 0);
    cache_.clear();
    shape_ = cost_ = 0;
    if_poisson_ = with_shape(counts, degrees_.poisson_shape()) - independent;
    if (counts.occupied(side_) < 2) return of_degrees_ + independent;
    const Learnt hinted =
        degrees_.learn_shape([&](double shape) { return with_shape(counts, shape); });
    if (hinted.log_probability > independent) shape_ = hinted.value;
    const double held = shape_ > 0 ? hinted.log_probability + hinted.cost : independent;
    const double either = log_sum(independent, hinted.log_probability) - std::log(2);
    cost_ = held - either;
    if_poisson_ += independent - held;
    return of_degrees_ + either;
  }

  void weigh(const Placement& placement, double* weights) const override {
    cache_.weigh(placement, weights,
                 [&](const Group& group) SBMKIT_LAMBDA { return of(group, shape_); });
  }

  double separation(const BlockCounts& /*counts*/, const Division& division) const override {
    const auto gain = [&](double shape) {
      return of(division.first, shape) + of(division.second, shape) - of(division.whole(), shape);
    };
    if (!division.is_split()) return gain(shape_);
    // One split can be what leaves the degrees Poisson within their blocks.
    return std::max(gain(shape_), gain(degrees_.poisson_shape()) + std::min(if_poisson_, 0.0));
  }

  void linearise(const BlockCounts& counts, BlockId block, LinearTerms& terms) const override {
    const Group& group = counts.group(block);
    const double without_edges = of({group.size + 1, group.degree_sum, 0}, shape_);
    terms.constant += without_edges - of(group, shape_);
    terms.per_end += of({group.size + 1, group.degree_sum + 1, 0}, shape_) - without_edges;
  }

  void scale_propensities(const BlockCounts& counts,
                          std::vector<double>& propensities) const override {
    const double shape = degrees_.shape_within(counts);
    for (Node node = 0; node < counts.n_nodes(); ++node) {
      if (counts.network().side(node) == side_)
        propensities[node] *= share_of_ends(counts, node, shape);
    }
  }

  double degree_shape() const override { return shape_; }

 private:
  // A shape of 0 stands for labels that do not depend on the degrees.
  double of(const Group& group, double shape) const {
    const auto ends = static_cast<double>(group.degree_sum);
    if (shape == 0 || group.size == 0) return -log_factorial_of(group.degree_sum);
    return std::log(heavy_tailed(ends, group.size * degrees_.mean())) -
           log_rising(shape * group.size, ends);
  }

  double with_shape(const BlockCounts& counts, double shape) const {
    double total = shape == 0 ? degrees_.log_orders_of_ends()
                              : degrees_.log_orders() + degrees_.log_risings(shape);
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      if (counts.side(block) == side_) total += of(counts.group(block), shape);
    }
    return total;
  }

  DegreeCode degrees_;
  double of_degrees_ = degrees_.log_probability();
  double shape_ = 0;
  double cost_ = 0;
  /// The change in value if the degrees were taken to be Poisson.
  double if_poisson_ = 0;
  mutable BlockCache cache_;
};

}  // namespace

std::unique_ptr<Term> pairing_likelihood(const Network& network, int side) {
  return std::make_unique<Pairing>(network, side);
}

}  // namespace sbmkit::blockmodel
