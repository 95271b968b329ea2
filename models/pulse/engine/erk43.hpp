#pragma once

#include <array>
#include <cstdint>

#include "models/pulse/terms/symbols.hpp"

/// The order in which both engines run the stages of `erk43.kernel`.
namespace orrery::pulse {

/// Where along a step N is evaluated before a stage.
enum class Abscissa : std::uint8_t { halfway, end, none };

struct Stage {
    uint index;
    Abscissa abscissa;
    bool is_last = false;  ///< No evaluation follows, and the one before it is measured.

    [[nodiscard]] constexpr bool follows_evaluation() const { return abscissa != Abscissa::none; }
};

constexpr std::array erk43_step{Stage{stage_k1, Abscissa::none}, Stage{stage_k2, Abscissa::halfway},
                                Stage{stage_k3, Abscissa::halfway}, Stage{stage_k4, Abscissa::end},
                                Stage{stage_k5, Abscissa::end, true}};

/// Finds N(z, A) for the first step, as a step of length 0. Later steps take the k5 of the one before.
constexpr std::array first_slope{Stage{stage_load_state, Abscissa::none},
                                 Stage{stage_store_slope, Abscissa::end, true}};

}  // namespace orrery::pulse
