#pragma once

#include <stop_token>

#include "compute/device/stream.hpp"
#include "models/step_functions/matrix/engine.hpp"
#include "models/step_functions/matrix/panels.hpp"

namespace orrery::step_functions {

constexpr std::size_t device_panel = 32;

/// Computes tiles on one stream, in as small pieces as its memory demands.
class DeviceSweep {
public:
    DeviceSweep(const Assignment& assignment, const Panels& panels, Stream& stream, std::size_t memory_bytes);

    /// After a stop the sums mean nothing.
    TileSums compute(const Tile& tile, const std::stop_token& stop);

private:
    /// Some functions, both as events and as steps.
    struct Block {
        std::size_t functions = 0, most_events = 0;  ///< Of a panel.
        Buffer events, panel_starts, steps, step_starts;
    };

    struct Piece {
        Block rows, columns;
        bool on_diagonal;
    };

    [[nodiscard]] std::size_t bytes_of(Side side, Span functions) const;
    [[nodiscard]] std::size_t piece_size(const Tile& tile) const;
    [[nodiscard]] Block upload(Side side, Span functions) const;
    Block block(Side side, Span functions);
    [[nodiscard]] std::shared_ptr<const Kernel> sweep_kernel(Term term) const;
    Buffer sweep(const Piece& piece, Term term, const Buffer& peaks, const std::stop_token& stop);
    void fetch(const Buffer& from, const Tile& tile, Span rows, Span columns, Bytes& to) const;

    Assignment job_;
    const Panels& panels_;
    Stream& stream_;
    std::size_t memory_bytes_, real_, workgroup_;
    Buffer p_;
    std::shared_ptr<const Kernel> sweep_, find_peaks_, join_;
    std::map<std::pair<Side, Span>, Block> blocks_;
    std::size_t block_bytes_ = 0;
};

}  // namespace orrery::step_functions
