// The prior on labels in time. A node's first block is drawn by the blocks' shares. At each later
// appearance it is drawn again with a chance, the hazard, and is otherwise kept (Ghasemian et al.,
// 2016). All steps have one hazard, but for rare upheavals. Those have a higher one, or else each
// block has its own, as when one splits or dissolves. Hazards are averaged over a grid, and the
// shares cost what a uniform prior on them would.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>

#include "../hyperparameters.hpp"
#include "../terms.hpp"

namespace sbmkit::blockmodel {
namespace {

constexpr int most_points = 48;
// With one block nothing tells the hazard, and a first split needs one.
constexpr double first_hazard = 0.05;

// Of a block, or of a part of one.
struct Stays {
  explicit Stays(int n_steps) : kept(n_steps, 0) {}

  double sites = 0;
  double firsts = 0;         // sites that start a track
  double entries = 0;        // sites that do not follow one in the same block
  std::vector<double> kept;  // the others, by snapshot
};

struct Change {
  BlockId low;
  BlockId high;
  int snapshot;
  BlockId to = 0;

  bool operator<(const Change& other) const {
    return std::tie(low, high) < std::tie(other.low, other.high);
  }
};

class Persistence final : public CountingTerm {
 public:
  explicit Persistence(const Stack& stack)
      : stack_(stack), n_steps_(stack.n_slices), links_(n_steps_, 0) {
    for (Node site = 0; site < stack.n_sites(); ++site)
      links_[stack.snapshot(site)] += stack.follows[site];
    const double all = stack.n_sites() - stack.n_tracks();
    const int points = std::min(most_points, 6 + static_cast<int>(std::sqrt(all)));
    for (int point = 0; point < points; ++point) {
      grid_.push_back(std::pow(0.1 / (all + 1), 1 - point / (points - 1.0)));
    }
  }

  // The counts are made afresh in `learn`, which always comes before a merge or split is scored.
  void recount(const BlockCounts& /*counts*/, Control& /*control*/) override {}
  void move(const BlockCounts&, Node, BlockId, const Neighbourhood&) override {}
  void merge(const std::vector<BlockId>& /*names*/, BlockId /*n_blocks*/) override {}
  void add_block() override {}
  // A track moves as a whole, under `transitions`.
  void weigh(const Placement& /*placement*/, double* /*weights*/) const override {}
  const Transitions* transitions() const override { return &transitions_; }

  double value(const BlockCounts& counts) const override {
    return Persistence(stack_).learn(counts);
  }

  double learn(const BlockCounts& counts) override {
    count(counts);
    double total = 0;
    for (int side = 0; side < counts.network().n_sides(); ++side)
      total += of_count(side, counts.occupied(side));
    if (counts.bipartite()) total -= std::log(counts.occupied() - 1);
    transitions_.shares.clear();
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      total += of_entries(blocks_[block], counts.side(block));
      transitions_.shares.push_back(std::max(blocks_[block].sites, 0.5) /
                                    sites_[counts.side(block)]);
    }
    transitions_.hazards.assign(n_steps_, first_hazard);
    transitions_.upheavals.assign(n_steps_, 0);
    if (counts.occupied() > counts.network().n_sides())
      total += learn_hazards() + of_firsts(counts);
    transitions_.tabulate();
    return total;
  }

  double separation(const BlockCounts& counts, const Division& division) const override {
    if (division.is_split()) return 0;
    const auto [low, high] = std::minmax(division.first_block, division.second_block);
    const auto [first, last] =
        std::equal_range(changes_.begin(), changes_.end(), Change{low, high, 0});
    std::vector<double> between(n_steps_, 0);
    std::for_each(first, last, [&](const Change& change) { ++between[change.snapshot]; });
    return apart(blocks_[low], blocks_[high], between, counts, low, false);
  }

  std::unique_ptr<Ranking> ranking(const BlockCounts& /*counts*/) const override {
    return changes_.empty() ? nullptr : std::make_unique<Partners>(*this);
  }

  std::unique_ptr<BlockData> block_data(const BlockCounts& counts, const Membership& members,
                                        std::vector<BlockId>& /*scratch*/) const override {
    return std::make_unique<Tracks>(*this, counts, members);
  }

