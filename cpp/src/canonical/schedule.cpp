#include "sbmkit/canonical/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <stdexcept>

namespace sbmkit::canonical {
namespace {

constexpr double coldest = 1e-100;
constexpr double hottest = 1e100;

}  // namespace

Schedule::Schedule(const std::string& name, const std::vector<double>& parameters,
                   std::optional<Count> steps, const Model& model)
    : steps_(steps.value_or(
          std::max<Count>(100'000, Count{200} * model.n_nodes() * model.n_blocks()))) {
  const auto given = [&](std::size_t index, double otherwise) {
    return index < parameters.size() ? parameters[index] : otherwise;
  };
  const auto require = [&](bool holds, const char* rule, double value) {
    if (holds && std::isfinite(value)) return;
    std::ostringstream message;
    message << "the " << name << " schedule needs " << rule << ", not " << value;
    throw std::invalid_argument(message.str());
  };
  const double length = std::max(1.0, static_cast<double>(steps_));

  if (name == "logarithmic") {
    kind_ = Kind::logarithmic;
    scale_ = given(0, std::log(model.n_nodes() + 1.0) / 2);
    rate_ = given(1, 1);
    require(scale_ > 0, "c above 0", scale_);
    require(rate_ > 0, "d above 0", rate_);
    return;
  }
  scale_ = given(0, 1);
  require(scale_ > 0, "T0 above 0", scale_);
  if (name == "exponential") {
    kind_ = Kind::exponential;
    const double cooling = std::min(0.1, 0.02 / scale_);  // over the whole run
    rate_ = given(1, std::min(std::pow(cooling, 1 / length), std::nextafter(1.0, 0.0)));
    require(rate_ > 0 && rate_ < 1, "alpha between 0 and 1", rate_);
  } else if (name == "linear") {
    kind_ = Kind::linear;
    rate_ = given(1, scale_ / length);
    require(rate_ > 0 && rate_ <= scale_, "eta above 0 and at most T0", rate_);
    const double until_zero = scale_ / rate_ * (1 + 1e-7);  // Typed decimals are not exact.
    if (!steps) steps_ = static_cast<Count>(std::min(length, until_zero));
    require(static_cast<double>(steps_) <= until_zero,
            "eta times the number of steps to be at most T0", rate_ * static_cast<double>(steps_));
  } else if (name != "constant") {
    throw std::invalid_argument(
        "the cooling schedule must be one of exponential, linear, logarithmic, constant, not '" +
        name + "'");
  }
}

std::vector<double> Schedule::parameters() const {
  if (kind_ == Kind::constant) return {scale_};
  return {scale_, rate_};
}

void Schedule::fill(Count first, int count, double* temperatures) const {
  const auto start = static_cast<double>(first);
  const auto bounded = [](double value) { return std::min(hottest, std::max(coldest, value)); };
  const auto line = [&](double value, double slope) {
    for (int step = 0; step < count; ++step) temperatures[step] = bounded(value + slope * step);
  };
  const auto logarithmic = [&](double step) {
    return step + rate_ > 1 ? bounded(scale_ / std::log(step + rate_)) : hottest;
  };
  switch (kind_) {
    case Kind::constant:
      std::fill_n(temperatures, count, bounded(scale_));
      break;
    case Kind::linear:
      line(scale_ - rate_ * start, -rate_);
      break;
    case Kind::exponential: {
      // Each doubling of the filled part is a loop with no chain of dependent products.
      temperatures[0] = bounded(scale_ * std::pow(rate_, start));
      double factor = rate_;
      for (int filled = 1; filled < count; filled *= 2, factor *= factor) {
        for (int step = 0; step < std::min(filled, count - filled); ++step) {
          temperatures[filled + step] = bounded(temperatures[step] * factor);
        }
      }
      break;
    }
    case Kind::logarithmic:
      if (first > Count{256} * count) {  // From here a chord is right to six digits.
        line(logarithmic(start), (logarithmic(start + count) - logarithmic(start)) / count);
      } else {
        for (int step = 0; step < count; ++step) temperatures[step] = logarithmic(start + step);
      }
  }
}

}  // namespace sbmkit::canonical
