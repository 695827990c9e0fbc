// Takes the place of simple_graph.cpp where some pairs are unobserved. The term is then
// T = -log Pr(the pairing is simple and avoids those pairs, given the degrees and the block
// counts), so that all graphs on the observed pairs with those totals are equally likely.
//
// Between two estimates the odds are held, in the same way as there.
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "../split_pairs.hpp"
#include "../terms.hpp"
#include "degree_code.hpp"
#include "drift.hpp"
#include "exposure.hpp"
#include "hit_chances.hpp"
#include "observed_odds.hpp"
#include "support/platform.hpp"

namespace sbmkit::blockmodel {
namespace {

// The nats for each block that the fit of the odds may leave undone.
constexpr double tolerance = 0.03;
constexpr double tolerance_of_a_trial = 0.3;
// A cell whose edges would have fewer repeats than this crowds no move.
constexpr double least_repeats = 0.25;

using Members = std::vector<std::vector<Node>>;

void add_all(const BlockCounts& counts, const Members& members, ObservedOdds& odds) {
  odds.clear(counts.graph(), *counts.network().unobserved());
  for (const std::vector<Node>& nodes : members) odds.add_block(nodes);
  std::vector<Cell> cells;
  for (BlockId block = 0; block < counts.n_blocks(); ++block) {
    odds.add_cell(block, block, counts.group(block).inner_edges);
    cells.clear();
    counts.row(block).append_to(cells);
    for (const Cell cell : cells) {
      if (cell.block < block) odds.add_cell(block, cell.block, cell.edges);
    }
  }
}

// Eases each cell's rate, and returns by how much in the logarithm.
double ease(ObservedOdds::Cell& cell) {
  const double log_excess = std::log(cell.rate / cell.plain_rate());
  const double change = eased(log_excess, cell.variance) - log_excess;
  if (change != 0) cell.rate *= std::exp(change);
  return change;
}

// The odds that predict edges. The likeliest shares would give a nonrespondent that nobody named no
// edges at all, so they are drawn towards their block's mean, by how little degrees spread.
class Forecast {
 public:
  // `raised` is what other terms multiply the propensities by, for edges that do not show.
  Forecast(const BlockCounts& counts, const Members& members, std::vector<double> raised)
      : raised_(std::move(raised)) {
    const Unobserved& mask = *counts.network().unobserved();
    std::vector<double> shown(counts.n_nodes());
    for (Node node = 0; node < counts.n_nodes(); ++node)
      shown[node] = std::min(1.0, mask.visibility(mask.cohort(node)) / raised_[node]);
    add_all(counts, members, odds_);
    odds_.solve(tolerance);
    std::vector<double> dispersions(counts.n_blocks());
    for (BlockId block = 0; block < counts.n_blocks(); ++block)
      dispersions[block] = odds_.dispersion(block);
    odds_.even_shares(shown);
    std::array<double, 2> of_sides{};
    for (int side = 0; side < counts.network().n_sides(); ++side) {
      of_sides[side] = DegreeCode(counts.network(), side).mean_shape([&](double shape) {
        double total = 0;
        for (BlockId block = 0; block < counts.n_blocks(); ++block) {
          if (counts.side(block) == side)
            total += odds_.of_degrees(block, shape, dispersions[block]);
        }
        return total;
      });
    }
    std::vector<double> shapes(counts.n_blocks());
    for (BlockId block = 0; block < counts.n_blocks(); ++block)
      shapes[block] = of_sides[counts.side(block)];
    odds_.shrink_shares(shapes);
    for (ObservedOdds::Cell& cell : odds_.cells()) ease(cell);
    odds_.index_cells();
    for (Node node = 0; node < counts.n_nodes(); ++node) shares_.push_back(odds_.share(node));
    exposure_.count(counts, mask, members, shares_);
    find_usual_exposures(counts);
  }
  Forecast(const Forecast&) = delete;
  Forecast& operator=(const Forecast&) = delete;

  double propensity(Node node) const {
    return shares_[node] / odds_.visibility(node) / raised_[node];
  }

  // The priors give a cell's rate on its observed pairs. That is `trust` times its own count, which
  // was seen at the cell's exposure, plus what other cells suggest, which was seen at the usual
  // one.
  double rate(BlockId r, BlockId s, double trust) const {
    const double own = exposure_.observed(r, s);
    const double exposure = trust * own + (1 - trust) * usual_[r] * usual_[s];
    const std::int32_t place = odds_.find(r, s);
    if (place < 0) return 1 / exposure;
    return odds_.cells()[place].rate / odds_.cells()[place].plain_rate() * own / exposure;
  }

