// The columns that paths give to files with no schema.
#pragma once

#include "infer/survey.h"
#include "scan/file_set.h"

namespace rowcast {

/// Appends the folders' keys and the file column, if they are asked for. Warns of other keys that
/// differ between the files. Throws if some files lack a key that is to be read.
void survey_paths(const Inputs& given, const FileSet& files, const Inference& inference,
                  Survey& survey);

}  // namespace rowcast
