// Labels with text, and a marker with fields and a stack, in code that throws.
//
//	cmake -S . -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build build
//	tokay record build/pages && tokay tree profile.tokay --focus main
#include <tokay.h>

#include <algorithm>
#include <iostream>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace
{

std::vector<unsigned> parse(const std::string &url)
{
	TOKAY_LABEL_TEXT("Parse", "Parser", url.c_str());
	std::vector<unsigned> boxes(500000);
	std::generate(boxes.begin(), boxes.end(), std::minstd_rand(url.size()));
	if (url.rfind("broken", 0) == 0)
		throw std::runtime_error(url + " is not a page");
	return boxes;
}

void lay_out(std::vector<unsigned> &boxes)
{
	TOKAY_LABEL_IN("Reflow", "Layout");
	const uint64_t start_ns = tokay_now_ns();
	std::sort(boxes.begin(), boxes.end());

	tokay_field count = {"boxes", TOKAY_FIELD_INTEGER, {}};
	count.value.integer = static_cast<int64_t>(boxes.size());
	tokay_marker marker = {};
	marker.name = "reflow";
	marker.fields = &count;
	marker.field_count = 1;
	marker.flags = TOKAY_MARKER_STACK;
	marker.start_ns = start_ns;
	tokay_mark_with(&marker);
}

} // namespace

int main()
{
	for (const char *url : {"index.html", "broken.html", "about.html"}) {
		TOKAY_SPAN("page load");
		try {
			auto boxes = parse(url);
			lay_out(boxes);
		} catch (const std::exception &error) {
			std::cout << error.what() << '\n';
		}
	}
}
