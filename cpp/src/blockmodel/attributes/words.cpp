#include "words.hpp"

#include <stdexcept>
#include <tuple>

#include "blockmodel/hyperparameters.hpp"
#include "log_product.hpp"

namespace sbmkit::blockmodel {
namespace attributes {
namespace {

// Multiplies by the factors of `log_steps`.
SBMKIT_INLINE void times_steps(double unit, std::int32_t start, std::int32_t count,
                               LogProduct& product) {
  if (count > 6) return product.add_log(log_steps(unit, start, count));
  double factor = 1;
  for (std::int32_t step = 0; step < count; ++step) factor *= 1 + (start + step) * unit;
  product.times(factor);
}

// The likelihood ratio of some blocks, made ready to be evaluated at many concentrations.
class RatioOfBlocks {
 public:
  explicit RatioOfBlocks(const WordFamily& family) : family_(family) {}

  // A word's first use in a block has the factor 1, and each later one 1 + slope / a.
  void add(const WordFamily::Sums& sums) {
    totals.push_back(static_cast<double>(sums.total));
    cells_.clear();
    sums.counts.append_to(cells_);
    std::size_t filled = slopes_.size();
    slopes_.resize(filled + most_listed * (cells_.size() + 1));
    for (const Cell cell : cells_) {
      const double rarity = family_.rarity(cell.block);
      for (int use = 0; use < most_listed; ++use) slopes_[filled + use] = (use + 1) * rarity;
      if (cell.edges > most_listed + 1) frequent_.push_back(cell);
      filled += cell.edges > most_listed + 1 ? 0 : cell.edges - 1;
    }
    slopes_.resize(filled);
  }

  double log_at(double unit) const {
    LogProduct product;
    std::size_t at = 0;
    for (; at + 4 <= slopes_.size(); at += 4) {
      const double* next = &slopes_[at];
      product.times(((1 + unit * next[0]) * (1 + unit * next[1])) *
                    ((1 + unit * next[2]) * (1 + unit * next[3])));
    }
    for (; at < slopes_.size(); ++at) product.times(1 + unit * slopes_[at]);
    for (const auto [word, uses] : frequent_)
      product.add_log(log_steps(unit * family_.rarity(word), 0, uses));
    for (const double total : totals)
      product.add_log(-log_steps(unit, 0.0, static_cast<Count>(total)));
    return product.log();
  }

  std::vector<double> totals;

 private:
  static constexpr int most_listed = 12;

