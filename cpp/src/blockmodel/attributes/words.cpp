// Words, and categories as one word a node. Each block draws words from its own distribution, which
// is Dirichlet around the words' shares f_w in the whole network, with a concentration a that is
// learnt. With that distribution integrated out, a block with n_w of each word and N in all has the
// likelihood, over that by the shares,
//
//   product of (a f_w)^(n_w rising) / (a f_w)^n_w,  over  a^(N rising) / a^N.
#include <stdexcept>
#include <tuple>

#include "blockmodel/hyperparameters.hpp"
#include "family.hpp"
#include "log_product.hpp"

namespace sbmkit::blockmodel {
namespace {

using attributes::LogProduct;

// log((1 + start unit) (1 + (start + 1) unit) ...), with `count` factors.
double log_steps(double unit, double start, Count count) {
  if (count == 1) return std::log1p(start * unit);
  return log_rising(1 / unit + start, static_cast<double>(count)) +
         static_cast<double>(count) * std::log(unit);
}

// Multiplies by the same.
SBMKIT_INLINE void times_steps(double unit, std::int32_t start, std::int32_t count,
                               LogProduct& product) {
  if (count > 6) return product.add_log(log_steps(unit, start, count));
  double factor = 1;
  for (std::int32_t step = 0; step < count; ++step) factor *= 1 + (start + step) * unit;
  product.times(factor);
}

class WordFamily {
 public:
  struct Sums {
    SparseRow counts;
    Count total = 0;
  };
  struct Prior {
    double unit = 0;  // 1 / a
    std::vector<double> gains{0};
    bool idle() const { return unit == 0; }
  };

  WordFamily(std::vector<Count> starts, std::vector<std::int32_t> words, double worth)
      : starts_(std::move(starts)), words_(std::move(words)), worth_(worth) {
    check();
    const auto n_words = words_.empty() ? 0 : *std::max_element(words_.begin(), words_.end()) + 1;
    rarities_.resize(n_words);
    all_ = no_nodes();
    for (Node node = 0; node < n_nodes(); ++node) add(all_, node, 1);
    for (std::int32_t word = 0; word < n_words; ++word) {
      rarities_[word] = static_cast<double>(all_.total) / std::max(1, all_.counts[word]);
    }
    vague_.unit = 1.0 / std::max(1, n_words);
  }

  Node n_nodes() const { return static_cast<Node>(starts_.size()) - 1; }
  std::size_t n_words() const { return rarities_.size(); }
  double worth() const { return worth_; }
  double rarity(std::int32_t word) const { return rarities_[word]; }
  Range<const std::int32_t> words_of(Node node) const {
    return {words_.data() + starts_[node], words_.data() + starts_[node + 1]};
  }
  Count length(Node node) const { return starts_[node + 1] - starts_[node]; }

  Sums no_nodes() const { return {SparseRow(static_cast<BlockId>(n_words()))}; }
  const Sums& all_nodes() const { return all_; }
  const Prior& vague() const { return vague_; }
  void add(Sums& sums, Node node, int sign) const {
    for (const std::int32_t word : words_of(node)) sums.counts.add(word, sign);
    sums.total += sign * length(node);
  }
  static void join(Sums& sums, const Sums& other, int sign) {
    other.counts.for_each([&](Cell cell) { sums.counts.add(cell.block, sign * cell.edges); });
    sums.total += sign * other.total;
  }

  double value(const Sums& sums, const Prior& prior) const {
    return worth_ * log_ratio(repeats_in(sums), {static_cast<double>(sums.total)}, prior.unit);
  }
  double predictive(const Sums& sums, Node node, bool counted, const Prior& prior) const {
    if (length(node) == 0) return 0;
    const int own = counted ? 1 : 0;
    LogProduct product;
    for (const std::int32_t word : words_of(node)) {
      product.times(1 + (sums.counts[word] - own) * prior.unit * rarities_[word]);
    }
    const auto others = static_cast<double>(sums.total - own * length(node));
    return worth_ * (product.log() - log_steps(prior.unit, others, length(node)));
  }
  // Only the words that both have do not cancel.
  double separation(const Sums& a, const Sums& b, const Prior& prior) const {
    const auto& [small, large] = a.total < b.total ? std::tie(a, b) : std::tie(b, a);
    if (small.total == 0) return 0;
    LogProduct together;
    LogProduct apart;
    together.add_log(log_steps(prior.unit, 0, small.total));
    apart.add_log(log_steps(prior.unit, static_cast<double>(large.total), small.total));
    small.counts.for_each([&](Cell cell) {
      const std::int32_t other = large.counts[cell.block];
      if (other == 0) return;
      const double unit = prior.unit * rarities_[cell.block];
      const auto [few, many] = std::minmax(cell.edges, other);
      times_steps(unit, many, few, together);
      times_steps(unit, 1, few - 1, apart);
    });
    return worth_ * (apart.log() - together.log());
  }

