// Each pair of nodes is joined with a probability that depends on their blocks alone. A pair of
// blocks counts even if it has no edge, so a gain takes time in the number of blocks.
#include <utility>

#include "../log_gamma.hpp"
#include "../pair_counts.hpp"
#include "../terms.hpp"

namespace sbmkit::blockmodel {
namespace {

// log B(edges + beta1, gaps + beta2) - log B(beta1, beta2)
class BetaIntegral {
 public:
  BetaIntegral(const Adjacency& graph, double beta1, double beta2)
      : beta1(beta1),
        beta2(beta2),
        present_(beta1, graph.n_edges()),
        absent_(beta2, pairs_within(graph.n_nodes())),
        either_(beta1 + beta2, pairs_within(graph.n_nodes())),
        prior_part_(log_rising(beta2, beta1)) {}

  SBMKIT_INLINE double operator()(Count edges, Count pairs) const {
    if (!either_.tabulated(pairs)) return of_large_blocks(edges, pairs);
    return present_.lookup(edges) + absent_.lookup(pairs - edges) - either_.lookup(pairs);
  }

  double beta1;
  double beta2;

 private:
  // Kept apart, so that the loops over small blocks stay short.
  __attribute__((noinline, pure)) double of_large_blocks(Count edges, Count pairs) const {
    return present_(edges) + prior_part_ -
           log_rising(static_cast<double>(pairs - edges) + beta2,
                      static_cast<double>(edges) + beta1);
  }

  LogRising present_;
  LogRising absent_;
  LogRising either_;
  double prior_part_;
};

// The likelihood at its best probability.
struct Maximum {
  double operator()(Count edges, Count pairs) const {
    if (edges == 0 || edges == pairs) return 0;
    const double density = static_cast<double>(edges) / static_cast<double>(pairs);
    return static_cast<double>(edges) * std::log(density) +
           static_cast<double>(pairs - edges) * std::log1p(-density);
  }

  // The linear terms only guide the search, and are smoothed to stay finite.
  double beta1 = 0.5;
  double beta2 = 0.5;
};

// The odds of the posterior mean probability.
template <class OfPair>
double mean_odds(const OfPair& of_pair, Count edges, Count pairs) {
  return (static_cast<double>(edges) + of_pair.beta1) /
         (static_cast<double>(pairs - edges) + of_pair.beta2);
}

Count all_pairs(const BlockCounts& counts, BlockId r, BlockId s) {
  return r == s ? pairs_within(counts.size(r)) : counts.size(r) * counts.size(s);
}

// An empty cell has log odds of about log(beta1 / (n_r n_s)), and expects beta1 / n_r edges.
template <class OfPair>
void add_linear_terms(const BlockCounts& counts, BlockId block, const OfPair& of_pair,
                      LinearTerms& terms) {
  const auto size = static_cast<double>(counts.size(block));
  const double beta1 = of_pair.beta1;
  terms.per_end -= std::log(size);
  const std::size_t n_cells = terms.cells.size() - (counts.bipartite() ? 1 : 0);
  const BlockId partners = counts.occupied(counts.bipartite() ? 1 - counts.side(block) : 0);
  terms.constant -= beta1 * static_cast<double>(partners - n_cells) / size;
  for (std::size_t at = 0; at < n_cells; ++at) {
    const Cell cell = terms.cells[at];
    const auto other = static_cast<double>(counts.size(cell.block));
    const double odds = mean_odds(of_pair, cell.edges, all_pairs(counts, block, cell.block));
    terms.lifts[at] += static_cast<float>(std::log(odds * size * other / beta1));
    terms.constant -= other * std::log1p(odds);
  }
}

// With more pairs of blocks than edges, the prior costs more than the blocks can explain.
BlockId most_blocks(const Adjacency& graph) {
  return static_cast<BlockId>(16 + std::sqrt(2 * static_cast<double>(graph.n_edges())));
}

template <class OfPair>
class Bernoulli final : public Term {
 public:
  Bernoulli(const Adjacency& graph, OfPair of_pair)
      : of_pair_(std::move(of_pair)), most_blocks_(most_blocks(graph)) {}

