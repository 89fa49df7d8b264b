# shellcheck shell=bash
# Linters and formatters, on the files given or on all that Git does not ignore.

# Sorts files into CPP_FILES, PYTHON_FILES and SHELL_FILES as paths from the project's root, and moves there.
select_files() {
  local file files=()
  for file; do
    [[ -f $file ]] || fail "$EXIT_USAGE" "no such file: $file"
    files+=("$(realpath --relative-to "$ROOT" "$file")")
  done
  cd "$ROOT" || exit
  (($#)) || mapfile -d '' files < <(git ls-files -z --cached --others --exclude-standard)
  ((${#files[@]})) || fail "$EXIT_USAGE" "this is not a Git checkout, so name the files"
  CPP_FILES=() PYTHON_FILES=() SHELL_FILES=()
  for file in "${files[@]}"; do
    [[ -f $file ]] || continue
    case $file in
      *.cpp | *.cc | *.h | *.hpp) CPP_FILES+=("$file") ;;
      *.py) PYTHON_FILES+=("$file") ;;
      *.sh | dev | .ci/run) SHELL_FILES+=("$file") ;;
    esac
  done
}

# Runs one linter and notes a failure, so that one run shows every finding.
run_linter() {
  say "$1"
  "${@:2}" || FAILED_LINTERS+=("$1")
}

# Clang does not know where conda's GCC keeps its standard library.
# clang_tidy BUILD_FOLDER SOURCE...
clang_tidy() {
  local triple=x86_64-conda-linux-gnu libgcc
  libgcc=$("$BUILD_ENV/bin/$triple-g++" -print-libgcc-file-name)
  printf '%s\0' "${@:2}" | xargs -0 -n 1 -P "$(nproc)" "$LINT_ENV/bin/clang-tidy" -p "$1" --quiet --warnings-as-errors='*' \
    --extra-arg=-Wno-unknown-warning-option --extra-arg="--gcc-install-dir=${libgcc%/*}" --extra-arg="--sysroot=$BUILD_ENV/$triple/sysroot"
}

# Compiling a folder as one file hides a missing include, so each source is also parsed by itself.
parse_separately() {
  in_build_environment cmake -S "$ROOT" --preset lint --fresh >/dev/null
  "$LINT_ENV/bin/python" -I "$ROOT/tools/parse_separately.py" "$BUILD/lint"
}

# Most of clang-tidy's time goes into the libraries' headers, so the whole project is read a folder at a time, as they are
# compiled.
clang_tidy_by_folder() {
  local folder=$BUILD/lint-by-folder source units included
  rm -rf "$folder"
  in_build_environment cmake -S "$ROOT" --preset lint -B "$folder" -DCMAKE_UNITY_BUILD=ON >/dev/null
  mapfile -t units < <(sed -n 's/^ *"file": "\(.*\.cxx\)",*$/\1/p' "$folder/compile_commands.json")
  included=$(cat "${units[@]}")
  for source; do
    [[ $included == *[/\"]"$source\""* ]] || units+=("$source")
  done
  clang_tidy "$folder" "${units[@]}"
}

lint_cpp() {
  local file sources=()
  run_linter clang-format "$LINT_ENV/bin/clang-format" --dry-run --Werror "$@"
  # Headers are checked through the sources that include them.
  for file; do
    [[ $file == *.h || $file == *.hpp ]] || sources+=("$file")
  done
  ((${#sources[@]})) || return 0
  need_libraries
  if ((IS_WHOLE_PROJECT)); then
    run_linter clang-tidy clang_tidy_by_folder "${sources[@]}"
    run_linter "missing includes" parse_separately
  else
    in_build_environment cmake -S "$ROOT" --preset lint --fresh >/dev/null
    run_linter clang-tidy clang_tidy "$BUILD/lint" "${sources[@]}"
  fi
}

lint_python() {
  local file sources=()
  run_linter "ruff check" "$LINT_ENV/bin/ruff" check --quiet "$@"
  run_linter "ruff format" "$LINT_ENV/bin/ruff" format --quiet --diff "$@"
  for file; do
    [[ $file == tests/* ]] || sources+=("$file")
  done
  ((${#sources[@]})) || return 0
  need_python_environment
  run_linter mypy "$LINT_ENV/bin/mypy" --python-executable "$PYTHON_ENV/bin/python" "${sources[@]}"
}

lint_files() {
  select_files "$@"
  need_lint_environment
  FAILED_LINTERS=() IS_WHOLE_PROJECT=$(($# == 0))
  ((${#SHELL_FILES[@]} == 0)) || run_linter shellcheck "$LINT_ENV/bin/shellcheck" "${SHELL_FILES[@]}"
  ((${#PYTHON_FILES[@]} == 0)) || lint_python "${PYTHON_FILES[@]}"
  ((${#CPP_FILES[@]} == 0)) || lint_cpp "${CPP_FILES[@]}"
  ((${#FAILED_LINTERS[@]} == 0)) || fail 1 "findings from: ${FAILED_LINTERS[*]}"
  say "no findings"
}

format_files() {
  select_files "$@"
  need_lint_environment
  ((${#CPP_FILES[@]} == 0)) || "$LINT_ENV/bin/clang-format" -i "${CPP_FILES[@]}"
  ((${#PYTHON_FILES[@]})) || return 0
  "$LINT_ENV/bin/ruff" check --quiet --select I --fix "${PYTHON_FILES[@]}"
  "$LINT_ENV/bin/ruff" format --quiet "${PYTHON_FILES[@]}"
}
