#pragma once

#include "models/model.hpp"

namespace orrery {

/// A `Problem` that consists of a model's parsed `Setup`, and four functions of that.
template <class Setup, auto demand_of, auto remarks_on, auto datasets_of, auto solver_of>
class SetupProblem : public Problem {
public:
    template <class... Arguments>
    explicit SetupProblem(const Setting& keys, const Arguments&... arguments) : setup_(keys, arguments...) {}

    [[nodiscard]] Demand demand(Precision precision) const override { return demand_of(setup_, precision); }
    [[nodiscard]] Remarks examine(Precision precision) const override { return remarks_on(setup_, precision); }
    [[nodiscard]] std::vector<Dataset> datasets(Precision precision) const override {
        return datasets_of(setup_, precision);
    }
    [[nodiscard]] std::unique_ptr<Solver> make_solver(const Target& target, Sink& sink) const override {
        return solver_of(setup_, target, sink);
    }

protected:
    [[nodiscard]] const Setup& setup() const { return setup_; }

private:
    Setup setup_;
};

}  // namespace orrery
