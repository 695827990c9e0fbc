// Two marks on each edge: whether it goes both ways and, if not, which way it goes.
//
// Each pair of blocks has a probability of a yes, with a Beta prior that is learnt. With degree
// correction the model is microcanonical: each node's number of yeses is coded first, and edge ends
// are then matched only with ends of their kind. Those numbers fix each block's total, which the
// Beta prior would code a second time, so the probability is conditioned on that total. What is
// left for a block is the entropy of its ends' marks. It cancels against the cells where directions
// do not depend on blocks, which then cost a further block next to nothing.
#include <array>
#include <map>
#include <stdexcept>
#include <utility>

#include "../columns/family_column.hpp"
#include "../hyperparameters.hpp"
#include "block_totals.hpp"

namespace sbmkit::blockmodel {
namespace {

enum Way { only_out, only_in, both_ways };
using Sums = Family<4>::Sums;
using Values = Family<4>::Values;

struct Answers {
  double yes = 0;
  double no = 0;

  double all() const { return yes + no; }
  double share() const { return (yes + 0.5) / (all() + 1); }
  double entropy() const {
    const double of_yes = yes > 0 ? yes * std::log(all() / yes) : 0;
    return of_yes + (no > 0 ? no * std::log(all() / no) : 0);
  }
};

struct Beta {
  double mean;
  double weight;

  SBMKIT_INLINE void add(Answers before, Answers more, LogSum& total) const {
    total.above.times_any(mean * weight + before.yes, more.yes);
    total.above.times_any((1 - mean) * weight + before.no, more.no);
    total.below.times_any(weight + before.all(), more.all());
  }
  double chance(Answers seen, double least_weight) const {
    const double firm = std::max(weight, least_weight);
    return (seen.yes + mean * firm) / (seen.all() + firm);
  }
};

// Most cells are small, and their marginals are then looked up.
class TabulatedBeta : public Beta {
 public:
  explicit TabulatedBeta(Beta prior = {0.5, 1}, Count size = 0)
      : Beta(prior),
        yes_(mean * weight, size),
        no_((1 - mean) * weight, size),
        either_(weight, size) {}

  SBMKIT_INLINE void grow(Answers had, Answers has, LogSum& total) const {
    const auto yes = static_cast<Count>(has.yes);
    const auto no = static_cast<Count>(has.no);
    if (either_.tabulated(yes + no) && static_cast<double>(yes + no) == has.all()) {
      total.sum +=
          lookup(yes, no) - lookup(static_cast<Count>(had.yes), static_cast<Count>(had.no));
    } else {
      add(had, {has.yes - had.yes, has.no - had.no}, total);
    }
  }

 private:
  SBMKIT_INLINE double lookup(Count yes, Count no) const {
    return yes_.lookup(yes) + no_.lookup(no) - either_.lookup(yes + no);
  }

  LogRising yes_;
  LogRising no_;
  LogRising either_;
};

double logistic(double log_odds) {
  return 1 / (1 + std::exp(-log_odds));
}

template <bool outward>
class Mark {
 public:
  Mark(const std::vector<Sums>& nodes, bool by_node) : by_node_(by_node) {
    std::map<std::pair<double, double>, double> times;
    for (const Sums& node : nodes) {
      const auto [yes, no] = answers(node, false);
      ++times[{yes, no}];
      all_ = {all_.yes + yes, all_.no + no};
    }
    tabulated_ = std::min<Count>(static_cast<Count>(all_.all()) / 16, 1024);
    priors_.fill(TabulatedBeta(alike(), tabulated_));
    vague_ = TabulatedBeta({0.5, vague_weight}, tabulated_);
    if (!varies()) return;
    const auto of_nodes = [&](double weight) {
      double total = 0;
      for (const auto& [ends, count] : times) {
        LogSum one;
        Beta{all_.share(), weight}.add({}, {ends.first, ends.second}, one);
        total += count * one.value();
      }
      return total;
    };
    const Learnt shape = learn_on_grid(0.03, 1e4, static_cast<double>(nodes.size()), of_nodes);
    node_weight_ = shape.value;
    // By symmetry, half of the one-way ends point outwards. Only the share of edges that go both
    // ways is a parameter, which costs half the log of their number.
    constant_ = (by_node ? shape.log_probability : 0) - (outward ? 0 : std::log1p(all_.all()) / 2);
  }

