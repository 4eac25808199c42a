// The command line.
#include "commands.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static const char USAGE[] =
    "Usage: firnfs [-f] [-o OPTION,...] STORE MOUNTPOINT\n"
    "       firnfs unmount MOUNTPOINT\n"
    "       firnfs serve [--listen HOST:PORT] [--cert FILE --key FILE | --insecure] [-o OPTION,...] STORE\n"
    "       firnfs sql [--format csv|tsv|jsonl|table] [-o OPTION,...] MOUNTPOINT|STORE [SQL]\n"
    "       firnfs sql [--check] [-D NAME=VALUE]... -f FILE... MOUNTPOINT|STORE\n"
    "       firnfs status [--json] [--check] MOUNTPOINT|STORE\n"
    "       firnfs backup MOUNTPOINT DEST     copy the live store\n"
    "       firnfs export MOUNTPOINT DEST     write the move to Snowflake\n"
    "       firnfs check STORE\n\n"
    "Snowflake's streams, tasks and dynamic tables as a file system.\n"
    "STORE is a directory, created if needed. serve takes Snowflake's drivers, and needs no FUSE.\n\n"
    "  -f                  stay in the foreground, and write the log to stderr\n"
    "  -o clock=manual     time moves only when MOUNTPOINT/ctl is told to move it\n"
    "  -o sync=normal      commits survive a crash of firnfs, but not a loss of power\n"
    "  -o map=URL=FOLDER   a cloud URL in SQL stands for a local folder\n"
    "  -o listen=HOST:PORT a mount serves drivers too; also cert=FILE, key=FILE and insecure\n"
    "  -o session_timeout=SECONDS  after which a driver's unused session ends\n"
    "  -o safe_csv         cells that a spreadsheet would run as formulas get an apostrophe\n"
    "  -o count_calls      MOUNTPOINT/metrics counts the calls of each built-in function\n"
    "  -o segment_rows=N   for tests: a table's segments get at most N rows, from 2 to 16384\n"
    "  -o ro, allow_other, auto_unmount and the other options of FUSE\n"
    "  -h, --help          show this text\n"
    "  -V, --version       show the version\n\n"
    "Once mounted, MOUNTPOINT/README describes the files.\n";

static void say(const char *format, va_list args) PRINTF(1, 0);
static void say(const char *format, va_list args) {
    fputs("firnfs: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
}

int complain(const char *format, ...) {
    va_list args;
    va_start(args, format);
    say(format, args);
    va_end(args);
    return EXIT_FAILURE;
}

int misuse(const char *format, ...) {
    va_list args;
    va_start(args, format);
    say(format, args);
    va_end(args);
    fputs("Try 'firnfs --help'.\n", stderr);
    return EXIT_USAGE;
}

int open_in_mount(const char *mountpoint, const char *name) {
    SCOPED_ARENA(arena);
    int descriptor = access(arena_printf(&arena, "%s/.client", mountpoint), F_OK) == 0
                         ? open(arena_printf(&arena, "%s/%s", mountpoint, name), O_RDONLY | O_CLOEXEC)
                         : -1;
    if (descriptor < 0) complain("%s: %s", mountpoint, errno == ENOENT ? "not a firnfs mount" : strerror(errno));
    return descriptor;
}

bool copy_to_stdout(int descriptor) {
    char bytes[1 << 16];
    for (ssize_t size; (size = read(descriptor, bytes, sizeof bytes));)
        if (size < 0 || fwrite(bytes, 1, (size_t)size, stdout) != (size_t)size) return !complain("%s", strerror(errno));
    return fflush(stdout) == 0 || !complain("%s", strerror(errno));
}

static void print_fault(void *count, const char *fault) {
    ++*(int *)count;
    complain("%s", fault);
}

static int command_check(int count, char **arguments) {
    Error error;
    int faults = 0;
    if (count != 1) return misuse("check takes a store");
    if (!firn_check(arguments[0], print_fault, &faults, &error)) return complain("%s: %s", arguments[0], error.message);
    return faults ? complain("%s: the store is damaged: %d fault(s)", arguments[0], faults) : puts("ok") < 0;
}

static bool is_either(const char *argument, const char *one, const char *other) {
    return strcmp(argument, one) == 0 || strcmp(argument, other) == 0;
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        int (*run)(int, char **);
    } commands[] = {{"unmount", command_unmount}, {"sql", command_sql},       {"status", command_status},
                    {"check", command_check},     {"backup", command_backup}, {"export", command_export},
                    {"serve", command_serve}};
    firn_supervise_if_asked(count, arguments);
    if (count < 2) {
        fputs(USAGE, stderr);
        return EXIT_USAGE;
    }
    for (int i = 1; i < MIN(count, 3); i++) {
        if (is_either(arguments[i], "-h", "--help")) return fputs(USAGE, stdout) < 0;
        if (is_either(arguments[i], "-V", "--version")) return puts("firnfs " FIRNFS_VERSION) < 0;
    }
    for (int i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(arguments[1], commands[i].name) == 0) return commands[i].run(count - 2, arguments + 2);
    return command_mount(count - 1, arguments + 1);
}
