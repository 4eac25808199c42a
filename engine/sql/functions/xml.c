// XML.
#include "base/value/xml.h"

#include "sql/plan/function.h"

enum { PARSE, CHECK };

static bool run_parse(Call *c) {
    Text json;
    Error problem;
    bool ok = xml_parse(c->arena, c->args[0].text, (XmlOptions){.keeps_text = call_int(c, 1, false)}, &json,
                        c->tag == CHECK ? &problem : c->job->error);
    return c->tag == CHECK ? give(c, value_string(ok ? NULL : arena_text(c->arena, problem.message)))
                           : ok && give_json(c, json);
}

static bool run_get(Call *c) {
    Text content, tag;
    int64_t skipped = call_int(c, 2, 0);
    if (!xml_is_element(c->args[0].text) || !json_member(c->args[0].text, text_of("$"), &content)) return give_null(c);
    Texts children = json_kind(content) == JSON_ARRAY ? call_elements(c, content) : (Texts){&content, 1};
    FOR_EACH (child, children)
        if (xml_is_element(*child) && json_member(*child, text_of("@"), &tag) &&
            text_equal(json_string(c->arena, tag), c->args[1].text) && !skipped--)
            return give_text(c, *child);
    return give_null(c);
}

static bool run_print(Call *c) {
    SCOPED_BUFFER(out);
    xml_print(&out, c->args[0].text);
    return give_buffer(c, &out);
}

static const Function FUNCTIONS[] = {
    {"PARSE_XML", "s[b>o", run_parse, 0, PARSE, .parameters = "STR DISABLE_AUTO_CONVERT"},
    {"CHECK_XML", "s[b>s", run_parse, 0, CHECK, .parameters = "STR DISABLE_AUTO_CONVERT"},
    {"XMLGET", "vs[i>o", run_get},
    {"TO_XML", "v>s", run_print},
};
FUNCTION_FAMILY(XML_FUNCTIONS, "XML", FUNCTIONS);
