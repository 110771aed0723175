/* The script language, through the real command. */
#include "support/sandbox.h"

#include <stdint.h>

SUITE(scripts);

/* Entities 1 to 10 stand in a row with a.n = 0 to 9. Only 11 has b, and it stands above the first.
 */
static const char WORLD[] =
    "model.scripts = ['s.throng']\n"
    "params = { two = 2, word = 'Ada' }\n"
    "globals = { g = 'i64', f = 'f64', title = 'str', motto = 'str', chief = 'entity' }\n"
    "components.a = { n = 'i32', x = 'f64', ok = 'bool', name = 'str', pal = 'entity', "
    "seen = '[i32]', words = '[str]' }\n"
    "components.b.n = { type = 'i64', default = 7 }\n"
    "components.cell = { x = 'i32', y = 'i32' }\n"
    "components.mark = {}\n"
    "events.hit = { amount = { type = 'i32', default = 1 }, hard = 'bool', cry = 'str' }\n"
    "spaces.row = { kind = 'grid', size = [10, 2], position = 'cell', capacity = 1 }\n"
    "spaces.net = { kind = 'network' }\n"
    "spaces.alike = { kind = 'group', by = 'a.ok' }\n"
    "prefabs.young.components = ['a']\n"
    "drivers.game = { kind = 'states', values = ['menu', 'play'] }\n"
    "drivers.quick = { kind = 'timestep', period = 0.25 }\n"
    "spawn = [{ components = ['a', 'cell'], count = 10, set = { a.n = 'index', cell.x = 'index' } "
    "}, { components = ['b', 'cell'], count = 1, set = { cell.y = 1 } }]\n";

static outcome_t try_script(const char *script, const char *metric, const char *ticks) {
    write_file("m.toml", format("%smetrics.it = '%s'\n", WORLD, metric));
    write_file("s.throng", script);
    return TRY("m.toml", "--ticks", ticks);
}

typedef struct sample {
    const char *script, *metric;
    double value; /* after two ticks */
} sample_t;

static void expect_samples(const sample_t *samples, size_t count) {
    for (const sample_t *sample = samples; sample < samples + count; sample++) {
        const outcome_t outcome = try_script(sample->script, sample->metric, "2");
        cr_expect(outcome.status == 0 && !*outcome.err && metric_of(outcome, "it") == sample->value,
                  "%s\ngave %s%s", sample->script, outcome.out, outcome.err);
    }
}

#define EACH(body) "system s for a\n" body "\nend\n"
#define ONCE(body) "system s\n" body "\nend\n"

Test(scripts, statements) {
    static const sample_t SAMPLES[] = {
        {ONCE("g += 1; g *= 3; f = g / 2"), "g + f", 18},
        {EACH("g += a.n; f -= 0.5"), "g + f", 80},
        {EACH("g += 1; a.n = g"), "highest(a.n)", 10},
        {EACH("a.x = a.n - mean(a.n)"), "highest(a.x)", 4.5},
        {ONCE("for i in 9223372036854775806..9223372036854775807 do g += 1 end"), "g", 4},
        {ONCE("for i in 1..500000 do g += i end"), "g", 250000500000},
        {"system s for a in quick.step a.x += dt end", "mean(a.x)", 2},
        {"system s when tick == 2 and count(a) == 10 g += 1 end", "g", 1},
        {"system t after s g *= 10 end system s g += 1 end", "g", 110},
        {"system s for cell without a g += id end", "g", 22},
        {"system s for cell if has(b) then b.n += 1 else self.a.n = 1 end end",
         "sum(b.n) + sum(a.n)", 19},
        {"let k = two * 3\n" ONCE("g = k + count(a.n > k)"), "g", 9},
        {"function bump() a.n += 1 return 100 end " EACH("a.x = a.n + bump()"), "lowest(a.x)", 101},
        {ONCE("g = round(2.5) + ceil(0.1) + round(-2.5)"), "g", 1},
        {EACH("a.name += text(a.n) + word"), "count(a.name == \"3Ada3Ada\")", 1},
        {ONCE("if tick == 1 then title = 'é' else let t = title title = motto motto = t end"),
         "length(motto) - length(title)", 1},
        {EACH("a.seen = append(a.seen, a.n * tick)"), "sum(item(a.seen, 2) + length(a.seen))", 110},
        {EACH("a.words = append(slice(a.words, 1, 5), text(tick)) for w in a.words do a.name += w "
              "end"),
         "count(a.name == \"112\" and contains(a.words, \"2\") and not contains(a.words, \"3\"))",
         10},
        {"system s request game.play end system t in game.play.enter g += 1 end", "g", 1},
        {"system s in quick.step g += 1 cancel end", "g", 2},
    };
    expect_samples(SAMPLES, COUNT(SAMPLES));
}

