// Writes untrusted names so that they stay text. Bytes that are not UTF-8 become U+FFFD.
#pragma once

#include "base/buffer.h"

// Decodes the character at `*text` and steps over it. `*text` must be before `end`.
uint32_t tk_utf8_next(const char **text, const char *end);
void tk_put_utf8(struct tk_buffer *out, uint32_t character);

// A quoted JSON string that is also safe inside a <script> element.
void tk_put_json_string(struct tk_buffer *out, const char *text);
// Text or an attribute's value, in HTML or XML.
void tk_put_xml_text(struct tk_buffer *out, const char *text);
// Control and direction characters are spelt out, as in "\x1b".
void tk_put_terminal_text(struct tk_buffer *out, const char *text);

// The shortest decimal that reads back as `value`, valid in JSON: what is not finite becomes 0.
void tk_put_number(struct tk_buffer *out, double value);
void tk_put_integer(struct tk_buffer *out, int64_t value);

// What follows the last slash.
const char *tk_base_name(const char *path);
