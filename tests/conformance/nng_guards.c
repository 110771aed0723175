/* What the nng transport refuses. A caller here speaks its frames by hand, as its manual has them.
 */
#include "transport/crew.h"

#include <dlfcn.h>
#include <gnutls/gnutls.h>

#include <gnutls/crypto.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <xxhash.h>

#define SOCKET "guards.sock"

enum { HELLO = 0x474e5254, REFUSED, CHALLENGE, PROOF, WELCOME, ROSTER };
enum { BEAT = 1, MESSAGE, OFFER, GO, PIECE, PARTED, LOST };
enum { JOINING = THRONG_WORKERS_MAX, MIB = 1 << 20, URL_BYTES = 128 };

typedef struct header {
    uint32_t kind, size;
    uint64_t number;
} header_t;

typedef struct frame {
    header_t header;
    char body[1024];
} frame_t;

typedef struct claim {
    uint32_t kind;
    struct {
        char version[32], nonce[32];
        uint32_t rank;
        char url[URL_BYTES];
    } hello;
    char challenge[32], token[32];
} claim_t;

static int call(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%.107s", path);
    const int line = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(connect(line, (struct sockaddr *)&address, sizeof address) == 0, "cannot call %s",
            path);
    return line;
}

static int call_leader(const worker_t *worker) {
    await_count(&worker->board->listening, 1);
    return call(SOCKET);
}

/* A null body leaves the header's promise unkept. */
static void say(int line, header_t header, const void *body) {
    send(line, &header, sizeof header, MSG_NOSIGNAL);
    if (body) send(line, body, header.size, MSG_NOSIGNAL);
}

static frame_t hear(int line, uint32_t kind) {
    frame_t frame = {0};
    do {
        REQUIRE(recv(line, &frame, sizeof frame.header, MSG_WAITALL) == sizeof frame.header,
                "it hung up before a frame of kind %x", kind);
    } while (frame.header.kind == BEAT);
    const uint32_t size = frame.header.size;
    REQUIRE(size < sizeof frame.body &&
                (!size || recv(line, frame.body, size, MSG_WAITALL) == size),
            "it sent a broken frame");
    REQUIRE(frame.header.kind == kind, "it sent kind %x, not %x: %s", frame.header.kind, kind,
            frame.body);
    return frame;
}

static void expect_refusal(int line, const char *words) {
    const frame_t frame = hear(line, REFUSED);
    REQUIRE(strstr(frame.body, words), "it should say '%s', and said: %s", words, frame.body);
    close(line);
}

static void greet(int line, claim_t *claim) {
    say(line, (header_t){HELLO, sizeof claim->hello, 1}, &claim->hello);
    memcpy(claim->challenge, hear(line, CHALLENGE).body, sizeof claim->challenge);
}

static void prove(int line, const claim_t *claim) {
    const uint64_t silence_us = claim->kind == WELCOME ? 60000000 : 0;
    char key[32], proof[32];
    gnutls_hash_fast(GNUTLS_DIG_SHA256, "", 0, key);
    gnutls_hmac_fast(GNUTLS_MAC_SHA256, key, sizeof key, claim, sizeof *claim, proof);
    say(line, (header_t){claim->kind, sizeof proof, silence_us}, proof);
}

static claim_t claim_of(uint32_t rank) {
    return (claim_t){PROOF, .hello = {THRONG_VERSION, .rank = rank}};
}

static int admitted(int line, claim_t claim) {
    greet(line, &claim);
    prove(line, &claim);
    hear(line, WELCOME);
    return line;
}

static void meet_trade_and_part(worker_t *worker) {
    worker_meet(worker);
    worker_trade_with_all(worker, 8);
    worker_part(worker);
}

