#include "app/study/sweep/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "app/project/changes.hpp"
#include "app/results/result_inputs.hpp"
#include "app/run/output.hpp"
#include "app/study/sweep/shard.hpp"
#include "app/study/sweep/stored_entries.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

struct ShardFile {
    fs::path path;
    ResultHeader header;
    Shard shard;
    std::string whole_project;  ///< Without the `shard` key.
    SweepLayout layout;
};

ShardFile read_part(const fs::path& path) {
    const ResultHeader header = read_result_header(path);
    const auto shard = shard_in(parse_toml(header.project, path), path);
    if (!shard || !header.counts.contains(study_point))
        throw InputError("this is not a shard of a sweep", "Give only files written by `orrery run --shard`.", {path});
    return {path, header, *shard, without_value(header.project, {"study", "shard"}),
            SweepLayout(read_result_datasets(path, header.counts))};
}

void refuse_foreign(const ShardFile& part, const ShardFile& usual) {
    const auto whole = [](const ShardFile& one) { return ResultHeader{one.header.attributes, one.whole_project}; };
    std::vector<std::string> changes = changes_between(whole(usual), whole(part));
    if (part.shard.count != usual.shard.count)
        changes.push_back(fmt::format("the number of shards was {}, and is {}", usual.shard.count, part.shard.count));
    if (changes.empty()) return;
    throw InputError(fmt::format("this shard is foreign: it belongs to a different study than {} ({})",
                                 usual.path.string(), joined(changes, "; ")),
                     "Leave it out, or run it again with --force.", {part.path});
}

/// Sorted by shard index.
std::vector<ShardFile> read_parts(const std::vector<fs::path>& paths) {
    std::vector<ShardFile> parts;
    for (const fs::path& path : paths) parts.push_back(read_part(path));
    // Compare with the majority, so that the odd one out is blamed even if it comes first.
    std::map<std::pair<std::string, std::size_t>, std::vector<const ShardFile*>> alike;
    for (const ShardFile& part : parts)
        alike[{fingerprint_of(part.header.attributes, parse_toml(part.whole_project, part.path)), part.shard.count}]
            .push_back(&part);
    const ShardFile usual = *std::ranges::max_element(alike, {}, [&](const auto& group) {
                                 return std::pair(group.second.size(), group.second[0] == &parts[0]);
                             })->second[0];

    std::vector<const ShardFile*> holders(usual.shard.count);
    for (const ShardFile& part : parts) {
        refuse_foreign(part, usual);
        if (const ShardFile* other = std::exchange(holders[part.shard.index], &part))
            throw InputError(fmt::format("shard {} is also in {}", part.shard.index, other->path.string()),
                             "Name each shard once.", {part.path});
    }
    std::vector<std::string> missing;
    for (std::size_t index = 0; index < holders.size(); ++index) {
        if (holders[index] == nullptr) missing.push_back(fmt::format("{}/{}", index, holders.size()));
    }
    if (!missing.empty())
        throw InputError(
            fmt::format("{} missing: {}", missing.size() == 1 ? "a shard is" : "shards are",
                        abridged(joined(missing), 300)),
            fmt::format("Give every shard, or compute the missing ones: orrery run STUDY --shard {}", missing[0]));
    std::ranges::sort(parts, {}, [](const ShardFile& part) { return part.shard.index; });
    return parts;
}

