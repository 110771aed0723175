/* The rules of throng.transport/1. */
#include "crew.h"

#include <signal.h>
#include <string.h>
#include <throng/sdk/random.h>
#include <time.h>
#include <unistd.h>

enum { KIB = 1 << 10, MIB = 1 << 20, PROMPT_SECONDS = 20 };
static const double SILENCE_SECONDS = 3; /* a busy machine can stall a sound worker for 1 */

/* Defines the rule NAME, whose workers each run do_NAME. */
#define DRILL(name, ...)                                                                           \
    static void do_##name(worker_t *worker);                                                       \
    static void name(const throng_exam_t *exam) {                                                  \
        crew_run(exam, &(drill_t){.work = do_##name, __VA_ARGS__});                                \
    }                                                                                              \
    static void do_##name(worker_t *worker)

/* Messages */

DRILL(numbers, .processes = 5) {
    if (worker->exam->launcher) {
        worker->meeting.workers = 4;
        worker_expect_refusal(worker, "workers");
        worker->meeting.workers = 5;
    }
    worker_meet(worker);
    const uint32_t bit = 1U << worker->rank;
    REQUIRE(worker->count == 5, "five met, and the count is %u", worker->count);
    REQUIRE(!(atomic_fetch_or(&worker->board->ranks_seen, bit) & bit), "two have rank %u",
            worker->rank);
    REQUIRE(worker->exam->launcher || (worker->index == 0) == (worker->rank == 0),
            "the leader must have rank 0");
    worker_trade(worker);
    worker_trade_with_all(worker, 8);
    worker_part(worker);
}

DRILL(alone, .processes = 1) {
    worker->meeting.listen = NULL;
    worker->meeting.workers = 1;
    worker_meet(worker);
    REQUIRE(worker->count == 1, "the count is %u", worker->count);
    worker_trade(worker);
    worker_part(worker);
}

/* The receiver starts late, so that the sender runs as far ahead as it is allowed to. */
DRILL(order, .processes = 2) {
    worker_meet(worker);
    if (worker->rank == 0) nap(0.05);
    for (uint64_t i = 0; i < 1000 * worker->exam->effort; i++) {
        (worker->rank ? worker_send : worker_receive)(worker, !worker->rank, i % 7 * (i % 2000));
        worker_trade(worker);
    }
    worker_part(worker);
}

DRILL(sizes, .processes = 2) {
    worker_meet(worker);
    worker_trade_with_all(worker, 0);
    for (uint64_t size = 1; size <= MIB; size *= 4)
        for (uint64_t near = size - 1; near <= size + 1; near++)
            worker_trade_with_all(worker, near);
    const uint64_t large = UINT64_C(9) * MIB * throng_min_u32(worker->exam->effort, 250) + 3;
    (worker->rank ? worker_send : worker_receive)(worker, !worker->rank, large);
    worker_trade(worker);
    worker_trade_with_all(worker, 0);
    worker_part(worker);
}

/* Every worker works out the same pattern: from a few legs to all, and of mostly small messages. */
static void plan_round(worker_t *worker, uint64_t seed, uint64_t round) {
    throng_random_t random = throng_random_for(seed, round);
    const uint64_t density = 1 + throng_random_bits(&random) % 4;
    for (uint32_t from = 0; from < worker->count; from++) {
        for (uint32_t to = 0; to < worker->count; to++) {
            if (from == to || throng_random_bits(&random) % 4 >= density) continue;
            const uint64_t bits = throng_random_bits(&random),
                           size = (bits >> 32) % (UINT64_C(1) << (bits % 64 ? bits % 17 : 21));
            if (from == worker->rank) worker_send(worker, to, size);
            if (to == worker->rank) worker_receive(worker, from, size);
        }
    }
}

DRILL(patterns, .processes = 4) {
    worker_meet(worker);
    for (uint64_t round = 0; round < 60 * worker->exam->effort; round++) {
        plan_round(worker, worker->exam->seed, round);
        worker_trade(worker);
    }
    worker_part(worker);
}

/* Parting */

DRILL(parting, .processes = 3) {
    worker_meet(worker);
    if (worker->rank == 0) {
        worker_send(worker, 1, 100);
        worker_send(worker, 2, 300 * KIB);
        worker_trade(worker);
        worker->board->step = 1;
        return worker_part(worker);
    }
    const uint32_t other = 3 - worker->rank;
    nap(0.05);
    worker_receive(worker, 0, worker->rank == 1 ? 100 : 300 * KIB);
    worker_trade(worker);
    await_count(&worker->board->step, 1);
    for (int round = 0; round < 20; round++) {
        nap(0.002);
        worker_send(worker, other, 100);
        worker_receive(worker, other, 100);
        worker_trade(worker);
    }
    worker_part(worker);
}

/* A send may succeed before the news has come, so it goes on until one does not. */
static void trade_with_parted(worker_t *worker, void (*plan)(worker_t *, uint32_t, uint64_t)) {
    worker_meet(worker);
    if (worker->rank == 1) return worker_part(worker);
    const double began = throng_seconds();
    throng_status_t status;
    do plan(worker, 1, MIB);
    while ((status = worker_try_trade(worker)) == THRONG_OK &&
           throng_seconds() - began < PROMPT_SECONDS);
    worker_expect_loss(worker, status, 1);
    worker->board->step = 1;
}

DRILL(awaiting_parted, .processes = 2, .loses = true) { trade_with_parted(worker, worker_receive); }
DRILL(sending_parted, .processes = 2, .loses = true) { trade_with_parted(worker, worker_send); }

/* Losses */

static throng_status_t trade_until_failure(worker_t *worker, uint64_t seed) {
    const double began = throng_seconds();
    throng_status_t status = THRONG_OK;
    for (uint64_t round = 0; status == THRONG_OK; round++) {
        plan_round(worker, seed, round);
        status = worker_try_trade(worker);
        REQUIRE(throng_seconds() - began < PROMPT_SECONDS,
                "worker %u took too long to notice a loss", worker->rank);
    }
    return status;
}

DRILL(stopping, .processes = 3, .loses = true) {
    worker_meet(worker);
    worker_trade_with_all(worker, 8);
    if (++worker->board->ranks_seen == worker->count) worker->board->step = 1;
    await_count(&worker->board->step, 1);
    if (worker->rank != 2) worker_expect_loss(worker, trade_until_failure(worker, 0), 2);
}

static void die_after(long ns) {
    timer_t timer;
    struct sigevent death = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    REQUIRE(timer_create(CLOCK_MONOTONIC, &death, &timer) == 0 &&
                timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = ns}, NULL) == 0,
            "the suite itself could not set a timer");
}

