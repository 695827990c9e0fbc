#include "linear_score.hpp"

#include <algorithm>

namespace sbmkit::collapsed {

void LinearScore::refresh(const Partition& partition, Random* random) {
  const int n_blocks = partition.n_blocks();
  bars_empty_ = random == nullptr;
  if (length_ < n_blocks || length_ > n_blocks + 2 * padded::lanes) {
    length_ = padded::length_for(n_blocks);
    per_edge_.assign(static_cast<std::size_t>(length_) * length_, 0);
    per_pair_ = per_edge_;
    counted_edges_.assign(per_edge_.size(), -1);
    counted_sizes_.assign(length_, -1);
  }
  const std::size_t length = length_;
  field_.assign(n_blocks, 0);
  joining_.resize(n_blocks);
  staying_.resize(n_blocks);
  base_.assign(length, padded::never);
  for (int r = 0; r < n_blocks; ++r) {
    const Count* edges = partition.edges(r);
    const bool resized = random != nullptr || counted_sizes_[r] != partition.size(r);
    for (int s = 0; s <= r; ++s) {
      const bool known = !resized && counted_sizes_[s] == partition.size(s) &&
                         counted_edges_[r * length + s] == edges[s];
      if (known) continue;
      const Rate rate = objective_.rate(edges[s], objective_.pairs(partition, r, s), random);
      per_edge_[r * length + s] = per_edge_[s * length + r] = static_cast<float>(rate.per_edge);
      per_pair_[r * length + s] = per_pair_[s * length + r] = static_cast<float>(rate.per_pair);
      counted_edges_[r * length + s] = edges[s];
    }
  }
  std::fill(counted_sizes_.begin(), counted_sizes_.end(), -1);
  for (int r = 0; r < n_blocks; ++r) {
    const auto size = static_cast<double>(partition.size(r));
    for (int s = 0; s < n_blocks; ++s) field_[s] += size * per_pair_[r * length + s];
    field_[r] += objective_.inner_pairs(1) * per_pair_[r * length + r];
    update_size_terms(partition, r);
    if (random == nullptr) counted_sizes_[r] = partition.size(r);
  }
  update_base(partition);
}

void LinearScore::note_move(const Partition& partition, Block from, Block to) {
  const float* gained = &per_pair_[static_cast<std::size_t>(to) * length_];
  const float* lost = &per_pair_[static_cast<std::size_t>(from) * length_];
  for (int block = 0; block < partition.n_blocks(); ++block) {
    field_[block] += static_cast<double>(gained[block]) - lost[block];
  }
  update_size_terms(partition, from);
  update_size_terms(partition, to);
  update_base(partition);
}

void LinearScore::update_size_terms(const Partition& partition, Block block) {
  const Count size = partition.size(block);
  const auto term = [&](Count others) {
    return degree_corrected_ ? 0 : static_cast<float>(objective_.joining(others, 0, 0));
  };
  joining_[block] = size == 0 && bars_empty_ ? padded::never : term(size);
  staying_[block] = size == 0 ? 0 : term(size - 1);
}

void LinearScore::update_base(const Partition& partition) {
  for (int block = 0; block < partition.n_blocks(); ++block) {
    base_[block] = static_cast<float>(field_[block]) + joining_[block];
  }
}

void LinearScore::add_degree_terms(const Partition& partition, Block own, Count degree,
                                   float* weights) const {
  for (int block = 0; block < partition.n_blocks(); ++block) {
    const Count inside = block == own ? 1 : 0;
    weights[block] += static_cast<float>(objective_.joining(
        partition.size(block) - inside, partition.degree_sum(block) - inside * degree, degree));
  }
}

}  // namespace sbmkit::collapsed
