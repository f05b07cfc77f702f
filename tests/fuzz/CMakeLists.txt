set(FERRY_FUZZ_SECONDS 1800 CACHE STRING "How long the target `fuzz` searches")

# Only the library's coverage guides the search.
target_compile_options(ferry_objects PRIVATE -fsanitize=fuzzer-no-link)
add_executable(fuzz_reverse target.c mutator.c)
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
