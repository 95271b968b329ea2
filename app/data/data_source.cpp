#include "app/data/data_source.hpp"

#include <algorithm>

#include "compute/base/text.hpp"
#include "compute/system/files.hpp"

namespace orrery {

DataSource describe_source(const Value& source, const Key& key, const Place& place, const BindContext& context) {
    using enum Key::Type;
    static const Key keys{
        .type = table,
        .members = {{.name = "file", .type = text, .help = "The path, from the project's folder.", .required = true},
                    {.name = "dataset", .type = text},
                    {.name = "column", .type = text},
                    {.name = "columns", .type = text, .form = Key::Form::list}}};
    DataSource described{.last_frame_of = key.last_frame_of};
    Value checked{source.as<std::string>() != nullptr ? Value::Table{{"file", source}} : *source.as<Value::Table>()};
    // A column is a name or a position, which no one type of key covers.
    for (auto& [name, value] : std::get<Value::Table>(checked.content)) {
        if (name != "column" && name != "columns") continue;
        if (!described.columns.empty()) throw InputError("there are both `column` and `columns`", "Keep one.");
        described.columns = value.as<Value::List>() == nullptr ? std::vector{value} : *value.as<Value::List>();
        value = {};
    }
    const Setting bound = bind(keys, checked, place, context);
    described.file = replace_all(bound["file"].text(), "\\", "/");
    if (bound["dataset"].given) described.dataset = bound["dataset"].text();
    return described;
}

Array read_data(const std::filesystem::path& path, const DataSource& source) {
    const std::string extension = lower_case(path.extension().string());
    const bool hdf5 = extension == ".h5" || extension == ".hdf5" || extension == ".hdf", npy = extension == ".npy";
    try {
        std::error_code absent;
        if (!std::filesystem::is_regular_file(path, absent)) {
            throw InputError("there is no such file",
                             "Paths count from the project's folder; this one is " + path.string() + ".");
        }
        if (extension == ".mat" || extension == ".xlsx" || extension == ".xls" || extension == ".npz") {
            throw InputError("this format is not read", "Save the data as CSV, .npy or HDF5.");
        }
        if (!hdf5 && !source.dataset.empty()) throw InputError("`dataset` is for HDF5 files", "Remove it.");
        if ((hdf5 || npy) && !source.columns.empty())
            throw InputError("columns are chosen only from text tables", "Remove that key.");
        if (hdf5) return read_hdf5(path, source);
        return npy ? read_npy(read_file(path)) : read_text_table(read_file(path), source);
    } catch (const InputError& error) {
        throw InputError(source.file + ": " + error.cause(), error.mend());
    } catch (const std::system_error& error) {
        throw InputError(source.file + " cannot be read: " + error.code().message(), "Check its permissions.");
    }
}

}  // namespace orrery
