#include "app/project/new_projects.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <ranges>
#include <utility>
#include "app/data/data_source.hpp"
#include "app/project/wanted_columns.hpp"
#include "app/study/varied_key.hpp"
#include "app/version.hpp"
#include "compute/base/embedded.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

std::string text_of(const Model& model, const Starter& starter, const std::string& title, const std::string& source) {
    std::string text = fmt::format("format = {}\ntitle = {}\nmodel = {}\n\n[setup]\n{}\n", format_version,
                                   toml_string(title), toml_string(model.name), starter.setup);
    // The other keys read the same file in the same way, but find their own columns.
    Value others = *parse_toml("source = " + source, "").find("source");
    if (auto* table = std::get_if<Value::Table>(&others.content))
        std::erase_if(*table, [](const Value::Entry& entry) {
            return entry.name.starts_with("column") || entry.name == "units";
        });
    for (const std::string& key : starter.keys)
        text = with_value(text, split(fmt::format("setup.{}", key), '.'),
                          key == starter.keys[0] ? source : to_toml(others));
    return text;
}

enum class Match : std::uint8_t { none, by_position, by_choice, by_name };

Match match_of(const std::filesystem::path& file, const Key& key) {
    DataReport report;
    try {
        read_data(file, describe_source({file.filename().string()}, key, {}, {}), report);
    } catch (const InputError&) {
        // The user can pick one column, and settle what is ambiguous in the file.
        return key.columns.is_one_column() ? Match::by_choice : Match::none;
    }
    if (key.columns.is_one_column()) return Match::by_choice;
    const auto is_wanted = [&](const ColumnInfo& column) {
        return std::ranges::any_of(
            key.columns.forms | std::views::join, [name = lower_case(column.name)](const WantedColumn& wanted) {
                return !name.empty() && (wanted.name == name || std::ranges::count(wanted.synonyms, name) > 0);
            });
    };
    return std::ranges::count_if(report.info.columns, is_wanted) > 1 &&
                   std::ranges::all_of(report.info.columns, is_wanted)
               ? Match::by_name
               : Match::by_position;
}

Key key_in(const Value& tree, const std::string& path) {
    return with_wanted_columns(key_at(tree, "setup." + path), tree, split("setup." + path, '.'));
}

}  // namespace

std::string new_project(const Model& model) {
    return std::string(embedded_text(model.folder + "new.orrery"));
}

std::string DataStart::project(const std::string& title, const std::string& source, std::size_t rows) const {
    return text_of(*model, model->starters(rows)[starter], title, source);
}

std::vector<DataStart> starts_for(const std::filesystem::path& file, const std::function<bool(double)>& progress) {
    std::map<Match, std::vector<DataStart>, std::greater<>> found;
    for (double done = 0; const Model& model : all_models()) {
        if (!progress(done++ / static_cast<double>(all_models().size()))) break;
        const std::vector<Starter> starters = model.starters != nullptr ? model.starters(0) : std::vector<Starter>();
        std::string offered;
        for (std::size_t k = 0; k < starters.size(); ++k) {
            const auto& [purpose, keys, setup] = starters[k];
            if (purpose == offered) continue;
            const Value tree = parse_toml(text_of(model, starters[k], "", toml_string(file.filename().string())), "");
            const Key key = key_in(tree, keys[0]);
            const Match match = match_of(file, key);
            const auto fails = [&](const std::string& other) {
                return match_of(file, key_in(tree, other)) == Match::none;
            };
            if (match == Match::none || std::ranges::any_of(keys | std::views::drop(1), fails)) continue;
            found[match].push_back({&model, k, offered = purpose, key});
        }
    }
    std::vector<DataStart> all;
    for (const auto& [match, starts] : found) all.insert(all.end(), starts.begin(), starts.end());
    return all;
}

}  // namespace orrery