  double value(const BlockCounts& counts) const override {
    double total = 0;
    for (BlockId r = 0; r < counts.n_blocks(); ++r) {
      if (!counts.bipartite()) total += inside(counts.group(r));
      for (BlockId s = 0; s < r; ++s) {
        if (counts.may_join(r, s))
          total += of_pair_(counts.row(r)[s], counts.size(r) * counts.size(s));
      }
    }
    return total;
  }

  void weigh(const Placement& placement, double* weights) const override {
    const Neighbourhood& neighbours = placement.neighbours;
    for (int index = 0; index < placement.n_candidates; ++index) {
      const BlockId r = placement.candidates[index];
      const Group group = placement.group(r);
      double gain =
          placement.counts.bipartite()
              ? 0
              : inside({group.size + 1, 0, group.inner_edges + neighbours[r]}) - inside(group);
      for (BlockId s = 0; s < placement.counts.n_blocks(); ++s) {
        if (s == r || !placement.counts.may_join(r, s)) continue;
        const Count size = placement.group(s).size;
        const Count edges = placement.edges(r, s);
        gain += of_pair_(edges + neighbours[s], (group.size + 1) * size) -
                of_pair_(edges, group.size * size);
      }
      weights[index] += gain;
    }
  }

  double separation(const BlockCounts& counts, const Division& division) const override {
    const Count first = division.first.size;
    const Count second = division.second.size;
    const auto towards = [&](const Division::Cells& cells) {
      const Count size = counts.size(cells.block);
      return of_pair_(cells.first, first * size) + of_pair_(cells.second, second * size) -
             of_pair_(cells.first + cells.second, (first + second) * size);
    };
    double gain = counts.bipartite()
                      ? 0
                      : inside(division.first) + inside(division.second) -
                            inside(division.whole()) + of_pair_(division.between, first * second);
    std::vector<char> counted(counts.n_blocks(), 0);
    counted[division.first_block] = counted[division.second_block] = 1;
    for (const Division::Cells& cells : division.outer) {
      gain += towards(cells);
      counted[cells.block] = 1;
    }
    for (BlockId other = 0; other < counts.n_blocks(); ++other) {
      if (counted[other] == 0 && counts.may_join(division.first_block, other))
        gain += towards({other, 0, 0});
    }
    return gain;
  }

  void linearise(const BlockCounts& counts, BlockId block, LinearTerms& terms) const override {
    add_linear_terms(counts, block, of_pair_, terms);
  }

  double rate(const BlockCounts& counts, BlockId r, BlockId s) const override {
    return mean_odds(of_pair_, counts.edges(r, s), all_pairs(counts, r, s));
  }

  BlockId most_useful_blocks() const override { return most_blocks_; }

 private:
  SBMKIT_INLINE double inside(const Group& group) const {
    return of_pair_(group.inner_edges, pairs_within(group.size));
  }

  OfPair of_pair_;
  BlockId most_blocks_;
};

// The same on the observed pairs alone.
class ObservedBernoulli final : public CountingTerm {
 public:
  ObservedBernoulli(const Network& network, double beta1, double beta2)
      : integral_(*network.graph, beta1, beta2),
        most_blocks_(most_blocks(*network.graph)),
        pairs_(*network.unobserved()) {}

  void recount(const BlockCounts& counts, Control& control) override {
    pairs_.recount(counts, control);
  }
  void move(const BlockCounts& counts, Node node, BlockId to, const Neighbourhood&) override {
    pairs_.move(counts, node, to);
  }
  void merge(const std::vector<BlockId>& names, BlockId n_blocks) override {
    pairs_.merge(names, n_blocks);
  }
  void add_block() override { pairs_.add_block(); }

  double value(const BlockCounts& counts) const override {
    double total = 0;
    for (BlockId r = 0; r < counts.n_blocks(); ++r) {
      for (BlockId s = 0; s <= r; ++s) {
        if (counts.may_join(r, s)) total += of_pair(counts.edges(r, s), pairs_(r, s));
      }
    }
    return total;
  }

