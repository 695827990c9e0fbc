// The prior on the edges inside each block, with the factorials that the pairing leaves to it.
//
// A block has room for as many edges as its node pairs and its degrees allow. The share of that
// room which it fills has a Student distribution with two degrees of freedom, cut off at 0 and 1,
// whose centre and width are learnt. Blocks that are alike cost little, whatever their sizes, and
// the heavy tail lets one clique stand among sparse blocks.
#include <algorithm>

#include "../block_cache.hpp"
#include "../hyperparameters.hpp"
#include "../terms.hpp"

namespace sbmkit::blockmodel {
namespace {

double room(const Group& group) {
  return static_cast<double>(std::min(pairs_within(group.size), group.degree_sum / 2));
}

// The mass from `low` on of the distribution function t / sqrt(1 + t^2), written so as not to
// cancel.
SBMKIT_INLINE double student_mass(double low, double length) {
  const double high = low + length;
  const double root_low = std::sqrt(1 + low * low);
  const double root_high = std::sqrt(1 + high * high);
  const double both = root_low * root_high;
  if (low * high <= 0) return (high * root_low - low * root_high) / both;
  return length * (high + low) / ((high * root_low + low * root_high) * both);
}

// Uniform, unless a centre and a width are given. Binomial noise adds to the width.
struct ShareLaw {
  double centre = 0.5;
  double width = 1e3;

  SBMKIT_INLINE double probability(const Group& group) const {
    const double step = 1 / (room(group) + 1);
    const double scale = 1 / std::sqrt(width * width + centre * (1 - centre) * step);
    return student_mass((static_cast<double>(group.inner_edges) * step - centre) * scale,
                        step * scale) /
           student_mass(-centre * scale, scale);
  }
};

class InnerEdges final : public Term {
 public:
  double value(const BlockCounts& counts) const override {
    double total = 0;
    for (BlockId block = 0; block < counts.n_blocks(); ++block)
      total += orders(counts.group(block));
    return total + freedom(counts.occupied()) * log_probability(counts, law_) - cost_;
  }

  double learn(const BlockCounts& counts) override {
    cache_.clear();
    law_ = ShareLaw();
    cost_ = 0;
    if (counts.occupied() < 3) return value(counts);
    // The centre is the median, stated only as precisely as so many blocks can tell it.
    const double median = median_share(counts);
    const auto steps = [&](double width) {
      return std::ceil(std::sqrt(counts.occupied()) / width / 2);
    };
    const auto law = [&](double width) {
      return ShareLaw{std::round(median * steps(width)) / steps(width), width};
    };
    const Learnt width = learn_on_grid(3e-3, 0.5, counts.occupied(), [&](double tried) {
      return log_probability(counts, law(tried)) - quick_log(steps(tried) + 1);
    });
    const double uniform = log_probability(counts, law_);
    if (width.log_probability > uniform) law_ = law(width.value);
    cost_ = log_probability(counts, law_) - log_sum(uniform, width.log_probability) + std::log(2);
    return value(counts);
  }

  void weigh(const Placement& placement, double* weights) const override {
    const double share = freedom(placement.counts.occupied());
    cache_.weigh(placement, weights, [&](const Group& group) SBMKIT_LAMBDA {
      return orders(group) + share * quick_log(law_.probability(group));
    });
  }

  double separation(const BlockCounts& counts, const Division& division) const override {
    const BlockId n_blocks = division.occupied_apart(counts);
    const double apart =
        quick_log(law_.probability(division.first) * law_.probability(division.second));
    const double together = quick_log(law_.probability(division.whole()));
    const double others =
        n_blocks > 3 ? 0 : log_probability(counts, law_) - (division.is_split() ? together : apart);
    return orders(division.first) + orders(division.second) - orders(division.whole()) +
           freedom(n_blocks) * (apart + others) - freedom(n_blocks - 1) * (together + others);
  }

  void linearise(const BlockCounts& counts, BlockId block, LinearTerms& terms) const override {
    terms.lifts.back() += static_cast<float>(quick_log(rate(counts, block, block)));
  }

  // The posterior mean under a uniform prior, counted at both ends.
  double rate(const BlockCounts& counts, BlockId r, BlockId s) const override {
    if (r != s) return 1;
    const Group& group = counts.group(r);
    return 2 * static_cast<double>(group.inner_edges + 1) * (room(group) + 1) / (room(group) + 2);
  }
  double trust(const BlockCounts& counts, BlockId r, BlockId s) const override {
    return r == s ? 1 - 1 / (room(counts.group(r)) + 2) : 1;
  }

 private:
  // One block holds all edges, and of two blocks either count gives the other. The geometric mean
  // of their two distributions still sums to at most 1.
  static double freedom(BlockId n_blocks) { return std::min(n_blocks - 1, 2) / 2.0; }

  static double orders(const Group& group) {
    return log_factorial_of(group.inner_edges) +
           static_cast<double>(group.inner_edges) * std::log(2);
  }

  static double log_probability(const BlockCounts& counts, const ShareLaw& law) {
    RisingProduct product;
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      product.times(law.probability(counts.group(block)), 1);
    }
    return product.log();
  }

  static double median_share(const BlockCounts& counts) {
    std::vector<double> shares;
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      const Group& group = counts.group(block);
      if (room(group) > 0) shares.push_back((group.inner_edges + 0.5) / (room(group) + 1));
    }
    if (shares.empty()) return 0;
    const auto middle = shares.begin() + static_cast<std::ptrdiff_t>(shares.size() / 2);
    std::nth_element(shares.begin(), middle, shares.end());
    return *middle;
  }

  ShareLaw law_;
  double cost_ = 0;
  mutable BlockCache cache_;
};

}  // namespace

std::unique_ptr<Term> inner_edge_prior() {
  return std::make_unique<InnerEdges>();
}

}  // namespace sbmkit::blockmodel