static void pester(const worker_t *worker) {
    claim_t claim = claim_of(JOINING);
    int line;
    say(line = call_leader(worker), (header_t){HELLO, sizeof claim.hello, 2}, &claim.hello);
    expect_refusal(line, "(protocol 2); run one version");
    say(line = call_leader(worker), (header_t){HELLO, 6, 1}, "9.9\n9");
    expect_refusal(line, "of 9.9?9 (protocol 1); run one version");
    say(line = call_leader(worker), (header_t){__builtin_bswap32(HELLO), 0, 0}, NULL);
    expect_refusal(line, "not Throng's protocol");
    say(line = call_leader(worker), (header_t){HELLO, 32, 1}, &claim.hello);
    expect_refusal(line, "malformed");
    say(line = call_leader(worker), (header_t){HELLO, UINT32_MAX, 1}, NULL);
    expect_refusal(line, "not Throng's protocol");
    send(line = call_leader(worker), "GET / HTTP/1.1\r\n\r\n", 18, MSG_NOSIGNAL);
    expect_refusal(line, "not Throng's protocol");

    greet(line = call_leader(worker), &claim);
    say(line, (header_t){MESSAGE, 32, 0}, &claim);
    expect_refusal(line, "not Throng's protocol");
    greet(line = call_leader(worker), &(claim_t){.hello = claim.hello});
    prove(line, &claim); /* which answers the challenge before */
    expect_refusal(line, "the secrets differ");
}

static void do_strangers(worker_t *worker) {
    if (worker->index) {
        pester(worker);
        for (int silent = 0; silent < 80; silent++) call_leader(worker);
    }
    meet_trade_and_part(worker);
    REQUIRE(worker->index || worker->warnings >= 8, "it gave %u warnings", worker->warnings);
}

static throng_status_t tell_warnings(void *context, throng_error_t *err) {
    worker_t *worker = context;
    worker->board->step = worker->warnings;
    return (void)err, THRONG_OK;
}

static void do_vacancies(worker_t *worker) {
    if (worker->index == 0) worker->meeting.waiting = tell_warnings;
    if (worker->index == 1) close(admitted(call_leader(worker), claim_of(JOINING)));
    if (worker->index) await_count(&worker->board->step, 1);
    meet_trade_and_part(worker);
}

static int welcome(int door, claim_t *claim, bool truly) {
    const int line = accept(door, NULL, NULL);
    *claim = (claim_t){WELCOME, .challenge = "so?"};
    memcpy(&claim->hello, hear(line, HELLO).body, sizeof claim->hello);
    say(line, (header_t){CHALLENGE, sizeof claim->challenge, 0}, claim->challenge);
    const frame_t proof = hear(line, PROOF);
    if (truly) return prove(line, claim), line;
    say(line, (header_t){WELCOME, proof.header.size, 60000000}, proof.body);
    return line;
}

/* Here the leader speaks by hand too, and so does worker 2. */
static void do_tokens(worker_t *worker) {
    if (worker->index) {
        worker->meeting.join = "ipc://" SOCKET;
        worker_expect_refusal(worker, "does not know the secret");
        worker_meet(worker);
        worker_part(worker);
        worker->board->step = 1;
        return;
    }
    const struct sockaddr_un address = {AF_UNIX, SOCKET};
    const int door = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(!bind(door, (const struct sockaddr *)&address, sizeof address) && !listen(door, 8),
            "cannot listen");
    claim_t joiner, claim = claim_of(2);
    welcome(door, &joiner, false);
    int leader = welcome(door, &joiner, true), line;
    const char roster[32 + 2 * URL_BYTES] = "a token", *path = joiner.hello.url + strlen("ipc://");
    say(leader, (header_t){ROSTER, sizeof roster, 1}, roster);
    struct stat status;
    REQUIRE(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600, "others may use %s", path);

    greet(line = call(path), &claim);
    prove(line, &claim);
    expect_refusal(line, "another meeting");
    memcpy(claim.token, roster, sizeof claim.token);
    hear(line = admitted(call(path), claim), PARTED);
    hear(leader, PARTED);
    close(line);
    close(leader);
    await_count(&worker->board->step, 1);
    REQUIRE(stat(path, &status) != 0, "%s was left behind", path);
    unlink(SOCKET);
}

