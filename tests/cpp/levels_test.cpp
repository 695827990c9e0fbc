#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <map>
#include <vector>

#include "blockmodel/priors/nesting.hpp"
#include "blockmodel/tree.hpp"
#include "sbmkit/blockmodel/state.hpp"
#include "sbmkit/model.hpp"

namespace {

using namespace sbmkit;
using namespace sbmkit::blockmodel;

// Blocks of unequal sizes, four to a group and four groups to a family.
struct Nested {
  static constexpr int n_blocks = 48;

  static Model model() {
    std::vector<Count> sizes;
    std::vector<double> chances;
    for (int r = 0; r < n_blocks; ++r) {
      sizes.push_back(20 + 10 * (r % 4));
      for (int s = 0; s < n_blocks; ++s) {
        const int apart = (r != s ? 1 : 0) + (r / 4 != s / 4 ? 1 : 0) + (r / 16 != s / 16 ? 1 : 0);
        chances.push_back(std::array{0.6, 0.08, 0.01, 0.0005}[apart]);
      }
    }
    return {sizes, chances};
  }

  Nested() {
    const Labels labels = model().labels();
    state.assign({labels.begin(), labels.end()});
    state.nest();
  }

  Control control;
  Random random{1};
  Graph graph = sample_graph(model(), random, control);
  State state{graph.adjacency(control), Score{}, control};
};

// Draws with replacement and reinforcement, one at a time.
class Urn {
 public:
  double draw(std::pair<int, int> colour, double start, double whole) {
    return std::log((start + drawn_[colour]++) / (whole + total_++));
  }

 private:
  std::map<std::pair<int, int>, double> drawn_;
  double total_ = 0;
};

}  // namespace

TEST_CASE_FIXTURE(Nested, "the levels are the planted ones, and cuts of the tree") {
  const Levels levels = state.levels();
  REQUIRE(levels.size() == 2);
  const Tree tree = link_blocks(state.counts(), levels, nullptr, control);
  for (const int width : {4, 16}) {
    Partition groups = tree.cut(n_blocks / width);
    renumber(groups);
    for (BlockId block = 0; block < n_blocks; ++block) CHECK(groups[block] == block / width);
  }
}

TEST_CASE_FIXTURE(Nested, "a level's code is that of drawing its edges one by one, and its costs") {
  const BlockMatrix matrix(state.counts());
  const OuterUrn urn = learn_outer_urn(matrix);
  const Level level(matrix, urn, state.levels()[0]);
  std::map<std::pair<int, int>, double> wholes;
  const auto cell_of = [&](BlockId r, BlockId s) {
    return std::pair(level.groups[r], level.groups[s]);
  };
  const auto start = [&](BlockId r, BlockId s) {
    const double scale = r / 4 == s / 4 ? level.scale_inside : level.scale_between;
    return scale * urn.reach(r) * urn.reach(s);
  };
  for (BlockId r = 0; r < n_blocks; ++r) {
    for (BlockId s = 0; s < r; ++s) wholes[cell_of(r, s)] += start(r, s);
  }
  Urn kinds;
  Urn groups;
  std::map<std::pair<int, int>, Urn> cells;
  double drawn = 0;
  matrix.for_each([&](BlockId r, BlockId s, std::int32_t edges) {
    const auto [g, h] = cell_of(r, s);
    for (; edges > 0; --edges) {
      drawn += kinds.draw({g == h, 0}, 1, 2);
      if (g == h) drawn += groups.draw({g, g}, level.inner_weight, 12 * level.inner_weight);
      drawn += cells[{g, h}].draw({r, s}, start(r, s), wholes[{g, h}]);
    }
  });
  // The number of groups, their sizes, and their members without their names.
  const double sizes = std::lgamma(48) - std::lgamma(12) - std::lgamma(37);
  const double members = std::lgamma(49) - 12 * std::lgamma(5) - std::lgamma(13);
  // Each concentration is averaged over its grid, which costs at most the choice of one point.
  const auto grid = [](double cells) { return std::log(6 + std::floor(std::sqrt(cells))); };
  const double most = drawn - std::log(48) - sizes - members;
  CHECK(level.log_probability < most);
  CHECK(level.log_probability > most - grid(12) - grid(72) - grid(1056) - 1e-6);
}

TEST_CASE_FIXTURE(Nested, "the chances of the next edge between blocks sum to 1") {
  const BlockMatrix matrix(state.counts());
  const OuterUrn urn = learn_outer_urn(matrix);
  const Nesting nesting(find_levels(matrix, urn, nullptr, control));
  double total = 0;
  for (BlockId r = 0; r < n_blocks; ++r) {
    for (BlockId s = 0; s < r; ++s) {
      const double start = nesting.scale(r, s) * urn.reach(r) * urn.reach(s);
      total += (start + static_cast<double>(state.counts().edges(r, s))) *
               std::exp(nesting.log_rate(r, s));
    }
  }
  CHECK(total == doctest::Approx(1).epsilon(1e-5));
}

TEST_CASE_FIXTURE(Nested, "with levels, each predicted gain of a move equals the recomputed one") {
  Neighbourhood neighbours;
  for (int step = 0; step < 30; ++step) {
    const Node node = random.below(graph.n_nodes());
    const std::array<BlockId, 2> blocks{state.counts().partition()[node], random.below(n_blocks)};
    std::array<double, 2> weights{};
    state.counts().gather(node, neighbours);
    state.weigh(node, neighbours, blocks.data(), 2, weights.data());
    const double predicted = state.value() + weights[1] - weights[0];
    state.move(node, blocks[1], neighbours);
    CHECK(std::abs(predicted - state.value()) < 1e-6);
  }
}
