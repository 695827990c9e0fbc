// When belief propagation in a fit stops.
#pragma once

namespace sbmkit::blockmodel {

inline constexpr int most_sweeps = 150;
/// After so many, blocks that trail what they must beat are given up.
inline constexpr int trial_sweeps = 24;
/// Mean changes of a marginal in one sweep: to stop at, and to count as a fixed point.
inline constexpr double converged = 2e-4;
inline constexpr double near_enough = 1e-2;

}  // namespace sbmkit::blockmodel
