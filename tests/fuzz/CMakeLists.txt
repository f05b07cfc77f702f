# The mutator is left out of the coverage that guides the search.
target_compile_options(ferry_objects PRIVATE -fsanitize=fuzzer-no-link)
add_executable(fuzz_reverse target.c mutator.c)
get_target_property(command_libraries ferry LINK_LIBRARIES)
target_link_libraries(fuzz_reverse PRIVATE ${command_libraries} LLVMAnalysis)
target_link_options(fuzz_reverse PRIVATE -fsanitize=fuzzer -Wl,--gc-sections)
