#include "app/project/input_reader.hpp"

#include <future>
#include <utility>

#include "app/data/data_source.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"

namespace orrery {
namespace {

/// Beside the reading, which takes about as long. A refusal waits for that, so a very large file is left until asked.
std::future<std::string> start_hashing(const std::filesystem::path& file) {
    constexpr std::uintmax_t least_bytes = 1U << 20U, most_bytes = 200U << 20U;
    std::error_code unknown;
    const std::uintmax_t bytes = std::filesystem::file_size(file, unknown);
    return bytes >= least_bytes && bytes <= most_bytes ? std::async(sha256_of_file, file)
                                                       : std::async(std::launch::deferred, sha256_of_file, file);
}

}  // namespace

InputReader::Contents InputReader::once(const std::string& name, const std::function<Contents()>& read) {
    constexpr std::size_t most_kept = 16;  // A sweep over files must not keep them all.
    const std::scoped_lock lock(mutex_);
    if (const auto found = known_.find(name); found != known_.end()) return found->second;
    if (known_.size() == most_kept) known_.clear();
    return known_[name] = read();
}

InputReader::Contents InputReader::data(const Value& source, const Key& key, const Place& place,
                                        const BindContext& context) {
    const DataSource described = describe_source(source, key, place, context);
    if (supply_) return {.data = std::make_shared<const Array>(supply_(described.file, context.parameters))};
    return once(place.key + to_toml(source), [&] {
        if (const auto held = arrays_.by_dataset.find(described.dataset);
            held != arrays_.by_dataset.end() && described.file == arrays_.file) {
            const Array& array = *held->second;
            const std::string hash = sha256(format_shape(array.shape) + sha256(as_text(std::span(array.bytes))));
            const bool is_as_wanted = described.columns.empty() && described.factors.empty() &&
                                      (!described.one_column || array.shape.size() == 1);
            return Contents{{described.dataset, {}, hash},
                            is_as_wanted ? held->second : std::make_shared<const Array>(read_held(array, described))};
        }
        const auto location = project_.parent_path() / described.file;
        auto hash = start_hashing(location);
        DataReport report;
        Contents read{.data = std::make_shared<const Array>(read_data(location, described, report))};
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
    return once(place.key + to_toml(source), [&] {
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
