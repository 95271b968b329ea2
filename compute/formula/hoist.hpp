#pragma once

#include <memory>
#include <span>
#include <vector>

#include "compute/formula/graph.hpp"

namespace orrery {

class LinearIr;

/// A graph with all that the host can compute beforehand, in float64, taken out of it.
struct Hoisted {
    /// What is left for each point. Its `table` and `uniform` leaves count into the two lists below.
    std::vector<Real> outputs;
    std::vector<Real> tables;   ///< These depend on the point alone.
    std::vector<Real> scalars;  ///< These on the call's uniforms alone.

    explicit Hoisted(std::span<const Real> graph);

    [[nodiscard]] std::vector<double> scalar_values(std::span<const double> uniforms) const;

private:
    std::shared_ptr<const LinearIr> scalar_code_;
};

/// A graph of uniforms alone, as a function that the host calls.
class HostFunction {
public:
    explicit HostFunction(const Real& value) : graph_(std::span(&value, 1)) {}

    double operator()(std::span<const double> uniforms) const {
        return graph_.scalars.empty() ? graph_.outputs[0]->value : graph_.scalar_values(uniforms)[0];
    }

private:
    Hoisted graph_;
};

}  // namespace orrery
