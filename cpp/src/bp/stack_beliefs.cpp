// An edge's factor is its rate to the power of its count, and all observed pairs act through a mean
// field. A node's path through time is summed exactly. The prior on the rates learns from the
// expected counts under the beliefs, as it would from a partition's. Its log marginal for those,
// less their expected log likelihood under the factors, is minus the cost of the rates, as in
// variational Bayes.
#include "stack_beliefs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "blockmodel/log_gamma.hpp"
#include "blockmodel/stack/rate_prior.hpp"
#include "sbmkit/support/packs.hpp"
#include "spectral/subspace.hpp"
#include "stopping.hpp"

namespace sbmkit::blockmodel {
namespace {

// A snapshot's beliefs are faint if their mean squared distance from the blocks' shares is under
// this share of the mean over snapshots.
constexpr double faint = 0.75;
constexpr int sweeps_of_a_step = 4;

// A number for each block fills a pack, whose spare lanes no site can be in.
template <class Pack>
class StackPropagation {
 public:
  StackPropagation(const BlockCounts& start, Control& control)
      : start_(start),
        stack_(*start.network().stack()),
        control_(control),
        n_blocks_(start.n_blocks()),
        n_slices_(stack_.n_slices),
        twins_(stack_.ends.size()),
        messages_(stack_.ends.size()),
        marginals_(stack_.n_sites()),
        rates_(n_slices_ * lanes),
        counts_(n_slices_ * lanes * lanes),
        hidden_(counts_.size()),
        propensities_(2 * n_slices_) {
    for (BlockId r = 0; r < start.n_blocks(); ++r) on_side_[start.side(r)][r] = 1;
    link_ends();
    lean_towards_start();
  }

  WeakBlocks run(double to_beat) {
    WeakBlocks found = settle(to_beat);
    if (!stack_.in_time() || !(found.log_odds > to_beat) || !has_wall()) return found;
    regrow();
    WeakBlocks regrown = settle(to_beat);
    return regrown.log_odds > found.log_odds ? regrown : found;
  }

 private:
  enum class Task { update, count, evaluate };

  WeakBlocks settle(double to_beat) {
    double change = 1;
    for (int sweep = 0; sweep < most_sweeps && change > converged; sweep += 2) {
      control_.report(1.0 * sweep / most_sweeps);
      change = pass<Task::update>();
      if (sweep == trial_sweeps && log_odds() < to_beat) break;
      pass<Task::count>();
      learn();
    }
    WeakBlocks found{{},
                     std::vector<double>(n_blocks_ * n_blocks_, 0),
                     -std::numeric_limits<double>::infinity(),
                     hazard_};
    if (change < near_enough) found.log_odds = log_odds();
    found.marginals.reserve(marginals_.size() * n_blocks_);
    for (const Pack& marginal : marginals_) {
      for (std::size_t r = 0; r < n_blocks_; ++r) found.marginals.push_back(marginal[r]);
    }
    for_cells([&](std::size_t r, std::size_t s) {
      for (std::size_t slice = 0; slice < n_slices_; ++slice) {
        found.arcs[r * n_blocks_ + s] += counts_[place(slice, r, s)] + counts_[place(slice, s, r)];
      }
      found.arcs[s * n_blocks_ + r] = found.arcs[r * n_blocks_ + s];
    });
    return found;
  }

  // Whether the series may have a domain wall: two stretches of time with the same blocks under
  // swapped numbers. Between them lies a snapshot with faint beliefs.
  bool has_wall() const {
    std::vector<double> squares(n_slices_, 0);
    std::vector<double> sites(n_slices_, 0);
    for (Node site = 0; site < stack_.n_sites(); ++site) {
      const Pack leaning = marginals_[site] - shares_[stack_.side(site)];
      squares[stack_.snapshot(site)] += sum(leaning * leaning);
      ++sites[stack_.snapshot(site)];
    }
    std::transform(squares.begin(), squares.end(), sites.begin(), squares.begin(),
                   std::divides<>());
    const double mean =
        std::accumulate(squares.begin(), squares.end(), 0.0) / static_cast<double>(n_slices_);
    return window() < stack_.n_slices &&
           *std::min_element(squares.begin(), squares.end()) < faint * mean;
  }

  // Enough snapshots to show the blocks by themselves: three times a node's mean time between
  // draws.
  int window() const { return static_cast<int>(std::clamp(3 / hazard_, 8.0, 1e6)); }