  const WordFamily& family_;
  std::vector<Cell> cells_;
  std::vector<double> slopes_;
  std::vector<Cell> frequent_;
};

}  // namespace

double log_steps(double unit, double start, Count count) {
  if (count == 1) return std::log1p(start * unit);
  const auto steps = static_cast<double>(count);
  return log_rising(1 / unit + start, steps) + steps * std::log(unit);
}

WordFamily::WordFamily(std::vector<Count> starts, std::vector<std::int32_t> words, double worth)
    : starts_(std::move(starts)), words_(std::move(words)), worth_(worth) {
  check();
  const auto n_words = words_.empty() ? 0 : *std::max_element(words_.begin(), words_.end()) + 1;
  rarities_.resize(n_words);
  all_ = no_nodes();
  for (Node node = 0; node < n_nodes(); ++node) add(all_, node, 1);
  for (std::int32_t word = 0; word < n_words; ++word) {
    rarities_[word] = static_cast<double>(all_.total) / std::max(1, all_.counts[word]);
    if (all_.counts[word] > 1) ++words_by_uses_[all_.counts[word]];
  }
  vague_.unit = 1.0 / std::max(1, n_words);
}

void WordFamily::check() const {
  if (starts_.empty() || starts_.front() != 0 || !std::is_sorted(starts_.begin(), starts_.end()) ||
      starts_.back() != static_cast<Count>(words_.size())) {
    throw std::invalid_argument("the nodes' words must follow one another");
  }
  for (Node node = 0; node < n_nodes(); ++node) {
    std::int32_t last = -1;
    for (const std::int32_t word : words_of(node)) {
      if (word <= std::exchange(last, word) || word >= starts_.back()) {
        throw std::invalid_argument("words must be numbered from 0, and each node's in order");
      }
    }
  }
}

void WordFamily::add(Sums& sums, Node node, int sign) const {
  for (const std::int32_t word : words_of(node)) sums.counts.add(word, sign);
  sums.total += sign * length(node);
}

void WordFamily::join(Sums& sums, const Sums& other, int sign) {
  for (const Cell cell : other.counts.cells()) sums.counts.add(cell.block, sign * cell.edges);
  sums.total += sign * other.total;
}

double WordFamily::log_ratio_of_all(double unit) const {
  double total = -log_steps(unit, 0, all_.total);
  for (const auto [uses, words] : words_by_uses_) {
    total += words * log_steps(unit * static_cast<double>(all_.total) / uses, 0, uses);
  }
  return total;
}

WordFamily::Prior WordFamily::learn(const std::vector<Sums>& blocks) const {
  RatioOfBlocks ratio(*this);
  for (const Sums& block : blocks) ratio.add(block);
  return learn(ratio.totals, [&](double unit) { return ratio.log_at(unit); });
}

// The shares f_w were counted in this network, so the mean of the blocks' distributions is no free
// parameter. Its cost, which is what one block of all nodes would pay, is taken off again, as in
// restricted maximum likelihood.
WordFamily::Prior WordFamily::learn(const std::vector<double>& totals,
                                    const std::function<double(double)>& log_ratio_at) const {
  const auto whole = static_cast<double>(all_.total);
  if (n_words() < 2 || *std::max_element(totals.begin(), totals.end()) > whole - 0.5) return {};
  const auto given_back = [&](double unit) {
    double information = 0;
    for (const double total : totals) information += total / (1 + total * unit);
    return -worth_ * log_ratio_of_all(1 / information - 1 / whole);
  };
  const Learnt unit = learn_on_grid(0.1 / whole, 20, 800, [&](double tried) {
    return worth_ * log_ratio_at(tried) + given_back(tried);
  });
  if (unit.log_probability <= 0) return {};
  return {unit.value, {unit.log_probability}, given_back(unit.value) - unit.cost};
}

double WordFamily::value(const Sums& sums, const Prior& prior) const {
  RatioOfBlocks ratio(*this);
  ratio.add(sums);
  return worth_ * ratio.log_at(prior.unit);
}

// A word that only one of the two has adds the same to both hypotheses, and is skipped.
double WordFamily::separation(const Sums& a, const Sums& b, const Prior& prior) const {
  const auto& [small, large] = a.total < b.total ? std::tie(a, b) : std::tie(b, a);
  LogProduct together;
  LogProduct apart;
  together.add_log(log_steps(prior.unit, 0, small.total));
  apart.add_log(log_steps(prior.unit, static_cast<double>(large.total), small.total));
  for (const auto [word, own] : small.counts.cells()) {
    const std::int32_t other = large.counts[word];
    const double unit = prior.unit * rarities_[word];
    if (own == 1) {
      together.times(1 + other * unit);
    } else if (other > 0) {
      times_steps(unit, std::max(own, other), std::min(own, other), together);
      times_steps(unit, 1, std::min(own, other) - 1, apart);
    }
  }
  return worth_ * (apart.log() - together.log());
}

double WordFamily::predictive(const Sums& sums, Node node, bool counted, const Prior& prior) const {
  if (length(node) == 0) return 0;
  const int own = counted ? 1 : 0;
  double crowding = 1 + prior.unit * static_cast<double>(sums.total - own * length(node));
  LogProduct product;
  // A factor is below 1e12, so eight fit one product.
  for (auto [word, end] = words_of(node); word != end;) {
    double above = 1;
    double below = 1;
    for (const auto* last = word + std::min<Count>(8, end - word); word != last; ++word) {
      above *= 1 + (sums.counts[*word] - own) * (prior.unit * rarities_[*word]);
      below *= crowding;
      crowding += prior.unit;
    }
    product.times(above / below);
  }
  return worth_ * product.log();
}

// A word weighs 1 / (1 + f_w times the number of words). So rare words count more, but up to a
// bound, or the rarest would single out a few nodes.
std::vector<float> WordFamily::likeness(const std::vector<Node>& nodes,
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

}  // namespace attributes

std::shared_ptr<const Attribute> word_attribute(std::vector<Count> starts,
                                                std::vector<std::int32_t> words, double worth) {
  using attributes::WordFamily;
  return std::make_shared<attributes::FamilyAttribute<WordFamily>>(
      WordFamily(std::move(starts), std::move(words), worth));
}

}  // namespace sbmkit::blockmodel