 private:
  // Of the cells between blocks, whose prior goes by each block's observed edges to the others.
  void find_usual_exposures(const BlockCounts& counts) {
    std::vector<double> completed(counts.n_blocks(), 0);
    double all = 1;
    for (const ObservedOdds::Cell& cell : odds_.cells()) {
      if (cell.r == cell.s) continue;
      const double edges = cell.edges / (exposure_.observed(cell.r, cell.s) + 1e-12);
      completed[cell.r] += edges;
      completed[cell.s] += edges;
      all += edges;
    }
    const double overall =
        static_cast<double>(counts.graph().n_edges() - counts.inner_edges() + 1) / all;
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      const auto ends = static_cast<double>(counts.group(block).outer_ends() + 1);
      usual_.push_back(ends / (completed[block] + 1 / overall) / std::sqrt(overall));
    }
  }

  std::vector<double> raised_;
  ObservedOdds odds_;
  std::vector<double> shares_;
  Exposure exposure_;
  /// The product of two blocks' numbers is the observed share that their cell would usually have.
  std::vector<double> usual_;
};

class ObservedPairs final : public Term {
 public:
  ObservedPairs(const Unobserved& mask, std::vector<const Term*> others)
      : mask_(mask), others_(std::move(others)), ranks_(mask.order().size()) {
    for (Node rank = 0; rank < static_cast<Node>(ranks_.size()); ++rank)
      ranks_[mask.order()[rank]] = rank;
  }

  double learn(const BlockCounts& counts) override {
    drift_.restart(counts);
    forecast_.reset();
    members_.resize(counts.n_blocks());
    for (std::vector<Node>& nodes : members_) nodes.clear();
    for (const Node node : mask_.order()) members_[counts.partition()[node]].push_back(node);
    exposure_.count(counts, mask_, members_, mask_.propensities());
    add_all(counts, members_, odds_);
    // This start saves a step, as it is the solution for Poisson counts without blocks.
    for (ObservedOdds::Cell& cell : odds_.cells())
      cell.rate /= std::max(exposure_.observed(cell.r, cell.s), 1e-6);
    const double estimate = odds_.solve(tolerance);
    hold_odds(counts);
    of_nodes_ = estimate;
    for (std::size_t at = 0; at < log_excesses_.size(); ++at)
      of_nodes_ -= odds_.cells()[at].edges * log_excesses_[at];
    return estimate;
  }

  double value(const BlockCounts& counts) const override {
    double total = of_nodes_ + drift_.value(counts, [&](BlockId block) -> const auto& {
      return links_[block];
    });
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      total += static_cast<double>(counts.group(block).inner_edges) * log_excess(block, block);
      for (const Cell cell : counts.row(block).cells())
        total += cell.edges * log_excess(block, cell.block) / 2;
    }
    for (Node node = 0; node < counts.n_nodes(); ++node) {
      const BlockId block = counts.partition()[node];
      if (block != drift_.home(node))
        total += of_node(node, block) - of_node(node, drift_.home(node));
    }
    return total;
  }

  void weigh(const Placement& placement, double* weights) const override {
    for (int index = 0; index < placement.n_candidates; ++index) {
      const BlockId block = placement.candidates[index];
      double weight = of_node(placement.node, block);
      for (const BlockId other : placement.neighbours)
        weight += placement.neighbours[other] * log_excess(block, other);
      for (const Link& link : links_[block]) weight -= drift_.cost(placement, link);
      weights[index] += weight;
    }
  }

  double separation(const BlockCounts& counts, const Division& division) const override {
    return exposure_.separation(counts, division);
  }

  // The two groups are fitted apart and together, among other blocks whose shares are held.
  double refinement(const BlockCounts& counts, const Division& division) const override {
    thread_local auto& trial = platform::new_for_thread<ObservedOdds>();
    thread_local auto& parts = platform::new_for_thread<std::array<std::vector<Node>, 2>>();
    thread_local auto& both = platform::new_for_thread<std::vector<Node>>();
    if (division.is_split()) {
      both = members_[division.first_block];
      const Halves& part_of = parts_by_node(counts, division);
      for (std::vector<Node>& part : parts) part.clear();
      for (const Node node : both) parts[part_of[node]].push_back(node);
    } else {
      parts = {members_[division.first_block], members_[division.second_block]};
      both.resize(parts[0].size() + parts[1].size());
      std::merge(parts[0].begin(), parts[0].end(), parts[1].begin(), parts[1].end(), both.begin(),
                 [&](Node a, Node b) { return ranks_[a] < ranks_[b]; });
    }
    trial.clear(counts.graph(), mask_, &odds_);
    for (const std::vector<Node>& part : parts) trial.add_block(part);
    trial.add_cell(0, 0, division.first.inner_edges);
    trial.add_cell(1, 1, division.second.inner_edges);
    trial.add_cell(0, 1, division.between);
    for (const Division::Cells& cells : division.outer) {
      const BlockId other = trial.add_held_block(cells.block);
      trial.add_cell(0, other, cells.first);
      trial.add_cell(1, other, cells.second);
    }
    const double apart = trial.solve(tolerance_of_a_trial);

    trial.clear(counts.graph(), mask_, &odds_);
    trial.add_block(both);
    trial.add_cell(0, 0, division.whole().inner_edges);
    for (const Division::Cells& cells : division.outer)
      trial.add_cell(0, trial.add_held_block(cells.block), cells.first + cells.second);
    return apart - trial.solve(tolerance_of_a_trial) - separation(counts, division);
  }

