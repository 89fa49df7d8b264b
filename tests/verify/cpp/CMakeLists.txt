find_package(GTest CONFIG REQUIRED)

add_library(counter_operator MODULE counter_operator.cpp)
target_include_directories(counter_operator SYSTEM PRIVATE ${ORT_INCLUDE_DIR})

if(NOT TARGET onnx-rewrite-tests)
  add_executable(onnx-rewrite-tests)
  target_link_libraries(onnx-rewrite-tests PRIVATE onnx_rewrite GTest::gtest_main)
  target_compile_options(onnx-rewrite-tests PRIVATE -O0)
  add_test(NAME onnx-rewrite-tests COMMAND onnx-rewrite-tests)
endif()
target_sources(onnx-rewrite-tests PRIVATE verify_job_test.cpp)
target_compile_definitions(onnx-rewrite-tests PRIVATE COUNTER_OPERATOR="$<TARGET_FILE:counter_operator>")
add_dependencies(onnx-rewrite-tests counter_operator)
