// Belief propagation on a stack, linearised about no blocks: a non-backtracking walk that weighs
// each layer, and that spreads along each track as far as blocks persist (Ghasemian et al., 2016).
#pragma once

#include <vector>

#include "sbmkit/blockmodel/stack.hpp"
#include "sbmkit/random.hpp"
#include "subspace.hpp"

namespace sbmkit::blockmodel {

/// What a walk assumes. Neither is known, so several are tried at once.
struct Assumption {
  std::vector<float> contrasts;  ///< of each slice
  float persistence;
};

/// The likeliest first: all layers alike, then each alone, with other signs, or in pairs; or a
/// falling persistence.
std::vector<Assumption> assumptions_for(const SliceEdges& stack, Random& random);

/// Each coordinate walks under an assumption of its own. Ends at a negative site are left out.
class StackWalks {
 public:
  /// The assumptions are used in turn, for as many coordinates as there are.
  StackWalks(const SliceEdges& stack, const std::vector<Assumption>& assumptions, Random& random,
             Control& control);

  /// For each coordinate, the growth that noise alone would have.
  subspace::Vector noise_radii() const;
  /// One step. Returns the Gram matrix of the coordinates, or only its diagonal.
  subspace::Gram advance(bool diagonal);
  void transform(const subspace::Square& matrix);
  /// Takes steps with no coordinate bearing on another, and returns each one's growth over the
  /// noise's. Unless it runs `to_the_end`, it stops once one has outgrown the noise for sure.
  subspace::Vector race(int most_steps, bool to_the_end);

  /// A row for each site, after one of zeros.
  Buffer<float> coordinates;

 private:
  std::size_t group(Node site, const SliceEdges::Member& member) const {
    return 2 * member.slice + stack_.side(site);
  }
  void multiply(Node begin, Node end);
  /// Adds to each site's row those of its track's others, times the persistence for each step.
  void spread(float* rows, Node first, Node last, const subspace::Row& persistence) const;

  const SliceEdges& stack_;
  Control& control_;
  std::vector<subspace::Row> contrasts_;
  subspace::Row persistence_;
  std::vector<float> degrees_;      // of each member
  std::vector<double> group_ends_;  // of each slice and side
  // For each member, the sums of the messages that it gets and that it sends.
  Buffer<float> incoming_;
  Buffer<float> outgoing_;
  subspace::Row scales_;  // that the sums and the coordinates are still to be multiplied by
};

/// A number for each site, whose sign might divide them into two blocks.
std::vector<float> leading_pattern(const SliceEdges& stack, Random& random);

}  // namespace sbmkit::blockmodel
