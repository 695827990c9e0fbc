// A pairing of edge ends may have loops and repeats, which a simple graph cannot. Conditioning on a
// simple graph adds T = -log Pr(the pairing is simple, given the degrees and the block counts), so
// that all simple graphs with those totals are equally likely.
//
// T is estimated each time the term learns. Until the next time the odds are held, which leaves a
// number for each edge of a cell, one for a node's degree in each block, and one for each two nodes
// that have moved.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "../terms.hpp"
#include "degree_code.hpp"
#include "drift.hpp"
#include "edge_odds.hpp"
#include "hit_chances.hpp"
#include "support/platform.hpp"

namespace sbmkit::blockmodel {
namespace {

// The nats for each block that the fit of the odds may leave undone.
constexpr double tolerance = 0.01;
constexpr double tolerance_of_a_trial = 0.3;

class SimpleGraph final : public Term {
 public:
  explicit SimpleGraph(const Adjacency& graph) : by_degree_(graph.n_nodes()) {
    std::vector<Count> places;
    for (const Count nodes : Network(graph).degree_histogram(0)) places.push_back(nodes);
    std::exclusive_scan(places.begin(), places.end(), places.begin(), Count{0});
    for (Node node = 0; node < graph.n_nodes(); ++node)
      by_degree_[places[graph.degree(node)]++] = node;
  }

  double learn(const BlockCounts& counts) override {
    drift_.restart(counts);
    count_degrees(counts);
    odds_.clear(counts.n_nodes());
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      odds_.add_block(first_degree(block), last_degree(block));
    }
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      odds_.add_cell(block, block, counts.group(block).inner_edges);
      cells_.clear();
      counts.row(block).append_to(cells_);
      for (const Cell cell : cells_) {
        if (cell.edges > 1 && cell.block < block) odds_.add_cell(block, cell.block, cell.edges);
      }
    }
    const double estimate = odds_.solve(tolerance);
    odds_.link_cells();
    known_.assign(std::size_t{1} << cache_bits(counts), {});
    of_nodes_ = estimate - of_edges(counts);
    return estimate;
  }

  double value(const BlockCounts& counts) const override {
    double total = of_nodes_ + of_edges(counts) +
                   drift_.value(counts, [&](BlockId block) { return odds_.links(block); });
    for (Node node = 0; node < counts.n_nodes(); ++node) {
      const BlockId block = counts.partition()[node];
      const BlockId home = drift_.home(node);
      if (block == home) continue;
      total +=
          of_node(counts, node, block, link(block, home).rate) - of_node(counts, node, home, 0);
    }
    return total;
  }

  void weigh(const Placement& placement, double* weights) const override {
    const BlockId home = drift_.home(placement.node);
    for (int index = 0; index < placement.n_candidates; ++index) {
      const BlockId block = placement.candidates[index];
      double weight = 0;
      double rate_to_home = 0;
      for (const EdgeOdds::Link& link : odds_.links(block)) {
        weight += placement.neighbours[link.other] * link.log_excess - drift_.cost(placement, link);
        rate_to_home = link.other == home ? link.rate : rate_to_home;
      }
      weights[index] += weight + of_node(placement.counts, placement.node, block, rate_to_home);
    }
  }

  // A first estimate: of the cells within the two groups, as if all their pairs were alike.
  double separation(const BlockCounts& counts, const Division& division) const override {
    if (counts.bipartite()) return 0;
    const auto inside = [](const Group& group) {
      return of_equal_pairs(group.inner_edges, static_cast<double>(pairs_within(group.size)));
    };
    return inside(division.first) + inside(division.second) - inside(division.whole()) +
           of_equal_pairs(division.between,
                          static_cast<double>(division.first.size * division.second.size));
  }

  // The two groups are fitted apart and together, among other blocks whose shares are held.
  double refinement(const BlockCounts& counts, const Division& division) const override {
    thread_local auto& trial = platform::new_for_thread<EdgeOdds>();
    thread_local auto& both = platform::new_for_thread<std::vector<DegreeCount>>();
    const auto degrees = [&](int part) {
      const BlockId block = part == 0 ? division.first_block : division.second_block;
      const std::vector<DegreeCount>& own = division.degrees[part];
      return division.is_split() ? std::pair(own.data(), own.data() + own.size())
                                 : std::pair(first_degree(block), last_degree(block));
    };
    const auto [first, second] = std::pair(degrees(0), degrees(1));
    trial.clear(counts.n_nodes());
    trial.add_block(first.first, first.second);
    trial.add_block(second.first, second.second);
    trial.add_cell(0, 0, division.first.inner_edges);
    trial.add_cell(1, 1, division.second.inner_edges);
    trial.add_cell(0, 1, division.between);
    for (const Division::Cells& cells : division.outer) {
      if (std::max(cells.first, cells.second) < 2) continue;
      const BlockId other = trial.add_held_block(odds_, cells.block);
      trial.add_cell(0, other, cells.first);
      trial.add_cell(1, other, cells.second);
    }
    const double apart = trial.solve(tolerance_of_a_trial);

    both.resize((first.second - first.first) + (second.second - second.first));
    std::merge(first.first, first.second, second.first, second.second, both.begin(),
               [](DegreeCount a, DegreeCount b) { return a.degree < b.degree; });
    trial.clear(counts.n_nodes());
    trial.add_block(both.data(), both.data() + both.size());
    trial.add_cell(0, 0, division.whole().inner_edges);
    for (const Division::Cells& cells : division.outer) {
      if (cells.first + cells.second < 2) continue;
      trial.add_cell(0, trial.add_held_block(odds_, cells.block), cells.first + cells.second);
    }
    return apart - trial.solve(tolerance_of_a_trial) - separation(counts, division);
  }

