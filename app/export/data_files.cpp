#include "app/export/data_files.hpp"

namespace orrery {

void export_data(const ExportRequest& request) {
    const OutputGuard guard = request.begin_writing();
    const bool of_view = request.dataset.empty() && request.view;
    if (of_view && request.view->layers.empty())
        throw InputError("the view has no layers", "Add a layer, or choose another view.");
    if (of_view && request.all_frames && request.format() != "pvd" && request.format() != "vti")
        throw InputError("a view's data can be exported only one frame at a time",
                         "Name a dataset to export all its frames.");
    if (request.format() == "csv") {
        write_csv(request);
    } else if (request.format() == "npy") {
        write_npy(request);
    } else {
        write_vtk(request);
    }
}

}  // namespace orrery
