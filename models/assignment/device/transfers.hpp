#pragma once

#include "compute/base/error.hpp"
#include "compute/device/stream.hpp"
#include "compute/target.hpp"

namespace orrery::assignment {

template <class T>
Buffer uploaded(Stream& stream, const std::vector<T>& values) {
    if (values.size() >= UINT32_MAX) throw DeviceMemoryError("the problem has more than 2^32 entries");
    return stream.allocate_from(std::as_bytes(std::span(values)));
}

template <class T>
std::vector<T> downloaded(Stream& stream, const Buffer& buffer) {
    std::vector<T> values(buffer.size() / sizeof(T));
    stream.download(buffer, 0, std::as_writable_bytes(std::span(values)));
    return values;
}

/// Launches the passes of one kernel over the same buffers.
class KernelPasses {
public:
    KernelPasses(const Target& target, KernelSource source, const char* path) : stream_(*target.stream) {
        if (target.workgroup > 0) source.workgroup = std::min(target.workgroup, stream_.device().limits().workgroup);
        workgroup_ = source.workgroup;
        kernel_ = stream_.device().kernel(source.include(path));
    }

    void launch(std::size_t threads, std::vector<KernelArgument> own) const {
        own.insert(own.end(), arguments.begin(), arguments.end());
        stream_.launch(kernel_, divide_up(threads, workgroup_), own);
    }

    void launch_in_parts(std::size_t threads, std::vector<KernelArgument> own, const ThreadLoop& loop) const {
        own.insert(own.end(), arguments.begin(), arguments.end());
        stream_.launch_in_parts(kernel_, divide_up(threads, workgroup_), std::move(own), loop);
    }

    std::vector<KernelArgument> arguments;

private:
    Stream& stream_;
    std::size_t workgroup_;
    std::shared_ptr<const Kernel> kernel_;
};

}  // namespace orrery::assignment
