#pragma once

#include <cstdint>
#include <functional>

/// For the stand-ins of the vendor's libraries: gives a stream work on that device memory. False if the stream or the
/// memory is not the current context's.
extern "C" bool stand_in_enqueue(void* any_stream, std::uint64_t address, std::size_t bytes,
                                 const std::function<void()>& work);
