#pragma once

#include "models/model.hpp"

/// A user-defined update of arrays, given as formulas or as GPU source.
namespace orrery::custom_kernel {

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters);
Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& parameters);

/// A value that a formula reads for each element.
struct Operand {
    enum class Kind : std::uint8_t { element, before, after, index, step_number };

    Kind kind;
    std::size_t array = 0, axis = 0;
};

/// The new value of each element of an array. An `Op::input` leaf with slot k reads `operands[k]`.
struct UpdateRule {
    std::size_t array;
    Real value;
    std::vector<Operand> operands;
};

struct NamedArray {
    std::string name;
    Shape shape;
    Setting::Data data;  ///< Null if the initial values come from `fill`.
    UpdateRule fill;
    std::shared_ptr<const DeviceArray> on_device;  ///< In place of `data`.

    [[nodiscard]] std::size_t size() const { return count_of(shape); }
    [[nodiscard]] Precision data_precision() const {
        return data->element == ElementType::float32 ? Precision::float32 : Precision::float64;
    }

    /// The distance, in elements, between neighbours along an axis.
    [[nodiscard]] std::size_t stride(std::size_t axis) const { return count_of(std::span(shape).subspan(axis + 1)); }
};

struct Setup {
    Setup(Setting given, const Parameters& given_parameters);

    /// The key that holds the source for a backend, or null.
    [[nodiscard]] const Setting* source_for(const std::string& backend) const;

    /// The number of steps taken before a frame. Frames count from 0.
    [[nodiscard]] std::size_t step_of_frame(std::size_t frame) const { return divide_up((frame + 1) * steps, saves); }

    Setting keys;
    std::vector<std::pair<std::string, double>> parameters;
    std::vector<NamedArray> arrays;
    std::vector<UpdateRule> rules;
    std::size_t steps, saves;
};

std::unique_ptr<Solver> make_solver(const Setup& setup, const Target& target, Sink& sink);
std::unique_ptr<OnlineSolver> make_online_solver(const Setup& setup, const OnlineContext& context);

}  // namespace orrery::custom_kernel