static const header_t MALFORMED[][2] = {
    {{99, 0, 0}},
    {{HELLO, 0, 1}},
    {{ROSTER, 32 + URL_BYTES, 1}},
    {{BEAT, 1, 0}},
    {{MESSAGE, UINT32_MAX, 0}},
    {{MESSAGE, MIB / 2, 0}, {MESSAGE, MIB / 2, 0}},
    {{OFFER, 0, THRONG_MESSAGE_BYTES_MAX + 1}},
    {{OFFER, 0, 8}, {OFFER, 0, 8}},
    {{OFFER, 0, 8}, {PIECE, 8, 0}},
    {{PIECE, 8, 0}},
    {{GO, 0, 0}},
    {{LOST, 0, THRONG_WORKERS_MAX}},
};

/* The leader meets anew each time, and asks for nothing. */
static void do_frames(worker_t *worker) {
    static char zeros[MIB];
    for (uint32_t i = 0; i < THRONG_COUNT(MALFORMED); i++) {
        exam_note("case %u", i);
        if (worker->index == 0) {
            throng_status_t status;
            worker_meet(worker);
            while ((status = worker_try_trade(worker)) == THRONG_OK) nap(0.001);
            worker_expect_loss(worker, status, 1);
            REQUIRE(strstr(worker->err.message, "malformed"), "%u: %s", i, worker->err.message);
            continue;
        }
        await_count(&worker->board->listening, i + 1);
        const int line = admitted(call_leader(worker), claim_of(JOINING));
        hear(line, ROSTER);
        for (const header_t *header = MALFORMED[i]; header < MALFORMED[i] + 2 && header->kind;
             header++)
            say(line, *header, header->size <= MIB ? zeros : NULL);
        while (recv(line, zeros, 0x1000, 0) > 0) continue;
        close(line);
    }
}

static int call_port(const worker_t *worker) {
    const struct sockaddr_in address = {
        AF_INET, htons((uint16_t)strtol(strrchr(worker->board->address, ':') + 1, NULL, 10)),
        .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int line = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(connect(line, (const struct sockaddr *)&address, sizeof address) == 0, "cannot call");
    return line;
}

/* A sound message is followed by a damaged one, a damaged piece, or the piece of a damaged offer.
 */
static void do_damage(worker_t *worker) {
    const uint64_t sum = XXH3_64bits_withSeed("one word", 8, 8);
    for (uint32_t i = 0; i < 3; i++) {
        if (worker->index == 0) {
            worker->meeting.listen = "tcp://127.0.0.1:0";
            worker_meet(worker);
            throng_leg_t legs[2] = {[1].flags = THRONG_RECEIVES};
            REQUIRE(worker->transport->trade(worker->self, legs, &worker->err) == THRONG_OK, "%s",
                    worker->err.message);
            worker->board->step++;
            worker->legs[1].flags = THRONG_RECEIVES;
            worker_expect_loss(worker, worker_try_trade(worker), 1);
            REQUIRE(strstr(worker->err.message, "damaged"), "%u: %s", i, worker->err.message);
            continue;
        }
        await_count(&worker->board->listening, i + 1);
        const int line = admitted(call_port(worker), claim_of(JOINING));
        hear(line, ROSTER);
        say(line, (header_t){MESSAGE, 8, sum}, "one word");
        await_count(&worker->board->step, i + 1);
        if (i) say(line, (header_t){OFFER, 0, i == 1 ? 8 : 9}, NULL), hear(line, GO);
        say(line, (header_t){i ? PIECE : MESSAGE, 8, sum}, i < 2 ? "one wore" : "one word");
        for (char rest[256]; recv(line, rest, sizeof rest, 0) > 0;) continue;
        close(line);
    }
}

static void limit_files(rlim_t soft, rlim_t hard) {
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){soft, hard}) == 0, "cannot set a limit");
}

