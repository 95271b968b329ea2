// Prints a launch's instructions for `visit.kernel`.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "models/pulse/device/launch_plan.hpp"

namespace orrery::pulse {
namespace {

#define ORRERY_STATEMENT(name, statement) static_cast<const char*>(statement),
constexpr std::array opcode_statements{ORRERY_PULSE_OPCODES(ORRERY_STATEMENT)};
#undef ORRERY_STATEMENT

std::string statement_of(Opcode opcode) {
    const auto index = static_cast<std::size_t>(opcode);
    if (index < opcode_statements.size()) return opcode_statements[index];
    return fmt::format("{}(for_term(site, a, b, abscissa + c));", term_table.at(index - opcode_statements.size()).name);
}

/// Empty if it has none.
std::string factor_expression(const LaunchPlan::Instruction& instruction) {
    if (instruction.opcode == Opcode::scale)
        return fmt::format("complex(tables.at[{}u + {}u * TIMES + TIME], 0.0_r)", instruction.c, instruction.a);
    const bool has_factor = instruction.opcode == Opcode::multiply || instruction.opcode == Opcode::untwiddle;
    return has_factor ? fmt::format("FACTOR({}u)", instruction.c) : "";
}

/// Pointwise instructions that follow each other share a loop, in which the compiler keeps a sample in registers.
///
/// A launch with a thread for each sample leaves the device idle, and lasts as long as its chain of loads, barriers and
/// arithmetic. So it asks for its rows and factors all at once at the start, and waits for memory only once.
///
/// A launch with many transforms is a loop around one, since the time to compile grows faster than the text.
class VisitPrinter {
public:
    explicit VisitPrinter(const LaunchPlan::Launch& launch)
        : loads_early_(launch.axis->tile.lines * launch.axis->plan.length <= launch.axis->tile.workgroup),
          shares_transform_(
              std::ranges::count(launch.instructions, Opcode::transform, &LaunchPlan::Instruction::opcode) > 2) {}

    void add(const LaunchPlan::Instruction& instruction) {
        const auto [opcode, a, b, c] = instruction;
        if (opcode == Opcode::transform && shares_transform_) {
            add_for_tile(fmt::format(" first_row = {}u; row_count = {}u; is_inverse = {}u;", a, b, c));
            cases_ += fmt::format(" case {}u: {{{} }} break;", turns_++, std::exchange(instructions_, {}));
            return;
        }
        const std::string text = fmt::format(" {{ uint a = {}u; uint b = {}u; uint c = {}u; {}{} }}", a, b, c,
                                             factor_declaration(instruction), statement_of(opcode));
        if (opcode <= Opcode::reduce) {
            add_for_tile(text);
        } else {
            (opcode == Opcode::load && loads_early_ ? early_rows_ : pointwise_) += text;
        }
    }

    void add_for_tile(const std::string& text) {
        if (!pointwise_.empty()) instructions_ += fmt::format(" FOR_SITES({})", std::exchange(pointwise_, {}));
        instructions_ += text;
    }

    std::string finish() {
        add_for_tile("\n");
        std::string declarations, loads;
        for (std::size_t k = 0; k < early_factors_.size(); ++k) {
            declarations += fmt::format(" Complex early{} = complex(0.0_r, 0.0_r);", k);
            loads += fmt::format(" early{} = {};", k, early_factors_[k]);
        }
        loads += early_rows_;
        if (shares_transform_) instructions_.insert(0, fmt::format(" BEFORE_TRANSFORMS({}u,{})", turns_, cases_));
        return fmt::format("#define EARLY_LOADS{}{}\n#define INSTRUCTIONS{}", declarations,
                           loads.empty() ? "" : " FOR_SITES(" + loads + ")", instructions_);
    }

private:
    std::string factor_declaration(const LaunchPlan::Instruction& instruction) {
        constexpr std::size_t most_in_registers = 4;
        const std::string factor = factor_expression(instruction);
        if (factor.empty()) return "";
        const auto index = static_cast<std::size_t>(std::ranges::find(early_factors_, factor) - early_factors_.begin());
        if (!loads_early_ || index == most_in_registers) return fmt::format("Complex factor = {}; ", factor);
        if (index == early_factors_.size()) early_factors_.push_back(factor);
        return fmt::format("Complex factor = early{}; ", index);
    }

    bool loads_early_, shares_transform_;
    std::size_t turns_ = 0;
    std::vector<std::string> early_factors_;
    std::string early_rows_, pointwise_, instructions_, cases_;
};

}  // namespace

KernelSource LaunchPlan::source_of(const Launch& launch, const DeviceLayout& layout) const {
    KernelSource kernel = launch.axis->source;
    VisitPrinter printer(launch);
    for (const Instruction& instruction : launch.instructions) printer.add(instruction);
    if (launch.instructions.back().opcode == Opcode::reduce) layout.add_reductions(kernel);
    const bool ends_attempt = controls_steps && &launch == &launches.back();
    if (ends_attempt) {
        layout.add_step_control(kernel.include("compute/device/kernels/last_group.kernel"), ionises);
        printer.add_for_tile(fmt::format(" end_attempt(site, partials, directory, {}u, {}u);",
                                         reducing_groups[slot_size], reducing_groups[slot_peak]));
    }
    kernel.define("SKIPS_IDLE_SHOTS", skips_idle_shots ? 1 : 0).text += printer.finish();
    kernel.include("models/pulse/device/visit.kernel");
    if (ends_attempt) kernel.name = "visit_and_control";
    return kernel;
}

}  // namespace orrery::pulse
