#include "compute/random/philox.hpp"
#include "models/filter/particles/resampler.hpp"

namespace orrery::filter {
namespace {

/// As in `tree.kernel`.
constexpr std::size_t fan = 32;
static_assert(fan == batch::ColumnBuffer::device_tile);

class DeviceResampler : public Resampler {
public:
    DeviceResampler(const Setup& setup, const Target& target)
        : method_(setup.resampling), particles_(setup.particles), target_(target), stream_(*target.stream) {}

    bool choose(const ResamplingInput& input) override {
        if (!accumulate_) compile(input);
        std::size_t tree_size = 1;
        for (std::size_t count = particles_; count > 1; count = divide_up(count, fan)) tree_size += count;
        const std::size_t tree_count = input.trajectories * (method_ == Resampling::residual ? 2 : 1);
        const Buffer trees = stream_.allocate(tree_count * tree_size * sizeof(double));
        const auto launch = [&](const auto& kernel, std::size_t threads, std::vector<KernelArgument> arguments) {
            arguments.insert(arguments.end(), {{"notes", input.notes.buffer()},
                                               {"trees", trees},
                                               {"trajectories", input.trajectories},
                                               {"particles", particles_},
                                               {"tree_size", tree_size},
                                               {"flag", input.flag}});
            stream_.launch(kernel, divide_up(threads, KernelSource().workgroup), arguments);
        };
        for (std::size_t first = 0, count = particles_; count > 1; first += count, count = divide_up(count, fan))
            launch(accumulate_, tree_count * divide_up(count, fan),
                   {{"cloud", input.cloud.buffer()}, {"first", first}, {"count", count}});

        items_ = input.cloud.item(input.trajectories);
        sources_ = {};
        sources_ = stream_.allocate(items_ * sizeof(std::uint32_t));
        launch(choose_, items_,
               {{"sources", sources_},
                {"first_trajectory", std::size_t{input.rng.first_group}},
                {"turn", std::size_t{input.rng.step}},
                {"purpose", std::size_t{input.rng.purpose}},
                {"first_key", std::size_t{philox::low_word(target_.seed)}},
                {"second_key", std::size_t{philox::high_word(target_.seed)}}});
        return true;
    }

    void copy(const batch::ColumnBuffer& to, const batch::ColumnBuffer& from, Field field) const override {
        to.gather(field.first, from, field, sources_, items_);
    }

    [[nodiscard]] std::vector<std::uint32_t> sources() const override {
        std::vector<std::uint32_t> all(items_);
        stream_.download(sources_, 0, std::as_writable_bytes(std::span(all)));
        return all;
    }

private:
    void compile(const ResamplingInput& input) {
        KernelSource source{.precision = target_.precision};
        for (const auto& [name, method] : {std::pair{"METHOD", method_},
                                           {"SYSTEMATIC", Resampling::systematic},
                                           {"STRATIFIED", Resampling::stratified},
                                           {"RESIDUAL", Resampling::residual}})
            source.define(name, static_cast<std::size_t>(method));
        source.define("CLOUD_WIDTH", input.cloud.columns()).define("NOTES_WIDTH", input.notes.columns());
        source.define("WEIGHT", input.weight).define("MASS", input.mass);
        source.include("compute/batch/kernels/sheet.kernel").include("models/filter/particles/tree.kernel");
        accumulate_ =
            stream_.device().kernel(KernelSource(source).include("models/filter/particles/accumulate.kernel"));
        choose_ =
            stream_.device().kernel(philox::include_draws(source).include("models/filter/particles/choose.kernel"));
    }

    Resampling method_;
    std::size_t particles_, items_ = 0;
    const Target& target_;
    Stream& stream_;
    std::shared_ptr<const Kernel> accumulate_, choose_;
    Buffer sources_;
};

}  // namespace

std::unique_ptr<Resampler> make_device_resampler(const Setup& setup, const Target& target) {
    return std::make_unique<DeviceResampler>(setup, target);
}

}  // namespace orrery::filter
