// Builds an object for each element as it closes, and prints such objects again.
#include "base/value/xml.h"

#include <expat.h>

typedef struct {
    JsonMembers members;
    Texts content;
} Element;

struct XmlReader {
    XML_Parser parser;
    XmlOptions options;
    Arena arena; // of the record that is being read
    Element open[JSON_DEPTH_LIMIT / 2];
    int depth;
    Buffer text, unread, *out;
    int64_t start;                   // of this document in `unread`; negative once that has been dropped
    int64_t fed, reported, ended_at; // places in this document; the last is 0 until it has ended
    int64_t lines_before;
    const char *problem;
};

static Text scalar(XmlReader *r, Text text) {
    Text json;
    bool plain = text.size && (is_digit(text.data[text.size - 1]) || text_is(text, "true") || text_is(text, "false"));
    bool converts = plain && !r->options.keeps_text && json_parse(&r->arena, text, &json, &(Error){0}) &&
                    ONE_OF(json_kind(json), JSON_NUMBER, JSON_BOOLEAN);
    return converts ? json : json_of_text(&r->arena, text);
}

static void end_text(XmlReader *r) {
    Text text = text_in(&r->text), trimmed = text_trim(text);
    if (trimmed.size && r->depth > r->options.strips_outer)
        PUSH(&r->arena, r->open[r->depth - 1].content, scalar(r, r->options.keeps_space ? text : trimmed));
    r->text.size = 0;
}

static void on_text(void *reader, const XML_Char *text, int size) {
    buffer_add(&((XmlReader *)reader)->text, text, (size_t)size);
}

static void on_start(void *reader, const XML_Char *tag, const XML_Char **attributes) {
    XmlReader *r = reader;
    end_text(r);
    if (r->depth == COUNT_OF(r->open)) r->problem = "the elements are nested too deep";
    if (r->problem) {
        XML_StopParser(r->parser, XML_FALSE);
        return;
    }
    Element *element = &r->open[r->depth++];
    *element = (Element){0};
    PUSH(&r->arena, element->members, (JsonMember){text_of("\"@\""), json_of_text(&r->arena, text_of(tag))});
    for (; *attributes; attributes += 2)
        PUSH(&r->arena, element->members,
             (JsonMember){json_of_text(&r->arena, text_of(arena_printf(&r->arena, "@%s", attributes[0]))),
                          scalar(r, text_of(attributes[1]))});
}

static void close_element(XmlReader *r, Element *element, Buffer *out) {
    SCOPED_BUFFER(array);
    Texts content = element->content;
    json_add_array(&array, content.items, content.count);
    PUSH(&r->arena, element->members,
         (JsonMember){text_of("\"$\""), content.count > 1 ? text_in(&array)
                                        : content.count   ? content.items[0]
                                                          : text_of("\"\"")});
    json_add_object(out, element->members, &(Error){0}); // Expat has refused any attribute that is given twice
}

static void on_end(void *reader, const XML_Char *tag) {
    (void)tag;
    XmlReader *r = reader;
    SCOPED_BUFFER(json);
    if (r->problem) return;
    end_text(r);
    Element *element = &r->open[--r->depth];
    if (r->depth > r->options.strips_outer) {
        close_element(r, element, &json);
        PUSH(&r->arena, element[-1].content, text_copy(&r->arena, text_in(&json)));
    } else if (r->depth == r->options.strips_outer) {
        close_element(r, element, r->out);
        buffer_char(r->out, '\n');
        arena_reset(&r->arena);
    }
    r->reported = XML_GetCurrentByteIndex(r->parser) + XML_GetCurrentByteCount(r->parser);
    if (r->depth) return;
    r->ended_at = r->reported;
    XML_StopParser(r->parser, XML_FALSE);
}

// The text has been decoded already, whatever its declaration says.
static void start_document(XmlReader *r) {
    XML_ParserReset(r->parser, "UTF-8");
    XML_SetUserData(r->parser, r);
    XML_SetElementHandler(r->parser, on_start, on_end);
    XML_SetCharacterDataHandler(r->parser, on_text);
    r->fed = r->reported = r->ended_at = 0;
}

XmlReader *xml_reader_new(XmlOptions options) {
    XmlReader *r = memory_alloc(sizeof *r);
    r->options = options;
    if (!(r->parser = XML_ParserCreate(NULL))) abort(); // out of memory
    start_document(r);
    return r;
}

void xml_reader_free(XmlReader *r) {
    if (!r) return;
    XML_ParserFree(r->parser);
    arena_free(&r->arena);
    buffer_free(&r->text);
    buffer_free(&r->unread);
    free(r);
}

