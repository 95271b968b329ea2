#pragma once

#include "app/project/project.hpp"
#include "app/results/accepted.hpp"
#include "app/results/memory_result.hpp"

namespace orrery {

/// Keeps the results of the latest step in memory, and the notes of all steps.
class StepSink : public OnlineSink {
public:
    void lay_out(std::vector<Dataset> datasets, const Refill& fill) override;
    void write(const std::string& name, std::size_t first, std::span<const std::byte> values) override;
    void write_parts(const std::string& name, std::span<const DatasetPart> parts) override;
    void write_in_place(const std::string& name, std::size_t first, std::size_t bytes, const FillValues& fill) override;
    void write_from_device(const std::string& name, std::size_t first, Stream& stream, const Buffer& values,
                           std::size_t bytes) override;
    void commit(const std::string& name, std::size_t entries) override;
    void read(const std::string& name, std::size_t first, std::span<std::byte> values) override;
    void note(const std::string& text) override;
    void warn(const std::string& text) override;
    void stop_unless_accepted(const Violation& violation) override;
    void begin_stage(const std::string& /*name*/) override {}
    void picture(const std::string& /*name*/, Array /*values*/) override {}

    const Project* project = nullptr;  ///< It says what is accepted.
    std::unique_ptr<MemoryResult> results = std::make_unique<MemoryResult>();
    Attributes attributes;

private:
    [[nodiscard]] const Dataset& dataset(const std::string& name) const {
        return dataset_named(results->datasets(), name);
    }

    Accepted accepted_;
};

}  // namespace orrery
