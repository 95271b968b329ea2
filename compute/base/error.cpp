#include "compute/base/error.hpp"

#include <utility>

namespace orrery {
namespace {

std::string compose(const std::string& cause, const std::string& hint, const Place& place) {
    std::string text;
    if (!place.file.empty()) text += place.file + (place.line > 0 ? ":" + std::to_string(place.line) : "") + ": ";
    if (!place.key.empty()) text += place.key + ": ";
    return text + cause + (hint.empty() ? "" : "\n  " + hint);
}

}  // namespace

InputError::InputError(const std::string& cause, const std::string& hint, const Place& place, Fix fix)
    : runtime_error(compose(cause, hint, place)), place_(place), cause_(cause), hint_(hint), fix_(std::move(fix)) {}

InputError InputError::at(const Place& outer) const {
    Place merged = place_.file.empty() ? outer : place_;
    merged.key = place_.key.empty() ? outer.key : place_.key;
    return {cause_, hint_, merged, fix_};
}

}  // namespace orrery
