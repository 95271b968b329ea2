#include <vtkActor.h>
#include <vtkBillboardTextActor3D.h>
#include <vtkCamera.h>
#include <vtkFloatArray.h>
#include <vtkFlyingEdges3D.h>
#include <vtkImageData.h>
#include <vtkOutlineSource.h>
#include <vtkPointData.h>
#include <vtkPolyDataMapper.h>
#include <vtkProperty.h>
#include <vtkRenderer.h>
#include <vtkTextProperty.h>
#include <vtkUnsignedCharArray.h>

#include <QBoxLayout>
#include <QSlider>

#include "ui/strings.hpp"
#include "ui/views/layer_values.hpp"
#include "ui/views/plot.hpp"
#include "ui/views/scales.hpp"
#include "ui/views/vtk_widget.hpp"

namespace orrery::ui {
namespace {

/// The surface at a share of the greatest value, coloured by the data's phase.
class IsosurfacePlot : public Plot {
public:
    explicit IsosurfacePlot(View view)
        : view_(std::move(view)), canvas_(new VtkWidget), level_(new QSlider(Qt::Horizontal)), caption_(plain_label()) {
        const QColor paper = palette().base().color(), ink = palette().text().color();
        vtkRenderer& scene = canvas_->scene();
        scene.SetBackground(paper.redF(), paper.greenF(), paper.blueF());
        contour_->SetInputData(volume_);
        contour_->InterpolateAttributesOn();
        contour_->ComputeScalarsOff();
        surface_->SetColorModeToDirectScalars();
        add_actor(surface_).SetAmbient(0.25);
        vtkNew<vtkPolyDataMapper> edges;
        edges->SetInputConnection(box_->GetOutputPort());
        vtkProperty& lines = add_actor(edges);
        lines.SetColor(0.55, 0.55, 0.55);
        lines.LightingOff();
        for (std::size_t axis = 0; axis < labels_.size(); ++axis) {
            labels_[axis]->SetInput(view_.axis_labels[axis].c_str());
            labels_[axis]->GetTextProperty()->SetColor(ink.redF(), ink.greenF(), ink.blueF());
            labels_[axis]->GetTextProperty()->SetFontSize(fontMetrics().height());
            labels_[axis]->GetTextProperty()->SetJustificationToCentered();
            scene.AddActor(labels_[axis]);
        }

        level_->setRange(1, 99);
        level_->setValue(30);
        level_->setAccessibleName("Isosurface level");
        connect(level_, &QSlider::valueChanged, this, &IsosurfacePlot::cut);
        caption_->setMinimumWidth(
            fontMetrics().horizontalAdvance(qt(view_.value_label) + " = 0.000123, coloured by phase"));
        auto* controls = new QHBoxLayout;
        controls->setContentsMargins(8, 0, 8, 4);
        controls->addWidget(level_, 1);
        controls->addWidget(caption_);
        auto* layout = new QVBoxLayout(this);
        layout->setContentsMargins({});
        layout->addWidget(canvas_, 1);
        layout->addLayout(controls);
    }

    void draw(const Snapshot& snapshot) override {
        const auto values = LayerValues::of(view_.layers[0], snapshot);
        if (!values) return;
        sample(*values);
        if (!has_data_ || !std::ranges::equal(std::span(volume_->GetBounds(), 6), std::span(box_->GetBounds(), 6)))
            frame_box();
        has_data_ = true;
        cut();
    }

    [[nodiscard]] bool has_data() const override { return has_data_; }

private:
    vtkProperty& add_actor(vtkPolyDataMapper* mapper) {
        vtkNew<vtkActor> actor;
        actor->SetMapper(mapper);
        canvas_->scene().AddActor(actor);
        return *actor->GetProperty();
    }

