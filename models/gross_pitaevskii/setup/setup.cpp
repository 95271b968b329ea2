#include "models/gross_pitaevskii/setup/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compute/base/text.hpp"
#include "models/gross_pitaevskii/setup/earlier_result.hpp"
#include "models/gross_pitaevskii/setup/term_reader.hpp"
#include "models/model.hpp"

namespace orrery::gp {
namespace {

std::vector<double> numbers_for_axes(const Setting& list, std::size_t axes) {
    if (list.items.size() != axes) {
        list.refuse(fmt::format("there are {} numbers, but `points` has {}", list.items.size(), axes),
                    "Give one for each axis.");
    }
    std::vector<double> numbers;
    for (const Setting& item : list.items) numbers.push_back(item.number());
    return numbers;
}

/// The shape of the first data array that has no axes of its own.
std::optional<Shape> shape_of_maps(const Setting& keys) {
    if (!keys["arrays"].items.empty()) return keys["arrays"].items[0].data()->shape;
    if (keys["initial"].on_device) return keys["initial"].on_device->shape;
    if (keys["initial"].is_data() && !earlier_box(keys["initial"])) return keys["initial"].data()->shape;
    return std::nullopt;
}

Box read_box(const Setting& keys, const std::vector<std::size_t>& points) {
    Box box{points};
    box.lengths = numbers_for_axes(keys["lengths"], box.axes());
    for (const double length : box.lengths) box.origin.push_back(-length / 2);
    if (keys["origin"].given) box.origin = numbers_for_axes(keys["origin"], box.axes());
    return box;
}

std::vector<double> read_norm(const Setting& norm, const TermReader& reader) {
    if (!norm.has_value()) return {};
    if (!norm.is_list) return {norm.number()};
    reader.require_one_each(norm);
    return numbers_for_axes(norm, norm.items.size());
}

/// A stage's keys, which default to those of [setup].
class StageKeys {
public:
    StageKeys(const Setting& own, const Setting& setup) : own_(own), setup_(setup) {}

