find_package(GTest CONFIG)
if(NOT GTest_FOUND)
  message(FATAL_ERROR "The tests need GoogleTest. Install it, or set ONNX_REWRITE_BUILD_TESTS=OFF")
endif()

add_library(counter_operator MODULE custom_ops/counter_operator.cpp)
target_include_directories(counter_operator SYSTEM PRIVATE ${ORT_INCLUDE_DIR})

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(onnx-rewrite-tests ${test_sources})
target_include_directories(onnx-rewrite-tests SYSTEM PRIVATE ${ORT_INCLUDE_DIR})
target_link_libraries(onnx-rewrite-tests PRIVATE onnx_rewrite GTest::gtest_main ${ORT_LIBRARY})
target_compile_definitions(onnx-rewrite-tests PRIVATE COUNTER_OPERATOR="$<TARGET_FILE:counter_operator>")
add_dependencies(onnx-rewrite-tests counter_operator)
# Optimizing GoogleTest's macros takes longer than running them.
target_compile_options(onnx-rewrite-tests PRIVATE -O0)

# One process for all of them, since loading ONNX Runtime takes longer than any test.
add_test(NAME onnx-rewrite-tests COMMAND onnx-rewrite-tests)
set_tests_properties(onnx-rewrite-tests PROPERTIES ENVIRONMENT ORT_DISABLE_TELEMETRY=1)

add_subdirectory(../fuzz_targets fuzz_targets)
