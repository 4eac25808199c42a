// The ring of log lines, and the list of work in progress.
#include "session/journal.h"

#include "value/value.h"

void journal_init(Journal *journal) {
    mutex_init(&journal->mutex, LOCK_JOURNAL);
}

void journal_free(Journal *journal) {
    for (int i = 0; i < JOURNAL_LINES; i++) free(journal->lines[i]);
}

void journal_add(Journal *journal, int64_t time, const char *format, ...) {
    SCOPED_BUFFER(text);
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    Buffer line = {0};
    time_print(&line, time);
    buffer_char(&line, ' ');
    text_print_line(&line, text_in(&text));
    buffer_string(&line);
    LOCKED(&journal->mutex);
    char **slot = &journal->lines[journal->written++ % JOURNAL_LINES];
    free(*slot);
    *slot = line.data;
}

void journal_failure(Journal *journal, int64_t time, const char *where, const Error *error) {
    SCOPED_BUFFER(reason);
    error_print(error, &reason);
    journal_add(journal, time, "%s: %s", where, buffer_string(&reason));
}

void journal_print(Journal *journal, Buffer *out) {
    LOCKED(&journal->mutex);
    for (size_t i = journal->written > JOURNAL_LINES ? journal->written - JOURNAL_LINES : 0; i < journal->written; i++)
        buffer_printf(out, "%s\n", journal->lines[i % JOURNAL_LINES]);
}

void activity_start(Journal *journal, Activity *activity, Text label) {
    *activity = (Activity){.started = time_steady()};
    size_t size = utf8_floor(label.data, label.size, sizeof activity->label - 1);
    for (size_t i = 0; i < size; i++)
        activity->label[i] = (char)((unsigned char)label.data[i] < ' ' ? ' ' : label.data[i]);
    LOCKED(&journal->mutex);
    activity->next = journal->activities;
    journal->activities = activity;
}

void activity_end(Journal *journal, Activity *activity) {
    LOCKED(&journal->mutex);
    Activity **link = &journal->activities;
    while (*link && *link != activity) link = &(*link)->next;
    if (*link) *link = activity->next;
}

void activity_each(Journal *journal, void (*visit)(const Activity *, void *), void *context) {
    LOCKED(&journal->mutex);
    for (const Activity *activity = journal->activities; activity; activity = activity->next) visit(activity, context);
}
