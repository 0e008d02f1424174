// The parts of CSV's entry in kFormats that have their own files. detect/ finds its layout.
#pragma once

#include "format/format.h"

namespace rowcast {

BadRecord explain_csv(const Plan& plan, std::string_view record, RecordPosition place);
std::unique_ptr<Surveyor> make_csv_surveyor(const Inference& inference);

}  // namespace rowcast
