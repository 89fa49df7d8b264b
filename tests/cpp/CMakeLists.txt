find_package(GTest CONFIG)
find_library(ONNXRUNTIME_LIBRARY onnxruntime)
find_path(ONNXRUNTIME_HEADERS onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session)
if(NOT GTest_FOUND OR NOT ONNXRUNTIME_LIBRARY OR NOT ONNXRUNTIME_HEADERS)
  message(FATAL_ERROR "The tests need GoogleTest and ONNX Runtime. Install them, or set ONNX_REWRITE_BUILD_TESTS=OFF")
endif()

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(onnx-rewrite-tests ${test_sources})
target_include_directories(onnx-rewrite-tests SYSTEM PRIVATE ${ONNXRUNTIME_HEADERS})
target_link_libraries(onnx-rewrite-tests PRIVATE onnx_rewrite GTest::gtest_main ${ONNXRUNTIME_LIBRARY})
# Optimizing GoogleTest's macros takes longer than running them.
target_compile_options(onnx-rewrite-tests PRIVATE -O0)

# One process for all of them, since loading ONNX Runtime takes longer than any test.
add_test(NAME onnx-rewrite-tests COMMAND onnx-rewrite-tests)
