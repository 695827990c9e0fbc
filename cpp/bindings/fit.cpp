#include <pybind11/stl.h>

#include <algorithm>
#include <optional>

#include "blockmodel/diagnostics.hpp"
#include "blockmodel/priors/level.hpp"
#include "blockmodel/tree.hpp"
#include "bp/weak_blocks.hpp"
#include "common.hpp"
#include "sampling/placement.hpp"
#include "sbmkit/metrics.hpp"
#include "sbmkit/sampling/chain.hpp"
#include "sbmkit/sampling/prediction.hpp"
#include "search/grouping.hpp"
#include "search/merge_tree.hpp"

namespace sbmkit::bindings {
namespace {

using namespace blockmodel;
using Blocks = Array<BlockId>;
// The least and the most blocks of each side.
using SideSpans = std::array<std::array<BlockId, 2>, 2>;

py::array_t<Count> widened(const Partition& partition) {
  return to_array(std::vector<Count>(partition.begin(), partition.end()));
}

py::tuple to_tuple(const Found& found) {
  return py::make_tuple(widened(found.partition), found.scores, found.clear, found.active_share,
                        found.lead_of_communities);
}

py::tuple to_tuple(Tally tally) {
  const auto width = static_cast<py::ssize_t>(tally.width);
  const std::vector<py::ssize_t> shape{static_cast<py::ssize_t>(tally.sums.size()) / width, width};
  const py::object blocks = tally.blocks.empty()
                                ? py::object(py::none())
                                : py::object(to_array(std::move(tally.blocks), shape));
  return py::make_tuple(to_array(std::move(tally.sums), shape), blocks);
}

py::array_t<Node> to_ends(const std::vector<Edge>& edges) {
  std::vector<Node> ends;
  for (const Edge edge : edges) ends.insert(ends.end(), {edge.low, edge.high});
  return to_array(std::move(ends), {static_cast<py::ssize_t>(edges.size()), 2});
}

// A graph and a score. Calls that take several seeds spread them over the threads.
class Problem {
 public:
  Problem(const Network& network, const std::string& kind, double alpha, double beta1, double beta2,
          bool nested, const Blocks& held, SideSpans on_sides, int threads)
      : graph_(*network.graph),
        network_(network),
        score_{kind == "bayesian"     ? Score::Kind::bayesian
               : kind == "multigraph" ? Score::Kind::multigraph
               : kind == "likelihood" ? Score::Kind::likelihood
                                      : Score::Kind::learnt,
               alpha, beta1, beta2, nested},
        held_(to_vector(held)),
        on_sides_(on_sides),
        threads_(threads) {}

  double score(const Blocks& labels, BlockId n_empty) const {
    return with_state(labels, [&](const State& state) {
      const BlockId occupied = state.counts().occupied();
      return state.score() + state.with_empty_blocks(occupied, occupied + n_empty);
    });
  }

  // The blocks are those of the labels, in the order of their first nodes.
  py::tuple tree(const Blocks& labels) const {
    std::vector<BlockId> counts;
    double log_joint = 0;
    Tree tree = with_state(labels, [&](const State& state) {
      log_joint = state.score();
      const bool learnt = score_.degree_corrected() && network_.stack() == nullptr;
      const Levels levels = learnt || !score_.nested
                                ? state.levels()
                                : levels_of(state.counts(), nullptr, state.control());
      Random random(0);
      Tree linked =
          network_.attributes().empty()
              ? link_blocks(state.counts(), levels, nullptr, state.control())
              : merge_tree(network_, score_, state.counts().partition(), random, state.control());
      counts = linked.counts_of(levels);
      return linked;
    });
    return py::make_tuple(widened(tree.row), widened(tree.ranks), counts, log_joint);
  }

  // For each seed, each block's group in a cut of a tree that the data allow.
  std::vector<Partition> cuts(const Blocks& labels, BlockId n_groups,
                              const std::vector<std::uint64_t>& seeds) const {
    Partition partition = to_vector(labels);
    std::vector<Partition> groups(seeds.size());
    run_released(threads_, py::none(), [&](Control& control) {
      const BlockId n_blocks = renumber(partition);
      const BlockCounts counts(network_, std::move(partition), n_blocks, control);
      control.for_each(static_cast<Count>(seeds.size()), [&](Count index) {
        Random noise(seeds[index]);
        if (!network_.attributes().empty()) {
          groups[index] =
              merge_tree(network_, score_, counts.partition(), noise, control).cut(n_groups);
          return;
        }
        const Levels levels = score_.nested ? levels_of(counts, &noise, control) : Levels();
        groups[index] = link_blocks(counts, levels, &noise, control).cut(n_groups);
      });
    });
    return groups;
  }