    void sample(const LayerValues& values) {
        constexpr std::size_t most_points = 128;
        std::array<std::size_t, 3> skip{}, n{};
        for (std::size_t axis = 0; axis < 3; ++axis)
            n[axis] = values.extent(axis) / (skip[axis] = divide_up(values.extent(axis), most_points));
        const auto step = [&](std::size_t axis) { return values.spacing(axis) * static_cast<double>(skip[axis]); };
        volume_->SetDimensions(static_cast<int>(n[0]), static_cast<int>(n[1]), static_cast<int>(n[2]));
        volume_->SetOrigin(values.axis(0)[0], values.axis(1)[0], values.axis(2)[0]);
        volume_->SetSpacing(step(0), step(1), step(2));

        vtkNew<vtkFloatArray> sizes, parts;
        sizes->SetName("size");
        sizes->SetNumberOfTuples(volume_->GetNumberOfPoints());
        parts->SetName("parts");
        parts->SetNumberOfComponents(2);
        parts->SetNumberOfTuples(volume_->GetNumberOfPoints());
        float *size = sizes->GetPointer(0), *part = parts->GetPointer(0);
        peak_ = 0;
        for (std::size_t point = 0; point < n[0] * n[1] * n[2]; ++point) {
            const std::size_t x = point % n[0] * skip[0], y = point / n[0] % n[1] * skip[1],
                              z = point / n[0] / n[1] * skip[2];
            const std::size_t index = (z * values.extent(1) + y) * values.extent(0) + x;
            size[point] = static_cast<float>(values[index]);
            part[2 * point] = static_cast<float>(values.raw(index).real());
            part[2 * point + 1] = static_cast<float>(values.raw(index).imag());
            peak_ = std::max<double>(peak_, size[point]);
        }
        volume_->GetPointData()->SetScalars(sizes);
        volume_->GetPointData()->AddArray(parts);
    }

    void frame_box() {
        const double* b = volume_->GetBounds();
        box_->SetBounds(b);
        const double out = 0.06 * volume_->GetLength();
        labels_[0]->SetPosition((b[0] + b[1]) / 2, b[2] - out, b[4] - out);
        labels_[1]->SetPosition(b[1] + out, (b[2] + b[3]) / 2, b[4] - out);
        labels_[2]->SetPosition(b[0] - out, b[2] - out, (b[4] + b[5]) / 2);
        vtkCamera* camera = canvas_->scene().GetActiveCamera();
        camera->SetFocalPoint(0, 0, 0);
        camera->SetPosition(1, -1.8, 1);
        camera->SetViewUp(0, 0, 1);
        canvas_->scene().ResetCamera(b);
    }

    void cut() {
        if (!has_data_) return;
        const double level = peak_ * level_->value() / 100;
        caption_->setText(
            QString("%1 = %2, coloured by phase").arg(qt(view_.value_label), QString::number(level, 'g', 3)));
        contour_->SetValue(0, level);
        contour_->Update();
        vtkNew<vtkPolyData> mesh;
        mesh->ShallowCopy(contour_->GetOutput());
        vtkNew<vtkUnsignedCharArray> colours;
        colours->SetNumberOfComponents(3);
        vtkDataArray* parts = mesh->GetPointData()->GetArray("parts");
        for (vtkIdType point = 0; parts != nullptr && point < mesh->GetNumberOfPoints(); ++point) {
            const QRgb colour = cyclic_colour(std::atan2(parts->GetComponent(point, 1), parts->GetComponent(point, 0)));
            colours->InsertNextTuple3(qRed(colour), qGreen(colour), qBlue(colour));
        }
        mesh->GetPointData()->SetScalars(colours);
        surface_->SetInputData(mesh);
        canvas_->scene().ResetCameraClippingRange();
        canvas_->update();
    }

    View view_;
    VtkWidget* canvas_;
    QSlider* level_;
    QLabel* caption_;
    vtkNew<vtkImageData> volume_;
    vtkNew<vtkFlyingEdges3D> contour_;
    vtkNew<vtkPolyDataMapper> surface_;
    vtkNew<vtkOutlineSource> box_;
    std::array<vtkNew<vtkBillboardTextActor3D>, 3> labels_;
    double peak_ = 0;
    bool has_data_ = false;
};

}  // namespace

Plot* make_isosurface_plot(const View& view) {
    return VtkWidget::is_available() ? new IsosurfacePlot(view) : nullptr;
}

}  // namespace orrery::ui