  double leeway(BlockId block) const override { return odds_.repeats(block); }

  void linearise(const BlockCounts&, BlockId, LinearTerms&) const override {}

  void scale_propensities(const BlockCounts& counts,
                          std::vector<double>& propensities) const override {
    const Network& network = counts.network();
    for (int side = 0; side < network.n_sides(); ++side) {
      const DegreeCode degrees(network, side);
      const double of_pairing = degrees.shape_within(counts);
      const double shape =
          degrees.mean_shape([&](double tried) { return of_degrees(counts, side, tried); });
      for (const Node node : by_degree_) {
        const BlockId block = counts.partition()[node];
        const auto ends = static_cast<double>(counts.group(block).degree_sum);
        if (network.side(node) != side || ends == 0) continue;
        const double expected = ends * share_of_ends(counts, node, shape / odds_.dispersion(block));
        // This takes the place of the share that the pairing gives.
        propensities[node] *= odds_.fit_node(block, expected, counts.graph().degree(node)).share /
                              share_of_ends(counts, node, of_pairing);
      }
    }
  }

  double rate(const BlockCounts& /*counts*/, BlockId r, BlockId s) const override {
    return std::exp(link(r, s).log_excess);
  }

 private:
  struct Known {
    std::uint64_t key = 0;
    EdgeOdds::NodeFit fit{};
  };

  // All zero for a cell that is taken as Poisson.
  EdgeOdds::Link link(BlockId r, BlockId s) const {
    for (const EdgeOdds::Link& found : odds_.links(r)) {
      if (found.other == s) return found;
    }
    return {};
  }

  const DegreeCount* first_degree(BlockId block) const { return &degrees_[starts_[block]]; }
  const DegreeCount* last_degree(BlockId block) const { return degrees_.data() + ends_[block]; }

  // Each block has room for one entry a node, and fills it in the order of the degrees.
  void count_degrees(const BlockCounts& counts) {
    degrees_.resize(by_degree_.size() + 1);
    starts_.resize(counts.n_blocks());
    for (BlockId block = 0, place = 0; block < counts.n_blocks(); ++block) {
      starts_[block] = place;
      place += static_cast<Node>(counts.size(block));
    }
    ends_ = starts_;
    for (const Node node : by_degree_) {
      const BlockId block = drift_.home(node);
      const Node degree = counts.graph().degree(node);
      if (ends_[block] == starts_[block] || degrees_[ends_[block] - 1].degree != degree) {
        degrees_[ends_[block]++] = {degree, 0};
      }
      ++degrees_[ends_[block] - 1].nodes;
    }
  }

  // The log quasi-likelihood of a side's degrees, if the odds of a block's nodes have Gamma factors
  // of this shape. Dense blocks have less noise than Poisson counts, which would hide how much
  // their nodes differ. A degree over its dispersion d has Poisson noise, and the shape over d^2.
  double of_degrees(const BlockCounts& counts, int side, double shape) const {
    double total = 0;
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      if (counts.side(block) != side) continue;
      const double unit = odds_.dispersion(block);
      const double scaled = shape / (unit * unit);
      for (const DegreeCount* at = first_degree(block); at < last_degree(block); ++at) {
        total += at->nodes * log_rising(scaled, at->degree / unit);
      }
      const Group& group = counts.group(block);
      total -= log_rising(scaled * group.size, group.degree_sum / unit);
    }
    return total;
  }

  double of_edges(const BlockCounts& counts) const {
    double total = 0;
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      for (const EdgeOdds::Link& link : odds_.links(block)) {
        if (link.other > block) continue;
        total += static_cast<double>(counts.edges(block, link.other)) * link.log_excess;
      }
    }
    return total;
  }

  static unsigned cache_bits(const BlockCounts& counts) {
    const double pairs = std::min({4.0 * counts.n_nodes(), 256.0 * counts.n_blocks(), 3e4});
    return static_cast<unsigned>(std::log2(pairs)) + 1;
  }

  // A visitor's fit counts it among its own partners, in the block that it came from.
  double of_node(const BlockCounts& counts, Node node, BlockId block, double rate_to_home) const {
    const Node degree = counts.graph().degree(node);
    const EdgeOdds::NodeFit fit = fit_node(block, degree, drift_.home(node) == block);
    if (drift_.home(node) == block || rate_to_home == 0 || degree == 0) return fit.value;
    return fit.value + quick_log(1 + fit.share * rate_to_home *
                                         fit_node(drift_.home(node), degree, true).share);
  }

  // Many nodes ask for the same block and degree, so the answers are kept in a small cache.
  EdgeOdds::NodeFit fit_node(BlockId block, Node degree, bool is_member) const {
    const std::uint64_t key = static_cast<std::uint64_t>(block + 1) << 32U |
                              static_cast<std::uint64_t>(degree) << 1U | (is_member ? 1U : 0U);
    Known& known = known_[(key * 0x9E3779B97F4A7C15U >> 32U) & (known_.size() - 1)];
    if (known.key != key) known = {key, odds_.fit_node(block, degree, is_member ? degree : 0)};
    return known.fit;
  }

  std::vector<Node> by_degree_;
  Drift drift_;
  std::vector<DegreeCount> degrees_;
  std::vector<Node> starts_;
  std::vector<Node> ends_;
  std::vector<Cell> cells_;
  EdgeOdds odds_;
  double of_nodes_ = 0;
  mutable std::vector<Known> known_;
};

}  // namespace

std::unique_ptr<Term> simple_graph_condition(const Adjacency& graph) {
  return std::make_unique<SimpleGraph>(graph);
}

}  // namespace sbmkit::blockmodel
