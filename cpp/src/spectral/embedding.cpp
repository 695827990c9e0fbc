// Subspace iteration. The identity of Ihara and Bass turns a product with the non-backtracking
// operator into x' = W x - D x_before, on nodes alone, with W the centred adjacency matrix.
#include "sbmkit/embedding.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "blockmodel/mean_field.hpp"
#include "subspace.hpp"

namespace sbmkit {
namespace {

using namespace subspace;

constexpr Count nodes_per_piece = 2048;

struct Sums {
  Square gram{};
  /// For each class of degrees, its nodes' coordinates summed by their weights.
  std::vector<std::array<float, width>> by_class;
};

class SubspaceIteration {
 public:
  SubspaceIteration(const Adjacency& graph, bool degree_corrected, std::uint64_t seed,
                    Control& control, const EdgeSigns* signs, const blockmodel::Unobserved* mask)
      : graph_(graph),
        signs_(signs),
        mean_sign_(signs == nullptr
                       ? 1
                       : std::accumulate(signs->values.begin(), signs->values.end(), 0.0) /
                             static_cast<double>(signs->values.size())),
        control_(control),
        null_(graph, degree_corrected, mask, false),
        n_(graph.n_nodes()),
        expected_(null_.n_classes()),
        echoes_(n_),
        present_(n_ * width),
        before_(n_ * width),
        sums_((n_ + nodes_per_piece - 1) / nodes_per_piece) {
    sum_echoes();
    control_.for_ranges(n_, nodes_per_piece, [&](Count begin, Count end) {
      Random random(seed, begin);
      for (Count index = begin * width; index < end * width; ++index) {
        present_[index] = static_cast<float>(random.uniform() - 0.5);
        before_[index] = 0;
      }
      add_up(present_, begin, end);
    });
    orthonormalise();
  }

  // The size of the eigenvalues that a random graph with these degrees would have.
  double noise_radius() const {
    // The leading eigenvalue of the variances p (1 - p), less the step back along an edge.
    std::vector<double> squares(null_.n_classes(), 0);
    for (Node node = 0; node < n_; ++node) {
      const std::size_t c = null_.class_of(node);
      squares[c] += std::pow(graph_.degree(node) / null_.mean_degree(c), 2);
    }
    std::vector<double> mode(squares.size(), 1);
    double growth = 1;
    double back = 0;
    for (int step = 0; step < 12; ++step) {
      std::vector<double> next(mode.size(), 0);
      double norm = back = 0;
      for (std::size_t c = 0; c < mode.size(); ++c) {
        for (std::size_t d = 0; d < mode.size(); ++d) {
          const double p = null_.probability(c, d);
          next[c] += p * (1 - mean_sign_ * mean_sign_ * p) * squares[d] * mode[d] / growth;
        }
        norm += squares[c] * next[c] * next[c];
        back += squares[c] * next[c] * next[c] * std::pow(1 - densities_[c], 2);
      }
      back /= norm;
      growth = std::sqrt(norm);
      mode = std::move(next);
    }
    return std::sqrt(std::max(1.0, growth - back));
  }

  // Returns the factor by which each coordinate grew.
  std::array<double, width> step() {
    control_.for_ranges(n_, nodes_per_piece, [&](Count begin, Count end) {
      vectorised([&]() SBMKIT_LAMBDA { multiply(begin, end); });
      add_up(before_, begin, end);
    });
    present_.swap(before_);
    return orthonormalise();
  }

  Buffer<float> release() { return std::move(present_); }

 private:
  // A walk of two steps returns to its node with the sum of W_ij W_ji over the node's row. The echo
  // is that, less the one edge that a non-backtracking walk cannot take.
  void sum_echoes() {
    std::vector<double> squared_weights(null_.n_classes(), 0);
    for (Node node = 0; node < n_; ++node) {
      squared_weights[null_.class_of(node)] += std::pow(null_.weight(node), 2);
    }
    const std::size_t n_classes = null_.n_classes();
    std::vector<double> chances;
    std::vector<double> squares(n_classes, 0);
    for (std::size_t c = 0; c < n_classes; ++c) {
      double edges = 1e-9;
      for (std::size_t d = 0; d < n_classes; ++d) {
        chances.push_back(mean_sign_ * null_.probability(c, d));
        edges += squared_weights[d] * null_.probability(c, d);
        squares[c] += squared_weights[d] * chances.back() * chances.back();
      }
      loops_.push_back(static_cast<float>(chances[c * n_classes + c]));
      densities_.push_back(squares[c] / edges);
    }
    const double parity = signs_ == nullptr ? 1 : signs_->parity;
    control_.for_ranges(n_, nodes_per_piece, [&](Count begin, Count end) {
      for (auto node = static_cast<Node>(begin); node < end; ++node) {
        const std::size_t c = null_.class_of(node);
        double overlap = 0;
        for (Count at = graph_.offsets[node]; at < graph_.offsets[node + 1]; ++at) {
          const Node other = graph_.neighbours[at];
          overlap += (signs_ == nullptr ? 1 : signs_->values[at]) * null_.weight(other) *
                     chances[c * n_classes + null_.class_of(other)];
        }
        const double weight = null_.weight(node);
        echoes_[node] =
            static_cast<float>(parity * (graph_.degree(node) - std::pow(1 - densities_[c], 2)) +
                               weight * (weight * squares[c] - 2 * overlap) -
                               std::pow(weight * weight * loops_[c], 2));
      }
    });
  }

