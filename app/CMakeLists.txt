find_package(HDF5 REQUIRED COMPONENTS C HL)
include(CheckSymbolExists)
block()
    set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS})
    check_symbol_exists(H5_HAVE_THREADSAFE H5pubconf.h ORRERY_HDF5_IS_THREAD_SAFE)
endblock()
if(NOT ORRERY_HDF5_IS_THREAD_SAFE)
    message(FATAL_ERROR "This HDF5 is not thread-safe, and Orrery reads and writes results on several threads. "
        "Use Debian's or conda-forge's, or build it with HDF5_ENABLE_THREADSAFE.")
endif()
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(formats REQUIRED IMPORTED_TARGET libzip pugixml libutf8proc zlib sndfile)
find_library(MATIO_LIBRARY matio REQUIRED)  # conda-forge's has no file for pkg-config.
pkg_check_modules(minpack REQUIRED IMPORTED_TARGET cminpack)
pkg_check_modules(nlopt REQUIRED IMPORTED_TARGET nlopt)
find_package(Eigen3 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(Iconv REQUIRED)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
pkg_check_modules(xxhash REQUIRED libxxhash)  # Only its header is used.

orrery_layer(app EXCLUDE "^main.cpp$")
target_link_libraries(orrery_app PUBLIC orrery_models
    PRIVATE hdf5::hdf5 hdf5::hdf5_hl tomlplusplus::tomlplusplus PkgConfig::formats ${MATIO_LIBRARY} PkgConfig::minpack PkgConfig::nlopt
            FastFloat::fast_float Iconv::Iconv Eigen3::Eigen CLI11::CLI11 nlohmann_json::nlohmann_json)
target_include_directories(orrery_app SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS ORRERY_VERSION="${PROJECT_VERSION}")

# liborrery.so: the three layers, for the binary, the window, the tests and the C API.
add_library(orrery_core SHARED)
set_target_properties(orrery_core PROPERTIES OUTPUT_NAME orrery SOVERSION 0 LINKER_LANGUAGE CXX)
target_sources(orrery_core PRIVATE
    $<TARGET_OBJECTS:orrery_app> $<TARGET_OBJECTS:orrery_models> $<TARGET_OBJECTS:orrery_compute>)
target_link_libraries(orrery_core PRIVATE orrery_app PUBLIC fmt::fmt)
target_include_directories(orrery_core INTERFACE $<TARGET_PROPERTY:orrery_app,INTERFACE_INCLUDE_DIRECTORIES>)
# glslang stays private: Vulkan layers bring their own.
target_link_options(orrery_core PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
target_link_options(orrery_core PRIVATE LINKER:--wrap=_Znwm,--wrap=_ZdlPvm)  # See compute/system/large_allocations.cpp.

add_executable(orrery main.cpp)
target_link_libraries(orrery PRIVATE orrery_core)

# With this folder in PYTHONPATH, Python finds the package as it stands and the library as it was built.
set(package ${PROJECT_BINARY_DIR}/python/orrery)
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ${PROJECT_BINARY_DIR} ${package}/lib SYMBOLIC)
file(GLOB modules CONFIGURE_DEPENDS api/python/orrery/*.py)
foreach(module IN LISTS modules)
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()
