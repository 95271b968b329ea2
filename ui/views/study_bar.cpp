#include "ui/views/study_bar.hpp"

#include <QGridLayout>
#include <QPushButton>
#include <QSlider>

#include "app/study/study_edits.hpp"
#include "app/study/sweep/sweep_layout.hpp"
#include "app/views/study/study_result.hpp"
#include "app/views/study/sweep_presentation.hpp"
#include "models/data/text_dataset.hpp"
#include "ui/setup/typed_value.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

struct StudyStatus {
    QStringList values;  ///< For each slider.
    QString state;
    Value::Table fitted;
};

/// The first element of each point's message; 0 if it has none.
std::vector<double> message_flags(const Result& sweep) {
    Slab starts = whole(sweep.dataset(study_done).shape);
    starts.emplace_back();
    return to_doubles(sweep.read_as_stored(study_message, starts));
}

StudyStatus read_sweep(const Result& sweep, const Position& position) {
    const std::vector<std::size_t> point = point_at(sweep, position);
    StudyStatus status;
    for (std::size_t k = 0; const auto& [key, value] : values_at(sweep, point)) {
        const std::string axis = study_axis(k++);
        const bool is_bare = value.as<double>() != nullptr;
        status.values.append(qt(sweep.symbol(axis)) + " = " +
                             (is_bare ? quantity_text(*value.as<double>(), sweep.dataset(axis).units)
                                      : qt(abridged(to_typed(value), 30)).simplified()));
    }
    if (point.size() == 1) status.values = QStringList{status.values.join(", ")};

    const std::vector<double> states = values_of(sweep, "study_state");
    status.state = QString("%1 of %2 points done").arg(std::ranges::count(states, point_done)).arg(states.size());
    if (const auto failed = std::ranges::count(states, point_failed); failed > 0)
        status.state += QString(", %1 failed").arg(failed);
    const std::vector<double> starts = message_flags(sweep);
    std::size_t marked = 0;
    for (std::size_t k = 0; k < states.size(); ++k) marked += states[k] == point_done && starts[k] != 0 ? 1 : 0;
    if (marked > 0) status.state += QString(", %1 with ⚠").arg(marked);
    const auto text_of = [&](const char* name) {
        const std::size_t words = dataset_named(sweep.catalogue().datasets, name).shape.back();
        return qt(text_in(sweep.read_as_stored(name, within(point, {{0, words}})))).simplified();
    };
    if (const QString message = text_of(study_message); !message.isEmpty()) {
        const bool is_done = sweep.read(study_done, within(point, {}))[0] != 0.0;
        status.state += (is_done ? ". ⚠ This one: " : ". This one failed: ") + message;
    } else if (const QString backend = text_of(study_backend); !backend.isEmpty()) {
        status.state += ". This one ran on " + backend + ".";
    }
    return status;
}

StudyStatus read_fit(const Result& fit) {
    StudyStatus status{.fitted = fitted_values(fit)};
    const std::vector<double> errors =
        fit.find("fit_values") != nullptr ? values_of(fit, "fit_errors") : std::vector<double>();
    for (std::size_t k = 0; const auto& [key, value] : status.fitted) {
        const std::string& units = best_values_of(fit).headings[k].units;
        status.values.append(qt(split(key, '.').back()) + " = " + quantity_text(*value.as<double>(), units) +
                             (k < errors.size() ? " ± " + quantity_text(errors[k], units, 2) : ""));
        ++k;
    }
    status.state = std::exchange(status.values, {}).join(",   ");
    return status;
}

}  // namespace

StudyBar::StudyBar(Document& document, ViewState& view_state)
    : view_state_(view_state), grid_(new QGridLayout), state_(plain_label()), apply_(new QPushButton("Apply fit")) {
    state_->setObjectName("study state");
    state_->setWordWrap(true);
    apply_->setObjectName("apply fit");
    apply_->setToolTip("Write these values into the project. This can be undone.");
    grid_->setHorizontalSpacing(10);
    grid_->setColumnStretch(0, 1);
    grid_->setColumnMinimumWidth(1, fontMetrics().horizontalAdvance("wavelength = 000.0 nm"));
    auto* last = new QHBoxLayout;
    last->addWidget(state_, 1);
    last->addWidget(apply_);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 4, 6, 2);
    layout->setSpacing(2);
    layout->addLayout(grid_);
    layout->addLayout(last);

    connect(apply_, &QPushButton::clicked, this,
            [this, &document] { document.try_edit([&] { return with_fit_applied(document.text(), fitted_); }); });
    connect(&view_state, &ViewState::changed, this, &StudyBar::refresh);
    refresh();
}

void StudyBar::show_sliders(const std::vector<Selector>& selectors) {
    while (rows_.size() < selectors.size()) {
        const int place = static_cast<int>(rows_.size());
        const Row& row = rows_.emplace_back(Row{new QSlider(Qt::Horizontal), plain_label()});
        const std::string name = selectors[rows_.size() - 1].name;
        row.slider->setObjectName(qt(name));
        row.slider->setAccessibleName(QString("Point along axis %1").arg(place));
        row.slider->setPageStep(1);
        row.values->setObjectName(qt(name + " value"));
        grid_->addWidget(row.slider, place, 0);
        grid_->addWidget(row.values, place, 1);
        connect(row.slider, &QSlider::valueChanged, this,
                [this, name](int index) { view_state_.select(name, static_cast<std::size_t>(index)); });
    }
    for (std::size_t k = 0; k < rows_.size(); ++k) {
        rows_[k].slider->setVisible(k < selectors.size());
        rows_[k].values->setVisible(k < selectors.size());
        if (k >= selectors.size()) continue;
        const QSignalBlocker quiet(rows_[k].slider);
        rows_[k].slider->setMaximum(static_cast<int>(selectors[k].count) - 1);
        rows_[k].slider->setValue(static_cast<int>(view_state_.position().of(selectors[k])));
    }
}

void StudyBar::refresh() {
    const auto study = view_state_.first().result ? view_state_.first().result->study() : nullptr;
    setVisible(study != nullptr);
    if (!study) return;
    const bool is_fit = study->catalogue().kind == Catalogue::Kind::fit;
    show_sliders(study->presentation().selectors);
    apply_->setVisible(is_fit);
    apply_->setText(study->find("fit_values") != nullptr ? "Apply fit" : "Apply optimum");
    reader_.run([this, study, is_fit, position = view_state_.position()] {
        StudyStatus status;
        try {
            status = is_fit ? read_fit(*study) : read_sweep(*study, position);
        } catch (const std::exception&) {
            status = {};  // The views report the same error.
        }
        return [this, status] {
            for (qsizetype k = 0; const Row& row : rows_) row.values->setText(status.values.value(k++));
            state_->setText(status.state);
            fitted_ = status.fitted;
            apply_->setEnabled(!fitted_.empty());
        };
    });
}

}  // namespace orrery::ui
