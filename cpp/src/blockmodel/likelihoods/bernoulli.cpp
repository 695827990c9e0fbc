// Each pair of nodes is joined with a probability that depends on their blocks alone. A pair of
// blocks counts even if it has no edge, so a gain takes time in the number of blocks.
#include <utility>

#include "../log_gamma.hpp"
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

template <class OfPair>
class Bernoulli final : public Term {
 public:
  Bernoulli(const Adjacency& graph, OfPair of_pair)
      : of_pair_(std::move(of_pair)), n_edges_(static_cast<double>(graph.n_edges())) {}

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

  // An empty cell has log odds of about log(beta1 / (n_r n_s)), and expects beta1 / n_r edges.
  void linearise(const BlockCounts& counts, BlockId block, LinearTerms& terms) const override {
    const auto size = static_cast<double>(counts.size(block));
    const double beta1 = of_pair_.beta1;
    terms.per_end -= std::log(size);
    const std::size_t n_cells = terms.cells.size() - (counts.bipartite() ? 1 : 0);
    const BlockId partners = counts.occupied(counts.bipartite() ? 1 - counts.side(block) : 0);
    terms.constant -= beta1 * static_cast<double>(partners - n_cells) / size;
    for (std::size_t at = 0; at < n_cells; ++at) {
      const Cell cell = terms.cells[at];
      const auto other = static_cast<double>(counts.size(cell.block));
      const double pairs = cell.block == block ? size * (size - 1) / 2 : size * other;
      const double odds = (cell.edges + beta1) / (pairs - cell.edges + of_pair_.beta2);
      terms.lifts[at] += static_cast<float>(std::log(odds * size * other / beta1));
      terms.constant -= other * std::log1p(odds);
    }
  }

  // The odds of the posterior mean probability.
  double rate(const BlockCounts& counts, BlockId r, BlockId s) const override {
    const Count pairs = r == s ? pairs_within(counts.size(r)) : counts.size(r) * counts.size(s);
    const auto edges = static_cast<double>(counts.edges(r, s));
    return (edges + of_pair_.beta1) / (static_cast<double>(pairs) - edges + of_pair_.beta2);
  }

  // With more pairs of blocks than edges, the prior costs more than the blocks can explain.
  BlockId most_useful_blocks() const override {
    return static_cast<BlockId>(16 + std::sqrt(2 * n_edges_));
  }

 private:
  SBMKIT_INLINE double inside(const Group& group) const {
    return of_pair_(group.inner_edges, pairs_within(group.size));
  }

  OfPair of_pair_;
  double n_edges_;
};

}  // namespace

std::unique_ptr<Term> beta_bernoulli_likelihood(const Adjacency& graph, double beta1,
                                                double beta2) {
  return std::make_unique<Bernoulli<BetaIntegral>>(graph, BetaIntegral(graph, beta1, beta2));
}

std::unique_ptr<Term> profile_likelihood(const Adjacency& graph) {
  return std::make_unique<Bernoulli<Maximum>>(graph, Maximum{});
}

}  // namespace sbmkit::blockmodel
