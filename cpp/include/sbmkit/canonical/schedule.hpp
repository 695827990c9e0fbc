// The temperature at each step of a chain.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sbmkit/model.hpp"

namespace sbmkit::canonical {

/// exponential: T0 alpha^t; linear: T0 - eta t; logarithmic: c / log(t + d); constant: T0.
class Schedule {
 public:
  /// A constant temperature of 1, at which a chain samples the posterior.
  explicit Schedule(Count steps) : steps_(steps) {}
  /// Whatever is left out of `parameters` and `steps` is fitted to the model's size. Spare
  /// parameters are ignored. Throws std::invalid_argument, naming the value at fault.
  Schedule(const std::string& name, const std::vector<double>& parameters,
           std::optional<Count> steps, const Model& model);

  Count steps() const { return steps_; }
  std::vector<double> parameters() const;
  /// Writes the temperatures of `count` steps from `first` on; all are positive and finite.
  void fill(Count first, int count, double* temperatures) const;

 private:
  enum class Kind { exponential, linear, logarithmic, constant };

  Kind kind_ = Kind::constant;
  double scale_ = 1;  // T0 or c
  double rate_ = 0;   // alpha, eta or d
  Count steps_;
};

}  // namespace sbmkit::canonical
