#include "sbmkit/belief.hpp"

#include "canonical/block_counts.hpp"
#include "common.hpp"

namespace sbmkit::bindings {
namespace {

py::dict propagate(const Graph& graph, const Array<double>& proportions,
                   const Array<double>& probabilities, const Array<Count>& start, int sweeps,
                   double tolerance, double damping, bool learn, std::uint64_t seed,
                   const py::object& progress) {
  const BeliefParameters parameters{to_vector(proportions), to_vector(probabilities)};
  const BeliefOptions options{sweeps, tolerance, damping, learn, seed};
  const Labels labels = to_labels(start);
  Beliefs beliefs = run_released(1, progress, [&](Control& control) {
    return propagate_beliefs(graph.adjacency(control), parameters, labels, options, control);
  });
  const py::ssize_t q = proportions.size();
  py::dict result;
  result["marginals"] = to_array(std::move(beliefs.marginals), {graph.n_nodes(), q});
  result["proportions"] = to_array(std::move(beliefs.parameters.proportions));
  result["probabilities"] = to_array(std::move(beliefs.parameters.probabilities), {q, q});
  result["log_evidence"] = beliefs.log_evidence;
  result["sweeps"] = beliefs.sweeps;
  result["change"] = beliefs.change;
  result["converged"] = beliefs.converged;
  result["consistent"] = beliefs.consistent;
  return result;
}

// The block of the model that each cluster resembles.
py::array_t<Count> name(const Graph& graph, const Model& model, const Array<Count>& clusters) {
  const Labels labels = to_labels(clusters);
  check_labels(labels, graph.n_nodes(), model.n_blocks());
  return to_array(run_released(1, py::none(), [&](Control& control) {
    const canonical::Posterior posterior(graph, model, canonical::Prior::proportional, control);
    canonical::BlockCounts counts(posterior, labels, control);
    Random random(0);
    counts.find_best_names(posterior.terms, random, control);
    const canonical::Renaming names = counts.renaming();
    return std::vector<Count>(names.begin(), names.end());
  }));
}

}  // namespace

void bind_belief(py::module_& module) {
  using py::arg;
  module.def("name_blocks", &name);
  module.def("propagate", &propagate, arg("graph"), arg("proportions"), arg("probabilities"),
             arg("start"), py::kw_only(), arg("sweeps"), arg("tolerance"), arg("damping"),
             arg("learn"), arg("seed"), arg("progress"));
}

}  // namespace sbmkit::bindings
