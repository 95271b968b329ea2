#include "ui/views/study_bar.hpp"

#include <QGridLayout>
#include <QPushButton>
#include <QSlider>

#include "app/study/study_edits.hpp"
#include "app/study/sweep/sweep_layout.hpp"
#include "app/views/study_result.hpp"
#include "app/views/sweep_presentation.hpp"
#include "models/data/text_dataset.hpp"
#include "ui/setup/typed_value.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

struct Reading {
    QStringList values;  ///< For each slider.
    QString state;
    Value::Table fitted;
};

/// For each point; 0 where there is no message.
std::vector<double> first_words_of_messages(const Result& sweep) {
    Slab starts = whole(sweep.dataset(study_done).shape);
    starts.emplace_back();
    return plane_of(sweep.read_as_stored(study_message, starts));
}

Reading read_sweep(const Result& sweep, const Position& position) {
    const std::vector<std::size_t> point = point_at(sweep, position);
    Reading reading;
    for (std::size_t k = 0; const auto& [key, value] : values_at(sweep, point)) {
        const std::string axis = study_axis(k++);
        const bool is_bare = value.as<double>() != nullptr;
        reading.values.append(qt(sweep.symbol(axis)) + " = " +
                              (is_bare ? quantity_text(*value.as<double>(), sweep.dataset(axis).units)
                                       : qt(abridged(to_typed(value), 30)).simplified()));
    }
    if (point.size() == 1) reading.values = QStringList{reading.values.join(", ")};

    const std::vector<double> states = values_of(sweep, "study_state");
    reading.state = QString("%1 of %2 points done").arg(std::ranges::count(states, point_done)).arg(states.size());
    if (const auto failed = std::ranges::count(states, point_failed); failed > 0)
        reading.state += QString(", %1 failed").arg(failed);
    const std::vector<double> starts = first_words_of_messages(sweep);
    std::size_t marked = 0;
    for (std::size_t k = 0; k < states.size(); ++k) marked += states[k] == point_done && starts[k] != 0 ? 1 : 0;
    if (marked > 0) reading.state += QString(", %1 with ⚠").arg(marked);
    const auto text_of = [&](const char* name) {
        const std::size_t words = dataset_named(sweep.catalogue().datasets, name).shape.back();
        return qt(text_in(sweep.read_as_stored(name, within(point, {{0, words}})))).simplified();
    };
    if (const QString message = text_of(study_message); !message.isEmpty()) {
        const bool is_done = sweep.read(study_done, within(point, {}))[0] != 0.0;
        reading.state += (is_done ? ". ⚠ This one: " : ". This one failed: ") + message;
    } else if (const QString backend = text_of(study_backend); !backend.isEmpty()) {
        reading.state += ". This one ran on " + backend + ".";
    }
    return reading;
}

Reading read_fit(const Result& fit) {
    Reading reading{.fitted = fitted_values(fit)};
    const std::vector<double> errors = values_of(fit, "fit_errors");
    for (std::size_t k = 0; const auto& [key, value] : reading.fitted) {
        const std::string& units = fit.dataset("fit_values").headings[k].units;
        reading.values.append(qt(split(key, '.').back()) + " = " + quantity_text(*value.as<double>(), units) +
                              (k < errors.size() ? " ± " + quantity_text(errors[k], units, 2) : ""));
        ++k;
    }
    reading.state = std::exchange(reading.values, {}).join(",   ");
    return reading;
}

}  // namespace

StudyBar::StudyBar(Document& document, Showing& showing)
    : showing_(showing), grid_(new QGridLayout), state_(plain_label()), apply_(new QPushButton("Apply fit")) {
    state_->setObjectName("study state");
    state_->setWordWrap(true);
    apply_->setObjectName("apply fit");
    apply_->setToolTip("Write these values into the project. Undo takes that back.");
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
    connect(&showing, &Showing::changed, this, &StudyBar::refresh);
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
                [this, name](int index) { showing_.select(name, static_cast<std::size_t>(index)); });
    }
    for (std::size_t k = 0; k < rows_.size(); ++k) {
        rows_[k].slider->setVisible(k < selectors.size());
        rows_[k].values->setVisible(k < selectors.size());
        if (k >= selectors.size()) continue;
        const QSignalBlocker quiet(rows_[k].slider);
        rows_[k].slider->setMaximum(static_cast<int>(selectors[k].count) - 1);
        rows_[k].slider->setValue(static_cast<int>(showing_.position().of(selectors[k])));
    }
}

void StudyBar::refresh() {
    const auto study = showing_.first().result ? showing_.first().result->study() : nullptr;
    setVisible(study != nullptr);
    if (!study) return;
    const bool is_fit = study->catalogue().kind == Catalogue::Kind::fit;
    show_sliders(study->presentation().selectors);
    apply_->setVisible(is_fit);
    reader_.run([this, study, is_fit, position = showing_.position()] {
        Reading reading;
        try {
            reading = is_fit ? read_fit(*study) : read_sweep(*study, position);
        } catch (const std::exception&) {
            reading = {};  // The views meet the same damage, and say so.
        }
        return [this, reading] {
            for (qsizetype k = 0; const Row& row : rows_) row.values->setText(reading.values.value(k++));
            state_->setText(reading.state);
            fitted_ = reading.fitted;
            apply_->setEnabled(!fitted_.empty());
        };
    });
}

}  // namespace orrery::ui