  // Removes domain walls. It resets the beliefs of all but the first snapshots and slides a window
  // over the rest, so that each takes its block numbers from those before it.
  void regrow() {
    for (Node site = 0; site < stack_.n_sites(); ++site) {
      if (stack_.snapshot(site) >= window()) start_at(site, shares_[stack_.side(site)]);
    }
    sum_propensities();
    std::vector<Node> firsts{0};
    while (firsts.back() < stack_.n_sites()) firsts.push_back(stack_.track_end(firsts.back()));
    const int step = window() / 8;
    for (int end = window(); end < stack_.n_slices + step; end += step) {
      control_.check();
      for (int sweep = 0; sweep < sweeps_of_a_step; ++sweep) {
        for (std::size_t track = 0; track + 1 < firsts.size(); ++track) {
          const auto from = [&](int snapshot) {
            const Member* members = stack_.members.data();
            return static_cast<Node>(
                std::partition_point(members + firsts[track], members + firsts[track + 1],
                                     [&](const Member& own) { return own.slice < snapshot; }) -
                members);
          };
          if (from(end - window()) < from(end)) update(from(end - window()), from(end));
        }
      }
    }
  }
  void update(Node first, Node last) {
    vectorised([&]() SBMKIT_LAMBDA { visit<Task::update>(first, last); });
  }

  static constexpr std::size_t lanes = sizeof(Pack) / sizeof(float);
  using Member = SliceEdges::Member;

  SBMKIT_INLINE static float sum(const Pack& pack) {
    if constexpr (lanes <= 4) {
      return lanes == 2 ? pack[0] + pack[1]
                        : (pack[0] + pack[lanes - 2]) + (pack[1] + pack[lanes - 1]);
    } else if constexpr (lanes == 8) {
      return sum_of(pack);
    } else {
      return sum_of(pack.low + pack.high);
    }
  }
  SBMKIT_INLINE Pack mixed(const Pack* rows, const Pack& weights) const {
    Pack total{};
    for (std::size_t s = 0; s < (lanes <= 4 ? lanes : n_blocks_); ++s)
      total += rows[s] * weights[s];
    return total;
  }
  std::size_t place(std::size_t slice, std::size_t r, std::size_t s) const {
    return (slice * lanes + r) * lanes + s;
  }
  template <class Visit>
  void for_cells(Visit visit) const {
    for (BlockId r = 0; r < start_.n_blocks(); ++r) {
      for (BlockId s = r; s < start_.n_blocks(); ++s) {
        if (start_.may_join(r, s)) visit(r, s);
      }
    }
  }

  void link_ends() {
    for (Node site = 0; site < stack_.n_sites(); ++site) {
      if (site % 4096 == 0) control_.check();
      for (const Member& member : stack_.members_of(site)) {
        for (const auto& end : stack_.ends_of(member)) {
          if (end.site < site) continue;
          const auto others = stack_.members_of(end.site);
          const Member* other =
              std::partition_point(others.first, others.last,
                                   [&](const Member& each) { return each.slice < member.slice; });
          const auto ends = stack_.ends_of(*other);
          const auto* twin = std::partition_point(
              ends.first, ends.last, [&](const auto& each) { return each.site < site; });
          twins_[&end - stack_.ends.data()] = static_cast<std::uint32_t>(twin - stack_.ends.data());
          twins_[twin - stack_.ends.data()] = static_cast<std::uint32_t>(&end - stack_.ends.data());
        }
      }
    }
  }

  // The start was fitted to the same edges, so it gets only 3/4 of each first marginal.
  void lean_towards_start() {
    const Partition& blocks = start_.partition();
    double changes = 1;
    for (Node site = 0; site < stack_.n_sites(); ++site) {
      marginals_[site] = Pack{};
      marginals_[site][blocks[site]] = 1;
      changes += stack_.continues(site) && blocks[site - 1] != blocks[site] ? 1 : 0;
      for (const Member& member : stack_.members_of(site)) {
        for (const auto [other, count] : stack_.ends_of(member))
          counts_[place(member.slice, blocks[site], blocks[other])] += count / 2;
        for (const auto [other, rate] : stack_.hidden_of(member))
          hidden_[place(member.slice, blocks[site], blocks[other])] += rate / 2;
      }
    }
    learn();
    hazard_ = stack_.in_time() ? std::clamp(changes / stack_.n_sites(), 0.02, 0.5) : 0;
    for (Node site = 0; site < stack_.n_sites(); ++site) {
      start_at(site, 0.75F * marginals_[site] + 0.25F * shares_[stack_.side(site)]);
    }
  }

