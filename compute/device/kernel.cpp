#include "compute/device/kernel.hpp"

#include <fmt/format.h>

#include <bit>
#include <cctype>
#include <filesystem>
#include <stdexcept>

#include "compute/base/embedded.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

constexpr std::string_view keyword = "\nKERNEL(";

}  // namespace

KernelSource& KernelSource::define(std::string_view macro, std::size_t value) {
    text += fmt::format("#define {} {}u\n", macro, value);
    return *this;
}

KernelSource& KernelSource::include(std::string_view path) {
    const std::string_view included = embedded_text(path);
    if (included.find(keyword) != std::string_view::npos) name = std::filesystem::path(path).stem();
    text += included;
    return *this;
}

KernelSource& KernelSource::include_lanes(std::size_t count) {
    if (!std::has_single_bit(count) || count > 32) throw std::logic_error("lanes come in powers of two, up to 32");
    lanes = count;
    return define("LANES", count).include("compute/device/kernels/lanes.kernel");
}

Signature::Signature(std::string_view text) {
    const std::size_t found = text.find(keyword), first = found + keyword.size();
    if (found == std::string_view::npos) throw std::logic_error("a kernel text has no KERNEL(...)");
    std::size_t end = 0;
    for (const std::string& declaration : split(text.substr(first, text.find(')', first) - first), ',')) {
        const auto words = split(trimmed(declaration), ' ');
        Parameter parameter{words.front(), words.back(), 0};
        const std::size_t bytes = parameter.is_buffer() ? 8 : 4;
        parameter.offset = round_up(end, bytes);
        end = parameter.offset + bytes;
        parameters.push_back(std::move(parameter));
    }
    if (end > most_bytes) throw std::logic_error("a kernel has too many parameters");
}

std::string Signature::members() const {
    std::string text;
    for (const Parameter& parameter : parameters) text += parameter.type + " " + parameter.name + "; ";
    return text;
}

std::string Signature::arguments(std::string_view block) const {
    std::vector<std::string> names;
    for (const Parameter& parameter : parameters) names.push_back(fmt::format("{}.{}", block, parameter.name));
    return joined(names);
}

std::string with_literal_suffix(std::string_view text, std::string_view suffix) {
    std::string result;
    std::size_t done = 0;
    for (auto at = text.find("_r"); at != std::string_view::npos; at = text.find("_r", at + 2)) {
        const bool after_digit = at > 0 && std::isdigit(static_cast<unsigned char>(text[at - 1])) != 0;
        const bool in_name = at + 2 < text.size() && std::isalnum(static_cast<unsigned char>(text[at + 2])) != 0;
        if (!after_digit || in_name) continue;
        result.append(text.substr(done, at - done)).append(suffix);
        done = at + 2;
    }
    return result.append(text.substr(done));
}

std::string dialect_definitions(const KernelSource& source, bool device_has_float64, std::size_t subgroup) {
    if (source.lanes > 0 && source.workgroup % source.lanes != 0)
        throw std::logic_error("a kernel's lanes do not divide its workgroup");
    return fmt::format(
        "#define FLOAT64 {:d}\n#define WIDE_FLOAT64 {:d}\n#define WORKGROUP {}u\n#define SHARED_COMPLEXES {}\n"
        "#define LONG_ATOMICS {:d}\n#define SUBGROUP {}\n",
        source.precision == Precision::float64, device_has_float64, source.workgroup, source.shared_complexes,
        source.long_atomics, source.uses_subgroups(subgroup) ? subgroup : 0);
}

}  // namespace orrery
