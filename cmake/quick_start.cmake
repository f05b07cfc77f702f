# On a small kernel start-up is most of the time, and loading shared libraries most of
# start-up. So `command` takes archives instead, wherever the system has them.
include(CheckLinkerFlag)
foreach(flag -no-pie -static-libstdc++ -static-libgcc)
  string(MAKE_C_IDENTIFIER FERRY_CAN_LINK${flag} can_link)
  check_linker_flag(CXX ${flag} ${can_link})
  if(${can_link})
    target_link_options(${command} PRIVATE ${flag})
  endif()
endforeach()

# LLVM's support library asks for the shared compressors. Whole archives that come before it leave
# those unneeded, and the linker then drops whatever isn't called.
foreach(name z zstd)
  find_library(FERRY_ARCHIVE_${name} lib${name}.a)
  mark_as_advanced(FERRY_ARCHIVE_${name})
  if(FERRY_ARCHIVE_${name})
    target_link_options(${command} PRIVATE
      LINKER:--whole-archive,${FERRY_ARCHIVE_${name}},--no-whole-archive)
  endif()
endforeach()