Test(scripts, other_entities) {
    static const sample_t SAMPLES[] = {
        {EACH("for o in near(row, 1) do if has(o.b) then a.x += o.b.n + o.dy end end"), "sum(a.x)",
         32},
        {EACH("for o in near(row, two) with a do for p in near(row, 1) with b do g += 1 end end"),
         "g", 10},
        {EACH("a.n = -1 for o in near(row, 1) with a do a.x = o.a.n end if tick == 1 then g += "
              "floor(a.x) end"),
         "g", 53},
        {EACH("cell.x = 9 - cell.x for o in near(row, 1) with b do if tick == 1 then g += id end "
              "end"),
         "g", 3},
        {EACH("a.ok = true for o in linked(alike) do g += 1 end"), "g", 180},
        {EACH("let o = nearest(row, 3, b) if o != none then a.x = o.distance + o.b.n end"),
         "sum(a.x)", 35},
        {EACH("a.pal = nearest(row, 1) a.x = a.pal.id"), "sum(a.x)", 47},
        {EACH("let last = none for o in near(row, 1) with a do last = o end a.x = last.a.n"),
         "sum(a.x)", 53},
        {"system t for a in startup a.pal = nearest(row, 1, a) end " EACH("a.x = a.pal.a.pal.a.n"),
         "sum(a.x)", 29},
        {ONCE("chief = pick(b) g = chief.b.n chief.b.n += 1"), "g", 8},
        {EACH("if alive(a.pal) then g += 1 end a.pal = pick(b) despawn a.pal"), "g + count(b)", 0},
        {EACH("let o = pick(b) o.b.n = a.n"), "sum(b.n)", 9},
        {EACH("if a.n == 0 then link to pick(b) in net end for o in linked(net) do g += o.id "
              "unlink from o in net end"),
         "g + sum(length(net.links))", 11},
        {EACH("if a.n == 9 then let c = spawn young with a.n = a.n + 1 a.pal = c c.a.x = 2 attach "
              "mark to c end"),
         "count(mark) + sum(a.x) + sum(a.n where has(mark)) + count(a.pal != none)", 27},
        {EACH("if a.n < 4 then detach cell from self end despawn none"), "count(cell)", 7},
        {EACH("a.x = 100 * count(near(row, 1, b)) + count(near(row, 1))"), "sum(a.x)", 220},
        {EACH("if a.n < 3 then a.x = count(linked(alike)) - count(linked(net)) end"), "sum(a.x)",
         27},
        {EACH("let o = pick(near(row, 1, b)) if o != none then a.x = o.b.n + o.dy - o.dx end"),
         "sum(a.x)", 17},
        {EACH("for o in pick(linked(alike)) do if o != self and o.a.n == o.id - 1 then g += 1 end "
              "end a.pal = pick(linked(net))"),
         "g + count(a.pal != none)", 20},
        {EACH("move to 5, 1 in row"), "count(cell.y == 1)", 2},
        {EACH("claim pick(b)") "system t for a after s for o in won(s) do g += o.b.n end end", "g",
         14},
        {"system s for a when tick == 1 claim pick(b) end system t for a after s for o in won(s) "
         "do g += 1 end end",
         "g", 1},
    };
    expect_samples(SAMPLES, COUNT(SAMPLES));
}

/* Each has 1,000 on average, with a deviation of about 30. */
Test(scripts, every_neighbour_is_as_likely_to_be_picked) {
    const outcome_t outcome =
        try_script(EACH("for i in 1..1000 do let o = pick(linked(alike)) o.a.x += 1 end"),
                   "highest(abs(a.x - 1000))", "1");
    cr_expect(metric_of(expect_done(outcome), "it") > 0 && metric_of(outcome, "it") < 120, "%s",
              outcome.out);
}

