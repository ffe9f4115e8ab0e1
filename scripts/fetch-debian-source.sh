#!/usr/bin/env bash
# Unpacks Debian 13's source of PyTorch 2.6.0, with Debian's patches, as a new folder.
# It needs apt, dpkg-dev and Debian's archive keyring, but not root, and leaves the
# system's apt state alone.
set -euo pipefail

die() {
  echo "error: $*" >&2
  exit 1
}

[[ $# -eq 1 && $1 != -* ]] || die "usage: $0 NEW_FOLDER"
[[ ! -e $1 ]] || die "$1 exists already"
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
[[ -f $keyring ]] || die "$keyring is missing; install debian-archive-keyring"
command -v dpkg-source >/dev/null || die "dpkg-source is missing; install dpkg-dev"
mirror=$("$(dirname "$0")/debian-mirror.sh")

# Beside the destination, so that the finished tree appears in one rename.
destination=$(realpath -m -- "$1")
mkdir -p "$(dirname "$destination")"
scratch=$(mktemp -d "$destination.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

mkdir -p lists/partial cache empty
echo "deb-src [signed-by=$keyring] $mirror trixie main" >sources.list
# The system's configuration keeps its proxies, but its hooks are for its own lists.
cat >apt.conf <<CONF
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
Dir::Etc::SourceList "$scratch/sources.list";
Dir::Etc::SourceParts "$scratch/empty";
Dir::State::Lists "$scratch/lists";
Dir::Cache "$scratch/cache";
APT::Sandbox::User "$(id -un)";
APT::Update::Error-Mode "any";
CONF
apt-get -c apt.conf -qq update
apt-get -c apt.conf -qq source --download-only pytorch

# apt has checked the files against the signed index.
dpkg-source --no-check --no-copy -q -x pytorch_2.6.0*.dsc tree >/dev/null
mv tree "$destination"
