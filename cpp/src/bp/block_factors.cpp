#include "block_factors.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "blockmodel/likelihoods/degree_code.hpp"

namespace sbmkit::blockmodel {
namespace {

double cost_of_a_parameter(const BlockCounts& counts) {
  return std::log(1.0 * counts.n_nodes() / counts.n_blocks()) / 2;
}

// The weight of equal shares in the blocks' prior shares. At 0, a few nodes on a short cycle could
// make a block.
double evenness(Ties ties) {
  return ties == Ties::contrast_and_sizes ? 1 : ties == Ties::contrast ? 0.2 : 0;
}

// The expected edge ends for each pair of blocks if all have one contrast, with the same total
// inside blocks as `ends`. The rate is a constant, plus inside a block another over that block's
// share.
std::vector<double> with_one_contrast(std::vector<double> ends, std::size_t n_blocks,
                                      double evenness) {
  const double total = std::accumulate(ends.begin(), ends.end(), 0.0);
  std::vector<double> shares(n_blocks, 0);
  for (std::size_t cell = 0; cell < ends.size(); ++cell)
    shares[cell / n_blocks] += ends[cell] / total;
  const auto evened = [&](std::size_t r) {
    return (1 - evenness) * shares[r] + evenness / n_blocks;
  };
  double inside = 0;
  double by_chance = 0;
  double for_each_unit = 0;
  for (std::size_t r = 0; r < n_blocks; ++r) {
    inside += ends[r * n_blocks + r] / total;
    by_chance += shares[r] * shares[r];
    for_each_unit += shares[r] * shares[r] / evened(r);
  }
  const double between = (1 - inside) / (1 - by_chance + 1e-12);
  const double excess = std::max(0.0, inside - between * by_chance) / for_each_unit;
  for (std::size_t r = 0; r < n_blocks; ++r) {
    for (std::size_t s = 0; s < n_blocks; ++s) {
      ends[r * n_blocks + s] =
          total * shares[r] * shares[s] * (between + (r == s ? excess / evened(r) : 0));
    }
  }
  return ends;
}

}  // namespace

BlockFactors::BlockFactors(const BlockCounts& start, const Score& score, Ties ties,
                           std::size_t stride)
    : rates(stride * stride, 1),
      log_rates(stride * stride, 0),
      crowding(stride * stride, 0),
      start_(start),
      mask_(start.network().unobserved()),
      degree_corrected_(score.degree_corrected()),
      ties_(ties),
      n_blocks_(start.n_blocks()),
      stride_(stride),
      odds_(start.graph(), degree_corrected_, mask_),
      null_(log_likelihood_without_blocks()) {
  const Network& network = start.network();
  for (int cohort = 0; cohort < (mask_ == nullptr ? 1 : mask_->n_cohorts()); ++cohort) {
    std::vector<Count> times;
    for (int side = 0; side < network.n_sides(); ++side) {
      const std::vector<Count> own = degree_histogram(network, side, cohort);
      log_orders_ += DegreeCode(own, side).log_orders();
      times.resize(std::max(times.size(), own.size()), 0);
      std::transform(own.begin(), own.end(), times.begin(), times.begin(), std::plus<>());
    }
    std::vector<Node>& places = places_.emplace_back();
    for (const Count nodes : times) {
      if (nodes > 0) degrees.push_back(places.size());
      places.push_back(static_cast<Node>(degrees.size()) - 1);
    }
    cohorts_.resize(degrees.size(), cohort);
  }
  for (int side = 0; side < network.n_sides(); ++side) side_sizes_[side] = network.n_nodes(side);
  own_field.assign(odds_.n_classes() * stride * stride, 0);
  log_priors.assign(2 * degrees.size() * stride, -1e30);
}

double BlockFactors::log_likelihood_without_blocks() const {
  const Network& network = start_.network();
  const std::size_t n_sides = network.n_sides();
  const Members members = odds_.members(n_sides, [&](Node node) { return network.side(node); });
  const auto edges = static_cast<double>(start_.graph().n_edges());
  MeanField null = odds_;
  null.fit(members, n_sides == 1 ? std::vector{2 * edges} : std::vector{0.0, edges, edges, 0.0});
  double total = null.log_propensities() + edges * std::log(null.rate(0, n_sides - 1));
  const std::vector<double> log_norms = null.log_norms();
  const std::size_t width = members.sums.size();
  for (std::size_t row = 0; row < width; ++row) {
    for (std::size_t at = 0; at < width; ++at) {
      total -= members.pairs(row / n_sides, row % n_sides, at / n_sides, at % n_sides) *
               log_norms[row * width + at] / 2;
    }
  }
  return total;
}

void BlockFactors::learn(const Expected& expected, int most_steps) {
  odds_.fit(expected.members,
            ties_ == Ties::none ? expected.ends
                                : with_one_contrast(expected.ends, n_blocks_, evenness(ties_)),
            most_steps);
  log_norms_ = odds_.log_norms();
  double largest = 0;
  for (std::size_t cell = 0; cell < n_blocks_ * n_blocks_; ++cell) {
    largest = std::max(largest, odds_.rate(cell / n_blocks_, cell % n_blocks_));
  }
  log_scale_ = std::log(largest);
  const std::size_t width = odds_.n_classes() * n_blocks_;
  for (std::size_t r = 0; r < n_blocks_; ++r) {
    for (std::size_t s = 0; s < n_blocks_; ++s) {
      rates[r * stride_ + s] = static_cast<float>(odds_.rate(r, s) / largest);
      log_rates[r * stride_ + s] = std::log(rates[r * stride_ + s]);
      double total = 0;
      for (std::size_t c = 0; c < odds_.n_classes(); ++c) {
        own_field[(c * stride_ + r) * stride_ + s] =
            static_cast<float>(-log_norms_[(c * n_blocks_ + r) * width + c * n_blocks_ + s]);
        for (std::size_t d = 0; d < odds_.n_classes(); ++d) {
          total += odds_.nodes(c) * odds_.nodes(d) *
                   log_norms_[(c * n_blocks_ + r) * width + d * n_blocks_ + s];
        }
      }
      crowding[r * stride_ + s] =
          total * odds_.unlisted_share() / std::pow(2.0 * start_.graph().n_edges(), 2);
    }
  }
  learn_priors(expected.by_degree);
}

// The prior of a node's block given its degree. As in the score, degrees are negative binomial with
// a mean for each block. Bayes' rule divides by the probability of the degree sequence, which is
// taken as 1 over its number of orderings.
void BlockFactors::learn_priors(const std::vector<double>& by_degree) {
  // For each cohort and block.
  std::vector<double> sizes(places_.size() * n_blocks_, 0.5);
  std::vector<double> means = sizes;
  double excess = 0;
  for (std::size_t at = 0; at < by_degree.size(); ++at) {
    const double degree = degrees[at / n_blocks_];
    const std::size_t part = cohorts_[at / n_blocks_] * n_blocks_ + at % n_blocks_;
    sizes[part] += by_degree[at];
    means[part] += by_degree[at] * degree;
    excess += by_degree[at] * degree * (degree - 1);
  }
  double squares = 0;
  for (std::size_t part = 0; part < sizes.size(); ++part) {
    squares += sizes[part] * std::pow(means[part] /= sizes[part], 2);
    if (part >= n_blocks_) sizes[part % n_blocks_] += sizes[part] - 0.5;
  }
  const double shape = 1 / std::max(excess / squares - 1, 1e-6);
  hint_ = log_orders_;
  for (BlockId r = 0; r < start_.n_blocks(); ++r) {
    const int side = start_.side(r);
    const double share = sizes[r] / (side_sizes_[side] + 0.5 * start_.occupied(side));
    const double log_share = std::log(share + evenness(ties_) * (1.0 / n_blocks_ - share));
    for (std::size_t cohort = 0, place = 0; cohort < places_.size(); ++cohort) {
      const double mean = means[cohort * n_blocks_ + r];
      const double of_none = -shape * std::log1p(mean / shape);
      const double per_end = -std::log1p(shape / mean);
      for (; place < degrees.size() && cohorts_[place] == cohort; ++place) {
        const double degree = degrees[place];
        const double of_degree =
            of_none + degree * per_end + log_rising(shape, degree) - log_factorial(degree);
        hint_ += by_degree[place * n_blocks_ + r] * of_degree;
        log_priors[(2 * place + side) * stride_ + r] = log_share + (hinted_ ? of_degree : 0);
      }
    }
  }
}

double BlockFactors::parameters_of_hint() const {
  return static_cast<double>(places_.size()) * (start_.n_blocks() - start_.network().n_sides());
}

bool BlockFactors::take_up_hint(const Expected& expected) {
  if (hinted_ || !degree_corrected_ || hint_ <= parameters_of_hint() * cost_of_a_parameter(start_))
    return false;
  hinted_ = true;
  learn_priors(expected.by_degree);
  return true;
}

void BlockFactors::renew_field(const Members& all, const std::vector<float>& marginals) {
  const std::vector<double>& members = all.sums;
  field.assign(odds_.n_classes() * stride_, 0);
  for (std::size_t row = 0; row < members.size(); ++row) {
    double& entry = field[row / n_blocks_ * stride_ + row % n_blocks_];
    for (std::size_t at = 0; at < members.size(); ++at) {
      entry -= members[at] * log_norms_[row * members.size() + at];
    }
  }
  if (!odds_.has_listed()) return;
  listed_field.assign(marginals.size(), 0);
  odds_.for_listed(marginals.data(), stride_, [&](Node node, std::size_t far, const float* sums) {
    for (std::size_t r = 0; r < n_blocks_; ++r) {
      const std::size_t row = odds_.class_of(node) * n_blocks_ + r;
      listed_field[node * stride_ + r] += static_cast<float>(std::inner_product(
          sums, sums + n_blocks_, &log_norms_[row * members.size() + far * n_blocks_], 0.0));
    }
  });
}

double BlockFactors::penalty() const {
  const Network& network = start_.network();
  const double blocks = start_.n_blocks();
  const double added = blocks - network.n_sides();
  const double cells = (start_.bipartite() ? 1.0 * start_.occupied(0) * start_.occupied(1)
                                           : blocks * (blocks + 1) / 2) -
                       1;
  // With degree correction, each further block's degree sum fixes one rate.
  const double fixed = degree_corrected_ ? added : 0;
  const double of_sizes = ties_ == Ties::contrast_and_sizes ? 0 : added;
  const double parameters =
      of_sizes + (hinted_ ? parameters_of_hint() : 0) + (ties_ == Ties::none ? cells - fixed : 1);
  return parameters * cost_of_a_parameter(start_);
}

double BlockFactors::offset() const {
  return odds_.log_propensities() + start_.graph().n_edges() * log_scale_ - null_ - penalty() +
         (hinted_ ? log_orders_ : 0);
}

}  // namespace sbmkit::blockmodel