/* Far more neighbours than one listing of them holds. */
Test(scripts, a_crowd_is_met_once_each_and_in_order) {
    write_file(
        "m.toml",
        "model.scripts = ['s.throng']\ncomponents.a = { x = 'f64', y = 'f64', z = 'f64', k = "
        "'i32', n = 'i64', m = 'i64' }\n"
        "spaces.s = { kind = 'continuous', size = [9, 9, 9], position = 'a', periodic = true }\n"
        "spaces.g = { kind = 'group', by = 'a.k' }\n"
        "spawn = [{ components = ['a'], count = 700, set = { a.x = 'uniform(0, 9)', a.z = "
        "'uniform(0, 9)' } }]\n"
        "metrics.right = 'count(a.n == 700 * 701 // 2 - id and a.m == 699)'\n");
    write_file(
        "s.throng",
        EACH(
            "for o in near(s, 8) do if abs(o.dz) <= 4.5 then a.n += o.id end end\n"
            "let last = 0 for o in linked(g) do if o.id > last then a.m += 1 end last = o.id end"));
    for (const char *const *vector = vector_settings(); *vector; vector++)
        cr_expect(metric_of(RUN("m.toml", "--ticks", "1", "--set", *vector), "right") == 700);
}

#define MACHINE(body) "machine m for a\n" body "\nend\n"
#define NOTE(letter) " a.name += '" letter "' "

Test(scripts, machines) {
    static const sample_t SAMPLES[] = {
        {MACHINE("state p on enter" NOTE("e") "end on tick" NOTE("t") "goto q" NOTE(
             "!") "end on exit" NOTE("x") "end end "
                                          "state q on enter" NOTE("E") "end on tick" NOTE(
                                              "T") "end end"),
         "count(a.name == \"etxET\" and m.q)", 10},
        {MACHINE("state p on enter if a.n < 3 then goto q end end end state q on enter goto r end "
                 "end state r end on exit g += 1 end"),
         "g * 100 + count(m.p)", 607},
        {"system s for a when tick == 1 send hit to self with cry = 'a' send hit to world with cry "
         "= 'b', amount = a.n send hit to self with cry = 'c', hard = true end "
         "machine m for a after s state p on hit if hit.sender == self then a.name += hit.cry g += "
         "hit.amount end if hit.hard then goto q end end end "
         "state q on tick" NOTE("T") "end end end",
         "count(a.name == \"abcTT\") * 100 + g", 1065},
        {"system s send ping to world end machine m for a after s state p on ping goto q end end "
         "state q end on ping g += 1 end end",
         "g", 10},
        {MACHINE("state p on tick if a.n == 1 then goto q end for o in near(row, 1) do if o.m.q "
                 "then g += 1 end end end end state q end"),
         "g", 2},
        {"machine m for cell, b state p end end", "count(m.p)", 1},
        {MACHINE("state p on tick while true do for i in 1..3 do goto q end end end end state q "
                 "end") "system s when count(m.q) > 0 g += 1 end",
         "g", 2},
    };
    expect_samples(SAMPLES, COUNT(SAMPLES));
}

