// Finding a good way to cut one block in two.
#pragma once

#include <array>
#include <vector>

#include "sbmkit/collapsed/objective.hpp"

namespace sbmkit::collapsed {

/// Where the two parts of a block might differ.
enum class Hint { degree, profile, inner_edges, neighbourhood };
inline constexpr std::array<Hint, 4> all_hints{Hint::degree, Hint::profile, Hint::inner_edges,
                                               Hint::neighbourhood};

struct Split {
  std::vector<Node> leaving;  ///< neither none nor all of the block
  double gain;
};

/// Each node's place in the list of its block's members.
std::vector<Node> places_in_blocks(const std::vector<std::vector<Node>>& members, Node n_nodes);

/// Works on a copy of one block's edges, so that many blocks can be split at once.
class Splitter {
 public:
  /// `members` is a whole block of two or more nodes, in increasing order.
  Splitter(const Partition& partition, const Objective& objective, const std::vector<Node>& members,
           const std::vector<Node>& places, Control& control);

  /// Cuts along the hint, then moves nodes between the parts while that helps.
  Split split(Hint hint, Random& random);

 private:
  struct Link {
    Block block;
    Node count;
  };
  template <class T>
  struct Lists {
    std::vector<T> items;
    std::vector<std::size_t> offsets{0};
    struct Span {
      const T* first;
      const T* last;
      const T* begin() const { return first; }
      const T* end() const { return last; }
    };
    Span operator[](std::size_t list) const {
      return {items.data() + offsets[list], items.data() + offsets[list + 1]};
    }
    Count size(std::size_t list) const { return offsets[list + 1] - offsets[list]; }
  };

  Count degree(std::size_t member) const { return partition_.graph().degree(members_[member]); }
  std::vector<float> coordinates(Hint hint, Random& random) const;
  std::vector<float> profile_axis(Random& random) const;
  std::vector<float> inner_axis(Random& random) const;
  std::vector<float> around_a_node(Random& random) const;
  void cut_at_mean(const std::vector<float>& coordinates, Random& random);
  Count inner_neighbours_leaving(std::size_t member) const;
  void flip(std::size_t member, Count neighbours_leaving);
  Count improve();
  Group part(int side) const;
  double gain() const;

  const Partition& partition_;
  const Objective& objective_;
  const std::vector<Node>& members_;
  Control& control_;
  Block block_;
  Lists<Node> inner_;  // each member's neighbours in the block, by their places
  Lists<Link> outer_;  // and how many it has in each other block

  std::vector<unsigned char> side_;
  std::array<Count, 2> sizes_{};
  std::array<Count, 2> degree_sums_{};
  std::array<Count, 3> inner_edges_{};  // indexed by the sum of the sides of their ends
  std::array<std::vector<Count>, 2> outer_edges_;
};

/// Moves the nodes into an empty block.
void apply_split(Partition& partition, const std::vector<Node>& leaving, Block into);

}  // namespace sbmkit::collapsed
