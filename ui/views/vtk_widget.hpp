#pragma once

#include <vtkNew.h>

#include <QOpenGLWidget>

class vtkGenericOpenGLRenderWindow;
class vtkGenericRenderWindowInteractor;
class vtkObject;
class vtkRenderer;

namespace orrery::ui {

/// A VTK scene that the mouse turns. Debian's VTK has its own widget for Qt 5 only.
class VtkWidget : public QOpenGLWidget {
public:
    /// Showing one without OpenGL crashes Qt, so ask first.
    static bool is_available();

    VtkWidget();
    ~VtkWidget() override;

    [[nodiscard]] vtkRenderer& scene() const { return *scene_.Get(); }

protected:
    void initializeGL() override;
    void paintGL() override;
    bool event(QEvent* event) override;

private:
    void release_graphics();
    void answer_window(vtkObject* caller, unsigned long event, void* answer);

    vtkNew<vtkRenderer> scene_;
    vtkNew<vtkGenericOpenGLRenderWindow> window_;
    vtkNew<vtkGenericRenderWindowInteractor> interactor_;
    QMetaObject::Connection context_ending_;
};

}  // namespace orrery::ui
