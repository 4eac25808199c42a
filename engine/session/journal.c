// The ring of log lines, its files, and the list of work in progress.
#include "session/journal.h"

#include "base/value/value.h"
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

void journal_init(Journal *journal) {
    mutex_init(&journal->mutex, LOCK_JOURNAL);
    journal->file = -1;
}

static void remember(Journal *journal, char *line) {
    char **slot = &journal->lines[journal->written++ % JOURNAL_LINES];
    free(*slot);
    *slot = line;
}

// Gives the number of lines. One that a crash has cut short counts as a full file, so that nothing is added to it.
static int read_file(Journal *journal, const char *path) {
    FILE *file = fopen(path, "re");
    int count = 0;
    char *line = NULL;
    for (ssize_t size; file && (size = getline(&line, &(size_t){0}, file)) > 0; line = NULL) {
        count = line[size - 1] == '\n' ? count + 1 : JOURNAL_LINES;
        line[strcspn(line, "\n")] = 0;
        remember(journal, line);
    }
    free(line);
    if (file) fclose(file);
    return count;
}

static const char *older_path(Arena *arena, const char *path) {
    return arena_printf(arena, "%s.1", path);
}

void journal_open(Journal *journal, const char *store, bool writable) {
    SCOPED_ARENA(arena);
    const char *path = arena_printf(&arena, "%s/messages", store);
    LOCKED(&journal->mutex);
    read_file(journal, older_path(&arena, path));
    journal->lines_in_file = read_file(journal, path);
    journal->path = writable ? memory_text(path) : NULL;
}

// If the disk fails, the line is still in memory.
static void write_to_file(Journal *journal, Text line) {
    SCOPED_ARENA(arena);
    if (journal->lines_in_file >= JOURNAL_LINES) {
        if (rename(journal->path, older_path(&arena, journal->path)) != 0 && errno != ENOENT) return;
        if (journal->file >= 0) close(journal->file);
        journal->file = -1;
        journal->lines_in_file = 0;
    }
    if (journal->file < 0) journal->file = open(journal->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    ssize_t size = journal->file < 0 ? -1 : write(journal->file, line.data, line.size);
    if (size > 0) journal->lines_in_file = (size_t)size == line.size ? journal->lines_in_file + 1 : JOURNAL_LINES;
}

// A pipe that nobody reads must not stop the daemon.
static void write_to_stderr(Text line) {
    if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, 0) == 1) fwrite(line.data, 1, line.size, stderr);
}

void journal_free(Journal *journal) {
    for (int i = 0; i < JOURNAL_LINES; i++) free(journal->lines[i]);
    if (journal->file >= 0) close(journal->file);
    free(journal->path);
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
    line.size = utf8_floor(line.data, line.size, PIPE_BUF - 1); // so much never blocks a pipe that has room
    buffer_char(&line, '\n');
    LOCKED(&journal->mutex);
    if (journal->path) write_to_file(journal, text_in(&line));
    if (journal->to_stderr) write_to_stderr(text_in(&line));
    line.data[line.size - 1] = 0;
    remember(journal, line.data);
}

void journal_failure(Journal *journal, int64_t time, const char *where, const Error *error) {
    SCOPED_BUFFER(reason);
    error_print(error, &reason);
    journal_add(journal, time, "%s: %s", where, buffer_string(&reason));
}

void journal_print(Journal *journal, int64_t *next, Buffer *out) {
    LOCKED(&journal->mutex);
    for (*next = MAX(*next, (int64_t)journal->written - JOURNAL_LINES); *next < (int64_t)journal->written; ++*next)
        buffer_printf(out, "%s\n", journal->lines[*next % JOURNAL_LINES]);
}

void activity_start(Journal *journal, Activity *activity, int64_t session, Text label) {
    *activity = (Activity){.started = time_steady(), .session = session};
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
