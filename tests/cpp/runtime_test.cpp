#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>
#include <stdexcept>
#include <thread>
#include <vector>

#include "sbmkit/control.hpp"
#include "sbmkit/random.hpp"
#include "support/platform.hpp"

namespace {

using namespace sbmkit;

// Kolmogorov's statistic times the root of the sample size, which is under 1.95 in 999 of 1000.
template <class Draw, class Distribution>
double distance(Draw draw, Distribution distribution) {
  std::vector<double> levels(100'000);
  for (double& level : levels) level = distribution(draw());
  std::sort(levels.begin(), levels.end());
  const auto size = static_cast<double>(levels.size());
  double largest = 0;
  for (std::size_t rank = 0; rank < levels.size(); ++rank) {
    largest = std::max(largest, std::abs(levels[rank] - static_cast<double>(rank) / size));
  }
  return largest * std::sqrt(size);
}

}  // namespace

TEST_CASE("random draws follow their distributions") {
  Random random(1);
  CHECK(distance([&] { return random.exponential(); }, [](double x) { return -std::expm1(-x); }) <
        1.95);
  CHECK(distance([&] { return random.normal(); },
                 [](double x) { return std::erfc(-x / std::sqrt(2)) / 2; }) < 1.95);
  CHECK(distance([&] { return random.gamma(0.5); },
                 [](double x) { return std::erf(std::sqrt(x)); }) < 1.95);
  CHECK(distance([&] { return random.gamma(2); },
                 [](double x) { return 1 - (1 + x) * std::exp(-x); }) < 1.95);

  int in_tail = 0;
  for (int draw = 0; draw < 2'000'000; ++draw) in_tail += random.exponential() > 8 ? 1 : 0;
  CHECK(std::abs(in_tail - 2e6 * std::exp(-8)) < 4 * 26);
}

TEST_CASE("each task runs once, nested or not") {
  Control control(3);
  std::vector<std::atomic<int>> runs(100);
  control.for_each(10, [&](Count outer) {
    control.for_each(10, [&](Count inner) { ++runs[10 * outer + inner]; });
  });
  CHECK(std::count(runs.begin(), runs.end(), 1) == 100);
}

TEST_CASE("each thread has its own object, which ends with it") {
  const auto counted = std::make_shared<int>();
  const auto hold = [&] {
    thread_local auto& copies = platform::new_for_thread<std::vector<std::shared_ptr<int>>>();
    copies.push_back(counted);
  };
  for (int round = 0; round < 50; ++round) {
    std::thread([&] {
      hold();
      hold();
      CHECK(counted.use_count() == 3);
    }).join();
  }
  CHECK(counted.use_count() == 1);
}

TEST_CASE("a failure on any thread stops the others and reaches the caller") {
  const auto endless = [](Control& control) {
    while (true) control.check();
  };
  Control failing(2);
  CHECK_THROWS_AS(
      failing.for_each(
          2, [&](Count task) { task == 1 ? throw std::range_error("task") : endless(failing); }),
      std::range_error);
  Control interrupted(2, [](double) { throw std::domain_error("listener"); });
  CHECK_THROWS_AS(interrupted.for_each(2, [&](Count) { endless(interrupted); }), std::domain_error);
}
