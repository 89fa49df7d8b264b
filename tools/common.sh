# shellcheck shell=bash
# Messages and locking for the other scripts. Standard output belongs to the command that the user asked for.

# shellcheck disable=SC2034 # the other scripts read them
readonly EXIT_USAGE=2 EXIT_ENVIRONMENT=5

say() {
  printf 'dev: %s\n' "$*" >&2
}

# fail STATUS MESSAGE
fail() {
  say "${*:2}"
  exit "$1"
}

# Runs a set-up step under a lock and away from the caller's input and output,
# so that `./dev run a.onnx - | ./dev run - b.onnx` works on a fresh checkout.
set_up() {
  mkdir -p "$TOOLS"
  (
    flock 9
    "$@"
  ) 9>"$TOOLS/lock" </dev/null >&2
}
