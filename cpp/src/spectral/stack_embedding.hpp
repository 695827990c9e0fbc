// Coordinates in which the sites of a stack form clusters, down to the limit of all slices
// together.
#pragma once

#include "sbmkit/blockmodel/stack.hpp"
#include "sbmkit/embedding.hpp"

namespace sbmkit::blockmodel {

/// After the informative coordinates comes the next strongest, which a weak block may lean along.
Embedding embed_stack(const Stack& stack, std::uint64_t seed, Control& control);

}  // namespace sbmkit::blockmodel
