# The tool's own objects with another main, so that nothing is compiled twice.
get_target_property(tool_libraries onnx-rewrite LINK_LIBRARIES)
add_executable(onnx-rewrite-server server.cpp "$<FILTER:$<TARGET_OBJECTS:onnx-rewrite>,EXCLUDE,/main[.]cpp[.]o$>")
target_link_libraries(onnx-rewrite-server PRIVATE ${tool_libraries})
add_dependencies(onnx-rewrite-server onnx-rewrite)
set_target_properties(onnx-rewrite-server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
