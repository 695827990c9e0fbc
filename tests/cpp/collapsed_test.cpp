#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "sbmkit/collapsed/posterior.hpp"
#include "sbmkit/model.hpp"

namespace {

using namespace sbmkit;
using namespace sbmkit::collapsed;

Graph draw(const Model& model, std::uint64_t seed) {
  Control control;
  Random random(seed);
  return sample_graph(model, random, control);
}

// A triangle with a tail, a separate edge and an isolated node.
Graph tiny_graph() {
  Control control;
  return {7, {{0, 1}, {0, 2}, {1, 2}, {2, 3}, {4, 5}}, control};
}

std::vector<std::unique_ptr<Objective>> posteriors(const Adjacency& graph) {
  std::vector<std::unique_ptr<Objective>> objectives;
  objectives.push_back(bayesian_objective(graph, {0.7, 0.5, 1.5}));
  objectives.push_back(degree_corrected_objective(graph));
  return objectives;
}

template <class Visit>
void for_each_labelling(const Adjacency& graph, int n_blocks, Visit visit) {
  Control control;
  Labels labels(graph.n_nodes(), 0);
  for (std::size_t carry = 0; carry < labels.size();) {
    visit(Partition(graph, labels, n_blocks, control));
    for (carry = 0; carry < labels.size() && ++labels[carry] == n_blocks; ++carry)
      labels[carry] = 0;
  }
}

}  // namespace

TEST_CASE("each predicted gain equals the recomputed change") {
  Control control;
  // The second graph has more pairs than the tables hold.
  for (const Count size : {10, 300}) {
    const Graph graph = draw(Model::planted({size, 2 * size, size}, 0.3, 0.1), 1);
    const Adjacency& adjacency = graph.adjacency(control);
    auto objectives = posteriors(adjacency);
    objectives.push_back(likelihood_objective());
    for (const auto& objective : objectives) {
      Random random(2);
      Labels labels(graph.n_nodes());
      for (Block& label : labels) label = random.below(2);
      labels[0] = 2;
      Partition partition(adjacency, labels, 4, control);
      const auto recounted = [&] {
        return objective->sum_of_terms(Partition(adjacency, partition.labels(), 4, control));
      };
      Neighbourhood neighbours;
      for (Node node = 0; node < 25; ++node) {
        const Block from = partition.labels()[node];
        const auto to = static_cast<Block>((from + 1 + random.below(3)) % 4);
        partition.gather(node, neighbours);
        const double predicted =
            recounted() + objective->move_gain(partition, from, to, neighbours);
        std::vector<double> gains(4);
        objective->move_gains(partition, from, neighbours, gains.data());
        CHECK(gains[from] == 0);
        CHECK(std::abs(predicted - recounted() - gains[to]) < 1e-7);
        partition.move(node, to, neighbours);
        CHECK(std::abs(predicted - recounted()) < 1e-7);
      }
      const double predicted =
          recounted() - objective->separation(partition, 0, 3, partition.group(0),
                                              partition.group(3), partition.edges(0)[3]);
      partition.merge(0, 3);
      CHECK(std::abs(predicted - recounted()) < 1e-7);
      partition.compact();
      CHECK(partition.n_blocks() == 3);
      CHECK(std::abs(predicted - objective->sum_of_terms(partition)) < 1e-7);
    }
  }
}

