#include "node_moves.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "blockmodel/quick_log.hpp"
#include "support/heat_bath.hpp"

namespace sbmkit::blockmodel {

void NodeMoves::keep_contested(std::vector<char>& marks) const {
  const BlockCounts& counts = state_.counts();
  const Count piece = std::max<Count>(4096, counts.n_nodes() / 32);
  state_.control().for_ranges(counts.n_nodes(), piece, [&](Count begin, Count end) {
    if (tracks_) {
      const Stack& stack = *counts.network().stack();
      TrackMoves tracks(state_, linear_, 2, margin_);
      for (auto node = static_cast<Node>(begin); node < end; ++node) {
        if (stack.continues(node)) continue;
        const auto first = marks.begin() + node;
        const auto last = marks.begin() + stack.track_end(node);
        std::fill(first, last,
                  std::count(first, last, 0) < last - first && tracks.is_contested(node));
      }
      return;
    }
    Neighbourhood neighbours;
    LinearScore::Scratch scratch;
    for (auto node = static_cast<Node>(begin); node < end; ++node) {
      if (marks[node] == 0) continue;
      linear_.rank(counts, node, neighbours, 2, margin_, scratch);
      marks[node] = static_cast<char>(scratch.ranked.size() > 1 ||
                                      scratch.ranked[0].block != counts.partition()[node]);
    }
  });
}

BlockId NodeMoves::next_best(Node node) {
  const BlockId own = state_.counts().partition()[node];
  linear_.rank(state_.counts(), node, neighbours_, 2, std::numeric_limits<float>::infinity(),
               scratch_);
  for (const Ranked& entry : scratch_.ranked) {
    if (entry.block != own) return entry.block;
  }
  return (own + 1) % state_.counts().n_blocks();
}

bool NodeMoves::make_shortlist(Node node) {
  linear_.rank(state_.counts(), node, neighbours_, shortlist_, margin_, scratch_);
  candidates_.clear();
  bool has_own = false;
  for (const Ranked& entry : scratch_.ranked) {
    candidates_.push_back(entry.block);
    has_own |= entry.block == state_.counts().partition()[node];
  }
  return has_own;
}

void NodeMoves::weigh(Node node) {
  weights_.resize(candidates_.size());
  state_.weigh(node, neighbours_, candidates_.data(), static_cast<int>(candidates_.size()),
               weights_.data());
}

double NodeMoves::improve(Node node, double temperature, Random& random) {
  constexpr double frozen = std::numeric_limits<double>::infinity();
  const BlockId own = state_.counts().partition()[node];
  if (state_.counts().size(own) == 1 || state_.holds(node)) return frozen;
  const bool has_own = make_shortlist(node);
  if (has_own && candidates_.size() == 1) return frozen;
  if (!has_own) candidates_.push_back(own);
  weigh(node);
  BlockId best = own;
  double top = -frozen;
  double lead = frozen;
  double chosen = 0;
  for (std::size_t index = 0; index < candidates_.size(); ++index) {
    // Gumbel noise makes the largest weight a draw from the heat bath. Ties stay where they are.
    const double noise = temperature > 0 ? -temperature * quick_log(random.exponential())
                         : candidates_[index] == own ? 1e-9
                                                     : 0;
    if (weights_[index] + noise <= top) continue;
    top = weights_[index] + noise;
    chosen = weights_[index];
    best = candidates_[index];
  }
  for (std::size_t index = 0; index < candidates_.size(); ++index) {
    if (candidates_[index] != best) lead = std::min(lead, chosen - weights_[index]);
  }
  state_.move(node, best, neighbours_);
  return lead;
}

void NodeMoves::sample(Node node, bool frozen, Random& random) {
  if (tracks_) return tracks_->sample(node, random);
  const BlockCounts& counts = state_.counts();
  BlockId outsider = counts.partition()[node];
  const bool has_own = make_shortlist(node);
  if (counts.size(outsider) == 1 || state_.holds(node) ||
      (frozen && has_own && candidates_.size() == 1)) {
    candidates_.assign(1, outsider);
    weights_.assign(1, 1);
    return;
  }
  auto n_outside = static_cast<BlockId>(counts.n_blocks() - candidates_.size());
  if (n_outside > 0) {
    while (has_own && std::count(candidates_.begin(), candidates_.end(), outsider) > 0) {
      outsider = random.below(counts.n_blocks());
    }
    if (counts.side(outsider) == counts.network().side(node)) {
      candidates_.push_back(outsider);
    } else {
      n_outside = 0;
    }
  }
  weigh(node);
  to_chances(n_outside);
  const BlockId to =
      candidates_[draw_index(weights_.data(), static_cast<int>(weights_.size()), random)];
  if (proposing_) {
    log_forth_ += log_chance(to, n_outside);
    draws_.push_back({node, counts.partition()[node], to, n_outside, drawn_candidates_.size()});
    drawn_candidates_.insert(drawn_candidates_.end(), candidates_.begin(), candidates_.end());
  }
  state_.move(node, to, neighbours_);
}

void NodeMoves::to_chances(BlockId n_outside) {
  if (broad_) {
    constexpr double knee = 4;
    const double bend = *std::max_element(weights_.begin(), weights_.end()) - knee;
    for (double& weight : weights_) {
      if (weight < bend) weight = bend - std::log1p(bend - weight) / 2;
    }
  }
  if (n_outside > 1) weights_.back() += quick_log(n_outside);
  normalise_log_weights(weights_.data(), static_cast<int>(weights_.size()));
}

double NodeMoves::log_chance(BlockId block, BlockId n_outside) const {
  const auto place = std::find(candidates_.begin(), candidates_.end(), block) - candidates_.begin();
  const bool outsider = n_outside > 1 && block == candidates_.back();
  return quick_log(weights_[place] / (outsider ? n_outside : 1));
}

void NodeMoves::begin_proposal(bool broad) {
  if (tracks_) return tracks_->begin_proposal();
  broad_ = broad;
  proposing_ = true;
  log_forth_ = 0;
  draws_.clear();
  drawn_candidates_.clear();
}

void NodeMoves::accept_or_undo(Random& random) {
  if (tracks_) return tracks_->accept_or_undo(random);
  proposing_ = false;
  const auto moved = [](const Draw& draw) { return draw.from != draw.to; };
  if (std::none_of(draws_.begin(), draws_.end(), moved)) return;
  const BlockCounts& counts = state_.counts();
  const double before = state_.score();
  state_.learn();
  double log_back = 0;
  for (auto draw = draws_.rbegin(); draw != draws_.rend(); ++draw) {
    const auto first =
        drawn_candidates_.begin() + static_cast<std::ptrdiff_t>(draw->first_candidate);
    candidates_.assign(first, drawn_candidates_.end());
    drawn_candidates_.erase(first, drawn_candidates_.end());
    counts.gather(draw->node, neighbours_);
    weigh(draw->node);
    to_chances(draw->n_outside);
    log_back += log_chance(draw->from, draw->n_outside);
    state_.move(draw->node, draw->from, neighbours_);
  }
  if (!(state_.score() - before + log_back - log_forth_ > -random.exponential()))
    return state_.learn();
  for (const Draw& draw : draws_) {
    if (!moved(draw)) continue;
    counts.gather(draw.node, neighbours_);
    state_.move(draw.node, draw.to, neighbours_);
  }
}

}  // namespace sbmkit::blockmodel
