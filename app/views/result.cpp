#include "app/views/result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "app/analysis/analysis.hpp"
#include "app/project/changes.hpp"
#include "app/project/file_references.hpp"
#include "app/project/project.hpp"
#include "app/study/study_keys.hpp"
#include "app/study/sweep/sweep_layout.hpp"
#include "app/views/project_views.hpp"
#include "app/views/study/study_views.hpp"
#include "app/views/study/sweep_presentation.hpp"
#include "app/views/study/swept_parameters.hpp"
#include "app/views/view_keys.hpp"
#include "compute/base/text.hpp"
#include "compute/system/machine.hpp"
#include "models/data/text_dataset.hpp"

namespace orrery {

namespace {

/// Empty if it cannot be determined without the project's data files.
Presentation outline_of(const std::string& text, const std::string& file) {
    try {
        const Project project(text, file, {{{"study", "kind"}, toml_string("none")}},
                              [](const std::string&, const Scope&) -> Array { throw InputError("", ""); });
        const Presentation whole =
            Catalogue(project.text, project.problem->datasets(project.compute.precision), file).presentation;
        return {
            .frames = whole.frames, .frame_time = whole.frame_time, .columns = whole.columns, .symbols = whole.symbols};
    } catch (const InputError&) {
        return {};
    }
}

}  // namespace

Catalogue::Catalogue(std::string project_text, std::vector<Dataset> stored, const std::string& file)
    : project(std::move(project_text)), tree(parse_toml(project, file)), datasets(std::move(stored)) {
    if (model_named_in(tree) == nullptr)
        throw InputError("this version of Orrery does not know the result's model", "Open it with a newer Orrery.",
                         {file});
    if (is_sweep(datasets)) {
        kind = Kind::sweep;
        presentation = present_sweep(datasets, tree);
        if (tree.find(KeyPath{"study", "collect"}) != nullptr) outline = outline_of(project, file);
    } else if ((study_kind_in(tree) == "fit" && has_dataset(datasets, "fit_values")) ||
               (study_kind_in(tree) == "optimise" && has_dataset(datasets, "best_values"))) {
        kind = Kind::fit;
    } else {
        present_model(file);
    }
    complete();
}

void Catalogue::present_model(const std::string& file) {
    const Model& model = *model_named_in(tree);
    const Value tables = tables_of(tree, {"setup"});
    parameters = parameters_in(tree, file);
    std::vector<Dataset> own = datasets;
    std::erase_if(own, [&](const Dataset& dataset) { return is_from_analysis(tree, dataset.name); });
    try {
        presentation =
            model.present != nullptr ? model.present(own, *tables.find("setup"), parameters) : Presentation();
    } catch (const InputError& error) {
        throw error.at({file});
    } catch (const std::out_of_range&) {
        throw InputError("the result lacks a dataset that its model writes", "Run the project again.", {file});
    }
    presentation.derived.insert(presentation.derived.begin(), recomputed.begin(), recomputed.end());
    if (model.present != nullptr && analysis_names(tree).empty()) return;
    complete();
    const Result outlined(std::make_shared<const Catalogue>(*this), "", Counts());
    model.present != nullptr ? add_analysis_views(*this, outlined) : add_plain_views(*this, outlined, "Results");
}

void Catalogue::complete() {
    const auto fill = [&](Dataset& dataset) {
        dataset.scales.resize(dataset.shape.size());
        for (std::size_t d = 0; d < dataset.scales.size() && kind == Kind::run; ++d) {
            if (find_labels(datasets, dataset.scales[d]) != nullptr)
                label_scales[{dataset.name, d}] = std::exchange(dataset.scales[d], "");
        }
        if (!dataset.headings.empty()) presentation.columns[dataset.name].clear();
        for (const Heading& heading : dataset.headings) presentation.columns[dataset.name].push_back(heading.name);
    };
    for (Dataset& dataset : datasets) fill(dataset);
    for (Derived& made : presentation.derived) fill(made.dataset);
}

std::shared_ptr<const Result> Result::open(const std::filesystem::path& path) {
    ResultHeader header = read_result_header(path);
    auto catalogue = std::make_shared<const Catalogue>(header.project, read_result_datasets(path, header.counts), path);
    return std::make_shared<const Result>(std::move(catalogue), std::filesystem::absolute(path),
                                          std::move(header.counts));
}

Result::Result(std::shared_ptr<const Catalogue> catalogue, std::filesystem::path path, Counts counts, Pictures pictures)
    : catalogue_(std::move(catalogue)),
      path_(std::move(path)),
      counts_(std::move(counts)),
      pictures_(std::move(pictures)) {}

Result::Result(std::shared_ptr<const Catalogue> catalogue, std::shared_ptr<const MemoryResult> memory,
               Pictures pictures)
    : catalogue_(std::move(catalogue)), memory_(std::move(memory)), pictures_(std::move(pictures)) {
    for (const Dataset& dataset : catalogue_->datasets) counts_[dataset.name] = memory_->entries(dataset.name);
}

Result::Result(std::shared_ptr<const Catalogue> catalogue, std::shared_ptr<const Result> study,
               std::vector<std::size_t> point, Counts counts)
    : catalogue_(std::move(catalogue)),
      path_(study->path()),
      study_(std::move(study)),
      point_(std::move(point)),
      counts_(std::move(counts)) {}

std::shared_ptr<Result> Result::with(std::shared_ptr<const Catalogue> catalogue) const {
    auto other = std::make_shared<Result>(std::move(catalogue), path_, counts_, pictures_);
    other->memory_ = memory_;
    other->study_ = study_;
    other->point_ = point_;
    return other;
}

std::shared_ptr<const Result> Result::cached(const std::string& key,
                                             const std::function<std::shared_ptr<const Result>()>& make) const {
    constexpr std::size_t max_cached = 16;
    const std::scoped_lock lock(cache_mutex_);
    if (const auto found = cache_.find(key); found != cache_.end()) return found->second;
    if (cache_.size() == max_cached) cache_.clear();
    return cache_[key] = make();
}

std::vector<View> Result::views() const {
    const Value views = tables_of(catalogue_->tree, {"view"});
    return views_of(catalogue_->tree, this, former_folder(views, path_, {}, path_.parent_path()));
}

std::vector<std::string> Result::names() const {
    std::vector<std::string> all;
    for (const Dataset& dataset : catalogue_->datasets) {
        if (derived(dataset.name) == nullptr && !holds_text(dataset)) all.push_back(dataset.name);
    }
    std::ranges::sort(all);
    for (const Derived& made : presentation().derived) all.push_back(made.dataset.name);
    return all;
}

const Derived* Result::derived(std::string_view name) const {
    const auto found =
        std::ranges::find_if(presentation().derived, [&](const Derived& made) { return made.dataset.name == name; });
    return found == presentation().derived.end() ? nullptr : &*found;
}

const Dataset* Result::find(std::string_view name) const {
    if (const Derived* made = derived(name)) return &made->dataset;
    const auto found = std::ranges::find(catalogue_->datasets, name, &Dataset::name);
    return found == catalogue_->datasets.end() || holds_text(*found) ? nullptr : &*found;
}

const Dataset& Result::dataset(const std::string& name) const {
    if (const Dataset* found = find(name)) return *found;
    throw InputError(fmt::format("the result has no dataset `{}`", abridged(name)),
                     suggestion(name, names()) + "Its datasets are: " + joined(names()) + ".");
}

bool Result::has_frames(const Dataset& dataset) const {
    return !presentation().frames.empty() &&
           (dataset.scales[0] == presentation().frames || dataset.name == presentation().frames);
}

std::size_t Result::count(const std::string& name) const {
    const auto found = counts_.find(name);
    return found == counts_.end() ? 0 : found->second;
}

std::size_t Result::frame_count() const {
    std::size_t frames = count(presentation().frames);
    for (const Dataset& dataset : catalogue_->datasets) {
        if (has_frames(dataset)) frames = std::min(frames, count(dataset.name));
    }
    return frames;
}

std::size_t Result::frame_nearest(const std::string& key, double value) const {
    const auto keys = to_doubles(read_all(key));
    const auto nearest = std::min_element(
        keys.rbegin(), keys.rend(), [&](double a, double b) { return std::abs(a - value) < std::abs(b - value); });
    return keys.empty() ? live_frame : static_cast<std::size_t>(keys.rend() - nearest) - 1;
}

std::string Result::symbol(const std::string& name) const {
    const auto found = presentation().symbols.find(name);
    return found == presentation().symbols.end() ? name : found->second;
}

bool Result::has_labels(const std::string& name) const {
    return find_labels(catalogue_->datasets, name) != nullptr;
}

std::vector<std::string> Result::labels(const std::string& name) const {
    return read_labels(*this, dataset_named(catalogue_->datasets, name), {0, count(name)});
}

std::string Result::label_of(const Selector& selector, std::size_t index) const {
    const Dataset* list = selector.axes.empty() ? nullptr : find_labels(catalogue_->datasets, selector.axes[0]);
    if (list == nullptr || index >= count(list->name)) return "";
    std::string label = abridged(read_labels(*this, *list, {index})[0], 40);
    std::ranges::replace_if(label, [](unsigned char c) { return c < ' '; }, ' ');
    return label;
}

Shape Result::shape(const std::string& name) const {
    const Dataset& whole = dataset(name);
    Shape valid = whole.shape;
    if (has_frames(whole)) {
        valid[0] = frame_count();
    } else if (derived(name) == nullptr) {
        valid[0] = count(name);
    }
    return valid;
}

Array Result::read(const std::string& name, const Slab& slab) const {
    auto bytes = static_cast<double>(bytes_of(dataset(name).element));
    for (const Slice& slice : slab) bytes *= static_cast<double>(slice.count);
    static const auto max_bytes = static_cast<double>(memory_limit_bytes()) / 8;
    if (bytes > max_bytes)
        throw InputError(fmt::format("this part of `{}` needs {}, which is too much memory", name, format_bytes(bytes)),
                         "Select a smaller part with `index`.");
    if (const Derived* made = derived(name)) {
        const auto held =
            path_.empty() || (slab[0].first == live_frame && !pictures_.empty()) ? nullptr : hold_result_open(path_);
        try {
            return made->read(*this, slab);
        } catch (const std::logic_error&) {  // A stored index or size is out of range.
            throw InputError(fmt::format("the stored data from which `{}` is derived are inconsistent", name),
                             "Run the project again.", {path_});
        }
    }
    Slab stored = slab;
    if (!slab.empty() && slab[0].first == live_frame) {
        if (frame_count() == 0) throw NoDataYet(name);
        stored[0].first = frame_count() - 1;
    }
    if (!lies_within(stored, shape(name))) {
        if (count(name) == 0) throw NoDataYet(name);
        throw InputError(fmt::format("`{}` does not have the shape that its model expects", name),
                         "Run the project again.", {path_});
    }
    return read_as_stored(name, stored);
}

Array Result::read_as_stored(const std::string& name, const Slab& slab) const {
    if (study_ && dataset_named(catalogue_->datasets, name).scalar && !point_.empty())
        return without_leading(study_->read_as_stored(name, within(point_, {})), point_.size() - 1);
    if (study_) return without_leading(study_->read_as_stored(name, within(point_, slab)), point_.size());
    if (!memory_) return read_result_slab(path_, dataset_named(catalogue_->datasets, name), slab);
    return memory_->part(name, slab);
}

Words Result::words(const std::string& name, const Slab& slab, const Array& values) const {
    const Derived* made = derived(name);
    return made != nullptr && made->words ? made->words(*this, slab, values) : Words();
}

Shape Result::spacing(const std::string& name, const Slab& slab) const {
    const Derived* made = derived(name);
    Shape known = made != nullptr && made->spacing ? made->spacing(*this, slab) : Shape();
    known.resize(slab.size(), 1);
    return known;
}

std::shared_ptr<const Array> Result::picture(const std::string& name) const {
    const auto found = pictures_.find(name);
    return found == pictures_.end() ? nullptr : found->second;
}

}  // namespace orrery
