// Coordinates in which the blocks of a graph form clusters, down to the detectability limit.
#pragma once

#include <cstdint>
#include <vector>

#include "sbmkit/blockmodel/unobserved.hpp"
#include "sbmkit/control.hpp"
#include "sbmkit/graph.hpp"
#include "sbmkit/random.hpp"

namespace sbmkit {

/// The leading invariant subspace of the non-backtracking operator of the centred adjacency matrix.
struct Embedding {
  static constexpr int width = 16;

  Buffer<float> coordinates;  ///< `width` for each node, the most informative first
  /// Of each coordinate: its eigenvalue's size over the radius of the noise. For a block model its
  /// square estimates the Kesten-Stigum ratio.
  std::vector<double> growth;
  /// How many coordinates stand out from the noise: q - 1 for q detectable blocks.
  int informative = 0;
  bool of_signs = false;    ///< whether the blocks show mainly in `EdgeSigns`
  double standing_out = 1;  ///< the growth that noise does not reach
};

/// 1 or -1 for each entry of `Adjacency::neighbours`.
struct EdgeSigns {
  std::vector<float> values;
  float parity;      ///< the product of the signs at the two ends of every edge
  bool strong_only;  ///< whether to stop before a weak direction could surface
};

/// The centring removes the mean density or, if `degree_corrected`, what the degrees explain.
/// With signs, which need `degree_corrected`, the matrix holds those in place of ones. The
/// centring allows for the cohorts of a mask.
Embedding embed(const Adjacency& graph, bool degree_corrected, std::uint64_t seed, Control& control,
                const EdgeSigns* signs = nullptr, const blockmodel::Unobserved* mask = nullptr);

/// Scales each direction by its strength and draws far nodes in, as degree correction does.
void even_out(Embedding& embedding);

/// The informative coordinates of several embeddings of one graph, as far as there is room.
Embedding strongest_directions(const std::vector<Embedding>& parts);

/// Row-major points, of which each row's first `dimensions` values count.
struct Points {
  const float* values;
  Count count;
  int stride;
  int dimensions;
};

/// Lloyd's k-means from k-means++ starts, fitted to a sample of the points. Clusters may be empty.
Labels k_means(const Points& points, int n_clusters, int restarts, Random& random,
               Control& control);

/// k-means on the first `dimensions` coordinates of an embedding.
Labels cluster(const Embedding& embedding, int dimensions, int n_clusters, int restarts,
               Random& random, Control& control);

}  // namespace sbmkit
