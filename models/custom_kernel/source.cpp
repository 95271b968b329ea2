#include "models/custom_kernel/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "compute/base/text.hpp"
#include "models/custom_kernel/engine.hpp"

namespace orrery::custom_kernel {
namespace {

[[noreturn]] void refuse_at(const Setting& source, int line, const std::string& cause, const std::string& hint) {
    Place place = source.place;
    place.source_line = line;
    if (line > 0 && source.first_line > 0) place.line = source.first_line + line - 1;
    const std::string name = source.file.empty() ? "the source" : source.file;
    throw InputError(fmt::format("{}{}: {}", line > 0 ? fmt::format("line {} of ", line) : "", name, cause), hint,
                     place);
}

bool is_word_character(unsigned char c) {
    return std::isalnum(c) != 0 || c == '_';
}

std::set<std::string> words_in(std::string text) {
    std::ranges::replace_if(text, std::not_fn(is_word_character), ' ');
    const auto words = split(text, ' ');
    return {words.begin(), words.end()};
}

/// The name of the preprocessor directive, if `text` follows a `#`.
std::string_view directive_in(std::string_view text) {
    while (!text.empty() && !is_word_character(static_cast<unsigned char>(text[0])) && text[0] != '\n') {
        const std::size_t comment_end = text.starts_with("/*") ? text.find("*/", 2) : std::string_view::npos;
        text.remove_prefix(comment_end == std::string_view::npos ? 1 : comment_end + 2);
    }
    return text.substr(0, static_cast<std::size_t>(std::ranges::find_if_not(text, is_word_character) - text.begin()));
}

/// The compiler's first error message, without its file and line prefix.
std::string first_error(const std::string& log) {
    for (const std::string& line : split(log, '\n')) {
        if (lower_case(line).find("error") == std::string::npos) continue;
        const std::size_t first = line.find(": "), second = line.find(": ", first + 1);
        return std::string(
            trimmed(line.substr(first == std::string::npos || second == std::string::npos ? 0 : second + 2)));
    }
    return std::string(trimmed(log));
}

}  // namespace

// Every token that could begin a directive counts, even in a comment or a string: only a compiler can tell those apart.
void refuse_includes(const Setting& source) {
    const std::string& written = source.text();
    std::string text;
    std::vector<int> lines;
    for (std::size_t at = 0, line = 1; at < written.size(); ++at) {
        const std::size_t next = written[at] == '\\' ? written.find_first_not_of(" \t\r\f\v", at + 1) : at;
        if (next != at && next != std::string::npos && written[next] == '\n') {
            at = next;  // A line continuation.
        } else {
            text += written[at];
            lines.push_back(static_cast<int>(line));
        }
        line += written[at] == '\n' ? 1 : 0;
    }
    for (std::size_t at = 0; at < text.size(); ++at) {
        const std::string_view rest = std::string_view(text).substr(at);
        if (rest[0] == '\0' || rest[0] == '\r')
            refuse_at(source, lines[at], "it contains a control character", "Save it as plain text in UTF-8.");
        if (!rest.starts_with('#') && !rest.starts_with("%:") &&
            !rest.starts_with("?"
                              "?="))
            continue;
        const std::string_view directive = directive_in(rest);
        if (directive.starts_with("include") || directive == "import" || directive == "embed")
            refuse_at(source, lines[at], "source cannot #include files",
                      "Paste in what it needs. Mathematical functions need no header.");
    }
}

CompiledSource::CompiledSource(const Setup& setup, Device& device, const Target& target) {
    const Setting& key = *setup.source_for(device.info().backend);
    const std::set<std::string> words = words_in(key.text());
    KernelSource source{.text = "\nKERNEL(",
                        .name = "user_source",
                        .precision = target.precision,
                        .workgroup = workgroup_for(target, device)};
    UserSource& user = source.user;
    user.text = key.text();
    for (std::size_t k = 0; k < setup.arrays.size(); ++k) {
        const NamedArray& array = setup.arrays[k];
        groups = std::max(groups, divide_up(array.size(), source.workgroup));
        for (const bool is_next : {false, true}) {
            const std::string name = array.name + (is_next ? "_next" : "");
            if (!words.contains(name)) continue;
            source.text += fmt::format("Reals buffer{}, ", bindings.size());
            bindings.push_back({k, is_next});
            user.arrays.push_back(name);
        }
        user.constants.emplace_back(array.name + "_size", array.size());
        for (std::size_t axis = 0; axis < array.shape.size(); ++axis)
            user.constants.emplace_back(fmt::format("{}_n{}", array.name, axis), array.shape[axis]);
    }
    source.text += "Reals parameters, uint step_number)";
    for (const auto& [name, value] : setup.parameters) {
        if (!words.contains(name)) continue;
        user.parameters.push_back(name);
        parameters.push_back(value);
    }
    if (bindings.size() > UserSource::max_arrays)
        refuse_at(key, 0, fmt::format("it uses {} arrays, counting each NAME_next", bindings.size()),
                  fmt::format("Use at most {}: join some along a new axis.", UserSource::max_arrays));
    try {
        kernel = device.kernel(source);
    } catch (const CompilerError& error) {
        const bool is_cuda = device.info().backend == "cuda";
        refuse_at(
            key, error.source_line, first_error(error.what()),
            error.source_line > 0
                ? "Fix the source. The compiler said:\n" + abridged(trimmed(error.what()), 1000)
                : fmt::format("The source must define `{}`, and no array or parameter may have the name of a keyword.",
                              is_cuda ? "__device__ void update(ARGUMENTS)" : "void main()"));
    }
}

}  // namespace orrery::custom_kernel
