#include "sbmkit/blockmodel/unobserved.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "sbmkit/blockmodel/network.hpp"

namespace sbmkit::blockmodel {
namespace {

constexpr int most_steps = 200;
// The nats that a step in the propensities must gain for another to follow.
constexpr double tolerance = 1e-3;

bool precedes(Edge a, Edge b) {
  return std::tie(a.low, a.high) < std::tie(b.low, b.high);
}

void sort_distinct(std::vector<Edge>& pairs) {
  if (!std::is_sorted(pairs.begin(), pairs.end(), precedes))
    std::sort(pairs.begin(), pairs.end(), precedes);
  const auto same = [](Edge a, Edge b) { return a.low == b.low && a.high == b.high; };
  pairs.erase(std::unique(pairs.begin(), pairs.end(), same), pairs.end());
}

// The density of a directed graph's joined pairs: their number over that of the observed pairs, in
// which a pair that was seen one way counts as `one_way`. `pairs` are the listed ones.
double joined_share(const Adjacency& graph, const std::vector<std::uint8_t>& sides,
                    const Unobserved& mask, const std::vector<Edge>& pairs) {
  const auto shown = [&](Node node) { return mask.is_silent(node) ? mask.one_way() : 1; };
  // For each side: the respondents, and what the nonrespondents show.
  std::array<std::array<double, 2>, 2> sums{};
  for (Node node = 0; node < graph.n_nodes(); ++node)
    sums[sides.empty() || sides[node] == 0 ? 0 : 1][mask.is_silent(node) ? 1 : 0] += shown(node);
  const auto [own, far] = sums;
  double observed = sides.empty() ? own[0] * ((own[0] - 1) / 2 + own[1])
                                  : own[0] * (far[0] + far[1]) + own[1] * far[0];
  for (const auto [low, high] : pairs) {
    const bool whole = mask.contains(low, high) && mask.contains(high, low);
    observed -= whole ? shown(low) * shown(high) : 1 - mask.one_way();
  }
  const auto edges = static_cast<double>(graph.n_edges());
  return edges / (std::max(observed, edges) + 1);
}

}  // namespace

Unobserved::Unobserved(const Adjacency& graph, const std::vector<std::uint8_t>& sides,
                       const std::vector<Node>& nonrespondents, std::vector<Edge> pairs,
                       const std::vector<Edge>* arcs, Control& control)
    : directed_(arcs != nullptr), silent_(graph.n_nodes(), 0) {
  const auto check = [&](Node node) {
    if (node < 0 || node >= graph.n_nodes())
      throw std::invalid_argument("an unobserved pair has a node that the graph lacks");
  };
  if (!sides.empty() && sides.size() != silent_.size())
    throw std::invalid_argument("the sides are of another graph");
  for (const Node node : nonrespondents) {
    check(node);
    silent_[node] = 1;
  }
  for (const Node node : nonrespondents) {
    for (const Node other : graph.row(node)) {
      if (silent_[other] != 0) throw std::invalid_argument("an edge joins two nonrespondents");
    }
  }
  for (const Edge pair : pairs) {
    check(pair.low);
    check(pair.high);
  }
  const auto needless = [&](Edge pair) {
    return pair.low == pair.high || (!sides.empty() && sides[pair.low] == sides[pair.high]) ||
           (silent_[pair.low] != 0 && (directed_ || silent_[pair.high] != 0));
  };
  pairs.erase(std::remove_if(pairs.begin(), pairs.end(), needless), pairs.end());
  if (arcs != nullptr) {
    sort_distinct(pairs);
    arcs_ = pairs;
    read_arcs(graph, *arcs);
    if (nonrespondents.empty()) seen_ = {};
  }
  for (Edge& pair : pairs) {
    if (pair.low > pair.high) std::swap(pair.low, pair.high);
  }
  sort_distinct(pairs);
  control.check();
  // A pair that is joined with probability p shows a given arc with probability w p, for w =
  // `one_way`. Its odds are then w (1 - p) / (1 - w p) of the pair's. The rest of 1 is the share of
  // the pair that counts as unobserved.
  const double density = directed_ ? joined_share(graph, sides, *this, pairs) : 0;
  list_pairs(graph, pairs, static_cast<float>((1 - one_way_) / (1 - one_way_ * density)));
  control.check();
  find_cohorts();
  drop_implied_pairs();
  for (Node node = 0; node < graph.n_nodes(); ++node) {
    visibilities_[cohorts_[node]] = is_silent(node) ? one_way_ : 1;
  }
  fit_propensities(graph, sides, control);
}

// `one_way` is arcs over twice the joined pairs, among those seen both ways. The prior adds one
// pair with 1.5 arcs.
void Unobserved::read_arcs(const Adjacency& graph, const std::vector<Edge>& arcs) {
  const std::vector<ArcEnds> ends = ends_of_arcs(graph, arcs);
  seen_.assign(graph.neighbours.size(), Seen::one_way);
  double n_arcs = 1.5;
  double n_pairs = 1;
  for (std::size_t arc = 0; arc < arcs.size(); ++arc) {
    const auto [from, to] = arcs[arc];
    if (contains(from, to)) throw std::invalid_argument("an arc is among the unobserved pairs");
    Seen& tail = seen_[ends[arc].tail];
    Seen& head = seen_[ends[arc].head];
    if (is_silent(to)) {
      tail = Seen::to_nonrespondent;
      head = Seen::at_nonrespondent;
    } else if (!contains(to, from)) {
      const bool mutual = tail == Seen::in;
      tail = mutual ? Seen::both : Seen::out;
      head = mutual ? Seen::both : Seen::in;
      ++n_arcs;
      n_pairs += mutual ? 0 : 1;
    }
  }
  one_way_ = std::min(1.0, n_arcs / (2 * n_pairs));
}

// A pair that was seen one way counts in full if it is an edge, and in part if it is not. So no
// node has more edges than observed partners.
void Unobserved::list_pairs(const Adjacency& graph, const std::vector<Edge>& pairs,
                            float one_way_share) {
  std::vector<float> shares;
  shares.reserve(pairs.size());
  offsets_.assign(silent_.size() + 1, 0);
  for (const auto [low, high] : pairs) {
    const bool whole = !directed_ || (contains(low, high) && contains(high, low));
    const bool joined = graph.connected(low, high);
    if (whole && joined) throw std::invalid_argument("an edge is among the unobserved pairs");
    shares.push_back(whole ? 1 : joined ? 0 : one_way_share);
    if (shares.back() == 0) continue;
    ++offsets_[low + 1];
    ++offsets_[high + 1];
  }
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  partners_.resize(offsets_.back());
  std::vector<Count> next = offsets_;
  for (std::size_t at = 0; at < pairs.size(); ++at) {
    if (shares[at] == 0) continue;
    partners_[next[pairs[at].low]++] = {pairs[at].high, shares[at]};
    partners_[next[pairs[at].high]++] = {pairs[at].low, shares[at]};
  }
}

// Nodes with the same list of unobserved partners become a cohort, if their lists together are
// longer than the number of nodes.
void Unobserved::find_cohorts() {
  const auto n_nodes = static_cast<Node>(silent_.size());
  std::vector<Node> nodes;
  for (Node node = 0; node < n_nodes; ++node) {
    const Partners row = listed(node);
    const auto whole = [](Partner partner) { return partner.share == 1; };
    if (!row.empty() && std::all_of(row.begin(), row.end(), whole)) nodes.push_back(node);
  }
  const auto before = [&](Node a, Node b) {
    if (silent_[a] != silent_[b]) return silent_[a] < silent_[b];
    return std::lexicographical_compare(listed(a).begin(), listed(a).end(), listed(b).begin(),
                                        listed(b).end(),
                                        [](Partner x, Partner y) { return x.node < y.node; });
  };
  std::stable_sort(nodes.begin(), nodes.end(), before);
  struct Twins {
    std::size_t first;
    std::size_t last;
    Count pairs;
  };
  std::vector<Twins> found;
  for (std::size_t first = 0, last = 1; first < nodes.size(); first = last++) {
    while (last < nodes.size() && !before(nodes[first], nodes[last])) ++last;
    const Count length = listed(nodes[first]).end() - listed(nodes[first]).begin();
    const Count pairs = length * static_cast<Count>(last - first);
    if (pairs > n_nodes) found.push_back({first, last, pairs});
  }
  std::stable_sort(found.begin(), found.end(),
                   [](const Twins& a, const Twins& b) { return a.pairs > b.pairs; });
  found.resize(std::min<std::size_t>(found.size(), most_cohorts - 2));

  // Respondents and nonrespondents are 0 and 1 until the cohorts in use are numbered.
  std::vector<std::uint8_t> kinds(silent_.begin(), silent_.end());
  for (std::size_t index = 0; index < found.size(); ++index) {
    for (std::size_t at = found[index].first; at < found[index].last; ++at)
      kinds[nodes[at]] = 2 + index;
  }
  std::array<int, most_cohorts> names{};
  names.fill(-1);
  std::vector<Node> examples;
  for (Node node = 0; node < n_nodes; ++node) {
    if (names[kinds[node]] < 0) {
      names[kinds[node]] = n_cohorts_++;
      examples.push_back(node);
    }
    cohorts_.push_back(names[kinds[node]]);
  }
  for (const Node node : examples) {
    for (const Node other : examples) {
      if (silent_[node] != 0 && silent_[other] != 0) hidden_[cohort(node)] |= bit(cohort(other));
    }
    for (const Partner partner : listed(node)) {
      if (kinds[node] >= 2 && kinds[partner.node] >= 2)
        hidden_[cohort(node)] |= bit(cohort(partner.node));
    }
  }
}

void Unobserved::drop_implied_pairs() {
  Count kept = 0;
  Count at = 0;
  for (std::size_t node = 0; node < cohorts_.size(); ++node) {
    for (; at < offsets_[node + 1]; ++at) {
      if (!hidden(cohorts_[node], cohort(partners_[at].node))) partners_[kept++] = partners_[at];
    }
    offsets_[node + 1] = kept;
  }
  partners_.resize(kept);
  partners_.shrink_to_fit();
}

void Unobserved::fit_propensities(const Adjacency& graph, const std::vector<std::uint8_t>& sides,
                                  Control& control) {
  const Node n_nodes = graph.n_nodes();
  const auto side = [&](Node node) { return sides.empty() || sides[node] == 0 ? 0 : 1; };
  for (Node node = 0; node < n_nodes; ++node) propensities_.push_back(graph.degree(node));
  std::vector<double> next(n_nodes, 0);
  double gain = 1;
  for (int step = 0; step < most_steps && gain > tolerance; ++step) {
    control.check();
    std::array<ByCohort, 2> sums{};
    for (Node node = 0; node < n_nodes; ++node)
      sums[side(node)][cohort(node)] += propensities_[node];
    const std::array<ByCohort, 2> observed{seen(sums[0]), seen(sums[1])};
    const std::array<double, 2> totals{std::accumulate(sums[0].begin(), sums[0].end(), 0.0),
                                       std::accumulate(sums[1].begin(), sums[1].end(), 0.0)};
    gain = 0;
    for (Node node = 0; node < n_nodes; ++node) {
      if (graph.degree(node) == 0) continue;
      const int far = sides.empty() ? 0 : 1 - side(node);
      double partners = observed[far][cohort(node)];
      for (const Partner partner : listed(node))
        partners -= partner.share * propensities_[partner.node];
      const double factor =
          graph.degree(node) / (propensities_[node] * std::max(partners / totals[far], 1e-9));
      // Both ends of an edge move at once, so a whole step would overshoot.
      next[node] = propensities_[node] * (1 + 7 * factor) / (7 + factor);
      gain += graph.degree(node) * (factor - 1) * (factor - 1) / (factor * (factor + 1));
    }
    propensities_.swap(next);
  }
  order_.resize(n_nodes);
  std::iota(order_.begin(), order_.end(), 0);
  const auto key = [&](Node node) {
    return std::tuple(cohorts_[node], -propensities_[node], listed(node).empty());
  };
  std::stable_sort(order_.begin(), order_.end(), [&](Node a, Node b) { return key(a) < key(b); });
}

Unobserved::ByCohort Unobserved::seen(const ByCohort& amounts) const {
  ByCohort sums{};
  for (int own = 0; own < n_cohorts_; ++own) {
    for (int other = 0; other < n_cohorts_; ++other)
      sums[own] += hidden(own, other) ? 0 : amounts[other];
  }
  return sums;
}

bool Unobserved::contains(Node from, Node to) const {
  if (directed_) {
    return silent_[from] != 0 ||
           std::binary_search(arcs_.begin(), arcs_.end(), Edge{from, to}, precedes);
  }
  const Partners row = listed(from);
  return hidden(cohort(from), cohort(to)) ||
         std::binary_search(row.begin(), row.end(), Partner{to, 1},
                            [](Partner a, Partner b) { return a.node < b.node; });
}

}  // namespace sbmkit::blockmodel
