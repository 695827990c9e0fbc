// Moves of a track, which is one node at all its times. A move of one site alone would pay for two
// changes of block, and so would seldom be made.
#pragma once

#include <vector>

#include "linear_score.hpp"
#include "track_paths.hpp"

namespace sbmkit::blockmodel {

/// What `NodeMoves` does, for the track that starts at a site. Each site is weighed with the
/// track's others where they are.
class TrackMoves {
 public:
  TrackMoves(State& state, const LinearScore& linear, int shortlist, float margin)
      : state_(state),
        stack_(*state.counts().network().stack()),
        linear_(linear),
        shortlist_(shortlist),
        margin_(margin) {}

  /// Whether the linear score has another path within the margin.
  bool is_contested(Node first);
  /// Moves the track to its best path, with Gumbel noise of scale `temperature`. Returns that
  /// path's lead in nats over the next. With `may_empty` it may leave a block empty, since no merge
  /// can remove a block of one node that belongs to two other blocks in turn.
  double improve(Node first, double temperature, bool may_empty, Random& random);
  /// Leaves each site's chances in `paths().weights`.
  void sample(Node first, Random& random);
  const TrackPaths& paths() const { return paths_; }

  /// As in `NodeMoves`. Every block of its side is then a track's candidate.
  void begin_proposal();
  void accept_or_undo(Random& random);

 private:
  struct Draw {
    Node first;
    TrackPaths::Path from;
    TrackPaths::Path to;
  };

  void make_shortlist(Node first);
  void list_every_block(Node first);
  void weigh(Node first);
  TrackPaths::Path present_path(Node first) const;
  /// Whether some block holds only sites of this track.
  bool is_alone(Node first) const;
  /// Leaves the track where it is, with a probability of 1 in `paths().weights`.
  void stay(Node first);
  void follow(Node first, const TrackPaths::Path& path);

  State& state_;
  const Stack& stack_;
  const LinearScore& linear_;
  int shortlist_;
  float margin_;
  LinearScore::Scratch scratch_;
  Neighbourhood neighbours_;
  TrackPaths paths_;
  std::vector<Ranked> ranked_;  // of all sites, with `ends_` between them
  std::vector<std::size_t> ends_;
  std::vector<int> columns_;   // of each block, plus 1
  std::vector<Ranked> leads_;  // by column
  std::vector<char> is_open_;  // for each site and column; empty if all are
  std::vector<BlockId> open_;
  std::vector<double> weights_;
  bool proposing_ = false;
  double log_forth_ = 0;
  std::vector<Draw> draws_;
};

}  // namespace sbmkit::blockmodel
