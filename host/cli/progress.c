#include "cli/cli.h"
#include "platform.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_MAX = 40, BAR_MIN = 10, MINUTE = 60, HOUR = 3600, DAY = 86400 };
static const double REDRAW_SECONDS = 0.1;

void progress_init(progress_t *progress) {
    const char *terminal = getenv("TERM");
    *progress = (progress_t){.wanted = isatty(STDERR_FILENO) &&
                                       !(terminal && strcmp(terminal, "dumb") == 0)};
    progress->began = progress->drawn = platform_seconds();
}

static void format_duration(char *out, size_t size, double seconds) {
    const int whole = seconds < DAY ? (int)(seconds + 0.5) : 0;
    if (seconds >= DAY)
        snprintf(out, size, "%.3g days", seconds / DAY);
    else if (whole >= HOUR)
        snprintf(out, size, "%d:%02d:%02d", whole / HOUR, whole % HOUR / MINUTE, whole % MINUTE);
    else
        snprintf(out, size, "%d:%02d", whole / MINUTE, whole % MINUTE);
}

static int terminal_width(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

void progress_update(progress_t *progress, const throng_clock_t *clock) {
    if (!progress->wanted) return;
    const double now = platform_seconds();
    if (now - progress->drawn < REDRAW_SECONDS) return;
    progress->drawn = now;
    progress->showing = true;

    const double rate = (double)clock->tick / (now - progress->began);
    char left[32], words[128], bar[BAR_MAX + 4] = "";
    format_duration(left, sizeof left, (double)(clock->last_tick - clock->tick) / rate);
    const int length =
        snprintf(words, sizeof words, "tick %" PRIu64 " of %" PRIu64 "  %.*f ticks/s  %s left",
                 clock->tick, clock->last_tick, rate < 1 ? 3 : rate < 100, rate, left);

    /* A line that reached the last column would wrap, and could not be redrawn. */
    const int width = terminal_width() - 1, room = width - length - 3,
              cells = room < BAR_MAX ? room : BAR_MAX;
    if (cells >= BAR_MIN) {
        snprintf(bar, sizeof bar, "[%*s] ", cells, "");
        memset(bar + 1, '#', (size_t)((double)clock->tick / (double)clock->last_tick * cells));
    }
    fprintf(stderr, "\r%s%.*s\033[K", bar, width, words);
}

void progress_fini(progress_t *progress) {
    if (progress->showing) fputs("\r\033[K", stderr);
    progress->showing = false;
}