  /// If not, all edges have the same mark, and the blocks have nothing to explain.
  bool varies() const { return all_.yes > 0 && all_.no > 0; }
  bool tight() const { return varies() && priors_[0].weight > vague_weight; }
  double constant() const { return constant_ - cost_; }

  SBMKIT_INLINE void grow(const Sums& before, const Sums& after, bool inside, bool vague,
                          LogSum& gain) const {
    if (!varies()) return;
    const Answers had = answers(before, inside);
    const Answers has = answers(after, inside);
    if (outward && inside) {
      gain.sum -= std::log(2) * (has.yes - had.yes);
    } else {
      prior(inside, vague).grow(had, has, gain);
    }
  }
  SBMKIT_INLINE double of_block(const Sums& ends) const {
    return by_node_ && varies() ? stiffness_ * answers(ends, false).entropy() : 0;
  }

  // Under the vague prior, cells also fit the blocks' totals, which are already coded. Raising the
  // factor on the entropy from `stiffness_` to 1 cancels that gain.
  double of_vague_block(const Sums& ends) const {
    return by_node_ && varies() ? std::max(1 - stiffness_, 0.0) * answers(ends, false).entropy()
                                : 0;
  }

  // Estimates the gain that blocks have merely by sorting nodes into tiers of senders and
  // receivers, so that `learn` can take it off. It arises because a random matching of ends wastes
  // probability on repeated edges, and wastes less within tiers. To second order it is p X, where p
  // is the density, and X is `of_ends` squared over twice the edges. Log odds that are additive in
  // the blocks show (2p - 1) X of it, and all of it where the joined pairs do not depend on the
  // tiers, as in a league. The larger estimate is kept.
  template <class ForEach>
  void look_over(const BlockCounts& counts, ForEach for_each) {
    if (!by_node_ || !varies()) return;
    std::vector<MarkedCell> cells;
    std::vector<MarkedCell> of_sides{{0, counts.network().n_sides() - 1, 0, 0}};
    double edges = 0;
    double density = 0;
    for_each([&](BlockId r, BlockId s, const Sums& sums) {
      const Answers own = answers(sums, r == s);
      const double joined =
          (sums.of[only_out] + sums.of[only_in] + sums.of[both_ways]) / (r == s ? 2 : 1);
      const Count pairs = r == s ? pairs_within(counts.size(r)) : counts.size(r) * counts.size(s);
      edges += joined;
      density += joined * std::min(1.0, joined / std::max(static_cast<double>(pairs), 1.0));
      if (own.all() == 0) return;
      cells.push_back({r, s, own.yes, own.all()});
      of_sides[0].yes += outward && counts.side(r) > counts.side(s) ? own.no : own.yes;
      of_sides[0].all += own.all();
    });
    density /= edges;
    const BlockTotals blocks(cells, counts.n_blocks(), all_.share(), outward);
    const BlockTotals sides(of_sides, counts.network().n_sides(), all_.share(), outward);
    const double of_ends = std::max(blocks.of_ends - sides.of_ends, 0.0);
    const double shown = blocks.of_cells - sides.of_cells - of_ends;
    const double expected = density * (shown + (1 - density) * of_ends * of_ends / edges);
    tiers_ = {blocks.of_cells, of_ends, shown, std::max({0.0, shown, expected}),
              all_.entropy() - blocks.of_ends};
  }

