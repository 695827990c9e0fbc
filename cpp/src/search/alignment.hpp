// Giving blocks the same names at all times.
#pragma once

#include <optional>

#include "sbmkit/blockmodel/block_counts.hpp"

namespace sbmkit::blockmodel {

/// The snapshots before and after some time may each have the right blocks under other names, which
/// no move of one node or block mends. So each snapshot's names are exchanged to match those
/// before, where that spares many changes. None if no exchange does.
std::optional<Partition> aligned_in_time(const BlockCounts& counts, Control& control);

}  // namespace sbmkit::blockmodel
