#include "splits.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sbmkit::collapsed {
namespace {

std::vector<float> random_vector(std::size_t size, Random& random) {
  std::vector<float> values(size);
  for (float& value : values) value = static_cast<float>(random.uniform() - 0.5);
  return values;
}

double mean(const std::vector<float>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// Centres the values and returns the factor that would give them unit length.
float centre(std::vector<float>& values) {
  const auto middle = static_cast<float>(mean(values));
  double squares = 1e-30;
  for (float& value : values) {
    value -= middle;
    squares += value * value;
  }
  return static_cast<float>(1 / std::sqrt(squares));
}

}  // namespace

std::vector<Node> places_in_blocks(const std::vector<std::vector<Node>>& members, Node n_nodes) {
  std::vector<Node> places(n_nodes);
  for (const auto& block : members) {
    Node place = 0;
    for (const Node node : block) places[node] = place++;
  }
  return places;
}

Splitter::Splitter(const Partition& partition, const Objective& objective,
                   const std::vector<Node>& members, const std::vector<Node>& places,
                   Control& control)
    : partition_(partition),
      objective_(objective),
      members_(members),
      control_(control),
      block_(partition.labels()[members.front()]) {
  Neighbourhood neighbours;
  inner_.items.resize(2 * partition.edges(block_)[block_] + 1);
  std::size_t filled = 0;
  for (const Node node : members) {
    if (places[node] % nodes_per_piece == 0) control.check();
    partition.graph().prefetch_rows(members, inner_.offsets.size());
    for (const Node neighbour : partition.graph().row(node)) {
      inner_.items[filled] = neighbour;
      filled += partition.labels()[neighbour] == block_ ? 1 : 0;
    }
    inner_.offsets.push_back(filled);
    partition.gather(node, neighbours);
    for (const Block other : neighbours) {
      if (other != block_) outer_.items.push_back({other, neighbours[other]});
    }
    outer_.offsets.push_back(outer_.items.size());
  }
  for (Node& neighbour : inner_.items) neighbour = places[neighbour];
}

// The first principal component of the members' counts of neighbours in each block.
std::vector<float> Splitter::profile_axis(Random& random) const {
  std::vector<float> axis = random_vector(partition_.n_blocks(), random);
  std::vector<float> coordinates(members_.size());
  const auto size = static_cast<float>(members_.size());
  for (int step = 0; step < 4; ++step) {
    control_.check();
    // Degree has a hint of its own, so the part of a profile that it explains is taken out.
    float by_degree = 0;
    for (int other = 0; other < partition_.n_blocks(); ++other) {
      const auto ends = static_cast<float>(partition_.edges(block_)[other]);
      axis[other] /= ends / size + 0.1F;
      by_degree += axis[other] * ends * (other == block_ ? 2 : 1);
    }
    by_degree /= static_cast<float>(partition_.degree_sum(block_)) + 1e-9F;
    for (std::size_t member = 0; member < members_.size(); ++member) {
      float sum = axis[block_] * static_cast<float>(inner_.size(member));
      for (const Link link : outer_[member])
        sum += axis[link.block] * static_cast<float>(link.count);
      coordinates[member] = sum - by_degree * static_cast<float>(degree(member));
    }
    const float scale = centre(coordinates);
    std::fill(axis.begin(), axis.end(), 0);
    for (std::size_t member = 0; member < members_.size(); ++member) {
      const float value = coordinates[member] * scale;
      axis[block_] += value * static_cast<float>(inner_.size(member));
      for (const Link link : outer_[member])
        axis[link.block] += value * static_cast<float>(link.count);
    }
  }
  return coordinates;
}

// The leading centred eigenvector, of either sign, of the block's own non-backtracking operator.
std::vector<float> Splitter::inner_axis(Random& random) const {
  std::vector<float> present = random_vector(members_.size(), random);
  std::vector<float> before(members_.size(), 0);
  const auto size = static_cast<float>(members_.size());
  const float sparseness = 1 - static_cast<float>(inner_.offsets.back()) / (size * size);
  const int steps = 2 + static_cast<int>(1.5 * std::log(size));
  for (int step = 0; step < steps; ++step) {
    control_.check();
    const float scale = centre(present);
    for (std::size_t member = 0; member < members_.size(); ++member) {
      float sum = -sparseness * static_cast<float>(inner_.size(member) - 1) * before[member];
      for (const Node neighbour : inner_[member]) sum += present[neighbour];
      before[member] = sum * scale;
    }
    for (float& value : present) value *= scale;
    present.swap(before);
  }
  return present;
}

// Marks the members that touch one node: a member or, half the time, any neighbour of one.
std::vector<float> Splitter::around_a_node(Random& random) const {
  const Adjacency& graph = partition_.graph();
  Node centre = members_[random.below(members_.size())];
  if (graph.degree(centre) > 0 && random.below(2) == 0) {
    centre = graph.row(centre).first[random.below(graph.degree(centre))];
  }
  std::vector<float> marks(members_.size(), 0);
  const auto mark = [&](Node node) {
    if (partition_.labels()[node] != block_) return;
    marks[std::lower_bound(members_.begin(), members_.end(), node) - members_.begin()] = 1;
  };
  mark(centre);
  for (const Node neighbour : graph.row(centre)) mark(neighbour);
  return marks;
}

std::vector<float> Splitter::coordinates(Hint hint, Random& random) const {
  if (hint == Hint::profile) return profile_axis(random);
  if (hint == Hint::inner_edges) return inner_axis(random);
  if (hint == Hint::neighbourhood) return around_a_node(random);
  std::vector<float> degrees(members_.size());
  for (std::size_t member = 0; member < members_.size(); ++member) {
    degrees[member] = static_cast<float>(degree(member));
  }
  return degrees;
}

void Splitter::cut_at_mean(const std::vector<float>& coordinates, Random& random) {
  const Group whole = partition_.group(block_);
  side_.assign(members_.size(), 0);
  sizes_ = {whole.size, 0};
  degree_sums_ = {whole.degree_sum, 0};
  inner_edges_ = {whole.inner_edges, 0, 0};
  outer_edges_[0].assign(whole.edges, whole.edges + partition_.n_blocks());
  outer_edges_[1].assign(partition_.n_blocks(), 0);
  const double middle = mean(coordinates);
  for (std::size_t member = 0; member < members_.size(); ++member) {
    if (coordinates[member] > middle && sizes_[0] > 1) {
      flip(member, inner_neighbours_leaving(member));
    }
  }
  if (sizes_[1] == 0) flip(random.below(members_.size()), 0);
}

Count Splitter::inner_neighbours_leaving(std::size_t member) const {
  Count leaving = 0;
  for (const Node neighbour : inner_[member]) leaving += side_[neighbour];
  return leaving;
}

void Splitter::flip(std::size_t member, Count neighbours_leaving) {
  const int from = side_[member];
  const int to = 1 - from;
  side_[member] = static_cast<unsigned char>(to);
  --sizes_[from];
  ++sizes_[to];
  degree_sums_[from] -= degree(member);
  degree_sums_[to] += degree(member);
  const Count neighbours_staying = inner_.size(member) - neighbours_leaving;
  inner_edges_[from] -= neighbours_staying;
  inner_edges_[to] += neighbours_staying;
  inner_edges_[from + 1] -= neighbours_leaving;
  inner_edges_[to + 1] += neighbours_leaving;
  for (const Link link : outer_[member]) {
    outer_edges_[from][link.block] -= link.count;
    outer_edges_[to][link.block] += link.count;
  }
}

// One sweep with the parameters of the two parts held fixed. Returns how many members moved.
Count Splitter::improve() {
  control_.check();
  std::vector<float> pull(partition_.n_blocks(), 0);  // of an edge, towards the leaving part
  double outer_field = 0;
  for (int other = 0; other < partition_.n_blocks(); ++other) {
    const Count size = partition_.size(other);
    if (other == block_ || size == 0) continue;
    const auto rate = [&](int side) {
      return objective_.rate(outer_edges_[side][other], static_cast<double>(sizes_[side] * size),
                             nullptr);
    };
    const Rate staying = rate(0);
    const Rate leaving = rate(1);
    pull[other] = static_cast<float>(leaving.per_edge - staying.per_edge);
    outer_field += static_cast<double>(size) * (leaving.per_pair - staying.per_pair);
  }
  const std::array<Rate, 3> rates{
      objective_.rate(inner_edges_[0], objective_.inner_pairs(sizes_[0]), nullptr),
      objective_.rate(inner_edges_[1], static_cast<double>(sizes_[0] * sizes_[1]), nullptr),
      objective_.rate(inner_edges_[2], objective_.inner_pairs(sizes_[1]), nullptr)};
  outer_field += objective_.inner_pairs(1) * (rates[2].per_pair - rates[0].per_pair);

  Count moved = 0;
  for (std::size_t member = 0; member < members_.size(); ++member) {
    const int own = side_[member];
    if (sizes_[own] == 1) continue;
    const Count leaving = inner_neighbours_leaving(member);
    const std::array<Count, 2> neighbours{inner_.size(member) - leaving, leaving};
    float outer_pull = 0;
    for (const Link link : outer_[member]) {
      outer_pull += pull[link.block] * static_cast<float>(link.count);
    }
    double preference = outer_field + outer_pull;
    for (int side = 0; side < 2; ++side) {
      const Count inside = side == own ? 1 : 0;
      const Count others = sizes_[side] - inside;
      preference +=
          static_cast<double>(neighbours[side]) *
              (rates[side + 1].per_edge - rates[side].per_edge) +
          static_cast<double>(others) * (rates[side + 1].per_pair - rates[side].per_pair) +
          (2 * side - 1) * objective_.joining(others, degree_sums_[side] - inside * degree(member),
                                              degree(member));
    }
    if ((preference > 0) == (own == 1)) continue;
    flip(member, leaving);
    ++moved;
  }
  return moved;
}

Group Splitter::part(int side) const {
  return {sizes_[side], degree_sums_[side], inner_edges_[side == 0 ? 0 : 2],
          outer_edges_[side].data()};
}

double Splitter::gain() const {
  const int occupied = partition_.occupied();
  return objective_.separation(partition_, block_, block_, part(0), part(1), inner_edges_[1]) +
         objective_.constant(occupied + 1) - objective_.constant(occupied);
}

Split Splitter::split(Hint hint, Random& random) {
  cut_at_mean(coordinates(hint, random), random);
  double reached = gain();
  for (int sweep = 0; sweep < 12 && improve() > 0; ++sweep) {
    const double step = gain() - reached;
    reached += step;
    // Far below zero and slowing down: this cut only fits noise.
    if (reached + 2 * step < -20) break;
  }
  Split result{{}, reached};
  for (std::size_t member = 0; member < members_.size(); ++member) {
    if (side_[member] == 1) result.leaving.push_back(members_[member]);
  }
  return result;
}

void apply_split(Partition& partition, const std::vector<Node>& leaving, Block into) {
  Neighbourhood neighbours;
  for (const Node node : leaving) {
    partition.gather(node, neighbours);
    partition.move(node, into, neighbours);
  }
}

}  // namespace sbmkit::collapsed
