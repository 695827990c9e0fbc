// Several graphs on shared nodes: layers, or snapshots in time. Each graph is a slice.
//
// A site is what has one block: a node of all layers, or a node at one time. A member is a site in
// one slice. A track is a node's sites through time, which have consecutive numbers.
#pragma once

#include <cstdint>
#include <vector>

#include "sbmkit/graph.hpp"

namespace sbmkit::blockmodel {

/// The nodes of `graph`, `nonrespondents` and `unobserved` are the slice's own.
struct Slice {
  const Graph* graph;
  std::vector<Node> sites;
  /// No pair of two of these is observed, and none of the pairs that are listed.
  std::vector<Node> nonrespondents{};
  std::vector<Edge> unobserved{};
};

template <class Item>
struct Range {
  Item* first;
  Item* last;
  Item* begin() const { return first; }
  Item* end() const { return last; }
};

/// Each site's members in the order of their slices, and each member's edges in the order of their
/// sites.
struct SliceEdges {
  struct End {
    Node site;
    float count;
  };
  struct Member {
    std::int32_t slice;
    std::uint32_t first_end;
    /// Without blocks, the rate of a pair is the product of its propensities.
    float propensity;
    float count;  ///< of all its ends
    std::uint32_t first_hidden;
    bool silent;
  };

  Node n_sites() const { return static_cast<Node>(first_member.size() - 1); }
  Range<const Member> members_of(Node site) const {
    return {members.data() + first_member[site], members.data() + first_member[site + 1]};
  }
  Range<const End> ends_of(const Member& member) const {
    return {ends.data() + member.first_end, ends.data() + (&member + 1)->first_end};
  }
  /// The listed unobserved pairs, each with its rate without blocks as its count.
  Range<const End> hidden_of(const Member& member) const {
    return {hidden.data() + member.first_hidden, hidden.data() + (&member + 1)->first_hidden};
  }

  bool in_time() const { return !follows.empty(); }
  bool continues(Node site) const { return in_time() && site < n_sites() && follows[site] != 0; }
  /// One past the last site of this one's track.
  Node track_end(Node site) const {
    while (continues(++site)) continue;
    return site;
  }
  /// Of a site in time.
  int snapshot(Node site) const { return members[first_member[site]].slice; }
  int side(Node site) const { return sides.empty() ? 0 : sides[site]; }

  int n_slices = 0;
  std::vector<std::uint32_t> first_member{0};
  std::vector<Member> members;  ///< and one more, which marks the last one's ends
  std::vector<End> ends;
  std::vector<End> hidden;
  /// Whether each site is the node of the site before it, later on. Empty for layers.
  std::vector<std::uint8_t> follows;
  std::vector<std::uint8_t> sides;
};

/// An edge stands for a Poisson count of at least 1 (Peixoto, 2020), and counts as that count's
/// mean in the slice without blocks. So hubs, whose repeats a simple graph lacks, earn no blocks.
class Stack : public SliceEdges {
 public:
  /// `follows` and `sides` are empty, or have an entry for each site. In time, `across_time` has
  /// the pairs of tracks that are ever joined, and must outlive the stack. Each edge counts as
  /// 1 / `dispersion` of an observation. Throws std::invalid_argument if the parts do not agree.
  Stack(const std::vector<Slice>& slices, Node n_sites, std::vector<std::uint8_t> follows,
        const Adjacency* across_time, std::vector<std::uint8_t> sides, double dispersion,
        Control& control);

  const Adjacency* across_time() const { return across_time_; }
  Node n_tracks() const { return in_time() ? across_time_->n_nodes() : n_sites(); }
  /// From a value for each track.
  std::vector<std::int32_t> by_site(const std::vector<std::int32_t>& values) const;
  /// The sum of the edges' counts, and that of the observed pairs' rates without blocks.
  double count() const { return count_; }
  double count(int slice) const { return counts_[slice]; }
  double exposure(int slice) const { return exposures_[slice]; }
  double dispersion() const { return dispersion_; }
  bool is_masked(int slice) const { return masked_[slice] != 0; }

 private:
  using Places = std::vector<std::vector<std::uint32_t>>;
  Places lay_out(const std::vector<Slice>& slices, Node n_sites);
  void fill(const Slice& slice, const std::vector<std::uint32_t>& places, Control& control);

  const Adjacency* across_time_;
  double dispersion_;
  double count_ = 0;
  std::vector<double> counts_;
  std::vector<double> exposures_;
  std::vector<char> masked_;
};

}  // namespace sbmkit::blockmodel
