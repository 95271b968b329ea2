find_package(Threads REQUIRED)
find_package(TBB REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(glslang REQUIRED)
find_package(VulkanHeaders REQUIRED)
pkg_check_modules(sleef REQUIRED IMPORTED_TARGET sleef)

orrery_layer(compute EXCLUDE "^cpu/simd/")
orrery_embed(orrery_compute
    ${PROJECT_SOURCE_DIR}/compute/*.kernel ${PROJECT_SOURCE_DIR}/models/*.kernel ${PROJECT_SOURCE_DIR}/cuda/*.cuh
    ${PROJECT_SOURCE_DIR}/vulkan_shaders/*.glsl ${PROJECT_SOURCE_DIR}/resources/*.orrery ${PROJECT_SOURCE_DIR}/models/*.orrery
    ${PROJECT_SOURCE_DIR}/resources/*.csv)
target_compile_definitions(orrery_compute PRIVATE VULKAN_HPP_ENABLE_DYNAMIC_LOADER_TOOL=0)
set_source_files_properties(vulkan/glsl.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)  # glslang has no RTTI.
target_link_libraries(orrery_compute
    PUBLIC fmt::fmt
    PRIVATE TBB::tbb OpenSSL::Crypto PkgConfig::sleef Vulkan::Headers ${CMAKE_DL_LIBS}
            glslang::glslang glslang::SPIRV glslang::glslang-default-resource-limits)

# The inner loops, once for each instruction set. Vectors wider than the baseline's cross no function boundary between
# them, so GCC's notes on their calling convention do not apply.
set(baseline_flags "")
set(avx2_flags -mavx2 -mfma)
set(avx512_flags -mavx512f -mavx512dq -mfma -Wno-maybe-uninitialized -Wno-uninitialized)  # GCC 12 warns of its own intrinsics.
file(GLOB simd_sources CONFIGURE_DEPENDS cpu/simd/*.cpp)
set_source_files_properties(cpu/simd/random.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
foreach(isa baseline avx2 avx512)
    add_library(orrery_${isa} OBJECT ${simd_sources})
    orrery_expose_headers(orrery_${isa} compute)
    target_compile_definitions(orrery_${isa} PRIVATE ORRERY_ISA=${isa})
    target_compile_options(orrery_${isa} PRIVATE ${${isa}_flags} -O2 -ffp-contract=fast -Wno-psabi)
    # Instrumenting these templates takes the compiler many minutes a file.
    target_compile_options(orrery_${isa} PRIVATE $<$<CONFIG:Debug>:-fno-sanitize=all -g0>)
    target_include_directories(orrery_${isa} SYSTEM PRIVATE ${sleef_INCLUDE_DIRS})
    target_sources(orrery_compute PRIVATE $<TARGET_OBJECTS:orrery_${isa}>)
endforeach()
