#include "app/api/result_handle.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "app/analysis/analysis.hpp"
#include "app/api/calls.hpp"
#include "app/api/project_draft.hpp"
#include "app/data/formats/formats.hpp"
#include "app/data/hdf5.hpp"
#include "app/project/file_references.hpp"
#include "app/results/result_editing.hpp"
#include "app/results/result_inputs.hpp"
#include "app/run/output.hpp"
#include "app/study/study_keys.hpp"
#include "app/study/sweep/sweep_layout.hpp"
#include "app/views/study/reanalysis.hpp"
#include "app/views/study/swept_parameters.hpp"

namespace orrery::api {
namespace {

namespace fs = std::filesystem;

/// Rewrites the project text so that inputs embedded in `result` refer to that file.
std::string with_embedded_inputs(std::string text, const fs::path& result,
                                 const std::function<bool(const std::string&)>& holds) {
    const Value tree = parse_toml(text, result);
    for (const FileReference& reference : file_references(tree)) {
        KeyPath beside = reference.key;
        beside.back() = "dataset";
        const Value* dataset = tree.find(beside);
        const auto* name = dataset != nullptr ? dataset->as<std::string>() : nullptr;
        if (name != nullptr && name->starts_with(InMemoryArrays::group) && holds(*name))
            text = with_value(text, reference.key, toml_string(result.filename().string()));
    }
    return text;
}

std::uint64_t checksum_of(const ArrayView& array) {
    return XXH3_64bits(array.bytes.data(), array.bytes.size());
}

}  // namespace

ResultHandle::ResultHandle(const fs::path& path)
    : path_(fs::absolute(path)),
      header_(read_result_header(path)),
      datasets_(read_result_datasets(path, header_.counts)),
      sources_{path_} {
    compute_valid_shapes();
}

ResultHandle::ResultHandle(const Project& project, Attributes attributes, std::unique_ptr<MemoryResult> memory)
    : header_{std::move(attributes), project.text},
      datasets_(memory->datasets()),
      memory_(std::move(memory)),
      unwritten_(project.unwritten),
      arrays_(project.arrays) {
    for (const auto& [name, array] : arrays_.by_dataset) {
        if (is_borrowed(array)) checksums_[name] = checksum_of(*array);
    }
    for (const Dataset& dataset : datasets_) header_.counts[dataset.name] = memory_->entries(dataset.name);
    for (const fs::path& file : files_of(project)) {
        if (!file.empty()) sources_.push_back(fs::absolute(file));
    }
    compute_valid_shapes();
}

void ResultHandle::compute_valid_shapes() {
    for (const Dataset& dataset : datasets_) {
        Shape& shape = shapes_[dataset.name] = dataset.shape;
        // A sweep's points finish in any order; `study_done` marks the finished ones.
        if (!is_sweep(datasets_)) shape[0] = header_.counts.at(dataset.name);
    }
    for (const auto& entry : shapes_) names_.push_back(entry.first.c_str());
    for (const std::string& note : header_.attributes.notes) notes_.push_back(note.c_str());
}

Json ResultHandle::describe() const {
    Json object = describe_result(header_.attributes, with_overrides(header_.project, unwritten_), path_);
    for (const auto& [name, shape] : shapes_)
        object["datasets"][name] = describe_dataset(dataset_named(datasets_, name), shape);
    return object;
}

orrery_array ResultHandle::borrow(const std::string& name) const {
    const auto found = shapes_.find(name);
    if (found == shapes_.end()) refuse_dataset(name, datasets_);
    const Dataset& dataset = dataset_named(datasets_, name);
    const Shape& shape = found->second;
    const std::scoped_lock lock(mutex_);
    if (memory_ && !dataset.row_starts) return array_of(dataset, shape, memory_->leading(dataset, shape[0]).data());
    if (!read_.contains(name)) {
        require_data_memory(bytes_of(std::vector<Dataset>{{.element = dataset.element, .shape = shape}}));
        if (!memory_) require_same_file();
        LazyMemory values(count_of(shape) * bytes_of(dataset.element));
        memory_ ? memory_->read_entries(dataset, 0, values.bytes())
                : read_result_slab(path_, dataset, whole(shape), values.bytes().data());
        read_.emplace(name, std::move(values));
    }
    return array_of(dataset, shape, read_.at(name).bytes().data());
}

analysis::Source ResultHandle::source_of_run(const Value& tree) const {
    analysis::Source source = source_for(tree, parameters_in(tree, ""), datasets_);
    for (Dataset& dataset : source.datasets) {
        dataset.shape[0] = header_.counts.at(dataset.name);
        dataset.open_ended = false;
    }
    source.read = [this](const std::string& name, const Slab& slab) {
        return memory_ ? memory_->part(name, slab) : read_result_slab(path_, dataset_named(datasets_, name), slab);
    };
    if (memory_) source.view = [this](const std::string& name) { return memory_->view(name); };
    return source;
}

std::unique_ptr<ResultHandle> ResultHandle::evaluate(const std::string& formula) const {
    const std::scoped_lock lock(mutex_);
    if (!memory_) require_same_file();
    const auto held = memory_ ? nullptr : hold_result_open(path_);
    std::unique_ptr<ResultHandle> made(new ResultHandle());
    made->memory_ = std::make_unique<MemoryResult>();
    const auto declare = [&](Dataset dataset) {
        dataset.name = "value";
        made->header_ = {header_.attributes, "", {{dataset.name, dataset.shape[0]}}};
        made->datasets_ = {std::move(dataset)};
        require_data_memory(bytes_of(made->datasets_));
    };
    const auto write = [&](std::size_t first, std::span<const std::byte> values) {
        made->memory_->write(made->datasets_[0], first, values);
    };

    const std::string text = with_overrides(header_.project, unwritten_);
    const Value tree = parse_toml(text, path_);
    if (model_named_in(tree) == nullptr)
        throw InputError("this is not the result of a model that Orrery knows", "Use the result of a run.");
    if (study_kind_in(tree) == "none") {
        const analysis::Source source = source_of_run(tree);
        const analysis::UseThreads threads(memory_ != nullptr);
        const analysis::Operand value = analysis::Formulas(source, {}).of(formula);
        declare(analysis::dataset_of(*value, ""));
        analysis::write_blocks(*value, whole(value->shape()), write);
    } else {  // Its runs have parameters of their own.
        const auto catalogue = std::make_shared<const Catalogue>(text, datasets_, path_);
        const std::shared_ptr<const MemoryResult> borrowed(std::shared_ptr<void>(), memory_.get());
        const auto study = with_formula(memory_ ? std::make_shared<const Result>(catalogue, borrowed, Pictures())
                                                : std::make_shared<const Result>(catalogue, path_, header_.counts),
                                        formula);
        declare(study->dataset(formula));
        write(0, study->read_all(formula).bytes);
    }
    made->compute_valid_shapes();
    return made;
}

// Another run may have replaced the file since it was opened.
void ResultHandle::require_same_file() const {
    const ResultHeader now = read_result_header(path_);
    if (header_.attributes.status == "complete" ? now.attributes != header_.attributes : now.project != header_.project)
        throw InputError("the result has been replaced since it was opened", "Open it again.", {path_});
}

InMemoryArrays ResultHandle::unchanged_arrays(bool may_omit) const {
    InMemoryArrays kept = arrays_;
    for (const auto& [name, checksum] : checksums_) {
        if (checksum_of(*kept.by_dataset.at(name)) == checksum) continue;
        if (!may_omit)
            throw InputError(
                fmt::format("the array given as `{}` has changed since the run, so it cannot be saved with the result",
                            name.substr(InMemoryArrays::group.size())),
                "Give the run a copy of an array that is going to change.", {.key = "omit_changed_inputs"});
        kept.by_dataset.erase(name);
    }
    return kept;
}

void ResultHandle::save(const fs::path& path, bool may_replace, bool omits_changed_inputs) const {
    if (header_.project.empty() && memory_)
        throw InputError("the value of a formula cannot be saved as a result", "Add the formula to [analysis].");
    const InMemoryArrays arrays = unchanged_arrays(omits_changed_inputs);
    if (!memory_ && is_input_of(path, path_, header_.attributes))
        throw InputError("the output is also an input of this run", "Choose another path.", {path});
    if (!memory_ && is_file_locked(path_))
        throw InputError("a run is still writing this result, so a copy would be inconsistent",
                         "Wait for the run to finish, or stop it.", {path_});
    const Replacement claim(path, sources_, may_replace, "Replace it with the option `force`, or choose another path.");
    const auto failure = [&](const std::string& cause) {
        return RunError(fmt::format("{} cannot be written: {}", path.string(), cause));
    };
    try {
        memory_ ? write(claim.path, arrays) : copy(claim.path);
        fs::remove(checkpoint_path(claim.path));
        // An unfinished result needs its checkpoint to resume.
        if (!memory_ && header_.attributes.status != "complete" && fs::exists(checkpoint_path(path_)))
            fs::copy_file(checkpoint_path(path_), checkpoint_path(claim.path));
    } catch (const std::system_error& error) {
        throw failure(error.code().message());
    } catch (const hdf5::Error& error) {
        throw failure(error.what());
    }
}

void ResultHandle::write(const fs::path& path, const InMemoryArrays& arrays) const {
    const std::string text =
        with_embedded_inputs(moved_project(with_overrides(header_.project, unwritten_), sources_[0].parent_path(),
                                           fs::absolute(path).parent_path()),
                             path, [&](const std::string& name) { return arrays_.by_dataset.contains(name); });
    Attributes attributes = header_.attributes;
    for (const auto& [name, array] : arrays_.by_dataset) {
        if (arrays.by_dataset.contains(name)) {
            attributes.inputs.push_back(StoredInput{arrays_.sha256_of(name), name}.line());
        } else {
            attributes.notes.push_back(
                fmt::format("warning: {} is missing, because it changed between the run and the saving", name));
        }
    }
    const auto file = ResultFile::create_temporary(path, text, datasets_, attributes, arrays);
    const std::scoped_lock lock(mutex_);
    for (const Dataset& dataset : datasets_) {
        // For unfinished tiled work, write every entry: the mask marks the valid tiles.
        const std::size_t entries = dataset.mask.empty() ? shapes_.at(dataset.name)[0] : dataset.shape[0];
        file->write(dataset, 0, memory_->leading(dataset, entries));
        file->commit(dataset, header_.counts.at(dataset.name));
    }
    file->finish(attributes);
    file->sync();
    file->rename_into_place();
}

void ResultHandle::copy(const fs::path& path) const {
    const hdf5::Handle file = hdf5::open_file(path_, hdf5::Mode::read);
    ResultHeader header = read_result_header(path_);
    header.project =
        with_embedded_inputs(header.project, path, [&](const std::string& name) { return hdf5::exists(file, name); });
    replace_file(path, [&](const fs::path& temporary) { copy_result(path_, temporary, header); });
}

}  // namespace orrery::api