/* Each has room for nng's own files and a door, but not for all the others. */
static void do_descriptors(worker_t *worker) {
    const int first_free = dup(STDERR_FILENO);
    close(first_free);
    limit_files((rlim_t)first_free + 6, 500);
    meet_trade_and_part(worker);
    if (worker->index) return;
    worker_start(worker);
    limit_files(100, 100);
    worker->meeting.workers = 99;
    worker_expect_refusal(worker, "ulimit -Hn");
}

static bool is_stopped(pid_t process) {
    char path[32], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    FILE *file = fopen(path, "re");
    REQUIRE(file && fscanf(file, "%*d %*s %c", &state) == 1, "cannot read %s", path);
    fclose(file);
    return state == 'T';
}

static _Atomic pid_t *sleepers;

/* A third process wakes the two. */
static void do_suspension(worker_t *worker) {
    if (worker->index == 2) {
        for (int i = 0; i < 2; i++)
            while (!sleepers[i] || !is_stopped(sleepers[i])) nap(0.002);
        nap(1.3 * worker->meeting.silence_seconds);
        for (int i = 0; i < 2; i++) kill(sleepers[i], SIGCONT);
        return;
    }
    worker->meeting.workers = 2;
    worker_meet(worker);
    worker->board->step++;
    await_count(&worker->board->step, 2);
    sleepers[worker->index] = getpid();
    raise(SIGSTOP);
    worker_trade_with_all(worker, 8);
    worker_part(worker);
}