 private:
  // Two blocks between which many nodes pass may be one block at different times.
  class Partners final : public Ranking {
   public:
    explicit Partners(const Persistence& prior) : prior_(prior) {}
    float swing() const override { return 0; }
    void add_node(const BlockCounts&, Node, const Neighbourhood&, Ranked*, Ranked*) const override {
    }
    void add_block(BlockId block, Ranked* first, Ranked* last) const override {
      for (; first < last; ++first) {
        const Change pair{std::min(block, first->block), std::max(block, first->block), 0};
        const auto [begin, end] =
            std::equal_range(prior_.changes_.begin(), prior_.changes_.end(), pair);
        std::for_each(begin, end, [&](const Change& change) {
          first->score -= prior_.transitions_.log_hazards[change.snapshot];
        });
      }
    }

   private:
    const Persistence& prior_;
  };

  class Tracks final : public BlockData {
   public:
    Tracks(const Persistence& prior, const BlockCounts& counts, const Membership& members)
        : prior_(prior), counts_(counts), members_(members) {}
    std::vector<std::vector<float>> axes(Random& /*random*/) const override { return {}; }
    std::unique_ptr<CutGuide> guide(const Halves& parts, bool /*vague_priors*/) const override {
      return std::make_unique<Guide>(*this, parts);
    }

   private:
    // The cut itself follows the tracks, so this only gives the gain.
    class Guide final : public CutGuide {
     public:
      Guide(const Tracks& tracks, const Halves& parts) : tracks_(tracks), parts_(parts) {}
      void refresh() override {}
      double log_odds_of_second(std::size_t /*member*/) const override { return 0; }
      void flipped(std::size_t /*member*/) override {}
      double separation() const override {
        const Persistence& prior = tracks_.prior_;
        const Membership& members = tracks_.members_;
        std::array<Stays, 2> stays{Stays(prior.n_steps_), Stays(prior.n_steps_)};
        std::vector<double> between(prior.n_steps_, 0);
        for (std::size_t place = 0; place < parts_.size(); ++place) {
          Stays& own = stays[parts_[place]];
          const int snapshot = prior.stack_.snapshot(members.nodes[place]);
          const bool follows = members.continues(prior.stack_, place);
          const bool kept = follows && parts_[place - 1] == parts_[place];
          ++own.sites;
          ++(kept ? own.kept[snapshot] : own.entries);
          between[snapshot] += follows && !kept ? 1 : 0;
        }
        return prior.apart(stays[0], stays[1], between, tracks_.counts_, members.blocks[0], true);
      }

     private:
      const Tracks& tracks_;
      const Halves& parts_;
    };

    const Persistence& prior_;
    const BlockCounts& counts_;
    Membership members_;
  };

  void count(const BlockCounts& counts) {
    blocks_.assign(counts.n_blocks(), Stays(n_steps_));
    changes_.clear();
    sites_ = entries_ = {};
    const Partition& partition = counts.partition();
    for (Node site = 0; site < stack_.n_sites(); ++site) {
      Stays& own = blocks_[partition[site]];
      const bool follows = stack_.follows[site] != 0;
      const bool kept = follows && partition[site - 1] == partition[site];
      ++own.sites;
      own.firsts += follows ? 0 : 1;
      ++(kept ? own.kept[stack_.snapshot(site)] : own.entries);
      if (!follows || kept) continue;
      const auto [low, high] = std::minmax(partition[site - 1], partition[site]);
      changes_.push_back({low, high, stack_.snapshot(site), partition[site]});
    }
    std::stable_sort(changes_.begin(), changes_.end());
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      sites_[counts.side(block)] += blocks_[block].sites;
      entries_[counts.side(block)] += blocks_[block].entries;
    }
  }

