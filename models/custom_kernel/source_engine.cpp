#include <algorithm>
#include <utility>

#include "compute/device/stream.hpp"
#include "models/custom_kernel/engine.hpp"
#include "models/custom_kernel/source.hpp"

namespace orrery::custom_kernel {
namespace {

/// The loop iterations of a user's kernel are unknown, so this is an estimate.
constexpr std::size_t guessed_iterations = 1000;

/// An array whose `NAME_next` appears in the source has two buffers. They start equal and are swapped after each step.
class SourceEngine : public Engine {
public:
    SourceEngine(const Setup& setup, const Target& target, const State& state)
        : stream_(*target.stream), source_(setup, stream_.device(), target), arrays_(setup.arrays.size()) {
        const auto add_buffer = [&](std::size_t array, const Bytes& values) {
            stream_.upload(
                buffers_.emplace_back(stream_.allocate(setup.arrays[array].size() * real_bytes(target.precision))), 0,
                values);
        };
        for (std::size_t k = 0; k < arrays_; ++k) add_buffer(k, state[k]);
        const bool has_second_copies = std::cmp_equal(
            state.size() - arrays_, std::ranges::count(source_.bindings, true, &CompiledSource::Binding::is_next));
        for (const auto& [array, is_next] : source_.bindings) {
            names_.push_back("buffer" + std::to_string(names_.size()));
            places_.push_back(is_next ? buffers_.size() : array);
            if (is_next) add_buffer(array, state[has_second_copies ? buffers_.size() : array]);
        }
        source_.parameters.push_back(0);  // A buffer cannot be empty.
        parameters_ = stream_.allocate_from(rounded_to(target.precision, source_.parameters));
    }

    double advance(std::size_t first_step, std::size_t count) override {
        return stream_.time([&] {
            for (std::size_t step = first_step; step < first_step + count; ++step) {
                std::vector<KernelArgument> arguments{{"parameters", parameters_}, {"step_number", step}};
                for (std::size_t k = 0; k < names_.size(); ++k) arguments.push_back({names_[k], buffers_[places_[k]]});
                stream_.launch(source_.kernel, source_.groups, arguments, guessed_iterations);
                for (std::size_t k = 0; k < names_.size(); ++k) {
                    if (source_.bindings[k].is_next)
                        std::swap(buffers_[source_.bindings[k].array], buffers_[places_[k]]);
                }
            }
        });
    }

    Bytes values(std::size_t array) override {
        Bytes bytes(buffers_[array].size());
        stream_.download(buffers_[array], 0, bytes);
        return bytes;
    }

    [[nodiscard]] std::size_t buffers() const override { return buffers_.size(); }
    std::pair<const Buffer*, std::size_t> place_of(std::size_t array) override { return {&buffers_[array], 0}; }

    std::pair<const Buffer*, std::size_t> next_place_of(std::size_t array) override {
        for (std::size_t k = 0; k < places_.size(); ++k) {
            if (source_.bindings[k].is_next && source_.bindings[k].array == array) return {&buffers_[places_[k]], 0};
        }
        return {};
    }

    [[nodiscard]] bool keeps_next_values() const override { return true; }

private:
    Stream& stream_;
    CompiledSource source_;
    std::size_t arrays_;
    std::vector<Buffer> buffers_;  ///< The arrays, followed by their second buffers.
    std::vector<std::string> names_;
    std::vector<std::size_t> places_;  ///< The index in `buffers_` of each binding.
    Buffer parameters_;
};

}  // namespace

std::unique_ptr<Engine> make_source_engine(const Setup& setup, const Target& target, const State& state) {
    return std::make_unique<SourceEngine>(setup, target, state);
}

}  // namespace orrery::custom_kernel
