option(FERRY_FUZZ "Build the libFuzzer targets, which need clang" OFF)
set(FERRY_FUZZ_SECONDS 1800 CACHE STRING "How long the target `fuzz` searches")
set(FERRY_FUZZ_TARGET reverse CACHE STRING "What it searches: reverse, spt, demangler or forward")

# Every build compiles these, so that they can't fall behind the library.
set(reverse_sources mutator.c)
foreach(target reverse spt demangler forward)
  add_library(fuzz_${target}_objects OBJECT ${target}.c ${${target}_sources})
  target_include_directories(fuzz_${target}_objects PRIVATE ${PROJECT_SOURCE_DIR}/src ${generated})
  target_link_libraries(fuzz_${target}_objects PRIVATE ferry_objects)
endforeach()
target_compile_definitions(fuzz_forward_objects PRIVATE "SPIRV_TOOLS_LIBRARY=\"${tools_library}\"")
add_library(fuzz_promises OBJECT promises.c)
target_link_libraries(fuzz_promises PRIVATE ferry_objects)
if(NOT FERRY_FUZZ)
  return()
endif()

set(target ${FERRY_FUZZ_TARGET})
add_executable(fuzz_${target} $<TARGET_OBJECTS:fuzz_${target}_objects>)
get_target_property(command_libraries ferry LINK_LIBRARIES)
target_link_libraries(fuzz_${target} PRIVATE fuzz_promises ${command_libraries})
target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer -Wl,--gc-sections)

set(python ${CMAKE_COMMAND} -E env ${environment} ${Python3_EXECUTABLE})
if(target STREQUAL forward)
  set(search ${python} ${CMAKE_CURRENT_SOURCE_DIR}/generate.py $<TARGET_FILE:fuzz_forward>
    corpus/forward ${FERRY_FUZZ_SECONDS})
else()
  # Only the library's coverage guides the search.
  target_compile_options(ferry_objects PRIVATE -fsanitize=fuzzer-no-link)
  # Inputs are small, so these limits on time and memory mean "out of proportion".
  set(search fuzz_${target} -max_total_time=${FERRY_FUZZ_SECONDS} -timeout=10 -malloc_limit_mb=256
    -max_len=$<IF:$<STREQUAL:${target},demangler>,1024,16384> corpus/${target})
endif()
add_custom_target(fuzz
  COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/seed.py corpus
  COMMAND ${search}
  DEPENDS ferry fuzz_${target}
  USES_TERMINAL)
