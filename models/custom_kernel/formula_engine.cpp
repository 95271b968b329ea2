#include <fmt/format.h>

#include <algorithm>

#include "compute/device/kernel_text.hpp"
#include "compute/device/stream.hpp"
#include "models/custom_kernel/engine.hpp"

namespace orrery::custom_kernel {
namespace {

/// All arrays are concatenated in each of two buffers. One launch applies all rules from one buffer to the other.
class FormulaEngine : public Engine {
public:
    FormulaEngine(const Setup& setup, const Target& target, const State& state)
        : setup_(setup), stream_(*target.stream), real_(real_bytes(target.precision)) {
        for (const NamedArray& array : setup.arrays) starts_.push_back(starts_.back() + array.size());
        for (Buffer* buffer : {&now_, &next_}) {
            *buffer = stream_.allocate(starts_.back() * real_);
            for (std::size_t k = 0; k < setup.arrays.size(); ++k) stream_.upload(*buffer, starts_[k] * real_, state[k]);
        }
        KernelSource source{
            .text = "\nKERNEL(Reals now, Reals next, Reals constants, uint step_number) {\nuint k = GLOBAL_INDEX;\n",
            .precision = target.precision,
            .workgroup = workgroup_for(target, stream_.device())};
        std::vector<double> constants{0};  // A buffer cannot be empty.
        for (const UpdateRule& rule : setup.rules) {
            const std::size_t size = setup.arrays[rule.array].size();
            const auto leaf_text = [&](const Real& leaf) {
                return text_of(rule.operands[static_cast<std::size_t>(leaf->slot)], setup.arrays[rule.array]);
            };
            const LinearIr ir(std::array{rule.value});
            const Statements body = print_ir(ir, leaf_text, [&](std::size_t number) {
                return fmt::format("constants.at[{}u]", constants.size() + number);
            });
            std::ranges::copy(runtime_constants(ir), std::back_inserter(constants));
            source.text += fmt::format("if (k < {}u) {{\n{}next.at[{}u + k] = {};\n}}\n", size, body.text,
                                       starts_[rule.array], body.results[0]);
            groups_ = std::max(groups_, divide_up(size, source.workgroup));
        }
        source.text += "}\n";
        constants_ = stream_.allocate_from(rounded_to(target.precision, constants));
        kernel_ = stream_.device().kernel(source);
    }

    double advance(std::size_t first_step, std::size_t count) override {
        return stream_.time([&] {
            for (std::size_t step = first_step; step < first_step + count; ++step) {
                stream_.launch(kernel_, groups_,
                               {{"now", now_}, {"next", next_}, {"constants", constants_}, {"step_number", step}});
                std::swap(now_, next_);
            }
        });
    }

    Bytes values(std::size_t array) override {
        Bytes bytes(setup_.arrays[array].size() * real_);
        stream_.download(now_, starts_[array] * real_, bytes);
        return bytes;
    }

    [[nodiscard]] std::size_t buffers() const override { return setup_.arrays.size(); }
    std::pair<const Buffer*, std::size_t> place_of(std::size_t array) override { return {&now_, starts_[array]}; }
    std::pair<const Buffer*, std::size_t> next_place_of(std::size_t array) override { return {&next_, starts_[array]}; }

private:
    [[nodiscard]] std::string text_of(const Operand& operand, const NamedArray& array) const {
        const std::size_t stride = array.stride(operand.axis), last = array.shape[operand.axis] - 1;
        const std::string index = fmt::format("k / {}u % {}u", stride, last + 1);
        const auto at = [&](const std::string& place) {
            return fmt::format("now.at[{}u + ({})]", starts_[operand.array], place);
        };
        switch (operand.kind) {
        case Operand::Kind::element: return at("k");
        case Operand::Kind::before:
            return at(fmt::format("{} == 0u ? k + {}u : k - {}u", index, last * stride, stride));
        case Operand::Kind::after:
            return at(fmt::format("{} == {}u ? k - {}u : k + {}u", index, last, last * stride, stride));
        case Operand::Kind::index: return "real(" + index + ")";
        default: return "real(step_number)";
        }
    }

    const Setup& setup_;
    Stream& stream_;
    std::size_t real_, groups_ = 0;
    std::vector<std::size_t> starts_{0};
    Buffer now_, next_, constants_;
    std::shared_ptr<const Kernel> kernel_;
};

}  // namespace

std::size_t workgroup_for(const Target& target, const Device& device) {
    return std::min(target.workgroup > 0 ? target.workgroup : 256, device.limits().workgroup);
}

std::unique_ptr<Engine> make_formula_engine(const Setup& setup, const Target& target, const State& state) {
    return std::make_unique<FormulaEngine>(setup, target, state);
}

}  // namespace orrery::custom_kernel
