#include "app/project/input_reader.hpp"

#include <fmt/format.h>

#include <future>
#include <utility>

#include "app/data/column_choice.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"

namespace orrery {
namespace {

/// Hashes in parallel with reading, which takes about as long. An error would have to wait for the hash, so a very
/// large file is hashed only on demand.
std::future<std::string> start_hashing(const std::filesystem::path& file) {
    constexpr std::uintmax_t min_bytes = 1U << 20U, max_bytes = 200U << 20U;
    std::error_code unknown;
    const std::uintmax_t bytes = std::filesystem::file_size(file, unknown);
    return bytes >= min_bytes && bytes <= max_bytes ? std::async(sha256_of_file, file)
                                                    : std::async(std::launch::deferred, sha256_of_file, file);
}

/// Part of the cache key, because a study may vary keys that the wanted columns depend on.
std::string signature_of(const WantedColumns& wanted) {
    std::string text =
        fmt::format("{} {} {}", wanted.with_times, wanted.not_left_over.size(), fmt::ptr(wanted.row_groups.get()));
    for (const auto& form : wanted.forms) {
        for (const WantedColumn& column : form) text += fmt::format(" {} ({})", column.name, column.unit);
    }
    return text;
}

/// Whether the array can be used as it is, without a copy.
bool is_as_wanted(const ArrayView& array, const DataSource& source) {
    const auto* form = array.shape.size() == 2 ? form_of_width(source.wanted, array.shape[1]) : nullptr;
    return source.columns.empty() && source.units.empty() &&
           (!source.wanted.is_one_column() || array.shape.size() == 1) &&
           (form == nullptr || form->size() == array.shape[1]);
}

}  // namespace

std::string InMemoryArrays::sha256_of(const std::string& dataset) const {
    const ArrayView& array = *by_dataset.at(dataset);
    return sha256(format_shape(array.shape) + sha256(as_text(array.bytes)) + columns_of(dataset));
}

InputReader::Contents InputReader::cached(const std::string& name, const std::function<Contents()>& read) {
    constexpr std::size_t max_cached = 16;  // A sweep over files must not cache them all.
    const std::scoped_lock lock(mutex_);
    if (const auto found = cache_.find(name); found != cache_.end()) return found->second;
    if (cache_.size() == max_cached) cache_.clear();
    return cache_[name] = read();
}

std::shared_ptr<InputReader> InputReader::with_arrays(InMemoryArrays arrays) {
    auto reader = std::make_shared<InputReader>(project_, project_text_, DataSupply(), std::move(arrays));
    reader->others_ = this;
    return reader;
}

InputReader::Contents InputReader::data(const Value& source, const Key& key, const Place& place,
                                        const BindContext& context) {
    const DataSource described = describe_source(source, key, place, context);
    if (others_ != nullptr && described.file != arrays_.file) return others_->data(source, key, place, context);
    if (supply_) return {.data = {shared(supply_(described.file, context.parameters))}};
    if (const auto held = arrays_.on_device.find(described.dataset); held != arrays_.on_device.end())
        return {.data = {.on_device = held->second}};
    return cached(place.key + to_toml(source) + signature_of(key.columns), [&] {
        DataReport report;
        const auto labelled = [&](Array values) {
            return LabelledData{shared(std::move(values)), std::make_shared<const DataInfo>(std::move(report.info))};
        };
        if (const auto held = arrays_.by_dataset.find(described.dataset);
            held != arrays_.by_dataset.end() && described.file == arrays_.file) {
            const ArrayView& array = *held->second;
            const std::string columns = arrays_.columns_of(held->first);
            Contents read{
                {held->first, {}, arrays_.file == InMemoryArrays::no_file ? "" : arrays_.sha256_of(held->first)}};
            if (!columns.empty() || (array.size() > 0 && !is_as_wanted(array, described))) {
                read.data = labelled(read_in_memory(array.copy(), columns, described, report));
                for (const std::string& note : report.notes) read.notes.push_back(place.key + ": " + note);
            } else if (array.element == ElementType::float32 && !key.keeps_float32) {
                read.data = {shared(widened(array))};
            } else {
                read.data = {held->second};
            }
            return read;
        }
        const auto location = project_.parent_path() / described.file;
        auto hash = start_hashing(location);
        Contents read{.data = labelled(read_data(location, described, report))};
        read.file = {described.file, location, hash.get()};
        for (const std::string& note : report.notes) read.notes.push_back(described.file + ": " + note);
        return read;
    });
}

InputReader::Contents InputReader::source_code(const Value& source, const Place& place) {
    static const Key table{.type = Key::Type::table,
                           .members = {data_table_key().member("file"), data_table_key().member("encoding")}};
    const DataSource described = [&] {
        const BindContext context{.file = project_};
        bind(table, source, place, context);
        return describe_source(source, table, place, context);
    }();
    return cached(place.key + to_toml(source), [&] {
        const auto location = project_.parent_path() / described.file;
        Contents read{.text = read_text(location, described)};
        read.file = {described.file, location, sha256_of_file(location)};
        return read;
    });
}

int InputReader::first_line_of_string(int line) const {
    const auto lines = split(project_text_, '\n');
    if (line < 1 || std::cmp_greater(line, lines.size())) return 0;
    const std::string& opening = lines[static_cast<std::size_t>(line) - 1];
    const std::size_t quotes = std::min(opening.find("'''"), opening.find(R"(""")"));
    if (quotes == std::string::npos) return 0;
    return trimmed(std::string_view(opening).substr(quotes + 3)).empty() ? line + 1 : line;
}

}  // namespace orrery