Test(scripts, mistakes_are_refused_with_their_line_and_a_remedy) {
    static const char *const CASES[][2] = {
        {EACH("\ta.x = max(a.n)"), "use highest()\n    a.x = max(a.n)\n          ^\n"},
        {EACH("let n = 0 n += 0.5"), "let n = 0.0"},
        {EACH("a.n += 0.5"), "declare that as f64"},
        {EACH("a.m = 1"), "did you mean 'a.n'?"},
        {EACH("total = 1"), "start a local with `let`"},
        {EACH("two = 1"), "cannot be changed"},
        {EACH("g = 1"), "can only add"},
        {EACH("let g = 1"), "is a global"},
        {EACH("if a.n = 1 then end"), "== to compare"},
        {EACH("if a.n then end"), "write a condition"},
        {EACH("if a.ok a.n = 1 end"), "write 'then'"},
        {EACH("if a.ok # so\n a.n = 1 end"), "add 'then'\n    if a.ok # so\n           ^\n"},
        {EACH("a.n = (1 + 2"), "add ')'"},
        {EACH("a.n = 1 +"), "add a value"},
        {EACH("  if a.ok then\n    a.n = 1") "system t end", "that of this 'if'"},
        {EACH("\tif a.ok then\n\telse if a.n > 1 then\n\tend"), "`elif` for `else if`"},
        {"machine m for a\n state p\nend", "that of this 'state'"},
        {EACH("a.n = 3\xc3\x97id"), "write *"},
        {EACH("a.ok = a.n => 1"), "write >="},
        {EACH("let my-count = 1"), "write _"},
        {EACH("sum += 1"), "define it first"},
        {EACH("a.pal = nil"), "did you mean 'none'?"},
        {EACH("a.x = math.sqrt(2)"), "did you mean 'sqrt'?"},
        {EACH("for i in range(3) do end"), "FIRST..LAST"},
        {EACH("for o in b do end"), "write a system `for b`"},
        {EACH("-- comment"), "# before a comment"},
        {"\nsystem s for a when a.ok end", "with `if` inside"},
        {EACH("if a.ok then elseif"), "write elif"},
        {EACH("// comment"), "# before a comment"},
        {EACH("a.name = \xe2\x80\x9cx\xe2\x80\x9d"), "word processor"},
        {EACH("a.name = 'x"), "never closes"},
        {EACH("a.name = 'x' + 1"), "text(x)"},
        {EACH("spwan young"), "did you mean 'spawn'?"},
        {EACH("spawn yuong"), "did you mean 'young'?"},
        {EACH("spawn young with b.n = 1"), "has no b.n"},
        {EACH("let c = spawn young a.n = c.a.n"), "has no id until the sync"},
        {EACH("send hit to self with amuont = 1"), "did you mean 'amount'?"},
        {EACH("a.n = hit.amount"), "inside `on hit`"},
        {EACH("request game.paly"), "did you mean 'game.play'?"},
        {EACH("for o in near(row, a.n) do end"), "parameters only"},
        {EACH("for o in near(row, g) do end"), "parameters only"},
        {EACH("for o in near(net, 1) do end"), "linked(net)"},
        {EACH("for o in near(row, 1) do a.x = o.x end"), "did you mean 'o."},
        {EACH("for o in near(row, 1) do o.a.n *= 2 end"), "=, += or -="},
        {EACH("for o in linked(net) do a.x = o.dx end"), "near()"},
        {EACH("for o in won(s) do end"), "makes no claim"},
        {EACH("for i in 1..2 do i = 3 end"), "copy it with `let`"},
        {EACH("let k = 1 a.n = count(a.n > k)"), "cannot use the local"},
        {EACH("break"), "outside any loop"},
        {EACH("goto p"), "handler of a machine"},
        {EACH("sqrt(2)"), "is not used"},
        {ONCE("g = a.n"), "`for` a component"},
        {"system s f() end\nfunction f() f() end", "cannot recurse"},
        {"function f() if g > 0 then return 1 end end\nsystem s g = f() end",
         "without giving a value"},
        {"\nsystem s for aa end", "unknown component"},
        {"\nsystem s after t end", "no such system"},
        {"\nsystem s in mian end", "did you mean 'main'?"},
        {"\nsystem s\n\n", "never closes"},
        {"system s\nsystem t end", "of line 1 is still open"},
        {"system s end\nsystem s end", "on line 1 already"},
        {"machine m for a state x end state y end\nstate x end end", "'x' is on line 1 already"},
        {"machine m for a state x on tick end on exit end\non tick end end end",
         "handled on line 1"},
        {"machine m for a on tick end state x on tick end end\non tick end end",
         "handled on line 1"},
        {"\nsytem s end", "did you mean 'system'?"},
        {MACHINE("state idle on tick goto idel end end"), "did you mean 'idle'?"},
        {MACHINE("state p on exit goto p end end"), "`on enter`"},
        {MACHINE("state p a.n = 1 end"), "on tick"},
        {MACHINE("state idle on tick a.ok = m.idel end end"), "did you mean 'idle'?"},
    };
    for (size_t i = 0; i < COUNT(CASES); i++)
        expect_error(try_script(CASES[i][0], "1", "0"), 2, "s.throng:2: ", CASES[i][1]);
}

