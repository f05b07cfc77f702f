option(FERRY_FUZZ "Build the libFuzzer target, which needs clang" OFF)
set(FERRY_FUZZ_SECONDS 1800 CACHE STRING "How long the target `fuzz` searches")

# Every build compiles these, so that they can't fall behind the library.
add_library(fuzz_objects OBJECT target.c mutator.c)
target_link_libraries(fuzz_objects PRIVATE ferry_objects)
if(NOT FERRY_FUZZ)
  return()
endif()

# Only the library's coverage guides the search.
target_compile_options(ferry_objects PRIVATE -fsanitize=fuzzer-no-link)
add_executable(fuzz_reverse $<TARGET_OBJECTS:fuzz_objects>)
get_target_property(command_libraries ferry LINK_LIBRARIES)
target_link_libraries(fuzz_reverse PRIVATE ${command_libraries})
target_link_options(fuzz_reverse PRIVATE -fsanitize=fuzzer -Wl,--gc-sections)

# Inputs are small, so these limits on time and memory mean "out of proportion".
add_custom_target(fuzz
  COMMAND ${CMAKE_COMMAND} -E env ${environment}
          ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/seed.py corpus
  COMMAND fuzz_reverse -max_total_time=${FERRY_FUZZ_SECONDS} -max_len=16384 -timeout=10
          -malloc_limit_mb=256 corpus
  DEPENDS ferry fuzz_reverse
  USES_TERMINAL)
