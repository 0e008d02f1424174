// Counts the bad records that a read went past.
#pragma once

#include <string>

#include "rowcast/error.h"

namespace rowcast {

void add_error(ErrorReport& report, BadRecord record);
void merge_errors(ErrorReport& report, const ErrorReport& later);

/// One line for a warning. Empty if there is nothing to report.
std::string summarize(const ErrorReport& report, OnError on_error);

}  // namespace rowcast
