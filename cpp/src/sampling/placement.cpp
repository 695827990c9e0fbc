#include "placement.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "../moves/node_moves.hpp"
#include "sbmkit/search/plan.hpp"

namespace sbmkit::blockmodel {
namespace {

// Nodes in doubt are redrawn up to so many edges away from a new one, or fewer if they are many.
constexpr int most_steps = 2;
// A round is a sweep of the settled nodes and several of the contested ones. A chain has as many
// rounds as make so many visits.
constexpr Count visits = 15'000;
constexpr Count most_rounds = 50;
constexpr int sweeps_of_a_round = 8;
// A node is contested if no block has this chance.
constexpr double sure = 0.995;

// The nodes that chains redraw, in order. In time, each is the first site of its track.
std::vector<Node> free_nodes(const Network& network, const std::vector<Node>& nodes,
                             const std::vector<char>& in_doubt) {
  std::vector<char> is_free(in_doubt.size(), 0);
  for (const Node node : nodes) is_free[node] = 1;
  std::vector<Node> shell = nodes;
  for (int step = 0; step < most_steps; ++step) {
    for (const Node node : std::exchange(shell, {})) {
      for (const Node other : network.graph->row(node)) {
        if (in_doubt[other] != 0 && std::exchange(is_free[other], 1) == 0) shell.push_back(other);
      }
    }
    if (static_cast<Count>(shell.size()) > visits) break;
  }
  std::vector<Node> found;
  for (Node node = 0, first = 0; node < network.graph->n_nodes(); ++node) {
    if (network.stack() == nullptr || !network.stack()->continues(node)) first = node;
    if (is_free[node] != 0 && (found.empty() || found.back() != first)) found.push_back(first);
  }
  return found;
}

// A neighbour that has a block, or -1.
Node labelled_neighbour(const Adjacency& graph, const Partition& labels, Node node,
                        Random& random) {
  const Adjacency::Row row = graph.row(node);
  if (row.first == row.last) return -1;
  const auto has_block = [&](Node other) { return labels[other] >= 0; };
  const Node* middle = row.first + random.below(static_cast<Node>(row.last - row.first));
  const Node* found = std::find_if(middle, row.last, has_block);
  if (found != row.last) return *found;
  found = std::find_if(row.first, middle, has_block);
  return found != middle ? *found : -1;
}

// Outwards from the labelled nodes, each takes the block of a node two edges away. Such nodes tend
// to share a block whether blocks are communities or not, and they always share a side.
Partition first_guess(const Network& network, Partition labels, const std::vector<Node>& waiting,
                      Random& random) {
  const Adjacency& graph = *network.graph;
  std::array<std::vector<BlockId>, 2> of_sides;
  for (Node node = 0; node < graph.n_nodes(); ++node) {
    if (labels[node] >= 0) of_sides[network.side(node)].push_back(labels[node]);
  }
  const auto any_block = [&](Node node) {
    const std::vector<BlockId>& blocks = of_sides[network.side(node)];
    if (blocks.empty()) throw std::invalid_argument("each side needs a node with a block");
    return blocks[random.below(static_cast<Node>(blocks.size()))];
  };
  std::vector<Node> queue;
  std::vector<char> is_queued(labels.size(), 0);
  for (const Node node : waiting) {
    if (labelled_neighbour(graph, labels, node, random) < 0) continue;
    queue.push_back(node);
    is_queued[node] = 1;
  }
  for (std::size_t at = 0; at < queue.size(); ++at) {
    const Node node = queue[at];
    const Node near = labelled_neighbour(graph, labels, node, random);
    const Node far = labelled_neighbour(graph, labels, near, random);
    labels[node] = far >= 0 ? labels[far] : network.bipartite() ? any_block(node) : labels[near];
    if (queue.size() == waiting.size()) continue;
    for (const Node other : graph.row(node)) {
      if (labels[other] < 0 && std::exchange(is_queued[other], 1) == 0) queue.push_back(other);
    }
  }
  for (const Node node : waiting) {
    if (labels[node] < 0) labels[node] = any_block(node);
  }
  return labels;
}

class PlacingChain {
 public:
  PlacingChain(const Network& network, const Score& score, const PartialStart& start,
               const std::vector<Node>& nodes, Control& control)
      : start_(start),
        state_(network, score, control),
        moves_(state_, ChainPlan().shortlist, ChainPlan().margin),
        random_(start.seed),
        rows_(start.labels.size(), -1) {
    state_.assign(first_guess(network, start.labels, nodes, random_));
    state_.nest();
    given_blocks_.resize(state_.counts().n_blocks());
    for (Node node = 0; node < state_.counts().n_nodes(); ++node) {
      const BlockId given = start.labels[node];
      if (given >= 0) given_blocks_[state_.counts().partition()[node]] = given;
    }
    for (std::size_t row = 0; row < nodes.size(); ++row) rows_[nodes[row]] = static_cast<Node>(row);
  }

