#include "sbmkit/blockmodel/stack.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace sbmkit::blockmodel {
namespace {

constexpr std::uint32_t no_member = std::numeric_limits<std::uint32_t>::max();
// Where the degrees force edges, as in a star, the rates would grow for ever.
constexpr int most_steps = 30;
constexpr double tolerance = 1e-3;

// Sums of such numbers are exact, so that no number of moves leaves an error in a total.
float in_grains(double value, int bits) {
  const double grains = static_cast<double>(std::uint64_t{1} << static_cast<unsigned>(bits));
  return static_cast<float>(std::ceil(value * grains) / grains);
}

// The mean of a Poisson count that is not 0. Whole counts are quicker to score, so a repeat with a
// chance of under 1% is left out.
double count_of_edge(double rate) {
  return rate < 0.02 ? 1 : -rate / std::expm1(-rate);
}

void check(const Slice& slice, Node n_sites) {
  const Node n_nodes = slice.graph->n_nodes();
  const auto outside = [](Node limit) {
    return [=](Node node) { return node < 0 || node >= limit; };
  };
  const auto strays = [&](Edge pair) {
    return outside(n_nodes)(pair.low) || outside(n_nodes)(pair.high);
  };
  if (static_cast<Node>(slice.sites.size()) != n_nodes ||
      std::any_of(slice.sites.begin(), slice.sites.end(), outside(n_sites)) ||
      std::any_of(slice.nonrespondents.begin(), slice.nonrespondents.end(), outside(n_nodes)) ||
      std::any_of(slice.unobserved.begin(), slice.unobserved.end(), strays)) {
    throw std::invalid_argument("a slice names a node that it lacks");
  }
}

std::vector<std::uint32_t> degrees_of(const Edge* first, std::size_t count, std::size_t n_nodes) {
  std::vector<std::uint32_t> degrees(n_nodes, 0);
  for (const Edge edge : Range<const Edge>{first, first + count}) {
    ++degrees[edge.low];
    ++degrees[edge.high];
  }
  return degrees;
}

// The model of one slice without blocks, fitted by expectation-maximisation.
class Propensities {
 public:
  Propensities(const Slice& slice, const SliceEdges& stack, Control& control)
      : silent(slice.sites.size(), 0), slice_(slice), stack_(stack) {
    for (const Node node : slice.nonrespondents) silent[node] = 1;
    const Buffer<Edge>& edges = slice.graph->edges();
    const double root =
        std::sqrt((stack.sides.empty() ? 2.0 : 1.0) * static_cast<double>(edges.size()));
    for (const double degree : degrees_of(edges.data(), edges.size(), silent.size())) {
      values.push_back(degree > 0 ? degree / root : 0);
    }
    for (int step = 0; step < most_steps && improve() > tolerance; ++step) control.check();
  }

  /// For each node, the sum of the propensities that it was observed with.
  std::vector<double> partners() const {
    std::array<double, 2> all{};
    std::array<double, 2> unseen{};
    for (std::size_t node = 0; node < values.size(); ++node) {
      all[side(node)] += values[node];
      unseen[side(node)] += silent[node] * values[node];
    }
    const bool one_side = stack_.sides.empty();
    std::vector<double> sums(values.size());
    for (std::size_t node = 0; node < values.size(); ++node) {
      const int other = one_side ? 0 : 1 - side(node);
      sums[node] = all[other] - (silent[node] != 0 ? unseen[other] : one_side ? values[node] : 0);
    }
    for (const auto [low, high] : slice_.unobserved) {
      sums[low] -= values[high];
      sums[high] -= values[low];
    }
    return sums;
  }

  std::vector<double> values;
  std::vector<std::uint8_t> silent;

 private:
  int side(std::size_t node) const { return stack_.side(slice_.sites[node]); }

  // Returns the largest relative change. A whole step would overshoot, as all nodes take it at
  // once.
  double improve() {
    std::vector<double> counts(values.size(), 0);
    for (const auto [low, high] : slice_.graph->edges()) {
      const double count = count_of_edge(values[low] * values[high]);
      counts[low] += count;
      counts[high] += count;
    }
    const std::vector<double> sums = partners();
    double change = 0;
    for (std::size_t node = 0; node < values.size(); ++node) {
      if (counts[node] == 0 || sums[node] <= 0) continue;
      const double factor = std::sqrt(counts[node] / (sums[node] * values[node]));
      values[node] *= factor;
      change = std::max(change, std::abs(factor - 1));
    }
    return change;
  }

  const Slice& slice_;
  const SliceEdges& stack_;
};

}  // namespace

