// Words, and categories as one word a node. Each block draws words from its own distribution, which
// is Dirichlet around the words' shares f_w in the whole network, with a concentration a that is
// learnt. With that distribution integrated out, a block with n_w of each word and N in all has the
// likelihood, over that by the shares,
//
//   product of (a f_w)^(n_w rising) / (a f_w)^n_w,  over  a^(N rising) / a^N.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "family.hpp"

namespace sbmkit::blockmodel::attributes {

/// log((1 + start unit) (1 + (start + 1) unit) ...), with `count` factors.
double log_steps(double unit, double start, Count count);

class WordFamily {
 public:
  struct Sums {
    SparseRow counts;  ///< of each word
    Count total = 0;
  };
  struct Prior {
    double unit = 0;  ///< 1 / a
    std::vector<double> gains{0};
    double constant = 0;
    bool idle() const { return unit == 0; }
  };

  WordFamily(std::vector<Count> starts, std::vector<std::int32_t> words, double worth);

  Node n_nodes() const { return static_cast<Node>(starts_.size()) - 1; }
  std::size_t n_words() const { return rarities_.size(); }
  double worth() const { return worth_; }
  /// 1 / f_w
  double rarity(std::int32_t word) const { return rarities_[word]; }
  Range<const std::int32_t> words_of(Node node) const {
    return {words_.data() + starts_[node], words_.data() + starts_[node + 1]};
  }
  Count length(Node node) const { return starts_[node + 1] - starts_[node]; }

  Sums no_nodes() const { return {SparseRow(static_cast<BlockId>(n_words()))}; }
  const Sums& all_nodes() const { return all_; }
  const Prior& vague() const { return vague_; }
  void add(Sums& sums, Node node, int sign) const;
  static void join(Sums& sums, const Sums& other, int sign);

  Prior learn(const std::vector<Sums>& blocks) const;
  /// For blocks with these numbers of words, whose log likelihood ratio is `log_ratio_at(unit)`.
  Prior learn(const std::vector<double>& totals,
              const std::function<double(double)>& log_ratio_at) const;
  double value(const Sums& sums, const Prior& prior) const;
  double separation(const Sums& a, const Sums& b, const Prior& prior) const;
  double predictive(const Sums& sums, Node node, bool counted, const Prior& prior) const;
  std::vector<float> likeness(const std::vector<Node>& nodes,
                              const std::vector<float>& weights) const;
  std::unique_ptr<NodeFactors> factors() const;

 private:
  void check() const;
  double log_ratio_of_all(double unit) const;

  std::vector<Count> starts_;
  std::vector<std::int32_t> words_;
  double worth_;
  std::vector<double> rarities_;
  std::map<std::int32_t, double> words_by_uses_;
  Sums all_;
  Prior vague_;
};

/// From a table of all words and blocks, where that is not much larger than the data.
std::unique_ptr<Ranking> ranking_of(const Blocks<WordFamily>& blocks, const BlockCounts& counts);

}  // namespace sbmkit::blockmodel::attributes