  // The part of the Dirichlet-multinomial probability of the entries that depends on K alone, under
  // a uniform prior on the shares. log K! sums over the ways to number the blocks.
  double of_count(int side, double n_blocks) const {
    return log_gamma(n_blocks) - log_gamma(entries_[side] + n_blocks) + log_factorial(n_blocks);
  }
  double of_entries(const Stays& stays, int side) const {
    if (stays.sites == 0) return 0;
    const double share = stays.sites / sites_[side];
    const double draws = share * entries_[side];
    return (stays.entries - draws) * std::log(share) + log_factorial(draws);
  }
  double of_stays(const Stays& stays, int side) const {
    double total = of_entries(stays, side);
    for (int step = 0; step < n_steps_; ++step) {
      if (stays.kept[step] == 0) continue;
      total += stays.kept[step] *
               std::log1p(-transitions_.hazards[step] * (1 - stays.sites / sites_[side]));
    }
    return total;
  }

  double apart(const Stays& first, const Stays& second, const std::vector<double>& between,
               const BlockCounts& counts, BlockId block, bool is_split) const {
    const int side = counts.side(block);
    const double n_blocks = counts.occupied(side) + (is_split ? 1 : 0);
    double gain = of_count(side, n_blocks) - of_count(side, n_blocks - 1);
    Stays whole = first;
    whole.sites += second.sites;
    whole.entries += second.entries;
    for (int step = 0; step < n_steps_; ++step) {
      const double changes = between[step];
      whole.kept[step] += second.kept[step] + changes;
      whole.entries -= changes;
      if (changes == 0) continue;
      // A split may bring many changes at one step, which the present hazard would overprice. So
      // they are also scored as an upheaval, which pays for naming its step and hazard.
      const double hazard = transitions_.hazards[step];
      const double as_upheaval =
          changes * (std::log(std::min(1.0, hazard + changes / links_[step])) - 1) -
          std::log(n_steps_ * static_cast<double>(grid_.size()));
      gain +=
          is_split ? std::max(changes * std::log(hazard), as_upheaval) : changes * std::log(hazard);
    }
    return gain + of_stays(first, side) + of_stays(second, side) - of_stays(whole, side);
  }

  // The log likelihood of each step's stays and changes, for each hazard of the grid.
  std::vector<double> log_likelihoods() const {
    const std::size_t points = grid_.size();
    std::vector<double> table(n_steps_ * points, 0);
    std::vector<double> logs(points);
    const auto add = [&](const std::vector<double>& times, auto chance) {
      for (std::size_t point = 0; point < points; ++point)
        logs[point] = std::log(chance(grid_[point]));
      for (int step = 0; step < n_steps_; ++step) {
        if (times[step] == 0) continue;
        for (std::size_t point = 0; point < points; ++point)
          table[step * points + point] += times[step] * logs[point];
      }
    };
    for (std::size_t block = 0; block < blocks_.size(); ++block) {
      add(blocks_[block].kept,
          [&](double hazard) { return 1 - hazard * (1 - transitions_.shares[block]); });
    }
    std::vector<double> changed(n_steps_, 0);
    for (const Change& change : changes_) ++changed[change.snapshot];
    add(changed, [](double hazard) { return hazard; });
    return table;
  }