SweepLayout whole_layout(const std::vector<ShardFile>& parts) {
    const Value tree = parse_toml(parts[0].whole_project, parts[0].path);
    const Value* together = tree.find(KeyPath{"study", "together"});
    SweepLayout layout(parts[0].layout.axes(), together != nullptr && to_toml(*together) == "true");
    SweepLayout without_any_done = layout;
    without_any_done.widen(parts[0].layout.own());
    for (const ShardFile& part : parts) {
        const SweepLayout::ReadEntry read = stored_entries(part.path);
        const std::size_t points = part.layout.points()[0];
        if (points != part.shard.share_of(count_of(layout.points())))
            throw InputError("this shard has the wrong number of points", "Run it again with --force.", {part.path});
        bool has_any = false;
        for (std::size_t own = 0; own < points; ++own) {
            const bool is_done = part.layout.is_done(own, read);
            has_any = has_any || is_done;
            if (!is_done && !part.layout.read_point(own, read))
                throw InputError(fmt::format("shard {}/{} is unfinished", part.shard.index, part.shard.count),
                                 "Run it again with --resume, or submit the study again.", {part.path});
        }
        if (has_any) layout.widen(part.layout.trimmed(read).own());
    }
    return layout.own().empty() ? without_any_done : layout;
}

Attributes whole_attributes(const std::vector<ShardFile>& parts) {
    Attributes whole = parts[0].header.attributes;
    whole.status = "interrupted";
    whole.compute_seconds = whole.startup_seconds = 0;
    whole.notes = {fmt::format("merged from {} shards", parts.size())};
    Accepted accepted;
    for (const ShardFile& part : parts) {
        accepted.merge(Accepted::from_lines(part.header.attributes.accepted));
        whole.compute_seconds += part.header.attributes.compute_seconds;
        whole.startup_seconds += part.header.attributes.startup_seconds;
        for (const std::string& note : part.header.attributes.notes) {
            constexpr std::size_t max_notes = 40;
            if (note.starts_with(warning_prefix) && whole.notes.size() < max_notes &&
                std::ranges::count(whole.notes, note) == 0)
                whole.notes.push_back(note);
        }
    }
    whole.accepted = accepted.lines();
    return whole;
}

}  // namespace

Attributes merge_shards(const std::vector<fs::path>& paths, const fs::path& output, Replace replace) {
    const std::vector<ShardFile> parts = read_parts(paths);
    const SweepLayout layout = whole_layout(parts);
    if (is_input_of(output, parts[0].path, parts[0].header.attributes))
        throw InputError("the output is an input of this study", "Choose another output with -o.", {output});
    const std::string hint = "Replace it with --force, or choose another output with -o.";
    const Replacement replacement(output, paths, replace != Replace::nothing, hint);
    if (replacement.exists && replace == Replace::same_study) {
        const auto changes =
            changes_between(read_result_header(output), {parts[0].header.attributes, parts[0].whole_project});
        if (!changes.empty())
            throw InputError("this result belongs to a different run: " + joined(changes, "; "), hint, {output});
    }
    Attributes attributes = whole_attributes(parts);
    const auto file =
        ResultFile::create_temporary(replacement.claim->path(), parts[0].whole_project, layout.stored(), attributes);
    const auto write = [&](const std::string& name, std::size_t first, std::span<const std::byte> values) {
        file->write(dataset_named(layout.stored(), name), first, values);
    };
    for (const Dataset& axis : layout.axes())
        write(axis.name, 0, read_result_slab(parts[0].path, axis, whole(axis.shape)).bytes);
    std::size_t failed = 0;
    for (const ShardFile& part : parts) {
        const SweepLayout::ReadEntry read = stored_entries(part.path);
        for (std::size_t own = 0; own < part.layout.points()[0]; ++own) {
            const SweepPoint point = part.layout.read_point(own, read).value_or(SweepPoint());
            failed += point.is_done ? 0 : 1;
            layout.write_point(part.shard.point(own), point, write);
        }
    }
    for (const Dataset& dataset : layout.stored()) file->commit(dataset, dataset.shape[0]);
    attributes.status = failed == 0 ? "complete" : "failed";
    if (failed > 0) attributes.notes.push_back("failed: " + failure_of_points(failed, count_of(layout.points())));
    file->finish(attributes);
    file->sync();
    replacement.exists ? file->rename_into_place() : file->rename_if_absent();
    return attributes;
}

}  // namespace orrery
