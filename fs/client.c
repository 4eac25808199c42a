// The commands that talk to a daemon: `firnfs sql`, `status`, `backup` and `export`.
#include "channel.h"
#include "commands.h"
#include "local.h"
#include "progress.h"
#include "script.h"
#include "serve.h"

#include <editline/readline.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    int channel;
    bool is_socket;
    Format format;
    bool midway, quiet;   // a quiet one shows no results, nor its SQL
    Buffer sent;          // to quote from in an error
    const Script *script; // that it runs, if any
    bool checks, refused; // the last failure was a statement's
} Client;

static void point_at(Client *client, int64_t line, int column) {
    const char *at = buffer_string(&client->sent);
    while (--line > 0 && (at = strchr(at, '\n'))) at++;
    if (!at || line < 0 || column < 1 || column > 500) return;
    size_t size = strcspn(at, "\r\n");
    fprintf(stderr, "  %.*s\n  ", (int)MIN(size, 600), at);
    for (size_t i = 0; i < size && column > 1; i++)
        if ((at[i] & 0xc0) != 0x80) {
            column--;
            fputc(at[i] == '\t' ? '\t' : ' ', stderr);
        }
    fputs("^\n", stderr);
}

static bool connect_to_store(Client *client, DaemonOptions *options, bool has_options) {
    const char *store = options->engine.directory;
    for (int64_t until = time_steady() + 30 * SECOND; time_steady() < until; usleep(2000)) {
        bool taken = firn_holder(store) != 0;
        const char *mountpoint = taken ? mountpoint_of(options->arena, store) : NULL;
        client->is_socket = !mountpoint;
        client->channel = mountpoint ? open_in_mount(mountpoint, ".client")
                          : taken    ? local_connect(store)
                                     : serve_for_client(options, &taken);
        if (client->channel >= 0 && taken && has_options) complain("the store is open already, so -o has no effect");
        if (client->channel >= 0 || mountpoint || !taken) return client->channel >= 0;
    }
    return !complain("%s: process %d has the store, and does not answer", store, firn_holder(store));
}

// An empty folder is more likely a mount point than a store to be made.
static bool client_open(Client *client, const char *place, DaemonOptions *options, bool has_options, bool may_create) {
    bool is_new = may_create && access(place, F_OK) != 0 && errno == ENOENT;
    if (!is_new && !firn_is_store(place)) return (client->channel = open_in_mount(place, ".client")) >= 0;
    options->engine.directory = absolute_path(options->arena, place);
    TRY(connect_to_store(client, options, has_options));
    if (is_new) complain("made a new store in %s", place);
    return true;
}

// A daemon that has no other client frees the store before it hangs up.
static void client_close(Client *client) {
    if (client->is_socket && shutdown(client->channel, SHUT_WR) == 0)
        for (ChannelMessage rest; recv(client->channel, &rest, sizeof rest, 0) > 0;) continue;
    close(client->channel);
    buffer_free(&client->sent);
}

static bool exchange_in_mount(Client *client, ChannelMessage *message, Progress *progress) {
    int failure = ioctl(client->channel, CHANNEL_SEND, message) == 0 ? 0 : errno;
    progress_stop(progress);
    if (failure) return !complain("the mount does not answer: %s", strerror(failure));
    return client->quiet || copy_to_stdout(client->channel);
}

static bool receive(Client *client, ChannelMessage *message, Progress *progress) {
    int64_t rows;
    ssize_t size;
    while ((size = recv(client->channel, message, sizeof *message, 0)) == sizeof rows)
        progress->rows = *(int64_t *)memcpy(&rows, message, sizeof rows);
    progress_stop(progress);
    return size == sizeof *message;
}

static bool exchange(Client *client, ChannelMessage *message) {
    CLEANUP(progress_stop) Progress progress = {client->channel, client->is_socket};
    progress_start(&progress);
    if (!client->is_socket) return exchange_in_mount(client, message, &progress);
    bool sent = send(client->channel, message, sizeof *message, MSG_NOSIGNAL) > 0;
    while (sent && receive(client, message, &progress)) {
        size_t size = client->quiet ? 0 : MIN(message->size, sizeof message->text);
        if (fwrite(message->text, 1, size, stdout) != size || (!message->size && fflush(stdout) != 0))
            return !complain("%s", strerror(errno));
        if (!message->size) return true;
    }
    return !complain("the server has stopped");
}

// A script's error has the place in its own file.
static void report_failure(const Client *client, const ChannelMessage *message) {
    const Script *script = client->script;
    Position at = {message->line, message->column};
    Error error;
    SCOPED_BUFFER(text);
    if (script && at.line) {
        Origin origin = script->origins.items[MIN(at.line, script->origins.count) - 1];
        buffer_printf(&text, "%s:%lld:%d: ", origin.file, (long long)origin.line, MAX(at.column, 1));
    }
    error_set(&error, EINVAL, script || client->quiet ? NOWHERE : at, "%s", message->text);
    error_print(&error, &text);
    complain("%s", buffer_string(&text));
}

