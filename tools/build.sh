# shellcheck shell=bash
# Drives CMake inside the build environment.

readonly BUILD=$ROOT/build

configure_if_stale() {
  # --fresh, because the cache of an older environment names libraries that are gone.
  [[ $BUILD/build.ninja -nt $ONNX_PREFIX/$STAMP ]] || in_build_environment cmake -S "$ROOT" --preset dev --fresh
}

configure() {
  need_libraries
  set_up "$BUILD" configure_if_stale
}

# build TARGET...
build() {
  configure
  set_up "$BUILD" in_build_environment cmake --build "$BUILD" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@"
}
