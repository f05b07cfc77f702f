# An archive of the objects would put names such as `fail` among the host's. So they are linked into
# one object of machine code, in which all but the interface can be made local. That includes LLVM's
# inline functions, whose section groups the host's linker would otherwise discard for its own.
add_executable(ferry_merged $<TARGET_OBJECTS:ferry_objects>)
set_target_properties(ferry_merged PROPERTIES SUFFIX .o POSITION_INDEPENDENT_CODE OFF
  RUNTIME_OUTPUT_DIRECTORY ${generated})
target_link_options(ferry_merged PRIVATE -r -nostdlib
  LINKER:--force-group-allocation,--no-gc-sections
  $<$<C_COMPILER_ID:GNU>:-flinker-output=nolto-rel>)
set(static_object ${generated}/$<CONFIG>/ferry.o)
add_custom_command(OUTPUT ${static_object}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}/$<CONFIG>
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=ferry_* $<TARGET_FILE:ferry_merged>
          ${static_object}
  DEPENDS ferry_merged
  VERBATIM)

# The host links LLVM itself, shared or static, since a process must have only one.
add_library(ferry_static STATIC ${static_object})
set_target_properties(ferry_static PROPERTIES OUTPUT_NAME ferry LINKER_LANGUAGE C)
target_link_libraries(ferry_static INTERFACE stdc++ ${CMAKE_DL_LIBS})
