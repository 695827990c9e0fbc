// Markov chains over the posterior of a collapsed objective.
#pragma once

#include <cstdint>
#include <vector>

#include "sbmkit/collapsed/objective.hpp"
#include "sbmkit/collapsed/search.hpp"

namespace sbmkit::collapsed {

enum class GibbsKernel {
  automatic,
  collapsed,  ///< exact conditionals of the score; K^2 terms for each node
  blocked,    ///< draws the parameters before each sweep; the same posterior, far cheaper
};

struct GibbsOptions {
  int n_blocks = 1;
  Count sweeps = 0;  ///< of each chain, after its burn-in; 0 chooses from the graph's size
  GibbsKernel kernel = GibbsKernel::automatic;
  std::uint64_t seed = 0;
};

struct Posterior {
  /// `width` probabilities for each node. With `blocks` empty, column r is block r; otherwise only
  /// a node's likeliest blocks are kept, and `blocks` names them in increasing order.
  int width;
  std::vector<float> probabilities;
  std::vector<Block> blocks;
  /// Of the parameter of each pair of blocks, row-major, with the labels' uncertainty included.
  std::vector<Moments> parameters;
  Count sweeps;
};

/// Rao-Blackwellised marginals for a fixed number of blocks, from two chains that begin at `start`.
/// Each sample is relabelled to match `start`, which should be a mode or a draw near one.
/// As in the score, the blocks are the occupied ones: no move empties a block.
Posterior sample_marginals(const Adjacency& graph, const Objective& objective, const Labels& start,
                           const GibbsOptions& options, Control& control);

/// Probabilities, indexed by the number of blocks.
struct BlockCountPosterior {
  std::vector<double> total;  ///< K of the model, which counts empty blocks
  std::vector<double> occupied;
};

/// The posterior of McDaid et al. (2013), with p(K) proportional to 1 / K! within `blocks`,
/// sampled by Gibbs and merge-split moves.
BlockCountPosterior sample_block_counts(const Adjacency& graph, const Objective& objective,
                                        const Labels& start, BlockRange blocks, Count sweeps,
                                        std::uint64_t seed, Control& control);

}  // namespace sbmkit::collapsed
