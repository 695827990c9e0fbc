#include "axes.hpp"

#include <cmath>
#include <numeric>

namespace sbmkit::blockmodel {
namespace {

// The factor that gives these values unit length.
float normaliser(const std::vector<float>& values) {
  return 1 / std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 1e-30F));
}

void scale(std::vector<float>& values, float factor) {
  for (float& value : values) value *= factor;
}

}  // namespace

std::vector<float> random_axis(std::size_t size, Random& random) {
  std::vector<float> axis(size);
  for (float& value : axis) value = static_cast<float>(random.uniform() - 0.5);
  return axis;
}

// Power iteration that takes out the echo of each edge, as the non-backtracking operator does.
std::vector<float> inner_signal_axis(const MemberEdges& edges, Signal signal, Random& random) {
  std::vector<float>& values = signal.values;
  const float mean =
      std::accumulate(values.begin(), values.end(), 0.0F) / static_cast<float>(values.size());
  for (float& value : values) value -= mean;
  std::vector<float> axis = random_axis(edges.n_members(), random);
  std::vector<float> before(axis.size(), 0);
  for (int step = 2 + static_cast<int>(1.5 * std::log(axis.size())); step > 0; --step) {
    for (std::size_t member = 0; member < axis.size(); ++member) {
      float sum = 0;
      float echo = 0;
      for (auto at = edges.offsets[member]; at < edges.offsets[member + 1]; ++at) {
        sum += values[at] * axis[edges.targets[at]];
        echo += values[at] * values[at];
      }
      before[member] = sum - signal.parity * echo * before[member];
    }
    axis.swap(before);
    const float factor = normaliser(axis);
    scale(axis, factor);
    scale(before, factor);
  }
  return axis;
}

std::vector<float> outer_signal_axis(const MemberEdges& edges, Signal signal, std::size_t n_cells,
                                     Random& random) {
  std::vector<float>& values = signal.values;
  std::vector<float> cells(n_cells, 0);
  std::vector<float> sizes(n_cells, 0);
  for (std::size_t at = 0; at < values.size(); ++at) {
    cells[edges.targets[at]] += values[at];
    sizes[edges.targets[at]] += 1;
  }
  for (std::size_t at = 0; at < values.size(); ++at) {
    values[at] -= cells[edges.targets[at]] / sizes[edges.targets[at]];
  }
  std::vector<float> axis = random_axis(edges.n_members(), random);
  for (int step = 0; step < 4; ++step) {
    cells.assign(n_cells, 0);
    for (std::size_t member = 0; member < axis.size(); ++member) {
      for (auto at = edges.offsets[member]; at < edges.offsets[member + 1]; ++at) {
        cells[edges.targets[at]] += values[at] * axis[member];
      }
    }
    for (std::size_t cell = 0; cell < n_cells; ++cell) {
      cells[cell] /= sizes[cell] + static_cast<float>(axis.size());
    }
    for (std::size_t member = 0; member < axis.size(); ++member) {
      axis[member] = 0;
      for (auto at = edges.offsets[member]; at < edges.offsets[member + 1]; ++at) {
        axis[member] += values[at] * cells[edges.targets[at]];
      }
    }
    scale(axis, normaliser(axis));
  }
  return axis;
}

}  // namespace sbmkit::blockmodel
