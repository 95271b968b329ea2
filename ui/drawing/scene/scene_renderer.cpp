#include "ui/drawing/scene/scene_renderer.hpp"

#include <vtkActor.h>
#include <vtkCamera.h>
#include <vtkColorTransferFunction.h>
#include <vtkGPUVolumeRayCastMapper.h>
#include <vtkGenericOpenGLRenderWindow.h>
#include <vtkImageActor.h>
#include <vtkImageData.h>
#include <vtkLightKit.h>
#include <vtkPiecewiseFunction.h>
#include <vtkPolyData.h>
#include <vtkPolyDataMapper.h>
#include <vtkProperty.h>
#include <vtkRenderer.h>
#include <vtkUnsignedCharArray.h>
#include <vtkVersionMacros.h>
#include <vtkVolume.h>
#include <vtkVolumeProperty.h>

#include <QScopeGuard>
#include <mutex>

#include "ui/drawing/scene/offscreen_context.hpp"

namespace orrery::ui {
namespace {

/// VTK's own window aborts without a display. This one draws in a surfaceless context.
class OffscreenWindow : public vtkGenericOpenGLRenderWindow {
public:
    /// Null if there is no OpenGL. It is never destroyed: at exit the driver may be gone first.
    static OffscreenWindow* instance() {
        static OffscreenWindow* const window = create();
        return window;
    }

    [[nodiscard]] auto on_this_thread() const {
        if (!context_.make_current())
            throw InputError("the OpenGL driver has lost the context for 3-D views", "Restart Orrery.");
        return qScopeGuard([this] { context_.release(); });
    }

    bool IsCurrent() override { return true; }

#if VTK_VERSION_NUMBER < VTK_VERSION_CHECK(9, 4, 0)
    /// GLEW loads everything needed, and then warns that it found no GLX.
    void OpenGLInitContext() override {
        if (GlewInitValid) return;
        const int warnings = GetGlobalWarningDisplay();
        GlobalWarningDisplayOff();
        vtkGenericOpenGLRenderWindow::OpenGLInitContext();
        SetGlobalWarningDisplay(warnings);
        GlewInitValid = Initialized = true;
    }
#else
    void OpenGLInitContext() override {
        SetOpenGLSymbolLoader([](void* /*data*/, const char* name) { return OffscreenContext::function_named(name); },
                              nullptr);
        vtkGenericOpenGLRenderWindow::OpenGLInitContext();
    }
#endif

private:
    explicit OffscreenWindow(OffscreenContext context) : context_(context) {}

    static OffscreenWindow* create() {
        const auto context = OffscreenContext::create();
        if (!context) return nullptr;
        auto* window = new OffscreenWindow(*context);
        window->InitializeObjectBase();
        const auto current = window->on_this_thread();
        window->SetFrameBlitModeToNoBlit();
        window->SetMultiSamples(0);
        window->SetAlphaBitPlanes(1);
        window->SetReadyForRendering(true);
        window->InitializeFromCurrentContext();
        window->OpenGLInit();
        window->SetForceMaximumHardwareLineWidth(1);
        return window;
    }

