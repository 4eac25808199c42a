// `firnfs serve`, and the short-lived daemon of `firnfs sql STORE`.
#include "serve.h"

#include "commands.h"
#include "local.h"

#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_TAKEN = 3 };

static int serve(const DaemonOptions *options) {
    Error error;
    const char *store = options->engine.directory;
    daemon_prepare();
    Firn *firn = firn_open(&options->engine, &error);
    if (!firn) return complain("%s: %s", store, error.message);
    Local *local = local_start(firn, store, -1);
    firn_start(firn); // before any client comes, so that `settle` knows of what is due
    FirnServer *server = firn_serve(firn, &options->listen, &error);
    if (server) {
        fprintf(stderr, "firnfs: serving; %s/connection.json says how to connect\n", store);
    } else {
        complain("%s", error.message);
        kill(getpid(), SIGTERM);
    }
    int status = server ? EXIT_SUCCESS : EXIT_FAILURE;
    local_run(local);
    firn_server_stop(server);
    firn_close(firn);
    local_free(local);
    return status;
}

static bool read_arguments(DaemonOptions *options, int count, char **arguments) {
    static const struct option known[] = {{"listen", required_argument, NULL, 'l'},
                                          {"cert", required_argument, NULL, 'c'},
                                          {"key", required_argument, NULL, 'k'},
                                          {"insecure", no_argument, NULL, 'i'},
                                          {0}};
    FirnListen *listen = &options->listen;
    opterr = 0;
    for (int letter; (letter = getopt_long(count, arguments, "o:f", known, NULL)) != -1;) {
        if (letter == '?') return !misuse("unexpected argument '%s', or it lacks its value", arguments[optind - 1]);
        if (letter == 'o') TRY(options_read(options, optarg));
        if (letter == 'l') listen->address = optarg;
        if (letter == 'c') listen->certificate = optarg;
        if (letter == 'k') listen->key = optarg;
        listen->insecure |= letter == 'i';
    }
    if (optind != count - 1) return !misuse("serve takes one store");
    options->engine.directory = absolute_path(options->arena, arguments[optind]);
    return options_need_no_mount(options);
}

int command_serve(int count, char **arguments) {
    SCOPED_ARENA(arena);
    DaemonOptions options = {&arena, .engine.log_to_stderr = true, .listen.address = "127.0.0.1:0"};
    int status = read_arguments(&options, count + 1, arguments - 1) ? serve(&options) : EXIT_USAGE; // getopt skips one
    buffer_free(&options.fuse);
    return status;
}

// Schedules do not run, since the store is open only for a moment. What its clients have set going is waited for.
static int serve_briefly(const DaemonOptions *options, int first) {
    Error error;
    daemon_prepare();
    Firn *firn = firn_open(&options->engine, &error);
    if (!firn) return error.code == EBUSY ? EXIT_TAKEN : complain("%s: %s", options->engine.directory, error.message);
    setsid();
    detach_from_terminal();
    Local *local = local_start(firn, options->engine.directory, first);
    local_run(local);
    firn_settle(firn);
    firn_close(firn);
    local_free(local);
    return EXIT_SUCCESS;
}

int serve_for_client(const DaemonOptions *options, bool *taken) {
    int ends[2], status = 0;
    pid_t child = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (child < 0) {
        complain("cannot start: %s", strerror(errno));
        return -1;
    }
    if (child == 0) {
        // A descriptor kept from the caller would keep its pipes open.
        int kept = dup3(ends[1], STDERR_FILENO + 1, O_CLOEXEC) < 0 ? ends[1] : STDERR_FILENO + 1;
        closefrom(kept + 1);
        exit(serve_briefly(options, kept));
    }
    close(ends[1]);
    if (recv(ends[0], &(char){0}, 1, 0) == 1) return ends[0];
    close(ends[0]);
    *taken = waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == EXIT_TAKEN;
    return -1;
}
