// The functions that send notifications, and those that make their arguments.
#include "pipeline/task/define.h"
#include "pipeline/task/outbox.h"
#include "session/option.h"
#include "session/resolve.h"

static const Object *usable_integration(Call *c, Text name) {
    const Object *integration = resolve_text(c->job, KIND_INTEGRATION, name);
    TRY(integration && access_require(c->job, integration, "USAGE", NOWHERE) && job_require_writing(c->job));
    return STATE_OPTION(IntegrationState, &c->job->catalog, integration, ENABLED)
               ? integration
               : JOB_NULL(c->job, NOWHERE, "integration %s is not enabled", integration->name);
}

static bool listed_addresses(Call *c, const Object *integration, const char *option, Options *out) {
    const char *list = property_get(&c->job->catalog, integration->id, option);
    return !list || parse_only_options(c->arena, list, out, c->job->error);
}

static bool check_recipients(Call *c, const Object *integration, Text addresses) {
    Options allowed = {0};
    TRY(listed_addresses(c, integration, "ALLOWED_RECIPIENTS", &allowed));
    Texts recipients = text_split(c->arena, addresses, text_of(", "), true);
    FOR_EACH (recipient, recipients) {
        bool found = !allowed.count;
        FOR_EACH (address, allowed) found |= text_is(*recipient, address->text);
        if (!found)
            return CALL_FAIL(c, "'%s' is not among the ALLOWED_RECIPIENTS of integration %s", EXCERPT(*recipient),
                             integration->name);
    }
    return recipients.count || CALL_FAIL(c, "an email needs a recipient");
}

static const char *string_of(Call *c, Text text) {
    return text_copy(c->arena, text).data;
}

static bool run_send_email(Call *c) {
    const Object *integration = usable_integration(c, c->args[0].text);
    TRY(integration && check_recipients(c, integration, c->args[1].text));
    outbox_add(c->job, (Notice){"EMAIL", integration->name, string_of(c, c->args[1].text),
                                string_of(c, c->args[2].text), string_of(c, c->args[3].text)});
    return give_int(c, true);
}

// An argument is the text of an object, or an array of such texts. This gives the members of them all.
static bool members_of(Call *c, int index, JsonMembers *out) {
    Texts texts = {0};
    json_collect_strings(c->arena, call_json(c, index), &texts);
    FOR_EACH (text, texts) {
        Text json;
        if (!json_parse(c->arena, *text, &json, &(Error){0}) || json_kind(json) != JSON_OBJECT)
            return CALL_FAIL(c, "'%s' is not the text of a JSON object", EXCERPT(*text));
        for (JsonCursor at = json_open(json); json_next(&at);) PUSH(c->arena, *out, (JsonMember){at.key, at.value});
    }
    return out->count || CALL_FAIL(c, "a notification needs a message and an integration");
}

static bool address_email(Call *c, const Object *integration, Text settings, Notice *notice) {
    SCOPED_BUFFER(joined);
    Texts addresses = {0};
    Options defaults = {0};
    Text given;
    TRY(listed_addresses(c, integration, "DEFAULT_RECIPIENTS", &defaults));
    if (json_member(settings, text_of("toAddress"), &given))
        json_collect_strings(c->arena, given, &addresses);
    else
        FOR_EACH (address, defaults) PUSH(c->arena, addresses, text_of(address->text));
    if (json_member(settings, text_of("ccAddress"), &given)) json_collect_strings(c->arena, given, &addresses);
    if (json_member(settings, text_of("bccAddress"), &given)) json_collect_strings(c->arena, given, &addresses);
    FOR_EACH (address, addresses)
        buffer_printf(&joined, "%s%.*s", joined.size ? ", " : "", (int)address->size, address->data);
    const char *subject = property_get(&c->job->catalog, integration->id, "DEFAULT_SUBJECT");
    notice->recipients = string_of(c, text_in(&joined));
    notice->subject = json_member(settings, text_of("subject"), &given) && json_kind(given) == JSON_STRING
                          ? string_of(c, json_string(c->arena, given))
                      : subject ? subject
                                : "Snowflake Email Notification";
    return check_recipients(c, integration, text_in(&joined));
}