  Embedding embedding(bool degree_corrected, std::uint64_t seed, const py::object& progress) const {
    return run_released(threads_, progress, [&](Control& control) {
      return embed_network(network_, degree_corrected, seed, control);
    });
  }

  py::list find(const Embedding* embedding, const std::vector<std::uint64_t>& seeds, BlockId least,
                BlockId most, double effort, const std::vector<Blocks>& starts, bool glance,
                const Plan& plan, const py::object& progress) const {
    std::vector<SearchOptions> options;
    options.reserve(seeds.size());
    for (std::size_t run = 0; run < seeds.size(); ++run) {
      options.push_back(
          {range(least, most), effort, seeds[run], to_vector(starts.at(run)), held_, glance, plan});
    }
    std::vector<Found> found(seeds.size());
    for_each_run(seeds.size(), progress, [&](Count run, Control& control) {
      found[run] = search(network_, score_, embedding, options[run], control);
    });
    py::list results;
    for (const Found& one : found) results.append(to_tuple(one));
    return results;
  }

  py::tuple tabu(BlockId n_blocks, int restarts, std::uint64_t seed,
                 const py::object& progress) const {
    return to_tuple(run_released(threads_, progress, [&](Control& control) {
      return tabu_search(graph_, score_, n_blocks, restarts, seed, control);
    }));
  }

  py::list chains(const std::vector<Blocks>& starts, const std::vector<std::uint64_t>& seeds,
                  const Blocks& pivot, BlockId least, BlockId most, bool with_empty_blocks,
                  Count sweeps, int n_chains, double effort, int n_samples,
                  const py::object& progress) const {
    const Partition names = to_vector(pivot);
    std::vector<Partition> firsts(starts.size());
    std::transform(starts.begin(), starts.end(), firsts.begin(), to_vector<BlockId>);
    std::vector<Sampled> sampled(firsts.size(), {{0, 1}});
    for_each_run(firsts.size(), progress, [&](Count run, Control& control) {
      const ChainOptions options{range(least, most),
                                 with_empty_blocks,
                                 sweeps,
                                 n_samples,
                                 seeds.at(run),
                                 held_,
                                 n_chains,
                                 effort};
      sampled[run] = sample(network_, score_, firsts[run], names, options, control);
    });
    py::list results;
    for (Sampled& one : sampled) {
      py::list samples;
      for (Partition& partition : one.samples) samples.append(to_array(std::move(partition)));
      results.append(py::make_tuple(to_tuple(std::move(one.marginals)), samples, one.occupied,
                                    one.total, one.sweeps, to_array(std::move(one.last)),
                                    one.drift_of_nodes, one.drift_of_count));
    }
    return results;
  }

  py::tuple placed(const std::vector<Blocks>& labels,
                   const std::vector<std::vector<Blocks>>& namings,
                   const std::vector<std::uint64_t>& seeds, const Array<Node>& nodes,
                   const Array<char>& in_doubt, BlockId n_names, const py::object& progress) const {
    std::vector<PartialStart> starts;
    for (std::size_t run = 0; run < labels.size(); ++run) {
      starts.push_back({to_vector(labels[run]), {}, seeds.at(run)});
      for (const Blocks& names : namings.at(run)) starts.back().namings.push_back(to_vector(names));
    }
    const std::vector<Node> lacking = to_vector(nodes);
    const std::vector<char> marks = to_vector(in_doubt);
    return to_tuple(run_released(threads_, progress, [&](Control& control) {
      return place(network_, score_, starts, lacking, marks, n_names, control);
    }));
  }

  py::array_t<double> predict(const Blocks& labels, const Array<Node>& ends,
                              bool given_reverse) const {
    const std::vector<Edge> pairs = to_edges(ends);
    return to_array(with_state(labels, [&](const State& state) {
      return edge_probabilities(state, pairs, given_reverse);
    }));
  }

