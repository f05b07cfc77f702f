cmake_minimum_required(VERSION 3.20)
project(Ferry VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Compiler between LLVM IR and SPIR-V")

option(FERRY_WERROR "Treat warnings as errors" OFF)
option(FERRY_TESTS "Build the tests, examples and benchmarks" ON)
option(FERRY_BUNDLE_SPIRV_TOOLS "Install a private copy of SPIRV-Tools' library" ON)
set(FERRY_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(GNUInstallDirs)
find_package(LLVM REQUIRED CONFIG)
find_package(SPIRV-Headers REQUIRED CONFIG)
find_package(SPIRV-Tools REQUIRED CONFIG HINTS ${PROJECT_SOURCE_DIR}/.deps/spirv-tools)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
  "$<$<COMPILE_LANGUAGE:C>:-Wshadow;-Wstrict-prototypes;-Wmissing-prototypes;-Wvla>"
  $<$<BOOL:${FERRY_WERROR}>:-Werror>)
add_compile_definitions(_POSIX_C_SOURCE=200809L)
if(FERRY_SANITIZE)
  add_compile_options(-fsanitize=${FERRY_SANITIZE} -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=${FERRY_SANITIZE})
endif()

# The tables of opcodes, operands, capabilities and extensions come from Khronos' grammar.
get_target_property(spirv_include SPIRV-Headers::SPIRV-Headers INTERFACE_INCLUDE_DIRECTORIES)
set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/grammar_tables.h ${generated}/grammar_tables.c
  COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tools/generate_grammar.py
          ${spirv_include}/spirv/unified1 ${generated}
  DEPENDS tools/generate_grammar.py src/spirv/extra.grammar.json
  COMMENT "Generating the SPIR-V grammar tables")

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/[^/]*$")
add_library(ferry_objects OBJECT ${library_sources} ${generated}/grammar_tables.c)
set_target_properties(ferry_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
  C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(ferry_objects PUBLIC include PRIVATE src ${generated})
target_include_directories(ferry_objects SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS} ${spirv_include})
target_compile_definitions(ferry_objects PRIVATE
  "FERRY_VERSION=\"${PROJECT_VERSION} (LLVM ${LLVM_PACKAGE_VERSION})\"")
target_compile_options(ferry_objects PRIVATE -ffunction-sections -fdata-sections
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti>")

# SPIRV-Tools is loaded on first use. A private copy lies beside the library, in the build and in an
# installation, and the places name it relative to the binary, so that either can move. A run path
# would do the same, but the loader searches one at every start of the command.
get_target_property(tools_library SPIRV-Tools-shared LOCATION)
get_target_property(tools_include SPIRV-Tools-shared INTERFACE_INCLUDE_DIRECTORIES)
cmake_path(GET tools_library FILENAME tools_name)
set(tools_places "\"${tools_name}\"")
if(FERRY_BUNDLE_SPIRV_TOOLS)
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
endif()
file(CONFIGURE OUTPUT ${generated}/tools_places.h CONTENT
  "#define SPIRV_TOOLS_PLACES ${tools_places}\n")
target_include_directories(ferry_objects SYSTEM PRIVATE ${tools_include})
target_link_libraries(ferry_objects PUBLIC ${CMAKE_DL_LIBS})

# A host that hands over an LLVMModuleRef already has the shared LLVM loaded. Hidden visibility
# doesn't cover what accessors.cpp instantiates from the C++ library; the list of exports does.
add_library(ferry_shared SHARED)
target_link_libraries(ferry_shared PUBLIC $<BUILD_INTERFACE:ferry_objects> LLVM)
target_link_options(ferry_shared PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/packaging/exports.map)
set_target_properties(ferry_shared PROPERTIES OUTPUT_NAME ferry
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} BUILD_WITH_INSTALL_RPATH ON)

# On a small kernel start-up is most of the time, and loading the shared LLVM most of start-up.
file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c)
set(llvm_libraries LLVMAsmParser LLVMBitReader LLVMBitWriter LLVMCore LLVMScalarOpts LLVMTarget)
add_executable(ferry ${command_sources})
target_link_libraries(ferry PRIVATE ferry_objects LLVMIRReader ${llvm_libraries})
target_link_options(ferry PRIVATE -Wl,--gc-sections,--as-needed)
if(NOT FERRY_SANITIZE)
  # LLVM's support library asks for the shared compressors, which take a tenth of start-up to load.
  get_target_property(support_needs LLVMSupport INTERFACE_LINK_LIBRARIES)
  set_property(TARGET LLVMSupport PROPERTY INTERFACE_LINK_LIBRARIES -l:libz.a -l:libzstd.a
    ${support_needs})
  target_link_options(ferry PRIVATE -no-pie -static-libstdc++ -static-libgcc)
endif()

# LLVM's archives bring debug information that is as large as the rest of a program.
function(strip_release program)
  if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT FERRY_SANITIZE)
    add_custom_command(TARGET ${program} POST_BUILD
      COMMAND ${CMAKE_OBJCOPY} --strip-debug $<TARGET_FILE:${program}> ${program}.stripped
      COMMAND ${CMAKE_COMMAND} -E rename ${program}.stripped $<TARGET_FILE:${program}>)
  endif()
endfunction()
strip_release(ferry)

if(NOT FERRY_SANITIZE)
  # Most of Ferry's helpers are small, and in another file than their callers.
  set_target_properties(ferry_objects ferry_shared ferry PROPERTIES
    INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
  add_subdirectory(packaging)
endif()

if(FERRY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
