# Finds what Ferry is built from. README.md lists the versions.
set(Python3_FIND_UNVERSIONED_NAMES FIRST) # an old CMake knows only the names of old versions
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# ---- LLVM ----------------------------------------------------------------------------------------
# find_package would forget a folder that lacks the package, and take any other LLVM.
if(LLVM_DIR)
  cmake_path(ABSOLUTE_PATH LLVM_DIR BASE_DIRECTORY ${CMAKE_SOURCE_DIR} OUTPUT_VARIABLE llvm_folder)
  if(NOT EXISTS ${llvm_folder}/LLVMConfig.cmake)
    message(FATAL_ERROR "LLVM_DIR is ${LLVM_DIR}, which has no LLVMConfig.cmake. Install that "
      "LLVM's development files, or name the folder that `llvm-config --cmakedir` prints.")
  endif()
endif()
set(CMAKE_FIND_PACKAGE_SORT_ORDER NATURAL) # of several that lie side by side, the newest
set(CMAKE_FIND_PACKAGE_SORT_DIRECTION DEC)
find_package(LLVM REQUIRED CONFIG)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "Ferry needs LLVM 19 to 22, and ${LLVM_DIR} has ${LLVM_PACKAGE_VERSION}. "
    "Name another with -DLLVM_DIR.")
elseif(LLVM_VERSION_MAJOR GREATER 22)
  message(WARNING "Ferry is tested with LLVM 19 to 22, and this is ${LLVM_PACKAGE_VERSION}.")
endif()

# Some systems have only the shared library.
if(TARGET LLVMCore)
  set(llvm_libraries LLVMAsmParser LLVMBitReader LLVMBitWriter LLVMCore LLVMLinker LLVMScalarOpts
    LLVMTarget)
  set(llvm_command_libraries LLVMIRReader ${llvm_libraries})
else()
  set(llvm_libraries LLVM)
  set(llvm_command_libraries LLVM)
endif()

# ---- Khronos' headers and tools ------------------------------------------------------------------
# By their files, since not every system has their CMake packages, and those tell no release.
set(deps ${PROJECT_SOURCE_DIR}/.deps) # where `make` puts what the system lacks
set(grammar_file spirv/unified1/spirv.core.grammar.json)
find_path(FERRY_SPIRV_HEADERS ${grammar_file} HINTS ${deps}/spirv-headers/include
  DOC "The include folder of SPIRV-Headers")
set(spirv_include ${FERRY_SPIRV_HEADERS})
if(spirv_include) # SPV_KHR_abort came with the oldest release that will do
  file(STRINGS ${spirv_include}/${grammar_file} is_new_enough REGEX SPV_KHR_abort LIMIT_COUNT 1)
  set(headers_found "those in ${spirv_include} are older")
else()
  set(headers_found "there are none")
endif()
if(NOT spirv_include OR NOT is_new_enough)
  unset(FERRY_SPIRV_HEADERS CACHE)
  message(FATAL_ERROR "Ferry needs SPIRV-Headers 1.4.350 or newer, and ${headers_found}. "
    "They need no building: unpack a release, and pass -DFERRY_SPIRV_HEADERS=FOLDER/include.")
endif()

find_path(FERRY_SPIRV_TOOLS_HEADERS spirv-tools/libspirv.h HINTS ${deps}/spirv-tools/include
  REQUIRED DOC "The include folder of SPIRV-Tools")
find_library(FERRY_SPIRV_TOOLS_LIBRARY SPIRV-Tools-shared HINTS ${deps}/spirv-tools/lib
  DOC "SPIRV-Tools' shared library, which only assembly and validation need")
if(NOT FERRY_SPIRV_TOOLS_LIBRARY)
  message(STATUS "SPIRV-Tools has no shared library here: assembly and validation will need one")
endif()

# ---- libclc --------------------------------------------------------------------------------------
find_file(FERRY_LIBCLC clspv64--.bc HINTS ${deps}/libclc PATHS ${CMAKE_SYSTEM_PREFIX_PATH}
  PATH_SUFFIXES lib/clc lib64/clc share/clc DOC "libclc's bitcode, for math in kernels on Vulkan")
set(libclc "")
if(FERRY_LIBCLC)
  set(libclc ${FERRY_LIBCLC})
else()
  message(STATUS "libclc's clspv64--.bc isn't here: most math on Vulkan will need --libclc")
endif()
