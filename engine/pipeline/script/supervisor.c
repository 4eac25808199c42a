// Runs one program for the daemon, and ends all that it started.
#include "pipeline/script/supervisor.h"

#include "engine.h"
#include "pipeline/script/confinement.h"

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

enum { DIRECTORY = 1, MEMORY, RULES }; // the arguments
enum { CANNOT_RUN = 127 };             // as a shell has it
enum { WATCH_MILLISECONDS = 10 };

typedef struct {
    const char *directory;
    rlim_t memory;
    char **rules, **argv;
    int rule_count;
    pid_t pid; // 0 once it is reaped
    Excess excess;
} Program;

static _Noreturn void give_up(const char *what) {
    perror(what);
    _exit(CANNOT_RUN);
}

static void lower_limit(int resource, rlim_t most) {
    setrlimit(resource, &(struct rlimit){most, most}); // fails only if the limit is lower already
}

static _Noreturn void become_confined(const Program *program) {
    lower_limit(RLIMIT_CPU, (rlim_t)CONFINED_MINUTES * 60);
    const char *problem = confinement_enter(program->rules, program->rule_count);
    if (problem) give_up(problem);
    // This counts what is reserved and never used, such as most of each thread's stack. So it only refuses at once
    // what is far too much, and watch() does the rest. It comes last, since this process may already
    // have reserved more, as under a sanitizer, and could then allocate nothing.
    lower_limit(RLIMIT_DATA, 2 * program->memory);
    execve(program->argv[0], program->argv, (char *[]){NULL});
    give_up(program->argv[0]);
}

// It has a process group of its own, so that its `kill 0` spares the supervisor.
static _Noreturn void become_program(const Program *program) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(LIFELINE);
    if (chdir(program->directory) != 0) give_up(program->directory);
    if (program->rule_count) become_confined(program);
    if (program->memory) lower_limit(RLIMIT_DATA, program->memory);
    execvp(program->argv[0], program->argv);
    give_up(program->argv[0]);
}

// Collects the children that have exited, after waiting for one unless `flags` is WNOHANG. Returns
// whether any child is left.
static bool reap(Program *program, int flags) {
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, flags)) > 0) {
        flags = WNOHANG;
        if (pid != program->pid) continue;
        program->pid = 0;
        Ending ending = {status, program->excess};
        // This fails if the daemon is gone, and then nobody wants to know.
        if (write(LIFELINE, &ending, sizeof ending) < 0) continue;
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

// The kernel escapes a newline in the one part of the status that the process chooses, which is its name.
static rlim_t figure_in(const char *status, const char *label) {
    const char *line = strstr(status, label);
    return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

// Kills a confined program that is over its limits.
static void watch(Program *program) {
    char path[PATH_MAX];
    char status[1 << 14];
    snprintf(path, sizeof path, "/proc/%d/status", program->pid);
    int descriptor = open(path, O_RDONLY);
    ssize_t size = read(descriptor, status, sizeof status - 1);
    close(descriptor);
    status[size > 0 ? size : 0] = 0;
    rlim_t kilobytes = figure_in(status, "\nRssAnon:") + figure_in(status, "\nVmSwap:") + figure_in(status, "\nVmPTE:");
    if (kilobytes > program->memory >> 10) program->excess = TOO_MUCH_MEMORY;
    if (figure_in(status, "\nThreads:") > CONFINED_THREADS) program->excess = TOO_MANY_THREADS;
    // No memory is shown once the first thread has exited, so the others must not go on without it.
    if (program->excess || !kilobytes) kill(program->pid, SIGKILL);
}

static void wait_for_daemon(int exits, Program *program) {
    struct pollfd watched[] = {{LIFELINE, POLLIN, 0}, {exits, POLLIN, 0}};
    struct signalfd_siginfo signal;
    while (!watched[0].revents) {
        bool watching = program->rule_count && program->pid;
        if (watching) watch(program);
        if (poll(watched, 2, watching ? WATCH_MILLISECONDS : -1) <= 0) continue;
        if (watched[1].revents && read(exits, &signal, sizeof signal) > 0) reap(program, WNOHANG);
    }
}

// The children of each one that dies become the supervisor's, so the tree falls a generation at a time.
static void end_descendants(Program *program) {
    // Most of them at once, so that no script goes on to its next command.
    if (program->pid) kill(-program->pid, SIGKILL);
    bool left = reap(program, WNOHANG);
    while (left && kill_children()) left = reap(program, 0);
}

void firn_supervise_if_asked(int count, char **arguments) {
    if (count <= RULES || strcmp(arguments[0], SUPERVISOR_NAME) != 0) return;
    Program program = {arguments[DIRECTORY], strtoull(arguments[MEMORY], NULL, 10), arguments + RULES};
    while (strcmp(program.rules[program.rule_count], "--") != 0) program.rule_count++;
    program.argv = program.rules + program.rule_count + 1;
    // Signals that are meant for the daemon, or for all of a service, must not end it before its work is done.
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    int exits = signalfd(-1, &signals, SFD_CLOEXEC);
    if (exits < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) give_up("cannot supervise it");
    program.pid = fork();
    if (program.pid < 0) give_up("cannot start it");
    if (program.pid == 0) become_program(&program);
    // These are the program's, and the daemon waits for their end.
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    wait_for_daemon(exits, &program);
    end_descendants(&program);
    _exit(EXIT_SUCCESS);
}
