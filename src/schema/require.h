#pragma once

#include <stdexcept>

#include "base/text.h"

namespace rowcast {

template <class... Parts>
void require(bool holds, const Parts&... problem) {
  if (!holds) throw std::invalid_argument(concat(problem...));
}

}  // namespace rowcast
