cmake_minimum_required(VERSION 3.25)
project(Orrery VERSION 0.1.0 LANGUAGES C CXX)  # VTK and HDF5 need C.

option(ORRERY_WINDOW "Build the window (needs Qt and VTK)" ON)
option(ORRERY_TESTS "Build the tests" ON)
option(ORRERY_UNITY_BUILD "Compile each folder as one unit, which makes a whole build quicker" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
find_program(ORRERY_CCACHE ccache)
if(ORRERY_CCACHE)
    # Without the first it caches nothing that uses a precompiled header. With the second, clones share the cache.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
        ${ORRERY_CCACHE})
endif()

# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -fno-semantic-interposition)
# GCC 13 and 14 suspect every function that takes a temporary string and returns a reference.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    add_compile_options(-Wno-dangling-reference)
endif()
# Unoptimised, fmt 9 turns on -Og for itself, after which GCC 12 cannot compile Eigen's intrinsics.
add_compile_options("$<$<CONFIG:Debug>:-DFMT_GCC_PRAGMA(text)=>")

include(GNUInstallDirs)
include(packaging/cmake/layers.cmake)
if(SKBUILD)  # pip cannot install Debian's packages, so this says which are missing.
    execute_process(COMMAND ${PROJECT_SOURCE_DIR}/packaging/install-packages --check core COMMAND_ERROR_IS_FATAL ANY)
endif()
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
pkg_check_modules(sleef REQUIRED IMPORTED_TARGET sleef)

add_subdirectory(compute)
add_subdirectory(models)
add_subdirectory(app)
if(ORRERY_WINDOW)
    add_subdirectory(ui)
endif()
include(packaging/cmake/install.cmake)
if(ORRERY_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
