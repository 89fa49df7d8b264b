# Makes `cmake --install` give a folder that can be moved: the program, the libraries that it loads, their
# licences, and a package for find_package(onnx_rewrite).
include(CMakePackageConfigHelpers)

# Not under lib/, which `pip install --target` drops from a wheel.
set(private_libraries libexec/onnx-rewrite)
set(private_archives lib/onnx-rewrite)
set(package_folder lib/cmake/onnx_rewrite)

# Linked with the installed run path, so that installing only has to shorten it. CMake would otherwise reserve
# room with empty entries, and those make the loader search the current folder.
set_target_properties(onnx-rewrite PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "$ORIGIN/../${private_libraries};${ort_folder}")
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # This kind of run path beats LD_LIBRARY_PATH, and serves the libraries' own dependencies too.
  target_link_options(onnx-rewrite PRIVATE LINKER:--disable-new-dtags)
endif()

install(TARGETS onnx_rewrite ARCHIVE DESTINATION lib)
install(DIRECTORY include/onnx_rewrite DESTINATION include)
install(FILES LICENSE DESTINATION share/doc/onnx-rewrite)
install(DIRECTORY licenses DESTINATION share/doc/onnx-rewrite)

# Our archive needs ONNX's, if ONNX is static. A folder of their own keeps them from replacing a user's.
set(onnx_archives "")
foreach(library IN ITEMS onnx onnx_proto)
  get_target_property(kind ONNX::${library} TYPE)
  if(kind STREQUAL "STATIC_LIBRARY")
    install(FILES $<TARGET_FILE:ONNX::${library}> DESTINATION ${private_archives} RENAME lib${library}.a)
    list(APPEND onnx_archives ${private_archives}/lib${library}.a)
  endif()
endforeach()

write_basic_package_version_file(onnx_rewrite-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/onnx_rewrite-config-version.cmake DESTINATION ${package_folder})

configure_file(${CMAKE_CURRENT_LIST_DIR}/bundle.cmake.in bundle.cmake @ONLY)
install(CODE "set(built_program [[$<TARGET_FILE:onnx-rewrite>]])")
install(SCRIPT ${PROJECT_BINARY_DIR}/bundle.cmake)

if(ONNX_REWRITE_BUILD_TESTS)
  # Its test builds it on the installed package. This gives clang-tidy a command for it.
  add_library(package_consumer OBJECT EXCLUDE_FROM_ALL tests/packages/consumer/consumer.cpp)
  target_include_directories(package_consumer PRIVATE include)
endif()
