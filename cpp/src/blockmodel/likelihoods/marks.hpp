// A yes or no on each edge: whether it goes both ways or, if not, which way it goes.
//
// Each pair of blocks has a chance of a yes, from a Beta prior that is learnt. With propensities,
// each node also states its own number of yeses, and ends are matched only with ends of their kind,
// as in the microcanonical model. That gives a node its in- and out-degree.
#pragma once

#include <array>
#include <map>
#include <utility>
#include <vector>

#include "../hyperparameters.hpp"
#include "../terms.hpp"

namespace sbmkit::blockmodel {

class Mark {
 public:
  enum class Kind { two_way, outward };

  Mark(const Network& network, Kind kind, bool by_node)
      : outward_(kind == Kind::outward),
        by_node_(by_node),
        factorials_(1, 2 * network.graph->n_edges()),
        tabulated_(std::min<Count>(network.graph->n_edges(), 1024)),
        loose_(0.5, 2, tabulated_),
        priors_{loose_, loose_} {
    std::map<std::pair<Count, Count>, Count> nodes;
    Tally all{0, 0};
    for (Node node = 0; node < network.graph->n_nodes(); ++node) {
      const Tally ends = of_node(network, node);
      ++nodes[{ends.yes, ends.no}];
      all = {all.yes + ends.yes, all.no + ends.no};
    }
    varies_ = all.yes > 0 && all.no > 0;
    node_mean_ = rounded_share(all);
    const Learnt shape = learn_on_grid(0.03, 1e4, network.graph->n_nodes(), [&](double weight) {
      const Beta prior(node_mean_, weight, 0);
      double total = 0;
      for (const auto& [ends, times] : nodes) {
        total += static_cast<double>(times) * prior({ends.first, ends.second});
      }
      return total;
    });
    node_weight_ = shape.value;
    of_nodes_ = shape.log_probability - cost_of_share();
    constant_chance_ = all.yes > 0 ? 1 : 0;
  }

  /// If not, all edges have the same mark, and the blocks have nothing to explain.
  bool varies() const { return varies_; }
  bool tight() const { return priors_[0].weight > loose_.weight; }
  double constant() const { return (by_node_ ? of_nodes_ : 0) - cost_; }

  SBMKIT_INLINE double of_cell(const Sums& cell, bool inside, bool loose) const {
    const Tally edges = tally(cell, inside);
    if (outward_ && inside) return -std::log(2) * static_cast<double>(edges.yes + edges.no);
    return (loose ? loose_ : priors_[inside ? 1 : 0])(edges);
  }
  /// The change in `of_cell` as a node's edges join it. In a large cell that is a short product.
  SBMKIT_INLINE double joining(const Sums& cell, const Sums& grown, bool inside,
                               RisingProduct& above, RisingProduct& below) const {
    const Tally before = tally(cell, inside);
    const Tally after = tally(grown, inside);
    if (outward_ && inside) return -std::log(2) * static_cast<double>(after.yes - before.yes);
    const Beta& prior = priors_[inside ? 1 : 0];
    if (prior.either.tabulated(after.yes + after.no))
      return prior.lookup(after) - prior.lookup(before);
    above.times(prior.mean * prior.weight + static_cast<double>(before.yes),
                after.yes - before.yes);
    above.times((1 - prior.mean) * prior.weight + static_cast<double>(before.no),
                after.no - before.no);
    below.times(prior.weight + static_cast<double>(before.yes + before.no),
                after.yes + after.no - before.yes - before.no);
    return 0;
  }
  SBMKIT_INLINE double of_block(const Sums& ends) const { return by_node_ ? matchings(ends) : 0; }

  void learn(const BlockCounts& /*counts*/, const std::vector<SampledCell>& cells, double stride) {
    std::array<Tally, 2> totals{};
    for (const auto& [sums, inside] : cells) {
      const Tally edges = tally(*sums, inside);
      totals[inside ? 1 : 0].yes += edges.yes;
      totals[inside ? 1 : 0].no += edges.no;
    }
    const std::array<double, 2> means{rounded_share(totals[0]), rounded_share(totals[1])};
    const auto with = [&](std::array<double, 2> shares, double weight) {
      RisingProduct above;
      RisingProduct below;
      for (const auto& [sums, inside] : cells) {
        if (inside && outward_) continue;
        const auto [yes, no] = tally(*sums, inside);
        above.times(weight * shares[inside ? 1 : 0], yes);
        above.times(weight * (1 - shares[inside ? 1 : 0]), no);
        below.times(weight, yes + no);
      }
      return stride * above.log_over(below);
    };
    const Learnt weight = learn_on_grid(0.1, 1e4, static_cast<double>(cells.size()),
                                        [&](double tried) { return with(means, tried); });
    const bool learnt = weight.log_probability - 2 * cost_of_share() >
                        with({loose_.mean, loose_.mean}, loose_.weight);
    for (int inside = 0; inside < 2; ++inside) {
      Beta& prior = priors_[inside];
      if (!learnt) {
        prior = loose_;
      } else if (prior.mean != means[inside] || prior.weight != weight.value) {
        prior = Beta(means[inside], weight.value, tabulated_);
      }
    }
    cost_ = std::log(2) + (learnt ? weight.cost + 2 * cost_of_share() : 0);
  }

