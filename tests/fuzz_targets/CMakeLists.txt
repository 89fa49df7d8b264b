# Each source here is a libFuzzer target, fuzz-NAME. Only the sanitize preset can link them. The other
# presets know them so that clang-tidy and editors have their compile commands.

file(GLOB fuzz_sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS fuzz_sources)
  cmake_path(GET source STEM name)
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(fuzz-${name} PRIVATE onnx_rewrite)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endforeach()
