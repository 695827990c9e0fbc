#include "track_paths.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "support/heat_bath.hpp"

namespace sbmkit::blockmodel {

void TrackPaths::start(const Stack& stack, const Transitions& transitions, Node first) {
  stack_ = &stack;
  transitions_ = &transitions;
  first_ = first;
  n_sites_ = stack.track_end(first) - first;
  weights.resize(place(n_sites_));
  ahead_.resize(weights.size());
  chances_.resize(blocks.size());
  path_.resize(n_sites_);
}

void TrackPaths::step(int later, const double* from, double* to, bool forwards) const {
  const int snapshot = stack_->snapshot(first_ + later);
  const float* stays = &transitions_->log_stays[snapshot * transitions_->shares.size()];
  const float* shares = transitions_->log_shares.data();
  double top = -std::numeric_limits<double>::infinity();
  for (int at = 0; at < width(); ++at)
    top = std::max(top, from[at] + (forwards ? 0 : shares[blocks[at]]));
  top += transitions_->log_hazards[snapshot];
  for (int at = 0; at < width(); ++at) {
    to[at] = std::max(from[at] + stays[blocks[at]], top + (forwards ? shares[blocks[at]] : 0));
  }
}

const TrackPaths::Path& TrackPaths::maximise() {
  std::fill_n(&ahead_[place(n_sites_ - 1)], width(), 0);
  for (int site = n_sites_ - 1; site > 0; --site) {
    for (int at = 0; at < width(); ++at)
      chances_[at] = weights[place(site) + at] + ahead_[place(site) + at];
    step(site, chances_.data(), &ahead_[place(site - 1)], false);
  }
  for (int at = 0; at < width(); ++at) chances_[at] = transitions_->log_shares[blocks[at]];
  for (int site = 0; site < n_sites_; ++site) {
    double* row = weights_of(site);
    for (int at = 0; at < width(); ++at) row[at] += chances_[at];
    if (site + 1 < n_sites_) step(site + 1, row, chances_.data(), true);
    for (int at = 0; at < width(); ++at) row[at] += ahead_[place(site) + at];
    const double* best = std::max_element(row, row + width());
    const double top = *best;
    for (int at = 0; at < width(); ++at) row[at] -= top;
    // Ties keep the previous site's block, or the result could mix two best paths into a worse.
    const bool stays = site > 0 && row[path_[site - 1]] > -1e-9;
    path_[site] = stays ? path_[site - 1] : static_cast<int>(best - row);
  }
  return path_;
}

// Each row of `ahead_` is in proportion to the weight of the site's block and of all that follows.
void TrackPaths::look_ahead() {
  for (int site = n_sites_ - 1; site >= 0; --site) {
    double* row = &ahead_[place(site)];
    std::copy_n(weights_of(site), width(), row);
    normalise_log_weights(row, width());
    const double* next = row + width();
    const bool is_last = site + 1 == n_sites_;
    double redrawn = 0;
    for (int at = 0; at < width() && !is_last; ++at)
      redrawn += transitions_->shares[blocks[at]] * next[at];
    const double chance = is_last ? 1 : hazard(site + 1);
    for (int at = 0; at < width(); ++at) {
      row[at] += 1e-30;
      if (!is_last) row[at] *= chance + (1 - chance) * next[at] / redrawn;
    }
  }
}

void TrackPaths::given(int site, int before) {
  const double chance = hazard(site);
  double total = 0;
  for (int at = 0; at < width(); ++at) {
    const double prior =
        chance * transitions_->shares[blocks[at]] + (at == before ? 1 - chance : 0);
    total += chances_[at] = prior * ahead_[place(site) + at];
  }
  for (double& value : chances_) value /= total;
}

const TrackPaths::Path& TrackPaths::draw(Random& random) {
  for (int site = 0; site < n_sites_; ++site) {
    given(site, site == 0 ? -1 : path_[site - 1]);
    path_[site] = draw_index(chances_.data(), width(), random);
  }
  return path_;
}

double TrackPaths::log_chance(const Path& path) {
  double total = 0;
  for (int site = 0; site < n_sites_; ++site) {
    given(site, site == 0 ? -1 : path[site - 1]);
    total += std::log(chances_[path[site]]);
  }
  return total;
}

void TrackPaths::to_marginals() {
  given(0, -1);
  std::copy(chances_.begin(), chances_.end(), weights.begin());
  for (int site = 1; site < n_sites_; ++site) {
    const double* ahead = &ahead_[place(site)];
    const double* before = weights_of(site - 1);
    double* row = weights_of(site);
    const double chance = hazard(site);
    double redrawn = 0;
    for (int at = 0; at < width(); ++at)
      redrawn += chance * transitions_->shares[blocks[at]] * ahead[at];
    double leaving = 0;
    for (int at = 0; at < width(); ++at)
      leaving += row[at] = before[at] / (redrawn + (1 - chance) * ahead[at]);
    for (int at = 0; at < width(); ++at) {
      row[at] = ahead[at] *
                ((1 - chance) * row[at] + chance * transitions_->shares[blocks[at]] * leaving);
    }
  }
}

}  // namespace sbmkit::blockmodel
