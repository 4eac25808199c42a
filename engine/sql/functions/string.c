// Strings and binary values. Positions count characters, or bytes in a binary value, from 1.
#include "base/value/json.h"
#include "sql/bind/binder.h"

static bool is_binary(const Call *c) {
    return call_type(c, 0).kind == TYPE_BINARY;
}

static int64_t length_of(const Call *c, Text text) {
    return (int64_t)(is_binary(c) ? text.size : utf8_length(text));
}

static size_t offset_of(const Call *c, Text text, int64_t count) {
    return count <= 0 ? 0 : is_binary(c) ? MIN((size_t)count, text.size) : utf8_offset(text, (size_t)count);
}

static Text slice(const Call *c, Text text, int64_t skip, int64_t count) {
    text = text_from(text, offset_of(c, text, skip));
    return (Text){text.data, offset_of(c, text, count)};
}

static const char *find(Text text, Text wanted) {
    return wanted.size ? memmem(text.data, text.size, wanted.data, wanted.size) : text.data;
}

static void add(Buffer *out, Text text) {
    buffer_add(out, text.data, text.size);
}

enum { PLAIN, WITH_SEPARATOR };

static bool run_concat(Call *c) {
    SCOPED_BUFFER(out);
    for (int i = c->tag == WITH_SEPARATOR; i < c->count; i++) {
        if (c->tag == WITH_SEPARATOR && i > 1) add(&out, c->args[0].text);
        add(&out, c->args[i].text);
        TRY(call_check_size(c, out.size));
    }
    return give_buffer(c, &out);
}

enum { IN_CHARACTERS, IN_BYTES, IN_BITS };

static bool run_length(Call *c) {
    return give_int(c, c->tag != IN_CHARACTERS ? (int64_t)c->args[0].text.size * (c->tag == IN_BITS ? 8 : 1)
                                               : length_of(c, c->args[0].text));
}

static bool run_trimmed_length(Call *c) {
    Text text = c->args[0].text;
    while (text_take_end(&text, " ")) continue;
    return give_int(c, length_of(c, text));
}

enum { LOWER, UPPER };

static bool run_case(Call *c) {
    return give_text(c, utf8_change_case(c->arena, c->args[0].text, c->tag == UPPER));
}

static bool has_character(Text set, Text character) {
    return character.size && find(set, character);
}

static Text take_character(Text *text) {
    Text before = *text;
    utf8_take(text);
    return (Text){before.data, before.size - text->size};
}

static bool run_initcap(Call *c) {
    Text delimiters = call_text(c, 1, " \t\n\r\v\f!?@\"^#$&~_,.:;+-*%/|\\[](){}<>");
    SCOPED_BUFFER(out);
    bool first = true;
    for (Text rest = c->args[0].text; rest.size;) {
        Text character = take_character(&rest);
        add(&out, utf8_change_case(c->arena, character, first));
        first = has_character(delimiters, character);
    }
    return give_buffer(c, &out);
}

enum { ANYWHERE = 0, LEFT = 1, RIGHT = 2 };

static bool run_trim(Call *c) {
    Text text = c->args[0].text, set = call_text(c, 1, " ");
    for (Text rest = text; (c->tag & LEFT) && rest.size && has_character(set, take_character(&rest));) text = rest;
    while ((c->tag & RIGHT) && text.size) {
        size_t last = utf8_floor(text.data, text.size, text.size - 1);
        if (!has_character(set, text_from(text, last))) break;
        text.size = last;
    }
    return give_text(c, text);
}

static bool run_substring(Call *c) {
    Text text = c->args[0].text;
    int64_t start = call_int(c, 1, 1), skip = start < 0 ? length_of(c, text) + start : MAX(start - 1, 0);
    return give_text(c, slice(c, text, skip, skip < 0 ? 0 : call_int(c, 2, INT32_MAX)));
}

static bool run_end(Call *c) {
    Text text = c->args[0].text;
    int64_t count = call_int(c, 1, 0);
    return give_text(c, slice(c, text, c->tag == LEFT ? 0 : length_of(c, text) - count, count));
}

static bool run_pad(Call *c) {
    Text text = c->args[0].text, pad = call_text(c, 2, " ");
    int64_t wanted = call_int(c, 1, 0), missing = wanted - length_of(c, text), each = length_of(c, pad);
    if (missing <= 0 || !each) return give_text(c, slice(c, text, 0, wanted));
    TRY(call_check_size(c, wanted));
    SCOPED_BUFFER(out);
    if (c->tag == RIGHT) add(&out, text);
    for (; missing > 0; missing -= each) add(&out, slice(c, pad, 0, missing));
    if (c->tag == LEFT) add(&out, text);
    return give_buffer(c, &out);
}

static bool run_repeat(Call *c) {
    Text text = c->count > 1 ? c->args[0].text : text_of(" ");
    int64_t count = text.size ? call_int(c, c->count - 1, 0) : 0;
    TRY(call_check_size(c, (Int128)count * text.size));
    SCOPED_BUFFER(out);
    while (count-- > 0) add(&out, text);
    return give_buffer(c, &out);
}