  void lift(const Sums& cell, const Sums& ends, bool inside, bool loose, Values& lifts) const {
    double yes = chance(cell, inside, loose ? loose_ : priors_[inside ? 1 : 0], 4);
    double no = 1 - yes;
    if (by_node_ && !loose) {
      const double share = share_of(tally(ends, false));
      yes /= share;
      no /= 1 - share;
    }
    const float of_yes = std::log(static_cast<float>(yes));
    const float of_no = std::log(static_cast<float>(no));
    lifts.of[Values::edges] += outward_ ? 0 : of_yes;
    lifts.of[Values::only_out] += outward_ ? of_yes : of_no - of_yes;
    lifts.of[Values::only_in] += outward_ ? of_no : of_no - of_yes;
  }

  /// That an edge between these nodes has a yes, as seen from the first.
  double chance(const BlockCounts& counts, Node from, Node to) const {
    if (!varies_) return constant_chance_;
    const BlockId r = counts.partition()[from];
    const BlockId s = counts.partition()[to];
    const double of_blocks = chance(counts.sums(r, s), r == s, priors_[r == s ? 1 : 0], 0);
    if (!by_node_) return of_blocks;
    const auto leaning = [&](Node node, BlockId block) {
      const double share = share_of(tally(counts.ends(block), false));
      const Tally own = of_node(counts.network(), node);
      return (static_cast<double>(own.yes) / share + node_weight_) /
             (static_cast<double>(own.no) / (1 - share) + node_weight_);
    };
    const double far = outward_ ? 1 / leaning(to, s) : leaning(to, s);
    const double yes = of_blocks * leaning(from, r) * far;
    return yes / (yes + 1 - of_blocks);
  }

 private:
  struct Tally {
    Count yes;
    Count no;
  };

  struct Beta {
    Beta(double mean, double weight, Count tabulated)
        : mean(mean),
          weight(weight),
          yes(mean * weight, tabulated),
          no((1 - mean) * weight, tabulated),
          either(weight, tabulated) {}
    SBMKIT_INLINE double operator()(Tally edges) const {
      return yes(edges.yes) + no(edges.no) - either(edges.yes + edges.no);
    }
    SBMKIT_INLINE double lookup(Tally edges) const {
      return yes.lookup(edges.yes) + no.lookup(edges.no) - either.lookup(edges.yes + edges.no);
    }

    double mean;
    double weight;
    LogRising yes;
    LogRising no;
    LogRising either;
  };

  SBMKIT_INLINE Tally tally(const Sums& sums, bool inside) const {
    const auto out = static_cast<Count>(sums.of[Sums::only_out]);
    const auto in = static_cast<Count>(sums.of[Sums::only_in]);
    if (outward_) return {out, inside ? 0 : in};
    const auto two_way = static_cast<Count>(sums.two_way());
    return inside ? Tally{two_way / 2, out} : Tally{two_way, out + in};
  }
  Tally of_node(const Network& network, Node node) const {
    Sums ends;
    for (Count at = network.graph->offsets[node]; at < network.graph->offsets[node + 1]; ++at) {
      ends.add(network.kinds->values[at]);
    }
    return tally(ends, false);
  }
  SBMKIT_INLINE double matchings(const Sums& ends) const {
    const auto [yes, no] = tally(ends, false);
    return factorials_(yes + no) - factorials_(yes) - factorials_(no);
  }
  double chance(const Sums& cell, bool inside, const Beta& prior, double least_weight) const {
    if (outward_ && inside) return 0.5;
    const auto [yes, no] = tally(cell, inside);
    const double weight = std::max(prior.weight, least_weight);
    return (static_cast<double>(yes) + prior.mean * weight) /
           (static_cast<double>(yes + no) + weight);
  }

  static double share_of(Tally edges) {
    return (static_cast<double>(edges.yes) + 0.5) / static_cast<double>(edges.yes + edges.no + 1);
  }
  // One of 33 log odds. Neither way comes first, so the share of `outward` is a half.
  double rounded_share(Tally edges) const {
    if (outward_) return 0.5;
    const double log_odds = std::log(share_of(edges) / (1 - share_of(edges)));
    return 1 / (1 + std::exp(-std::clamp(std::round(2 * log_odds) / 2, -10.0, 6.0)));
  }
  double cost_of_share() const { return outward_ ? 0 : std::log(33); }

  bool outward_;
  bool by_node_;
  LogRising factorials_;
  Count tabulated_;
  Beta loose_;
  std::array<Beta, 2> priors_;  // between blocks, and inside them
  bool varies_;
  double constant_chance_;
  double node_mean_;
  double node_weight_;
  double of_nodes_;
  double cost_ = 0;
};

}  // namespace sbmkit::blockmodel