  void start_at(Node site, const Pack& marginal) {
    marginals_[site] = marginal;
    for (const Member& member : stack_.members_of(site)) {
      for (const auto& end : stack_.ends_of(member))
        messages_[twins_[&end - stack_.ends.data()]] = marginal;
    }
  }

  void learn() {
    std::vector<SliceTotals> totals(n_blocks_ * n_slices_);
    std::vector<double> sizes(n_blocks_, 0.5);
    for (Node site = 0; site < stack_.n_sites(); ++site) {
      for (std::size_t r = 0; r < n_blocks_; ++r) {
        sizes[r] += marginals_[site][r];
        for (const Member& member : stack_.members_of(site)) {
          totals[r * n_slices_ + member.slice].add(member, marginals_[site][r]);
          // A member in doubt between two blocks makes no pair with itself.
          const float own =
              member.silent ? 0 : member.propensity * member.propensity * marginals_[site][r];
          for (std::size_t s = 0; s < r; ++s)
            hidden_[place(member.slice, r, s)] += own * marginals_[site][s];
        }
      }
    }
    std::array<double, 2> sides{};
    for (BlockId r = 0; r < start_.n_blocks(); ++r) sides[start_.side(r)] += sizes[r];
    for (BlockId r = 0; r < start_.n_blocks(); ++r)
      shares_[start_.side(r)][r] = static_cast<float>(sizes[r] / sides[start_.side(r)]);
    learn_rates(totals);
    // A damped Newton step for the hazard, with the sum of squared scores as the information
    // (Berndt, Hall, Hall and Hausman, 1974). Expectation-maximisation would be far slower.
    if (information_ > 0) {
      const double least = 0.1 / stack_.n_sites();
      hazard_ = std::clamp(hazard_ + 0.7 * slope_ / information_, std::max(hazard_ / 2, least),
                           std::min(2 * hazard_, 1.0));
    }
  }

  void learn_rates(const std::vector<SliceTotals>& totals) {
    std::vector<SliceCell> cells;
    cells.reserve(n_blocks_ * n_blocks_ * n_slices_);
    std::vector<CellView> views;
    for_cells([&](std::size_t r, std::size_t s) {
      const SliceCell* first = cells.data() + cells.size();
      for (std::size_t slice = 0; slice < n_slices_; ++slice) {
        const auto both = [&](const std::vector<double>& sums) {
          return sums[place(slice, r, s)] + (r == s ? 0 : sums[place(slice, s, r)]);
        };
        cells.push_back({static_cast<int>(slice), both(counts_), both(hidden_)});
      }
      views.push_back({{first, first + n_slices_}, &totals[r * n_slices_], &totals[s * n_slices_]});
    });
    RatePrior prior(stack_, start_.n_blocks());
    offset_ = prior.learn(views);
    std::fill(rates_.begin(), rates_.end(), Pack{} + 1);
    const CellView* view = views.data();
    for_cells([&](std::size_t r, std::size_t s) {
      const PooledCell pooled = prior.pooled(*view);
      for (const SliceCell& own : view->slices) {
        const double exposure = view->exposure(own);
        const double rate = std::clamp(prior.rate(*view, pooled, own), 1e-4, 1e4);
        rates_[own.slice * lanes + r][s] = rates_[own.slice * lanes + s][r] =
            static_cast<float>(rate);
        offset_ += rate * exposure - own.count * std::log(rate);
      }
      ++view;
    });
  }

  // Schwarz's penalty is for the shares and the hazard.
  double log_odds() {
    const double parameters =
        start_.n_blocks() - start_.network().n_sides() + (stack_.in_time() ? 1 : 0);
    return pass<Task::evaluate>() + offset_ -
           parameters * std::log(1.0 * stack_.n_tracks() / start_.n_blocks()) / 2;
  }

  // Returns the mean change of the marginals, or the Bethe estimate of the log partition function.
  template <Task task>
  double pass() {
    if constexpr (task == Task::count) {
      std::fill(counts_.begin(), counts_.end(), 0);
      std::fill(hidden_.begin(), hidden_.end(), 0);
      slope_ = information_ = 0;
    }
    sum_propensities();
    double total = 0;
    vectorised([&]() SBMKIT_LAMBDA {
      for (Node first = 0, last = 0, checked = 0; first < stack_.n_sites(); first = last) {
        last = stack_.track_end(first);
        total += visit<task>(first, last);
        if (last - checked < 4096) continue;
        control_.check();
        checked = last;
      }
    });
    return task == Task::evaluate ? total : total / stack_.n_sites() / 2;
  }

