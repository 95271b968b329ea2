find_package(Threads REQUIRED)
find_package(TBB REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(glslang REQUIRED)
find_package(VulkanHeaders REQUIRED)

orrery_layer(compute EXCLUDE "^cpu/simd/")
orrery_embed(orrery_compute
    ${PROJECT_SOURCE_DIR}/compute/*.kernel ${PROJECT_SOURCE_DIR}/models/*.kernel ${PROJECT_SOURCE_DIR}/cuda/*.cuh
    ${PROJECT_SOURCE_DIR}/vulkan_shaders/*.glsl ${PROJECT_SOURCE_DIR}/resources/*.orrery ${PROJECT_SOURCE_DIR}/models/*.orrery
    ${PROJECT_SOURCE_DIR}/resources/*.csv)
target_compile_definitions(orrery_compute PRIVATE VULKAN_HPP_ENABLE_DYNAMIC_LOADER_TOOL=0)
set_source_files_properties(vulkan/glsl.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=vptr SKIP_PRECOMPILE_HEADERS ON)  # glslang has no RTTI.
set_source_files_properties(cpu/threads.cpp PROPERTIES
    COMPILE_OPTIONS "-O2;-fno-sanitize=thread" SKIP_PRECOMPILE_HEADERS ON)  # See system/handover.hpp.
target_link_libraries(orrery_compute
    PUBLIC fmt::fmt
    PRIVATE TBB::tbb OpenSSL::Crypto PkgConfig::sleef Vulkan::Headers ${CMAKE_DL_LIBS}
            glslang::glslang glslang::SPIRV glslang::glslang-default-resource-limits)

set_source_files_properties(cpu/simd/random.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
orrery_simd(compute cpu/simd/*.cpp)
