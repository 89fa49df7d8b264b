# shellcheck shell=bash
# Runs models on a real back end: WebGPU or WebNN's provider in Chromium, or Qualcomm's HTP compiler and emulator.

readonly QNN_PACKAGES=$TOOLS/qnn QNN_REQUIREMENTS=$ROOT/tools/qnn-requirements.txt

install_qnn() {
  ! is_installed "$QNN_PACKAGES" "$QNN_REQUIREMENTS" || return 0 # by the run that held the lock
  say "installing onnxruntime-qnn into .tools/qnn. Its libraries are under Qualcomm's own licence, in Qualcomm_LICENSE.pdf"
  say "of that package. It forbids redistribution and reverse engineering, and installing them accepts it."
  rm -rf "$QNN_PACKAGES"
  "$PYTHON_ENV/bin/python" -I -m pip install --quiet --root-user-action ignore --only-binary :all: --no-deps \
    --target "$QNN_PACKAGES" --requirement "$QNN_REQUIREMENTS" || fail "$EXIT_ENVIRONMENT" "cannot install $QNN_REQUIREMENTS"
  describe_environment "$QNN_PACKAGES" "$QNN_REQUIREMENTS" >"$QNN_PACKAGES/$STAMP"
}

# run_survey webgpu|webnn|qnn JOB [ARGS...]
run_survey() {
  cd "$ROOT" || exit
  need_python_environment
  if [[ ${1-} == qnn ]]; then
    is_installed "$QNN_PACKAGES" "$QNN_REQUIREMENTS" || set_up "$TOOLS" install_qnn
  elif [[ ${1-} == web* ]]; then
    need_browser
  fi
  build onnx-rewrite
  PYTHONPATH=$QNN_PACKAGES:$ROOT PYTHONNOUSERSITE=1 "$PYTHON_ENV/bin/python" -m tests.survey "$@"
}

run_qnn_tests() {
  run_python -m models.zoo
  run_python -m models.fetch
  run_survey qnn scoreboard
  run_survey qnn cases
  run_survey qnn probes
}
