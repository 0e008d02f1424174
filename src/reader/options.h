// The checks of a reader's options that need no data. They throw std::invalid_argument.
#pragma once

#include "order/selection.h"

namespace rowcast {

void check_options(const ReadOptions& options, const Mixture& mixture);

/// Checks only the options that also apply to a whole read.
void check_choice(const ReadOptions& options);

}  // namespace rowcast
