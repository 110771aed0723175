/* The limits on how much a file may hold. Each is met, passed by one, and passed by a lot. */
#include "limits/caps.h"
#include "limits/stencil.h"

SUITE(sizes);

typedef struct limit {
    const char *subject; /* its row in docs/limits.md */
    long most;
    const char *place, *words; /* of the refusal */
    const char *stencil;
    long besides;  /* what the stencil holds apart from its repetitions */
    long far;      /* if not 20 times the limit, which may be too much to write or to parse */
    bool unusable; /* something else refuses this input when it is just at the limit */
    bool checked;  /* and not run */
    bool costly;   /* so that only a thorough test does more than pass it by one */
} limit_t;

static outcome_t try_size(const limit_t *limit, long size) {
    const char *file = stencil_write(limit->stencil, size - limit->besides);
    return limit->checked ? CAPPED("check", file, "--threads=1") : CAPPED_RUN(file);
}

static void expect_past(const limit_t *limit, long size) {
    expect_refused(format("%s, %ld", limit->subject, size), try_size(limit, size), limit->place,
                   limit->words);
}

static void try_limits(const limit_t *limits, size_t count) {
    for (const limit_t *limit = limits; limit < limits + count; limit++) {
        expect_stated(limit->subject, figure_of(limit->most));
        expect_past(limit, limit->most + 1);
        if (limit->costly && !is_thorough()) continue;
        expect_past(limit, limit->far ? limit->far : 20 * limit->most);
        const outcome_t met = try_size(limit, limit->most);
        cr_expect(limit->unusable ? met.status == 2 && !strstr(met.err, limit->words) : !met.status,
                  "%s, at the limit: status %d:\n%.500s", limit->subject, met.status, met.err);
    }
}

/* clang-format off */
#define MODEL IN("m.toml")
#define LAUNCH(text) IN("l.ini") "[run]\nmodel = m.toml\nthreads = 1\nticks = 1\n" text MODEL
#define SIDES "components.a = { x = 'f64', y = 'f64', n = 'i64' }\n" \
    "spaces.s = { kind = 'continuous', size = [9, 9], position = 'a' }\n"
#define SCRIPT MODEL "model.scripts = ['s.throng']\n" SIDES IN("s.throng")
#define SYSTEM(body) SCRIPT "system s for a\n" body "\nend\n"
#define CSV MODEL "components.a = { n = 'f64', t = { type = 'str', default = '' } }\n" \
    "spawn = [{ components = ['a'], from = 'a.csv' }]\n" IN("a.csv")
#define IDLE "{ kind = 'stages', stages = [] }\n"
#define MIB (1L << 20)

Test(sizes, of_a_launch) {
    static const limit_t LIMITS[] = {
        {"lines of a launch file", .most = 1000000, "l.ini:1000001: ", "1000000 lines",
         LAUNCH(EACH("\n")), .besides = 4, .far = 5000000},
        {"a line of a launch file", .most = 198, "l.ini:6: ", "198",
         LAUNCH("[params]\np=" EACH("x") "\n") "params.p = ''", .besides = 2},
        {"a section's name", .most = 49, "l.ini:5: ", "49",
         LAUNCH("[" EACH("x") "]\n"), .far = 190, .unusable = true},
        {"sections", .most = 1024, "l.ini:1028: ", "1024 sections",
         LAUNCH(EACH("[s@]\n")), .besides = 1, .unusable = true},
        {"keys", .most = 65536, "l.ini:65539: ", "65536 keys",
         LAUNCH("[params]\n" EACH("p@ = 1\n")) "[params]\n" EACH("p@ = 0\n"),
         .besides = 3, .far = 300000},
    };
    try_limits(LIMITS, COUNT(LIMITS));
}

Test(sizes, of_model_files) {
    static const limit_t LIMITS[] = {
        {"a model file", .most = 16 * MIB, "m.toml:", "16 MiB", MODEL EACH("#") "\n", .besides = 1, .far = 20 * MIB},
        {"files of a model", .most = 1024, "m.toml:1: ", "1024 files",
         MODEL "model.include = [" EACH("'i@.toml', ") "]" IN("i@.toml"),
         .besides = 1, .far = 3000},
        {"files within files", .most = 32, "i", "32 deep",
         MODEL "model.include = ['i$.toml']" IN("i@.toml") "model.include = ['i^.toml']"
         IN("i0.toml"), .besides = 2},
        {"parts of a TOML key", .most = 16, "m.toml:1: ", "16 parts",
         MODEL "a" EACH(".a") " = 1", .besides = 1, .far = 1000000, .unusable = true},
        {"TOML values within values", .most = 32, "m.toml:1: ", "nest",
         MODEL "a = " EACH("[") EACH("]"), .besides = 1, .far = 200, .unusable = true},
        {"a name", .most = 128, "m.toml:1: ", "128 bytes",
         MODEL "components." EACH("x") " = {}", .far = MIB},
        {"managed services", .most = 256, "m.toml:258: ", "256 services",
         MODEL "[services]\n" EACH("s@.command = ['true']\n"), .checked = true},
    };
    try_limits(LIMITS, COUNT(LIMITS));
}

