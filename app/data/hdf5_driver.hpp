#pragma once

#include "app/data/hdf5.hpp"

namespace orrery::hdf5 {

/// HDF5's default file driver without file locking. The lock would keep readers out of a result that is being written,
/// and a run out of a result that a notebook has open. The property that disables it is not enough, because
/// HDF5_USE_FILE_LOCKING overrides it. Readers get a separate driver. Otherwise HDF5 would share their caches with a
/// run in this process that writes the file, and flush them in the wrong order.
hid_t driver_without_locks(Mode mode);

}  // namespace orrery::hdf5