  // Two hypotheses have prior 1/2 each: cells have their own probabilities, or they differ only
  // through the blocks' totals. Where the second wins, moves give all cells one probability.
  void learn(const std::vector<Family<4>::SampledCell>& cells, double stride) {
    if (!varies()) return;
    std::vector<std::pair<Answers, int>> seen;
    std::array<Answers, 2> totals{};
    for (const auto& [sums, inside] : cells) {
      if (inside && outward) continue;
      const auto [own, kind] = seen.emplace_back(answers(sums, inside), inside ? 1 : 0);
      totals[kind] = {totals[kind].yes + own.yes, totals[kind].no + own.no};
    }
    const auto with = [&](std::array<double, 2> means, double weight) {
      LogSum total;
      for (const auto& [own, kind] : seen) Beta{means[kind], weight}.add({}, own, total);
      return stride * total.value();
    };
    const auto [means, cost_of_means] = stated_means(totals);
    const Learnt weight =
        learn_on_grid(0.1, 1e4, static_cast<double>(std::min<std::size_t>(seen.size(), 36)),
                      [&, means = means](double tried) { return with(means, tried); });
    const double if_alike = with({alike().mean, alike().mean}, alike().weight);
    const double if_learnt = weight.log_probability - cost_of_means;
    const bool learnt = if_learnt > if_alike + tiers_.of_cells;
    for (int kind = 0; kind < 2; ++kind) {
      differing_[kind] = {means[kind], weight.value};
      const Beta prior = learnt ? differing_[kind] : alike();
      if (prior.mean == priors_[kind].mean && prior.weight == priors_[kind].weight) continue;
      priors_[kind] = TabulatedBeta(prior, tabulated_);
    }
    const double held = learnt ? weight.log_probability + weight.cost : if_alike;
    cost_ = held - log_sum(if_alike + tiers_.of_cells, if_learnt) + std::log(2);
    // Between calls of `learn`, the tiers' gain is linearised in `of_ends`. It grows as the square
    // of that, so its slope is twice their ratio.
    const double slope = 2 * (tiers_.won - (learnt ? 0 : tiers_.shown)) / (tiers_.of_ends + 1);
    stiffness_ = (learnt ? 1 : 0) + std::min(slope, 4.0);
    cost_ += tiers_.won + (stiffness_ - 1) * tiers_.entropy;
  }

  // The prior weighs at least four edges here, or a node's own edges would dominate a small cell
  // and keep the node in it.
  void lift(const Sums& cell, bool inside, bool vague, Values& lifts) const {
    if (varies()) add_logs(chance(cell, inside, prior(inside, vague), 4), 1, lifts);
  }
  void lift_of_block(const Sums& ends, Values& lifts) const {
    if (by_node_ && varies())
      add_logs(answers(ends, false).share(), -static_cast<float>(stiffness_), lifts);
  }

  /// The probability that an edge between two nodes has a yes, as seen from the first.
  double chance(const std::array<Sums, 2>& nodes, const Sums& cell, bool inside,
                const std::array<Sums, 2>& ends) const {
    if (!varies()) return outward ? 0.5 : all_.no == 0 ? 1 : 0;
    const double of_blocks = chance(cell, inside, differing_[inside ? 1 : 0], 0);
    if (!by_node_) return of_blocks;
    const auto leaning = [&](int end) {
      const double share = answers(ends[end], false).share();
      const Answers own = answers(nodes[end], false);
      return (own.yes / share + node_weight_) / (own.no / (1 - share) + node_weight_);
    };
    const double yes = of_blocks * leaning(0) * (outward ? 1 / leaning(1) : leaning(1));
    return yes / (yes + 1 - of_blocks);
  }

 private:
  static constexpr double vague_weight = 2;

