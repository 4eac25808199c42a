// Expands a script, a line at a time.
#include "script.h"

#include "commands.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { DEPTH_LIMIT = 32 };

// These say how SnowSQL shows results, and have no effect.
static const char DISPLAY_OPTIONS[] = "auto_completion echo execution_only friendly header log_level quiet "
                                      "remove_comments results timing timing_in_output_file wrap";

typedef struct {
    Script *script;
    Origin at;
    size_t settled;     // a place in the script's SQL that is in no string or comment
    const char *closer; // of the string or comment that is open, or NULL
} Reading;

#define REFUSE(r, format, ...) (!complain("%s:%lld: " format, (r)->at.file, (long long)(r)->at.line, __VA_ARGS__))

static bool split_assignment(Script *script, const char *text, ScriptVariable *out) {
    const char *sign = strchr(text, '=');
    if (!sign) return false;
    *out = (ScriptVariable){text_copy(script->arena, text_trim((Text){text, (size_t)(sign - text)})).data, sign + 1};
    return *out->name;
}

bool script_define(Script *script, const char *assignment) {
    ScriptVariable variable;
    if (!split_assignment(script, assignment, &variable)) return false;
    PUSH(script->arena, script->variables, variable);
    return true;
}

bool script_set(Script *script, const char *assignment) {
    ScriptVariable option;
    TRY(split_assignment(script, assignment, &option));
    const char *value = text_copy(script->arena, text_trim(text_of(option.value))).data;
    bool on = !strcasecmp(value, "true");
    if (!strcasecmp(option.name, "variable_substitution")) {
        script->fills_ampersands = on;
        return on || !strcasecmp(value, "false");
    }
    return word_in("exit_on_error stop_on_error", option.name) ? on : word_in(DISPLAY_OPTIONS, option.name);
}

static bool add_value(Reading *r, Text name, bool any_case, Buffer *out) {
    const char *wanted = text_copy(r->script->arena, text_trim(name)).data, *value = NULL;
    FOR_EACH (variable, r->script->variables)
        if (!(any_case ? strcasecmp : strcmp)(variable->name, wanted)) value = variable->value;
    if (!value && !strncmp(wanted, "ctx.env.", 8)) value = getenv(wanted + 8);
    if (!value) return REFUSE(r, "the variable %s is not defined: add -D %s=VALUE", wanted, wanted);
    buffer_text(out, value);
    return true;
}

static bool take_until(Text *rest, const char *closer, Text *out) {
    const char *end = memmem(rest->data, rest->size, closer, strlen(closer));
    if (!end) return false;
    *out = (Text){rest->data, (size_t)(end - rest->data)};
    *rest = text_from(*rest, out->size + strlen(closer));
    return true;
}

// Takes a variable from the start of `rest`, if one is there.
static bool fill(Reading *r, Text *rest, Buffer *out) {
    Script *script = r->script;
    Text name;
    if (script->fills_brackets && text_take(rest, "<%"))
        return take_until(rest, "%>", &name) ? add_value(r, name, false, out) : REFUSE(r, "%s is not closed", "<%");
    if (!script->fills_ampersands || !text_take(rest, "&")) return true;
    if (text_take(rest, "{"))
        return take_until(rest, "}", &name) ? add_value(r, name, true, out) : REFUSE(r, "%s is not closed", "&{");
    for (name = (Text){rest->data, 0};
         name.size < rest->size && (isalnum((unsigned char)name.data[name.size]) || name.data[name.size] == '_');)
        name.size++;
    *rest = text_from(*rest, name.size);
    if (name.size) return add_value(r, name, true, out);
    text_take(rest, "&"); // && stands for one
    buffer_char(out, '&');
    return true;
}

// How many bytes the next step takes: one, or a mark that opens or closes a string or comment.
static size_t step(Reading *r, Text rest) {
    static const char *const pairs[][2] = {{"'", "'"},   {"\"", "\""}, {"$$", "$$"},
                                           {"/*", "*/"}, {"--", "\n"}, {"//", "\n"}};
    size_t size = rest.size;
    if (same(r->closer, "'") && rest.data[0] == '\\') return MIN(2, size);
    if (r->closer && text_take(&rest, r->closer)) {
        r->closer = NULL;
        return size - rest.size;
    }
    if (!r->closer && text_take(&rest, "://")) return 3;                         // a URL
    if (!r->closer && text_take(&rest, "/") && text_take(&rest, "*.")) return 3; // a glob, as PUT takes
    rest = (Text){rest.data + rest.size - size, size};
    for (int i = 0; !r->closer && i < COUNT_OF(pairs); i++)
        if (text_take(&rest, pairs[i][0])) {
            r->closer = pairs[i][1];
            return size - rest.size;
        }
    return 1;
}

