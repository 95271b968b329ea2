#pragma once

#include "compute/batch/column_buffer.hpp"
#include "models/tracker/gating.hpp"

namespace orrery::tracker {

/// What the host and the kernels tell each other about one scan of a block. `scan.kernel` names the same words.
struct ScanRecord {
    Index first_detection = 0, detections = 0, first_cell = 0;

    /// Set when the scan before has ended well. The kernels of a scan that is not reached change nothing that is kept.
    Index is_reached = 0, tracks = 0, next_id = 0, output_start = 0;

    Index pairs = 0, has_large_cluster = 0, has_wide_gate = 0;
    Index tracks_after = 0, next_id_after = 0, confirmed = 0, failed = 0, first_failed = no_index;
};

/// Launches the tracker's kernels, each with a thread for each item.
class BlockKernels {
public:
    /// Small, so that some ten thousand tracks fill a large card.
    static constexpr std::size_t workgroup = 64;

    explicit BlockKernels(const Target& target);

    /// A text with what the kernels share.
    [[nodiscard]] KernelSource source() const;

    /// The kernels of these names in this folder, each after the text `common`.
    [[nodiscard]] std::vector<std::shared_ptr<const Kernel>> compile(const KernelSource& common,
                                                                     const std::vector<std::string>& names) const;

    void launch(const std::shared_ptr<const Kernel>& kernel, std::size_t threads,
                const std::vector<KernelArgument>& arguments) const {
        stream.launch(kernel, divide_up(threads, workgroup), arguments);
    }

    /// Makes the buffer anew if it is too small.
    void reserve(Buffer& buffer, std::size_t bytes) const;

    /// The same, and sets that many bytes of it to a repeated word.
    void fill(Buffer& buffer, std::size_t bytes, Index word) const;

    template <class T>
    void upload(Buffer& buffer, std::span<const T> values) const {
        reserve(buffer, values.size_bytes());
        stream.upload(buffer, 0, std::as_bytes(values));
    }

    Stream& stream;
    Precision precision;

private:
    std::shared_ptr<const Kernel> fill_;
};

}  // namespace orrery::tracker
