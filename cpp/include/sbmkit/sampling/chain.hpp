// A Markov chain over partitions and their number of blocks. In a small graph it samples the score
// exactly. In a large one the state learns again between sweeps, and not after every few moves.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sbmkit/sampling/tally.hpp"
#include "sbmkit/search/search.hpp"

namespace sbmkit::blockmodel {

struct ChainOptions {
  BlockRange blocks;
  /// Take p(K) in proportion to 1 / K! and count empty blocks, as McDaid et al. (2013) do.
  /// Otherwise each number of occupied blocks is equally likely.
  bool with_empty_blocks = false;
  /// After the burn-in; 0 chooses from the size of the graph and its share of doubtful nodes.
  Count sweeps = 0;
  /// How many partitions to keep, evenly spaced. The chain is made at least so long.
  int n_samples = 0;
  std::uint64_t seed = 0;
  Partition held;     ///< as for State::hold
  int n_chains = 1;   ///< that share the work, where `sweeps` is 0
  double effort = 1;  ///< scales that work
};

/// Blocks are named as those of the pivot that they match best, and after those if they match none.
struct Sampled {
  Tally marginals;
  std::vector<Partition> samples{};
  /// The probability of each number of blocks, without and with the empty ones.
  std::map<BlockId, double> occupied{};
  std::map<BlockId, double> total{};
  Count sweeps = 0;
  Partition last{};
  /// The squared distance between the two halves of the chain: in the marginals, and in `occupied`.
  double drift_of_nodes = 0;
  double drift_of_count = 0;
};

/// Gibbs sweeps, whose conditional probabilities are averaged, and merges and splits. No block of
/// `pivot` may be empty, and it must keep the held groups.
Sampled sample(const Network& network, const Score& score, const Partition& start,
               const Partition& pivot, const ChainOptions& options, Control& control);

}  // namespace sbmkit::blockmodel