DRILL(kill_one, .processes = 4, .loses = true) {
    const uint64_t seed = worker->exam->seed;
    worker_meet(worker);
    const uint32_t victim = (uint32_t)(seed % worker->count);
    worker->board->step++;
    await_count(&worker->board->step, worker->count);
    if (worker->rank == victim) {
        worker->board->victim = getpid();
        die_after(1 + (long)(throng_mix(seed) % 20000000));
    }
    const throng_status_t status = trade_until_failure(worker, seed);
    while (worker->rank == victim) pause();
    if (!worker->exam->launcher) worker_expect_loss(worker, status, victim);
}

static void kills(const throng_exam_t *exam) {
    throng_exam_t varied = *exam;
    for (uint32_t i = 0; i < (exam->launcher ? 1 : 2 * exam->effort); i++, varied.seed--)
        kill_one(&varied);
}

/* Worker 1 waits only for worker 0, which waits for the frozen one. */
DRILL(freezes, .processes = 3, .silence_seconds = SILENCE_SECONDS) {
    board_t *board = worker->board;
    worker_meet(worker);
    board->step++;
    await_count(&board->step, 3);
    if (worker->rank == 2) {
        board->victim = getpid();
        raise(SIGSTOP);
        board->victim = 0;
        worker_send(worker, 0, 8);
        return worker_expect_loss(worker, worker_try_trade(worker), 2);
    }
    const double began = throng_seconds();
    worker_receive(worker, worker->rank ? 0 : 2, 8);
    if (worker->rank == 0) worker_send(worker, 2, 4 * MIB);
    worker_expect_loss(worker, worker_try_trade(worker), 2);
    REQUIRE(throng_seconds() - began < PROMPT_SECONDS, "it took too long to notice");
    worker_stop(worker);
    if (++board->step == 5) kill(board->victim, SIGCONT);
}

