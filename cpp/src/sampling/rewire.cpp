#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "sbmkit/sampling/prediction.hpp"

namespace sbmkit::blockmodel {
namespace {

// Each edge is then offered about 16 swaps, and stays only if nearly all are barred.
constexpr int steps_an_end = 4;
constexpr int steps_at_once = 16;

// The ends of the edges. Each stays at its node, and keeps its way: out, in or both. An arc whose
// reverse is unobserved has ways of its own, and moves only among pairs that were seen so.
class Ends {
 public:
  enum Way : std::uint8_t { both, out, in, lone_out, lone_in, n_ways };

  /// Without arcs, every edge goes both ways.
  Ends(const Adjacency& graph, const Unobserved* mask, const Partition& partition,
       const std::vector<ArcEnds>& arcs = {})
      : graph_(graph),
        mask_(mask),
        blocks_(partition),
        far_(graph_.neighbours.begin(), graph_.neighbours.end()),
        near_(far_.size()),
        twin_(far_.size()),
        ways_(far_.size(), both) {
    if (static_cast<Node>(partition.size()) != graph_.n_nodes()) {
      throw std::invalid_argument("the partition is of another graph");
    }
    alike_.resize(std::size_t{n_ways} * renumber(blocks_));
    for (const auto [tail, head] : arcs) {
      const bool mutual = ways_[tail] == in;
      const bool lone = mask != nullptr && mask->contains(far_[tail], far_[head]);
      ways_[tail] = mutual ? both : lone ? lone_out : out;
      ways_[head] = mutual ? both : lone ? lone_in : in;
    }
    std::vector<Count> next(graph_.offsets.begin(), graph_.offsets.end());
    for (Node node = 0; node < graph_.n_nodes(); ++node) {
      for (Count end = graph_.offsets[node]; end < graph_.offsets[node + 1]; ++end) {
        near_[end] = node;
        twin_[end] = next[far_[end]]++;
        alike_[kind(end)].push_back(end);
      }
    }
  }

  // Each step is as likely as its reverse, so the chain looks the same backwards.
  void shuffle(Random& random, Control& control) {
    const Count n_steps = steps_an_end * static_cast<Count>(far_.size());
    for (Count done = 0; done < n_steps; done += steps_at_once) {
      if (done % (Count{64} * steps_at_once) == 0) control.check();
      for (const auto [end, other] : draw_steps(random)) {
        if (other < 0) {
          turn_cycle(end, random);
        } else {
          trade(end, other);
        }
      }
    }
  }

  template <class Edges>
  Edges list(bool as_arcs) const {
    Edges edges;
    for (std::size_t end = 0; end < far_.size(); ++end) {
      if (as_arcs ? ways_[end] != in && ways_[end] != lone_in : near_[end] < far_[end])
        edges.push_back({near_[end], far_[end]});
    }
    return edges;
  }

 private:
  // Two ends that are to trade, or an end and -1 if its cycle is to turn.
  using Step = std::array<Count, 2>;

  // No step changes which steps can be drawn, so many are drawn at once. Each loop then asks for
  // what the next one reads, and the waits for memory overlap.
  std::array<Step, steps_at_once> draw_steps(Random& random) const {
    std::array<Step, steps_at_once> steps{};
    std::array<const Count*, steps_at_once> partners{};
    for (Step& step : steps) {
      step[0] = random.below(static_cast<Count>(far_.size()));
      prefetch_end(step[0]);
      __builtin_prefetch(&ways_[step[0]]);
    }
    for (int at = 0; at < steps_at_once; ++at) {
      const Count end = steps[at][0];
      if (ways_[end] == out && random.below(2) == 0) continue;
      const std::vector<Count>& alike = alike_[kind(end)];
      partners[at] = &alike[random.below(alike.size())];
      __builtin_prefetch(partners[at]);
    }
    for (int at = 0; at < steps_at_once; ++at) {
      steps[at][1] = partners[at] == nullptr ? -1 : *partners[at];
      if (partners[at] != nullptr) prefetch_end(steps[at][1]);
    }
    for (const Step& step : steps) {
      for (const Count end : step) {
        if (end < 0) continue;
        prefetch_end(twin_[end]);
        __builtin_prefetch(&graph_.offsets[near_[end]]);
        __builtin_prefetch(&graph_.offsets[far_[end]]);
      }
    }
    return steps;
  }
  void prefetch_end(Count end) const {
    __builtin_prefetch(&near_[end]);
    __builtin_prefetch(&far_[end]);
    __builtin_prefetch(&twin_[end]);
  }