// A variable is filled in wherever it stands, but for comments.
static bool expand(Reading *r, Text line, Buffer *out) {
    while (line.size) {
        size_t before = line.size;
        TRY(same(r->closer, "\n") || same(r->closer, "*/") || fill(r, &line, out));
        size_t size = line.size == before ? step(r, line) : 0;
        buffer_add(out, line.data, size);
        line = text_from(line, size);
    }
    return true;
}

static bool run_command(Reading *r, Text line) {
    Script *script = r->script;
    SCOPED_BUFFER(expanded);
    TRY(expand(&(Reading){script, r->at}, line, &expanded));
    line = text_trim(text_in(&expanded));
    text_take_end(&line, ";");
    const char *command = text_lower_ascii(script->arena, text_take_word(&line)),
               *argument = text_copy(script->arena, text_trim(line)).data;
    if (same(command, "!set")) return script_set(script, argument) || REFUSE(r, "!set %s is not supported", argument);
    if (same(command, "!define")) return script_define(script, argument) || REFUSE(r, "%s takes name=value", command);
    if (word_in("!exit !quit", command)) return script->ended = true;
    if (same(command, "!print")) {
        PUSH(script->arena, script->remarks, (Remark){script->sql.size, argument});
        return true;
    }
    if (!word_in("!source !load", command)) return REFUSE(r, "the command %s is not supported", command);
    if (script->depth == DEPTH_LIMIT) return REFUSE(r, "files are nested deeper than the limit of %d", DEPTH_LIMIT);
    return script_add_file(script, argument) || REFUSE(r, "in %s %s", command, argument);
}

static void add_sql(Script *script, Origin origin, Text text) {
    buffer_add(&script->sql, text.data, text.size);
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '\n') PUSH(script->arena, script->origins, origin);
}

// The engine's own lexer decides, since a line inside a string or comment may be anybody's text, as in an export.
static bool is_command(Reading *r, Text line) {
    Text start = text_trim(line);
    if (start.size < 2 || start.data[0] != '!' || !isalpha((unsigned char)start.data[1])) return false;
    if (firn_sql_ends_open(text_from(text_in(&r->script->sql), r->settled))) return false;
    r->settled = r->script->sql.size;
    return true;
}

bool script_add_text(Script *script, const char *name, Text text) {
    Reading r = {script, {name, 0}, script->sql.size};
    SCOPED_BUFFER(expanded);
    for (Text line; text.size && !script->ended; text = text_from(text, line.size), expanded.size = 0) {
        const char *end = memchr(text.data, '\n', text.size);
        line = (Text){text.data, end ? (size_t)(end - text.data) + 1 : text.size};
        r.at.line++;
        TRY(is_command(&r, line) ? run_command(&r, line) : expand(&r, line, &expanded));
        add_sql(script, r.at, text_in(&expanded));
    }
    add_sql(script, r.at, text_of("\n;\n")); // a file's last statement needs no semicolon
    return true;
}

bool script_add_file(Script *script, const char *path) {
    SCOPED_BUFFER(text);
    CLEANUP(decoder_free) Decoder decoder = {0};
    Error error;
    char bytes[1 << 16];
    int descriptor = same(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    bool ok = descriptor >= 0 || FAIL(&error, errno, "%s", strerror(errno));
    for (ssize_t size = 1; ok && size;)
        ok = (size = read(descriptor, bytes, sizeof bytes)) < 0
                 ? FAIL(&error, errno, "%s", strerror(errno))
                 : decoder_add(&decoder, (Text){bytes, (size_t)size}, !size, &text, &error);
    if (descriptor >= 0) close(descriptor);
    if (!ok) return !complain("%s: %s", path, error.message);
    bool has_newline = text.size && memchr(text.data, '\n', text.size);
    for (size_t i = 0; !has_newline && i < text.size; i++) // its lines end with a carriage return alone
        if (text.data[i] == '\r') text.data[i] = '\n';
    script->depth++;
    ok = script_add_text(script, same(path, "-") ? "stdin" : path, text_in(&text));
    script->depth--;
    return ok;
}
