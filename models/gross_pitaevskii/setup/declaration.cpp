#include <algorithm>

#include "compute/base/text.hpp"
#include "models/gross_pitaevskii/problem.hpp"
#include "models/gross_pitaevskii/results/outputs.hpp"

namespace orrery::gp {
namespace {

using enum Key::Type;
using enum Key::Form;

// clang-format off
std::vector<Key> setup_keys() {
    return {
        {.name = "points", .label = "Points", .type = integer, .form = list, .help = "The number of grid points along each axis: x, then y and z if present.",
         .group = "Grid", .when_absent = "planned", .least = 2, .most = 1e9},
        {.name = "lengths", .label = "Lengths", .form = list, .help = "The size of the periodic box along each axis.",
         .group = "Grid", .required = true, .positive = true},
        {.name = "origin", .label = "Origin", .form = list, .help = "The first grid point.", .group = "Grid", .when_absent = "−L/2"},
        {.name = "components", .label = "Components", .type = integer, .help = "The number C of complex components.",
         .group = "Grid", .fallback = {1L}, .least = 1, .most = 8},

        {.name = "dispersion", .label = "Dispersion D", .type = formula, .form = matrix, .help = "The part of H that is diagonal in k.",
         .group = "Equation", .fallback = {"k2/2"}, .variables = "k"},
        {.name = "potential", .label = "Potential V", .type = formula, .form = matrix, .help = "A negative imaginary part is loss.",
         .group = "Equation", .fallback = {0L}, .variables = "r t"},
        {.name = "nonlinearity", .label = "Nonlinearity G", .type = formula, .form = matrix,
         .help = "Multiplies ψ: the cubic equation has `g*abs2(psi)`.", .group = "Equation", .variables = "ψ r t"},
        {.name = "rotation", .label = "Rotation Ω", .type = formula, .help = "The frame's angular velocity about x = y = 0; 2-D and 3-D.",
         .group = "Equation", .variables = "t"},
        {.name = "pump", .label = "Pump F", .type = formula, .form = one_or_list, .help = "A source, added to dψ/dt.",
         .group = "Equation", .variables = "r t"},
        {.name = "damping", .label = "Damping", .help = "H acts through z = −(i + damping). Subtract μ in `potential`.",
         .group = "Equation", .fallback = {0L}, .least = 0},

        {.name = "initial", .label = "Initial ψ", .type = formula, .form = one_or_list, .help = "The state at the start.",
         .group = "Initial state", .fallback = {0L}, .variables = "r t", .or_data = true, .stays_on_device = true, .last_frame_of = "/results/field"},
        {.name = "norm", .label = "Norm", .form = one_or_list, .help = "The integral of the density: the total, or one value for each component.",
         .group = "Initial state", .positive = true},
        {.name = "initial_noise", .label = "Initial noise", .type = formula, .form = matrix,
         .help = "Multiplies complex white noise that is added once.", .group = "Initial state", .variables = "ψ r t"},

        {.name = "duration", .label = "Duration", .help = "The length of a real or imaginary stage.",
         .group = "Time", .when_absent = "required in timed stages", .default_here = [](const Value&, const Value& setup) { return setup.find("stage") != nullptr ? "none" : "required"; }, .positive = true},
        {.name = "dt", .label = "Time step", .help = "The longest step allowed.", .group = "Time",
         .when_absent = "from the tolerance", .positive = true},
        {.name = "tolerance", .label = "Tolerance", .help = "The allowed relative error in ψ from time stepping, over the whole run.",
         .group = "Time", .fallback = {0.01}, .most = 1, .positive = true},
        {.name = "saves", .label = "Saves", .type = integer, .help = "The number of rows of results that a real or imaginary stage records.",
         .group = "Time", .fallback = {100L}, .least = 1, .most = 1e9},
        {.name = "frame_every", .label = "Frame every", .type = integer, .help = "Store a frame every this many rows. Row 0 and each stage's last row always have one.",
         .group = "Time", .fallback = {1L}, .least = 1},
        {.name = "order", .label = "Order", .type = integer, .help = "The order of the split-step method: 2 or 4.",
         .group = "Time", .fallback = {2L}, .least = 2, .most = 4},
        {.name = "t_start", .label = "Start time", .help = "The value of t at the start.", .group = "Time", .fallback = {0L}},

        {.name = "trajectories", .label = "Trajectories", .type = integer, .help = "The number M of realisations of the noise.",
         .group = "Noise", .fallback = {1L}, .least = 1, .most = 1e9},
        {.name = "noise", .label = "Noise η", .type = formula, .form = matrix, .help = "Multiplies −i dW, which is Itô and white in space.",
         .group = "Noise", .variables = "ψ r t"},
        {.name = "noise_type", .label = "Noise type", .type = choice, .help = "Whether dW is complex or real.",
         .group = "Noise", .fallback = {"complex"}, .choices = {"complex", "real"}},
        {.name = "wigner", .label = "Wigner", .type = boolean, .help = "Remove half a quantum for each mode from the norm, densities and correlations.",
         .group = "Noise", .fallback = {false}},

        {.name = "store", .label = "Store", .type = choice, .form = list, .help = "The quantities to store in each frame.",
         .group = "Results", .when_absent = "field; density if M > 1", .default_here = [](const Value&, const Value& setup) { return setup.find("trajectories") != nullptr && to_toml(*setup.find("trajectories")) != "1" ? "density" : "field"; },
         .choices = {"field", "mean_field", "density", "column_density", "momentum_density", "g1", "g2", "g2_momentum", "vortices"}},
        {.name = "vortex_threshold", .label = "Vortex threshold", .help = "A vortex counts only if the densest corner of its cell has at least this fraction of the peak density.",
         .group = "Results", .fallback = {1e-4}, .least = 0, .most = 1},
        {.name = "vortex_region", .label = "Vortex region", .type = formula, .help = "A vortex counts only if this formula is nonzero at the centre of its cell.",
         .group = "Results", .fallback = {1L}, .variables = "x y t"},
        {.name = "observables", .label = "Observables", .type = formula, .form = named, .help = "Integrated over space in every row.",
         .variables = "ψ r t"},
        {.name = "momentum_observables", .label = "Momentum observables", .type = formula, .form = named,
         .help = "Integrated over k in every row, `psi` standing for φ.", .variables = "ψ k t"},
        {.name = "arrays", .label = "Arrays", .type = data, .form = named, .help = "Real or complex maps of the grid's shape, for use in formulas."},
    };
}

Key stage_key(const std::vector<Key>& setup) {
    const Key::Condition any, timed{"kind", {"real", "imaginary"}}, in_real{"kind", {"real"}}, in_ground{"kind", {"ground"}};
    Key stage{.name = "stage", .label = "Stages", .type = table, .form = list, .help = "The stages of the run, in order.", .when_absent = "one real stage"};
    stage.members = {
        {.name = "kind", .label = "Kind", .type = choice, .help = "Real time, imaginary time, or descent to the ground state.",
         .fallback = {"real"}, .choices = {"real", "imaginary", "ground"}},
        {.name = "tolerance", .label = "Tolerance", .help = "The allowed relative error from this stage's time steps. For a ground stage, the relative residual at which it has converged.",
         .when_absent = "a share of that in [setup]; 1e-9 if ground", .default_here = default_by("kind", {{"ground", "1e-9"}}, "a share of the whole"), .least = 0},
        {.name = "max_iterations", .label = "Most iterations", .type = integer, .help = "A ground stage that needs more stops the run.",
         .fallback = {20000L}, .least = 1, .only_when = in_ground},
        {.name = "keep_symmetry", .label = "Keep symmetry", .type = boolean, .help = "Do not perturb the result, which may then be an excited state such as a vortex.",
         .fallback = {false}, .only_when = in_ground},
        {.name = "apply", .label = "Apply", .type = formula, .form = one_or_list, .help = "Replaces ψ as the stage begins: a kick, an imprinted vortex.",
         .advanced = true, .variables = "ψ r t"},
        {.name = "add_noise", .label = "Add noise", .type = formula, .form = matrix, .help = "Adds noise as the stage begins, after `apply`, in the same way as `initial_noise`.",
         .advanced = true, .variables = "ψ r t"},
    };
    const std::vector<std::pair<std::string, Key::Condition>> repeatable{
        {"duration", timed}, {"dt", timed}, {"saves", timed}, {"frame_every", timed}, {"order", in_real},
        {"dispersion", any}, {"potential", any}, {"nonlinearity", any}, {"rotation", any}, {"pump", in_real}, {"noise", in_real},
        {"damping", in_real}, {"norm", {"kind", {"imaginary", "ground"}}}};
    for (const auto& [name, condition] : repeatable) {
        Key key = *std::ranges::find(setup, name, &Key::name);
        key.group = "";
        key.advanced = name != "duration" && name != "dt" && name != "saves";
        key.default_here = default_from({name}, key);
        key.fallback = {};
        key.when_absent = "as in [setup]";
        key.only_when = condition;
        stage.members.push_back(std::move(key));
    }
    return stage;
}

std::vector<ResultHelp> results() {
    return {
        {"x y z kx ky kz", "(n)", "The grid's coordinates and wave numbers, in ascending order."},
        {"time stage stage_time", "(R)", "The time t; the stage's index from 0, or −1 in row 0; the real or imaginary time within the stage."},
        {"frame_row", "(F)", "The row of each frame."},
        {"steps step_size residual", "(stages)", "Steps or iterations taken; the time step, NaN for a ground stage; a ground stage's final residual in its worst trajectory, otherwise NaN."},
        {"residual_history", "(count)", "With ground stages: the residual before each iteration and at the end, stage after stage."},
        {"norm", "(R, C)", "The integral of each density, less half the number of grid points if `wigner`."},
        {"energy_parts energy", "(R, 4), (R)", "Kinetic, potential, interaction and rotational energy; their sum. Totals, not per particle."},
        {"chemical_potential", "(R, C)", "Re∫ψ*Hψ over the norm, for each component; NaN for an empty one."},
        {"angular_momentum", "(R, C)", "∫ψ*Lzψ; 2-D and 3-D."},
        {"NAME NAME_error", "(R)", "Each observable, complex unless real by construction; if M > 1, its standard error."},
        {"field mean_field", "(F, M, C, grid), (F, C, grid)", "ψ and its mean."},
        {"density momentum_density", "(F, C, grid)", "Mean densities of ψ and φ, less half a quantum if `wigner`."},
        {"column_density", "(F, C, ny, nx)", "3-D: the density integrated over z."},
        {"g1 g2 g2_momentum", "(F, C, nx, nx)", "Normalised correlations along the x line through the middle of the grid, or through k = 0."},
        {"vortex_count vortices", "(R, C, 2), (count, 5)", "2-D, trajectory 0: how many are positive and negative; row, component, x, y and charge of each."},
    };
}
// clang-format on

Continuation continuation(const Value& setup) {
    Continuation from{{{"initial", "field"}}, {"x", "y", "z"}, {"initial_noise"}};
    // Ground and imaginary stages keep their state at that norm.
    const std::string stages = setup.find("stage") != nullptr ? lower_case(to_toml(*setup.find("stage"))) : "";
    if (stages.find("\"ground\"") == std::string::npos && stages.find("\"imaginary\"") == std::string::npos)
        from.first_only.emplace_back("norm");
    return from;
}

}  // namespace

Model declare_model() {
    std::vector<Key> keys = setup_keys();
    const Key stage = stage_key(keys);
    keys.insert(std::ranges::find(keys, "trajectories", &Key::name), stage);
    return {.name = "gross-pitaevskii",
            .summary = "Quantum fluids and nonlinear waves on a periodic grid",
            .field = "Quantum fluids",
            .setup = {.name = "setup", .label = "Setup", .type = table, .members = keys},
            .results = results(),
            .headlines = {{"chemical_potential", "Chemical potential μ", "last(chemical_potential, time)"},
                          {"energy", "Energy", "last(energy, time)"},
                          {"norm", "Norm", "last(norm, time)"},
                          {"angular_momentum", "Angular momentum", "last(angular_momentum, time)"}},
            .step_arguments = {{"duration", "The real time to advance by"}},
            .has_state = true,
            .axes = {.periodic = {"x", "y", "z", "kx", "ky", "kz"}, .frames = "frame_row", .rows = "time"},
            .physical_units = false,
            .variables = {{"ψ", {"psi", "psi1", "psi2"}},
                          {"r", {"x", "y", "z", "dV"}},
                          {"k", {"kx", "ky", "kz", "k2"}},
                          {"t", {"t", "ts"}}},
            .gpu_min_size = 65536,
            .size_unit = "values",
            .folder = "models/gross_pitaevskii/",
            .prepare = make_problem,
            .present = present,
            .continuation = continuation};
}

}  // namespace orrery::gp