  py::array_t<double> rates(const Blocks& labels, const Array<Node>& ends, const Array<int>& slices,
                            const std::vector<int>& relations) const {
    const std::vector<int> of_pairs = to_vector(slices);
    const std::vector<Edge> pairs = to_edges(ends);
    return to_array(with_state(labels, [&](const State& state) {
      return rates_in_slices(state, pairs, of_pairs, relations);
    }));
  }

  // The hazard of each snapshot, and its chance of being an upheaval.
  std::array<std::vector<double>, 2> hazards(const Blocks& labels) const {
    return with_state(labels, [&](const State& state) -> std::array<std::vector<double>, 2> {
      if (state.transitions() == nullptr) throw std::invalid_argument("the network is not in time");
      return {state.transitions()->hazards, state.transitions()->upheavals};
    });
  }

  py::array_t<Node> absent_edges(const Blocks& labels, Count count) const {
    return to_ends(with_state(
        labels, [&](const State& state) { return likeliest_absent_edges(state, count); }));
  }

  // The blocks are those of the labels, in the order of their first nodes.
  py::tuple weak_blocks(const Blocks& labels, Ties ties, double to_beat,
                        const py::object& progress) const {
    Partition start = to_vector(labels);
    const py::ssize_t width = renumber(start);
    WeakBlocks found = run_released(1, progress, [&](Control& control) {
      return propagate_weak_blocks(network_, score_, ties, start, to_beat, control);
    });
    return py::make_tuple(to_array(std::move(found.marginals), {graph_.n_nodes(), width}),
                          to_array(std::move(found.arcs), {width, width}), found.log_odds,
                          found.hazard);
  }

  Graph rewired(const Blocks& labels, std::uint64_t seed) const {
    const Partition partition = to_vector(labels);
    Random random(seed);
    return run_released(1, py::none(), [&](Control& control) {
      return rewire(graph_, partition, random, control, network_.unobserved());
    });
  }

  py::array_t<Node> rewired_arcs(const Array<Node>& ends, const Blocks& labels,
                                 std::uint64_t seed) const {
    const std::vector<Edge> arcs = to_edges(ends);
    const Partition partition = to_vector(labels);
    Random random(seed);
    return to_ends(run_released(1, py::none(), [&](Control& control) {
      return rewire_arcs(graph_, arcs, partition, random, control, network_.unobserved());
    }));
  }

 private:
  BlockRange range(BlockId least, BlockId most) const {
    return {least, most, {on_sides_[0][0], on_sides_[1][0]}, {on_sides_[0][1], on_sides_[1][1]}};
  }

  template <class Work>
  std::invoke_result_t<Work, const State&> with_state(const Blocks& labels, Work work) const {
    Partition partition = to_vector(labels);
    return run_released(threads_, py::none(), [&](Control& control) {
      State state(network_, score_, control);
      state.assign(std::move(partition));
      state.nest();
      return work(state);
    });
  }

  template <class Work>
  void for_each_run(std::size_t count, const py::object& progress, Work work) const {
    run_released(threads_, progress, [&](Control& control) {
      control.for_each(static_cast<Count>(count), [&](Count run) {
        control.report(static_cast<double>(run) / static_cast<double>(count));
        work(run, control);
      });
    });
  }

