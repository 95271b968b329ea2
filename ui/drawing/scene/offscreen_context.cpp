#include "ui/drawing/scene/offscreen_context.hpp"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <array>
#include <vector>

namespace orrery::ui {
namespace {

std::vector<EGLDisplay> displays() {
    std::array<EGLDeviceEXT, 32> devices{};
    EGLint count = 0;
    if (const auto list = reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT")))
        list(devices.size(), devices.data(), &count);
    std::vector<EGLDisplay> all;
    for (std::size_t k = 0; k < static_cast<std::size_t>(count); ++k)
        all.push_back(eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, devices[k], nullptr));
    all.push_back(eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, nullptr));
    return all;
}

}  // namespace

std::optional<OffscreenContext> OffscreenContext::create() {
    constexpr std::array<EGLint, 7> core_profile{
        EGL_CONTEXT_MAJOR_VERSION,           3,       EGL_CONTEXT_MINOR_VERSION, 2, EGL_CONTEXT_OPENGL_PROFILE_MASK,
        EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT, EGL_NONE};
    for (EGLDisplay display : displays()) {
        if (eglInitialize(display, nullptr, nullptr) == EGL_FALSE || eglBindAPI(EGL_OPENGL_API) == EGL_FALSE) continue;
        const OffscreenContext made(display,
                                    eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, core_profile.data()));
        if (made.context_ == EGL_NO_CONTEXT || !made.make_current()) continue;
        made.release();
        return made;
    }
    return std::nullopt;
}

bool OffscreenContext::make_current() const {
    return eglBindAPI(EGL_OPENGL_API) == EGL_TRUE &&
           eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_) == EGL_TRUE;
}

void OffscreenContext::release() const {
    eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
}

OffscreenContext::Function OffscreenContext::function_named(const char* name) {
    return eglGetProcAddress(name);
}

}  // namespace orrery::ui