Test(scripts, check_warns_of_what_will_be_missed) {
    static const char *const CASES[][2] = {
        {EACH("send hit to self") MACHINE("state p on hit end end"), "the event hit"},
        {EACH("let o = pick(b) o.b.n = 1") "system t g = sum(b.n) end", "the changes to b.n"},
        {EACH("spawn young") "system t for a end", "the spawns of young"},
        {EACH("despawn self") "system t for a end", "the deaths of a"},
        {EACH("attach b to self") "system t for a without b end", "the changes in who has b"},
        {EACH("attach b to self spawn young") "system t for a end system u for b end",
         "'t' runs later than 's', but will not see the spawns of young"},
        {EACH("claim self") "system t for a for o in won(s) do end end", "`after s`"},
        {EACH("send hti to self"), "no script handles 'hti'; did you mean 'hit'?"},
        {MACHINE("state p on tikc end end"), "did you mean 'tick'?"},
        {EACH("spawn young") "system t for a after s end system u for b end", ""},
    };
    write_file("m.toml", WORLD);
    for (size_t i = 0; i < COUNT(CASES); i++) {
        write_file("s.throng", CASES[i][0]);
        const char *warnings = expect_done(THRONG("check", "m.toml")).err;
        cr_expect(*CASES[i][1]
                      ? strstr(warnings, "s.throng:2: warning: ") && strstr(warnings, CASES[i][1])
                      : !*warnings,
                  "%s gave %s", CASES[i][0], warnings);
    }
}

Test(scripts, check_shows_what_was_inferred_and_the_instructions) {
    write_file("m.toml", WORLD);
    write_file("s.throng",
               EACH("for o in near(row, two) with b do a.x += o.b.n end a.ok = alive(a.pal)"));
    const char *plan = expect_done(THRONG("check", "m.toml")).out;
    for (const char *const *line =
             WORDS("writes a.x, a.ok\n", "reaches 2 in row\n", "reaches through a.pal\n", "b.n");
         *line; line++)
        expect_text(plan, *line);
    const char *listing = expect_done(THRONG("check", "m.toml", "--disassemble")).out;
    for (const char *const *line =
             WORDS("system s, at s.throng:1\n", "line 2", "walk (row)", "a.x = add_reals a.x, r");
         *line; line++)
        expect_text(listing, *line);
}

Test(scripts, the_log_is_in_the_order_of_ids) {
    try_script(EACH("if a.n > 6 then log('n is', a.n, a.pal) log (a.n + 1) / 2 end"), "1", "0");
    const outcome_t outcome = RUN("m.toml", "--ticks", "1", "--threads", "4", "--set",
                                  "executor.jobs.batch=1", "--set", "service.machine.log_lines=3");
    cr_expect_str_eq(
        outcome.err,
        "s.throng:2: tick 1: entity 8: n is 7 none\n"
        "s.throng:2: tick 1: entity 8: 4\n"
        "s.throng:2: tick 1: entity 9: n is 8 none\n"
        "s.throng:1: tick 1: and 3 more; to see them, raise [service.machine] log_lines\n");
}

Test(scripts, a_file_reads_the_same_however_it_was_saved) {
    static const char CLEAN[] = "system s for a # é\n  a.name = 'é'\nend\n";
    const char *hash = hash_of(expect_done(try_script(CLEAN, "1", "1")));
    for (const char *const *saved =
             WORDS("\xef\xbb\xbfsystem s for a # é\r\n\ta.name\t=\xc2\xa0'é'\r\nend",
                   "system s for a # \xe9\r  a.name = '\xe9'\rend\r");
         *saved; saved++)
        cr_expect_str_eq(hash_of(expect_done(try_script(*saved, "1", "1"))), hash);
    static const uint16_t WIDE[] = u"\ufeffsystem s for a # é\r\n  a.name = 'é'\r\nend\r\n";
    write_bytes("s.throng", WIDE, sizeof WIDE - sizeof *WIDE);
    cr_expect_str_eq(hash_of(RUN("m.toml", "--ticks", "1", "--out", "out")), hash);
    expect_text(read_file("out/run.json"), "a.name = 'é'");
}
