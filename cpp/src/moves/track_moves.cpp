#include "track_moves.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace sbmkit::blockmodel {
namespace {

// The blocks that each site's edges put first, from which the track's few are chosen.
constexpr int ranked_for_a_site = 6;

}  // namespace

// The track's own blocks, and those of the best paths under the linear score. A block that a site
// does not rank is taken to do as well there as its last one, or to trail by the margin.
void TrackMoves::make_shortlist(Node first) {
  const BlockCounts& counts = state_.counts();
  const Node last = stack_.track_end(first);
  std::vector<BlockId>& blocks = paths_.blocks;
  columns_.resize(counts.n_blocks(), 0);
  const auto list = [&](BlockId block) {
    if (columns_[block] != 0) return;
    blocks.push_back(block);
    columns_[block] = static_cast<int>(blocks.size());
  };
  blocks.clear();
  for (Node site = first; site < last; ++site) list(counts.partition()[site]);
  const std::size_t n_own = blocks.size();
  ranked_.clear();
  ends_.assign(1, 0);
  for (Node site = first; site < last; ++site) {
    if (state_.graph().degree(site) > 0 || site == first) {
      linear_.rank(counts, site, neighbours_, ranked_for_a_site, 2 * margin_, scratch_);
      ranked_.insert(ranked_.end(), scratch_.ranked.begin(), scratch_.ranked.end());
    }
    ends_.push_back(ranked_.size());
  }
  for (const Ranked& entry : ranked_) list(entry.block);
  paths_.start(stack_, *state_.transitions(), first);
  for (int site = 0; site < paths_.n_sites(); ++site) {
    const Range<const Ranked> own{ranked_.data() + ends_[site], ranked_.data() + ends_[site + 1]};
    const auto count = own.last - own.first;
    const float rest = count == 0                   ? 0
                       : count == ranked_for_a_site ? own.last[-1].score
                                                    : own.first->score - 2 * margin_;
    std::fill_n(paths_.weights_of(site), blocks.size(), rest);
    for (const Ranked& entry : own)
      paths_.weights_of(site)[columns_[entry.block] - 1] = entry.score;
  }
  for (const BlockId block : blocks) columns_[block] = 0;
  if (blocks.size() == 1) return;
  paths_.maximise();
  leads_.clear();
  for (std::size_t at = n_own; at < blocks.size(); ++at) {
    double lead = -margin_;
    for (int site = 0; site < paths_.n_sites(); ++site)
      lead = std::max(lead, paths_.weights_of(site)[at]);
    if (lead > -margin_) leads_.push_back({static_cast<BlockId>(at), static_cast<float>(lead)});
  }
  std::stable_sort(leads_.begin(), leads_.end(),
                   [](const Ranked& a, const Ranked& b) { return a.score > b.score; });
  const auto on_best_path =
      std::count_if(leads_.begin(), leads_.end(), [](const Ranked& a) { return a.score >= 0; });
  leads_.resize(std::min<std::size_t>(leads_.size(), on_best_path + shortlist_ - 1));
  // Each site is weighed only in the blocks that it might be in.
  std::vector<std::size_t> kept(n_own);
  std::iota(kept.begin(), kept.end(), 0);
  for (const Ranked& entry : leads_) kept.push_back(entry.block);
  is_open_.clear();
  for (int site = 0; site < paths_.n_sites(); ++site) {
    for (const std::size_t at : kept) {
      is_open_.push_back(static_cast<char>(paths_.weights_of(site)[at] > -margin_ ||
                                           blocks[at] == counts.partition()[first + site]));
    }
  }
  const std::vector<BlockId> listed = std::exchange(blocks, {});
  for (const std::size_t at : kept) blocks.push_back(listed[at]);
}

void TrackMoves::list_every_block(Node first) {
  const BlockCounts& counts = state_.counts();
  paths_.blocks.clear();
  is_open_.clear();
  for (BlockId block = 0; block < counts.n_blocks(); ++block) {
    if (counts.side(block) == stack_.side(first)) paths_.blocks.push_back(block);
  }
}

void TrackMoves::weigh(Node first) {
  constexpr double closed = -1e4;
  paths_.start(stack_, *state_.transitions(), first);
  const int width = paths_.width();
  for (int site = 0; site < paths_.n_sites(); ++site) {
    const auto is_open = [&](int at) {
      return is_open_.empty() || is_open_[site * width + at] != 0;
    };
    open_.clear();
    for (int at = 0; at < width; ++at) {
      if (is_open(at)) open_.push_back(paths_.blocks[at]);
    }
    weights_.assign(open_.size(), 0);
    if (open_.size() > 1) {
      state_.counts().gather(first + site, neighbours_);
      state_.weigh(first + site, neighbours_, open_.data(), static_cast<int>(open_.size()),
                   weights_.data());
    }
    const double top = *std::max_element(weights_.begin(), weights_.end());
    for (int at = 0, next = 0; at < width; ++at)
      paths_.weights_of(site)[at] = is_open(at) ? weights_[next++] - top : closed;
  }
}

