# shellcheck shell=bash
# Builds ONNX from its source package and unpacks ONNX Runtime's library, both into .tools/onnx.

readonly ONNX_REQUIREMENTS=$ROOT/tools/onnx-requirements.txt

# build_onnx DOWNLOADS
build_onnx() {
  mkdir "$1/source" &&
    tar --extract --file "$1"/onnx-*.tar.gz --directory "$1/source" --strip-components 1 &&
    in_build_environment cmake -S "$1/source" -B "$1/build" -G Ninja \
      -DCMAKE_INSTALL_PREFIX="$ONNX_PREFIX" -DCMAKE_INSTALL_LIBDIR=lib \
      -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" -DCMAKE_CXX_SCAN_FOR_MODULES=OFF \
      -DONNX_USE_PROTOBUF_SHARED_LIBS=ON -DONNX_BUILD_PYTHON=OFF -DONNX_USE_UNITY_BUILD=ON &&
    in_build_environment cmake --build "$1/build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target install
}

# unpack_runtime DOWNLOADS
unpack_runtime() {
  "$BUILD_ENV/bin/python" -I -m zipfile --extract "$1"/onnxruntime-*.whl "$1/wheel" &&
    install "$1"/wheel/onnxruntime/capi/libonnxruntime.so.1.* "$ONNX_PREFIX/lib/libonnxruntime.so.1" &&
    ln -s libonnxruntime.so.1 "$ONNX_PREFIX/lib/libonnxruntime.so"
}

# The libraries are compiled against the build environment's protobuf, so they are made again when that is.
has_onnx() {
  is_installed "$ONNX_PREFIX" "$ONNX_REQUIREMENTS" && [[ $ONNX_PREFIX/$STAMP -nt $BUILD_ENV/$STAMP ]]
}

install_onnx() {
  local downloads=$ONNX_PREFIX/downloads log=$ONNX_PREFIX/build.log
  ! has_onnx || return 0 # by the run that held the lock
  say "building ${ONNX_REQUIREMENTS#"$ROOT"/} into ${ONNX_PREFIX#"$ROOT"/}, which takes a few minutes"
  rm -rf "$ONNX_PREFIX"
  "$BUILD_ENV/bin/python" -I -m pip download --quiet --no-deps --require-hashes \
    --requirement "$ONNX_REQUIREMENTS" --dest "$downloads" || fail "$EXIT_ENVIRONMENT" "cannot download $ONNX_REQUIREMENTS"
  { build_onnx "$downloads" && unpack_runtime "$downloads"; } &>"$log" || fail "$EXIT_ENVIRONMENT" "cannot build ONNX; see $log"
  rm -r "$downloads"
  describe_environment "$ONNX_PREFIX" "$ONNX_REQUIREMENTS" >"$ONNX_PREFIX/$STAMP"
}

# Everything that the tool is compiled against.
need_libraries() {
  need_build_environment
  has_onnx || set_up "$TOOLS" install_onnx
}
