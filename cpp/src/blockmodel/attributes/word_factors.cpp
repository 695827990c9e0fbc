// Belief propagation through words, as a mean field: a block's counts are sums of the marginals.
#include "log_product.hpp"
#include "words.hpp"

namespace sbmkit::blockmodel::attributes {
namespace {

class WordFactors final : public NodeFactors {
 public:
  explicit WordFactors(const WordFamily& family) : family_(family) {}

  // The likelihood is a product over the nodes, each given those before it.
  std::vector<double> learn(const Marginals& marginals) override {
    prior_ = family_.learn(counted(marginals).totals, [&](double unit) {
      Counts before(family_, marginals.n_blocks);
      double total = 0;
      for (Node node = 0; node < family_.n_nodes(); ++node) {
        const float* chances = marginals.row(node);
        for (BlockId block = 0; block < marginals.n_blocks; ++block) {
          if (chances[block] > negligible)
            total += chances[block] * before.predictive(node, block, 0, unit);
        }
        before.add(node, chances);
      }
      return total;
    });
    return prior_.gains;
  }

  double add_fields(const Marginals& marginals, float* fields) const override {
    if (prior_.idle()) return 0;
    const Counts all = counted(marginals);
    for (Node node = 0; node < family_.n_nodes(); ++node) {
      for (BlockId block = 0; block < marginals.n_blocks; ++block) {
        const double field = all.predictive(node, block, marginals.row(node)[block], prior_.unit);
        fields[node * marginals.stride + block] += static_cast<float>(family_.worth() * field);
      }
    }
    return 0;
  }

 private:
  static constexpr float negligible = 1e-6F;

  struct Counts {
    Counts(const WordFamily& words, BlockId n_blocks)
        : family(words), cells(words.n_words() * n_blocks, 0), totals(n_blocks, 0) {}

    void add(Node node, const float* chances) {
      for (const std::int32_t word : family.words_of(node)) {
        for (std::size_t block = 0; block < totals.size(); ++block) {
          cells[word * totals.size() + block] += chances[block];
        }
      }
      for (std::size_t block = 0; block < totals.size(); ++block) {
        totals[block] += chances[block] * static_cast<double>(family.length(node));
      }
    }
    // `own` is how much of the node is counted in the block.
    double predictive(Node node, BlockId block, double own, double unit) const {
      const Count length = family.length(node);
      if (length == 0) return 0;
      LogProduct product;
      for (const std::int32_t word : family.words_of(node)) {
        product.times(1 + (cells[word * totals.size() + block] - own) * unit * family.rarity(word));
      }
      const double others = totals[block] - own * static_cast<double>(length);
      return product.log() - log_steps(unit, others, length);
    }

    const WordFamily& family;
    std::vector<double> cells;
    std::vector<double> totals;
  };

  Counts counted(const Marginals& marginals) const {
    Counts all(family_, marginals.n_blocks);
    for (Node node = 0; node < family_.n_nodes(); ++node) all.add(node, marginals.row(node));
    return all;
  }

  const WordFamily& family_;
  WordFamily::Prior prior_;
};

}  // namespace

std::unique_ptr<NodeFactors> WordFamily::factors() const {
  return std::make_unique<WordFactors>(*this);
}

}  // namespace sbmkit::blockmodel::attributes
