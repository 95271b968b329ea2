#pragma once

namespace orrery {

/// ThreadSanitizer cannot see the order that oneTBB and Qt make between threads. These tell it that what came before
/// `hand_over` is done by the next `take_over` of the same token. In other builds they do nothing.
void hand_over(const void* token);
void take_over(const void* token);

}  // namespace orrery
