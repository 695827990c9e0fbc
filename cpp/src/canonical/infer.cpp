#include "sbmkit/canonical/infer.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>
#include <utility>

#include "sbmkit/canonical/average.hpp"
#include "sbmkit/canonical/block_counts.hpp"
#include "sbmkit/canonical/metropolis_runs.hpp"
#include "sbmkit/canonical/search.hpp"

namespace sbmkit::canonical {
namespace {

constexpr double largest_r_hat = 1.05;
constexpr double fewest_effective_samples = 200;

// Chains that have been brought to the best mode that any of them found.
class Team {
 public:
  Team(const Posterior& posterior, const Chains& settings, Control& control)
      : control_(control), members_(settings.count) {
    control.for_each(settings.count, [&](Count index) {
      Random random(settings.seed, index + 1);  // Stream 0 draws graphs.
      Labels start = settings.start ? *settings.start : shuffled_labels(posterior.model, random);
      Member& member = members_[index];
      member.chain = std::make_unique<Chain>(posterior, std::move(start), random, control);
      if (settings.start) {
        reach_allowed(*member.chain);
      } else {
        search(member);
      }
    });
    if (settings.start) return;
    if (std::isinf(leader().level.mean)) refuse_forbidden();
    constexpr int restarts = 3;
    for (int restart = 0; restart < restarts; ++restart) restart_laggards();
    replace_laggards();
  }

  int size() const { return static_cast<int>(members_.size()); }
  Chain& chain(Count index) { return *members_[index].chain; }
  void set_level(Count index, const Level& level) { members_[index].level = level; }
  bool lags(Count index) const { return members_[index].level.lags(leader().level); }

  int independent() const {
    std::vector<char> seen(size(), 0);
    for (int index = 0; index < size(); ++index) {
      if (!lags(index)) seen[members_[index].copy_of.value_or(index)] = 1;
    }
    return static_cast<int>(std::count(seen.begin(), seen.end(), 1));
  }

  void replace_laggards() {
    const Member& best = leader();
    const int origin = best.copy_of.value_or(&best - members_.data());
    for (Member& member : members_) {
      if (!member.level.lags(best.level)) continue;
      member.chain->assign(best.chain->labels());
      member.level = best.level;
      member.copy_of = origin;
    }
  }

 private:
  struct Member {
    std::unique_ptr<Chain> chain;
    Level level;
    std::optional<int> copy_of;
  };

  static void search(Member& member) {
    member.level = {-HUGE_VAL, 0};
    if (!find_mode(*member.chain)) return;
    std::vector<double> trace(16);
    for (double& value : trace) {
      member.chain->sweep();
      value = member.chain->log_posterior();
    }
    member.level = Level::of({trace.begin() + 4, trace.end()});
  }

  const Member& leader() const {
    return *std::max_element(members_.begin(), members_.end(), [](const auto& a, const auto& b) {
      return a.level.mean < b.level.mean;
    });
  }

  void restart_laggards() {
    const Level best = leader().level;
    std::vector<Member*> laggards;
    for (Member& member : members_) {
      if (member.level.lags(best)) laggards.push_back(&member);
    }
    control_.for_each(static_cast<Count>(laggards.size()), [&](Count index) {
      Chain& chain = *laggards[index]->chain;
      chain.assign(shuffled_labels(chain.posterior().model, chain.random()));
      search(*laggards[index]);
    });
  }

