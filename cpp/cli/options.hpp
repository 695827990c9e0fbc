// The command line of sbm-mcmc.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sbmkit/support/types.hpp"

namespace sbmkit::cli {

struct Options {
  std::string edge_list_path;
  std::vector<Count> sizes;
  std::vector<double> probabilities;
  std::optional<Count> burn_in;
  std::optional<Count> steps;
  std::optional<Count> frequency;
  std::string schedule = "exponential";
  std::vector<double> schedule_parameters;
  std::uint64_t seed = 0;
  bool two_valued = false;
  bool single_moves = false;
  bool randomize = false;
  bool maximize = false;
  bool history = false;
  bool no_align = false;
};

/// Nothing, if it has printed the help or the version. Throws for a bad command line.
std::optional<Options> parse_options(const std::vector<std::string>& words);

}  // namespace sbmkit::cli