static bool send_sql(Client *client, const char *text, size_t size, bool last) {
    ChannelMessage message;
    do {
        size_t piece = MIN(size, sizeof message.text);
        message = (ChannelMessage){
            .size = (uint32_t)piece, .format = client->format, .last = last && piece == size, .checks = client->checks};
        memcpy(message.text, text, piece);
        buffer_add(&client->sent, text, piece);
        text += piece;
        size -= piece;
        TRY(exchange(client, &message));
        client->midway = message.midway;
    } while (size && !message.failed);
    if (!message.failed) return true;
    report_failure(client, &message);
    if (!client->quiet) point_at(client, message.line, message.column);
    client->refused = message.line != 0;
    return false;
}

static bool run_script(Client *client, const Script *script) {
    size_t sent = 0;
    FOR_EACH (remark, script->remarks) {
        TRY(send_sql(client, text_in(&script->sql).data + sent, remark->offset - sent, false));
        sent = remark->offset;
        puts(remark->text);
    }
    return send_sql(client, text_in(&script->sql).data + sent, script->sql.size - sent, true);
}

static bool check_script(Client *client, const Script *script) {
    client->quiet = true;
    if (send_sql(client, text_in(&script->sql).data, script->sql.size, true)) return true;
    while (client->refused) {
        client->refused = false;
        send_sql(client, "", 0, true);
    }
    return false;
}

static bool run_input(Client *client) {
    char bytes[1 << 16];
    for (ssize_t size; (size = read(STDIN_FILENO, bytes, sizeof bytes));)
        TRY(size < 0 ? !complain("cannot read the input: %s", strerror(errno))
                     : send_sql(client, bytes, (size_t)size, false));
    return send_sql(client, "", 0, true);
}

static volatile sig_atomic_t socket_to_cancel = -1;

// In a mount, the kernel tells the daemon of the signal.
static void survive(int number) {
    (void)number;
    int saved = errno;
    if (socket_to_cancel >= 0) send(socket_to_cancel, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    errno = saved;
}

// Ctrl-C cancels the running statement, through the daemon, and leaves the prompt.
static bool run_prompt(Client *client) {
    SCOPED_ARENA(arena);
    const char *home = getenv("HOME"), *history = arena_printf(&arena, "%s/.firnfs_history", home ? home : ".");
    setlocale(LC_CTYPE, "");
    if (client->is_socket) socket_to_cancel = client->channel;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = survive, .sa_flags = SA_RESTART}, NULL);
    using_history();
    stifle_history(1000);
    read_history(history);
    puts("End each statement with ;  Ctrl-D or !quit leaves.");
    SCOPED_BUFFER(statement);
    for (char *line; (line = readline(client->midway ? "   ...> " : "firnfs> "));) {
        const char *text = arena_printf(&arena, "%s\n", line);
        buffer_printf(&statement, "%s%s", statement.size ? " " : "", line);
        free(line);
        if (!client->midway && (strcmp(text, "!quit\n") == 0 || strcmp(text, "!exit\n") == 0)) break;
        send_sql(client, text, strlen(text), false);
        if (client->midway || !statement.size) continue;
        if (!text_has_credential(text_in(&statement))) add_history(buffer_string(&statement));
        write_history(history);
        statement.size = 0;
    }
    putchar('\n');
    return client->midway || send_sql(client, "", 0, true); // half a statement is dropped, never run
}

// It is the daemon that writes the folder.
static int transfer(const char *function, const char *place, const char *folder) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(sql);
    Client client = {.format = FORMAT_JSONL, .quiet = true};
    if (!client_open(&client, place, &(DaemonOptions){&arena}, false, false)) return EXIT_FAILURE;
    buffer_printf(&sql, "SELECT %s('", function);
    for (const char *at = folder; *at; at++) buffer_printf(&sql, strchr("'\\", *at) ? "\\%c" : "%c", *at);
    buffer_text(&sql, "');");
    bool ok = send_sql(&client, sql.data, sql.size, true);
    client_close(&client);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_backup(int count, char **arguments) {
    return count == 2 ? transfer("FIRNFS$BACKUP", arguments[0], arguments[1])
                      : misuse("backup takes a mount point or a store, and a new folder");
}

int command_export(int count, char **arguments) {
    if (count != 2) return misuse("export takes a mount point or a store, and a new folder");
    int status = transfer("FIRNFS$EXPORT", arguments[0], arguments[1]);
    SCOPED_ARENA(arena);
    int notes = status ? -1 : open(arena_printf(&arena, "%s/README.txt", arguments[1]), O_RDONLY | O_CLOEXEC);
    return notes < 0 || copy_to_stdout(notes) ? status : EXIT_FAILURE;
}

