#include "models/gross_pitaevskii/results/stored_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compute/grid/grid.hpp"
#include "compute/system/machine.hpp"
#include "models/gross_pitaevskii/results/integrals.hpp"
#include "models/gross_pitaevskii/results/reduced_state.hpp"
#include "models/gross_pitaevskii/solver.hpp"
#include "models/settings/units.hpp"

namespace orrery::gp {
namespace {

using Number = std::complex<double>;

/// A part of the array that a reduced picture stands for.
struct Reduced {
    std::shared_ptr<const Array> picture;
    Shape shape;
    Slab slab;

    [[nodiscard]] Array values() const { return without_leading(sliced_as(*picture, shape, slab), 1); }
};

/// One component of one frame, in a trajectory or in the mean.
class State {
public:
    State(const StoredRun& run, const ResultReader& result, const Indices& index)
        : run_(run), result_(result), frame_(index[0]), trajectory_(index[1]), component_(index[2]) {}

    /// The picture in which a GPU sent this part of what `dataset` would store. Null if it comes from elsewhere.
    [[nodiscard]] std::optional<Reduced> reduced(const std::string& dataset, const Slab& part) const {
        const bool is_stored =
            frame_ != live_frame && run_.trajectories == 1 && (run_.has(dataset) || run_.has("mean_field"));
        if (trajectory_ != 0 || is_stored || picture() || !picture(reduced_field)) return std::nullopt;
        const std::string name = dataset == "momentum_density" ? reduced_spectrum : reduced_field;
        Reduced found{nullptr, Box{run_.points}.shape(), within({component_}, part)};
        found.shape.insert(found.shape.begin(), run_.components);
        const bool is_middle_plane = part.size() == 3 && part[0].count == 1 && part[0].first == run_.points[2] / 2;
        if (is_middle_plane) {
            found.shape[1] = 1;
            found.slab[1] = {};
        }
        found.picture = picture(is_middle_plane ? name + of_middle_plane : name);
        return found;
    }

    [[nodiscard]] Array field(const Slab& part) const {
        if (const auto now = reduced("mean_field", part)) return now->values();
        if (is_mean() && run_.has("mean_field")) return stored("mean_field", part);
        return averaged([&](std::size_t m) { return psi(m, part, "mean_field"); }, 0);
    }

    [[nodiscard]] Array density(const Slab& part) const {
        if (const auto now = reduced("density", part)) return squared(now->values(), 1);
        if (takes_stored("density")) return stored("density", part);
        return averaged([&](std::size_t m) { return squared(psi(m, part, "density"), 1); },
                        half_quantum() / box().volume_element());
    }

    [[nodiscard]] Array momentum_density(const Slab& part) const {
        if (const auto now = reduced("momentum_density", part))
            return squared(now->values(), momentum_density_scale(box()));
        if (takes_stored("momentum_density")) return stored("momentum_density", part);
        const Box box = this->box();
        if (64 * static_cast<double>(box.point_count()) > static_cast<double>(memory_limit_bytes()) / 2)
            throw InputError("this field is too large to transform here", "Add `momentum_density` to `store`.");
        Grid grid({}, box.points, 1);
        const auto of_trajectory = [&](std::size_t m) {
            const Array spectrum = transformed(grid, box, psi(m, whole(box.shape()), "momentum_density"));
            return squared(sliced(spectrum, part), momentum_density_scale(box));
        };
        return averaged(of_trajectory, half_quantum() / box.k_element());
    }

private:
    [[nodiscard]] bool is_mean() const { return trajectory_ == run_.trajectories; }
    [[nodiscard]] double half_quantum() const { return run_.wigner && is_mean() ? 0.5 : 0; }

    [[nodiscard]] std::shared_ptr<const Array> picture(const std::string& name = live_field) const {
        // The last picture of a complete run stands in for a last frame that has no ψ.
        const bool stands_in = frame_ + 1 == run_.frames && !run_.has("field");
        return frame_ == live_frame || stands_in ? result_.picture(name) : nullptr;
    }

    [[nodiscard]] bool takes_stored(const std::string& name) const {
        return run_.has(name) && (is_mean() || (run_.trajectories == 1 && !run_.has("field") && !picture()));
    }

    [[nodiscard]] Box box() const {
        Box box{run_.points};
        for (std::size_t axis = 0; axis < box.axes(); ++axis) {
            const Array ends = result_.read(axis_name(axis), {{0, 2}});
            box.lengths.push_back((ends[1] - ends[0]).real() * box.extent(axis));
        }
        return box;
    }

    [[nodiscard]] Array stored(const std::string& name, const Slab& part) const {
        return without_leading(result_.read(name, within({frame_, component_}, part)), 2);
    }

    [[nodiscard]] Array psi(std::size_t m, const Slab& part, const std::string& instead) const {
        if (const auto now = picture(); now && m == 0 && (!is_mean() || run_.trajectories == 1))
            return without_leading(sliced(*now, within({component_}, part)), 1);
        if (run_.has("field")) return without_leading(result_.read("field", within({frame_, m, component_}, part)), 3);
        if (run_.trajectories == 1 && run_.has("mean_field")) return stored("mean_field", part);
        const bool mean_serves = is_mean() || (run_.trajectories == 1 && instead != "mean_field");
        throw InputError("the run did not store this",
                         fmt::format("Add `{}` to `store`, and run it again.", mean_serves ? instead : "field"));
    }