  const Adjacency& graph_;
  Network network_;
  Score score_;
  Partition held_;
  SideSpans on_sides_;
  int threads_;
};

using Table = std::pair<Array<float>, std::optional<Blocks>>;

// The mean of the tables, and the sum of their squared distances from it.
py::tuple pool(const std::vector<Table>& tables, Node n_nodes, BlockId n_blocks) {
  Tally pooled(n_nodes, n_blocks);
  Tally one = pooled;
  const auto load = [&](const Table& table) -> const Tally& {
    one.sums = to_vector(table.first);
    one.blocks = table.second ? to_vector(*table.second) : Partition();
    if (one.sums.size() != pooled.sums.size() || one.blocks.size() != pooled.blocks.size()) {
      throw std::invalid_argument("the tables are of different fits");
    }
    return one;
  };
  for (const Table& table : tables)
    pooled.add(load(table), 1.0F / static_cast<float>(tables.size()));
  double squares = 0;
  if (tables.size() > 1) {
    for (const Table& table : tables) squares += pooled.distance(load(table));
  }
  return py::make_tuple(to_tuple(std::move(pooled)), squares);
}

py::array_t<Count> match(const Blocks& labels, const Blocks& pivot) {
  Control control;
  return widened(best_matching(to_vector(labels), to_vector(pivot), control));
}

py::array_t<Node> triangles(const Graph& graph, bool facing_first) {
  return to_array(run_released(1, py::none(), [&](Control& control) {
    return triangles_on_edges(graph.adjacency(control), facing_first, control);
  }));
}

py::array_t<Count> cluster_points(const Array<float>& values, int n_clusters, int restarts,
                                  std::uint64_t seed, int threads) {
  if (values.ndim() != 2) throw std::invalid_argument("points must be a matrix");
  const auto dimensions = static_cast<int>(values.shape(1));
  const Points points{values.data(), values.shape(0), dimensions, dimensions};
  Random random(seed);
  return labels_to_array(run_released(threads, py::none(), [&](Control& control) {
    return k_means(points, n_clusters, restarts, random, control);
  }));
}

py::array_t<Count> grouped(const Array<float>& gains, int restarts, std::uint64_t seed) {
  if (gains.ndim() != 2 || gains.shape(0) != gains.shape(1)) {
    throw std::invalid_argument("the gains must be a square matrix");
  }
  std::vector<float> values = to_vector(gains);
  const auto size = static_cast<BlockId>(gains.shape(0));
  Random random(seed);
  return widened(run_released(1, py::none(), [&](Control& control) {
    return group_by_gains(values, size, restarts, random, control);
  }));
}

py::array_t<float> view_coordinates(const py::object& self) {
  const Buffer<float>& values = self.cast<const Embedding&>().coordinates;
  const py::ssize_t width = Embedding::width;
  return py::array_t<float>({static_cast<py::ssize_t>(values.size()) / width, width}, values.data(),
                            self);
}

}  // namespace

void bind_fit(py::module_& module) {
  module.def("can_propagate", &can_propagate);
  module.def("group", &grouped);
  module.def("k_means", &cluster_points);
  module.def("pool", &pool);
  module.def("match", &match);
  module.def("triangles", &triangles, py::arg("graph"), py::arg("facing_first") = false);

  py::class_<Embedding>(module, "Embedding")
      .def_property_readonly("coordinates", &view_coordinates)
      .def_readonly("growth", &Embedding::growth)
      .def_readonly("standing_out", &Embedding::standing_out)
      .def_readonly("informative", &Embedding::informative);

  // The numbers that switch a stage off, for the ablation.
  py::class_<Plan>(module, "Plan")
      .def(py::init<>())
      .def_static("brief", &Plan::brief)
      .def_readwrite("most_clusters", &Plan::most_clusters)
      .def_readwrite("community_sweeps", &Plan::community_sweeps)
      .def_readwrite("annealing_sweeps", &Plan::annealing_sweeps)
      .def_readwrite("clear_share", &Plan::clear_share)
      .def_readwrite("hurried_merges", &Plan::hurried_merges)
      .def_readwrite("hints", &Plan::hints)
      .def_readwrite("split_slack", &Plan::split_slack)
      .def_readwrite("merge_slack", &Plan::merge_slack)
      .def_readwrite("misfit_ratio", &Plan::misfit_ratio)
      .def_readwrite("temperature", &Plan::temperature)
      .def_readwrite("kick_budget", &Plan::kick_budget);

  py::enum_<Ties>(module, "Ties")
      .value("none", Ties::none)
      .value("contrast", Ties::contrast)
      .value("contrast_and_sizes", Ties::contrast_and_sizes);

  py::class_<Problem>(module, "Problem")
      .def(py::init<const Network&, const std::string&, double, double, double, bool, const Blocks&,
                    SideSpans, int>(),
           py::keep_alive<1, 2>())
      .def("score", &Problem::score)
      .def("tree", &Problem::tree)
      .def("cuts", &Problem::cuts)
      .def("embed", &Problem::embedding)
      .def("search", &Problem::find)
      .def("tabu", &Problem::tabu)
      .def("chains", &Problem::chains)
      .def("place", &Problem::placed)
      .def("rewire", &Problem::rewired)
      .def("rewire_arcs", &Problem::rewired_arcs)
      .def("propagate", &Problem::weak_blocks)
      .def("predict", &Problem::predict, py::arg("labels"), py::arg("ends"),
           py::arg("given_reverse") = false)
      .def("rates", &Problem::rates)
      .def("hazards", &Problem::hazards)
      .def("absent_edges", &Problem::absent_edges);
}

}  // namespace sbmkit::bindings