  Prior learn(const std::vector<Sums>& blocks) const {
    std::vector<Cell> repeats;
    std::vector<double> totals;
    for (const Sums& block : blocks) {
      const std::vector<Cell> own = repeats_in(block);
      repeats.insert(repeats.end(), own.begin(), own.end());
      totals.push_back(static_cast<double>(block.total));
    }
    return learn(totals, [&](double unit) { return log_ratio(repeats, totals, unit); });
  }
  // `log_ratio_at(unit)` is that of blocks with these numbers of words.
  //
  // The shares were counted in the same network, so the blocks cannot all differ from them in one
  // way. What one block would pay for that freedom is given back, as in restricted likelihood.
  template <class LogRatio>
  Prior learn(const std::vector<double>& totals, LogRatio log_ratio_at) const {
    const auto whole = static_cast<double>(all_.total);
    if (n_words() < 2 || *std::max_element(totals.begin(), totals.end()) > whole - 0.5) return {};
    const std::vector<Cell> repeats = repeats_in(all_);
    const Learnt unit = learn_on_grid(0.1 / whole, 20, 1600, [&](double tried) {
      double information = 0;
      for (const double total : totals) information += total / (1 + total * tried);
      const double of_whole = 1 / information - 1 / whole;
      return worth_ * (log_ratio_at(tried) - log_ratio(repeats, {whole}, of_whole));
    });
    return unit.log_probability > 0 ? Prior{unit.value, {unit.log_probability}} : Prior{};
  }

  // Rare words tell more, but the rarest alone would single out a few nodes.
  std::vector<float> likeness(const std::vector<Node>& nodes,
                              const std::vector<float>& weights) const {
    std::vector<float> sums(n_words(), 0);
    std::vector<float> found(nodes.size(), 0);
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      for (const std::int32_t word : words_of(nodes[at])) sums[word] += weights[at];
    }
    const auto usual = static_cast<float>(n_words());
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      for (const std::int32_t word : words_of(nodes[at])) {
        const auto rarity = static_cast<float>(rarities_[word]);
        found[at] += (sums[word] - weights[at]) * rarity / (rarity + usual);
      }
      found[at] /= static_cast<float>(std::max<Count>(1, length(nodes[at])));
    }
    return found;
  }
  std::unique_ptr<NodeFactors> factors() const;

 private:
  void check() const {
    if (starts_.empty() || starts_.front() != 0 ||
        !std::is_sorted(starts_.begin(), starts_.end()) ||
        starts_.back() != static_cast<Count>(words_.size())) {
      throw std::invalid_argument("the nodes' words must follow one another");
    }
    for (Node node = 0; node < n_nodes(); ++node) {
      std::int32_t last = -1;
      for (const std::int32_t word : words_of(node)) {
        if (word <= std::exchange(last, word) || word >= static_cast<Count>(words_.size())) {
          throw std::invalid_argument("words must be numbered from 0, and each node's in order");
        }
      }
    }
  }

  // A word's first use in a block has the factor 1.
  static std::vector<Cell> repeats_in(const Sums& sums) {
    std::vector<Cell> cells = sums.counts.cells();
    const auto once = [](Cell cell) { return cell.edges == 1; };
    cells.erase(std::remove_if(cells.begin(), cells.end(), once), cells.end());
    return cells;
  }
  double log_ratio(const std::vector<Cell>& repeats, const std::vector<double>& totals,
                   double unit) const {
    LogProduct product;
    for (const Cell cell : repeats) {
      times_steps(unit * rarities_[cell.block], 1, cell.edges - 1, product);
    }
    for (const double total : totals)
      product.add_log(-log_steps(unit, 0, static_cast<Count>(total)));
    return product.log();
  }

  std::vector<Count> starts_;
  std::vector<std::int32_t> words_;
  double worth_;
  std::vector<double> rarities_;  // 1 / f_w
  Sums all_;
  Prior vague_;
};

// A block's counts are the sums of the marginals, which is a mean field.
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

std::unique_ptr<NodeFactors> WordFamily::factors() const {
  return std::make_unique<WordFactors>(*this);
}

}  // namespace

std::shared_ptr<const Attribute> word_attribute(std::vector<Count> starts,
                                                std::vector<std::int32_t> words, double worth) {
  return std::make_shared<attributes::FamilyAttribute<WordFamily>>(
      WordFamily(std::move(starts), std::move(words), worth));
}

}  // namespace sbmkit::blockmodel
