#include "compute/batch/device_steps.hpp"

#include <fmt/format.h>

#include "compute/batch/listing.hpp"
#include "compute/device/kernel_text.hpp"

namespace orrery::batch {
namespace {

using Code = Listing::Code;
using Word = std::uint32_t;

enum Access : std::uint8_t { constant, draw, read_own, read_group, store, first_operation };

Word code_of(Code code, Op op = Op::sin) {
    return first_operation + static_cast<Word>(code) + static_cast<Word>(op) - static_cast<Word>(Op::sin);
}

Word as_word(std::size_t number) {
    return static_cast<Word>(number);
}

}  // namespace

DeviceSteps::DeviceSteps(const Routine& routine) {
    const Listing listing(routine, false);
    std::vector<Word> uses(listing.steps.size()), columns(listing.steps.size(), UINT32_MAX), free;
    for (const Listing::Step& step : listing.steps) {
        for (const Word input : step.inputs()) ++uses[input];
    }
    const auto write = [&](Word value, Word code, std::array<Word, 4> operands) {
        if (free.empty()) free.push_back(as_word(scratch_columns++));
        words.insert(words.end(), {code, columns[value] = free.back()});
        words.insert(words.end(), operands.begin(), operands.end());
        if (code != store) free.pop_back();
    };
    const auto read = [&](Word value) {
        const Listing::Step& leaf = listing.steps[value];
        if (leaf.op == Op::constant) {
            write(value, constant, {as_word(constants.size())});
            constants.push_back(leaf.value);
        } else {
            write(value, leaf.op == Op::noise ? draw : (leaf.op == Op::input ? read_own : read_group),
                  {as_word(port_of(leaf.slot)), as_word(column_of(leaf.slot))});
        }
    };
    for (const Word value : listing.order) {
        const Listing::Step& step = listing.steps[value];
        std::array<Word, 4> operands{};
        for (std::size_t k = 0; k < operands.size(); ++k) {
            const Word input = step.in[k < step.arity ? k : 0];
            if (columns[input] == UINT32_MAX) read(input);
            operands[k] = columns[input];
        }
        for (const Word input : step.inputs()) {
            if (--uses[input] == 0) free.push_back(columns[input]);
        }
        if (step.code == Code::output) {
            const int slot = routine.outputs[static_cast<std::size_t>(step.slot)].slot;
            write(value, store, {as_word(port_of(slot)), as_word(column_of(slot)), operands[0]});
        } else {
            write(value, step.code == Code::library ? code_of(step.code, step.op) : code_of(step.code), operands);
        }
    }
}

std::string DeviceSteps::definitions() {
    std::string text;
    for (const auto& [name, access] : {std::pair{"CONSTANT", constant},
                                       {"DRAW", draw},
                                       {"READ_OWN", read_own},
                                       {"READ_GROUP", read_group},
                                       {"STORE", store}})
        text += fmt::format("#define {} {}u\n", name, Word{access});
    text += "FUNCTION real compute(uint code, real a, real b, real c, real d) {\nswitch (code) {\n";
    const auto define = [&](Word code, const Real& value) {
        const Statements body =
            print_graph({&value, 1}, [](const Real& leaf) { return std::string(1, "abcd"[leaf->slot]); });
        text += fmt::format("case {}u: {{\n{}return {};\n}}\n", code, body.text, body.results[0]);
    };
    const Real a = cell(0, 0), b = cell(0, 1), c = cell(0, 2), d = cell(0, 3);
    for (const auto& [code, value] : {std::pair{Code::add, a + b},
                                      {Code::subtract, a - b},
                                      {Code::multiply, a * b},
                                      {Code::divide, a / b},
                                      {Code::multiply_add, b * c + a},
                                      {Code::multiply_subtract, b * c - a},
                                      {Code::subtract_product, a - b * c},
                                      {Code::negate, -a},
                                      {Code::abs, abs(a)},
                                      {Code::sqrt, sqrt(a)},
                                      {Code::floor, floor(a)},
                                      {Code::if_less, orrery::select(less(a, b), c, d)},
                                      {Code::if_less_equal, orrery::select(less_equal(a, b), c, d)},
                                      {Code::if_equal, orrery::select(equal(a, b), c, d)}})
        define(code_of(code), value);
    for (const Op op : {Op::sin, Op::cos, Op::exp, Op::log, Op::sinh, Op::tanh, Op::erf})
        define(code_of(Code::library, op), operation(op, {a}));
    for (const Op op : {Op::atan2, Op::power, Op::hypot}) define(code_of(Code::library, op), operation(op, {a, b}));
    return text + "default: break;\n}\nreturn a;\n}\n";
}

}  // namespace orrery::batch
