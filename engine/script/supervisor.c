// Runs one program for the daemon, and ends all that it started.
#include "script/supervisor.h"

#include "engine.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DIRECTORY = 1, MEMORY, PROGRAM }; // the arguments
enum { CANNOT_RUN = 127 };               // as a shell has it

static _Noreturn void give_up(const char *what) {
    perror(what);
    _exit(CANNOT_RUN);
}

// It has a process group of its own, so that its `kill 0` spares the supervisor.
static _Noreturn void become_program(char **arguments) {
    rlim_t memory = strtoull(arguments[MEMORY], NULL, 10);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(LIFELINE);
    if (chdir(arguments[DIRECTORY]) != 0) give_up(arguments[DIRECTORY]);
    if (memory) setrlimit(RLIMIT_DATA, &(struct rlimit){memory, memory}); // fails only if the limit is lower already
    execvp(arguments[PROGRAM], arguments + PROGRAM);
    give_up(arguments[PROGRAM]);
}

// Collects the children that have exited, after waiting for one unless `flags` is WNOHANG. `program` becomes 0 once it
// is among them. Returns whether any child is left.
static bool reap(pid_t *program, int flags) {
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, flags)) > 0) {
        flags = WNOHANG;
        if (pid != *program) continue;
        *program = 0;
        // This fails if the daemon is gone, and then nobody wants to know.
        if (write(LIFELINE, &status, sizeof status) < 0) continue;
    }
    return pid == 0;
}

static pid_t parent_of(const char *pid) {
    char path[PATH_MAX];
    char stat[512];
    snprintf(path, sizeof path, "/proc/%s/stat", pid);
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0) return 0;
    ssize_t size = read(descriptor, stat, sizeof stat - 1);
    close(descriptor);
    stat[size > 0 ? size : 0] = 0;
    const char *after_name = strrchr(stat, ')'); // "pid (name) S ppid ...", where the name may hold anything
    return after_name ? (pid_t)strtol(after_name + strlen(") S"), NULL, 10) : 0;
}

// A child's id cannot pass to another process before it is reaped. Returns whether any could be signalled.
static bool kill_children(void) {
    bool killed = false;
    DIR *all = opendir("/proc");
    if (!all) return false;
    for (const struct dirent *entry; (entry = readdir(all));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && parent_of(entry->d_name) == getpid()) killed |= kill(pid, SIGKILL) == 0;
    }
    closedir(all);
    return killed;
}

static void wait_for_daemon(int exits, pid_t *program) {
    struct pollfd watched[] = {{LIFELINE, POLLIN, 0}, {exits, POLLIN, 0}};
    struct signalfd_siginfo signal;
    while (!watched[0].revents)
        if (poll(watched, 2, -1) > 0 && watched[1].revents && read(exits, &signal, sizeof signal) > 0)
            reap(program, WNOHANG);
}

// The children of each one that dies become the supervisor's, so the tree falls a generation at a time.
static void end_descendants(pid_t *program) {
    if (*program) kill(-*program, SIGKILL); // most of them at once, so that no script goes on to its next command
    bool left = reap(program, WNOHANG);
    while (left && kill_children()) left = reap(program, 0);
}

void firn_supervise_if_asked(int count, char **arguments) {
    if (count <= PROGRAM || strcmp(arguments[0], SUPERVISOR_NAME) != 0) return;
    // Signals that are meant for the daemon, or for all of a service, must not end it before its work is done.
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    int exits = signalfd(-1, &signals, SFD_CLOEXEC);
    if (exits < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) give_up("cannot supervise it");
    pid_t program = fork();
    if (program < 0) give_up("cannot start it");
    if (program == 0) become_program(arguments);
    // These are the program's, and the daemon waits for their end.
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    wait_for_daemon(exits, &program);
    end_descendants(&program);
    _exit(EXIT_SUCCESS);
}
