// The tables in zip and tar archives, as inputs of their own.
#pragma once

#include <vector>

#include "io/input.h"

namespace rowcast {

/// The inputs, with each archive replaced by its tables. `counts` gets how many each one gave.
///
/// An archive is known by its first bytes. Among more than a few files, only those with an
/// archive's name are looked into, so that a pass over many can start at once.
Inputs expand_archives(const Inputs& inputs, std::vector<size_t>* counts = nullptr);

}  // namespace rowcast
