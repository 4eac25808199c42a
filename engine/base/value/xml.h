// XML, by Expat, as the objects that Snowflake makes of it. An element has its tag under "@", each attribute under "@"
// and its name, and its content under "$": one text or element, or else an array of them.
#pragma once

#include "base/value/json.h"

typedef struct {
    bool keeps_text;   // what spells a number or a boolean stays text
    bool keeps_space;  // at both ends of a text
    bool strips_outer; // the elements inside the outermost one are given in its place
} XmlOptions;

// Reads documents that follow one another, a piece at a time.
typedef struct XmlReader XmlReader;
XmlReader *xml_reader_new(XmlOptions options) __attribute__((returns_nonnull));
void xml_reader_free(XmlReader *reader); // NULL is allowed

// Appends a line of canonical JSON for each element that the piece completes. An empty piece ends the text.
bool xml_reader_add(XmlReader *reader, Text piece, Buffer *out, Error *error);

bool xml_parse(Arena *arena, Text text, XmlOptions options, Text *out, Error *error); // one document, or none
bool xml_is_element(Text json);
void xml_print(Buffer *out, Text json); // any other value becomes a SnowflakeData element
