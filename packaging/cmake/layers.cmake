# A layer's headers are reached through a folder that holds a link to that layer alone. So a target can include only
# the layers that it links, and an include against their order does not compile.
function(orrery_expose_headers target layer)
    set(root ${PROJECT_BINARY_DIR}/include/${layer})
    file(MAKE_DIRECTORY ${root})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${layer} ${root}/${layer} SYMBOLIC)
    target_include_directories(${target} PUBLIC ${root})
endfunction()

# Precompiles the standard headers that most files use, and any others that are given. That halves the build's time.
function(orrery_precompile target)
    target_precompile_headers(${target} PRIVATE
        <algorithm> <array> <atomic> <chrono> <cmath> <complex> <filesystem> <functional> <map> <memory> <mutex> <numeric>
        <optional> <set> <span> <string> <variant> <vector> <fmt/format.h> ${ARGN})
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endfunction()

# Compiles a target's sources as one unit for each folder, so that the templates they share are instantiated once. Names
# that are local to a file must therefore be unique in its folder. Without ORRERY_UNITY_BUILD each file is a unit.
function(orrery_unity_build target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${ORRERY_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
    foreach(source IN LISTS ARGN)
        cmake_path(GET source PARENT_PATH folder)
        string(MAKE_C_IDENTIFIER "in/${folder}" group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()

set(ORRERY_QT_HEADERS <QAction> <QApplication> <QBoxLayout> <QComboBox> <QDialog> <QLabel> <QLineEdit> <QMenu> <QPainter>
    <QPlainTextEdit> <QPushButton> <QTimer> <QToolButton> <QUndoStack> <qevent.h>)

# Defines orrery_LAYER from all sources in the current folder whose paths do not match EXCLUDE.
function(orrery_layer layer)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCLUDE" "")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
    if(arg_EXCLUDE)
        list(FILTER sources EXCLUDE REGEX ${arg_EXCLUDE})
    endif()
    add_library(orrery_${layer} STATIC ${sources})
    orrery_expose_headers(orrery_${layer} ${layer})
    orrery_precompile(orrery_${layer})
    orrery_unity_build(orrery_${layer} ${sources})
endfunction()

# Adds a layer's inner loops to it, once for each instruction set. Vectors wider than the baseline's cross no function
# boundary between them, so GCC's notes on their calling convention do not apply.
function(orrery_simd layer pattern)
    set(baseline_flags "")
    set(avx2_flags -mavx2 -mfma)
    set(avx512_flags -mavx512f -mavx512dq -mfma -Wno-maybe-uninitialized -Wno-uninitialized)  # GCC 12 warns of its own intrinsics.
    file(GLOB sources CONFIGURE_DEPENDS ${pattern})
    foreach(isa baseline avx2 avx512)
        set(target orrery_${layer}_${isa})
        add_library(${target} OBJECT ${sources})
        orrery_expose_headers(${target} compute)
        orrery_expose_headers(${target} ${layer})
        target_compile_definitions(${target} PRIVATE ORRERY_ISA=${isa})
        target_compile_options(${target} PRIVATE ${${isa}_flags} -O2 -ffp-contract=fast -Wno-psabi)
        # Instrumenting these templates takes the compiler many minutes a file.
        target_compile_options(${target} PRIVATE $<$<CONFIG:Debug>:-fno-sanitize=all -g0>)
        target_include_directories(${target} SYSTEM PRIVATE ${sleef_INCLUDE_DIRS})
        target_sources(orrery_${layer} PRIVATE $<TARGET_OBJECTS:${target}>)
    endforeach()
endfunction()

# Adds the definition of embedded_files() to a target.
function(orrery_embed target)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
    set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cpp)
    set(script ${PROJECT_SOURCE_DIR}/packaging/cmake/embed.cmake)
    add_custom_command(
        OUTPUT ${source}
        COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${files}" -DOUTPUT=${source} -P ${script}
        DEPENDS ${files} ${script}
        COMMENT "Embedding kernels and examples"
        VERBATIM)
    target_sources(${target} PRIVATE ${source})
endfunction()
