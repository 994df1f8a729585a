// Splits a Perfetto trace into its packets, and unpacks those that are compressed.
#pragma once

#include "formats/importer.h"
#include "formats/protobuf/proto.h"

typedef void tk_pf_visitor(void *context, struct tk_cursor packet);

// Set the first three members, and zero the rest.
struct tk_pf_packets {
	struct tk_cursor file;
	uint64_t disk_bytes; // The file's size, before it was unpacked if it is gzip or zstd.
	struct tk_proto_fault *fault; // A visitor may set it too.

	size_t whole_bytes; // Of the file: where the last whole packet ends.

	// The rest is private. What is unpacked is kept, since cursors into it stay in use.
	TK_ARRAY(struct tk_buffer) unpacked;
	uint64_t unpacked_bytes;
};

void tk_pf_packets_release(struct tk_pf_packets *packets);

// Visits each whole packet in order. It may be called again, for another pass.
TK_MUST_USE struct tokay_error *tk_pf_packets_visit(struct tk_pf_packets *packets,
						    tk_pf_visitor *visit, void *context);

enum tk_match tk_pf_recognise(const char *head, size_t size);
