// Starts a child process, limits it, talks to it and ends it.
#include "pipeline/script/child.h"

#include "base/value/json.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PIECE = 1 << 16, SAID_KEPT = 600, CHECK_MILLISECONDS = 20 };

static bool is_installed(Arena *arena, const char *program) {
    const char *path = getenv("PATH");
    if (strchr(program, '/')) return access(program, X_OK) == 0;
    for (char *rest = arena_text(arena, path ? path : "/usr/bin:/bin"); rest;)
        if (access(arena_printf(arena, "%s/%s", strsep(&rest, ":"), program), X_OK) == 0) return true;
    return false;
}

// The supervisor enters the directory. Done between fork and exec in the daemon, entering the mount could deadlock it.
static TextList command_line(Arena *arena, const Launch *launch) {
    const char *const start[] = {SUPERVISOR_NAME, launch->directory,
                                 arena_printf(arena, "%lld", (long long)launch->memory)};
    TextList argv = {0};
    for (int i = 0; i < COUNT_OF(start); i++) PUSH(arena, argv, start[i]);
    FOR_EACH (rule, launch->confinement) PUSH(arena, argv, *rule);
    PUSH(arena, argv, "--");
    FOR_EACH (argument, launch->argv) PUSH(arena, argv, *argument);
    PUSH(arena, argv, NULL);
    return argv;
}

static int spawn(Arena *arena, const Launch *launch, int channel, int output, int lifeline, int *pid) {
    TextList environment = launch->environment;
    for (char **variable = environ; *variable; variable++) {
        bool overridden = false;
        FOR_EACH (given, launch->environment) overridden |= strncmp(*given, *variable, strcspn(*given, "=") + 1) == 0;
        if (!overridden) PUSH(arena, environment, *variable);
    }
    PUSH(arena, environment, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, launch->stdout_to_channel ? channel : output, STDOUT_FILENO);
    if (!launch->stdout_to_channel) posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, lifeline, LIFELINE);
    posix_spawn_file_actions_addclosefrom_np(&actions, LIFELINE + 1);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    int status = posix_spawn(pid, "/proc/self/exe", &actions, &attributes,
                             (char *const *)command_line(arena, launch).items, (char *const *)environment.items);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return status;
}

static bool make_sockets(int ends[2]) {
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
}

bool child_start(Job *job, const Launch *launch, Child *child) {
    int channel[2] = {-1, -1};
    int output[2] = {-1, -1};
    int lifeline[2] = {-1, -1};
    *child = (Child){.channel = -1, .output = -1};
    child->patience = launch->confinement.count ? CONFINED_MINUTES * MINUTE : NEVER;
    if (!is_installed(job->arena, launch->argv.items[0]))
        return FAIL(job->error, ENOENT, "its runtime, %s, is not installed: install the package %s",
                    launch->argv.items[0], launch->package);
    bool ok = launch->stdout_to_channel ? pipe2(channel, O_CLOEXEC) == 0 : make_sockets(channel);
    ok = ok && pipe2(output, O_CLOEXEC) == 0 && make_sockets(lifeline);
    if (ok) errno = spawn(job->arena, launch, channel[1], output[1], lifeline[1], &child->supervisor);
    ok = ok && !errno;
    if (!ok) {
        error_from_errno(job->error, "start its process");
        close_at(&lifeline[0]);
    }
    child->channel = channel[0];
    child->output = output[0];
    child->lifeline = ok ? lifeline[0] : -1;
    close_at(&channel[1]);
    close_at(&output[1]);
    close_at(&lifeline[1]);
    return ok;
}

static bool read_into(int *descriptor, Buffer *buffer) {
    ssize_t size = read(*descriptor, buffer_reserve(buffer, PIECE), PIECE);
    if (size > 0) {
        buffer->size += (size_t)size;
        return true;
    }
    close(*descriptor);
    *descriptor = -1;
    return false;
}

static bool has_exited(const Child *child) {
    return poll(&(struct pollfd){child->lifeline, POLLIN, 0}, 1, 0) > 0;
}

// Whether anything came within the time.
static bool listen_to(Child *child, int milliseconds) {
    struct pollfd watched[] = {{child->channel, POLLIN, 0}, {child->output, POLLIN, 0}};
    if (poll(watched, 2, milliseconds) <= 0) return false;
    if (watched[0].revents) read_into(&child->channel, &child->received);
    if (watched[1].revents && read_into(&child->output, &child->said) && child->said.size > SAID_KEPT)
        buffer_drop(&child->said, child->said.size - SAID_KEPT);
    return true;
}

