// What a node's degree tells of its block, as in pairing.cpp, for a network with cohorts of
// unobserved pairs. Cohorts are observed with different numbers of partners, so each has its own
// mean degree in each block. Otherwise blocks would gain by separating who responded.
#include <utility>

#include "../terms.hpp"
#include "degree_code.hpp"

namespace sbmkit::blockmodel {
namespace {

class CohortHint final : public CountingTerm {
 public:
  CohortHint(const Network& network, int side)
      : mask_(*network.unobserved()), n_cohorts_(mask_.n_cohorts()), all_(network, side) {
    side_ = side;
    for (int cohort = 0; cohort < n_cohorts_; ++cohort)
      degrees_.emplace_back(degree_histogram(network, side, cohort), side);
  }

  void recount(const BlockCounts& counts, Control& /*control*/) override {
    parts_.assign(static_cast<std::size_t>(counts.n_blocks()) * n_cohorts_, {});
    for (Node node = 0; node < counts.n_nodes(); ++node)
      add(counts, node, counts.partition()[node], 1);
  }
  void move(const BlockCounts& counts, Node node, BlockId to, const Neighbourhood&) override {
    add(counts, node, counts.partition()[node], -1);
    add(counts, node, to, 1);
  }
  void merge(const std::vector<BlockId>& names, BlockId n_blocks) override {
    const std::vector<Group> before =
        std::exchange(parts_, std::vector<Group>(static_cast<std::size_t>(n_blocks) * n_cohorts_));
    for (std::size_t at = 0; at < before.size(); ++at) {
      Group& part = parts_[place(names[at / n_cohorts_], at % n_cohorts_)];
      part = part.joined(before[at], 0);
    }
  }
  void add_block() override { parts_.resize(parts_.size() + n_cohorts_); }

  double value(const BlockCounts& /*counts*/) const override {
    return with_shape(hint_.shape) - hint_.cost;
  }

  double learn(const BlockCounts& counts) override {
    return hint_.learn(all_, counts.occupied(side_),
                       [&](double shape) { return with_shape(shape); });
  }

  void weigh(const Placement& placement, double* weights) const override {
    const int cohort = mask_.cohort(placement.node);
    const Group node{1, placement.neighbours.degree(), 0};
    for (int index = 0; hint_.shape > 0 && index < placement.n_candidates; ++index) {
      Group part = parts_[place(placement.candidates[index], cohort)];
      if (placement.candidates[index] == placement.own)
        part = part.joined({-1, -node.degree_sum, 0}, 0);
      weights[index] +=
          of(part.joined(node, 0), cohort, hint_.shape) - of(part, cohort, hint_.shape);
    }
  }

  double separation(const BlockCounts& counts, const Division& division) const override {
    std::array<std::array<Group, Unobserved::most_cohorts>, 2> parts{};
    if (division.is_split()) {
      for (std::size_t member = 0; member < division.nodes->size(); ++member) {
        const Node node = (*division.nodes)[member];
        Group& part = parts[(*division.parts)[member]][mask_.cohort(node)];
        part = part.joined({1, counts.graph().degree(node), 0}, 0);
      }
    } else {
      std::copy_n(&parts_[place(division.first_block, 0)], n_cohorts_, parts[0].begin());
      std::copy_n(&parts_[place(division.second_block, 0)], n_cohorts_, parts[1].begin());
    }
    return hint_.separation(all_, division.is_split(), [&](double shape) {
      double gain = 0;
      for (int cohort = 0; cohort < n_cohorts_; ++cohort) {
        const auto [first, second] = std::pair(parts[0][cohort], parts[1][cohort]);
        gain += of(first, cohort, shape) + of(second, cohort, shape) -
                of(first.joined(second, 0), cohort, shape);
      }
      return gain;
    });
  }

 private:
  std::size_t place(BlockId block, std::size_t cohort) const {
    return static_cast<std::size_t>(block) * n_cohorts_ + cohort;
  }

  void add(const BlockCounts& counts, Node node, BlockId block, Count sign) {
    if (counts.network().side(node) != side_) return;
    Group& part = parts_[place(block, mask_.cohort(node))];
    part = part.joined({sign, sign * counts.graph().degree(node), 0}, 0);
  }

  // This and `with_shape` are log likelihood ratios, against degrees that tell nothing of blocks.
  double of(const Group& part, int cohort, double shape) const {
    if (shape == 0) return 0;
    return degrees_[cohort].of_block(part, shape) + log_factorial_of(part.degree_sum);
  }
  double with_shape(double shape) const {
    double total = 0;
    for (const DegreeCode& degrees : degrees_)
      total += degrees.of_nodes(shape) - degrees.of_nodes(0);
    for (std::size_t at = 0; at < parts_.size(); ++at)
      total += of(parts_[at], static_cast<int>(at % n_cohorts_), shape);
    return total;
  }

  const Unobserved& mask_;
  int n_cohorts_;
  DegreeCode all_;
  std::vector<DegreeCode> degrees_;
  /// The size and the degree sum of each cohort in each block.
  std::vector<Group> parts_;
  DegreeHint hint_;
};

}  // namespace

std::unique_ptr<CountingTerm> cohort_degree_hint(const Network& network, int side) {
  return std::make_unique<CohortHint>(network, side);
}

}  // namespace sbmkit::blockmodel