  // Writes the next iterate over the one before.
  SBMKIT_INLINE void multiply(Count begin, Count end) {
    constexpr Count lookahead = 32;
    const Node* neighbours = graph_.neighbours.data();
    const Count last = graph_.offsets.back() - 1;
    const float* present = present_.data();
    for (Count node = begin; node < end; ++node) {
      Row sum;
      const auto add_neighbours = [&](auto sign) SBMKIT_LAMBDA {
        for (Count at = graph_.offsets[node]; at < graph_.offsets[node + 1]; ++at) {
          __builtin_prefetch(present + Count{neighbours[std::min(last, at + lookahead)]} * width);
          sum.add(present + Count{neighbours[at]} * width, sign(at));
        }
      };
      if (signs_ == nullptr) {
        add_neighbours([](Count) SBMKIT_LAMBDA { return 1.0F; });
      } else {
        add_neighbours([&](Count at) SBMKIT_LAMBDA { return signs_->values[at]; });
      }
      const auto weight = static_cast<float>(null_.weight(node));
      sum.add(&before_[node * width], -echoes_[node]);
      sum.add(expected_[null_.class_of(node)].data(), -weight);
      sum.add(present + node * width, weight * weight * loops_[null_.class_of(node)]);
      sum.store(&before_[node * width]);
    }
  }

  void add_up(const Buffer<float>& rows, Count begin, Count end) {
    vectorised([&]() SBMKIT_LAMBDA {
      Sums& sums = sums_[begin / nodes_per_piece];
      constexpr int together = 4;  // as many rows of the Gram matrix as fit in the registers
      for (int first = 0; first < width; first += together) {
        std::array<Row, together> gram;
        for (Count node = begin; node < end; ++node) {
          const float* row = &rows[node * width];
          for (int at = 0; at < together; ++at) gram[at].add(row, row[first + at]);
        }
        for (int at = 0; at < together; ++at) gram[at].store(sums.gram[first + at].data());
      }
      sums.by_class.assign(null_.n_classes(), {});
      for (Count node = begin; node < end; ++node) {
        float* of_class = sums.by_class[null_.class_of(node)].data();
        Row total;
        total.add(of_class);
        total.add(&rows[node * width], static_cast<float>(null_.weight(node)));
        total.store(of_class);
      }
    });
  }

  std::array<double, width> orthonormalise() {
    Gram gram{};
    for (const Sums& sums : sums_) {
      for (int r = 0; r < width; ++r) {
        for (int s = 0; s < width; ++s) gram[r][s] += sums.gram[r][s] / static_cast<double>(n_);
      }
    }
    const auto [transform, norms] = orthonormalising(gram);
    apply(transform);
    expect_neighbours(transform);
    return norms;
  }

  // The sum of the neighbours' coordinates that the random graph expects, for each class of
  // degrees.
  void expect_neighbours(const Square& transform) {
    std::fill(expected_.begin(), expected_.end(), std::array<float, width>{});
    for (std::size_t d = 0; d < expected_.size(); ++d) {
      Row members;
      for (int r = 0; r < width; ++r) {
        double sum = 0;
        for (const Sums& sums : sums_) sum += sums.by_class[d][r];
        members.add(transform[r].data(), static_cast<float>(sum));
      }
      for (std::size_t c = 0; c < expected_.size(); ++c) {
        const auto chance = static_cast<float>(mean_sign_ * null_.probability(c, d));
        Row total{members.low * chance, members.high * chance};
        total.add(expected_[c].data());
        total.store(expected_[c].data());
      }
    }
  }

