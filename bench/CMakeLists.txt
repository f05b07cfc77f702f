# Linked as the command is, so that the two differ only in Ferry's own work.
get_target_property(command_libraries ferry LINK_LIBRARIES)
get_target_property(command_link_options ferry LINK_OPTIONS)
list(REMOVE_ITEM command_libraries ferry_objects)
add_executable(bench_floor floor.c)
target_include_directories(bench_floor SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(bench_floor PRIVATE ${command_libraries})
target_link_options(bench_floor PRIVATE ${command_link_options})
set_target_properties(bench_floor PROPERTIES LINKER_LANGUAGE CXX)

add_executable(bench_library library.c)
target_link_libraries(bench_library PRIVATE ferry_shared)

add_custom_target(bench_programs DEPENDS ferry bench_floor bench_library)
