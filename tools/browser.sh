# shellcheck shell=bash
# The tests that run in Chromium, and what they need: the browser, and the npm packages in .tools/browser.

readonly BROWSER_PACKAGES=$TOOLS/browser BROWSER_MANIFEST=$ROOT/tests/browser/package.json

find_chromium() {
  command -v "${CHROMIUM:-chromium}" || { [[ -z ${CHROMIUM:-} ]] && command -v chromium-browser google-chrome | grep -m 1 .; }
}

install_chromium() {
  [[ -z ${CHROMIUM:-} ]] || fail "$EXIT_ENVIRONMENT" "CHROMIUM names '$CHROMIUM', which is no program"
  if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
    fail "$EXIT_ENVIRONMENT" "install Chromium, as with 'sudo apt-get install chromium', or set CHROMIUM to its path"
  fi
  say "installing Debian's chromium"
  apt-get update -qq || say "the package lists could not all be updated"
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends chromium >/dev/null ||
    fail "$EXIT_ENVIRONMENT" "cannot install chromium; install it by hand, or set CHROMIUM to its path"
}

install_browser_packages() {
  ! cmp -s "$BROWSER_MANIFEST" "$BROWSER_PACKAGES/$STAMP" || return 0
  say "installing tests/browser/package.json into .tools/browser"
  cp "$BROWSER_MANIFEST" "$BROWSER_PACKAGES"
  npm install --prefix "$BROWSER_PACKAGES" --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel error ||
    fail "$EXIT_ENVIRONMENT" "cannot install tests/browser/package.json"
  cp "$BROWSER_MANIFEST" "$BROWSER_PACKAGES/$STAMP"
}

need_browser() {
  command -v npm >/dev/null || fail "$EXIT_ENVIRONMENT" "the browser tests need Node.js 20 or later, with npm"
  find_chromium >/dev/null || set_up "$BROWSER_PACKAGES" install_chromium
  set_up "$BROWSER_PACKAGES" install_browser_packages
  CHROMIUM=$(find_chromium)
  export BROWSER_PACKAGES CHROMIUM
}

# run_browser_tests [--survey | PYTEST ARGS...]
run_browser_tests() {
  need_browser
  cd "$ROOT" || exit
  if [[ ${1:-} == --survey ]]; then
    run_python -m tests.browser.survey
    return
  fi
  build onnx-rewrite
  run_python -m pytest tests/browser "$@"
}
