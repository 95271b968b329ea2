#pragma once

namespace orrery {

/// ThreadSanitizer cannot see the synchronisation in oneTBB and Qt. These tell it that everything before `hand_over`
/// happens before the next `take_over` of the same token. In other builds they do nothing.
void hand_over(const void* token);
void take_over(const void* token);

}  // namespace orrery
