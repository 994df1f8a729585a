# ./dev deps: installs the packages that the packages.txt files name, and what Debian lacks.

oldest_node=18
fetched_node=20
ruff_version=0.16.9

package_lists() {
	case $1 in
	build) find cmake src viewer bindings -name node_modules -prune -o -name packages.txt -print ;;
	test) find tests -path tests/long -prune -o -name packages.txt -print ;;
	long) find tests/long -name packages.txt ;;
	bench) find bench -name packages.txt ;;
	demo) find examples/demo -name packages.txt ;;
	lint) echo scripts/packages.txt ;;
	esac 2>/dev/null || true # A folder may be absent.
}

wanted_packages() {
	local group
	for group; do
		package_lists "$group"
	done | xargs -r sed -e 's/#.*//' -e 's/[[:space:]]//g' -e '/^$/d' | sort -u
}

# The lists use Debian 12's names. This gives a package's names everywhere, best first.
spellings() {
	echo "$1"
	case $1 in
	linux-perf) echo "linux-tools-$(uname -r)" linux-tools-generic ;;
	chromium) echo chromium-browser ;;
	chromium-driver) echo chromium-chromedriver ;;
	clang-format-14 | clang-tidy-14 | libclang-rt-14-*) echo "${1/-14/}" ;;
	esac
}

node_is_recent() {
	has node && (($(node -p 'parseInt(process.versions.node)') >= oldest_node))
}

# Toolchains often come from nvm, rustup or a vendor, whose packages conflict with Debian's.
came_another_way() {
	case $1 in
	nodejs) has node ;;
	npm | cargo | rustc | rustfmt) has "$1" ;;
	rust-clippy) has cargo-clippy ;;
	*) false ;;
	esac
}

missing_packages() {
	local -A installed=()
	local name package
	# shellcheck disable=SC2016 # The fields are dpkg-query's.
	for name in $(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' |
		sed -n 's/([^)]*)//g; s/,/ /g; s/^installed //p'); do
		installed[$name]=1
	done
	for package; do
		for name in $(spellings "$package"); do
			[[ -v installed[$name] ]] && continue 2
		done
		came_another_way "$package" || echo "$package"
	done
}

as_root() {
	if (($(id -u) == 0)); then
		"$@"
	else
		sudo "$@"
	fi
}

# The first of a package's names that this release offers.
offered_name() {
	local name
	for name in $(spellings "$1"); do
		if [[ $(LC_ALL=C apt-cache policy "$name") =~ Candidate:\ [0-9] ]]; then
			echo "$name"
			return
		fi
	done
	return 1
}

install_with_apt() {
	local missing package offered=() absent=() known_absent=$tools/not-offered
	# What this release does not offer is remembered, or every command would ask for sudo again.
	mkdir -p "$tools"
	touch "$known_absent"
	mapfile -t missing < <(missing_packages "$@" | grep -vxFf "$known_absent")
	((${#missing[@]})) || return 0

	if (($(id -u) == 0)); then
		say "installing with apt-get: ${missing[*]}"
	elif has sudo; then
		say "installing with sudo apt-get: ${missing[*]}"
	else
		fail "there is no sudo; as root, run: apt-get update && apt-get install ${missing[*]}"
	fi
	local updated=true
	as_root apt-get update -qq || updated=false
	for package in "${missing[@]}"; do
		offered+=("$(offered_name "$package")") || {
			unset 'offered[-1]'
			absent+=("$package")
		}
	done
	if ((${#absent[@]})); then
		$updated || fail "apt-get update failed, and without it there is no: ${absent[*]}"
		say "this release does not offer: ${absent[*]}; what needs them is left out"
		printf '%s\n' "${absent[@]}" >>"$known_absent"
	fi
	((${#offered[@]})) || return 0
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
		-o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "${offered[@]}" >"$tools/apt.log" ||
		fail "apt-get failed; its output is in $tools/apt.log"
}

# Without dpkg, a package is known to be there only by a program or a header that it brings.
seems_installed() {
	local sign
	sign=$(awk -v name="$1" '$1 == name { print $2 }' scripts/package-signs.txt)
	case $sign in
	*.h) has cc && cc -E -include "$sign" -x c /dev/null >/dev/null 2>&1 ;;
	*) has "${sign:-$1}" ;;
	esac
}

name_missing_packages() {
	local package missing=()
	for package; do
		seems_installed "$package" || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	say "there is no apt-get here, so nothing is installed for you."
	say "not found, by their Debian names: ${missing[*]}"
}

# from_conda_forge PROGRAM PACKAGE [OPTION...]: fails where there is no client for conda-forge.
from_conda_forge() {
	local client
	for client in micromamba mamba conda; do
		has $client || continue
		say "installing $2 from conda-forge into build/tools"
		rm -rf "${tools:?}/$1"
		$client create -y -q -p "$tools/$1" --override-channels -c conda-forge "${@:2}" >&2 ||
			return
		link_tool "$tools/$1/bin/$1"
		return
	done
	return 1
}

link_tool() {
	mkdir -p "$tools/bin"
	ln -sfr "$1" "$tools/bin/"
	hash -r
}

# Ubuntu 22.04 has Node 12.
install_node() {
	node_is_recent || from_conda_forge node "nodejs=$fetched_node" && return
	if has npm; then
		say "installing Node $fetched_node from npm into build/tools"
		npm install --silent --no-save --prefix "$tools/node" "node@$fetched_node" &&
			link_tool "$tools/node/node_modules/node/bin/node" && return
	fi
	say "the viewer needs Node $oldest_node or later, and is left out"
}

# The version is fixed, because each lays code out a little differently.
install_ruff() {
	has ruff && [[ $(ruff --version) == "ruff $ruff_version" ]] && return
	from_conda_forge ruff "ruff=$ruff_version" --no-deps && return
	has apt-get && install_with_apt python3-pip
	say "installing ruff $ruff_version with pip into build/tools"
	"$python" -m pip install -q --upgrade --target "$tools/ruff" "ruff==$ruff_version" ||
		fail "cannot install ruff $ruff_version; put it on PATH"
	link_tool "$tools/ruff/bin/ruff"
}

need() {
	local packages
	mapfile -t packages < <(wanted_packages "$@")
	if has apt-get && has dpkg-query; then
		install_with_apt "${packages[@]}"
	else
		name_missing_packages "${packages[@]}"
	fi
	if [[ " ${packages[*]} " == *" nodejs "* ]]; then
		install_node
	fi
}

dev_deps() {
	local group
	[[ ${1:-all} == all ]] && set -- build demo test long lint bench
	for group; do
		[[ $group =~ ^(build|demo|test|long|lint|bench)$ ]] ||
			wrong_usage "'$group' is not one of build, demo, test, long, lint, bench, all"
	done
	rm -f "$tools/not-offered"
	need "$@"
}