  SBMKIT_INLINE static Answers answers(const Sums& sums, bool inside) {
    if (outward) return {sums.of[only_out], inside ? 0 : sums.of[only_in]};
    return inside ? Answers{sums.of[both_ways] / 2, sums.of[only_out]}
                  : Answers{sums.of[both_ways], sums.of[only_out] + sums.of[only_in]};
  }
  static void add_logs(double yes, float sign, Values& lifts) {
    const float of_yes = sign * std::log(static_cast<float>(yes));
    const float of_no = sign * std::log(static_cast<float>(1 - yes));
    lifts.of[only_out] += outward ? of_yes : of_no;
    lifts.of[only_in] += of_no;
    lifts.of[both_ways] += outward ? 0 : of_yes;
  }

  Beta alike() const { return {all_.share(), 1e12}; }
  SBMKIT_INLINE const TabulatedBeta& prior(bool inside, bool vague) const {
    return vague ? vague_ : priors_[inside ? 1 : 0];
  }
  double chance(const Sums& cell, bool inside, const Beta& prior, double least_weight) const {
    if (outward && inside) return 0.5;
    return prior.chance(answers(cell, inside), least_weight);
  }

  // The shares between blocks and inside them, and their cost. The share of all edges is known, so
  // only their difference in log odds is stated, in steps of a half.
  std::pair<std::array<double, 2>, double> stated_means(
      const std::array<Answers, 2>& totals) const {
    const double share = all_.share();
    if (totals[0].all() == 0 || totals[1].all() == 0) return {{share, share}, 0};
    const auto log_odds = [](double yes) { return std::log(yes / (1 - yes)); };
    const double steps =
        std::round(2 * (log_odds(totals[1].share()) - log_odds(totals[0].share())));
    const double inside = totals[1].all() / (totals[0].all() + totals[1].all());
    double low = log_odds(share) - std::abs(steps) / 2;
    double high = log_odds(share) + std::abs(steps) / 2;
    while (high - low > 1e-3) {
      const double middle = (low + high) / 2;
      const double mean = (1 - inside) * logistic(middle) + inside * logistic(middle + steps / 2);
      (mean < share ? low : high) = middle;
    }
    low = std::round(64 * low) / 64;  // so that a few moves leave the tables as they are
    const auto bounded = [](double value) { return logistic(std::clamp(value, -20.0, 20.0)); };
    return {{bounded(low), bounded(low + steps / 2)}, cost_of_steps(steps)};
  }

  bool by_node_;
  Answers all_;
  Count tabulated_ = 0;
  TabulatedBeta vague_;
  std::array<TabulatedBeta, 2> priors_;  // between blocks, and inside them
  std::array<Beta, 2> differing_{};      // if cells differ, which predictions always allow
  double node_weight_ = 1;
  // From the last `look_over`, in nats. The first two are as in `BlockTotals`. `won` is the gain of
  // tiers, and `shown` is the part that additive log odds show.
  struct Tiers {
    double of_cells = 0;
    double of_ends = 0;
    double shown = 0;
    double won = 0;
    double entropy = 0;  // of all blocks' ends
  } tiers_;
  double stiffness_ = 1;  // by which the entropy of a block's ends is multiplied
  double constant_ = 0;
  double cost_ = 0;
};

class Directions : public Family<4> {
 public:
  static constexpr bool has_grow = true;

  Directions(const EdgeValues<4>& edges, bool degree_corrected)
      : nodes_(sums_of_nodes(edges)),
        two_way_(*nodes_, degree_corrected),
        outward_(*nodes_, degree_corrected) {}

  template <class Any>
  SBMKIT_INLINE static Any reversed(const Any& sums) {
    return {{sums.of[only_in], sums.of[only_out], sums.of[both_ways], 0}};
  }
  static std::vector<Contrast> contrasts() { return {{{{1, -1, 0, 0}}, -1}}; }

  bool idle() const { return !two_way_.varies() && !outward_.varies(); }
  bool tight() const { return two_way_.tight() || outward_.tight(); }
  // log 3 codes whether all, none or some of the edges go both ways.
  double constant() const { return two_way_.constant() + outward_.constant() - std::log(3); }

