#include "block_graph.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "blockmodel/columns/axes.hpp"

namespace sbmkit::blockmodel {
namespace {

// Centres the values and returns the factor that would give them unit length.
float centre(std::vector<float>& values) {
  const auto middle = static_cast<float>(std::accumulate(values.begin(), values.end(), 0.0) /
                                         static_cast<double>(values.size()));
  double squares = 1e-30;
  for (float& value : values) {
    value -= middle;
    squares += value * value;
  }
  return static_cast<float>(1 / std::sqrt(squares));
}

// The leading centred eigenvector, of either sign, of the block's own non-backtracking operator.
std::vector<float> inner_axis(const BlockGraph& block, Random& random) {
  std::vector<float> present = random_axis(block.size(), random);
  std::vector<float> before(block.size(), 0);
  const auto size = static_cast<float>(block.size());
  const auto ends = static_cast<float>(block.inner.offsets.back()) + 1e-9F;
  const float sparseness = 1 - ends / (size * size);
  for (int step = 2 + static_cast<int>(1.5 * std::log(size)); step > 0; --step) {
    float total = 0;
    float squares = 1e-30F;
    for (std::size_t member = 0; member < block.size(); ++member) {
      total += static_cast<float>(block.inner.size(member)) * present[member];
      squares += present[member] * present[member];
    }
    const float scale = 1 / std::sqrt(squares);
    for (std::size_t member = 0; member < block.size(); ++member) {
      const auto degree = static_cast<float>(block.inner.size(member));
      float sum = -sparseness * (degree - 1) * before[member] - degree * total / ends;
      for (const Node neighbour : block.inner[member]) sum += present[neighbour];
      before[member] = sum * scale;
    }
    for (float& value : present) value *= scale;
    present.swap(before);
  }
  // Hubs would drag the mean away from the centre.
  for (float& value : present) value = value > 0 ? 1 : 0;
  return present;
}

// The first principal component of the members' counts of neighbours in the other blocks, less
// the part that their degrees explain.
std::vector<float> profile_axis(const BlockGraph& block, Random& random) {
  std::vector<float> axis = random_axis(block.cells.size(), random);
  std::vector<float> coordinates(block.size());
  const auto size = static_cast<float>(block.size());
  const auto ends = static_cast<float>(block.inner.offsets.back() + block.outer.offsets.back() + 1);
  for (int step = 3;; --step) {
    float by_degree = 0;
    for (std::size_t cell = 0; cell < axis.size(); ++cell) {
      const auto edges = static_cast<float>(block.cells[cell].edges);
      axis[cell] /= edges / size + 0.1F;
      by_degree += axis[cell] * edges / ends;
    }
    for (std::size_t member = 0; member < block.size(); ++member) {
      float sum = -by_degree * static_cast<float>(block.degree(member));
      for (const BlockId cell : block.outer[member]) sum += axis[cell];
      coordinates[member] = sum;
    }
    if (step == 0) return coordinates;
    const float scale = centre(coordinates);
    std::fill(axis.begin(), axis.end(), 0);
    for (std::size_t member = 0; member < block.size(); ++member) {
      for (const BlockId cell : block.outer[member]) axis[cell] += coordinates[member] * scale;
    }
  }
}

// Marks one member and its neighbours or, half the time, the members that meet one of the blocks
// that it meets.
std::vector<float> around_a_member(const BlockGraph& block, Random& random) {
  std::vector<float> marks(block.size(), 0);
  const std::size_t centre = random.below(block.size());
  marks[centre] = 1;
  if (block.outer.size(centre) > 0 && random.below(2) == 0) {
    const BlockId cell = block.outer[centre].first[random.below(block.outer.size(centre))];
    for (std::size_t member = 0; member < block.size(); ++member) {
      const auto cells = block.outer[member];
      marks[member] = std::find(cells.first, cells.last, cell) != cells.last ? 1 : 0;
    }
  } else {
    for (const Node neighbour : block.inner[centre]) marks[neighbour] = 1;
  }
  return marks;
}

}  // namespace

BlockGraph::BlockGraph(const State& state, const Membership& membership,
                       std::vector<BlockId>& cell_of)
    : nodes(membership.nodes),
      cells(state.counts().row(membership.blocks[0]).cells()),
      n_nodes(state.graph().n_nodes()) {
  const BlockCounts& counts = state.counts();
  const auto& [blocks, members, places] = membership;
  const auto is_inside = [&](BlockId block) { return membership.has(block); };
  Group whole = counts.group(blocks[0]);
  if (blocks[0] != blocks[1]) {
    whole = whole.joined(counts.group(blocks[1]), counts.edges(blocks[0], blocks[1]));
    for (Cell& cell : cells) cell.edges += counts.row(blocks[1])[cell.block];
    for (const Cell cell : counts.row(blocks[1]).cells()) {
      if (counts.row(blocks[0])[cell.block] == 0) cells.push_back(cell);
    }
    const auto inside = [&](Cell cell) { return is_inside(cell.block); };
    cells.erase(std::remove_if(cells.begin(), cells.end(), inside), cells.end());
  }
  for (std::size_t cell = 0; cell < cells.size(); ++cell) cell_of[cells[cell].block] = cell;
  inner.items.resize(2 * whole.inner_edges + 1);
  outer.items.resize(whole.outer_ends() + 1);
  std::uint32_t n_inner = 0;
  std::uint32_t n_outer = 0;
  for (std::size_t member = 0; member < members.size(); ++member) {
    counts.graph().prefetch_rows(members, member);
    const Adjacency::Row row = counts.graph().row(members[member]);
    for (const Node neighbour : row) __builtin_prefetch(&counts.partition()[neighbour]);
    for (const Node neighbour : row) {
      const BlockId other = counts.partition()[neighbour];
      inner.items[n_inner] = neighbour;
      outer.items[n_outer] = other;
      n_inner += is_inside(other) ? 1 : 0;
      n_outer += is_inside(other) ? 0 : 1;
    }
    inner.offsets.push_back(n_inner);
    outer.offsets.push_back(n_outer);
  }
  for (std::uint32_t at = 0; at < n_inner; ++at) inner.items[at] = places[inner.items[at]];
  for (std::uint32_t at = 0; at < n_outer; ++at) outer.items[at] = cell_of[outer.items[at]];
  if (const Stack* stack = counts.network().stack()) {
    hazards.assign(members.size(), 1);
    for (std::size_t member = 0; member < members.size(); ++member) {
      if (!membership.continues(*stack, member)) continue;
      // Only a hazard below 1 marks a track.
      const double hazard = state.transitions()->hazards[stack->snapshot(members[member])];
      hazards[member] = static_cast<float>(std::min(hazard, 0.999));
    }
  }
  data = state.block_data(membership, cell_of);
}

std::vector<float> BlockGraph::coordinates(Hint hint, Random& random) const {
  if (hint == Hint::inner_edges) return inner_axis(*this, random);
  if (hint == Hint::profile) return profile_axis(*this, random);
  if (hint == Hint::neighbourhood) return around_a_member(*this, random);
  std::vector<float> degrees(size());
  for (std::size_t member = 0; member < size(); ++member) {
    degrees[member] = static_cast<float>(degree(member));
  }
  return degrees;
}

}  // namespace sbmkit::blockmodel
