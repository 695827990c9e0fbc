// Lanes over sparse graphs too large for rows of bits. Each node's neighbours in each block are
// kept counted, and only a lane whose node moves walks that node's list.
#include <algorithm>

#include "lane_draws.hpp"

namespace sbmkit::canonical {

using namespace lane_draws;
using lane_bits::word_bits;

void Lanes::load_lists(int lane, const Graph& graph) {
  const std::vector<Node>& places = places_[lane];
  const std::size_t q = n_blocks_;
  neighbour_counts_.resize(n_nodes_ * q, Shorts{});
  std::vector<Node> visited(n_nodes_);
  for (Node node = 0; node < n_nodes_; ++node) visited[places[node]] = node;
  Control control;
  const Adjacency& adjacency = graph.adjacency(control);
  List& list = lists_[lane];
  list.neighbours.reserve(adjacency.neighbours.size());
  for (std::size_t place = 0; place < visited.size(); ++place) {
    for (const Node neighbour : adjacency.row(visited[place])) {
      list.neighbours.push_back(static_cast<std::uint16_t>(places[neighbour]));
      ++neighbour_counts_[place * q + labels_[places[neighbour]][lane]][lane];
    }
    list.offsets.push_back(static_cast<std::uint32_t>(list.neighbours.size()));
  }
}

template <int Blocks>
void Lanes::sweep_lists_with() {
  const Weights<Blocks> weights(terms_, n_nodes_, true);
  const std::size_t n = n_nodes_;
  Shorts* counts = neighbour_counts_.data();
  if (offsets_.empty()) {
    for (const Shorts* row = counts; row != counts + n * Blocks; row += Blocks) {
      Shorts degree{};
      for (int block = 0; block < Blocks; ++block) degree += row[block];
      weights.append_offsets(degree, offsets_);
    }
  }
  unsigned loaded = 0;
  for (unsigned lane = 0; lane < width; ++lane) loaded |= places_[lane].empty() ? 0 : 1U << lane;

  vectorised([&]() SBMKIT_LAMBDA {
    std::array<Shorts, Blocks> sizes;
    std::copy_n(sizes_.begin(), Blocks, sizes.begin());
    Noise noise;
    for (std::size_t place = 0; place < n; ++place) {
      const std::size_t at = place % word_bits;
      if (at == 0) draw_noise<Blocks>(generators_, noise);
      const Shorts from = labels_[place];
      std::array<Shorts, Blocks> around;
      for (int block = 0; block < Blocks; ++block) {
        sizes[block] += where(from, block);  // All ones is -1: the node does not count itself.
        around[block] = counts[place * Blocks + block];
      }
      const Floats* offsets = &offsets_[place * 2 * (Blocks - 1)];
      const Shorts to = join_halves(weights.draw(offsets, around, sizes, noise[0][at], 0),
                                    weights.draw(offsets, around, sizes, noise[1][at], 1));
      for (int block = 0; block < Blocks; ++block) sizes[block] -= where(to, block);
      labels_[place] = to;

      unsigned moved = 0;
      for (unsigned lane = 0; lane < width; ++lane)
        moved |= from[lane] != to[lane] ? 1U << lane : 0;
      for (moved &= loaded; moved != 0; moved &= moved - 1) {
        const int lane = __builtin_ctz(moved);
        const List& list = lists_[lane];
        Shorts* left = counts + from[lane];
        Shorts* joined = counts + to[lane];
        for (std::uint32_t end = list.offsets[place]; end < list.offsets[place + 1]; ++end) {
          const std::size_t row = std::size_t{list.neighbours[end]} * Blocks;
          --left[row][lane];
          ++joined[row][lane];
        }
      }
    }
    std::copy_n(sizes.begin(), Blocks, sizes_.begin());
  });
}

void Lanes::sweep_lists() {
  with_constant(n_blocks_, [this](auto blocks) { sweep_lists_with<decltype(blocks)::value>(); });
}

}  // namespace sbmkit::canonical
