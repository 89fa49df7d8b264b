# shellcheck shell=bash
# The pinned environments in .tools/. Each is made on first use, and again when its file changes.

readonly BUILD_ENV=$TOOLS/build PYTHON_ENV=$TOOLS/python LINT_ENV=$TOOLS/lint
readonly PEERS_ENV=$TOOLS/peers EXPORT_ENV=$TOOLS/export ONNX_PREFIX=$TOOLS/onnx
readonly OLDEST_RUNTIME=$TOOLS/oldest-runtime OLDEST_REQUIREMENTS=$ROOT/tools/oldest-runtime-requirements.txt
readonly STAMP=.made-from

# Holds the path too, because an environment stops working when its checkout is moved.
# describe_environment PREFIX FILE
describe_environment() {
  echo "# $1"
  cat "$2"
}

# Lists the dependencies of an environment file, for `create`, which works alike in every package manager.
# `env create` does not: conda 26.7 takes `nodefaults` for a channel to download.
list_dependencies() {
  sed -n '/^dependencies:/,$ s/^ *- *\([^ #]*\).*/\1/p' "$1"
}

# is_installed PREFIX FILE
is_installed() {
  [[ -f $1/$STAMP && $(<"$1/$STAMP") == "$(describe_environment "$1" "$2")" ]]
}

# install_environment PREFIX FILE
install_environment() {
  local prefix=$1 file=$2 packages
  ! is_installed "$prefix" "$file" || return 0 # by the run that held the lock
  [[ $(uname -sm) == "Linux x86_64" ]] ||
    fail "$EXIT_ENVIRONMENT" "the pinned environments are for Linux on x86-64; docs/development.md has the plain CMake build"
  say "installing ${file#"$ROOT"/} into ${prefix#"$ROOT"/}"
  rm -rf "$prefix"
  mapfile -t packages < <(list_dependencies "$file")
  package_manager create --yes --quiet --override-channels --channel conda-forge --prefix "$prefix" "${packages[@]}" ||
    fail "$EXIT_ENVIRONMENT" "cannot install $file"
  describe_environment "$prefix" "$file" >"$prefix/$STAMP"
}

# need_environment PREFIX FILE
need_environment() {
  is_installed "$@" || set_up "$TOOLS" install_environment "$@"
}

need_build_environment() {
  need_environment "$BUILD_ENV" "$ROOT/environment.yml"
}

need_python_environment() {
  need_environment "$PYTHON_ENV" "$ROOT/tools/python-environment.yml"
  need_requirements "$PYTHON_ENV" "$ROOT/tools/python-requirements.txt"
}

need_lint_environment() {
  need_environment "$LINT_ENV" "$ROOT/tools/lint-environment.yml"
}

# install_requirements PREFIX FILE
install_requirements() {
  ! cmp -s "$2" "$1/$STAMP-pypi" || return 0 # by the run that held the lock
  say "installing ${2#"$ROOT"/} into ${1#"$ROOT"/}"
  "$1/bin/python" -I -m pip install --quiet --root-user-action ignore --only-binary :all: --requirement "$2" ||
    fail "$EXIT_ENVIRONMENT" "cannot install $2"
  cp "$2" "$1/$STAMP-pypi"
}

# need_requirements PREFIX FILE
need_requirements() {
  cmp -s "$2" "$1/$STAMP-pypi" || set_up "$TOOLS" install_requirements "$@"
}

install_oldest_runtime() {
  ! is_installed "$OLDEST_RUNTIME" "$OLDEST_REQUIREMENTS" || return 0 # by the run that held the lock
  say "installing ${OLDEST_REQUIREMENTS#"$ROOT"/} into ${OLDEST_RUNTIME#"$ROOT"/}"
  rm -rf "$OLDEST_RUNTIME"
  "$PYTHON_ENV/bin/python" -I -m pip install --quiet --root-user-action ignore --only-binary :all: --no-deps \
    --target "$OLDEST_RUNTIME" --requirement "$OLDEST_REQUIREMENTS" ||
    fail "$EXIT_ENVIRONMENT" "cannot install $OLDEST_REQUIREMENTS"
  describe_environment "$OLDEST_RUNTIME" "$OLDEST_REQUIREMENTS" >"$OLDEST_RUNTIME/$STAMP"
}

need_oldest_runtime() {
  need_python_environment
  is_installed "$OLDEST_RUNTIME" "$OLDEST_REQUIREMENTS" || set_up "$TOOLS" install_oldest_runtime
}

need_peers_environment() {
  need_environment "$PEERS_ENV" "$ROOT/tools/peers-environment.yml"
  need_requirements "$PEERS_ENV" "$ROOT/tools/peers-requirements.txt"
}

need_export_environment() {
  need_environment "$EXPORT_ENV" "$ROOT/tools/export-environment.yml"
  need_requirements "$EXPORT_ENV" "$ROOT/tools/export-requirements.txt"
}

# in_build_environment COMMAND...
in_build_environment() {
  PATH=$BUILD_ENV/bin:$PATH CMAKE_PREFIX_PATH=$ONNX_PREFIX:$BUILD_ENV CCACHE_BASEDIR=$ROOT \
    CC=$BUILD_ENV/bin/x86_64-conda-linux-gnu-gcc CXX=$BUILD_ENV/bin/x86_64-conda-linux-gnu-g++ "$@"
}

# run_python ARGS..., with the project's packages importable and the user's own left out.
run_python() {
  need_python_environment
  PYTHONPATH=$ROOT PYTHONNOUSERSITE=1 "$PYTHON_ENV/bin/python" "$@"
}

# run_python_on_oldest_runtime ARGS...
run_python_on_oldest_runtime() {
  need_oldest_runtime
  PYTHONPATH=$OLDEST_RUNTIME:$ROOT PYTHONNOUSERSITE=1 "$PYTHON_ENV/bin/python" "$@"
}
