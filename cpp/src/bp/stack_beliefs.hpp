// Belief propagation along the edges of all slices of a stack, and along each track.
#pragma once

#include "weak_blocks.hpp"

namespace sbmkit::blockmodel {

/// As `propagate_weak_blocks`. With over 16 blocks it gives the start, at odds of minus infinity.
WeakBlocks propagate_in_stack(const BlockCounts& start, double to_beat, Control& control);

}  // namespace sbmkit::blockmodel
