#pragma once

#include <optional>

namespace orrery::ui {

/// An OpenGL 3.2 core context with no surface, which needs no display. It is never destroyed: at exit the driver may be
/// gone first. Debian's VTK is built without EGL, and Qt's contexts need a display.
class OffscreenContext {
public:
    /// Uses the first EGL device that gives a context, as VTK's own EGL window does, or else Mesa's surfaceless
    /// platform. Empty if there is no OpenGL.
    static std::optional<OffscreenContext> create();

    /// For the calling thread. Returns false if the driver refuses.
    [[nodiscard]] bool make_current() const;
    void release() const;

    using Function = void (*)();

    /// An entry point of OpenGL, or null.
    static Function function_named(const char* name);

private:
    OffscreenContext(void* display, void* context) : display_(display), context_(context) {}

    void *display_, *context_;
};

}  // namespace orrery::ui
