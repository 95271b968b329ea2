#pragma once

#include "compute/arrays/dense_matrix.hpp"
#include "models/filter/trajectory_data.hpp"

/// A linear filter as matrices of numbers. Vectors are rows, so a square root R of a covariance has R'R = P.
namespace orrery::filter {

/// From so many states and measured components together, matrices beat a compiled graph.
constexpr std::size_t least_large_size = 16;

/// A covariance and its upper triangular square root, in which a direction without variance has a row of zeros.
struct Factored {
    explicit Factored(DenseMatrix given);

    DenseMatrix covariance, root;
    bool is_valid = true;  ///< Symmetric and positive semidefinite.
    bool is_definite = true;
};

/// x ← F x + noise, and z = H x + offset + noise, at one step.
struct StepMatrices {
    DenseMatrix f, f_transposed, h_transposed, offset;
    Factored q, r;
};

class LinearSystem {
public:
    /// Reads a `linear` motion. Throws InputError.
    LinearSystem(const Setting& keys, estimation::System& components, const Scope& names);

    /// Nothing unless the graphs are linear, without angles, and the same at every step.
    static std::optional<LinearSystem> of_graphs(const estimation::System& system);

    /// The entries that depend on a step's time and inputs.
    [[nodiscard]] const batch::Reals& functions() const { return functions_; }

    /// With these values of the `functions`. The matrices share nothing with this object.
    [[nodiscard]] StepMatrices at(std::span<const double> values) const;

private:
    struct Entries {
        DenseMatrix constants;
        std::vector<std::pair<std::size_t, std::size_t>> varying;  ///< Each place, and the index of its function.

        [[nodiscard]] DenseMatrix at(std::span<const double> values) const;
    };

    friend estimation::RealMatrix read_constant_root(const Setting&, const char*, const Scope&,
                                                     estimation::NoisyFunction&);

    LinearSystem() = default;
    void set(Entries& entries, std::size_t row, std::size_t column, const Real& value);
    Entries entries_of(const estimation::RealMatrix& matrix);
    Entries read(const Setting& key, std::size_t rows, std::size_t columns, const Scope& names);
    Entries read_noise(const Setting& keys, const char* matrix, const Scope& names,
                       estimation::NoisyFunction& function);

    Entries f_, q_, h_, offset_, r_;
    batch::Reals functions_;
};

/// Whether the project has a linear filter of at least `least_large_size`, with nothing that needs graphs.
bool is_large_and_linear(const Setting& keys, const Scope& names);

/// For such a project: the names of the components, and a built-in sensor.
estimation::System components_of_linear(const Setting& keys, const Scope& names);

/// Like `estimation::read_noise` for constants, but in numbers. Returns the lower triangular root.
estimation::RealMatrix read_constant_root(const Setting& keys, const char* matrix, const Scope& parameters,
                                          estimation::NoisyFunction& function);

/// Throws InputError unless Q and R are valid at each step of the data's window. Returns true if R is singular at any.
bool check_noise(const LinearSystem& linear, const estimation::System& system, const TrajectoryData& data);

}  // namespace orrery::filter
