#include "compute/device/snapshots.hpp"

#include <cstdint>

namespace orrery {

Snapshots::Snapshots(Stream& stream) : stream_(stream) {
    KernelSource source{.precision = Precision::float32};  // Every device has that.
    copy_ = stream.device().kernel(source.include("compute/device/kernels/snapshot.kernel"));
}

std::shared_ptr<const Readback> Snapshots::start(const Buffer& from, std::size_t offset, std::size_t bytes) {
    constexpr std::size_t word = sizeof(std::uint32_t), words_a_thread = 4;
    from.require_range(offset, bytes);
    const Buffer copy = stream_.allocate(bytes);
    stream_.launch(copy_, divide_up(bytes / word, words_a_thread * copy_->source.workgroup),
                   {{"to", copy}, {"from", from}, {"first", offset / word}, {"count", bytes / word}});
    return stream_.start_download(copy);
}

}  // namespace orrery
