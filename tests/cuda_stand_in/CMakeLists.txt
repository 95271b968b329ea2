find_package(Boost REQUIRED COMPONENTS context)
find_library(ORRERY_REAL_NVRTC nvrtc HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES lib64)
if(ORRERY_REAL_NVRTC)
    set(real_nvrtc ${ORRERY_REAL_NVRTC})
endif()

add_library(stand_in_driver SHARED bank_conflicts.cpp block.cpp driver.cpp graphs.cpp report.cpp streams.cpp)
target_link_options(stand_in_driver PRIVATE LINKER:-Bsymbolic-functions)
target_link_libraries(stand_in_driver PRIVATE Boost::context ${CMAKE_DL_LIBS})
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
    # A fiber's last call never returns, and such calls would overflow ThreadSanitizer's record of the stack.
    set_source_files_properties(block.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endif()
# Its own name is not libcuda.so.1, or the real NVRTC would take it for the driver.
file(CREATE_LINK libstand_in_driver.so ${CMAKE_CURRENT_BINARY_DIR}/libcuda.so.1 SYMBOLIC)

add_library(stand_in_compiler MODULE compiler.cpp)
target_link_libraries(stand_in_compiler PRIVATE stand_in_driver)
target_compile_definitions(stand_in_compiler PRIVATE
    REAL_NVRTC="${real_nvrtc}" HOST_COMPILER="${CMAKE_CXX_COMPILER}"
    DEVICE_SHIM="${CMAKE_CURRENT_SOURCE_DIR}/device_shim.cuh" KERNEL_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/kernels")
set_target_properties(stand_in_compiler PROPERTIES OUTPUT_NAME nvrtc SUFFIX .so.13)

add_library(stand_in_vendor MODULE vendor.cpp)
target_link_libraries(stand_in_vendor PRIVATE stand_in_driver)
set_target_properties(stand_in_vendor PROPERTIES OUTPUT_NAME cufft SUFFIX .so.12)
file(CREATE_LINK libcufft.so.12 ${CMAKE_CURRENT_BINARY_DIR}/libcublas.so.13 SYMBOLIC)

set_target_properties(stand_in_driver stand_in_compiler stand_in_vendor PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(check_entry_points OBJECT check_entry_points.cpp)
orrery_expose_headers(check_entry_points compute)
find_path(ORRERY_CUDA_HEADERS cublas_v2.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
if(ORRERY_CUDA_HEADERS)
    target_include_directories(check_entry_points SYSTEM PRIVATE ${ORRERY_CUDA_HEADERS})
endif()
