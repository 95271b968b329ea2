#include "compute/team.hpp"
#include "models/pulse/engine/engine.hpp"

namespace orrery::pulse {
namespace {

/// Each device holds an even share of the shots.
class SharedEngine : public Engine {
public:
    SharedEngine(const Space& space, const Load& load, Team team) : team_(std::move(team)), shots_(load.shots) {
        for (std::size_t m = 0; m < team_.size(); ++m)
            members_.push_back(make_device_engine(space, {part(m).count, load.signals, load.has_carrier}, team_[m]));
    }

    void put(std::size_t shot, std::span<const Number> modes) override {
        members_[owner(shot)]->put(shot - part(owner(shot)).first, modes);
    }

    Numbers values(std::size_t shot, Domain domain) override {
        return members_[owner(shot)]->values(shot - part(owner(shot)).first, domain);
    }

    Marginals marginals(Domain domain) override { return members_[0]->marginals(domain); }

    void rotate(double angle) override {
        for (const auto& member : members_) member->rotate(angle);
    }

    void enter(std::shared_ptr<const Equation> equation) override {
        team_.each([&](std::size_t m) { members_[m]->enter(equation); });
    }

    void drift(std::span<const double> coefficients) override {
        for (const auto& member : members_) member->drift(coefficients);
    }

    void advance(std::span<StepperState> steppers, const StepControl& rule, std::size_t attempts) override {
        team_.each([&](std::size_t m) {
            members_[m]->advance(steppers.subspan(part(m).first, part(m).count), rule, attempts);
        });
    }

private:
    [[nodiscard]] Team::Part part(std::size_t member) const { return team_.part_of(shots_, member); }

    [[nodiscard]] std::size_t owner(std::size_t shot) const {
        std::size_t member = 0;
        while (shot >= part(member).end()) ++member;
        return member;
    }

    Team team_;
    std::size_t shots_;
    std::vector<std::unique_ptr<Engine>> members_;
};

}  // namespace

std::unique_ptr<Engine> make_shared_engine(const Space& space, const Load& load, const Target& target) {
    Team team(target, load.shots);
    if (team.size() == 1) return make_device_engine(space, load, target);
    return std::make_unique<SharedEngine>(space, load, std::move(team));
}

}  // namespace orrery::pulse
