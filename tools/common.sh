# shellcheck shell=bash
# Messages and locking for the other scripts. Standard output belongs to the command that the user asked for.

# shellcheck disable=SC2034 # the other scripts read them
readonly EXIT_USAGE=2 EXIT_ENVIRONMENT=5

# ONNX Runtime and the Hugging Face client read these as they load.
export ORT_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_TELEMETRY=1

say() {
  printf 'dev: %s\n' "$*" >&2
}

# fail STATUS MESSAGE
fail() {
  say "${*:2}"
  exit "$1"
}

# set_up FOLDER COMMAND...
# Runs a step that writes to FOLDER under that folder's lock and away from the caller's input and output,
# so that `./dev run a.onnx - | ./dev run - b.onnx` works on a fresh checkout.
set_up() {
  mkdir -p "$1"
  (
    flock 9
    "${@:2}"
  ) 9>"$1/lock" </dev/null >&2
}
