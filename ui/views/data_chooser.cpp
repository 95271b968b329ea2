#include "ui/views/data_chooser.hpp"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include <QTreeWidget>
#include <QVBoxLayout>
#include <algorithm>
#include <array>
#include <utility>
#include "app/project/project.hpp"
#include "app/views/layer_data.hpp"
#include "app/views/study/study_views.hpp"
#include "app/views/view_keys.hpp"
#include "compute/base/text.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

enum class Group : std::uint8_t { analysis, sweep, results, derived, axes };
constexpr std::array group_titles{"Analysis", "Across the sweep", "Results", "Derived for the views", "Axes"};

struct Listing {
    Group group;
    std::string description;
};

Listing listing_of(const Result& result, const std::string& name) {
    const Catalogue& catalogue = result.catalogue();
    const bool is_stored = has_dataset(catalogue.datasets, name);
    if (const Value* formula = catalogue.tree.find(KeyPath{"analysis", name});
        formula != nullptr && formula->as<std::string>() != nullptr)
        return {Group::analysis, *formula->as<std::string>()};
    if (result.study() && !is_stored) {
        const std::string own = name.substr(name.find('_') + 1);
        const bool is_axis = is_an_axis(catalogue.datasets, own);
        if (catalogue.tree.find(KeyPath{"analysis", own}) != nullptr)
            return {Group::analysis, own + (name.starts_with("all_") ? " at each point" : " at the end of each point")};
        if (name.starts_with("all_")) return {is_axis ? Group::axes : Group::sweep, own + " at each point"};
        if (name.starts_with("last_")) return {is_axis ? Group::axes : Group::sweep, own + " at the end of each point"};
        if (name.starts_with("common_")) return {Group::axes, own + ", which all points share"};
        if (name.starts_with("study_")) return {Group::sweep, result.symbol(name)};
    }
    Listing listing{is_an_axis(catalogue.datasets, name) ? Group::axes : (is_stored ? Group::results : Group::derived),
                    result.symbol(name) != name ? result.symbol(name) : ""};
    for (const ResultHelp& row : model_named_in(catalogue.tree)->results) {
        if (std::ranges::count(split(row.names, ' '), name) > 0)
            listing.description += (listing.description.empty() ? "" : ". ") + replace_all(row.meaning, "`", "");
    }
    for (const View& view : result.presentation().views) {
        if (listing.group == Group::derived && std::ranges::count(view.layers, name, &Layer::data) > 0)
            return {Group::derived,
                    listing.description + (listing.description.empty() ? "As in " : ", as in ") + view.title};
    }
    return listing;
}

}  // namespace

DataChooser::DataChooser(std::shared_ptr<const Result> result, View::Kind kind, QWidget* parent)
    : QDialog(parent),
      result_(std::move(result)),
      search_(new QLineEdit),
      list_(new QTreeWidget),
      type_(new QComboBox) {
    setWindowTitle("Choose data");
    setAttribute(Qt::WA_DeleteOnClose);
    search_->setObjectName("data search");
    search_->setAccessibleName("Search, or type a formula");
    search_->setPlaceholderText(search_->accessibleName());
    list_->setObjectName("datasets");
    list_->setAccessibleName("Datasets");
    list_->setHeaderLabels({"Name", "Shape", "Unit", "Description"});
    list_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    type_->setObjectName("layer type");
    type_->setAccessibleName("Show as");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QPushButton *replace = buttons->addButton("&Show", QDialogButtonBox::AcceptRole),
                *add = buttons->addButton("&Add to this view", QDialogButtonBox::AcceptRole);
    auto* last = new QHBoxLayout;
    last->addWidget(plain_label("As"));
    last->addWidget(type_);
    last->addWidget(buttons, 1);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(search_);
    layout->addWidget(list_);
    layout->addLayout(last);
    replace->setDefault(true);
    resize(50 * fontMetrics().height(), 30 * fontMetrics().height());

    const auto enable = [=, this] {
        replace->setEnabled(type_->count() > 0);
        add->setEnabled(type_->count() > 0 && kind != View::Kind::table &&
                        suits(static_cast<Layer::Type>(type_->currentData().toInt()), kind));
    };
    connect(search_, &QLineEdit::textChanged, this, &DataChooser::filter);
    connect(list_, &QTreeWidget::currentItemChanged, this, &DataChooser::offer_types);
    connect(list_, &QTreeWidget::itemDoubleClicked, replace, &QPushButton::click);
    connect(type_, &QComboBox::currentIndexChanged, this, enable);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    for (QPushButton* button : {replace, add}) {
        connect(button, &QPushButton::clicked, this, [=, this] {
            Q_EMIT chosen(chosen_view(), button == add);
            accept();
        });
    }
    list_datasets();
    enable();
}

void DataChooser::list_datasets() {
    for (const char* title : group_titles) (new QTreeWidgetItem(list_, {title}))->setFlags(Qt::ItemIsEnabled);
    for (const std::string& name : result_->names()) {
        const auto [group, description] = listing_of(*result_, name);
        const Dataset& dataset = result_->dataset(name);
        auto* item =
            new QTreeWidgetItem(list_->topLevelItem(static_cast<int>(group)),
                                {qt(name), dataset.scalar ? "" : qt(format_shape(result_->shape(name))),
                                 dataset.units == "1" ? "" : qt(abridged(dataset.units, 12)), qt(description)});
        item->setToolTip(3, as_rich_text(qt(description)));
    }
    list_->expandAll();
    filter();
}

// A name that is typed in full is chosen. Otherwise the first match is.
void DataChooser::filter() {
    const QString words = search_->text().trimmed();
    QTreeWidgetItem* best = nullptr;
    for (int k = 0; k < list_->topLevelItemCount(); ++k) {
        QTreeWidgetItem& group = *list_->topLevelItem(k);
        group.setHidden(true);
        for (int row = 0; row < group.childCount(); ++row) {
            QTreeWidgetItem* item = group.child(row);
            item->setHidden(!(item->text(0) + "\n" + item->text(3)).contains(words, Qt::CaseInsensitive));
            if (item->isHidden()) continue;
            group.setHidden(false);
            if (best == nullptr || item->text(0) == words) best = item;
        }
    }
    // Text that is a formula may also be part of an entry's description.
    list_->setCurrentItem(words.contains(QRegularExpression(R"([(*/^+])")) ? nullptr : best);
    offer_types();
}

std::string DataChooser::chosen_data() const {
    const QTreeWidgetItem* item = list_->currentItem();
    return (item != nullptr && item->parent() != nullptr ? item->text(0) : search_->text().trimmed()).toStdString();
}

void DataChooser::offer_types() {
    using enum Layer::Type;
    const std::string name = chosen_data();
    type_->clear();
    if (name.empty()) return;
    for (const Layer::Type type :
         result_->find(name) != nullptr ? types_for(*result_, name) : std::vector{line, points, image, surface, table})
        type_->addItem(qt(name_of(type)), static_cast<int>(type));
}

View DataChooser::chosen_view() const {
    const std::string name = chosen_data();
    const auto type = static_cast<Layer::Type>(type_->currentData().toInt());
    return result_->find(name) != nullptr ? view_of(*result_, name, type)
                                          : View{.title = name, .layers = {{.type = type, .data = name}}};
}

}  // namespace orrery::ui
