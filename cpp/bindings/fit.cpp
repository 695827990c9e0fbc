#include <pybind11/stl.h>

#include <algorithm>

#include "common.hpp"
#include "sbmkit/collapsed/posterior.hpp"

namespace sbmkit::bindings {
namespace {

using namespace collapsed;

// An objective together with the graph that its tables were made for.
class Problem {
 public:
  Problem(const Graph& graph, const std::string& objective, double alpha, double beta1,
          double beta2, int threads)
      : graph_(*run_released(1, py::none(),
                             [&](Control& control) { return &graph.adjacency(control); })),
        threads_(threads) {
    if (graph.n_nodes() == 0) throw std::invalid_argument("the graph has no nodes");
    if (objective == "likelihood") {
      objective_ = likelihood_objective();
    } else if (objective == "degree-corrected") {
      objective_ = degree_corrected_objective(graph_, alpha);
    } else {
      objective_ = bayesian_objective(graph_, {alpha, beta1, beta2});
    }
  }

  double score(const Array<Count>& blocks, int n_blocks) const {
    Labels labels = to_labels(blocks);
    check_block_range({1, n_blocks}, graph_.n_nodes());
    return run_released(threads_, py::none(), [&](Control& control) {
      return objective_->sum_of_terms(Partition(graph_, std::move(labels), n_blocks, control)) +
             objective_->constant(n_blocks);
    });
  }

  Embedding embedding(std::uint64_t seed, const py::object& progress) const {
    return run_released(threads_, progress, [&](Control& control) {
      return embed(graph_, objective_->degree_corrected(), seed, control);
    });
  }

  py::tuple find(const Embedding& embedding, int least, int most, bool every_count, double effort,
                 std::uint64_t seed, const py::object& progress) const {
    return to_tuple(run_released(threads_, progress, [&](Control& control) {
      return search(graph_, *objective_, embedding, {{least, most}, every_count, effort, seed},
                    control);
    }));
  }

  py::tuple tabu(int n_blocks, int restarts, std::uint64_t seed, const py::object& progress) const {
    return to_tuple(run_released(threads_, progress, [&](Control& control) {
      return tabu_search(graph_, *objective_, n_blocks, restarts, seed, control);
    }));
  }

  py::tuple marginals(const Array<Count>& start, int n_blocks, Count sweeps, std::uint64_t seed,
                      const py::object& progress) const {
    const Labels labels = to_labels(start);
    const GibbsOptions options{n_blocks, sweeps, GibbsKernel::automatic, seed};
    Posterior posterior = run_released(threads_, progress, [&](Control& control) {
      return sample_marginals(graph_, *objective_, labels, options, control);
    });
    const std::vector<py::ssize_t> shape{graph_.n_nodes(), posterior.width};
    const py::object blocks = posterior.blocks.empty()
                                  ? py::object(py::none())
                                  : py::object(to_array(std::move(posterior.blocks), shape));
    const py::array_t<double> moments({n_blocks, n_blocks, 2}, &posterior.parameters[0].mean);
    return py::make_tuple(to_array(std::move(posterior.probabilities), shape), blocks, moments);
  }

  py::tuple block_counts(const Array<Count>& start, int least, int most, Count sweeps,
                         std::uint64_t seed, const py::object& progress) const {
    const Labels labels = to_labels(start);
    const BlockCountPosterior posterior = run_released(threads_, progress, [&](Control& control) {
      return sample_block_counts(graph_, *objective_, labels, {least, most}, sweeps, seed, control);
    });
    return py::make_tuple(posterior.total, posterior.occupied);
  }

 private:
  static py::tuple to_tuple(const Found& found) {
    return py::make_tuple(labels_to_array(found.labels), found.scores);
  }

  const Adjacency& graph_;
  int threads_;
  std::unique_ptr<Objective> objective_;
};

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

py::array_t<float> view_coordinates(const py::object& self) {
  const Buffer<float>& values = self.cast<const Embedding&>().coordinates;
  const py::ssize_t width = Embedding::width;
  return py::array_t<float>({static_cast<py::ssize_t>(values.size()) / width, width}, values.data(),
                            self);
}

}  // namespace

void bind_fit(py::module_& module) {
  module.attr("max_blocks") = max_fitted_blocks;
  module.def("k_means", &cluster_points);

  py::class_<Embedding>(module, "Embedding")
      .def_property_readonly("coordinates", &view_coordinates)
      .def_readonly("growth", &Embedding::growth)
      .def_readonly("informative", &Embedding::informative);

  py::class_<Problem>(module, "Problem")
      .def(py::init<const Graph&, const std::string&, double, double, double, int>(),
           py::keep_alive<1, 2>())
      .def("score", &Problem::score)
      .def("embed", &Problem::embedding)
      .def("search", &Problem::find)
      .def("tabu", &Problem::tabu)
      .def("marginals", &Problem::marginals)
      .def("block_counts", &Problem::block_counts);
}

}  // namespace sbmkit::bindings
