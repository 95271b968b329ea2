#include "app/api/arrays.hpp"

#include <dlpack/dlpack.h>
#include <fmt/format.h>

#include "app/api/calls.hpp"
#include "app/data/formats/formats.hpp"

namespace orrery::api {
namespace {

constexpr std::size_t max_dimensions = 32;

/// By `ElementType`.
constexpr std::array<DLDataType, 5> tensor_types{
    {{kDLFloat, 32, 1}, {kDLFloat, 64, 1}, {kDLComplex, 64, 1}, {kDLComplex, 128, 1}, {kDLInt, 64, 1}}};

void require_rank(std::size_t rank) {
    if (rank > max_dimensions) throw InputError(fmt::format("the array has {} dimensions", rank), "The maximum is 32.");
}

ElementType element_of(DLDataType type) {
    const auto found = std::ranges::find_if(tensor_types, [&](DLDataType known) {
        return known.code == type.code && known.bits == type.bits && known.lanes == type.lanes;
    });
    if (found == tensor_types.end())
        throw InputError(
            fmt::format("the array has elements of {} bits and DLPack's type code {}", type.bits, type.code),
            "Convert it to float32 or float64.");
    return static_cast<ElementType>(found - tensor_types.begin());
}

Shape contiguous_shape(const DLTensor& tensor) {
    require_rank(static_cast<std::size_t>(tensor.ndim));
    Shape shape(tensor.shape, tensor.shape + tensor.ndim);
    for (std::size_t axis = 0; axis < shape.size() && tensor.strides != nullptr && count_of(shape) > 0; ++axis) {
        if (shape[axis] > 1 && std::cmp_not_equal(tensor.strides[axis], count_of(std::span(shape).subspan(axis + 1))))
            throw InputError("the array is not contiguous in C order", "Give a contiguous copy of it.");
    }
    return shape.empty() ? Shape{1} : shape;
}

}  // namespace

ArrayView view_of(const orrery_array& array) {
    if (array.type < ORRERY_FLOAT32 || array.type > ORRERY_INT64)
        throw InputError(fmt::format("the array has type {}, which is not numeric", array.type),
                         "Use a numeric type such as ORRERY_FLOAT64.");
    require_rank(array.rank);
    Shape shape{1};
    if (array.rank > 0) shape.assign(non_null(array.shape, "shape"), array.shape + array.rank);
    double bytes = 16;
    for (const std::size_t extent : shape) bytes *= static_cast<double>(extent);
    if (bytes > 1e6) require_data_memory(bytes);
    return {static_cast<ElementType>(array.type), std::move(shape),
            bytes > 0 ? non_null(array.data, "data") : array.data};
}

std::variant<ArrayView, DeviceArray> view_of(const DLManagedTensor& tensor) {
    const DLTensor& own = tensor.dl_tensor;
    const ElementType element = element_of(own.dtype);
    const Shape shape = contiguous_shape(own);
    const std::byte* const data = static_cast<const std::byte*>(own.data) + own.byte_offset;
    const DLDeviceType place = own.device.device_type;
    if (place == kDLCPU || place == kDLCUDAHost || count_of(shape) == 0)
        return view_of({data, static_cast<int>(element), shape.size(), shape.data()});
    if (place != kDLCUDA && place != kDLCUDAManaged)
        throw InputError(fmt::format("the array is on a device of DLPack's type {}", static_cast<int>(place)),
                         "Move it to the host or to a CUDA device.");
    if (element == ElementType::int64)
        throw InputError("the array on the device holds integers", "Convert it to float64.");
    const bool is_single = element == ElementType::float32 || element == ElementType::complex64;
    return DeviceArray{own.device.device_id, reinterpret_cast<std::uint64_t>(data),
                       is_single ? Precision::float32 : Precision::float64, is_complex(element), shape};
}

Array download(const DeviceArray& array) {
    require_data_memory(2 * static_cast<double>(array.bytes()));
    Array copy(array.is_complex ? complex_element(array.precision) : real_element(array.precision), array.shape);
    orrery::download(array, copy.bytes);
    return copy;
}

DLManagedTensor* export_tensor(const LiveArray& array, std::shared_ptr<void> owner) {
    struct Export {
        std::shared_ptr<void> owner;
        std::vector<std::int64_t> shape;
        DLManagedTensor tensor{.dl_tensor = {.device = {kDLCPU, 0}}};
    };
    auto* const made = new Export{std::move(owner), {array.shape.begin(), array.shape.end()}};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): DLPack gives a device's address as a pointer.
    void* const data = array.on_device ? reinterpret_cast<void*>(array.on_device->address) : array.host;
    made->tensor = {{.data = data,
                     .device = array.on_device ? DLDevice{kDLCUDA, array.on_device->device} : DLDevice{kDLCPU, 0},
                     .ndim = static_cast<int>(array.shape.size()),
                     .dtype = tensor_types.at(static_cast<std::size_t>(array.element)),
                     .shape = made->shape.data()},
                    made,
                    [](DLManagedTensor* tensor) { delete static_cast<Export*>(tensor->manager_ctx); }};
    return &made->tensor;
}

}  // namespace orrery::api
