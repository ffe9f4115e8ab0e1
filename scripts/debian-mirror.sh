#!/usr/bin/env bash
# Prints the Debian mirror to use: $DEBIAN_MIRROR, or the one in this system's apt sources.
set -euo pipefail

mirror=${DEBIAN_MIRROR:-}
if [[ -z $mirror ]] && command -v apt-get >/dev/null; then
  # shellcheck disable=SC2016  # apt expands this, not the shell.
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' |
    awk '/\/debian\/?$/ && !found++')
fi
if [[ -z $mirror ]]; then
  echo "error: apt knows no Debian mirror; set DEBIAN_MIRROR to the address of one" >&2
  exit 1
fi
echo "${mirror%/}"
