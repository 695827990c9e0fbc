// The weights' scores are normal, each with a precision of its own. A pair of blocks has a mean and
// a variance (Aicher et al., 2015), which are integrated out under a conjugate prior that is
// learnt. Values are relative to scores of mean 0 and variance 1, which is the model without
// blocks.
#include <array>
#include <stdexcept>
#include <utility>

#include "../columns/family_column.hpp"
#include "../hyperparameters.hpp"

namespace sbmkit::blockmodel {
namespace {

// Of the arcs that go one way. Each sum but the first is weighted by the precisions.
struct Moments {
  double n;
  double precision;
  double sum;
  double squares;

  // The sum of squares about the posterior mean, under a prior worth `on_mean` observations.
  SBMKIT_INLINE double scatter(double centre, double on_mean) const {
    const double excess = sum - precision * centre;
    return std::max(0.0,
                    squares - (sum + excess) * centre - excess * excess / (on_mean + precision));
  }
};

// Normal-inverse-chi-squared, worth `on_mean` and `on_variance` observations.
struct Prior {
  std::array<double, 2> means;  // between blocks, and inside them
  double variance;
  double on_mean;
  double on_variance;
  std::vector<double> log_gammas{};  // of (on_variance + n) / 2, for the first n

  // Adds the change in a cell's log marginal, relative to standard normal scores, as its moments go
  // from `before` to `after`.
  SBMKIT_INLINE void add(const Moments& before, const Moments& after, bool inside,
                         LogSum& gain) const {
    gain.sum += log_gamma_ratio(before.n, after.n);
    add_without_gammas(before, after, inside, gain);
  }
  SBMKIT_INLINE void add_without_gammas(const Moments& before, const Moments& after, bool inside,
                                        LogSum& gain) const {
    if (after.n == before.n) return;
    const double centre = means[inside ? 1 : 0];
    const double spread = on_variance * variance;
    const double had = spread + before.scatter(centre, on_mean);
    const double has = spread + after.scatter(centre, on_mean);
    const double more = (after.n - before.n) / 2;
    gain.sum += (after.squares - before.squares) / 2 -
                (on_variance + before.n) / 2 * std::log(has / had) - more * std::log(has / 2);
    gain.above.times(std::sqrt((on_mean + before.precision) / (on_mean + after.precision)), 1);
  }
  SBMKIT_INLINE double log_gamma_ratio(double before, double after) const {
    const auto last = static_cast<std::size_t>(after);
    if (last < log_gammas.size() && static_cast<double>(last) == after) {
      return log_gammas[last] - log_gammas[static_cast<std::size_t>(before)];
    }
    return log_rising((on_variance + before) / 2, (after - before) / 2);
  }
  void tabulate(std::size_t size) {
    log_gammas = {0, log_rising(on_variance / 2, 0.5)};
    for (std::size_t n = 0; n + 2 < size; ++n) {
      log_gammas.push_back(log_gammas[n] + std::log((on_variance + static_cast<double>(n)) / 2));
    }
  }
};

template <bool directed>
class Weights : public Family<directed ? 8 : 4> {
  using Base = Family<directed ? 8 : 4>;

 public:
  using typename Base::Contrast;
  using typename Base::SampledCell;
  using typename Base::Sums;
  using typename Base::Values;
  static constexpr bool has_grow = true;

  Weights(const EdgeValues<Base::width>& edges, bool /*degree_corrected*/, double log_probability)
      : log_probability_(log_probability) {
    const Moments all = moments(edges.of_all(), false);
    spread_ = std::sqrt((all.squares + 1) / (all.precision + 1));
    vague_.on_mean = 0.5 / (spread_ * spread_);
    vague_.tabulate(std::min<std::size_t>(edges.values.size(), 512));
  }

  template <class Any>
  SBMKIT_INLINE static Any reversed(const Any& sums) {
    Any other;
    for (int at = 0; at < Base::width; ++at) other.of[at] = sums.of[(at + 4) % Base::width];
    return other;
  }
  static std::vector<Contrast> contrasts() {
    if constexpr (directed) {
      return {{{{0, 0, 1, 0, 0, 0, 1, 0}}, 1}, {{{0, 0, 1, 0, 0, 0, -1, 0}}, -1}};
    } else {
      return {{{{0, 0, 1, 0}}, 1}};
    }
  }

  bool idle() const { return idle_; }
  bool tight() const { return idle_ || prior_.on_mean > 4 * vague_.on_mean; }
  double constant() const { return log_probability_ - cost_; }

