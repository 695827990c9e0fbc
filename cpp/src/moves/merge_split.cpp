#include "merge_split.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <numeric>
#include <utility>

#include "merges.hpp"

namespace sbmkit::blockmodel {
namespace {

constexpr int scans_before_the_last = 3;
// A change is always tried if its quick gain is within these nats of 0, and otherwise with the
// chance exp(margin + gain). The acceptance of both directions allows for that.
constexpr double margin = 2;

}  // namespace

MergeSplit::MergeSplit(State& state, BlockRange range, bool numbered,
                       std::function<double(BlockId)> log_weight)
    : state_(state), range_(range), numbered_(numbered), log_weight_(std::move(log_weight)) {
  for (BlockId block = 0; block < state.counts().n_blocks(); ++block) {
    degree_shapes_[state.counts().side(block)] = state.degree_shape(block);
  }
}

// Two nodes anchor two blocks, and Gibbs scans between those propose the rest.
void MergeSplit::attempt(Count times, Random& random) {
  if (times == 0) return;
  const BlockCounts& counts = state_.counts();
  members_ = counts.members();
  if (origins_.empty()) origins_ = members_;
  places_.resize(counts.n_nodes());
  for (; times > 0; --times) {
    state_.control().check();
    const std::array<Node, 2> anchors = draw_anchors(random);
    const std::array<BlockId, 2> blocks{block_of(anchors[0]), block_of(anchors[1])};
    if (anchors[0] == anchors[1] || state_.holds(anchors[1])) continue;
    if (counts.side(blocks[0]) != counts.side(blocks[1])) continue;
    if (blocks[0] == blocks[1]) {
      try_split(anchors, random);
    } else {
      try_merge(anchors, random);
    }
  }
}

// Small blocks get as many turns as large ones. Two random nodes are seldom alike, and two with a
// common neighbour often are. The present partition has no part in the draw, which so drops out of
// the acceptance.
std::array<Node, 2> MergeSplit::draw_anchors(Random& random) const {
  const Adjacency& graph = state_.graph();
  const std::vector<Node>& origin = origins_[random.below(origins_.size())];
  const Node first = origin[random.below(origin.size())];
  if (graph.degree(first) == 0 || random.below(4) == 0)
    return {first, random.below(graph.n_nodes())};
  const auto step = [&](Node from) {
    return graph.row(from).first[random.below(graph.degree(from))];
  };
  return {first, step(step(first))};
}

// Here and in `try_split`, `offset` is what the ratio of Metropolis and Hastings for the split has
// beside the score: the weight of one more block, over the chance of proposing these halves.
void MergeSplit::try_merge(std::array<Node, 2> anchors, Random& random) {
  const BlockId second = block_of(anchors[1]);
  const double of_count = log_weight_of_split(state_.counts().side(second), 0);
  if (std::isinf(of_count)) return;
  const double luck = -random.exponential();
  describe_merge(state_.counts(), block_of(anchors[0]), second, division_);
  if (margin - (state_.separation(division_) + of_count - leeway(division_)) < luck) return;
  const auto is_held = [&](Node node) { return state_.holds(node); };
  if (std::any_of(members_[second].begin(), members_[second].end(), is_held)) return;

  const BlockGraph graph = gather(anchors);
  Halves halves;
  for (const Node node : nodes_) halves.push_back(block_of(node) == second ? 1 : 0);
  Cut launched = launch(graph, anchors, random);
  const double offset = of_count - redraw(launched, &halves, random);
  const double log_forth = log_chance_of_merge(anchors, offset);
  if (log_forth < luck) return;

  const double apart = state_.score() + offset;
  join(anchors);
  const BlockGraph merged = gather(anchors);
  Cut cut(merged, halves, true);
  const double log_back = log_chance_of_split(merged, cut, offset);
  if (!(state_.score() - apart + log_back - log_forth > -random.exponential())) divide(halves);
}

void MergeSplit::try_split(std::array<Node, 2> anchors, Random& random) {
  const double of_count = log_weight_of_split(state_.counts().side(block_of(anchors[0])), 1);
  if (std::isinf(of_count)) return;
  const BlockGraph graph = gather(anchors);
  Cut cut = launch(graph, anchors, random);
  const double offset = of_count - redraw(cut, nullptr, random);
  const double log_forth = log_chance_of_split(graph, cut, offset);
  if (log_forth < -random.exponential()) return;

  const double together = state_.score();
  divide(cut.parts());
  const double log_back = log_chance_of_merge(anchors, offset);
  if (!(state_.score() + offset - together + log_back - log_forth > -random.exponential()))
    join(anchors);
}

// Held nodes stay with the first anchor.
BlockGraph MergeSplit::gather(std::array<Node, 2> anchors) {
  const std::array<BlockId, 2> blocks{block_of(anchors[0]), block_of(anchors[1])};
  const std::vector<Node>& first = members_[blocks[0]];
  const std::vector<Node>& second = members_[blocks[1]];
  nodes_.clear();
  std::set_union(first.begin(), first.end(), second.begin(), second.end(),
                 std::back_inserter(nodes_));
  pinned_.clear();
  for (const Node node : nodes_) {
    places_[node] = static_cast<Node>(pinned_.size());
    pinned_.push_back(
        static_cast<char>(state_.holds(node) || node == anchors[0] || node == anchors[1]));
  }
  cell_of_.resize(members_.size());
  return {state_, {blocks, nodes_, places_}, cell_of_};
}

// Where the last scan starts from. It must not depend on how the nodes are divided now.
Cut MergeSplit::launch(const BlockGraph& graph, std::array<Node, 2> anchors, Random& random) const {
  Halves halves(graph.size());
  if (random.below(2) == 0) {
    halves = parts_around_mean(graph.coordinates(Hint::inner_edges, random));
  } else {
    for (unsigned char& half : halves) half = random.below(2);
  }
  const unsigned char of_first = halves[places_[anchors[0]]];
  for (std::size_t member = 0; member < halves.size(); ++member) {
    halves[member] = pinned_[member] != 0 ? 0 : halves[member] ^ of_first;
  }
  halves[places_[anchors[1]]] = 1;
  Cut cut(graph, std::move(halves), true);
  for (int scan = 0; scan < scans_before_the_last; ++scan) redraw(cut, nullptr, random);
  return cut;
}

double MergeSplit::redraw(Cut& cut, const Halves* outcome, Random& random) const {
  const int side = state_.counts().network().side(nodes_.front());
  return cut.redraw(degree_shapes_[side], pinned_, outcome, random);
}

// From one block fewer on this side to the present blocks and so many `more`; infinite if either
// is out of range. The weights count the ways to name all blocks, but names are only exchanged
// within a side.
double MergeSplit::log_weight_of_split(int side, BlockId more) const {
  const BlockId apart = state_.counts().occupied() + more;
  const BlockId on_side = state_.counts().occupied(side) + more;
  if (on_side <= range_.least_on[side] || on_side > range_.most_on[side])
    return std::numeric_limits<double>::infinity();
  return log_weight_(apart) - log_weight_(apart - 1) +
         (numbered_ ? std::log(1.0 * on_side / apart) : 0);
}

double MergeSplit::leeway(const Division& division) const {
  return std::min(state_.leeway(division.first_block), state_.leeway(division.second_block));
}

// Of being apart. It is refined only where its sign is in doubt.
double MergeSplit::quick_gain(const Division& division, double offset) const {
  const double gain = state_.separation(division) + offset;
  const double most = leeway(division);
  return std::abs(gain) < most ? gain + std::clamp(state_.refinement(division), -most, most) : gain;
}

double MergeSplit::log_chance_of_merge(std::array<Node, 2> anchors, double offset) {
  describe_merge(state_.counts(), block_of(anchors[0]), block_of(anchors[1]), division_);
  return std::min(0.0, margin - quick_gain(division_, offset));
}

double MergeSplit::log_chance_of_split(const BlockGraph& graph, Cut& cut, double offset) const {
  Division& division = cut.division(block_of(nodes_.front()));
  count_degrees(graph, cut.parts(), division);
  return std::min(0.0, margin + quick_gain(division, offset));
}

void MergeSplit::join(std::array<Node, 2> anchors) {
  std::vector<BlockId> names(state_.counts().n_blocks());
  std::iota(names.begin(), names.end(), 0);
  names[block_of(anchors[1])] = block_of(anchors[0]);
  state_.merge(std::move(names));
  learn();
}

void MergeSplit::divide(const Halves& halves) {
  const BlockCounts& counts = state_.counts();
  const BlockId block = state_.add_block(counts.network().side(nodes_.front()));
  Neighbourhood neighbours;
  for (std::size_t member = 0; member < nodes_.size(); ++member) {
    if (halves[member] == 0) continue;
    counts.gather(nodes_[member], neighbours);
    state_.move(nodes_[member], block, neighbours);
  }
  learn();
}

void MergeSplit::learn() {
  state_.learn();
  members_ = state_.counts().members();
}

}  // namespace sbmkit::blockmodel
