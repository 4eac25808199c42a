// VARIANT, OBJECT and ARRAY values.
//
// They are held as canonical JSON, so that identical values are the same bytes: no white space, keys sorted and unique,
// the fewest escapes, exact numbers without trailing zeros, and doubles always with an exponent. As in Snowflake,
// NaN, Infinity and (a SQL NULL in an array) undefined may stand for a value. A date, time or binary value is a
// string that starts with the byte 0xFF, which UTF-8 never uses, and a letter for its type.
//
// The parser is our own because Debian's JSON libraries round numbers past 64 bits, and because Snowflake also
// takes single quotes, bare keys and trailing commas. All but json_parse*() trust their input to be canonical.
#pragma once

#include "base/value/value.h"

// In the order in which they sort.
typedef enum { JSON_BOOLEAN, JSON_NUMBER, JSON_STRING, JSON_OBJECT, JSON_ARRAY, JSON_NULL, JSON_UNDEFINED } JsonKind;

enum { JSON_DEPTH_LIMIT = 500 };
#define JSON_TYPED_MARK '\xff'

// Appends the canonical form of the value at the start of `text`, and moves `text` past it.
bool json_parse_next(Text *text, Buffer *out, Error *error);
bool json_parse(Arena *arena, Text text, Text *out, Error *error);

bool json_parse_keeping_last(Arena *arena, Text text, Text *out, Error *error); // of the members with one key
bool json_parse_next_keeping_last(Text *text, Buffer *out, Error *error);

// For a reader that knows the numbers' types. They stay as they are written, so the result is not canonical until it
// has been parsed again, and is only for stepping through.
bool json_parse_next_keeping_numerals(Text *text, Buffer *out, Error *error);

// Reads the quoted string at the start of `text`, appends what it stands for, and moves past it.
bool json_parse_string(Text *text, Buffer *out, Error *error);

JsonKind json_kind(Text json);
static inline bool json_is(Text json, JsonKind kind) { // false for an empty text
    return json.size && json_kind(json) == kind;
}
void json_print(Buffer *out, Text json);
void json_print_string(Buffer *out, Text text);

// Appends a SQL value. NULL becomes undefined.
void json_add_value(Buffer *out, Type type, const Value *value, const Zone *zone);

// The SQL value that a JSON value holds. JSON's null gives NULL.
Value json_to_value(Arena *arena, Text json, Type *type);
Text json_string(Arena *arena, Text json);
Text json_of_text(Arena *arena, Text text); // its inverse
Text json_of_int(Arena *arena, Int128 n);
const char *json_type_name(Arena *arena, Text json);            // as TYPEOF has it
void json_collect_strings(Arena *arena, Text json, Texts *out); // at any depth, but not the keys

// Equality, as in base/value/equality.h. A double equals the exact number that it is printed as, so 8.2e0 equals 8.2.
int json_compare(Text a, Text b);
bool json_has_spellings(Text json);
void json_add_canonical(Buffer *out, Text json);                    // the same bytes exactly for equal values
Value json_to_canonical_value(Arena *arena, Text json, Type *type); // likewise an identical value, for a scalar

// Steps through an array or an object: `JsonCursor at = json_open(json); while (json_next(&at)) ...`
typedef struct {
    Text rest;
    bool object;
    Text key, value; // both JSON
} JsonCursor;

JsonCursor json_open(Text json);
bool json_next(JsonCursor *cursor);
bool json_member(Text object, Text key, Text *out);
Text json_get(Text json, const char *key); // empty unless `json`, which may be empty, is an object with that member
bool json_element(Text array, int64_t index, Text *out);
int64_t json_count(Text json);

// Members on their way into an object, in any order. Both parts are JSON.
typedef struct {
    Text key, value;
} JsonMember;
typedef LIST(JsonMember) JsonMembers;

bool json_add_object(Buffer *out, JsonMembers members, Error *error); // refuses a repeated key
void json_add_array(Buffer *out, const Text *elements, int count);
bool json_check_depth(Text json, Error *error); // for what was built from other values
