#include "subspace.hpp"

#include <algorithm>
#include <vector>

namespace sbmkit::subspace {

std::pair<Square, Vector> orthonormalising(const Gram& gram) {
  std::array<Vector, width> basis{};
  std::array<Vector, width> overlaps{};  // of each basis vector with each coordinate
  Vector norms{};
  Square transform{};
  for (int column = 0; column < width; ++column) {
    Vector& mix = basis[column];
    Vector& overlap = overlaps[column];
    mix[column] = 1;
    overlap = gram[column];
    for (int earlier = 0; earlier < column; ++earlier) {
      const double share = overlaps[earlier][column];
      for (int r = 0; r < width; ++r) {
        mix[r] -= share * basis[earlier][r];
        overlap[r] -= share * overlaps[earlier][r];
      }
    }
    const double square = overlap[column];
    norms[column] = square > 1e-6 * gram[column][column] + 1e-12 ? std::sqrt(square) : 0;
    const double scale = norms[column] > 0 ? 1 / norms[column] : 0;
    for (int r = 0; r < width; ++r) {
      mix[r] *= scale;
      overlap[r] *= scale;
      transform[r][column] = static_cast<float>(mix[r]);
    }
  }
  return {transform, norms};
}

Embedding iterate(const std::function<Vector()>& advance, double radius, double n, double n_edges,
                  bool brief) {
  Embedding embedding{{}, std::vector<double>(width, 0.0), 0};
  embedding.standing_out = standing_out(n);
  // A signal starts with a share of 1 / sqrt(n), so a weak one takes long to surface.
  const int most_steps = static_cast<int>(brief ? 4 + std::log(n) / 2 : 8 + 5 * std::log(n));
  const double affordable_steps = 4e7 / (n_edges + 10 * n);
  constexpr std::size_t window = 4;

  std::vector<std::array<double, width>> history;
  std::size_t steady = 0;
  for (int step = 1; step <= most_steps; ++step) {
    history.push_back(advance());
    const std::size_t used = std::min(history.size(), std::max(window, history.size() / 5));
    int informative = 0;
    bool settled = true;
    for (int column = 0; column < width; ++column) {
      double growth = 1;
      for (std::size_t back = 1; back <= used; ++back) {
        growth *= history[history.size() - back][column] / radius;
      }
      growth = std::pow(growth, 1.0 / static_cast<double>(used));
      if (growth > embedding.standing_out) {
        informative = column + 1;
        // A direction that is still surfacing lifts several coordinates, and would count twice.
        settled &= std::abs(growth / embedding.growth[column] - 1) < 0.02;
      }
      embedding.growth[column] = growth;
    }
    steady = settled && informative == embedding.informative ? steady + 1 : 0;
    embedding.informative = informative;
    // With every coordinate in use, there is no count to settle: the last one only has to surface.
    const double latest = history.back().back() / radius;
    const bool surfaced = informative == width && step > 1 &&
                          std::pow(latest, step - 1) > std::sqrt(n) &&
                          latest < 1.1 * history[step - 2].back() / radius;
    if (surfaced || (informative > 0 && step > affordable_steps && steady >= window)) break;
  }
  return embedding;
}

}  // namespace sbmkit::subspace
