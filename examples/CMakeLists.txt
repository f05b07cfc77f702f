if(Vulkan_FOUND)
  add_executable(draw_vulkan draw_vulkan.c)
  target_link_libraries(draw_vulkan PRIVATE ferry_shared Vulkan::Vulkan)
endif()

if(NOT OpenCL_FOUND)
  return()
endif()

# For programs that load an OpenCL runtime. Its leaks are not ours, and it may refuse to load under
# a sanitizer.
add_library(opencl_host INTERFACE)
target_link_libraries(opencl_host INTERFACE OpenCL::OpenCL)
target_compile_options(opencl_host INTERFACE -fno-sanitize=all)
target_link_options(opencl_host INTERFACE -fno-sanitize=all)

add_executable(draw draw.c)
target_link_libraries(draw PRIVATE opencl_host)

add_custom_target(demo
  COMMAND ${CMAKE_COMMAND} -E env CLANG=${LLVM_TOOLS_BINARY_DIR}/clang FERRY=$<TARGET_FILE:ferry>
          OCL_ICD_VENDORS=${FERRY_INTEL_ICD} ${CMAKE_CURRENT_SOURCE_DIR}/demo
  DEPENDS ferry draw
  COMMENT "Running the demo"
  USES_TERMINAL)

# embedding/ is a project of its own, for an installed Ferry. This holds it to our warnings.
add_library(embedding_objects OBJECT embedding/specialize.c embedding/squares.c)
target_link_libraries(embedding_objects PRIVATE ferry_shared OpenCL::OpenCL)
