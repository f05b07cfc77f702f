# What `cmake --install` and CPack deliver. Every path in it is relative, so that it can move.
include(CMakePackageConfigHelpers)

# ---- The manual pages and completion, from the commands' help ------------------------------------
find_program(FERRY_HELP2MAN help2man DOC "Writes the manual pages, which are left out without it")
set(manual_pages "")
if(FERRY_HELP2MAN)
  foreach(command ${commands})
    list(APPEND manual_pages ${CMAKE_CURRENT_BINARY_DIR}/${command}.1)
    add_custom_command(OUTPUT ${command}.1
      COMMAND ${FERRY_HELP2MAN} --no-info --version-string=${PROJECT_VERSION} --output=${command}.1
              --include=${CMAKE_CURRENT_SOURCE_DIR}/${command}.h2m $<TARGET_FILE:${command}>
      DEPENDS ${command} ${command}.h2m
      VERBATIM)
  endforeach()
endif()
add_custom_command(OUTPUT completion.bash completion.zsh
  COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tools/generate_completion.py
          $<TARGET_FILE:ferry> ${spirv_include}/spirv/unified1 .
  DEPENDS ferry ../tools/generate_completion.py
  VERBATIM)
add_custom_target(installed_files ALL DEPENDS ${manual_pages} completion.bash completion.zsh)
add_dependencies(installed_files ${commands} ferry_shared ferry_static)

# ---- For CMake and pkg-config --------------------------------------------------------------------
set_property(TARGET ferry PROPERTY EXPORT_NAME command)
set_property(TARGET ferry_shared PROPERTY EXPORT_NAME shared)
set_property(TARGET ferry_static PROPERTY EXPORT_NAME static)
configure_file(FerryConfig.cmake.in FerryConfig.cmake @ONLY)
write_basic_package_version_file(FerryConfigVersion.cmake COMPATIBILITY SameMinorVersion)

file(RELATIVE_PATH libraries_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}
  ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN LLVM_INCLUDE_DIRS " -I" llvm_headers)
configure_file(ferry.pc.in ferry.pc @ONLY)

# ---- Installing ----------------------------------------------------------------------------------
set(here ${CMAKE_CURRENT_BINARY_DIR})
set(data ${CMAKE_INSTALL_DATADIR})
set(documents ${data}/doc/ferry)
install(TARGETS ferry ferry_shared ferry_static EXPORT FerryTargets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS ferry-clspv)
install(FILES ../include/ferry.h TYPE INCLUDE)
install(EXPORT FerryTargets NAMESPACE Ferry:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Ferry)
install(FILES ${here}/FerryConfig.cmake ${here}/FerryConfigVersion.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Ferry)
install(FILES ${here}/ferry.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${manual_pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${here}/completion.bash DESTINATION ${data}/bash-completion/completions RENAME ferry)
install(FILES ${here}/completion.zsh DESTINATION ${data}/zsh/site-functions RENAME _ferry)
install(FILES ../README.md ../CHANGELOG.md ../CONTRIBUTING.md ../LICENSE copyright
  DESTINATION ${documents})
install(DIRECTORY ../docs ../examples DESTINATION ${documents})
if(tools_copy)
  install(FILES ${PROJECT_BINARY_DIR}/${tools_copy}
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/ferry-private)
endif()

# The notices of what the command links statically, where the system has them as Debian does.
foreach(package llvm-${LLVM_VERSION_MAJOR}-dev zlib1g-dev libzstd-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} DESTINATION ${documents} RENAME copyright.${package} OPTIONAL)
endforeach()

# ---- The component llvm-spirv: Ferry under the names of Khronos' translator ----------------------
# It is installed only on request, and is in no package, since it conflicts with the translator.
set(component COMPONENT llvm-spirv EXCLUDE_FROM_ALL)
add_custom_command(OUTPUT LLVMSPIRVExtensions.inc
  COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tools/generate_extension_list.py
          ${spirv_include}/spirv/unified1 LLVMSPIRVExtensions.inc
  DEPENDS ../tools/generate_extension_list.py ${generated}/grammar_tables.h
  VERBATIM)
target_sources(installed_files PRIVATE ${here}/LLVMSPIRVExtensions.inc)

# A build may put this folder alone on its include path, so it has a ferry.h of its own.
install(FILES ../compat/LLVMSPIRVLib.h ../compat/LLVMSPIRVOpts.h ${here}/LLVMSPIRVExtensions.inc
  ../include/ferry.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/LLVMSPIRVLib ${component})
configure_file(LLVMSPIRVLib.pc.in LLVMSPIRVLib.pc @ONLY)
install(FILES ${here}/LLVMSPIRVLib.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig ${component})

function(install_link folder name target)
  file(CREATE_LINK ${target} ${here}/${name} SYMBOLIC)
  install(FILES ${here}/${name} DESTINATION ${folder} ${component})
endfunction()
install_link(${CMAKE_INSTALL_BINDIR} llvm-spirv ferry)
install_link(${CMAKE_INSTALL_BINDIR} llvm-spirv-${LLVM_VERSION_MAJOR} ferry)
install_link(${CMAKE_INSTALL_LIBDIR} libLLVMSPIRVLib.so libferry.so.${PROJECT_VERSION_MAJOR})
install_link(${CMAKE_INSTALL_LIBDIR} libLLVMSPIRVLib.a libferry.a)

# ---- Packages ------------------------------------------------------------------------------------
if(NOT PROJECT_IS_TOP_LEVEL) # a build has only one configuration of CPack
  return()
endif()
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME ferry)
set(CPACK_PACKAGE_CONTACT "The Ferry maintainers")
set(CPACK_PACKAGE_DESCRIPTION "The command ferry and the C library libferry translate LLVM IR to
SPIR-V, for OpenCL and for Vulkan compute, and SPIR-V back to LLVM IR.")
set(CPACK_PACKAGE_FILE_NAME
  ferry-${PROJECT_VERSION}-llvm${LLVM_VERSION_MAJOR}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# ferry.h includes llvm-c/Types.h, and ferry-clspv runs clang for source.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "llvm-${LLVM_VERSION_MAJOR}-dev, clang-${LLVM_VERSION_MAJOR}")
if(NOT tools_copy)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS spirv-tools)
endif()
file(WRITE ${here}/shlibs "libferry ${PROJECT_VERSION_MAJOR} ferry (>= ${PROJECT_VERSION})\n")
file(WRITE ${here}/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${here}/shlibs ${here}/triggers)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian.cmake)
include(CPack)