  void weigh(const Placement& placement, double* weights) const override {
    const BlockCounts& counts = placement.counts;
    const std::vector<double>& partners = pairs_.partners(counts, placement.node);
    for (int index = 0; index < placement.n_candidates; ++index) {
      const BlockId r = placement.candidates[index];
      for (BlockId s = 0; s < counts.n_blocks(); ++s) {
        if (!counts.may_join(r, s)) continue;
        const Count edges = s == r ? placement.group(r).inner_edges : placement.edges(r, s);
        const double pairs = pairs_(r, s) - (r == placement.own   ? partners[s]
                                             : s == placement.own ? partners[r]
                                                                  : 0);
        weights[index] +=
            of_pair(edges + placement.neighbours[s], pairs + partners[s]) - of_pair(edges, pairs);
      }
    }
  }

  double separation(const BlockCounts& counts, const Division& division) const override {
    const std::vector<std::array<double, 2>> pairs = pairs_.of_groups(counts, division);
    double gain = 0;
    if (!counts.bipartite()) {
      gain = of_pair(division.first.inner_edges, pairs[0][0]) +
             of_pair(division.second.inner_edges, pairs[1][1]) +
             of_pair(division.between, pairs[0][1]) -
             of_pair(division.whole().inner_edges, pairs[0][0] + pairs[1][1] + pairs[0][1]);
    }
    std::vector<std::array<Count, 2>> edges(counts.n_blocks());
    for (const auto [block, first, second] : division.outer) edges[block] = {first, second};
    for (BlockId other = 0; other < counts.n_blocks(); ++other) {
      const bool own = other == division.first_block || other == division.second_block;
      if (own || !counts.may_join(division.first_block, other)) continue;
      const auto [first, second] = pairs[2 + other];
      gain += of_pair(edges[other][0], first) + of_pair(edges[other][1], second) -
              of_pair(edges[other][0] + edges[other][1], first + second);
    }
    return gain;
  }

  // A ranking does not know how many partners a node was seen with, so it takes no account of the
  // degree, and compares only where the node's edges go with where the block's do.
  void linearise(const BlockCounts& counts, BlockId block, LinearTerms& terms) const override {
    const auto ends = static_cast<double>(counts.group(block).degree_sum);
    terms.per_end -= std::log(ends + integral_.beta1 * counts.occupied());
    for (std::size_t at = 0; at < terms.cells.size(); ++at) {
      const Cell cell = terms.cells[at];
      terms.lifts[at] += static_cast<float>(
          std::log1p((cell.block == block ? 2 : 1) * cell.edges / integral_.beta1));
    }
  }

  double rate(const BlockCounts& counts, BlockId r, BlockId s) const override {
    return mean_odds(integral_, counts.edges(r, s), whole(counts.edges(r, s), pairs_(r, s)));
  }

  BlockId most_useful_blocks() const override { return most_blocks_; }

 private:
  // Pairs that were seen one way count in part. The offset keeps a half clear of rounding errors.
  SBMKIT_INLINE static Count whole(Count edges, double pairs) {
    return std::max(edges, static_cast<Count>(pairs + 0.5001));
  }
  SBMKIT_INLINE double of_pair(Count edges, double pairs) const {
    return integral_(edges, whole(edges, pairs));
  }

  BetaIntegral integral_;
  BlockId most_blocks_;
  PairCounts pairs_;
};

}  // namespace

std::unique_ptr<Term> beta_bernoulli_likelihood(const Adjacency& graph, double beta1,
                                                double beta2) {
  return std::make_unique<Bernoulli<BetaIntegral>>(graph, BetaIntegral(graph, beta1, beta2));
}

std::unique_ptr<CountingTerm> observed_beta_bernoulli_likelihood(const Network& network,
                                                                 double beta1, double beta2) {
  return std::make_unique<ObservedBernoulli>(network, beta1, beta2);
}

std::unique_ptr<Term> profile_likelihood(const Adjacency& graph) {
  return std::make_unique<Bernoulli<Maximum>>(graph, Maximum{});
}

}  // namespace sbmkit::blockmodel
