// The tables that inputs hold: the files that are read, with those in zip and tar archives.
#pragma once

#include <string>
#include <vector>

#include "io/input.h"

namespace rowcast {

struct TableSet {
  Inputs inputs;
  std::vector<size_t> counts;        ///< How many of them each input gave.
  bool differ_from_earlier = false;  ///< See Standing::was_read.
  std::string left_out;              ///< A warning that names what a guess left out, or empty.
};

/// An archive is known by its first bytes. Among more than a few files, only those with an
/// archive's name are looked into, so that a pass over many can start at once.
/// Inputs that are `ruled_out` are not opened, and give no table.
TableSet tables_in(const Inputs& inputs, bool wants_earlier_files = false,
                   const std::vector<bool>& ruled_out = {});

}  // namespace rowcast
