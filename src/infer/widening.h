// Types that fit every cell, found at the kernels' speed: guess from a glance, decode, and widen
// the columns whose cells did not fit.
#pragma once

#include <functional>
#include <vector>

#include "infer/infer.h"

namespace rowcast {

/// For each field, the cells that did not fit. Empty if all did.
using Misfits = std::vector<Misfit>;

void merge_misfits(Misfits& misfits, const Misfits& more);

/// Calls `decode` until it reports no misfit.
Survey widen_until_all_fit(const Inputs& inputs, const Inference& inference,
                           const FileSetOptions& options,
                           const std::function<Misfits(FileSet&)>& decode);

/// Like infer_schema, from every cell. Every float field takes gaps.
Schema infer_from_everything(const Inputs& inputs, const Inference& inference,
                             FileSetOptions options);

}  // namespace rowcast
