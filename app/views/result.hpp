#pragma once

#include <mutex>
#include "app/results/memory_result.hpp"
#include "app/results/result_reading.hpp"
#include "compute/formula/formula.hpp"
#include "models/settings/value.hpp"
#include "models/views/presentation.hpp"

namespace orrery {

using Pictures = std::map<std::string, std::shared_ptr<const Array>>;

/// The parts of a result that do not change while it grows.
struct Catalogue {
    /// Throws InputError if the project's text names no model that fits the datasets.
    Catalogue(std::string project_text, std::vector<Dataset> stored, const std::string& file);

    /// Asks the model for its presentation of this tree and these datasets. Throws InputError.
    void present_model(const std::string& file);

    /// Fills in the scales and the columns of all datasets.
    void complete();

    /// A study's result has no views of its own: see `as_shown`.
    enum class Kind : std::uint8_t { run, sweep, fit };

    Kind kind = Kind::run;

    /// For a sweep: the frames and symbols that the model would give if all datasets had been collected.
    Presentation outline;

    std::string project;
    Value tree;
    Scope parameters;
    std::vector<Dataset> datasets;  ///< Each with a scale, or an empty name, for every dimension.
    Presentation presentation;
    /// Entries of `[analysis]` that are computed when they are read, in place of any stored ones. Each has the shape
    /// that it has in one run. In a sweep, it is read with the point's indices before its own slab.
    std::vector<Derived> recomputed;

    /// Labels are not coordinates, so label scales are kept here, by dataset and dimension, instead of in `datasets`.
    std::map<std::pair<std::string, std::size_t>, std::string> label_scales;
};

/// A snapshot of a result, with the datasets that its model derives. It reads data on demand. Thread-safe.
class Result : public ResultReader {
public:
    /// Throws InputError.
    static std::shared_ptr<const Result> open(const std::filesystem::path& path);

    Result(std::shared_ptr<const Catalogue> catalogue, std::filesystem::path path, Counts counts,
           Pictures pictures = {});
    Result(std::shared_ptr<const Catalogue> catalogue, std::shared_ptr<const MemoryResult> memory, Pictures pictures);

    /// One run of a study, whose data are at the leading indices `point` of the study's datasets.
    Result(std::shared_ptr<const Catalogue> catalogue, std::shared_ptr<const Result> study,
           std::vector<std::size_t> point, Counts counts);

    /// Null unless this is one run of a study.
    [[nodiscard]] const std::shared_ptr<const Result>& study() const { return study_; }

    [[nodiscard]] const Catalogue& catalogue() const { return *catalogue_; }
    [[nodiscard]] const Presentation& presentation() const { return catalogue_->presentation; }
    [[nodiscard]] const Counts& counts() const { return counts_; }

    [[nodiscard]] bool has_pictures() const { return !pictures_.empty(); }

    /// Only for a result in a file.
    [[nodiscard]] std::shared_ptr<const Result> without_pictures() const {
        return std::make_shared<const Result>(catalogue_, path_, counts_);
    }

    /// Empty if it is held in memory.
    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// The same data, presented as another catalogue says.
    [[nodiscard]] std::shared_ptr<Result> with(std::shared_ptr<const Catalogue> catalogue) const;

    /// The result that `make` returned for this key before, if that was recently.
    [[nodiscard]] std::shared_ptr<const Result> cached(
        const std::string& key, const std::function<std::shared_ptr<const Result>()>& make) const;

    /// The model's views, as the stored project changes or replaces them. Throws InputError.
    [[nodiscard]] std::vector<View> views() const;

    /// The stored datasets, then the derived ones.
    [[nodiscard]] std::vector<std::string> names() const;

    /// Throws InputError if there is none of that name.
    [[nodiscard]] const Dataset& dataset(const std::string& name) const;

    [[nodiscard]] bool has_frames(const Dataset& dataset) const;

    /// The number of complete frames.
    [[nodiscard]] std::size_t frame_count() const;

    /// The frame at which `key`, one of the presentation's `frame_keys` datasets, is nearest to the value; the last in
    /// a tie.
    [[nodiscard]] std::size_t frame_nearest(const std::string& key, double value) const;

    /// The dataset's symbol in figures.
    [[nodiscard]] std::string symbol(const std::string& name) const;

    /// Whether there is a label dataset of this name. `find` does not return those.
    [[nodiscard]] bool has_labels(const std::string& name) const;

    /// The contents of a label dataset. Throws InputError.
    [[nodiscard]] std::vector<std::string> labels(const std::string& name) const;

    /// A short one-line label. Empty if the selector has no labels, or they are not stored yet.
    [[nodiscard]] std::string label_of(const Selector& selector, std::size_t index) const;

    [[nodiscard]] const Dataset* find(std::string_view name) const override;
    [[nodiscard]] Shape shape(const std::string& name) const override;
    [[nodiscard]] Array read(const std::string& name, const Slab& slab) const override;
    [[nodiscard]] Array read_as_stored(const std::string& name, const Slab& slab) const override;
    [[nodiscard]] std::shared_ptr<const Array> picture(const std::string& name) const override;

    /// The annotations for `values`, which were read from this part of the dataset.
    [[nodiscard]] Words words(const std::string& name, const Slab& slab, const Array& values) const;

    /// `Derived::spacing`, with 1 for each dimension if all values are known.
    [[nodiscard]] Shape spacing(const std::string& name, const Slab& slab) const;

private:
    [[nodiscard]] const Derived* derived(std::string_view name) const;
    [[nodiscard]] std::size_t count(const std::string& name) const;

    std::shared_ptr<const Catalogue> catalogue_;
    std::filesystem::path path_;
    std::shared_ptr<const MemoryResult> memory_;
    std::shared_ptr<const Result> study_;
    std::vector<std::size_t> point_;
    Counts counts_;
    Pictures pictures_;

    mutable std::mutex cache_mutex_;
    mutable std::map<std::string, std::shared_ptr<const Result>> cache_;
};

}  // namespace orrery
