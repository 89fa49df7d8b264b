cmake_minimum_required(VERSION 3.24)
project(onnx-rewrite VERSION 0.1.0 LANGUAGES CXX)

option(ONNX_REWRITE_BUILD_TESTS "Build the C++ tests (needs GoogleTest and ONNX Runtime)" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# Designated initializers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)

find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(miniz CONFIG REQUIRED)

# ONNX Runtime is not linked: it is loaded when a run needs it.
find_path(ORT_INCLUDE_DIR onnxruntime_c_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)
find_library(ORT_LIBRARY onnxruntime REQUIRED)
# First on every run path, since the folder of the other libraries may hold an older runtime.
cmake_path(GET ORT_LIBRARY PARENT_PATH ort_folder)
list(PREPEND CMAKE_BUILD_RPATH ${ort_folder})

# Globbed, so that a new pass is one file and one row of the pipeline table.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp passes/*.cpp)
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.cpp src/report/*.cpp) # The library prints nothing.
list(REMOVE_ITEM library_sources ${cli_sources})
add_library(onnx_rewrite STATIC ${library_sources})
target_include_directories(onnx_rewrite PUBLIC include src .)
target_link_libraries(onnx_rewrite
  PUBLIC fmt::fmt
  PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf absl::flat_hash_map absl::flat_hash_set
          absl::strings miniz::miniz nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus Threads::Threads
          ${CMAKE_DL_LIBS})
target_include_directories(onnx_rewrite SYSTEM PRIVATE ${ORT_INCLUDE_DIR})
set_source_files_properties(src/version.cpp PROPERTIES
  COMPILE_DEFINITIONS ONNX_REWRITE_VERSION="${PROJECT_VERSION}")

# Builds files in, as rows of a name and a string literal that `source` includes. The name is `prefix` and
# the `name_part` of the file's path.
function(embed_files pattern prefix name_part output source)
  file(GLOB paths CONFIGURE_DEPENDS ${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
  set(rows "")
  foreach(path IN LISTS paths)
    cmake_path(GET path ${name_part} name)
    file(READ ${path} text)
    string(APPEND rows "{\"${prefix}${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/${output} CONTENT "@rows@" @ONLY)
  set_source_files_properties(${source} PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()
embed_files(targets/*.toml "" STEM built_in_profiles.inc src/target/load.cpp)
embed_files(rules/*.rules rules/ FILENAME built_in_rules.inc src/rewrite/pattern/built_in.cpp)

add_executable(onnx-rewrite ${cli_sources})
target_link_libraries(onnx-rewrite
  PRIVATE onnx_rewrite absl::strings CLI11::CLI11 spdlog::spdlog nlohmann_json::nlohmann_json)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Protobuf names some 80 Abseil libraries, and each one that is loaded costs start-up time.
  target_link_options(onnx-rewrite PRIVATE LINKER:--as-needed)
endif()
set_target_properties(onnx-rewrite PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS onnx-rewrite)

# With CMAKE_UNITY_BUILD, a folder is compiled as one file, since most of the time goes into headers.
# Relative paths in those files let several checkouts share a compiler cache.
set_target_properties(onnx_rewrite onnx-rewrite PROPERTIES UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
foreach(source IN LISTS library_sources cli_sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(RELATIVE_PATH folder)
  string(MAKE_C_IDENTIFIER "${folder}" group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_source_files_properties(passes/pipeline.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # Declares its neighbours.
set_source_files_properties(src/cli/parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # Long, and rarely edited.
set_source_files_properties(src/cli/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # The fuzzer has its own.

if(ONNX_REWRITE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(tests/fuzz)
endif()

include(cmake/install.cmake)