static bool may_go_on(Job *job, const Child *child) {
    TRY(waiter_check(job->waiter, job->error));
    return child->patience > 0 ||
           JOB_FAIL(job, NOWHERE, "its process ran for longer than the limit of %d minutes", CONFINED_MINUTES);
}

// Takes the time since `*since` from the patience for the child.
static bool keep_waiting(Job *job, Child *child, int64_t *since) {
    int64_t now = clock_now(&job->firn->clock);
    if (child->patience != NEVER && now > *since) child->patience -= now - *since;
    *since = now;
    return may_go_on(job, child);
}

Step child_receive(Job *job, Child *child) {
    int64_t since = clock_now(&job->firn->clock);
    for (size_t before = child->received.size; child->received.size == before;) {
        bool ended = child->channel < 0 || (!listen_to(child, CHECK_MILLISECONDS) && has_exited(child));
        TRY(keep_waiting(job, child, &since));
        if (ended) return STEP_END;
    }
    return child->received.size <= LONGEST_VALUE
               ? STEP_ROW
               : FAIL(job->error, EFBIG, "its process wrote more than the limit of %d bytes", LONGEST_VALUE);
}

void child_send(Job *job, Child *child, Text line) {
    int64_t since = clock_now(&job->firn->clock);
    while (line.size && keep_waiting(job, child, &since)) {
        ssize_t size = send(child->channel, line.data, line.size, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (size > 0)
            line = text_from(line, (size_t)size);
        else if (errno != EAGAIN || !waiter_sleep(job->waiter, time_steady() + MILLISECOND, job->error))
            return;
    }
}

Step child_receive_json(Job *job, Child *child, Arena *arena, Text *out) {
    const char *end;
    size_t searched = 0;
    while (!(end = memchr(text_in(&child->received).data + searched, '\n', child->received.size - searched))) {
        searched = child->received.size;
        Step step = child_receive(job, child);
        if (step != STEP_ROW) return step;
    }
    Text line = {child->received.data, (size_t)(end - child->received.data)};
    TRY((utf8_valid_prefix(line) == line.size || JOB_FAIL(job, NOWHERE, "its process sent text that is not UTF-8")) &&
        json_parse(arena, line, out, job->error));
    if (!json_is(*out, JSON_OBJECT)) return JOB_FAIL(job, NOWHERE, "its process sent a message that is not an object");
    *out = text_copy(arena, *out);
    buffer_drop(&child->received, line.size + 1);
    return STEP_ROW;
}

int child_finish(Job *job, Child *child, bool patient) {
    assert(child->supervisor > 0);
    Ending ending = {0};
    int64_t since = clock_now(&job->firn->clock);
    while (patient && !has_exited(child) && keep_waiting(job, child, &since)) listen_to(child, 1);
    shutdown(child->lifeline, SHUT_WR);
    while (waitpid(child->supervisor, &ending.status, 0) < 0 && errno == EINTR) continue;
    // The supervisor's own status stands if it did not live to send the child's.
    recv(child->lifeline, &ending, sizeof ending, MSG_DONTWAIT);
    close(child->lifeline);
    child->supervisor = 0;
    for (int i = 0; i < 64 && listen_to(child, 0);) i++;
    child->excess = ending.excess;
    return ending.status;
}

void child_free(Child *child) {
    assert(!child->supervisor); // it never started, or it is finished
    close_at(&child->channel);
    close_at(&child->output);
    buffer_free(&child->received);
    buffer_free(&child->said);
}

bool child_fail(Job *job, Child *child, int status) {
    TRY(may_go_on(job, child));
    if (child->excess == TOO_MUCH_MEMORY)
        return JOB_FAIL(job, NOWHERE, "its process used more memory than the size of its warehouse allows");
    if (child->excess == TOO_MANY_THREADS)
        return JOB_FAIL(job, NOWHERE, "its process started more than the limit of %d threads", CONFINED_THREADS);
    Text last = text_trim(text_in(&child->said));
    SCOPED_BUFFER(said);
    if (utf8_valid_prefix(last) == last.size)
        buffer_add(&said, last.data, last.size);
    else
        text_print_line(&said, last);
    return JOB_FAIL(
        job, NOWHERE, "its process %s %d%s%s", WIFSIGNALED(status) ? "was killed by signal" : "exited with status",
        WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status), said.size ? ": " : "", buffer_string(&said));
}
