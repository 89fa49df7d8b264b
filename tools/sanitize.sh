# shellcheck shell=bash
# One Clang build under ASan and UBSan, for the C++ tests and for the libFuzzer targets.

readonly SANITIZE_BUILD=$BUILD/sanitize FUZZ_TARGETS=$ROOT/tests/fuzz_targets
readonly BINUTILS=$BUILD_ENV/bin/x86_64-conda-linux-gnu

# The linters' Clang brings the sanitizers' runtimes. It borrows GCC's standard library, sysroot and linker,
# and with ABI 17 it names templates as the GCC of the prebuilt libraries did.
configure_sanitized_if_stale() {
  local ninja=$SANITIZE_BUILD/build.ninja libgcc
  [[ $ninja -nt $ONNX_PREFIX/$STAMP && $ninja -nt $LINT_ENV/$STAMP && $ninja -nt $ROOT/CMakePresets.json ]] && return
  libgcc=$("$BINUTILS-g++" -print-libgcc-file-name)
  in_build_environment cmake -S "$ROOT" --preset sanitize --fresh \
    -DCMAKE_CXX_COMPILER="$LINT_ENV/bin/clang++-22" -DCMAKE_SYSROOT="$BUILD_ENV/x86_64-conda-linux-gnu/sysroot" \
    -DCMAKE_AR="$BINUTILS-ar" -DCMAKE_RANLIB="$BINUTILS-ranlib" -DCMAKE_BUILD_RPATH="$BUILD_ENV/lib" \
    -DCMAKE_CXX_FLAGS="--gcc-install-dir='${libgcc%/*}' -fclang-abi-compat=17" \
    -DCMAKE_{EXE,MODULE}_LINKER_FLAGS="--ld-path='$BINUTILS-ld' -L'$BUILD_ENV/lib' -Wl,-rpath-link,'$BUILD_ENV/lib'"
}

# build_sanitized TARGET...
build_sanitized() {
  need_libraries
  need_lint_environment
  set_up "$SANITIZE_BUILD" configure_sanitized_if_stale
  set_up "$SANITIZE_BUILD" in_build_environment cmake --build "$SANITIZE_BUILD" \
    --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@"
}

# with_sanitizer_options COMMAND...
with_sanitizer_options() {
  # The sanitizers tell addr2line from llvm-symbolizer by its file name.
  ln -sf "$BINUTILS-addr2line" "$SANITIZE_BUILD/addr2line"
  ASAN_OPTIONS="external_symbolizer_path='$SANITIZE_BUILD/addr2line':${ASAN_OPTIONS-}" \
    LSAN_OPTIONS="suppressions='$FUZZ_TARGETS/known_leaks.txt':print_suppressions=0:${LSAN_OPTIONS-}" \
    UBSAN_OPTIONS="print_stacktrace=1:${UBSAN_OPTIONS-}" "$@"
}

# test_sanitized [GOOGLETEST ARGS]
test_sanitized() {
  build_sanitized onnx-rewrite-tests
  with_sanitizer_options "$SANITIZE_BUILD/tests/cpp/onnx-rewrite-tests" --gtest_brief=1 "$@"
}

# run_fuzz_target NAME [LIBFUZZER ARGS]. The corpus stays, so that the next run goes on from it.
run_fuzz_target() (
  local folder=$SANITIZE_BUILD/fuzz/$1
  mkdir -p "$folder"/{corpus,findings,scratch,seeds}
  run_python "$FUZZ_TARGETS/seeds.py" "$1" "$folder/seeds"
  cd "$folder/scratch" || exit
  TMPDIR=$PWD with_sanitizer_options "$SANITIZE_BUILD/tests/cpp/fuzz_targets/fuzz-$1" \
    -max_total_time=1200 -timeout=60 -print_funcs=0 -print_final_stats=1 -artifact_prefix="$folder/findings/" \
    "${@:2}" "$folder/corpus" "$folder/seeds"
)

# fuzz_parsers [NAME...] [-LIBFUZZER_FLAG=VALUE...]
fuzz_parsers() {
  local word names=() flags=()
  for word; do
    if [[ $word == -* ]]; then
      flags+=("$word")
    else
      [[ -f $FUZZ_TARGETS/$word.cpp ]] || fail "$EXIT_USAGE" "there is no tests/fuzz_targets/$word.cpp"
      names+=("$word")
    fi
  done
  ((${#names[@]})) || mapfile -t names < <(basename --suffix .cpp "$FUZZ_TARGETS"/*.cpp)
  build_sanitized "${names[@]/#/fuzz-}"
  for word in "${names[@]}"; do
    say "fuzzing $word"
    run_fuzz_target "$word" "${flags[@]}"
  done
}
