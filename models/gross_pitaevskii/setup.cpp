#include "models/gross_pitaevskii/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compute/base/text.hpp"
#include "models/gross_pitaevskii/term_reader.hpp"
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

Box read_box(const Setting& keys) {
    Box box;
    for (const Setting& count : keys["points"].items) box.points.push_back(count.count());
    if (box.axes() < 1 || box.axes() > 3)
        keys["points"].refuse(fmt::format("there are {} axes", box.axes()), "Give 1 to 3, x first.");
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

/// A stage's keys, with those of [setup] behind them.
class StageKeys {
public:
    StageKeys(const Setting& own, const Setting& setup) : own_(own), setup_(setup) {}

    const Setting& operator[](std::string_view name) const { return own_[name].given ? own_[name] : setup_[name]; }

private:
    const Setting &own_, &setup_;
};

void read_stepping(Stage& stage, const StageKeys& keys) {
    for (const char* name : {"duration", "dt"}) {
        if (keys[name].has_value()) continue;
        throw InputError("this key is missing", "A timed stage needs it, there or in [setup].",
                         {stage.place.file, stage.place.line, stage.place.key + "." + name});
    }
    stage.duration = keys["duration"].number();
    stage.saves = keys["saves"].count();
    stage.frame_every = std::min(keys["frame_every"].count(), stage.saves);
    const auto saves = static_cast<double>(stage.saves);
    const double steps = std::max(1.0, std::ceil(stage.duration / saves / keys["dt"].number() - 1e-9));
    if (steps * saves > 1e11)
        keys["dt"].refuse(fmt::format("the stage would take {:.3g} steps", steps * saves),
                          "The most is 1e11: raise dt.");
    stage.steps_a_row = static_cast<std::size_t>(steps);
    stage.step = stage.duration / (saves * steps);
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
    if (!term.value.is(0) && setup["points"].items.size() == 1)
        rotation.refuse("a 1-D grid cannot rotate", "Remove the key, or use a 2-D or 3-D grid.");
    return term;
}

Stage read_stage(const Setting& own, const Setting& setup, const TermReader& reader, std::size_t index, double time) {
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
    if (stage.kind != Kind::ground) read_stepping(stage, keys);
    if (stage.kind == Kind::real) {
        read_real_time_terms(stage, keys, reader);
        return stage;
    }
    stage.norm = read_norm(keys["norm"], reader);
    stage.tolerance = own["tolerance"].number();
    stage.max_iterations = own["max_iterations"].count();
    std::vector<std::string> unused{"pump", "noise", "damping", "order"};
    if (stage.kind == Kind::ground) unused.insert(unused.end(), {"duration", "dt", "saves", "frame_every"});
    std::ranges::copy_if(unused, std::back_inserter(stage.passed_over),
                         [&](const auto& name) { return setup[name].given; });
    return stage;
}

std::vector<Stage> read_stages(const Setting& keys, const TermReader& reader) {
    // These are wrong even if every stage replaces or passes over them.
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
        stages.push_back(read_stage(own, keys, reader, stages.size(), time));
        if (stages.back().kind == Kind::real) time += stages.back().duration;
    }
    return stages;
}

void read_initial_file(Setup& setup, const Setting& initial) {
    const Array& data = *initial.data();
    const auto with = [&](Shape leading) {
        std::ranges::copy(setup.box.shape(), std::back_inserter(leading));
        return leading;
    };
    const std::size_t components = setup.components;
    const bool one_state = (components == 1 && data.shape == with({})) || data.shape == with({components}) ||
                           data.shape == with({1, components});
    if (!one_state && data.shape != with({setup.trajectories, components})) {
        initial.refuse(
            fmt::format("the data has the shape {}, but the state has {}", format_shape(data.shape),
                        format_shape(with({components}))),
            "Give data of shape (C, grid) or (M, C, grid), or of the grid's shape if C = 1. The grid is [z, y, x].");
    }
    require_finite(initial);
    setup.initial.place = initial.place;
    for (std::size_t c = 0; c < components; ++c)
        setup.initial.value.push_back(setup.box.map_from(data, c * setup.box.point_count()).value);
    if (!one_state) setup.initial_states = initial.data();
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

}  // namespace

Setup::Setup(const Setting& keys, const Parameters& parameters)
    : box(read_box(keys)),
      components(keys["components"].count()),
      trajectories(keys["trajectories"].count()),
      real_noise(keys["noise_type"].text() == "real"),
      wigner(keys["wigner"].flag()),
      initial_noise{Matrix(components)},
      vortex_threshold(keys["vortex_threshold"].number()),
      points_place(keys["points"].place),
      store_place(keys["store"].place),
      norm_place(keys["norm"].place) {
    const TermReader reader(box, components, parameters, keys["arrays"]);
    if (keys["initial"].is_data()) {
        read_initial_file(*this, keys["initial"]);
    } else {
        initial = reader.vector(keys["initial"], "rt");
    }
    norm = read_norm(keys["norm"], reader);
    initial_noise = reader.matrix(keys["initial_noise"], "prt");
    stages = read_stages(keys, reader);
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

Vector at_instant(const Vector& term, const Instant& instant) {
    return with_leaves(term, Op::uniform, {instant.t, instant.in_stage});
}

Matrix at_state(const Matrix& term, const Vector& state) {
    const Vector entries = at_state(term.entries(), state);
    Matrix result(term.size());
    for (std::size_t k = 0; k < entries.size(); ++k) result(k / term.size(), k % term.size()) = entries[k];
    return result;
}

}  // namespace orrery::gp