// Of a message's forms, an email takes HTML or else plain text, and the others JSON or else plain text.
static bool run_send(Call *c) {
    JsonMembers forms = {0}, targets = {0};
    TRY(members_of(c, 0, &forms) && members_of(c, 1, &targets));
    FOR_EACH (target, targets) {
        const Object *integration = usable_integration(c, json_string(c->arena, target->key));
        TRY(integration);
        Notice notice = {property_get(&c->job->catalog, integration->id, "TYPE"), integration->name};
        bool email = same(notice.kind, "EMAIL");
        FOR_EACH (form, forms)
            if (text_is(form->key, email ? "\"text/html\"" : "\"application/json\"") ||
                (!notice.body && text_is(form->key, "\"text/plain\"")))
                notice.body = string_of(c, json_kind(form->value) == JSON_STRING ? json_string(c->arena, form->value)
                                                                                 : form->value);
        if (!notice.body)
            return CALL_FAIL(c, "the message has no form that integration %s can send", integration->name);
        if (json_kind(target->value) != JSON_OBJECT)
            return CALL_FAIL(c, "the settings for integration %s are not an object", integration->name);
        TRY(!email || address_email(c, integration, target->value, &notice));
        outbox_add(c->job, notice);
    }
    return give(c, value_string("Enqueued notifications"));
}

enum { PLAIN, HTML, JSON };

static bool run_message(Call *c) {
    static const char *const types[] = {"text/plain", "text/html", "application/json"};
    return give(c, value_string(arena_printf(c->arena, "{\"%s\":%s}", types[c->tag], string_of(c, call_json(c, 0)))));
}

static bool run_settings(Call *c) {
    static const char *const keys[] = {NULL, "subject", "toAddress", "ccAddress", "bccAddress"};
    SCOPED_BUFFER(members);
    if (c->args[0].null) return give_null(c);
    for (int i = 1; i < c->count; i++)
        if (!c->args[i].null)
            buffer_printf(&members, "%s\"%s\":%s", members.size ? "," : "", keys[i], string_of(c, call_json(c, i)));
    return give(
        c, value_string(arena_printf(c->arena, "{%s:{%s}}", string_of(c, call_json(c, 0)), buffer_string(&members))));
}

static bool run_sanitize(Call *c) {
    SCOPED_BUFFER(out);
    for (Text rest = c->args[0].text; rest.size;)
        if (text_take(&rest, "SNOWFLAKE_WEBHOOK_SECRET") || text_take(&rest, "SNOWFLAKE_WEBHOOK_MESSAGE")) {
            buffer_text(&out, "REDACTED");
        } else {
            buffer_char(&out, rest.data[0]);
            rest = text_from(rest, 1);
        }
    return give_buffer(c, &out);
}

static const Function FUNCTIONS[] = {
    {"SYSTEM$SEND_EMAIL", "ssss[s>b", run_send_email, VOLATILE | WRITES},
    {"SYSTEM$SEND_SNOWFLAKE_NOTIFICATION", "?\?>s", run_send, VOLATILE | WRITES},
    {"SNOWFLAKE.NOTIFICATION.TEXT_PLAIN", "s>s", run_message, 0, PLAIN},
    {"SNOWFLAKE.NOTIFICATION.TEXT_HTML", "s>s", run_message, 0, HTML},
    {"SNOWFLAKE.NOTIFICATION.APPLICATION_JSON", "s>s", run_message, 0, JSON},
    {"SNOWFLAKE.NOTIFICATION.INTEGRATION", "s>s", run_settings},
    {"SNOWFLAKE.NOTIFICATION.EMAIL_INTEGRATION_CONFIG", "ssa[aa>s", run_settings, TAKES_NULL},
    {"SNOWFLAKE.NOTIFICATION.SANITIZE_WEBHOOK_CONTENT", "s>s", run_sanitize},
};
IMPURE_FAMILY(NOTIFICATION_FUNCTIONS, "Notifications", FUNCTIONS);