    OffscreenContext context_;
};

vtkSmartPointer<vtkProp> volume_for(const Solid& solid) {
    vtkNew<vtkColorTransferFunction> colours;
    vtkNew<vtkPiecewiseFunction> opacity;
    const double farthest = std::max(solid.clear_shade, 255 - solid.clear_shade);
    for (int shade = 0; shade < 256; shade += 5) {
        const QColor colour((*solid.table)[static_cast<std::size_t>(shade)]);
        colours->AddRGBPoint(shade, colour.redF(), colour.greenF(), colour.blueF());
        opacity->AddPoint(shade,
                          0.7 * std::pow(std::max(0.0, std::abs(shade - solid.clear_shade) / farthest - 0.06), 1.5));
    }
    vtkNew<vtkGPUVolumeRayCastMapper> mapper;
    auto* grid = static_cast<vtkImageData*>(solid.data.Get());
    mapper->SetInputData(grid);
    mapper->AutoAdjustSampleDistancesOff();
    mapper->SetSampleDistance(static_cast<float>(0.7 * std::ranges::min(std::span(grid->GetSpacing(), 3))));
    const auto volume = vtkSmartPointer<vtkVolume>::New();
    volume->SetMapper(mapper);
    volume->GetProperty()->SetColor(colours);
    volume->GetProperty()->SetScalarOpacity(opacity);
    volume->GetProperty()->SetScalarOpacityUnitDistance(0.03);
    volume->GetProperty()->SetInterpolationTypeToLinear();
    return volume;
}

vtkSmartPointer<vtkProp> prop_for(const Solid& solid, double pixel_ratio) {
    if (solid.kind == Solid::Kind::volume) return volume_for(solid);
    if (solid.kind == Solid::Kind::slice) {
        const auto slice = vtkSmartPointer<vtkImageActor>::New();
        auto* image = static_cast<vtkImageData*>(solid.data.Get());
        slice->SetInputData(image);
        slice->SetDisplayExtent(image->GetExtent());
        return slice;
    }
    vtkNew<vtkPolyDataMapper> mapper;
    mapper->SetInputData(static_cast<vtkPolyData*>(solid.data.Get()));
    mapper->SetColorModeToDirectScalars();
    const auto actor = vtkSmartPointer<vtkActor>::New();
    actor->SetMapper(mapper);
    vtkProperty& property = *actor->GetProperty();
    property.SetColor(solid.colour.redF(), solid.colour.greenF(), solid.colour.blueF());
    property.SetAmbient(0.25);
    property.SetDiffuse(0.85);
    property.SetPointSize(static_cast<float>(7 * pixel_ratio));
    property.SetLineWidth(static_cast<float>(2 * pixel_ratio));
    property.SetRenderPointsAsSpheres(solid.kind == Solid::Kind::points);
    property.SetLighting(solid.kind != Solid::Kind::path);
    return actor;
}

void aim(vtkCamera& camera, const Projection& projection, const QRectF& area) {
    constexpr double distance = 4;  // No side of the box is longer than 1.
    const Point target = projection.behind(area.center());
    Point eye{};
    for (std::size_t k = 0; k < 3; ++k) eye[k] = target[k] + distance * projection.toward_eye[k];
    camera.ParallelProjectionOn();
    camera.SetFocalPoint(target.data());
    camera.SetPosition(eye.data());
    camera.SetViewUp(projection.up.data());
    camera.SetParallelScale(area.height() / 2 / projection.scale);
    camera.SetClippingRange(distance - 1, distance + 1);
}

}  // namespace

QImage render_solids(std::span<const Solid> solids, const Projection& projection, const QRectF& area,
                     double pixel_ratio) {
    static std::mutex one_at_a_time;
    const std::scoped_lock lock(one_at_a_time);
    OffscreenWindow* window = OffscreenWindow::instance();
    if (window == nullptr) {
        throw InputError("3-D views need OpenGL 3.2 through EGL, which this machine lacks",
                         "Install libegl-mesa0 and libgl1-mesa-dri, or show the data as an image.");
    }
    constexpr double max_pixels = 4096;
    const double longest = std::max(area.width(), area.height());
    const bool has_volume = std::ranges::count(solids, Solid::Kind::volume, &Solid::kind) > 0;
    const QSize wanted = (area.size() * std::min(pixel_ratio, max_pixels / longest)).toSize().expandedTo({1, 1});
    // Edges are antialiased by rendering at twice the size. A volume has no edges, and its cost grows with the pixel
    // count.
    const QSize size = wanted * (has_volume || longest * pixel_ratio > max_pixels / 2 ? 1 : 2);

    const auto current = window->on_this_thread();
    vtkNew<vtkRenderer> scene;
    scene->SetBackground(0, 0, 0);
    scene->SetBackgroundAlpha(0);
    vtkNew<vtkLightKit>()->AddLightsToRenderer(scene);
    for (const Solid& solid : solids) scene->AddViewProp(prop_for(solid, size.width() / area.width()));
    aim(*scene->GetActiveCamera(), projection, area);
    window->AddRenderer(scene);
    window->SetSize(size.width(), size.height());
    window->Render();
    vtkNew<vtkUnsignedCharArray> pixels;
    window->GetRGBACharPixelData(0, 0, size.width() - 1, size.height() - 1, 1, pixels);
    window->RemoveRenderer(scene);
    return QImage(pixels->GetPointer(0), size.width(), size.height(), QImage::Format_RGBA8888_Premultiplied)
        .mirrored()
        .scaled(wanted, Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
        .convertToFormat(QImage::Format_ARGB32_Premultiplied);
}

}  // namespace orrery::ui