  void apply(const Square& transform) {
    control_.for_ranges(n_, nodes_per_piece, [&](Count begin, Count end) {
      vectorised([&]() SBMKIT_LAMBDA {
        for (Count node = begin; node < end; ++node) {
          Row present;
          Row before;
          for (int r = 0; r < width; ++r) {
            present.add(transform[r].data(), present_[node * width + r]);
            before.add(transform[r].data(), before_[node * width + r]);
          }
          present.store(&present_[node * width]);
          before.store(&before_[node * width]);
        }
      });
    });
  }

  const Adjacency& graph_;
  const EdgeSigns* signs_;
  double mean_sign_;
  Control& control_;
  blockmodel::MeanField null_;
  Count n_;
  std::vector<std::array<float, width>> expected_;
  std::vector<float> loops_;  // what that has of a node with itself
  Buffer<float> echoes_;
  /// For each class of degrees, the mean probability of the pairs that its edges join.
  std::vector<double> densities_;
  Buffer<float> present_;
  Buffer<float> before_;
  std::vector<Sums> sums_;
};

float median(std::vector<float> values) {
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle + 1e-6F;
}

}  // namespace

// Coordinates grow with a node's degree and its neighbours', and some directions show only one
// hub's neighbours. So that k-means does not spend its clusters on those, each direction is scaled
// by its strength over its typical size, and the far nodes are drawn in.
void even_out(Embedding& embedding) {
  const std::size_t n = embedding.coordinates.size() / width;
  const std::size_t stride = 1 + n / 2000;
  std::array<float, width> scales{};
  std::vector<float> sizes;
  for (int column = 0; column < std::max(1, embedding.informative); ++column) {
    sizes.clear();
    for (std::size_t node = 0; node < n; node += stride) {
      const float size = std::abs(embedding.coordinates[node * width + column]);
      if (size > 0) sizes.push_back(size);
    }
    sizes.push_back(1);
    scales[column] = 1 / median(sizes);
  }
  for (std::size_t at = 0; at < n * width; ++at) {
    const auto strength = static_cast<float>(embedding.growth[at % width] - 1);
    const float value = embedding.coordinates[at] * scales[at % width];
    embedding.coordinates[at] = strength * value / (1 + std::abs(value) / 2);
  }
}

Embedding strongest_directions(const std::vector<Embedding>& parts) {
  std::vector<std::tuple<double, std::size_t, int>> directions;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    for (int column = 0; column < parts[part].informative; ++column) {
      directions.emplace_back(parts[part].growth[column], part, column);
    }
  }
  std::sort(directions.rbegin(), directions.rend());
  Embedding joined{
      {}, std::vector<double>(width, 0.0), std::min(width, static_cast<int>(directions.size()))};
  joined.standing_out = parts.front().standing_out;
  joined.coordinates.assign(parts.front().coordinates.size(), 0);
  for (int to = 0; to < joined.informative; ++to) {
    const auto [growth, part, column] = directions[to];
    joined.growth[to] = growth;
    for (std::size_t row = 0; row < joined.coordinates.size(); row += width) {
      joined.coordinates[row + to] = parts[part].coordinates[row + column];
    }
  }
  return joined;
}

Embedding embed(const Adjacency& graph, bool degree_corrected, std::uint64_t seed, Control& control,
                const EdgeSigns* signs, const blockmodel::Unobserved* mask) {
  const double n = graph.n_nodes();
  require_memory(2 * n * width * sizeof(float), "the spectral embedding");
  Embedding embedding{{}, std::vector<double>(width, 0.0), 0};
  if (graph.n_edges() == 0) {
    embedding.coordinates.assign(static_cast<std::size_t>(n) * width, 0);
    return embedding;
  }
  SubspaceIteration iteration(graph, degree_corrected, seed, control, signs, mask);
  const bool brief = signs != nullptr && signs->strong_only;
  embedding = iterate([&] { return iteration.step(); }, iteration.noise_radius(), n,
                      static_cast<double>(graph.n_edges()), brief);
  embedding.coordinates = iteration.release();
  if (degree_corrected && embedding.informative > 0) even_out(embedding);
  return embedding;
}

Labels cluster(const Embedding& embedding, int dimensions, int n_clusters, int restarts,
               Random& random, Control& control) {
  const auto count = static_cast<Count>(embedding.coordinates.size() / width);
  const Points points{embedding.coordinates.data(), count, width, std::clamp(dimensions, 1, width)};
  return k_means(points, n_clusters, restarts, random, control);
}

}  // namespace sbmkit