  Control& control_;
  std::vector<Member> members_;
};

// Exact moves in which two blocks trade names, which single nodes could take ages to bring about.
class NameExchanges {
 public:
  // Keeps the pairs of blocks for which the move has a chance in the state of any chain.
  explicit NameExchanges(Team& team) {
    constexpr double hopeless = -10;
    const Posterior& posterior = team.chain(0).posterior();
    if (posterior.symmetry.all_twins()) return;
    const std::vector<Count>& sizes = posterior.model.sizes();
    for (int index = 0; index < team.size(); ++index) {
      const Chain& chain = team.chain(index);
      const BlockCounts counts(posterior, chain.labels(), chain.control());
      for (int r = 0; r < posterior.n_blocks(); ++r) {
        for (int s = r + 1; s < posterior.n_blocks(); ++s) {
          chain.control().check();
          if (posterior.symmetry.twins(r, s)) continue;
          if (posterior.prior == Prior::fixed && sizes[r] != sizes[s]) continue;
          if (counts.exchange_gain(posterior.terms, r, s) > hopeless) pairs_.emplace_back(r, s);
        }
      }
    }
    std::sort(pairs_.begin(), pairs_.end());
    pairs_.erase(std::unique(pairs_.begin(), pairs_.end()), pairs_.end());
  }

  void attempt(Chain& chain) const {
    if (pairs_.empty() || chain.random().below(2) == 0) return;
    BlockCounts counts(chain.posterior(), chain.labels(), chain.control());
    for (std::size_t trial = 0; trial < std::min<std::size_t>(pairs_.size(), 64); ++trial) {
      const auto [r, s] = pairs_[chain.random().below(pairs_.size())];
      if (-counts.exchange_gain(chain.terms(), r, s) < chain.random().exponential()) {
        counts.exchange(r, s);
      }
    }
    chain.assign(renamed(chain.labels(), counts.renaming()));
  }

