#!/bin/sh
# sysroot.sh FOLDER: unpacks Debian's arm64 builds of the libraries that tokay links to. Nothing is
# installed, and the system's apt state is left alone.
set -eu
mkdir -p "$1/apt/lists/partial" "$1/apt/archives/partial"
root=$(realpath "$1")
: >"$root/apt/status"
apt() {
	apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1 \
		-o APT::Sandbox::User="$(id -un)" -o Dir::State="$root/apt" \
		-o Dir::State::status="$root/apt/status" -o Dir::Cache="$root/apt" "$@"
}
apt update
# shellcheck disable=SC2046 # One word for each package.
apt install -y --download-only --no-install-recommends libc6-dev \
	$(sed 's/#.*//' "$(dirname "$0")"/../../src/*/packages.txt | grep -e '^[a-z0-9-]*-dev$' | sort -u)
for package in "$root"/apt/archives/*.deb; do
	dpkg-deb -x "$package" "$root"
done
find "$root" -lname '/*' | while read -r link; do
	ln -sfn "$root$(readlink "$link")" "$link"
done
rm -r "$root/apt"