static void suspension(const throng_exam_t *exam) {
    sleepers =
        mmap(NULL, 2 * sizeof *sleepers, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    crew_run(exam, &(drill_t){3, .work = do_suspension, .silence_seconds = 3});
}

static void configure(worker_t *worker, const char *const *settings) {
    throng_exam_t exam = *worker->exam;
    exam.settings = settings;
    worker_stop(worker);
    REQUIRE(host_configure(&exam, &worker->err) == THRONG_OK, "%s", worker->err.message);
}

static void restart(worker_t *worker, const char *const *settings) {
    configure(worker, settings);
    worker_start(worker);
}

#define OURS(more) THRONG_NAMES("certificate=ours.pem", "key=ours.key", "ca=ours-ca.pem", more)

static void do_authorities(worker_t *worker) {
    if (worker->index) {
        restart(worker, THRONG_NAMES("certificate=theirs.pem", "key=theirs.key", "ca=ours-ca.pem"));
        worker_expect_refusal(worker, "each side's ca signed");
        restart(worker, THRONG_NAMES("certificate=ours.pem", "key=ours.key", "ca=theirs-ca.pem"));
        worker_expect_refusal(worker, "each side's ca signed");
        restart(worker, OURS("name=stranger"));
        worker_expect_refusal(worker, "with any `name`");
    } else {
        worker->meeting.listen = "tls+tcp://127.0.0.1:0";
    }
    restart(worker, OURS("name=worker"));
    meet_trade_and_part(worker);
}

static void refuse_meeting(worker_t *worker, uint32_t workers, const char *listen, const char *join,
                           const char *words) {
    worker->meeting.workers = workers;
    worker->meeting.listen = listen;
    worker->meeting.join = join;
    worker->meeting.wait_seconds = 0;
    worker_expect_refusal(worker, words);
}

static void refuse_settings(worker_t *worker, const char *const *settings, const char *words) {
    const throng_plugin_t *plugin = worker->exam->plugin;
    configure(worker, settings);
    REQUIRE(plugin->start(&worker->host, &worker->self, &worker->err) == THRONG_E_INPUT &&
                strstr(worker->err.message, words),
            "start should say '%s', and said: %s", words, worker->err.message);
    plugin->stop(worker->self);
}

static void do_mistakes(worker_t *worker) {
    char too_long[200] = "ipc://";
    memset(too_long + strlen(too_long), 'a', 150);
    for (const char *const *url = THRONG_NAMES("", "127.0.0.1:0", "ws://127.0.0.1:0", "tcp://:0",
                                               "tcp://127.0.0.1", "tcp://127.0.0.1:65536");
         *url; url++)
        refuse_meeting(worker, 2, *url, NULL, "is not an address");
    refuse_meeting(worker, 0, "ipc://" SOCKET, NULL, "give workers");
    refuse_meeting(worker, THRONG_WORKERS_MAX + 1, "ipc://" SOCKET, NULL, "give workers");
    refuse_meeting(worker, 2, NULL, NULL, "give listen");
    refuse_meeting(worker, 2, too_long, NULL, "cannot be a socket");
    refuse_meeting(worker, 2, "ipc://ours.pem", NULL, "would be lost");
    refuse_meeting(worker, 2, "ipc://missing/" SOCKET, NULL, "cannot listen");
    refuse_meeting(worker, 2, "tcp://0.0.0.0:0", NULL, "give the workers a secret");
    refuse_meeting(worker, 2, "tcp://[::]:0", NULL, "give the workers a secret");
    refuse_meeting(worker, 2, "tls+tcp://127.0.0.1:0", NULL, "needs certificates");
    refuse_meeting(worker, 0, NULL, "tcp://127.0.0.1:0", "give the port");
    refuse_meeting(worker, 0, "tcp://127.0.0.1:0", "ipc://" SOCKET, "differ in scheme");
    restart(worker, OURS(NULL));
    refuse_meeting(worker, 2, "tcp://127.0.0.1:0", NULL, "would not use the certificates");

    refuse_settings(worker, THRONG_NAMES("certificate=ours.pem", "key=ours.key"), "add ca");
    refuse_settings(worker, THRONG_NAMES("certificate=ours.pem", "key=no", "ca=ours-ca.pem"),
                    "cannot read 'no'");
    refuse_settings(worker,
                    THRONG_NAMES("certificate=ours.pem", "key=theirs.key", "ca=ours-ca.pem"),
                    "a certificate and its key");
    refuse_settings(worker, THRONG_NAMES("certificate=ours.pem", "key=ours.key", "ca=ours.key"),
                    "the authority's certificate");
}

#define RULE(name, processes)                                                                      \
    static void name(const throng_exam_t *exam) {                                                  \
        crew_run(exam, &(drill_t){processes, .work = do_##name});                                  \
    }

RULE(strangers, 2)
RULE(vacancies, 3)
RULE(tokens, 2)
RULE(frames, 2)
RULE(damage, 2)
RULE(descriptors, 8)
RULE(authorities, 2)
RULE(mistakes, 1)

static const rule_t RULES[] = {
    {"strangers", "other versions, junk, old proofs and silence do no harm", strangers},
    {"vacancies", "the place of a joiner that leaves early goes to another", vacancies},
    {"tokens", "a worker's socket is private, needs the meeting's token, and is removed", tokens},
    {"frames", "a worker that sends a malformed frame is lost", frames},
    {"damage", "over plain TCP, a message that has changed on the way is not delivered", damage},
    {"descriptors", "the limit on open files is raised, or named if it is too low", descriptors},
    {"suspension", "workers that all stand still at once go on afterwards", suspension},
    {"authorities", "each side checks the other's certificate", authorities},
    {"mistakes", "bad addresses and settings are refused with a remedy", mistakes},
    {0},
};

int main(void) {
    unlink(SOCKET);
    void *library = dlopen(SOUND_TRANSPORT, RTLD_NOW);
    if (!library) return puts(dlerror()), EXIT_FAILURE;
    const throng_exam_t exam = {
        ((throng_plugin_fn)dlsym(library, THRONG_PLUGIN_SYMBOL))(THRONG_VECTOR_PORTABLE),
        .effort = 1, .seconds = 120, .out = stdout, .address = "ipc://" SOCKET};
    throng_error_t err;
    return exam_run(&exam, SUITES(RULES), &err) == THRONG_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