// Expat may put off reading what it is given, so a document can turn out to have ended in an earlier piece. `unread`
// has the text from the last that it has reported on.
bool xml_reader_add(XmlReader *r, Text piece, Buffer *out, Error *error) {
    enum { MOST_AT_ONCE = 4096 }; // what follows a document's end is given again, so that had better be little
    bool last = !piece.size;
    r->out = out;
    buffer_add(&r->unread, piece.data, piece.size);
    for (;;) {
        Text rest = text_from(text_in(&r->unread), (size_t)(r->start + r->fed));
        for (; !r->fed && rest.size && is_space(rest.data[0]); rest = text_from(rest, 1), r->start++)
            r->lines_before += rest.data[0] == '\n';
        if (!rest.size && (!last || !r->fed)) break;
        size_t size = MIN(rest.size, MAX(MOST_AT_ONCE, (size_t)r->fed));
        bool ok = XML_Parse(r->parser, rest.data, (int)size, !size) == XML_STATUS_OK;
        enum XML_Error code = XML_GetErrorCode(r->parser);
        int64_t line = r->lines_before + (int64_t)XML_GetCurrentLineNumber(r->parser);
        r->fed += (int64_t)size;
        if (r->ended_at) {
            r->lines_before = line - 1;
            r->start += r->ended_at;
            start_document(r);
        } else if (!size && code == XML_ERROR_NO_ELEMENTS && !r->depth) {
            break; // only comments were left
        } else if (!ok) {
            return FAIL(error, EINVAL, "invalid XML at line %lld: %s", (long long)line,
                        r->problem                      ? r->problem
                        : code == XML_ERROR_NO_ELEMENTS ? "an element is not closed"
                                                        : XML_ErrorString(code));
        }
    }
    int64_t done = MAX(r->start + r->reported, 0);
    buffer_drop(&r->unread, (size_t)done);
    r->start -= done;
    return true;
}

bool xml_parse(Arena *arena, Text text, XmlOptions options, Text *out, Error *error) {
    SCOPED_BUFFER(lines);
    XmlReader *reader = xml_reader_new(options);
    bool ok = (!text.size || xml_reader_add(reader, text, &lines, error)) &&
              xml_reader_add(reader, text_of(""), &lines, error);
    xml_reader_free(reader);
    TRY(ok && (text_count_lines(text_in(&lines)) < 2 ||
               FAIL(error, EINVAL, "invalid XML: it has more than one outermost element")));
    *out = lines.size ? text_copy(arena, (Text){lines.data, lines.size - 1}) : text_of("undefined");
    return true;
}

bool xml_is_element(Text json) {
    Text tag;
    // Keys are in order, and "$" is the first of an element's. So most objects are told at a glance.
    return text_take(&(Text){json.data, json.size}, "{\"$\":") && json_member(json, text_of("@"), &tag) &&
           json_kind(tag) == JSON_STRING;
}

static void print_text(Arena *arena, Buffer *out, Text json) {
    static const char special[] = "&<>\"", *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
    Type type;
    Value value = json_to_value(arena, json, &type);
    Text text = value.null ? text_of("") : value_to_text(arena, type, &value, NULL);
    for (size_t i = 0; i < text.size; i++) {
        const char *found = memchr(special, text.data[i], sizeof special - 1);
        found ? buffer_text(out, entities[found - special]) : buffer_char(out, text.data[i]);
    }
}

static void print_content(Arena *arena, Buffer *out, Text json) {
    Text tag, content;
    if (json_kind(json) == JSON_ARRAY) {
        for (JsonCursor at = json_open(json); json_next(&at);) print_content(arena, out, at.value);
    } else if (xml_is_element(json) && json_member(json, text_of("@"), &tag) &&
               json_member(json, text_of("$"), &content)) {
        buffer_char(out, '<');
        print_text(arena, out, tag);
        for (JsonCursor at = json_open(json); json_next(&at);) {
            Text name = json_string(arena, at.key);
            if (!text_take(&name, "@") || !name.size) continue;
            buffer_printf(out, " %.*s=\"", (int)name.size, name.data);
            print_text(arena, out, at.value);
            buffer_char(out, '"');
        }
        buffer_char(out, '>');
        print_content(arena, out, content);
        buffer_text(out, "</");
        print_text(arena, out, tag);
        buffer_char(out, '>');
    } else {
        print_text(arena, out, json);
    }
}

static void print_data(Arena *arena, Buffer *out, Text tag, Text json) {
    buffer_char(out, '<');
    print_text(arena, out, tag);
    buffer_printf(out, " type=\"%s\">", json_type_name(arena, json));
    if (!ONE_OF(json_kind(json), JSON_ARRAY, JSON_OBJECT)) print_text(arena, out, json);
    for (JsonCursor at = json_open(json); json_next(&at);)
        print_data(arena, out, at.object ? at.key : text_of("\"e\""), at.value);
    buffer_text(out, "</");
    print_text(arena, out, tag);
    buffer_char(out, '>');
}

void xml_print(Buffer *out, Text json) {
    SCOPED_ARENA(arena);
    if (xml_is_element(json))
        print_content(&arena, out, json);
    else
        print_data(&arena, out, text_of("\"SnowflakeData\""), json);
}
