# A project that uses an installed Ferry:
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(FerryExamples LANGUAGES C CXX)

find_package(Ferry 0.1 REQUIRED)
find_package(OpenCL REQUIRED)

add_executable(squares squares.c)
target_link_libraries(squares PRIVATE Ferry::shared OpenCL::OpenCL)

# As a driver would link, to need neither Ferry nor LLVM at run time.
add_executable(specialize specialize.c)
target_link_libraries(specialize PRIVATE Ferry::static ${Ferry_LLVM_LIBRARIES})

add_custom_command(OUTPUT tile.spv
  COMMAND Ferry::command -to-binary ${PROJECT_SOURCE_DIR}/tile.spvasm -o tile.spv
  DEPENDS tile.spvasm)
add_custom_target(tile ALL DEPENDS tile.spv)
