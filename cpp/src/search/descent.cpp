#include "descent.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "../moves/splits.hpp"
#include "alignment.hpp"

namespace sbmkit::blockmodel {
namespace {

constexpr std::size_t least_nodes_for_threads = 4096;
// Merges and kicks can join fewer blocks than this.
constexpr BlockId fewest_pooled = 5;

}  // namespace

void Descent::assign(Partition partition) {
  state_.assign(std::move(partition));
  recall_nodes();
  settled_sizes_.clear();
}

double Descent::active_share() const {
  Count active = 0;
  for (std::size_t node = 0; node < due_.size(); ++node)
    active += due_[node] != 0 || leads_[node] < plan_.active_within ? 1 : 0;
  return static_cast<double>(active) / static_cast<double>(due_.size());
}

// Returns how many nodes moved.
Count Descent::sweep(double temperature) {
  if (state_.transitions() != nullptr) return sweep_tracks(temperature);
  const Adjacency& graph = state_.graph();
  const Partition& partition = state_.counts().partition();
  nodes_.clear();
  for (Node node = 0; node < graph.n_nodes(); ++node) {
    if (due_[node] != 0) nodes_.push_back(node);
  }
  Count moved = 0;
  const double least_lead = plan_.due_within + plan_.active_within * temperature;
  for (std::size_t at = 0; at < nodes_.size(); ++at) {
    if (at % 1024 == 0) state_.control().check();
    graph.prefetch_rows(nodes_, at);
    const Node node = nodes_[at];
    const BlockId before = partition[node];
    const double lead = moves_.improve(node, temperature, random_);
    leads_[node] = static_cast<float>(std::min<double>(lead, plan_.longest_lead));
    due_[node] = static_cast<char>(lead < least_lead);
    if (partition[node] == before) continue;
    ++moved;
    unsettle_neighbours(node, before, least_lead);
  }
  return moved;
}

void Descent::unsettle_neighbours(Node node, BlockId from, double least_lead) {
  const Partition& partition = state_.counts().partition();
  for (const Node neighbour : state_.graph().row(node)) {
    const BlockId block = partition[neighbour];
    const bool is_near = block == from || block == partition[node];
    leads_[neighbour] -= is_near ? plan_.loss_by_a_near_move : plan_.loss_by_a_move;
    if (leads_[neighbour] < least_lead) due_[neighbour] = 1;
  }
}

// A track is due if any of its sites is.
Count Descent::sweep_tracks(double temperature) {
  const Stack& stack = *state_.counts().network().stack();
  const Partition& partition = state_.counts().partition();
  Partition before;
  Count moved = 0;
  for (Node first = 0, last = 0; first < stack.n_sites(); first = last) {
    last = stack.track_end(first);
    if (std::count(due_.begin() + first, due_.begin() + last, 1) == 0) continue;
    state_.control().check();
    before.assign(partition.begin() + first, partition.begin() + last);
    const BlockCounts& counts = state_.counts();
    const bool may_empty =
        counts.occupied() > blocks_.least && blocks_.lacking_on(stack.side(first), counts) < 0;
    const double lead = moves_.tracks()->improve(first, temperature, may_empty, random_);
    std::fill(due_.begin() + first, due_.begin() + last,
              lead < plan_.active_within * (1 + temperature));
    for (Node site = first; site < last; ++site) {
      if (partition[site] == before[site - first]) continue;
      ++moved;
      for (const Node neighbour : state_.graph().row(site)) due_[neighbour] = 1;
    }
  }
  if (state_.counts().occupied() < state_.counts().n_blocks()) {
    state_.assign(partition);
    settled_sizes_.clear();
    moves_.refresh();
  }
  return moved;
}

void Descent::settle(int cooling_sweeps, double temperature) {
  if (state_.counts().n_blocks() == 1) return;
  moves_.refresh();
  for (std::size_t node = 0; node < due_.size(); ++node) {
    if (due_[node] != 0) leads_[node] = plan_.longest_lead;
  }
  // A sweep would find the frozen nodes too, but only this spreads over threads.
  if (due_.size() > least_nodes_for_threads) moves_.keep_contested(due_);
  Count in_all = 0;
  Count since_refresh = 0;
  for (int left = cooling_sweeps; left > -plan_.settling_sweeps; --left) {
    if (since_refresh > state_.graph().n_nodes() / 10) {
      // The hazard is what moves tracks, and a start may have none.
      if (state_.transitions() != nullptr) state_.learn();
      moves_.refresh();
      since_refresh = 0;
    }
    const Count moved = sweep(left > 0 ? temperature * left / cooling_sweeps : 0);
    if (moved == 0 && left <= 0) break;
    since_refresh += moved;
    in_all += moved;
  }
  if (in_all > 0) state_.learn();
}

bool Descent::merge(MergeQuota quota) {
  if (quota.most <= 0) return false;
  moves_.refresh();
  settled_sizes_.resize(state_.counts().n_blocks(), 0);
  auto names =
      find_merges(state_, moves_.linear(), plan_.merge_partners, quota, settled_sizes_, random_);
  if (!names) return false;
  std::vector<char> changed(names->size(), 0);
  for (BlockId block = 0; block < state_.counts().n_blocks(); ++block) {
    if ((*names)[block] != block) changed[block] = changed[(*names)[block]] = 1;
  }
  for (std::size_t node = 0; node < due_.size(); ++node) {
    due_[node] = std::max(due_[node], changed[state_.counts().partition()[node]]);
  }
  const std::vector<Count> before =
      std::exchange(settled_sizes_, std::vector<Count>(renumber(*names)));
  for (std::size_t block = 0; block < before.size(); ++block) {
    if (changed[block] == 0) settled_sizes_[(*names)[block]] = before[block];
  }
  state_.merge(*names);
  state_.learn();
  return true;
}

void Descent::merge_one_by_one(MergeQuota quota) {
  moves_.refresh();
  settled_sizes_.assign(state_.counts().n_blocks(), 0);
  const auto proposed =
      find_merges(state_, moves_.linear(), plan_.merge_partners, quota, settled_sizes_, random_);
  if (!proposed) return;
  // Each merge renames the blocks, so they are known by their first nodes.
  const std::vector<std::vector<Node>> members = state_.counts().members();
  for (std::size_t block = 0; block < members.size(); ++block) {
    if ((*proposed)[block] == static_cast<BlockId>(block)) continue;
    const double before = state_.score();
    Partition partition = state_.counts().partition();
    std::vector<BlockId> names(state_.counts().n_blocks());
    std::iota(names.begin(), names.end(), 0);
    names[partition[members[block][0]]] = partition[members[(*proposed)[block]][0]];
    state_.merge(std::move(names));
    state_.learn();
    if (state_.score() <= before) state_.assign(std::move(partition));
  }
  settled_sizes_.clear();
}

bool Descent::dissolve() {
  const BlockCounts& counts = state_.counts();
  if (plan_.misfit_ratio == 0) return false;
  moves_.refresh();
  moves_.keep_contested(due_);
  std::vector<double> active(counts.n_blocks(), 0);
  for (Node node = 0; node < counts.n_nodes(); ++node) {
    const BlockId block = counts.partition()[node];
    active[block] += due_[node] / static_cast<double>(counts.size(block) + 10);
  }
  const auto worst =
      static_cast<BlockId>(std::max_element(active.begin(), active.end()) - active.begin());
  if (active[worst] <= plan_.misfit_ratio * active_share()) return false;
  Partition partition = counts.partition();
  for (Node node = 0; node < counts.n_nodes(); ++node) {
    if (partition[node] == worst) partition[node] = moves_.next_best(node);
  }
  assign(std::move(partition));
  return true;
}

bool Descent::pool(Count most_ends) {
  const BlockCounts& counts = state_.counts();
  const auto is_tiny = [&](BlockId block) { return counts.group(block).degree_sum <= most_ends; };
  BlockId n_tiny = 0;
  for (BlockId block = 0; block < counts.n_blocks(); ++block) n_tiny += is_tiny(block) ? 1 : 0;
  if (n_tiny < fewest_pooled) return false;
  Partition partition = counts.partition();
  for (BlockId& block : partition) block = is_tiny(block) ? counts.n_blocks() : block;
  assign(std::move(partition));
  return true;
}

bool Descent::join_twins() {
  moves_.refresh();
  std::optional<Partition> joined =
      without_twins(state_.counts(), moves_.linear(), state_.control());
  if (joined) assign(std::move(*joined));
  return joined.has_value();
}

bool Descent::split(unsigned hints, BlockId forced, double slack, int side) {
  Partition partition = state_.counts().partition();
  BlockId next = state_.counts().n_blocks();
  for (const Split& split : find_splits(state_, hints, plan_.split_sweeps, random_)) {
    if (side >= 0 && state_.counts().network().side(split.leaving[0]) != side) continue;
    const bool has_room = next < (1 + plan_.split_share) * state_.counts().n_blocks();
    if (forced-- <= 0 && split.gain <= (has_room ? -slack : 0)) break;
    for (const Node node : split.leaving) partition[node] = next;
    ++next;
  }
  if (next == state_.counts().n_blocks()) return false;
  assign(std::move(partition));
  return true;
}

}  // namespace sbmkit::blockmodel
