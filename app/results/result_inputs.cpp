#include "app/results/result_inputs.hpp"

#include <algorithm>

#include "compute/system/file_marks.hpp"
#include "compute/system/files.hpp"

namespace orrery {

namespace fs = std::filesystem;

std::vector<StoredInput> inputs_of(const Attributes& attributes) {
    std::vector<StoredInput> inputs;
    for (const std::string& line : attributes.inputs) {
        if (const std::size_t gap = line.find("  "); gap != std::string::npos)
            inputs.push_back({line.substr(0, gap), line.substr(gap + 2)});
    }
    return inputs;
}

std::optional<std::string> hash_of_input(const Attributes& attributes, const fs::path& name) {
    const std::string ending = StoredInput{.name = name}.line();
    for (const std::string& line : attributes.inputs) {
        if (line.ends_with(ending) && line.find(' ') == line.size() - ending.size())
            return line.substr(0, line.size() - ending.size());
    }
    return std::nullopt;
}

std::vector<fs::path> files_named_like(const StoredInput& input, const fs::path& result) {
    std::vector<fs::path> files;
    for (fs::path folder = fs::absolute(result).lexically_normal(); folder.has_relative_path();)
        files.push_back((folder = folder.parent_path()) / input.name);
    files.emplace_back(input.name);
    std::erase_if(files, [](const fs::path& file) {
        std::error_code absent;
        return !fs::is_regular_file(file, absent);
    });
    return files;
}

bool is_input_of(const fs::path& file, const fs::path& result, const Attributes& attributes) {
    std::error_code absent;
    const std::vector<StoredInput> inputs = inputs_of(attributes);
    if (inputs.empty() || !fs::is_regular_file(file, absent)) return false;
    const auto has_its_name = [&](const StoredInput& input) {
        return fs::path(input.name).filename() == file.filename() ||
               fs::path(input.name).filename() == fs::canonical(file, absent).filename();
    };
    const auto leads_to_it = [&](const StoredInput& input) {
        return std::ranges::any_of(files_named_like(input, result),
                                   [&](const fs::path& named) { return fs::equivalent(named, file, absent); });
    };
    // An unchanged export can only have been an input with its present contents. One with a different name is not worth
    // hashing.
    const bool is_export = is_own(file);
    if (is_export && std::ranges::none_of(inputs, has_its_name)) return false;
    if (!is_export && std::ranges::any_of(inputs, leads_to_it)) return true;
    try {
        return std::ranges::count(inputs, sha256_of_file(file), &StoredInput::sha256) > 0;
    } catch (const std::system_error&) {
        return false;
    }
}

}  // namespace orrery
