#!/usr/bin/env bash
# From nothing to a compiled, patched and tested wheel of PyTorch 2.6.0, in dist/.
#
# usage: sudo scripts/build-debian-source.sh FOLDER [options of build-source]
#
# FOLDER gets a Debian 13 system (root/), with the source in root/build/pytorch, and the
# compiler cache (ccache/). Run the command again to resume. Mounts are private to the
# script, so FOLDER can be deleted at any time after it ends.
set -euo pipefail

packages=(
  ccache clang cmake flatbuffers-compiler-dev g++ git make mold ninja-build
  nlohmann-json3-dev protobuf-compiler pybind11-dev
  lib{blas,cpp-httplib,cpuinfo,eigen3,flatbuffers,fmt,fp16,fxdiv,lapack,omp}-dev
  lib{onnx,protobuf,protoc,psimd,pthreadpool,sleef,zstd}-dev
  python3-{build,dev,expecttest,filelock,fsspec,hypothesis,jinja2,networkx,numpy,onnx}
  python3-{pip,pybind11,pytest,setuptools,sympy,typing-extensions,venv,wheel,yaml}
)

# Debian's libraries stand in for the submodules, which its source leaves out.
build_variables=(
  USE_SYSTEM_LIBS=ON BLAS=Generic GENERIC_BLAS_LIBRARIES=blas ONNX_NAMESPACE=onnx
  CC=clang CXX=clang++ CCACHE_DIR=/ccache
  # Huge pages for malloc, which speeds the compiler up.
  GLIBC_TUNABLES=glibc.malloc.hugetlb=1
)

die() {
  echo "error: $*" >&2
  exit 1
}

# Runs a command in the Debian system, from the clone, with a clean environment.
inside() {
  local proxies=()
  [[ -z ${http_proxy:-} ]] || proxies+=("http_proxy=$http_proxy")
  # shellcheck disable=SC2016  # The inner shell expands these.
  unshare --mount --propagation private bash -ec '
    root=$1 clone=$2 cache=$3
    shift 3
    mount -t proc proc "$root/proc"
    mount --rbind /dev "$root/dev"
    mount --rbind /sys "$root/sys"
    mount --bind "$clone" "$root/inductor-patches"
    mount --bind "$cache" "$root/ccache"
    exec chroot "$root" "$@"' inside "$root" "$clone" "$folder/ccache" \
    env -i -C /inductor-patches HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin \
    "${proxies[@]}" "$@"
}

# Runs a step, unless an earlier run finished it.
once() {
  [[ ! -e $folder/$1.done ]] || return 0
  echo "$2 (log: $folder/$1.log)" >&2
  # Not `step || ...`, which would switch `set -e` off inside the step.
  local status
  set +e
  (set -e && "$1") >"$folder/$1.log" 2>&1
  status=$?
  set -e
  if [[ $status -ne 0 ]]; then
    tail -n 15 "$folder/$1.log" >&2
    die "$1 failed"
  fi
  touch "$folder/$1.done"
}

bootstrap() {
  rm -rf --one-file-system "$root"
  unshare --mount --propagation private \
    debootstrap --variant=minbase trixie "$root" "$("$clone/scripts/debian-mirror.sh")"
  mkdir "$root/inductor-patches" "$root/ccache"
}

install_packages() {
  inside dpkg --configure -a
  inside apt-get update
  inside DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    -o Dpkg::Options::=--force-unsafe-io "${packages[@]}"
}

fetch_source() {
  local tree=$root/build/pytorch
  rm -rf "$tree"
  "$clone/scripts/fetch-debian-source.sh" "$tree"
  # This patch fixes the version at 2.6.0+debian, whatever the build asks for.
  patch -d "$tree" -R -p1 <"$tree/debian/patches/2000-version.patch"
  # The generated header must match Debian's flatbuffers, as in debian/rules.
  inside env -C /build/pytorch/torch/csrc/jit/serialization \
    flatc --cpp --gen-mutable --scoped-enums mobile_bytecode.fbs
}

[[ $# -ge 1 && $1 != -* ]] || die "usage: $0 FOLDER [options of build-source]"
[[ $EUID -eq 0 ]] || die "debootstrap and chroot need root"
for program in debootstrap dpkg-source flock patch unshare; do
  command -v "$program" >/dev/null ||
    die "$program is missing; install debootstrap, dpkg-dev, patch and util-linux"
done

clone=$(realpath "$(dirname "$0")/..")
folder=$(realpath -m -- "$1")
root=$folder/root
shift
if [[ -e $root && ! -e $folder/bootstrap.log ]]; then
  die "$root exists, and this script did not make it; name another folder"
fi
mkdir -p "$folder/ccache"
exec 9>"$folder/lock"
flock -n 9 || die "another build is running in $folder"

once bootstrap "Making a Debian 13 system"
once install_packages "Installing the compilers and libraries"
once fetch_source "Fetching the source"
inside "${build_variables[@]}" PYTHONDONTWRITEBYTECODE=1 ./build.sh --source /build/pytorch \
  --profile cpu-dev --system-packages --work /build/work "$@"
