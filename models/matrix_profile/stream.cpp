#include "compute/base/text.hpp"
#include "models/matrix_profile/join.hpp"

namespace orrery::matrix_profile {
namespace {

/// A short step only appends its samples. When a result is read, the new windows are joined with all, and every dataset
/// becomes that of a run on the samples so far.
class ProfileStream : public OnlineSolver {
public:
    ProfileStream(const Setting& keys, const OnlineContext& context)
        : keys_(keys), target_(context.target), sink_(context.sink), budget_(context.budget) {
        if (context.previous != nullptr) {
            auto& previous = static_cast<ProfileStream&>(*context.previous);
            samples_ = std::move(previous.samples_);
            timing_ = previous.timing_;
        } else if (keys["series"].given) {
            const series::Sampling first = series::sampled_column(keys["series"], keys, nullptr);
            samples_ = to_doubles(*first.data);
            timing_ = first.timing;
        }
        for (Setting& key : keys_.items) {
            if (key.name == "times" || key.name == "series") key = {key.name, key.place};
        }
    }

    void step(const StepArguments& arguments, Budget& /*budget*/) override {
        const StepArgument& samples = arguments["series"];
        if (std::ranges::count_if(samples.shape, [](std::size_t extent) { return extent > 1; }) > 1)
            samples.refuse("the data have the shape " + format_shape({samples.shape.begin(), samples.shape.end()}),
                           "Give one sample, or one column of them.");
        samples_.insert(samples_.end(), samples.values.begin(), samples.values.end());
        // A long join belongs here, where it can be interrupted.
        constexpr std::size_t many_samples = 4096;
        if (samples.values.size() < many_samples) return;
        try {
            publish("");
        } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): later samples may mend it.
        }
    }

    void publish(std::string_view /*dataset*/) override {
        if (published_samples_ == samples_.size()) return;
        Setting& series = *std::ranges::find(keys_.items, "series", &Setting::name);
        series.given = true;
        series.content =
            std::make_shared<const ArrayView>(ElementType::float64, Shape{samples_.size()}, samples_.data());
        Setup setup(keys_);
        if (timing_) setup.series.timing = timing_;
        static_cast<void>(examine(setup, target_.precision));  // Its remarks would change with each step.
        Neighbours known = setup.is_partial() ? Neighbours() : std::exchange(neighbours_, {});
        setup.joined_windows = known.of_rows.index.size();
        sink_.lay_out(datasets_of(setup, target_.precision));
        Neighbours all = extend_profile(setup, target_, sink_, std::move(known), budget_);
        if (!setup.is_partial()) neighbours_ = std::move(all);
        published_samples_ = samples_.size();
    }

private:
    Setting keys_;
    const Target& target_;
    OnlineSink& sink_;
    Budget& budget_;
    std::vector<double> samples_;
    std::optional<series::Timing> timing_;
    std::optional<std::size_t> published_samples_;
    Neighbours neighbours_;
};

class StreamProblem : public Problem {
public:
    explicit StreamProblem(Setting keys) : keys_(std::move(keys)) {}

    [[nodiscard]] Demand demand(Precision /*precision*/) const override {
        return {.description = "a stream of samples", .is_for_the_host = true};
    }
    [[nodiscard]] Remarks examine(Precision /*precision*/) const override { return {}; }
    [[nodiscard]] std::vector<Dataset> datasets(Precision /*precision*/) const override { return {}; }

    [[nodiscard]] std::unique_ptr<Solver> make_solver(const Target& /*target*/, Sink& /*sink*/) const override {
        throw std::logic_error("a stream has no whole run");
    }
    [[nodiscard]] std::unique_ptr<OnlineSolver> make_online_solver(const OnlineContext& context) const override {
        return std::make_unique<ProfileStream>(keys_, context);
    }

private:
    Setting keys_;
};

}  // namespace

std::unique_ptr<Problem> make_stream(const Setting& keys) {
    return std::make_unique<StreamProblem>(keys);
}

}  // namespace orrery::matrix_profile