  SBMKIT_INLINE void grow(const Sums& before, const Sums& after, bool inside, LogSum& gain,
                          bool vague = false) const {
    const Prior& prior = vague ? vague_ : prior_;
    prior.add(moments(before, inside), moments(after, inside), inside, gain);
    if (directed && !inside) {
      prior.add(moments(reversed(before), false), moments(reversed(after), false), false, gain);
    }
  }
  SBMKIT_INLINE double of_cell(const Sums& cell, bool inside, bool vague) const {
    if (idle_ && !vague) return 0;
    LogSum total;
    grow({}, cell, inside, total, vague);
    return total.value();
  }

  // Three hypotheses have prior 1/3 each: weights do not depend on blocks, cells follow the vague
  // prior, or they follow a learnt one.
  void learn(const std::vector<SampledCell>& cells, double stride) {
    std::array<std::vector<Moments>, 2> parts;
    for (const auto& [sums, inside] : cells) {
      parts[inside ? 1 : 0].push_back(moments(sums, inside));
      if (directed && !inside) parts[0].push_back(moments(reversed(sums), false));
    }
    const auto total = [&](const Prior& prior, bool with_gammas = true) {
      LogSum sum;
      for (int kind = 0; kind < 2; ++kind) {
        for (const Moments& scores : parts[kind]) {
          prior.add_without_gammas({}, scores, kind == 1, sum);
          if (with_gammas) sum.sum += prior.log_gamma_ratio(0, scores.n);
        }
      }
      return stride * sum.value();
    };
    auto [learnt, cost] = centred_on(parts);
    const double observations = std::min(static_cast<double>(cells.size()), 36.0);
    const auto learn_one = [&, &learnt = learnt](double& number, double least) {
      const Learnt found = learn_on_grid(least, 1e5, observations, [&](double tried) {
        number = tried;
        return total(learnt, &number == &learnt.on_variance);
      });
      number = found.value;
      return found;
    };
    cost += learn_one(learnt.on_mean, vague_.on_mean / 5).cost;
    const Learnt last = learn_one(learnt.on_variance, 1);
    const double if_learnt = last.log_probability - cost;
    const double if_vague = total(vague_);
    idle_ = std::max(if_learnt, if_vague) < 0;
    if (!idle_) adopt(if_learnt > if_vague ? learnt : vague_);
    const double held = if_learnt > if_vague ? last.log_probability + last.cost : if_vague;
    cost_ = (idle_ ? 0 : held) - log_sum(0, log_sum(if_learnt, if_vague)) + std::log(3);
  }

  Values lift(const Sums& cell, bool inside, bool vague) const {
    Values lifts;
    if (idle_ && !vague) return lifts;
    const Prior& prior = vague ? vague_ : prior_;
    // The prior's weight has a floor here, or a node's own edges would dominate a small cell and
    // keep the node in it.
    const double on_mean = std::max(prior.on_mean, 4 * vague_.on_mean);
    const double on_variance = std::max(prior.on_variance, 8.0);
    const double centre = prior.means[inside ? 1 : 0];
    for (int first = 0; first < Base::width; first += 4) {
      const Moments scores = moments(first == 0 ? cell : reversed(cell), inside);
      const double mean = (scores.sum + on_mean * centre) / (scores.precision + on_mean);
      const double sharpness = (on_variance + scores.n) /
                               (on_variance * prior.variance + scores.scatter(centre, on_mean));
      lifts.of[first] = std::log(static_cast<float>(sharpness)) / 2;
      lifts.of[first + 1] = static_cast<float>(-mean * mean * sharpness / 2);
      lifts.of[first + 2] = static_cast<float>(mean * sharpness);
      lifts.of[first + 3] = static_cast<float>((1 - sharpness) / 2);
    }
    return lifts;
  }

  // The cell's typical weight: e to its mean score, in standard deviations of all scores.
  double flow(const Sums& cell) const {
    const Moments scores = moments(cell, false);
    return std::exp(std::clamp(scores.sum / (scores.precision + 1) / spread_, -8.0, 8.0));
  }

 private:
  SBMKIT_INLINE static Moments moments(const Sums& cell, bool inside) {
    const double share = inside && !directed ? 0.5 : 1;
    return {share * cell.of[0], share * cell.of[1], share * cell.of[2], share * cell.of[3]};
  }

