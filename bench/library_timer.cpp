// Times the C++ library with no Python: prints a name and seconds for each job.
#include <algorithm>
#include <chrono>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "sbmkit/collapsed/posterior.hpp"
#include "sbmkit/edge_list.hpp"
#include "sbmkit/model.hpp"

namespace {

using namespace sbmkit;

template <class Job>
auto timed(const char* name, Job job) {
  const auto start = std::chrono::steady_clock::now();
  auto result = job();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::cout << name << ' ' << taken.count() << '\n';
  return result;
}

void time_jobs(const std::string& path, const Model& model) {
  Control control;
  Random random(1);
  timed("draw", [&] { return sample_graph(model, random, control); });
  const Graph graph =
      timed("read", [&] { return read_indexed_edge_list(path, model.n_nodes(), control); });
  timed("fit", [&] {
    const Adjacency& adjacency = graph.adjacency(control);
    const auto objective = collapsed::bayesian_objective(adjacency);
    const auto found =
        collapsed::search(adjacency, *objective, embed(adjacency, false, 1, control), {}, control);
    const int n_blocks = *std::max_element(found.labels.begin(), found.labels.end()) + 1;
    return collapsed::sample_marginals(adjacency, *objective, found.labels, {n_blocks}, control);
  });
}

}  // namespace

int main(int count, char** words) try {
  if (count != 6) throw std::invalid_argument("usage: EDGE_LIST N_BLOCKS BLOCK_SIZE P_IN P_OUT");
  const std::vector<Count> sizes(std::stoi(words[2]), std::stoi(words[3]));
  time_jobs(words[1], Model::planted(sizes, std::stod(words[4]), std::stod(words[5])));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
