// The leading pattern of a signal on the edges of one block, which proposes a cut.
#pragma once

#include <cstdint>
#include <vector>

#include "sbmkit/blockmodel/column.hpp"

namespace sbmkit::blockmodel {

/// The edges of each member of a block, and where they lead.
struct MemberEdges {
  std::vector<std::uint32_t> offsets{0};
  std::vector<std::int32_t> targets;

  std::size_t n_members() const { return offsets.size() - 1; }
};

/// Where a power iteration starts.
std::vector<float> random_axis(std::size_t size, Random& random);

/// Each has a number for each member. Inner edges lead to members, and outer edges to other blocks.
std::vector<float> inner_signal_axis(const MemberEdges& edges, Signal signal, Random& random);
std::vector<float> outer_signal_axis(const MemberEdges& edges, Signal signal, std::size_t n_cells,
                                     Random& random);

}  // namespace sbmkit::blockmodel