  // The table takes longer to fill than the rest to learn, and is seldom outdated.
  void adopt(Prior prior) {
    if (prior.on_variance == prior_.on_variance) prior.log_gammas = std::move(prior_.log_gammas);
    if (prior.log_gammas.empty()) prior.tabulate(vague_.log_gammas.size());
    prior_ = std::move(prior);
  }

  // A prior centred on these cells' typical means and variance, each rounded to a grid, and the
  // nats that code those grid points.
  std::pair<Prior, double> centred_on(const std::array<std::vector<Moments>, 2>& parts) const {
    Prior prior{{0, 0}, 1, 1, 10};
    double cost = 0;
    double scatter = 1;
    double freedom = 1;
    const double step = spread_ / 6;
    std::array<double, 2> precisions{1e-9, 1e-9};
    for (int kind = 0; kind < 2; ++kind) {
      double votes = 1e-9;
      for (const Moments& scores : parts[kind]) {
        if (scores.n == 0) continue;
        prior.means[kind] += scores.sum / (scores.precision + 4);
        votes += scores.precision / (scores.precision + 4);
        precisions[kind] += scores.precision;
        scatter += scores.scatter(0, 1e-9);
        freedom += std::max(scores.n - 1, 0.0);
      }
      prior.means[kind] /= votes;
    }
    // All scores have the mean 0, so the difference between the means inside and between blocks
    // nearly fixes both. It is coded first, and then what it leaves.
    const auto stated = [&](double value) {
      cost += cost_of_steps(std::round(value / step));
      return step * std::round(value / step);
    };
    const bool both = !parts[0].empty() && !parts[1].empty();
    const double contrast = both ? stated(prior.means[1] - prior.means[0]) : 0;
    const double inside = precisions[1] / (precisions[0] + precisions[1]);
    const double between = -contrast * inside + stated(prior.means[0] + contrast * inside);
    prior.means = {between, between + contrast};
    // The variance of all scores is known too. The variance within cells is coded relative to what
    // that difference leaves of it.
    const double left =
        std::max(spread_ * spread_ - contrast * contrast * inside * (1 - inside), 0.1);
    const double steps = std::round(4 * std::log2(scatter / freedom / left));
    prior.variance = left * std::exp2(steps / 4);
    return {prior, cost + cost_of_steps(steps)};
  }

  double log_probability_;
  double spread_;  // of all scores
  Prior vague_{{0, 0}, 0.5, 1, 3};
  Prior prior_ = vague_;
  bool idle_ = true;
  double cost_ = 0;
};

// Rounded to multiples of `grain`, with the squares rounded up so that no set of scores has a
// negative variance.
Family<4>::Values statistics_of(WeightScore score) {
  const auto [precision, value, square] = score;
  if (!(precision >= 0 && precision * (1 + value * value + std::abs(square)) < 1e15F)) {
    throw std::invalid_argument("a score is not finite, or has a negative precision");
  }
  const float weight = grain * std::max(1.0F, std::round(precision / grain));
  const float sum = grain * std::round(precision * value / grain);
  const float squares = std::max(precision * square, sum * sum / weight);
  return {{1, weight, sum, grain * std::ceil(squares / grain)}};
}

template <bool directed>
std::shared_ptr<const Column> column_of(const Adjacency& pairs, const std::vector<Edge>& arcs,
                                        const std::vector<WeightScore>& scores,
                                        double log_probability) {
  using F = Weights<directed>;
  EdgeValues<F::width> edges(pairs);
  const std::vector<ArcEnds> ends = ends_of_arcs(pairs, arcs);
  for (std::size_t arc = 0; arc < arcs.size(); ++arc) {
    const auto own = statistics_of(scores[arc]).of;
    std::copy(own.begin(), own.end(), edges.values[ends[arc].tail].of.begin());
    std::copy(own.begin(), own.end(), edges.values[ends[arc].head].of.end() - own.size());
  }
  return make_column<F>(std::move(edges), log_probability);
}

}  // namespace

std::shared_ptr<const Column> weight_column(const Adjacency& pairs, const std::vector<Edge>& arcs,
                                            bool directed, const std::vector<WeightScore>& scores,
                                            double log_probability) {
  if (scores.size() != arcs.size()) throw std::invalid_argument("each arc needs a score");
  return (directed ? column_of<true> : column_of<false>)(pairs, arcs, scores, log_probability);
}

}  // namespace sbmkit::blockmodel