  // With prior 1/2, nodes' first blocks are drawn by shares of their own, since a block that is
  // born later has no first appearances. Returns what that mixture adds to the log probability.
  double of_firsts(const BlockCounts& counts) const {
    double gain = 0;
    std::array<double, 2> firsts{};
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      gain += log_factorial(blocks_[block].firsts) -
              blocks_[block].firsts * std::log(transitions_.shares[block]);
      firsts[counts.side(block)] += blocks_[block].firsts;
    }
    for (int side = 0; side < counts.network().n_sides(); ++side)
      gain -= log_rising(counts.occupied(side), firsts[side]);
    return log_sum(0, gain) - std::log(2);
  }

  // Each step's log likelihood as an upheaval of single blocks. The share of blocks that lose nodes
  // is uniform, and so is the share that each loses. New blocks come from a Pólya urn of weight 1.
  std::vector<double> log_likelihoods_by_block() const {
    const std::size_t n_blocks = blocks_.size();
    std::vector<std::array<double, 2>> flows(n_steps_ *
                                             n_blocks);  // out of each block, and into it
    for (const auto [low, high, step, to] : changes_) {
      ++flows[step * n_blocks + low + high - to][0];
      ++flows[step * n_blocks + to][1];
    }
    const auto of_share = [](double some, double rest) {
      return log_factorial(some) + log_factorial(rest) - log_factorial(some + rest + 1);
    };
    std::vector<double> totals(n_steps_, 0);
    for (int step = 0; step < n_steps_; ++step) {
      double losers = 0;
      double changes = 0;
      for (std::size_t block = 0; block < n_blocks; ++block) {
        const auto [out, in] = flows[step * n_blocks + block];
        if (out > 0) totals[step] += of_share(out, blocks_[block].kept[step]);
        if (in > 0)
          totals[step] += log_rising(1.0 / static_cast<double>(n_blocks), in) -
                          in * std::log(transitions_.shares[block]);
        losers += out > 0 ? 1 : 0;
        changes += in;
      }
      totals[step] += changes == 0 ? -1e9
                                   : of_share(losers, static_cast<double>(n_blocks) - losers) -
                                         log_factorial(changes);
    }
    return totals;
  }

  // Returns the log probability of the stays and changes, averaged over the common hazard. A step
  // is an upheaval with prior 1 / (2 steps). Moves get each step's hazard given the likeliest
  // common one.
  double learn_hazards() {
    const int points = static_cast<int>(grid_.size());
    const double rare = 0.5 / n_steps_;
    std::vector<double> table = log_likelihoods();
    std::vector<double> by_block = log_likelihoods_by_block();
    std::vector<double> totals(points, 0);
    const auto each_base = [&](int step, auto visit) {
      const double* likelihoods = &table[static_cast<std::size_t>(step) * points];
      double above = 0;
      double mean = 0;
      for (int base = points - 1; base >= 0; --base) {
        above += likelihoods[base];
        mean += likelihoods[base] * grid_[base];
        visit(base, (1 - rare) * likelihoods[base] + 1e-300,
              rare * (above / (points - base) + by_block[step]) / 2,
              (mean + 1e-300 * grid_[base]) / (above + 1e-300));
      }
    };
    double total = -std::log(points);
    for (int step = 0; step < n_steps_; ++step) {
      double* row = &table[static_cast<std::size_t>(step) * points];
      // Where `by_block` leads by over 100 nats, the row is scaled as if by 100, so that it does
      // not underflow and still gives a hazard.
      const double peak = *std::max_element(row, row + points);
      const double top = std::max(peak, by_block[step]);
      by_block[step] = std::exp(by_block[step] - top);
      std::transform(row, row + points, row,
                     [&](double value) { return std::exp(value - std::min(top, peak + 100)); });
      total += top;
      each_base(step, [&](int base, double usual, double upheaval, double) {
        totals[base] += std::log(usual + upheaval);
      });
    }
    const auto best = std::max_element(totals.begin(), totals.end()) - totals.begin();
    for (int step = 0; step < n_steps_; ++step) {
      each_base(step, [&](int base, double usual, double upheaval, double hazard) {
        if (base != best) return;
        const double chance = transitions_.upheavals[step] = upheaval / (usual + upheaval);
        transitions_.hazards[step] =
            std::pow(grid_[base], 1 - chance) * std::pow(hazard + 1e-300, chance);
      });
    }
    return total + std::accumulate(totals.begin() + 1, totals.end(), totals[0], log_sum);
  }

  const Stack& stack_;
  int n_steps_;
  std::vector<double> links_;  // for each snapshot, its sites that follow another
  std::vector<double> grid_;
  std::vector<Stays> blocks_;
  std::vector<Change> changes_;
  std::array<double, 2> sites_{};  // on each side
  std::array<double, 2> entries_{};
  Transitions transitions_;
};

}  // namespace

void Transitions::tabulate() {
  const auto logs = [](const std::vector<double>& values) {
    std::vector<float> found(values.size());
    std::transform(values.begin(), values.end(), found.begin(),
                   [](double x) { return std::log(static_cast<float>(x)); });
    return found;
  };
  log_hazards = logs(hazards);
  log_shares = logs(shares);
  log_stays.clear();
  for (const double hazard : hazards) {
    for (const double share : shares)
      log_stays.push_back(std::log(static_cast<float>(1 - hazard * (1 - share))));
  }
}

std::unique_ptr<CountingTerm> persistence_prior(const Stack& stack) {
  return std::make_unique<Persistence>(stack);
}

}  // namespace sbmkit::blockmodel
