# Where the tools are. The defaults are where tools/install-dependencies puts them.
set(FERRY_SPIRV_TOOLS ${deps}/spirv-tools/bin CACHE PATH "The folder of spirv-val")
set(FERRY_INTEL_ICD ${deps}/intel-opencl/etc/OpenCL/vendors CACHE PATH
  "The folder of the .icd file of Intel's OpenCL runtime")
set(FERRY_POCL_ICD ${deps}/pocl/etc/OpenCL/vendors CACHE PATH "The folder of PoCL's .icd file")
set(FERRY_VULKAN_ICD ${deps}/lavapipe/share/vulkan/icd.d CACHE PATH
  "The folder of lavapipe's driver manifest")

# Building the command needs none of these. Without them the tests that do are listed, and fail.
find_package(Vulkan QUIET)
find_package(OpenCL QUIET)
find_package(cmocka QUIET CONFIG)
find_package(Threads REQUIRED)

include_directories(SYSTEM ${spirv_include})
add_subdirectory(../examples ${PROJECT_BINARY_DIR}/examples)
add_subdirectory(../bench ${PROJECT_BINARY_DIR}/bench)

if(OpenCL_FOUND)
  add_executable(run_kernel support/run_kernel.c)
  target_link_libraries(run_kernel PRIVATE opencl_host)
endif()

if(Vulkan_FOUND)
  add_executable(run_vulkan support/run_vulkan.c support/run_draw.c)
  target_link_libraries(run_vulkan PRIVATE Vulkan::Vulkan)
endif()

add_executable(measure_error support/measure_error.c)
target_link_libraries(measure_error PRIVATE m)

set(environment
  FERRY_MEASURE_ERROR=$<TARGET_FILE:measure_error>
  FERRY=$<TARGET_FILE:ferry>
  FERRY_RUNNER=${CMAKE_CURRENT_BINARY_DIR}/run_kernel
  FERRY_VULKAN_RUNNER=${CMAKE_CURRENT_BINARY_DIR}/run_vulkan
  FERRY_LLVM_TOOLS=${LLVM_TOOLS_BINARY_DIR}
  FERRY_SPIRV_TOOLS=${FERRY_SPIRV_TOOLS}
  FERRY_SPIRV_GRAMMAR=${spirv_include}/spirv/unified1
  FERRY_INTEL_ICD=${FERRY_INTEL_ICD}
  FERRY_POCL_ICD=${FERRY_POCL_ICD}
  FERRY_VULKAN_ICD=${FERRY_VULKAN_ICD}
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}
  PYTHONDONTWRITEBYTECODE=1)

# Longest first, as they start, so that none is left to run alone at the end. Their time goes to
# compilers and devices, so CI repeats only their translations under sanitizers: see harness.run.
set(long_tests test_applications test_programs test_building test_round_trip random/test_random
  test_install test_intrinsics test_kernels test_debug_info vulkan/test_arithmetic vulkan/test_math
  test_reverse_meaning test_legalize random/test_pointers test_languages test_lowerings
  test_extensions vulkan/test_kernels test_builtins test_cases test_reverse vulkan/test_operations
  test_linkage test_offload test_routines test_linking vulkan/test_flow test_docs test_environment
  vulkan/test_stages vulkan/test_accesses)

file(GLOB python_tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS test_*.py */test_*.py)
if(LLVM_VERSION_MAJOR LESS 22) # which lacks the intrinsics that shaders use
  list(FILTER python_tests EXCLUDE REGEX "^vulkan/")
endif()
foreach(file ${python_tests})
  string(REGEX REPLACE "\\.py$" "" name ${file})
  cmake_path(ABSOLUTE_PATH file)
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file STEM module)
  add_test(NAME ${name} COMMAND Python3::Interpreter -m unittest ${module}
    WORKING_DIRECTORY ${folder})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900)
  list(FIND long_tests ${name} rank)
  if(rank EQUAL -1)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT FERRY_SANITIZED=)
  else()
    math(EXPR cost "1000 - ${rank}")
    set_tests_properties(${name} PROPERTIES LABELS long COST ${cost})
  endif()
endforeach()

file(GLOB c_tests CONFIGURE_DEPENDS test_*.c)
foreach(file ${c_tests})
  cmake_path(GET file STEM name)
  if(cmocka_FOUND)
    add_executable(${name} ${file})
    target_link_libraries(${name} PRIVATE ${CMOCKA_LIBRARIES} Threads::Threads)
    if(NOT name STREQUAL test_allocation)
      target_link_libraries(${name} PRIVATE ferry_shared)
    endif()
  endif()
  add_test(NAME ${name} COMMAND ${name})
endforeach()

if(cmocka_FOUND)
  add_library(workloads OBJECT support/workloads.c)
  target_link_libraries(workloads PRIVATE ferry_objects)
  target_compile_definitions(workloads PRIVATE "SPIRV_TOOLS_LIBRARY=\"${tools_library}\"")
  target_link_libraries(test_threads PRIVATE workloads)
  target_link_libraries(test_allocation PRIVATE workloads ferry_objects LLVM)
  get_target_property(has_lto ferry_objects INTERPROCEDURAL_OPTIMIZATION)
  set_target_properties(test_allocation PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${has_lto})
  target_link_options(test_allocation PRIVATE
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free)
endif()

add_subdirectory(fuzz)
