# shellcheck shell=bash
# Finds a conda-compatible package manager, and downloads micromamba when there is none.

readonly MICROMAMBA_RELEASE=2.9.0-0
: "${MICROMAMBA_URL:=https://github.com/mamba-org/micromamba-releases/releases/download/$MICROMAMBA_RELEASE/micromamba-linux-64}"
# The release is bin/micromamba of conda-forge's package of the same version.
: "${MICROMAMBA_SHA256:=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3}"

# download URL FILE
download() {
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --output "$2" "$1"
  elif command -v wget >/dev/null; then
    wget --no-verbose --output-document "$2" "$1"
  else
    say "neither curl nor wget is on PATH"
    return 1
  fi
}

# download_micromamba FILE. Nothing becomes executable before its checksum is known to be right.
download_micromamba() {
  local partial=$1.partial found way_out="Put micromamba, mamba or conda on PATH, or try again."
  say "downloading micromamba $MICROMAMBA_RELEASE"
  if ! download "$MICROMAMBA_URL" "$partial"; then
    rm -f "$partial"
    fail "$EXIT_ENVIRONMENT" "cannot download $MICROMAMBA_URL. $way_out"
  fi
  found=$(sha256sum <"$partial")
  found=${found%% *}
  if [[ $found != "$MICROMAMBA_SHA256" ]]; then
    rm -f "$partial"
    fail "$EXIT_ENVIRONMENT" "wrong checksum for $MICROMAMBA_URL: expected $MICROMAMBA_SHA256, got $found. $way_out"
  fi
  chmod +x "$partial"
  mv "$partial" "$1"
}

# package_manager ARGS...
package_manager() {
  local name downloaded=$TOOLS/micromamba-$MICROMAMBA_RELEASE
  for name in micromamba mamba conda; do
    if command -v "$name" >/dev/null; then
      "$name" "$@"
      return
    fi
  done
  [[ -x $downloaded ]] || download_micromamba "$downloaded"
  # A program that we brought keeps its package cache out of the user's home.
  MAMBA_ROOT_PREFIX=$TOOLS/mamba "$downloaded" "$@"
}