TrackPaths::Path TrackMoves::present_path(Node first) const {
  TrackPaths::Path path(paths_.n_sites());
  const std::vector<BlockId>& blocks = paths_.blocks;
  for (int site = 0; site < paths_.n_sites(); ++site) {
    path[site] = static_cast<int>(
        std::find(blocks.begin(), blocks.end(), state_.counts().partition()[first + site]) -
        blocks.begin());
  }
  return path;
}

bool TrackMoves::is_alone(Node first) const {
  const BlockCounts& counts = state_.counts();
  const auto begin = counts.partition().begin() + first;
  const auto end = counts.partition().begin() + stack_.track_end(first);
  return std::any_of(begin, end, [&](BlockId block) {
    return counts.size(block) <= end - begin && std::count(begin, end, block) == counts.size(block);
  });
}

void TrackMoves::follow(Node first, const TrackPaths::Path& path) {
  const BlockCounts& counts = state_.counts();
  const auto present = counts.partition().begin() + first;
  for (int site = 0; site < paths_.n_sites(); ++site) {
    if (present[site] == paths_.blocks[path[site]]) continue;
    counts.gather(first + site, neighbours_);
    state_.move(first + site, paths_.blocks[path[site]], neighbours_);
  }
}

bool TrackMoves::is_contested(Node first) {
  make_shortlist(first);
  return paths_.width() > 1;
}

double TrackMoves::improve(Node first, double temperature, bool may_empty, Random& random) {
  double lead = std::numeric_limits<double>::infinity();
  if (state_.holds(first) || (!may_empty && is_alone(first)) || !is_contested(first)) return lead;
  weigh(first);
  if (temperature > 0) {
    for (double& weight : paths_.weights)
      weight -= temperature * std::log(static_cast<float>(random.exponential()) + 1e-30F);
  }
  const TrackPaths::Path& path = paths_.maximise();
  follow(first, path);
  for (int site = 0; site < paths_.n_sites(); ++site) {
    for (int at = 0; at < paths_.width(); ++at) {
      if (at != path[site]) lead = std::min(lead, -paths_.weights_of(site)[at]);
    }
  }
  return lead;
}

void TrackMoves::stay(Node first) {
  std::vector<BlockId>& blocks = paths_.blocks;
  const auto present = state_.counts().partition().begin();
  blocks.assign(present + first, present + stack_.track_end(first));
  blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
  paths_.start(stack_, *state_.transitions(), first);
  std::fill(paths_.weights.begin(), paths_.weights.end(), 0);
  int site = 0;
  for (const int column : present_path(first)) paths_.weights_of(site++)[column] = 1;
}

void TrackMoves::sample(Node first, Random& random) {
  if (state_.holds(first) || is_alone(first)) return stay(first);
  if (proposing_) {
    list_every_block(first);
  } else if (!is_contested(first)) {
    return stay(first);
  }
  weigh(first);
  paths_.look_ahead();
  const TrackPaths::Path& path = paths_.draw(random);
  if (proposing_) {
    draws_.push_back({first, present_path(first), path});
    log_forth_ += paths_.log_chance(path);
  }
  follow(first, path);
  paths_.to_marginals();
}

void TrackMoves::begin_proposal() {
  proposing_ = true;
  log_forth_ = 0;
  draws_.clear();
}

void TrackMoves::accept_or_undo(Random& random) {
  proposing_ = false;
  if (std::all_of(draws_.begin(), draws_.end(),
                  [](const Draw& draw) { return draw.from == draw.to; }))
    return;
  const double before = state_.score();
  state_.learn();
  double log_back = 0;
  for (auto draw = draws_.rbegin(); draw != draws_.rend(); ++draw) {
    list_every_block(draw->first);
    weigh(draw->first);
    paths_.look_ahead();
    log_back += paths_.log_chance(draw->from);
    follow(draw->first, draw->from);
  }
  if (!(state_.score() - before + log_back - log_forth_ > -random.exponential()))
    return state_.learn();
  for (const Draw& draw : draws_) {
    list_every_block(draw.first);
    paths_.start(stack_, *state_.transitions(), draw.first);
    follow(draw.first, draw.to);
  }
}

}  // namespace sbmkit::blockmodel
