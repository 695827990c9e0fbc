// One block in two parts, between which members move without touching the state.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "block_graph.hpp"

namespace sbmkit::blockmodel {

/// Members above the mean are in part 1. Neither part is empty.
Halves parts_around_mean(const std::vector<float>& coordinates);
/// Fills the degrees and the parts, which `State::refinement` needs.
void count_degrees(const BlockGraph& graph, const Halves& parts, Division& division);

/// Moves follow a plain mixture model of where a member's edges go, whatever the score, and the
/// guides of the terms that have any.
class Cut {
 public:
  /// With `vague_priors`, nothing that the state has learnt bears on the moves.
  Cut(const BlockGraph& graph, Halves parts, bool vague_priors);

  /// Moves each member to its likelier part, and returns whether any moved. `degree_shape` is as
  /// in `State`.
  bool sweep(double degree_shape);
  /// Redraws the part of each member that is not pinned, or takes it from `outcome` if that is not
  /// null. Returns the log probability of drawing so. Each part must have a pinned member.
  double redraw(double degree_shape, const std::vector<char>& pinned, const Halves* outcome,
                Random& random);

  const Halves& parts() const { return parts_; }
  /// The present parts, as a split of this block.
  Division& division(BlockId block);

 private:
  /// Calls `flips(member, log odds of the other part)` for each member that `is_free`.
  template <class IsFree, class Flips>
  void visit(double degree_shape, IsFree is_free, Flips flips);
  /// The same by the guides alone, with each track drawn from its first site to its last.
  template <class IsFree, class Flips>
  void visit_tracks(IsFree is_free, Flips flips);
  std::int32_t neighbours_in_second(std::size_t member) const;
  void count(std::size_t member, int part, int sign);
  void flip(std::size_t member, std::array<std::int32_t, 2> neighbours);
  std::array<double, 2> degree_preference(double shape) const;
  double log_odds_of_flip(std::size_t member, std::array<std::int32_t, 2> neighbours) const;

  const BlockGraph& graph_;
  bool vague_priors_;
  /// On the heap, since the guides refer to it and a cut may be moved.
  std::unique_ptr<Halves> halves_;
  Halves& parts_ = *halves_;
  std::array<Count, 2> sizes_{};
  std::array<Count, 2> degree_sums_{};
  std::array<std::array<Count, 2>, 2> inner_ends_{};
  std::vector<std::array<std::int32_t, 2>> outer_;
  Division division_;
  std::vector<std::unique_ptr<CutGuide>> guides_;
};

}  // namespace sbmkit::blockmodel
