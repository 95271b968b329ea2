#include "app/export/output_guard.hpp"

#include <algorithm>

#include "app/project/file_references.hpp"
#include "app/results/result_inputs.hpp"
#include "app/results/result_reading.hpp"
#include "compute/system/file_marks.hpp"

namespace orrery {

namespace fs = std::filesystem;

OutputGuard::OutputGuard(const std::vector<fs::path>& outputs, bool force) {
    for (const fs::path& output : outputs) {
        stamps_[output] = file_stamp(output);
        if (stamps_[output].empty()) continue;
        if (!fs::is_regular_file(output))
            throw InputError("the output is not a file", "Choose another output.", {output});
        if (!force && !is_own(output))
            throw InputError("this file exists, and Orrery did not create it or it has changed since",
                             "Replace it with --force, or choose another output.", {output});
    }
}

OutputGuard::~OutputGuard() {
    for (const auto& [output, stamp] : stamps_) {
        if (file_stamp(output) != stamp) mark_as_own(output);
    }
}

void refuse_inputs(const std::vector<fs::path>& outputs, const std::vector<fs::path>& files,
                   const std::vector<fs::path>& results) {
    std::map<fs::path, Attributes> attributes;
    for (const fs::path& result : results) attributes[result] = read_result_header(result).attributes;
    for (const fs::path& output : outputs) {
        std::error_code absent;
        if (!fs::exists(output, absent)) continue;
        const auto is_output = [&](const fs::path& file) { return fs::equivalent(file, output, absent); };
        const auto has_read_it = [&](const auto& result) { return is_input_of(output, result.first, result.second); };
        if (std::ranges::any_of(files, is_output) || std::ranges::any_of(results, is_output) ||
            std::ranges::any_of(attributes, has_read_it))
            throw InputError("the output is also an input, and is never replaced", "Choose another output.", {output});
    }
}

std::vector<fs::path> files_named_by(const std::string& text, const fs::path& project) {
    std::vector<fs::path> files{project};
    try {
        for (const FileReference& data : file_references(parse_toml(text, project)))
            files.push_back(project.parent_path() / data.path);
    } catch (const InputError&) {
        return files;  // Invalid TOML names no files.
    }
    return files;
}

}  // namespace orrery
