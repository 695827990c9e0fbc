// What is assumed of the partition before the graph is seen.
#pragma once

#include <string>

namespace sbmkit::canonical {

enum class Prior {
  uniform,       ///< each node is as likely to be in any block
  proportional,  ///< each node is in a block with a chance proportional to the block's size
  fixed,         ///< the blocks have exactly the model's sizes
};

/// Throws std::invalid_argument for an unknown name.
Prior prior_named(const std::string& name);

}  // namespace sbmkit::canonical
