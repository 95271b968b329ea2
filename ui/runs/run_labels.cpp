#include "ui/runs/run_labels.hpp"

#include "app/project/changes.hpp"
#include "app/results/caveats.hpp"
#include "app/study/study_keys.hpp"
#include "compute/base/text.hpp"
#include "compute/system/process.hpp"
#include "ui/runs/run_files.hpp"
#include "ui/setup/typed_value.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

QString shown(const Value* value, std::size_t max_bytes) {
    return value == nullptr || value->is_absent() ? "default" : qt(abridged(to_typed(*value), max_bytes)).simplified();
}

}  // namespace

QStringList distinguishing_labels(const std::vector<const Value*>& settings) {
    std::vector<std::vector<KeyPath>> from_next(settings.size());
    std::vector<KeyPath> varying;
    for (std::size_t k = 0; k + 1 < settings.size(); ++k) {
        for (const Difference& difference : differences(*settings[k], *settings[k + 1])) {
            from_next[k].push_back(difference.path);
            if (std::ranges::count(varying, difference.path) == 0) varying.push_back(difference.path);
        }
    }
    QStringList labels;
    for (std::size_t k = 0; k < settings.size(); ++k) {
        std::vector<KeyPath> keys = from_next[k > 0 && k + 1 == settings.size() ? k - 1 : k];
        keys.insert(keys.end(), varying.begin(), varying.end());
        // A number says more in a few letters than the start of a table.
        std::ranges::stable_partition(keys, [&](const KeyPath& key) {
            const Value* value = settings[k]->find(key);
            return key == KeyPath{"study"} || value == nullptr || to_toml(*value).find('{') == std::string::npos;
        });
        QStringList parts;
        for (const KeyPath& key : keys) {
            const bool is_whole_study = key == KeyPath{"study"};
            parts.append(qt(key.back()) + " = " +
                         (is_whole_study ? qt(study_kind_in(*settings[k])) : shown(settings[k]->find(key), 24)));
        }
        parts.removeDuplicates();
        labels.append(parts.mid(0, 3).join(", "));
    }
    return labels;
}

QStringList warnings_of(const PastRun& run) {
    QStringList warnings;
    for (const std::string& caveat : caveats_of(run.attributes))
        warnings.append(run_name(run.path) + ": " +
                        qt(caveat.substr(caveat.starts_with(warning_prefix) ? warning_prefix.size() : 0)));
    return warnings;
}

QString differences_text(const Value& first, const QString& first_name, const Value& second,
                         const QString& second_name) {
    QStringList entries;
    for (const auto& [path, one, other] : differences(first, second))
        entries.append(QString("%1\n  %2: %3\n  %4: %5")
                           .arg(qt(joined(path, ".")), first_name, shown(&one, 300), second_name, shown(&other, 300)));
    return entries.join('\n');
}

QString run_summary(const PastRun& run) {
    const Attributes& facts = run.attributes;
    const bool is_today = run.written.date() == QDate::currentDate();
    return qt(facts.backend + (facts.compute_seconds > 0 ? " · " + format_duration(facts.compute_seconds) : "")) +
           " · " + run.written.toString(is_today ? "HH:mm" : "yyyy-MM-dd");
}

QString fix_text(const Fix& fix) {
    QStringList parts;
    for (const auto& [key, value] : fix) parts.append(qt(key + " = " + abridged(value, 60)));
    return parts.join(", ");
}

QString command_for(const Draft& draft, const Value& saved) {
    std::vector<std::string> words{"orrery", "run", draft.path};
    for (const std::string& assignment : assignments_between(saved, draft.tree()))
        words.insert(words.end(), {"--set", assignment});
    return qt(shell_line(words));
}

}  // namespace orrery::ui
