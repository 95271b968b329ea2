#include "app/study/sweep/shard.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstring>

#include "app/study/study_keys.hpp"
#include "compute/base/text.hpp"
#include "compute/system/machine.hpp"
#include "models/settings/setting.hpp"

namespace orrery {
namespace {

std::optional<std::size_t> whole_number(std::string_view text) {
    std::size_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::optional<std::size_t> variable(const char* name) {
    return whole_number(environment(name));
}

Shard shard_of_slurm_array() {
    const std::size_t first = variable("SLURM_ARRAY_TASK_MIN").value_or(0),
                      step = std::max<std::size_t>(variable("SLURM_ARRAY_TASK_STEP").value_or(1), 1),
                      count = variable("SLURM_ARRAY_TASK_COUNT").value_or(1);
    const std::size_t last = first + (count - 1) * step;
    if (variable("SLURM_ARRAY_TASK_MAX").value_or(last) != last)
        throw InputError("--shard auto cannot number the tasks of an array with gaps",
                         "Use --shard $SLURM_ARRAY_TASK_ID/N.");
    return {(variable("SLURM_ARRAY_TASK_ID").value_or(0) - first) / step, count};
}

Shard shard_of_environment() {
    if (variable("SLURM_ARRAY_TASK_ID")) return shard_of_slurm_array();
    // Ranks that mpirun starts within a Slurm job also inherit the job's own task number.
    for (const auto& [rank, size] : {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                     {"PMI_RANK", "PMI_SIZE"},
                                     {"SLURM_PROCID", "SLURM_NTASKS"}}) {
        if (variable(rank) && variable(size)) return {*variable(rank), *variable(size)};
    }
    throw InputError("--shard auto found no Slurm array, `srun` or `mpirun` in the environment", "Use --shard I/N.");
}

}  // namespace

Array Shard::points_among(std::size_t points) const {
    Array all(ElementType::int64, {share_of(points)});
    for (std::size_t own = 0; own < all.size(); ++own) {
        const auto number = static_cast<std::int64_t>(point(own));
        std::memcpy(&all.bytes[own * sizeof number], &number, sizeof number);
    }
    return all;
}

std::optional<Shard> shard_in(const Value& tree, const std::string& file) {
    const Value* written = tree.find(std::vector<std::string>{"study", "shard"});
    if (written == nullptr) return std::nullopt;
    const Setting pair =
        bind(study_key().member("shard"), *written, place_of(*written, "study.shard", {file}, file), {.file = file});
    if (pair.items.size() != 2 || pair.items[0].count() >= pair.items[1].count())
        pair.refuse("this is not a valid shard", "Give [I, N], with I from 0 to N - 1.");
    return Shard{pair.items[0].count(), pair.items[1].count()};
}

Shard parse_shard(const std::string& text) {
    if (text == "auto") return shard_of_environment();
    const auto parts = split(text, '/');
    const auto index = whole_number(parts.front()), count = whole_number(parts.back());
    if (parts.size() != 2 || !index || !count || *index >= *count)
        throw InputError(fmt::format("--shard {} is not a valid shard", abridged(text)),
                         "Write I/N, with I from 0 to N - 1, or auto.");
    return {*index, *count};
}

}  // namespace orrery