    const Setting& operator[](std::string_view name) const { return own_[name].given ? own_[name] : setup_[name]; }

private:
    const Setting &own_, &setup_;
};

/// An open-ended stage needs no duration. Its checks before the run then assume 1.
void read_stepping(Stage& stage, const StageKeys& keys, bool is_open_ended) {
    if (!keys["duration"].has_value() && !is_open_ended) {
        throw InputError("this key is missing", "A timed stage needs it, there or in [setup].",
                         {stage.place.file, stage.place.line, stage.place.key + ".duration"});
    }
    stage.saves = keys["saves"].count();
    stage.frame_every = std::min(keys["frame_every"].count(), stage.saves);
    stage.tolerance = stage.written_tolerance = keys["tolerance"].number();
    if (stage.tolerance == 0)
        keys["tolerance"].refuse("a tolerance of 0 cannot be met", "Give a timed stage a tolerance above 0.");
    stage.tolerance_key = keys["tolerance"].given ? keys["tolerance"].place.key : "setup.tolerance";
    stage.has_dt = keys["dt"].has_value();
    stage.dt_key = stage.has_dt ? keys["dt"].place.key : "setup.dt";
    if (stage.has_dt) stage.dt = keys["dt"].number();
    stage.set_duration(keys["duration"].has_value() ? keys["duration"].number() : 1, keys["dt"].place);
}

/// Half of the run's tolerance goes to its timed stages in equal parts, and half by their durations.
void share_tolerance(std::vector<Stage>& stages) {
    double count = 0, duration = 0;
    for (const Stage& stage : stages) {
        count += stage.kind == Kind::ground ? 0 : 1;
        duration += stage.duration;
    }
    for (Stage& stage : stages) {
        if (stage.tolerance_key == "setup.tolerance") stage.tolerance *= (1 / count + stage.duration / duration) / 2;
    }
}

void read_real_time_terms(Stage& stage, const StageKeys& keys, const TermReader& reader) {
    stage.pump = reader.vector(keys["pump"], "rt");
    stage.noise = reader.matrix(keys["noise"], "prt");
    stage.damping = keys["damping"].number();
    stage.order = keys["order"].count();
    if (stage.order == 4 && (!stage.noise.value.is_zero() || stage.damping > 0)) {
        keys["order"].refuse(fmt::format("order 4 steps backwards in time, which `{}` does not allow",
                                         stage.damping > 0 ? "damping" : "noise"),
                             "Use order = 2 in this stage.");
    }
}

Term<Real> read_rotation(const Setting& rotation, const Setting& setup, const TermReader& reader) {
    Term<Real> term = reader.real(rotation, "t");
    if (!term.value.is(0) && setup["lengths"].items.size() == 1)
        rotation.refuse("a 1-D grid cannot rotate", "Remove the key, or use a 2-D or 3-D grid.");
    return term;
}

Stage read_stage(const Setting& own, const Setting& setup, const TermReader& reader, std::size_t index, double time,
                 bool may_be_open_ended) {
    const StageKeys keys(own, setup);
    const std::string& kind = own["kind"].text();
    const Setting none;
    Stage stage{.kind = kind == "real" ? Kind::real : (kind == "ground" ? Kind::ground : Kind::imaginary),
                .index = index,
                .place = own.place,
                .dispersion = reader.matrix(keys["dispersion"], "k"),
                .potential = reader.matrix(keys["potential"], "rt"),
                .nonlinearity = reader.matrix(keys["nonlinearity"], "prt"),
                .noise = reader.matrix(none, ""),
                .add_noise = reader.matrix(own["add_noise"], "prt"),
                .pump = reader.vector(none, ""),
                .rotation = read_rotation(keys["rotation"], setup, reader),
                .start_time = time};
    if (own["apply"].given) stage.apply = reader.vector(own["apply"], "prt");
    if (keys["order"].count() == 3) keys["order"].refuse("there is no scheme of order 3", "Use 2 or 4.");
    if (stage.kind != Kind::ground) read_stepping(stage, keys, may_be_open_ended && stage.kind == Kind::real);
    if (stage.kind == Kind::real) {
        read_real_time_terms(stage, keys, reader);
        return stage;
    }
    stage.norm = read_norm(keys["norm"], reader);
    std::vector<std::string> unused{"pump", "noise", "damping", "order"};
    if (stage.kind == Kind::ground) {
        stage.tolerance = own["tolerance"].given ? own["tolerance"].number() : 1e-9;
        stage.max_iterations = own["max_iterations"].count();
        stage.keeps_symmetry = own["keep_symmetry"].flag();
        unused.insert(unused.end(), {"duration", "dt", "tolerance", "saves", "frame_every"});
    }
    std::ranges::copy_if(unused, std::back_inserter(stage.ignored_keys),
                         [&](const auto& name) { return setup[name].given; });
    return stage;
}

std::vector<Stage> read_stages(const Setting& keys, const TermReader& reader, bool is_online) {
    // These are validated even if every stage overrides or ignores them.
    for (const auto& [name, variables] :
         {std::pair{"dispersion", "k"}, {"potential", "rt"}, {"nonlinearity", "prt"}, {"noise", "prt"}}) {
        std::ignore = reader.matrix(keys[name], variables);
    }
    std::ignore = reader.vector(keys["pump"], "rt");
    read_rotation(keys["rotation"], keys, reader);

    std::vector<Setting> written = keys["stage"].items;
    if (written.size() > 65000)
        keys["stage"].refuse("there are over 65000 stages", "Write the changes as formulas of t.");
    if (written.empty()) {
        const Key& declared = find_model("gross-pitaevskii").setup.member("stage");
        written = bind(declared, Value{Value::Table{}}, keys.place, {}).items;
    }
    std::vector<Stage> stages;
    double time = keys["t_start"].number();
    for (const Setting& own : written) {
        stages.push_back(read_stage(own, keys, reader, stages.size(), time, is_online && &own == &written.back()));
        if (stages.back().kind == Kind::real) time += stages.back().duration;
    }
    share_tolerance(stages);
    return stages;
}

/// Whether data of this shape are one state for all trajectories. Throws InputError unless that or one for each.
bool is_one_state(const Setup& setup, const Setting& initial, const Shape& shape) {
    const auto with = [&](Shape leading) {
        std::ranges::copy(setup.box.shape(), std::back_inserter(leading));
        return leading;
    };
    const std::size_t components = setup.components;
    if ((components == 1 && shape == with({})) || shape == with({components}) || shape == with({1, components}))
        return true;
    if (shape == with({setup.trajectories, components})) return false;
    initial.refuse(
        fmt::format("the data has the shape {}, but the state has {}", format_shape(shape),
                    format_shape(with({components}))),
        "Give data of shape (C, grid) or (M, C, grid), or of the grid's shape if C = 1. The grid is [z, y, x].");
}

void read_initial_file(Setup& setup, const Setting& initial) {
    require_finite(initial);
    const Setting::Data states = on_this_grid(initial, setup);
    if (states != initial.data()) setup.notes.push_back("`initial` was resampled from the grid of " + initial.file);
    const ArrayView& data = *states;
    const std::size_t components = setup.components;
    const bool one_state = is_one_state(setup, initial, data.shape);
    setup.initial.place = initial.place;
    for (std::size_t c = 0; c < components; ++c)
        setup.initial.value.push_back(setup.box.map_from(data, c * setup.box.point_count()).value);
    if (!one_state) setup.initial_states = states;
}

void read_store(Setup& setup, const Setting& store) {
    if (!store.given) setup.store = {setup.trajectories > 1 ? "density" : "field"};
    for (const Setting& item : store.items) {
        setup.store.insert(item.text());
        const std::size_t needed =
            item.text() == "vortices" ? 2 : (item.text() == "column_density" ? 3 : setup.box.axes());
        if (needed != setup.box.axes()) {
            item.refuse(fmt::format("`{}` needs a {}-D grid, and this is {}-D", item.text(), needed, setup.box.axes()),
                        "Remove it from the list.");
        }
    }
}

std::vector<Observable> read_observables(const Setting& keys, const TermReader& reader) {
    std::set<std::string> taken;
    for (const ResultHelp& row : find_model("gross-pitaevskii").results) {
        if (!row.names.starts_with("NAME")) std::ranges::copy(split(row.names, ' '), std::inserter(taken, taken.end()));
    }
    std::vector<Observable> observables;
    for (const bool over_k : {false, true}) {
        for (const Setting& entry : keys[over_k ? "momentum_observables" : "observables"].items) {
            if (entry.name.empty() || entry.name == "." ||
                entry.name.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
                entry.refuse("this cannot name a dataset", "Choose a name without `/`.");
            }
            for (const std::string& name : {entry.name, entry.name + "_error"}) {
                if (!taken.insert(name).second)
                    entry.refuse(fmt::format("`{}` is already the name of a dataset", name), "Rename the observable.");
            }
            observables.push_back({entry.name, entry.lower(reader.scope(over_k ? "pkt" : "prt")), over_k, entry.place});
        }
    }
    return observables;
}

/// The term with each leaf of this kind replaced by the value for its slot.
Vector with_leaves(const Vector& term, Op kind, const std::vector<Real>& values) {
    const auto parts = substitute(parts_of(term), [&](const Real& node) {
        return node->op == kind ? std::optional(values[static_cast<std::size_t>(node->slot)]) : std::nullopt;
    });
    Vector result;
    for (std::size_t k = 0; k < term.size(); ++k) result.emplace_back(parts[2 * k], parts[2 * k + 1]);
    return result;
}

Matrix with_leaves(const Matrix& term, Op kind, const std::vector<Real>& values) {
    const Vector entries = with_leaves(term.entries(), kind, values);
    Matrix result(term.size());
    for (std::size_t k = 0; k < entries.size(); ++k) result(k / term.size(), k % term.size()) = entries[k];
    return result;
}

}  // namespace

std::vector<std::size_t> fixed_points(const Setting& keys) {
    const Setting& listed = keys["points"].given ? keys["points"] : keys["lengths"];
    const std::size_t axes = listed.items.size();
    if (axes < 1 || axes > 3) listed.refuse(fmt::format("there are {} axes", axes), "Give 1 to 3, x first.");
    std::vector<std::size_t> points;
    for (const Setting& count : keys["points"].items) points.push_back(count.count());
    if (!points.empty()) return points;
    if (const auto shape = shape_of_maps(keys)) {
        if (shape->size() >= axes) std::copy_n(shape->rbegin(), axes, std::back_inserter(points));
        if (points.empty() || std::ranges::min(points) < 2)
            keys["points"].refuse("this key is missing, and the data does not have the shape of a grid", "Give it.");
    } else if (keys["wigner"].flag()) {
        keys["points"].refuse(
            "this key is missing",
            "With `wigner` the grid is part of the model, since each mode adds half a quantum. Give it.");
    }
    return points;
}

void Stage::set_duration(double length, const Place& place_of_fault) {
    duration = length;
    if (!has_dt) return;
    const auto rows = static_cast<double>(saves);
    const double steps = std::max(1.0, std::ceil(duration / rows / dt - 1e-9));
    if (steps * rows > 1e11)
        throw InputError(fmt::format("the stage would take {:.3g} steps", steps * rows), "The limit is 1e11: raise dt.",
                         place_of_fault);
    min_steps_per_row = static_cast<std::size_t>(steps);
}

bool Stage::couples_components() const {
    return !dispersion.value.is_diagonal() || !potential.value.is_diagonal() || !nonlinearity.value.is_diagonal();
}

Setup::Setup(const Setting& keys, const Parameters& parameters, const std::vector<std::size_t>& points)
    : box(read_box(keys, points)),
      is_planned(fixed_points(keys).empty()),
      can_regrid(!shape_of_maps(keys)),
      has_origin(keys["origin"].given),
      accepted(parameters.accepted),
      components(keys["components"].count()),
      trajectories(keys["trajectories"].count()),
      real_noise(keys["noise_type"].text() == "real"),
      wigner(keys["wigner"].flag()),
      initial_is_data(keys["initial"].is_data() || keys["initial"].on_device),
      initial_on_device(keys["initial"].on_device),
      initial_noise{Matrix(components)},
      vortex_threshold(keys["vortex_threshold"].number()),
      points_place(keys["points"].place),
      store_place(keys["store"].place),
      wigner_place(keys["wigner"].place) {
    const TermReader reader(box, components, parameters, keys["arrays"]);
    if (initial_on_device) {
        is_one_state(*this, keys["initial"], initial_on_device->shape);
        initial = {Vector(components, Complex(1)), keys["initial"].place};
    } else if (initial_is_data) {
        read_initial_file(*this, keys["initial"]);
    } else {
        initial = reader.vector(keys["initial"], "rt");
    }
    norm = read_norm(keys["norm"], reader);
    initial_noise = reader.matrix(keys["initial_noise"], "prt");
    stages = read_stages(keys, reader, parameters.is_online);
    for (Stage& stage : stages) stage.controls_step = !stage.has_dt || !accepted.contains(Check::step);
    read_store(*this, keys["store"]);
    observables = read_observables(keys, reader);
    vortex_region = reader.real(keys["vortex_region"], "ct");
}

std::size_t Setup::rows() const {
    std::size_t count = 1;
    for (const Stage& stage : stages) count += stage.saves;
    return count;
}

std::size_t Setup::frames() const {
    std::size_t count = 1;
    for (const Stage& stage : stages) count += stage.frames();
    return count;
}

bool Setup::has_ground_stage() const {
    return std::ranges::count(stages, Kind::ground, &Stage::kind) > 0;
}

Vector at_state(const Vector& term, const Vector& state) {
    return with_leaves(term, Op::input, parts_of(state));
}

Vector generic_state(const Setup& setup, double modulus) {
    Real phase;
    for (std::size_t axis = 0; axis < setup.box.axes(); ++axis)
        phase = phase + (0.7 + 0.4 * static_cast<double>(axis)) * position_index(axis);
    Vector state;
    for (std::size_t c = 0; c < setup.components; ++c) {
        const auto number = static_cast<double>(c + 1);
        state.push_back(Complex(modulus / std::sqrt(number)) * (1.0 + Complex(0.2) * cis(number * phase + 1)) *
                        cis(number));
    }
    return state;
}

Vector at_instant(const Vector& term, const Instant& instant) {
    return with_leaves(term, Op::uniform, {instant.t, instant.in_stage});
}

Matrix at_state(const Matrix& term, const Vector& state) {
    return with_leaves(term, Op::input, parts_of(state));
}

Stage with_absolute_time(Stage stage) {
    const std::vector<Real> times{uniform(0), uniform(0) - stage.start_time};
    for (Term<Matrix>* term : {&stage.potential, &stage.nonlinearity, &stage.noise})
        term->value = with_leaves(term->value, Op::uniform, times);
    stage.pump.value = with_leaves(stage.pump.value, Op::uniform, times);
    stage.rotation.value = with_leaves(Vector{stage.rotation.value}, Op::uniform, times)[0].re;
    return stage;
}

}  // namespace orrery::gp
