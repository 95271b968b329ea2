find_package(Qt6 REQUIRED COMPONENTS Widgets Charts Svg)
find_package(OpenGL REQUIRED COMPONENTS EGL)
set(vtk_modules CommonCore CommonDataModel FiltersCore RenderingCore RenderingOpenGL2 RenderingVolumeOpenGL2)
find_package(VTK 9 REQUIRED COMPONENTS ${vtk_modules})

set(CMAKE_AUTOMOC ON)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.hpp)
add_library(orrery_window SHARED ${sources})
set_target_properties(orrery_window PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/orrery-modules)
orrery_expose_headers(orrery_window ui)
orrery_precompile(orrery_window ${ORRERY_QT_HEADERS})
orrery_unity_build(orrery_window ${sources})
set_source_files_properties(background_worker.cpp PROPERTIES
    COMPILE_OPTIONS "-O2;-fno-sanitize=thread" SKIP_PRECOMPILE_HEADERS ON)  # See compute/system/handover.hpp.
target_compile_definitions(orrery_window PUBLIC QT_NO_KEYWORDS)
target_link_libraries(orrery_window PUBLIC orrery_core Qt6::Widgets PRIVATE Qt6::Charts Qt6::Svg OpenGL::EGL ${VTK_LIBRARIES})
vtk_module_autoinit(TARGETS orrery_window MODULES ${VTK_LIBRARIES})

file(GLOB thumbnails CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/thumbnails/*.png ${PROJECT_SOURCE_DIR}/resources/orrery.svg)
qt_add_resources(orrery_window thumbnails PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES ${thumbnails})
file(GLOB manual CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/docs/pictures/*.png)
qt_add_resources(orrery_window manual PREFIX / BASE ${PROJECT_SOURCE_DIR} FILES ${manual})
