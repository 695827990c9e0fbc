// The pairs of nodes that count as neither an edge nor its absence.
//
// Nodes that miss the same partners form a cohort, and two cohorts are unobserved wholly or not at
// all. So nonrespondents and rectangles cost a byte for each node. Other pairs are listed.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sbmkit/control.hpp"
#include "sbmkit/graph.hpp"

namespace sbmkit::blockmodel {

class Unobserved {
 public:
  static constexpr int most_cohorts = 8;
  using ByCohort = std::array<double, most_cohorts>;

  struct Partner {
    Node node;
    /// How much of the pair is unobserved: less than 1 if one of its two arcs was seen absent.
    float share;
  };
  struct Partners {
    const Partner* first;
    const Partner* last;
    const Partner* begin() const { return first; }
    const Partner* end() const { return last; }
    bool empty() const { return first == last; }
  };

  /// What was seen of a directed edge, from one of its ends.
  enum class Seen : std::uint8_t { out, in, both, one_way, to_nonrespondent, at_nonrespondent };

  /// No pair of two nonrespondents is observed. A directed graph has `arcs`, from `low` to `high`.
  /// Its `pairs` are then arcs too, and none of a nonrespondent's own is observed. `sides` is
  /// empty, or has 0 or 1 for each node. Throws std::invalid_argument for an unknown node, or for
  /// an edge that cannot have been seen.
  Unobserved(const Adjacency& graph, const std::vector<std::uint8_t>& sides,
             const std::vector<Node>& nonrespondents, std::vector<Edge> pairs,
             const std::vector<Edge>* arcs, Control& control);

  bool is_silent(Node node) const { return silent_[node] != 0; }
  /// The chance that a joined pair has a given one of its arcs; 1 if undirected.
  double one_way() const { return one_way_; }
  /// Whether the graph is directed and has nonrespondents. Only then is there a `seen_at`.
  bool has_lone_arcs() const { return !seen_.empty(); }
  Seen seen_at(Count end) const { return seen_[end]; }

  int n_cohorts() const { return n_cohorts_; }
  int cohort(Node node) const { return cohorts_[node]; }
  /// Whether no pair of these two cohorts is observed.
  bool hidden(int first, int second) const { return (hidden_[first] & bit(second)) != 0; }
  /// For each cohort, the sum of these amounts over the cohorts that it is observed with.
  ByCohort seen(const ByCohort& amounts) const;
  /// The share of its edges that shows where a cohort is observed: below 1 for the nonrespondents
  /// of a directed graph, whose edges show only if they have an arc inwards.
  double visibility(int cohort) const { return visibilities_[cohort]; }

  /// A node's unobserved partners beyond its cohort's, in increasing order.
  Partners listed(Node node) const {
    return {partners_.data() + offsets_[node], partners_.data() + offsets_[node + 1]};
  }
  bool has_listed() const { return !partners_.empty(); }

  /// Whether the arc, or the pair of an undirected graph, is unobserved.
  bool contains(Node from, Node to) const;

  /// For each node, its degree over the observed share of its partners' propensities. Without
  /// blocks, that is the Poisson estimate of its degree had all pairs been observed.
  const std::vector<double>& propensities() const { return propensities_; }
  /// The nodes by cohort, then by falling propensity.
  const std::vector<Node>& order() const { return order_; }

 private:
  static unsigned bit(int cohort) { return 1U << static_cast<unsigned>(cohort); }
  void read_arcs(const Adjacency& graph, const std::vector<Edge>& arcs);
  void list_pairs(const Adjacency& graph, const std::vector<Edge>& pairs, float one_way_share);
  void find_cohorts();
  void drop_implied_pairs();
  void fit_propensities(const Adjacency& graph, const std::vector<std::uint8_t>& sides,
                        Control& control);

  bool directed_;
  std::vector<char> silent_;
  /// Of a directed graph, the unobserved arcs as they were given, sorted.
  std::vector<Edge> arcs_;
  std::vector<Seen> seen_;
  double one_way_ = 1;
  int n_cohorts_ = 0;
  std::vector<std::uint8_t> cohorts_;
  std::array<std::uint8_t, most_cohorts> hidden_{};  // a bit for each other cohort
  ByCohort visibilities_{};
  std::vector<Count> offsets_;
  std::vector<Partner> partners_;
  std::vector<double> propensities_;
  std::vector<Node> order_;
};

}  // namespace sbmkit::blockmodel
