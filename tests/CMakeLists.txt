find_package(GTest REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(writers REQUIRED IMPORTED_TARGET libzip)
include(GoogleTest)
add_subdirectory(cuda_stand_in)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(orrery_test_support STATIC ${support_sources})
orrery_expose_headers(orrery_test_support tests)
target_link_libraries(orrery_test_support PUBLIC orrery_core GTest::gmock)
target_compile_options(orrery_test_support PUBLIC -O1)
target_compile_definitions(orrery_test_support PRIVATE
    SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" ORRERY_BINARY="$<TARGET_FILE:orrery>" STAND_IN_FOLDER="$<TARGET_FILE_DIR:stand_in_driver>")
add_dependencies(orrery_test_support orrery stand_in_driver stand_in_compiler stand_in_vendor)

# The Vulkan validation layer reports on standard output, and lets the program go on.
set(test_properties FAIL_REGULAR_EXPRESSION "Validation Error" TIMEOUT 900)

file(GLOB sources CONFIGURE_DEPENDS compute/*.cpp models/*.cpp app/*.cpp fuzz/*.cpp)
add_executable(orrery_tests main.cpp ${sources})
target_link_libraries(orrery_tests PRIVATE orrery_test_support hdf5::hdf5 PkgConfig::writers ${MATIO_LIBRARY} nlohmann_json::nlohmann_json)
orrery_precompile(orrery_tests <gmock/gmock.h> <random>)
add_library(kill_at_write MODULE kill_at_write.cpp)
add_library(hide_from_loader MODULE hide_from_loader.cpp)
find_package(VulkanHeaders REQUIRED)
add_library(failing_vulkan MODULE failing_vulkan.cpp)
target_link_libraries(failing_vulkan PRIVATE Vulkan::Headers)
target_link_options(failing_vulkan PRIVATE LINKER:-Bsymbolic)
add_dependencies(orrery_tests kill_at_write hide_from_loader)
set_source_files_properties(fuzz/damaged_result.cpp PROPERTIES
    COMPILE_DEFINITIONS SAMPLE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/formats/1")
target_compile_definitions(orrery_tests PRIVATE
    KILL_AT_WRITE_LIBRARY="$<TARGET_FILE:kill_at_write>" HIDING_LIBRARY="$<TARGET_FILE:hide_from_loader>")
gtest_discover_tests(orrery_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES ${test_properties})

add_test(NAME SimdCodeStaysInItsNamespace
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compute/check-simd-symbols $<TARGET_OBJECTS:orrery_compute_avx2> $<TARGET_OBJECTS:orrery_compute_avx512>
            $<TARGET_OBJECTS:orrery_models_avx2> $<TARGET_OBJECTS:orrery_models_avx512>
    COMMAND_EXPAND_LISTS)

# Debian's own, for which its NumPy and pytest are. In a conda environment, CMake looks there first.
find_program(ORRERY_PYTHON python3 HINTS /usr/bin REQUIRED)
set(python_environment ORRERY_BUILD=${PROJECT_BINARY_DIR} PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(ORRERY_PYTHON_PRELOAD)  # A sanitizer must be there before the interpreter, which frees little at its end.
    list(APPEND python_environment LD_PRELOAD=${ORRERY_PYTHON_PRELOAD} LSAN_OPTIONS=detect_leaks=0)
endif()
file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
foreach(file IN LISTS python_tests)
    cmake_path(GET file STEM name)
    add_test(NAME Python.${name} COMMAND ${ORRERY_PYTHON} -B -m pytest -q ${file})
    set_tests_properties(Python.${name} PROPERTIES TIMEOUT 900 LABELS python
        ENVIRONMENT "${python_environment}")
endforeach()

# One test for each family of acceptance cases, on the CPU. .ci/run adds their Vulkan runs.
set(acceptance ${CMAKE_CURRENT_SOURCE_DIR}/acceptance)
file(GLOB families CONFIGURE_DEPENDS RELATIVE ${acceptance} ${acceptance}/*/*/expect.toml)
list(TRANSFORM families REPLACE "/.*" "")
list(REMOVE_DUPLICATES families)
foreach(family IN LISTS families)
    add_test(NAME Acceptance.${family}
        COMMAND ${ORRERY_PYTHON} -B ${acceptance}/check $<TARGET_FILE:orrery> --root ${acceptance}/${family} --backend cpu)
    set_tests_properties(Acceptance.${family} PROPERTIES TIMEOUT 900 LABELS acceptance)
endforeach()

if(ORRERY_WINDOW)
    find_package(Qt6 REQUIRED COMPONENTS Widgets Test)
    add_library(orrery_window_driver STATIC gui/driver/driver.cpp gui/driver/jobs.cpp)
    target_link_libraries(orrery_window_driver PUBLIC orrery_test_support orrery_window Qt6::Test)
    add_executable(orrery_window_benchmark benchmarks/window.cpp)
    add_executable(orrery_screenshots gui/driver/screenshots.cpp)
    target_link_libraries(orrery_window_benchmark PRIVATE orrery_window_driver)
    target_link_libraries(orrery_screenshots PRIVATE orrery_window_driver)

    file(GLOB gui_sources CONFIGURE_DEPENDS gui/*.cpp)
    add_executable(orrery_gui_tests ${gui_sources})
    target_link_libraries(orrery_gui_tests PRIVATE orrery_window_driver)
    orrery_precompile(orrery_gui_tests <gmock/gmock.h> <QListWidget> <QTest> ${ORRERY_QT_HEADERS})
    # They share one display, and its keyboard focus. Qt is not instrumented, so ThreadSanitizer cannot judge its calls.
    gtest_discover_tests(orrery_gui_tests DISCOVERY_MODE PRE_TEST PROPERTIES ${test_properties} RESOURCE_LOCK display
        ENVIRONMENT_MODIFICATION TSAN_OPTIONS=path_list_append:ignore_interceptors_accesses=1)
endif()