  SBMKIT_INLINE void grow(const Sums& before, const Sums& after, bool inside, LogSum& gain,
                          bool vague = false) const {
    two_way_.grow(before, after, inside, vague, gain);
    outward_.grow(before, after, inside, vague, gain);
  }
  SBMKIT_INLINE double of_cell(const Sums& cell, bool inside, bool vague) const {
    LogSum total;
    grow({}, cell, inside, total, vague);
    return total.value();
  }
  SBMKIT_INLINE double of_block(const Sums& ends) const {
    return two_way_.of_block(ends) + outward_.of_block(ends);
  }

  double of_vague_block(const Sums& ends) const {
    return two_way_.of_vague_block(ends) + outward_.of_vague_block(ends);
  }

  template <class ForEach>
  void look_over(const BlockCounts& counts, ForEach for_each) {
    two_way_.look_over(counts, for_each);
    outward_.look_over(counts, for_each);
  }
  void learn(const std::vector<SampledCell>& cells, double stride) {
    two_way_.learn(cells, stride);
    outward_.learn(cells, stride);
  }

  Values lift(const Sums& cell, bool inside, bool vague) const {
    Values lifts;
    two_way_.lift(cell, inside, vague, lifts);
    outward_.lift(cell, inside, vague, lifts);
    return lifts;
  }
  Values lift_of_block(const Sums& ends) const {
    Values lifts;
    two_way_.lift_of_block(ends, lifts);
    outward_.lift_of_block(ends, lifts);
    return lifts;
  }

  static double arcs_an_edge(const Sums& cell) {
    const double out = cell.of[only_out] + cell.of[both_ways];
    return out + cell.of[only_in] > 0 ? out / (out + cell.of[only_in]) : 0.5;
  }
  static double flow(const Sums& cell) { return arcs_an_edge(cell); }

  double arc_chance(std::array<Node, 2> nodes, const Sums& cell, bool inside,
                    const std::array<Sums, 2>& ends) const {
    const std::array<Sums, 2> own{(*nodes_)[nodes[0]], (*nodes_)[nodes[1]]};
    const double two_way = two_way_.chance(own, cell, inside, ends);
    return two_way + (1 - two_way) * outward_.chance(own, cell, inside, ends);
  }

 private:
  static std::shared_ptr<const std::vector<Sums>> sums_of_nodes(const EdgeValues<4>& edges) {
    auto nodes = std::make_shared<std::vector<Sums>>();
    for (Node node = 0; node < edges.pairs.n_nodes(); ++node) nodes->push_back(edges.of_node(node));
    return nodes;
  }

  std::shared_ptr<const std::vector<Sums>> nodes_;
  Mark<false> two_way_;
  Mark<true> outward_;
};

}  // namespace

std::shared_ptr<const Column> direction_column(const Adjacency& pairs,
                                               const std::vector<Edge>& arcs,
                                               const std::vector<std::uint8_t>& one_way_seen) {
  if (!one_way_seen.empty() && one_way_seen.size() != arcs.size()) {
    throw std::invalid_argument("the arcs that were seen one way are of another graph");
  }
  EdgeValues<4> edges(pairs);
  const std::vector<ArcEnds> ends = ends_of_arcs(pairs, arcs);
  for (std::size_t arc = 0; arc < arcs.size(); ++arc) {
    if (!one_way_seen.empty() && one_way_seen[arc] != 0) continue;
    Values& tail = edges.values[ends[arc].tail];
    tail = tail.of[only_in] + tail.of[both_ways] > 0 ? Values{{0, 0, 1, 0}} : Values{{1, 0, 0, 0}};
    edges.values[ends[arc].head] = Directions::reversed(tail);
  }
  return make_column<Directions>(std::move(edges));
}

}  // namespace sbmkit::blockmodel
