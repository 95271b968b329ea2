#include "app/data/hdf5_driver.hpp"

namespace orrery::hdf5 {
namespace {

/// A driver's function table can only be obtained from a file that it has opened.
hid_t register_driver() {
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    check(H5Pset_fapl_sec2(access));
    H5FD_t* any_file = H5FDopen("/dev/null", H5F_ACC_RDONLY, access, HADDR_UNDEF);
    if (any_file == nullptr) throw Error("HDF5's file driver cannot be started");
    H5FD_class_t functions = *any_file->cls;
    check(H5FDclose(any_file));
    functions.terminate = nullptr;
    functions.lock = nullptr;
    functions.unlock = nullptr;
    return check(H5FDregister(&functions));
}

}  // namespace

hid_t driver_without_locks(Mode mode) {
    static const hid_t for_readers = register_driver(), for_writers = register_driver();
    return mode == Mode::read ? for_readers : for_writers;
}

}  // namespace orrery::hdf5