    [[nodiscard]] Array averaged(const std::function<Array(std::size_t)>& of_trajectory, double vacuum) const {
        if (!is_mean()) return of_trajectory(trajectory_);
        Array sum = widened(of_trajectory(0));
        const std::span sums(reinterpret_cast<double*>(sum.bytes.data()), sum.bytes.size() / sizeof(double));
        for (std::size_t m = 1; m < run_.trajectories; ++m) {
            const Array term = widened(of_trajectory(m));
            for (std::size_t j = 0; j < sums.size(); ++j)
                sums[j] += reinterpret_cast<const double*>(term.bytes.data())[j];
        }
        for (double& value : sums) value = value / static_cast<double>(run_.trajectories) - vacuum;
        return sum;
    }

    static Array squared(const Array& values, double factor) {
        std::vector<double> squares(values.size());
        for (std::size_t j = 0; j < squares.size(); ++j) {
            const Number value = values[j];
            squares[j] = factor * (value.real() * value.real() + value.imag() * value.imag());
        }
        return {values.shape, squares};
    }

    /// Not normalised, along ascending k.
    static Array transformed(Grid& grid, const Box& box, const Array& psi) {
        const Field field = grid.field(1);
        grid.upload(field, 0, widened(psi).bytes);
        grid.forward(field);
        const Bytes by_place = grid.download(field, 0, 1);
        const auto places = spectrum_places(box, grid);
        Array ascending(ElementType::complex128, box.shape());
        for (std::size_t j = 0; j < places.size(); ++j)
            std::copy_n(&by_place[places[j] * sizeof(Number)], sizeof(Number), &ascending.bytes[j * sizeof(Number)]);
        return ascending;
    }

    const StoredRun& run_;
    const ResultReader& result_;
    std::size_t frame_, trajectory_, component_;
};

Derived of_states(const StoredRun& run, const std::string& name, const std::string& stored, ElementType element,
                  const std::string& axis_prefix, Array (State::*quantity)(const Slab&) const) {
    Dataset dataset{name, element, {run.frames, run.trajectories + 1, run.components}, {"frame_row", "", ""}};
    for (std::size_t axis = run.points.size(); axis-- > 0;) {
        dataset.shape.push_back(run.points[axis]);
        dataset.scales.push_back(axis_prefix + axis_name(axis));
    }
    const auto read = [run, element, quantity](const ResultReader& result, const Slab& slab) {
        return stacked(element, slab, 3, [&](const Indices& index, const Slab& part) {
            return widened((State(run, result, index).*quantity)(part));
        });
    };
    const auto spacing = [run, stored](const ResultReader& result, const Slab& slab) {
        const Indices index{slab[0].first, slab[1].first, slab[2].first};
        const auto now = State(run, result, index).reduced(stored, {slab.begin() + 3, slab.end()});
        if (!now || slab[0].count * slab[1].count > 1) return Shape();
        Shape all = spacing_of_nodes(now->picture->shape, now->shape);
        all.insert(all.begin(), {1, 1});
        return all;
    };
    return {.dataset = dataset, .read = read, .spacing = spacing};
}

Array frame_times(const ResultReader& result, const Slab& slab) {
    const Array rows = result.read("frame_row", slab), times = result.read_all("time");
    std::vector<double> values(rows.size());
    for (std::size_t f = 0; f < values.size(); ++f) {
        const double row = rows[f].real();
        values[f] =
            row >= 0 && row < static_cast<double>(times.size()) ? times[static_cast<std::size_t>(row)].real() : NAN;
    }
    return {rows.shape, values};
}

/// The (x, y) of the vortices at (frame, component, sign).
std::vector<double> vortex_places(const ResultReader& result, const Indices& at) {
    const auto now = at[0] == live_frame ? result.picture(live_vortices) : nullptr;
    const Array table = now ? *now : result.read_all("vortices");
    const double row = now ? 0 : result.read("frame_row", {{at[0]}})[0].real();
    std::vector<double> places;
    for (std::size_t first = 0; first + 5 <= table.size(); first += 5) {
        const bool positive = table[first + 4].real() > 0;
        if (table[first] == row && table[first + 1] == static_cast<double>(at[1]) && positive == (at[2] == 0))
            places.insert(places.end(), {table[first + 2].real(), table[first + 3].real()});
    }
    return places;
}

}  // namespace

StoredRun::StoredRun(const std::vector<Dataset>& stored, const Value& setup, const Scope& parameters)
    : datasets(stored) {
    for (const char* name : {"x", "time"}) dataset_named(stored, name);  // Throws if it is missing.
    for (std::size_t axis = 0; axis < 3 && has(axis_name(axis)) && has("k" + axis_name(axis)); ++axis)
        points.push_back(dataset_named(stored, axis_name(axis)).shape[0]);
    frames = dataset_named(stored, "frame_row").shape[0];
    components = dataset_named(stored, "norm").shape.back();
    if (const Value* count = setup.find("trajectories")) {
        const std::string text = count->as<std::string>() != nullptr ? *count->as<std::string>() : to_toml(*count);
        trajectories =
            static_cast<std::size_t>(std::clamp(std::round(parse_quantity(text, parameters).value), 1.0, 1e9));
    }
    wigner = setup.find("wigner") != nullptr && to_toml(*setup.find("wigner")) == "true";
}

std::vector<Derived> derived_datasets(const StoredRun& run) {
    std::vector<Derived> all{{{"frame_time", ElementType::float64, {run.frames}, {"frame_row"}}, frame_times},
                             of_states(run, "shown_field", "mean_field", ElementType::complex128, "", &State::field),
                             of_states(run, "shown_density", "density", ElementType::float64, "", &State::density),
                             of_states(run, "shown_momentum_density", "momentum_density", ElementType::float64, "k",
                                       &State::momentum_density)};
    const Dataset vortices{
        "shown_vortices", ElementType::float64, {run.frames, run.components, 2, 0, 2}, {"frame_row"}};
    if (run.has("vortices")) all.push_back(point_table(vortices, vortex_places));
    return all;
}

}  // namespace orrery::gp