  void run(const std::vector<Node>& free, Tally& tally) {
    const Count rounds =
        std::clamp<Count>(visits / static_cast<Count>(free.size()), 1, most_rounds);
    // The first guess blurs the rates between blocks, so they are learnt again after a sweep.
    moves_.refresh();
    sweep(free, [](Node) {});
    state_.learn();
    moves_.refresh();
    for (Count round = 0; round < rounds / 4; ++round) sweep(free, [](Node) {});

    std::vector<Node> contested;
    std::vector<Node> settled;
    sweep(free, [&](Node node) { (is_contested() ? contested : settled).push_back(node); });
    for (int turn = 0; turn < sweeps_of_a_round / 2; ++turn) sweep(contested, [](Node) {});
    const auto share = 1.0F / static_cast<float>(rounds * start_.namings.size());
    for (Count round = 0; round < rounds; ++round) {
      state_.control().report(static_cast<double>(round) / static_cast<double>(rounds));
      for (int turn = 0; turn < sweeps_of_a_round; ++turn) {
        sweep(contested, [&](Node node) { add_chances(node, share / sweeps_of_a_round, tally); });
      }
      sweep(settled, [&](Node node) { add_chances(node, share, tally); });
    }
  }

 private:
  template <class After>
  void sweep(const std::vector<Node>& nodes, After after) {
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      if (at % 1024 == 0) state_.control().check();
      state_.graph().prefetch_rows(nodes, at);
      moves_.sample(nodes[at], state_.graph().degree(nodes[at]) > 0, random_);
      after(nodes[at]);
    }
  }

  bool is_contested() const {
    const std::vector<double>& chances = moves_.chances();
    return std::any_of(chances.begin(), chances.end(),
                       [](double chance) { return chance > 1 - sure && chance < sure; });
  }

  void add_chances(Node first, float share, Tally& tally) const {
    const std::vector<double>& chances = moves_.chances();
    Node site = first;
    for (auto chance = chances.begin(); chance != chances.end(); ++site) {
      for (const BlockId block : moves_.candidates()) {
        const float amount = share * static_cast<float>(*chance++);
        if (rows_[site] < 0 || amount == 0) continue;
        for (const Partition& names : start_.namings)
          tally.add(rows_[site], names[given_blocks_[block]], amount);
      }
    }
  }

  const PartialStart& start_;
  State state_;
  NodeMoves moves_;
  Random random_;
  Partition given_blocks_;  // for each of the state's blocks
  std::vector<Node> rows_;  // of each node in the tally, or -1
};

void check(const PartialStart& start, const std::vector<Node>& nodes, Node n_nodes,
           BlockId n_names) {
  const Partition& labels = start.labels;
  std::vector<Node> lacking;
  for (std::size_t node = 0; node < labels.size(); ++node) {
    if (labels[node] < 0) lacking.push_back(static_cast<Node>(node));
  }
  if (static_cast<Node>(labels.size()) != n_nodes || nodes.empty() || lacking != nodes) {
    throw std::invalid_argument("the nodes to place must be those without a block");
  }
  const BlockId last = *std::max_element(labels.begin(), labels.end());
  const auto outside = [&](BlockId name) { return name < 0 || name >= n_names; };
  for (const Partition& names : start.namings) {
    if (static_cast<BlockId>(names.size()) <= last ||
        std::any_of(names.begin(), names.end(), outside)) {
      throw std::invalid_argument("each block needs a name below the number of names");
    }
  }
}

}  // namespace

Tally place(const Network& network, const Score& score, const std::vector<PartialStart>& starts,
            const std::vector<Node>& nodes, const std::vector<char>& in_doubt, BlockId n_names,
            Control& control) {
  const Node n_nodes = network.graph->n_nodes();
  if (starts.empty() || static_cast<Node>(in_doubt.size()) != n_nodes) {
    throw std::invalid_argument("placing needs a start, and a mark for each node");
  }
  for (const PartialStart& start : starts) check(start, nodes, n_nodes, n_names);
  const std::vector<Node> free = free_nodes(network, nodes, in_doubt);
  Tally pooled(static_cast<Node>(nodes.size()), n_names);
  std::vector<Tally> tallies(starts.size(), pooled);
  control.for_each(static_cast<Count>(starts.size()), [&](Count run) {
    PlacingChain(network, score, starts[run], nodes, control).run(free, tallies[run]);
  });
  for (const Tally& tally : tallies) pooled.add(tally, 1.0F / static_cast<float>(starts.size()));
  return pooled;
}

}  // namespace sbmkit::blockmodel
