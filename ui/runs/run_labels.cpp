#include "ui/runs/run_labels.hpp"

#include <QRegularExpression>

#include "app/project/changes.hpp"
#include "compute/base/text.hpp"
#include "ui/setup/typed_value.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

QString shown(const Value* value, std::size_t most_bytes) {
    return value == nullptr || value->is_absent() ? "default" : qt(abridged(to_typed(*value), most_bytes)).simplified();
}

QString shell_word(QString word) {
    static const QRegularExpression plain(R"(\A[\w./=+,:@-]+\z)");
    return plain.match(word).hasMatch() ? word : "'" + word.replace('\'', R"('\'')") + "'";
}

}  // namespace

QStringList distinguishing_labels(const std::vector<const Value*>& settings) {
    constexpr std::size_t most_keys = 3;
    std::vector<KeyPath> keys;
    for (std::size_t k = 1; k < settings.size() && keys.size() < most_keys; ++k) {
        for (const Difference& difference : differences(*settings[k - 1], *settings[k])) {
            if (keys.size() < most_keys && std::ranges::count(keys, difference.path) == 0)
                keys.push_back(difference.path);
        }
    }
    QStringList labels;
    for (const Value* own : settings) {
        QStringList parts;
        for (const KeyPath& key : keys) parts.append(qt(key.back()) + " = " + shown(own->find(key), 24));
        labels.append(parts.join(", "));
    }
    return labels;
}

QString differences_text(const Value& first, const QString& first_name, const Value& second,
                         const QString& second_name) {
    QStringList entries;
    for (const auto& [path, one, other] : differences(first, second))
        entries.append(QString("%1\n  %2: %3\n  %4: %5")
                           .arg(qt(joined(path, ".")), first_name, shown(&one, 300), second_name, shown(&other, 300)));
    return entries.join('\n');
}

QString run_facts(const PastRun& run) {
    const Attributes& facts = run.attributes;
    const bool is_today = run.written.date() == QDate::currentDate();
    return qt(joined({facts.backend, format_duration(facts.compute_seconds)}, " · ")) + " · " +
           run.written.toString(is_today ? "HH:mm" : "yyyy-MM-dd");
}

QString command_for(const Draft& draft, const Value& saved) {
    std::string text = draft.text;
    for (const auto& [path, value] : draft.overrides) text = with_value(text, path, value);
    QStringList words{"orrery", "run", shell_word(qt(draft.path.string()))};
    for (const std::string& assignment : assignments_between(saved, parse_toml(text, draft.path)))
        words << "--set" << shell_word(qt(assignment));
    return words.join(' ');
}

}  // namespace orrery::ui