Stack::Stack(const std::vector<Slice>& slices, Node n_sites, std::vector<std::uint8_t> follows,
             const Adjacency* across_time, std::vector<std::uint8_t> sides, double dispersion,
             Control& control)
    : across_time_(across_time), dispersion_(dispersion) {
  n_slices = static_cast<int>(slices.size());
  this->follows = std::move(follows);
  this->sides = std::move(sides);
  const auto fits = [&](const std::vector<std::uint8_t>& marks) {
    return marks.empty() || (static_cast<Node>(marks.size()) == n_sites &&
                             *std::max_element(marks.begin(), marks.end()) <= 1);
  };
  const auto n_first = std::count(this->follows.begin(), this->follows.end(), 0);
  if (slices.empty() || n_sites < 1 || !(dispersion >= 1) || !fits(this->follows) ||
      !fits(this->sides) ||
      (in_time() && (across_time == nullptr || n_first != n_tracks() || this->follows[0] != 0))) {
    throw std::invalid_argument("the parts of the stack do not agree");
  }
  const Places places = lay_out(slices, n_sites);
  for (int slice = 0; slice < n_slices; ++slice) fill(slices[slice], places[slice], control);
  for (std::size_t at = 0; at + 1 < members.size(); ++at) {
    std::sort(ends.begin() + members[at].first_end, ends.begin() + members[at + 1].first_end,
              [](const End& a, const End& b) { return a.site < b.site; });
  }
}

std::vector<std::int32_t> Stack::by_site(const std::vector<std::int32_t>& values) const {
  std::vector<std::int32_t> found(n_sites());
  for (Node site = 0, track = -1; site < n_sites(); ++site)
    found[site] = values[track += continues(site) ? 0 : 1];
  return found;
}

// Returns the member of each node of each slice. A layer has none for a node without edges.
Stack::Places Stack::lay_out(const std::vector<Slice>& slices, Node n_sites) {
  Places places;
  first_member.assign(n_sites + 1, 0);
  double size = 0;
  for (const Slice& slice : slices) {
    check(slice, n_sites);
    const Buffer<Edge>& edges = slice.graph->edges();
    places.push_back(degrees_of(edges.data(), edges.size(), slice.sites.size()));
    for (std::size_t node = 0; node < slice.sites.size(); ++node) {
      first_member[slice.sites[node]] += in_time() || places.back()[node] > 0 ? 1 : 0;
    }
    size += static_cast<double>(2 * (edges.size() + slice.unobserved.size()) + slice.sites.size());
  }
  if (size > std::numeric_limits<std::int32_t>::max()) {
    throw TooLarge("a fit takes at most 1,073,741,823 edges");
  }
  if (in_time() && std::count(first_member.begin(), first_member.end(), 1) != n_sites) {
    throw std::invalid_argument("a site in time must be in one snapshot");
  }
  require_memory(16 * size, "the layers or snapshots");
  std::exclusive_scan(first_member.begin(), first_member.end(), first_member.begin(), 0U);
  members.resize(first_member.back() + 1);
  std::vector<std::uint32_t> next = first_member;
  for (int index = 0; index < n_slices; ++index) {
    const Slice& slice = slices[index];
    const auto listed =
        degrees_of(slice.unobserved.data(), slice.unobserved.size(), slice.sites.size());
    for (std::size_t node = 0; node < slice.sites.size(); ++node) {
      const std::uint32_t degree = std::exchange(places[index][node], no_member);
      if (degree == 0 && !in_time()) continue;
      const Node site = slice.sites[node];
      if (next[site] > first_member[site] && members[next[site] - 1].slice == index) {
        throw std::invalid_argument("a slice has a site twice");
      }
      places[index][node] = next[site]++;
      members[places[index][node]] = {index, degree, 0, 0, listed[node], false};
    }
  }
  // Each member starts at the end of its lists, which `fill` then writes backwards.
  for (std::size_t at = 1; at < members.size(); ++at) {
    members[at].first_end += members[at - 1].first_end;
    members[at].first_hidden += members[at - 1].first_hidden;
  }
  ends.resize(members.back().first_end);
  hidden.resize(members.back().first_hidden);
  return places;
}

void Stack::fill(const Slice& slice, const std::vector<std::uint32_t>& places, Control& control) {
  const Propensities fitted(slice, *this, control);
  const std::vector<double>& values = fitted.values;
  const std::vector<double> partners = fitted.partners();
  counts_.push_back(0);
  exposures_.push_back(0);
  for (std::size_t node = 0; node < places.size(); ++node) {
    if (places[node] == no_member) continue;
    members[places[node]].propensity = in_grains(values[node] / std::sqrt(dispersion_), 30);
    members[places[node]].silent = fitted.silent[node] != 0;
    exposures_.back() += values[node] * partners[node] / (2 * dispersion_);
  }
  const Buffer<Edge>& edges = slice.graph->edges();
  for (auto edge = edges.rbegin(); edge != edges.rend(); ++edge) {
    const float count =
        in_grains(count_of_edge(values[edge->low] * values[edge->high]) / dispersion_, 12);
    for (const auto [node, other] : {*edge, Edge{edge->high, edge->low}}) {
      Member& member = members[places[node]];
      ends[--member.first_end] = {slice.sites[other], count};
      member.count += count;
    }
    counts_.back() += count;
  }
  count_ += counts_.back();
  for (const Edge pair : slice.unobserved) {
    const float rate = in_grains(values[pair.low] * values[pair.high] / dispersion_, 36);
    for (const auto [node, other] : {pair, Edge{pair.high, pair.low}}) {
      if (places[node] == no_member) continue;
      hidden[--members[places[node]].first_hidden] = {slice.sites[other], rate};
    }
  }
  masked_.push_back(static_cast<char>(!slice.unobserved.empty() || !slice.nonrespondents.empty()));
}

}  // namespace sbmkit::blockmodel
