#include "models/tracker/device/block.hpp"

namespace orrery::tracker {

BlockKernels::BlockKernels(const Target& target)
    : stream(*target.stream),
      precision(target.precision),
      fill_(stream.device().kernel(source().include("models/tracker/device/fill.kernel"))) {}

KernelSource BlockKernels::source() const {
    KernelSource made{.precision = precision, .workgroup = workgroup};
    made.define("RECORD_WORDS", sizeof(ScanRecord) / sizeof(Index))
        .include("compute/batch/kernels/sheet.kernel")
        .include("models/tracker/device/scan.kernel");
    return made;
}

std::vector<std::shared_ptr<const Kernel>> BlockKernels::compile(const KernelSource& common,
                                                                 const std::vector<std::string>& names) const {
    std::vector<KernelSource> sources;
    for (const std::string& name : names)
        sources.emplace_back(common).include("models/tracker/device/" + name + ".kernel");
    return stream.device().kernels(sources);
}

void BlockKernels::reserve(Buffer& buffer, std::size_t bytes) const {
    if (buffer.address() != 0 && buffer.size() >= bytes) return;
    buffer = {};
    buffer = stream.allocate(std::max(bytes, std::min(bytes + bytes / 4, stream.device().limits().buffer_bytes)));
}

void BlockKernels::fill(Buffer& buffer, std::size_t bytes, Index word) const {
    reserve(buffer, bytes);
    const std::size_t words = bytes / sizeof(Index);
    launch(fill_, divide_up<std::size_t>(words, 16),
           {{"words", buffer}, {"count", words}, {"word", std::size_t{word}}});
}

}  // namespace orrery::tracker
