#include "compute/arrays/device_array.hpp"

#include <fmt/format.h>

#include <functional>
#include <numeric>

#include "compute/choice.hpp"
#include "compute/device/stream.hpp"

namespace orrery {

std::size_t DeviceArray::size() const {
    return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

Buffer DeviceArray::buffer() const {
    auto memory = std::make_shared<Allocation>();
    memory->address = address;
    memory->bytes = bytes();
    return {std::move(memory), bytes()};
}

bool has_device_arrays(const Stream* stream) {
    return stream != nullptr && stream->device().info().backend == "cuda";
}

void copy_on_device(Stream& stream, const DeviceArray& from, const DeviceArray& to) {
    const auto is_single = [](const DeviceArray& array) { return array.precision == Precision::float32; };
    const KernelSource source{
        .text = fmt::format("\nKERNEL({} from, {} to, uint count, uint spread) {{\nuint k = GLOBAL_INDEX;\n"
                            "if (k < count) to.at[k] = k % spread == 0u ? {}(from.at[k / spread]) : 0.0_r;\n}}\n",
                            is_single(from) ? "Reals" : "Wides", is_single(to) ? "Reals" : "Wides",
                            is_single(to) ? "real" : "wide"),
        .name = "copy",
        .precision = Precision::float32,
        .workgroup = 256};
    const std::size_t count = to.bytes() / real_bytes(to.precision);
    stream.launch(stream.device().kernel(source), divide_up(count, source.workgroup),
                  {{"from", from.buffer()},
                   {"to", to.buffer()},
                   {"count", count},
                   {"spread", std::size_t{to.is_complex && !from.is_complex ? 2U : 1U}}});
}

void download(const DeviceArray& from, std::span<std::byte> to) {
    Device& device = open_device(choose_device({.backend = "cuda", .index = from.device}).device);
    device.wait_for_all_streams();
    device.lend_stream()->download(from.buffer(), 0, to);
}

}  // namespace orrery
