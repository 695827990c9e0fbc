// Turns a family of node attributes into a term, with its ranking and its cuts. A family has:
//
//   Sums                       what it keeps of a set of nodes
//   Prior                      its hyperparameters; `idle()` if the blocks are alike; the `gains`
//                              of its variables, which sum to the blocks' values and a `constant`
//   n_nodes()                  and the sums of no_nodes() and of all_nodes()
//   add(sums, node, sign)      and join(sums, other, sign)
//   learn(blocks)              the prior that suits these sums; vague() is one that knows none
//   value(sums, prior)         their log marginal likelihood, up to a constant for each node
//   separation(a, b, prior)    their values, less that of both as one
//   predictive(sums, node, counted, prior)   what a node adds to the value, up to its constant
//   likeness(nodes, weights)   the nodes' matrix of similarities, times a vector of weights
//   factors()                  its part in belief propagation
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "blockmodel/columns/axes.hpp"
#include "sbmkit/blockmodel/attribute.hpp"

namespace sbmkit::blockmodel::attributes {

template <class Family>
struct Blocks {
  const Family& family;
  std::vector<typename Family::Sums> sums{};
  typename Family::Prior prior{};
};

// Ranks blocks by the node's exact predictive, from the present sums without the node itself.
template <class Family>
class ExactRanking : public Ranking {
 public:
  explicit ExactRanking(const Blocks<Family>& blocks) : blocks_(blocks) {}

  float swing() const override { return 0; }
  // The standard deviation of a node's log likelihood ratio between blocks: sqrt(2 g), where g is
  // its mean. The edges mostly favour the same block, so only this spread can overturn their
  // choice.
  float swing_of_node() const override {
    const std::vector<double>& gains = blocks_.prior.gains;
    const double mean = std::accumulate(gains.begin(), gains.end(), 0.0) / blocks_.family.n_nodes();
    return static_cast<float>(std::sqrt(2 * mean));
  }
  void add_node(const BlockCounts& counts, Node node, const Neighbourhood& /*neighbours*/,
                Ranked* first, Ranked* last) const override {
    for (; first != last; ++first) {
      const bool counted = first->block == counts.partition()[node];
      first->score += static_cast<float>(
          blocks_.family.predictive(blocks_.sums[first->block], node, counted, blocks_.prior));
    }
  }
  void add_block(BlockId block, Ranked* first, Ranked* last) const override {
    for (; first != last; ++first) {
      first->score -= static_cast<float>(blocks_.family.separation(
          blocks_.sums[block], blocks_.sums[first->block], blocks_.prior));
    }
  }

 private:
  const Blocks<Family>& blocks_;
};

// A family may overload this with a quicker one.
template <class Family>
std::unique_ptr<Ranking> ranking_of(const Blocks<Family>& blocks, const BlockCounts& /*counts*/) {
  return std::make_unique<ExactRanking<Family>>(blocks);
}

template <class Family>
class AttributeCut final : public CutGuide {
 public:
  AttributeCut(const Blocks<Family>& blocks, const std::vector<Node>& nodes, const Halves& parts,
               bool vague_priors)
      : blocks_(blocks),
        family_(blocks.family),
        nodes_(nodes),
        parts_(parts),
        guiding_(vague_priors ? family_.vague() : blocks.prior),
        sums_(2, family_.no_nodes()) {
    for (std::size_t member = 0; member < nodes.size(); ++member) {
      family_.add(sums_[parts[member]], nodes[member], 1);
    }
  }

  void refresh() override {}
  double log_odds_of_second(std::size_t member) const override {
    return family_.predictive(sums_[1], nodes_[member], parts_[member] == 1, guiding_) -
           family_.predictive(sums_[0], nodes_[member], parts_[member] == 0, guiding_);
  }
  void flipped(std::size_t member) override {
    family_.add(sums_[parts_[member]], nodes_[member], 1);
    family_.add(sums_[1 - parts_[member]], nodes_[member], -1);
  }
  // Under an idle prior all blocks are alike, so every cut would gain 0. The prior is then learnt
  // again, on the two parts and on all other nodes as a third block.
  double separation() const override {
    if (!blocks_.prior.idle()) return family_.separation(sums_[0], sums_[1], blocks_.prior);
    std::vector<typename Family::Sums> all{sums_[0], sums_[1], family_.all_nodes()};
    for (const auto& part : sums_) family_.join(all.back(), part, -1);
    const std::vector<double> gains = family_.learn(all).gains;
    return std::accumulate(gains.begin(), gains.end(), 0.0);
  }

 private:
  const Blocks<Family>& blocks_;
  const Family& family_;
  const std::vector<Node>& nodes_;
  const Halves& parts_;
  const typename Family::Prior& guiding_;
  std::vector<typename Family::Sums> sums_;
};

template <class Family>
class BlockAttributes final : public BlockData {
 public:
  BlockAttributes(const Blocks<Family>& blocks, const std::vector<Node>& nodes)
      : blocks_(blocks), nodes_(nodes) {}

