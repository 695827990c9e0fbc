// Builds an Objective from its terms, so that a new score is one small class.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>
#include <stdexcept>

#include "log_gamma.hpp"
#include "sbmkit/collapsed/objective.hpp"

namespace sbmkit::collapsed {

/// `Terms` derives from this class and gives `between(edges, pairs)`, `inner(edges, size)` and
/// `block(size, degree_sum)`, each zero for an empty block.
template <class Terms>
class ObjectiveOf : public Objective {
 public:
  double sum_of_terms(const Partition& partition) const final {
    double total = 0;
    for (int r = 0; r < partition.n_blocks(); ++r) {
      total += own_terms(partition.group(r));
      for (int s = 0; s < r; ++s) {
        total += terms().between(partition.edges(r)[s], partition.size(r) * partition.size(s));
      }
    }
    return total;
  }

  double move_gain(const Partition& partition, Block from, Block to,
                   const Neighbourhood& neighbours) const final {
    const Group source = partition.group(from);
    const Group target = partition.group(to);
    double gain = 0;
    for (int other = 0; other < partition.n_blocks(); ++other) {
      if (other == from || other == to) continue;
      const Count size = partition.size(other);
      const Count moved = neighbours[other];
      gain += (terms().between(source.edges[other] - moved, (source.size - 1) * size) -
               terms().between(source.edges[other], source.size * size)) +
              (terms().between(target.edges[other] + moved, (target.size + 1) * size) -
               terms().between(target.edges[other], target.size * size));
    }
    const Count degree = neighbours.degree();
    const Group shrunk{source.size - 1, source.degree_sum - degree,
                       source.inner_edges - neighbours[from], nullptr};
    const Group grown{target.size + 1, target.degree_sum + degree,
                      target.inner_edges + neighbours[to], nullptr};
    return gain + pair_terms(shrunk, grown, source.edges[to] + neighbours[from] - neighbours[to]) -
           pair_terms(source, target, source.edges[to]);
  }

  // Takes the node out of the counts, and then adds it to each block.
  void move_gains(const Partition& partition, Block from, const Neighbourhood& neighbours,
                  double* gains) const final {
    const Count degree = neighbours.degree();
    for (int r = 0; r < partition.n_blocks(); ++r) {
      const Count in_r = r == from ? 1 : 0;
      const Count to_r = neighbours[r];
      const Group rest{partition.size(r) - in_r, partition.degree_sum(r) - in_r * degree,
                       partition.edges(r)[r] - in_r * to_r, partition.edges(r)};
      double gain =
          own_terms({rest.size + 1, rest.degree_sum + degree, rest.inner_edges + to_r, nullptr}) -
          own_terms(rest);
      for (int s = 0; s < r; ++s) {
        const Count in_s = s == from ? 1 : 0;
        const Count size = partition.size(s) - in_s;
        const Count edges = rest.edges[s] - in_r * neighbours[s] - in_s * to_r;
        const Count pairs = rest.size * size;
        const double without = terms().between(edges, pairs);
        gain += terms().between(edges + neighbours[s], pairs + size) - without;
        gains[s] += terms().between(edges + to_r, pairs + rest.size) - without;
      }
      gains[r] = gain;
    }
    const double staying = gains[from];
    for (int r = 0; r < partition.n_blocks(); ++r) gains[r] -= staying;
  }

  double separation(const Partition& partition, Block r, Block s, const Group& first,
                    const Group& second, Count between) const final {
    const Group both{first.size + second.size, first.degree_sum + second.degree_sum,
                     first.inner_edges + second.inner_edges + between, nullptr};
    double gain = pair_terms(first, second, between) - own_terms(both);
    for (int other = 0; other < partition.n_blocks(); ++other) {
      if (other == r || other == s) continue;
      const Count size = partition.size(other);
      gain += terms().between(first.edges[other], first.size * size) +
              terms().between(second.edges[other], second.size * size) -
              terms().between(first.edges[other] + second.edges[other], both.size * size);
    }
    return gain;
  }

  double joining(Count size, Count degree_sum, Count degree) const final {
    return terms().block(size + 1, degree_sum + degree) - terms().block(size, degree_sum);
  }

 private:
  ObjectiveOf() = default;
  friend Terms;

  const Terms& terms() const { return static_cast<const Terms&>(*this); }
  SBMKIT_INLINE double own_terms(const Group& group) const {
    return terms().inner(group.inner_edges, group.size) +
           terms().block(group.size, group.degree_sum);
  }
  double pair_terms(const Group& first, const Group& second, Count between) const {
    return own_terms(first) + own_terms(second) +
           terms().between(between, first.size * second.size);
  }
};

inline double checked_prior(double value, const char* name) {
  if (value >= 1e-6 && value <= 1e6) return value;
  std::ostringstream message;
  message << name << " must be between 1e-6 and 1e6, not " << value;
  throw std::invalid_argument(message.str());
}

/// The probability of the labels, with the block proportions integrated out.
class DirichletLabels {
 public:
  DirichletLabels(double alpha, Node n_nodes)
      : alpha_(checked_prior(alpha, "alpha")), n_nodes_(n_nodes), rising_(alpha, n_nodes) {
    for (std::size_t count = 1; count < constants_.size(); ++count)
      constants_[count] = of_count(count);
  }

  SBMKIT_INLINE double block(Count size) const { return rising_(size); }
  double constant(std::size_t n_blocks) const {
    return n_blocks < constants_.size() ? constants_[n_blocks] : of_count(n_blocks);
  }

 private:
  double of_count(std::size_t n_blocks) const {
    return -log_rising(static_cast<double>(n_blocks) * alpha_, n_nodes_);
  }

  double alpha_;
  double n_nodes_;
  LogRising rising_;
  std::array<double, 64> constants_{};
};

/// The posterior of an edge probability under a Beta prior.
class BetaPosterior {
 public:
  BetaPosterior(Count edges, double pairs, const Priors& priors)
      : present_(static_cast<double>(edges) + priors.beta1),
        absent_(pairs - static_cast<double>(edges) + priors.beta2) {}

  Rate rate(Random* random) const {
    constexpr double tiny = 1e-300;  // A draw of small shape can underflow.
    const double present = random != nullptr ? random->gamma(present_) + tiny : present_;
    const double absent = random != nullptr ? random->gamma(absent_) + tiny : absent_;
    const double odds = std::clamp(present / absent, tiny, 1 / tiny);
    return {std::log(odds), -std::log1p(odds)};
  }
  Moments moments() const {
    const double total = present_ + absent_;
    return {present_ / total, present_ * absent_ / (total * total * (total + 1))};
  }

 private:
  double present_;
  double absent_;
};

}  // namespace sbmkit::collapsed
