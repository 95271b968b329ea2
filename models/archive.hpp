#pragma once

#include <functional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "compute/base/precision.hpp"

namespace orrery {

/// A solver's state: the bytes of each value, in the order in which it was visited. The layout is private to one
/// version of the program.
using SavedState = std::vector<Bytes>;

class Archive;
using VisitState = std::function<void(Archive&)>;

/// Saves or loads the values that it is given. One function thus lists an object's state for both directions:
///
///     void visit(Archive& state) { state(step_, values_, monitor_); }
///
/// It takes trivially copyable values (without pointers), objects with such a `visit`, and vectors and maps of these.
class Archive {
public:
    static SavedState save(const VisitState& visit);

    /// Throws RunError unless `visit` asks for exactly what was saved.
    static void load(SavedState saved, const VisitState& visit);

    /// True while loading: the time to rebuild whatever follows from the values that have been visited so far.
    [[nodiscard]] bool is_loading() const { return is_loading_; }

    template <class... T>
    void operator()(T&... values) {
        (transfer(values), ...);
    }

    /// For a value that is held elsewhere, as on a GPU. Saves `get()`, or loads such a value and calls `set(value)`.
    template <class Get, class Set>
    void through(Get get, Set set) {
        using T = std::remove_cvref_t<std::invoke_result_t<Get>>;
        if (is_loading_) {
            T value{};
            transfer(value);
            set(std::move(value));
        } else if constexpr (std::is_same_v<T, Bytes>) {
            parts_.push_back(get());  // Fields are large: no second copy.
        } else {
            T value = get();
            transfer(value);
        }
    }

private:
    template <class T>
    static constexpr bool has_visit = requires(T& value, Archive& state) { value.visit(state); };

    template <class T>
    static constexpr bool is_plain = std::is_trivially_copyable_v<T> && !has_visit<T>;

    Archive(SavedState parts, bool is_loading) : parts_(std::move(parts)), is_loading_(is_loading) {}

    template <class T>
    void transfer(T& value) {
        if constexpr (has_visit<T>) {
            value.visit(*this);
        } else if constexpr (is_plain<T>) {
            transfer_bytes(std::as_writable_bytes(std::span(&value, 1)));
        } else if constexpr (requires { typename T::mapped_type; }) {
            transfer_map(value);
        } else if constexpr (is_plain<typename T::value_type>) {
            if (is_loading_) value.resize(next_part().size() / sizeof(typename T::value_type));
            transfer_bytes(std::as_writable_bytes(std::span(value)));
        } else {
            value.resize(transfer_size(value.size()));
            for (auto& item : value) transfer(item);
        }
    }

    template <class Map>
    void transfer_map(Map& map) {
        std::vector<typename Map::key_type> keys;
        for (const auto& entry : map) keys.push_back(entry.first);
        transfer(keys);
        if (is_loading_) map.clear();
        for (const auto& key : keys) transfer(map[key]);
    }

    std::size_t transfer_size(std::size_t size);
    void transfer_bytes(std::span<std::byte> bytes);
    Bytes& next_part();

    SavedState parts_;
    std::size_t next_ = 0;
    bool is_loading_;
};

/// Throws RunError, for loaded values that cannot belong to this run.
[[noreturn]] void reject_checkpoint();

}  // namespace orrery
