if(Vulkan_FOUND)
  add_library(vulkan_host OBJECT vulkan_host.c)
  target_link_libraries(vulkan_host PUBLIC ferry_shared Vulkan::Vulkan)
  foreach(name draw_vulkan render_vulkan)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE vulkan_host)
  endforeach()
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

# The demo doesn't install lavapipe, but renders with it if the tests have.
if(Vulkan_FOUND AND EXISTS ${FERRY_VULKAN_ICD} AND LLVM_VERSION_MAJOR GREATER_EQUAL 22)
  set(renderer render_vulkan)
endif()

add_custom_target(demo
  COMMAND ${CMAKE_COMMAND} -E env CLANG=${LLVM_TOOLS_BINARY_DIR}/clang FERRY=$<TARGET_FILE:ferry>
          OCL_ICD_VENDORS=${FERRY_INTEL_ICD} VK_DRIVER_FILES=${FERRY_VULKAN_ICD}
          ${CMAKE_CURRENT_SOURCE_DIR}/demo ${renderer}
  DEPENDS ferry draw ${renderer}
  COMMENT "Running the demo"
  USES_TERMINAL)

# embedding/ is a project of its own, for an installed Ferry. This holds it to our warnings.
add_library(embedding_objects OBJECT embedding/specialize.c embedding/squares.c)
target_link_libraries(embedding_objects PRIVATE ferry_shared OpenCL::OpenCL)
