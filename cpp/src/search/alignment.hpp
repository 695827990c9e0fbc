// Changes of a partition in time that rename whole blocks in some snapshots.
#pragma once

#include <optional>

#include "../moves/linear_score.hpp"

namespace sbmkit::blockmodel {

/// The snapshots before and after some time may each have the right blocks under other names, which
/// no move of one node or block mends. So each snapshot's names are exchanged to match those
/// before, where that spares many changes. None if no exchange does.
std::optional<Partition> aligned_in_time(const BlockCounts& counts, Control& control);

/// Nodes that pass between two blocks together can hold together as a third, which is the twin of
/// one and then of the other. So wherever a snapshot's edges hardly tell a block from a larger one,
/// it joins that one there. None if no block has such a twin.
std::optional<Partition> without_twins(const BlockCounts& counts, const LinearScore& linear,
                                       Control& control);

}  // namespace sbmkit::blockmodel