 private:
  std::vector<std::pair<int, int>> pairs_;
};

Buffer<Block> room_for_history(const Chains& chains, Count sweeps, Node n_nodes) {
  if (!chains.keep_history) return {};
  require_memory(2.0 * chains.count * static_cast<double>(sweeps) * n_nodes, "the history");
  return Buffer<Block>(chains.count * sweeps * n_nodes);
}

// Gives every table the block names of the first.
void align_tables(std::vector<Buffer<double>>& tables, const Symmetry& symmetry) {
  const std::size_t q = symmetry.n_blocks();
  std::vector<double> row(q);
  for (std::size_t index = 1; index < tables.size(); ++index) {
    Buffer<double>& table = tables[index];
    const Renaming names =
        symmetry.match(row_maxima(table, q), tables[0].data(), same_names(symmetry.n_blocks()));
    for (std::size_t at = 0; at < table.size(); at += q) {
      for (std::size_t r = 0; r < q; ++r) row[names[r]] = table[at + r];
      std::copy(row.begin(), row.end(), &table[at]);
    }
  }
}

Buffer<double> pool(std::vector<Buffer<double>> tables, const Team& team, Count sweeps) {
  Buffer<double> total;
  double count = 0;
  for (int index = 0; index < team.size(); ++index) {
    if (team.lags(index)) continue;
    count += static_cast<double>(sweeps);
    if (total.empty()) {
      total = std::move(tables[index]);
    } else {
      for (std::size_t at = 0; at < total.size(); ++at) total[at] += tables[index][at];
    }
  }
  for (double& value : total) value /= count;
  return total;
}

}  // namespace

Marginals sample_marginals(const Posterior& posterior, const Chains& chains, const Lengths& lengths,
                           bool align, Control& control) {
  const Node n = posterior.n_nodes();
  const Count shortest = std::clamp<Count>(100'000 / n, 64, 10'000);
  const Count budget = lengths.sweeps.value_or(std::clamp<Count>(50'000'000 / n, 500, 100'000));
  const Count burn_in = lengths.burn_in.value_or(
      lengths.sweeps ? std::max<Count>(100, *lengths.sweeps / 5) : shortest / 2);
  require_memory(chains.count * (10.0 * n * posterior.n_blocks() + 16.0 * n +
                                 24.0 * static_cast<double>(budget)),
                 "sampling with this many chains, sweeps, nodes and blocks");
  Marginals result{};
  result.sweeps = lengths.sweeps.value_or(shortest);
  result.history = room_for_history(chains, result.sweeps, n);

  Team team(posterior, chains, control);
  std::atomic<Count> done{0};
  const double all_sweeps =
      chains.count * (static_cast<double>(burn_in) + static_cast<double>(budget));
  const auto count_sweep = [&](Count sweep) {
    if (sweep % 8 == 7) control.report(static_cast<double>(done += 8) / all_sweeps);
  };
  control.for_each(chains.count, [&](Count index) {
    for (Count sweep = 0; sweep < burn_in; ++sweep) {
      team.chain(index).sweep();
      count_sweep(sweep);
    }
  });

  // A run that fails the checks becomes burn-in for the next.
  for (Count spent = 0;;) {
    const NameExchanges exchanges(team);
    std::vector<Buffer<double>> tables(chains.count);
    result.traces.assign(chains.count, std::vector<double>(result.sweeps));
    control.for_each(chains.count, [&](Count index) {
      Chain& chain = team.chain(index);
      Average average(posterior, align);
      for (Count sweep = 0; sweep < result.sweeps; ++sweep) {
        exchanges.attempt(chain);
        average.add_sweep(chain);
        result.traces[index][sweep] = chain.log_posterior();
        if (chains.keep_history) {
          std::copy_n(chain.labels().data(), n,
                      &result.history[(index * result.sweeps + sweep) * n]);
        }
        count_sweep(sweep);
      }
      tables[index] = std::move(average.table());
      // A few sweeps say too little of a level to drop a chain for it.
      if (result.sweeps >= 16) team.set_level(index, Level::of(result.traces[index]));
    });
    if (align) align_tables(tables, posterior.symmetry);

    const Mixing of_trace = trace_mixing(result.traces);
    const Mixing of_nodes = marginal_mixing(tables, result.sweeps);
    result.mixing = {std::fmax(of_trace.r_hat, of_nodes.r_hat),
                     std::fmin(of_trace.effective_samples, of_nodes.effective_samples)};
    const bool mixed = result.mixing.r_hat <= largest_r_hat &&
                       result.mixing.effective_samples >= fewest_effective_samples;
    spent += result.sweeps;
    if (mixed || budget - spent < result.sweeps) {
      result.independent_chains = team.independent();
      result.converged = mixed && result.independent_chains >= std::min(2, chains.count);
      result.probabilities = pool(std::move(tables), team, result.sweeps);
      return result;
    }
    team.replace_laggards();
    result.sweeps = budget - spent < 4 * result.sweeps ? budget - spent : 2 * result.sweeps;
    result.history = room_for_history(chains, result.sweeps, n);
  }
}

Mode anneal_chains(const Posterior& posterior, const Chains& chains, const Schedule& schedule,
                   Control& control) {
  const Node n = posterior.n_nodes();
  const Count sweeps = (schedule.steps() + n - 1) / n;
  require_memory(chains.count * (2.0 * n * posterior.n_blocks() + 32.0 * n),
                 "annealing with this many chains");
  Mode mode{{}, -HUGE_VAL, 0, room_for_history(chains, sweeps, n)};
  Team team(posterior, chains, control);
  control.for_each(chains.count, [&](Count index) {
    Chain& chain = team.chain(index);
    Count row = index * sweeps;
    const History record = [&](const Labels& labels) {
      std::copy(labels.begin(), labels.end(), &mode.history[row++ * n]);
    };
    chain.assign(anneal(chain, schedule, chains.keep_history ? record : History{}, n).labels);
    chain.use_terms(posterior.terms);  // Replaces the running total with a fresh one.
    team.set_level(index, {chain.log_posterior(), 0});
  });
  for (int index = 0; index < chains.count; ++index) {
    const Chain& chain = team.chain(index);
    if (chain.log_posterior() <= mode.log_posterior) continue;
    mode.labels = chain.labels();
    mode.log_posterior = chain.log_posterior();
  }
  mode.independent_chains = team.independent();
  return mode;
}

}  // namespace sbmkit::canonical
