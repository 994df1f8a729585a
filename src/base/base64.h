// Bytes as text, in base64 with padding.
#pragma once

#include "base/buffer.h"

void tk_put_base64(struct tk_buffer *out, const void *data, size_t size);
