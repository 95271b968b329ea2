#include "compute/team.hpp"
#include "models/matrix_profile/join.hpp"

namespace orrery::matrix_profile {
namespace {

void take_nearer(Nearest& best, const Nearest& other) {
    for (std::size_t i = 0; i < best.index.size(); ++i) {
        if (std::pair(other.correlation[i], -other.index[i]) <= std::pair(best.correlation[i], -best.index[i]))
            continue;
        best.correlation[i] = other.correlation[i];
        best.index[i] = other.index[i];
    }
}

/// Each device raises neighbours of its own from the bands that it draws.
class SharedJoin : public Join {
public:
    SharedJoin(const Setup& setup, Team team, const series::Windows& rows, const series::Windows& columns,
               Neighbours start)
        : team_(std::move(team)), members_(team_.size()), neighbours_(std::move(start)) {
        team_.each([&](std::size_t m) { members_[m] = make_device_join(setup, team_[m], rows, columns, neighbours_); });
    }

    [[nodiscard]] std::size_t initial_bands() const override { return members_.size() * members_[0]->initial_bands(); }

    void add(std::span<const std::uint32_t> bands) override {
        const std::size_t batch_size = divide_up(bands.size(), 4 * team_.size());
        team_.share(divide_up(bands.size(), batch_size), [&](std::size_t k, std::size_t m) {
            members_[m]->add(bands.subspan(k * batch_size, std::min(batch_size, bands.size() - k * batch_size)));
        });
    }

    const Neighbours& neighbours() override {
        for (const auto& member : members_) {
            const Neighbours& found = member->neighbours();
            take_nearer(neighbours_.of_rows, found.of_rows);
            take_nearer(neighbours_.of_columns, found.of_columns);
        }
        return neighbours_;
    }

private:
    Team team_;
    std::vector<std::unique_ptr<Join>> members_;
    Neighbours neighbours_;
};

}  // namespace

std::unique_ptr<Join> make_shared_join(const Setup& setup, const Target& target, const series::Windows& rows,
                                       const series::Windows& columns, Neighbours start) {
    Team team(target, setup.bands_to_do());
    if (team.size() == 1) return make_device_join(setup, target, rows, columns, std::move(start));
    return std::make_unique<SharedJoin>(setup, std::move(team), rows, columns, std::move(start));
}

}  // namespace orrery::matrix_profile
