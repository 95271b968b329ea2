#include "models/archive.hpp"

#include <algorithm>

#include "compute/base/copy.hpp"
#include "compute/base/error.hpp"

namespace orrery {

void reject_checkpoint() {
    throw RunError("the checkpoint does not fit the project; start again with --force");
}

SavedState Archive::save(const VisitState& visit) {
    Archive archive({}, false);
    visit(archive);
    return std::move(archive.parts_);
}

void Archive::load(SavedState saved, const VisitState& visit) {
    Archive archive(std::move(saved), true);
    visit(archive);
    if (archive.next_ != archive.parts_.size()) reject_checkpoint();
}

Bytes& Archive::next_part() {
    if (next_ == parts_.size()) reject_checkpoint();
    return parts_[next_];
}

std::size_t Archive::transfer_size(std::size_t size) {
    transfer(size);
    return size;
}

void Archive::transfer_bytes(std::span<std::byte> bytes) {
    if (!is_loading_) {
        parts_.emplace_back(bytes.begin(), bytes.end());
        return;
    }
    const Bytes part = std::move(next_part());
    if (part.size() != bytes.size()) reject_checkpoint();
    bulk_copy(part, bytes.begin());
    ++next_;
}

}  // namespace orrery
