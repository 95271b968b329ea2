#pragma once

#include "models/gross_pitaevskii/setup/setup.hpp"

namespace orrery::gp {

/// Turns formula keys into graphs. `variables` has a letter for each group that a key may use: p for ψ, r, k, t,
/// and c for the centre of a cell. An absent key is zero.
class TermReader {
public:
    TermReader(const Box& box, std::size_t components, const Parameters& parameters, const Setting& arrays);

    [[nodiscard]] Scope scope(std::string_view variables) const;
    [[nodiscard]] Term<Matrix> matrix(const Setting& key, std::string_view variables) const;
    [[nodiscard]] Term<Vector> vector(const Setting& key, std::string_view variables) const;
    [[nodiscard]] Term<Real> real(const Setting& key, std::string_view variables) const;

    /// Refuses a list that has not one entry for each component.
    void require_one_each(const Setting& list) const;

private:
    std::size_t components_;
    Scope everywhere_;
    std::map<char, Scope> groups_;
};

/// Refuses data with NaN or infinity in it.
void require_finite(const Setting& data);

}  // namespace orrery::gp
