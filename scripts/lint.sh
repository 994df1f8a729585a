# ./dev lint and ./dev fmt.

files=()
failed_checks=()

# Sets `files` to those named, with folders opened up, or to all of the project's.
choose_files() {
	local path paths=()
	for path; do
		[[ $path == /* ]] || path=$caller_folder/$path
		[[ -e $path ]] || wrong_usage "$path: no such file"
		paths+=("$(realpath --relative-to=. "$path")")
	done
	while IFS= read -r -d '' path; do
		[[ ! -f $path ]] || files+=("$path")
	done < <(git ls-files -z --cached --others --exclude-standard -- "${paths[@]}")
	((${#files[@]})) || fail "no file to check; git must know the folder, and not ignore the files"
}

# Sets `chosen` to the files that match the first pattern and not the second. Fails if none does.
matching() {
	local file
	chosen=()
	for file in "${files[@]}"; do
		[[ $file =~ $1 && ! $file =~ ${2:-^$} ]] && chosen+=("$file")
	done
	((${#chosen[@]}))
}

# check NAME COMMAND...: a failure is remembered, so that one run shows every problem.
check() {
	"${@:2}" || failed_checks+=("$1")
}

# Versions of LLVM disagree on layout and warnings, so the one in Debian 12 is preferred.
llvm_tool() {
	command -v "$1-14" || echo "$1"
}

tidy() {
	local built
	# A file that this build leaves out has no flags to be checked with.
	mapfile -t built < <(sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build/release/compile_commands.json |
		grep -xFf <(printf '%s\n' "${@/#/$PWD/}") | sort -u)
	((${#built[@]})) || return 0
	printf '%s\0' "${built[@]}" |
		xargs -0 -n 4 -P "$(nproc)" "$(llvm_tool clang-tidy)" --quiet -p build/release 2>&1 |
		sed -E '/^[0-9]+ warnings? (generated|treated)/d'
}

viewer_script() {
	[[ -d viewer/node_modules ]] || npm --prefix viewer ci --silent --no-audit --no-fund
	npm --prefix viewer run --silent "$@"
}

c_files='\.(c|h|cc|cpp)$'
rust_manifest=(--manifest-path bindings/rust/Cargo.toml)

lint_c() {
	matching "$c_files" || return 0
	check clang-format "$(llvm_tool clang-format)" --dry-run --Werror "${chosen[@]}"
	check layers "$python" scripts/check_layers.py .
	if matching '\.c$'; then
		check clang-tidy tidy "${chosen[@]}"
	fi
}

lint_python() {
	matching '\.py$' || return 0
	install_ruff
	check ruff ruff check --quiet "${chosen[@]}"
	check ruff-format ruff format --quiet --diff "${chosen[@]}"
	if matching '\.py$' '^tests/'; then
		check mypy "$python" -m mypy --no-error-summary "${chosen[@]}"
	fi
}

lint_shell() {
	# The files in scripts/ are parts of ./dev, and are checked with it.
	if matching '^(dev|scripts/.*\.sh)$'; then
		check shellcheck shellcheck --external-sources --check-sourced dev
	fi
	if matching '^\.ci/run$|\.sh$' '^scripts/'; then
		check shellcheck shellcheck "${chosen[@]}"
	fi
}

dev_lint() {
	choose_files "$@"
	need build test lint
	if matching '\.c$'; then
		configure release ON
		# Some headers are generated. Whoever names files has built them already.
		(($#)) || compile release
	fi
	lint_c
	lint_python
	lint_shell
	if matching '^viewer/' && [[ -f viewer/package.json ]]; then
		check viewer viewer_script lint
	fi
	if matching '^bindings/rust/'; then
		check rustfmt cargo fmt "${rust_manifest[@]}" --all --check
		check clippy cargo clippy "${rust_manifest[@]}" --config bindings/rust/debian.toml \
			--target-dir build/rust --quiet --workspace --all-features --all-targets -- -D warnings
	fi
	((${#failed_checks[@]} == 0)) || fail "lint failed: ${failed_checks[*]} (./dev fmt mends layout)"
}

dev_fmt() {
	choose_files "$@"
	need lint
	if matching "$c_files"; then
		"$(llvm_tool clang-format)" -i "${chosen[@]}"
	fi
	if matching '\.py$'; then
		install_ruff
		ruff check --quiet --select I --fix "${chosen[@]}"
		ruff format --quiet "${chosen[@]}"
	fi
	if matching '^viewer/' && [[ -f viewer/package.json ]]; then
		viewer_script --if-present fmt
	fi
	if matching '^bindings/rust/'; then
		cargo fmt "${rust_manifest[@]}" --all
	fi
}
