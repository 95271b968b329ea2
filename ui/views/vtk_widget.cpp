#include "ui/views/vtk_widget.hpp"

#include <vtkGenericOpenGLRenderWindow.h>
#include <vtkGenericRenderWindowInteractor.h>
#include <vtkInteractorStyleTrackballCamera.h>
#include <vtkOpenGLState.h>
#include <vtkRenderer.h>

#include <QMouseEvent>
#include <QOpenGLContext>
#include <QOpenGLFunctions>

namespace orrery::ui {
namespace {

QSurfaceFormat needed_format() {
    QSurfaceFormat format;
    format.setRenderableType(QSurfaceFormat::OpenGL);
    format.setVersion(3, 2);
    format.setProfile(QSurfaceFormat::CoreProfile);
    return format;
}

unsigned long command_for(const QSinglePointEvent& event) {
    if (event.type() == QEvent::MouseMove) return vtkCommand::MouseMoveEvent;
    if (event.type() == QEvent::Wheel) {
        return static_cast<const QWheelEvent&>(event).angleDelta().y() > 0 ? vtkCommand::MouseWheelForwardEvent
                                                                           : vtkCommand::MouseWheelBackwardEvent;
    }
    const bool released = event.type() == QEvent::MouseButtonRelease;
    if (event.button() == Qt::LeftButton)
        return released ? vtkCommand::LeftButtonReleaseEvent : vtkCommand::LeftButtonPressEvent;
    if (event.button() == Qt::RightButton)
        return released ? vtkCommand::RightButtonReleaseEvent : vtkCommand::RightButtonPressEvent;
    return released ? vtkCommand::MiddleButtonReleaseEvent : vtkCommand::MiddleButtonPressEvent;
}

}  // namespace

bool VtkWidget::is_available() {
    static const bool available = [] {
        QOpenGLContext context;
        context.setFormat(needed_format());
        return context.create() && context.format().version() >= needed_format().version();
    }();
    return available;
}

VtkWidget::VtkWidget() {
    setFormat(needed_format());
    window_->SetReadyForRendering(false);
    window_->SetFrameBlitModeToNoBlit();
    window_->SetMultiSamples(0);
    window_->AddRenderer(scene_);
    window_->AddObserver(vtkCommand::WindowMakeCurrentEvent, this, &VtkWidget::answer_window);
    window_->AddObserver(vtkCommand::WindowIsCurrentEvent, this, &VtkWidget::answer_window);
    interactor_->SetRenderWindow(window_);
    interactor_->SetInteractorStyle(vtkNew<vtkInteractorStyleTrackballCamera>());
    interactor_->EnableRenderOff();
}

VtkWidget::~VtkWidget() {
    release_graphics();
}

void VtkWidget::answer_window(vtkObject* /*caller*/, unsigned long event, void* answer) {
    const bool is_current = context() != nullptr && QOpenGLContext::currentContext() == context();
    if (event == vtkCommand::WindowIsCurrentEvent) {
        *static_cast<bool*>(answer) = is_current;
    } else if (!is_current) {
        makeCurrent();
    }
}

// Qt makes a new context whenever the widget changes its window.
void VtkWidget::initializeGL() {
    window_->SetReadyForRendering(true);
    window_->InitializeFromCurrentContext();
    window_->OpenGLInit();
    window_->SetForceMaximumHardwareLineWidth(1);
    interactor_->Initialize();
    context_ending_ = connect(context(), &QOpenGLContext::aboutToBeDestroyed, this, &VtkWidget::release_graphics);
}

void VtkWidget::release_graphics() {
    if (!disconnect(context_ending_)) return;
    makeCurrent();
    window_->Finalize();
    window_->SetReadyForRendering(false);
}

void VtkWidget::paintGL() {
    const QSize pixels = size() * devicePixelRatioF();
    window_->SetSize(pixels.width(), pixels.height());
    interactor_->UpdateSize(pixels.width(), pixels.height());
    window_->SetDPI(qRound(72 * devicePixelRatioF()));

    vtkOpenGLState* state = window_->GetState();
    state->Reset();
    state->Push();
    state->vtkglDepthFunc(GL_LEQUAL);
    window_->Render();
    state->vtkglBindFramebuffer(GL_DRAW_FRAMEBUFFER, defaultFramebufferObject());
    window_->BlitDisplayFramebuffer();
    state->Pop();

    // VTK leaves alpha at 0, which spoils a grab of the window.
    QOpenGLFunctions* gl = context()->functions();
    gl->glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_TRUE);
    gl->glClearColor(0, 0, 0, 1);
    gl->glClear(GL_COLOR_BUFFER_BIT);
    gl->glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
}

bool VtkWidget::event(QEvent* event) {
    const QEvent::Type type = event->type();
    if (type != QEvent::MouseButtonPress && type != QEvent::MouseButtonRelease && type != QEvent::MouseMove &&
        type != QEvent::Wheel) {
        return QOpenGLWidget::event(event);
    }
    const auto& pointer = static_cast<const QSinglePointEvent&>(*event);
    const QPoint at = (pointer.position() * devicePixelRatioF()).toPoint();
    interactor_->SetEventInformationFlipY(at.x(), at.y(), pointer.modifiers().testFlag(Qt::ControlModifier) ? 1 : 0,
                                          pointer.modifiers().testFlag(Qt::ShiftModifier) ? 1 : 0);
    interactor_->InvokeEvent(command_for(pointer));
    update();
    return true;
}

}  // namespace orrery::ui