  void sum_propensities() {
    std::fill(propensities_.begin(), propensities_.end(), Pack{});
    for (Node site = 0; site < stack_.n_sites(); ++site) add_propensities(site, marginals_[site]);
  }
  SBMKIT_INLINE void add_propensities(Node site, const Pack& shares) {
    for (const Member& member : stack_.members_of(site)) {
      propensities_[2 * member.slice] += member.propensity * shares;
      if (member.silent) propensities_[2 * member.slice + 1] += member.propensity * shares;
    }
  }

  // The log weight of a site's pairs as absent edges.
  SBMKIT_INLINE Pack field_on(Node site) const {
    Pack field{};
    for (const Member& member : stack_.members_of(site)) {
      const Pack unseen = member.silent ? propensities_[2 * member.slice + 1]
                                        : member.propensity * marginals_[site];
      Pack exposure = member.propensity * (propensities_[2 * member.slice] - unseen);
      for (const auto [other, rate] : stack_.hidden_of(member))
        exposure -= rate * marginals_[other];
      if (start_.bipartite()) exposure *= on_side_[1 - stack_.side(site)];
      field -= mixed(&rates_[member.slice * lanes], exposure);
    }
    return field;
  }

  // Returns the weight of each block from a site's own pairs, over e to the `log_scale`, and
  // appends each edge's factor to `factors_`.
  template <Task task>
  SBMKIT_INLINE Pack evidence(Node site, Pack*& factors, double& log_scale) const {
    const Pack& shares = shares_[stack_.side(site)];
    Pack product = on_side_[stack_.side(site)];
    Pack logs = field_on(site);
    const auto rescale = [&]() SBMKIT_LAMBDA {
      const float total = sum(product);
      product = product / total + 1e-20F * shares;
      if constexpr (task == Task::evaluate) log_scale += std::log(total);
    };
    int pending = 0;
    for (const Member& member : stack_.members_of(site)) {
      for (const auto& end : stack_.ends_of(member)) {
        const std::size_t at = &end - stack_.ends.data();
        __builtin_prefetch(&messages_[twins_[at]], 1);
        const Pack factor = *factors++ = mixed(&rates_[member.slice * lanes], messages_[at]);
        const float excess = end.count - 1;
        if (std::abs(excess) < 0.1F) {
          product *=
              factor * (1 + 2 * excess * (factor - 1) / (factor + 1));  // by Padé's logarithm
        } else {
          for (std::size_t r = 0; r < n_blocks_; ++r) logs[r] += end.count * std::log(factor[r]);
        }
        // Factors lie between 1e-4 and 1e4, so the product of four fits a float.
        if (++pending % 4 == 0) rescale();
      }
    }
    float top = std::numeric_limits<float>::lowest();
    for (std::size_t r = 0; r < n_blocks_; ++r) top = shares[r] > 0 ? std::max(top, logs[r]) : top;
    for (std::size_t r = 0; r < n_blocks_; ++r)
      product[r] *= std::exp(std::clamp(logs[r] - top, -30.0F, 0.0F));
    log_scale += top;
    rescale();
    return product;
  }

  // Leaves the track's marginals in `beliefs_`, and returns the logarithm of its partition
  // function.
  template <Task task>
  SBMKIT_INLINE double believe(Node first, Node last) {
    const std::size_t length = last - first;
    const std::size_t n_ends = stack_.members[stack_.first_member[last]].first_end -
                               stack_.members[stack_.first_member[first]].first_end;
    factors_.resize(std::max(factors_.size(), n_ends));
    beliefs_.resize(std::max(beliefs_.size(), length));
    own_.resize(beliefs_.size());
    const Pack& shares = shares_[stack_.side(first)];
    const auto hazard = static_cast<float>(hazard_);
    Pack* factors = factors_.data();
    double log_total = 0;
    for (std::size_t at = 0; at < length; ++at) {
      own_[at] = evidence<task>(first + static_cast<Node>(at), factors, log_total);
      beliefs_[at] =
          own_[at] * (at == 0 ? shares : (1 - hazard) * beliefs_[at - 1] + hazard * shares);
      const float total = sum(beliefs_[at]);
      beliefs_[at] /= total;
      if constexpr (task == Task::evaluate) log_total += std::log(total);
    }
    Pack ahead = Pack{} + 1;
    double slope = 0;
    for (std::size_t at = length - 1; at > 0; --at) {
      ahead *= own_[at];
      ahead /= sum(ahead * shares);
      const float if_kept = sum(ahead * beliefs_[at - 1]);
      const float either = (1 - hazard) * if_kept + hazard;
      slope += (1 - if_kept) / either;
      ahead = (1 - hazard) * ahead + hazard;
      beliefs_[at - 1] *= ahead / either;
    }
    if constexpr (task == Task::count) {
      slope_ += slope;
      information_ += slope * slope;
    }
    return log_total;
  }