Test(sizes, of_a_world) {
    static const limit_t LIMITS[] = {
        {"parameters", .most = 65536, "m.toml:65538: ", "65536 parameters",
         MODEL "[params]\n" EACH("p@ = 1\n"), .far = 300000},
        {"components", .most = 4096, "m.toml:4098: ", "4096 components",
         MODEL "[components]\n" EACH("c@ = {}\n")},
        {"variables", .most = 16384, "m.toml:16386: ", "16384 variables",
         MODEL "[components.c]\n" EACH("v@ = 'i32'\n"), .far = 100000},
        {"globals", .most = 16384, "m.toml:16386: ", "16384 globals",
         MODEL "[globals]\n" EACH("g@ = 'i32'\n"), .far = 100000},
        {"prefabs", .most = 4096, "m.toml:4099: ", "4096 prefabs",
         MODEL "components.a = {}\n[prefabs]\n" EACH("p@.components = ['a']\n")},
        {"events", .most = 4096, "m.toml:4098: ", "4096 events", MODEL "[events]\n" EACH("e@ = {}\n")},
        {"variables of an event", .most = 256, "m.toml:1: ", "256 variables",
         MODEL "[events.e]\n" EACH("v@ = 'i32'\n")},
        {"spaces", .most = 1024, "m.toml:1026: ", "1024 spaces",
         MODEL "[spaces]\n" EACH("n@.kind = 'network'\n")},
        {"metrics", .most = 4096, "m.toml:4098: ", "4096 metrics", MODEL "[metrics]\n" EACH("m@ = '1'\n")},
    };
    try_limits(LIMITS, COUNT(LIMITS));
}

Test(sizes, of_schedules) {
    static const limit_t LIMITS[] = {
        {"systems", .most = 65536, "m.toml:65538: ", "65536 systems",
         MODEL "[drivers]\n" EACH("d@ = " IDLE), .far = 130000, .unusable = true, .costly = true},
        {"systems of one schedule", .most = 16384, "m.toml:16386: ", "16384 systems",
         MODEL "[drivers]\n" EACH("d@ = " IDLE), .far = 50000, .costly = true},
        {"schedules", .most = 65536, "m.toml:1: ", "65536 schedules",
         MODEL "drivers.d = { kind = 'stages', stages = [" EACH("'s@', ") "] }",
         .besides = 2, .far = 300000},
        {"drivers within drivers", .most = 64, "m.toml:66: ", "at most 64",
         MODEL "[drivers]\nd0 = { kind = 'stages', stages = ['s'] }\n"
         EACH("d@ = { kind = 'stages', stages = ['s'], in = 'd^.s' }\n"), .besides = 1},
        {"values of a `states` driver", .most = 1024, "m.toml:1: ", "1 to 1024",
         MODEL "drivers.d = { kind = 'states', values = [" EACH("'v@', ") "] }"},
    };
    try_limits(LIMITS, COUNT(LIMITS));
}

Test(sizes, of_csv_files) {
    static const limit_t LIMITS[] = {
        {"a row", .most = 16 * MIB, "a.csv:2: ", "16 MiB",
         CSV "n,t\n1," EACH("x") "\n", .besides = 2, .far = 20 * MIB},
        {"cells of a row", .most = 131072, "a.csv:1: ", "131072 cells",
         CSV "n" EACH(",") "\n1" EACH(",") "\n", .besides = 1},
        {"lines above the header", .most = 100, "a.csv:1: ", "header", CSV EACH("a title\n") "n\n1\n"},
        {"lines of a header", .most = 10000, "a.csv:1: ", "quote",
         CSV "n,\"a" EACH("\n") "\"\n1,\n", .besides = 1},
        {"a number in a cell", .most = 1099, "a.csv:2: ", "number",
         CSV "n\n0." EACH("3") "\n", .besides = 2, .far = MIB},
    };
    try_limits(LIMITS, COUNT(LIMITS));
}

Test(sizes, of_expressions) {
    static const limit_t LIMITS[] = {
        {"an expression", .most = 65536, "m.toml:1: ", "65536 bytes",
         MODEL "metrics.m = '1" EACH(" ") "'", .besides = 1},
        {"operations within operations", .most = 500, "m.toml:1: ", "500 operations",
         MODEL "metrics.m = '1" EACH("+1") "'"},
        {"operations within operations", .most = 500, "m.toml:1: ", "500 operations",
         MODEL "metrics.m = '" EACH("(") "1" EACH(")") "'", .besides = 1},
        {"a number in an expression", .most = 400, "m.toml:1: ", "number",
         MODEL "metrics.m = '0." EACH("3") "'", .besides = 2},
        {"names in a spawn block's `let`", .most = 1024, "m.toml:1030: ", "1024 locals",
         MODEL "components.a = {}\n[[spawn]]\ncomponents = ['a']\ncount = 1\n[spawn.let]\n"
         EACH("v@ = 'id'\n")},
    };
    try_limits(LIMITS, COUNT(LIMITS));
}

