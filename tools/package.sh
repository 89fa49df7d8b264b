#!/usr/bin/env bash
# Makes and tries the packages. It runs on its own, because pip reaches it through tools/package_wheel.py.
set -euo pipefail

ROOT=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
TOOLS=$(realpath -m "$ROOT/.tools")
readonly ROOT TOOLS

source "$ROOT/tools/common.sh"
source "$ROOT/tools/package_manager.sh"
source "$ROOT/tools/environments.sh"
source "$ROOT/tools/onnx.sh"
source "$ROOT/tools/build.sh"

readonly DIST=$ROOT/dist PACKAGE_ENV=$TOOLS/package
readonly OLDEST_GLIBC=2.28 # The wheel's tag, in tools/package_wheel.py, promises the same.
readonly HEADER_ONLY_PACKAGES=(cli11 nlohmann_json tomlplusplus)

need_package_environment() {
  need_environment "$PACKAGE_ENV" "$ROOT/tools/package-environment.yml"
}

# require_old_glibc FILE...
require_old_glibc() {
  local file newest
  for file; do
    # Names without a number, such as GLIBC_PRIVATE, sort last and are refused too.
    newest=$({
      echo "GLIBC_$OLDEST_GLIBC"
      "$BUILD_ENV/bin/x86_64-conda-linux-gnu-readelf" --version-info "$file" | sed -n 's/.*Name: \(GLIBC_[^ ]*\).*/\1/p'
    } | sort --version-sort | tail -n 1)
    [[ $newest == "GLIBC_$OLDEST_GLIBC" ]] ||
      fail 1 "${file##*/} needs $newest, and the packages promise $OLDEST_GLIBC. Pin an older build in environment.yml"
  done
}

# Prints the record in conda-meta of each package that ends up in PREFIX.
# bundled_records PREFIX
bundled_records() {
  local name records=("$BUILD_ENV"/conda-meta/*.json)
  for name in "${HEADER_ONLY_PACKAGES[@]}"; do
    echo "$BUILD_ENV/conda-meta/$name"-[0-9]*.json
  done
  for name in "$1"/libexec/onnx-rewrite/*; do
    [[ $name == */libonnxruntime.* ]] || echo "\"lib/${name##*/}\"" # conda-forge's runtime only lends its headers.
  done | grep --files-with-matches --fixed-strings --file - "${records[@]}"
}

# Prints NAME-VERSION-BUILD of each package that ends up in PREFIX. The build of one from PyPI is `pypi`.
# bundled_builds PREFIX
bundled_builds() {
  bundled_records "$1" | sed 's|.*/||; s|\.json$||'
  sed -n 's/^\([a-z]*\)==\([^ ]*\).*/\1-\2-pypi/p' "$ONNX_REQUIREMENTS"
}

# record_sources PREFIX
record_sources() {
  local build
  bundled_builds "$1" | sort | while read -r build; do
    [[ -d $ROOT/licenses/${build%-*-*} ]] || fail 1 "$build is bundled. Put its licence in licenses/${build%-*-*}/"
    echo "$build"
  done >"$1/share/doc/onnx-rewrite/licenses/sources.txt"
}

# add_completions PREFIX
add_completions() {
  mkdir -p "$1/share/bash-completion/completions" "$1/share/zsh/site-functions"
  "$1/bin/onnx-rewrite" --completion bash >"$1/share/bash-completion/completions/onnx-rewrite"
  "$1/bin/onnx-rewrite" --completion zsh >"$1/share/zsh/site-functions/_onnx-rewrite"
}

# Installs into PREFIX all that the packages hold.
# stage PREFIX
stage() {
  build onnx-rewrite
  in_build_environment cmake --install "$BUILD" --prefix "$1" --strip >/dev/null
  require_old_glibc "$1"/bin/* "$1"/libexec/onnx-rewrite/*
  record_sources "$1"
  add_completions "$1"
}

# make_tarball PREFIX
make_tarball() {
  local version name
  read -r _ version _ < <("$1/bin/onnx-rewrite" --version)
  name=onnx-rewrite-$version-linux-x86_64
  tar --create --directory "$1" --transform "s|^\.|$name|" --sort name --owner 0 --group 0 --numeric-owner \
    --mode 'a+rX,go-w' . | gzip -3 --no-name >"$DIST/$name.tar.gz"
  say "made dist/$name.tar.gz"
}

make_packages() {
  need_package_environment
  STAGED=$(mktemp -d)
  trap 'rm -rf "$STAGED"' EXIT
  stage "$STAGED"
  mkdir -p "$DIST"
  rm -f "$DIST"/onnx-rewrite-*.tar.gz "$DIST"/onnx_rewrite-*.whl
  make_tarball "$STAGED"
  cd "$ROOT"
  ONNX_REWRITE_STAGED=$STAGED "$PACKAGE_ENV/bin/python" -I -m hatchling build --target wheel --directory "$DIST"
}

# test_packages PYTEST_ARGS...
test_packages() {
  make_packages
  run_python -m pytest tests/packages "$@"
}

case ${1:-} in
  make) make_packages ;;
  test) test_packages "${@:2}" ;;
  stage) stage "${2:?name a folder}" ;;
  *) fail "$EXIT_USAGE" "usage: tools/package.sh make | test [PYTEST ARGS] | stage FOLDER" ;;
esac
