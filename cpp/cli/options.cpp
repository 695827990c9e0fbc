#include "options.hpp"

#include <charconv>
#include <iostream>
#include <random>
#include <stdexcept>

#include "arguments.hpp"

namespace sbmkit::cli {
namespace {

constexpr const char* usage =
    "Sample or anneal the partition of a graph under a stochastic block model with\n"
    "known parameters. Prints each node's block on one line.\n\n"
    "Usage: sbm-mcmc -e FILE -n INT ... -P FLOAT ... [OPTIONS]\n\n";

const std::vector<Flag> flags{
    {'h', "help", Takes::nothing, "", "Print this help."},
    {0, "version", Takes::nothing, "", "Print the version."},
    {'e', "edge_list_path", Takes::one, "FILE", "Two node ids a line, from 0."},
    {'n', "n", Takes::list, "INT", "Block sizes. Nodes start in the blocks in this order."},
    {'P', "probabilities", Takes::list, "FLOAT",
     "The matrix of edge probabilities, row by row; with -u, p_in and p_out."},
    {'u', "use_ppm", Takes::nothing, "", "One probability inside blocks, one between."},
    {'s', "use_single_vertex", Takes::nothing, "",
     "Move one node at a time, instead of swapping two."},
    {'r', "randomize", Takes::nothing, "", "Shuffle the start."},
    {'b', "burn_in", Takes::one, "INT",
     "Proposals before the first sample. Default: a search, then 100 x nodes x blocks."},
    {'t', "sampling_steps", Takes::one, "INT",
     "Samples. Default: enough for 1000 proposals a node. With -m, proposals. Default: 200 x "
     "nodes x blocks."},
    {'f', "sampling_frequency", Takes::one, "INT",
     "Proposals between samples. Default: one a node."},
    {'m', "maximize", Takes::nothing, "", "Anneal, and print the best state seen."},
    {'c', "cooling_schedule", Takes::one, "TEXT",
     "exponential (T0 alpha^t, the default), linear (T0 - eta t), logarithmic (c / log(t + d)) or "
     "constant (T0)."},
    {'a', "cooling_schedule_kwargs", Takes::list, "FLOAT",
     "T0 alpha, T0 eta, c d, or T0. Those left out are fitted to the run."},
    {'d', "seed", Takes::one, "INT", "Default: drawn at random, and reported."},
    {0, "history", Takes::nothing, "", "First print the state at each sample or annealing step."},
    {0, "no-align", Takes::nothing, "", "Do not undo label switching between samples."},
};

template <class Integer>
Integer to_integer(const std::string& text, const std::string& flag) {
  Integer value = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data() + (text[0] == '+' ? 1 : 0), last, value);
  if (error == std::errc() && end == last) return value;
  throw std::invalid_argument(flag + " takes whole numbers below 2^63, not '" + text + "'");
}

std::optional<Count> to_length(const Arguments& given, const std::string& name, Count least) {
  if (!given.has(name)) return std::nullopt;
  const auto length = to_integer<Count>(given.text(name), "--" + name);
  if (length >= least) return length;
  throw std::invalid_argument("--" + name + " must be at least " + std::to_string(least) +
                              ", not " + std::to_string(length));
}

std::uint64_t to_seed(const Arguments& given) {
  if (!given.has("seed")) return std::random_device()();
  const std::string& text = given.text("seed");
  // As in sbm_canonical_mcmc, a negative seed wraps round at 32 bits.
  if (text[0] == '-') return static_cast<std::uint32_t>(to_integer<Count>(text, "--seed"));
  return to_integer<std::uint64_t>(text, "--seed");
}

}  // namespace

std::optional<Options> parse_options(const std::vector<std::string>& words) {
  const Arguments given(flags, words);
  if (given.is_on("version")) {
    std::cout << SBMKIT_VERSION << '\n';
    return std::nullopt;
  }
  if (words.empty() || given.has("help")) {
    std::cout << usage << describe(flags);
    return std::nullopt;
  }
  for (const std::string name : {"edge_list_path", "n", "probabilities"}) {
    if (!given.has(name)) throw std::invalid_argument("--" + name + " is required");
  }
  Options options;
  options.edge_list_path = given.text("edge_list_path");
  options.probabilities = given.reals("probabilities");
  options.two_valued = given.is_on("use_ppm");
  options.single_moves = given.is_on("use_single_vertex");
  options.randomize = given.is_on("randomize");
  options.maximize = given.is_on("maximize");
  if (given.has("cooling_schedule")) options.schedule = given.text("cooling_schedule");
  options.schedule_parameters = given.reals("cooling_schedule_kwargs");
  options.history = given.is_on("history");
  options.no_align = given.is_on("no-align");
  given.refuse_strays();
  for (const std::string& size : given.texts("n")) {
    options.sizes.push_back(to_integer<Count>(size, "-n"));
  }
  options.burn_in = to_length(given, "burn_in", 0);
  options.steps = to_length(given, "sampling_steps", options.maximize ? 0 : 1);
  options.frequency = to_length(given, "sampling_frequency", options.maximize ? 0 : 1);
  options.seed = to_seed(given);
  return options;
}

}  // namespace sbmkit::cli