Test(sizes, of_scripts) {
    static const limit_t LIMITS[] = {
        {"a script", .most = MIB, "s.throng:", "1 MiB", SCRIPT EACH("#") "\n", .besides = 1, .far = 5 * MIB},
        {"scripts", .most = 1024, "m.toml:1: ", "1024 scripts",
         MODEL "model.scripts = [" EACH("'s@.throng', ") "]" IN("s@.throng"), .far = 3000},
        {"declarations of a script", .most = 1024, "s.throng:1025: ", "1024 declarations",
         SCRIPT EACH("let c@ = 1\n")},
        {"blocks within blocks", .most = 100, "s.throng:", "100 deep",
         SYSTEM(EACH("if id > 0 then\n") EACH("end\n")), .besides = 1},
        {"calls within calls", .most = 32, "s.throng:", "32 deep",
         SCRIPT "function f0() end\n" EACH("function f@() f^() end\n") "system s f$() end",
         .besides = 1},
        {"values of a call", .most = 32, "s.throng:", "32",
         SCRIPT "function f(v" EACH(", v@") ") end system s f(0" EACH(", 0") ") end",
         .besides = 1, .far = 200},
        {"loops over neighbours, within each other", .most = 8, "s.throng:10: ", "8 deep",
         SYSTEM(EACH("for o@ in near(s, 1) do\n") EACH("end\n")), .far = 80},
        {"ways in which a system reaches other entities", .most = 64, "s.throng:66: ", "64 ways",
         SYSTEM(EACH("a.n = count(near(s, @))\n"))},
        {"locals", .most = 1024, "s.throng:1026: ", "1024 locals", SYSTEM(EACH("let v@ = id\n"))},
        {"items of a clause", .most = 256, "s.throng:2: ", "256 items",
         SYSTEM("log 0" EACH(", 0")), .besides = 1},
        {"states of a machine", .most = 1024, "s.throng:1026: ", "1024 states",
         SCRIPT "machine m for a\n" EACH("state s@ end\n") "end"},
        {"handlers of a machine", .most = 4096, "s.throng:4098: ", "4096 handlers",
         SCRIPT "machine m for a state s\n" EACH("on e@ end\n") "end end", .far = 40000, .costly = true},
    };
    try_limits(LIMITS, COUNT(LIMITS));
}

/* Each function calls the one before it twice. */
Test(sizes, of_a_compiled_script) {
    static const char DOUBLING[] =
        SCRIPT "function f0() a.n += 1 end\n" EACH("function f@() f^() f^() end\n")
        "system s for a f$() end";
    expect_stated("a script", "1,000,000");
    expect_done(CAPPED_RUN(stencil_write(DOUBLING, 15)));
    for (long size = 20; size <= 30; size += 10)
        expect_refused("instructions", CAPPED_RUN(stencil_write(DOUBLING, size)), "s.throng:",
                       "too many instructions");
}

/* Their inputs grow as the square root of what is limited, so the nearest sizes stand in. */
Test(sizes, of_pairs_of_systems) {
#define DRIVERS(keys) MODEL "[drivers]\n" \
    EACH("d@ = { kind = 'stages', stages = [], " keys " }\n")
    static const struct {
        const char *subject, *figure;
        long most;
        const char *words, *stencil;
    } LIMITS[] = {
        {"edges, labels and ignored pairs, as written", "1,000,000", 1414, "1000000 edges",
         DRIVERS("labels = []") "[schedules.main]\nignore = [[" EACH("'d@', ") "]]"},
        {"pairs that those stand for", "4,000,000", 2000, "4000000 pairs",
         DRIVERS("labels = 'all'") "[schedules.main]\nignore = [['all', 'all']]"},
        {"edges and exclusions in all plans", "4,000,000", 2828, "4000000 edges and exclusions",
         DRIVERS("capture = 'g'") "[schedules.main]\nscheduler = 'explicit'\n"
         "[globals]\ng = 'i64'"},
    };
    /* clang-format on */
    for (size_t i = 0; i < COUNT(LIMITS); i++) {
        expect_stated(LIMITS[i].subject, LIMITS[i].figure);
        if (is_thorough())
            expect_done(CAPPED_RUN(stencil_write(LIMITS[i].stencil, LIMITS[i].most)));
        for (long size = LIMITS[i].most + 1; size < 16000; size += 12000)
            expect_refused(LIMITS[i].subject, CAPPED_RUN(stencil_write(LIMITS[i].stencil, size)),
                           "m.toml:", LIMITS[i].words);
    }
}
