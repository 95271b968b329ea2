#pragma once

#include <variant>

#include "app/api/orrery.h"
#include "models/online.hpp"

/// The arrays of callers: as `orrery_array`, and as DLPack's tensors. All throw InputError.
namespace orrery::api {

/// A number has the shape {1}.
ArrayView view_of(const orrery_array& array);

std::variant<ArrayView, DeviceArray> view_of(const DLManagedTensor& tensor);

Array download(const DeviceArray& array);

/// The tensor keeps `owner` alive until its deleter is called.
DLManagedTensor* export_tensor(const LiveArray& array, std::shared_ptr<void> owner);

}  // namespace orrery::api