int command_status(int count, char **arguments) {
    SCOPED_ARENA(arena);
    Client client = {0};
    ChannelMessage message = {.format = FORMAT_TABLE, .asks_status = true};
    const char *place = NULL;
    bool check = false;
    for (int i = 0; i < count; i++) {
        if (same(arguments[i], "--json"))
            message.format = FORMAT_JSONL;
        else if (same(arguments[i], "--check"))
            check = true;
        else if (place || strncmp(arguments[i], "--", 2) == 0)
            return misuse("unexpected argument '%s'", arguments[i]);
        else
            place = arguments[i];
    }
    if (!place) return misuse("status takes a mount point or a store");
    if (!client_open(&client, place, &(DaemonOptions){&arena}, false, false)) return EXIT_FAILURE;
    bool ok = exchange(&client, &message) && (!message.failed || !complain("%s", message.text));
    client_close(&client);
    return ok && !(check && message.troubles) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool read_format(const char *name, Format *out) {
    static const char *const names[] = {
        [FORMAT_CSV] = "csv", [FORMAT_TSV] = "tsv", [FORMAT_JSONL] = "jsonl", [FORMAT_TABLE] = "table"};
    for (*out = FORMAT_CSV; *out <= FORMAT_TABLE; ++*out)
        if (name && strcmp(name, names[*out]) == 0) return true;
    return false;
}

typedef struct {
    const char *place, *sql;
    DaemonOptions daemon;
    bool has_options;
    TextList files;
    Script script;
} SqlCommand;

// Gives 0, or else the exit status.
static int read_sql_arguments(int count, char **arguments, Client *client, SqlCommand *command) {
    for (int i = 0; i < count; i++) {
        const char *word = arguments[i], *next = i + 1 < count ? arguments[i + 1] : NULL;
        if (strcmp(word, "--format") == 0 || strncmp(word, "--format=", 9) == 0) {
            if (!read_format(word[8] ? word + 9 : arguments[++i], &client->format))
                return misuse("the format is csv, tsv, jsonl or table");
        } else if (same(word, "--check")) {
            client->checks = true;
        } else if (next && (same(word, "-f") || same(word, "--filename"))) {
            PUSH(command->script.arena, command->files, arguments[++i]);
        } else if (next && (same(word, "-D") || same(word, "--variable"))) {
            if (!script_define(&command->script, arguments[++i])) return misuse("-D takes name=value, not '%s'", next);
            command->script.fills_brackets = true;
        } else if (next && same(word, "-o")) {
            if (script_set(&command->script, arguments[++i])) continue;
            command->has_options = true;
            if (!options_read(&command->daemon, arguments[i]) || !options_need_no_mount(&command->daemon)) {
                buffer_free(&command->daemon.fuse);
                return EXIT_USAGE;
            }
        } else if (command->sql || (word[0] == '-' && !strpbrk(word, " \n"))) {
            return misuse("unexpected argument '%s'", word);
        } else {
            *(command->place ? &command->sql : &command->place) = word;
        }
    }
    if (!command->place) return misuse("sql takes a mount point or a store");
    if (command->sql && command->files.count) return misuse("sql takes SQL or -f, and not both");
    return command->daemon.listen.address ? misuse("sql does not listen; use 'firnfs serve'") : 0;
}

static bool read_script(SqlCommand *command) {
    FOR_EACH (file, command->files) TRY(script_add_file(&command->script, *file));
    return command->files.count || (command->sql ? script_add_text(&command->script, "SQL", text_of(command->sql))
                                                 : script_add_file(&command->script, "-"));
}

int command_sql(int count, char **arguments) {
    Client client = {.format = isatty(STDOUT_FILENO) ? FORMAT_TABLE : FORMAT_CSV};
    SCOPED_ARENA(arena);
    SqlCommand command = {.daemon = {&arena}, .script = {&arena}};
    Script *script = &command.script;
    int status = read_sql_arguments(count, arguments, &client, &command);
    if (status) return status;
    if (client.checks || command.files.count || script->fills_brackets || script->fills_ampersands)
        client.script = script;
    bool ok = (!client.script || read_script(&command)) &&
              client_open(&client, command.place, &command.daemon, command.has_options, true);
    if (ok) {
        ok = client.script          ? (client.checks ? check_script : run_script)(&client, script)
             : command.sql          ? send_sql(&client, command.sql, strlen(command.sql), true)
             : isatty(STDIN_FILENO) ? run_prompt(&client)
                                    : run_input(&client);
        client_close(&client);
    }
    buffer_free(&script->sql);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
