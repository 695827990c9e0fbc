// sbm-mcmc: the canonical sampler as a program of its own.
#include <algorithm>
#include <charconv>
#include <chrono>
#include <iostream>
#include <limits>
#include <new>
#include <sstream>
#include <stdexcept>
#include <string>

#include "canonical/metropolis_runs.hpp"
#include "canonical/search.hpp"
#include "options.hpp"
#include "sbmkit/edge_list.hpp"
#include "support/platform.hpp"

namespace sbmkit::cli {
namespace {

using namespace canonical;

Model make_model(const Options& options) {
  if (!options.two_valued) return {options.sizes, options.probabilities};
  if (options.probabilities.size() != 2) {
    throw std::invalid_argument("with -u, -P takes 2 probabilities, p_in and p_out, not " +
                                std::to_string(options.probabilities.size()));
  }
  return Model::planted(options.sizes, options.probabilities[0], options.probabilities[1]);
}

Sampling make_sampling(const Options& options, const Model& model) {
  const Count n = std::max<Count>(10, model.n_nodes());
  const Count frequency = options.frequency.value_or(n);
  return {options.burn_in.value_or(100 * n * model.n_blocks()),
          options.steps.value_or(std::max<Count>(1000, 1000 * n / frequency)), frequency,
          !options.no_align};
}

void print_labels(const Labels& labels) {
  constexpr std::size_t widest = std::numeric_limits<Block>::digits10 + 2;
  Buffer<char> line(labels.size() * widest + 1);
  char* end = line.data();
  for (const Block label : labels) {
    if (end != line.data()) *end++ = ' ';
    end = std::to_chars(end, end + widest - 1, label).ptr;
  }
  *end++ = '\n';
  std::cout.write(line.data(), end - line.data());
}

template <class Iterator>
std::string joined(Iterator first, Iterator last) {
  std::ostringstream text;
  text.precision(15);
  for (Iterator at = first; at != last; ++at) text << (at == first ? "" : " ") << *at;
  return text.str();
}

std::string describe(const Options& options, const Model& model, const Sampling& sampling,
                     const std::optional<Schedule>& schedule) {
  std::ostringstream text;
  text << std::boolalpha << "edge_list_path: " << options.edge_list_path << "\nprobabilities:\n";
  const std::vector<double>& all = model.probabilities();
  for (auto row = all.begin(); row != all.end(); row += model.n_blocks()) {
    text << joined(row, row + model.n_blocks()) << '\n';
  }
  text << "sizes (g=" << model.n_blocks()
       << "): " << joined(options.sizes.begin(), options.sizes.end()) << '\n';
  if (schedule) {
    const std::vector<double> parameters = schedule->parameters();
    text << "sampling_steps: " << schedule->steps() << "\ncooling_schedule: " << options.schedule
         << "\ncooling_schedule_kwargs: " << joined(parameters.begin(), parameters.end());
  } else {
    text << "burn_in: " << sampling.burn_in << "\nsampling_steps: " << sampling.samples
         << "\nsampling_frequency: " << sampling.frequency << "\nalign: " << sampling.align;
  }
  text << "\nmaximize: " << options.maximize << "\nuse_ppm: " << options.two_valued
       << "\nuse_single_vertex: " << options.single_moves << "\nrandomize: " << options.randomize
       << "\nseed: " << options.seed << '\n';
  return text.str();
}

// After a second, shows the percentage done on a terminal. The next line writes over it.
Control::Listener progress_listener(const Options& options) {
  if (!platform::is_terminal(stderr) || (options.history && platform::is_terminal(stdout)))
    return {};
  return [started = std::chrono::steady_clock::now()](double fraction) {
    if (std::chrono::steady_clock::now() - started < std::chrono::seconds(1)) return;
    std::cerr << std::to_string(static_cast<int>(100 * fraction)) + "% \r";
  };
}

void run(const Options& options) {
  const Model model = make_model(options);
  std::optional<Schedule> schedule;
  Sampling sampling{};
  if (options.maximize) {
    schedule.emplace(options.schedule, options.schedule_parameters, options.steps, model);
  } else {
    sampling = make_sampling(options, model);
    sampling.check();
  }
  require_memory(model.n_nodes() * (48.0 + (schedule ? 2.0 : 10.0) * model.n_blocks()),
                 "a chain with this many nodes and blocks");

  Control control(1, progress_listener(options));
  const Graph graph = read_indexed_edge_list(options.edge_list_path, model.n_nodes(), control);
  const Posterior posterior(graph, model, options.single_moves ? Prior::uniform : Prior::fixed,
                            control);
  Random random(options.seed, 1);  // Stream 0 draws graphs.
  Labels start = options.randomize ? shuffled_labels(model, random) : model.labels();
  Chain chain(posterior, std::move(start), random, control);
  const bool lengths_given = options.burn_in || (options.maximize && options.steps);
  if (lengths_given) {
    reach_allowed(chain);
  } else if (!find_mode(chain)) {
    refuse_forbidden();
  }
  platform::print_note(describe(options, model, sampling, schedule));

  const auto require_written = [] {
    if (!std::cout) throw std::runtime_error("cannot write to standard output");
  };
  History history;
  if (options.history) {
    history = [&](const Labels& labels) {
      print_labels(labels);
      require_written();
    };
  }
  const Estimate estimate =
      schedule ? anneal(chain, *schedule, history) : marginalise(chain, sampling, history);
  print_labels(estimate.labels);
  std::cout.flush();
  require_written();
  std::cerr << "acceptance ratio " << estimate.acceptance << '\n';
}

}  // namespace
}  // namespace sbmkit::cli

int main(int argc, char** argv) {
  namespace platform = sbmkit::platform;
  platform::keep_newlines();
  std::ios::sync_with_stdio(false);
  try {
    const auto options = sbmkit::cli::parse_options(platform::command_line(argc, argv));
    if (options) sbmkit::cli::run(*options);
    return 0;
  } catch (const std::bad_alloc&) {
    std::cerr << "sbm-mcmc: out of memory\n";
  } catch (const std::exception& error) {
    platform::print_note(std::string("sbm-mcmc: ") + error.what() + '\n');
  }
  return 1;
}
