# Each source here is a libFuzzer target, fuzz-NAME. Only the sanitize preset can link them. The other
# presets know them so that clang-tidy and editors have their compile commands.

file(GLOB value_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cli/config_file.cpp)
add_library(value_parsers STATIC EXCLUDE_FROM_ALL ${value_sources})
target_link_libraries(value_parsers PUBLIC onnx_rewrite PRIVATE absl::strings tomlplusplus::tomlplusplus)
set_target_properties(value_parsers PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # The tool's own are enough.

file(GLOB fuzz_sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS fuzz_sources)
  cmake_path(GET source STEM name)
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(fuzz-${name} PRIVATE value_parsers)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endforeach()
