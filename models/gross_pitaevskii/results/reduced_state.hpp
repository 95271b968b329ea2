#pragma once

#include <string>
#include <vector>

#include "compute/grid/grid.hpp"
#include "models/gross_pitaevskii/setup/setup.hpp"
#include "models/sink.hpp"
#include "models/views/reduced_picture.hpp"

namespace orrery::gp {

/// The live pictures that take the place of `live_field` where that is too large to fetch from a GPU: ψ, and the
/// modulus of its unnormalised transform along ascending k, both with the shape (components, reduced grid). In 3-D each
/// comes a second time, under its name and `of_middle_plane`, with more points of the plane that maps show by default.
constexpr const char *reduced_field = "reduced_field", *reduced_spectrum = "reduced_spectrum",
                     *of_middle_plane = "_middle_plane";

/// Makes those pictures, of the first trajectory on a GPU's grid.
class ReducedState {
public:
    ReducedState(const Setup& setup, Stream& stream, Grid& grid, Sink& sink);

    void show_spectrum(const Field& spectrum) { show(over_k_, spectrum); }

    /// Comes last, since views take it to mean that all are there.
    void show_psi(const Field& psi) { show(over_space_, psi); }

private:
    using Pictures = std::vector<std::pair<std::string, PictureReducer>>;

    void show(const Pictures& pictures, const Field& field);

    Grid& grid_;
    Sink& sink_;
    Pictures over_space_, over_k_;
};

}  // namespace orrery::gp
