#pragma once

#include "models/filter/particles/cloud.hpp"

namespace orrery::filter {

/// The sheets in which one thread, or the device, takes some trajectories through a leg.
class Block {
public:
    Block(const Programs& programs, std::size_t trajectories, std::size_t leg_steps);

    /// Columns that a trajectory has for each step of a leg.
    static std::size_t columns_a_step(const Programs& programs);

    [[nodiscard]] std::size_t capacity() const { return carried_.capacity(); }

    /// `leg_totals` gets those of each step of the leg.
    void run(Wave& wave, Range trajectories, const Leg& leg, double* leg_totals);

private:
    void load(const Wave& wave, const Leg& leg);
    void load_signals();
    [[nodiscard]] PortList ports_at(std::size_t step) const;
    void go_forwards(Wave& wave);
    void unload(Wave& wave, const Leg& leg, double* leg_totals) const;

    const Programs& programs_;
    const Setup& setup_;
    const Columns& columns_;
    batch::ColumnBuffer carried_, measured_, truth_, signals_, beliefs_, record_, totals_;
    std::optional<Cloud> cloud_;

    Range trajectories_, steps_;
    std::size_t row_ = 0;                    ///< Of the first trajectory in its wave.
    std::optional<std::size_t> signals_at_;  ///< The first step of the shared signals in the sheet.
};

}  // namespace orrery::filter
