# ./dev demo: records sqlite3 at work, and shows the result.

# Prints a command as a user would type it, and runs it.
show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

dev_demo() {
	(($# == 0)) || wrong_usage "demo takes no arguments"
	need build demo
	configure release OFF
	compile release

	local recording=build/demo.tokay
	PATH=$PWD/build/release/bin:$PATH
	rm -f "$recording"
	printf '\n$ tokay record -o %s -- sqlite3 :memory: <examples/demo/work.sql\n' "$recording"
	tokay record -o "$recording" -- sqlite3 -init /dev/null -batch :memory: <examples/demo/work.sql
	show tokay tree "$recording" --min-percent 4

	printf '\nThe program is build/release/bin/tokay. To install it: %s\n' \
		'cmake --install build/release --prefix ~/.local'
	if [[ -t 0 && -t 1 ]]; then
		show tokay view "$recording"
	else
		printf 'To explore the recording in a browser: build/release/bin/tokay view %s\n' "$recording"
	fi
}
