#pragma once

#include <memory>
#include "app/views/result.hpp"

namespace orrery {

/// The datasets that a layer with a `file` has.
constexpr const char *file_x = "file_x", *file_y = "file_y";

/// The result with the datasets that only this layer needs: the columns of its file, its formulas with functions of
/// axes, or a curve along a sweep.  It must not outlive `result`. Throws InputError.
std::shared_ptr<const Result> with_datasets_for(const Result& result, const Layer& layer);

}  // namespace orrery