TEST_CASE("both Gibbs kernels match the enumerated posterior") {
  Control control;
  const Graph graph = tiny_graph();
  const Adjacency& adjacency = graph.adjacency(control);
  for (const auto& objective : posteriors(adjacency)) {
    // Raw marginals are flat by symmetry, so the samples are aligned with this partition. With an
    // odd number of nodes there are no ties.
    const Labels pivot{0, 0, 0, 1, 1, 1, 1};
    double total = 0;
    double inner_density = 0;
    double between_density = 0;
    for_each_labelling(adjacency, 2, [&](const Partition& partition) {
      int agreeing = 0;
      for (Node node = 0; node < 7; ++node)
        agreeing += partition.labels()[node] == pivot[node] ? 1 : 0;
      if (agreeing < 4 || partition.occupied() < 2) return;
      const double weight = std::exp(objective->score(partition));
      const auto mean = [&](int s) {
        return objective->posterior(partition.edges(0)[s], objective->pairs(partition, 0, s)).mean;
      };
      total += weight;
      inner_density += weight * mean(0);
      between_density += weight * mean(1);
    });
    for (const GibbsKernel kernel : {GibbsKernel::collapsed, GibbsKernel::blocked}) {
      const Posterior sampled =
          sample_marginals(adjacency, *objective, pivot, {2, 80'000, kernel, 5}, control);
      CHECK(std::abs(sampled.parameters[0].mean - inner_density / total) < 0.006);
      CHECK(std::abs(sampled.parameters[1].mean - between_density / total) < 0.003);
    }
  }
}

TEST_CASE("the allocation sampler matches the enumerated posterior over K") {
  Control control;
  const Graph graph(6, {{0, 1}, {0, 2}, {1, 2}, {2, 3}, {3, 4}, {3, 5}, {4, 5}}, control);
  const Adjacency& adjacency = graph.adjacency(control);
  const BlockRange range{1, 4};
  for (const auto& objective : posteriors(adjacency)) {
    std::vector<double> by_total(range.most + 1, 0);
    std::vector<double> by_occupied(range.most + 1, 0);
    double sum = 0;
    for (int count = range.least; count <= range.most; ++count) {
      for_each_labelling(adjacency, count, [&](const Partition& partition) {
        const double weight =
            std::exp(objective->sum_of_terms(partition) + objective->constant(count)) /
            std::tgamma(count + 1);
        by_total[count] += weight;
        by_occupied[partition.occupied()] += weight;
        sum += weight;
      });
    }
    const BlockCountPosterior sampled =
        sample_block_counts(adjacency, *objective, Labels(6, 0), range, 10'000, 3, control);
    for (int count = range.least; count <= range.most; ++count) {
      CHECK(std::abs(sampled.total.at(count) - by_total[count] / sum) < 0.012);
      CHECK(std::abs(sampled.occupied.at(count) - by_occupied[count] / sum) < 0.012);
    }
  }
}

TEST_CASE("both searches reach the enumerated optimum") {
  Control control(2);
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const Graph graph = draw(Model::planted({4, 4}, 0.7, 0.25), seed);
    const Adjacency& adjacency = graph.adjacency(control);
    for (const auto& objective : posteriors(adjacency)) {
      double best = -1e9;
      for_each_labelling(adjacency, 3, [&](const Partition& partition) {
        if (partition.occupied() == 3) best = std::max(best, objective->score(partition));
      });
      const Embedding embedding = embed(adjacency, objective->degree_corrected(), seed, control);
      const Found found =
          search(adjacency, *objective, embedding, {{3, 3}, true, 0.3, seed}, control);
      CHECK(found.score == doctest::Approx(best));
      CHECK(tabu_search(adjacency, *objective, 3, 8, seed, control).score == doctest::Approx(best));
    }
  }
}

TEST_CASE("many blocks are found, and their marginals kept in a few slots a node") {
  Control control(2);
  const Model model = Model::planted(std::vector<Count>(24, 50), 0.3, 0.004);
  const Graph graph = draw(model, 1);
  const Adjacency& adjacency = graph.adjacency(control);
  const auto objective = bayesian_objective(adjacency);
  const Found found = search(adjacency, *objective, embed(adjacency, false, 1, control),
                             {{}, false, 0.2, 1}, control);
  CHECK(found.labels == model.labels());

  // Isolated nodes make the table too large to keep whole.
  const Graph padded(90'000, graph.edges(), control);
  Labels start = model.labels();
  start.resize(padded.n_nodes(), 24);
  const Adjacency& larger = padded.adjacency(control);
  const Posterior posterior =
      sample_marginals(larger, *bayesian_objective(larger), start, {25, 2}, control);
  REQUIRE(posterior.width < 25);
  int right = 0;
  for (Node node = 0; node < padded.n_nodes(); ++node) {
    const std::ptrdiff_t first = std::ptrdiff_t{node} * posterior.width;
    const auto row = posterior.probabilities.begin() + first;
    const auto top = std::max_element(row, row + posterior.width);
    right += *top > 0.9 && posterior.blocks[first + (top - row)] == start[node] ? 1 : 0;
  }
  CHECK(right == padded.n_nodes());
}
