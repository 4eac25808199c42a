// A thread that draws the time and the rows so far.
#include "progress.h"
#include "channel.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define QUIET_FOR SECOND
#define REDRAW_AFTER (200 * MILLISECOND)
#define WIPE "\r\033[K"

static void ask_for_rows(Progress *progress) {
    int64_t rows = 0;
    if (progress->is_socket)
        send(progress->channel, &rows, sizeof rows, MSG_NOSIGNAL | MSG_DONTWAIT);
    else if (ioctl(progress->channel, CHANNEL_PROGRESS, &rows) == 0)
        progress->rows = rows;
}

static void *draw(void *context) {
    Progress *progress = context;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL); // Ctrl-C must reach the thread whose call it is to cancel
    int64_t started = time_steady();
    bool drawn = false;
    while (waiter_sleep(&progress->waiter, time_steady() + (drawn ? REDRAW_AFTER : QUIET_FOR), &(Error){0})) {
        ask_for_rows(progress);
        int64_t rows = progress->rows;
        fprintf(stderr, WIPE "running for %.0f s", (double)(time_steady() - started) / SECOND);
        if (rows) fprintf(stderr, ", %" PRId64 " rows so far", rows);
        drawn = true;
    }
    if (drawn) fputs(WIPE, stderr);
    return NULL;
}

void progress_start(Progress *progress) {
    if (!isatty(STDERR_FILENO)) return;
    progress->rows = 0;
    waiter_init(&progress->waiter);
    progress->running = thread_start(&progress->thread, draw, progress);
}

void progress_stop(Progress *progress) {
    if (!progress->running) return;
    waiter_cancel(&progress->waiter, "the work has ended");
    pthread_join(progress->thread, NULL);
    waiter_destroy(&progress->waiter);
    progress->running = false;
}
