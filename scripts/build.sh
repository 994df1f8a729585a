# ./dev build, test, sanitize, long, bench and package.

is_preset() {
	[[ ${1:-} =~ ^(release|asan|tsan)$ ]]
}

# configure PRESET ON|OFF: the second says whether tests are needed. Once on, they stay on.
configure() {
	local preset=$1 tests=$2
	grep -qs '^TOKAY_TESTS:.*=ON' "build/$preset/CMakeCache.txt" && tests=ON
	cmake --preset "$preset" --log-level=NOTICE -DTOKAY_TESTS="$tests" \
		${TOKAY_WERROR:+"-DTOKAY_WERROR=$TOKAY_WERROR"} >/dev/null
}

# compile PRESET [TARGET...]
compile() {
	if [[ -t 1 ]]; then
		ninja -C "build/$1" "${@:2}"
	else
		# In a log, a line for each file would bury the warnings.
		say "building $1"
		ninja -C "build/$1" "${@:2}" | sed -E '/^(\[[0-9]+\/[0-9]+\]|ninja: (Entering|no work)|-- )/d'
	fi
}

dev_build() {
	local preset=release
	is_preset "${1:-}" && preset=$1 && shift
	need build
	configure "$preset" OFF
	compile "$preset" "$@"
}

# ctest hides the output of a test that passes, and with it the cases that it skipped.
print_skipped_cases() {
	awk '/^[0-9]+\/[0-9]+ Test: / { test = $3 }
		/^SKIPPED |^\[  SKIPPED \] [^0-9]|# SKIP/ && !seen[test $0]++ {
			if (!count++)
				print "Skipped cases:"
			print "  " test ": " $0
		}
		END { if (count) print "" }' "$1"
}

# run_tests PRESET [OPTION...]: the options go to ctest.
run_tests() {
	local preset=$1 status=0
	local log=build/$preset/Testing/Temporary/LastTest.log summary=build/$preset/test-summary.txt
	rm -f "$log"
	# Many tests spend some of their time waiting.
	ctest --preset "$preset" --parallel $(($(nproc) + 1)) "${@:2}" |
		sed -un -e "/^[0-9]*% tests passed/,\$ { w $summary" -e 'd }' -e p || status=$?
	[[ -f $log ]] && print_skipped_cases "$log"
	cat "$summary"
	return "$status"
}

dev_test() {
	local preset=release
	is_preset "${1:-}" && preset=$1 && shift
	need build test
	configure "$preset" ON
	compile "$preset"
	run_tests "$preset" "$@"
}

# The part of `./dev test asan` and `./dev test tsan` that fits in CI's time.
dev_sanitize() {
	[[ $* =~ ^(--build-only)?$ ]] || wrong_usage "the only option of sanitize is --build-only"
	need build test
	configure asan ON
	compile asan tokay unit_tests tests/formats/all
	configure tsan ON
	compile tsan tokay without_perf tests/{record,stacks,flight}/all
	(($# == 0)) || return 0

	# The agent is never sanitized, so one build of it serves.
	configure release ON
	compile release tokay-agent
	local preset
	for preset in asan tsan; do
		install -D -t "build/$preset/lib/tokay" build/release/lib/tokay/libtokay-agent.so
	done

	local status=0
	PYTEST_ADDOPTS='-k "not many_runs"' run_tests asan -L 'unit|files' || status=1
	run_tests tsan -R '^(record\.(command|model|output|rings)|stacks\.|flight\.segmented_file)' ||
		status=1
	return "$status"
}

dev_long() {
	local name files=() all=(tests/long/test_*.py)
	all=("${all[@]#tests/long/test_}")
	for name; do
		[[ -f tests/long/test_$name.py ]] ||
			wrong_usage "'$name' is not one of the slow checks: ${all[*]%.py}"
		files+=("tests/long/test_$name.py")
	done
	need build test long
	configure release ON
	compile release
	DEBUGINFOD_URLS='' "$python" -m pytest -v -rs -p no:cacheprovider "${files[@]:-tests/long}"
}

dev_bench() {
	local names=() name status=0 all=(bench/*/run.py)
	all=("${all[@]#bench/}")
	all=("${all[@]%/run.py}")
	while (($#)) && [[ $1 != -- ]]; do
		[[ -f bench/$1/run.py ]] || wrong_usage "'$1' is not one of the benchmarks: ${all[*]}"
		names+=("$1")
		shift
	done
	((${#names[@]})) || names=("${all[@]}")

	need build test bench
	configure release ON
	compile release
	for name in "${names[@]}"; do
		PYTHONPATH=$PWD/bench "$python" "bench/$name/run.py" "${@:2}" || status=1
	done
	return "$status"
}

dev_package() {
	(($# == 0)) || wrong_usage "package takes no arguments"
	dev_build release
	rm -rf build/packages
	cpack --config build/release/CPackConfig.cmake -B build/packages >/dev/null
	rm -rf build/packages/_CPack_Packages
	printf '%s\n' build/packages/*
}
