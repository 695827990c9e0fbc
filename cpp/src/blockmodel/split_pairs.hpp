// The listed unobserved pairs of a block that is being split.
#pragma once

#include <vector>

#include "sbmkit/blockmodel/term.hpp"
#include "sbmkit/blockmodel/unobserved.hpp"
#include "support/platform.hpp"

namespace sbmkit::blockmodel {

/// The part of each node of the split block. Other entries mean nothing, and each thread's next
/// call overwrites the table.
inline const Halves& parts_by_node(const BlockCounts& counts, const Division& split) {
  thread_local auto& parts = platform::new_for_thread<Halves>();
  parts.resize(counts.n_nodes());
  for (std::size_t member = 0; member < split.nodes->size(); ++member)
    parts[(*split.nodes)[member]] = (*split.parts)[member];
  return parts;
}

/// Calls `visit(part, far, node, partner)` for each listed partner of each of the block's nodes.
/// `far` is the partner's part if it is in the block too, and otherwise 2 more than its block.
template <class Visit>
void for_listed_pairs(const BlockCounts& counts, const Unobserved& mask, const Division& split,
                      Visit visit) {
  if (!mask.has_listed()) return;
  const Halves& parts = parts_by_node(counts, split);
  for (const Node node : *split.nodes) {
    for (const Unobserved::Partner partner : mask.listed(node)) {
      const BlockId block = counts.partition()[partner.node];
      visit(parts[node], block == split.first_block ? parts[partner.node] : 2 + block, node,
            partner);
    }
  }
}

}  // namespace sbmkit::blockmodel
