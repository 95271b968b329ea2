# A project of its own, for Clang. It instruments the parsers, and takes the rest from the library in build/.
cmake_minimum_required(VERSION 3.25)
project(OrreryFuzzer LANGUAGES C CXX)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET fmt hdf5-serial eigen3 tomlplusplus libutf8proc libcrypto
    libzip matio pugixml zlib sndfile)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
set(parsers
    compute/base/text compute/formula/formula compute/formula/functions compute/formula/graph models/settings/units
    compute/formula/constant_factors models/settings/value models/data/labels app/project/toml_text
    app/results/result_reading app/views/result app/views/layer_data app/views/layer_source app/views/study_result)
list(TRANSFORM parsers REPLACE ".+" "${root}/\\0.cpp")
file(GLOB_RECURSE readers ${root}/app/data/*.cpp)
file(GLOB views ${root}/models/*/views.cpp ${root}/models/*/results/views.cpp ${root}/models/*/views/*.cpp)
# These turn stored numbers into indices, which are checked where they are used.
set_source_files_properties(${views} PROPERTIES COMPILE_OPTIONS -fno-sanitize=float-cast-overflow SKIP_PRECOMPILE_HEADERS ON)

add_executable(fuzzer entry.cpp parsers.cpp damaged_result.cpp ${parsers} ${readers} ${views})
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzzer PRIVATE -std=c++20 -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS ${sanitizers})
target_link_options(fuzzer PRIVATE ${sanitizers})
target_compile_definitions(fuzzer PRIVATE SAMPLE_FOLDER="${root}/tests/formats/1")
target_include_directories(fuzzer PRIVATE ${root})
target_precompile_headers(fuzzer PRIVATE <algorithm> <chrono> <complex> <filesystem> <functional> <map> <fmt/format.h>)
target_link_libraries(fuzzer PRIVATE ${root}/build/liborrery.so PkgConfig::libraries hdf5_hl)
target_link_directories(fuzzer PRIVATE ${libraries_LIBRARY_DIRS})