/* Meanwhile the other sends more than anything would hold unasked. */
DRILL(patience, .processes = 2, .silence_seconds = SILENCE_SECONDS) {
    worker_meet(worker);
    if (worker->rank == 0) nap(1.3 * SILENCE_SECONDS);
    for (int i = 0; i < 16; i++) {
        (worker->rank ? worker_send : worker_receive)(worker, !worker->rank, 256 * KIB);
        worker_trade(worker);
    }
    worker_part(worker);
}

/* Meetings */

static void meet_trade_and_part(worker_t *worker) {
    worker_meet(worker);
    worker_trade_with_all(worker, 8);
    worker_part(worker);
}

DRILL(secrets, .processes = 2) {
    if (worker->index) {
        worker_expect_refusal(worker, "secret");
        worker->meeting.secret = "open barley";
        worker_expect_refusal(worker, "secret");
    }
    worker->meeting.secret = "open sesame";
    meet_trade_and_part(worker);
    REQUIRE(worker->index || worker->warnings, "the leader gave no warning");
}

DRILL(latecomers, .processes = 3) {
    if (worker->index == 2) {
        await_count(&worker->board->step, 1);
        worker_expect_refusal(worker, "full");
        worker->board->step = 2;
        return;
    }
    worker->meeting.workers = 2;
    worker_meet(worker);
    if (worker->rank == 0) worker->board->step = 1;
    await_count(&worker->board->step, 2);
    worker_trade_with_all(worker, 8);
    worker_part(worker);
}

static throng_status_t lose_patience(void *context, throng_error_t *err) {
    return (void)context, throng_fail(err, THRONG_E_RUN, "enough");
}

static throng_status_t count_wait(void *context, throng_error_t *err) {
    ((worker_t *)context)->board->step++;
    return (void)err, THRONG_OK;
}

static void wait_in_vain(worker_t *worker) {
    const throng_meeting_t usual = worker->meeting;
    worker->meeting.waiting = lose_patience;
    worker_expect_refusal(worker, "enough");
    worker->meeting.waiting = NULL;
    worker->meeting.wait_seconds = 0.05;
    worker_expect_refusal(worker, "");
    worker->meeting = usual;
}

/* A joiner can come first only where the address is known beforehand. */
DRILL(waits, .processes = 2) {
    board_t *board = worker->board;
    const char *address = worker->exam->address, *port = address ? strrchr(address, ':') : NULL;
    const bool known = address && !(port && strcmp(port, ":0") == 0);
    if (worker->index == 0) {
        wait_in_vain(worker);
        board->listening = 0;
        board->step = 1;
        if (known) await_count(&board->step, 4);
    } else {
        await_count(&board->step, 1);
        if (known) worker->meeting.join = address;
        if (known) wait_in_vain(worker);
        worker->meeting.waiting = count_wait;
    }
    meet_trade_and_part(worker);
}

const rule_t TRANSPORT_RULES[] = {
    {"numbers", "workers get the ranks from 0, and each reaches all the others", numbers},
    {"alone", "one worker meets without an address", alone},
    {"order", "messages arrive in order, however far ahead their sender is", order},
    {"sizes", "messages from empty to large arrive whole and aligned, both ways at once", sizes},
    {"patterns", "random trades, from one-sided to all-to-all, deliver everything", patterns},
    {"parting", "what a worker sent arrives after it parts, and the rest go on", parting},
    {"awaiting_parted", "receiving from a worker that has parted fails", awaiting_parted},
    {"sending_parted", "sending to a worker that has parted fails", sending_parted},
    {"stopping", "a worker that stops without parting is lost", stopping},
    {"kills", "a busy worker that is killed is lost at once, and all name it", kills},
    {0},
};

/* These are not for a transport that leaves its processes to a launcher. */
const rule_t SELF_STARTING_TRANSPORT_RULES[] = {
    {"freezes", "a frozen worker is lost, all name it, and it fails when it wakes", freezes},
    {"patience", "a worker that computes for long is not lost", patience},
    {"secrets", "a wrong secret is refused, and the meeting goes on", secrets},
    {"latecomers", "one too many is told that the meeting is full", latecomers},
    {"waits", "a wait ends in time or when asked to, and a joiner may come first", waits},
    {0},
};
