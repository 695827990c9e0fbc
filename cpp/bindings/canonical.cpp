#include <pybind11/stl.h>

#include <cstdint>
#include <optional>
#include <string>

#include "common.hpp"
#include "sbmkit/canonical/infer.hpp"

namespace sbmkit::bindings {
namespace {

using namespace canonical;
using namespace py::literals;

Chains make_chains(int count, std::uint64_t seed, const std::optional<Array<Count>>& start,
                   bool keep_history) {
  Chains chains{count, seed, std::nullopt, keep_history};
  if (start) chains.start = to_labels(*start);
  return chains;
}

py::object history_array(Buffer<Block> history, const Chains& chains, Count n_nodes) {
  if (!chains.keep_history) return py::none();
  const Count sweeps = static_cast<Count>(history.size()) / chains.count / n_nodes;
  return to_array(std::move(history), {chains.count, sweeps, n_nodes});
}

py::dict sample(const Graph& graph, const Model& model, const std::string& prior,
                const Chains& chains, std::optional<Count> burn_in, std::optional<Count> sweeps,
                bool align, int threads, const py::object& progress) {
  Marginals found = run_released(threads, progress, [&](Control& control) {
    const Posterior posterior(graph, model, prior_named(prior), control);
    return sample_marginals(posterior, chains, {burn_in, sweeps}, align, control);
  });
  std::vector<double> traces;
  for (const auto& trace : found.traces) traces.insert(traces.end(), trace.begin(), trace.end());
  return py::dict(
      "marginals"_a = to_array(std::move(found.probabilities), {model.n_nodes(), model.n_blocks()}),
      "r_hat"_a = found.mixing.r_hat, "effective_samples"_a = found.mixing.effective_samples,
      "converged"_a = found.converged, "agreeing_chains"_a = found.independent_chains,
      "sweeps"_a = found.sweeps,
      "trace"_a = to_array(std::move(traces), {chains.count, found.sweeps}),
      "history"_a = history_array(std::move(found.history), chains, model.n_nodes()));
}

py::dict anneal(const Graph& graph, const Model& model, const std::string& prior,
                const Chains& chains, const std::string& name, const Array<double>& parameters,
                std::optional<Count> steps, int threads, const py::object& progress) {
  const Schedule schedule(name, to_vector(parameters), steps, model);
  Mode found = run_released(threads, progress, [&](Control& control) {
    const Posterior posterior(graph, model, prior_named(prior), control);
    return anneal_chains(posterior, chains, schedule, control);
  });
  return py::dict("labels"_a = labels_to_array(found.labels),
                  "log_posterior"_a = found.log_posterior,
                  "agreeing_chains"_a = found.independent_chains,
                  "sweeps"_a = (schedule.steps() + model.n_nodes() - 1) / model.n_nodes(),
                  "history"_a = history_array(std::move(found.history), chains, model.n_nodes()));
}

}  // namespace

void bind_canonical(py::module_& module) {
  py::class_<Chains>(module, "Chains").def(py::init(&make_chains));
  module.def("sample", &sample);
  module.def("anneal", &anneal);
}

}  // namespace sbmkit::bindings