  double leeway(BlockId block) const override { return repeats_[block]; }

  void linearise(const BlockCounts&, BlockId, LinearTerms&) const override {}

  void scale_propensities(const BlockCounts& counts,
                          std::vector<double>& propensities) const override {
    const Network& network = counts.network();
    for (int side = 0; side < network.n_sides(); ++side) {
      const double of_pairing = DegreeCode(network, side).shape_within(counts);
      for (Node node = 0; node < counts.n_nodes(); ++node) {
        if (network.side(node) != side) continue;
        // This takes the place of the share that the pairing gives.
        propensities[node] *=
            forecast(counts).propensity(node) / share_of_ends(counts, node, of_pairing);
      }
    }
  }

  double rate(const BlockCounts& counts, BlockId r, BlockId s) const override {
    double trust = 1;
    for (const Term* other : others_) trust *= other->trust(counts, r, s);
    return forecast(counts).rate(r, s, trust);
  }

 private:
  struct Link {
    BlockId other;
    double crowding;
  };
  struct Known {
    std::uint64_t key = 0;
    double value = 0;
  };

  const Forecast& forecast(const BlockCounts& counts) const {
    if (forecast_) return *forecast_;
    std::vector<double> raised(counts.n_nodes(), 1);
    for (const Term* other : others_) other->scale_propensities(counts, raised);
    return forecast_.emplace(counts, members_, std::move(raised));
  }

  void hold_odds(const BlockCounts& counts) {
    log_excesses_.clear();
    repeats_.assign(counts.n_blocks(), 0);
    links_.resize(counts.n_blocks());
    for (std::vector<Link>& links : links_) links.clear();
    for (ObservedOdds::Cell& cell : odds_.cells()) {
      const double repeats = (cell.edges - cell.variance) / 2;
      const double crowding =
          std::max(0.0, cell.log_norm + (ease(cell) - 1) * cell.edges) * cell.plain_rate() /
          (cell.edges * counts.group(cell.r).degree_sum * counts.group(cell.s).degree_sum);
      log_excesses_.push_back(std::log(cell.rate / cell.plain_rate()));
      const auto link = [&](BlockId from, BlockId to) {
        repeats_[from] += repeats;
        if (repeats > least_repeats) links_[from].push_back({to, crowding});
      };
      link(cell.r, cell.s);
      if (cell.s != cell.r) link(cell.s, cell.r);
    }
    odds_.index_cells();
    const double pairs = std::min(4.0 * counts.n_nodes(), 3e4);
    known_.assign(std::size_t{2} << static_cast<unsigned>(std::log2(pairs)), {});
  }

  // What the value gains with each further edge of a cell. One without edges has no fitted rate,
  // and may have no observed pair but those of the node that brings the edge.
  double log_excess(BlockId r, BlockId s) const {
    const std::int32_t place = odds_.find(r, s);
    if (place >= 0) return log_excesses_[place];
    const double observed = exposure_.observed(r, s);
    const auto nodes = static_cast<double>(std::min(members_[r].size(), members_[s].size()));
    return -std::log(observed + (1 - observed) * 2 / (nodes + 2));
  }

  // Many nodes ask for the same block and unit, so the answers are kept in a small cache.
  double of_node(Node node, BlockId block) const {
    const std::uint64_t key = static_cast<std::uint64_t>(block + 1) << 32U | odds_.unit(node);
    Known& known = known_[(key * 0x9E3779B97F4A7C15U >> 32U) & (known_.size() - 1)];
    if (known.key != key) known = {key, odds_.fit_node(node, block)};
    return known.value;
  }

  const Unobserved& mask_;
  std::vector<const Term*> others_;
  /// Each node's place in the mask's order.
  std::vector<Node> ranks_;
  Drift drift_;
  Members members_;
  ObservedOdds odds_;
  Exposure exposure_;
  std::vector<double> log_excesses_;
  std::vector<double> repeats_;
  std::vector<std::vector<Link>> links_;
  double of_nodes_ = 0;
  mutable std::vector<Known> known_;
  mutable std::optional<Forecast> forecast_;
};

}  // namespace

std::unique_ptr<Term> observed_pairs_condition(const Unobserved& mask,
                                               std::vector<const Term*> others) {
  return std::make_unique<ObservedPairs>(mask, std::move(others));
}

}  // namespace sbmkit::blockmodel
