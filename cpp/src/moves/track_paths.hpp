// The paths of one node through a few candidate blocks over time: a hidden Markov chain.
#pragma once

#include <vector>

#include "sbmkit/blockmodel/stack.hpp"
#include "sbmkit/blockmodel/term.hpp"
#include "sbmkit/random.hpp"

namespace sbmkit::blockmodel {

/// Tables have a row for each site of the track, and a column for each of `blocks`.
class TrackPaths {
 public:
  /// A column for each site.
  using Path = std::vector<int>;

  /// Makes room for the weights, once the blocks are set.
  void start(const Stack& stack, const Transitions& transitions, Node first);
  int n_sites() const { return n_sites_; }
  int width() const { return static_cast<int>(blocks.size()); }
  double* weights_of(int site) { return &weights[place(site)]; }

  /// Turns each log weight into that of the best path through it, less that of the best of all,
  /// which it returns (Viterbi, 1967).
  const Path& maximise();

  /// The backward pass: sums over the paths from each site on. The next three need it first.
  void look_ahead();
  const Path& draw(Random& random);
  double log_chance(const Path& path);
  /// Turns the weights into each site's chance of each block.
  void to_marginals();

  std::vector<BlockId> blocks;
  std::vector<double> weights;

 private:
  std::size_t place(int site) const { return static_cast<std::size_t>(site) * blocks.size(); }
  double hazard(int site) const {
    return site == 0 ? 1 : transitions_->hazards[stack_->snapshot(first_ + site)];
  }
  /// Leaves in `chances_` those of a site's block, given the column of the site before it.
  void given(int site, int before);
  /// The best log weight of each column, from that of each column of a site next to it.
  void step(int later, const double* from, double* to, bool forwards) const;

  const Stack* stack_ = nullptr;
  const Transitions* transitions_ = nullptr;
  Node first_ = 0;
  int n_sites_ = 0;
  Path path_;
  std::vector<double> ahead_;
  std::vector<double> chances_;
};

}  // namespace sbmkit::blockmodel
