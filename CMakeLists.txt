cmake_minimum_required(VERSION 3.21)
project(Ferry VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Compiler between LLVM IR and SPIR-V")

# In a host's build Ferry adds its three targets and no more, and what it sets stays in this folder.
option(FERRY_WERROR "Treat warnings as errors" OFF)
option(FERRY_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(FERRY_INSTALL "Add the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(FERRY_BUNDLE_SPIRV_TOOLS "Install a private copy of SPIRV-Tools' library" ON)
string(COMPARE EQUAL ${CMAKE_SYSTEM_NAME} Linux is_linux)
option(FERRY_LINUX "Let the command use what Linux and glibc add to POSIX" ${is_linux})
set(FERRY_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
elseif(NOT FERRY_TESTS AND NOT FERRY_INSTALL)
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)
endif()
if(FERRY_INSTALL)
  include(GNUInstallDirs)
endif()

include(cmake/dependencies.cmake)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
  "$<$<COMPILE_LANGUAGE:C>:-Wshadow;-Wstrict-prototypes;-Wmissing-prototypes;-Wvla>"
  $<$<BOOL:${FERRY_WERROR}>:-Werror>)
add_compile_definitions(_POSIX_C_SOURCE=200809L)
if(FERRY_SANITIZE)
  add_compile_options(-fsanitize=${FERRY_SANITIZE} -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=${FERRY_SANITIZE})
endif()

# The tables of opcodes, operands, capabilities and extensions come from Khronos' grammar.
set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/grammar_tables.h ${generated}/grammar_tables.c
  COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tools/generate_grammar.py
          ${spirv_include}/spirv/unified1 ${generated}
  DEPENDS tools/generate_grammar.py src/spirv/extra.grammar.json ${spirv_include}/${grammar_file}
  COMMENT "Generating the SPIR-V grammar tables")

# libclc is part of the binaries, so that each of them has it wherever it is moved or linked.
add_custom_command(OUTPUT ${generated}/embedded_libclc.h
  COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tools/embed_libclc.py
          ${generated}/embedded_libclc.h ${LLVM_TOOLS_BINARY_DIR}/opt ${libclc}
  DEPENDS tools/embed_libclc.py ${libclc}
  COMMENT "Embedding libclc")

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/(clspv/)?[^/]*$")
add_library(ferry_objects OBJECT ${library_sources} ${generated}/grammar_tables.c
  ${generated}/embedded_libclc.h)
set_target_properties(ferry_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
  C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(ferry_objects PUBLIC include PRIVATE src ${generated})
target_include_directories(ferry_objects SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS} ${spirv_include})
target_compile_definitions(ferry_objects PRIVATE
  "FERRY_VERSION=\"${PROJECT_VERSION} (LLVM ${LLVM_PACKAGE_VERSION})\"")
# The library makes several calls to LLVM for each instruction, which a PLT slows by up to a tenth.
target_compile_options(ferry_objects PRIVATE -ffunction-sections -fdata-sections -fno-plt
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti>")
# GCC would clear each DebugNode with `rep stos`, which is slow to start.
set_source_files_properties(src/llvm/debug_accessors.cpp PROPERTIES
  COMPILE_OPTIONS -fno-builtin-memset)

# SPIRV-Tools is loaded on first use. A private copy lies beside the library, in the build and in an
# installation, and the places name it relative to the binary, so that either can move. A run path
# would do the same, but the loader searches one at every start of the command.
# Without a copy it is the library that this build has found, or else the system's.
set(tools_library ${FERRY_SPIRV_TOOLS_LIBRARY})
set(tools_name ${CMAKE_SHARED_LIBRARY_PREFIX}SPIRV-Tools-shared${CMAKE_SHARED_LIBRARY_SUFFIX})
set(tools_places "\"${tools_name}\"")
set(tools_copy "")
if(tools_library AND FERRY_BUNDLE_SPIRV_TOOLS AND FERRY_INSTALL)
  set(tools_copy ferry-private/${tools_name})
  configure_file(${tools_library} ${tools_copy} COPYONLY)
  file(RELATIVE_PATH command_to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set(tools_folders $ORIGIN/${command_to_libraries} $ORIGIN)
  if(FERRY_SANITIZE) # whose runtime calls dlopen for us, and so is the origin
    set(tools_folders ${PROJECT_BINARY_DIR})
  endif()
  foreach(folder ${tools_folders})
    string(PREPEND tools_places "\"${folder}/${tools_copy}\",")
  endforeach()
elseif(tools_library)
  string(PREPEND tools_places "\"${tools_library}\",")
endif()
file(CONFIGURE OUTPUT ${generated}/tools_places.h CONTENT
  "#define SPIRV_TOOLS_PLACES ${tools_places}\n")
target_include_directories(ferry_objects SYSTEM PRIVATE ${FERRY_SPIRV_TOOLS_HEADERS})
target_link_libraries(ferry_objects PUBLIC ${CMAKE_DL_LIBS})

# A host that hands over an LLVMModuleRef already has the shared LLVM loaded. Hidden visibility
# doesn't cover what accessors.cpp instantiates from the C++ library; the list of exports does.
add_library(ferry_shared SHARED)
target_link_libraries(ferry_shared PRIVATE ferry_objects)
if(TARGET LLVM)
  target_link_libraries(ferry_shared PUBLIC LLVM)
else()
  target_link_libraries(ferry_shared PRIVATE ${llvm_libraries})
endif()
target_link_options(ferry_shared PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/packaging/exports.map)
set_target_properties(ferry_shared PROPERTIES OUTPUT_NAME ferry
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  BUILD_WITH_INSTALL_RPATH ${PROJECT_IS_TOP_LEVEL})

include(cmake/static_library.cmake)
foreach(library ferry_shared ferry_static)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_include_directories(${library} SYSTEM INTERFACE "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS}>")
endforeach()

set(commands ferry ferry-clspv)
add_executable(ferry src/cli/arguments.c src/cli/batch.c src/cli/main.c src/cli/reflection.c
  src/cli/response_files.c)
file(GLOB clspv_sources CONFIGURE_DEPENDS src/cli/clspv/*.c)
add_executable(ferry-clspv ${clspv_sources})
target_compile_definitions(ferry-clspv PRIVATE "BUILD_CLANG=\"${LLVM_TOOLS_BINARY_DIR}/clang\"")
foreach(command ${commands})
  target_sources(${command} PRIVATE src/cli/crashes.c src/cli/files.c src/cli/messages.c
    src/cli/$<IF:$<BOOL:${FERRY_LINUX}>,linux,posix>.c)
  target_compile_definitions(${command} PRIVATE _XOPEN_SOURCE=700)
  target_link_libraries(${command} PRIVATE ferry_objects ${llvm_command_libraries})
  target_link_options(${command} PRIVATE -Wl,--gc-sections,--as-needed)
  if(TARGET LLVMCore AND NOT LLVM_ENABLE_SHARED_LIBS AND NOT FERRY_SANITIZE)
    include(cmake/quick_start.cmake)
  endif()
endforeach()

# The names that find_package(Ferry) gives too.
add_library(Ferry::shared ALIAS ferry_shared)
add_library(Ferry::static ALIAS ferry_static)
add_executable(Ferry::command ALIAS ferry)
set(Ferry_LLVM_LIBRARIES ${llvm_libraries} CACHE INTERNAL "")

# LLVM's archives bring debug information that is as large as the rest of a program.
function(strip_release program)
  if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT FERRY_SANITIZE)
    add_custom_command(TARGET ${program} POST_BUILD
      COMMAND ${CMAKE_OBJCOPY} --strip-debug $<TARGET_FILE:${program}> ${program}.stripped
      COMMAND ${CMAKE_COMMAND} -E rename ${program}.stripped $<TARGET_FILE:${program}>)
  endif()
endfunction()
strip_release(ferry)
strip_release(ferry-clspv)

# Most of Ferry's helpers are small, and in another file than their callers. A host has its own say.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_BUILD_TYPE STREQUAL Release AND NOT FERRY_SANITIZE)
  if(NOT DEFINED FERRY_LTO)
    include(CheckIPOSupported)
    check_ipo_supported(RESULT has_lto)
    set(FERRY_LTO ${has_lto} CACHE BOOL "Optimize a release build at link time")
  endif()
  set_target_properties(ferry_objects ferry_merged ferry_shared ${commands} PROPERTIES
    INTERPROCEDURAL_OPTIMIZATION ${FERRY_LTO})
endif()

if(FERRY_SANITIZE)
  set_target_properties(ferry_merged ferry_static PROPERTIES EXCLUDE_FROM_ALL ON)
elseif(FERRY_INSTALL)
  add_subdirectory(packaging)
endif()

if(FERRY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
