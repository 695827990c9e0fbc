// Walks under several assumptions race each other, and the winner's then span the embedding.
#include "stack_embedding.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "stack_walks.hpp"

namespace sbmkit::blockmodel {
namespace {

using namespace subspace;

// With this growth, no further assumptions are tried.
constexpr double ample_growth = 1.5;
// A coordinate is dropped if the ones before it explain over this share of its signal, which at a
// growth of g is about 1 - 1 / g^2 of its variance.
constexpr double most_explained = 0.5;

void drop_first_row(Buffer<float>& coordinates) {
  coordinates.erase(coordinates.begin(), coordinates.begin() + width);
}

// Within each snapshot, since one contrast shows again for each way in which it could wax and wane.
void drop_repeated_directions(const Stack& stack, Embedding& embedding) {
  const int count = embedding.informative;
  if (count < 2) return;
  std::vector<Gram> grams(stack.in_time() ? stack.n_slices : 1);
  for (Node site = 0; site < stack.n_sites(); ++site) {
    const float* row = &embedding.coordinates[site * std::size_t{width}];
    Gram& gram = grams[stack.in_time() ? stack.snapshot(site) : 0];
    for (int r = 0; r < count; ++r) {
      for (int s = r; s < count; ++s) gram[r][s] += row[r] * row[s];
    }
  }
  const auto variance = [&](int column) {
    double total = 0;
    for (const Gram& gram : grams) total += gram[column][column];
    return total;
  };
  Vector whole{};
  for (int column = 0; column < count; ++column) whole[column] = variance(column);
  std::vector<int> kept;
  for (int column = 0; column < count; ++column) {
    const double signal = std::max(1 - std::pow(embedding.growth[column], -2), 0.2);
    if (!(variance(column) > (1 - most_explained * signal) * whole[column])) continue;
    kept.push_back(column);
    for (Gram& gram : grams) {
      for (int r = column + 1; r < count; ++r) {
        const double slope = gram[column][r] / (gram[column][column] + 1e-9);
        for (int s = r; s < count; ++s) gram[r][s] -= slope * gram[column][s];
      }
    }
  }
  embedding.informative = static_cast<int>(kept.size());
  for (int to = 0; to < count; ++to) {
    const bool is_kept = to < embedding.informative;
    embedding.growth[to] = is_kept ? embedding.growth[kept[to]] : 1;
    for (std::size_t row = 0; row < embedding.coordinates.size() && is_kept; row += width) {
      embedding.coordinates[row + to] = embedding.coordinates[row + kept[to]];
    }
  }
}

// In a long series, a contrast that fades or changes its sign grows almost as fast as one that
// lasts. Further steps on the small matrix of the walk within these coordinates tell them apart.
void favour_lasting_directions(const Stack& stack, StackWalks& walks, int count) {
  const Buffer<float> before = walks.coordinates;
  walks.advance(true);
  Gram step{};
  for (std::size_t row = 0; row < before.size(); row += width) {
    for (int r = 0; r < count; ++r) {
      for (int s = 0; s < count; ++s)
        step[r][s] += before[row + r] * walks.coordinates[row + s] / stack.n_sites();
    }
  }
  const auto product = [&](auto left, auto right) {
    Gram result{};
    for (int r = 0; r < count; ++r) {
      for (int s = 0; s < count; ++s) {
        for (int t = 0; t < count; ++t) result[r][s] += left(r, t) * right(t, s);
      }
    }
    return result;
  };
  const auto entries = [](const auto& matrix) {
    return [&](int r, int s) { return matrix[r][s]; };
  };
  Gram basis{};
  for (int r = 0; r < count; ++r) basis[r][r] = 1;
  for (int left = static_cast<int>(std::min(std::pow(stack.n_slices, 2) / 4, 500.0)); left > 0;
       --left) {
    const Gram next = product(entries(step), entries(basis));
    const Square mix =
        orthonormalising(product([&](int r, int s) { return next[s][r]; }, entries(next))).first;
    basis = product(entries(next), entries(mix));
  }
  Square rotation{};
  for (int r = 0; r < width; ++r) {
    for (int s = 0; s < width; ++s)
      rotation[r][s] = static_cast<float>(r < count ? basis[r][s] : r == s ? 1 : 0);
  }
  walks.transform(rotation);
}

Embedding span_of(const Stack& stack, const Assumption& assumption, bool brief, Random& random,
                  Control& control) {
  StackWalks walks(stack, {assumption}, random, control);
  const auto advance = [&] {
    const auto [matrix, norms] = orthonormalising(walks.advance(false));
    walks.transform(matrix);
    return norms;
  };
  Embedding embedding =
      iterate(advance, walks.noise_radii()[0], stack.n_tracks(),
              static_cast<double>(stack.ends.size()) / 2 + 10.0 * stack.n_sites(), brief);
  if (stack.in_time() && embedding.informative > 1)
    favour_lasting_directions(stack, walks, embedding.informative);
  embedding.coordinates = std::move(walks.coordinates);
  drop_first_row(embedding.coordinates);
  return embedding;
}

// The columns of a race that stand out, the fastest first.
Embedding winners_of(StackWalks& walks, const Vector& growth, double standing) {
  Embedding all{std::move(walks.coordinates), {growth.begin(), growth.end()}, width};
  drop_first_row(all.coordinates);
  Embedding winners = strongest_directions({std::move(all)});
  winners.informative = static_cast<int>(
      std::count_if(growth.begin(), growth.end(), [&](double x) { return x > standing; }));
  return winners;
}

}  // namespace

Embedding embed_stack(const Stack& stack, std::uint64_t seed, Control& control) {
  Random random(seed);
  const std::vector<Assumption> all = assumptions_for(stack, random);
  const double standing = standing_out(stack.n_tracks());
  std::size_t best = 0;
  double top = 0;
  Embedding others;
  for (std::size_t first = 0; first < all.size() && top < ample_growth; first += width) {
    const std::vector<Assumption> tried(
        all.begin() + static_cast<std::ptrdiff_t>(first),
        all.begin() + static_cast<std::ptrdiff_t>(std::min(first + width, all.size())));
    StackWalks walks(stack, tried, random, control);
    // The slower walks of layers are kept too, and until they settle they are mostly noise.
    const Vector growth =
        walks.race(static_cast<int>(8 + 5 * std::log(stack.n_tracks())), !stack.in_time());
    for (std::size_t index = 0; index < tried.size(); ++index) {
      for (std::size_t column = index; column < width; column += tried.size()) {
        if (growth[column] <= top) continue;
        top = growth[column];
        best = first + index;
      }
    }
    if (stack.in_time()) continue;
    Embedding winners = winners_of(walks, growth, standing);
    drop_repeated_directions(stack, winners);
    others = first == 0 ? std::move(winners)
                        : strongest_directions({std::move(others), std::move(winners)});
  }
  Embedding embedding = span_of(stack, all[best], top < 1, random, control);
  const int next = std::min(embedding.informative, width - 1);
  std::vector<float> runner_up(stack.n_sites());
  for (std::size_t site = 0; site < runner_up.size(); ++site)
    runner_up[site] = embedding.coordinates[site * width + next];
  // Other layers may divide the nodes in other ways, which the winner's contrasts do not show.
  drop_repeated_directions(stack, others);
  for (int column = 0; column < others.informative && embedding.informative < width; ++column) {
    const int to = embedding.informative++;
    embedding.growth[to] = others.growth[column];
    for (std::size_t row = 0; row < others.coordinates.size(); row += width) {
      embedding.coordinates[row + to] = others.coordinates[row + column];
    }
  }
  drop_repeated_directions(stack, embedding);
  if (embedding.informative > 0) even_out(embedding);
  for (std::size_t site = 0; site < runner_up.size() && embedding.informative < width; ++site) {
    embedding.coordinates[site * width + embedding.informative] = runner_up[site];
  }
  return embedding;
}

}  // namespace sbmkit::blockmodel