static bool run_random_string(Call *c) {
    static const char ALPHABET[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    int64_t length = call_int(c, 0, 0);
    uint64_t state = (uint64_t)c->args[1].n;
    if (length < 0) return CALL_FAIL(c, "the length of RANDSTR is negative");
    TRY(call_check_size(c, length));
    SCOPED_BUFFER(out);
    while (length--) add(&out, (Text){&ALPHABET[random_next(&state) % (sizeof ALPHABET - 1)], 1});
    return give_buffer(c, &out);
}

static bool run_reverse(Call *c) {
    Text text = c->args[0].text;
    char *out = arena_alloc(c->arena, text.size + 1);
    for (Text rest = text; rest.size;) {
        Text character = slice(c, rest, 0, 1);
        rest = text_from(rest, character.size);
        memcpy(out + rest.size, character.data, character.size);
    }
    return give_text(c, (Text){out, text.size});
}

static bool run_replace(Call *c) {
    Text rest = c->args[0].text, old = c->args[1].text;
    SCOPED_BUFFER(out);
    for (Text found; (found = collation_find(call_collation(c), rest, old)).data && found.size;
         rest = text_from(rest, (size_t)(found.data - rest.data) + found.size)) {
        add(&out, (Text){rest.data, (size_t)(found.data - rest.data)});
        add(&out, call_text(c, 2, ""));
        TRY(call_check_size(c, out.size));
    }
    add(&out, rest);
    return give_buffer(c, &out);
}

static bool run_translate(Call *c) {
    Text from = c->args[1].text, to = c->args[2].text;
    if (utf8_length(to) > utf8_length(from))
        return CALL_FAIL(c, "the target alphabet of TRANSLATE is longer than its source alphabet");
    SCOPED_BUFFER(out);
    for (Text rest = c->args[0].text; rest.size;) {
        Text character = take_character(&rest);
        const char *at = find(from, character);
        add(&out, at ? slice(c, to, length_of(c, (Text){from.data, (size_t)(at - from.data)}), 1) : character);
    }
    return give_buffer(c, &out);
}

static bool run_insert(Call *c) {
    Text text = c->args[0].text;
    int64_t skip = call_int(c, 1, 1) - 1;
    SCOPED_BUFFER(out);
    add(&out, slice(c, text, 0, skip));
    add(&out, c->args[3].text);
    add(&out, slice(c, text, skip + call_int(c, 2, 0), INT32_MAX));
    return give_buffer(c, &out);
}

static bool run_position(Call *c) {
    Text text = c->args[1].text;
    int64_t skip = MAX(call_int(c, 2, 1) - 1, 0);
    const char *at =
        skip > length_of(c, text)
            ? NULL
            : collation_find(call_collation(c), text_from(text, offset_of(c, text, skip)), c->args[0].text).data;
    return give_int(c, at ? length_of(c, (Text){text.data, (size_t)(at - text.data)}) + 1 : 0);
}

static bool run_contains(Call *c) {
    const Collation *collation = call_collation(c);
    Text text = collation_trim(collation, c->args[0].text), wanted = collation_trim(collation, c->args[1].text);
    return give_int(c, c->tag == ANYWHERE ? collation_find(collation, text, wanted).data != NULL
                       : c->tag == LEFT   ? collation_take(collation, &text, wanted)
                                          : collation_ends_with(collation, text, wanted));
}

Texts text_split(Arena *arena, Text text, Text separator, bool tokens) {
    Texts parts = {0};
    for (Text part = {text.data, 0};;) {
        Text rest = text_from(text, (size_t)(part.data - text.data) + part.size), after = rest;
        bool splits = rest.size && separator.size &&
                      (tokens ? has_character(separator, take_character(&after))
                              : text_equal((Text){rest.data, MIN(rest.size, separator.size)}, separator));
        if (rest.size && !splits) {
            part.size += tokens ? MAX(rest.size - after.size, 1) : 1;
            continue;
        }
        if (part.size || !tokens) PUSH(arena, parts, part);
        if (!rest.size) return parts;
        part = (Text){tokens ? after.data : rest.data + separator.size, 0};
    }
}

enum { AT_WHOLE_SEPARATOR, AT_ANY_CHARACTER };

static Texts parts_of(const Call *c) {
    const Collation *collation = call_collation(c);
    Text rest = c->args[0].text, separator = call_text(c, 1, " ");
    if (!collation) return text_split(c->arena, rest, separator, c->tag == AT_ANY_CHARACTER);
    Texts parts = {0};
    for (Text found; (found = collation_find(collation, rest, separator)).data && found.size;) {
        PUSH(c->arena, parts, (Text){rest.data, (size_t)(found.data - rest.data)});
        rest = text_from(rest, (size_t)(found.data - rest.data) + found.size);
    }
    PUSH(c->arena, parts, rest);
    return parts;
}

static bool run_split_part(Call *c) {
    Texts parts = parts_of(c);
    int64_t n = call_int(c, 2, 1);
    if (c->tag == AT_ANY_CHARACTER && n < 1) return CALL_FAIL(c, "the part number of STRTOK must be at least 1");
    int64_t index = n < 0 ? parts.count + n : MAX(n - 1, 0);
    return index >= 0 && index < parts.count ? give_text(c, parts.items[index])
           : c->tag == AT_ANY_CHARACTER      ? give_null(c)
                                             : give_text(c, text_of(""));
}

static bool run_split(Call *c) {
    Texts parts = parts_of(c);
    SCOPED_BUFFER(out);
    buffer_char(&out, '[');
    FOR_EACH (part, parts) {
        if (out.size > 1) buffer_char(&out, ',');
        json_print_string(&out, *part);
    }
    buffer_char(&out, ']');
    return give_buffer(c, &out);
}

enum { FIRST_BYTE, CODE_POINT };

static bool run_code(Call *c) {
    Text text = c->args[0].text;
    return give_int(c, !text.size ? 0 : c->tag == CODE_POINT ? utf8_take(&text) : (unsigned char)text.data[0]);
}

static bool run_character(Call *c) {
    int64_t code = call_int(c, 0, 0);
    if (code < 0 || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        return CALL_FAIL(c, "%lld is not a Unicode code point", (long long)code);
    SCOPED_BUFFER(out);
    utf8_print(&out, (int32_t)code);
    return give_buffer(c, &out);
}

static const Function FUNCTIONS[] = {
    {"CONCAT,||", "s*>s", run_concat},
    {"CONCAT,||", "x*>x", run_concat},
    {"CONCAT_WS", "ss*>s", run_concat, 0, WITH_SEPARATOR},
    {"CONCAT_WS", "xx*>x", run_concat, 0, WITH_SEPARATOR},
    {"LENGTH,LEN,CHAR_LENGTH,CHARACTER_LENGTH", "s>I", run_length, NEVER_FAILS},
    {"LENGTH,LEN", "x>I", run_length, NEVER_FAILS},
    {"RTRIMMED_LENGTH", "s>I", run_trimmed_length},
    {"OCTET_LENGTH", "s>I", run_length, 0, IN_BYTES},
    {"OCTET_LENGTH", "x>I", run_length, 0, IN_BYTES},
    {"BIT_LENGTH", "s>I", run_length, 0, IN_BITS},
    {"BIT_LENGTH", "x>I", run_length, 0, IN_BITS},
    {"UPPER", "s>s", run_case, 0, UPPER},
    {"LOWER", "s>1", run_case, 0, LOWER},
    {"INITCAP", "s[s>s", run_initcap},
    {"TRIM", "s[s>1", run_trim, 0, LEFT | RIGHT},
    {"LTRIM", "s[s>1", run_trim, 0, LEFT},
    {"RTRIM", "s[s>1", run_trim, 0, RIGHT},
    {"SUBSTR,SUBSTRING", "si[i>1", run_substring, NEVER_FAILS},
    {"SUBSTR,SUBSTRING", "xi[i>1", run_substring, NEVER_FAILS},
    {"LEFT", "si>1", run_end, 0, LEFT},
    {"LEFT", "xi>1", run_end, 0, LEFT},
    {"RIGHT", "si>1", run_end, 0, RIGHT},
    {"RIGHT", "xi>1", run_end, 0, RIGHT},
    {"LPAD", "si[s>s", run_pad, 0, LEFT},
    {"RPAD", "si[s>s", run_pad, 0, RIGHT},
    {"LPAD", "xix>x", run_pad, 0, LEFT},
    {"RPAD", "xix>x", run_pad, 0, RIGHT},
    {"REPEAT", "si>s", run_repeat},
    {"SPACE", "i>s", run_repeat},
    {"RANDSTR", "ii>s", run_random_string},
    {"REVERSE", "s>1", run_reverse},
    {"REVERSE", "x>1", run_reverse},
    {"REPLACE", "ss[s>s", run_replace},
    {"TRANSLATE", "sss>1", run_translate},
    {"INSERT", "siis>s", run_insert},
    {"INSERT", "xiix>x", run_insert},
    {"POSITION,CHARINDEX", "ss[i>I", run_position},
    {"POSITION,CHARINDEX", "xx[i>I", run_position},
    {"CONTAINS", "ss>b", run_contains},
    {"STARTSWITH", "ss>b", run_contains, 0, LEFT},
    {"ENDSWITH", "ss>b", run_contains, 0, RIGHT},
    {"CONTAINS", "xx>b", run_contains},
    {"STARTSWITH", "xx>b", run_contains, 0, LEFT},
    {"ENDSWITH", "xx>b", run_contains, 0, RIGHT},
    {"SPLIT_PART", "ssi>1", run_split_part},
    {"STRTOK", "s[si>1", run_split_part, NO_COLLATION, AT_ANY_CHARACTER},
    {"SPLIT", "ss>a", run_split},
    {"STRTOK_TO_ARRAY", "s[s>a", run_split, NO_COLLATION, AT_ANY_CHARACTER},
    {"ASCII", "s>I", run_code},
    {"UNICODE", "s>I", run_code, 0, CODE_POINT},
    {"CHR,CHAR", "i>s", run_character},

};

PORTABLE_FAMILY(STRING_FUNCTIONS, "Strings", FUNCTIONS);
