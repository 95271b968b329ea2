# A layer's headers are reached through a folder that holds a link to that layer alone. So a target can include only
# the layers that it links, and an include against their order does not compile.
function(orrery_expose_headers target layer)
    set(root ${PROJECT_BINARY_DIR}/include/${layer})
    file(MAKE_DIRECTORY ${root})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${layer} ${root}/${layer} SYMBOLIC)
    target_include_directories(${target} PUBLIC ${root})
endfunction()

# Defines orrery_LAYER from all sources in the current folder whose paths do not match EXCLUDE.
function(orrery_layer layer)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCLUDE" "")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
    if(arg_EXCLUDE)
        list(FILTER sources EXCLUDE REGEX ${arg_EXCLUDE})
    endif()
    add_library(orrery_${layer} STATIC ${sources})
    orrery_expose_headers(orrery_${layer} ${layer})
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