  std::size_t kind(Count end) const {
    return std::size_t{n_ways} * blocks_[near_[end]] + ways_[end];
  }
  // The end at a of its edge to b, or -1.
  Count find(Node a, Node b) const {
    const auto last = far_.begin() + graph_.offsets[a + 1];
    const auto place = std::find(far_.begin() + graph_.offsets[a], last, b);
    return place == last ? -1 : place - far_.begin();
  }
  bool barred(Node a, Node b) const {
    if (graph_.degree(a) > graph_.degree(b)) std::swap(a, b);
    return a == b || std::count(far_.begin() + graph_.offsets[a],
                                far_.begin() + graph_.offsets[a + 1], b) > 0;
  }
  // Whether an end at a, of this way, could have been seen to lead to b.
  bool observable(Node a, Node b, Way way) const {
    return mask_ == nullptr || (mask_->contains(a, b) == (way == lone_in) &&
                                mask_->contains(b, a) == (way == lone_out));
  }
  void join(Count end, Count other) {
    twin_[end] = other;
    twin_[other] = end;
    far_[end] = near_[other];
    far_[other] = near_[end];
  }

  // Two ends in one block trade their far ends, which keeps all degrees and block counts.
  void trade(Count end, Count other) {
    if (barred(near_[end], far_[other]) || barred(near_[other], far_[end])) return;
    if (!observable(near_[end], far_[other], ways_[end]) ||
        !observable(near_[other], far_[end], ways_[end]))
      return;
    const Count given = twin_[end];
    join(end, twin_[other]);
    join(other, given);
  }

  // So does reversing a cycle of three arcs, two of whose nodes share a block. In a tournament
  // nothing else can move.
  void turn_cycle(Count first, Random& random) {
    const Node a = near_[first];
    const Node b = far_[first];
    const Count second = graph_.offsets[b] + random.below(graph_.degree(b));
    const Node c = far_[second];
    const bool shared =
        blocks_[a] == blocks_[b] || blocks_[b] == blocks_[c] || blocks_[c] == blocks_[a];
    if (ways_[second] != out || !shared) return;
    const Count third = find(c, a);
    if (third < 0 || ways_[third] != out) return;
    const std::array<Count, 3> heads{twin_[first], twin_[second], twin_[third]};
    join(first, heads[1]);
    join(second, heads[2]);
    join(third, heads[0]);
  }

  const Adjacency& graph_;
  const Unobserved* mask_;
  Partition blocks_;
  std::vector<Node> far_;
  std::vector<Node> near_;
  std::vector<Count> twin_;
  std::vector<Way> ways_;
  std::vector<std::vector<Count>> alike_;
};

}  // namespace

Graph rewire(const Adjacency& graph, const Partition& partition, Random& random, Control& control,
             const Unobserved* mask) {
  Ends ends(graph, mask, partition);
  ends.shuffle(random, control);
  return {graph.n_nodes(), ends.list<Buffer<Edge>>(false), control};
}

std::vector<Edge> rewire_arcs(const Adjacency& pairs, const std::vector<Edge>& arcs,
                              const Partition& partition, Random& random, Control& control,
                              const Unobserved* mask) {
  Ends ends(pairs, mask, partition, ends_of_arcs(pairs, arcs));
  ends.shuffle(random, control);
  return ends.list<std::vector<Edge>>(true);
}

}  // namespace sbmkit::blockmodel