  // Each edge and each mean field counts at both of its ends, so half of each is taken off.
  template <Task task>
  SBMKIT_INLINE double visit(Node first, Node last) {
    const double log_total = believe<task>(first, last);
    double total = task == Task::evaluate ? log_total : 0;
    const Pack* factor = factors_.data();
    for (Node site = first; site < last; ++site) {
      const Pack& belief = beliefs_[site - first];
      for (const Member& member : stack_.members_of(site)) {
        for (const auto& end : stack_.ends_of(member)) {
          const std::size_t at = &end - stack_.ends.data();
          const Pack cavity = belief / *factor++;
          if constexpr (task == Task::evaluate) {
            total += end.count * std::log(sum(cavity)) / 2;
            continue;
          }
          if (task == Task::count && end.site < site)
            count(member.slice, end.count * cavity, messages_[at]);
          messages_[twins_[at]] = cavity / sum(cavity) + 1e-12F;
        }
        if constexpr (task != Task::count) continue;
        for (const auto [other, rate] : stack_.hidden_of(member)) {
          for (std::size_t cell = 0; cell < lanes * lanes; ++cell) {
            hidden_[place(member.slice, 0, 0) + cell] +=
                rate * belief[cell / lanes] * marginals_[other][cell % lanes] / 2;
          }
        }
      }
      if constexpr (task == Task::evaluate) {
        total -= sum(belief * field_on(site)) / 2;
        continue;
      }
      const Pack step = belief - marginals_[site];
      marginals_[site] = belief;
      add_propensities(site, step);
      for (std::size_t r = 0; r < n_blocks_; ++r) total += std::abs(step[r]);
    }
    return total;
  }

  // Adds an edge's joint distribution of blocks.
  SBMKIT_INLINE void count(std::size_t slice, const Pack& near, const Pack& far) {
    for (std::size_t s = 0; s < n_blocks_; ++s) {
      const Pack joint = rates_[slice * lanes + s] * near * far[s];
      double* sums = &counts_[place(slice, s, 0)];
      for (std::size_t r = 0; r < lanes; ++r) sums[r] += joint[r];
    }
  }

  const BlockCounts& start_;
  const Stack& stack_;
  Control& control_;
  std::size_t n_blocks_;
  std::size_t n_slices_;
  std::vector<std::uint32_t> twins_;  // for each end of an edge, the place of its other end
  Buffer<Pack> messages_;             // into each end's site
  Buffer<Pack> marginals_;
  // For each slice and pair of blocks. An edge is counted in one of its two orders.
  Buffer<Pack> rates_;
  std::vector<double> counts_;
  std::vector<double> hidden_;
  Buffer<Pack> propensities_;  // for each slice: of all members, and of the nonrespondents
  Buffer<Pack> shares_ = Buffer<Pack>(2, Pack{});  // for each side
  Buffer<Pack> on_side_ = shares_;                 // 1 for its blocks
  double hazard_ = 0;
  double slope_ = 0;  // of the log likelihood in the hazard
  double information_ = 0;
  double offset_ = 0;
  // Scratch space for one track.
  Buffer<Pack> factors_;
  Buffer<Pack> beliefs_;
  Buffer<Pack> own_;
};

using Two = float __attribute__((vector_size(8)));
using Four = float __attribute__((vector_size(16)));

}  // namespace

WeakBlocks propagate_in_stack(const BlockCounts& start, double to_beat, Control& control) {
  const std::size_t n_blocks = start.n_blocks();
  if (n_blocks <= 2) return StackPropagation<Two>(start, control).run(to_beat);
  if (n_blocks <= 4) return StackPropagation<Four>(start, control).run(to_beat);
  if (n_blocks <= 8) return StackPropagation<Floats>(start, control).run(to_beat);
  if (n_blocks <= 16) return StackPropagation<subspace::Row>(start, control).run(to_beat);
  WeakBlocks found{std::vector<double>(n_blocks * start.n_nodes(), 0),
                   std::vector<double>(n_blocks * n_blocks, 0),
                   -std::numeric_limits<double>::infinity()};
  for (Node site = 0; site < start.n_nodes(); ++site)
    found.marginals[site * n_blocks + start.partition()[site]] = 1;
  return found;
}

}  // namespace sbmkit::blockmodel
