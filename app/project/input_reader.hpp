#pragma once

#include <mutex>

#include "app/project/project.hpp"

namespace orrery {

/// Reads and caches the files that a project names, so that a study's points share them. Thread-safe.
class InputReader {
public:
    struct Contents {
        InputFile file;
        LabelledData data;
        std::string text;
        std::vector<std::string> notes;
    };

    /// `project_text` is the text as in the file, before any overrides.
    InputReader(std::filesystem::path project, std::string project_text, DataSupply supply, InMemoryArrays arrays = {})
        : project_(std::move(project)),
          project_text_(std::move(project_text)),
          supply_(std::move(supply)),
          arrays_(std::move(arrays)) {}

    /// A reader for these arrays, which leaves everything else to this one. It must not outlive it.
    [[nodiscard]] std::shared_ptr<InputReader> with_arrays(InMemoryArrays arrays);

    Contents data(const Value& source, const Key& key, const Place& place, const BindContext& context);

    /// Reads kernel source from a `{ file = … }` table.
    Contents source_code(const Value& source, const Place& place);

    /// The project line on which the contents of a multi-line string start, given the line of its opening quotes. 0 for
    /// other strings.
    [[nodiscard]] int first_line_of_string(int line) const;

private:
    Contents cached(const std::string& name, const std::function<Contents()>& read);

    std::filesystem::path project_;
    std::string project_text_;
    DataSupply supply_;
    InMemoryArrays arrays_;
    InputReader* others_ = nullptr;
    std::mutex mutex_;
    std::map<std::string, Contents> cache_;
};

}  // namespace orrery
