// Types that fit every cell, found at the kernels' speed: guess from a glance, decode, and widen
// the columns whose cells did not fit.
#pragma once

#include "infer/infer.h"
#include "reader/whole.h"

namespace rowcast {

/// Infers the types from a glance, and reads again with wider ones if any cell does not fit.
ColumnBatch read_inferring(const Inputs& inputs, const Inference& inference, FileSetOptions options,
                           Remarks& remarks, const TextSink& sink = nullptr);

/// Like infer_schema, but checks every cell. Every float field reads a missing value as NaN.
Schema infer_from_everything(const Inputs& inputs, const Inference& inference,
                             FileSetOptions options);

}  // namespace rowcast
