// Priors on the labels, given the number of blocks. Each side of a network has its own.
#include "../log_gamma.hpp"
#include "../terms.hpp"

namespace sbmkit::blockmodel {
namespace {

// The sum of log Gamma(size + alpha) / Gamma(alpha) over blocks, and a constant of their number.
class LabelPrior : public Term {
 public:
  LabelPrior(const Network& network, int side, double alpha)
      : Term(side), alpha_(alpha), n_nodes_(network.n_nodes(side)) {}

  double value(const BlockCounts& counts) const final {
    double total = constant(counts.occupied(side_)) + of_counts(counts, counts.occupied());
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      if (counts.side(block) == side_) total += of(counts.group(block));
    }
    return total;
  }

  void weigh(const Placement& placement, double* weights) const final {
    for (int index = 0; index < placement.n_candidates; ++index) {
      weights[index] += joining(placement.group(placement.candidates[index]));
    }
  }

  double separation(const BlockCounts& counts, const Division& division) const final {
    const BlockId in_all = division.occupied_apart(counts);
    const BlockId apart = in_all - counts.occupied(1 - side_);
    return of(division.first) + of(division.second) - of(division.whole()) + of_last_block(apart) +
           2 * (of_counts(counts, in_all) - of_counts(counts, in_all - 1));
  }

  void linearise(const BlockCounts& counts, BlockId block, LinearTerms& terms) const final {
    terms.constant += joining(counts.group(block));
  }

 protected:
  virtual double constant(BlockId n_blocks) const = 0;
  virtual double of_last_block(BlockId n_blocks) const {
    return constant(n_blocks) - constant(n_blocks - 1);
  }

  double alpha_;
  double n_nodes_;

 private:
  // Each side pays half for saying how many of the blocks are its own.
  static double of_counts(const BlockCounts& counts, BlockId in_all) {
    return counts.bipartite() ? -quick_log(in_all - 1) / 2 : 0;
  }
  double of(const Group& group) const {
    return log_rising(alpha_, static_cast<double>(group.size));
  }
  double joining(const Group& group) const {
    return quick_log(alpha_ + static_cast<double>(group.size));
  }
};

// The block proportions are Dirichlet(alpha), and are integrated out.
class DirichletLabels final : public LabelPrior {
 public:
  using LabelPrior::LabelPrior;
  double with_empty_blocks(BlockId occupied, BlockId total) const override {
    return constant(total) - constant(occupied);
  }

 private:
  double constant(BlockId n_blocks) const override {
    return -log_rising(n_blocks * alpha_, n_nodes_);
  }
};

// All ways to write n as a sum of K positive sizes are equally likely (Peixoto, 2017). The K! ways
// to number the blocks are one partition.
class UniformSizes final : public LabelPrior {
 public:
  UniformSizes(const Network& network, int side) : LabelPrior(network, side, 1) {}
  double with_empty_blocks(BlockId occupied, BlockId total) const override {
    return total == occupied ? 0 : -std::numeric_limits<double>::infinity();
  }

 private:
  double constant(BlockId n_blocks) const override {
    return log_gamma(n_blocks) - log_rising(n_nodes_ - n_blocks + 1, n_blocks - 1) -
           log_factorial(n_nodes_) + log_factorial(n_blocks);
  }
  double of_last_block(BlockId n_blocks) const override {
    return quick_log(n_blocks * (n_blocks - 1.0) / (n_nodes_ - n_blocks + 1));
  }
};

}  // namespace

std::unique_ptr<Term> dirichlet_label_prior(const Network& network, int side, double alpha) {
  return std::make_unique<DirichletLabels>(network, side, alpha);
}

std::unique_ptr<Term> uniform_size_prior(const Network& network, int side) {
  return std::make_unique<UniformSizes>(network, side);
}

}  // namespace sbmkit::blockmodel
