// A C++ program with templates, lambdas, and functions that have no linkage.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <vector>

volatile long sink;

namespace
{
inline __attribute__((always_inline)) long hidden(long value)
{
	return value * sink + 1;
}
} // namespace

namespace shapes
{
struct Grid {
	std::vector<long> cells;
	std::map<long, long> counts;

	__attribute__((noinline)) void shuffle(long rounds)
	{
		for (long i = 0; i < rounds; i++) {
			cells.push_back(hidden(i) ^ i * 7919 % 1009);
			counts[i % 64]++;
		}
		std::sort(cells.begin(), cells.end(), [](long a, long b) { return a + sink > b; });
	}
};

template <typename T> __attribute__((noinline)) void spin(T rounds)
{
	for (T i = 0; i < rounds; i++)
		sink = sink / 3 + i;
}
} // namespace shapes

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? std::atol(argv[1]) : 1;
	shapes::Grid().shuffle(rounds / 50);
	auto twice = [](long value) { return value + sink + sink; };
	sink = twice(rounds);
	shapes::spin(rounds);
}