  std::unique_ptr<CutGuide> guide(const Halves& parts, bool vague_priors) const override {
    if (blocks_.prior.idle() && !vague_priors) return nullptr;
    return std::make_unique<AttributeCut<Family>>(blocks_, nodes_, parts, vague_priors);
  }

  // The members' first principal component, by power iteration.
  std::vector<std::vector<float>> axes(Random& random) const override {
    std::vector<float> axis = random_axis(nodes_.size(), random);
    for (int step = 0; step < power_steps; ++step) {
      const auto size = static_cast<double>(axis.size());
      const auto mean = static_cast<float>(std::accumulate(axis.begin(), axis.end(), 0.0) / size);
      for (float& value : axis) value -= mean;
      const auto length = static_cast<float>(
          std::sqrt(std::inner_product(axis.begin(), axis.end(), axis.begin(), 1e-30)));
      for (float& value : axis) value /= length;
      axis = blocks_.family.likeness(nodes_, axis);
    }
    return {axis};
  }

 private:
  static constexpr int power_steps = 6;

  const Blocks<Family>& blocks_;
  const std::vector<Node>& nodes_;
};

template <class Family>
class FamilyTerm final : public AttributeTerm {
 public:
  explicit FamilyTerm(const Family& family) : family_(family), blocks_{family} {}

  void recount(const BlockCounts& counts, Control& control) override {
    sums_.assign(counts.n_blocks(), family_.no_nodes());
    for (Node node = 0; node < counts.n_nodes(); ++node) {
      if (node % 4096 == 0) control.check();
      family_.add(sums_[counts.partition()[node]], node, 1);
    }
  }
  void move(const BlockCounts& counts, Node node, BlockId to,
            const Neighbourhood& /*neighbours*/) override {
    family_.add(sums_[counts.partition()[node]], node, -1);
    family_.add(sums_[to], node, 1);
  }
  void merge(const std::vector<BlockId>& names, BlockId n_blocks) override {
    std::vector<typename Family::Sums> merged(n_blocks);
    std::vector<bool> begun(n_blocks, false);
    for (std::size_t block = 0; block < names.size(); ++block) {
      if (begun[names[block]]) {
        family_.join(merged[names[block]], sums_[block], 1);
      } else {
        merged[names[block]] = std::move(sums_[block]);
        begun[names[block]] = true;
      }
    }
    sums_ = std::move(merged);
  }
  void add_block() override { sums_.push_back(family_.no_nodes()); }

  double value(const BlockCounts& /*counts*/) const override {
    if (prior_.idle()) return 0;
    double total = prior_.constant;
    for (const auto& sums : sums_) total += family_.value(sums, prior_);
    return total;
  }
  double learn(const BlockCounts& /*counts*/) override {
    prior_ = family_.learn(sums_);
    return std::accumulate(prior_.gains.begin(), prior_.gains.end(), 0.0);
  }
  std::vector<double> gains() const override { return prior_.gains; }

  void weigh(const Placement& placement, double* weights) const override {
    if (prior_.idle()) return;
    for (int index = 0; index < placement.n_candidates; ++index) {
      const BlockId block = placement.candidates[index];
      weights[index] +=
          family_.predictive(sums_[block], placement.node, block == placement.own, prior_);
    }
  }
  double separation(const BlockCounts& /*counts*/, const Division& division) const override {
    if (division.is_split() || prior_.idle()) return 0;
    return family_.separation(sums_[division.first_block], sums_[division.second_block], prior_);
  }

  std::unique_ptr<Ranking> ranking(const BlockCounts& counts) const override {
    return prior_.idle() ? nullptr : ranking_of(blocks_, counts);
  }
  std::unique_ptr<BlockData> block_data(const BlockCounts& /*counts*/, const Membership& members,
                                        std::vector<BlockId>& /*scratch*/) const override {
    return std::make_unique<BlockAttributes<Family>>(blocks_, members.nodes);
  }

 private:
  const Family& family_;
  Blocks<Family> blocks_;
  std::vector<typename Family::Sums>& sums_ = blocks_.sums;
  typename Family::Prior& prior_ = blocks_.prior;
};

template <class Family>
class FamilyAttribute final : public Attribute {
 public:
  explicit FamilyAttribute(Family family) : family_(std::move(family)) {}

  Node n_nodes() const override { return family_.n_nodes(); }
  std::unique_ptr<AttributeTerm> term() const override {
    return std::make_unique<FamilyTerm<Family>>(family_);
  }
  std::unique_ptr<NodeFactors> factors() const override { return family_.factors(); }

 private:
  Family family_;
};

}  // namespace sbmkit::blockmodel::attributes
