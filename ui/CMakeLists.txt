find_package(Qt6 REQUIRED COMPONENTS Widgets OpenGLWidgets Charts)
set(vtk_modules CommonCore CommonDataModel FiltersCore FiltersSources RenderingCore RenderingOpenGL2 RenderingFreeType
                RenderingUI InteractionStyle)
find_package(VTK 9 REQUIRED COMPONENTS ${vtk_modules})

set(CMAKE_AUTOMOC ON)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.hpp)
add_library(orrery_window SHARED ${sources})
orrery_expose_headers(orrery_window ui)
target_compile_definitions(orrery_window PUBLIC QT_NO_KEYWORDS)
target_link_libraries(orrery_window PUBLIC orrery_core Qt6::Widgets Qt6::Charts PRIVATE Qt6::OpenGLWidgets ${VTK_LIBRARIES})
vtk_module_autoinit(TARGETS orrery_window MODULES ${VTK_LIBRARIES})
